//! Looks ahead for the allocator: which values should share a register, which be neighbours, and which get VCC.

use crate::native::mir::{Flags, Inst, Operand, Program, ValueId, Values};
use crate::native::opcode::*;

/// An instruction's index.
pub type Time = u32;

/// Values that need no copy, or a shorter instruction, if they have one register in turn.
#[derive(Clone, Copy, Default)]
pub struct Web {
    /// The one that they try for, once that is chosen.
    pub register: Option<u8>,
    /// The first wide operand that one of them is in, with its place there.
    pub list: Option<(Operand, u8)>,
    /// Its first member that may not be defined yet.
    pending: Option<ValueId>,
    has_phi: bool,
}

#[derive(Clone, Copy, Default)]
struct Hint {
    /// An index into the webs, where 0 is none.
    web: u32,
    defined_at: Time,
    /// 0 if nothing uses it.
    last_use: Time,
    /// The member of its web that is defined next.
    next: Option<ValueId>,
    wants_vcc: bool,
    cannot_have_vcc: bool,
    has_vcc: bool,
}

impl Hint {
    fn use_at(&mut self, time: Time) {
        self.last_use = self.last_use.max(time);
    }

    fn end(&self) -> Time {
        self.last_use.max(self.defined_at)
    }
}

pub struct Hints {
    /// For each value.
    hints: Vec<Hint>,
    webs: Vec<Web>,
}

/// The operand whose register an instruction would best write.
#[inline]
pub fn reused_source(inst: &Inst) -> Option<Operand> {
    let source = match inst.op {
        COPY | S_MOV_B64 | S_ADD_I32 | S_MUL_I32 => inst.first_source(),
        V_MAD_F32 | V_FMA_F32 | V_MAD_MIX_F32 | V_PK_FMA_F16 => inst.sources[Inst::ADDEND],
        _ if inst.has(Flags::TIED) => inst.sources[Inst::DATA],
        _ => return None,
    };
    (source.is_value() && source.has_kind_of(inst.def())).then_some(source)
}

impl Hints {
    pub fn new(program: &Program) -> Self {
        let mut webs = Vec::with_capacity(program.values.count() / 2);
        webs.push(Web::default());
        let mut this = Self { hints: vec![Hint::default(); program.values.count()], webs };
        // VCC is free up to here. Taking the masks that start last fits the most of them in.
        let mut vcc_free_until = program.insts.len() as Time;
        for (time, inst) in (0..program.insts.len() as Time).zip(&program.insts).rev() {
            if inst.op == LABEL {
                vcc_free_until = time;
                continue;
            }
            for &def in inst.defs.iter().filter(|def| def.is_value()) {
                this.define(def, inst, time);
                if this.can_have_vcc(def, inst, vcc_free_until) {
                    this.hints[def.value() as usize].has_vcc = true;
                    vcc_free_until = time;
                }
            }
            this.join_webs(program, inst);
            this.read(program, inst, time);
        }
        this
    }

    fn web_index(&mut self, value: ValueId) -> usize {
        let hint = &mut self.hints[value as usize];
        if hint.web == 0 {
            hint.web = self.webs.len() as u32;
            self.webs.push(Web::default());
        }
        hint.web as usize
    }

    fn define(&mut self, def: Operand, inst: &Inst, time: Time) {
        Values::for_each_defined(def, |value| {
            let hint = &mut self.hints[value as usize];
            hint.defined_at = time;
            if hint.web != 0 || inst.op == PHI {
                self.define_in_web(value, def, inst.op);
            }
        });
    }

    #[inline(never)]
    fn define_in_web(&mut self, value: ValueId, def: Operand, op: Opcode) {
        let web = self.web_index(value);
        let web = &mut self.webs[web];
        web.has_phi |= op == PHI;
        self.hints[value as usize].next = web.pending.replace(value);
        if def.size() > 1 && op != ENTRY {
            web.list.get_or_insert((def, (value - def.value()) as u8));
        }
    }

    fn can_have_vcc(&self, def: Operand, inst: &Inst, free_until: Time) -> bool {
        if !def.is_sgpr() {
            return false;
        }
        let [low, high] = &self.hints[def.numbers()] else { return false };
        let is_test = inst.defines_scc() && low.last_use == 0;
        (inst.op.format.is_valu() || low.wants_vcc || is_test)
            && !matches!(inst.op, PHI | ENTRY)
            && [low, high].iter().all(|half| !half.cannot_have_vcc && half.last_use <= free_until)
    }

    fn join_webs(&mut self, program: &Program, inst: &Inst) {
        if let Some(phi) = inst.phi(&program.values).filter(|phi| phi.has_kind_of(inst.first_source())) {
            for (phi, &input) in (phi.value()..).zip(program.values.of(inst.first_source())) {
                self.join_phi(phi, input);
            }
        } else if let Some(source) = reused_source(inst) {
            for (def, &source) in inst.def().numbers().zip(program.values.of(source)) {
                if self.hints[source as usize].last_use == 0 {
                    self.hints[source as usize].web = self.hints[def].web;
                }
            }
        }
    }

    /// A value that is an input of several phis stays with the last, where it is likely to die.
    fn join_phi(&mut self, phi: ValueId, input: ValueId) {
        let [of_phi, of_input] = [phi, input].map(|value| self.hints[value as usize].web);
        let own = self.webs[of_input as usize];
        if own.has_phi {
            self.hints[phi as usize].web = if of_phi == 0 { of_input } else { of_phi };
            return;
        }
        let web = self.web_index(phi);
        self.webs[web].has_phi = true;
        self.webs[web].list = self.webs[web].list.or(own.list);
        self.hints[input as usize].web = web as u32;
    }

    fn read(&mut self, program: &Program, inst: &Inst, time: Time) {
        let is_passed_on = inst.op == PASS_ON;
        for &source in &inst.sources {
            if source.is_one_value() && !is_passed_on {
                self.hints[source.value() as usize].use_at(time);
            } else if source.is_value() {
                self.read_list(program.values.of(source), source, is_passed_on, time);
            }
        }
        let first_of = |operand: Operand| program.values.of(operand).first().map(|&first| first as usize);
        if inst.op.reads_lane_mask()
            && let Some(mask) = first_of(inst.sources[Inst::CONDITION])
        {
            self.hints[mask].wants_vcc = true;
        } else if inst.has(Flags::IN_PLACE)
            && let Some(mask) = first_of(inst.first_source())
        {
            self.hints[mask].cannot_have_vcc = true;
        }
    }

    #[inline(never)]
    fn read_list(&mut self, members: &[ValueId], list: Operand, is_passed_on: bool, time: Time) {
        let is_own_pair = members == [list.value(), list.value() + 1];
        for (index, &member) in (0..).zip(members) {
            let web = self.web_index(member);
            self.webs[web].list = Some((list, index));
            self.webs[web].register = is_passed_on.then_some(index);
            self.hints[member as usize].cannot_have_vcc |= !is_own_pair || is_passed_on;
            self.hints[member as usize].use_at(time);
        }
    }

    /// A value's last use in the program, or else its definition.
    pub fn end(&self, value: ValueId) -> Time {
        self.hints[value as usize].end()
    }

    /// The same for each value.
    pub fn ends(&self) -> impl Iterator<Item = Time> {
        self.hints.iter().map(Hint::end)
    }

    /// Of the first of a mask's two values.
    pub fn has_vcc(&self, value: ValueId) -> bool {
        self.hints[value as usize].has_vcc
    }

    pub fn defined_at(&self, value: ValueId) -> Time {
        self.hints[value as usize].defined_at
    }

    #[inline]
    pub fn web(&self, value: ValueId) -> Option<&Web> {
        let index = self.hints[value as usize].web as usize;
        (index != 0).then(|| &self.webs[index])
    }

    #[inline]
    pub fn web_mut(&mut self, value: ValueId) -> Option<&mut Web> {
        let index = self.hints[value as usize].web as usize;
        (index != 0).then(|| &mut self.webs[index])
    }

    /// When the web of `value` next needs its register, after `now`.
    pub fn next_definition(&mut self, value: ValueId, now: Time) -> Option<Time> {
        let web = &mut self.webs[self.hints[value as usize].web as usize];
        loop {
            let hint = self.hints[web.pending? as usize];
            if hint.defined_at > now {
                return Some(hint.defined_at);
            }
            web.pending = hint.next;
        }
    }
}
