//! Integer arithmetic, on the scalar unit where the operands allow it.

use lgc::Result;
use lgc::ir::{Binary, Convert, Op, Ternary, Type, Unary, Value};

use super::Selector;
use crate::native::mir::{Bank, Flags, Inst, Kind, Operand};
use crate::native::opcode::*;

/// The scalar and the vector instruction for an operation on one dword. A vector shift takes its count first.
pub fn integer_opcodes(op: Binary) -> Option<[Opcode; 2]> {
    Some(match op {
        Binary::IAdd => [S_ADD_I32, V_ADD_U32],
        Binary::ISub => [S_SUB_I32, V_SUB_U32],
        Binary::IMul => [S_MUL_I32, V_MUL_LO_U32],
        Binary::UMul24 => [S_MUL_I32, V_MUL_U32_U24],
        Binary::UMulHigh => [S_MUL_HI_U32, V_MUL_HI_U32],
        Binary::SMulHigh => [S_MUL_HI_I32, V_MUL_HI_I32],
        Binary::UMin => [S_MIN_U32, V_MIN_U32],
        Binary::UMax => [S_MAX_U32, V_MAX_U32],
        Binary::SMin => [S_MIN_I32, V_MIN_I32],
        Binary::SMax => [S_MAX_I32, V_MAX_I32],
        Binary::And => [S_AND_B32, V_AND_B32],
        Binary::Or => [S_OR_B32, V_OR_B32],
        Binary::Xor => [S_XOR_B32, V_XOR_B32],
        Binary::Shl => [S_LSHL_B32, V_LSHLREV_B32],
        Binary::LShr => [S_LSHR_B32, V_LSHRREV_B32],
        Binary::AShr => [S_ASHR_I32, V_ASHRREV_I32],
        _ => return None,
    })
}

fn constant(bits: u32) -> Operand {
    Operand::constant(bits)
}

impl Selector<'_> {
    fn shift(&mut self, [scalar, vector]: [Opcode; 2], x: Operand, count: Operand) -> Operand {
        if x.is_vgpr() || count.is_vgpr() {
            self.out.valu_sized(vector, x.size(), &[count, x], Flags::empty())
        } else {
            self.out.salu(scalar, x.size(), &[x, count])
        }
    }

    pub(super) fn shift_right(&mut self, dword: Operand, count: u32) -> Operand {
        self.shift([S_LSHR_B32, V_LSHRREV_B32], dword, constant(count))
    }

    pub(super) fn add(&mut self, x: Operand, y: Operand) -> Operand {
        match (x, y) {
            (Operand::NONE, only) | (only, Operand::NONE) | (Operand::ZERO, only) | (only, Operand::ZERO) => only,
            _ if x.is(Kind::Constant) && y.is(Kind::Constant) => constant(x.value().wrapping_add(y.value())),
            _ => self.out.alu([S_ADD_I32, V_ADD_U32], &[x, y]),
        }
    }

    /// The low `bits` of a dword, extended.
    pub(super) fn extend(&mut self, dword: Operand, bits: u32, is_signed: bool) -> Operand {
        match is_signed {
            false => self.out.alu([S_AND_B32, V_AND_B32], &[constant((1 << bits) - 1), dword]),
            true if dword.is_vgpr() => self.out.valu(V_BFE_I32, &[dword, Operand::ZERO, constant(bits)]),
            true => self.out.salu(if bits == 8 { S_SEXT_I32_I8 } else { S_SEXT_I32_I16 }, 1, &[dword]),
        }
    }

    /// The low `bits` of `low`, with `high` above them.
    pub(super) fn concat(&mut self, low: Operand, bits: u32, high: Operand) -> Operand {
        if high.is(Kind::Undefined) {
            return low;
        } else if bits == 16 && !low.is_vgpr() && !high.is_vgpr() {
            return self.out.salu(S_PACK_LL_B32_B16, 1, &[low, high]);
        }
        let low = self.extend(low, bits, false);
        if high == Operand::ZERO { low } else { self.out.valu(V_LSHL_OR_B32, &[high, constant(bits), low]) }
    }

    pub(super) fn resize(&mut self, convert: Convert, x: Value, to: Type) -> Operand {
        let (from, is_signed) = (self.function.ty(x), convert == Convert::SignExtend);
        let is_narrow_load = matches!(self.function.op(x), Op::Load(_));
        let low = match from {
            Type::Bool => self.select_dwords(x, &[constant(if is_signed { u32::MAX } else { 1 })], &[Operand::ZERO]),
            Type::I8 | Type::I16 if convert != Convert::Truncate && (is_signed || !is_narrow_load) => {
                let narrow = self.get(x);
                self.extend(narrow, from.bits(), is_signed)
            }
            _ => self.get(x).dword(0),
        };
        if to != Type::I64 {
            return low;
        }
        let high = if is_signed { self.shift([S_ASHR_I32, V_ASHRREV_I32], low, constant(31)) } else { Operand::ZERO };
        self.out.pair(low, high)
    }

    pub(super) fn integer_unary(&mut self, op: Unary, value: Value) -> Result<Operand> {
        let (ty, x) = (self.function.ty(value), self.get(value));
        if ty == Type::I64 {
            return self.unary64(op, x);
        }
        let opcodes = match op {
            Unary::High => return Ok(self.shift_right(x, ty.bits() / 2)),
            Unary::IAbs if x.is_vgpr() => {
                let negated = self.out.valu(V_SUB_U32, &[Operand::ZERO, x]);
                return Ok(self.out.valu(V_MAX_I32, &[x, negated]));
            }
            Unary::IAbs => return Ok(self.out.salu(S_ABS_I32, 1, &[x])),
            Unary::BitCount if x.is_vgpr() => return Ok(self.out.valu(V_BCNT_U32_B32, &[x, Operand::ZERO])),
            Unary::BitCount => return Ok(self.out.salu(S_BCNT1_I32_B32, 1, &[x])),
            Unary::Not => [S_NOT_B32, V_NOT_B32],
            Unary::BitReverse => [S_BREV_B32, V_BFREV_B32],
            Unary::TrailingZeros => [S_FF1_I32_B32, V_FFBL_B32],
            Unary::LeadingZeros => [S_FLBIT_I32_B32, V_FFBH_U32],
            Unary::LeadingSignBits => [S_FLBIT_I32, V_FFBH_I32],
            _ => return Err(self.no_instruction(self.value)),
        };
        Ok(self.out.alu(opcodes, &[x]))
    }

    fn unary64(&mut self, op: Unary, x: Operand) -> Result<Operand> {
        let (low, high) = (x.dword(0), x.dword(1));
        Ok(match (op, x.is_vgpr()) {
            (Unary::High, _) => high,
            (Unary::Not, false) => self.out.salu(S_NOT_B64, 2, &[x]),
            (Unary::Not, true) => {
                let halves = [low, high].map(|half| self.out.valu(V_NOT_B32, &[half]));
                self.out.list(Bank::Vector, &halves)
            }
            (Unary::BitCount, false) => self.out.salu(S_BCNT1_I32_B64, 1, &[x]),
            (Unary::BitCount, true) => {
                [low, high].into_iter().fold(Operand::ZERO, |count, half| self.out.valu(V_BCNT_U32_B32, &[half, count]))
            }
            (Unary::TrailingZeros, false) => self.out.salu(S_FF1_I32_B64, 1, &[x]),
            (Unary::LeadingZeros, false) => self.out.salu(S_FLBIT_I32_B64, 1, &[x]),
            (Unary::TrailingZeros, true) => self.count_zeros(V_FFBL_B32, [low, high]),
            (Unary::LeadingZeros, true) => self.count_zeros(V_FFBH_U32, [high, low]),
            _ => return Err(self.no_instruction(self.value)),
        })
    }

    /// Each half gives -1 if it is zero, which is the greatest unsigned number and keeps its value under `or`.
    fn count_zeros(&mut self, op: Opcode, halves: [Operand; 2]) -> Operand {
        let [first, second] = halves.map(|half| self.out.valu(op, &[half]));
        let second = self.out.valu(V_OR_B32, &[constant(32), second]);
        self.out.valu(V_MIN_U32, &[first, second])
    }

    pub(super) fn integer_binary(&mut self, op: Binary, first: Value, second: Value) -> Result<Operand> {
        let ty = self.function.ty(first);
        if ty == Type::I64 {
            return self.binary64(op, first, second);
        }
        let (x, y) = (self.get(first), self.get(second));
        if let Some(same) = self.without_effect(op, first, second) {
            return Ok(self.get(same));
        } else if let Some(dot) =
            (op == Binary::IAdd && ty == Type::I32).then(|| self.dot_product(first, second)).flatten()
        {
            return Ok(dot);
        }
        let short_product = self.short_product(op, first, second);
        if short_product.is_none()
            && let Some(regrouped) = self.scalars_first(op, first, y).or_else(|| self.scalars_first(op, second, x))
        {
            return Ok(regrouped);
        }
        if let Some(fused) =
            self.fuse(op, first, y).or_else(|| op.is_commutative().then(|| self.fuse(op, second, x))?)
        {
            return Ok(fused);
        }
        if let Some(product) = short_product {
            return Ok(self.out.alu([S_MUL_I32, product.multiply], &[x, y]));
        }
        Ok(match (op, integer_opcodes(op)) {
            (Binary::Concat, _) if ty == Type::I32 => self.out.pair(x, y),
            (Binary::Concat, _) => match self.as_packed(first, second) {
                Some(packed) => packed,
                None => self.concat(x, ty.bits(), y),
            },
            (Binary::PackUint16, _) => self.out.valu(V_CVT_PK_U16_U32, &[x, y]),
            (Binary::PackSint16, _) => self.out.valu(V_CVT_PK_I16_I32, &[x, y]),
            (Binary::IMul, _) => self.multiply(x, y),
            // Constants from -64 to -17 are inline only as their opposites.
            (Binary::IAdd, _) if y.is(Kind::Constant) && (17..=64).contains(&y.value().wrapping_neg()) => {
                self.out.alu([S_SUB_I32, V_SUB_U32], &[x, constant(y.value().wrapping_neg())])
            }
            (Binary::Shl | Binary::LShr | Binary::AShr, Some(opcodes)) => self.shift(opcodes, x, y),
            (_, Some(opcodes)) => self.out.alu(opcodes, &[x, y]),
            (_, None) => return Err(self.no_instruction(self.value)),
        })
    }

    /// The first operand, if it is always within the bound or the mask that the second is.
    fn without_effect(&self, op: Binary, x: Value, y: Value) -> Option<Value> {
        let bound = self.function.as_constant(y).filter(|_| self.function.ty(x) == Type::I32)?;
        let is_bound = op == Binary::UMin || (op == Binary::And && (bound + 1).is_power_of_two());
        (is_bound && u64::from(self.facts.ranges.max(x)) <= bound).then_some(x)
    }

    /// `(x op s) op scalar` as `x op (s op scalar)`, where `s` is scalar too. That is one vector instruction less.
    fn scalars_first(&mut self, op: Binary, inner: Value, scalar: Operand) -> Option<Operand> {
        if !matches!(op, Binary::IAdd | Binary::IMul) || !scalar.is_sgpr() {
            return None;
        }
        let (_, &[x, y]) = self.absorb(inner).filter(|&(inner, _)| inner == Op::Binary(op))? else { return None };
        let (vector, other) = match (self.get(x), self.get(y)) {
            (x, y) if x.is_vgpr() == y.is_vgpr() => return None,
            (x, y) if x.is_vgpr() => (x, y),
            (x, y) => (y, x),
        };
        let opcodes = integer_opcodes(op)?;
        let both = self.out.alu(opcodes, &[scalar, other]);
        Some(self.out.alu(opcodes, &[both, vector]))
    }

    /// A vector product takes as long as four other instructions, so up to two stand in for one by a constant.
    fn multiply(&mut self, x: Operand, y: Operand) -> Operand {
        if x.is_vgpr() && y.is(Kind::Constant) && y.value() > 2 {
            let shift = y.value().trailing_zeros();
            let odd = y.value() >> shift;
            if (odd - 1).is_power_of_two() {
                let sum = self.out.valu(V_LSHL_ADD_U32, &[x, constant((odd - 1).ilog2()), x]);
                return if shift == 0 { sum } else { self.out.valu(V_LSHLREV_B32, &[constant(shift), sum]) };
            } else if shift == 0 && odd.wrapping_add(1).is_power_of_two() {
                let shifted = self.out.valu(V_LSHLREV_B32, &[constant(odd.count_ones()), x]);
                return self.out.valu(V_SUB_U32, &[shifted, x]);
            }
        }
        self.out.alu([S_MUL_I32, V_MUL_LO_U32], &[x, y])
    }

    /// One three-operand instruction for `outer` and the instruction behind `inner`, where that takes no more code.
    fn fuse(&mut self, outer: Binary, inner: Value, z: Operand) -> Option<Operand> {
        use Binary::*;
        let (Op::Binary(op), &[x, y]) = self.absorb(inner)? else { return None };
        let opcode = match (op, outer) {
            (Shl, IAdd) => V_LSHL_ADD_U32,
            (IAdd, Shl) => V_ADD_LSHL_U32,
            (IAdd, IAdd) => V_ADD3_U32,
            (Shl, Or) => V_LSHL_OR_B32,
            (And, Or) => V_AND_OR_B32,
            (Or, Or) => V_OR3_B32,
            (_, IAdd) => self.short_product(op, x, y)?.multiply_add,
            _ => return None,
        };
        let sources = [self.get(x), self.get(y), z];
        let is_free = !sources.iter().any(|source| source.is_literal())
            && sources.iter().filter(|source| source.is_sgpr()).count() <= 1;
        (is_free && sources.iter().any(|source| source.is_vgpr())).then(|| self.out.valu(opcode, &sources))
    }

    fn binary64(&mut self, op: Binary, first: Value, second: Value) -> Result<Operand> {
        let shifts = match op {
            Binary::Shl => Some([S_LSHL_B64, V_LSHLREV_B64]),
            Binary::LShr => Some([S_LSHR_B64, V_LSHRREV_B64]),
            Binary::AShr => Some([S_ASHR_I64, V_ASHRREV_I64]),
            _ => None,
        };
        if let Some(opcodes) = shifts {
            let (x, count) = (self.get(first), self.get(second));
            return Ok(self.shift(opcodes, x, count));
        }
        let (x, y) = (self.halves(first), self.halves(second));
        Ok(match (op, integer_opcodes(op)) {
            (Binary::IAdd, _) => self.add64(x, y),
            (Binary::ISub, _) => self.with_carry([S_SUB_U32, S_SUBB_U32], [V_SUB_CO_U32, V_SUBB_CO_U32], x, y),
            (Binary::And | Binary::Or | Binary::Xor, Some(opcodes)) => {
                let [low, high] = [0, 1].map(|half| self.out.alu(opcodes, &[x[half], y[half]]));
                self.out.pair(low, high)
            }
            _ => return Err(self.no_instruction(self.value)),
        })
    }

    pub(super) fn add64(&mut self, x: [Operand; 2], y: [Operand; 2]) -> Operand {
        self.with_carry([S_ADD_U32, S_ADDC_U32], [V_ADD_CO_U32, V_ADDC_CO_U32], x, y)
    }

    fn with_carry(&mut self, scalar: [Opcode; 2], vector: [Opcode; 2], x: [Operand; 2], y: [Operand; 2]) -> Operand {
        if x.iter().chain(&y).any(|half| half.is_vgpr()) {
            let result = self.out.value(Bank::Vector, 2);
            self.vector_with_carry(vector, result, x, y);
            return result;
        }
        let result = self.out.value(Bank::Scalar, 2);
        let low = self.out.with_one_literal(Inst::new(scalar[0], result.dword(0), &[x[0], y[0]]));
        let high = self.out.with_one_literal(Inst::new(scalar[1], result.dword(1), &[x[1], y[1], Operand::SCC]));
        self.out.push(low.also_writing(Operand::SCC));
        self.out.push(high);
        result
    }

    pub(super) fn vector_with_carry(&mut self, ops: [Opcode; 2], result: Operand, x: [Operand; 2], y: [Operand; 2]) {
        let (carry, unused) = (self.out.mask(), self.out.mask());
        self.out.push_valu(Inst::new(ops[0], result.dword(0), &[x[0], y[0]]).also_writing(carry));
        self.out.push_valu(Inst::new(ops[1], result.dword(1), &[x[1], y[1], carry]).also_writing(unused));
    }

    pub(super) fn bit_field(&mut self, op: Ternary, operands: &[Value]) -> Operand {
        let [x, offset, count] = [0, 1, 2].map(|index| self.get(operands[index]));
        let [scalar, vector] = if op == Ternary::SBitField { [S_BFE_I32, V_BFE_I32] } else { [S_BFE_U32, V_BFE_U32] };
        if !x.is_vgpr() && offset.is(Kind::Constant) && count.is(Kind::Constant) {
            return self.out.salu(scalar, 1, &[x, constant((count.value() % 32) << 16 | (offset.value() % 32))]);
        }
        self.out.valu(vector, &[x, offset, count])
    }
}
