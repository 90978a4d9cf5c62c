//! Expands the arithmetic that GFX9 has no instruction for.

use std::convert::Infallible;

use lgc::ir::{Binary, Builder, Compare, Function, Inst, Op, Type, Unary, Value};

use crate::expand::{convert, divide, multiply64, negate_if, sign_mask};

pub fn run(function: &Function) -> Option<Function> {
    let is_legal = |inst: &Inst| has_instruction(inst.op, || function.ty(function.operands_of(inst)[0]), inst.ty);
    if function.insts().all(|(_, inst)| is_legal(inst)) {
        return None;
    }
    let Ok(legal) = function.rewrite::<Infallible>(|b, value, operands| {
        let inst = function.inst(value);
        Ok(if is_legal(inst) { None } else { expand(b, inst.op, inst.ty, operands) })
    });
    Some(legal)
}

/// `from` gives the type of the first operand.
#[inline(always)]
fn has_instruction(op: Op, from: impl Fn() -> Type, to: Type) -> bool {
    use Binary::*;
    match op {
        Op::Binary(UDiv | SDiv | URem | SRem) => false,
        Op::Unary(Unary::IAbs) | Op::Binary(UMin | UMax | SMin | SMax) => from() == Type::I32,
        Op::Binary(Shl | LShr | AShr) | Op::Compare(_) => !matches!(from(), Type::I8 | Type::I16),
        Op::Binary(IMul) => from() != Type::I64,
        Op::Convert(conversion) => convert::has_instruction(conversion, from(), to),
        _ => true,
    }
}

fn expand(b: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
    use Binary::*;
    Some(match (op, operands) {
        (Op::Convert(conversion), &[x]) => convert::expand(b, conversion, x, ty),
        (_, &[x, ..]) if b.ty(x).bits() < 32 => widen(b, op, ty, operands)?,
        (Op::Binary(op @ (UDiv | SDiv | URem | SRem)), &[x, y]) => divide::expand(b, op, x, y),
        (Op::Binary(IMul), &[x, y]) => multiply64(b, x, y),
        (Op::Unary(Unary::IAbs), &[x]) => {
            let sign = sign_mask(b, x);
            negate_if(b, x, sign)
        }
        (Op::Binary(op), &[x, y]) => {
            let prefers_first = match op {
                UMin => Compare::ULt,
                UMax => Compare::UGt,
                SMin => Compare::SLt,
                _ => Compare::SGt,
            };
            let prefers_first = b.compare(prefers_first, x, y);
            b.select(prefers_first, x, y)
        }
        _ => return None,
    })
}

/// An operation on 8 or 16-bit integers, done in 32 bits.
fn widen(b: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
    use Binary::*;
    let is_signed = matches!(
        op,
        Op::Unary(Unary::IAbs)
            | Op::Binary(SDiv | SRem | SMin | SMax | AShr)
            | Op::Compare(Compare::SLt | Compare::SLe | Compare::SGt | Compare::SGe)
    );
    let extend =
        |b: &mut Builder, x| if is_signed { b.sext_or_trunc(x, Type::I32) } else { b.zext_or_trunc(x, Type::I32) };
    let x = extend(b, *operands.first()?);
    let wide = match (op, operands) {
        (Op::Binary(op @ (Shl | LShr | AShr)), &[_, count]) => {
            let count = b.and_imm(count, ty.bits() - 1);
            b.binary(op, x, count)
        }
        (_, &[_, y]) => {
            let y = extend(b, y);
            match op {
                Op::Compare(compare) => return Some(b.compare(compare, x, y)),
                Op::Binary(op @ (UDiv | SDiv | URem | SRem)) => divide::expand(b, op, x, y),
                _ => b.push(op, Type::I32, &[x, y]),
            }
        }
        _ => b.push(op, Type::I32, &[x]),
    };
    Some(b.zext_or_trunc(wide, ty))
}
