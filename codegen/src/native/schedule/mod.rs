//! Orders the instructions of each block: first for the most waves, then to hide latency with the registers left over.

mod hoist;
mod rise;
mod sink;

use std::cmp::Reverse;

use super::limits::{free_up_to, waves};
use super::liveness::Liveness;
use super::mir::{Bank, Flags, Inst, Program};
use super::opcode::*;

const BANKS: [Bank; 2] = [Bank::Scalar, Bank::Vector];
/// For each bank, the registers that are left to gaps between tuples.
const ALLOCATION_SLACK: [u32; 2] = [14, 2];

/// An order of the instructions, measured.
struct Measured {
    liveness: Liveness,
    pressure: Vec<[u32; 2]>,
    peak: [u32; 2],
}

impl Measured {
    fn new(program: &Program, liveness: Liveness) -> Self {
        let pressure = liveness.pressure(program);
        let peak = pressure.iter().fold([0, 0], |peak, point| [peak[0].max(point[0]), peak[1].max(point[1])]);
        Self { liveness, pressure, peak }
    }

    fn after_sinking(program: &mut Program, liveness: &Liveness) -> Self {
        sink::run(program, liveness);
        Self::new(program, Liveness::new(program))
    }

    fn costs_waves(&self) -> bool {
        self.peak.iter().zip(budget([0, 0])).any(|(&peak, free)| peak > free)
    }

    /// Less is better.
    fn rank(&self) -> (Reverse<u32>, u32) {
        let [scalar, vector] = [0, 1].map(|bank| waves(BANKS[bank], self.peak[bank] + ALLOCATION_SLACK[bank] / 2));
        // Once scalars have cost all the waves that they can, they spill.
        let spilled = self.peak[0].saturating_sub(free_up_to(Bank::Scalar, u32::from(u8::MAX)));
        (Reverse(scalar.min(vector)), self.peak[1] + spilled)
    }
}

/// The order before loads were hoisted, in case the allocator needs more registers than the pressure has promised.
pub struct Fallback {
    pub insts: Vec<Inst>,
    pub liveness: Liveness,
    /// The most waves that its pressure allows.
    pub waves: u32,
}

/// Gives the liveness of the new order.
pub fn run(program: &mut Program, liveness: Liveness) -> (Liveness, Option<Fallback>) {
    let mut best = Measured::new(program, liveness);
    if best.costs_waves() {
        best = Measured::after_sinking(program, &best.liveness);
    }
    if best.costs_waves() {
        let order = rise::order(program, &best.liveness.writes);
        let before = reorder(program, order.into_iter());
        // Sinking asks only what is live at the ends of blocks, which no order changes.
        let risen = Measured::after_sinking(program, &best.liveness);
        if risen.rank() < best.rank() { best = risen } else { program.insts = before }
    }
    let Measured { liveness, pressure, peak } = best;
    let Some(order) = hoist::order(program, &liveness.writes, pressure, budget(peak)) else { return (liveness, None) };
    let insts = reorder(program, order.into_iter());
    let waves = waves(Bank::Scalar, peak[0]).min(waves(Bank::Vector, peak[1]));
    (Liveness::new(program), Some(Fallback { insts, liveness, waves }))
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

/// Gives the instructions as they were.
fn reorder(program: &mut Program, order: impl Iterator<Item = u32>) -> Vec<Inst> {
    let reordered = order.map(|index| program.insts[index as usize]).collect();
    std::mem::replace(&mut program.insts, reordered)
}
