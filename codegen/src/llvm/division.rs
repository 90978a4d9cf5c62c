//! Expands wide divisions before LLVM sees them. Where it knows that 24 bits are enough, it would divide in single
//! precision, and could get one too many.

use std::borrow::Cow;
use std::convert::Infallible;

use lgc::ir::{Binary, Function, HwShader, Op, Type, Value};

use crate::expand::divide;

pub fn expand(shader: &HwShader) -> Cow<'_, HwShader> {
    let old = &shader.function;
    if old.insts().all(|(value, _)| risky_division(old, value).is_none()) {
        return Cow::Borrowed(shader);
    }
    let Ok(function) = old.rewrite::<Infallible>(|b, value, operands| {
        Ok(risky_division(old, value).map(|op| divide::expand(b, op, operands[0], operands[1])))
    });
    Cow::Owned(HwShader { function, ..*shader })
}

/// LLVM multiplies by a 32-bit constant's reciprocal, which is exact.
fn risky_division(function: &Function, value: Value) -> Option<Binary> {
    use Binary::{SDiv, SRem, UDiv, URem};
    let Op::Binary(op @ (UDiv | SDiv | URem | SRem)) = function.op(value) else { return None };
    match function.ty(value) {
        Type::I32 => function.as_constant(function.operands(value)[1]).is_none().then_some(op),
        ty => (ty == Type::I64).then_some(op),
    }
}
