//! Algebraic identities, applied to each instruction as it is built.
//!
//! They also give instructions one form: a constant operand comes second, and a constant term is the outermost of a
//! sum, where a back end can fold it into an address.

use smallvec::SmallVec;

use super::evaluate::evaluate;
use super::{Builder, reuse};
use crate::ir::{Binary, Compare, Convert, DataId, Denormals, Effect, FloatFlags, Op, Ternary, Type, Unary, Value};

impl Builder {
    /// A simpler value that equals a pure operation.
    #[inline(always)]
    pub(super) fn simplify(&mut self, op: Op, ty: Type, width: u8, operands: &[Value]) -> Option<Value> {
        if let Some(bits) = self.evaluate(op, ty, operands) {
            return Some(self.constant(ty, bits));
        }
        if let Some(result) = self.without_flushed_operands(op, ty, operands) {
            return Some(result);
        }
        match (op, operands) {
            (Op::Vector, _) => self.simplify_vector(operands),
            (Op::Extract(component), &[wide]) => match self.op(wide) {
                Op::Vector => self.operands(wide).get(usize::from(component)).copied(),
                Op::Undef => Some(self.undef(ty)),
                _ => (self.width(wide) == 1 && component == 0).then_some(wide),
            },
            (Op::Unary(op), &[x]) => self.simplify_unary(op, ty, x),
            (Op::Binary(op), &[x, y]) => self.simplify_binary(op, ty, x, y),
            (Op::Ternary(Ternary::UBitField), &[x, offset, count]) => {
                match (self.as_constant(offset)? % 32, self.as_constant(count)? % 32) {
                    (0, count) => Some(self.and_imm(x, (1 << count) - 1)),
                    (offset, count) if offset + count >= 32 => Some(self.lshr_imm(x, offset as u32)),
                    _ => None,
                }
            }
            (Op::Compare(compare), &[x, y]) => self.simplify_compare(compare, x, y),
            (Op::Convert(convert), &[x]) => self.simplify_convert(convert, ty, x),
            (Op::Load(_), &[base, offset]) => self.read_data(ty, width.into(), base, offset),
            (Op::Select, &[condition, yes, no]) => self.simplify_select(condition, yes, no),
            _ => None,
        }
    }

    /// The same for an operation that reads or writes something.
    pub(super) fn simplify_impure(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        let &first = operands.first()?;
        match op {
            Op::Kill | Op::Demote if self.as_constant(first) == Some(0) => Some(Value::NONE),
            Op::Ballot if self.as_constant(first) == Some(0) => Some(self.constant(Type::I64, 0)),
            Op::ReadFirstLane | Op::ReadLane => {
                let source = self.inst(first);
                let is_uniform = source.effect() == Effect::Floating && !matches!(source.op, Op::Vgpr(_));
                is_uniform.then_some(first)
            }
            Op::Store(_) if self.is_undef(*operands.get(2)?) => Some(Value::NONE),
            _ => None,
        }
    }

    #[inline(always)]
    fn evaluate(&self, op: Op, ty: Type, operands: &[Value]) -> Option<u64> {
        let bits = |operand: Value| self.as_constant(operand);
        let (first, bits): (Value, &[u64]) = match *operands {
            [x] => (x, &[bits(x)?]),
            [x, y] => (x, &[bits(x)?, bits(y)?]),
            [x, y, z] => (x, &[bits(x)?, bits(y)?, bits(z)?]),
            _ => return None,
        };
        evaluate(op, self.ty(first), ty, self.float_controls(), bits)
    }

    /// A sum or a product flushes its own operands.
    #[inline(always)]
    fn without_flushed_operands(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        if !matches!(op, Op::Binary(Binary::FAdd | Binary::FSub | Binary::FMul) | Op::Ternary(Ternary::Fma))
            || self.float_flags.contains(FloatFlags::NO_SIGNED_ZERO)
            || self.float_controls().denormals(ty) != Denormals::Flush
        {
            return None;
        }
        self.with_unflushed_operands(op, ty, operands)
    }

    fn with_unflushed_operands(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let unflushed = |&operand: &Value| self.operand_of(operand, Op::Unary(Unary::Canonicalize)).unwrap_or(operand);
        let plain: SmallVec<[Value; 3]> = operands.iter().map(unflushed).collect();
        (plain.as_slice() != operands).then(|| self.push(op, ty, &plain))
    }

    /// The constants that a load from the function's own data gives.
    fn read_data(&mut self, ty: Type, width: usize, base: Value, offset: Value) -> Option<Value> {
        let Op::DataBase(DataId(id)) = self.op(base) else { return None };
        let (start, size) = (self.as_constant(offset)? as usize, ty.bytes().0.max(1) as usize);
        let bytes = self.draft.data.get(id as usize)?.get(start..start + size * width)?;
        let little_endian = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let constants: SmallVec<[u64; 8]> = bytes.chunks(size).map(little_endian).collect();
        let components: SmallVec<[Value; 8]> = constants.iter().map(|&bits| self.constant(ty, bits)).collect();
        Some(self.vector(&components))
    }

    /// The operand of `value`, if that is the one-operand operation `op`.
    #[inline(always)]
    fn operand_of(&self, value: Value, op: Op) -> Option<Value> {
        reuse::are_equal(&self.inst(value).op, op).then(|| self.operands(value).first().copied())?
    }

    /// The first operand of `value` and its constant second one, if it is the operation `op`.
    #[inline(always)]
    fn with_constant(&self, value: Value, op: Binary) -> Option<(Value, u64)> {
        match *self.operands(value) {
            [x, y] if matches!(self.op(value), Op::Binary(own) if own == op) => Some((x, self.as_constant(y)?)),
            _ => None,
        }
    }

    /// An integer as a value, which may be [`Value::NONE`], plus a constant.
    pub fn split_constant_term(&self, value: Value) -> (Value, u64) {
        let whole = self.as_constant(value).map(|bits| (Value::NONE, bits));
        whole.or_else(|| self.with_constant(value, Binary::IAdd)).unwrap_or((value, 0))
    }

    fn simplify_vector(&mut self, components: &[Value]) -> Option<Value> {
        if let [only] = components {
            return Some(*only);
        }
        let source = self.operand_of(*components.first()?, Op::Extract(0))?;
        let is_whole = self.width(source) == components.len()
            && (0..).zip(components).all(|(index, &part)| self.operand_of(part, Op::Extract(index)) == Some(source));
        is_whole.then_some(source)
    }

    fn simplify_unary(&mut self, op: Unary, ty: Type, x: Value) -> Option<Value> {
        match (op, self.op(x), self.operands(x)) {
            (Unary::Not | Unary::FNeg | Unary::High, Op::Undef, _) => Some(self.undef(ty)),
            (Unary::Not | Unary::FNeg, Op::Unary(again), &[y]) if again == op => Some(y),
            (Unary::Not, Op::Compare(compare), &[a, b]) => {
                Some(self.with_flags(self.inst(x).flags, |builder| builder.compare(compare.negated(), a, b)))
            }
            (Unary::Rcp, Op::Unary(Unary::Exp2), &[y]) if self.float_flags.contains(FloatFlags::APPROXIMATE) => {
                let negated = self.fneg(y);
                Some(self.unary(Unary::Exp2, negated))
            }
            (Unary::FAbs, Op::Unary(Unary::FNeg | Unary::FAbs), &[y]) => Some(self.fabs(y)),
            (Unary::Saturate | Unary::Canonicalize | Unary::Floor, Op::Unary(again), _) if again == op => Some(x),
            (Unary::High, Op::Binary(Binary::Concat), &[_, high]) => Some(high),
            (Unary::High, Op::Convert(Convert::ZeroExtend), &[y]) if self.ty(y).bits() <= ty.bits() => {
                Some(self.constant(ty, 0))
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn simplify_binary(&mut self, op: Binary, ty: Type, x: Value, y: Value) -> Option<Value> {
        if op == Binary::Concat {
            return self.simplify_concat(ty, x, y);
        }
        if let Some(constant) = self.as_constant(y) {
            return self.simplify_with_constant(op, ty, x, constant);
        }
        if self.as_constant(x).is_some() && op.is_commutative() {
            return Some(self.binary(op, y, x));
        }
        if ty.is_float() { None } else { self.simplify_integers(op, ty, x, y) }
    }

    /// Where the second is no constant.
    fn simplify_integers(&mut self, op: Binary, ty: Type, x: Value, y: Value) -> Option<Value> {
        use Binary::*;
        match op {
            ISub | Xor if x == y => Some(self.constant(ty, 0)),
            And | Or | UMin | UMax | SMin | SMax if x == y => Some(x),
            ISub => self.simplify_difference(x, y),
            // Only 32-bit sums are addresses.
            IAdd if ty == Type::I32 => {
                let ((x, first), (y, second)) = (self.split_constant_term(x), self.split_constant_term(y));
                (first != 0 || second != 0).then(|| {
                    let sum = self.iadd(x, y);
                    self.binary_imm(IAdd, sum, first.wrapping_add(second))
                })
            }
            _ => None,
        }
    }

    fn simplify_difference(&mut self, x: Value, y: Value) -> Option<Value> {
        let operands_if = |value: Value, op: Binary| match *self.operands(value) {
            [first, second] if self.op(value) == Op::Binary(op) => Some([[first, second], [second, first]]),
            _ => None,
        };
        if let Some([_, rest]) = operands_if(x, Binary::IAdd).into_iter().flatten().find(|&[term, _]| term == y) {
            return Some(rest);
        }
        // A division's code has its remainder already.
        let is_quotient = |&[quotient, divisor]: &[Value; 2]| {
            self.op(quotient) == Op::Binary(Binary::UDiv) && self.operands(quotient) == [x, divisor]
        };
        let [_, divisor] = operands_if(y, Binary::IMul)?.into_iter().find(is_quotient)?;
        Some(self.binary(Binary::URem, x, divisor))
    }

    /// Whether one Bool is a comparison, and the other its opposite.
    fn are_opposites(&self, x: Value, y: Value) -> bool {
        matches!((self.op(x), self.op(y)), (Op::Compare(first), Op::Compare(second)) if first.negated() == second)
            && self.operands(x) == self.operands(y)
    }

    fn simplify_concat(&mut self, ty: Type, low: Value, high: Value) -> Option<Value> {
        if self.is_undef(low) && self.is_undef(high) {
            return Some(self.undef(ty));
        }
        let whole = self.operand_of(high, Op::Unary(Unary::High))?;
        (self.operand_of(low, Op::Convert(Convert::Truncate)) == Some(whole)).then_some(whole)
    }

    fn simplify_with_constant(&mut self, op: Binary, ty: Type, x: Value, constant: u64) -> Option<Value> {
        use Binary::*;
        if ty.is_float() {
            return self.simplify_float_with_constant(op, ty, x, constant);
        }
        let log2 = constant.is_power_of_two().then(|| constant.trailing_zeros());
        match op {
            _ if op.identity(ty) == Some(constant) => Some(x),
            Shl | LShr | AShr if constant.is_multiple_of(ty.bits().into()) => Some(x),
            UDiv | SDiv | UMul24 if constant == 1 => Some(x),
            IMul | UMul24 | And | UMin if constant == 0 => Some(self.constant(ty, 0)),
            Or | UMax if constant == ty.mask() => Some(self.constant(ty, constant)),
            Xor if constant == ty.mask() => Some(self.not(x)),
            ISub => Some(self.binary_imm(IAdd, x, constant.wrapping_neg())),
            IMul | UMul24 if log2.is_some() => Some(self.shl_imm(x, log2?)),
            UDiv => Some(self.lshr_imm(x, log2?)),
            URem => log2.map(|_| self.binary_imm(And, x, constant - 1)),
            IAdd | And | Or | Xor | UMin | UMax => {
                let (y, inner) = self.with_constant(x, op)?;
                let combined = evaluate(Op::Binary(op), ty, ty, self.float_controls(), &[inner, constant])?;
                Some(self.binary_imm(op, y, combined))
            }
            LShr if ty == Type::I32 => {
                let (y, inner) = self.with_constant(x, Shl).filter(|&(_, inner)| inner % 32 == constant % 32)?;
                Some(self.and_imm(y, u32::MAX >> (inner % 32)))
            }
            Shl | IMul if ty == Type::I32 => {
                let factor = if op == Shl { 1 << (constant % 32) } else { constant };
                if let Some((y, inner)) = self.with_constant(x, IMul) {
                    return Some(self.binary_imm(IMul, y, inner.wrapping_mul(factor) & ty.mask()));
                } else if let (IMul, Some((y, inner))) = (op, self.with_constant(x, Shl)) {
                    return Some(self.binary_imm(IMul, y, (factor << (inner % 32)) & ty.mask()));
                }
                if let (Shl, Some((y, inner))) = (op, self.with_constant(x, Shl)) {
                    let total = inner % 32 + constant % 32;
                    return Some(if total < 32 { self.binary_imm(Shl, y, total) } else { self.u32(0) });
                }
                let (y, term) = self.with_constant(x, IAdd)?;
                let scaled = self.binary_imm(op, y, constant);
                let term = evaluate(Op::Binary(op), ty, ty, self.float_controls(), &[term, constant])?;
                Some(self.binary_imm(IAdd, scaled, term))
            }
            _ => None,
        }
    }

    fn simplify_float_with_constant(&mut self, op: Binary, ty: Type, x: Value, constant: u64) -> Option<Value> {
        // Without this flag the operation stays: it flushes a denormal, which float controls can demand.
        if !self.float_flags.contains(FloatFlags::NO_SIGNED_ZERO) {
            return None;
        }
        match (op, ty.decode_float(constant)) {
            (Binary::FAdd | Binary::FSub, 0.0) | (Binary::FMul, 1.0) => Some(x),
            (Binary::FMul, -1.0) => Some(self.fneg(x)),
            (Binary::FMul, 0.0) if self.float_flags.contains(FloatFlags::NO_NAN) => Some(self.constant(ty, 0)),
            _ => None,
        }
    }

    fn simplify_compare(&mut self, compare: Compare, x: Value, y: Value) -> Option<Value> {
        use Compare::*;
        let Some(constant) = self.as_constant(y) else {
            if self.as_constant(x).is_some() {
                return Some(self.compare(compare.swapped(), y, x));
            }
            return (x == y && !compare.is_float()).then(|| self.bool(matches!(compare, Eq | ULe | UGe | SLe | SGe)));
        };
        if !matches!(compare, Eq | Ne) {
            return (constant == 0 && matches!(compare, ULt | UGe)).then(|| self.bool(compare == UGe));
        }
        // A Bool that went through an integer, as Bools in memory and interfaces do.
        let (condition, if_true, if_false) = match (self.op(x), self.operands(x)) {
            _ if self.ty(x) == Type::Bool => (x, 1, 0),
            (Op::Convert(Convert::ZeroExtend), &[inner]) if self.ty(inner) == Type::Bool => (inner, 1, 0),
            (Op::Select, &[condition, yes, no]) => (condition, self.as_constant(yes)?, self.as_constant(no)?),
            _ => return None,
        };
        let [yes, no] = [if_true, if_false].map(|bits| self.bool((bits == constant) == (compare == Eq)));
        Some(self.select(condition, yes, no))
    }

    #[inline(always)]
    fn simplify_convert(&mut self, convert: Convert, ty: Type, x: Value) -> Option<Value> {
        use Convert::*;
        if self.ty(x) == ty {
            return Some(x);
        }
        if self.is_undef(x) {
            // The bits that an extension adds are defined.
            return Some(if matches!(convert, ZeroExtend | SignExtend) {
                self.constant(ty, 0)
            } else {
                self.undef(ty)
            });
        }
        let &y = self.operands(x).first()?;
        match (convert, self.op(x)) {
            (Bitcast | ZeroExtend | SignExtend | Truncate, Op::Convert(inner)) if inner == convert => {
                Some(self.convert(convert, y, ty))
            }
            (Truncate, Op::Convert(ZeroExtend)) => Some(self.zext_or_trunc(y, ty)),
            (Truncate, Op::Convert(SignExtend)) => Some(self.sext_or_trunc(y, ty)),
            (Truncate, Op::Binary(Binary::Concat)) => Some(self.convert(Truncate, y, ty)),
            _ => None,
        }
    }

    fn simplify_select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        match self.op(condition) {
            Op::Const(0) | Op::Undef => return Some(no),
            Op::Const(_) => return Some(yes),
            _ if yes == no || self.is_undef(no) => return Some(yes),
            _ if self.is_undef(yes) => return Some(no),
            _ if no == condition => return Some(self.and(condition, yes)),
            _ if yes == condition => return Some(self.or(condition, no)),
            _ if self.are_opposites(condition, no) => return Some(self.or(no, yes)),
            _ if self.are_opposites(condition, yes) => return Some(self.and(yes, no)),
            Op::Unary(Unary::Not) => return Some(self.select(*self.operands(condition).first()?, no, yes)),
            _ => {}
        }
        match (self.ty(yes), self.as_constant(yes), self.as_constant(no)) {
            (Type::Bool, Some(1), _) => Some(self.or(condition, no)),
            (Type::Bool, _, Some(0)) => Some(self.and(condition, yes)),
            (Type::Bool, Some(0), _) | (Type::Bool, _, Some(1)) => {
                let otherwise = self.not(condition);
                Some(if self.as_constant(yes) == Some(0) { self.and(otherwise, no) } else { self.or(otherwise, yes) })
            }
            _ => None,
        }
    }
}
