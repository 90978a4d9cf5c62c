//! Sends each branch straight past the empty blocks that only it leads to, such as the one that a `break` leaves.

use super::Draft;
use super::liveness::Live;
use crate::ir::{Block, Cfg, Terminator};

/// Gives whether the graph has changed.
pub(super) fn skip_empty_arms(draft: &mut Draft, cfg: &Cfg, order: &[Block], live: &Live) -> bool {
    if order.iter().all(|&block| cfg.successors.edges(block).len() < 2) {
        return false;
    }
    let passes_on_to = |block: Block| match (cfg.predecessors.edges(block), cfg.successors.edges(block)) {
        ([_], &[next]) if live.blocks[block.index()].is_empty() => Some(next),
        _ => None,
    };

    // For each skipped block, the branch that takes over its edge.
    let mut heirs = vec![None; draft.blocks.len()];
    for &block in order {
        let Some(Terminator::Branch(_, targets)) = &mut draft.blocks[block.index()].terminator else { continue };
        for side in 0..2 {
            // A phi could not tell two edges from one block apart.
            while let Some(next) = passes_on_to(targets[side]).filter(|&next| next != targets[1 - side]) {
                heirs[targets[side].index()] = Some(block);
                targets[side] = next;
            }
        }
    }
    if heirs.iter().all(Option::is_none) {
        return false;
    }
    draft.hand_over_edges(&heirs);
    true
}
