//! Checks what every pass on machine IR relies on, and what the encodings allow.

use lgc::ir::Block;
use lgc::{Error, Result};

use super::{Bank, Detail, Flags, Inst, Kind, Operand, Part, Phase, Program};
use crate::native::liveness::Liveness;
use crate::native::opcode::*;

/// The largest operand of a real instruction, in dwords.
const MAX_OPERAND_SIZE: u8 = 16;

struct Validator<'a> {
    program: &'a Program,
    /// For each block, the index of its label.
    labels: Vec<Option<usize>>,
    /// For each value, the block and size of the phi that starts with it.
    phis: Vec<Option<(Block, u8)>>,
    /// For each value, whether an instruction so far defines it.
    is_defined: Vec<bool>,
    /// Whether SCC holds what an instruction has defined.
    has_scc: bool,
    in_waterfall: Option<Opcode>,
    /// The block has had its first lane edge.
    lanes_have_left: bool,
}

pub fn validate(program: &Program) -> Result<()> {
    let count = program.values.count();
    let (mut labels, mut phis, mut block) = (vec![None; program.blocks.len()], vec![None; count], Block::ENTRY);
    for (index, inst) in program.insts.iter().enumerate() {
        if let Some(next) = inst.label() {
            block = next;
            if labels[block.index()].replace(index).is_some() {
                return Err(Error::invalid(format_args!("{block} starts twice")));
            }
        } else if inst.op == PHI && inst.def().is_value() {
            phis[inst.def().value() as usize] = Some((block, inst.def().size()));
        }
    }
    let starts_well = match program.insts.as_slice() {
        _ if program.phase == Phase::Lowered => true,
        [label, entry, ..] => label.label() == Some(Block::ENTRY) && entry.op == ENTRY,
        _ => false,
    };
    if !starts_well {
        return Err(Error::invalid("the code does not start with block0 and `entry`"));
    }
    let mut validator = Validator {
        program,
        labels,
        phis,
        is_defined: vec![false; count],
        has_scc: false,
        in_waterfall: None,
        lanes_have_left: false,
    };
    for (index, inst) in program.insts.iter().enumerate() {
        if let Some(fault) = validator.fault_of(index, inst) {
            return Err(Error::invalid(format_args!("`{}` {fault}", program.inst_text(inst))));
        }
        validator.pass(inst);
    }
    validator.check_roles()?;
    match program.phase {
        Phase::Lanes => check_tree(program),
        Phase::Wave => check_dominance(program),
        Phase::Allocated | Phase::Lowered => Ok(()),
    }
}

/// Each block follows its parent or the subtree of a sibling, and each has one or two lane edges, or ends the code.
fn check_tree(program: &Program) -> Result<()> {
    let mut path = Vec::new();
    for (position, (block, range)) in program.block_ranges().into_iter().enumerate() {
        let parent = program.blocks[block.index()].parent;
        while path.pop_if(|last| *last != parent).is_some() {}
        if block.index() != position || (position > 0 && path.is_empty()) {
            return Err(Error::invalid(format_args!("{block} is out of order")));
        }
        path.push(block);
        let edges: Vec<&Inst> = program.insts[range].iter().filter(|inst| inst.op == LANE_EDGE).collect();
        let are_sound = match edges[..] {
            [] => true,
            [only] => !only.first_source().is_some(),
            [first, second] => {
                first.first_source().is_some()
                    && first.first_source() == second.first_source()
                    && first.has(Flags::INVERTED) != second.has(Flags::INVERTED)
                    && first.block() != second.block()
                    && edges.iter().all(|edge| edge.block() > Some(block))
            }
            _ => false,
        };
        if !are_sound {
            return Err(Error::invalid(format_args!("the edges of {block} do not take each lane once")));
        }
    }
    Ok(())
}

/// A value that is live before its definition has a path to a use that passes that by.
fn check_dominance(program: &Program) -> Result<()> {
    let liveness = Liveness::new(program);
    let mut is_defined = vec![false; program.values.count()];
    for (block, range) in &liveness.blocks {
        if let Some(&value) = liveness.live_in(*block).iter().find(|&&value| !is_defined[value as usize]) {
            return Err(Error::invalid(format_args!("value {value} is live at {block}, before its definition")));
        }
        if range.end < program.insts.len() && !matches!(program.insts[range.end - 1].op, S_BRANCH | S_ENDPGM) {
            return Err(Error::invalid(format_args!("{block} does not end in a branch")));
        }
        for inst in &program.insts[range.clone()] {
            inst.for_each_def(|value| is_defined[value as usize] = true);
        }
    }
    Ok(())
}

impl Validator<'_> {
    fn pass(&mut self, inst: &Inst) {
        inst.for_each_def(|value| self.is_defined[value as usize] = true);
        self.has_scc = inst.defines_scc() || (self.has_scc && !inst.op.changes_scc());
        self.lanes_have_left |= inst.op == LANE_EDGE;
        match inst.op {
            LABEL => {
                // Lowering puts labels between a test and its branch.
                self.has_scc &= self.program.phase == Phase::Lowered;
                self.lanes_have_left = false;
            }
            WATERFALL_START | WATERFALL_MATCH => self.in_waterfall = Some(inst.op),
            WATERFALL_END => self.in_waterfall = None,
            _ => {}
        }
    }

    fn check_roles(&self) -> Result<()> {
        let (roles, insts) = (self.program.roles, &self.program.insts);
        let is_sound = |role: Operand, size: u8| {
            !role.is_some() || (role.is(Kind::ReservedSgpr) && role.size() == size && self.is_well_placed(role))
        };
        let needs_live_lanes = self.program.phase > Phase::Lanes && insts.iter().any(|it| it.has(Flags::NO_HELPERS));
        let are_sound = is_sound(roles.scratch_descriptor, 4)
            && is_sound(roles.live_lanes, 2)
            && is_sound(roles.temporary, Program::TEMPORARY_SGPRS)
            && (roles.live_lanes.is_some() || !needs_live_lanes);
        if are_sound { Ok(()) } else { Err(Error::invalid("a reserved register is missing or out of place")) }
    }

    fn fault_of(&self, index: usize, inst: &Inst) -> Option<&'static str> {
        let mut operands = inst.defs.iter().chain(&inst.sources);
        if !operands.all(|&operand| self.is_well_placed(operand)) {
            return Some("has an operand that is out of place");
        }
        let faults = [self.ssa_faults(inst), self.flow_faults(index, inst), self.encoding_faults(inst)];
        faults.into_iter().flatten().next()
    }

    fn is_well_placed(&self, operand: Operand) -> bool {
        let (phase, end) = (self.program.phase, operand.numbers().end as u32);
        let Some(bank) = operand.bank() else { return true };
        match operand.kind() {
            _ if operand.size() == 0 => false,
            Kind::ScalarValue | Kind::VectorValue => phase < Phase::Allocated,
            Kind::ReservedSgpr | Kind::ReservedVgpr => end <= self.program.reserved[bank],
            _ => {
                phase >= Phase::Allocated
                    && operand.value().is_multiple_of(bank.alignment(operand.size()))
                    && (end <= self.program.registers[bank] || operand.overlaps(Operand::VCC))
            }
        }
    }

    fn ssa_faults(&self, inst: &Inst) -> Option<&'static str> {
        let values = &self.program.values;
        let is_defined = |value: &u32| self.is_defined[*value as usize];
        let is_new =
            |def: &Operand| values.of(*def).iter().zip(def.value()..).all(|(v, id)| *v == id && !is_defined(v));
        // A value is in one register, so it cannot have two places in the lists of one instruction.
        let lists: Vec<&[u32]> = inst.sources.iter().map(|&it| values.of(it)).filter(|list| list.len() > 1).collect();
        let distinct = (0..lists.len()).filter(|&index| !lists[..index].contains(&lists[index]));
        let mut members: Vec<u32> = distinct.flat_map(|index| lists[index]).copied().collect();
        members.sort_unstable();
        let data = inst.sources[Inst::DATA];
        first_of([
            (!inst.sources.iter().flat_map(|&it| values.of(it)).all(is_defined), "reads a value before it is defined"),
            (!inst.defs.iter().all(is_new) || inst.def().overlaps(inst.second_def()), "defines a value again"),
            (
                inst.sources.iter().any(|it| it.is_one_value() && values.of(*it) != [it.value()]),
                "has a list of one value",
            ),
            (members.windows(2).any(|pair| pair[0] == pair[1]), "has a value in two places"),
            (
                inst.has(Flags::TIED) && (data.kind() != inst.def().kind() || data.size() < inst.def().size()),
                "is badly tied",
            ),
            (inst.uses_scc() && !self.has_scc, "reads an SCC that nothing has defined"),
            (inst.op.reads_scc() && !inst.uses_scc(), "does not name SCC"),
        ])
    }

    fn flow_faults(&self, index: usize, inst: &Inst) -> Option<&'static str> {
        let (phase, insts) = (self.program.phase, &self.program.insts);
        let last_phase = match inst.op {
            KILL | DEMOTE | IS_HELPER | NEEDS_HELPERS | LANES_ENDED => Phase::Lanes,
            WATERFALL_START | WATERFALL_MATCH | WATERFALL_END => Phase::Lanes,
            ENTRY | COPY | UNDEFINED | FENCE | INTERPOLATE | PASS_ON | PHI | PHI_INPUT | LANE_EDGE | MOVE => {
                Phase::Allocated
            }
            _ => Phase::Lowered,
        };
        let is_early = matches!(inst.op, SPILL | RELOAD) || (inst.op == MOVE && phase < Phase::Allocated);
        let waterfall_before = match inst.op {
            WATERFALL_MATCH => Some(WATERFALL_START),
            WATERFALL_END => Some(WATERFALL_MATCH),
            WATERFALL_START | LABEL | PHI_INPUT | LANE_EDGE | KILL | DEMOTE | S_ENDPGM => None,
            _ => self.in_waterfall,
        };
        let before = index.checked_sub(1).map(|before| insts[before].op);
        let needs_block = matches!(inst.op, LABEL | LANE_EDGE) || inst.op.is_branch();
        let touches_lanes = inst.defs.iter().chain(&inst.sources).any(|it| it.is(Kind::VectorValue));
        let may_follow_edges = inst.is_in_edge() || inst.op == LABEL || (phase > Phase::Lanes && !touches_lanes);
        first_of([
            (phase > last_phase || is_early, "does not belong to this phase"),
            (needs_block != inst.block().is_some(), "must name a block if, and only if, it leads to one"),
            (inst.block().is_some_and(|block| self.labels[block.index()].is_none()), "leads nowhere"),
            (inst.op == ENTRY && index != 1, "is not first"),
            (inst.op == PHI && !matches!(before, Some(LABEL | PHI)), "does not start its block"),
            (inst.op == PHI && (inst.def().bank().is_none() || inst.def().size() > 2), "has no fit result"),
            (inst.op == PHI_INPUT && !self.is_input_of_next_edge(index, inst), "is no input of the edge that follows"),
            (inst.op != PHI_INPUT && matches!(inst.detail, Detail::Phi(_)), "names a phi"),
            (self.lanes_have_left && !may_follow_edges, "comes after the lanes have left"),
            (waterfall_before != self.in_waterfall, "breaks the order of a waterfall loop"),
            (matches!(inst.detail, Detail::Data(id) if id.0 as usize >= self.program.data.len()), "names no data"),
        ])
    }

    fn is_input_of_next_edge(&self, index: usize, inst: &Inst) -> bool {
        let (program, source) = (self.program, inst.first_source());
        // Inputs are checked from the last of a run, so looking at the next one is enough.
        let Some(next) = program.insts.get(index + 1).filter(|next| next.is_in_edge()) else { return false };
        if program.phase >= Phase::Allocated {
            return matches!(inst.def().kind(), Kind::Sgpr | Kind::Vgpr) && inst.def().size() == source.size();
        }
        let phi_of = |input: &Inst| match input.detail {
            Detail::Phi(phi) => self.phis[phi as usize].map(|(block, size)| (block, program.values.bank(phi), size)),
            _ => None,
        };
        let Some((block, bank, size)) = phi_of(inst) else { return false };
        let (next_block, next_bank) = match phi_of(next) {
            Some((block, bank, _)) => (Some(block), bank),
            None => (next.block(), if next.op == LANE_EDGE { Bank::Vector } else { Bank::Scalar }),
        };
        size == source.size()
            && next_block == Some(block)
            && (program.phase == Phase::Lanes || bank == next_bank)
            && !(bank == Bank::Scalar && source.is_vgpr())
            && !source.is_mutable()
    }

    fn encoding_faults(&self, inst: &Inst) -> Option<&'static str> {
        let operands = || inst.defs.iter().chain(&inst.sources).copied();
        let format = inst.op.format;
        let is_scalar = format.is_salu() || format == Format::Smem;
        let has_literal = inst.sources.iter().any(|source| source.is_literal());
        let picks_parts = inst.parts.iter().any(|&part| part != Part::WHOLE);
        let mut on_bus = inst.sources.iter().filter(|source| source.is_sgpr() || source.is_literal());
        let first_on_bus = on_bus.next().map(|source| source.without_modifiers());
        let is_wide = |it: Operand| it.size() > MAX_OPERAND_SIZE || (it.is_sgpr() && !it.size().is_power_of_two());
        let is_copy = matches!(inst.op, COPY | MOVE);
        first_of([
            (is_scalar && operands().any(Operand::is_vgpr), "is scalar, but has a vector register"),
            (!matches!(inst.op, ENTRY | PASS_ON) && operands().any(is_wide), "has an operand of no usable size"),
            (is_copy && (inst.def().bank().is_none() || operands().any(|it| it.size() > 1)), "is not of one dword"),
            (format.is_valu() && on_bus.any(|it| Some(it.without_modifiers()) != first_on_bus), "reads two scalars"),
            (has_literal && (format == Format::Vop3 || picks_parts), "has no room for its literal"),
            (picks_parts && !inst.op.picks_parts(), "cannot pick a part of an operand"),
        ])
    }
}

fn first_of<const N: usize>(faults: [(bool, &'static str); N]) -> Option<&'static str> {
    faults.into_iter().find(|&(is_broken, _)| is_broken).map(|(_, fault)| fault)
}
