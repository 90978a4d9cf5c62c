//! Adds instructions, and moves the operands that an encoding cannot take to where it can. It knows nothing of the IR.

use lgc::ir::{Block, Place};
use smallvec::SmallVec;

use crate::native::mir::{Bank, Flags, Inst, Kind, Operand, Program, ValueId};
use crate::native::opcode::*;

pub type Dwords = SmallVec<[Operand; 16]>;

/// How many instructions later a copy is still used again. Any longer, and its register costs more than a new copy.
const VECTOR_COPY_LIFETIME: usize = 48;
const SCALAR_COPY_LIFETIME: usize = 160;
const REMEMBERED_COPIES: usize = 12;

#[derive(Clone, Copy, Default)]
struct Copy {
    from: Operand,
    to: Operand,
    last_use: usize,
}

#[derive(Default)]
pub struct Emitter {
    pub program: Program,
    /// Given to each instruction.
    pub place: Place,
    /// The latest copies of constants and scalars in this block.
    copies: [Copy; REMEMBERED_COPIES],
    /// The first value of this block that is no argument.
    first_local: ValueId,
}

impl Emitter {
    pub fn new(program: Program) -> Self {
        Self { program, ..Self::default() }
    }

    pub fn start_block(&mut self, block: Block) {
        self.push(Inst::start_of(block));
        self.forget_copies();
    }

    pub fn forget_copies(&mut self) {
        self.copies = Default::default();
        self.first_local = self.program.values.count() as ValueId;
    }

    /// Gives its first result.
    #[inline]
    pub fn push(&mut self, mut inst: Inst) -> Operand {
        let mut lists = 0;
        for source in &mut inst.sources {
            if source.is_one_value() {
                *source = source.with_value(self.program.values.of(*source)[0]);
            } else {
                lists += u32::from(source.is_value());
            }
        }
        if lists > 1 {
            self.separate_lists(&mut inst);
        }
        inst.place = self.place;
        self.program.insts.push(inst);
        inst.def()
    }

    /// A value is in one register, so it can have only one place in the lists of an instruction.
    #[cold]
    fn separate_lists(&mut self, inst: &mut Inst) {
        for index in 1..inst.sources.len() {
            let (source, values) = (inst.sources[index], &self.program.values);
            let earlier = inst.sources[..index].iter().filter(|it| it.size() > 1).map(|&it| values.of(it));
            let own = values.of(source);
            let clashes = earlier.filter(|&list| list != own).any(|list| list.iter().any(|value| own.contains(value)));
            if let Some(bank) = source.value_bank().filter(|_| clashes && source.size() > 1) {
                inst.sources[index] = source.with_value(self.copy_to(bank, source.without_modifiers()).value());
            }
        }
    }

    pub fn value(&mut self, bank: Bank, size: u8) -> Operand {
        self.program.values.add(bank, size)
    }

    pub fn mask(&mut self) -> Operand {
        self.value(Bank::Scalar, 2)
    }

    pub fn set_exec(&mut self, source: Operand) {
        self.push(Inst::new(S_MOV_B64, Operand::EXEC, &[source]));
    }

    pub fn copy(&mut self, to: Operand, from: Operand) {
        for index in 0..to.size() {
            self.push(Inst::copy(to.dword(index), from.dword(index)));
        }
    }

    pub fn copy_to(&mut self, bank: Bank, from: Operand) -> Operand {
        let to = self.value(bank, from.size());
        self.copy(to, from);
        to
    }

    /// These dwords as one operand. Only those that are elsewhere, or there already, are copied.
    pub fn list(&mut self, bank: Bank, dwords: &[Operand]) -> Operand {
        let mut members = SmallVec::<[ValueId; 16]>::new();
        for &dword in dwords {
            // Moving a scalar from its home and back would cost more than a copy, which can also leave a loop.
            let is_usable =
                |value: &ValueId| !members.contains(value) && (bank == Bank::Vector || *value >= self.first_local);
            let member = match *self.program.values.of(dword) {
                [value] if dword.bank() == Some(bank) && is_usable(&value) => value,
                _ => self.copy_to(bank, dword.dword(0)).value(),
            };
            members.push(member);
        }
        self.program.values.list(bank, &members)
    }

    /// The same in VGPRs, where a single dword may share its copy.
    pub fn vgprs(&mut self, dwords: &[Operand]) -> Operand {
        match *dwords {
            [] => Operand::NONE,
            [only] => self.vgpr(only),
            _ => self.list(Bank::Vector, dwords),
        }
    }

    /// Copies, for an instruction that returns its result in their registers.
    pub fn tied_list(&mut self, dwords: &[Operand]) -> Operand {
        let list = self.value(Bank::Vector, dwords.len() as u8);
        for (index, &dword) in (0..).zip(dwords) {
            self.push(Inst::copy(list.dword(index), dword).with(Flags::LOCAL));
        }
        list
    }

    /// A 64-bit value, in scalar registers if it can be.
    pub fn pair(&mut self, low: Operand, high: Operand) -> Operand {
        self.list(if low.is_vgpr() || high.is_vgpr() { Bank::Vector } else { Bank::Scalar }, &[low, high])
    }

    fn shared_copy(&mut self, bank: Bank, operand: Operand) -> Operand {
        let (from, now) = (operand.without_modifiers(), self.program.insts.len());
        let lifetime = if bank == Bank::Vector { VECTOR_COPY_LIFETIME } else { SCALAR_COPY_LIFETIME };
        let is_fit = |copy: &Copy| copy.from == from && copy.to.bank() == Some(bank) && now - copy.last_use < lifetime;
        let (slot, to) = match self.copies.iter().position(is_fit) {
            Some(slot) => (slot, self.copies[slot].to),
            None => {
                let oldest = (0..REMEMBERED_COPIES).min_by_key(|&slot| self.copies[slot].last_use);
                (oldest.unwrap_or_default(), self.copy_to(bank, from))
            }
        };
        self.copies[slot] = Copy { from, to, last_use: now };
        to.with_negation(operand.is_negated()).with_absolute(operand.is_absolute())
    }

    pub fn vgpr(&mut self, operand: Operand) -> Operand {
        if operand.is_vgpr() { operand } else { self.shared_copy(Bank::Vector, operand) }
    }

    /// A uniform operand in scalar registers.
    pub fn sgpr(&mut self, operand: Operand) -> Operand {
        if operand.is(Kind::ScalarValue) { operand } else { self.shared_copy(Bank::Scalar, operand) }
    }

    /// A uniform dword for a field that takes a scalar register or an inline constant.
    pub fn sgpr_or_inline(&mut self, operand: Operand) -> Operand {
        if operand.inline_code().is_some() { operand } else { self.sgpr(operand) }
    }

    pub fn salu(&mut self, op: Opcode, size: u8, sources: &[Operand]) -> Operand {
        let def = self.value(Bank::Scalar, size);
        let inst = self.with_one_literal(Inst::new(op, def, sources));
        self.push(inst)
    }

    /// For a scalar instruction, which has room for one.
    pub fn with_one_literal(&mut self, mut inst: Inst) -> Inst {
        let [first, second, ..] = &mut inst.sources;
        if first.is_literal() && second.is_literal() && first != second {
            *first = self.sgpr(*first);
        }
        inst
    }

    pub fn valu(&mut self, op: Opcode, sources: &[Operand]) -> Operand {
        self.valu_sized(op, 1, sources, Flags::empty())
    }

    pub fn valu_sized(&mut self, op: Opcode, size: u8, sources: &[Operand], flags: Flags) -> Operand {
        let def = self.value(Bank::Vector, size);
        self.push_valu(Inst::new(op, def, sources).with(flags))
    }

    /// The scalar instruction if no operand is in a VGPR, and otherwise the vector one.
    pub fn alu(&mut self, [scalar, vector]: [Opcode; 2], sources: &[Operand]) -> Operand {
        if sources.iter().any(|source| source.is_vgpr()) {
            self.valu(vector, sources)
        } else {
            self.salu(scalar, 1, sources)
        }
    }

    pub fn compare(&mut self, op: Opcode, x: Operand, y: Operand) -> Operand {
        let mask = self.mask();
        self.push_valu(Inst::new(op, mask, &[x, y]))
    }

    /// One dword for each lane.
    pub fn choose(&mut self, mask: Operand, yes: Operand, no: Operand) -> Operand {
        let mask = self.sgpr(mask);
        self.valu(V_CNDMASK_B32, &[no, yes, mask])
    }

    /// A vector instruction reads at most one scalar register or literal, and its long encoding has no literal.
    pub fn push_valu(&mut self, mut inst: Inst) -> Operand {
        let count = if inst.op.reads_lane_mask() { Inst::CONDITION } else { Inst::DATA };
        let mut on_bus = if inst.op.reads_lane_mask() { inst.sources[Inst::CONDITION] } else { Operand::NONE };
        // Where a literal competes with a register, it is the one to move: that takes no more code than leaving it.
        let mut has_constant = false;
        for source in &mut inst.sources[..count] {
            if source.is_sgpr() {
                *source = self.through_bus(*source, &mut on_bus);
            } else {
                has_constant |= source.is_constant();
            }
        }
        if has_constant {
            for source in inst.sources[..count].iter_mut().filter(|source| source.is_literal()) {
                *source = self.through_bus(*source, &mut on_bus);
            }
        }
        let [first, second, ..] = &mut inst.sources;
        if first.is_vgpr()
            && !second.is_vgpr()
            && let Some(op) = inst.op.commuted()
        {
            inst.op = op;
            std::mem::swap(first, second);
        }
        if on_bus.is_literal() && !allows_literal(&inst) {
            for source in inst.sources[..count].iter_mut().filter(|source| source.is_literal()) {
                *source = self.sgpr(*source);
            }
        }
        self.push(inst)
    }

    /// The operand itself if the constant bus is free or has it already, and otherwise a copy in a VGPR.
    #[inline]
    fn through_bus(&mut self, source: Operand, on_bus: &mut Operand) -> Operand {
        if !on_bus.is_some() {
            *on_bus = source.without_modifiers();
        }
        if *on_bus == source.without_modifiers() { source } else { self.vgpr(source) }
    }
}

/// A comparison may have one even though its result may not get VCC: it then passes through the result's register.
fn allows_literal(inst: &Inst) -> bool {
    let [first, second, ..] = inst.sources;
    inst.op.format != Format::Vop3
        && !inst.op.writes_carry()
        && !inst.has(Flags::CLAMP)
        && !first.has_modifier()
        && (!second.is_some() || (second.is_vgpr() && !second.has_modifier()))
}
