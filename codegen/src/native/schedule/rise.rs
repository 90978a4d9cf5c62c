//! Moves arithmetic up to its operands, so that a row of results is consumed as it is made and not after all of it.

use super::{is_boundary, is_free};
use crate::native::mir::{Flags, Kind, Program};
use crate::native::opcode::COPY;

/// A value that takes at most this many vector instructions, such as an input, is fetched early for a user that rises.
const MAX_FETCHED_COST: u8 = 3;

#[derive(Clone, Copy, Default)]
struct Source {
    /// The earliest instruction that a user can follow.
    available: u32,
    cost: u8,
}

/// Gives the new order.
pub fn order(program: &Program, writes: &[u8]) -> Vec<u32> {
    let insts = program.insts.as_slice();
    let mut sources = vec![Source::default(); writes.len()];
    // For each instruction, the one that it is to follow.
    let mut places: Vec<u32> = (0..insts.len() as u32).collect();
    let mut floor = 0;
    for (index, inst) in (0..).zip(insts) {
        if is_boundary(inst) || inst.writes_special() {
            floor = index + u32::from(inst.has(Flags::FEEDS_NEXT));
        }
        let is_memory = inst.op.format.is_memory();
        let mut can_move = is_free(insts, index as usize, writes) && (!is_memory || inst.has(Flags::INVARIANT));
        let is_vector_work = inst.defs[0].is_vgpr() && (inst.op != COPY || !inst.sources[0].is_vgpr());
        let (mut own, mut follows_work) = (Source { available: floor, cost: is_vector_work.into() }, false);
        for operand in inst.sources {
            can_move &= operand.kind != Kind::Special;
            for dword in operand.dwords() {
                let Source { available, cost } = sources[dword];
                can_move &= writes[dword] == 1;
                own.available = own.available.max(available);
                if operand.is_vgpr() {
                    own.cost = own.cost.saturating_add(cost);
                    follows_work |= cost > MAX_FETCHED_COST;
                }
            }
        }
        if !can_move || own.cost > MAX_FETCHED_COST {
            if can_move && follows_work && !is_memory {
                places[index as usize] = own.available;
            } else {
                own.available = index + u32::from(inst.has(Flags::FEEDS_NEXT));
            }
        }
        inst.for_each_def(|dword| sources[dword] = own);
    }

    let mut needed_at = vec![u32::MAX; writes.len()];
    for (inst, place) in insts.iter().zip(&mut places).rev() {
        inst.for_each_def(|dword| *place = needed_at[dword].min(*place));
        inst.for_each_use(|dword| {
            if writes[dword] == 1 && sources[dword].available <= *place {
                needed_at[dword] = needed_at[dword].min(*place);
            }
        });
    }
    let mut order: Vec<u32> = (0..insts.len() as u32).collect();
    order.sort_by_key(|&index| places[index as usize]);
    order
}
