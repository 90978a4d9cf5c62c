//! Lane edges, for the vector registers, and branches, for the scalar ones.

use lgc::Result;
use lgc::ir::Block;
use smallvec::SmallVec;

use super::bits::Registers;
use super::{Allocator, State, out_of_registers};
use crate::native::mir::{Bank, Flags, Inst, Kind, Operand, ValueId};
use crate::native::opcode::*;

/// One dword of a phi, and what it gets.
#[derive(Clone, Copy)]
struct Input {
    phi: ValueId,
    source: Operand,
}

impl Allocator<'_> {
    pub(super) fn take_edge(&mut self, edge: &Inst, inputs: &[Inst]) -> Result<()> {
        let bank = if edge.op == LANE_EDGE { Bank::Vector } else { Bank::Scalar };
        if edge.first_source().is_value() {
            self.arrange(edge, Bank::Scalar, true, &mut [None; 2])?;
        }
        self.go_home(bank).ok_or_else(out_of_registers)?;
        self.push_moves(bank, edge);

        let mut copies = SmallVec::<[Input; 8]>::new();
        for input in inputs {
            let (source, phi) = (input.first_source(), input.phi(self.values).unwrap_or_default());
            let dwords = (0..source.size()).map(|index| self.located(source.dword(index)));
            copies.extend((phi.value()..).zip(dwords).map(|(phi, source)| Input { phi, source }));
        }
        let mut new = Inst { sources: edge.sources.map(|source| self.located(source)), ..*edge };
        for inst in inputs.iter().chain([edge]) {
            inst.for_each_use(self.values, |value| self.release_if_dead(value));
        }
        if let Some(target) = edge.block().filter(|_| !copies.is_empty()) {
            let is_conditional = edge.first_source().is_some() || !matches!(edge.op, LANE_EDGE | S_BRANCH);
            let overwrites = self.push_inputs(bank, target, &copies, edge).ok_or_else(out_of_registers)?;
            new.flags |= Flags::GUARDED.when(is_conditional && overwrites);
        }
        self.out.push(new);
        Ok(())
    }

    /// Brings back the values that later blocks need. A new one makes its home where it then is.
    fn go_home(&mut self, bank: Bank) -> Option<()> {
        let live_out = self.liveness.live_out(self.block);
        let (mut homes, mut away) = (Registers::default(), SmallVec::<[(ValueId, u32); 4]>::new());
        let mut has_new = false;
        for &value in live_out {
            let State { register, home, .. } = self.states[value as usize];
            if register == home || self.values.bank(value) != bank {
                continue;
            }
            has_new |= home.is_none();
            if let Some(home) = home {
                homes.insert(home.into());
                away.push((value, home.into()));
                self.lift(bank, value);
            }
        }
        if !away.is_empty() {
            self.evict(bank, homes)?;
        }
        for &(value, home) in &away {
            self.put_down(bank, value, home);
        }
        if has_new || !away.is_empty() {
            for &value in live_out.iter().filter(|&&value| self.values.bank(value) == bank) {
                let state = &mut self.states[value as usize];
                state.home = state.register;
            }
        }
        Some(())
    }

    /// The registers that something else needs after the edge.
    fn needed_elsewhere(&self, bank: Bank) -> Registers {
        self.files[bank].taken | if bank == Bank::Vector { self.left_behind } else { Registers::default() }
    }

    /// Says whether the copies overwrite any of those.
    fn push_inputs(&mut self, bank: Bank, target: Block, copies: &[Input], edge: &Inst) -> Option<bool> {
        if copies.iter().any(|copy| self.states[copy.phi as usize].home.is_none()) {
            self.find_homes(bank, target, copies)?;
        }
        let (needed, mut overwrites) = (self.needed_elsewhere(bank), false);
        for &Input { phi, source } in copies {
            let home = u32::from(self.states[phi as usize].home?);
            let result = Operand::register(bank, home, 1);
            if source != result {
                overwrites |= needed.contains(home);
                if !self.files[bank].taken.contains(home) {
                    self.files[bank].forget_content(home);
                }
            }
            if bank == Bank::Vector {
                self.left_behind.insert(home);
            }
            self.out.push(Inst::new(PHI_INPUT, result, &[source]).at(edge.place));
        }
        Some(overwrites)
    }

    /// A phi takes the register of its first input if it can, and otherwise one that needs no guard.
    fn find_homes(&mut self, bank: Bank, target: Block, copies: &[Input]) -> Option<()> {
        let phis = self.insts[self.labels[target.index()] + 1..].iter().take_while(|inst| inst.op == PHI);
        let phis = phis.flat_map(|phi| self.values.of(phi.def()));
        let mut open = self.files[bank].allowed;
        for &value in self.liveness.live_in(target).iter().chain(phis).filter(|&&it| self.values.bank(it) == bank) {
            if let Some(home) = self.states[value as usize].home {
                open.remove(home.into());
            }
        }
        for &Input { phi, source } in copies {
            if self.states[phi as usize].home.is_none()
                && source.is(Kind::register(bank))
                && open.contains(source.value())
            {
                self.settle(phi, source.value(), &mut open);
            }
        }
        for &Input { phi, .. } in copies {
            if self.states[phi as usize].home.is_none() {
                // It will be live for longer than anything else that is known here.
                self.states[phi as usize].end = super::LIVE_OUT;
                let unguarded = self.choose(self.values.operand(phi), None, open - self.needed_elsewhere(bank));
                self.settle(phi, unguarded.or_else(|| open.iter().next())?, &mut open);
            }
        }
        Some(())
    }

    fn settle(&mut self, phi: ValueId, register: u32, open: &mut Registers) {
        self.set_home(phi, register);
        open.remove(register);
        if let Some(web) = self.hints.web_mut(phi) {
            web.register = Some(register as u8);
        }
    }
}
