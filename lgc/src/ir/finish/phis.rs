//! Gives each phi its inputs, and removes the phis that have only one value, or equal another.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Draft;
use crate::ir::{Block, Cfg, Effect, Op, Value, sort_key};

pub(super) fn remove_trivial(draft: &mut Draft, cfg: &Cfg) {
    if draft.phis.is_empty() {
        return;
    }
    let mut phis = draft.phis.clone();
    attach_inputs(draft, cfg);
    let mut count = usize::MAX;
    while phis.len() < count {
        count = phis.len();
        let mut kept = 0;
        for index in 0..count {
            match only_value(draft, cfg, phis[index]) {
                Some(value) => draft.replace(phis[index], value),
                None => (phis[kept], kept) = (phis[index], kept + 1),
            }
        }
        phis.truncate(kept);
    }
    if phis.len() > 1 {
        merge_equal(draft, &phis);
    }
}

/// The components of a vector often get one value on each edge.
fn merge_equal(draft: &mut Draft, phis: &[Value]) {
    let mut firsts = FxHashMap::with_capacity_and_hasher(phis.len(), Default::default());
    for &phi in phis {
        let (inst, mut inputs) = (draft.insts[phi.index()], SmallVec::<[(Block, Value); 2]>::new());
        for index in draft.inputs_of(phi) {
            let input = draft.phi_inputs[index];
            inputs.push((input.predecessor, draft.resolved(input.value)));
        }
        let first = *firsts.entry((inst.block, inst.ty, inputs)).or_insert(phi);
        if first != phi {
            draft.replace(phi, first);
        }
    }
}

fn attach_inputs(draft: &mut Draft, cfg: &Cfg) {
    let Draft { phi_inputs, insts, input_ranges, .. } = draft;
    phi_inputs.retain(|input| {
        let phi = &insts[input.phi.index()];
        phi.is_phi() && cfg.successors.edges(input.predecessor).contains(&phi.block)
    });
    phi_inputs.sort_by_key(|input| sort_key(input.phi.0, input.predecessor.0));
    phi_inputs.dedup_by_key(|input| (input.phi, input.predecessor));
    input_ranges.resize(insts.len(), 0..0);
    let mut start = 0;
    for inputs in phi_inputs.chunk_by(|a, b| a.phi == b.phi) {
        input_ranges[inputs[0].phi.index()] = start..start + inputs.len() as u32;
        start += inputs.len() as u32;
    }
}

fn only_value(draft: &mut Draft, cfg: &Cfg, phi: Value) -> Option<Value> {
    let inst = draft.insts[phi.index()];
    let mut has_undef = draft.inputs_of(phi).len() < cfg.predecessors.edges(inst.block).len();
    let mut only = None;
    for index in draft.inputs_of(phi) {
        let value = draft.resolved(draft.phi_inputs[index].value);
        if matches!(draft.insts[value.index()].op, Op::Undef) {
            has_undef = true;
        } else if value != phi && only.replace(value).is_some_and(|other| other != value) {
            return None;
        }
    }
    let Some(value) = only else { return Some(draft.undef(inst.ty)) };
    // A value that comes in on only some edges need not dominate the phi.
    (!has_undef || draft.insts[value.index()].effect() == Effect::Floating).then_some(value)
}
