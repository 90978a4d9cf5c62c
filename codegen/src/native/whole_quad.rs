//! Helper lanes and kills.
//!
//! A fragment shader runs in whole-quad mode from its start to the first point outside all control flow after the last
//! derivative. Until then, its side effects keep the flag that has them run without the helpers. If only arithmetic and
//! exports follow, it never leaves that mode.

use lgc::ir::{Block, ExportTarget};

use super::mir::{Bank, Detail, Flags, Inst, Operand, Program};
use super::opcode::*;

const EXEC: Operand = Operand::EXEC;

struct Pixels<'a> {
    program: &'a mut Program,
    in_whole_quad: bool,
    /// Something under control flow kills, so only the live lanes tell when all are gone.
    has_nested_kill: bool,
    /// Where a wave goes when it has no live lanes left.
    all_killed: Option<Block>,
}

pub fn run(program: &mut Program) {
    let needs_helpers = |inst: &Inst| inst.op == NEEDS_HELPERS || inst.has(Flags::DERIVATIVES);
    let last_with_helpers = program.insts.iter().rposition(needs_helpers);
    let asks_about_lanes = program.insts.iter().any(|inst| matches!(inst.op, KILL | DEMOTE | IS_HELPER));
    if !asks_about_lanes && last_with_helpers.is_none_or(|last| may_keep_helpers(&program.insts, last)) {
        return stay_in_one_mode(program, last_with_helpers.is_some());
    }
    let is_top_level = top_level_instructions(program);
    let old = std::mem::take(&mut program.insts);
    program.insts.reserve(old.len() + old.len() / 8);
    let has_nested_kill = old.iter().zip(&is_top_level).any(|(inst, top)| matches!(inst.op, KILL | DEMOTE) && !top);
    let mut pixels = Pixels { program, in_whole_quad: last_with_helpers.is_some(), has_nested_kill, all_killed: None };
    for (index, (inst, &is_top_level)) in old.iter().zip(&is_top_level).enumerate() {
        let may_leave = is_top_level && !matches!(inst.op, LABEL | PHI) && Some(index) > last_with_helpers;
        if may_leave && pixels.in_whole_quad {
            pixels.leave_whole_quad();
        }
        match inst.op {
            ENTRY => pixels.enter(*inst),
            KILL | DEMOTE => pixels.kill(inst, is_top_level),
            IS_HELPER => pixels.find_helpers(inst),
            NEEDS_HELPERS => {}
            _ => pixels.program.insts.push_mut(*inst).flags -= Flags::NO_HELPERS.when(!pixels.in_whole_quad),
        }
    }
    pixels.end();
}

/// Helpers run throughout or never, so nothing has to turn them off.
fn stay_in_one_mode(program: &mut Program, has_helpers: bool) {
    for inst in &mut program.insts {
        inst.flags -= Flags::NO_HELPERS;
    }
    if has_helpers && let Some(entry) = program.insts.iter().position(|inst| inst.op == ENTRY) {
        program.insts.insert(entry + 1, Inst::new(S_WQM_B64, EXEC, &[EXEC]));
        program.insts.retain(|inst| inst.op != NEEDS_HELPERS);
    }
}

/// Whether helpers can run on to the end unnoticed. The hardware ignores what they export, since they cover no sample.
fn may_keep_helpers(insts: &[Inst], last_with_helpers: usize) -> bool {
    let is_plain = |inst: &Inst| {
        let reads_exec = inst.sources.contains(&EXEC);
        let is_costly =
            inst.op.format.is_vector_memory() || inst.lane_target().is_some() && inst.first_source().is_some();
        !inst.has(Flags::CROSS_LANE) && !reads_exec && !inst.defs.contains(&EXEC) && !is_costly && inst.op != PASS_ON
    };
    insts.iter().all(|inst| !inst.has(Flags::NO_HELPERS) || inst.op == EXP)
        && insts[last_with_helpers + 1..].iter().all(is_plain)
}

/// For each instruction, whether it runs once, with every lane that has not been killed, and code may go before it.
fn top_level_instructions(program: &Program) -> Vec<bool> {
    let ranges = program.block_ranges();
    // For each block, the first after it that is outside the control flow which starts there.
    let mut reach = vec![Block::ENTRY; ranges.len()];
    let mut is_header = vec![false; ranges.len()];
    for (block, range) in &ranges {
        for target in program.insts[range.clone()].iter().filter_map(Inst::lane_target) {
            let (from, to) = if target > *block { (*block, target) } else { (target, Block(block.0 + 1)) };
            reach[from.index()] = reach[from.index()].max(to);
            is_header[target.index()] |= target <= *block;
        }
    }
    let (mut result, mut furthest) = (Vec::with_capacity(program.insts.len()), Block::ENTRY);
    for (block, range) in ranges {
        let is_top_level = furthest <= block && !is_header[block.index()];
        furthest = furthest.max(reach[block.index()]);
        let (mut in_waterfall, mut is_tied_to_last) = (false, false);
        for inst in &program.insts[range] {
            result.push(is_top_level && !in_waterfall && !is_tied_to_last);
            in_waterfall = inst.op == WATERFALL_START || (in_waterfall && inst.op != WATERFALL_END);
            is_tied_to_last = inst.is_in_edge() || inst.defines_scc();
        }
    }
    result
}

impl Pixels<'_> {
    fn push(&mut self, inst: Inst) {
        self.program.insts.push(inst);
    }

    fn live(&self) -> Operand {
        self.program.roles.live_lanes
    }

    fn enter(&mut self, entry: Inst) {
        self.push(entry);
        if self.in_whole_quad || self.has_nested_kill {
            self.program.roles.live_lanes = self.program.reserve(Bank::Scalar, 2);
            self.push(Inst::new(S_MOV_B64, self.live(), &[EXEC]));
        }
        if self.in_whole_quad {
            self.push(Inst::new(S_WQM_B64, EXEC, &[EXEC]));
        }
    }

    fn leave_whole_quad(&mut self) {
        self.in_whole_quad = false;
        self.push(Inst::new(S_MOV_B64, EXEC, &[self.live()]).with(Flags::LEAVES_WHOLE_QUAD));
    }

    fn find_helpers(&mut self, inst: &Inst) {
        let (op, source) = if self.in_whole_quad { (S_NOT_B64, self.live()) } else { (S_MOV_B64, Operand::NO_LANES) };
        self.push(Inst::new(op, inst.def(), &[source]).at(inst.place));
    }

    fn kill(&mut self, kill: &Inst, is_top_level: bool) {
        let (mask, live, first) = (kill.first_source(), self.live(), self.program.insts.len());
        let [dying, surviving] =
            if kill.has(Flags::INVERTED) { [S_ANDN2_B64, S_AND_B64] } else { [S_AND_B64, S_ANDN2_B64] };
        let all_killed = self.all_killed.unwrap_or_else(|| self.program.new_block());
        self.all_killed = Some(all_killed);
        if !self.in_whole_quad && !self.has_nested_kill {
            self.push(Inst::new(surviving, EXEC, &[EXEC, mask]));
            self.push(Inst::branch(S_CBRANCH_EXECZ, all_killed));
        } else {
            let update = if is_top_level {
                Inst::new(surviving, live, &[live, mask])
            } else {
                let lanes = self.program.values.add(Bank::Scalar, 2);
                self.push(Inst::new(dying, lanes, &[EXEC, mask]));
                Inst::new(S_ANDN2_B64, live, &[live, lanes])
            };
            self.push(update.also_writing(Operand::SCC));
            self.push(Inst::branch(S_CBRANCH_SCC0, all_killed));
            if self.in_whole_quad && kill.op == DEMOTE {
                let quads = self.program.values.add(Bank::Scalar, 2);
                self.push(Inst::new(S_WQM_B64, quads, &[live]));
                self.push(Inst::new(S_AND_B64, EXEC, &[EXEC, quads]));
            } else {
                self.push(Inst::new(surviving, EXEC, &[EXEC, mask]));
            }
        }
        self.push(Inst::bare(LANES_ENDED).with(Flags::SKIP.when(!is_top_level)));
        for inst in &mut self.program.insts[first..] {
            inst.place = kill.place;
        }
    }

    /// A wave with no live lane makes a null export and ends.
    fn end(&mut self) {
        let Some(all_killed) = self.all_killed else { return };
        let falls_off = self.program.insts.last().is_some_and(|last| last.op != S_ENDPGM);
        let end = falls_off.then(|| self.program.new_block());
        self.program.insts.extend(end.map(|end| Inst::branch(S_BRANCH, end)));
        let null = Detail::Export { target: ExportTarget::Null.number(), channels: 0 };
        self.program.insts.extend([
            Inst::start_of(all_killed),
            Inst::new(S_MOV_B64, EXEC, &[Operand::NO_LANES]),
            Inst::bare(EXP).detail(null).with(Flags::DONE | Flags::VALID_MASK),
            Inst::bare(S_ENDPGM),
        ]);
        self.program.insts.extend(end.map(Inst::start_of));
    }
}
