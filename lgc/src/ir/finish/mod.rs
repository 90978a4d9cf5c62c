//! Turns what a builder has collected into a [`Function`].

mod layout;
mod liveness;
mod phis;
mod reconvergence;
mod threading;
mod variables;

use std::ops::Range;
use std::sync::Arc;

use super::operands::LongLists;
use super::{
    Block, Cfg, Edges, Effect, FloatControls, Function, Graph, Inst, LoopHint, Op, Place, Terminator, Type, Value,
    Variable,
};

#[derive(Clone, Copy, Default)]
pub(super) struct DraftBlock {
    pub terminator: Option<Terminator>,
    pub hint: LoopHint,
    /// How many blocks were entered before it.
    pub entered: Option<u32>,
    /// The header of the innermost loop that the source wrote it in.
    pub source_loop: Option<Block>,
    /// For such a header, the next one out.
    pub outer_loop: Option<Block>,
}

#[derive(Clone, Copy)]
pub(super) struct PhiInput {
    pub phi: Value,
    pub predecessor: Block,
    pub value: Value,
}

/// A variable's value at the end of a block that assigns it.
#[derive(Clone, Copy, Default)]
pub(super) struct Assignment {
    pub variable: Variable,
    pub block: Block,
    pub value: Value,
}

/// Values that depend on what variables turn out to hold.
pub(super) struct Choice {
    pub compared: [Vec<Value>; 2],
    pub stand_ins: Vec<Value>,
    pub if_same: Vec<Value>,
    pub otherwise: Vec<Value>,
}

/// A function under construction. Each block's instructions are in order, but others may lie between them.
/// Only a phi, or a value that has been replaced, depends on a later one.
#[derive(Default)]
pub(super) struct Draft {
    pub insts: Vec<Inst>,
    long_lists: LongLists,
    pub blocks: Vec<DraftBlock>,
    /// In order.
    phis: Vec<Value>,
    pub phi_inputs: Vec<PhiInput>,
    /// For each phi's value, where its inputs are, once they are sorted.
    input_ranges: Vec<Range<u32>>,
    pub assignments: Vec<Assignment>,
    /// Every `Op::Incoming` that reads a variable.
    pub incoming: Vec<(Variable, Value)>,
    pub choices: Vec<Choice>,
    pub data: Vec<Arc<[u8]>>,
    pub float_controls: FloatControls,
    /// Given to each instruction that is appended.
    pub place: Place,
    /// What stands for each value that has been replaced. It is empty until one is.
    replacements: Vec<Value>,
    /// The `Undef` that finishing has made for each type.
    undefs: [Value; 9],
}

impl Draft {
    /// Empties it, and makes room for about this many instructions.
    pub fn reset(&mut self, controls: FloatControls, instructions: usize) {
        let Self {
            insts,
            long_lists,
            blocks,
            phis,
            phi_inputs,
            input_ranges,
            assignments,
            incoming,
            choices,
            data,
            float_controls,
            place,
            replacements,
            undefs,
        } = self;
        (*float_controls, *place, *undefs) = (controls, Place::NONE, Default::default());
        insts.clear();
        insts.reserve(instructions);
        long_lists.clear();
        blocks.clear();
        phis.clear();
        phi_inputs.clear();
        input_ranges.clear();
        assignments.clear();
        incoming.clear();
        choices.clear();
        data.clear();
        replacements.clear();
    }

    #[inline]
    pub fn operands<'a>(&'a self, inst: &'a Inst) -> &'a [Value] {
        self.long_lists.get(&inst.operands)
    }

    /// Gives `inst` the operands, and the current place unless it floats.
    #[inline(always)]
    pub fn append(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let value = Value(self.insts.len() as u32);
        if inst.is_phi() {
            self.phis.push(value);
        }
        let place = if inst.effect() == Effect::Floating { Place::NONE } else { self.place };
        self.insts.push(Inst { place, operands: self.long_lists.keep(operands), ..inst });
        value
    }

    /// Adds a scalar with no operands.
    #[inline(always)]
    pub fn append_bare(&mut self, op: Op, ty: Type, block: Block) -> Value {
        self.append(Inst { block, ..Inst::new(op, ty) }, &[])
    }

    /// Where a phi's inputs are, once they are sorted.
    fn inputs_of(&self, phi: Value) -> Range<usize> {
        let Range { start, end } = self.input_ranges[phi.index()];
        start as usize..end as usize
    }

    pub fn finish(&mut self) -> Function {
        self.place = Place::NONE;
        let (cfg, order) = self.reachable_graph();
        if !self.incoming.is_empty() {
            variables::resolve(self, &cfg);
        }
        phis::remove_trivial(self, &cfg);
        self.settle_choices();
        // Before dead code goes, since a loop may do nothing but decide which lanes leave it together.
        let has_pinned = reconvergence::keep_in_source_loops(self, &cfg, &order);
        let (cfg, order) = if has_pinned { self.reachable_graph() } else { (cfg, order) };
        let live = liveness::find(self, &cfg, &order);
        let (cfg, order) = if live.removed_branches { self.reachable_graph() } else { (cfg, order) };
        let has_skipped = threading::skip_empty_arms(self, &cfg, &order, &live);
        let (cfg, order) = if has_skipped { self.reachable_graph() } else { (cfg, order) };
        layout::lay_out(self, &cfg, &order, live)
    }

    fn settle_choices(&mut self) {
        for Choice { compared: [first, second], stand_ins, if_same, otherwise } in std::mem::take(&mut self.choices) {
            let are_same = first.into_iter().zip(second).all(|(x, y)| self.resolved(x) == self.resolved(y));
            for (stand_in, value) in stand_ins.into_iter().zip(if are_same { if_same } else { otherwise }) {
                self.replace(stand_in, value);
            }
        }
    }

    fn terminator(&self, block: Block) -> &Terminator {
        self.blocks[block.index()].terminator.as_ref().unwrap_or(&Terminator::Return)
    }

    /// The graph of the blocks that the entry reaches, and their reverse postorder. That order is the one that they were
    /// built in wherever it can be, which keeps loops and arms together.
    fn reachable_graph(&self) -> (Cfg, Vec<Block>) {
        let count = self.blocks.len();
        let mut edges = self.edges_from((0..count as u32).map(Block));
        let mut successors = Graph::of_edges(count, &edges);
        let order = successors.reverse_postorder(Block::ENTRY);
        if order.len() < count {
            edges = self.edges_from(order.iter().copied());
            successors = Graph::of_edges(count, &edges);
        }
        (Cfg { successors, predecessors: Graph::of_reversed_edges(count, &edges) }, order)
    }

    /// Those of one block are in the order that their targets were entered in.
    fn edges_from(&self, blocks: impl Iterator<Item = Block>) -> Edges {
        let rank = |block: Block| self.blocks[block.index()].entered.unwrap_or(u32::MAX);
        let mut edges = Edges::new();
        for block in blocks {
            match *self.terminator(block) {
                Terminator::Jump(target) => edges.push((block, target)),
                Terminator::Branch(_, [yes, no]) => {
                    let (first, second) = if rank(no) < rank(yes) { (no, yes) } else { (yes, no) };
                    edges.push((block, first));
                    edges.push((block, second));
                }
                Terminator::Return => {}
            }
        }
        edges
    }

    /// Moves the phi inputs that come from a block to its heir, if it has one.
    fn hand_over_edges(&mut self, heirs: &[Option<Block>]) {
        for inputs in self.phi_inputs.chunk_by_mut(|a, b| a.phi == b.phi) {
            for input in &mut *inputs {
                input.predecessor = heirs[input.predecessor.index()].unwrap_or(input.predecessor);
            }
            inputs.sort_unstable_by_key(|input| input.predecessor);
        }
    }

    fn replace(&mut self, old: Value, new: Value) {
        if self.replacements.len() <= old.index() {
            self.replacements.extend((self.replacements.len() as u32..self.insts.len() as u32).map(Value));
        }
        self.replacements[old.index()] = self.resolved(new);
    }

    /// The value that stands for `value` now.
    fn resolved(&mut self, value: Value) -> Value {
        let mut current = value;
        while let Some(&next) = self.replacements.get(current.index()).filter(|&&next| next != current) {
            // Halves the path, so that a long chain of replacements is not walked twice.
            self.replacements[current.index()] = self.replacements.get(next.index()).copied().unwrap_or(next);
            current = next;
        }
        current
    }

    fn undef(&mut self, ty: Type) -> Value {
        if !self.undefs[ty as usize].is_some() {
            self.undefs[ty as usize] = self.append_bare(Op::Undef, ty, Block::ENTRY);
        }
        self.undefs[ty as usize]
    }
}

impl Function {
    /// The function without some instructions that have no result, and without all that only they needed. It is cheaper
    /// than a [rewrite](Self::rewrite).
    #[must_use]
    pub fn without(self, removed: &[Value]) -> Self {
        let mut draft = Draft { float_controls: self.float_controls, ..Draft::default() };
        for block in self.blocks() {
            let (terminator, hint) = (Some(*self.terminator(block)), self.loop_hint(block));
            draft.blocks.push(DraftBlock { terminator, hint, entered: Some(block.0), ..DraftBlock::default() });
            for phi in self.phis(block) {
                draft.phis.push(phi);
                let inputs = self.predecessors(block).iter().zip(self.operands(phi));
                draft.phi_inputs.extend(inputs.map(|(&predecessor, &value)| PhiInput { phi, predecessor, value }));
            }
        }
        (draft.insts, draft.long_lists, draft.data) = (self.insts, self.long_lists, self.data);
        for value in removed {
            draft.insts[value.index()] = Inst::new(Op::Undef, Type::Void);
        }
        draft.finish()
    }
}
