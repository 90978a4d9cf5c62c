//! A named method for each common operation.

use smallvec::SmallVec;

use super::Builder;
use crate::ir::{
    AtomicOp, Binary, Compare, Convert, FloatClass, FloatFlags, Image, ImageArgs, Memory, Op, Ternary, Type, Unary,
    Value,
};

macro_rules! unary_methods {
    ($($method:ident: $op:ident),+ $(,)?) => {$(
        pub fn $method(&mut self, x: Value) -> Value {
            self.unary(Unary::$op, x)
        }
    )+};
}

macro_rules! binary_methods {
    ($($method:ident: $op:ident),+ $(,)?) => {$(
        pub fn $method(&mut self, x: Value, y: Value) -> Value {
            self.binary(Binary::$op, x, y)
        }
    )+};
}

macro_rules! immediate_methods {
    ($($method:ident: $op:ident),+ $(,)?) => {$(
        pub fn $method(&mut self, x: Value, immediate: u32) -> Value {
            self.binary_imm(Binary::$op, x, immediate.into())
        }
    )+};
}

impl Builder {
    /// Bits past the type's size are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(Op::Const(bits & ty.mask()), ty)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Type::Bool, value.into())
    }

    pub fn u32(&mut self, value: u32) -> Value {
        self.constant(Type::I32, value.into())
    }

    pub fn f32(&mut self, value: f32) -> Value {
        self.constant(Type::F32, value.to_bits().into())
    }

    /// The nearest constant of a float type.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, ty.encode_float(value))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.floating(Op::Undef, ty)
    }

    /// Builds with other float flags, and puts the old ones back.
    pub fn with_flags<T>(&mut self, flags: FloatFlags, build: impl FnOnce(&mut Self) -> T) -> T {
        let old = std::mem::replace(&mut self.float_flags, flags);
        let result = build(self);
        self.float_flags = old;
        result
    }

    pub fn unary(&mut self, op: Unary, x: Value) -> Value {
        self.push(Op::Unary(op), op.result(self.ty(x)), &[x])
    }

    #[inline]
    pub fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.add_binary(op, op.result(self.ty(x)), x, y)
    }

    /// With a constant second operand, of the type that the operation takes there.
    pub fn binary_imm(&mut self, op: Binary, x: Value, bits: u64) -> Value {
        if (op, bits) == (Binary::IAdd, 0) {
            return x;
        }
        let takes_count = matches!(op, Binary::Shl | Binary::LShr | Binary::AShr | Binary::Ldexp);
        let y = self.constant(if takes_count { Type::I32 } else { self.ty(x) }, bits);
        self.binary(op, x, y)
    }

    pub fn ternary(&mut self, op: Ternary, x: Value, y: Value, z: Value) -> Value {
        self.push(Op::Ternary(op), self.ty(x), &[x, y, z])
    }

    pub fn compare(&mut self, compare: Compare, x: Value, y: Value) -> Value {
        self.push(Op::Compare(compare), Type::Bool, &[x, y])
    }

    pub fn compare_imm(&mut self, compare: Compare, x: Value, bits: u64) -> Value {
        let y = self.constant(self.ty(x), bits);
        self.compare(compare, x, y)
    }

    pub fn is_class(&mut self, x: Value, class: FloatClass) -> Value {
        self.push(Op::IsClass(class), Type::Bool, &[x])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.push(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    unary_methods!(not: Not, high: High, fneg: FNeg, fabs: FAbs, rcp: Rcp);
    binary_methods! {
        iadd: IAdd, isub: ISub, imul: IMul, and: And, or: Or, xor: Xor, shl: Shl, lshr: LShr, ashr: AShr,
        concat: Concat, fadd: FAdd, fsub: FSub, fmul: FMul,
    }
    immediate_methods! {
        iadd_imm: IAdd, imul_imm: IMul, mul24_imm: UMul24, and_imm: And, or_imm: Or, shl_imm: Shl, lshr_imm: LShr,
    }

    /// `count` bits of an I32, from bit `offset` up.
    pub fn bit_field(&mut self, x: Value, offset: u32, count: u32) -> Value {
        let (offset, count) = (self.u32(offset), self.u32(count));
        self.ternary(Ternary::UBitField, x, offset, count)
    }

    /// A value that has the type already is returned as it is.
    #[inline]
    pub fn convert(&mut self, convert: Convert, x: Value, ty: Type) -> Value {
        if self.ty(x) == ty { x } else { self.add_convert(convert, ty, x) }
    }

    #[inline]
    pub fn bitcast(&mut self, x: Value, ty: Type) -> Value {
        self.convert(Convert::Bitcast, x, ty)
    }

    /// The bits of a float as an integer; other values as they are.
    pub fn bits_of(&mut self, x: Value) -> Value {
        self.bitcast(x, self.ty(x).as_int())
    }

    /// Zero-extends or truncates an integer or a Bool.
    pub fn zext_or_trunc(&mut self, x: Value, ty: Type) -> Value {
        self.resize(Convert::ZeroExtend, x, ty)
    }

    pub fn sext_or_trunc(&mut self, x: Value, ty: Type) -> Value {
        self.resize(Convert::SignExtend, x, ty)
    }

    fn resize(&mut self, extend: Convert, x: Value, ty: Type) -> Value {
        if ty == Type::Bool && self.ty(x) != Type::Bool {
            let lowest = self.and_imm(x, 1);
            return self.compare_imm(Compare::Ne, lowest, 0);
        }
        self.convert(if ty.bits() < self.ty(x).bits() { Convert::Truncate } else { extend }, x, ty)
    }

    /// The low and high halves of the bits of a 16, 32 or 64-bit value.
    pub fn split(&mut self, x: Value) -> [Value; 2] {
        let bits = self.bits_of(x);
        let high = self.high(bits);
        [self.convert(Convert::Truncate, bits, self.ty(high)), high]
    }

    /// The bits of a value of at most 32 bits, zero-extended to an I32.
    pub fn widen_to_dword(&mut self, x: Value) -> Value {
        let bits = self.bits_of(x);
        self.zext_or_trunc(bits, Type::I32)
    }

    /// The reverse of [`Self::widen_to_dword`].
    pub fn narrow_from_dword(&mut self, dword: Value, ty: Type) -> Value {
        let bits = self.zext_or_trunc(dword, ty.as_int());
        self.bitcast(bits, ty)
    }

    /// Reinterprets the bits of some scalars, lowest first, as scalars of type `ty`. A last incomplete one is padded.
    pub fn reinterpret(&mut self, values: &[Value], ty: Type) -> SmallVec<[Value; 8]> {
        if values.iter().all(|&value| self.ty(value).bits() == ty.bits()) {
            let mut scalars = SmallVec::from_slice(values);
            for scalar in &mut scalars {
                *scalar = self.bitcast(*scalar, ty);
            }
            return scalars;
        }
        let mut parts: SmallVec<[Value; 8]> = values.iter().map(|&value| self.bits_of(value)).collect();
        while let Some(part) = parts.first().map(|&part| self.ty(part)).filter(|part| part.is_int() && ty.bits() >= 8) {
            if part.bits() == ty.bits() {
                break;
            } else if part.bits() > ty.bits() {
                parts = parts.iter().flat_map(|&part| self.split(part)).collect();
            } else {
                let zero = self.constant(part, 0);
                parts = parts.chunks(2).map(|pair| self.concat(pair[0], *pair.get(1).unwrap_or(&zero))).collect();
            }
        }
        parts.iter().map(|&part| self.bitcast(part, ty)).collect()
    }

    /// One wide value from scalars of one type. A single scalar is returned as it is, and none give [`Value::NONE`].
    pub fn vector(&mut self, components: &[Value]) -> Value {
        let Some(&first) = components.first() else { return Value::NONE };
        self.push_wide(Op::Vector, self.ty(first), components.len(), components)
    }

    #[inline]
    pub fn extract(&mut self, wide: Value, component: usize) -> Value {
        self.add_extract(component.min(u8::MAX.into()) as u8, self.ty(wide), wide)
    }

    /// The scalars of a value; none for [`Value::NONE`].
    pub fn components(&mut self, wide: Value) -> SmallVec<[Value; 8]> {
        match (self.op(wide), self.width(wide)) {
            _ if !wide.is_some() => SmallVec::new(),
            (Op::Vector, _) => SmallVec::from_slice(self.operands(wide)),
            (_, 1) => SmallVec::from_slice(&[wide]),
            (_, width) => {
                let mut scalars = SmallVec::from_elem(wide, width);
                for (component, scalar) in scalars.iter_mut().enumerate() {
                    *scalar = self.extract(wide, component);
                }
                scalars
            }
        }
    }

    /// Up to 16 components.
    pub fn load(&mut self, memory: Memory, ty: Type, width: usize, base: Value, offset: Value) -> Value {
        self.push_wide(Op::Load(memory), ty, width, &[base, offset])
    }

    pub fn store(&mut self, memory: Memory, base: Value, offset: Value, data: Value) {
        self.effect(Op::Store(memory), &[base, offset, data]);
    }

    /// `comparand` is for `CompareSwap`, and otherwise [`Value::NONE`].
    pub fn atomic(
        &mut self,
        memory: Memory,
        op: AtomicOp,
        address: [Value; 2],
        data: Value,
        comparand: Value,
    ) -> Value {
        self.push(Op::Atomic(memory, op), self.ty(data), &[address[0], address[1], data, comparand])
    }

    /// What an atomic operation leaves in memory that held `old`.
    pub fn atomic_result(&mut self, op: AtomicOp, old: Value, data: Value, comparand: Value) -> Value {
        let binary = match op {
            AtomicOp::Swap => return data,
            AtomicOp::CompareSwap => {
                let matches = self.compare(Compare::Eq, old, comparand);
                return self.select(matches, data, old);
            }
            AtomicOp::Add => Binary::IAdd,
            AtomicOp::Sub => Binary::ISub,
            AtomicOp::SMin => Binary::SMin,
            AtomicOp::UMin => Binary::UMin,
            AtomicOp::SMax => Binary::SMax,
            AtomicOp::UMax => Binary::UMax,
            AtomicOp::And => Binary::And,
            AtomicOp::Or => Binary::Or,
            AtomicOp::Xor => Binary::Xor,
            AtomicOp::FAdd => Binary::FAdd,
            AtomicOp::FMin => Binary::FMin,
            AtomicOp::FMax => Binary::FMax,
        };
        self.binary(binary, old, data)
    }

    /// A store has type `Void` and width 1.
    pub fn image(&mut self, image: Image, ty: Type, width: usize, args: ImageArgs) -> Value {
        self.push_wide(Op::Image(image), ty, width, &args.to_operands())
    }
}
