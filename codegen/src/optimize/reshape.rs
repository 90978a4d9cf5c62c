//! Copies a function with its small loops unrolled and its small branches flattened.

use std::convert::Infallible;

use lgc::ir::loops::Loops;
use lgc::ir::{Block, Builder, Function, LoopHint, Op, OperandRoom, Terminator, Value, Variable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::flatten::{Arm, Flattening, Side};
use super::unroll::{self, Budget, Unrolling};
use super::{Subject, start_copy};
use crate::flow::{Flow, Role};

#[derive(Clone, Copy)]
pub struct Wanted {
    pub unrolls: bool,
    pub flattens: bool,
}

type Values = SmallVec<[Value; 8]>;

/// The edges so far to the next copy of a block.
#[derive(Clone, Default)]
struct Arrivals {
    block: Option<Block>,
    /// Each edge's source, and its value for each phi.
    edges: SmallVec<[(Block, Values); 2]>,
    /// The copy has begun, and these are its phis. Only a loop's header gets edges then.
    open_phis: Option<Values>,
}

struct Copier<'a> {
    old: &'a Function,
    b: Builder,
    /// The latest copy of each value.
    values: Vec<Value>,
    arrivals: Vec<Arrivals>,
    flattens: bool,
    loops: &'a Loops,
    /// The old block that is being copied.
    block: Block,
    escaping: Escapes,
    /// By their headers, the loops that are being unrolled in part.
    partial: FxHashMap<Block, Partial>,
}

/// What the first copy of a header leaves for the last copy of its loop's body, and for the code after the loop.
struct Partial {
    copies_left: usize,
    arrivals: Arrivals,
    values: Vec<Value>,
}

/// A value that is used outside of an unrolled loop with several exits. Which copy gets there depends on the exit.
struct Escape {
    header: Block,
    /// One for each component.
    variables: SmallVec<[Variable; 1]>,
}

/// Few values escape, and most functions have none.
#[derive(Default)]
struct Escapes(Vec<Option<Box<Escape>>>);

impl Escapes {
    #[inline]
    fn of(&self, value: Value) -> Option<&Escape> {
        self.0.get(value.index())?.as_deref()
    }
}

pub fn run(subject: &Subject, wanted: Wanted, budget: &mut Budget) -> Option<Function> {
    let (old, loops) = (&*subject.function, &subject.loops);
    let flattens = wanted.flattens && old.blocks().any(|block| Flattening::of(old, block).is_some());
    let may_unroll = wanted.unrolls && old.blocks().any(|block| loops.is_header(block));
    if !flattens && !may_unroll {
        return None;
    }
    let flow = Flow::new(old, loops);
    let count = old.blocks().len();
    let plan = if may_unroll { unroll::plan(subject, &flow, budget) } else { vec![Unrolling::default(); count] };
    if !flattens && plan.iter().all(|unrolling| unrolling.trips == 0 && unrolling.copies < 2) {
        return None;
    }
    let (mut b, values) = start_copy(old);
    let escaping = escaping_values(subject, &plan, &mut b);
    let mut copier = Copier {
        old,
        b,
        values,
        arrivals: vec![Arrivals::default(); count],
        flattens,
        loops,
        block: Block::ENTRY,
        escaping,
        partial: FxHashMap::default(),
    };
    let (mut node, mut copies_left) = (0, vec![0; count]);
    while let Some(data) = flow.nodes.get(node) {
        node += 1;
        match data.role {
            Role::Preheader(header) => copies_left[header.index()] = plan[header.index()].trips,
            Role::Block(header) if plan[header.index()].copies > 1 => {
                copier.copy_in_part(header, plan[header.index()].copies)
            }
            Role::Block(block) => {
                // One more copy would stay a loop, in case the builder has not folded an exit as it did in planning.
                let left = &mut copies_left[block.index()];
                copier.copy_block(block, (loops.is_header(block) && *left == 0).then(|| old.loop_hint(block)));
                *left = left.saturating_sub(1);
            }
            Role::Latch(header) if !copier.arrivals[header.index()].edges.is_empty() => node = flow.position(header),
            Role::Latch(header) => copier.leave_loop(header),
            Role::Exit => {}
        }
    }
    Some(copier.b.finish())
}

fn escaping_values(subject: &Subject, plan: &[Unrolling], b: &mut Builder) -> Escapes {
    let (old, loops, mut escaping) = (&*subject.function, &subject.loops, Escapes::default());
    if !plan.iter().any(|unrolling| unrolling.has_early_exits) {
        return escaping;
    }
    escaping.0.resize_with(old.value_count(), || None);
    let mut note = |value: Value, user: Block| {
        let inst = old.inst(value);
        if inst.block == user {
            return;
        }
        let header = loops.around(inst.block).find(|header| plan[header.index()].has_early_exits);
        if let Some(header) = header.filter(|&header| !loops.contains(header, user)) {
            let mut escape = || Escape { header, variables: (0..inst.width).map(|_| b.variable(inst.ty)).collect() };
            escaping.0[value.index()].get_or_insert_with(|| Box::new(escape()));
        }
    };
    for block in old.blocks() {
        for user in old.values(block) {
            for &operand in old.operands(user) {
                note(operand, block);
            }
        }
        if let Terminator::Branch(condition, _) = *old.terminator(block) {
            note(condition, block);
        }
    }
    escaping
}

impl Copier<'_> {
    #[inline]
    fn define(&mut self, old: Value, new: Value) {
        self.values[old.index()] = new;
        if let Some(Escape { variables, .. }) = self.escaping.of(old) {
            for (&variable, component) in variables.iter().zip(self.b.components(new)) {
                self.b.set(variable, component);
            }
        }
    }

    fn copy_of(&mut self, old: Value) -> Value {
        let escape = self.escaping.of(old).filter(|escape| !self.loops.contains(escape.header, self.block));
        let Some(Escape { variables, .. }) = escape else { return self.values[old.index()] };
        let components: Values = variables.iter().map(|&variable| self.b.get(variable)).collect();
        self.b.vector(&components)
    }

    /// `hint` is there for the header of a loop that stays one.
    fn copy_block(&mut self, block: Block, hint: Option<LoopHint>) {
        if block == Block::ENTRY || self.enter(block, hint) {
            self.copy_values(block);
            self.copy_terminator(block);
        }
    }

    fn copy_terminator(&mut self, block: Block) {
        match *self.old.terminator(block) {
            Terminator::Return => self.b.ret(),
            Terminator::Jump(target) => self.jump(block, target),
            Terminator::Branch(condition, [yes, no]) => {
                let condition = self.copy_of(condition);
                match (self.b.as_constant(condition), Flattening::of(self.old, block).filter(|_| self.flattens)) {
                    (Some(holds), _) => self.jump(block, if holds == 0 { no } else { yes }),
                    (None, Some(flattening)) => self.flatten(block, condition, flattening),
                    (None, None) => {
                        let [yes, no] = [yes, no].map(|target| self.edge_from(block, target));
                        self.b.branch(condition, yes, no);
                    }
                }
            }
        }
    }

    /// The back edges of each copy of the body but the last lead to a plain copy of the header.
    fn copy_in_part(&mut self, header: Block, copies: usize) {
        let is_first = !self.partial.contains_key(&header);
        if !self.enter(header, is_first.then_some(LoopHint::DontUnroll)) {
            return;
        }
        self.copy_values(header);
        let partial = self.partial.entry(header).or_insert_with(|| Partial {
            copies_left: copies,
            arrivals: std::mem::take(&mut self.arrivals[header.index()]),
            values: self.old.values(header).map(|value| self.values[value.index()]).collect(),
        });
        partial.copies_left -= 1;
        if partial.copies_left == 0 {
            self.arrivals[header.index()] = std::mem::take(&mut partial.arrivals);
        }
        let successors = self.old.terminator(header).successors().iter();
        match successors.copied().find(|&target| self.loops.contains(header, target)).filter(|_| !is_first) {
            Some(body) => self.jump(header, body),
            None => self.copy_terminator(header),
        }
    }

    fn leave_loop(&mut self, header: Block) {
        self.arrivals[header.index()] = Arrivals::default();
        if let Some(Partial { values, .. }) = self.partial.remove(&header) {
            for (old, new) in self.old.values(header).zip(values) {
                self.values[old.index()] = new;
            }
        }
    }

    /// Whether anything leads there.
    fn enter(&mut self, block: Block, hint: Option<LoopHint>) -> bool {
        self.block = block;
        let Arrivals { block: Some(new), edges, .. } = std::mem::take(&mut self.arrivals[block.index()]) else {
            return false;
        };
        match hint {
            Some(hint) => self.b.enter_loop(new, hint),
            None => self.b.enter(new),
        }
        let mut phis = Values::new();
        for (index, phi) in self.old.phis(block).enumerate() {
            let inputs: SmallVec<[_; 4]> = edges.iter().map(|(source, values)| (*source, values[index])).collect();
            let (ty, place) = (self.old.ty(phi), self.old.inst(phi).place);
            let Ok(new) = self.b.in_place_of::<Infallible>(place, |b| {
                Ok(if hint.is_some() { b.open_phi(ty) } else { b.phi(ty, &inputs) })
            });
            if hint.is_some() {
                for (source, value) in inputs {
                    self.b.add_phi_input(new, source, value);
                }
            }
            self.define(phi, new);
            phis.push(new);
        }
        if hint.is_some() {
            self.arrivals[block.index()] = Arrivals { block: Some(new), edges: SmallVec::new(), open_phis: Some(phis) };
        }
        true
    }

    fn copy_values(&mut self, block: Block) {
        let (old, mut room) = (self.old, OperandRoom::default());
        for (value, inst) in old.insts_in(block).filter(|(_, inst)| !inst.is_phi()) {
            self.b.float_flags = inst.flags;
            let reads_escape = || old.operands_of(inst).iter().any(|&operand| self.escaping.of(operand).is_some());
            let new = if self.escaping.0.is_empty() || !reads_escape() {
                self.b.copy_inst(inst, old.mapped_operands(inst, &self.values, &mut room))
            } else {
                let operands: Values = old.operands_of(inst).iter().map(|&operand| self.copy_of(operand)).collect();
                self.b.copy_inst(inst, &operands)
            };
            self.define(value, new);
        }
    }

    fn phi_inputs(&mut self, from: Block, to: Block) -> Values {
        let (old, edge) = (self.old, self.old.predecessors(to).partition_point(|&predecessor| predecessor < from));
        old.phis(to).map(|phi| self.copy_of(old.operands(phi)[edge])).collect()
    }

    fn edge_from(&mut self, from: Block, to: Block) -> Block {
        let inputs = self.phi_inputs(from, to);
        self.edge(to, inputs)
    }

    /// Records an edge from the current block, and gives its new target.
    fn edge(&mut self, to: Block, inputs: Values) -> Block {
        let (arrivals, source) = (&mut self.arrivals[to.index()], self.b.current_block());
        match &arrivals.open_phis {
            Some(phis) => phis.iter().zip(inputs).for_each(|(&phi, value)| self.b.add_phi_input(phi, source, value)),
            None => arrivals.edges.push((source, inputs)),
        }
        *arrivals.block.get_or_insert_with(|| self.b.new_block())
    }

    fn jump(&mut self, from: Block, to: Block) {
        let target = self.edge_from(from, to);
        self.b.jump(target);
    }

    fn discard(&mut self, op: Op, condition: Value, side: Side) {
        let condition = if side == Side::IfTrue { condition } else { self.b.not(condition) };
        self.b.effect(op, &[condition]);
    }

    /// Copies an arm into the current block, and gives what it brings to the phis where the arms join.
    fn inline_arm(&mut self, block: Block, arm: Arm, join: Block) -> Values {
        if let Arm::Computes(own) = arm {
            self.copy_values(own);
        }
        self.phi_inputs(arm.block().unwrap_or(block), join)
    }

    fn flatten(&mut self, block: Block, condition: Value, flattening: Flattening) {
        match flattening {
            Flattening::Kill { side, other } => {
                self.discard(Op::Kill, condition, side);
                self.jump(block, other);
            }
            Flattening::Select { if_true, if_false, join } => {
                for (arm, side) in [(if_true, Side::IfTrue), (if_false, Side::IfFalse)] {
                    if let Arm::Demotes(_) = arm {
                        self.discard(Op::Demote, condition, side);
                    }
                }
                let [yes, no] = [if_true, if_false].map(|arm| self.inline_arm(block, arm, join));
                let inputs = yes.into_iter().zip(no).map(|(yes, no)| self.b.select(condition, yes, no)).collect();
                let target = self.edge(join, inputs);
                self.b.jump(target);
            }
        }
    }
}
