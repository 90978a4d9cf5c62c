//! Numbers the live values and the reachable blocks in order, and joins blocks that always follow each other.

use std::ops::Range;

use smallvec::SmallVec;

use super::Draft;
use super::liveness::{Life, Live};
use crate::ir::function::BlockData;
use crate::ir::operands::{LongLists, Operands};
use crate::ir::{Block, Cfg, Edges, Effect, Function, Inst, Terminator, Value};

/// Where a draft's block goes.
#[derive(Clone, Copy, Default)]
struct Placement {
    /// `None` if it is unreachable.
    block: Option<Block>,
    /// The numbers that its next phi and its next other value get.
    next_phi: u32,
    next_other: u32,
}

/// The draft's blocks that make one final block.
struct Chain {
    first: Block,
    last: Block,
    values: Range<u32>,
}

struct Layout {
    /// For each block of the draft.
    placements: Vec<Placement>,
    chains: SmallVec<[Chain; 8]>,
    /// For each value of the draft. A live value of an unreachable block has no dominating definition. It becomes
    /// `NONE`, for the verifier to report.
    renumbered: Vec<Value>,
    /// For each final value, the draft's.
    sources: Vec<Value>,
}

pub(super) fn lay_out(draft: &mut Draft, cfg: &Cfg, order: &[Block], mut live: Live) -> Function {
    let undefs = undefs_for_missing_inputs(draft, cfg, &mut live);
    let mut layout = Layout::of_blocks(cfg, order, &live, live.floating + undefs.len() as u32);
    layout.number_values(draft, &live, &undefs);

    let blocks: Vec<BlockData> = layout.chains.iter().map(|chain| layout.block_data(draft, chain)).collect();
    let mut edges = Edges::new();
    for (from, data) in (0..).map(Block).zip(&blocks) {
        for &to in data.terminator.successors() {
            edges.push((from, to));
        }
    }
    let cfg = Cfg::of_edges(blocks.len(), &edges);

    let mut long_lists = LongLists::default();
    let mut insts = Vec::with_capacity(layout.sources.len());
    let floating = &layout.sources[..blocks[0].values.start as usize];
    insts.extend(floating.iter().map(|source| draft.insts[source.index()]));
    for (block, data) in (0..).map(Block).zip(&blocks) {
        layout.copy_block(draft, block, data.values.clone(), &cfg, &mut insts, &mut long_lists);
    }
    Function::new(insts, long_lists, blocks, cfg, std::mem::take(&mut draft.data), draft.float_controls)
}

/// Those that nothing else has made live.
fn undefs_for_missing_inputs(draft: &mut Draft, cfg: &Cfg, live: &mut Live) -> Vec<Value> {
    let mut undefs = Vec::new();
    for index in 0..draft.phis.len() {
        let phi = draft.phis[index];
        let Inst { ty, block, .. } = draft.insts[phi.index()];
        if live.values[phi.index()] == Life::Live && draft.inputs_of(phi).len() < cfg.predecessors.edges(block).len() {
            let undef = draft.undef(ty);
            if live.values.get(undef.index()) != Some(&Life::Live) && !undefs.contains(&undef) {
                undefs.push(undef);
            }
        }
    }
    undefs
}

/// Gives each live value the next number of its place, and says how many float.
#[inline(never)]
fn number(
    insts: &[Inst],
    lives: &[Life],
    placements: &mut [Placement],
    renumbered: &mut [Value],
    sources: &mut [Value],
) -> u32 {
    let (insts, renumbered, mut next_floating) = (&insts[..lives.len()], &mut renumbered[..lives.len()], 0);
    for index in 0..lives.len() {
        let inst = &insts[index];
        let placement = &mut placements[inst.block.index()];
        if lives[index] != Life::Live || placement.block.is_none() {
            continue;
        }
        let next = match inst.effect() {
            Effect::Floating => &mut next_floating,
            _ if inst.is_phi() => &mut placement.next_phi,
            _ => &mut placement.next_other,
        };
        (renumbered[index], sources[*next as usize]) = (Value(*next), Value(index as u32));
        *next += 1;
    }
    next_floating
}

impl Layout {
    fn of_blocks(cfg: &Cfg, order: &[Block], live: &Live, floating_values: u32) -> Self {
        let (mut placements, mut chains) =
            (vec![Placement::default(); live.blocks.len()], SmallVec::<[Chain; 8]>::new());
        let mut next_value = floating_values;
        for &first in order {
            if placements[first.index()].block.is_some() {
                continue;
            }
            let (block, start, mut last) = (Some(Block(chains.len() as u32)), next_value, first);
            loop {
                let life = live.blocks[last.index()];
                placements[last.index()] =
                    Placement { block, next_phi: next_value, next_other: next_value + life.phis };
                next_value += life.phis + life.others;
                match *cfg.successors.edges(last) {
                    [only] if cfg.predecessors.edges(only).len() == 1 && placements[only.index()].block.is_none() => {
                        last = only;
                    }
                    _ => break,
                }
            }
            chains.push(Chain { first, last, values: start..next_value });
        }
        Self { placements, chains, renumbered: Vec::new(), sources: vec![Value::NONE; next_value as usize] }
    }

    fn number_values(&mut self, draft: &mut Draft, live: &Live, undefs: &[Value]) {
        self.renumbered = vec![Value::NONE; draft.insts.len()];
        let next_floating =
            number(&draft.insts, &live.values, &mut self.placements, &mut self.renumbered, &mut self.sources);
        for (new, &undef) in (next_floating..).zip(undefs) {
            (self.renumbered[undef.index()], self.sources[new as usize]) = (Value(new), undef);
        }
        for &replaced in &live.replaced {
            self.renumbered[replaced.index()] = self.renumbered[draft.resolved(replaced).index()];
        }
    }

    #[inline(never)]
    fn copy_block(
        &self,
        draft: &Draft,
        block: Block,
        values: Range<u32>,
        cfg: &Cfg,
        insts: &mut Vec<Inst>,
        long_lists: &mut LongLists,
    ) {
        let (sources, renumbered) =
            (&self.sources[values.start as usize..values.end as usize], self.renumbered.as_slice());
        let (old, first) = (draft.insts.as_slice(), insts.len());
        insts.extend(sources.iter().map(|source| old[source.index()]));
        for (inst, &source) in insts[first..].iter_mut().zip(sources) {
            inst.block = block;
            inst.operands = match inst.operands.as_inline() {
                _ if inst.is_phi() => self.phi_operands(draft, source, cfg.predecessors.edges(block), long_lists),
                Some(_) => inst.operands.mapped(renumbered),
                None => self.keep(draft.operands(inst).iter().copied(), long_lists),
            };
        }
    }

    fn final_block(&self, block: Block) -> Block {
        self.placements[block.index()].block.unwrap_or(Block::ENTRY)
    }

    fn block_data(&self, draft: &Draft, chain: &Chain) -> BlockData {
        let terminator = match *draft.terminator(chain.last) {
            Terminator::Jump(target) => Terminator::Jump(self.final_block(target)),
            Terminator::Branch(condition, targets) => {
                Terminator::Branch(self.renumbered[condition.index()], targets.map(|target| self.final_block(target)))
            }
            Terminator::Return => Terminator::Return,
        };
        BlockData { values: chain.values.clone(), hint: draft.blocks[chain.first.index()].hint, terminator }
    }

    #[inline(never)]
    fn phi_operands(&self, draft: &Draft, phi: Value, predecessors: &[Block], long_lists: &mut LongLists) -> Operands {
        let inputs = &draft.phi_inputs[draft.inputs_of(phi)];
        let undef = draft.undefs[draft.insts[phi.index()].ty as usize];
        let input = |predecessor: &Block| {
            let found = inputs.binary_search_by_key(&self.chains[predecessor.index()].last, |input| input.predecessor);
            found.map_or(undef, |at| inputs[at].value)
        };
        self.keep(predecessors.iter().map(input), long_lists)
    }

    #[inline(never)]
    fn keep(&self, operands: impl Iterator<Item = Value>, long_lists: &mut LongLists) -> Operands {
        let operands: SmallVec<[Value; 16]> = operands.map(|operand| self.renumbered[operand.index()]).collect();
        long_lists.keep(&operands)
    }
}
