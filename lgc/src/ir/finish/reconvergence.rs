//! Keeps what depends on the active lanes inside the loops that the source wrote it in.
//!
//! A back end runs a block once for each trip of the natural loops around it, with all the lanes that reach it in that
//! trip. A block that ends in a `break` is in no natural loop, so it would run afterwards, with the lanes of every trip.
//! A branch back to the header, which is never taken, makes it part of the loop.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Draft;
use crate::ir::{AncestorSearch, Block, Cfg, Dominators, Inst, Op, Terminator, Type};

/// Gives whether the graph has changed.
pub(super) fn keep_in_source_loops(draft: &mut Draft, cfg: &Cfg, order: &[Block]) -> bool {
    if order.iter().all(|block| draft.blocks[block.index()].source_loop.is_none()) {
        return false;
    }
    let convergent = convergent_blocks(draft);
    if convergent.is_empty() {
        return false;
    }
    let dominators = cfg.dominators();
    let mut ancestors = AncestorSearch::new(order.len());
    let mut positions = vec![0; draft.blocks.len()];
    for (position, block) in order.iter().enumerate() {
        positions[block.index()] = position;
    }
    let parent = |position: usize| dominators.parent(order[position]).map_or(0, |parent| positions[parent.index()]);

    let mut pins = Vec::new();
    for (header, exits) in exits_by_loop(draft, cfg, order, &convergent) {
        let latches = cfg.predecessors.edges(header).iter().filter(|&&block| dominators.dominates(header, block));
        // With no latch it runs once, so it is no loop.
        let Some(position) = ancestors.find(latches.map(|latch| positions[latch.index()]), parent) else { continue };
        let may_leave = blocks_that_may_leave(cfg, &dominators, header, order[position], exits);
        pins.extend(may_leave.into_iter().filter(|block| convergent.contains(block)).map(|block| (block, header)));
    }
    if pins.is_empty() {
        return false;
    }
    pins.sort_unstable();
    add_back_edges(draft, &pins);
    true
}

/// Those in a source loop that have an instruction whose result depends on which lanes run it together.
fn convergent_blocks(draft: &Draft) -> FxHashSet<Block> {
    let operand =
        |inst: &Inst, index: usize| draft.operands(inst).get(index).map(|operand| draft.insts[operand.index()].op);
    let is_computed = |operand: Option<Op>| !matches!(operand, Some(Op::Const(_)));
    let mut loads = draft.insts.iter().filter(|inst| matches!(inst.op, Op::Load(_)));
    let indexes_images =
        loads.any(|load| matches!(operand(load, 0), Some(Op::DescriptorBase(..))) && is_computed(operand(load, 1)));
    // Patching reads a descriptor's index from the first lane, so it must be that of the same trip.
    let is_convergent = |inst: &&Inst| match inst.op {
        Op::BufferDescriptor { non_uniform, .. } => !non_uniform && is_computed(operand(inst, 0)),
        Op::Image(_) if indexes_images => true,
        op => op.is_convergent(),
    };
    let blocks = draft.insts.iter().filter(is_convergent).map(|inst| inst.block);
    blocks.filter(|block| draft.blocks[block.index()].source_loop.is_some()).collect()
}

/// The headers of the source's loops around a block, from the innermost out.
fn loops_around(draft: &Draft, block: Block) -> impl Iterator<Item = Block> {
    std::iter::successors(draft.blocks[block.index()].source_loop, |header| draft.blocks[header.index()].outer_loop)
}

/// For each source loop around a convergent block, the blocks from which it can be left.
fn exits_by_loop(
    draft: &Draft,
    cfg: &Cfg,
    order: &[Block],
    convergent: &FxHashSet<Block>,
) -> FxHashMap<Block, Vec<Block>> {
    let headers = convergent.iter().flat_map(|&block| loops_around(draft, block));
    let mut exits: FxHashMap<Block, Vec<Block>> = headers.map(|header| (header, Vec::new())).collect();
    for &block in order {
        let successors = cfg.successors.edges(block);
        let holds = |header: Block, target: Block| loops_around(draft, target).any(|other| other == header);
        let is_left = |&header: &Block| successors.is_empty() || successors.iter().any(|&to| !holds(header, to));
        for header in loops_around(draft, block).take_while(is_left) {
            if let Some(exits) = exits.get_mut(&header) {
                exits.push(block);
            }
        }
    }
    exits
}

/// The blocks of a loop that reach an exit without passing one that every full trip runs, the last of which is
/// `last_of_every_trip`. Some lead to the latch too, but need not once a later pass has folded a branch.
fn blocks_that_may_leave(
    cfg: &Cfg,
    dominators: &Dominators,
    header: Block,
    last_of_every_trip: Block,
    mut pending: Vec<Block>,
) -> FxHashSet<Block> {
    let mut found = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if !dominators.dominates(header, block) || dominators.dominates(block, last_of_every_trip) {
            continue;
        }
        if found.insert(block) {
            pending.extend_from_slice(cfg.predecessors.edges(block));
        }
    }
    found
}

/// Ends each block with a branch to its header, and moves its terminator to a new block. The headers' phis get no input
/// from these edges, which leaves it undefined.
fn add_back_edges(draft: &mut Draft, pins: &[(Block, Block)]) {
    let mut heirs = vec![None; draft.blocks.len()];
    for &(pinned, header) in pins {
        let block = heirs[pinned.index()].unwrap_or(pinned);
        let rest = Block(draft.blocks.len() as u32);
        draft.blocks.push(super::DraftBlock { hint: Default::default(), ..draft.blocks[block.index()] });
        let never = draft.append_bare(Op::Never, Type::Bool, block);
        draft.blocks[block.index()].terminator = Some(Terminator::Branch(never, [header, rest]));
        heirs[pinned.index()] = Some(rest);
    }
    draft.hand_over_edges(&heirs);
}
