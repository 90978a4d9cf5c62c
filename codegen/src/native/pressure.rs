//! How many registers are taken at each instruction.

use std::ops::{Add, Sub};

use super::liveness::Liveness;
use super::mir::{Bank, Flags, Inst, PerBank, Program, ValueId, Values};

/// In dwords.
pub struct Pressure {
    /// For each instruction, the registers that are taken once it has written its results.
    pub after: Vec<PerBank<u32>>,
    pub peak: PerBank<u32>,
    /// For each block in order, with room for each wide result beside its operands. That many are sure to be enough.
    pub demands: Vec<PerBank<u32>>,
}

impl Pressure {
    pub fn new(program: &Program, liveness: &Liveness) -> Self {
        let mut after = vec![PerBank::default(); program.insts.len()];
        let (mut peak, mut demands) = (PerBank::default(), Vec::with_capacity(liveness.blocks.len()));
        let mut marks = vec![0; program.values.count()];
        for (mark, (block, range)) in (1..).zip(&liveness.blocks) {
            let mut live = LiveSet { marks: &mut marks, mark, counts: Counts::default() };
            for &value in liveness.live_out(*block) {
                live.insert(value, Counts::one(program.values.bank(value)));
            }
            let (insts, after) = (&program.insts[range.clone()], &mut after[range.clone()]);
            let for_wide_results = live.walk_back(insts, &program.values, after);
            let highest = after.iter().fold(PerBank::default(), |highest, &point| highest.max(point));
            peak = peak.max(highest);
            demands.push(highest.max(for_wide_results));
        }
        Self { after, peak, demands }
    }

    pub fn demand(&self) -> PerBank<u32> {
        self.demands.iter().fold(PerBank::default(), |most, &demand| most.max(demand))
    }
}

/// A count for each bank, in one word so that one addition serves either.
#[derive(Clone, Copy, Default)]
struct Counts(u64);

impl Counts {
    fn one(bank: Bank) -> Self {
        Self(if bank == Bank::Vector { 1 << u32::BITS } else { 1 })
    }

    fn when(self, condition: bool) -> Self {
        Self(self.0 * u64::from(condition))
    }

    fn per_bank(self) -> PerBank<u32> {
        PerBank { scalar: self.0 as u32, vector: (self.0 >> u32::BITS) as u32 }
    }

    fn has_several(self) -> bool {
        self.0 & !(Self::one(Bank::Scalar) + Self::one(Bank::Vector)).0 != 0
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Counts {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

/// The values that are live at one point of a block.
struct LiveSet<'a> {
    /// For each value. Each block has a mark of its own, so that nothing has to be cleared.
    marks: &'a mut [u32],
    mark: u32,
    counts: Counts,
}

impl LiveSet<'_> {
    #[inline(always)]
    fn insert(&mut self, value: ValueId, one: Counts) {
        let is_new = std::mem::replace(&mut self.marks[value as usize], self.mark) != self.mark;
        self.counts = self.counts + one.when(is_new);
    }

    /// Fills in the pressure after each instruction. It gives the most that a wide result takes beside its operands.
    #[inline(never)]
    fn walk_back(mut self, insts: &[Inst], values: &Values, after: &mut [PerBank<u32>]) -> PerBank<u32> {
        let mut for_wide_results = PerBank::default();
        for (inst, after) in insts.iter().zip(after).rev() {
            let mut written = Counts::default();
            for &def in &inst.defs {
                let Some(one) = def.value_bank().map(Counts::one) else { continue };
                for &mark in &self.marks[def.numbers()] {
                    (self.counts, written) = (self.counts - one.when(mark == self.mark), written + one);
                }
            }
            *after = (self.counts + written).per_bank();
            for &source in &inst.sources {
                let Some(one) = source.value_bank().map(Counts::one) else { continue };
                if source.size() == 1 {
                    self.insert(source.value(), one);
                } else {
                    values.of(source).iter().for_each(|&value| self.insert(value, one));
                }
            }
            if (inst.has(Flags::EARLY_CLOBBER) || written.has_several()) && !inst.has(Flags::TIED) {
                let beside_operands = (self.counts + written).per_bank();
                for_wide_results = for_wide_results.max(beside_operands);
                if inst.has(Flags::EARLY_CLOBBER) {
                    *after = beside_operands;
                }
            }
        }
        for_wide_results
    }
}
