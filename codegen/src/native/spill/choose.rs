//! Chooses the values that are in memory between blocks, and the loops that get some of them back beforehand.

use std::cmp::Reverse;
use std::ops::Range;

use lgc::ir::Block;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::native::liveness::Liveness;
use crate::native::loops::{self, Loop};
use crate::native::mir::{Bank, Flags, Inst, Operand, Program, ValueId};
use crate::native::opcode::*;
use crate::native::pressure::Pressure;

/// An access in a loop counts as this many outside it, up to the given depth.
const LOOP_WEIGHT: u64 = 8;
const MAX_WEIGHTED_DEPTH: u32 = 6;
/// How many times less it costs to make a constant again than to reload a value.
const CONSTANT_DISCOUNT: u64 = 8;
/// A block that is short of registers keeps at least this share of them for what it reloads and computes.
const LOCAL_SHARE: u32 = 8;

pub struct Plan {
    /// For each value.
    pub in_memory: Vec<bool>,
    /// The instruction that makes each constant.
    pub constants: FxHashMap<ValueId, Inst>,
    /// The phis of loops, which their own edges can read.
    pub header_phis: FxHashSet<ValueId>,
    /// In order.
    pub preloads: Vec<Preload>,
}

/// Values from memory that stay in registers throughout a loop.
pub struct Preload {
    /// From the edge into the loop to its end.
    pub insts: Range<usize>,
    pub values: Vec<ValueId>,
}

struct Chooser<'a> {
    program: &'a Program,
    liveness: &'a Liveness,
    bank: Bank,
    limit: u32,
    /// For each value, its accesses, by the depth of their loops.
    costs: Vec<u64>,
    /// Each use of each value, in that order.
    uses: Vec<(ValueId, usize)>,
    in_memory: Vec<bool>,
}

pub fn plan(
    program: &Program,
    liveness: &Liveness,
    pressure: &Pressure,
    loops: &[Loop],
    bank: Bank,
    limit: u32,
) -> Plan {
    let (depths, count) = (depths(program, loops), program.values.count());
    let mut chooser =
        Chooser { program, liveness, bank, limit, costs: vec![0; count], uses: vec![], in_memory: vec![false; count] };
    let mut constants = FxHashMap::default();
    for (index, (inst, &depth)) in program.insts.iter().zip(&depths).enumerate() {
        // What a fence holds is read in inactive lanes, which a reload would not fill.
        let depth = if inst.op == FENCE { 2 * MAX_WEIGHTED_DEPTH } else { depth.min(MAX_WEIGHTED_DEPTH) };
        let weight = LOOP_WEIGHT.pow(depth) * CONSTANT_DISCOUNT;
        inst.for_each_use(&program.values, |value| {
            chooser.costs[value as usize] += weight;
            chooser.uses.push((value, index));
        });
        inst.for_each_def(|value| chooser.costs[value as usize] += weight);
        if is_constant(inst) {
            constants.insert(inst.def().value(), *inst);
        }
    }
    chooser.uses.sort_unstable();
    for &value in constants.keys() {
        chooser.costs[value as usize] /= CONSTANT_DISCOUNT;
    }
    for &value in liveness.crowded_out.iter().filter(|&&value| program.values.bank(value) == bank) {
        chooser.in_memory[value as usize] = true;
    }
    let blocks = liveness.blocks.iter().zip(&pressure.demands).filter(|(_, demand)| demand[bank] > limit);
    let mut crowded: Vec<_> = blocks.collect();
    crowded.sort_by_key(|((_, range), _)| Reverse(depths[range.start]));
    for ((block, range), demand) in crowded {
        chooser.relieve(*block, range.clone(), demand[bank]);
    }
    let preloads = loops.iter().filter(|it| it.height == 1).filter_map(|it| chooser.preload(it, pressure)).collect();
    let phis = loops.iter().flat_map(|it| program.insts[it.insts.start + 1..].iter().take_while(|inst| inst.op == PHI));
    let header_phis = phis.flat_map(|phi| program.values.of(phi.def())).copied().collect();
    Plan { in_memory: chooser.in_memory, constants, header_phis, preloads }
}

fn is_constant(inst: &Inst) -> bool {
    matches!(inst.op, COPY | UNDEFINED)
        && inst.def().is_value()
        && inst.def().size() == 1
        && inst.first_source().bank().is_none()
        && !inst.first_source().is_mutable()
}

/// For each instruction.
fn depths(program: &Program, loops: &[Loop]) -> Vec<u32> {
    let mut changes = vec![0i32; program.insts.len() + 1];
    for Loop { insts, .. } in loops {
        changes[insts.start] += 1;
        changes[insts.end] -= 1;
    }
    let mut depth = 0;
    for change in &mut changes {
        depth += *change;
        *change = depth;
    }
    changes.into_iter().map(i32::unsigned_abs).collect()
}

impl Chooser<'_> {
    fn next_use(&self, value: ValueId, from: usize) -> Option<usize> {
        let &(found, index) = self.uses.get(self.uses.partition_point(|&entry| entry < (value, from)))?;
        (found == value).then_some(index)
    }

    fn is_used_in(&self, value: ValueId, insts: &Range<usize>) -> bool {
        self.next_use(value, insts.start).is_some_and(|index| index < insts.end)
    }

    fn in_bank(&self, values: &[ValueId]) -> impl Iterator<Item = ValueId> {
        values.iter().copied().filter(|&value| self.program.values.bank(value) == self.bank)
    }

    /// Leaves at most `room` of `values` in registers: those whose next use is nearest, and that cost the most.
    fn keep_at_most(&mut self, room: u32, mut values: Vec<ValueId>, from: usize) {
        values.retain(|&value| !self.in_memory[value as usize]);
        let excess = values.len().saturating_sub(room as usize);
        if excess > 0 {
            let end = self.program.insts.len();
            values.sort_by_cached_key(|&value| {
                let distance = self.next_use(value, from).unwrap_or(end) - from;
                (self.costs[value as usize].checked_ilog2(), Reverse(distance), value)
            });
            for &value in &values[..excess] {
                self.in_memory[value as usize] = true;
            }
        }
    }

    fn relieve(&mut self, block: Block, range: Range<usize>, demand: u32) {
        let (liveness, values) = (self.liveness, &self.program.values);
        let insts = &self.program.insts[range.clone()];
        let passing: Vec<_> =
            self.in_bank(liveness.live_in(block)).filter(|&it| !self.is_used_in(it, &range)).collect();
        self.keep_at_most((passing.len() as u32).saturating_sub(demand - self.limit), passing, range.start);

        // What stays in its register between blocks cannot make way within them.
        let size_in_bank =
            |operand: &Operand| if operand.value_bank() == Some(self.bank) { operand.size().into() } else { 0 };
        let need = insts.iter().filter(|inst| !matches!(inst.op, ENTRY | PASS_ON));
        let need = need.map(|inst| inst.defs.iter().chain(&inst.sources).map(size_in_bank).sum::<u32>()).max();
        let room = self.limit.saturating_sub(need.unwrap_or(0).max(self.limit / LOCAL_SHARE));
        let (mut at_start, mut at_end) = (liveness.live_in(block).to_vec(), liveness.live_out(block).to_vec());
        for inst in insts {
            at_start.extend(values.of(inst.def()).iter().filter(|_| inst.op == PHI));
            at_end.extend(inst.phi(values).map_or(&[][..], |phi| values.of(phi)));
        }
        for (values, from) in [(at_end, range.end), (at_start, range.start)] {
            self.keep_at_most(room, self.in_bank(&values).collect(), from);
        }
    }

    /// Those that an innermost loop reads, if it has room for all once the others are out of its way.
    fn preload(&self, body: &Loop, pressure: &Pressure) -> Option<Preload> {
        let blocks = &self.liveness.blocks;
        let [first, end] = [body.insts.start, body.insts.end].map(|at| blocks.partition_point(|(_, it)| it.start < at));
        let insts = loops::entrance(self.program, body)..blocks[end - 1].1.end;
        let spilled = self.in_bank(self.liveness.live_in(blocks[first].0)).filter(|&it| self.in_memory[it as usize]);
        let (mut values, passing): (Vec<_>, Vec<_>) = spilled.partition(|&value| self.is_used_in(value, &body.insts));
        let changed = self.program.insts[insts.clone()].iter().filter(|inst| inst.has(Flags::IN_PLACE));
        let changed: FxHashSet<_> = changed.flat_map(|inst| self.program.values.of(inst.first_source())).collect();
        values.retain(|value| !changed.contains(value));
        let demand = pressure.demands[first..end].iter().map(|demand| demand[self.bank]).max()?;
        let fits = demand <= self.limit + passing.len() as u32 && self.liveness.crowded_out.is_empty();
        (fits && !values.is_empty()).then_some(Preload { insts, values })
    }
}
