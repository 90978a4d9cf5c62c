//! Turns copies, single and parallel, into instructions.

use smallvec::SmallVec;

use crate::native::mir::{Detail, Inst, Kind, Operand, Program};
use crate::native::opcode::*;

/// Where to, and from where.
pub type Copies = SmallVec<[(Operand, Operand); 8]>;

/// Each reads what was there before any of them. None changes SCC.
pub fn push_parallel(program: &mut Program, mut copies: Copies) {
    copies.retain(|&mut (to, from)| to != from);
    // The halves of a pair can then share an instruction.
    copies.sort_unstable_by_key(|(to, _)| (to.is_vgpr(), to.value()));
    while let Some(&(first_to, first_from)) = copies.first() {
        let (count, mut index) = (copies.len(), 0);
        while let Some(&(to, from)) = copies.get(index) {
            if copies.iter().any(|&(_, source)| source == to) {
                index += 1;
            } else {
                push_copy(&mut program.insts, to, from);
                copies.remove(index);
            }
        }
        if copies.len() < count {
            continue;
        }
        // Only cycles are left. This saves what the first is about to overwrite.
        let saved = if first_to.is_vgpr() {
            program.insts.push(Inst::new(V_SWAP_B32, first_to, &[first_from]).also_writing(first_from));
            copies.remove(0);
            first_from
        } else {
            let temporary = program.temporary().dword(0);
            push_copy(&mut program.insts, temporary, first_to);
            temporary
        };
        for (_, source) in copies.iter_mut().filter(|(_, source)| *source == first_to) {
            *source = saved;
        }
        copies.retain(|&mut (to, from)| to != from);
    }
}

pub fn push_copy(insts: &mut Vec<Inst>, to: Operand, from: Operand) {
    let [copy, reverse] = if to.is_vgpr() { [V_MOV_B32, V_BFREV_B32] } else { [S_MOV_B32, S_BREV_B32] };
    let is_long_constant = from.is(Kind::Constant) && from.is_literal();
    let reversed = Operand::constant(from.value().reverse_bits());
    let inst = if from.is_vgpr() && !to.is_vgpr() {
        Inst::new(V_READFIRSTLANE_B32, to, &[from])
    } else if is_long_constant && !to.is_vgpr() && i16::try_from(from.value() as i32).is_ok() {
        Inst::new(S_MOVK_I32, to, &[]).detail(Detail::Immediate(from.value() as u16))
    } else if is_long_constant && !reversed.is_literal() {
        Inst::new(reverse, to, &[reversed])
    } else {
        Inst::new(copy, to, &[from])
    };
    match insts.last_mut().and_then(|last| Some((scalar_pair_copy(last, &inst)?, last))) {
        Some((both, last)) => *last = both,
        None => insts.push(inst),
    }
}

fn scalar_pair_copy(low: &Inst, high: &Inst) -> Option<Inst> {
    let [to, from] = [low.def(), low.first_source()].map(|half| half.with_size(2));
    let is_pair = |pair: Operand, high: Operand| {
        pair.dword(1) == high
            && if pair.is_sgpr() { pair.value().is_multiple_of(2) } else { pair.inline_code().is_some() }
    };
    let are_halves =
        (low.op, high.op) == (S_MOV_B32, S_MOV_B32) && is_pair(to, high.def()) && is_pair(from, high.first_source());
    are_halves.then(|| Inst::new(S_MOV_B64, to, &[from]).at(low.place))
}
