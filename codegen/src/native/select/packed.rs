//! Packed instructions, for [pairs](crate::native::pairs) of 16-bit floats.

use lgc::ir::{Binary, Op, Value};

use super::Selector;
use crate::native::mir::{Bank, Inst, Kind, Operand, Part};
use crate::native::opcode::*;
use crate::native::pairs::{Pair, packed_opcode, whole_of};

/// For `v_perm_b32`: the two bytes of the low or high half of its second operand. Its first operand's follow.
const LOW_HALF_BYTES: u32 = 0x0100;
const HIGH_HALF_BYTES: u32 = 0x0302;
const FIRST_OPERAND_BYTES: u32 = 0x0404;

/// Where a 16-bit value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Half {
    pub dword: Operand,
    is_high: bool,
}

impl Half {
    pub fn part(self) -> Part {
        if self.is_high { Part::HIGH_HALF } else { Part::LOW_HALF }
    }

    fn bytes(self) -> u32 {
        if self.is_high { HIGH_HALF_BYTES } else { LOW_HALF_BYTES }
    }

    fn as_constant(self) -> Option<u32> {
        let bits = if self.is_high { self.dword.value() >> 16 } else { self.dword.value() & 0xffff };
        matches!(self.dword.kind(), Kind::Constant | Kind::Undefined).then_some(bits)
    }
}

impl Selector<'_> {
    /// Gives where `value` will be once both members have been passed. The low one's register holds both.
    pub(super) fn member_of_pair(&mut self, value: Value, pair: Pair) -> Operand {
        let op = packed_opcode(self.function.op(value));
        if value != pair.last() {
            // A phi has its register already.
            if op.is_some() {
                self.locations[pair.low.index()] = self.out.value(Bank::Vector, 1);
            }
            self.locations[pair.high.index()] = self.out.value(Bank::Vector, 1);
            return self.locations[value.index()];
        }
        let [both, high] = [pair.low, pair.high].map(|member| self.locations[member.index()]);
        if let Some(op) = op {
            self.packed_instruction(Inst::new(op, both, &[]), pair);
        }
        self.out.push(Inst::new(V_LSHRREV_B32, high, &[Operand::constant(16), both]));
        self.locations[value.index()]
    }

    fn packed_instruction(&mut self, mut inst: Inst, pair: Pair) {
        for (index, operands) in pair.operands(self.function).enumerate() {
            let [low, high] = [operands.low, operands.high].map(|half| self.half(half));
            (inst.sources[index], inst.parts[index]) = if low == high && low.as_constant().is_none() {
                (low.dword, low.part())
            } else {
                // An inline constant would fill only one half.
                let both = self.both_halves(operands);
                (if both.is(Kind::Constant) && both != Operand::ZERO { self.out.sgpr(both) } else { both }, Part::WHOLE)
            };
        }
        inst.sources[1] = inst.sources[1].with_negation(self.function.op(pair.low) == Op::Binary(Binary::FSub));
        self.out.push_valu(inst);
    }

    /// It is a vector register, so each lane has its own last value there even after a loop.
    fn register_of(&self, pair: Pair) -> Operand {
        self.locations[pair.low.index()]
    }

    pub(super) fn half(&mut self, value: Value) -> Half {
        let (whole, is_high) = if self.is_stale(value) { (value, false) } else { whole_of(self.function, value) };
        match self.pairs.of(whole) {
            Some(pair) => Half { dword: self.register_of(pair), is_high: whole == pair.high },
            None => Half { dword: self.get(whole), is_high },
        }
    }

    /// The register of a pair, if these are its members as integers.
    pub(super) fn as_packed(&self, low: Value, high: Value) -> Option<Operand> {
        let [(low, _), (high, _)] = [low, high].map(|half| whole_of(self.function, half));
        (self.pairs.of(low)? == Pair { low, high }).then(|| self.register_of(Pair { low, high }))
    }

    /// A dword with two 16-bit values.
    pub(super) fn both_halves(&mut self, values: Pair) -> Operand {
        let [low, high] = [values.low, values.high].map(|half| self.half(half));
        if low.dword == high.dword && !low.is_high && high.is_high {
            return low.dword;
        } else if let (Some(low), Some(high)) = (low.as_constant(), high.as_constant()) {
            return Operand::constant(high << 16 | low);
        } else if let Some(&packed) = self.recent.packed.get(&values) {
            return packed;
        }
        let bytes = self.out.sgpr(Operand::constant((high.bytes() + FIRST_OPERAND_BYTES) << 16 | low.bytes()));
        let sources = [self.out.vgpr(high.dword), self.out.vgpr(low.dword), bytes];
        let packed = self.out.valu(V_PERM_B32, &sources);
        self.recent.packed.insert(values, packed);
        packed
    }
}
