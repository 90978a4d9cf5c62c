//! Loop hints and unrolling options, as loop metadata.

use lgc::ir::loops::latches;
use lgc::ir::{Block, LoopHint};

use super::Lowering;
use crate::llvm::sys::Node;

/// The most that a hint or option may unroll a loop to. LLVM would obey a plain order whatever the size.
const MAX_UNROLLED_INSTRUCTIONS: u32 = 4096;

impl Lowering<'_> {
    /// What the back edges to `header` carry, if it heads a loop that needs anything.
    pub(super) fn loop_metadata(&self, header: Block) -> Option<Node> {
        let (m, function, options) = (self.m, self.function, &self.shader.options);
        let body = (header.0..latches(function, header).last()?.0 + 1).map(Block);
        let blocks = body.len() as u32;
        let disable = || m.node("llvm.loop.unroll.disable", &[]);
        let threshold =
            |limit: u32| m.node("amdgpu.loop.unroll.threshold", &[m.u32(limit.min(MAX_UNROLLED_INSTRUCTIONS))]);
        // The counts of nested loops would multiply, so only an innermost one has its count.
        let by = |count: u32| {
            let is_innermost = body.clone().skip(1).all(|block| latches(function, block).is_empty());
            is_innermost.then(|| {
                let size: usize = body.clone().map(|block| function.values(block).len() + 1).sum();
                m.node("llvm.loop.unroll.count", &[m.u32(count.min(MAX_UNROLLED_INSTRUCTIONS / size as u32).max(1))])
            })
        };
        let unrolling = match function.loop_hint(header) {
            _ if options.disable_unroll => Some(disable()),
            LoopHint::None => options.force_unroll_count.and_then(|count| by(count.get())),
            LoopHint::Unroll => Some(threshold(options.unroll_hint_threshold.map_or(u32::MAX, u32::from))),
            LoopHint::UnrollBy(count) => by(count),
            LoopHint::DontUnroll => {
                Some(options.dont_unroll_hint_threshold.map(u32::from).map_or_else(disable, threshold))
            }
        };
        let keeps_invariants = options.disable_licm_threshold.is_some_and(|least| blocks >= least.get());
        let hoisting = keeps_invariants.then(|| m.node("llvm.licm.disable", &[]));
        let properties: Vec<_> = unrolling.into_iter().chain(hoisting).collect();
        (!properties.is_empty()).then(|| m.loop_node(&properties))
    }
}
