//! Register allocation, in one walk over SSA form.
//!
//! Within a block any value can move, so as many registers as are live are enough. A value that outlives its block has a
//! *home*, and is back there before each edge. So edges copy only the inputs of phis.

mod bits;
mod check;
mod choose;
mod edges;
mod file;
mod hints;
mod moves;

use std::ops::Range;

use lgc::ir::Block;
use lgc::{Error, Result};

use self::bits::Registers;
use self::file::{Claim, File};
use self::hints::{Hints, Time, reused_source};
use super::limits::Limits;
use super::liveness::Liveness;
use super::mir::{Bank, Flags, Inst, Kind, Operand, PerBank, Phase, Program, ValueId, Values};
use super::opcode::*;
use super::pressure::Pressure;

/// The end of a value that a later block needs.
const LIVE_OUT: Time = Time::MAX;

#[derive(Clone, Copy)]
struct State {
    register: Option<u8>,
    home: Option<u8>,
    /// Its last use in the current block, or in the one that is yet to define it.
    end: Time,
}

struct Allocator<'a> {
    insts: &'a [Inst],
    values: &'a Values,
    liveness: &'a Liveness,
    /// For each block, the index of its label.
    labels: Vec<usize>,
    hints: Hints,
    /// For each value.
    states: Vec<State>,
    files: PerBank<File>,
    out: Vec<Inst>,
    block: Block,
    block_end: Time,
    now: Time,
    /// The vector registers that lanes which have left this block need for their phis.
    left_behind: Registers,
}

/// Replaces the values by registers.
pub fn run(
    program: &mut Program,
    liveness: &Liveness,
    pressure: &Pressure,
    limits: Limits,
    checks: bool,
) -> Result<()> {
    let limits = limits.beside(program);
    if !pressure.demand().is_within(limits.registers) {
        return Err(Error::limit("more values are live than there are registers"));
    }
    let targets = limits.free_up_to(pressure.peak);
    let mut labels = vec![0; program.blocks.len()];
    for (block, range) in &liveness.blocks {
        labels[block.index()] = range.start;
    }
    let hints = Hints::new(program);
    let mut allocator = Allocator {
        insts: &program.insts,
        values: &program.values,
        liveness,
        labels,
        states: hints.ends().map(|end| State { register: None, home: None, end }).collect(),
        hints,
        files: PerBank::from_fn(|bank| File::new(targets[bank], limits.registers[bank])),
        out: Vec::with_capacity(program.insts.len() + program.insts.len() / 4),
        block: Block::ENTRY,
        block_end: 0,
        now: 0,
        left_behind: Registers::default(),
    };
    for (block, range) in &liveness.blocks {
        allocator.visit_block(*block, range.clone())?;
    }
    let Allocator { out, files, states, .. } = allocator;
    if checks {
        check::check(program, liveness, &out, &states.iter().map(|state| state.home).collect::<Vec<_>>())?;
    }
    (program.insts, program.registers) = (out, PerBank::from_fn(|bank| files[bank].used));
    (program.values, program.phase) = (Values::default(), Phase::Allocated);
    Ok(())
}

fn out_of_registers() -> Error {
    Error::internal("the allocator has found no free register")
}

impl Allocator<'_> {
    #[inline]
    fn register(&self, value: ValueId) -> u32 {
        self.states[value as usize].register.unwrap_or_default().into()
    }

    #[inline]
    fn end(&self, value: ValueId) -> Time {
        self.states[value as usize].end
    }

    /// Where an operand is, once its values are neighbours.
    #[inline]
    fn located(&self, operand: Operand) -> Operand {
        match (operand.value_bank(), self.values.of(operand)) {
            (Some(bank), &[first, ..]) => operand.with_kind(Kind::register(bank)).with_value(self.register(first)),
            _ => operand,
        }
    }

    fn visit_block(&mut self, block: Block, range: Range<usize>) -> Result<()> {
        (self.block, self.now, self.block_end) = (block, range.start as Time, range.end as Time);
        self.enter_block(range.clone())?;
        let insts = self.insts;
        let mut first_input = None;
        for index in range {
            let inst = &insts[index];
            self.now = index as Time;
            match inst.op {
                LABEL => self.out.push(*inst),
                ENTRY => self.take_arguments(inst),
                PHI => self.define_phi(inst)?,
                PHI_INPUT => first_input = first_input.or(Some(index)),
                _ if inst.is_in_edge() => self.take_edge(inst, &insts[first_input.take().unwrap_or(index)..index])?,
                _ => self.visit(inst)?,
            }
        }
        Ok(())
    }

    fn enter_block(&mut self, range: Range<usize>) -> Result<()> {
        for bank in Bank::ALL {
            for register in self.files[bank].taken.iter() {
                if let Some(value) = self.files[bank].occupant(register) {
                    self.vacate(bank, register, value);
                }
            }
            self.files[bank].forget_old_contents();
        }
        self.left_behind = Registers::default();
        let insts = &self.insts[range];
        self.find_ends(insts);
        for &value in self.liveness.live_in(self.block) {
            let home = self.states[value as usize].home.ok_or_else(|| Error::internal("a live value has no home"))?;
            self.define(value, home.into());
        }
        for phi in insts.iter().skip(1).take_while(|inst| inst.op == PHI).map(Inst::def) {
            Values::for_each_defined(phi, |value| {
                if let Some(home) = self.states[value as usize].home {
                    self.define(value, home.into());
                }
            });
        }
        Ok(())
    }

    /// Of the values that come into the block, and of those that leave it.
    fn find_ends(&mut self, insts: &[Inst]) {
        let (live_in, live_out) = (self.liveness.live_in(self.block), self.liveness.live_out(self.block));
        let phis = insts.iter().skip(1).take_while(|inst| inst.op == PHI).flat_map(|phi| self.values.of(phi.def()));
        for &value in live_in.iter().chain(phis) {
            self.states[value as usize].end = self.hints.end(value);
        }
        for &value in live_out {
            self.states[value as usize].end = LIVE_OUT;
        }
        // One that dies here may have a later use on another path.
        if live_in.iter().any(|&value| (self.block_end..LIVE_OUT).contains(&self.end(value))) {
            for (time, inst) in (self.now..).zip(insts) {
                inst.for_each_use(self.values, |value| {
                    let end = &mut self.states[value as usize].end;
                    *end = if *end == LIVE_OUT { LIVE_OUT } else { time };
                });
            }
        }
    }

    #[inline]
    fn define(&mut self, value: ValueId, register: u32) {
        self.define_in(self.values.bank(value), value, register);
    }

    #[inline(always)]
    fn define_in(&mut self, bank: Bank, value: ValueId, register: u32) {
        let file = &mut self.files[bank];
        file.occupy(register, value);
        file.write(register, value);
        self.states[value as usize].register = Some(register as u8);
        if let Some(web) = self.hints.web_mut(value) {
            web.register.get_or_insert(register as u8);
        }
    }

    /// Frees a register, and claims it for the next value that should follow there.
    #[inline(always)]
    fn vacate(&mut self, bank: Bank, register: u32, value: ValueId) {
        self.files[bank].vacate(register);
        if self.hints.web(value).is_some_and(|web| web.register == Some(register as u8)) {
            self.claim_for_successor(bank, register, value);
        }
    }

    #[inline(never)]
    fn claim_for_successor(&mut self, bank: Bank, register: u32, value: ValueId) {
        if let Some(next) = self.hints.next_definition(value, self.now) {
            self.files[bank].claim(register, Claim { from: next, until: next });
        }
    }

    fn release_if_dead(&mut self, value: ValueId) {
        self.pass(self.values.bank(value), value);
    }

    /// Frees the register of a value that the current instruction has, if that is its last. It gives that register.
    #[inline(always)]
    fn pass(&mut self, bank: Bank, value: ValueId) -> u32 {
        let register = self.register(value);
        if self.end(value) <= self.now && self.files[bank].occupant(register) == Some(value) {
            self.vacate(bank, register, value);
        }
        register
    }

    fn take_arguments(&mut self, entry: &Inst) {
        for def in entry.defs.into_iter().filter(|def| def.is_value()) {
            for (register, value) in (0..def.size().into()).zip(def.value()..) {
                self.define(value, register);
                self.release_if_dead(value);
            }
        }
        self.out.push(Inst { defs: entry.defs.map(|def| self.located(def)), ..*entry });
    }

    /// One that has had no input yet has no home yet either.
    fn define_phi(&mut self, phi: &Inst) -> Result<()> {
        for value in phi.def().value()..phi.def().value() + u32::from(phi.def().size()) {
            let result = self.values.operand(value);
            if self.states[value as usize].home.is_none() {
                let free = self.files[self.values.bank(value)].free();
                let register = self.choose(result, None, free).ok_or_else(out_of_registers)?;
                self.define(value, register);
                self.set_home(value, register);
            }
            self.out.push(Inst { defs: [self.located(result), Operand::NONE], ..*phi });
            self.release_if_dead(value);
        }
        Ok(())
    }

    fn set_home(&mut self, value: ValueId, register: u32) {
        self.states[value as usize].home = Some(register as u8);
    }

    /// The registers of the operands that end here.
    #[inline]
    fn dying(&self, inst: &Inst, bank: Bank) -> Registers {
        let mut dying = Registers::default();
        for &source in &inst.sources {
            if source.is(Kind::value(bank)) {
                self.values.for_each(source, |value| {
                    if self.end(value) <= self.now {
                        dying.insert(self.register(value));
                    }
                });
            }
        }
        dying & self.files[bank].taken
    }

    fn visit(&mut self, inst: &Inst) -> Result<()> {
        let mut results = [None; 2];
        let has_lists =
            inst.op == PASS_ON || inst.sources.iter().any(|source| source.is_value() && !source.is_one_value());
        for bank in Bank::ALL {
            if has_lists || inst.def().is(Kind::value(bank)) || inst.second_def().is(Kind::value(bank)) {
                self.arrange(inst, bank, has_lists, &mut results)?;
            }
        }
        let mut new = *inst;
        for source in &mut new.sources {
            let Some(bank) = source.value_bank() else { continue };
            let first = if source.is_one_value() { self.pass(bank, source.value()) } else { self.pass_list(*source) };
            *source = source.with_kind(Kind::register(bank)).with_value(first);
        }
        for (def, first) in new.defs.iter_mut().zip(&results) {
            if let (Some(first), Some(bank)) = (*first, def.value_bank()) {
                self.define_result(bank, *def, first);
                *def = def.with_kind(Kind::register(bank)).with_value(first);
            }
        }
        if inst.has(Flags::IN_PLACE) {
            self.files.scalar.forget_old_contents();
        }
        self.out.push(new);
        Ok(())
    }

    /// Gives its first register.
    #[inline(never)]
    fn pass_list(&mut self, list: Operand) -> u32 {
        for &value in self.values.of(list) {
            self.release_if_dead(value);
        }
        self.located(list).value()
    }

    #[inline(always)]
    fn define_result(&mut self, bank: Bank, def: Operand, first: u32) {
        let is_vcc = bank == Bank::Scalar && first == Operand::VCC.value();
        Values::for_each_defined(def, |value| {
            let register = first + (value - def.value());
            if is_vcc {
                self.states[value as usize].register = Some(register as u8);
            } else {
                self.define_in(bank, value, register);
                self.pass(bank, value);
            }
        });
    }

    /// Brings the wide operands in one bank together, finds room for the results there, and adds the moves for both.
    #[inline(always)]
    fn arrange(&mut self, inst: &Inst, bank: Bank, has_lists: bool, results: &mut [Option<u32>; 2]) -> Result<()> {
        if !self.try_to_arrange(inst, bank, has_lists, results) {
            self.arrange_in_more_registers(inst, bank, has_lists, results)?;
        }
        self.files[bank].locked = Registers::default();
        if !self.files[bank].moved.is_empty() {
            self.push_moves(bank, inst);
        }
        Ok(())
    }

    #[inline(always)]
    fn try_to_arrange(&mut self, inst: &Inst, bank: Bank, has_lists: bool, results: &mut [Option<u32>; 2]) -> bool {
        (!has_lists || self.gather_lists(inst, bank).is_some()) && self.find_room(inst, bank, results).is_some()
    }

    #[cold]
    fn arrange_in_more_registers(
        &mut self,
        inst: &Inst,
        bank: Bank,
        has_lists: bool,
        results: &mut [Option<u32>; 2],
    ) -> Result<()> {
        loop {
            self.files[bank].locked = Registers::default();
            if !self.files[bank].grow() {
                return self.lay_out_from_zero(inst, bank, results).ok_or_else(out_of_registers);
            } else if self.try_to_arrange(inst, bank, has_lists, results) {
                return Ok(());
            }
        }
    }

    fn find_room(&mut self, inst: &Inst, bank: Bank, results: &mut [Option<u32>; 2]) -> Option<()> {
        let mut chosen = Registers::default();
        for (&def, result) in inst.defs.iter().zip(results) {
            if !def.is(Kind::value(bank)) {
                continue;
            } else if self.hints.has_vcc(def.value()) {
                *result = Some(Operand::VCC.value());
                continue;
            }
            let reusable = if inst.has(Flags::EARLY_CLOBBER) { Registers::default() } else { self.dying(inst, bank) };
            let hint = reused_source(inst).map(|source| self.located(source).value());
            let first = match hint {
                Some(data) if inst.has(Flags::TIED) => data,
                _ => match self.choose(def, hint, (self.files[bank].free() | reusable) - chosen) {
                    Some(first) => first,
                    None => self.clear_window(bank, def.size(), reusable, chosen)?,
                },
            };
            *result = Some(first);
            if !inst.second_def().is(Kind::value(bank)) {
                break;
            }
            chosen = Registers::of(first..first + u32::from(def.size()));
        }
        Some(())
    }
}
