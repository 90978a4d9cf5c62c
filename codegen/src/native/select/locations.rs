//! Where each value of the IR is, as seen from the current node.

use lgc::ir::{Binary, Convert, Op, Type, Unary, Value};
use rustc_hash::FxHashMap;

use super::emit::Dwords;
use super::{Selector, size_of};
use crate::native::mir::{Bank, Operand};
use crate::native::opcode::S_GETPC_B64;
use crate::native::pairs::Pair;
use crate::native::uniformity::Class;

/// A buffer's constant that is used more than this many values after its load is loaded again, and not kept or spilled.
const MAX_SCALAR_LOAD_LIFETIME: usize = 1024;

/// What this block has computed on the side.
#[derive(Default)]
pub struct Recent {
    /// The latest offset that was too far for an immediate, as its two terms and their sum.
    pub far_offset: Option<((Operand, u32), Operand)>,
    /// The halves that have been brought together.
    pub packed: FxHashMap<Pair, Operand>,
    address_high: Option<Operand>,
    /// Scalars of a loop that has been left.
    recomputed: FxHashMap<Value, Operand>,
}

impl Recent {
    pub fn clear(&mut self) {
        *self = Self::default();
    }
}

impl<'a> Selector<'a> {
    #[inline]
    pub(super) fn class(&self, value: Value) -> Class {
        self.uniformity.class_at(value, self.node)
    }

    #[inline]
    pub(super) fn is_stale(&self, value: Value) -> bool {
        self.uniformity.is_stale(value, self.node)
    }

    /// Where `value` is, for the current node.
    #[inline]
    pub(super) fn get(&mut self, value: Value) -> Operand {
        let location = self.locations[value.index()];
        let is_old = self.value.index() > value.index() + MAX_SCALAR_LOAD_LIFETIME;
        if !location.is_some() || self.uniformity.is_left_behind(self.function, value, self.node) {
            self.get_indirectly(value)
        } else if is_old && location.is_sgpr() {
            self.get_old_scalar(value)
        } else {
            location
        }
    }

    #[cold]
    fn get_old_scalar(&mut self, value: Value) -> Operand {
        self.load_again(value).unwrap_or(self.locations[value.index()])
    }

    #[cold]
    fn get_indirectly(&mut self, value: Value) -> Operand {
        if let Op::Const(_) = self.function.op(value) {
            let halves = self.halves(value);
            return self.out.list(Bank::Scalar, &halves);
        } else if self.function.op(value) == Op::CodeAddressHigh {
            return self.address_high();
        } else if !self.locations[value.index()].is_some() {
            return Operand::NONE;
        } else if !self.is_stale(value) {
            return self.recompute(value);
        }
        let shadow = self.shadows.get(&value).copied().unwrap_or_default();
        if self.function.ty(value) == Type::Bool { self.is_nonzero(shadow) } else { shadow }
    }

    fn recompute(&mut self, value: Value) -> Operand {
        if let Some(&location) = self.recent.recomputed.get(&value) {
            return location;
        }
        let (user, inst) = (std::mem::replace(&mut self.value, value), self.function.inst(value));
        let location = match inst.op {
            Op::Load(_) => self.load_from(self.address(value), inst.ty, inst.width, false),
            // It has been selected once, so it can be again.
            _ => self.instruction(value).unwrap_or_default(),
        };
        self.value = user;
        self.recent.recomputed.insert(value, location);
        location
    }

    pub(super) fn make_shadow(&mut self, value: Value) {
        let location = self.locations[value.index()];
        let shadow = match self.function.ty(value) {
            Type::Bool => self.out.choose(location, Operand::constant(1), Operand::ZERO),
            _ => self.out.vgpr(location),
        };
        self.shadows.insert(value, shadow);
    }

    pub(super) fn get_vgpr(&mut self, value: Value) -> Operand {
        let location = self.get(value);
        self.out.vgpr(location)
    }

    /// The dwords of a value of any width.
    pub(super) fn dwords(&mut self, value: Value) -> Dwords {
        let inst = self.function.inst(value);
        if matches!(self.look(value), Some((Op::Vector, _))) && inst.ty.bits() >= 32 {
            return self.component_dwords(value);
        } else if inst.ty.bits() == 64 && inst.width == 1 {
            return self.halves(value).into_iter().collect();
        }
        let whole = self.get(value);
        (0..whole.size()).map(|index| whole.dword(index)).collect()
    }

    /// The dwords that a `Vector` instruction's operands make.
    fn component_dwords(&mut self, vector: Value) -> Dwords {
        let (components, bits) = (self.function.operands(vector), self.function.ty(vector).bits());
        let mut dwords = Dwords::new();
        for parts in components.chunks((32 / bits).max(1) as usize) {
            let [first, rest @ ..] = parts else { continue };
            if bits >= 32 {
                dwords.extend(self.dwords(*first));
                continue;
            }
            let mut dword = self.get(*first);
            for (index, &part) in (1..).zip(rest) {
                let high = self.get(part);
                dword = self.concat(dword, index * bits, high);
            }
            dwords.push(dword);
        }
        dwords
    }

    /// The upper half of a table's address. Reading it again is as short as a copy, and holds no register till then.
    fn address_high(&mut self) -> Operand {
        match self.recent.address_high {
            Some(high) => high,
            None => *self.recent.address_high.insert(self.out.salu(S_GETPC_B64, 2, &[]).dword(1)),
        }
    }

    /// The dwords of a 64-bit value.
    pub(super) fn halves(&mut self, value: Value) -> [Operand; 2] {
        match self.look(value) {
            Some((Op::Const(bits), _)) => [bits as u32, (bits >> 32) as u32].map(Operand::constant),
            Some((Op::Binary(Binary::Concat), &[low, high])) => [self.get(low), self.get(high)],
            Some((Op::Convert(Convert::ZeroExtend), &[low])) if self.function.ty(low) == Type::I32 => {
                [self.get(low), Operand::ZERO]
            }
            _ => {
                let whole = self.get(value);
                [whole.dword(0), whole.dword(1)]
            }
        }
    }

    /// The instruction behind `value`, if its operands may be read here in its place.
    #[inline]
    pub(super) fn look(&self, value: Value) -> Option<(Op, &'a [Value])> {
        self.facts.look(value, self.node)
    }

    /// The same, if that makes the instruction unused and moves no work into another block.
    #[inline]
    pub(super) fn absorb(&self, value: Value) -> Option<(Op, &'a [Value])> {
        let is_local = || self.flow.position(self.function.inst(value).block) == self.node;
        if self.facts.uses(value).count == 1 && is_local() { self.look(value) } else { None }
    }

    /// A Bool without the `Not` around it, and whether it had one.
    pub(super) fn without_not(&self, value: Value) -> (Value, bool) {
        match self.look(value) {
            Some((Op::Unary(Unary::Not), &[inner])) => (inner, true),
            _ => (value, false),
        }
    }

    pub(super) fn build_vector(&mut self, value: Value) -> Operand {
        let dwords = self.component_dwords(value);
        self.out.list(if self.class(value) == Class::Scalar { Bank::Scalar } else { Bank::Vector }, &dwords)
    }

    pub(super) fn extract(&mut self, wide: Value, component: u8) -> Operand {
        let (ty, whole) = (self.function.ty(wide), self.get(wide));
        let bit = ty.bits() * u32::from(component);
        let dwords = whole.slice((bit / 32) as u8, size_of(ty, 1));
        if bit.is_multiple_of(32) { dwords } else { self.shift_right(dwords, bit % 32) }
    }
}
