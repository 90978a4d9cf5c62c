//! Orders the instructions of each block: first for the most waves, then to hide latency with the registers left over.

mod hoist;
mod sink;

use super::limits::free_up_to;
use super::liveness::Liveness;
use super::mir::{Bank, Flags, Inst, Program};
use super::opcode::*;

const BANKS: [Bank; 2] = [Bank::Scalar, Bank::Vector];
/// For each bank, the registers that are left to gaps between tuples.
const ALLOCATION_SLACK: [u32; 2] = [14, 2];

/// Gives the liveness of the new order.
pub fn run(program: &mut Program, mut liveness: Liveness) -> Liveness {
    let mut pressure = liveness.pressure(program);
    if peak(&pressure).iter().zip(budget([0, 0])).any(|(&peak, free)| peak > free) {
        sink::run(program, &liveness);
        liveness = Liveness::new(program);
        pressure = liveness.pressure(program);
    }
    let budget = budget(peak(&pressure));
    if hoist::run(program, &liveness.writes, pressure, budget) { Liveness::new(program) } else { liveness }
}

fn peak(pressure: &[[u32; 2]]) -> [u32; 2] {
    pressure.iter().fold([0, 0], |peak, point| [peak[0].max(point[0]), peak[1].max(point[1])])
}

/// The pressure that costs no more waves than `peak` does.
fn budget(peak: [u32; 2]) -> [u32; 2] {
    [0, 1].map(|bank| free_up_to(BANKS[bank], peak[bank]) - ALLOCATION_SLACK[bank])
}

/// Nothing moves past it.
fn is_boundary(inst: &Inst) -> bool {
    inst.op.format == Format::Sopp || matches!(inst.op, LABEL | ENTRY | KEEP | WAIT_FOR_MEMORY | S_SETREG_IMM32_B32)
}

/// Whether the instruction at `index` only computes results that nothing else writes.
fn is_free(insts: &[Inst], index: usize, writes: &[u8]) -> bool {
    let inst = &insts[index];
    inst.defs[0].bank().is_some()
        && !inst.has(Flags::EFFECT | Flags::FEEDS_NEXT)
        && !inst.writes_special()
        && !insts[index - 1].has(Flags::FEEDS_NEXT)
        && inst.defs.iter().all(|def| def.dwords().all(|dword| writes[dword] == 1))
}

fn reorder(program: &mut Program, order: impl Iterator<Item = u32>) {
    program.insts = order.map(|index| program.insts[index as usize]).collect();
}
