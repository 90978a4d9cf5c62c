//! Machine instructions in one flat list.
//!
//! Until allocation, a register number names one virtual dword, and a wider operand names neighbours in a tuple.
//! Most dwords are written once, but phis, lane masks and tied operands are not.

use std::ops::Range;

use lgc::Bytes;
use lgc::ir::{Block, Symbol};

use super::opcode::{COPY, LABEL, Opcode, UNDEFINED};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    Scalar,
    Vector,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    None,
    Register(Bank),
    /// A scalar register that is never allocated, by its hardware number.
    Special,
    /// Any value will do.
    Undefined,
    /// Sign-extended if the operand is two dwords.
    Constant,
    /// A constant that an instruction reads as a 16-bit float.
    Half,
    /// The high dword of a 64-bit float that the hardware has a code for.
    Double,
    /// An index into [`Program::symbols`].
    Relocation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operand {
    pub kind: Kind,
    /// In dwords.
    pub size: u8,
    pub negate: bool,
    pub absolute: bool,
    pub value: u32,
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
    pub const NO_LANES: Self = Self::new(Kind::Constant, 0, 2);
    pub const ALL_LANES: Self = Self::new(Kind::Constant, u32::MAX, 2);
    /// Only allocated code has it.
    pub const VCC: Self = Self::new(Kind::Register(Bank::Scalar), 106, 2);

    pub const fn new(kind: Kind, value: u32, size: u8) -> Self {
        Self { kind, size, negate: false, absolute: false, value }
    }

    pub const fn constant(bits: u32) -> Self {
        Self::new(Kind::Constant, bits, 1)
    }

    pub fn is_some(self) -> bool {
        self.kind != Kind::None
    }

    pub fn bank(self) -> Option<Bank> {
        if let Kind::Register(bank) = self.kind { Some(bank) } else { None }
    }

    pub fn is_vgpr(self) -> bool {
        self.kind == Kind::Register(Bank::Vector)
    }

    pub fn is_sgpr(self) -> bool {
        matches!(self.kind, Kind::Register(Bank::Scalar) | Kind::Special)
    }

    pub fn has_modifier(self) -> bool {
        self.negate || self.absolute
    }

    #[must_use]
    pub fn without_modifiers(self) -> Self {
        Self { negate: false, absolute: false, ..self }
    }

    /// The source field of a constant that needs no literal.
    pub fn inline_code(self) -> Option<u32> {
        let floats: &[u32] = match self.kind {
            Kind::Undefined => return Some(ZERO_CODE),
            Kind::Constant | Kind::Half if self.value <= 64 => return Some(ZERO_CODE + self.value),
            Kind::Constant if !self.value < 16 => return Some(MINUS_ONE_CODE + !self.value),
            Kind::Constant if self.size == 1 => &INLINE_SINGLES,
            Kind::Half => &INLINE_HALVES,
            Kind::Double => &INLINE_DOUBLES,
            _ => return None,
        };
        floats.iter().position(|&bits| bits == self.value).map(|index| FIRST_FLOAT_CODE + index as u32)
    }

    /// Whether it takes a dword after the instruction.
    pub fn is_literal(self) -> bool {
        matches!(self.kind, Kind::Constant | Kind::Half | Kind::Double | Kind::Relocation)
            && self.inline_code().is_none()
    }

    /// The registers that it names, if they are the allocator's.
    pub fn dwords(self) -> Range<usize> {
        let size = if self.bank().is_some() { self.size.into() } else { 0 };
        self.value as usize..self.value as usize + size
    }

    #[inline]
    fn for_each_dword(self, visit: impl FnMut(usize)) {
        if self.bank().is_some() {
            self.dwords().for_each(visit);
        }
    }

    #[must_use]
    pub fn slice(self, first: u8, size: u8) -> Self {
        match self.kind {
            Kind::Register(_) | Kind::Special => Self::new(self.kind, self.value + u32::from(first), size),
            Kind::Constant if first > 0 => Self::constant((self.value as i32 >> 31) as u32),
            Kind::Half => Self::constant(self.value),
            Kind::Double if size == 1 => Self::constant(if first == 0 { 0 } else { self.value }),
            kind => Self::new(kind, self.value, size),
        }
    }

    #[must_use]
    pub fn dword(self, index: u8) -> Self {
        self.slice(index, 1)
    }

    pub fn overlaps(self, other: Self) -> bool {
        let ends_after = |a: Self, b: Self| a.value + u32::from(a.size) > b.value;
        self.kind == other.kind
            && matches!(self.kind, Kind::Register(_) | Kind::Special)
            && ends_after(self, other)
            && ends_after(other, self)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// It stays, and stays in order, even if nothing uses its result.
        const EFFECT = 1;
        /// The next instruction reads the SCC that this one writes, so nothing that writes SCC may come between them.
        const FEEDS_NEXT = 1 << 1;
        /// A load of memory that nothing writes.
        const INVARIANT = 1 << 2;
        /// It reads other lanes, so it must run with the exec mask that it was selected under.
        const CROSS_LANE = 1 << 3;
        /// A write of exec that only turns helper lanes off.
        const LEAVES_WHOLE_QUAD = 1 << 4;
        /// A branch that only saves time, unless what it jumps over is unsafe with no lanes.
        const SKIP = 1 << 5;
        /// Its result must not share a register with an operand.
        const EARLY_CLOBBER = 1 << 6;
        /// The immediate is the control dword.
        const DPP = 1 << 7;
        // The rest are bits of the encodings.
        const CLAMP = 1 << 8;
        const GLC = 1 << 9;
        const SLC = 1 << 10;
        const OFFEN = 1 << 11;
        const IDXEN = 1 << 12;
        const TFE = 1 << 13;
        const D16 = 1 << 14;
        const UNORM = 1 << 15;
        const ARRAY = 1 << 16;
        const DONE = 1 << 17;
        const COMPRESSED = 1 << 18;
        const VALID_MASK = 1 << 19;
    }
}

impl Flags {
    #[must_use]
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}

/// The operands of the memory formats are:
///
/// | Format | Sources | Immediate |
/// |---|---|---|
/// | `Smem` | base, offset | offset |
/// | `Ds` | address, data, data | offsets |
/// | `Mubuf`, `Mtbuf` | address, descriptor, scalar offset, data | offset and formats, as in the first dword |
/// | `Global` | address, scalar base, none, data | offset |
/// | `Mimg` | address, image, sampler, data | channel mask |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Opcode,
    pub flags: Flags,
    pub immediate: u32,
    pub defs: [Operand; 2],
    pub sources: [Operand; 4],
}

impl Inst {
    #[inline]
    pub fn new(op: Opcode, def: Operand, sources: &[Operand]) -> Self {
        let sources = std::array::from_fn(|index| sources.get(index).copied().unwrap_or(Operand::NONE));
        Self { op, flags: Flags::empty(), immediate: 0, defs: [def, Operand::NONE], sources }
    }

    /// An instruction with no operands but its immediate.
    pub fn control(op: Opcode, immediate: u32) -> Self {
        Self { immediate, ..Self::new(op, Operand::NONE, &[]) }
    }

    /// Of one dword.
    pub fn copy(to: Operand, from: Operand) -> Self {
        if from.kind == Kind::Undefined { Self::new(UNDEFINED, to, &[]) } else { Self::new(COPY, to, &[from]) }
    }

    #[must_use]
    pub fn with(self, flags: Flags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    #[must_use]
    pub fn immediate(self, immediate: u32) -> Self {
        Self { immediate, ..self }
    }

    #[must_use]
    pub fn also_writing(self, second: Operand) -> Self {
        Self { defs: [self.defs[0], second], ..self }
    }

    pub fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn writes_special(&self) -> bool {
        self.defs.iter().any(|def| def.kind == Kind::Special)
    }

    #[inline]
    pub fn for_each_use(&self, mut visit: impl FnMut(usize)) {
        self.sources.iter().for_each(|source| source.for_each_dword(&mut visit));
    }

    #[inline]
    pub fn for_each_def(&self, mut visit: impl FnMut(usize)) {
        self.defs.iter().for_each(|def| def.for_each_dword(&mut visit));
    }

    /// The block that it starts.
    pub fn label(&self) -> Option<Block> {
        (self.op == LABEL).then_some(Block(self.immediate))
    }

    pub fn branch_target(&self) -> Option<Block> {
        self.op.is_branch().then_some(Block(self.immediate))
    }
}

/// What the allocator must know about a tuple.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    None,
    /// A lane mask whose instructions are shorter if it is in VCC.
    PrefersVcc,
    /// It starts at register 0 of its bank.
    Arguments,
    /// Inactive lanes are written too, so it shares its registers with nothing.
    WholeWave,
    /// Spill code needs it, or an instruction both reads and writes it.
    Unspillable,
}

/// The tuple that a virtual dword belongs to.
#[derive(Clone, Copy, Debug)]
pub struct Tuple {
    pub first: u32,
    pub size: u8,
    pub bank: Bank,
    pub constraint: Constraint,
}

impl Tuple {
    pub fn dwords(self) -> Range<usize> {
        self.first as usize..self.first as usize + usize::from(self.size)
    }
}

/// What the first register of a tuple must be a multiple of.
pub fn alignment(bank: Bank, size: u8) -> u32 {
    if bank == Bank::Scalar { u32::from(size).next_power_of_two().min(4) } else { 1 }
}

#[derive(Default)]
pub struct Program {
    pub insts: Vec<Inst>,
    /// For each virtual dword.
    pub tuples: Vec<Tuple>,
    pub block_count: u32,
    /// The paths that one lane can take. The wave's own follow from its branches.
    pub lane_edges: Vec<(Block, Block)>,
    pub symbols: Vec<Symbol>,
    pub scalar_arguments: Operand,
    /// Absent until something needs it.
    pub scratch_descriptor: Operand,
    /// For each lane.
    pub scratch_size: Bytes,
}

impl Program {
    pub fn register(&mut self, bank: Bank, size: u8, constraint: Constraint) -> Operand {
        let first = self.tuples.len() as u32;
        self.tuples.extend(std::iter::repeat_n(Tuple { first, size, bank, constraint }, size.into()));
        Operand::new(Kind::Register(bank), first, size)
    }

    pub fn new_block(&mut self) -> Block {
        self.block_count += 1;
        Block(self.block_count - 1)
    }

    /// With XNACK, a load that faults is run again, and must then find its operands as they were.
    pub fn protect_operands_of_loads(&mut self) {
        self.insts
            .iter_mut()
            .filter(|inst| inst.op.format.is_memory())
            .for_each(|inst| inst.flags |= Flags::EARLY_CLOBBER);
    }

    /// Each block's instructions, its label included, in order.
    pub fn blocks(&self) -> impl Iterator<Item = (Block, Range<usize>)> {
        let mut end = 0;
        self.insts.chunk_by(|_, next| next.op != LABEL).map(move |insts| {
            end += insts.len();
            (Block(insts[0].immediate), end - insts.len()..end)
        })
    }
}
