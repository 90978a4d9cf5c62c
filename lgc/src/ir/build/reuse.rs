//! Finds the earlier instruction that equals a new one.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHasher};

use crate::ir::{Op, Type, Value};

const MIN_SLOTS: usize = 64;

#[derive(Clone, Copy, Default)]
struct Slot {
    /// Never 0, unless the slot is empty.
    hash: u32,
    value: Value,
}

/// The latest of each set of equal instructions.
///
/// Most searches find nothing. In a table that is at most half full, with the hashes in its slots, those take a third of
/// the time that a general hash table does.
#[derive(Default)]
pub(super) struct Reusable {
    /// A power of two of them, searched in order from the one that the hash picks.
    slots: Vec<Slot>,
    count: usize,
}

/// Where a search has ended.
pub(super) struct Found {
    slot: usize,
    hash: u32,
    pub equal: Option<Value>,
}

impl Reusable {
    pub fn reset(&mut self, capacity: usize) {
        self.slots.clear();
        self.slots.resize((2 * capacity).next_power_of_two().max(MIN_SLOTS), Slot::default());
        self.count = 0;
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, is_equal: impl Fn(Value) -> bool) -> Found {
        let mut slot = hash as usize;
        loop {
            slot &= self.slots.len() - 1;
            match self.slots[slot] {
                Slot { hash: 0, .. } => return Found { slot, hash, equal: None },
                other if other.hash == hash && is_equal(other.value) => {
                    return Found { slot, hash, equal: Some(other.value) };
                }
                _ => slot += 1,
            }
        }
    }

    /// `value` takes the place of the equal one, if there is one.
    #[inline(always)]
    pub fn insert(&mut self, found: Found, value: Value) {
        self.slots[found.slot] = Slot { hash: found.hash, value };
        self.count += usize::from(found.equal.is_none());
        if 2 * self.count > self.slots.len() {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        let more = vec![Slot::default(); 4 * self.slots.len()];
        for old in std::mem::replace(&mut self.slots, more).into_iter().filter(|slot| slot.hash != 0) {
            let free = self.find(old.hash, |_| false).slot;
            self.slots[free] = old;
        }
    }
}

#[inline(always)]
pub(super) fn hash(op: Op, ty: Type, operands: &[Value]) -> u32 {
    let mut hasher = FxHasher::default();
    // The derived hash is a call and a large jump table.
    match op {
        Op::Const(bits) => hasher.write_u64(bits),
        Op::Binary(op) => hasher.write_u8(op as u8),
        Op::Extract(component) => hasher.write_u8(!component),
        Op::Convert(convert) => hasher.write_u8(convert as u8),
        Op::Undef | Op::Vector | Op::Select => {}
        _ => hasher.write_u64(FxBuildHasher.hash_one(op)),
    }
    ty.hash(&mut hasher);
    for operand in operands {
        operand.hash(&mut hasher);
    }
    hasher.finish() as u32 | 1 << 31
}

/// The same as `==`, which is a call and a large jump table too.
#[inline(always)]
pub(super) fn are_equal(old: &Op, new: Op) -> bool {
    match new {
        Op::Const(bits) => matches!(*old, Op::Const(other) if other == bits),
        Op::Binary(op) => matches!(*old, Op::Binary(other) if other == op),
        Op::Extract(component) => matches!(*old, Op::Extract(other) if other == component),
        Op::Convert(convert) => matches!(*old, Op::Convert(other) if other == convert),
        Op::Undef => matches!(old, Op::Undef),
        _ => *old == { new },
    }
}
