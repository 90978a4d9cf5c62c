//! Loop hints and unrolling options, as loop metadata.

use std::num::NonZeroU32;

use lgc::ir::{Block, LoopHint};

use super::Lowering;
use crate::llvm::sys::Node;

impl Lowering<'_> {
    /// What the back edges to `header` carry, if it heads a loop that needs anything.
    pub(super) fn loop_metadata(&self, header: Block) -> Option<Node> {
        let (m, options) = (self.m, &self.shader.options);
        let last_latch = self.function.predecessors(header).last().filter(|&&latch| latch >= header)?;
        let disable = || m.node("llvm.loop.unroll.disable", &[]);
        let by = |count: u32| m.node("llvm.loop.unroll.count", &[m.u32(count)]);
        let threshold = |limit: NonZeroU32| m.node("amdgpu.loop.unroll.threshold", &[m.u32(limit)]);
        let unrolling = match self.function.loop_hint(header) {
            _ if options.disable_unroll => Some(disable()),
            LoopHint::None => options.force_unroll_count.map(|count| by(count.get())),
            LoopHint::Unroll => {
                Some(options.unroll_hint_threshold.map_or_else(|| m.node("llvm.loop.unroll.full", &[]), threshold))
            }
            LoopHint::UnrollBy(count) => Some(by(count.max(1))),
            LoopHint::DontUnroll => Some(options.dont_unroll_hint_threshold.map_or_else(disable, threshold)),
        };
        let blocks = last_latch.0 - header.0 + 1;
        let keeps_invariants = options.disable_licm_threshold.is_some_and(|least| blocks >= least.get());
        let hoisting = keeps_invariants.then(|| m.node("llvm.licm.disable", &[]));
        let properties: Vec<_> = unrolling.into_iter().chain(hoisting).collect();
        (!properties.is_empty()).then(|| m.loop_node(&properties))
    }
}
