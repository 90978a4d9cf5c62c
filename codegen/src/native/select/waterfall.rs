//! Descriptors, which must be in scalar registers even where they differ between lanes.

use lgc::ir::{Compare, Op, Space, Type, Value};

use super::Selector;
use super::compare::vector_comparison;
use super::emit::Dwords;
use crate::native::mir::{Bank, Detail, Flags, Inst, Operand};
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
                inst.sources[slot + 1] = self.out.sgpr(location);
            }
        }
        if divergent.iter().all(Option::is_none) {
            return self.push_memory(inst, is_write);
        }
        // Derivatives read the lanes of other rounds too, so the address stays in its registers throughout.
        let mut hold_address = None;
        if inst.has(Flags::DERIVATIVES) {
            let [address, ..] = &mut inst.sources;
            *address = self.out.tied_list(&(0..address.size()).map(|index| address.dword(index)).collect::<Dwords>());
            hold_address = Some(Inst::new(FENCE, Operand::NONE, &[*address]));
        }
        self.out.program.insts.extend(hold_address);
        self.out.push(Inst::bare(WATERFALL_START));
        let mut matching = Operand::NONE;
        for (slot, descriptor) in divergent.iter().enumerate() {
            if let Some(descriptor) = descriptor {
                inst.sources[slot + 1] = self.first_lanes_descriptor(descriptor, &mut matching);
            }
        }
        let matching = if matching.is_some() { matching } else { Operand::ALL_LANES };
        self.out.push(Inst::new(WATERFALL_MATCH, Operand::NONE, &[matching]));
        self.push_memory(inst, is_write);
        self.out.push(Inst::bare(WATERFALL_END));
        self.out.program.insts.extend(hold_address);
        self.out.forget_copies();
        self.recent.clear();
    }

    fn push_memory(&mut self, inst: Inst, is_write: bool) {
        if is_write {
            self.push_effect(inst);
        } else {
            self.out.push(inst);
        }
    }

    fn divergent_descriptor(&mut self, value: Value) -> Descriptor {
        match self.look(value) {
            Some((Op::Load(memory), &[table, offset]))
                if memory.space == Space::Constant && self.class(table) != Class::Divergent =>
            {
                let (table, size) = (self.get(table), self.function.inst(value).width);
                Descriptor::InTable { table: self.out.sgpr(table), offset: self.get_vgpr(offset), size }
            }
            _ => Descriptor::Words(self.dwords(value)),
        }
    }

    /// It also narrows `matching` to the lanes that have the same one.
    fn first_lanes_descriptor(&mut self, descriptor: &Descriptor, matching: &mut Operand) -> Operand {
        match *descriptor {
            Descriptor::InTable { table, offset, size } => {
                let (offset, def) = (self.first_lanes_word(offset, matching), self.out.value(Bank::Scalar, size));
                let op = S_LOAD_DWORD.plus(size.ilog2() as u16);
                self.out.push(Inst::new(op, def, &[table, offset]).with(Flags::INVARIANT))
            }
            Descriptor::Words(ref words) => {
                let words: Dwords = words.iter().map(|&word| self.first_lanes_word(word, matching)).collect();
                self.out.list(Bank::Scalar, &words)
            }
        }
    }

    fn first_lanes_word(&mut self, word: Operand, matching: &mut Operand) -> Operand {
        if !word.is_vgpr() {
            return word;
        }
        let first = self.cross_lane(V_READFIRSTLANE_B32, Bank::Scalar, &[word], Detail::None);
        let same = self.out.compare(vector_comparison(Compare::Eq, Type::I32), first, word);
        *matching = if matching.is_some() { self.out.salu(S_AND_B64, 2, &[*matching, same]) } else { same };
        first
    }
}
