//! Moves arithmetic up to its operands, so that a row of results is consumed as it is made and not after all of it.

use super::{is_boundary, is_free};
use crate::native::mir::{Flags, Program};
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
pub fn order(program: &Program) -> Vec<u32> {
    let insts = program.insts.as_slice();
    let mut sources = vec![Source::default(); program.values.count()];
    // For each instruction, the one that it is to follow.
    let mut places: Vec<u32> = (0..insts.len() as u32).collect();
    let mut floor = 0;
    for (index, inst) in (0..).zip(insts) {
        if is_boundary(inst) || inst.writes_special() {
            floor = index + u32::from(inst.defines_scc());
        }
        let is_memory = inst.op.format.is_memory();
        let can_move = is_free(inst) && (!is_memory || inst.has(Flags::INVARIANT));
        let is_vector_work = inst.def().is_vgpr() && (inst.op != COPY || !inst.first_source().is_vgpr());
        let (mut own, mut follows_work) = (Source { available: floor, cost: is_vector_work.into() }, false);
        for &operand in &inst.sources {
            for &value in program.values.of(operand) {
                let Source { available, cost } = sources[value as usize];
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
                own.available = index + u32::from(inst.defines_scc());
            }
        }
        inst.for_each_def(|value| sources[value as usize] = own);
    }

    let mut needed_at = vec![u32::MAX; program.values.count()];
    for (inst, place) in insts.iter().zip(&mut places).rev() {
        inst.for_each_def(|value| *place = needed_at[value as usize].min(*place));
        inst.for_each_use(&program.values, |value| {
            if sources[value as usize].available <= *place {
                needed_at[value as usize] = needed_at[value as usize].min(*place);
            }
        });
    }
    let mut order: Vec<u32> = (0..insts.len() as u32).collect();
    order.sort_by_key(|&index| places[index as usize]);
    order
}
