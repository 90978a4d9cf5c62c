//! Conversions between float sizes with a given rounding, and packing.

use super::root::smallest_normal;
use super::{Scalars, Sign};
use crate::ir::{Binary, Builder, Compare, Convert, Rounding, Ternary, Type, Unary, Value};

impl Builder {
    /// Converts to another float type in the function's rounding mode.
    pub fn convert_float(&mut self, x: Value, ty: Type) -> Value {
        self.convert_rounding(x, ty, self.float_controls().rounding(ty))
    }

    /// Converts to another float type with the given rounding, whatever the function's mode is.
    pub fn convert_rounding(&mut self, x: Value, ty: Type, rounding: Rounding) -> Value {
        // No instruction goes from F64 to F16.
        if (self.ty(x), ty) == (Type::F64, Type::F16) {
            let single = self.strictly(|b| b.narrow_to_odd(x));
            return self.convert_rounding(single, ty, rounding);
        }
        if ty.bits() >= self.ty(x).bits() || rounding == self.float_controls().rounding(ty) {
            return self.convert(Convert::Float, x, ty);
        }
        self.strictly(|b| match rounding {
            Rounding::TowardZero => b.narrow_toward_zero(x, ty),
            Rounding::Up => b.narrow_toward_infinity(x, ty, Compare::FLt, 1),
            Rounding::Down => b.narrow_toward_infinity(x, ty, Compare::FGt, u64::MAX),
            Rounding::NearestEven => b.narrow_to_nearest(x, ty),
        })
    }

    /// One of the two neighbours of `x` in a narrower type, and the same in the type of `x`.
    fn neighbour(&mut self, x: Value, ty: Type) -> [Value; 2] {
        let narrow = self.convert(Convert::Float, x, ty);
        [narrow, self.convert(Convert::Float, narrow, self.ty(x))]
    }

    /// Where `condition` holds, moves a float away from zero by a number of representable values.
    fn step_if(&mut self, condition: Value, x: Value, steps: Value) -> Value {
        let bits = self.bits_of(x);
        let stepped = self.iadd(bits, steps);
        let chosen = self.select(condition, stepped, bits);
        self.bitcast(chosen, self.ty(x))
    }

    fn narrow_toward_zero(&mut self, x: Value, ty: Type) -> Value {
        if (self.ty(x), ty) == (Type::F32, Type::F16) {
            let packed = self.binary(Binary::PackHalf, x, x);
            return self.narrow_from_dword(packed, ty);
        }
        let [narrow, rounded] = self.neighbour(x, ty);
        let (exact, rounded) = (self.fabs(x), self.fabs(rounded));
        let (overshot, inward) = (self.compare(Compare::FGt, rounded, exact), self.constant(ty.as_int(), u64::MAX));
        self.step_if(overshot, narrow, inward)
    }

    /// To F32, with an odd mantissa if it is inexact, so that rounding it again is like rounding only once.
    fn narrow_to_odd(&mut self, x: Value) -> Value {
        let [_, rounded] = self.neighbour(x, Type::F32);
        let (inner, is_inexact) = (self.narrow_toward_zero(x, Type::F32), self.compare(Compare::FLg, rounded, x));
        let (bits, lowest) = (self.bits_of(inner), self.zext_or_trunc(is_inexact, Type::I32));
        let odd = self.or(bits, lowest);
        self.bitcast(odd, Type::F32)
    }

    fn narrow_toward_infinity(&mut self, x: Value, ty: Type, falls_short: Compare, steps_if_positive: u64) -> Value {
        let [narrow, rounded] = self.neighbour(x, ty);
        let [if_positive, if_negative] =
            [steps_if_positive, steps_if_positive.wrapping_neg()].map(|steps| self.constant(ty.as_int(), steps));
        let bits = self.bits_of(narrow);
        let is_negative = self.compare_imm(Compare::SLt, bits, 0);
        let (fell_short, steps) =
            (self.compare(falls_short, rounded, x), self.select(is_negative, if_negative, if_positive));
        self.step_if(fell_short, narrow, steps)
    }

    fn narrow_to_nearest(&mut self, x: Value, ty: Type) -> Value {
        let (always, outward) = (self.bool(true), self.constant(ty.as_int(), 1));
        let inner = self.narrow_toward_zero(x, ty);
        let outer = self.step_if(always, inner, outward);
        let [low, high] = [inner, outer].map(|neighbour| {
            let wide = self.convert(Convert::Float, neighbour, self.ty(x));
            self.fabs(wide)
        });
        // For rounding, infinity stands where the next power of two would.
        let high = self.with_constant_operand(Binary::FMin, high, 4.0 / smallest_normal(ty));
        let sum = self.fadd(low, high);
        let (middle, magnitude) = (self.times(sum, 0.5), self.fabs(x));
        let bits = self.bits_of(inner);
        let is_odd = self.zext_or_trunc(bits, Type::Bool);
        let [reaches, passes] = [Compare::FGe, Compare::FGt].map(|compare| self.compare(compare, magnitude, middle));
        let goes_out = self.select(is_odd, reaches, passes);
        self.select(goes_out, outer, inner)
    }

    /// Rounds an F32 to a value that F16 has, and to zero if that is a denormal.
    pub fn quantize_to_f16(&mut self, x: Value) -> Value {
        self.strictly(|b| {
            let half = b.convert_rounding(x, Type::F16, Rounding::NearestEven);
            let rounded = b.convert(Convert::Float, half, b.ty(x));
            let (magnitude, zero) = (b.fabs(rounded), b.times(rounded, 0.0));
            let is_denormal = b.compare_with(Compare::FLt, magnitude, smallest_normal(Type::F16));
            b.select(is_denormal, zero, rounded)
        })
    }

    /// Two F32 as the halves of an I32, the first in the low half.
    pub fn pack_half(&mut self, floats: [Value; 2]) -> Value {
        let [low, high] = floats.map(|x| {
            let half = self.convert(Convert::Float, x, Type::F16);
            self.bits_of(half)
        });
        self.concat(low, high)
    }

    pub fn unpack_half(&mut self, packed: Value) -> [Value; 2] {
        self.split(packed).map(|bits| {
            let half = self.bitcast(bits, Type::F16);
            self.convert(Convert::Float, half, Type::F32)
        })
    }

    /// Two or four F32 as normalised fields of an I32, the first in the lowest bits.
    pub fn pack_normalized(&mut self, sign: Sign, floats: &[Value]) -> Value {
        if let [low, high] = *floats {
            return self.binary(sign.choose(Binary::PackUnorm16, Binary::PackSnorm16), low, high);
        }
        let [lowest, one] = [sign.choose(0.0, -1.0), 1.0].map(|bound| self.f32(bound));
        let mut packed = self.u32(0);
        for (shift, &x) in (0..32).step_by(8).zip(floats) {
            let clamped = self.fclamp(x, lowest, one);
            let scaled = self.times(clamped, largest_field(sign, 8));
            let rounded = self.unary(Unary::RoundEven, scaled);
            let field = self.convert(sign.choose(Convert::FloatToUnsigned, Convert::FloatToSigned), rounded, Type::I32);
            let field = if sign == Sign::Signed && shift < 24 { self.and_imm(field, 0xff) } else { field };
            let placed = self.shl_imm(field, shift);
            packed = self.or(packed, placed);
        }
        packed
    }

    /// The reverse of [`Self::pack_normalized`], for `count` fields.
    pub fn unpack_normalized(&mut self, sign: Sign, packed: Value, count: u32) -> Scalars {
        let bits = 32 / count.clamp(2, 4);
        let field = |index| {
            let (offset, size) = (self.u32(index * bits), self.u32(bits));
            let field = self.ternary(sign.choose(Ternary::UBitField, Ternary::SBitField), packed, offset, size);
            let float = self.convert(sign.choose(Convert::UnsignedToFloat, Convert::SignedToFloat), field, Type::F32);
            let scaled = self.times(float, 1.0 / largest_field(sign, bits));
            if sign == Sign::Signed { self.with_constant_operand(Binary::FMax, scaled, -1.0) } else { scaled }
        };
        (0..32 / bits).map(field).collect()
    }
}

/// The field that stands for 1.0.
fn largest_field(sign: Sign, bits: u32) -> f64 {
    ((1u32 << (bits - sign.choose(0, 1))) - 1).into()
}
