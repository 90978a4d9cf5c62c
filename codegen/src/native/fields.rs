//! Folds the shifts and masks that pick a field of a dword into each other, and into the users that can pick it
//! themselves: by SDWA, by `op_sel`, or as a conversion of a byte.

use super::dead_code;
use super::mir::{Flags, Inst, Kind, Operand, Part, Program};
use super::opcode::*;

/// SDWA makes each user a dword longer, so it replaces only an instruction with at most this many.
const MAX_SDWA_USERS: u32 = 2;
const DWORD_BITS: u8 = 32;

/// Some bits of a vector register, extended to a dword.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Field {
    source: Operand,
    offset: u8,
    bits: u8,
    is_signed: bool,
}

impl Field {
    /// What an instruction picks from its operand.
    #[inline]
    fn picked_by(inst: &Inst) -> Option<Self> {
        let [first, second, third, _] = inst.sources;
        let constant = |operand: Operand| (operand.is(Kind::Constant)).then_some(operand.value());
        let count = |operand: Operand| constant(operand).map(|count| count as u8 % DWORD_BITS);
        let (source, offset, bits) = match inst.op {
            V_LSHRREV_B32 | V_ASHRREV_I32 => (second, count(first)?, DWORD_BITS),
            V_AND_B32 => {
                let mask = constant(first).filter(|mask| mask & mask.wrapping_add(1) == 0)?;
                (second, 0, mask.count_ones() as u8)
            }
            V_BFE_U32 | V_BFE_I32 => (first, count(second)?, count(third)?),
            _ => return None,
        };
        let (bits, is_signed) = (bits.min(DWORD_BITS - offset), matches!(inst.op, V_ASHRREV_I32 | V_BFE_I32));
        (source.is_vgpr() && (1..DWORD_BITS).contains(&bits)).then_some(Self { source, offset, bits, is_signed })
    }

    /// The same bits, picked from where `inner`, which is its source, has picked them.
    fn within(self, inner: Self) -> Option<Self> {
        let (left, offset) = (inner.bits.checked_sub(self.offset)?, inner.offset + self.offset);
        if self.bits <= left {
            return Some(Self { source: inner.source, offset, ..self });
        }
        (left > 0 && !inner.is_signed).then_some(Self { offset, bits: left, ..inner })
    }

    fn instruction(self, def: Operand) -> Inst {
        let [offset, bits] = [self.offset, self.bits].map(|count| Operand::constant(count.into()));
        match (self.offset + self.bits == DWORD_BITS, self.is_signed) {
            (true, true) => Inst::new(V_ASHRREV_I32, def, &[offset, self.source]),
            (true, false) => Inst::new(V_LSHRREV_B32, def, &[offset, self.source]),
            (false, true) => Inst::new(V_BFE_I32, def, &[self.source, offset, bits]),
            (false, false) if self.offset == 0 => {
                Inst::new(V_AND_B32, def, &[Operand::constant((1 << self.bits) - 1), self.source])
            }
            (false, false) => Inst::new(V_BFE_U32, def, &[self.source, offset, bits]),
        }
    }

    /// How an instruction that reads only the low `bits` of its operand would name it.
    fn part(self, bits: u8) -> Option<Part> {
        if bits <= self.bits { Part::new(self.offset, bits, false) } else { self.exact_part() }
    }

    fn exact_part(self) -> Option<Part> {
        Part::new(self.offset, self.bits, self.is_signed)
    }
}

struct Folder {
    /// For each value, what it holds, and the block in which it was made.
    fields: Vec<Option<(Field, u32)>>,
    uses: Vec<u32>,
    block: u32,
}

pub fn fold(program: &mut Program) {
    if program.insts.iter().all(|inst| Field::picked_by(inst).is_none()) {
        return;
    }
    let mut folder = Folder { fields: vec![None; program.values.count()], uses: program.count_uses(), block: 0 };
    let mut has_folded = false;
    for inst in &mut program.insts {
        if inst.op == LABEL {
            folder.block += 1;
        } else if !inst.has(Flags::CROSS_LANE) {
            let sources = inst.sources;
            folder.visit(inst);
            has_folded |= inst.sources != sources;
        }
    }
    if has_folded {
        dead_code::remove(program);
    }
}

fn is_vector_dword(operand: Operand) -> bool {
    operand.is(Kind::VectorValue) && operand.size() == 1
}

impl Folder {
    fn field_in(&self, operand: Operand) -> Option<Field> {
        let (field, block) = is_vector_dword(operand).then(|| self.fields[operand.value() as usize])??;
        (block == self.block).then_some(field)
    }

    fn visit(&mut self, inst: &mut Inst) {
        let def = inst.def();
        let field = match Field::picked_by(inst).filter(|field| is_vector_dword(field.source)) {
            Some(outer) => Some(self.compose(inst, outer)),
            None => {
                self.fold_into(inst);
                inst.op.zeroed_from().map(|bits| Field { source: def, offset: 0, bits, is_signed: false })
            }
        };
        if is_vector_dword(def) {
            self.fields[def.value() as usize] = field.map(|field| (field, self.block));
        }
    }

    fn compose(&self, inst: &mut Inst, outer: Field) -> Field {
        let Some(inner) = self.field_in(outer.source) else { return outer };
        let Some(both) = outer.within(inner) else { return outer };
        *inst = if both == inner { Inst::copy(inst.def(), outer.source) } else { both.instruction(inst.def()) };
        both
    }

    fn fold_into(&self, inst: &mut Inst) {
        if let Some((op, source)) = self.byte_conversion(inst) {
            (inst.op, inst.sources[0]) = (op, source);
            return;
        }
        let Some(bits) = inst.op.selectable_bits() else { return };
        let takes_sdwa = inst.op.format != Format::Vop3;
        if inst.sources.iter().any(|source| source.is_literal()) {
            return;
        }
        for (source, part) in inst.sources.iter_mut().zip(&mut inst.parts) {
            let Some(field) = self.field_in(*source).filter(|field| field.source.value() != source.value()) else {
                continue;
            };
            // A float's bytes cannot be picked.
            let picked = field.part(bits).filter(|_| bits == DWORD_BITS || field.bits >= bits);
            if let Some(picked) = picked.filter(|_| !takes_sdwa || self.uses[source.value() as usize] <= MAX_SDWA_USERS)
            {
                *source = source.with_value(field.source.value());
                *part = if (picked.offset(), picked.bits()) == (0, bits) { Part::WHOLE } else { picked };
            }
        }
    }

    fn byte_conversion(&self, inst: &Inst) -> Option<(Opcode, Operand)> {
        matches!(inst.op, V_CVT_F32_U32 | V_CVT_F32_I32).then_some(())?;
        let field = self.field_in(inst.sources[0])?;
        let is_byte = field.bits == 8 && field.offset.is_multiple_of(8) && !field.is_signed;
        is_byte.then(|| (V_CVT_F32_UBYTE0.plus((field.offset / 8).into()), field.source))
    }
}
