//! Finds the runs of stores that copy a large value, which a front end has split into its scalars and vectors.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::Bytes;
use crate::ir::{Access, Binary, Block, Compare, Convert, Effect, Function, Memory, Op, Space, Type, Value};

/// A smaller copy can pass through registers.
const MIN_COPIED: Bytes = Bytes(512);
/// A smaller array that starts with known values may yet move to registers, once its loops are unrolled.
const MIN_FILLED: Bytes = Bytes(1024);
/// No block with fewer instructions has a run.
const MIN_BLOCK_LENGTH: usize = 16;
const MIN_ELEMENTS: usize = 4;
/// The most stores that one element of an array takes.
const MAX_PERIOD: usize = 256;

/// Memory that a write to another region cannot change.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Region {
    Slot(u32),
    Shared,
    Device,
    ReadOnly,
}

/// The address `base + varying + constant`.
#[derive(Clone, Copy)]
pub struct Address {
    pub memory: Memory,
    pub base: Value,
    pub varying: Value,
    pub constant: Bytes,
    region: Region,
}

impl Address {
    /// `None` for a choice among private slots, which is in no one region.
    fn of(function: &Function, access: Value, memory: Memory) -> Option<Self> {
        let &[base, offset, ..] = function.operands(access) else { return None };
        let region = match (memory.space, function.op(base)) {
            _ if memory.access.contains(Access::INVARIANT) => Region::ReadOnly,
            (Space::Private, Op::PrivateBase(slot)) => Region::Slot(slot.id),
            (Space::Private, _) => return None,
            (Space::Shared, _) => Region::Shared,
            (Space::Buffer | Space::Global | Space::Constant, _) => Region::Device,
        };
        let (varying, constant) = match (function.op(offset), function.operands(offset)) {
            (Op::Const(bits), _) => (Value::NONE, bits),
            (Op::Binary(Binary::IAdd), &[x, y]) => function.as_constant(y).map_or((offset, 0), |bits| (x, bits)),
            _ => (offset, 0),
        };
        Some(Self { memory, base, varying, constant: Bytes(constant as u32), region })
    }

    /// How far it is to `later`, if that is known.
    pub fn distance_to(&self, later: &Self) -> Option<Bytes> {
        let parts = |address: &Self| (address.memory.space, address.memory.access, address.base, address.varying);
        (parts(self) == parts(later)).then(|| Bytes(later.constant.0.wrapping_sub(self.constant.0)))
    }
}

/// Names the contents of a region between two writes: the block, and the write that came first.
type Version = (Block, Value);

#[derive(Clone, Copy)]
pub struct Load {
    pub value: Value,
    pub address: Address,
    /// It reads a Bool, which is stored again as 0 or 1.
    pub is_bool: bool,
    version: Version,
}

#[derive(Clone, Copy)]
pub struct Store {
    pub value: Value,
    pub address: Address,
    pub data: Value,
    /// Where the data comes from, if it is copied.
    pub load: Option<Load>,
}

/// Consecutive stores, each like the one `period` before it but a fixed distance further on.
pub struct Run {
    pub stores: Vec<Store>,
    pub period: usize,
    /// For each store of a period, whether what it copies may have been overwritten by the end of the run.
    pub is_stale: Vec<bool>,
}

pub fn find(function: &Function) -> Vec<Run> {
    if function.blocks().all(|block| function.values(block).len() < MIN_BLOCK_LENGTH) {
        return Vec::new();
    }
    let mut finder = Finder {
        function,
        block: Block::ENTRY,
        last_writes: FxHashMap::default(),
        last_unknown_write: Value::NONE,
        versions: Vec::new(),
        pending: Vec::new(),
        runs: Vec::new(),
    };
    for block in function.blocks() {
        finder.block = block;
        for (value, _) in function.actions_in(block) {
            finder.visit(value);
        }
        finder.end_stores();
    }
    finder.runs
}

struct Finder<'a> {
    function: &'a Function,
    block: Block,
    last_writes: FxHashMap<Region, Value>,
    /// The last instruction that may have changed any region.
    last_unknown_write: Value,
    /// What each load so far has read, in their order.
    versions: Vec<(Value, Version)>,
    /// Stores to one object, with nothing between them that could tell when they happen.
    pending: Vec<Store>,
    runs: Vec<Run>,
}

impl Finder<'_> {
    fn visit(&mut self, value: Value) {
        let op = self.function.op(value);
        let address = match op {
            Op::Load(memory) | Op::Store(memory) if !memory.access.contains(Access::VOLATILE) => {
                Address::of(self.function, value, memory)
            }
            _ => None,
        };
        match (op, address) {
            (Op::Load(_), Some(address)) => {
                if self.pending.first().is_some_and(|store| store.address.region == address.region) {
                    self.end_stores();
                }
                self.versions.push((value, self.version(address.region)));
            }
            (_, Some(address)) => {
                if self.pending.first().is_some_and(|store| store.address.distance_to(&address).is_none()) {
                    self.end_stores();
                }
                let data = self.function.operands(value)[2];
                self.pending.push(Store { value, address, data, load: self.load_behind(data) });
                self.last_writes.insert(address.region, value);
            }
            _ if op.effect() == Effect::Reads => self.end_stores(),
            _ if op.effect() == Effect::Writes => {
                self.end_stores();
                self.last_unknown_write = value;
            }
            _ => {}
        }
    }

    fn version(&self, region: Region) -> Version {
        if region == Region::ReadOnly {
            return Version::default();
        }
        (self.block, self.last_writes.get(&region).copied().unwrap_or_default().max(self.last_unknown_write))
    }

    fn load_behind(&self, data: Value) -> Option<Load> {
        let function = self.function;
        let tested = match (function.op(data), function.operands(data)) {
            (Op::Convert(Convert::ZeroExtend), &[flag]) if function.op(flag) == Op::Compare(Compare::Ne) => {
                let &[word, zero] = function.operands(flag) else { return None };
                let is_dword = function.ty(word) == Type::I32 && function.ty(data) == Type::I32;
                (is_dword && function.as_constant(zero) == Some(0)).then_some(word)
            }
            _ => None,
        };
        let value = tested.unwrap_or(data);
        let Op::Load(memory) = function.op(value) else { return None };
        let (_, version) = self.versions[self.versions.binary_search_by_key(&value, |&(load, _)| load).ok()?];
        Some(Load { value, address: Address::of(function, value, memory)?, is_bool: tested.is_some(), version })
    }

    fn end_stores(&mut self) {
        let (mut start, is_large) = (0, self.size_of_all(&self.pending) > MIN_COPIED.0.into());
        while is_large && start + MIN_ELEMENTS <= self.pending.len() {
            let Some((range, period)) = self.longest_run(start) else {
                start += 1;
                continue;
            };
            start = range.end;
            let stores = self.pending[range].to_vec();
            let is_stale =
                |store: &Store| store.load.is_some_and(|load| load.version != self.version(load.address.region));
            let is_stale = stores[..period].iter().map(is_stale).collect();
            self.runs.push(Run { stores, period, is_stale });
        }
        self.pending.clear();
    }

    /// The range of pending stores and its period, if a run that is worth a loop starts there.
    fn longest_run(&self, start: usize) -> Option<(Range<usize>, usize)> {
        let stores = &self.pending[start..];
        let (mut best_length, mut best_period) = (0, 0);
        for period in 1..=MAX_PERIOD.min(stores.len() / MIN_ELEMENTS) {
            let repeats = (period..stores.len()).take_while(|&index| self.repeats(stores, index, period)).count();
            let elements = repeats / period + 1;
            if elements >= MIN_ELEMENTS && elements * period > best_length {
                (best_length, best_period) = (elements * period, period);
            }
            if best_length == stores.len() {
                break;
            }
        }
        let run = &stores[..best_length];
        let least = if run.iter().any(|store| store.load.is_some()) { MIN_COPIED } else { MIN_FILLED };
        (self.size_of_all(run) > least.0.into()).then_some((start..start + best_length, best_period))
    }

    /// In bytes.
    fn size_of_all(&self, stores: &[Store]) -> u64 {
        stores.iter().map(|store| u64::from(size_of(self.function, store.data).0)).sum()
    }

    /// Whether a store is to the one a period before it as that place's second store is to its first.
    fn repeats(&self, stores: &[Store], index: usize, period: usize) -> bool {
        let function = self.function;
        let (before, store) = (&stores[index - period], &stores[index]);
        let (first, second) = (&stores[index % period], &stores[index % period + period]);
        let shape = |store: &Store| (function.ty(store.data), function.inst(store.data).width);
        let target_stride = |from: &Store, to: &Store| from.address.distance_to(&to.address);
        let source_stride = |from: &Store, to: &Store| {
            let (from, to) = from.load.zip(to.load)?;
            let is_alike = (from.version, from.is_bool) == (to.version, to.is_bool);
            from.address.distance_to(&to.address).filter(|_| is_alike)
        };
        let has_like_data = match source_stride(first, second) {
            Some(stride) => source_stride(before, store) == Some(stride),
            None => {
                before.data == store.data || (is_constant(function, before.data) && is_constant(function, store.data))
            }
        };
        has_like_data && shape(before) == shape(store) && target_stride(before, store) == target_stride(first, second)
    }
}

pub fn size_of(function: &Function, data: Value) -> Bytes {
    function.ty(data).bytes() * u32::from(function.inst(data).width)
}

/// A scalar by itself, or the scalars of a vector.
pub fn components<'a>(function: &'a Function, data: &'a Value) -> &'a [Value] {
    if function.op(*data) == Op::Vector { function.operands(*data) } else { std::slice::from_ref(data) }
}

fn is_constant(function: &Function, data: Value) -> bool {
    components(function, &data).iter().all(|&scalar| function.as_constant(scalar).is_some())
}
