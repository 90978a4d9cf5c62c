//! Descriptors, which must be in scalar registers even where they differ between lanes.

use lgc::ir::{Compare, Op, Space, Type, Value};

use super::Selector;
use super::compare::vector_comparison;
use super::emit::Dwords;
use crate::native::mir::{Bank, Flags, Inst, Operand};
use crate::native::opcode::*;
use crate::native::uniformity::Class;

enum Descriptor {
    /// It is loaded from a table, so only its offset need be compared.
    InTable {
        table: Operand,
        offset: Operand,
        size: u8,
    },
    Words(Dwords),
}

impl Selector<'_> {
    /// Fills in the second and third operands from those descriptors that are present. If one differs between lanes,
    /// the instruction runs in a waterfall loop: once for each of its values, with the lanes that have that value.
    pub(super) fn push_with_descriptors(&mut self, mut inst: Inst, descriptors: [Value; 2], is_write: bool) {
        let mut divergent = [None, None];
        for (slot, descriptor) in descriptors.into_iter().enumerate().filter(|(_, value)| value.is_some()) {
            if self.class(descriptor) == Class::Divergent {
                divergent[slot] = Some(self.divergent_descriptor(descriptor));
            } else {
                let location = self.get(descriptor);
                inst.sources[slot + 1] = self.sgpr(location);
            }
        }
        let push = |this: &mut Self, inst: Inst| if is_write { this.push_effect(inst) } else { _ = this.push(inst) };
        if divergent.iter().all(Option::is_none) {
            return push(self, inst);
        }
        let all = self.salu(S_MOV_B64, 2, &[Operand::EXEC]);
        let head = self.split_block();
        let mut matching = Operand::NONE;
        for (slot, descriptor) in divergent.iter().enumerate() {
            if let Some(descriptor) = descriptor {
                inst.sources[slot + 1] = self.first_lanes_descriptor(descriptor, &mut matching);
            }
        }
        let remaining = self.save_exec(S_AND_SAVEEXEC_B64, if matching.is_some() { matching } else { Operand::EXEC });
        push(self, inst);
        self.set_exec(S_XOR_B64, &[Operand::EXEC, remaining]);
        self.branch(S_CBRANCH_EXECNZ, head);
        self.program.lane_edges.push((self.block, head));
        self.split_block();
        self.set_exec(S_MOV_B64, &[all]);
    }

    fn divergent_descriptor(&mut self, value: Value) -> Descriptor {
        match self.look(value) {
            Some((Op::Load(memory), &[table, offset]))
                if memory.space == Space::Constant && self.class(table) != Class::Divergent =>
            {
                let (table, size) = (self.get(table), self.function.inst(value).width);
                Descriptor::InTable { table: self.sgpr(table), offset: self.get_vgpr(offset), size }
            }
            _ => Descriptor::Words(self.dwords(value)),
        }
    }

    /// It also narrows `matching` to the lanes that have the same one.
    fn first_lanes_descriptor(&mut self, descriptor: &Descriptor, matching: &mut Operand) -> Operand {
        match *descriptor {
            Descriptor::InTable { table, offset, size } => {
                let (offset, def) = (self.first_lanes_word(offset, matching), self.new_register(Bank::Scalar, size));
                let op = S_LOAD_DWORD.plus(size.ilog2() as u16);
                self.push(Inst::new(op, def, &[table, offset]).with(Flags::INVARIANT))
            }
            Descriptor::Words(ref words) => {
                let words: Dwords = words.iter().map(|&word| self.first_lanes_word(word, matching)).collect();
                self.tuple(Bank::Scalar, &words)
            }
        }
    }

    fn first_lanes_word(&mut self, word: Operand, matching: &mut Operand) -> Operand {
        if !word.is_vgpr() {
            return word;
        }
        let first = self.cross_lane(V_READFIRSTLANE_B32, Bank::Scalar, &[word], 0);
        let same = self.compare(vector_comparison(Compare::Eq, Type::I32), first, word);
        *matching = if matching.is_some() { self.salu(S_AND_B64, 2, &[*matching, same]) } else { same };
        first
    }
}
