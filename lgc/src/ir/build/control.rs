//! Blocks, phis and variables.
//!
//! The builder works out dominance as it goes, so that it can reuse values and forward variables. That is why there are
//! three ways to enter a block, which differ in what they promise about its predecessors.

use super::{Builder, Variable};
use crate::ir::finish::{Assignment, Choice, DraftBlock, PhiInput};
use crate::ir::{Block, LoopHint, Op, Terminator, Type, Value};

#[derive(Clone, Copy, Default)]
pub(super) struct OpenBlock {
    /// The immediate dominator, going by the edges so far. `None` until an edge reaches the block.
    parent: Option<Block>,
    /// A further ancestor, chosen so that climbing the tree takes logarithmic time.
    skip: Block,
    depth: u32,
    reachable: bool,
    ended: bool,
}

pub(super) struct VariableState {
    ty: Type,
    /// Its value at the end of `block`, the last to touch it.
    value: Value,
    block: Block,
    epoch: u32,
    assigned_in: Option<Block>,
    /// The [likely value](Builder::likely_value) of what was last assigned.
    likely: Value,
}

fn ancestor_at(open: &[OpenBlock], mut block: Block, depth: u32) -> Block {
    while open[block.index()].depth > depth {
        let OpenBlock { parent, skip, .. } = open[block.index()];
        block = if open[skip.index()].depth >= depth { skip } else { parent.unwrap_or_default() };
    }
    block
}

#[inline]
pub(super) fn dominates(open: &[OpenBlock], above: Block, below: Block) -> bool {
    above == below || above == Block::ENTRY || ancestor_at(open, below, open[above.index()].depth) == above
}

fn common_ancestor(open: &[OpenBlock], a: Block, b: Block) -> Block {
    let depth = open[a.index()].depth.min(open[b.index()].depth);
    let (mut a, mut b) = (ancestor_at(open, a, depth), ancestor_at(open, b, depth));
    while a != b {
        let (x, y) = (open[a.index()], open[b.index()]);
        (a, b) = if x.skip == y.skip {
            (x.parent.unwrap_or_default(), y.parent.unwrap_or_default())
        } else {
            (x.skip, y.skip)
        };
    }
    a
}

impl Builder {
    pub(super) fn start_entry_block(&mut self) {
        let entry = self.new_block();
        self.open[entry.index()].reachable = true;
        self.draft.blocks[entry.index()].entered = Some(0);
    }

    /// A block to jump to now, and to enter later. One that is never entered returns.
    pub fn new_block(&mut self) -> Block {
        self.open.push(OpenBlock::default());
        self.draft.blocks.push(DraftBlock::default());
        Block(self.open.len() as u32 - 1)
    }

    pub fn current_block(&self) -> Block {
        self.current
    }

    /// Whether the entry may lead here. What is built in a block that it cannot is dropped.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.open[self.current.index()].reachable
    }

    /// Goes on in `block`, all of whose predecessors have ended. Each block is entered once, and the one before it
    /// returns unless it has ended otherwise.
    pub fn enter(&mut self, block: Block) {
        self.ret();
        if self.draft.blocks[block.index()].entered.is_some() {
            // A misuse; a fresh block keeps what follows from corrupting the first.
            let spare = self.new_block();
            return self.enter(spare);
        }
        let OpenBlock { parent, .. } = self.open[block.index()];
        let above = self.open[parent.unwrap_or_default().index()];
        let further = self.open[above.skip.index()];
        let equal_steps = above.depth - further.depth == further.depth - self.open[further.skip.index()].depth;
        let skip = if equal_steps { further.skip } else { parent.unwrap_or_default() };
        self.open[block.index()] =
            OpenBlock { parent, skip, depth: above.depth + 1, reachable: parent.is_some(), ended: false };
        let sequence = self.draft.blocks[self.current.index()].entered.map_or(0, |before| before + 1);
        self.draft.blocks[block.index()].entered = Some(sequence);
        self.draft.blocks[block.index()].source_loop = self.source_loop();
        self.current = block;
    }

    /// Goes on in `block`, whose only edges still to come are from blocks that it dominates.
    pub fn enter_loop(&mut self, block: Block, hint: LoopHint) {
        self.enter(block);
        self.set_loop_hint(block, hint);
        self.epoch += 1;
    }

    /// Goes on in `block`, promising nothing about its predecessors.
    pub fn enter_unordered(&mut self, block: Block) {
        if self.draft.blocks[block.index()].entered.is_none() {
            self.open[block.index()].parent = Some(Block::ENTRY);
        }
        self.enter(block);
        self.epoch += 1;
    }

    pub fn set_loop_hint(&mut self, header: Block, hint: LoopHint) {
        self.draft.blocks[header.index()].hint = hint;
    }

    /// The header of the innermost loop that the source wrote the current block in. That includes the blocks on the way
    /// out of a loop, which the graph does not show.
    pub fn source_loop(&self) -> Option<Block> {
        self.draft.blocks[self.current.index()].source_loop
    }

    /// It holds for the current block, and those entered after it.
    pub fn set_source_loop(&mut self, header: Option<Block>) {
        self.draft.blocks[self.current.index()].source_loop = header;
    }

    /// Makes the current block, which has just been entered, the header of a loop inside its source loop.
    pub fn begin_source_loop(&mut self) {
        let header = &mut self.draft.blocks[self.current.index()];
        header.outer_loop = header.source_loop;
        header.source_loop = Some(self.current);
    }

    /// Nothing may jump to the entry block.
    pub fn jump(&mut self, target: Block) {
        self.end_block(Terminator::Jump(target));
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        match self.op(condition) {
            _ if if_true == if_false => self.jump(if_true),
            Op::Const(0) | Op::Undef => self.jump(if_false),
            Op::Const(_) => self.jump(if_true),
            _ => self.end_block(Terminator::Branch(condition, [if_true, if_false])),
        }
    }

    /// Ends the shader for the lanes that are here.
    pub fn ret(&mut self) {
        self.end_block(Terminator::Return);
    }

    fn end_block(&mut self, terminator: Terminator) {
        let block = self.current;
        if std::mem::replace(&mut self.open[block.index()].ended, true) {
            return;
        }
        for variable in self.assigned.drain(..) {
            let value = self.variables[variable.0 as usize].value;
            self.draft.assignments.push(Assignment { variable, block, value });
        }
        self.draft.blocks[block.index()].terminator = Some(terminator);
        if !self.is_reachable() {
            return;
        }
        for &target in terminator.successors() {
            if self.draft.blocks[target.index()].entered.is_none() {
                let parent =
                    self.open[target.index()].parent.map_or(block, |old| common_ancestor(&self.open, old, block));
                self.open[target.index()].parent = Some(parent);
            }
        }
    }

    /// Builds `body` to run only where `condition` holds, and goes on after it.
    pub fn if_then<T>(&mut self, condition: Value, body: impl FnOnce(&mut Self) -> T) -> T {
        let (inside, after) = (self.new_block(), self.new_block());
        self.branch(condition, inside, after);
        self.enter(inside);
        let result = body(self);
        self.jump(after);
        self.enter(after);
        result
    }

    /// A phi in the current block, all of whose predecessors are known. Inputs from blocks that turn out not to be
    /// predecessors are ignored, and missing ones are undefined.
    pub fn phi(&mut self, ty: Type, inputs: &[(Block, Value)]) -> Value {
        let mut values = inputs.iter().filter(|&&(block, _)| self.leads_here(block)).map(|&(_, value)| value);
        let Some(first) = values.next() else { return self.undef(ty) };
        if values.all(|value| value == first) && dominates(&self.open, self.inst(first).block, self.current) {
            return first;
        }
        let phi = self.open_phi(ty);
        inputs.iter().for_each(|&(block, value)| self.add_phi_input(phi, block, value));
        phi
    }

    fn leads_here(&self, block: Block) -> bool {
        let terminator = self.draft.blocks[block.index()].terminator;
        self.open[block.index()].reachable && terminator.is_some_and(|end| end.successors().contains(&self.current))
    }

    /// A phi in the current block whose inputs are added later.
    pub fn open_phi(&mut self, ty: Type) -> Value {
        self.draft.append_bare(Op::Phi, ty, self.current)
    }

    pub fn add_phi_input(&mut self, phi: Value, predecessor: Block, value: Value) {
        self.draft.phi_inputs.push(PhiInput { phi, predecessor, value });
    }

    /// It is undefined until it is assigned. Declaring many is cheap.
    #[inline]
    pub fn variable(&mut self, ty: Type) -> Variable {
        let (value, likely) = (Value::NONE, Value::NONE);
        self.variables.push(VariableState { ty, value, block: Block::ENTRY, epoch: 0, assigned_in: None, likely });
        Variable(self.variables.len() as u32 - 1)
    }

    #[inline]
    pub fn set(&mut self, variable: Variable, value: Value) {
        let likely = self.likely_value(value);
        let state = &mut self.variables[variable.0 as usize];
        (state.value, state.block, state.epoch, state.likely) = (value, self.current, self.epoch, likely);
        if state.assigned_in.replace(self.current) != Some(self.current) {
            self.assigned.push(variable);
        }
    }

    #[inline]
    pub fn get(&mut self, variable: Variable) -> Value {
        let VariableState { ty, value, block, epoch, .. } = self.variables[variable.0 as usize];
        // With no edge pending, every path from that block to here has been built, and none of them assigned it.
        if epoch == self.epoch && dominates(&self.open, block, self.current) {
            return value.present().unwrap_or_else(|| self.undef(ty));
        }
        let value = self.draft.append_bare(Op::Incoming(variable), ty, self.current);
        self.draft.incoming.push((variable, value));
        let state = &mut self.variables[variable.0 as usize];
        (state.value, state.block, state.epoch) = (value, self.current, self.epoch);
        value
    }

    /// What a variable's value will turn out to be if no other assignment reaches it. Any other value is itself.
    #[inline]
    pub(crate) fn likely_value(&self, value: Value) -> Value {
        match self.op(value) {
            Op::Incoming(variable) => self.variables[variable.0 as usize].likely.present().unwrap_or(value),
            _ => value,
        }
    }

    /// Stand-ins for `if_same` if the two `compared` lists turn out to hold the same values, and else for `otherwise`.
    pub(crate) fn choose_if_same(
        &mut self,
        compared: [&[Value]; 2],
        if_same: &[Value],
        otherwise: &[Value],
    ) -> impl Iterator<Item = Value> + use<> {
        let mut stand_ins = Vec::new();
        for &value in otherwise {
            let (ty, variable) = (self.ty(value), self.variable(self.ty(value)));
            stand_ins.push(self.draft.append_bare(Op::Incoming(variable), ty, self.current));
        }
        self.draft.choices.push(Choice {
            compared: compared.map(Vec::from),
            stand_ins: stand_ins.clone(),
            if_same: if_same.into(),
            otherwise: otherwise.into(),
        });
        stand_ins.into_iter()
    }
}
