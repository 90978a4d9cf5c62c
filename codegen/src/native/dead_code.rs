//! Removes the instructions that selection has folded into their users.

use super::mir::{Flags, Inst, Program};

pub fn remove(program: &mut Program) {
    let mut uses = vec![0u32; program.tuples.len()];
    program.insts.iter().for_each(|inst| inst.for_each_use(|dword| uses[dword] += 1));

    let mut kept = vec![false; program.insts.len() + 1];
    for (index, inst) in program.insts.iter().enumerate().rev() {
        let is_used = inst.defs.iter().any(|def| def.dwords().any(|dword| uses[dword] > 0));
        kept[index] = is_used || has_effect(inst) || (inst.has(Flags::FEEDS_NEXT) && kept[index + 1]);
        if !kept[index] {
            inst.for_each_use(|dword| uses[dword] -= 1);
        }
    }
    let mut kept = kept.into_iter();
    program.insts.retain(|_| kept.next() == Some(true));
}

fn has_effect(inst: &Inst) -> bool {
    inst.has(Flags::EFFECT) || inst.writes_special() || (!inst.defs[0].is_some() && !inst.has(Flags::FEEDS_NEXT))
}
