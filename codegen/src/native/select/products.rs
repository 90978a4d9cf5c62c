//! Products of narrow factors: 24-bit integers, gfx906's dot products, and 16-bit floats into a 32-bit sum.

use lgc::ir::{Binary, Convert, Denormals, Op, Ternary, Type, Unary, Value};
use pal_metadata::Chip;
use smallvec::SmallVec;

use super::Selector;
use crate::native::mir::{Bank, Flags, Inst, Operand, Part};
use crate::native::opcode::*;

/// How far the computation of a factor is followed.
const MAX_DEPTH: u32 = 3;
/// A dot product of bytes and its addend.
const MAX_TERMS: usize = 5;

/// The product, and the product with a sum.
#[derive(Clone, Copy)]
pub struct ShortProduct {
    pub multiply: Opcode,
    pub multiply_add: Opcode,
}

/// A byte or a half of a dword, extended.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Element {
    dword: Value,
    offset: u32,
    bits: u32,
    is_signed: bool,
}

impl Selector<'_> {
    /// The full-rate instructions for a product, if its factors are narrow enough.
    pub(super) fn short_product(&self, op: Binary, x: Value, y: Value) -> Option<ShortProduct> {
        let is_unsigned = |value: Value| self.function.ty(value).bits() < 24 || self.facts.ranges.max(value) < 1 << 24;
        if op == Binary::UMul24 || (op == Binary::IMul && is_unsigned(x) && is_unsigned(y)) {
            return Some(ShortProduct { multiply: V_MUL_U32_U24, multiply_add: V_MAD_U32_U24 });
        }
        let is_signed = op == Binary::IMul && [x, y].iter().all(|&factor| self.signed_bits(factor, MAX_DEPTH) <= 24);
        is_signed.then_some(ShortProduct { multiply: V_MUL_I32_I24, multiply_add: V_MAD_I32_I24 })
    }

    /// How many bits an I32 needs as a signed number.
    fn signed_bits(&self, value: Value, depth: u32) -> u32 {
        let function = self.function;
        let as_signed = match (function.op(value), function.operands(value)) {
            (Op::Const(bits), _) => 33 - (!(bits as u32)).leading_zeros(),
            (Op::Convert(Convert::SignExtend), &[narrow]) => function.ty(narrow).bits(),
            (Op::Ternary(Ternary::SBitField), &[_, _, bits]) => {
                function.as_constant(bits).map_or(32, |bits| bits as u32 % 32)
            }
            (Op::Binary(Binary::AShr), &[_, count]) => {
                function.as_constant(count).map_or(32, |count| 32 - count as u32 % 32)
            }
            (Op::Binary(Binary::IAdd | Binary::ISub), &[x, y]) if depth > 0 => {
                1 + self.signed_bits(x, depth - 1).max(self.signed_bits(y, depth - 1))
            }
            _ => 32,
        };
        as_signed.min(33 - self.facts.ranges.max(value).leading_zeros())
    }

    /// The I32 that a narrow value is a piece of, and at which bit.
    fn piece_of(&self, piece: Value) -> Option<(Value, u32)> {
        let (whole, offset) = match self.look(piece)? {
            (Op::Convert(Convert::Truncate), &[whole]) => (whole, 0),
            (Op::Unary(Unary::High), &[whole]) => (whole, self.function.ty(piece).bits()),
            _ => return None,
        };
        match self.function.ty(whole) {
            Type::I32 => Some((whole, offset)),
            Type::I16 => self.piece_of(whole).map(|(dword, outer)| (dword, outer + offset)),
            _ => None,
        }
    }

    fn element(&self, value: Value) -> Option<Element> {
        let (Op::Convert(convert @ (Convert::SignExtend | Convert::ZeroExtend)), &[piece]) = self.look(value)? else {
            return None;
        };
        let (dword, offset) = self.piece_of(piece)?;
        Some(Element { dword, offset, bits: self.function.ty(piece).bits(), is_signed: convert == Convert::SignExtend })
    }

    /// The same element of two dwords, if `term` is their product.
    fn product_of_elements(&self, term: Value) -> Option<(Element, Value)> {
        let (Op::Binary(Binary::IMul), &[x, y]) = self.absorb(term)? else { return None };
        let (first, second) = (self.element(x)?, self.element(y)?);
        (Element { dword: first.dword, ..second } == first).then_some((first, second.dword))
    }

    /// One instruction for a sum of the products of all elements of two dwords, and at most one more term.
    pub(super) fn dot_product(&mut self, x: Value, y: Value) -> Option<Operand> {
        if self.chip != Chip::Gfx906 {
            return None;
        }
        let (mut pending, mut products, mut addend) =
            (SmallVec::<[Value; 4]>::from_slice(&[x, y]), SmallVec::<[_; 4]>::new(), None);
        while let Some(term) = pending.pop() {
            match (self.product_of_elements(term), self.absorb(term)) {
                _ if products.len() + pending.len() >= MAX_TERMS => return None,
                (Some(product), _) => products.push(product),
                (None, Some((Op::Binary(Binary::IAdd), &[x, y])))
                    if self.product_of_elements(x).or(self.product_of_elements(y)).is_some() =>
                {
                    pending.extend([x, y]);
                }
                _ if addend.is_none() => addend = Some(term),
                _ => return None,
            }
        }
        products.sort_unstable_by_key(|(element, _)| element.offset);
        let &(first, other) = products.first()?;
        let whole = (0..32).step_by(first.bits as usize).map(|offset| (Element { offset, ..first }, other));
        if !whole.eq(products) {
            return None;
        }
        let op = match (first.bits, first.is_signed) {
            (8, true) => V_DOT4_I32_I8,
            (8, false) => V_DOT4_U32_U8,
            (_, true) => V_DOT2_I32_I16,
            (_, false) => V_DOT2_U32_U16,
        };
        // An inline constant would fill only one half of a 16-bit dot product's operand.
        let sources =
            [self.get_vgpr(first.dword), self.get_vgpr(other), addend.map_or(Operand::ZERO, |it| self.get(it))];
        Some(self.out.valu(op, &sources))
    }

    /// A multiply-add that converts its factors from 16 bits itself. Their product is exact in 32, so it is right for a
    /// fused and for an unfused one. GFX9's may flush a 16-bit denormal in any mode, and flushes 32-bit ones.
    pub(super) fn mixed_product(
        &mut self,
        factors: [Value; 2],
        negates: bool,
        addend: Operand,
        flags: Flags,
    ) -> Option<Operand> {
        let narrow = |factor: Value| match self.look(factor)? {
            (Op::Convert(Convert::Float), &[half]) if self.function.ty(half) == Type::F16 => Some(half),
            _ => None,
        };
        if !self.float_mode.may_flush16 || self.float_mode.denormals32 != Denormals::Flush {
            return None;
        }
        let [x, y] = factors.map(narrow);
        let [x, y] = [x?, y?].map(|half| self.half(half));
        if !x.dword.is_value() || !y.dword.is_value() {
            return None;
        }
        let def = self.out.value(Bank::Vector, 1);
        let inst = Inst::new(V_MAD_MIX_F32, def, &[x.dword.with_negation(negates), y.dword, addend]);
        Some(self.out.push_valu(Inst { parts: [x.part(), y.part(), Part::WHOLE], ..inst }.with(flags)))
    }
}
