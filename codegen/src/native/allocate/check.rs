//! Checks an allocation by running it: each register holds the name of a value, and each operand must find its own.

use lgc::ir::Block;
use lgc::{Error, Result};
use rustc_hash::FxHashMap;

use crate::native::liveness::Liveness;
use crate::native::mir::{Bank, Flags, Inst, Kind, Operand, Program, ValueId};
use crate::native::opcode::*;

/// Whether it is a VGPR, and its number.
type Register = (bool, u32);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Value(ValueId),
    /// What an edge has given this phi.
    Input(ValueId),
}

type Contents = FxHashMap<Register, Content>;

/// The registers of the lanes, or the wave, that take an edge.
struct Departure {
    bank: Bank,
    target: Block,
    contents: Contents,
    /// Where each input must be, under either of its names.
    inputs: Vec<(ValueId, Register, Content)>,
}

struct Checker<'a> {
    program: &'a Program,
    liveness: &'a Liveness,
    contents: Contents,
    /// The lane edges of this block so far. Copies for a later one still write those lanes.
    departed: Vec<Departure>,
    /// For each value, where the allocator claims that it is between blocks.
    homes: &'a [Option<u8>],
    inputs: Vec<(ValueId, Register, Content)>,
}

fn registers(operand: Operand) -> impl Iterator<Item = Register> {
    let count = if matches!(operand.kind(), Kind::Sgpr | Kind::Vgpr) { operand.size().into() } else { 0 };
    (operand.value()..operand.value() + count).map(move |number| (operand.is_vgpr(), number))
}

/// `allocated` has the program's instructions in their order, with moves between them, and phis and their inputs by the dword.
pub fn check(program: &Program, liveness: &Liveness, allocated: &[Inst], homes: &[Option<u8>]) -> Result<()> {
    let contents = Contents::default();
    let mut checker = Checker { program, liveness, contents, departed: Vec::new(), homes, inputs: Vec::new() };
    let (mut rest, mut block) = (allocated, Block::ENTRY);
    for inst in &program.insts {
        let (moves, after) = rest.split_at(rest.iter().take_while(|inst| inst.op == MOVE).count());
        let count = match inst.op {
            PHI => inst.def().size(),
            PHI_INPUT => inst.first_source().size(),
            _ => 1,
        };
        let (own, after) = after.split_at_checked(count.into()).unwrap_or_default();
        (rest, block) = (after, inst.label().unwrap_or(block));
        checker.copy(moves);
        if own.first().is_none_or(|new| new.op != inst.op) || checker.run(block, inst, own).is_none() {
            return Err(Error::internal(format_args!("the allocation is wrong at `{}`", program.inst_text(inst))));
        }
    }
    checker.arrive_all().ok_or_else(|| Error::internal("the allocation is wrong on the last edge"))
}

impl Checker<'_> {
    fn copy(&mut self, moves: &[Inst]) {
        let pairs = moves.iter().flat_map(|inst| registers(inst.def()).zip(registers(inst.first_source())));
        let read: Vec<_> = pairs.map(|(to, from)| (to, self.contents.get(&from).copied())).collect();
        for (register, content) in read {
            self.write(register, content);
        }
    }

    fn write(&mut self, register: Register, content: Option<Content>) {
        let earlier = self.departed.iter_mut().map(|departure| &mut departure.contents);
        for contents in earlier.chain([&mut self.contents]) {
            match content {
                Some(content) => contents.insert(register, content),
                None => contents.remove(&register),
            };
        }
    }

    fn finds(&self, wanted: Operand, found: Operand) -> bool {
        let values = self.program.values.of(wanted);
        let holds = |(register, &value)| self.contents.get(&register) == Some(&Content::Value(value));
        registers(found).count() == values.len() && registers(found).zip(values).all(holds)
    }

    fn run(&mut self, block: Block, inst: &Inst, own: &[Inst]) -> Option<()> {
        let new = own.first()?;
        match inst.op {
            LABEL => return self.enter(block),
            PHI => {
                for (value, register) in (inst.def().value()..).zip(own.iter().flat_map(|it| registers(it.def()))) {
                    let is_free = self.contents.insert(register, Content::Value(value)).is_none();
                    (is_free && self.home(value)? == register).then_some(())?;
                }
                return Some(());
            }
            PHI_INPUT => return self.note_inputs(inst, own),
            _ => inst.sources.iter().zip(new.sources).all(|(&wanted, found)| self.finds(wanted, found)).then_some(())?,
        }
        if let Some(target) = inst.block() {
            return self.depart(new, target);
        }
        let (data, def) = (new.sources[Inst::DATA], new.def());
        let is_sound = match () {
            () if inst.has(Flags::TIED) => def.value() == data.value(),
            () if inst.has(Flags::EARLY_CLOBBER) => !new.sources.iter().any(|source| source.overlaps(def)),
            () if inst.op == PASS_ON => new.sources.iter().all(|source| source.value() == 0),
            () => !def.overlaps(new.second_def()),
        };
        if inst.has(Flags::IN_PLACE) {
            let (changed, kept) = (self.program.values.of(inst.first_source()), new.first_source());
            let is_changed = |content: Content| matches!(content, Content::Value(value) if changed.contains(&value));
            self.contents
                .retain(|register, content| !is_changed(*content) || registers(kept).any(|it| it == *register));
        }
        for (wanted, found) in inst.defs.into_iter().zip(new.defs) {
            for (value, register) in (wanted.value()..).zip(registers(found)) {
                self.write(register, Some(Content::Value(value)));
            }
        }
        is_sound.then_some(())
    }

    fn note_inputs(&mut self, input: &Inst, own: &[Inst]) -> Option<()> {
        let (phi, source) = (input.phi(&self.program.values)?, input.first_source());
        for ((index, phi), new) in (0..).zip(phi.value()..).zip(own) {
            self.finds(source.dword(index), new.first_source()).then_some(())?;
            let content = match *self.program.values.of(source.dword(index)) {
                [value] => Content::Value(value),
                _ => Content::Input(phi),
            };
            self.inputs.push((phi, registers(new.def()).next()?, content));
        }
        Some(())
    }

    fn depart(&mut self, edge: &Inst, target: Block) -> Option<()> {
        let inputs = std::mem::take(&mut self.inputs);
        let mut contents = self.contents.clone();
        for &(_, register, content) in &inputs {
            let changes = contents.insert(register, content) != Some(content);
            if changes && !edge.has(Flags::GUARDED) {
                self.write(register, Some(content));
            }
        }
        if edge.op != LANE_EDGE {
            return self.arrive(&Departure { bank: Bank::Scalar, target, contents, inputs });
        }
        self.departed.push(Departure { bank: Bank::Vector, target, contents, inputs });
        Some(())
    }

    fn home(&self, value: ValueId) -> Option<Register> {
        Some((self.program.values.bank(value) == Bank::Vector, self.homes[value as usize]?.into()))
    }

    fn arrive(&self, Departure { bank, target, contents, inputs }: &Departure) -> Option<()> {
        for &value in self.liveness.live_in(*target).iter().filter(|&&value| self.program.values.bank(value) == *bank) {
            (contents.get(&self.home(value)?) == Some(&Content::Value(value))).then_some(())?;
        }
        for &(phi, register, content) in inputs {
            (self.home(phi)? == register && contents.get(&register) == Some(&content)).then_some(())?;
        }
        Some(())
    }

    fn arrive_all(&mut self) -> Option<()> {
        std::mem::take(&mut self.departed).iter().try_for_each(|departure| self.arrive(departure))
    }

    fn enter(&mut self, block: Block) -> Option<()> {
        self.arrive_all()?;
        self.contents.clear();
        for &value in self.liveness.live_in(block) {
            let register = self.home(value)?;
            self.contents.insert(register, Content::Value(value)).is_none().then_some(())?;
        }
        Some(())
    }
}
