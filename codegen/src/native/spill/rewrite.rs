//! Adds the spills and reloads of one bank, a block at a time.

use lgc::ir::{Block, Place};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::choose::{Plan, Preload};
use crate::native::liveness::Liveness;
use crate::native::mir::{Bank, Detail, Flags, Inst, Kind, Operand, Program, ValueId};
use crate::native::opcode::*;

const NEVER: u32 = u32::MAX;

type Members = SmallVec<[ValueId; 16]>;

#[derive(Clone, Copy, Default)]
struct State {
    /// The value that stands for it while it is in a register.
    name: Option<ValueId>,
    /// Where it can be reloaded from, if that is up to date.
    slot: Option<u32>,
    /// In the current block.
    next_use: u32,
    /// It must be in a register when the current block ends.
    is_pinned: bool,
}

struct Rewriter<'a> {
    program: &'a mut Program,
    plan: &'a Plan,
    bank: Bank,
    limit: u32,
    /// For each value of the old program.
    states: Vec<State>,
    resident: Vec<ValueId>,
    /// For each use in the rest of the block, from the last, when its value is used after that.
    later_uses: Vec<u32>,
    /// The names that the current loop has for what it has preloaded.
    preloaded: FxHashMap<ValueId, ValueId>,
    slot_count: u32,
    place: Place,
}

/// Gives how many slots it has numbered.
pub fn run(program: &mut Program, liveness: &Liveness, plan: &Plan, bank: Bank, limit: u32) -> u32 {
    let old = std::mem::take(&mut program.insts);
    let mut rewriter = Rewriter {
        states: vec![State::default(); program.values.count()],
        program,
        plan,
        bank,
        limit,
        resident: Vec::new(),
        later_uses: Vec::new(),
        preloaded: FxHashMap::default(),
        slot_count: 0,
        place: Place::NONE,
    };
    for value in (0..plan.in_memory.len()).filter(|&value| plan.in_memory[value]) {
        rewriter.states[value].slot = Some(rewriter.new_slot());
    }
    let (mut preloads, mut loop_end) = (plan.preloads.iter().peekable(), 0);
    for (block, range) in &liveness.blocks {
        if range.start >= loop_end {
            rewriter.preloaded.clear();
        }
        let preload = preloads.next_if(|preload| range.contains(&preload.insts.start));
        let insts = rewriter.with_spilled_phis(&old[range.clone()]);
        rewriter.visit_block(*block, liveness, &insts, preload);
        loop_end = preload.map_or(loop_end, |preload| preload.insts.end);
    }
    rewriter.slot_count
}

/// Nothing can go between the inputs of an edge and the edge, between two lane edges, or between phis. The arguments
/// can be stored only once exec is set up.
fn is_one_step(first: &Inst, second: &Inst) -> bool {
    let sets_lanes = |inst: &Inst| {
        matches!(inst.op, S_MOV_B64 | S_WQM_B64) && inst.def().is_mutable() && !inst.first_source().is_value()
    };
    ((first.op == ENTRY || sets_lanes(first)) && sets_lanes(second))
        || (matches!(first.op, PHI_INPUT | LANE_EDGE) && second.is_in_edge())
        || (first.op == PHI && second.op == PHI)
}

impl Rewriter<'_> {
    fn new_slot(&mut self) -> u32 {
        self.slot_count += 1;
        self.slot_count - 1
    }

    fn is_in_memory(&self, value: ValueId) -> bool {
        self.plan.in_memory.get(value as usize) == Some(&true)
    }

    fn members(&self, operand: Operand) -> Members {
        if operand.is(Kind::value(self.bank)) { self.program.values.of(operand).into() } else { Members::new() }
    }

    fn temporary(&mut self) -> Operand {
        let value = self.program.values.add(self.bank, 1);
        self.states.resize(self.program.values.count(), State::default());
        value
    }

    /// A block's instructions, where each phi that is in memory has become stores before its edges.
    fn with_spilled_phis(&mut self, old: &[Inst]) -> Vec<Inst> {
        let mut insts = Vec::with_capacity(old.len());
        for run in old.chunk_by(is_one_step) {
            let (mut copies, mut stores, mut kept) = (Vec::new(), Vec::new(), Vec::new());
            for inst in run {
                match inst.phi(&self.program.values).filter(|phi| phi.bank() == Some(self.bank)) {
                    Some(phi) => {
                        for index in 0..phi.size() {
                            let (phi, source) = (phi.value() + u32::from(index), inst.first_source().dword(index));
                            self.add_input(inst, phi, source, [&mut copies, &mut stores, &mut kept]);
                        }
                    }
                    None if inst.op == PHI && inst.def().bank() == Some(self.bank) => {
                        let values = self.members(inst.def()).into_iter().filter(|&value| !self.is_in_memory(value));
                        kept.extend(
                            values.map(|value| Inst::new(PHI, self.program.values.operand(value), &[]).at(inst.place)),
                        );
                    }
                    None => kept.push(*inst),
                }
            }
            insts.extend(copies.into_iter().chain(stores).chain(kept));
        }
        insts
    }

    fn add_input(
        &mut self,
        input: &Inst,
        phi: ValueId,
        mut source: Operand,
        [copies, stores, kept]: [&mut Vec<Inst>; 3],
    ) {
        let value = self.members(source).first().copied();
        if value == Some(phi) && self.is_in_memory(phi) {
            return;
        }
        // Another store of this edge may be about to overwrite the slot of a phi.
        let may_be_overwritten =
            value.is_some_and(|value| self.is_in_memory(value) && self.plan.header_phis.contains(&value));
        if may_be_overwritten || (value.is_none() && self.is_in_memory(phi)) {
            let copy = self.temporary();
            if may_be_overwritten { &mut *copies } else { &mut *stores }.push(Inst::copy(copy, source).at(input.place));
            source = copy;
        }
        match self.states[phi as usize].slot.filter(|_| self.is_in_memory(phi)) {
            Some(slot) => {
                stores.push(Inst::new(SPILL, Operand::NONE, &[source]).detail(Detail::Slot(slot)).at(input.place))
            }
            None => kept.push(Inst::new(PHI_INPUT, Operand::NONE, &[source]).detail(Detail::Phi(phi)).at(input.place)),
        }
    }

    fn visit_block(&mut self, block: Block, liveness: &Liveness, insts: &[Inst], preload: Option<&Preload>) {
        self.enter_block(block, liveness, insts);
        let mut preload = preload;
        for step in insts.chunk_by(is_one_step) {
            self.place = step[0].place.as_step();
            if let Some(Preload { values, .. }) = preload.take_if(|_| step.iter().any(|inst| inst.op == LANE_EDGE)) {
                self.preload(values);
            }
            self.visit(step);
        }
        for value in std::mem::take(&mut self.resident) {
            self.states[value as usize].name = None;
        }
        for &value in liveness.live_out(block) {
            self.states[value as usize].is_pinned = false;
        }
    }

    fn enter_block(&mut self, block: Block, liveness: &Liveness, insts: &[Inst]) {
        let is_own = |value: &&ValueId| self.program.values.bank(**value) == self.bank;
        let [live_in, live_out] = [liveness.live_in(block), liveness.live_out(block)]
            .map(|it| it.iter().filter(is_own).copied().collect::<Vec<_>>());
        for &value in &live_in {
            let name = if self.is_in_memory(value) { self.preloaded.get(&value).copied() } else { Some(value) };
            let slot = self.states[value as usize].slot.filter(|_| self.is_in_memory(value));
            self.states[value as usize] = State { name, slot, next_use: NEVER, is_pinned: false };
            self.resident.extend(name.map(|_| value));
        }
        for value in live_out {
            self.states[value as usize].is_pinned = !self.is_in_memory(value) || self.preloaded.contains_key(&value);
        }
        for inst in insts {
            let states = &mut self.states;
            inst.for_each_use(&self.program.values, |value| states[value as usize].next_use = NEVER);
            inst.for_each_def(|value| states[value as usize].next_use = NEVER);
        }
        for (time, inst) in (0..insts.len() as u32).zip(insts).rev() {
            for &source in inst.sources.iter().rev() {
                for value in self.members(source).into_iter().rev() {
                    self.later_uses.push(std::mem::replace(&mut self.states[value as usize].next_use, time));
                }
            }
        }
    }

    fn preload(&mut self, values: &[ValueId]) {
        for &value in values {
            self.states[value as usize].is_pinned = true;
            if self.states[value as usize].name.is_none() {
                self.make_room(1, &[]);
                self.reload(value);
            }
            self.preloaded.extend(self.states[value as usize].name.map(|name| (value, name)));
        }
    }

    fn visit(&mut self, step: &[Inst]) {
        let sources: Members =
            step.iter().flat_map(|inst| inst.sources).flat_map(|source| self.members(source)).collect();
        for &value in &sources {
            if self.states[value as usize].name.is_none() {
                self.make_room(1, &sources);
                self.reload(value);
            }
        }
        let mut renamed: SmallVec<[Inst; 1]> = step.into();
        for source in renamed.iter_mut().flat_map(|inst| &mut inst.sources).filter(|it| it.is(Kind::value(self.bank))) {
            let members = self.members(*source);
            let names: Members = members.iter().filter_map(|&value| self.states[value as usize].name).collect();
            if names != members {
                *source = source.with_value(self.program.values.list(self.bank, &names).value());
            }
        }
        for &value in &sources {
            self.states[value as usize].next_use = self.later_uses.pop().unwrap_or(NEVER);
        }

        let results: Members = step.iter().flat_map(|inst| inst.defs).flat_map(|def| self.members(def)).collect();
        let is_beside_operands = step
            .iter()
            .any(|it| it.has(Flags::EARLY_CLOBBER) || it.defs.iter().any(|def| def.is_value() && def.size() > 1))
            && !step.iter().any(|inst| inst.has(Flags::TIED));
        let keeps_operands = is_beside_operands || step.iter().any(|inst| inst.has(Flags::IN_PLACE));
        if !keeps_operands {
            self.drop_dead(&sources);
        }
        // An operand that is evicted here is stored first, and then read for the last time.
        let kept = if keeps_operands { &sources[..] } else { &[] };
        if !step.iter().any(|inst| matches!(inst.op, ENTRY | PHI)) {
            self.make_room(results.len() as u32, kept);
        }
        self.program.insts.extend(renamed);
        let changed =
            step.iter().filter(|inst| inst.has(Flags::IN_PLACE)).flat_map(|inst| self.members(inst.first_source()));
        for value in changed.collect::<Members>() {
            self.after_write(value);
        }
        self.drop_dead(&sources);
        for &value in &results {
            self.states[value as usize].name = Some(value);
            self.resident.push(value);
            self.after_write(value);
        }
        self.drop_dead(&results);
    }

    fn after_write(&mut self, value: ValueId) {
        if !self.is_in_memory(value) {
            self.states[value as usize].slot = None;
        } else if let Some(slot) = self.states[value as usize].slot {
            self.store(value, slot);
        }
    }

    fn drop_dead(&mut self, values: &[ValueId]) {
        for &value in values {
            let state = &mut self.states[value as usize];
            if state.next_use == NEVER && !state.is_pinned && state.name.take().is_some() {
                self.resident.retain(|&other| other != value);
            }
        }
    }

    /// Evicts the values that are needed last, until `count` more fit.
    fn make_room(&mut self, count: u32, kept: &[ValueId]) {
        while self.resident.len() as u32 + count > self.limit {
            let candidates =
                self.resident.iter().copied().filter(|it| !self.states[*it as usize].is_pinned && !kept.contains(it));
            let Some(victim) = candidates.max_by_key(|&value| self.states[value as usize].next_use) else { return };
            let State { slot, next_use, .. } = self.states[victim as usize];
            if slot.is_none() && next_use != NEVER {
                let slot = self.new_slot();
                self.states[victim as usize].slot = Some(slot);
                self.store(victim, slot);
            }
            self.states[victim as usize].name = None;
            self.resident.retain(|&other| other != victim);
        }
    }

    fn store(&mut self, value: ValueId, slot: u32) {
        if let Some(name) = self.states[value as usize].name.filter(|_| !self.plan.constants.contains_key(&value)) {
            let spill = Inst::new(SPILL, Operand::NONE, &[self.program.values.operand(name)]);
            self.program.insts.push(spill.detail(Detail::Slot(slot)).at(self.place));
        }
    }

    fn reload(&mut self, value: ValueId) {
        let name = self.program.values.add(self.bank, 1);
        let slot = Detail::Slot(self.states[value as usize].slot.unwrap_or_default());
        let inst = self.plan.constants.get(&value).copied().unwrap_or(Inst::bare(RELOAD).detail(slot));
        self.program.insts.push(Inst { defs: [name, Operand::NONE], ..inst }.at(self.place));
        self.states[value as usize].name = Some(name.value());
        self.resident.push(value);
    }
}
