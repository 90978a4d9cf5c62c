//! Packs the live scalars of an interface that goes through memory.

use std::collections::{BTreeMap, BTreeSet};

use lgc::Dwords;
use lgc::ir::{BuiltIn, Io, Slot};

use crate::interface::Access;

/// Where a scalar is within an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub dword: Dwords,
    /// Two narrow scalars can share a dword.
    pub high_half: bool,
}

/// The layout of one vertex's data, or one patch's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Packing {
    pub places: BTreeMap<Slot, Place>,
    pub size: Dwords,
}

impl Packing {
    /// Lays out every slot that the `live` accesses touch: the position first and whole, then arrays, then the rest.
    /// The `narrow` slots are at most 16 bits wide and are all written at once, so they can be paired.
    pub fn new(live: &[Access], narrow: &BTreeSet<Slot>) -> Self {
        let mut packing = Self::default();
        if live.iter().any(|access| access.key().is_position()) {
            (0..4).for_each(|element| packing.append(Slot::BuiltIn(BuiltIn::Position, element)));
        }
        let mut indexed: Vec<Io> = live.iter().filter(|access| access.is_indexed()).map(|access| access.io).collect();
        indexed.sort_unstable_by_key(|io| io.slot);
        let mut rest = indexed.as_slice();
        while !rest.is_empty() {
            let array;
            (array, rest) = rest.split_at(overlapping_prefix(rest));
            packing.append_array(array);
        }

        let direct: BTreeSet<Slot> =
            live.iter().map(|access| access.io.slot).filter(|slot| !packing.places.contains_key(slot)).collect();
        let (halves, whole): (Vec<Slot>, Vec<Slot>) = direct.into_iter().partition(|slot| narrow.contains(slot));
        whole.into_iter().for_each(|slot| packing.append(slot));
        for pair in halves.chunks(2) {
            packing.places.extend(pair.get(1).map(|&slot| (slot, Place { dword: packing.size, high_half: true })));
            packing.append(pair[0]);
        }
        packing
    }

    fn append(&mut self, slot: Slot) {
        self.places.entry(slot).or_insert_with(|| {
            self.size += Dwords(1);
            Place { dword: Dwords(self.size.0 - 1), high_half: false }
        });
    }

    /// Keeps the same components of each element, so that an index still steps evenly.
    fn append_array(&mut self, accesses: &[Io]) {
        let first = accesses[0].slot;
        let period = accesses.iter().map(|io| u32::from(io.stride)).fold(0, num_integer::gcd);
        let kept: BTreeSet<u32> = accesses.iter().map(|io| distance(first, io.slot) % period).collect();
        let span = accesses.iter().map(|&io| distance(first, last_slot(io))).max().unwrap_or(0);
        (0..=span).filter(|step| kept.contains(&(step % period))).for_each(|step| self.append(first.offset_by(step)));
    }

    /// The place of an access's first slot, and the dwords that a step of its index moves. `None` if it is not kept.
    pub fn locate(&self, io: Io) -> Option<(Place, Dwords)> {
        let first = *self.places.get(&io.slot)?;
        let second = io.slots().nth(1).map_or(Some(&first), |slot| self.places.get(&slot))?;
        Some((first, Dwords(second.dword.0.checked_sub(first.dword.0)?)))
    }

    /// The distance between items in LDS. It is odd, so that the lanes of a wave use different banks.
    pub fn lds_stride(&self) -> Dwords {
        Dwords(self.size.0 | 1)
    }
}

fn last_slot(io: Io) -> Slot {
    io.slot.offset_by(u32::from(io.count - 1) * u32::from(io.stride))
}

/// Between two slots of one built-in, or two generic ones.
fn distance(from: Slot, to: Slot) -> u32 {
    match (from, to) {
        (Slot::Generic(from), Slot::Generic(to)) => (to - from).into(),
        (Slot::BuiltIn(_, from), Slot::BuiltIn(_, to)) => (to - from).into(),
        _ => 0,
    }
}

/// How many of the sorted accesses are joined to the first by overlaps.
fn overlapping_prefix(sorted: &[Io]) -> usize {
    let mut end = sorted[0].slot;
    let overlaps = |io: &&Io| {
        io.slot <= end && {
            end = end.max(last_slot(**io));
            true
        }
    };
    sorted.iter().take_while(overlaps).count()
}

#[cfg(test)]
mod tests {
    use lgc::ir::{Type, Value};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn access(first: u16, stride: u8, count: u16) -> Access {
        let io = Io { stride, count, ..Io::new(Slot::Generic(first)) };
        Access { inst: Value::NONE, io, per_patch: false, ty: Type::F32 }
    }

    #[test]
    fn an_array_keeps_only_the_components_that_are_read() {
        let packing = Packing::new(&[access(1, 4, 3), access(3, 4, 3), access(4, 1, 1)], &BTreeSet::new());
        assert_eq!(packing.size, Dwords(7));
        assert_eq!(packing.locate(access(3, 4, 3).io), Some((Place { dword: Dwords(1), high_half: false }, Dwords(2))));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

        #[test]
        fn every_index_reaches_its_own_slot(
            shapes in prop::collection::vec((0..40u16, 1..9u8, 1..5u16), 1..8),
            narrow in prop::collection::btree_set((0..40u16).prop_map(Slot::Generic), 0..20),
        ) {
            let live: Vec<Access> = shapes.into_iter().map(|(first, stride, count)| access(first, stride, count)).collect();
            let packing = Packing::new(&live, &narrow);
            let distinct: BTreeSet<_> = packing.places.values().map(|place| (place.dword, place.high_half)).collect();
            prop_assert_eq!(distinct.len(), packing.places.len());
            for Access { io, .. } in live {
                let (first, step) = packing.locate(io).unwrap();
                for (index, slot) in (0..).zip(io.slots()) {
                    prop_assert_eq!(packing.places[&slot], Place { dword: first.dword + step * index, ..first });
                }
            }
        }
    }
}
