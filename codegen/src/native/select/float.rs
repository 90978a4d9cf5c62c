//! Floating-point arithmetic and conversions, with their modifiers and fused forms.

use lgc::Result;
use lgc::ir::{Binary, Convert, Denormals, Op, Ternary, Type, Unary, Value};

use super::{Selector, size_of};
use crate::native::mir::{Bank, Flags, Inst, Kind, Operand};
use crate::native::opcode::*;

/// From here to its double, the last bit of a float stands for 1.
const UNIT_MANTISSA: f32 = (1 << 23) as f32;

pub fn by_type(ty: Type, [half, single, double]: [Opcode; 3]) -> Opcode {
    match ty {
        Type::F16 => half,
        Type::F64 => double,
        _ => single,
    }
}

/// The instruction for an operation that a scan can use too.
pub fn float_opcode(op: Binary, ty: Type) -> Option<Opcode> {
    let opcodes = match op {
        Binary::FAdd => [V_ADD_F16, V_ADD_F32, V_ADD_F64],
        Binary::FMul => [V_MUL_F16, V_MUL_F32, V_MUL_F64],
        Binary::FMin => [V_MIN_F16, V_MIN_F32, V_MIN_F64],
        Binary::FMax => [V_MAX_F16, V_MAX_F32, V_MAX_F64],
        _ => return None,
    };
    Some(by_type(ty, opcodes))
}

fn unary_opcode(op: Unary, ty: Type) -> Option<Opcode> {
    let narrow = |half, single| (ty != Type::F64).then_some([half, single, single]);
    let opcodes = match op {
        Unary::Floor => [V_FLOOR_F16, V_FLOOR_F32, V_FLOOR_F64],
        Unary::Ceil => [V_CEIL_F16, V_CEIL_F32, V_CEIL_F64],
        Unary::Trunc => [V_TRUNC_F16, V_TRUNC_F32, V_TRUNC_F64],
        Unary::RoundEven => [V_RNDNE_F16, V_RNDNE_F32, V_RNDNE_F64],
        Unary::Fract => [V_FRACT_F16, V_FRACT_F32, V_FRACT_F64],
        Unary::Rcp => [V_RCP_F16, V_RCP_F32, V_RCP_F64],
        Unary::Rsq => [V_RSQ_F16, V_RSQ_F32, V_RSQ_F64],
        Unary::Sqrt => [V_SQRT_F16, V_SQRT_F32, V_SQRT_F64],
        Unary::Exp2 => narrow(V_EXP_F16, V_EXP_F32)?,
        Unary::Log2 => narrow(V_LOG_F16, V_LOG_F32)?,
        Unary::SinTurns => narrow(V_SIN_F16, V_SIN_F32)?,
        Unary::CosTurns => narrow(V_COS_F16, V_COS_F32)?,
        Unary::FrexpMantissa => [V_FREXP_MANT_F16, V_FREXP_MANT_F32, V_FREXP_MANT_F64],
        Unary::FrexpExponent => [V_FREXP_EXP_I16_F16, V_FREXP_EXP_I32_F32, V_FREXP_EXP_I32_F64],
        _ => return None,
    };
    Some(by_type(ty, opcodes))
}

/// The instruction for an operation that needs no more than one, whatever its operands are.
fn plain_opcode(op: Op, from: Type, to: Type) -> Option<Opcode> {
    use Convert::*;
    use Type::*;
    Some(match (op, from, to) {
        (Op::Unary(op), ..) => unary_opcode(op, from)?,
        (Op::Binary(Binary::Ldexp), ..) => by_type(from, [V_LDEXP_F16, V_LDEXP_F32, V_LDEXP_F64]),
        (Op::Binary(Binary::PackHalf), ..) => V_CVT_PKRTZ_F16_F32,
        (Op::Binary(Binary::PackUnorm16), ..) => V_CVT_PKNORM_U16_F32,
        (Op::Binary(Binary::PackSnorm16), ..) => V_CVT_PKNORM_I16_F32,
        (Op::Binary(op), ..) => float_opcode(op, from)?,
        (Op::Ternary(Ternary::Fma), ..) => by_type(from, [V_FMA_F16, V_FMA_F32, V_FMA_F64]),
        (Op::Ternary(Ternary::FMed3), F16, _) => V_MED3_F16,
        (Op::Ternary(Ternary::FMed3), ..) => V_MED3_F32,
        (Op::Ternary(Ternary::CubeFace), ..) => V_CUBEID_F32,
        (Op::Ternary(Ternary::CubeS), ..) => V_CUBESC_F32,
        (Op::Ternary(Ternary::CubeT), ..) => V_CUBETC_F32,
        (Op::Ternary(Ternary::CubeMajor), ..) => V_CUBEMA_F32,
        (Op::Convert(Float), F16, F32) => V_CVT_F32_F16,
        (Op::Convert(Float), F32, F16) => V_CVT_F16_F32,
        (Op::Convert(Float), F32, F64) => V_CVT_F64_F32,
        (Op::Convert(Float), F64, F32) => V_CVT_F32_F64,
        (Op::Convert(FloatToSigned), F32, I32) => V_CVT_I32_F32,
        (Op::Convert(FloatToSigned), F64, I32) => V_CVT_I32_F64,
        (Op::Convert(FloatToUnsigned), F32, I32) => V_CVT_U32_F32,
        (Op::Convert(FloatToUnsigned), F64, I32) => V_CVT_U32_F64,
        (Op::Convert(SignedToFloat), I32, F32) => V_CVT_F32_I32,
        (Op::Convert(SignedToFloat), I32, F64) => V_CVT_F64_I32,
        (Op::Convert(UnsignedToFloat), I32, F32) => V_CVT_F32_U32,
        (Op::Convert(UnsignedToFloat), I32, F64) => V_CVT_F64_U32,
        _ => return None,
    })
}

/// A constant takes the sign itself, since a literal cannot have a modifier.
fn negated(operand: Operand) -> Operand {
    match operand.kind() {
        _ if operand.has_modifier() || operand.value() == 0 => operand.with_negation(!operand.is_negated()),
        Kind::Half => operand.with_value(operand.value() ^ 1 << 15),
        Kind::Constant if operand.size() == 1 => operand.with_value(operand.value() ^ 1 << 31),
        _ => operand.with_negation(true),
    }
}

impl Selector<'_> {
    /// An operand of an instruction that reads it as its own type, with any modifiers that a float can have.
    #[inline]
    pub(super) fn source(&mut self, value: Value) -> Operand {
        match self.function.op(value) {
            Op::Unary(Unary::FNeg | Unary::FAbs) if !self.is_stale(value) => self.modified_source(value),
            _ if self.function.ty(value) == Type::F32 => self.get(value),
            _ => self.typed_source(value),
        }
    }

    fn modified_source(&mut self, value: Value) -> Operand {
        let inner = self.source(self.function.operands(value)[0]);
        match self.function.op(value) {
            Op::Unary(Unary::FNeg) => negated(inner),
            _ => inner.with_negation(false).with_absolute(true),
        }
    }

    /// Constants of 16 and 64 bits have kinds of their own.
    fn typed_source(&mut self, value: Value) -> Operand {
        let ty = self.function.ty(value);
        if let Some(bits) = self.function.as_constant(value).filter(|&bits| ty == Type::F64 && bits as u32 == 0) {
            let double = Operand::new(Kind::Double, (bits >> 32) as u32, 2);
            if !double.is_literal() {
                return double;
            }
        }
        let location = self.get(value);
        if ty == Type::F16 && location.is(Kind::Constant) {
            return Operand::new(Kind::Half, location.value() & 0xffff, 1);
        }
        location
    }

    /// `flags` may ask for the result to be clamped.
    pub(super) fn float(&mut self, value: Value, flags: Flags) -> Result<Operand> {
        let (inst, operands) = (self.function.inst(value), self.function.operands(value));
        let (from, size) = (self.function.ty(operands[0]), size_of(inst.ty, 1));
        let is = |x: Value, number: f64| self.function.as_constant(x) == Some(from.encode_float(number));
        match (inst.op, operands) {
            (Op::Unary(op @ (Unary::FNeg | Unary::FAbs)), &[x]) => return Ok(self.change_sign(op, x)),
            (Op::Unary(Unary::Saturate), &[x]) => return self.saturate(x),
            (Op::Ternary(Ternary::FMed3), &[x, low, high]) if is(low, 0.0) && is(high, 1.0) => return self.saturate(x),
            (Op::Binary(Binary::FMin), &[x, high]) if is(high, 1.0) => {
                if let Some((Op::Binary(Binary::FMax), &[x, low])) = self.absorb(x)
                    && is(low, 0.0)
                {
                    return self.saturate(x);
                }
            }
            // All that this product does is to flush a denormal, as the other instruction has.
            (Op::Binary(Binary::FMul), &[x, one]) if is(one, 1.0) && flags.is_empty() && self.is_arithmetic(x) => {
                return Ok(self.get(x));
            }
            (Op::Binary(op @ (Binary::FAdd | Binary::FSub)), &[x, y]) => {
                return Ok(match self.small_integer_plus_constant(op, x, y) {
                    Some((integer, constant)) => self.convert_by_sum(integer, constant, flags),
                    None => self.sum(value, flags),
                });
            }
            (Op::Ternary(Ternary::Fma), &[x, y, addend]) if inst.ty == Type::F32 => {
                let addend = self.source(addend);
                if let Some(mixed) = self.mixed_product([x, y], false, addend, flags) {
                    return Ok(mixed);
                }
            }
            (Op::Unary(Unary::Canonicalize), &[x]) => {
                let one = match from {
                    Type::F16 => Operand::new(Kind::Half, from.encode_float(1.0) as u32, 1),
                    Type::F64 => Operand::new(Kind::Double, (1f64.to_bits() >> 32) as u32, 2),
                    _ => Operand::constant(1f32.to_bits()),
                };
                let sources = [one, self.source(x)];
                return Ok(self.out.valu_sized(
                    by_type(from, [V_MUL_F16, V_MUL_F32, V_MUL_F64]),
                    size,
                    &sources,
                    flags,
                ));
            }
            _ => {}
        }
        let mut op = plain_opcode(inst.op, from, inst.ty).ok_or_else(|| self.no_instruction(value))?;
        let mut sources = [Operand::NONE; 3];
        for (source, &operand) in sources.iter_mut().zip(operands) {
            *source = self.source(operand);
        }
        match op {
            V_MUL_F16 | V_MUL_F32 => [sources[0], sources[1]] = with_fewest_signs(sources[0], sources[1]),
            V_LDEXP_F16 => {
                // It reads only 16 bits of the exponent, and these ends already reach from the least to the greatest.
                sources[1] =
                    self.out.valu(V_MED3_I32, &[sources[1], Operand::constant(-64i32 as u32), Operand::constant(64)]);
            }
            V_MIN_F32 | V_MAX_F32 if sources[1].bank().is_some() => {
                if let Some((_, &[x, y])) = self.absorb(operands[0]).filter(|&(inner, _)| inner == inst.op) {
                    sources = [self.source(x), self.source(y), sources[1]];
                    op = if op == V_MIN_F32 { V_MIN3_F32 } else { V_MAX3_F32 };
                }
            }
            _ => {}
        }
        let result = self.out.valu_sized(op, size, &sources, flags);
        Ok(if op == V_FREXP_EXP_I16_F16 { self.extend(result, 16, true) } else { result })
    }

    /// The terms, if a 32-bit sum is of a converted integer and a whole number, and both are well within the mantissa.
    fn small_integer_plus_constant(&self, op: Binary, x: Value, y: Value) -> Option<(Value, f32)> {
        let (Op::Convert(Convert::UnsignedToFloat | Convert::SignedToFloat), &[integer]) = self.absorb(x)? else {
            return None;
        };
        let constant = f32::from_bits(self.function.as_constant(y)? as u32);
        let fits = [x, integer].map(|value| self.function.ty(value)) == [Type::F32, Type::I32]
            && (self.facts.ranges.max(integer) as f32) < UNIT_MANTISSA
            && constant.abs() < UNIT_MANTISSA
            && constant.fract() == 0.0
            && constant != 0.0;
        fits.then_some((integer, if op == Binary::FSub { -constant } else { constant }))
    }

    /// Puts the integer in a mantissa, at four times the rate of a conversion. The sum takes the exponent's part away.
    fn convert_by_sum(&mut self, integer: Value, constant: f32, flags: Flags) -> Operand {
        let sources = [Operand::constant(UNIT_MANTISSA.to_bits()), self.get(integer)];
        let biased = self.out.alu([S_OR_B32, V_OR_B32], &sources);
        self.out.valu_sized(V_ADD_F32, 1, &[Operand::constant((constant - UNIT_MANTISSA).to_bits()), biased], flags)
    }

    /// Whether its instruction rounds and flushes its result, and can clamp it.
    fn is_arithmetic(&self, value: Value) -> bool {
        matches!(
            self.function.op(value),
            Op::Binary(Binary::FAdd | Binary::FSub | Binary::FMul)
                | Op::Ternary(Ternary::Fma)
                | Op::Unary(Unary::Rcp | Unary::Rsq | Unary::Sqrt | Unary::Exp2 | Unary::Log2)
        )
    }

    fn change_sign(&mut self, op: Unary, x: Value) -> Operand {
        let (ty, whole) = (self.function.ty(x), self.get(x));
        let (top, sign) = (whole.dword(whole.size() - 1), 1 << ((ty.bits() - 1) % 32));
        let top = match op {
            Unary::FNeg => self.out.alu([S_XOR_B32, V_XOR_B32], &[Operand::constant(sign), top]),
            _ => self.out.alu([S_AND_B32, V_AND_B32], &[Operand::constant(sign - 1), top]),
        };
        if ty == Type::F64 { self.out.pair(whole.dword(0), top) } else { top }
    }

    fn saturate(&mut self, x: Value) -> Result<Operand> {
        let ty = self.function.ty(x);
        if self.absorb(x).is_some() && self.is_arithmetic(x) {
            return self.float(x, Flags::CLAMP);
        }
        let source = self.source(x);
        Ok(self.out.valu_sized(
            by_type(ty, [V_MAX_F16, V_MAX_F32, V_MAX_F64]),
            size_of(ty, 1),
            &[source; 2],
            Flags::CLAMP,
        ))
    }

    fn sum(&mut self, value: Value, flags: Flags) -> Operand {
        let (inst, operands) = (self.function.inst(value), self.function.operands(value));
        let terms = [(operands[0], false), (operands[1], inst.op == Op::Binary(Binary::FSub))];
        let signed = |operand: Operand, negate: bool| if negate { negated(operand) } else { operand };
        // The later product is the one whose factors are still in registers anyway.
        let order = if operands[0] > operands[1] { [0, 1] } else { [1, 0] };
        for index in order {
            let ((product, negate_product), (addend, negate_addend)) = (terms[index], terms[1 - index]);
            if let Some((factors, is_negated)) = self.fusable_product(product) {
                let (negates, z) = (negate_product != is_negated, signed(self.source(addend), negate_addend));
                if let Some(mixed) = self.mixed_product(factors, negates, z, flags) {
                    return mixed;
                }
                let [x, y] = factors.map(|factor| self.source(factor));
                let [x, y] = with_fewest_signs(x, signed(y, negates));
                return self.multiply_add([x, y, z], flags);
            }
        }
        let [x, y] = terms.map(|(term, negate)| signed(self.source(term), negate));
        let (op, sources) = match inst.ty {
            Type::F64 => (V_ADD_F64, [x, y]),
            ty if y.is_negated() => (by_type(ty, [V_SUB_F16, V_SUB_F32, V_SUB_F32]), [x, negated(y)]),
            ty if x.is_negated() => (by_type(ty, [V_SUB_F16, V_SUB_F32, V_SUB_F32]), [y, negated(x)]),
            ty => (by_type(ty, [V_ADD_F16, V_ADD_F32, V_ADD_F32]), [x, y]),
        };
        self.out.valu_sized(op, size_of(inst.ty, 1), &sources, flags)
    }

    /// The factors of a product that `v_mad_f32` can take in, and whether the product is negated.
    fn fusable_product(&self, term: Value) -> Option<([Value; 2], bool)> {
        // It rounds twice and flushes denormals, so where the mode flushes too it changes no result.
        if self.function.ty(term) != Type::F32 || self.float_mode.denormals32 != Denormals::Flush {
            return None;
        }
        let (product, is_negated) = match self.absorb(term)? {
            (Op::Unary(Unary::FNeg), &[inner]) => (inner, true),
            _ => (term, false),
        };
        let (Op::Binary(Binary::FMul), &[x, y]) = self.absorb(product)? else { return None };
        Some(([x, y], is_negated))
    }

    fn multiply_add(&mut self, [x, y, z]: [Operand; 3], flags: Flags) -> Operand {
        let (x, y) = if x.is_vgpr() { (y, x) } else { (x, y) };
        if flags.is_empty() && y.is_vgpr() && !(x.has_modifier() || y.has_modifier() || z.has_modifier()) {
            let is_literal = |operand: Operand| operand.is(Kind::Constant) && operand.is_literal();
            let with_literal = if is_literal(z) {
                Some((V_MADAK_F32, [if x.inline_code().is_some() { x } else { self.out.vgpr(x) }, y, z]))
            } else {
                (is_literal(x) && z.is_vgpr()).then_some((V_MADMK_F32, [y, z, x]))
            };
            if let Some((op, sources)) = with_literal {
                let def = self.out.value(Bank::Vector, 1);
                return self.out.push(Inst::new(op, def, &sources));
            }
        }
        self.out.valu_sized(V_MAD_F32, 1, &[x, y, z], flags)
    }
}

/// Two factors with the same product.
fn with_fewest_signs(x: Operand, y: Operand) -> [Operand; 2] {
    let absorbs_sign = |factor: Operand| !negated(factor).is_negated();
    if (x.is_negated() && absorbs_sign(y)) || (y.is_negated() && absorbs_sign(x)) {
        [negated(x), negated(y)]
    } else {
        [x, y]
    }
}
