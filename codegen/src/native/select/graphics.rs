//! Helper lanes, kills, interpolation, exports and the end of a shader.
//!
//! A fragment shader runs in whole-quad mode from its start until no derivative is left to take, with its helper lanes
//! turned off around each side effect.

use lgc::ir::{Attribute, Block, Export, ExportTarget, Message, Op, Type, Value};
use lgc::{HwStage, Result};

use super::Selector;
use crate::native::mir::{Bank, Flags, Inst, Kind, Operand};
use crate::native::opcode::*;

const EXEC: Operand = Operand::EXEC;

#[derive(Default)]
pub struct Pixels {
    /// The lanes that are not helpers and have not been killed.
    live: Operand,
    in_whole_quad: bool,
    /// The last instruction that needs helper lanes, until it has been selected.
    last_with_helpers: Option<Value>,
    /// Whether something under control flow kills, which needs `live` to tell when all are gone.
    has_nested_kill: bool,
    /// Where a wave goes when it has no live lanes left.
    all_killed: Option<Block>,
    passes_on: bool,
}

fn attribute_bits(attribute: Attribute) -> u32 {
    u32::from(attribute.index) << 2 | u32::from(attribute.channel)
}

impl Selector<'_> {
    pub(super) fn enter_pixels(&mut self) {
        let function = self.function;
        if self.shader.stage != HwStage::Ps {
            return;
        }
        let position = |value: Value| self.flow.position(function.inst(value).block);
        let (mut masks, mut asks_about_helpers) = (None, false);
        for (value, inst) in function.insts() {
            let needs_helpers = match inst.op {
                Op::Mimg(mimg) => mimg.kind.needs_whole_quad(),
                Op::Kill | Op::Demote => {
                    self.pixels.has_nested_kill |= !self.regions.0[position(value)].is_top_level;
                    false
                }
                Op::Interpolate(_) | Op::ReadParameter(..) => {
                    let mask = function.operands(value).last().copied();
                    masks = Some(if masks.is_none_or(|only| only == mask) { mask } else { None });
                    false
                }
                op => {
                    asks_about_helpers |= op == Op::IsHelper;
                    op == Op::WholeQuad
                }
            };
            if needs_helpers && self.pixels.last_with_helpers.is_none_or(|last| position(last) <= position(value)) {
                self.pixels.last_with_helpers = Some(value);
            }
        }
        if let Some(mask) = masks.flatten().filter(|&mask| matches!(function.op(mask), Op::Sgpr(_))) {
            self.set_m0(mask);
            self.m0_is_fixed = true;
        }
        self.pixels.in_whole_quad = self.pixels.last_with_helpers.is_some();
        if self.pixels.in_whole_quad || self.pixels.has_nested_kill || asks_about_helpers {
            self.pixels.live = self.salu(S_MOV_B64, 2, &[EXEC]);
        }
        if self.pixels.in_whole_quad {
            self.set_exec(S_WQM_B64, &[EXEC]);
        }
    }

    pub(super) fn after_instruction(&mut self, value: Value) {
        if self.pixels.last_with_helpers.take_if(|last| *last == value).is_some() {
            self.leave_whole_quad_if_due();
        }
    }

    pub(super) fn leave_whole_quad_if_due(&mut self) {
        let pixels = &mut self.pixels;
        if pixels.in_whole_quad && pixels.last_with_helpers.is_none() && self.regions.0[self.node].is_top_level {
            pixels.in_whole_quad = false;
            self.push(Inst::new(S_MOV_B64, EXEC, &[self.pixels.live]).with(Flags::LEAVES_WHOLE_QUAD));
        }
    }

    /// Adds an instruction that helper lanes must not run.
    pub(super) fn push_effect(&mut self, inst: Inst) {
        let with_helpers = self.pixels.in_whole_quad.then(|| self.save_exec(S_AND_SAVEEXEC_B64, self.pixels.live));
        self.push(inst.with(Flags::EFFECT));
        if let Some(with_helpers) = with_helpers {
            self.set_exec(S_MOV_B64, &[with_helpers]);
        }
    }

    fn set_m0(&mut self, value: Value) {
        if std::mem::replace(&mut self.m0, value) != value {
            let source = self.get(value);
            let source = self.sgpr_or_inline(source);
            self.push(Inst::new(S_MOV_B32, Operand::M0, &[source]));
        }
    }

    pub(super) fn graphics(&mut self, value: Value) -> Result<Operand> {
        let (inst, operands) = (self.function.inst(value), self.function.operands(value));
        match (inst.op, operands) {
            (Op::Kill | Op::Demote, &[condition]) => self.kill(condition, inst.op == Op::Demote),
            (Op::IsHelper, _) if self.pixels.in_whole_quad => return Ok(self.salu(S_NOT_B64, 2, &[self.pixels.live])),
            (Op::IsHelper, _) => return Ok(Operand::NO_LANES),
            (Op::Interpolate(attribute), &[i, j, mask]) => {
                self.set_m0(mask);
                let weights = [self.get_vgpr(i), self.get_vgpr(j)];
                return Ok(self.interpolate(attribute, inst.ty, weights));
            }
            (Op::ReadParameter(attribute, vertex), &[mask]) => {
                self.set_m0(mask);
                let def = self.new_register(Bank::Vector, 1);
                let read = Inst::new(V_INTERP_MOV_F32, def, &[Operand::constant(vertex as u32)]);
                return Ok(self.push(read.immediate(attribute_bits(attribute))));
            }
            (Op::Export(export), _) => self.export(export, operands),
            (Op::SendMessage(message), &[wave_id]) => {
                self.set_m0(wave_id);
                if message == Message::GsDone {
                    self.push(Inst::control(WAIT_FOR_MEMORY, 0));
                }
                self.push(Inst::control(S_SENDMSG, message.number().into()));
            }
            (Op::PassOn { sgprs }, _) => self.pass_on(operands.split_at(sgprs.into())),
            _ => return Err(self.no_instruction(value)),
        }
        Ok(Operand::NONE)
    }

    fn interpolate(&mut self, attribute: Attribute, ty: Type, [i, j]: [Operand; 2]) -> Operand {
        let def = self.new_register(Bank::Vector, 1);
        if ty != Type::F16 {
            let inst = Inst::new(INTERPOLATE, def, &[i, j]).with(Flags::EARLY_CLOBBER);
            return self.push(inst.immediate(attribute_bits(attribute)));
        }
        // These have the long encoding, with the attribute in the field of the first operand.
        let field =
            u32::from(attribute.index) | u32::from(attribute.channel) << 6 | u32::from(attribute.high_half) << 8;
        let partial = self.new_register(Bank::Vector, 1);
        self.push(Inst::new(V_INTERP_P1LL_F16, partial, &[Operand::NONE, i]).immediate(field));
        self.push(Inst::new(V_INTERP_P2_F16, def, &[Operand::NONE, j, partial]).immediate(field))
    }

    fn kill(&mut self, condition: Value, keeps_as_helper: bool) {
        let (mask, is_inverted) = self.lane_mask(condition, false);
        let [dying, surviving] = if is_inverted { [S_ANDN2_B64, S_AND_B64] } else { [S_AND_B64, S_ANDN2_B64] };
        let all_killed = *self.pixels.all_killed.get_or_insert_with(|| self.program.new_block());
        let Pixels { live, in_whole_quad, has_nested_kill, .. } = self.pixels;
        if !in_whole_quad && !has_nested_kill {
            self.set_exec(surviving, &[EXEC, mask]);
            return self.branch(S_CBRANCH_EXECZ, all_killed);
        }
        let update = if self.regions.0[self.node].is_top_level {
            Inst::new(surviving, live, &[live, mask])
        } else {
            Inst::new(S_ANDN2_B64, live, &[live, self.salu(dying, 2, &[EXEC, mask])])
        };
        self.push(update.with(Flags::FEEDS_NEXT));
        self.branch(S_CBRANCH_SCC0, all_killed);
        if in_whole_quad && keeps_as_helper {
            let quads = self.salu(S_WQM_B64, 2, &[live]);
            self.set_exec(S_AND_B64, &[EXEC, quads]);
        } else {
            self.set_exec(surviving, &[EXEC, mask]);
        }
        self.skip_if_empty();
    }

    fn export(&mut self, export: Export, operands: &[Value]) {
        let mut sources = [Operand::NONE; 4];
        for (source, &operand) in sources.iter_mut().zip(operands).filter(|(_, operand)| operand.is_some()) {
            // Whatever v0 holds will do for an undefined channel.
            if self.get(operand).kind != Kind::Undefined {
                *source = self.get_vgpr(operand);
            }
        }
        self.push_effect(export_instruction(export, export.enable_mask(operands), sources));
    }

    fn pass_on(&mut self, (scalars, vectors): (&[Value], &[Value])) {
        let targets = [(self.program.scalar_arguments, scalars), (self.vector_arguments, vectors)];
        let [scalars, vectors] = targets.map(|(registers, values)| {
            for (index, &value) in (0..).zip(values) {
                let source = self.get(value);
                self.copy(registers.dword(index), source);
            }
            registers.slice(0, values.len() as u8)
        });
        self.push(Inst::new(KEEP, Operand::NONE, &[scalars, vectors]));
        self.pixels.passes_on = true;
    }

    pub(super) fn end_function(&mut self) {
        let end = self.program.new_block();
        self.push(if self.pixels.passes_on { Inst::control(S_BRANCH, end.0) } else { Inst::control(S_ENDPGM, 0) });
        if let Some(all_killed) = self.pixels.all_killed {
            self.start_block(all_killed);
            self.set_exec(S_MOV_B64, &[Operand::NO_LANES]);
            let export = Export { done: true, valid_mask: true, ..Export::new(ExportTarget::Null) };
            self.push(export_instruction(export, 0, [Operand::NONE; 4]));
            self.push(Inst::control(S_ENDPGM, 0));
        }
        if self.pixels.passes_on {
            self.start_block(end);
            // The code that follows knows nothing of what is in flight.
            self.push(Inst::control(WAIT_FOR_MEMORY, 1));
        }
    }
}

fn export_instruction(export: Export, channels: u8, sources: [Operand; 4]) -> Inst {
    let flags = Flags::DONE.when(export.done)
        | Flags::COMPRESSED.when(export.compressed)
        | Flags::VALID_MASK.when(export.valid_mask);
    let fields = u32::from(export.target.number()) << 4 | u32::from(channels);
    Inst::new(EXP, Operand::NONE, &sources).immediate(fields).with(flags)
}
