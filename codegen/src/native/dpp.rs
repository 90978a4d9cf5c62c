//! Folds a move from another lane into the one instruction that uses it.

use super::dead_code;
use super::mir::{Flags, Inst, Kind, Operand, Part, Program};
use super::opcode::*;

/// How far before its user the move is looked for.
const MAX_DISTANCE: usize = 8;

pub fn fold(program: &mut Program) {
    let is_move = |inst: &Inst| inst.op == V_MOV_B32 && inst.is_dpp() && inst.def().is_value();
    if !program.insts.iter().any(is_move) {
        return;
    }
    let uses = program.count_uses();
    for index in 0..program.insts.len() {
        let (earlier, [user, ..]) = program.insts.split_at_mut(index) else { continue };
        if !can_take_dpp(user) {
            continue;
        }
        // Anything but arithmetic may change which lanes are active.
        let nearby =
            earlier.iter().rev().take(MAX_DISTANCE).take_while(|inst| inst.op.format.is_valu() || inst.op == COPY);
        let mut moves = nearby.filter(|inst| is_move(inst) && uses[inst.def().value() as usize] == 1);
        if let Some(folded) = moves.find_map(|lane_move| with_move(user, lane_move)) {
            *user = folded;
        }
    }
    dead_code::remove(program);
}

fn can_take_dpp(inst: &Inst) -> bool {
    let is_plain = |operand: Operand| operand.is(Kind::VectorValue) && !operand.has_modifier();
    let [first, second, third, _] = inst.sources;
    inst.op.format == Format::Vop2
        && inst.flags.is_empty()
        && inst.parts == [Part::WHOLE; 3]
        && is_plain(first)
        && is_plain(second)
        && !third.is_some()
        && !inst.second_def().is_some()
}

fn with_move(user: &Inst, lane_move: &Inst) -> Option<Inst> {
    let (op, other) = match user.sources {
        [first, other, ..] if first == lane_move.def() => (user.op, other),
        [other, second, ..] if second == lane_move.def() => (user.op.commuted()?, other),
        _ => return None,
    };
    let folded = Inst::new(op, user.def(), &[lane_move.first_source(), other]);
    Some(folded.detail(lane_move.detail).with(Flags::CROSS_LANE).at(user.place))
}
