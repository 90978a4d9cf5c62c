//! Machine IR: instructions in one flat list, in SSA form until their registers are allocated.
//!
//! A vector register is written only in the active lanes, so vector values flow along the paths that one lane takes:
//! the `LANE_EDGE`s. Scalars flow along the wave's branches, which `exec-masks` adds.

mod bank;
mod inst;
mod operand;
mod parse;
mod print;
mod validate;
mod values;

use std::ops::Range;
use std::sync::Arc;

use lgc::Bytes;
use lgc::ir::{Block, Symbol};

pub use self::bank::{Bank, PerBank};
pub use self::inst::{Detail, Flags, Inst};
pub use self::operand::{Kind, Operand, Part};
pub use self::parse::parse;
pub use self::validate::validate;
pub use self::values::{ValueId, Values};

/// How far a program has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// It says only where each lane goes.
    #[default]
    Lanes,
    /// It has the wave's branches and exec masks too.
    Wave,
    /// It has registers in place of values.
    Allocated,
    /// It has no phis, parallel copies or reserved registers.
    Lowered,
}

/// A block's place in the [flow](crate::flow), which `exec-masks` needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockInfo {
    pub parent: Block,
    /// Lanes may be waiting for it.
    pub gathers: bool,
}

/// The reserved scalar registers. Each is absent until something needs it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Roles {
    pub scratch_descriptor: Operand,
    /// The lanes that are not helpers and have not been killed.
    pub live_lanes: Operand,
    /// A pair for what one instruction is expanded to.
    pub temporary: Operand,
}

#[derive(Default)]
pub struct Program {
    pub phase: Phase,
    pub insts: Vec<Inst>,
    pub values: Values,
    pub blocks: Vec<BlockInfo>,
    pub symbols: Vec<Symbol>,
    pub data: Vec<Arc<[u8]>>,
    /// How many registers are kept out of allocation.
    pub reserved: PerBank<u32>,
    pub roles: Roles,
    /// How many registers it uses, once they are allocated.
    pub registers: PerBank<u32>,
    /// For each lane.
    pub scratch_size: Bytes,
}

impl Program {
    pub const TEMPORARY_SGPRS: u8 = 2;

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockInfo::default());
        Block(self.blocks.len() as u32 - 1)
    }

    /// Registers for the whole shader, in every lane.
    pub fn reserve(&mut self, bank: Bank, size: u8) -> Operand {
        let first = self.reserved[bank].next_multiple_of(bank.alignment(size));
        self.reserved[bank] = first + u32::from(size);
        Operand::new(Kind::reserved(bank), first, size)
    }

    pub fn temporary(&mut self) -> Operand {
        if !self.roles.temporary.is_some() {
            self.roles.temporary = self.reserve(Bank::Scalar, Self::TEMPORARY_SGPRS);
        }
        self.roles.temporary
    }

    /// Each block's instructions, its label included, in order.
    pub fn block_ranges(&self) -> Vec<(Block, Range<usize>)> {
        let mut ranges: Vec<(Block, Range<usize>)> = Vec::with_capacity(self.blocks.len());
        for (index, inst) in self.insts.iter().enumerate() {
            if let Some(block) = inst.label() {
                if let Some((_, last)) = ranges.last_mut() {
                    last.end = index;
                }
                ranges.push((block, index..self.insts.len()));
            }
        }
        ranges
    }

    /// Takes out the instructions at these ascending indices.
    pub fn remove(&mut self, indices: &[usize]) {
        for (earlier, &index) in indices.iter().enumerate() {
            let end = indices.get(earlier + 1).copied().unwrap_or(self.insts.len());
            self.insts.copy_within(index + 1..end, index - earlier);
        }
        self.insts.truncate(self.insts.len() - indices.len());
    }

    /// Puts each instruction before the one at its index. Those ascend, and may be the end.
    pub fn insert(&mut self, additions: &[(usize, Inst)]) {
        let mut end = self.insts.len();
        self.insts.extend(additions.iter().map(|(_, inst)| inst));
        for (earlier, (index, inst)) in additions.iter().enumerate().rev() {
            self.insts.copy_within(*index..end, index + earlier + 1);
            (self.insts[index + earlier], end) = (*inst, *index);
        }
    }

    /// For each value.
    pub fn count_uses(&self) -> Vec<u32> {
        let mut uses = vec![0; self.values.count()];
        for inst in &self.insts {
            inst.for_each_use(&self.values, |value| uses[value as usize] += 1);
        }
        uses
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LENGTH: u32 = 5;

    fn numbered(numbers: impl IntoIterator<Item = u32>) -> Vec<Inst> {
        numbers.into_iter().map(|number| Inst::start_of(Block(number))).collect()
    }

    #[test]
    fn any_set_of_instructions_is_removed_and_put_back() {
        for set in 0..1u32 << LENGTH {
            let (gone, kept): (Vec<_>, Vec<_>) = (0..LENGTH).partition(|number| set >> number & 1 == 1);
            let indices: Vec<_> = gone.iter().map(|&number| number as usize).collect();
            let mut program = Program { insts: numbered(0..LENGTH), ..Program::default() };
            program.remove(&indices);
            assert_eq!(program.insts, numbered(kept));

            let gaps = indices.iter().enumerate().map(|(earlier, index)| index - earlier);
            program.insert(&gaps.zip(numbered(gone)).collect::<Vec<_>>());
            assert_eq!(program.insts, numbered(0..LENGTH));
        }
    }
}
