//! Integers of the sizes that the IR lacks, and bit casts between any sizes.

use smallvec::SmallVec;

use super::Importer;
use super::shape::Leaf;
use crate::ir::{Binary, Type, Value};
use crate::math::{Scalars, Sign};

/// A string of bits, lowest first: integers, each with the count of its bits that matter. The others are zero.
pub(super) type Pieces = SmallVec<[(Value, u32); 8]>;

/// How many bits matter in each scalar of an integer or float.
fn piece_sizes(leaf: Leaf) -> impl Iterator<Item = u32> + Clone {
    let step = if leaf.bits() > 64 { 32 } else { 64 };
    (0..leaf.bits()).step_by(step as usize).map(move |start| step.min(leaf.bits() - start))
}

impl Importer<'_> {
    /// An integer of at most 64 bits, in a type that has arithmetic.
    pub(super) fn widen(&mut self, sign: Sign, x: Value, bits: u32) -> Value {
        let unused = self.b.ty(x).bits().saturating_sub(bits);
        if bits == 1 {
            self.b.resize_int(sign, x, Type::I32)
        } else if sign == Sign::Signed {
            let at_top = self.b.shl_imm(x, unused);
            self.b.binary_imm(Binary::AShr, at_top, unused.into())
        } else {
            x
        }
    }

    /// Truncates or zero-extends any integer to one of at most 64 bits.
    pub(super) fn narrow(&mut self, x: Value, bits: u32) -> Value {
        let resized = self.b.zext_or_trunc(x, Leaf::Int(bits).types()[0]);
        self.b.binary_imm(Binary::And, resized, u64::MAX >> (64 - bits.clamp(1, 64)))
    }

    /// The bits of some integers or floats.
    pub(super) fn pieces(&mut self, leaf: Leaf, scalars: &[Value]) -> Pieces {
        scalars.iter().zip(piece_sizes(leaf).cycle()).map(|(&scalar, bits)| (self.b.bits_of(scalar), bits)).collect()
    }

    /// Makes `count` integers or floats from a string of bits, from bit `start` on. Bits outside the string are zero.
    pub(super) fn slice_bits(&mut self, pieces: &[(Value, u32)], mut start: i64, leaf: Leaf, count: usize) -> Scalars {
        let sizes = piece_sizes(leaf).zip(leaf.types()).cycle().take(count * leaf.types().len());
        let slice = |(bits, &ty): (u32, &Type)| {
            let field = self.bit_range(pieces, start, bits);
            start += i64::from(bits);
            self.b.bitcast(field, ty)
        };
        sizes.map(slice).collect()
    }

    fn bit_range(&mut self, pieces: &[(Value, u32)], start: i64, bits: u32) -> Value {
        let wide = if bits > 32 { Type::I64 } else { Type::I32 };
        let mut field = self.b.constant(wide, 0);
        let mut position = -start;
        for &(piece, size) in pieces {
            if position + i64::from(size) > 0 && position < bits.into() {
                let kept = if position < 0 { self.b.lshr_imm(piece, -position as u32) } else { piece };
                let kept = self.b.zext_or_trunc(kept, wide);
                let placed = self.b.shl_imm(kept, position.max(0) as u32);
                field = self.b.or(placed, field);
            }
            position += i64::from(size);
        }
        self.narrow(field, bits)
    }

    /// Reads the bits of some integers or floats as `count` of another type.
    pub(super) fn cast_bits(&mut self, from: Leaf, scalars: &[Value], to: Leaf, count: usize) -> Scalars {
        let whole_bytes = |leaf: Leaf| match leaf {
            Leaf::Int(bits @ 65..) if bits.is_multiple_of(32) => Some(Type::I32),
            _ => leaf.exact_type().filter(|&ty| ty != Type::Bool),
        };
        if let (Some(_), Some(ty)) = (whole_bytes(from), whole_bytes(to)) {
            return self.b.reinterpret(scalars, ty);
        }
        let pieces = self.pieces(from, scalars);
        self.slice_bits(&pieces, 0, to, count)
    }
}
