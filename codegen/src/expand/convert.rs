//! The conversions that GFX9 has no instruction for. Each rounds once.

use lgc::ir::{Binary, Builder, Compare, Convert, FloatFlags, Ternary, Type, Unary, Value};

use super::{negate_if, sign_mask};

const TWO_TO_32: f64 = 4_294_967_296.0;

pub fn has_instruction(conversion: Convert, from: Type, to: Type) -> bool {
    match conversion {
        Convert::Float => from == Type::F32 || to == Type::F32,
        Convert::FloatToSigned | Convert::FloatToUnsigned => from != Type::F16 && to == Type::I32,
        Convert::SignedToFloat | Convert::UnsignedToFloat => from == Type::I32 && to != Type::F16,
        _ => true,
    }
}

pub fn expand(b: &mut Builder, conversion: Convert, x: Value, to: Type) -> Value {
    let is_signed = matches!(conversion, Convert::FloatToSigned | Convert::SignedToFloat);
    b.with_flags(FloatFlags::empty(), |b| match (b.ty(x), to) {
        (from, _) if has_instruction(conversion, from, to) => b.convert(conversion, x, to),
        (Type::F16, _) => {
            let single = b.convert(Convert::Float, x, Type::F32);
            expand(b, conversion, single, to)
        }
        // An integer that single precision must round is past the largest half anyway.
        (from, Type::F16) => {
            let single = if from == Type::F64 { round_to_odd(b, x) } else { expand(b, conversion, x, Type::F32) };
            b.convert(Convert::Float, single, to)
        }
        (Type::I64, Type::F64) => int64_to_double(b, conversion, x),
        (Type::I64, _) => int64_to_single(b, conversion, x),
        (Type::I8 | Type::I16, _) => {
            let wide = if is_signed { b.sext_or_trunc(x, Type::I32) } else { b.zext_or_trunc(x, Type::I32) };
            b.convert(conversion, wide, to)
        }
        (_, Type::I64) if is_signed => {
            let (magnitude, bits) = (b.fabs(x), b.bits_of(x));
            let (magnitude, sign) = (float_to_uint64(b, magnitude), sign_mask(b, bits));
            let sign = b.sext_or_trunc(sign, Type::I64);
            negate_if(b, magnitude, sign)
        }
        (_, Type::I64) => float_to_uint64(b, x),
        _ => {
            let wide = b.convert(conversion, x, Type::I32);
            b.zext_or_trunc(wide, to)
        }
    })
}

/// An F64 as an F32 whose last bit is set if it is inexact, so that rounding it again is as good as rounding once.
fn round_to_odd(b: &mut Builder, x: Value) -> Value {
    const DROPPED_BITS: u32 = 52 - 23;
    let [low, high] = b.split(x);
    let dropped = b.and_imm(low, (1 << DROPPED_BITS) - 1);
    let sticky = b.binary_imm(Binary::UMin, dropped, 1);
    let (sticky, kept) = (b.shl_imm(sticky, DROPPED_BITS), b.xor(low, dropped));
    let low = b.or(kept, sticky);
    let bits = b.concat(low, high);
    let exact = b.bitcast(bits, Type::F64);
    b.convert(Convert::Float, exact, Type::F32)
}

fn int64_to_double(b: &mut Builder, conversion: Convert, x: Value) -> Value {
    let [low, high] = b.split(x);
    let (low, high) = (b.convert(Convert::UnsignedToFloat, low, Type::F64), b.convert(conversion, high, Type::F64));
    let high = b.binary_imm(Binary::Ldexp, high, 32);
    b.fadd(high, low)
}

/// Converts the top 32 significant bits, with the lowest set if any below them is.
fn int64_to_single(b: &mut Builder, conversion: Convert, x: Value) -> Value {
    let spare_bits = if conversion == Convert::SignedToFloat {
        let sign = sign_mask(b, x);
        let magnitude = b.xor(x, sign);
        let zeros = b.unary(Unary::LeadingZeros, magnitude);
        b.iadd_imm(zeros, u32::MAX)
    } else {
        b.unary(Unary::LeadingZeros, x)
    };
    let shift = b.binary_imm(Binary::UMin, spare_bits, 32);
    let normalized = b.shl(x, shift);
    let [low, high] = b.split(normalized);
    let is_inexact = b.compare_imm(Compare::Ne, low, 0);
    let sticky = b.zext_or_trunc(is_inexact, Type::I32);
    let top = b.or(high, sticky);
    let (top, all) = (b.convert(conversion, top, Type::F32), b.u32(32));
    let exponent = b.isub(all, shift);
    b.binary(Binary::Ldexp, top, exponent)
}

fn float_to_uint64(b: &mut Builder, x: Value) -> Value {
    let (ty, whole) = (b.ty(x), b.unary(Unary::Trunc, x));
    let scaled = b.binary_imm(Binary::Ldexp, whole, (-32i32).cast_unsigned().into());
    let (high, factor) = (b.unary(Unary::Floor, scaled), b.float(ty, -TWO_TO_32));
    let low = b.ternary(Ternary::Fma, high, factor, whole);
    let [low, high] = [low, high].map(|half| b.convert(Convert::FloatToUnsigned, half, Type::I32));
    b.concat(low, high)
}
