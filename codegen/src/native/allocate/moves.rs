//! Moves live values, to bring an operand together or to clear the way for a result. The moves before one instruction
//! are one parallel copy.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::Allocator;
use super::bits::Registers;
use super::file::Claim;
use crate::native::mir::{Bank, Flags, Inst, Kind, Operand, ValueId};
use crate::native::opcode::{MOVE, PASS_ON};

fn window(first: u32, size: u8) -> Registers {
    Registers::of(first..first + u32::from(size))
}

impl Allocator<'_> {
    /// Takes a value out of its register, to be put down in another.
    pub(super) fn lift(&mut self, bank: Bank, value: ValueId) {
        let (register, file) = (self.register(value), &mut self.files[bank]);
        file.vacate(register);
        if file.moved.iter().all(|&(other, _)| other != value) {
            file.moved.push((value, register));
        }
        // If its home is left alone, coming back takes no copy.
        if self.states[value as usize].home == Some(register as u8) && self.end(value) > self.block_end {
            self.files[bank].claim(register, Claim { from: self.now, until: self.block_end });
        }
    }

    pub(super) fn put_down(&mut self, bank: Bank, value: ValueId, register: u32) {
        self.files[bank].occupy(register, value);
        self.states[value as usize].register = Some(register as u8);
    }

    /// Moves whatever is in `registers` to free ones elsewhere.
    pub(super) fn evict(&mut self, bank: Bank, registers: Registers) -> Option<()> {
        for register in (registers & self.files[bank].taken).iter() {
            let value = self.files[bank].occupant(register)?;
            let available = self.files[bank].free() - self.files[bank].locked - registers;
            let home = self.states[value as usize].home.map(u32::from).filter(|&home| available.contains(home));
            let unclaimed = |&other: &u32| !self.files[bank].is_claimed(other, self.now, self.end(value));
            let new = home.or_else(|| available.iter().find(unclaimed)).or_else(|| available.iter().next())?;
            self.lift(bank, value);
            self.put_down(bank, value, new);
        }
        Some(())
    }

    pub(super) fn push_moves(&mut self, bank: Bank, before: &Inst) {
        while let Some((value, from)) = self.files[bank].moved.pop() {
            let to = self.register(value);
            if self.files[bank].write(to, value) {
                let [to, from] = [to, from].map(|register| Operand::register(bank, register, 1));
                self.out.push(Inst::new(MOVE, to, &[from]).at(before.place.as_step()));
            }
        }
    }

    /// Where a list is, if its values are neighbours and aligned.
    #[inline]
    fn start_of(&self, list: Operand, bank: Bank) -> Option<u32> {
        let members = self.values.of(list);
        let first = self.register(*members.first()?);
        let are_neighbours = members.iter().zip(first..).all(|(&member, register)| self.register(member) == register);
        (are_neighbours && first.is_multiple_of(bank.alignment(list.size()))).then_some(first)
    }

    /// Locks them too.
    pub(super) fn gather_lists(&mut self, inst: &Inst, bank: Bank) -> Option<()> {
        let mut lists = inst.sources.iter().copied().filter(|source| source.is(Kind::value(bank)));
        if inst.op == PASS_ON {
            return lists.try_for_each(|list| self.gather_at(bank, list, 0));
        }
        let mut apart = SmallVec::<[Operand; 4]>::new();
        for list in lists.filter(|list| list.size() > 1) {
            match self.start_of(list, bank) {
                Some(first) => self.files[bank].locked = self.files[bank].locked | window(first, list.size()),
                None => apart.push(list),
            }
        }
        for &list in &apart {
            // An equal operand may have come together already.
            let first = self.start_of(list, bank).or_else(|| self.cheapest_window(bank, list))?;
            self.gather_at(bank, list, first)?;
        }
        Some(())
    }

    fn windows(&self, bank: Bank, size: u8) -> impl Iterator<Item = u32> + use<> {
        (0..(self.files[bank].target + 1).saturating_sub(size.into())).step_by(bank.alignment(size) as usize)
    }

    fn cheapest_window(&self, bank: Bank, list: Operand) -> Option<u32> {
        let (file, members) = (&self.files[bank], self.values.of(list));
        // Twice the moves that it takes, since getting in the way of a claim may take one later.
        let cost = |(register, &member): (u32, &ValueId)| match file.occupant(register) {
            _ if file.locked.contains(register) => None,
            Some(occupant) if occupant == member => Some(0),
            Some(occupant) if members.contains(&occupant) => Some(2),
            Some(_) => Some(4),
            None if file.holds(register, member) => Some(0),
            None => Some(2 + u32::from(file.is_claimed(register, self.now, self.end(member)))),
        };
        let (mut best, mut lowest) = (None, u32::MAX);
        for first in self.windows(bank, list.size()) {
            let add_if_lower = |sum: u32, member| Some(sum + cost(member)?).filter(|&sum| sum < lowest);
            if let Some(sum) = (first..).zip(members).try_fold(0, add_if_lower) {
                (best, lowest) = (Some(first), sum);
            }
        }
        best
    }

    fn gather_at(&mut self, bank: Bank, list: Operand, first: u32) -> Option<()> {
        let (members, wanted) = (self.values.of(list), window(first, list.size()));
        if (wanted - self.files[bank].allowed) != Registers::default() {
            return None;
        }
        for &member in members {
            self.lift(bank, member);
        }
        // The members have made as much room as they take.
        let has_room = self.evict(bank, wanted);
        for (register, &member) in (first..).zip(members) {
            self.put_down(bank, member, register);
        }
        self.files[bank].locked = self.files[bank].locked | wanted;
        has_room
    }

    /// Makes room for a result, which may take the `dying` operands' registers, and gives the first register.
    #[cold]
    pub(super) fn clear_window(&mut self, bank: Bank, size: u8, dying: Registers, chosen: Registers) -> Option<u32> {
        let file = &self.files[bank];
        let (staying, spare) = (file.taken - dying, (file.free() | dying) - file.locked - chosen);
        let priced = |first: u32| {
            let wanted = window(first, size);
            let in_the_way = wanted & staying;
            let can_clear = ((in_the_way & file.locked) | (wanted & chosen)) == Registers::default()
                && in_the_way.count() <= (spare - wanted).count();
            can_clear.then_some((in_the_way.count(), first))
        };
        let (_, first) = self.windows(bank, size).filter_map(priced).min()?;
        let wanted = window(first, size);
        let outside = spare - wanted;
        let places = (outside - dying).iter().chain((outside & dying).iter());
        for (register, new) in (wanted & staying).iter().zip(places) {
            // A dying operand changes places with it.
            let (value, other) = (self.files[bank].occupant(register)?, self.files[bank].occupant(new));
            self.lift(bank, value);
            if let Some(other) = other {
                self.lift(bank, other);
                self.put_down(bank, other, register);
            }
            self.put_down(bank, value, new);
        }
        Some(first)
    }

    /// The last resort, which needs only the instruction's demand: its wide operands and its results go to the first
    /// registers, from the largest down, so that there are no gaps between them.
    #[cold]
    pub(super) fn lay_out_from_zero(&mut self, inst: &Inst, bank: Bank, results: &mut [Option<u32>; 2]) -> Option<()> {
        let is_placed = |operand: &Operand| operand.is(Kind::value(bank)) && !self.hints.has_vcc(operand.value());
        let lists = inst.sources.into_iter().filter(|source| is_placed(source) && source.size() > 1);
        let defs = inst.defs.into_iter().filter(|def| is_placed(def) && def.size() > 1 && !inst.has(Flags::TIED));
        let mut operands: SmallVec<[Operand; 6]> = lists.chain(defs).collect();
        operands.sort_by_key(|operand| Reverse(operand.size()));
        let (mut next, mut room) = (0, SmallVec::<[(Operand, u32); 2]>::new());
        for operand in operands {
            if inst.defs.contains(&operand) {
                self.evict(bank, window(next, operand.size()))?;
                self.files[bank].locked = self.files[bank].locked | window(next, operand.size());
                room.push((operand, next));
            } else if self.files[bank].locked.contains(self.located(operand).value()) {
                continue;
            } else {
                self.gather_at(bank, operand, next)?;
            }
            next += u32::from(operand.size());
        }
        if room.is_empty() {
            return self.find_room(inst, bank, results);
        }
        for (def, result) in inst.defs.iter().zip(results) {
            *result = room.iter().find(|(wide, _)| wide == def).map(|&(_, first)| first).or(*result);
        }
        (next <= self.files[bank].limit).then_some(())
    }
}
