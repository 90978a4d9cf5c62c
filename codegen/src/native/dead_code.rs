//! Removes the instructions whose results nothing uses, such as those that selection has folded into their users.

use super::mir::{Flags, Inst, Program};
use super::opcode::PHI;

pub fn remove(program: &mut Program) {
    let Program { insts, values, .. } = program;
    // Each use comes after its definition, so one walk from the end finds all.
    let (mut is_used, mut is_scc_used) = (vec![false; values.count()], false);
    let mut dead = Vec::with_capacity(insts.len() / 2);
    for (index, inst) in insts.iter().enumerate().rev() {
        let mut is_needed = false;
        inst.for_each_def(|value| is_needed |= is_used[value as usize]);
        if is_needed || has_effect(inst) || (inst.defines_scc() && is_scc_used) {
            is_scc_used = inst.uses_scc() || (is_scc_used && !inst.defines_scc());
            inst.for_each_use(values, |value| is_used[value as usize] = true);
        } else {
            dead.push(index);
        }
    }
    dead.reverse();
    program.remove(&dead);
}

fn has_effect(inst: &Inst) -> bool {
    let is_test = !inst.def().is_some() && inst.defines_scc();
    inst.has(Flags::EFFECT | Flags::IN_PLACE)
        || inst.op == PHI
        || inst.writes_special()
        || !(inst.def().is_value() || is_test)
}
