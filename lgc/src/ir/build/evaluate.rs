//! Evaluates operations on constants, where the host is sure to agree with the hardware.

use std::num::FpCategory;

use crate::ir::{Binary, Compare, Convert, FloatControls, Op, Rounding, Ternary, Type, Unary};

/// `from` is the type of the first operand, and `to` the result's.
pub(super) fn evaluate(op: Op, from: Type, to: Type, controls: FloatControls, operands: &[u64]) -> Option<u64> {
    let floats = Floats { from, to, rounds_to_nearest: controls.rounding(to) == Rounding::NearestEven };
    match (op, operands) {
        (Op::Unary(Unary::FNeg), &[x]) => Some(x ^ from.sign_bit()),
        (Op::Unary(Unary::FAbs), &[x]) => Some(x & !from.sign_bit()),
        (Op::Unary(op), &[x]) if from.is_float() => floats.unary(op, floats.read(x)?),
        (Op::Unary(op), &[x]) => int_unary(op, from, x),
        (Op::Binary(Binary::Ldexp), &[x, exponent]) => {
            floats.round(floats.read(x)? * 2f64.powi(Some(exponent as i32).filter(|e| e.unsigned_abs() < 1000)?))
        }
        (Op::Binary(op), &[x, y]) if from.is_float() => floats.binary(op, floats.read(x)?, floats.read(y)?),
        (Op::Binary(op), &[x, y]) => int_binary(op, from, x, y),
        (Op::Ternary(op), &[x, y, z]) if from.is_float() => {
            floats.ternary(op, [floats.read(x)?, floats.read(y)?, floats.read(z)?])
        }
        (Op::Ternary(op), &[x, offset, count]) => bit_field(op, x as u32, offset as u32 % 32, count as u32 % 32),
        (Op::Compare(compare), &[x, y]) if compare.is_float() => {
            Some(holds(compare, floats.read(x)?, floats.read(y)?).into())
        }
        (Op::Compare(compare @ (Compare::SLt | Compare::SLe | Compare::SGt | Compare::SGe)), &[x, y]) => {
            Some(holds(compare, from.signed(x), from.signed(y)).into())
        }
        (Op::Compare(compare), &[x, y]) => Some(holds(compare, x, y).into()),
        (Op::Convert(convert), &[x]) => floats.convert(convert, x),
        _ => None,
    }
}

fn int_unary(op: Unary, ty: Type, x: u64) -> Option<u64> {
    let unless_zero = |x: u64, count: u32| if x == 0 { u64::MAX } else { count.into() };
    Some(match op {
        Unary::Not => !x,
        Unary::IAbs => ty.signed(x).unsigned_abs(),
        Unary::BitReverse => (x as u32).reverse_bits().into(),
        Unary::BitCount => x.count_ones().into(),
        Unary::TrailingZeros => unless_zero(x, x.trailing_zeros()),
        Unary::LeadingZeros => unless_zero(x, x.leading_zeros() - (64 - ty.bits())),
        Unary::LeadingSignBits => {
            return int_unary(Unary::LeadingZeros, ty, (x ^ (ty.signed(x) >> 63) as u64) & ty.mask());
        }
        Unary::High => x >> (ty.bits() / 2),
        _ => return None,
    })
}

fn int_binary(op: Binary, ty: Type, x: u64, y: u64) -> Option<u64> {
    let (signed_x, signed_y) = (ty.signed(x), ty.signed(y));
    let count = y.checked_rem(ty.bits().into())?;
    Some(match op {
        Binary::IAdd => x.wrapping_add(y),
        Binary::ISub => x.wrapping_sub(y),
        Binary::IMul | Binary::UMul24 => x.wrapping_mul(y),
        Binary::UMulHigh => x.wrapping_mul(y) >> 32,
        Binary::SMulHigh => (signed_x.wrapping_mul(signed_y) >> 32) as u64,
        Binary::UDiv => x.checked_div(y).unwrap_or(u64::MAX),
        Binary::URem => x.checked_rem(y).unwrap_or(u64::MAX),
        Binary::SDiv | Binary::SRem if y == 0 => u64::MAX,
        Binary::SDiv => signed_x.wrapping_div(signed_y) as u64,
        Binary::SRem => signed_x.wrapping_rem(signed_y) as u64,
        Binary::UMin => x.min(y),
        Binary::UMax => x.max(y),
        Binary::SMin => signed_x.min(signed_y) as u64,
        Binary::SMax => signed_x.max(signed_y) as u64,
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl => x << count,
        Binary::LShr => x >> count,
        Binary::AShr => (signed_x >> count) as u64,
        Binary::Concat => x | y.checked_shl(ty.bits())?,
        _ => return None,
    })
}

fn bit_field(op: Ternary, x: u32, offset: u32, count: u32) -> Option<u64> {
    let unused = 32 - count;
    match op {
        Ternary::UBitField | Ternary::SBitField if count == 0 => Some(0),
        Ternary::UBitField => Some((x >> offset << unused >> unused).into()),
        Ternary::SBitField => Some(((x as i32) >> offset << unused >> unused) as u64),
        _ => None,
    }
}

/// For operands that are not NaN.
fn holds<T: PartialOrd>(compare: Compare, x: T, y: T) -> bool {
    use Compare::*;
    match compare {
        Eq | FEq | FNotLg => x == y,
        Ne | FLg | FNotEq => x != y,
        ULt | SLt | FLt | FNotGe => x < y,
        ULe | SLe | FLe | FNotGt => x <= y,
        UGt | SGt | FGt | FNotLe => x > y,
        UGe | SGe | FGe | FNotLt => x >= y,
        FOrdered => true,
        FUnordered => false,
    }
}

/// Float arithmetic in `f64`. NaNs and denormals are left to the hardware, whose mode decides about them.
struct Floats {
    from: Type,
    to: Type,
    rounds_to_nearest: bool,
}

fn is_ordinary(ty: Type, bits: u64) -> bool {
    let category = match ty {
        Type::F16 => half::f16::from_bits(bits as u16).classify(),
        Type::F32 => f32::from_bits(bits as u32).classify(),
        _ => f64::from_bits(bits).classify(),
    };
    !matches!(category, FpCategory::Nan | FpCategory::Subnormal)
}

impl Floats {
    fn read(&self, bits: u64) -> Option<f64> {
        is_ordinary(self.from, bits).then(|| self.from.decode_float(bits))
    }

    /// For a result that needs no rounding.
    fn exact(&self, value: f64) -> Option<u64> {
        Some(self.to.encode_float(value)).filter(|&bits| is_ordinary(self.to, bits))
    }

    fn round(&self, value: f64) -> Option<u64> {
        self.exact(value).filter(|_| self.rounds_to_nearest)
    }

    fn unary(&self, op: Unary, x: f64) -> Option<u64> {
        match op {
            Unary::Floor => self.exact(x.floor()),
            Unary::Ceil => self.exact(x.ceil()),
            Unary::Trunc => self.exact(x.trunc()),
            Unary::RoundEven => self.exact(x.round_ties_even()),
            Unary::Canonicalize => self.exact(x),
            Unary::Saturate => self.exact(if x > 0.0 { x.min(1.0) } else { 0.0 }),
            Unary::Fract if x >= 0.0 => self.exact(x - x.floor()),
            Unary::Rcp => self.round(1.0 / x),
            Unary::Sqrt => self.round(x.sqrt()),
            Unary::Rsq => self.round(1.0 / x.sqrt()),
            Unary::Exp2 => self.round(x.exp2()),
            Unary::Log2 => self.round(x.log2()),
            Unary::SinTurns => self.round((x * std::f64::consts::TAU).sin()),
            Unary::CosTurns => self.round((x * std::f64::consts::TAU).cos()),
            _ => None,
        }
    }

    fn binary(&self, op: Binary, x: f64, y: f64) -> Option<u64> {
        match op {
            Binary::FAdd => self.round(x + y),
            Binary::FSub => self.round(x - y),
            Binary::FMul => self.round(x * y),
            Binary::FMin => self.exact(std::cmp::min_by(x, y, f64::total_cmp)),
            Binary::FMax => self.exact(std::cmp::max_by(x, y, f64::total_cmp)),
            _ => None,
        }
    }

    fn ternary(&self, op: Ternary, mut operands: [f64; 3]) -> Option<u64> {
        let [x, y, z] = operands;
        match op {
            Ternary::Fma if self.to == Type::F32 => self.round((x as f32).mul_add(y as f32, z as f32).into()),
            Ternary::Fma => self.round(x.mul_add(y, z)),
            Ternary::FMed3 => {
                operands.sort_unstable_by(f64::total_cmp);
                self.exact(operands[1])
            }
            _ => None,
        }
    }

    fn convert(&self, convert: Convert, x: u64) -> Option<u64> {
        // Larger integers would be rounded twice.
        let from_int = |value: i128| self.round(Some(value).filter(|value| value.abs() <= 1 << 53)? as f64);
        let limit = (self.to.mask() >> 1) as i64;
        match convert {
            Convert::Bitcast | Convert::ZeroExtend | Convert::Truncate => Some(x),
            Convert::SignExtend => Some(self.from.signed(x) as u64),
            Convert::Float if self.to.bits() > self.from.bits() => self.exact(self.read(x)?),
            Convert::Float => self.round(self.read(x)?),
            Convert::FloatToSigned => Some((self.read(x)? as i64).clamp(-limit - 1, limit) as u64),
            Convert::FloatToUnsigned => Some((self.read(x)? as u64).min(self.to.mask())),
            Convert::SignedToFloat => from_int(self.from.signed(x).into()),
            Convert::UnsignedToFloat => from_int(x.into()),
        }
    }
}
