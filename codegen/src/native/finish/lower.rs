//! Replaces pseudo-instructions, numbers the reserved registers, and picks the shorter forms that the registers allow.

use lgc::ir::HwShader;
use pal_metadata::Chip;

use super::copies::{Copies, push_copy, push_parallel};
use super::encode::is_short;
use crate::native::mir::{Bank, Detail, Flags, Inst, Kind, Operand, PerBank, Phase, Program, Roles};
use crate::native::opcode::*;
use crate::native::scratch;

pub fn lower(program: &mut Program, shader: &HwShader, chip: Chip) {
    let room = Vec::with_capacity(program.insts.len() + program.insts.len() / 4);
    let old = std::mem::replace(&mut program.insts, room);
    let is_one_step = |first: &Inst, next: &Inst| {
        (first.op == MOVE && next.op == MOVE) || (first.op == PHI_INPUT && next.is_in_edge())
    };
    for step in old.chunk_by(is_one_step) {
        let (first_new, [rest @ .., last]) = (program.insts.len(), step) else { continue };
        let copies_of = |insts: &[Inst]| insts.iter().map(|inst| (inst.def(), inst.first_source())).collect();
        match last.op {
            MOVE => push_parallel(program, copies_of(step)),
            ENTRY if program.roles.scratch_descriptor.is_some() => {
                program.insts.extend(scratch::prologue(shader, program.roles.scratch_descriptor));
                program.registers.scalar = program.registers.scalar.max(u32::from(shader.sgprs) + 1);
            }
            _ if last.is_in_edge() => push_edge(program, last, copies_of(rest)),
            _ if last.has(Flags::NO_HELPERS) => push_without_helpers(program, last),
            _ => push_plain(&mut program.insts, last, chip),
        }
        for inst in &mut program.insts[first_new..] {
            inst.place = last.place;
        }
    }
    if program.reserved != PerBank::default() {
        number_reserved_registers(program);
    }
    program.phase = Phase::Lowered;
}

fn push_edge(program: &mut Program, edge: &Inst, copies: Copies) {
    let (condition, is_inverted) = (edge.first_source(), edge.has(Flags::INVERTED));
    if !edge.has(Flags::GUARDED) {
        push_parallel(program, copies);
        program.insts.extend(Some(*edge).filter(|edge| edge.op != LANE_EDGE));
    } else if edge.op == LANE_EDGE && condition != Operand::SCC {
        let (saved, op) = (program.temporary(), if is_inverted { S_ANDN1_SAVEEXEC_B64 } else { S_AND_SAVEEXEC_B64 });
        program.insts.push(Inst::new(op, saved, &[condition]).also_writing(Operand::EXEC));
        push_parallel(program, copies);
        program.insts.push(Inst::new(S_MOV_B64, Operand::EXEC, &[saved]));
    } else {
        let taken = match edge.op {
            LANE_EDGE if is_inverted => S_CBRANCH_SCC0,
            LANE_EDGE => S_CBRANCH_SCC1,
            branch => branch,
        };
        let past = program.new_block();
        program.insts.push(Inst::branch(taken.opposite_branch(), past));
        push_parallel(program, copies);
        program.insts.extend(edge.branch_target().map(|target| Inst::branch(S_BRANCH, target)));
        program.insts.push(Inst::start_of(past));
    }
}

fn push_without_helpers(program: &mut Program, effect: &Inst) {
    let saved = program.temporary();
    program.insts.extend([
        Inst::new(S_AND_SAVEEXEC_B64, saved, &[program.roles.live_lanes]).also_writing(Operand::EXEC),
        Inst { flags: effect.flags - Flags::NO_HELPERS, ..*effect },
        Inst::new(S_MOV_B64, Operand::EXEC, &[saved]),
    ]);
}

fn push_plain(insts: &mut Vec<Inst>, inst: &Inst, chip: Chip) {
    let (def, [first, second, ..]) = (inst.def(), inst.sources);
    match inst.op {
        ENTRY | UNDEFINED | FENCE | PASS_ON | PHI => {}
        _ if inst.has(Flags::IN_PLACE) => {
            insts.push(Inst { defs: [first, Operand::NONE], flags: Flags::empty(), ..*inst })
        }
        COPY | S_MOV_B64 if def == first => {}
        COPY => push_copy(insts, def, first),
        INTERPOLATE => insts.extend([
            Inst::new(V_INTERP_P1_F32, def, &[first]).detail(inst.detail),
            Inst::new(V_INTERP_P2_F32, def, &[second]).detail(inst.detail),
        ]),
        V_MAD_F32 => accumulate(insts.push_mut(*inst), V_MAC_F32),
        V_FMA_F32 if chip == Chip::Gfx906 => accumulate(insts.push_mut(*inst), V_FMAC_F32),
        Opcode { format: Format::Vopc, .. } if first.is_literal() && !is_short(inst) => {
            push_copy(insts, def.dword(0), first.dword(0));
            insts.push(Inst::new(inst.op, def, &[def.dword(0), second]));
        }
        Opcode { format: Format::Sop2 | Format::Sopc, .. } => insts.push(with_short_constant(inst).unwrap_or(*inst)),
        _ => insts.push(*inst),
    }
}

/// They follow the allocator's.
fn number_reserved_registers(program: &mut Program) {
    let alignment = |bank: Bank| bank.alignment(program.reserved[bank].min(u8::MAX.into()) as u8);
    let first = PerBank::from_fn(|bank| program.registers[bank].next_multiple_of(alignment(bank)));
    let number = |operands: &mut [Operand]| {
        for operand in operands {
            if let Some(bank) = Bank::ALL.into_iter().find(|&bank| operand.is(Kind::reserved(bank))) {
                *operand = operand.with_kind(Kind::register(bank)).with_value(first[bank] + operand.value());
            }
        }
    };
    for inst in &mut program.insts {
        number(&mut inst.defs);
        number(&mut inst.sources);
    }
    program.registers = first + std::mem::take(&mut program.reserved);
    program.roles = Roles::default();
}

/// Gives a multiply-add into its own addend the short form `op`, if it can have that.
fn accumulate(inst: &mut Inst, op: Opcode) {
    let [x, y, addend, _] = inst.sources;
    let (x, y) = if y.is_vgpr() { (x, y) } else { (y, x) };
    let short = Inst { op, sources: [x, y, addend, Operand::NONE], ..*inst };
    if addend == inst.def() && is_short(&short) {
        (inst.op, inst.sources) = (short.op, short.sources);
    }
}

/// The form of a scalar instruction that has room for a 16-bit constant.
fn with_short_constant(inst: &Inst) -> Option<Inst> {
    let [register, constant, ..] = inst.sources;
    if !constant.is(Kind::Constant) || !constant.is_literal() || !register.is_sgpr() {
        return None;
    }
    let (is_signed, is_unsigned) =
        (i16::try_from(constant.value() as i32).is_ok(), u16::try_from(constant.value()).is_ok());
    let op = match inst.op {
        S_ADD_I32 if is_signed && inst.def() == register => S_ADDK_I32,
        S_MUL_I32 if is_signed && inst.def() == register => S_MULK_I32,
        Opcode { format: Format::Sopc, code } if code < S_CMP_EQ_U32.code && is_signed => S_CMPK_EQ_I32.plus(code),
        Opcode { format: Format::Sopc, code } if code >= S_CMP_EQ_U32.code && is_unsigned => S_CMPK_EQ_I32.plus(code),
        _ => return None,
    };
    Some(
        Inst { defs: inst.defs, ..Inst::new(op, Operand::NONE, &[register]) }
            .detail(Detail::Immediate(constant.value() as u16)),
    )
}
