//! Moves a literal that several neighbouring instructions have into a scalar register, which makes each a dword shorter.

use super::mir::{Bank, Inst, Kind, Operand, Program};
use super::opcode::*;

/// The move takes two dwords, so fewer users gain nothing.
const MIN_USERS: usize = 3;
/// In instructions, from one user to the next. The register is held all that way.
const MAX_DISTANCE: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct User {
    bits: u32,
    /// The index of its block's label.
    block: usize,
    index: usize,
}

pub fn share(program: &mut Program) {
    let (mut users, mut block) = (Vec::new(), 0);
    for (index, inst) in program.insts.iter().enumerate() {
        if matches!(inst.op, LABEL | WATERFALL_START | WATERFALL_MATCH | WATERFALL_END) {
            block = index;
        }
        if let Some(bits) = shareable_literal(inst) {
            users.push(User { bits, block, index });
        }
    }
    users.sort_unstable();
    let mut moves = Vec::new();
    let are_near = |a: &User, b: &User| (a.bits, a.block) == (b.bits, b.block) && b.index - a.index <= MAX_DISTANCE;
    for group in users.chunk_by(are_near).filter(|group| group.len() >= MIN_USERS) {
        let (first, register) = (group[0], program.values.add(Bank::Scalar, 1));
        let place = program.insts[first.index].place.as_step();
        moves.push((first.index, Inst::copy(register, Operand::constant(first.bits)).at(place)));
        for user in group {
            use_register(&mut program.insts[user.index], register);
        }
    }
    moves.sort_unstable_by_key(|&(index, _)| index);
    program.insert(&moves);
}

/// A literal is alone on the constant bus, so a register can take its place.
fn shareable_literal(inst: &Inst) -> Option<u32> {
    let literal = match inst.op {
        // Its long form has the same length.
        V_MADAK_F32 => return None,
        V_MADMK_F32 => inst.sources[Inst::ADDEND],
        Opcode { format: Format::Vop2 | Format::Vopc, .. } => inst.first_source(),
        _ => return None,
    };
    (literal.is(Kind::Constant) && literal.size() == 1 && literal.is_literal()).then_some(literal.value())
}

fn use_register(inst: &mut Inst, register: Operand) {
    let [first, second, third, fourth] = inst.sources;
    (inst.op, inst.sources) = match inst.op {
        V_MADMK_F32 => (V_MAD_F32, [register, first, second, fourth]),
        op => (op, [register, second, third, fourth]),
    };
}
