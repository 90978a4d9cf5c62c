//! Moves the packed items of an interface between values and memory.

use lgc::ir::{Builder, Memory, Space, Type, Value};
use lgc::{Bytes, Dwords};
use smallvec::SmallVec;

use super::Outputs;
use crate::interface::Access;
use crate::plan::{Packing, Place};

/// The widest store.
const MAX_RUN: usize = 4;

/// One dword from a whole value, or from the narrow values of its halves. `None` if it holds neither.
pub(super) fn pack_dword(b: &mut Builder, halves: [Option<Value>; 2]) -> Option<Value> {
    let [low, high] =
        halves.map(|value| value.filter(|&value| !b.is_undef(value)).map(|value| b.widen_to_dword(value)));
    let Some(high) = high else { return low };
    let [low, high] = [low.unwrap_or_else(|| b.u32(0)), high].map(|half| b.zext_or_trunc(half, Type::I16));
    Some(b.concat(low, high))
}

pub(super) fn unpack(b: &mut Builder, dword: Value, high_half: bool, ty: Type) -> Value {
    let bits = b.lshr_imm(dword, if high_half { 16 } else { 0 });
    b.narrow_from_dword(bits, ty)
}

/// The dwords of an item that the outputs define, in order.
pub(super) fn pack_item(b: &mut Builder, packing: &Packing, outputs: &Outputs) -> Vec<(Dwords, Value)> {
    let mut dwords = vec![[None; 2]; packing.size.0 as usize];
    for (slot, &Place { dword, high_half }) in &packing.places {
        dwords[dword.0 as usize][usize::from(high_half)] = outputs.get(slot).copied();
    }
    (0..).zip(dwords).filter_map(|(index, halves)| Some((Dwords(index), pack_dword(b, halves)?))).collect()
}

/// Calls `store` with the offset and the wide value of each run of neighbouring dwords.
pub(super) fn for_each_run(
    b: &mut Builder,
    dwords: &[(Dwords, Value)],
    mut store: impl FnMut(&mut Builder, Bytes, Value),
) {
    for run in dwords.chunk_by(|first, second| first.0 + Dwords(1) == second.0).flat_map(|run| run.chunks(MAX_RUN)) {
        let values: SmallVec<[Value; MAX_RUN]> = run.iter().map(|&(_, value)| value).collect();
        let data = b.vector(&values);
        store(b, run[0].0.bytes(), data);
    }
}

fn lds() -> Memory {
    Memory::new(Space::Shared, Bytes(4))
}

/// `address` is in bytes.
pub(super) fn store_lds(b: &mut Builder, address: Value, dwords: &[(Dwords, Value)]) {
    for_each_run(b, dwords, |b, offset, data| {
        let (base, address) = (b.u32(0), b.iadd_imm(address, offset.0));
        b.store(lds(), base, address, data);
    });
}

pub(super) fn load_lds(b: &mut Builder, address: Value) -> Value {
    let base = b.u32(0);
    b.load(lds(), Type::I32, 1, base, address)
}

/// `address` plus a small `index` times `stride`, in bytes.
pub(super) fn advance(b: &mut Builder, address: Value, index: Value, stride: Dwords) -> Value {
    let Some(index) = index.present() else { return address };
    let distance = b.mul24_imm(index, stride.bytes().0);
    b.iadd(address, distance)
}

/// Reads one scalar of the item at `item`, with `load` to fetch the dword at an address.
pub(super) fn read_scalar(
    b: &mut Builder,
    packing: &Packing,
    item: Value,
    access: Access,
    index: Value,
    load: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let Some((place, step)) = packing.locate(access.io) else { return b.constant(access.ty, 0) };
    let element = advance(b, item, index, step);
    let address = b.iadd_imm(element, place.dword.bytes().0);
    let dword = load(b, address);
    unpack(b, dword, place.high_half, access.ty)
}
