//! Finds the values that a side effect needs, and removes the branches that decide nothing live.
//!
//! A loop with nothing live in it goes too: a shader may not rely on running for ever.
//!
//! One sweep from the last value to the first finds nearly all. Those that turn out to be live after it has passed them
//! are followed at once.

use super::Draft;
use crate::ir::{Block, Cfg, Dominators, Effect, Graph, Op, Terminator, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Life {
    Dead,
    Live,
    /// It is used, but another value stands for it.
    Replaced,
}

#[derive(Clone, Copy, Default)]
pub(super) struct BlockLife {
    /// How many of its values are live.
    pub phis: u32,
    pub others: u32,
    /// Whether it matters that it runs, which way its branch goes, and which edge leads there.
    runs: bool,
    branches: bool,
    is_entered: bool,
}

impl BlockLife {
    pub fn is_empty(&self) -> bool {
        self.phis + self.others == 0
    }
}

pub(super) struct Live {
    pub values: Vec<Life>,
    /// Those that are [`Life::Replaced`].
    pub replaced: Vec<Value>,
    /// How many of the live values float.
    pub floating: u32,
    pub blocks: Vec<BlockLife>,
    pub removed_branches: bool,
}

enum Pending {
    Value(Value),
    Block(Block),
    Header(Block),
}

struct Marker<'a> {
    draft: &'a mut Draft,
    cfg: &'a Cfg,
    /// For each block, the branches that decide whether it runs.
    deciders: Option<&'a Graph>,
    live: Live,
    /// The sweep has passed the values from here on.
    swept: usize,
    pending: Vec<Pending>,
}

pub(super) fn find(draft: &mut Draft, cfg: &Cfg, order: &[Block]) -> Live {
    let branches = || order.iter().copied().filter(|&block| cfg.successors.edges(block).len() > 1);
    let reversed = branches().next().map(|_| {
        let (graph, exit) = cfg.reversed();
        let tree = Dominators::new(&graph, exit);
        (tree.frontiers(&graph), tree, exit)
    });
    let (values, blocks) = (vec![Life::Dead; draft.insts.len()], vec![BlockLife::default(); draft.blocks.len()]);
    let mut marker = Marker {
        swept: values.len(),
        live: Live { values, replaced: Vec::new(), floating: 0, blocks, removed_branches: false },
        draft,
        cfg,
        deciders: reversed.as_ref().map(|(deciders, ..)| deciders),
        pending: Vec::new(),
    };
    // A branch can be bypassed only if its paths meet again.
    let bypass = |block: Block| {
        let (_, tree, exit) = reversed.as_ref()?;
        let all_return = cfg.successors.edges(block).iter().all(|&target| tree.reaches(target));
        tree.parent(block).filter(|join| join != exit && all_return)
    };
    for block in branches().filter(|&block| bypass(block).is_none()) {
        marker.mark_branch(block);
    }
    marker.mark_value(Value::NONE);
    marker.propagate();
    marker.sweep();

    let mut live = marker.live;
    for block in branches().filter(|block| !live.blocks[block.index()].branches) {
        draft.blocks[block.index()].terminator = bypass(block).map(Terminator::Jump);
        live.removed_branches = true;
    }
    live
}

impl Marker<'_> {
    fn sweep(&mut self) {
        while let Some(value) = self.sweep_plain_values() {
            self.visit(value);
            self.propagate();
        }
    }

    /// Goes on for as long as live values only make earlier ones live. It gives the first that may do more: a phi, a
    /// variable's value, or the first to be found in its block.
    #[inline(never)]
    fn sweep_plain_values(&mut self) -> Option<Value> {
        let (insts, values) = (&self.draft.insts[..self.swept], &mut self.live.values[..self.swept]);
        let (blocks, long_lists) = (self.live.blocks.as_mut_slice(), &self.draft.long_lists);
        let (mut floating, mut found) = (0, None);
        for index in (0..insts.len()).rev() {
            let inst = &insts[index];
            if values[index] == Life::Dead {
                let is_reached = || inst.block == Block::ENTRY || !self.cfg.predecessors.edges(inst.block).is_empty();
                if inst.effect() != Effect::Writes || !is_reached() {
                    continue;
                }
                values[index] = Life::Live;
            }
            let block = &mut blocks[inst.block.index()];
            if !block.runs || matches!(inst.op, Op::Phi | Op::Incoming(_)) {
                found = Some(Value(index as u32));
                break;
            }
            let floats = u32::from(inst.effect() == Effect::Floating);
            floating += floats;
            block.others += 1 - floats;
            long_lists.for_each_padded(&inst.operands, |operand| values[operand.index()] = Life::Live);
        }
        self.live.floating += floating;
        self.swept = found.map_or(0, Value::index);
        found
    }

    fn mark_value(&mut self, value: Value) {
        if self.live.values[value.index()] == Life::Dead {
            self.live.values[value.index()] = Life::Live;
            if value.index() >= self.swept {
                self.pending.push(Pending::Value(value));
            }
        }
    }

    #[inline]
    fn mark_block(&mut self, block: Block) {
        if !std::mem::replace(&mut self.live.blocks[block.index()].runs, true) && self.deciders.is_some() {
            self.pending.push(Pending::Block(block));
        }
    }

    fn mark_branch(&mut self, block: Block) {
        if std::mem::replace(&mut self.live.blocks[block.index()].branches, true) {
            return;
        }
        self.mark_block(block);
        if let Terminator::Branch(condition, [first_target, _]) = *self.draft.terminator(block) {
            self.mark_value(condition);
            // What it keeps in a loop depends on the trip in which each lane gets there, so every way round matters.
            let condition = self.draft.resolved(condition);
            if matches!(self.draft.insts[condition.index()].op, Op::Never) {
                self.pending.push(Pending::Header(first_target));
            }
        }
    }

    fn propagate(&mut self) {
        while let Some(pending) = self.pending.pop() {
            match pending {
                Pending::Value(value) => self.visit(value),
                Pending::Header(header) => self.mark_entries(header),
                Pending::Block(block) => {
                    for &branch in self.deciders.map_or(&[][..], |graph| graph.edges(block)) {
                        self.mark_branch(branch);
                    }
                }
            }
        }
    }

    /// A value that has been marked.
    fn visit(&mut self, value: Value) {
        let (inst, replacement) = (self.draft.insts[value.index()], self.draft.resolved(value));
        if replacement != value {
            self.live.values[value.index()] = Life::Replaced;
            self.live.replaced.push(value);
            self.mark_value(replacement);
        } else if inst.is_phi() {
            self.live.blocks[inst.block.index()].phis += 1;
            self.mark_block(inst.block);
            for at in self.draft.inputs_of(value) {
                self.mark_value(self.draft.phi_inputs[at].value);
            }
            self.mark_entries(inst.block);
        } else {
            match inst.effect() {
                Effect::Floating => self.live.floating += 1,
                _ => self.live.blocks[inst.block.index()].others += 1,
            }
            self.mark_block(inst.block);
            for at in 0..self.draft.operands(&inst).len() {
                self.mark_value(self.draft.operands(&inst)[at]);
            }
        }
    }

    fn mark_entries(&mut self, block: Block) {
        if !std::mem::replace(&mut self.live.blocks[block.index()].is_entered, true) {
            for &predecessor in self.cfg.predecessors.edges(block) {
                self.mark_branch(predecessor);
            }
        }
    }
}
