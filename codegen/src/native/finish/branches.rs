//! Removes the branches, labels and changes of exec that make no difference.

use lgc::ir::Block;

use crate::native::mir::{Detail, Flags, Inst, Operand, Program};
use crate::native::opcode::*;

/// Running this many instructions with no lanes is no slower than a branch over them.
const MAX_UNSKIPPED_INSTRUCTIONS: u32 = 12;

pub fn tidy_branches(program: &mut Program) {
    let references = thread_jumps(program);
    let needless = find_needless(&mut program.insts, &references);
    program.remove(&needless);
    let mut is_reachable = true;
    program.insts.retain(|inst| {
        let stays = is_reachable || inst.op == LABEL;
        is_reachable = stays && !matches!(inst.op, S_BRANCH | S_ENDPGM);
        stays
    });
}

/// Gives their indices in order. A branch over one jump becomes needless by taking the place of that.
fn find_needless(insts: &mut [Inst], references: &[u32]) -> Vec<usize> {
    // From the end backwards, with distances that count instructions but not labels.
    let (mut needless, mut distances) = (Vec::with_capacity(2 * references.len()), vec![None; references.len()]);
    let (mut distance, mut last_needing_lanes) = (0, 0);
    // The next instruction that stays, and the same or a label before it.
    let (mut next, mut next_or_label) = (None::<usize>, None::<usize>);
    for index in (0..insts.len()).rev() {
        let inst = &insts[index];
        if let Some(block) = inst.label() {
            distances[block.index()] = Some(distance);
            match references[block.index()] {
                0 => needless.push(index),
                _ => next_or_label = Some(index),
            }
            continue;
        }
        if let Some(target) = inst.branch_target().and_then(|block| distances[block.index()]) {
            let is_needless_skip = inst.has(Flags::SKIP)
                && target >= last_needing_lanes
                && distance - target <= MAX_UNSKIPPED_INSTRUCTIONS;
            if target == distance || is_needless_skip {
                needless.push(index);
                continue;
            }
            if let Some(jump) = next_or_label.filter(|&jump| insts[jump].op == S_BRANCH && target + 1 == distance) {
                insts[jump] = match inst.op {
                    S_BRANCH => *inst,
                    op => Inst { op: op.opposite_branch(), detail: insts[jump].detail, flags: Flags::empty(), ..*inst },
                };
                needless.push(index);
                continue;
            }
        }
        if next.is_some_and(|next| makes_pointless(&insts[next], inst)) {
            needless.push(index);
            continue;
        }
        distance += 1;
        if needs_lanes(inst) {
            last_needing_lanes = distance;
        }
        (next, next_or_label) = (Some(index), Some(index));
    }
    needless.reverse();
    needless
}

/// Sends each branch past the jumps that it would land on. Gives how many branches each block then has.
fn thread_jumps(program: &mut Program) -> Vec<u32> {
    let mut destinations: Vec<Block> = (0..program.blocks.len() as u32).map(Block).collect();
    let mut jump = None;
    for inst in program.insts.iter().rev() {
        match (inst.op, inst.block()) {
            (LABEL, Some(block)) => destinations[block.index()] = jump.unwrap_or(block),
            (S_BRANCH, Some(target)) => jump = Some(destinations[target.index()]),
            _ => jump = None,
        }
    }
    // A jump to the next instruction is left as it is, for it is about to go.
    let mut references = vec![0; destinations.len()];
    for index in 0..program.insts.len() {
        let Some(target) = program.insts[index].branch_target() else { continue };
        if !program.insts[index + 1..].iter().map_while(Inst::label).any(|label| label == target) {
            program.insts[index].detail = Detail::Block(destinations[target.index()]);
            references[destinations[target.index()].index()] += 1;
        }
    }
    references
}

/// Whether running it with no lanes may be wrong or slow.
fn needs_lanes(inst: &Inst) -> bool {
    inst.op.format.is_memory() || matches!(inst.op.format, Format::Sopp | Format::Exp) || inst.op == S_SETREG_IMM32_B32
}

fn makes_pointless(next: &Inst, inst: &Inst) -> bool {
    let replaces_exec = || next.op == S_MOV_B64 && next.def() == Operand::EXEC;
    inst.def() == Operand::EXEC && !inst.second_def().is_some() && (next.op == S_ENDPGM || replaces_exec())
}
