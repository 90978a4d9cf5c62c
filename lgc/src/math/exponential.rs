//! Powers, logarithms and the hyperbolic functions.

use std::f64::consts::{LN_2, LOG2_E};

use super::root::DENORMAL_SCALE_LOG2;
use crate::ir::{Builder, Unary, Value};

impl Builder {
    pub fn exp2(&mut self, x: Value) -> Value {
        self.at_most_f32(x, |b, x| b.unary(Unary::Exp2, x))
    }

    pub fn log2(&mut self, x: Value) -> Value {
        self.at_most_f32(x, |b, x| {
            b.with_denormals_scaled(Unary::Log2, x, |b, log| b.plus(log, (-DENORMAL_SCALE_LOG2).into()))
        })
    }

    pub fn exp(&mut self, x: Value) -> Value {
        let power = self.times(x, LOG2_E);
        self.exp2(power)
    }

    pub fn log(&mut self, x: Value) -> Value {
        let log = self.log2(x);
        self.times(log, LN_2)
    }

    /// Undefined for a negative `x`, and for zero unless `y` is positive.
    pub fn pow(&mut self, x: Value, y: Value) -> Value {
        match self.as_float(y) {
            Some(0.0) => self.like(x, 1.0),
            Some(0.5) => self.sqrt(x),
            Some(1.0) => x,
            Some(2.0) => self.fmul(x, x),
            Some(power @ (3.0 | 4.0)) => {
                let square = self.fmul(x, x);
                self.fmul(square, if power == 3.0 { x } else { square })
            }
            _ => {
                let log = self.log2(x);
                let power = self.fmul(log, y);
                self.exp2(power)
            }
        }
    }

    pub fn sinh(&mut self, x: Value) -> Value {
        self.half_of_exponentials(x, Self::fsub)
    }

    pub fn cosh(&mut self, x: Value) -> Value {
        self.half_of_exponentials(x, Self::fadd)
    }

    fn half_of_exponentials(&mut self, x: Value, combine: fn(&mut Self, Value, Value) -> Value) -> Value {
        let power = self.times(x, LOG2_E);
        let negated = self.fneg(power);
        let (rising, falling) = (self.exp2(power), self.exp2(negated));
        let twice = combine(self, rising, falling);
        self.times(twice, 0.5)
    }

    /// As 1 - 2 / (e^2x + 1), which unlike sinh / cosh survives overflow.
    pub fn tanh(&mut self, x: Value) -> Value {
        self.at_most_f32(x, |b, x| {
            let power = b.times(x, 2.0 * LOG2_E);
            let exponential = b.exp2(power);
            let sum = b.plus(exponential, 1.0);
            let reciprocal = b.rcp(sum);
            let gap = b.times(reciprocal, -2.0);
            b.plus(gap, 1.0)
        })
    }

    /// By symmetry, since the formula cancels for a negative `x`.
    pub fn asinh(&mut self, x: Value) -> Value {
        let magnitude = self.fabs(x);
        let result = self.log_of_sum_with_root(magnitude, 1.0);
        self.copy_sign(result, x)
    }

    pub fn acosh(&mut self, x: Value) -> Value {
        self.log_of_sum_with_root(x, -1.0)
    }

    /// log(x + sqrt(x^2 + term)), in F32 because the square of a half overflows at 256.
    fn log_of_sum_with_root(&mut self, x: Value, term: f64) -> Value {
        self.in_f32(x, |b, x| {
            let square = b.fmul(x, x);
            let radicand = b.plus(square, term);
            let root = b.unary(Unary::Sqrt, radicand);
            let sum = b.fadd(x, root);
            b.log(sum)
        })
    }

    pub fn atanh(&mut self, x: Value) -> Value {
        let (above, below) = (self.plus(x, 1.0), self.subtract_from(1.0, x));
        let ratio = self.fdiv(above, below);
        let log = self.log2(ratio);
        self.times(log, LN_2 / 2.0)
    }
}
