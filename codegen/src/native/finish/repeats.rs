//! Drops the instructions that, once registers are known, only repeat what these hold already.

use smallvec::SmallVec;

use crate::native::mir::{Inst, Kind, Operand, Program};
use crate::native::opcode::*;

/// How many of the latest moves of constants are remembered.
const MAX_REMEMBERED: usize = 8;

pub fn drop_repeats(program: &mut Program) {
    let mut dropped = Vec::new();
    // The indices of the last two instructions that stay.
    let mut latest = [None; 2];
    let mut moves = SmallVec::<[(Operand, Operand); MAX_REMEMBERED]>::new();
    for index in 0..program.insts.len() {
        let (inst, [older, last]) = (&program.insts[index], latest);
        let earlier =
            older.zip(last).map(|(older, last): (usize, usize)| [&program.insts[older], &program.insts[last]]);
        let (def, source) = (inst.def(), inst.first_source());
        let moves_constant = inst.op == V_MOV_B32 && source.is(Kind::Constant);
        if (moves_constant && moves.contains(&(def, source))) || earlier.is_some_and(|it| repeats_comparison(it, inst))
        {
            dropped.push(index);
            continue;
        }
        if !moves.is_empty() {
            let ends_all = inst.op == LABEL || inst.writes_special();
            moves.retain(|(register, _)| !ends_all && !inst.defs.iter().any(|def| register.overlaps(*def)));
        }
        if moves_constant {
            moves.insert(0, (def, source));
            moves.truncate(MAX_REMEMBERED - 1);
        }
        latest = [last, Some(index)];
        if let (Some(op), Some(test)) = (earlier.and_then(|earlier| branch_on_vcc(earlier, inst)), last)
            && !reads_scc(&program.insts[index + 1..])
        {
            program.insts[test] = Inst { op, sources: [Operand::NONE; 4], ..*inst };
            dropped.push(index);
            latest = [older, last];
        }
    }
    program.remove(&dropped);
}

/// Whether SCC still holds its result, after one select.
fn repeats_comparison([comparison, select]: [&Inst; 2], inst: &Inst) -> bool {
    inst.defines_scc()
        && !inst.def().is_some()
        && (comparison.op, comparison.sources, comparison.detail) == (inst.op, inst.sources, inst.detail)
        && select.op == S_CSELECT_B32
        && !inst.sources.iter().any(|source| source.overlaps(select.def()))
}

/// Whether they read it before they define it. A branch around an edge's copies leaves SCC to a second branch.
fn reads_scc(insts: &[Inst]) -> bool {
    insts.iter().find(|inst| inst.uses_scc() || inst.defines_scc()).is_some_and(Inst::uses_scc)
}

/// A vector comparison clears the inactive lanes itself, so the instruction that does that for a branch can go.
fn branch_on_vcc([comparison, test]: [&Inst; 2], branch: &Inst) -> Option<Opcode> {
    let op = match branch.op {
        S_CBRANCH_SCC0 => S_CBRANCH_VCCZ,
        S_CBRANCH_SCC1 => S_CBRANCH_VCCNZ,
        _ => return None,
    };
    let tests_vcc = test.op == S_AND_B64 && test.sources[..2] == [Operand::VCC, Operand::EXEC];
    let is_fresh = comparison.op.format == Format::Vopc && comparison.def() == Operand::VCC;
    // The same instruction updates the live lanes of a pixel shader, whose result is needed.
    (tests_vcc && is_fresh && test.def() == Operand::VCC).then_some(op)
}
