//! Kills, interpolation, exports and the end of a shader.

use lgc::ir::{Attribute, Export, Message, Op, Type, Value};
use lgc::{Error, HwStage, Result};

use super::Selector;
use super::emit::Dwords;
use crate::native::mir::{Bank, Detail, Flags, Inst, Kind, Operand};
use crate::native::opcode::*;

impl Selector<'_> {
    /// Sets m0 once for a whole fragment shader, if all of its inputs have one primitive mask.
    pub(super) fn fix_m0(&mut self) {
        let function = self.function;
        if self.shader.stage != HwStage::Ps {
            return;
        }
        let inputs =
            function.actions().filter(|(_, inst)| matches!(inst.op, Op::Interpolate(_) | Op::ReadParameter(..)));
        let mut masks = inputs.filter_map(|(input, _)| function.operands(input).last().copied());
        if let Some(first) = masks.next().filter(|&mask| matches!(function.op(mask), Op::Sgpr(_)))
            && masks.all(|mask| mask == first)
        {
            self.set_m0(first);
            self.m0_is_fixed = true;
        }
    }

    /// Adds an instruction that helper lanes must not run.
    pub(super) fn push_effect(&mut self, inst: Inst) {
        self.out.push(inst.with(Flags::EFFECT | Flags::NO_HELPERS.when(self.shader.stage == HwStage::Ps)));
    }

    fn set_m0(&mut self, value: Value) {
        if std::mem::replace(&mut self.m0, value) != value {
            let source = self.get(value);
            let source = self.out.sgpr_or_inline(source);
            self.out.push(Inst::new(S_MOV_B32, Operand::M0, &[source]));
        }
    }

    pub(super) fn graphics(&mut self, value: Value) -> Result<Operand> {
        let (inst, operands) = (self.function.inst(value), self.function.operands(value));
        match (inst.op, operands) {
            (Op::Kill | Op::Demote, &[condition]) => {
                let (mask, is_inverted) = self.lane_mask(condition, false);
                let kill = Inst::new(if inst.op == Op::Kill { KILL } else { DEMOTE }, Operand::NONE, &[mask]);
                self.out.push(kill.with(Flags::INVERTED.when(is_inverted)));
            }
            (Op::IsHelper, _) => return Ok(self.out.salu(IS_HELPER, 2, &[])),
            (Op::Interpolate(attribute), &[i, j, mask]) => {
                self.set_m0(mask);
                let weights = [self.get_vgpr(i), self.get_vgpr(j)];
                return Ok(self.interpolate(attribute, inst.ty, weights));
            }
            (Op::ReadParameter(attribute, vertex), &[mask]) => {
                self.set_m0(mask);
                let def = self.out.value(Bank::Vector, 1);
                let read = Inst::new(V_INTERP_MOV_F32, def, &[Operand::constant(vertex as u32)]);
                return Ok(self.out.push(read.detail(Detail::Attribute(attribute))));
            }
            (Op::Export(export), _) => self.export(export, operands),
            (Op::SendMessage(message), &[wave_id]) => {
                self.set_m0(wave_id);
                if message == Message::GsDone {
                    self.out.push(Inst::bare(WAIT_FOR_MEMORY));
                }
                self.out.push(Inst::bare(S_SENDMSG).detail(Detail::Immediate(message.number())));
            }
            (Op::PassOn { sgprs }, _) => self.pass_on(operands.split_at(sgprs.into()))?,
            _ => return Err(self.no_instruction(value)),
        }
        Ok(Operand::NONE)
    }

    fn interpolate(&mut self, attribute: Attribute, ty: Type, [i, j]: [Operand; 2]) -> Operand {
        let def = self.out.value(Bank::Vector, 1);
        if ty != Type::F16 {
            let inst = Inst::new(INTERPOLATE, def, &[i, j]).with(Flags::EARLY_CLOBBER);
            return self.out.push(inst.detail(Detail::Attribute(attribute)));
        }
        let partial = self.out.value(Bank::Vector, 1);
        self.out.push(Inst::new(V_INTERP_P1LL_F16, partial, &[Operand::NONE, i]).detail(Detail::Attribute(attribute)));
        self.out
            .push(Inst::new(V_INTERP_P2_F16, def, &[Operand::NONE, j, partial]).detail(Detail::Attribute(attribute)))
    }

    fn export(&mut self, export: Export, operands: &[Value]) {
        let mut sources = [Operand::NONE; 4];
        for (source, &operand) in sources.iter_mut().zip(operands).filter(|(_, operand)| operand.is_some()) {
            // Whatever v0 holds will do for an undefined channel.
            if !self.get(operand).is(Kind::Undefined) {
                *source = self.get_vgpr(operand);
            }
        }
        let flags = Flags::DONE.when(export.done)
            | Flags::COMPRESSED.when(export.compressed)
            | Flags::VALID_MASK.when(export.valid_mask);
        let detail = Detail::Export { target: export.target.number(), channels: export.enable_mask(operands) };
        self.push_effect(Inst::new(EXP, Operand::NONE, &sources).detail(detail).with(flags));
    }

    fn pass_on(&mut self, (scalars, vectors): (&[Value], &[Value])) -> Result<()> {
        if vectors.len() > u8::MAX.into() {
            return Err(Error::limit("too many values are passed on"));
        }
        let mut lists = [Operand::NONE; 2];
        for (list, (bank, values)) in lists.iter_mut().zip([(Bank::Scalar, scalars), (Bank::Vector, vectors)]) {
            let dwords: Dwords = values.iter().map(|&value| self.get(value)).collect();
            if !dwords.is_empty() {
                *list = self.out.list(bank, &dwords);
            }
        }
        self.out.push(Inst::new(PASS_ON, Operand::NONE, &lists));
        self.passes_on = true;
        Ok(())
    }

    pub(super) fn end_function(&mut self) {
        // Code that is linked after this knows nothing of what is in flight.
        self.out.push(Inst::bare(if self.passes_on { WAIT_FOR_ALL } else { S_ENDPGM }));
    }
}
