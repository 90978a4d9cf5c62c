//! Moves each load up to the one before it, or as far as the spare registers allow, with the code for its address.
//! Exports move down to the next in the same way, since the code between two would wait to reuse the first's registers.

use std::ops::Range;

use smallvec::SmallVec;

use super::{is_boundary, is_free};
use crate::native::mir::{Bank, Detail, Flags, Inst, PerBank, Program, Values};
use crate::native::opcode::*;

/// How many instructions a load may pass: about what covers its latency when several waves share a SIMD.
fn window(format: Format) -> usize {
    match format {
        Format::Smem => 40,
        Format::Ds | Format::Exp => 64,
        _ => 160,
    }
}

const MAX_ADDRESS_INSTRUCTIONS: usize = 24;
/// So many loads that each wait alone are worth a wave.
const MIN_STARVED_LOADS: usize = 8;

/// An instruction's index, and the pressure after it.
type Slot = (u32, PerBank<u32>);

/// The last load whose address needs a value, and how many of the value's uses rise with that.
#[derive(Clone, Copy, Default)]
struct Need {
    load: u32,
    uses: u32,
}

struct Hoister<'a> {
    insts: &'a [Inst],
    values: &'a Values,
    budget: PerBank<u32>,
    order: Vec<Slot>,
    /// For each value.
    uses: Vec<u32>,
    needs: Vec<Need>,
    /// The loads from vector memory that have stayed behind a use of the one before, for want of registers.
    starved: usize,
}

pub struct Hoisted {
    /// If anything has moved.
    pub order: Option<Vec<u32>>,
    /// Many loads have found no register.
    pub is_starved: bool,
}

pub fn run(program: &Program, pressure: &[PerBank<u32>], budget: PerBank<u32>) -> Hoisted {
    let insts = program.insts.as_slice();
    let (order, needs) = (Vec::with_capacity(insts.len()), vec![Need::default(); program.values.count()]);
    let mut hoister =
        Hoister { insts, values: &program.values, budget, order, uses: program.count_uses(), needs, starved: 0 };
    let is_load = |inst: &Inst| inst.op.format.is_memory() && is_free(inst);
    let is_from_lds = |inst: &Inst| inst.op.format == Format::Ds && !inst.has(Flags::CROSS_LANE);
    let (mut has_moved, mut uses_lds) = (false, false);
    for (index, (inst, &pressure)) in insts.iter().zip(pressure).enumerate() {
        hoister.order.push((index as u32, pressure));
        if is_from_lds(inst) {
            uses_lds = true;
        } else if is_load(inst) {
            has_moved |= hoister.hoist_last();
        } else if inst.op == EXP {
            has_moved |= hoister.join_exports();
        }
    }
    // LDS is quick, so it gets only the registers that the other loads have left.
    if uses_lds {
        for slot @ (index, _) in std::mem::replace(&mut hoister.order, Vec::with_capacity(insts.len())) {
            hoister.order.push(slot);
            if is_from_lds(&insts[index as usize]) && is_load(&insts[index as usize]) {
                has_moved |= hoister.hoist_last();
            }
        }
    }
    let loads = || insts.iter().filter(|inst| inst.op.format.is_vector_memory() && inst.def().is_some()).count();
    Hoisted {
        is_starved: hoister.starved >= MIN_STARVED_LOADS && hoister.starved >= loads() / 4,
        order: has_moved.then(|| hoister.order.into_iter().map(|(index, _)| index).collect()),
    }
}

fn add_results(counts: &mut PerBank<u32>, inst: &Inst) {
    for &def in &inst.defs {
        if let Some(bank) = def.value_bank() {
            counts[bank] += u32::from(def.size());
        }
    }
}

impl Hoister<'_> {
    fn join_exports(&mut self) -> bool {
        let (end, inst) = (self.order.len() - 1, |slot: &Slot| &self.insts[slot.0 as usize]);
        let can_pass = |slot: &&Slot| is_free(inst(slot));
        let gap = end - self.order[..end].iter().rev().take(window(Format::Exp)).take_while(can_pass).count();
        let exports = self.order[..gap].iter().rev().map(inst).take_while(|inst| inst.op == EXP);
        let (count, held) = exports.fold((0, 0), |(count, held), export| {
            (count + 1, held + export.sources.iter().filter(|source| source.is_vgpr()).count() as u32)
        });
        let can_join = count > 0
            && gap < end
            && self.order[gap..end].iter().all(|slot| slot.1.vector + held <= self.budget.vector);
        if can_join {
            self.order[gap..end].iter_mut().for_each(|slot| slot.1.vector += held);
            self.order[gap - count..end].rotate_left(count);
        }
        can_join
    }

    /// Whether the last load from vector memory up to this place in the order is used by then, so that none is in flight.
    fn waits_alone(&self, place: usize) -> bool {
        let earlier = || self.order[..=place].iter().rev().map(|slot| &self.insts[slot.0 as usize]);
        let mut stretch = earlier().take(window(Format::Mubuf)).take_while(|inst| !is_boundary(inst)).enumerate();
        stretch.find(|(_, inst)| inst.op.format.is_vector_memory()).is_some_and(|(distance, load)| {
            let is_loaded = |value: &u32| self.values.of(load.def()).contains(value);
            earlier()
                .take(distance)
                .any(|user| user.sources.iter().flat_map(|&source| self.values.of(source)).any(is_loaded))
        })
    }

    fn note_needs(&mut self, inst: &Inst, load: u32) {
        inst.for_each_use(self.values, |value| {
            let need = &mut self.needs[value as usize];
            *need = Need { load, uses: if need.load == load { need.uses + 1 } else { 1 } };
        });
    }

    fn hoist_last(&mut self) -> bool {
        let end = self.order.len() - 1;
        let (stamp, _) = self.order[end];
        let load = &self.insts[stamp as usize];
        self.note_needs(load, stamp);
        // What the code that is passed must hold, and what only the load's own operands take.
        let (mut extra, mut own) = (PerBank::default(), PerBank::<u32>::default());
        add_results(&mut extra, load);

        // Places in the order, from the last: those that move, and how many of them `target` needs.
        let mut moving: SmallVec<[usize; MAX_ADDRESS_INSTRUCTIONS + 1]> = smallvec::smallvec![end];
        let (mut target, mut moved, mut held) = (end, 1, extra);
        let mut needs_lanes = load.op.format != Format::Smem;
        let (mut highest, address_sizes) = (PerBank::default(), PerBank::from_fn(|bank| address_size(load, bank)));
        for at in (end.saturating_sub(window(load.op.format)).max(1)..end).rev() {
            let (index, pressure) = self.order[at];
            let inst = &self.insts[index as usize];
            if stops(inst, load, needs_lanes) {
                break;
            }
            let mut is_needed = false;
            inst.for_each_def(|value| is_needed |= self.needs[value as usize].load == stamp);
            if is_needed {
                let can_follow = !inst.op.format.is_memory() && !inst.has(Flags::CROSS_LANE) && is_free(inst);
                if !can_follow || moving.len() > MAX_ADDRESS_INSTRUCTIONS {
                    break;
                }
                inst.for_each_def(|value| {
                    let (need, bank) = (self.needs[value as usize], self.values.bank(value));
                    let rising_uses = if need.load == stamp { need.uses } else { 0 };
                    if self.uses[value as usize] > rising_uses {
                        extra[bank] += 1;
                    } else {
                        own[bank] += 1;
                    }
                });
                self.note_needs(inst, stamp);
                needs_lanes |= inst.sources.iter().chain(&inst.defs).any(|operand| operand.is_vgpr());
                moving.push(at);
                continue;
            }
            let (before, pressure_before) = self.order[at - 1];
            highest = highest.max(pressure).max(pressure_before);
            let fits = |bank: Bank| extra[bank] == 0 || highest[bank] + extra[bank] <= self.budget[bank];
            if !fits(Bank::Scalar) || !fits(Bank::Vector) {
                self.starved += usize::from(load.op.format.is_vector_memory() && self.waits_alone(at));
                break;
            }
            // The result can take the registers of the address.
            let has_room = |bank: Bank| {
                let more = own[bank].min(address_sizes[bank]).saturating_sub(load.def().size().into());
                more == 0 || pressure_before[bank] + extra[bank] + more <= self.budget[bank]
            };
            if !self.insts[before as usize].defines_scc() && has_room(Bank::Scalar) && has_room(Bank::Vector) {
                (target, moved, held) = (at, moving.len(), extra);
            }
        }
        if target == end {
            return false;
        }
        let (_, pressure_before) = self.order[target - 1];
        for (placed, &at) in moving[..moved].iter().rev().enumerate() {
            self.order[target + placed..=at].rotate_right(1);
            self.order[target + placed].1 = pressure_before;
        }
        for (_, pressure) in &mut self.order[target..=end] {
            *pressure = *pressure + held;
        }
        true
    }
}

/// With one more, for a step on the way to it.
fn address_size(load: &Inst, bank: Bank) -> u32 {
    1 + load
        .sources
        .iter()
        .filter(|source| source.bank() == Some(bank))
        .map(|source| u32::from(source.size()))
        .sum::<u32>()
}

/// Loads of one kind keep their order, so that they form groups and can be waited for one by one. LDS's stay behind the
/// slower kind too, or one whose address is loaded would hold the rest of that group up.
fn stops(inst: &Inst, load: &Inst, needs_lanes: bool) -> bool {
    let (format, own) = (inst.op.format, load.op.format);
    let is_other_memory =
        format.is_memory() && ((format == Format::Ds) != (own == Format::Ds) || are_apart_in_lds(inst, load));
    is_boundary(inst)
        || (needs_lanes && inst.writes_special())
        || (inst.has(Flags::EFFECT) && !load.has(Flags::INVARIANT) && !is_other_memory)
        || (inst.def().is_some() && (format == own || (format.is_vector_memory() && own != Format::Smem)))
}

/// Whether they are at different offsets from one address. Lanes see each other's writes only across a barrier.
fn are_apart_in_lds(store: &Inst, load: &Inst) -> bool {
    let (Some(written), Some(read)) = (lds_bytes(store), lds_bytes(load)) else { return false };
    let are_apart = |a: &Range<u32>| read.iter().all(|b| a.end <= b.start || b.end <= a.start);
    store.first_source() == load.first_source() && written.iter().all(are_apart)
}

/// From its address, for the common accesses.
fn lds_bytes(inst: &Inst) -> Option<[Range<u32>; 2]> {
    let (offsets, size) = match (inst.op, inst.detail) {
        (DS_READ_B32 | DS_WRITE_B32, Detail::Offset(offset)) => ([offset.0; 2], 4),
        (DS_READ_B64 | DS_WRITE_B64, Detail::Offset(offset)) => ([offset.0; 2], 8),
        (DS_READ_B128 | DS_WRITE_B128, Detail::Offset(offset)) => ([offset.0; 2], 16),
        (DS_READ2_B32 | DS_WRITE2_B32, Detail::Offsets(first, second)) => {
            ([first, second].map(|it| 4 * u32::from(it)), 4)
        }
        _ => return None,
    };
    Some(offsets.map(|offset| offset..offset + size))
}
