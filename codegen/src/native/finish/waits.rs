//! Inserts `s_waitcnt` before the first use of each result, for no more than that result.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::native::loops;
use crate::native::mir::{Detail, Inst, Operand, Program};
use crate::native::opcode::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    VectorMemory,
    Lds,
    /// Scalar loads and messages share LDS's counter, but finish in any order.
    Scalar,
    Export,
}

#[derive(Clone, Copy)]
enum Counter {
    Vm,
    Lgkm,
    Exp,
}

/// For each counter, its greatest value, which waits for nothing.
const NO_WAIT: Wait = Wait([63, 15, 7, 0]);

/// A wait moves up to one at most this many instructions before it, since loads of one group end close together.
const MAX_MERGED_DISTANCE: usize = 4;

/// For each counter. A spare byte makes it one word.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Wait([u8; 4]);

impl Wait {
    #[must_use]
    fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|counter| self.0[counter].min(other.0[counter])))
    }

    fn limit(&mut self, unit: Unit, count: u8) {
        let counter = unit.counter() as usize;
        self.0[counter] = self.0[counter].min(count);
    }

    fn instruction(self) -> Inst {
        let [vector_memory, lds_and_scalar, exports, _] = self.0;
        Inst::bare(S_WAITCNT).detail(Detail::Counts { vector_memory, lds_and_scalar, exports })
    }
}

impl Unit {
    const ALL: [Self; 4] = [Self::VectorMemory, Self::Lds, Self::Scalar, Self::Export];

    fn of(inst: &Inst) -> Option<Self> {
        match inst.op.format {
            // The hardware does not count it.
            _ if inst.op == BUFFER_WBINVL1 => None,
            Format::Smem => Some(Self::Scalar),
            Format::Ds => Some(Self::Lds),
            Format::Exp => Some(Self::Export),
            format if format.is_vector_memory() => Some(Self::VectorMemory),
            _ => (inst.op == S_SENDMSG).then_some(Self::Scalar),
        }
    }

    fn counter(self) -> Counter {
        match self {
            Self::VectorMemory => Counter::Vm,
            Self::Lds | Self::Scalar => Counter::Lgkm,
            Self::Export => Counter::Exp,
        }
    }
}

/// Registers that a load will write, or that an export will read.
#[derive(Clone, Copy)]
struct Pending {
    registers: Operand,
    unit: Unit,
    /// At least this many later instructions of the unit finish after it.
    later: u8,
}

#[derive(Clone, Default)]
struct State {
    pending: SmallVec<[Pending; 8]>,
    /// For each unit.
    is_busy: [bool; 4],
    /// The signatures of the pending registers, which spare most instructions the search.
    filter: u64,
}

fn signature(operand: Operand) -> u64 {
    let bits: u64 = (1 << operand.size().min(32)) - 1;
    bits.rotate_left(operand.value() ^ if operand.is_vgpr() { 0 } else { 32 })
}

fn signature_of_all(inst: &Inst) -> u64 {
    let of = |operands: &[Operand]| operands.iter().fold(0, |all, &operand| all | signature(operand));
    of(&inst.defs) | of(&inst.sources)
}

impl State {
    /// `None` if it needs none.
    #[inline]
    fn wait_before(&self, inst: &Inst) -> Option<Wait> {
        let awaited: &[Unit] = match inst.op {
            WAIT_FOR_MEMORY => &[Unit::VectorMemory, Unit::Lds],
            WAIT_FOR_ALL => &Unit::ALL,
            _ if self.filter == 0 || signature_of_all(inst) & self.filter == 0 => return None,
            _ => &[],
        };
        Some(self.wait_for(awaited, inst))
    }

    /// For these units, and for the instruction's registers.
    fn wait_for(&self, awaited: &[Unit], inst: &Inst) -> Wait {
        let mut wait = NO_WAIT;
        for &unit in awaited.iter().filter(|&&unit| self.is_busy[unit as usize]) {
            wait.limit(unit, 0);
        }
        for pending in &self.pending {
            let touches = |operands: &[Operand]| operands.iter().any(|operand| operand.overlaps(pending.registers));
            if touches(&inst.defs) || (pending.unit != Unit::Export && touches(&inst.sources)) {
                let is_in_order = pending.unit == Unit::VectorMemory
                    || (pending.unit == Unit::Lds && !self.is_busy[Unit::Scalar as usize]);
                wait.limit(pending.unit, if is_in_order { pending.later } else { 0 });
            }
        }
        wait
    }

    fn apply(&mut self, wait: Wait) {
        let scalar_was_busy = self.is_busy[Unit::Scalar as usize];
        self.pending.retain(|pending| {
            let count = wait.0[pending.unit.counter() as usize];
            count > 0 && (pending.later < count || (pending.unit == Unit::Lds && scalar_was_busy))
        });
        Unit::ALL.into_iter().for_each(|unit| self.is_busy[unit as usize] &= wait.0[unit.counter() as usize] > 0);
        self.filter = self.pending.iter().fold(0, |filter, pending| filter | signature(pending.registers));
    }

    fn issue(&mut self, inst: &Inst, unit: Unit) {
        self.is_busy[unit as usize] = true;
        if matches!(unit, Unit::VectorMemory | Unit::Lds) {
            let most = NO_WAIT.0[unit.counter() as usize] - 1;
            self.pending.iter_mut().filter(|p| p.unit == unit).for_each(|p| p.later = most.min(p.later + 1));
        }
        // An export reads exec late too.
        let [x, y, z, w] = inst.sources;
        let held: &[Operand] = if unit == Unit::Export { &[x, y, z, w, Operand::EXEC] } else { &[inst.def()] };
        for &registers in held.iter().filter(|registers| registers.is_some()) {
            self.add(Pending { registers, unit, later: 0 });
        }
    }

    /// Whether that changed anything.
    fn add(&mut self, new: Pending) -> bool {
        self.filter |= signature(new.registers);
        match self.pending.iter_mut().find(|old| (old.registers, old.unit) == (new.registers, new.unit)) {
            Some(old) if old.later <= new.later => false,
            Some(old) => {
                *old = new;
                true
            }
            None => {
                self.pending.push(new);
                true
            }
        }
    }

    /// Whether that changed anything.
    fn join(&mut self, other: &Self) -> bool {
        let was_busy = self.is_busy;
        self.is_busy = std::array::from_fn(|unit| was_busy[unit] || other.is_busy[unit]);
        other.pending.iter().fold(was_busy != self.is_busy, |changed, &pending| self.add(pending) || changed)
    }
}

pub fn insert_waits(program: &mut Program) {
    let insts = &program.insts;
    let mut waits = vec![NO_WAIT; insts.len()];
    let mut entries = vec![State::default(); program.blocks.len()];
    let mut labels = vec![None; entries.len()];
    // Where each loop is entered, from the last.
    let mut entrances: Vec<usize> = loops::find(program).iter().map(|it| entrance(insts, it.insts.start)).collect();
    entrances.sort_unstable_by_key(|&index| Reverse(index));
    entrances.dedup();
    let (mut state, mut index) = (State::default(), 0);
    while let Some(inst) = insts.get(index) {
        // Scalar loads end in any order, so each trip would wait for all of LDS on their account.
        if entrances.pop_if(|entrance| *entrance == index).is_some() && state.is_busy[Unit::Scalar as usize] {
            waits[index].limit(Unit::Scalar, 0);
        }
        index += 1;
        if let Some(block) = inst.label() {
            labels[block.index()] = Some(index - 1);
            state.apply(waits[index - 1]);
            entries[block.index()].join(&state);
            state = entries[block.index()].clone();
            continue;
        }
        // A loop is swept until nothing new comes round. Waits only ever grow, so that it ends.
        let wait = &mut waits[index - 1];
        if let Some(needed) = state.wait_before(inst) {
            *wait = wait.and(needed);
        }
        if *wait != NO_WAIT {
            state.apply(*wait);
        }
        if let Some(unit) = Unit::of(inst) {
            state.issue(inst, unit);
        }
        let changed = inst.branch_target().filter(|target| entries[target.index()].join(&state));
        let again = changed.and_then(|target| labels[target.index()]).filter(|&header| header < index);
        if again.is_some() || matches!(inst.op, S_BRANCH | S_ENDPGM) {
            state = State::default();
            index = again.unwrap_or(index);
        }
    }
    merge_neighbours(insts, &mut waits);
    let needed = waits.iter().zip(insts).enumerate().filter(|(_, (wait, _))| **wait != NO_WAIT);
    let mut additions = Vec::with_capacity(insts.len() / 4);
    additions.extend(needed.map(|(index, (wait, inst))| (index, wait.instruction().at(inst.place.as_step()))));
    program.insert(&additions);
    program.insts.retain(|inst| !matches!(inst.op, WAIT_FOR_MEMORY | WAIT_FOR_ALL));
}

/// The jump into a rotated loop, or else the label that the code before falls to.
fn entrance(insts: &[Inst], top: usize) -> usize {
    top.checked_sub(1).filter(|&before| insts[before].op == S_BRANCH).unwrap_or(top)
}

fn merge_neighbours(insts: &[Inst], waits: &mut [Wait]) {
    let mut open: Option<usize> = None;
    for (index, inst) in insts.iter().enumerate() {
        match open.filter(|&first| index - first <= MAX_MERGED_DISTANCE) {
            _ if waits[index] == NO_WAIT => {}
            Some(first) => waits[first] = waits[first].and(std::mem::replace(&mut waits[index], NO_WAIT)),
            None => open = Some(index),
        }
        if open.is_some() && !inst.op.format.is_valu() && !inst.op.format.is_salu() {
            open = None;
        }
    }
}
