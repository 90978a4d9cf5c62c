//! Within a block, gives a load the value that is known to be at its address, and drops a store to private memory that
//! another overwrites unread.

use std::convert::Infallible;
use std::ops::Range;

use lgc::ir::{Access, Binary, Effect, Function, Op, Space, Value};
use rustc_hash::FxHashMap;

/// The most accesses that are remembered, which keeps the time linear.
const MAX_KNOWN: usize = 96;

/// Some bytes from the sum of `base` and `offset`.
#[derive(Clone, PartialEq, Eq)]
struct Location {
    space: Space,
    base: Value,
    offset: Value,
    bytes: Range<u64>,
}

impl Location {
    /// Of a plain load or store, with the value that it moves.
    fn of(function: &Function, access: Value) -> Option<(Self, Value)> {
        let (memory, base, offset, data) = match (function.op(access), function.operands(access)) {
            (Op::Load(memory), &[base, offset]) => (memory, base, offset, access),
            (Op::Store(memory), &[base, offset, data]) => (memory, base, offset, data),
            _ => return None,
        };
        let (offset, constant) = match (function.op(offset), function.operands(offset)) {
            (Op::Const(bits), _) => (Value::NONE, bits),
            (Op::Binary(Binary::IAdd), &[x, y]) => function.as_constant(y).map_or((offset, 0), |bits| (x, bits)),
            _ => (offset, 0),
        };
        let inst = function.inst(data);
        let bytes = constant..constant + u64::from(inst.ty.bytes().0) * u64::from(inst.width);
        let is_plain = !memory.access.intersects(Access::VOLATILE | Access::COHERENT) && bytes.end <= u32::MAX.into();
        is_plain.then_some((Self { space: memory.space, base, offset, bytes }, data))
    }

    fn may_overlap(&self, other: &Self, function: &Function) -> bool {
        let is_device_memory = |space: Space| matches!(space, Space::Buffer | Space::Global);
        let is_slot = |base: Value| matches!(function.op(base), Op::PrivateBase(_));
        if self.space != other.space {
            is_device_memory(self.space) && is_device_memory(other.space)
        } else if self.base != other.base {
            !(is_slot(self.base) && is_slot(other.base))
        } else {
            self.offset != other.offset || (self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end)
        }
    }
}

struct Known {
    location: Location,
    value: Value,
    /// The store that has put it there, while nothing can have read it.
    unread_store: Option<Value>,
}

pub fn run(function: &Function) -> Option<Function> {
    // What stands for each load or store that goes.
    let mut replacements = FxHashMap::default();
    let mut known = Vec::new();
    for block in function.blocks() {
        known.clear();
        for (value, inst) in function.actions_in(block).filter(|(_, inst)| inst.effect() > Effect::Pure) {
            match Location::of(function, value) {
                Some((location, data)) if data == value => {
                    load(function, &mut known, location, value, &mut replacements)
                }
                Some((location, data)) => store(
                    function,
                    &mut known,
                    Known { location, value: data, unread_store: Some(value) },
                    &mut replacements,
                ),
                None if inst.effect() == Effect::Writes || matches!(inst.op, Op::Load(_)) => known.clear(),
                None => {}
            }
        }
    }
    if replacements.is_empty() {
        return None;
    }
    // A value that stands for a load is an earlier load, or an operand of an earlier store.
    let mut copies = FxHashMap::default();
    let Ok(forwarded) = function.rewrite::<Infallible>(|b, value, operands| {
        if let (Op::Store(_), Some(&old), Some(&new)) =
            (function.op(value), function.operands(value).last(), operands.last())
        {
            copies.insert(old, new);
        }
        let copy = match replacements.get(&value) {
            Some(old) => Some(copies.get(old).copied().unwrap_or(Value::NONE)),
            None => matches!(function.op(value), Op::Load(_)).then(|| b.copy_inst(function.inst(value), operands)),
        };
        copies.extend(copy.map(|copy| (value, copy)));
        Ok(copy)
    });
    Some(forwarded)
}

fn remember(known: &mut Vec<Known>, new: Known) {
    if known.len() == MAX_KNOWN {
        known.remove(0);
    }
    known.push(new);
}

fn load(
    function: &Function,
    known: &mut Vec<Known>,
    location: Location,
    value: Value,
    replacements: &mut FxHashMap<Value, Value>,
) {
    let is_same = |it: &&Known| it.location == location && function.ty(it.value) == function.ty(value);
    if let Some(found) = known.iter().find(is_same) {
        replacements.insert(value, found.value);
        return;
    }
    for earlier in
        known.iter_mut().filter(|it| it.unread_store.is_some() && it.location.may_overlap(&location, function))
    {
        earlier.unread_store = None;
    }
    remember(known, Known { location, value, unread_store: None });
}

fn store(function: &Function, known: &mut Vec<Known>, new: Known, replacements: &mut FxHashMap<Value, Value>) {
    let is_private = new.location.space == Space::Private;
    let overwritten =
        known.iter().filter(|it| is_private && it.location == new.location).filter_map(|it| it.unread_store);
    replacements.extend(overwritten.map(|store| (store, Value::NONE)));
    known.retain(|it| !it.location.may_overlap(&new.location, function));
    // A store past the end of a buffer is dropped, and a load from there must then give zero.
    if new.location.space != Space::Buffer {
        remember(known, new);
    }
}
