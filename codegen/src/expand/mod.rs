//! Arithmetic that GFX9 has no instruction for, built from what it has.

pub mod convert;
pub mod divide;

use lgc::ir::{Binary, Builder, Value};

pub fn multiply64(b: &mut Builder, x: Value, y: Value) -> Value {
    let ([x_low, x_high], [y_low, y_high]) = (b.split(x), b.split(y));
    let (low, carried) = (b.imul(x_low, y_low), b.binary(Binary::UMulHigh, x_low, y_low));
    let high = [(x_low, y_high), (x_high, y_low)].into_iter().fold(carried, |sum, (x, y)| {
        let product = b.imul(x, y);
        b.iadd(sum, product)
    });
    b.concat(low, high)
}

/// All ones if an integer is negative, and otherwise zero.
pub fn sign_mask(b: &mut Builder, x: Value) -> Value {
    b.binary_imm(Binary::AShr, x, (b.ty(x).bits() - 1).into())
}

pub fn negate_if(b: &mut Builder, x: Value, sign_mask: Value) -> Value {
    let flipped = b.xor(x, sign_mask);
    b.isub(flipped, sign_mask)
}
