//! Reads and writes of inputs and outputs, for scalars of any size.

use smallvec::SmallVec;

use super::Builder;
use crate::ir::{BuiltIn, Interpolation, Io, Op, Slot, Type, Value};

/// An [`Io`] with its operands. A 64-bit scalar is accessed as two I32, in this slot and the next.
#[derive(Clone, Copy, Debug)]
pub struct Varying {
    pub io: Io,
    pub index: Value,
    pub vertex: Value,
    pub y_offset: Value,
}

impl Varying {
    pub fn new(io: Io) -> Self {
        Self { io, index: Value::NONE, vertex: Value::NONE, y_offset: Value::NONE }
    }

    /// The same access, `count` slots further on.
    #[must_use]
    pub fn offset_by(mut self, count: u32) -> Self {
        self.io.slot = self.io.slot.offset_by(count);
        self
    }
}

impl Builder {
    /// Adds an I32 index, below `count`, that steps `stride` slots. Arrays within arrays call this once for each level.
    pub fn index_varying(&mut self, varying: Varying, index: Value, stride: u32, count: u32) -> Varying {
        if let Some(index) = self.as_constant(index) {
            return varying.offset_by((index as u32).saturating_mul(stride));
        }
        let Io { stride: old_stride, count: old_count, .. } = varying.io;
        let (old_stride, stride) = (u32::from(old_stride), stride.max(1));
        let mut step = varying.index.present().map_or(stride, |_| num_integer::gcd(old_stride, stride));
        if step > u8::MAX.into() {
            step = num_integer::gcd(step, 4);
        }
        let mut total = self.imul_imm(index, stride / step);
        let mut last = count.saturating_sub(1).saturating_mul(stride / step);
        if varying.index.is_some() {
            let outer = self.imul_imm(varying.index, old_stride / step);
            total = self.iadd(total, outer);
            last = last.saturating_add(u32::from(old_count.saturating_sub(1)) * (old_stride / step));
        }
        let count = last.min(Slot::MAX_LOCATIONS * 4 / step) as u16 + 1;
        Varying { io: Io { stride: step as u8, count, ..varying.io }, index: total, ..varying }
    }

    /// The direct form of an access whose index has turned out to be constant.
    #[inline(always)]
    pub(super) fn with_constant_index(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let (io, make): (Io, fn(Io) -> Op) = match op {
            Op::Input(io) => (io, Op::Input),
            Op::ReadOutput(io) => (io, Op::ReadOutput),
            Op::Output(io) => (io, Op::Output),
            _ => return None,
        };
        let (&index, rest) = operands.split_first()?;
        let index = (self.as_constant(index)? as u32).min(io.count.saturating_sub(1).into());
        let direct = Io { slot: io.slot.offset_by(index * u32::from(io.stride)), stride: 1, count: 1, ..io };
        Some(self.push_without_index(make(direct), ty, rest))
    }

    fn push_without_index(&mut self, op: Op, ty: Type, rest: &[Value]) -> Value {
        let operands: SmallVec<[Value; 3]> = std::iter::once(Value::NONE).chain(rest.iter().copied()).collect();
        self.push(op, ty, &operands)
    }

    pub fn read_input(&mut self, mut varying: Varying, ty: Type) -> Value {
        let interpolates = matches!(varying.io.interpolation, Interpolation::Smooth | Interpolation::NoPerspective);
        if interpolates && ty.bits() == 64 {
            varying.io.interpolation = Interpolation::Flat;
        }
        self.read_slots(varying, ty, |b, part, ty| {
            b.push(Op::Input(part.io), ty, &[part.index, part.vertex, part.y_offset])
        })
    }

    /// For tessellation control shaders. Other stages' outputs are the front end's to remember.
    pub fn read_output(&mut self, varying: Varying, ty: Type) -> Value {
        self.read_slots(varying, ty, |b, part, ty| b.push(Op::ReadOutput(part.io), ty, &[part.index, part.vertex]))
    }

    fn read_slots(&mut self, varying: Varying, ty: Type, read: impl Fn(&mut Self, Varying, Type) -> Value) -> Value {
        if ty.bits() < 64 {
            return read(self, varying, ty);
        }
        let [low, high] = [0, 1].map(|half| read(self, varying.offset_by(half), Type::I32));
        let bits = self.concat(low, high);
        self.bitcast(bits, ty)
    }

    /// An output keeps its value until it is written again, even past an `EmitVertex`.
    pub fn write_output(&mut self, varying: Varying, value: Value) {
        if self.ty(value).bits() < 64 {
            return self.effect(Op::Output(varying.io), &[varying.index, varying.vertex, value]);
        }
        let [low, high] = self.split(value);
        self.write_output(varying, low);
        self.write_output(varying.offset_by(1), high);
    }

    /// An element of a built-in input that belongs to no particular vertex.
    pub fn built_in(&mut self, built_in: BuiltIn, element: u8) -> Value {
        self.read_input(Varying::new(Io::new(Slot::BuiltIn(built_in, element))), built_in.ty())
    }
}
