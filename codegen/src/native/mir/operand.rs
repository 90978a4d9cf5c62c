//! What an instruction reads and writes.

use std::fmt;
use std::ops::Range;

use super::Bank;

/// The byte or half of an operand that an instruction reads, as SDWA's three bits of select and one of sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part(u8);

impl Part {
    pub const WHOLE: Self = Self(6);
    pub const LOW_HALF: Self = Self(Self::FIRST_HALF);
    pub const HIGH_HALF: Self = Self(Self::FIRST_HALF + 1);
    const FIRST_HALF: u8 = 4;
    const SIGNED: u8 = 8;

    pub fn new(offset: u8, bits: u8, is_signed: bool) -> Option<Self> {
        let select = match bits {
            8 => offset / bits,
            16 => Self::FIRST_HALF + offset / bits,
            _ => return None,
        };
        offset.is_multiple_of(bits).then_some(Self(select | if is_signed { Self::SIGNED } else { 0 }))
    }

    pub fn sdwa_code(self) -> u32 {
        self.0.into()
    }

    pub fn is_signed(self) -> bool {
        self.0 & Self::SIGNED != 0
    }

    pub fn bits(self) -> u8 {
        match self.0 & !Self::SIGNED {
            _ if self == Self::WHOLE => 32,
            Self::FIRST_HALF.. => 16,
            _ => 8,
        }
    }

    pub fn offset(self) -> u8 {
        if self == Self::WHOLE { 0 } else { self.0 % Self::FIRST_HALF * self.bits() }
    }
}

// Every pass asks these questions of every operand, so each has a bit in the number of a kind.
const IN_SGPRS: u8 = 1;
const IN_VGPRS: u8 = 1 << 1;
const IS_VALUE: u8 = 1 << 2;
const IS_MUTABLE: u8 = 1 << 3;
const IS_CONSTANT: u8 = 1 << 4;
/// Its multiples tell apart the kinds that give the same answers.
const VARIANT: u8 = 1 << 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::FromRepr)]
#[repr(u8)]
pub enum Kind {
    #[default]
    None = 0,
    /// SSA values, by their place in [`Values`](super::Values).
    ScalarValue = IN_SGPRS | IS_VALUE,
    VectorValue = IN_VGPRS | IS_VALUE,
    /// Registers, by their hardware numbers, once they are allocated.
    Sgpr = IN_SGPRS,
    Vgpr = IN_VGPRS,
    /// Registers that are kept out of allocation, for the whole shader. They are numbered last.
    ReservedSgpr = IN_SGPRS | IS_MUTABLE,
    ReservedVgpr = IN_VGPRS | IS_MUTABLE,
    /// Exec, m0 or SCC, by its hardware number.
    Special = IN_SGPRS | IS_MUTABLE | VARIANT,
    /// Any value will do.
    Undefined = VARIANT,
    /// Sign-extended if the operand is two dwords.
    Constant = IS_CONSTANT,
    /// A constant that an instruction reads as a 16-bit float.
    Half = IS_CONSTANT | VARIANT,
    /// The high dword of a 64-bit float that the hardware has a code for.
    Double = IS_CONSTANT | (2 * VARIANT),
    /// An index into [`Program::symbols`](super::Program::symbols).
    Relocation = IS_CONSTANT | (3 * VARIANT),
}

impl Kind {
    pub const fn value(bank: Bank) -> Self {
        match bank {
            Bank::Scalar => Self::ScalarValue,
            Bank::Vector => Self::VectorValue,
        }
    }

    pub const fn register(bank: Bank) -> Self {
        match bank {
            Bank::Scalar => Self::Sgpr,
            Bank::Vector => Self::Vgpr,
        }
    }

    pub const fn reserved(bank: Bank) -> Self {
        match bank {
            Bank::Scalar => Self::ReservedSgpr,
            Bank::Vector => Self::ReservedVgpr,
        }
    }
}

/// A kind, a size, two modifiers and a value. They share one word, so that an operand stays in one of the host's registers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Operand(u64);

const SIZE_SHIFT: u32 = 8;
const NEGATE: u64 = 1 << 16;
const ABSOLUTE: u64 = 1 << 17;
const VALUE_SHIFT: u32 = 32;

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.kind(), self.value(), self.size(), self.is_negated(), self.is_absolute()).fmt(f)
    }
}

/// The float constants that need no literal, in the order of their codes: ±0.5, ±1, ±2, ±4 and 1/2π.
const INLINE_SINGLES: [u32; 9] = [
    0x3f00_0000,
    0xbf00_0000,
    0x3f80_0000,
    0xbf80_0000,
    0x4000_0000,
    0xc000_0000,
    0x4080_0000,
    0xc080_0000,
    0x3e22_f983,
];
const INLINE_HALVES: [u32; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const INLINE_DOUBLES: [u32; 8] =
    [0x3fe0_0000, 0xbfe0_0000, 0x3ff0_0000, 0xbff0_0000, 0x4000_0000, 0xc000_0000, 0x4010_0000, 0xc010_0000];
const ZERO_CODE: u32 = 128;
const MINUS_ONE_CODE: u32 = 193;
const FIRST_FLOAT_CODE: u32 = 240;

impl Operand {
    pub const NONE: Self = Self::new(Kind::None, 0, 0);
    pub const ZERO: Self = Self::constant(0);
    pub const M0: Self = Self::new(Kind::Special, 124, 1);
    pub const EXEC: Self = Self::new(Kind::Special, 126, 2);
    /// An instruction names it among its results only if another reads it.
    pub const SCC: Self = Self::new(Kind::Special, 253, 1);
    pub const NO_LANES: Self = Self::new(Kind::Constant, 0, 2);
    pub const ALL_LANES: Self = Self::new(Kind::Constant, u32::MAX, 2);
    /// Only allocated code has it.
    pub const VCC: Self = Self::new(Kind::Sgpr, 106, 2);

    pub const fn new(kind: Kind, value: u32, size: u8) -> Self {
        Self(kind as u64 | (size as u64) << SIZE_SHIFT | (value as u64) << VALUE_SHIFT)
    }

    #[inline]
    pub fn kind(self) -> Kind {
        Kind::from_repr(self.0 as u8).unwrap_or_default()
    }

    #[inline]
    pub fn is(self, kind: Kind) -> bool {
        self.0 as u8 == kind as u8
    }

    #[inline]
    pub fn has_kind_of(self, other: Self) -> bool {
        self.0 as u8 == other.0 as u8
    }

    #[inline]
    fn has_any(self, bits: u8) -> bool {
        self.0 as u8 & bits != 0
    }

    /// In dwords.
    #[inline]
    pub fn size(self) -> u8 {
        (self.0 >> SIZE_SHIFT) as u8
    }

    /// A number or a constant's bits, as its kind says.
    #[inline]
    pub fn value(self) -> u32 {
        (self.0 >> VALUE_SHIFT) as u32
    }

    pub fn is_negated(self) -> bool {
        self.0 & NEGATE != 0
    }

    pub fn is_absolute(self) -> bool {
        self.0 & ABSOLUTE != 0
    }

    #[must_use]
    pub fn with_kind(self, kind: Kind) -> Self {
        Self(self.0 & !0xff | kind as u64)
    }

    #[must_use]
    pub fn with_size(self, size: u8) -> Self {
        Self(self.0 & !(0xff << SIZE_SHIFT) | u64::from(size) << SIZE_SHIFT)
    }

    #[must_use]
    pub fn with_value(self, value: u32) -> Self {
        Self(u64::from(self.0 as u32) | u64::from(value) << VALUE_SHIFT)
    }

    #[must_use]
    pub fn with_negation(self, is_negated: bool) -> Self {
        Self(self.0 & !NEGATE | if is_negated { NEGATE } else { 0 })
    }

    /// The hardware takes the magnitude before it negates.
    #[must_use]
    pub fn with_absolute(self, is_absolute: bool) -> Self {
        Self(self.0 & !ABSOLUTE | if is_absolute { ABSOLUTE } else { 0 })
    }

    pub const fn constant(bits: u32) -> Self {
        Self::new(Kind::Constant, bits, 1)
    }

    pub fn is_some(self) -> bool {
        !self.is(Kind::None)
    }

    pub const fn register(bank: Bank, first: u32, size: u8) -> Self {
        Self::new(Kind::register(bank), first, size)
    }

    #[inline]
    pub fn bank(self) -> Option<Bank> {
        if self.is_vgpr() {
            return Some(Bank::Vector);
        }
        (self.is_sgpr() && !self.is(Kind::Special)).then_some(Bank::Scalar)
    }

    #[inline]
    pub fn is_value(self) -> bool {
        self.has_any(IS_VALUE)
    }

    /// Whether it is one value, whose number it then has as an operand of an instruction.
    #[inline]
    pub fn is_one_value(self) -> bool {
        self.is_value() && self.size() == 1
    }

    /// The bank of an operand that is made of SSA values.
    #[inline]
    pub fn value_bank(self) -> Option<Bank> {
        self.is_value().then_some(if self.is_vgpr() { Bank::Vector } else { Bank::Scalar })
    }

    #[inline]
    pub fn is_vgpr(self) -> bool {
        self.has_any(IN_VGPRS)
    }

    #[inline]
    pub fn is_sgpr(self) -> bool {
        self.has_any(IN_SGPRS)
    }

    /// Whether it is a register outside SSA, which several instructions may write.
    #[inline]
    pub fn is_mutable(self) -> bool {
        self.has_any(IS_MUTABLE)
    }

    pub fn has_modifier(self) -> bool {
        self.0 & (NEGATE | ABSOLUTE) != 0
    }

    #[must_use]
    pub fn without_modifiers(self) -> Self {
        Self(self.0 & !(NEGATE | ABSOLUTE))
    }

    /// The source field of a constant that needs no literal.
    pub fn inline_code(self) -> Option<u32> {
        let floats: &[u32] = match self.kind() {
            Kind::Undefined => return Some(ZERO_CODE),
            Kind::Constant | Kind::Half if self.value() <= 64 => return Some(ZERO_CODE + self.value()),
            Kind::Constant if !self.value() < 16 => return Some(MINUS_ONE_CODE + !self.value()),
            Kind::Constant if self.size() == 1 => &INLINE_SINGLES,
            Kind::Half => &INLINE_HALVES,
            Kind::Double => &INLINE_DOUBLES,
            _ => return None,
        };
        floats.iter().position(|&bits| bits == self.value()).map(|index| FIRST_FLOAT_CODE + index as u32)
    }

    /// Whether its bits are known once the program is linked.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.has_any(IS_CONSTANT)
    }

    /// Whether it takes a dword after the instruction.
    #[inline]
    pub fn is_literal(self) -> bool {
        self.is_constant() && self.inline_code().is_none()
    }

    /// The numbers of its registers, or its places among the values.
    #[inline]
    pub fn numbers(self) -> Range<usize> {
        self.value() as usize..self.value() as usize + usize::from(self.size())
    }

    fn is_numbered(self) -> bool {
        self.has_any(IN_SGPRS | IN_VGPRS)
    }

    #[must_use]
    pub fn slice(self, first: u8, size: u8) -> Self {
        if self.is_numbered() {
            return self.without_modifiers().with_value(self.value() + u32::from(first)).with_size(size);
        }
        match self.kind() {
            Kind::Constant if first > 0 => Self::constant((self.value() as i32 >> 31) as u32),
            Kind::Half => Self::constant(self.value()),
            Kind::Double if size == 1 => Self::constant(if first == 0 { 0 } else { self.value() }),
            kind => Self::new(kind, self.value(), size),
        }
    }

    #[must_use]
    pub fn dword(self, index: u8) -> Self {
        self.slice(index, 1)
    }

    /// Of registers, or of values that are in no list.
    pub fn overlaps(self, other: Self) -> bool {
        let ends_after = |a: Self, b: Self| a.value() + u32::from(a.size()) > b.value();
        self.has_kind_of(other) && self.is_numbered() && ends_after(self, other) && ends_after(other, self)
    }
}
