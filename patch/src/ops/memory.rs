//! Splits loads and stores into the sizes that the hardware has, and builds the atomics that it lacks.

use lgc::ir::{Access, AtomicOp, Builder, Compare, LoopHint, Memory, Op, Space, Type, Value};
use lgc::{ApiStage, Bytes};
use smallvec::{SmallVec, smallvec};

/// The widest vector memory access.
const MAX_ACCESS_BYTES: u32 = 16;
/// The widest scalar load that is used: an image descriptor.
const WIDE_CONSTANT_BYTES: u32 = 32;

/// One access that the hardware has: `width` values of type `ty`, `start` bytes into the original access.
struct Chunk {
    start: u32,
    ty: Type,
    width: u32,
}

impl Chunk {
    /// The largest access at `start` that has at most `length` bytes.
    fn largest(memory: Memory, start: u32, length: u32) -> Self {
        let (ty, width) = match memory.offset_by(Bytes(start)).align().0.min(length) {
            4.. if length >= WIDE_CONSTANT_BYTES && memory.space == Space::Constant => {
                (Type::I32, WIDE_CONSTANT_BYTES / 4)
            }
            4.. => (Type::I32, length.min(MAX_ACCESS_BYTES) / 4),
            2.. => (Type::I16, 1),
            _ => (Type::I8, 1),
        };
        Self { start, ty, width }
    }

    fn end(&self) -> u32 {
        self.start + self.ty.bytes().0 * self.width
    }
}

/// The integer type of which both a component and every chunk are a whole number.
fn piece_type(memory: Memory, component: Type) -> Type {
    Type::int(component.bits().min(memory.align().0 * 8).min(32)).unwrap_or(Type::I8)
}

/// Loads the components that have a bit in `used_components`. The others may be undefined.
pub fn load(
    b: &mut Builder,
    memory: Memory,
    ty: Type,
    width: usize,
    base: Value,
    offset: Value,
    used_components: u32,
) -> Value {
    let used = if memory.access.contains(Access::VOLATILE) { u32::MAX } else { used_components };
    let (size, piece) = (ty.bytes().0, piece_type(memory, ty));
    let piece_size = piece.bytes().0;
    let total = size * width as u32;
    let is_used = |byte: &u32| *byte < total && used >> (byte / size) & 1 != 0;
    // A scalar load reads whole dwords, and nothing guards the end of constant memory.
    let whole_dwords = memory.space == Space::Constant && memory.align() >= Bytes(4);
    let readable = if whole_dwords { total.next_multiple_of(4) } else { total };

    let mut pieces: SmallVec<[Value; 16]> = smallvec![b.undef(piece); (readable / piece_size) as usize];
    let mut next = 0;
    while let Some(first) = (next..total).step_by(piece_size as usize).find(is_used) {
        let start = if whole_dwords { first & !3 } else { first };
        let mut chunk = Chunk::largest(memory, start, readable - start);
        let needed = (start..chunk.end()).rfind(is_used).map_or(0, |last| last + 1 - start);
        if chunk.ty == Type::I32 {
            chunk = Chunk::largest(memory, start, needed.next_multiple_of(4));
        }
        let address = b.iadd_imm(offset, start);
        let loaded = b.load(memory.offset_by(Bytes(start)), chunk.ty, chunk.width as usize, base, address);
        let words = b.components(loaded);
        let parts = b.reinterpret(&words, piece);
        pieces[(start / piece_size) as usize..][..parts.len()].copy_from_slice(&parts);
        next = chunk.end();
    }
    let components = b.reinterpret(&pieces[..(total / piece_size) as usize], ty);
    b.vector(&components)
}

/// Stores the components of `data` that are not undefined, and leaves the others' bytes alone.
pub fn store(b: &mut Builder, memory: Memory, base: Value, offset: Value, data: Value) {
    let (size, piece) = (b.ty(data).bytes().0, piece_type(memory, b.ty(data)));
    let components = b.components(data);
    let is_defined: SmallVec<[bool; 16]> = components.iter().map(|&component| !b.is_undef(component)).collect();
    let pieces = b.reinterpret(&components, piece);
    let piece_at = |byte: u32| (byte / piece.bytes().0) as usize;
    let mut start = 0;
    for run in is_defined.chunk_by(|a, b| a == b) {
        let end = start + size * run.len() as u32;
        while run[0] && start < end {
            let chunk = Chunk::largest(memory, start, end - start);
            let words = b.reinterpret(&pieces[piece_at(start)..piece_at(chunk.end())], chunk.ty);
            let (address, words) = (b.iadd_imm(offset, start), b.vector(&words));
            b.store(memory.offset_by(Bytes(start)), base, address, words);
            start = chunk.end();
        }
        start = end;
    }
}

/// Gives the value that was in memory.
pub fn atomic(
    b: &mut Builder,
    memory: Memory,
    op: AtomicOp,
    address: [Value; 2],
    data: Value,
    comparand: Value,
    stage: ApiStage,
) -> Value {
    let ([base, offset], ty) = (address, b.ty(data));
    // LDS has every float atomic but the 64-bit sum.
    let in_lds = memory.space == Space::Shared && (op, ty) != (AtomicOp::FAdd, Type::F64);
    if memory.space == Space::Private {
        let old = load(b, memory, ty, 1, base, offset, 1);
        let new = b.atomic_result(op, old, data, comparand);
        store(b, memory, base, offset, new);
        old
    } else if op.is_float() && !in_lds {
        compare_swap_loop(b, op, data, stage, |b, new, expected| {
            b.atomic(memory, AtomicOp::CompareSwap, address, new, expected)
        })
    } else {
        b.atomic(memory, op, address, data, comparand)
    }
}

/// A float atomic from `compare_swap(new bits, expected bits)`.
///
/// The first try expects zero. If it is wrong it has cost no more than a load, and an access out of bounds, which reads
/// zero, ends the loop.
pub(super) fn compare_swap_loop(
    b: &mut Builder,
    op: AtomicOp,
    data: Value,
    stage: ApiStage,
    compare_swap: impl FnOnce(&mut Builder, Value, Value) -> Value,
) -> Value {
    let ty = b.ty(data);
    let (before, retry, done) = (b.current_block(), b.new_block(), b.new_block());
    let zero = b.constant(ty.as_int(), 0);
    b.jump(retry);
    b.enter_loop(retry, LoopHint::DontUnroll);
    let expected = b.open_phi(ty.as_int());
    let old = b.bitcast(expected, ty);
    let new = b.atomic_result(op, old, data, Value::NONE);
    let new = b.bits_of(new);
    let found = compare_swap(b, new, expected);
    b.add_phi_input(expected, before, zero);
    b.add_phi_input(expected, b.current_block(), found);
    let swapped = b.compare(Compare::Eq, found, expected);
    // A helper lane skips the swap, so it would wait for ever.
    let is_helper = if stage == ApiStage::Fragment { b.push(Op::IsHelper, Type::Bool, &[]) } else { b.bool(false) };
    let is_done = b.or(swapped, is_helper);
    b.branch(is_done, done, retry);
    b.enter(done);
    b.bitcast(found, ty)
}
