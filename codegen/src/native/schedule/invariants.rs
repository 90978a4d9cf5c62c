//! Loop-invariant code motion, from the innermost loop out, as far as the spare registers allow.

use std::cmp::Reverse;
use std::ops::Range;

use crate::native::loops::{self, Loop};
use crate::native::mir::{Flags, Inst, Operand, PerBank, Program};
use crate::native::opcode::*;

/// A loop with more levels inside it is left alone, which keeps the time linear.
const MAX_HEIGHT: u32 = 4;
/// The most instructions that are hoisted for the sake of one value.
const MAX_TREE_SIZE: usize = 64;
/// What a trip must gain for each vector register that is then held throughout the loop.
const MIN_CYCLES_FOR_VGPR: i32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Varies,
    /// With the cycles of all that it alone depends on.
    Invariant(i32),
    Hoisted,
}

struct Hoister<'a> {
    program: &'a Program,
    order: Vec<u32>,
    /// For each instruction.
    states: Vec<State>,
    /// For each value, the instruction that defines it.
    writers: Vec<usize>,
    /// For each value, the last loop that defines it.
    written_in: Vec<usize>,
    /// For each value, its uses but for those that have left the current loop.
    uses: Vec<u32>,
    current: usize,
}

/// Gives the new order, if anything has moved.
pub fn order(program: &Program, loops: &[Loop], pressure: &[PerBank<u32>], budget: PerBank<u32>) -> Option<Vec<u32>> {
    let loops: Vec<&Loop> = loops.iter().filter(|it| (1..=MAX_HEIGHT).contains(&it.height)).collect();
    if loops.is_empty() {
        return None;
    }
    let (count, values) = (program.insts.len(), program.values.count());
    let mut hoister = Hoister {
        program,
        order: (0..count as u32).collect(),
        states: vec![State::Varies; count],
        writers: vec![0; values],
        written_in: vec![usize::MAX; values],
        uses: program.count_uses(),
        current: 0,
    };
    for (index, inst) in program.insts.iter().enumerate() {
        inst.for_each_def(|value| hoister.writers[value as usize] = index);
    }
    let mut pressure = pressure.to_vec();
    for (number, body) in loops.iter().enumerate() {
        // Hoisting moves nothing across these ends, so they are places in the new order too.
        let places = loops::entrance(program, body)..body.insts.end;
        let peak = pressure[places.clone()].iter().fold(PerBank::default(), |peak, &point| peak.max(point));
        hoister.current = number;
        let held = hoister.hoist_from(places.clone(), PerBank::from_fn(|bank| budget[bank].saturating_sub(peak[bank])));
        for point in &mut pressure[places] {
            *point = *point + held;
        }
    }
    (!hoister.order.is_sorted()).then_some(hoister.order)
}

fn cycles(inst: &Inst) -> i32 {
    match inst.op {
        // Most are coalesced.
        COPY if inst.first_source().has_kind_of(inst.def()) => 0,
        op if op.is_quarter_rate() || op.format.is_memory() => 16,
        _ => 4,
    }
}

impl Hoister<'_> {
    /// Gives the registers that the loop holds beyond what it did.
    fn hoist_from(&mut self, places: Range<usize>, spare: PerBank<u32>) -> PerBank<u32> {
        let members: Vec<usize> = self.order[places.clone()].iter().map(|&index| index as usize).collect();
        let mut roots = self.find_roots(&members);
        roots.sort_by_key(|&(index, cycles)| (Reverse(cycles), index));
        let mut held = PerBank::<i32>::default();
        for (root, _) in roots {
            let Some(tree) = self.tree_of(root) else { continue };
            let (more, gain) = (self.take(&tree), tree.iter().map(|&at| cycles(&self.program.insts[at])).sum::<i32>());
            let fits = (held + more).is_within(PerBank::from_fn(|bank| spare[bank] as i32));
            if fits && gain > 0 && gain >= MIN_CYCLES_FOR_VGPR * more.vector {
                held = held + more;
            } else {
                self.give_back(&tree);
            }
        }
        let (hoisted, kept): (Vec<usize>, Vec<usize>) =
            members.iter().partition(|&&index| self.states[index] == State::Hoisted);
        for (place, &index) in places.zip(hoisted.iter().chain(&kept)) {
            self.order[place] = index as u32;
        }
        self.give_back(&hoisted);
        for index in members {
            self.states[index] = State::Varies;
        }
        PerBank::from_fn(|bank| held[bank].max(0) as u32)
    }

    /// Sets the states, and gives the invariant instructions whose results the others use.
    fn find_roots(&mut self, members: &[usize]) -> Vec<(usize, i32)> {
        let insts = &self.program.insts;
        for &index in members {
            insts[index].for_each_def(|value| self.written_in[value as usize] = self.current);
        }
        // The members start with the edge into the loop, and the header's label and phis.
        let start = members.iter().take_while(|&&index| super::is_boundary(&insts[index])).count();
        let always_run =
            start + members[start..].iter().take_while(|&&index| !super::is_boundary(&insts[index])).count();
        let mut place = 0;
        // An instruction moves only together with the one that reads its SCC.
        for unit in members.chunk_by(|&first, _| insts[first].defines_scc()) {
            let gains = unit.iter().map(|&index| self.gain_of(&insts[index], place < always_run));
            if let Some(gain) = gains.sum::<Option<i32>>() {
                unit.iter().for_each(|&index| self.states[index] = State::Invariant(gain.min(i16::MAX.into())));
            }
            place += unit.len();
        }
        let mut roots = Vec::new();
        for &index in members.iter().filter(|&&index| self.states[index] == State::Varies) {
            insts[index].for_each_use(&self.program.values, |value| {
                if let State::Invariant(cycles) = self.states[self.writers[value as usize]] {
                    roots.push((self.writers[value as usize], cycles));
                }
            });
        }
        roots.sort_unstable();
        roots.dedup();
        roots
    }

    /// `None` unless it could run before the loop, once its invariant operands do.
    fn gain_of(&self, inst: &Inst, always_runs: bool) -> Option<i32> {
        let can_run_early = match inst.op.format {
            Format::Smem => inst.has(Flags::SPECULABLE) || (always_runs && inst.has(Flags::INVARIANT)),
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Vop1 | Format::Vop2 | Format::Vopc => true,
            // These read m0.
            Format::Vop3 => !matches!(inst.op, V_INTERP_P1LL_F16 | V_INTERP_P2_F16),
            _ => matches!(inst.op, COPY | DATA_ADDRESS),
        };
        let is_movable = can_run_early
            && !inst.has(Flags::EFFECT | Flags::CROSS_LANE | Flags::LOCAL)
            && inst.defs.iter().chain(&inst.sources).all(|&operand| !operand.is_mutable() || operand == Operand::SCC);
        let mut gain = is_movable.then(|| cycles(inst))?;
        for &source in &inst.sources {
            let mut most = 0;
            for &value in
                self.program.values.of(source).iter().filter(|&&it| self.written_in[it as usize] == self.current)
            {
                let State::Invariant(cycles) = self.states[self.writers[value as usize]] else { return None };
                most = most.max(cycles);
            }
            gain += most;
        }
        Some(gain)
    }

    /// What must move for `root` to, and has not yet.
    fn tree_of(&self, root: usize) -> Option<Vec<usize>> {
        let insts = &self.program.insts;
        let (mut tree, mut pending) = (Vec::new(), vec![root]);
        while let Some(index) = pending.pop() {
            if !matches!(self.states[index], State::Invariant(_)) || tree.contains(&index) {
                continue;
            } else if tree.len() == MAX_TREE_SIZE {
                return None;
            }
            tree.push(index);
            insts[index].for_each_use(&self.program.values, |value| pending.push(self.writers[value as usize]));
            pending.extend(insts[index].defines_scc().then_some(index + 1));
            pending.extend(insts[index - 1].defines_scc().then_some(index - 1));
        }
        Some(tree)
    }

    /// Gives how many more registers are then live throughout the loop.
    fn take(&mut self, tree: &[usize]) -> PerBank<i32> {
        let (program, mut more) = (self.program, PerBank::default());
        for &index in tree {
            self.states[index] = State::Hoisted;
            program.insts[index].for_each_def(|value| {
                more[program.values.bank(value)] += i32::from(self.uses[value as usize] > 0);
            });
        }
        for &index in tree {
            program.insts[index].for_each_use(&self.program.values, |value| {
                self.uses[value as usize] -= 1;
                more[program.values.bank(value)] -= i32::from(self.uses[value as usize] == 0);
            });
        }
        more
    }

    fn give_back(&mut self, tree: &[usize]) {
        for &index in tree {
            self.states[index] = State::Invariant(0);
            self.program.insts[index].for_each_use(&self.program.values, |value| self.uses[value as usize] += 1);
        }
    }
}
