//! Numbers the live values and the reachable blocks in order, and joins blocks that always follow each other.

use super::Draft;
use crate::ir::function::BlockData;
use crate::ir::{Block, Cfg, Effect, Function, Inst, Terminator, Type, Value};

/// Where a draft's block goes.
#[derive(Clone, Copy)]
struct Place {
    block: Block,
    /// Its position among the draft's blocks, in their final order.
    rank: u32,
}

pub(super) fn lay_out(mut draft: Draft, cfg: &Cfg, order: &[Block], mut live: Vec<bool>) -> Function {
    // The first and last draft block of each final one.
    let mut chains: Vec<(Block, Block)> = Vec::with_capacity(order.len());
    let mut places: Vec<Option<Place>> = vec![None; draft.blocks.len()];
    let mut rank = 0;
    for &first in order {
        let mut next = places[first.index()].is_none().then_some(first);
        while let Some(last) = next {
            places[last.index()] = Some(Place { block: Block(chains.len() as u32), rank });
            rank += 1;
            next = match *cfg.successors.edges(last) {
                [only] if cfg.predecessors.edges(only).len() == 1 && places[only.index()].is_none() => Some(only),
                _ => None,
            };
            chains.extend(next.is_none().then_some((first, last)));
        }
    }
    let final_block = |block: Block| places[block.index()].map_or(Block::ENTRY, |place| place.block);

    // Values are sorted into groups: the floating ones, then the phis and the other values of each draft block.
    let group_of = |inst: &Inst| match inst.op.effect() {
        Effect::Floating => Some(0),
        _ => places[inst.block.index()].map(|place| 2 * place.rank as usize + 1 + usize::from(!inst.is_phi())),
    };
    let mut grouped: Vec<(u32, u32)> = Vec::with_capacity(live.len());
    let mut undefs = Vec::new();
    for index in (0..live.len()).filter(|&index| live[index]) {
        let inst = &draft.insts[index];
        grouped.extend(group_of(inst).map(|group| (index as u32, group as u32)));
        if inst.is_phi() && inst.operand_range().len() < cfg.predecessors.edges(inst.block).len() {
            undefs.push(draft.undef(inst.ty));
        }
    }
    live.resize(draft.insts.len(), false);
    undefs.retain(|undef| !std::mem::replace(&mut live[undef.index()], true));
    grouped.extend(undefs.iter().map(|undef| (undef.0, 0)));
    let mut starts = vec![0u32; 2 * rank as usize + 2];
    grouped.iter().for_each(|&(_, group)| starts[group as usize + 1] += 1);
    (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
    let mut next = starts.clone();
    // A live value of an unreachable block has no dominating definition. It becomes `NONE`, for the verifier to report.
    let mut renumbered = vec![Value::NONE; draft.insts.len()];
    let mut sources = vec![0; starts[starts.len() - 1] as usize];
    for (index, group) in grouped {
        let next = &mut next[group as usize];
        renumbered[index as usize] = Value(*next);
        sources[*next as usize] = index;
        *next += 1;
    }

    let rank_of = |block: Block| places[block.index()].map_or(0, |place| place.rank as usize);
    let block_data = |&(first, last): &(Block, Block)| BlockData {
        values: starts[2 * rank_of(first) + 1]..starts[2 * rank_of(last) + 3],
        hint: draft.blocks[first.index()].hint,
        terminator: match *draft.terminator(last) {
            Terminator::Jump(target) => Terminator::Jump(final_block(target)),
            Terminator::Branch(condition, targets) => {
                Terminator::Branch(renumbered[condition.index()], targets.map(final_block))
            }
            Terminator::Return => Terminator::Return,
        },
    };
    let blocks: Vec<BlockData> = chains.iter().map(block_data).collect();
    let edges = (0..)
        .map(Block)
        .zip(&blocks)
        .flat_map(|(from, data)| data.terminator.successors().iter().map(move |&to| (from, to)));
    let final_cfg = Cfg::new(blocks.len(), edges);

    let mut operands = Vec::with_capacity(2 * sources.len());
    let copy = |&source: &u32| {
        let inst = &draft.insts[source as usize];
        let (first_operand, block) = (operands.len() as u32, final_block(inst.block));
        if inst.is_phi() {
            let input = |predecessor: &Block| phi_input(&draft, inst, chains[predecessor.index()].1);
            operands.extend(final_cfg.predecessors.edges(block).iter().map(|block| renumbered[input(block).index()]));
        } else {
            draft.operands[inst.operand_range()].iter().for_each(|operand| operands.push(renumbered[operand.index()]));
        }
        Inst { block, first_operand, operand_count: operands.len() as u32 - first_operand, ..*inst }
    };
    let insts = sources.iter().map(copy).collect();
    Function { insts, operands, blocks, cfg: final_cfg, data: draft.data, float_controls: draft.float_controls }
}

fn phi_input(draft: &Draft, phi: &Inst, predecessor: Block) -> Value {
    let inputs = &draft.phi_inputs[phi.operand_range()];
    let undef = |ty: Type| draft.undefs[ty as usize];
    inputs.binary_search_by_key(&predecessor, |input| input.predecessor).map_or(undef(phi.ty), |at| inputs[at].value)
}
