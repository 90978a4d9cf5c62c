//! Copies a function with its small loops unrolled and its small branches flattened.

use lgc::ir::{Block, Builder, Function, Op, Terminator, Value};
use lgc::state::ShaderOptions;
use smallvec::SmallVec;

use super::flatten::Flattening;
use super::{start_copy, unroll};
use crate::native::flow::{Flow, Role};
use crate::native::loops::Loops;

type Values = SmallVec<[Value; 8]>;

/// The edges so far to the next copy of a block.
#[derive(Clone, Default)]
struct Arrivals {
    block: Option<Block>,
    /// Each edge's source, and its value for each phi.
    edges: Vec<(Block, Values)>,
    /// The copy has begun, and these are its phis. Only a loop's header gets edges then.
    open_phis: Option<Values>,
}

struct Copier<'a> {
    old: &'a Function,
    b: Builder,
    /// The latest copy of each value.
    values: Vec<Value>,
    arrivals: Vec<Arrivals>,
}

pub fn run(old: &Function, loops: &Loops, options: &ShaderOptions) -> Option<Function> {
    let flattens = old.blocks().any(|block| Flattening::of(old, block).is_some());
    if !flattens && !old.blocks().any(|block| loops.is_header(block)) {
        return None;
    }
    let flow = Flow::new(old, loops);
    let mut trips = unroll::plan(old, &flow, options);
    if !flattens && trips.iter().all(|&trips| trips == 0) {
        return None;
    }
    let (b, values) = start_copy(old);
    let mut copier = Copier { old, b, values, arrivals: vec![Arrivals::default(); old.blocks().len()] };
    let mut node = 0;
    while let Some(data) = flow.nodes.get(node) {
        node += 1;
        match data.role {
            Role::Block(block) => {
                // The last planned copy stays a loop, in case the builder has not folded its exit as it did in planning.
                let trips = &mut trips[block.index()];
                *trips = trips.saturating_sub(1);
                copier.copy_block(block, loops.is_header(block) && *trips == 0);
            }
            Role::Latch(header) if !copier.arrivals[header.index()].edges.is_empty() => node = flow.position(header),
            _ => {}
        }
    }
    Some(copier.b.finish())
}

impl Copier<'_> {
    fn copy_block(&mut self, block: Block, stays_loop: bool) {
        if block != Block::ENTRY && !self.enter(block, stays_loop) {
            return;
        }
        self.copy_values(block);
        match *self.old.terminator(block) {
            Terminator::Return => self.b.ret(),
            Terminator::Jump(target) => self.jump(block, target),
            Terminator::Branch(condition, targets) => {
                let condition = self.values[condition.index()];
                match (self.b.as_constant(condition), Flattening::of(self.old, block)) {
                    (Some(holds), _) => self.jump(block, targets[usize::from(holds == 0)]),
                    (None, Some(flattening)) => self.flatten(block, condition, flattening),
                    (None, None) => {
                        let [yes, no] = targets.map(|target| self.edge(target, self.phi_inputs(block, target)));
                        self.b.branch(condition, yes, no);
                    }
                }
            }
        }
    }

    /// Whether anything leads there.
    fn enter(&mut self, block: Block, stays_loop: bool) -> bool {
        let Arrivals { block: Some(new), edges, .. } = std::mem::take(&mut self.arrivals[block.index()]) else {
            return false;
        };
        if stays_loop {
            self.b.enter_loop(new, self.old.loop_hint(block))
        } else {
            self.b.enter(new)
        }
        let mut phis = Values::new();
        for (index, phi) in self.old.phis(block).enumerate() {
            let inputs: SmallVec<[_; 4]> = edges.iter().map(|(source, values)| (*source, values[index])).collect();
            let new =
                if stays_loop { self.b.open_phi(self.old.ty(phi)) } else { self.b.phi(self.old.ty(phi), &inputs) };
            inputs.iter().filter(|_| stays_loop).for_each(|&(source, value)| self.b.add_phi_input(new, source, value));
            self.values[phi.index()] = new;
            phis.push(new);
        }
        if stays_loop {
            self.arrivals[block.index()] = Arrivals { block: Some(new), edges: Vec::new(), open_phis: Some(phis) };
        }
        true
    }

    fn copy_values(&mut self, block: Block) {
        for value in self.old.values(block).filter(|&value| !self.old.inst(value).is_phi()) {
            let operands: Values = self.old.operands(value).iter().map(|old| self.values[old.index()]).collect();
            self.b.float_flags = self.old.inst(value).flags;
            self.values[value.index()] = self.b.copy_inst(self.old.inst(value), &operands);
        }
    }

    fn phi_inputs(&self, from: Block, to: Block) -> Values {
        let edge = self.old.predecessors(to).partition_point(|&predecessor| predecessor < from);
        self.old.phis(to).map(|phi| self.values[self.old.operands(phi)[edge].index()]).collect()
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
        let target = self.edge(to, self.phi_inputs(from, to));
        self.b.jump(target);
    }

    fn flatten(&mut self, block: Block, condition: Value, flattening: Flattening) {
        let mut discard = |op: Op, side: usize| {
            let condition = if side == 0 { condition } else { self.b.not(condition) };
            self.b.effect(op, &[condition]);
        };
        match flattening {
            Flattening::Kill { side, other } => {
                discard(Op::Kill, side);
                self.jump(block, other);
            }
            Flattening::Select { arms, join, demotes } => {
                demotes.into_iter().for_each(|side| discard(Op::Demote, side));
                let [yes, no] = [0, 1].map(|side| {
                    arms[side].filter(|_| demotes != Some(side)).into_iter().for_each(|arm| self.copy_values(arm));
                    self.phi_inputs(arms[side].unwrap_or(block), join)
                });
                let inputs = yes.into_iter().zip(no).map(|(yes, no)| self.b.select(condition, yes, no)).collect();
                let target = self.edge(join, inputs);
                self.b.jump(target);
            }
        }
    }
}
