//! The state of one bank's registers, and the moves that change it before an instruction.

use smallvec::SmallVec;

use super::bits::Registers;
use super::hints::Time;
use crate::native::mir::ValueId;

const NOTHING: ValueId = ValueId::MAX;

/// A register is kept from values that would still hold it at `from`. The claim lapses after `until`.
#[derive(Clone, Copy)]
pub struct Claim {
    pub from: Time,
    pub until: Time,
}

#[derive(Clone, Copy)]
struct Register {
    /// `NOTHING` unless it is taken.
    occupant: ValueId,
    /// What was last written to it. A value that has moved away can come back for free while this is the same.
    content: ValueId,
    claim: Claim,
}

impl Register {
    const EMPTY: Self = Self { occupant: NOTHING, content: NOTHING, claim: Claim { from: 0, until: 0 } };
}

pub struct File {
    /// Those below the target.
    registers: Vec<Register>,
    pub taken: Registers,
    /// Those that cost no wave. Others are used only if there is no other way, up to the limit.
    pub allowed: Registers,
    pub target: u32,
    pub limit: u32,
    /// What the current instruction needs to stay as it is.
    pub locked: Registers,
    /// How many have been used.
    pub used: u32,
    /// The values that have moved for the current instruction, and where each was.
    pub moved: SmallVec<[(ValueId, u32); 8]>,
}

impl File {
    pub fn new(target: u32, limit: u32) -> Self {
        let (taken, locked, allowed) = (Registers::default(), Registers::default(), Registers::below(target));
        Self {
            registers: vec![Register::EMPTY; target as usize],
            taken,
            allowed,
            target,
            limit,
            locked,
            used: 0,
            moved: SmallVec::new(),
        }
    }

    /// Allows one more register, if there is one.
    pub fn grow(&mut self) -> bool {
        self.target = self.limit.min(self.target + 1);
        self.registers.resize(self.target as usize, Register::EMPTY);
        std::mem::replace(&mut self.allowed, Registers::below(self.target)) != self.allowed
    }

    #[inline]
    pub fn free(&self) -> Registers {
        self.allowed - self.taken
    }

    #[inline]
    pub fn occupant(&self, register: u32) -> Option<ValueId> {
        self.registers.get(register as usize).map(|register| register.occupant).filter(|&value| value != NOTHING)
    }

    #[inline]
    pub fn occupy(&mut self, register: u32, value: ValueId) {
        self.registers[register as usize].occupant = value;
        self.taken.insert(register);
        self.used = self.used.max(register + 1);
    }

    #[inline]
    pub fn vacate(&mut self, register: u32) {
        self.registers[register as usize].occupant = NOTHING;
        self.taken.remove(register);
    }

    /// Says whether that changes it.
    #[inline]
    pub fn write(&mut self, register: u32, value: ValueId) -> bool {
        std::mem::replace(&mut self.registers[register as usize].content, value) != value
    }

    pub fn holds(&self, register: u32, value: ValueId) -> bool {
        self.registers[register as usize].content == value
    }

    pub fn forget_content(&mut self, register: u32) {
        self.write(register, NOTHING);
    }

    /// Leaves only what the occupants are known to have written.
    pub fn forget_old_contents(&mut self) {
        for register in self.registers[..self.used as usize].iter_mut().filter(|register| register.occupant == NOTHING)
        {
            register.content = NOTHING;
        }
    }

    pub fn claim(&mut self, register: u32, claim: Claim) {
        if let Some(register) = self.registers.get_mut(register as usize) {
            register.claim = claim;
        }
    }

    /// Whether a value that lives from `now` to `end` would be in the way of another.
    #[inline]
    pub fn is_claimed(&self, register: u32, now: Time, end: Time) -> bool {
        let Claim { from, until } = self.registers[register as usize].claim;
        now < until && from < end
    }
}
