//! The decorations that affect code, found by their target.

use lgc::{Error, Result};
use spirv::{Decoration, Op};

use crate::Id;
use crate::binary::Instruction;

/// Groups multiply decorations, so a small module can ask for very many.
const MAX_DECORATIONS: usize = 1 << 22;

/// An id, or a member of the struct type that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Target {
    pub id: Id,
    pub member: Option<u32>,
}

impl Target {
    pub fn member(id: Id, member: u32) -> Self {
        Self { id, member: Some(member) }
    }

    /// One number, which is quicker to sort and to search for.
    fn key(self) -> u64 {
        lgc::ir::sort_key(self.id, self.member.map_or(0, |member| member.saturating_add(1)))
    }
}

impl From<Id> for Target {
    fn from(id: Id) -> Self {
        Self { id, member: None }
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    /// Its [key](Target::key).
    target: u64,
    decoration: Decoration,
    operand: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DecorationTable {
    /// Sorted by target once the module is read.
    entries: Vec<Entry>,
    /// Each group with a target that it is applied to.
    groups: Vec<(Id, Target)>,
    pub any_non_uniform: bool,
    pub any_invariant: bool,
    /// Whether any instruction has float flags of its own.
    pub any_float_flags: bool,
}

/// Those of one target.
#[derive(Clone, Copy)]
pub(crate) struct Decorations<'m>(&'m [Entry]);

impl Decorations<'_> {
    /// The decoration's first operand, or 0 if it takes none.
    pub fn get(self, decoration: Decoration) -> Option<u32> {
        self.0.iter().find(|entry| entry.decoration == decoration).map(|entry| entry.operand)
    }

    pub fn has(self, decoration: Decoration) -> bool {
        self.get(decoration).is_some()
    }
}

impl DecorationTable {
    pub fn with_capacity(decorations: usize) -> Self {
        Self { entries: Vec::with_capacity(decorations), ..Self::default() }
    }

    pub fn add(&mut self, inst: Instruction<'_>) -> Result<()> {
        let id = inst.word(0)?;
        match inst.op {
            Op::Decorate => self.push(id.into(), inst.word(1)?, inst.rest(2)),
            Op::MemberDecorate => self.push(Target::member(id, inst.word(1)?), inst.word(2)?, inst.rest(3)),
            Op::GroupDecorate => self.groups.extend(inst.rest(1).iter().map(|&target| (id, target.into()))),
            _ => self.groups.extend(inst.rest(1).chunks_exact(2).map(|pair| (id, Target::member(pair[0], pair[1])))),
        }
        Ok(())
    }

    fn push(&mut self, target: Target, decoration: u32, operands: &[u32]) {
        let Some(decoration) = Decoration::from_u32(decoration) else { return };
        match decoration {
            Decoration::RelaxedPrecision => return,
            Decoration::NonUniform => return self.any_non_uniform = true,
            Decoration::Invariant => return self.any_invariant = true,
            Decoration::NoContraction | Decoration::FPFastMathMode => self.any_float_flags = true,
            _ => {}
        }
        self.entries.push(Entry {
            target: target.key(),
            decoration,
            operand: operands.first().copied().unwrap_or_default(),
        });
    }

    /// Applies the groups, and makes the table ready for look-ups.
    pub fn finish(&mut self) -> Result<()> {
        self.sort();
        let mut copies = Vec::new();
        for &(group, target) in &self.groups {
            copies.extend(self.of(group).0.iter().map(|&entry| Entry { target: target.key(), ..entry }));
            if copies.len() > MAX_DECORATIONS {
                return Err(Error::limit(format_args!("groups apply more than {MAX_DECORATIONS} decorations")));
            }
        }
        if !copies.is_empty() {
            self.entries.append(&mut copies);
            self.sort();
        }
        Ok(())
    }

    fn sort(&mut self) {
        self.entries.sort_by_key(|entry| (entry.target, entry.decoration));
        self.entries.dedup_by_key(|entry| (entry.target, entry.decoration));
    }

    pub fn of(&self, target: impl Into<Target>) -> Decorations<'_> {
        let target = target.into().key();
        let rest = &self.entries[self.entries.partition_point(|entry| entry.target < target)..];
        Decorations(&rest[..rest.iter().take_while(|entry| entry.target == target).count()])
    }
}
