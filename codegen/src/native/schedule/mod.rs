//! Orders instructions: first for the most waves, then to save time with the registers left over.

mod hoist;
mod invariants;
mod repeats;
mod rise;
mod sink;

use std::cmp::Reverse;

use self::hoist::Hoisted;
use super::limits::Limits;
use super::liveness::Liveness;
use super::loops;
use super::mir::{Flags, Inst, PerBank, Program};
use super::opcode::*;
use super::pressure::Pressure;

/// The registers that are left free, so that the allocator seldom has to move a value out of the way of a list.
const SLACK: PerBank<u32> = PerBank { scalar: 8, vector: 1 };
/// Of an ordinary load.
const MAX_RESULT_VGPRS: u32 = 4;
const MAX_ATTEMPTS: u32 = 3;
/// What loads get beyond the peak, at the cost of waves, if they are starved.
const LOAD_HEADROOM: PerBank<u32> = PerBank { scalar: 0, vector: 10 };
/// Fewer waves would lose more than the loads gain.
const MIN_WAVES_FOR_HEADROOM: u32 = 3;

/// The passes run in the order of its methods, and each may be left out. It keeps both analyses up to date.
pub struct Scheduler {
    limits: Limits,
    pub liveness: Liveness,
    pub pressure: Pressure,
    /// The pressure that costs no wave.
    budget: PerBank<u32>,
}

impl Scheduler {
    pub fn new(program: &Program, limits: Limits) -> Self {
        let (limits, liveness) = (limits.beside(program), Liveness::new(program));
        let pressure = Pressure::new(program, &liveness);
        Self { limits, liveness, budget: budget(limits, pressure.peak), pressure }
    }

    fn costs_waves(&self) -> bool {
        !self.pressure.peak.is_within(budget(self.limits, PerBank::default()))
    }

    /// Less is better.
    fn rank(&self, pressure: &Pressure) -> (Reverse<u32>, u32) {
        // Once scalars have cost all the waves that they can, they spill.
        let spilled = pressure.peak.scalar.saturating_sub(self.limits.registers.scalar);
        (Reverse(self.limits.waves(pressure.peak)), pressure.peak.vector + spilled)
    }

    pub fn lower_pressure(&mut self, program: &mut Program) {
        if self.costs_waves() {
            reorder(program, &sink::order(program, &self.liveness));
            self.pressure = Pressure::new(program, &self.liveness);
        }
        if self.costs_waves() {
            let before = reorder(program, &rise::order(program));
            reorder(program, &sink::order(program, &self.liveness));
            let risen = Pressure::new(program, &self.liveness);
            if self.rank(&risen) < self.rank(&self.pressure) {
                self.pressure = risen;
            } else {
                program.insts = before;
            }
        }
        self.budget = budget(self.limits, self.pressure.peak);
    }

    pub fn hoist_invariants(&mut self, program: &mut Program) {
        let loops = loops::find(program);
        if loops.is_empty() {
            return;
        }
        let mut budget = self.budget;
        for _ in 0..MAX_ATTEMPTS {
            let Some(order) = invariants::order(program, &loops, &self.pressure.after, budget) else { return };
            let before = reorder(program, &order);
            let liveness = Liveness::new(program);
            let Some(excess) = self.accept(program, Pressure::new(program, &liveness), before) else {
                self.liveness = liveness;
                break;
            };
            budget = PerBank::from_fn(|bank| budget[bank].saturating_sub(excess[bank]));
        }
        if repeats::remove(program) {
            self.liveness = Liveness::new(program);
            self.pressure = Pressure::new(program, &self.liveness);
        }
    }

    pub fn hide_latency(&mut self, program: &mut Program) {
        let mut hoisted = hoist::run(program, &self.pressure.after, self.budget);
        let wanted = self.pressure.peak + LOAD_HEADROOM;
        if hoisted.is_starved && self.limits.waves(wanted) >= MIN_WAVES_FOR_HEADROOM {
            self.budget = self.budget.max(budget(self.limits, wanted));
            hoisted = hoist::run(program, &self.pressure.after, self.budget);
        }
        let mut budget = self.budget;
        for _ in 0..MAX_ATTEMPTS {
            let Hoisted { order: Some(order), .. } = hoisted else { return };
            let before = reorder(program, &order);
            let Some(excess) = self.accept(program, Pressure::new(program, &self.liveness), before) else { return };
            budget = PerBank::from_fn(|bank| budget[bank].saturating_sub(excess[bank]));
            hoisted = hoist::run(program, &self.pressure.after, budget);
        }
    }

    /// The passes only estimate the pressure of their orders. This undoes one that costs a wave or a spill after all, and
    /// says by how many registers.
    fn accept(&mut self, program: &mut Program, pressure: Pressure, before: Vec<Inst>) -> Option<PerBank<u32>> {
        let free = self.limits.free_up_to(self.budget.max(self.pressure.peak)).max(self.pressure.peak);
        let (demand, most) = (pressure.demand(), self.limits.registers.max(self.pressure.demand()));
        let excess = PerBank::from_fn(|bank| {
            pressure.peak[bank].saturating_sub(free[bank]).max(demand[bank].saturating_sub(most[bank]))
        });
        if excess == PerBank::default() {
            self.pressure = pressure;
            return None;
        }
        program.insts = before;
        Some(excess)
    }
}

fn budget(limits: Limits, peak: PerBank<u32>) -> PerBank<u32> {
    let free = limits.free_up_to(peak);
    // At the limit, a wide result needs room beside its operands too.
    let slack = |bank| SLACK[bank] + if free[bank] == limits.registers[bank] { MAX_RESULT_VGPRS } else { 0 };
    PerBank::from_fn(|bank| free[bank].saturating_sub(slack(bank)))
}

/// Nothing moves past it.
#[inline]
fn is_boundary(inst: &Inst) -> bool {
    let computes = matches!(inst.op, COPY | UNDEFINED | INTERPOLATE | DATA_ADDRESS);
    inst.op.format == Format::Sopp || (inst.op.format == Format::Pseudo && !computes) || inst.op == S_SETREG_IMM32_B32
}

/// Whether an instruction only computes values from values.
#[inline]
fn is_free(inst: &Inst) -> bool {
    inst.def().is_value()
        && !inst.has(Flags::EFFECT)
        && inst.op != PHI
        && !inst.second_def().is_mutable()
        && (inst.op.format.is_memory() || !inst.sources.iter().any(|source| source.is_mutable()))
}

/// Gives the instructions as they were.
fn reorder(program: &mut Program, order: &[u32]) -> Vec<Inst> {
    let reordered = order.iter().map(|&index| program.insts[index as usize]).collect();
    std::mem::replace(&mut program.insts, reordered)
}
