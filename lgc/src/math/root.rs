//! Division and square roots, from the hardware's estimates.

use crate::ir::{Binary, Builder, Compare, Convert, Denormals, FloatClass, FloatFlags, Type, Unary, Value};

/// Scaling by two to this power makes any F32 denormal normal. It is even, so that roots can undo it.
pub(super) const DENORMAL_SCALE_LOG2: i32 = 32;

impl Builder {
    pub fn fdiv(&mut self, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        let may_approximate = self.float_flags.intersects(FloatFlags::RECIPROCAL | FloatFlags::APPROXIMATE);
        if let Some(quotient) = self.constant_quotient(x, y) {
            return quotient;
        }
        match ty {
            // The reciprocal of a large half is a denormal, with too few bits.
            Type::F16 if !may_approximate => {
                let y = self.convert(Convert::Float, y, Type::F32);
                self.in_f32(x, |b, x| b.times_reciprocal(x, y))
            }
            _ if self.as_float(y).is_some_and(|y| has_usable_reciprocal(ty, y, may_approximate)) => {
                self.times_reciprocal(x, y)
            }
            Type::F64 => self.divide_doubles(x, y),
            Type::F32 if self.keeps_denormals(x) => self.divide_mantissas(x, y),
            _ => self.times_reciprocal(x, y),
        }
    }

    /// Of two ordinary constants, rounded once.
    fn constant_quotient(&mut self, x: Value, y: Value) -> Option<Value> {
        let ty = self.ty(x);
        let (x, y) = (self.as_float(x)?, self.as_float(y)?);
        [x, y, x / y].iter().all(|value| value.abs() >= smallest_normal(ty)).then(|| self.float(ty, x / y))
    }

    fn times_reciprocal(&mut self, x: Value, y: Value) -> Value {
        let reciprocal = match self.as_float(y).filter(|&constant| has_usable_reciprocal(self.ty(y), constant, true)) {
            Some(constant) => self.like(y, 1.0 / constant),
            None => self.rcp(y),
        };
        self.fmul(x, reciprocal)
    }

    fn divide_mantissas(&mut self, x: Value, y: Value) -> Value {
        let [x_mantissa, y_mantissa] = [x, y].map(|value| self.unary(Unary::FrexpMantissa, value));
        let [x_exponent, y_exponent] = [x, y].map(|value| self.unary(Unary::FrexpExponent, value));
        let (mantissa, exponent) = (self.times_reciprocal(x_mantissa, y_mantissa), self.isub(x_exponent, y_exponent));
        self.binary(Binary::Ldexp, mantissa, exponent)
    }

    /// Each correction by the remainder adds the 23 good bits of the reciprocal.
    fn divide_doubles(&mut self, x: Value, y: Value) -> Value {
        self.strictly(|b| {
            let (reciprocal, minus_y) = (b.rcp(y), b.fneg(y));
            let estimate = b.fmul(x, reciprocal);
            let refined = (0..2).fold(estimate, |quotient, _| {
                let remainder = b.fma(minus_y, quotient, x);
                b.fma(remainder, reciprocal, quotient)
            });
            b.unless_degenerate(refined, estimate)
        })
    }

    /// Refinement turns infinities into NaN and loses the sign of zero, but there the estimate is exact.
    fn unless_degenerate(&mut self, refined: Value, estimate: Value) -> Value {
        let is_ordinary = self.compare_with(Compare::FLg, refined, 0.0);
        self.select(is_ordinary, refined, estimate)
    }

    pub fn sqrt(&mut self, x: Value) -> Value {
        if self.ty(x) != Type::F64 {
            return self.root(Unary::Sqrt, x, -DENORMAL_SCALE_LOG2 / 2);
        }
        self.strictly(|b| {
            let reciprocal = b.unary(Unary::Rsq, x);
            let (estimate, half_reciprocal) = (b.fmul(x, reciprocal), b.times(reciprocal, 0.5));
            let refined = (0..2).fold(estimate, |root, _| {
                let minus_root = b.fneg(root);
                let remainder = b.fma(minus_root, root, x);
                b.fma(remainder, half_reciprocal, root)
            });
            let own_root = FloatClass::NEGATIVE_ZERO | FloatClass::POSITIVE_ZERO | FloatClass::POSITIVE_INFINITY;
            let is_own_root = b.is_class(x, own_root);
            b.select(is_own_root, x, refined)
        })
    }

    pub fn inverse_sqrt(&mut self, x: Value) -> Value {
        if self.ty(x) != Type::F64 {
            return self.root(Unary::Rsq, x, DENORMAL_SCALE_LOG2 / 2);
        }
        // With e = 1 - x r^2, the result is r (1 - e)^(-1/2), which is r (1 + e/2 + 3e^2/8) to within e^3.
        self.strictly(|b| {
            let estimate = b.unary(Unary::Rsq, x);
            let [one, half, three_eighths] = [1.0, 0.5, 0.375].map(|constant| b.like(x, constant));
            let root = b.fmul(x, estimate);
            let minus_root = b.fneg(root);
            let error = b.fma(minus_root, estimate, one);
            let (scaled, series) = (b.fmul(estimate, error), b.fma(error, three_eighths, half));
            let refined = b.fma(scaled, series, estimate);
            b.unless_degenerate(refined, estimate)
        })
    }

    /// `undo_log2` corrects the result for a denormal that was scaled.
    fn root(&mut self, op: Unary, x: Value, undo_log2: i32) -> Value {
        self.with_denormals_scaled(op, x, |b, root| b.times(root, 2f64.powi(undo_log2)))
    }

    /// The F32 transcendental instructions flush denormals whatever the mode says.
    fn keeps_denormals(&self, x: Value) -> bool {
        self.ty(x) == Type::F32
            && matches!(self.float_controls().denormals32, Denormals::Preserve | Denormals::FlushResults)
    }

    pub(super) fn with_denormals_scaled(
        &mut self,
        op: Unary,
        x: Value,
        undo: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        if !self.keeps_denormals(x) {
            return self.unary(op, x);
        }
        self.strictly(|b| {
            let is_tiny = b.compare_with(Compare::FLt, x, smallest_normal(Type::F32));
            let scaled = b.times(x, 2f64.powi(DENORMAL_SCALE_LOG2));
            let operand = b.select(is_tiny, scaled, x);
            let result = b.unary(op, operand);
            let undone = undo(b, result);
            b.select(is_tiny, undone, result)
        })
    }
}

pub(super) fn smallest_normal(ty: Type) -> f64 {
    match ty {
        Type::F16 => half::f16::MIN_POSITIVE.to_f64(),
        Type::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

/// Whether multiplying by a constant's reciprocal can stand for dividing by it. For a power of two it is exact.
fn has_usable_reciprocal(ty: Type, y: f64, may_approximate: bool) -> bool {
    let is_power_of_two = y.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    (smallest_normal(ty)..=1.0 / smallest_normal(ty)).contains(&y.abs()) && (may_approximate || is_power_of_two)
}
