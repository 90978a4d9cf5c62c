//! Finds the values that are the same in every active lane, and the nodes where lanes that took different paths meet.
//!
//! Lanes that branch past a point where others are waiting must wait too, even if the branch is uniform. So the two
//! questions depend on each other, and one sweep answers both.

use std::ops::Range;

use lgc::ir::{
    Access, Binary, Block, Convert, Effect, Function, Inst, Op, ScanKind, Space, Terminator, Ternary, Type, Unary,
    Value,
};

use crate::flow::{Flow, Position, Role};

/// A loop whose phis still change after this many sweeps has them all taken as divergent, which bounds the time.
const MAX_SWEEPS_OF_LOOP: u8 = 6;
/// The most instructions that compute a scalar again after a loop that does not change it.
const MAX_RECOMPUTED: u8 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Uniform, and computed by scalar instructions.
    Scalar,
    /// Uniform, but only vector instructions can compute it.
    Uniform,
    Divergent,
}

#[derive(Clone, Copy)]
struct Finding {
    class: Class,
    /// Whether a lane uses it after leaving a loop that others went on with.
    escapes: bool,
    /// For a scalar in a loop, how many instructions would compute it again.
    size: u8,
    /// The block in whose trips it changes: its own, or for a scalar, that of its latest operand.
    changes_in: Block,
}

pub struct Uniformity {
    /// For each value.
    values: Vec<Finding>,
    /// For each node, whether lanes may be waiting for it.
    gathers: Vec<bool>,
    /// For each block, the last node at which the wave's latest result of an instruction is each lane's latest too.
    current_until: Vec<Position>,
    /// The least of those.
    all_current_until: Position,
}

impl Uniformity {
    pub fn new(function: &Function, flow: &Flow) -> Self {
        let start = |(_, inst): (Value, &Inst)| {
            let class = if matches!(inst.op, Op::Vgpr(_)) { Class::Divergent } else { Class::Scalar };
            Finding { class, escapes: false, size: 0, changes_in: inst.block }
        };
        let result = Self {
            values: function.insts().map(start).collect(),
            gathers: vec![false; flow.nodes.len()],
            current_until: vec![Position::MAX; function.blocks().len()],
            all_current_until: Position::MAX,
        };
        let has_loops = flow.nodes.iter().any(|node| matches!(node.role, Role::Latch(_)));
        let (nodes, unassigned) = (vec![NodeState::default(); flow.nodes.len()], Vec::with_capacity(flow.nodes.len()));
        let mut sweep = Sweep { function, flow, result, has_loops, nodes, unassigned };
        let mut node = 0;
        while node < flow.nodes.len() {
            node = sweep.visit(node);
        }
        sweep.result
    }

    pub fn gathers(&self, node: Position) -> bool {
        self.gathers[node]
    }

    pub fn escapes(&self, value: Value) -> bool {
        self.values[value.index()].escapes
    }

    /// Whether lanes at `node` may have computed `value` in different iterations of a loop.
    #[inline]
    pub fn is_stale(&self, value: Value, node: Position) -> bool {
        self.all_current_until < node && self.current_until[self.values[value.index()].changes_in.index()] < node
    }

    pub fn class_at(&self, value: Value, node: Position) -> Class {
        if self.is_stale(value, node) { Class::Divergent } else { self.class(value) }
    }

    /// Where it is defined.
    pub fn class(&self, value: Value) -> Class {
        self.values[value.index()].class
    }

    /// Whether `value` was made in a loop that lanes may have left without passing it. Unless it is stale, it is a
    /// scalar that can be computed again.
    #[inline]
    pub fn is_left_behind(&self, function: &Function, value: Value, node: Position) -> bool {
        self.all_current_until < node && self.current_until[function.inst(value).block.index()] < node
    }
}

#[derive(Clone, Copy, Default)]
struct NodeState {
    /// The first later node that lanes may be waiting for when it ends, if the sweep has passed that.
    next_gather: Option<Position>,
    /// It ends in a divergent branch.
    diverges: bool,
    /// For a header.
    sweeps: u8,
    /// For a preheader, whether a gather has been found after its loop.
    is_gathered: bool,
}

struct Sweep<'a> {
    function: &'a Function,
    flow: &'a Flow,
    result: Uniformity,
    has_loops: bool,
    nodes: Vec<NodeState>,
    /// The nodes whose next gather the sweep has not passed.
    unassigned: Vec<Position>,
}

impl Sweep<'_> {
    /// Gives the node to visit next.
    fn visit(&mut self, node: Position) -> Position {
        let (function, flow) = (self.function, self.flow);
        if flow.sources(node).any(|source| self.parks(source, node)) {
            self.result.gathers[node] = true;
            while let Some(earlier) = self.unassigned.pop_if(|&mut earlier| earlier >= flow.nodes[node].parent) {
                self.nodes[earlier].next_gather = Some(node);
            }
            // The wave can skip to here from anywhere in a loop that has just ended.
            let parent = flow.nodes[node].parent;
            if flow.is_header(parent + 1) && !std::mem::replace(&mut self.nodes[parent].is_gathered, true) {
                self.end_lives(parent + 1..flow.after_subtree(parent + 1), node - 1);
            }
        }
        self.nodes[node].next_gather = None;
        self.unassigned.push(node);
        match flow.nodes[node].role {
            Role::Block(block) => {
                self.update_phis(block, false);
                for (value, inst) in function.insts_in(block).filter(|(_, inst)| !inst.is_phi()) {
                    self.result.values[value.index()].class = self.classify(inst, node);
                    if self.has_loops {
                        self.find_cause(value, inst);
                    }
                }
                if let Terminator::Branch(condition, _) = *function.terminator(block) {
                    self.nodes[node].diverges = self.used(condition, node) == Class::Divergent;
                }
            }
            Role::Latch(block) => {
                let header = flow.position(block);
                if self.update_phis(block, self.nodes[header].sweeps >= MAX_SWEEPS_OF_LOOP) {
                    self.nodes[header].sweeps += 1;
                    self.unassigned.truncate(self.unassigned.partition_point(|&earlier| earlier < header));
                    return header;
                }
                self.finish_loop(header, node);
            }
            Role::Preheader(_) | Role::Exit => {}
        }
        node + 1
    }

    /// A value that the scalar unit computes from its operands alone changes only where the last of those does.
    fn find_cause(&mut self, value: Value, inst: &Inst) {
        let (operands, values) = (self.function.operands_of(inst), &mut self.result.values);
        let operands = || operands.iter().map(|operand| values[operand.index()]);
        let is_derived = values[value.index()].class == Class::Scalar
            && inst.ty != Type::Bool
            && inst.effect() == Effect::Pure
            && operands().all(|operand| operand.class == Class::Scalar);
        let size = is_derived.then(|| operands().fold(1u8, |size, operand| size.saturating_add(operand.size)));
        let (changes_in, size) = match size.filter(|&size| size <= MAX_RECOMPUTED) {
            Some(size) => {
                let cause = operands().map(|operand| operand.changes_in).max_by_key(|&block| self.flow.position(block));
                (cause.unwrap_or(Block::ENTRY), if inst.block == Block::ENTRY { 0 } else { size })
            }
            None => (inst.block, 0),
        };
        (values[value.index()].changes_in, values[value.index()].size) = (changes_in, size);
    }

    /// Whether the lanes that take an edge must wait for the wave to get to its target.
    fn parks(&self, source: Position, target: Position) -> bool {
        self.nodes[source].next_gather.is_some_and(|gather| gather < target)
            || (self.nodes[source].diverges && self.flow.nodes[source].targets.iter().any(|&other| other < target))
    }

    fn finish_loop(&mut self, header: Position, latch: Position) {
        let nodes = &self.flow.nodes;
        let leaves_alone = |node: Position| nodes[node].targets.iter().any(|&to| to > latch && self.parks(node, to));
        if (header..latch).any(leaves_alone) {
            self.end_lives(header..latch, latch);
        }
    }

    /// What is computed in `nodes` is stale after `last`.
    fn end_lives(&mut self, nodes: Range<Position>, last: Position) {
        self.result.all_current_until = self.result.all_current_until.min(last);
        for node in &self.flow.nodes[nodes] {
            if let Role::Block(block) = node.role {
                let until = &mut self.result.current_until[block.index()];
                *until = last.min(*until);
            }
        }
    }

    /// Whether any changed.
    fn update_phis(&mut self, block: Block, give_up: bool) -> bool {
        let mut changed = false;
        for phi in self.function.phis(block) {
            let old = self.result.class(phi);
            let mut class = if give_up { Class::Divergent } else { old };
            for entrance in self.flow.entrances(block) {
                class = class.max(self.class_through(phi, block, entrance));
            }
            self.result.values[phi.index()].class = class;
            changed |= class != old;
        }
        changed
    }

    /// The class of what comes to a phi through one entrance of its block.
    fn class_through(&mut self, phi: Value, block: Block, entrance: Position) -> Class {
        let (function, edges) = (self.function, self.flow.edges_through(self.function, block, entrance));
        let (inputs, sources) = (&function.operands(phi)[edges.clone()], &function.predecessors(block)[edges]);
        if entrance != self.flow.position(block) && inputs.windows(2).all(|pair| pair[0] == pair[1]) {
            return self.used(inputs[0], entrance);
        }
        let mut class = if self.result.gathers[entrance] { Class::Divergent } else { Class::Scalar };
        for (&input, &source) in inputs.iter().zip(sources) {
            class = class.max(self.used(input, self.flow.position(source)));
        }
        class
    }

    #[inline]
    fn used(&mut self, value: Value, node: Position) -> Class {
        if self.result.is_stale(value, node) {
            self.result.values[value.index()].escapes = true;
            return Class::Divergent;
        }
        self.result.class(value)
    }

    fn classify(&mut self, inst: &Inst, node: Position) -> Class {
        use Class::*;
        let function = self.function;
        let (operands, mut inputs) = (function.operands_of(inst), Scalar);
        function.for_each_operand_or_none(inst, |operand| inputs = inputs.max(self.used(operand, node)));
        let on_vector_unit = inputs.max(Uniform);
        match inst.op {
            Op::Ballot | Op::ReadFirstLane | Op::ReadLane | Op::Clock { .. } | Op::Never => Scalar,
            Op::Scan { kind: ScanKind::Reduce, cluster: 64, .. } => Scalar,
            Op::Load(memory) if memory.space == Space::Private => Divergent,
            Op::Load(memory) if inputs < Divergent && has_scalar_load(memory.space, memory.access, inst.ty) => Scalar,
            Op::Load(_) | Op::Mimg(_) if inst.effect() != Effect::Writes => on_vector_unit,
            Op::BufferLoad(access) if !access.swizzled => on_vector_unit,
            Op::Select if inst.ty.is_float() => inputs,
            Op::Select if inputs < Divergent => self.result.class(operands[1]).max(self.result.class(operands[2])),
            Op::Unary(Unary::FNeg | Unary::FAbs) | Op::Convert(Convert::Bitcast) => inputs,
            Op::Vector | Op::Extract(_) | Op::Residency | Op::CodeAddressHigh | Op::WholeQuad => inputs,
            // Integers lead to addresses, bounds and more integers, as the reciprocal of a divisor does.
            Op::Convert(Convert::FloatToSigned | Convert::FloatToUnsigned) if inputs < Divergent => Scalar,
            Op::Binary(Binary::PackUint16 | Binary::PackSint16) => on_vector_unit,
            Op::Ternary(Ternary::UBitField | Ternary::SBitField) => inputs,
            Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Compare(_) | Op::Convert(_) | Op::IsClass(_) => {
                if inst.ty.is_float() || function.ty(operands[0]).is_float() { on_vector_unit } else { inputs }
            }
            _ => Divergent,
        }
    }
}

/// The scalar cache sees no stores, and loads only whole dwords.
fn has_scalar_load(space: Space, access: Access, ty: Type) -> bool {
    space != Space::Shared
        && ty == Type::I32
        && access.contains(Access::INVARIANT)
        && !access.contains(Access::VOLATILE)
}
