//! The SSA values of a program. Each is one dword.

use super::{Bank, Kind, Operand};

/// A value's place in a table with an entry for each.
pub type ValueId = u32;

/// An operand names neighbouring entries here. Most stand for themselves. Those of a list stand for values that were
/// defined apart, which the allocator then brings together.
#[derive(Default)]
pub struct Values {
    ids: Vec<ValueId>,
    banks: Vec<Bank>,
}

impl Values {
    pub fn with_capacity(count: usize) -> Self {
        Self { ids: Vec::with_capacity(count), banks: Vec::with_capacity(count) }
    }

    /// The size of a table with an entry for each.
    pub fn count(&self) -> usize {
        self.ids.len()
    }

    #[inline]
    pub fn add(&mut self, bank: Bank, size: u8) -> Operand {
        let first = self.ids.len() as u32;
        if size == 1 {
            self.ids.push(first);
            self.banks.push(bank);
        } else {
            self.ids.extend(first..first + u32::from(size));
            self.banks.resize(self.ids.len(), bank);
        }
        Operand::new(Kind::value(bank), first, size)
    }

    /// An operand of `members`, which differ from each other.
    pub fn list(&mut self, bank: Bank, members: &[ValueId]) -> Operand {
        let are_neighbours = members.windows(2).all(|pair| pair[0] + 1 == pair[1]);
        let first = match members.first() {
            Some(&first) if are_neighbours => first,
            _ => {
                self.ids.extend_from_slice(members);
                self.banks.resize(self.ids.len(), bank);
                (self.ids.len() - members.len()) as u32
            }
        };
        Operand::new(Kind::value(bank), first, members.len() as u8)
    }

    /// None, unless the operand is made of values.
    #[inline]
    pub fn of(&self, operand: Operand) -> &[ValueId] {
        if operand.is_value() { &self.ids[operand.numbers()] } else { &[] }
    }

    /// Visits the values of an instruction's operand. Most have one, which is worth neither a loop nor a look-up.
    #[inline(always)]
    pub fn for_each(&self, operand: Operand, mut visit: impl FnMut(ValueId)) {
        if operand.is_one_value() {
            visit(operand.value());
        } else if operand.is_value() {
            self.for_each_of_several(operand, visit);
        }
    }

    #[inline(never)]
    fn for_each_of_several(&self, operand: Operand, visit: impl FnMut(ValueId)) {
        self.of(operand).iter().copied().for_each(visit);
    }

    /// The same for a result, which is never a list.
    #[inline(always)]
    pub fn for_each_defined(def: Operand, mut visit: impl FnMut(ValueId)) {
        if def.is_one_value() {
            visit(def.value());
        } else if def.is_value() {
            Self::for_each_of_range(def, visit);
        }
    }

    #[inline(never)]
    fn for_each_of_range(def: Operand, visit: impl FnMut(ValueId)) {
        (def.value()..def.value() + u32::from(def.size())).for_each(visit);
    }

    #[inline]
    pub fn bank(&self, value: ValueId) -> Bank {
        self.banks[value as usize]
    }

    pub fn operand(&self, value: ValueId) -> Operand {
        Operand::new(Kind::value(self.bank(value)), value, 1)
    }
}
