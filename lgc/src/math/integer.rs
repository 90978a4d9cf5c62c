//! Integer arithmetic and bit operations that are not single instructions at every size.

use crate::ir::{Binary, Builder, Compare, Ternary, Type, Unary, Value};

/// How an operation reads an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub fn signed_if(is_signed: bool) -> Self {
        if is_signed { Self::Signed } else { Self::Unsigned }
    }

    pub fn choose<T>(self, unsigned: T, signed: T) -> T {
        if self == Self::Signed { signed } else { unsigned }
    }
}

impl Builder {
    /// Extends or truncates an integer.
    pub fn resize_int(&mut self, sign: Sign, x: Value, ty: Type) -> Value {
        sign.choose::<fn(&mut Self, Value, Type) -> Value>(Self::zext_or_trunc, Self::sext_or_trunc)(self, x, ty)
    }

    fn at_least_i32(&mut self, sign: Sign, x: Value) -> Value {
        if self.ty(x) == Type::I64 { x } else { self.resize_int(sign, x, Type::I32) }
    }

    /// All ones if `x` is negative, otherwise zero.
    fn sign_mask(&mut self, x: Value) -> Value {
        self.binary_imm(Binary::AShr, x, self.ty(x).bits().saturating_sub(1).into())
    }

    pub fn ineg(&mut self, x: Value) -> Value {
        let zero = self.constant(self.ty(x), 0);
        self.isub(zero, x)
    }

    /// -1, 0 or 1.
    pub fn ssign(&mut self, x: Value) -> Value {
        let raised = self.binary_imm(Binary::SMax, x, u64::MAX);
        self.binary_imm(Binary::SMin, raised, 1)
    }

    pub fn iclamp(&mut self, sign: Sign, x: Value, low: Value, high: Value) -> Value {
        let raised = self.binary(sign.choose(Binary::UMax, Binary::SMax), x, low);
        self.binary(sign.choose(Binary::UMin, Binary::SMin), raised, high)
    }

    /// The remainder with the sign of `y`.
    pub fn smod(&mut self, x: Value, y: Value) -> Value {
        let ty = self.ty(y);
        if let Some(power) = self.as_constant(y).filter(|&y| y.is_power_of_two() && y != ty.sign_bit()) {
            return self.binary_imm(Binary::And, x, power - 1);
        }
        let remainder = self.binary(Binary::SRem, x, y);
        let signs = self.xor(remainder, y);
        let (signs_differ, is_inexact) =
            (self.compare_imm(Compare::SLt, signs, 0), self.compare_imm(Compare::Ne, remainder, 0));
        let (wraps, wrapped) = (self.and(signs_differ, is_inexact), self.iadd(remainder, y));
        self.select(wraps, wrapped, remainder)
    }

    /// The sum, and a Bool for whether it overflowed.
    pub fn add_with_overflow(&mut self, sign: Sign, x: Value, y: Value) -> [Value; 2] {
        let sum = self.iadd(x, y);
        let fell = self.compare(sign.choose(Compare::ULt, Compare::SLt), sum, x);
        [sum, self.unless_negative(sign, fell, y)]
    }

    /// The difference, and a Bool for whether it overflowed.
    pub fn sub_with_overflow(&mut self, sign: Sign, x: Value, y: Value) -> [Value; 2] {
        let difference = self.isub(x, y);
        let rose = match sign {
            Sign::Unsigned => self.compare(Compare::ULt, x, y),
            Sign::Signed => self.compare(Compare::SGt, difference, x),
        };
        [difference, self.unless_negative(sign, rose, y)]
    }

    /// The product, and a Bool for whether it overflowed.
    pub fn mul_with_overflow(&mut self, sign: Sign, x: Value, y: Value) -> [Value; 2] {
        let [low, high] = self.mul_extended(sign, x, y);
        let extension = if sign == Sign::Signed { self.sign_mask(low) } else { self.constant(self.ty(x), 0) };
        [low, self.compare(Compare::Ne, high, extension)]
    }

    /// Inverts a condition where `y` is negative.
    fn unless_negative(&mut self, sign: Sign, condition: Value, y: Value) -> Value {
        let is_negative = self.compare_imm(sign.choose(Compare::ULt, Compare::SLt), y, 0);
        if sign == Sign::Signed { self.xor(condition, is_negative) } else { condition }
    }

    pub fn saturating_add(&mut self, sign: Sign, x: Value, y: Value) -> Value {
        let sum = self.add_with_overflow(sign, x, y);
        self.saturate(sign, sum, u64::MAX)
    }

    pub fn saturating_sub(&mut self, sign: Sign, x: Value, y: Value) -> Value {
        let difference = self.sub_with_overflow(sign, x, y);
        self.saturate(sign, difference, 0)
    }

    fn saturate(&mut self, sign: Sign, [wrapped, overflowed]: [Value; 2], unsigned_limit: u64) -> Value {
        let ty = self.ty(wrapped);
        let limit = match sign {
            Sign::Unsigned => self.constant(ty, unsigned_limit),
            // Overflow leaves the wrong sign.
            Sign::Signed => {
                let wrong_sign = self.sign_mask(wrapped);
                self.binary_imm(Binary::Xor, wrong_sign, ty.sign_bit())
            }
        };
        self.select(overflowed, limit, wrapped)
    }

    /// The low and high halves of the whole product.
    pub fn mul_extended(&mut self, sign: Sign, x: Value, y: Value) -> [Value; 2] {
        let ty = self.ty(x);
        let high = match ty {
            Type::I32 => self.binary(sign.choose(Binary::UMulHigh, Binary::SMulHigh), x, y),
            Type::I64 => self.mul_high_64(sign, x, y),
            _ => {
                let (x, y) = (self.at_least_i32(sign, x), self.at_least_i32(sign, y));
                let product = self.imul(x, y);
                let high = self.lshr_imm(product, ty.bits());
                self.zext_or_trunc(high, ty)
            }
        };
        [self.imul(x, y), high]
    }

    fn mul_high_64(&mut self, sign: Sign, x: Value, y: Value) -> Value {
        let [[x0, x1], [y0, y1]] =
            [x, y].map(|value| self.split(value).map(|half| self.zext_or_trunc(half, Type::I64)));
        let product_plus = |b: &mut Self, x, y, carry| {
            let product = b.imul(x, y);
            b.iadd(product, carry)
        };
        let low = self.imul(x0, y0);
        let carry = self.lshr_imm(low, 32);
        let first = product_plus(self, x1, y0, carry);
        let (first_low, first_high) = (self.and_imm(first, u32::MAX), self.lshr_imm(first, 32));
        let second = product_plus(self, x0, y1, first_low);
        let second_high = self.lshr_imm(second, 32);
        let carry = self.iadd(first_high, second_high);
        let mut high = product_plus(self, x1, y1, carry);
        if sign == Sign::Signed {
            // A negative factor was read as 2^64 too large.
            for (factor, other) in [(x, y), (y, x)] {
                let is_negative = self.sign_mask(factor);
                let excess = self.and(is_negative, other);
                high = self.isub(high, excess);
            }
        }
        high
    }

    /// The dot product of two integer vectors, as a `ty`. An accumulator is added with saturation, signed as `x` is.
    pub fn integer_dot(
        &mut self,
        x: (Sign, &[Value]),
        y: (Sign, &[Value]),
        ty: Type,
        accumulator: Option<Value>,
    ) -> Value {
        let (sign, wide) = (x.0, if ty == Type::I64 { ty } else { Type::I32 });
        let mut sum = self.constant(wide, 0);
        for (&x_component, &y_component) in x.1.iter().zip(y.1) {
            let factors = (self.resize_int(sign, x_component, wide), self.resize_int(y.0, y_component, wide));
            let product = self.imul(factors.0, factors.1);
            sum = self.iadd(product, sum);
        }
        let Some(accumulator) = accumulator else { return self.zext_or_trunc(sum, ty) };
        if ty == wide {
            return self.saturating_add(sign, sum, accumulator);
        }
        let accumulator = self.resize_int(sign, accumulator, wide);
        let total = self.iadd(sum, accumulator);
        let low = self.constant(wide, sign.choose(0, ty.signed(ty.sign_bit()) as u64));
        let high = self.constant(wide, sign.choose(ty.mask(), ty.mask() >> 1));
        let clamped = self.iclamp(sign, total, low, high);
        self.zext_or_trunc(clamped, ty)
    }

    /// `count` bits from bit `offset` up, extended. The offset and count may be integers of any size.
    pub fn extract_bits(&mut self, sign: Sign, x: Value, offset: Value, count: Value) -> Value {
        let ty = self.ty(x);
        let [offset, count] = [offset, count].map(|value| self.zext_or_trunc(value, Type::I32));
        if ty == Type::I64 {
            let (size, zero) = (self.u32(64), self.constant(ty, 0));
            let unused = self.isub(size, count);
            let above = self.isub(unused, offset);
            let at_top = self.shl(x, above);
            let field = self.binary(sign.choose(Binary::LShr, Binary::AShr), at_top, unused);
            let is_empty = self.compare_imm(Compare::Eq, count, 0);
            return self.select(is_empty, zero, field);
        }
        let dword = self.zext_or_trunc(x, Type::I32);
        let field = self.ternary(sign.choose(Ternary::UBitField, Ternary::SBitField), dword, offset, count);
        let field = self.zext_or_trunc(field, ty);
        if ty == Type::I32 { self.unless_whole(count, x, field) } else { field }
    }

    /// `base` with `count` bits from bit `offset` up replaced by the lowest of `insert`.
    pub fn insert_bits(&mut self, base: Value, insert: Value, offset: Value, count: Value) -> Value {
        let [offset, count] = [offset, count].map(|value| self.zext_or_trunc(value, Type::I32));
        let one = self.constant(self.ty(base), 1);
        let past = self.shl(one, count);
        let ones = self.isub(past, one);
        let (mask, moved) = (self.shl(ones, offset), self.shl(insert, offset));
        let others = self.not(mask);
        let (inside, outside) = (self.and(moved, mask), self.and(base, others));
        let merged = self.or(inside, outside);
        self.unless_whole(count, insert, merged)
    }

    /// The hardware takes a count modulo the size, so a field of the whole size would be empty.
    fn unless_whole(&mut self, count: Value, whole: Value, partial: Value) -> Value {
        let is_whole = self.compare_imm(Compare::Eq, count, self.ty(whole).bits().into());
        self.select(is_whole, whole, partial)
    }

    /// An I32.
    pub fn bit_count(&mut self, x: Value) -> Value {
        let x = self.at_least_i32(Sign::Unsigned, x);
        self.unary(Unary::BitCount, x)
    }

    pub fn bit_reverse(&mut self, x: Value) -> Value {
        let ty = self.ty(x);
        if ty == Type::I64 {
            let [high, low] = self.split(x).map(|half| self.unary(Unary::BitReverse, half));
            return self.concat(low, high);
        }
        let dword = self.zext_or_trunc(x, Type::I32);
        let at_top = self.unary(Unary::BitReverse, dword);
        let reversed = self.lshr_imm(at_top, 32 - ty.bits().min(32));
        self.zext_or_trunc(reversed, ty)
    }

    /// The I32 position of the lowest set bit, or -1.
    pub fn find_lsb(&mut self, x: Value) -> Value {
        let x = self.at_least_i32(Sign::Unsigned, x);
        self.unary(Unary::TrailingZeros, x)
    }

    /// The I32 position of the highest bit that is set, or if signed that differs from the sign; or -1.
    pub fn find_msb(&mut self, sign: Sign, x: Value) -> Value {
        let mut x = self.at_least_i32(sign, x);
        let mut count = sign.choose(Unary::LeadingZeros, Unary::LeadingSignBits);
        if (sign, self.ty(x)) == (Sign::Signed, Type::I64) {
            let sign_mask = self.sign_mask(x);
            (x, count) = (self.xor(x, sign_mask), Unary::LeadingZeros);
        }
        // A count of -1 stays negative.
        let from_top = self.unary(count, x);
        let position = self.binary_imm(Binary::Xor, from_top, self.ty(x).bits().saturating_sub(1).into());
        self.binary_imm(Binary::SMax, position, u64::MAX)
    }
}
