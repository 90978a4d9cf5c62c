//! One machine instruction.

use lgc::Bytes;
use lgc::ir::{Attribute, Block, DataId, Dpp, Place};

use super::{Kind, Operand, Part, ValueId, Values};
use crate::native::opcode::*;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// It stays, and stays in order, even if nothing uses its result.
        const EFFECT = 1;
        /// A load of memory that nothing writes.
        const INVARIANT = 1 << 1;
        /// A load whose address is valid even where the shader would not have run it.
        const SPECULABLE = 1 << 2;
        /// It reads other lanes, so it must run with the exec mask that it was selected under.
        const CROSS_LANE = 1 << 3;
        /// Helper lanes must compute its operands.
        const DERIVATIVES = 1 << 4;
        /// Helper lanes must not run it. `whole-quad-mode` leaves this only where they are active.
        const NO_HELPERS = 1 << 5;
        /// A write of exec that only turns helper lanes off.
        const LEAVES_WHOLE_QUAD = 1 << 6;
        /// A branch that only saves time, unless what it jumps over is unsafe with no lanes.
        const SKIP = 1 << 7;
        /// Its result must not share a register with an operand.
        const EARLY_CLOBBER = 1 << 8;
        /// Its result takes the registers of its data operand, whose values nothing else uses.
        const TIED = 1 << 9;
        /// It stays in its block: its result is a private copy for one instruction there.
        const LOCAL = 1 << 10;
        /// It changes its first operand: a mask that collects lanes on their way to a block.
        const IN_PLACE = 1 << 11;
        /// It takes the lanes for which its condition is clear.
        const INVERTED = 1 << 12;
        /// The copies of this edge would overwrite what the other one needs, so they are for its own lanes only.
        const GUARDED = 1 << 13;
        // The rest are bits of the encodings.
        const CLAMP = 1 << 14;
        const GLC = 1 << 15;
        const SLC = 1 << 16;
        const OFFEN = 1 << 17;
        const IDXEN = 1 << 18;
        const TFE = 1 << 19;
        const D16 = 1 << 20;
        const UNORM = 1 << 21;
        const ARRAY = 1 << 22;
        const DONE = 1 << 23;
        const COMPRESSED = 1 << 24;
        const VALID_MASK = 1 << 25;
    }
}

impl Flags {
    #[must_use]
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}

/// What an instruction has beside its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    None,
    /// The one that it starts, or leads to.
    Block(Block),
    /// The first value of the phi that it is an input of.
    Phi(ValueId),
    Offset(Bytes),
    /// Of the two elements of an LDS pair, counted in elements.
    Offsets(u8, u8),
    /// The offset in bytes, `BUF_DATA_FORMAT` and `BUF_NUM_FORMAT`.
    Typed {
        offset: u16,
        data: u8,
        number: u8,
    },
    /// A bit for each channel of an image.
    Channels(u8),
    /// The first operand comes from another lane, in the rows of 16 lanes that `rows` has a bit for. A lane whose source
    /// is inactive or out of range reads zero or is not written.
    Dpp {
        pattern: Dpp,
        rows: u8,
        reads_zero: bool,
    },
    /// The pattern of `ds_swizzle_b32`.
    Swizzle(u16),
    Attribute(Attribute),
    /// The `tgt` and `en` fields.
    Export {
        target: u8,
        channels: u8,
    },
    Data(DataId),
    /// What `s_waitcnt` lets stay in flight.
    Counts {
        vector_memory: u8,
        lds_and_scalar: u8,
        exports: u8,
    },
    /// The 16 bits of a scalar instruction: a constant, a message, wait states less one, or a field of a register.
    Immediate(u16),
    /// Where a spilled value is.
    Slot(u32),
}

/// The operands of the memory formats are:
///
/// | Format | Sources |
/// |---|---|
/// | `Smem` | base, offset |
/// | `Ds` | address, data, data |
/// | `Mubuf`, `Mtbuf` | address, descriptor, scalar offset, data |
/// | `Global` | address, scalar base, none, data |
/// | `Mimg` | address, image, sampler, data |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Opcode,
    pub flags: Flags,
    pub detail: Detail,
    /// The second is a carry, exec or SCC.
    pub defs: [Operand; 2],
    pub sources: [Operand; 4],
    /// Of the sources of a vector instruction.
    pub parts: [Part; 3],
    pub place: Place,
}

impl Inst {
    /// Which source holds what a vector memory instruction stores.
    pub const DATA: usize = 3;
    /// Which source holds a lane mask or SCC, in a select or a sum with a carry.
    pub const CONDITION: usize = 2;
    /// Which source a multiply-add adds.
    pub const ADDEND: usize = 2;

    #[inline]
    pub fn new(op: Opcode, def: Operand, sources: &[Operand]) -> Self {
        Self {
            op,
            flags: Flags::empty(),
            detail: Detail::None,
            defs: [def, Operand::NONE],
            sources: std::array::from_fn(|index| sources.get(index).copied().unwrap_or(Operand::NONE)),
            parts: [Part::WHOLE; 3],
            place: Place::NONE,
        }
    }

    /// An instruction with no operands.
    pub fn bare(op: Opcode) -> Self {
        Self::new(op, Operand::NONE, &[])
    }

    pub fn start_of(block: Block) -> Self {
        Self::bare(LABEL).detail(Detail::Block(block))
    }

    pub fn branch(op: Opcode, target: Block) -> Self {
        let condition = if op.reads_scc() { Operand::SCC } else { Operand::NONE };
        Self::new(op, Operand::NONE, &[condition]).detail(Detail::Block(target))
    }

    /// `condition` is absent if all lanes take it.
    pub fn lane_edge(target: Block, condition: Operand, is_inverted: bool) -> Self {
        let edge = Self::new(LANE_EDGE, Operand::NONE, &[condition]);
        edge.detail(Detail::Block(target)).with(Flags::INVERTED.when(is_inverted))
    }

    /// Of one dword.
    pub fn copy(to: Operand, from: Operand) -> Self {
        if from.is(Kind::Undefined) { Self::new(UNDEFINED, to, &[]) } else { Self::new(COPY, to, &[from]) }
    }

    #[must_use]
    pub fn with(self, flags: Flags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    #[must_use]
    pub fn detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    #[must_use]
    pub fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    #[must_use]
    pub fn also_writing(self, second: Operand) -> Self {
        Self { defs: [self.def(), second], ..self }
    }

    /// Its main result.
    #[inline]
    pub fn def(&self) -> Operand {
        let [def, _] = self.defs;
        def
    }

    #[inline]
    pub fn second_def(&self) -> Operand {
        let [_, second] = self.defs;
        second
    }

    #[inline]
    pub fn first_source(&self) -> Operand {
        let [first, ..] = self.sources;
        first
    }

    #[inline]
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn is_dpp(&self) -> bool {
        matches!(self.detail, Detail::Dpp { .. })
    }

    /// Whether it writes exec or m0.
    #[inline]
    pub fn writes_special(&self) -> bool {
        let is_special = |def: Operand| def.is(Kind::Special) && def != Operand::SCC;
        is_special(self.def()) || is_special(self.second_def())
    }

    /// Whether a later instruction reads the SCC that it sets. Only those that keep SCC may come between.
    #[inline]
    pub fn defines_scc(&self) -> bool {
        self.second_def() == Operand::SCC
    }

    #[inline]
    pub fn uses_scc(&self) -> bool {
        self.first_source() == Operand::SCC || self.sources[Self::CONDITION] == Operand::SCC
    }

    #[inline]
    pub fn for_each_use(&self, values: &Values, mut visit: impl FnMut(ValueId)) {
        for &source in &self.sources {
            values.for_each(source, &mut visit);
        }
    }

    /// A result is never a list.
    #[inline]
    pub fn for_each_def(&self, mut visit: impl FnMut(ValueId)) {
        for &def in &self.defs {
            Values::for_each_defined(def, &mut visit);
        }
    }

    /// The block that it starts.
    #[inline]
    pub fn label(&self) -> Option<Block> {
        self.block().filter(|_| self.op == LABEL)
    }

    #[inline]
    pub fn branch_target(&self) -> Option<Block> {
        self.block().filter(|_| self.op.format == Format::Sopp)
    }

    #[inline]
    pub fn lane_target(&self) -> Option<Block> {
        self.block().filter(|_| self.op == LANE_EDGE)
    }

    #[inline]
    pub fn block(&self) -> Option<Block> {
        if let Detail::Block(block) = self.detail { Some(block) } else { None }
    }

    /// The values that a phi's input goes to.
    #[inline]
    pub fn phi(&self, values: &Values) -> Option<Operand> {
        let Detail::Phi(first) = self.detail else { return None };
        Some(values.operand(first).with_size(self.first_source().size()))
    }

    /// Whether it is a part of the edges that end a block.
    #[inline]
    pub fn is_in_edge(&self) -> bool {
        matches!(self.op, PHI_INPUT | LANE_EDGE) || self.op.is_branch()
    }
}
