//! Chooses the loops to unroll, from the innermost of each nest out.

use std::num::NonZeroU32;

use lgc::ir::{Block, Builder, Convert, Effect, Function, LoopHint, Op, Space, Terminator, Value};
use lgc::state::ShaderOptions;
use smallvec::SmallVec;

use super::Subject;
use crate::flow::{Flow, Position, Role};

/// The most instructions that a loop may become, unless it has more already.
const DEFAULT_SIZE: usize = 96;
/// What it may become where the author asks for it: about half of the 32 KiB instruction cache.
const HINTED_SIZE: usize = 2400;
/// What it may become where that moves an array from scratch into registers, which is worth some misses.
const INDEXING_SIZE: usize = 12_000;
/// A larger array could not stay in registers anyway.
const MAX_ARRAY_BYTES: u32 = 1024;
const MAX_TRIPS: usize = 256;
/// A loop with the hint that is too long to unroll whole may become this many instructions, in this many copies.
const PARTIAL_SIZE: usize = 400;
const PARTIAL_COPIES: usize = 4;
const MAX_PARTIAL_TRIPS: usize = 1024;
/// How far the computation of an exit condition, or of a counter's next value, is followed.
const MAX_EXPRESSION_DEPTH: u32 = 5;

/// The instructions that unrolling may still add to a function, so that it grows in line with the input.
pub struct Budget(usize);

impl Budget {
    pub fn new(function: &Function) -> Self {
        Self(4 * INDEXING_SIZE + 8 * function.value_count())
    }
}

#[derive(Clone, Copy, Default)]
pub struct Unrolling {
    /// How often the header runs at most. With 0, the loop stays.
    pub trips: usize,
    /// It may also be left before that.
    pub has_early_exits: bool,
    /// With more than 1, the loop stays and has this many copies of its body. Only the first tests for the end.
    pub copies: usize,
}

/// For each block that heads a loop.
pub fn plan(subject: &Subject, flow: &Flow, budget: &mut Budget) -> Vec<Unrolling> {
    let (function, options) = (&*subject.function, &subject.shader.options);
    let mut plan = vec![Unrolling::default(); function.blocks().len()];
    if options.disable_unroll || options.force_unroll_count.is_some_and(|count| count.get() == 1) {
        return plan;
    }
    let (indices, mut folder) = (array_indices(function), Builder::with_capacity(function.float_controls(), 0));
    // A residency code needs its image operation itself, and not a phi of several copies.
    let is_sparse = function.actions().any(|(_, inst)| matches!(inst.op, Op::Residency));
    let mut constants = vec![false; function.value_count()];
    // For each loop that is open: its size as it stands, and once it and what is chosen in it are unrolled.
    let mut open = vec![Size::default()];
    for node in &flow.nodes {
        match node.role {
            Role::Preheader(_) => open.push(Size::default()),
            Role::Block(block) => {
                let header = subject.loops.innermost(block);
                let mut size = Size { rolled: function.values(block).len(), unrolled: 0 };
                for value in function.values(block) {
                    size.unrolled += usize::from(!folds_away(function, value, header, &mut constants));
                }
                size.add_to(&mut open);
            }
            Role::Latch(header) => {
                let mut size = open.pop().unwrap_or_default();
                let is_indexing = function.phis(header).any(|phi| indices[phi.index()]);
                let most = size_limit(function.loop_hint(header), is_indexing, size.rolled, options).min(budget.0);
                // A loop that tests at its top enters the header once more than it runs.
                let max_trips = (most / size.unrolled.max(1)).min(MAX_TRIPS) + 1;
                if let Some(unrolling) = Loop::new(function, flow, header).unrolling(&mut folder, max_trips)
                    && most > 0
                    && !(unrolling.has_early_exits && is_sparse)
                {
                    let once = size.unrolled;
                    size.unrolled *= unrolling.trips.saturating_sub(1).max(1);
                    budget.0 = budget.0.saturating_sub(size.unrolled - once);
                    plan[header.index()] = unrolling;
                } else {
                    size.unrolled = size.unrolled.max(size.rolled);
                    let most_copies = PARTIAL_SIZE.min(most) / size.unrolled.max(1);
                    let copies = Loop::new(function, flow, header).copies(&mut folder, most_copies).unwrap_or(1);
                    budget.0 = budget.0.saturating_sub(size.unrolled * (copies - 1));
                    (plan[header.index()].copies, size.unrolled) = (copies, size.unrolled * copies);
                }
                size.add_to(&mut open);
            }
            Role::Exit => {}
        }
    }
    folder.discard();
    plan
}

/// In instructions.
#[derive(Clone, Copy, Default)]
struct Size {
    rolled: usize,
    unrolled: usize,
}

impl Size {
    fn add_to(self, open: &mut [Self]) {
        if let Some(innermost) = open.last_mut() {
            innermost.rolled += self.rolled;
            innermost.unrolled += self.unrolled;
        }
    }
}

fn size_limit(hint: LoopHint, is_indexing: bool, rolled_size: usize, options: &ShaderOptions) -> usize {
    let chosen =
        |option: Option<NonZeroU32>, otherwise| option.map_or(otherwise, |n| HINTED_SIZE.min(n.get() as usize));
    match hint {
        LoopHint::DontUnroll | LoopHint::UnrollBy(1) => chosen(options.dont_unroll_hint_threshold, 0),
        LoopHint::Unroll | LoopHint::UnrollBy(_) => {
            chosen(options.unroll_hint_threshold, if is_indexing { INDEXING_SIZE } else { HINTED_SIZE })
        }
        LoopHint::None if is_indexing => INDEXING_SIZE,
        LoopHint::None => chosen(options.unroll_threshold, rolled_size.max(DEFAULT_SIZE)),
    }
}

/// For each value, whether an offset into a private array is computed from it.
fn array_indices(function: &Function) -> Vec<bool> {
    let mut is_index = vec![false; function.value_count()];
    let is_array = |base: Value| matches!(function.op(base), Op::PrivateBase(slot) if slot.size.0 <= MAX_ARRAY_BYTES);
    let mut pending: Vec<Value> = function
        .actions()
        .filter(|(_, inst)| matches!(inst.op, Op::Load(memory) | Op::Store(memory) if memory.space == Space::Private))
        .filter_map(|(access, _)| function.operands(access).first_chunk().copied())
        .filter_map(|[base, offset]| is_array(base).then_some(offset))
        .collect();
    while let Some(value) = pending.pop() {
        let is_computed = function.inst(value).is_phi() || function.effect(value) == Effect::Pure;
        if is_computed && !std::mem::replace(&mut is_index[value.index()], true) {
            pending.extend(function.operands(value));
        }
    }
    is_index
}

/// Whether the copies of a loop's value are likely to take no code. It marks in `constants` those that become one.
fn folds_away(function: &Function, value: Value, header: Option<Block>, constants: &mut [bool]) -> bool {
    let (inst, operands) = (function.inst(value), function.operands(value));
    let is_literal = |value: &Value| function.as_constant(*value).is_some();
    let is_constant = |value: &Value| is_literal(value) || constants[value.index()];
    let (becomes_constant, is_free) = match (inst.op, operands) {
        (Op::Phi, [first, next]) if Some(inst.block) == header => (
            is_literal(first) && matches!(function.operands(*next), [old, step] if *old == value && is_literal(step)),
            true,
        ),
        (Op::Phi | Op::Extract(_) | Op::Vector | Op::Convert(Convert::Bitcast), _) => (false, true),
        (Op::Load(memory) | Op::Store(memory), [_, offset, ..]) if memory.space == Space::Private => {
            (false, is_constant(offset))
        }
        (Op::Select, [condition, ..]) => (operands.iter().all(is_constant), is_constant(condition)),
        _ => (inst.effect() == Effect::Pure && operands.iter().all(is_constant), false),
    };
    constants[value.index()] = becomes_constant;
    becomes_constant || is_free
}

struct Loop<'a> {
    function: &'a Function,
    flow: &'a Flow,
    header: Block,
    latch: Position,
}

/// The header's phis that are constant in one iteration, with those constants in the folder.
type Counters = SmallVec<[(Value, Value); 4]>;

impl<'a> Loop<'a> {
    fn new(function: &'a Function, flow: &'a Flow, header: Block) -> Self {
        Self { function, flow, header, latch: flow.after_subtree(flow.position(header)) - 1 }
    }

    fn unrolling(&self, folder: &mut Builder, max_trips: usize) -> Option<Unrolling> {
        let Self { function, flow, header, latch } = *self;
        if function.predecessors(header).len() != 2 {
            return None;
        }
        let (mut exit_count, mut tests) = (0, SmallVec::<[_; 2]>::new());
        for (node, data) in flow.nodes.iter().enumerate().take(latch).skip(flow.position(header)) {
            let Some(side) = data.targets.iter().position(|&target| target > latch) else { continue };
            exit_count += 1;
            let runs_every_time = flow.after_subtree(node) > latch;
            if let Role::Block(block) = data.role
                && let Terminator::Branch(condition, _) = *function.terminator(block)
                && runs_every_time
            {
                tests.push((condition, side == 0));
            }
        }
        Some(Unrolling { trips: self.trips(folder, &tests, max_trips)?, has_early_exits: exit_count > 1, copies: 0 })
    }

    /// For a loop with a hint whose only exit is its header's: how many copies of its body divide its trips.
    fn copies(&self, folder: &mut Builder, most: usize) -> Option<usize> {
        let wanted = match self.function.loop_hint(self.header) {
            LoopHint::Unroll => PARTIAL_COPIES,
            LoopHint::UnrollBy(count) => count as usize,
            LoopHint::None | LoopHint::DontUnroll => return None,
        };
        let tests_first = self.flow.nodes[self.flow.position(self.header)].targets.iter().any(|&to| to > self.latch);
        if !tests_first || wanted.min(most) < 2 {
            return None;
        }
        let whole = self.unrolling(folder, MAX_PARTIAL_TRIPS + 1).filter(|whole| !whole.has_early_exits)?;
        (2..=wanted.min(most)).rev().find(|&copies| (whole.trips - 1).is_multiple_of(copies))
    }

    /// How often the header runs until one of the conditions has the value with which it leaves.
    fn trips(&self, folder: &mut Builder, tests: &[(Value, bool)], max_trips: usize) -> Option<usize> {
        let function = self.function;
        let (entering, returning) = (|phi| function.operands(phi)[0], |phi| function.operands(phi)[1]);
        let mut counters = Counters::new();
        for phi in function.phis(self.header) {
            counters.extend(self.fold(folder, entering(phi), &Counters::new(), 0).map(|start| (phi, start)));
        }
        for trip in 1..=max_trips {
            let mut is_decidable = false;
            for &(condition, exits_if) in tests {
                let folded = self.fold(folder, condition, &counters, 0);
                match folded.and_then(|folded| folder.as_constant(folded)) {
                    Some(bits) if bits == exits_if.into() => return Some(trip),
                    found => is_decidable |= found.is_some(),
                }
            }
            if !is_decidable {
                return None;
            }
            let mut next = Counters::new();
            for &(phi, _) in &counters {
                next.extend(self.fold(folder, returning(phi), &counters, 0).map(|value| (phi, value)));
            }
            counters = next;
        }
        None
    }

    /// The constant that `value` is, if it is one.
    fn fold(&self, folder: &mut Builder, value: Value, counters: &Counters, depth: u32) -> Option<Value> {
        let inst = self.function.inst(value);
        if inst.is_phi() {
            return counters.iter().find(|&&(phi, _)| phi == value).map(|&(_, constant)| constant);
        } else if depth > MAX_EXPRESSION_DEPTH || inst.effect() > Effect::Pure || matches!(inst.op, Op::DataBase(_)) {
            return None;
        }
        let mut operands = SmallVec::<[Value; 3]>::new();
        for &operand in self.function.operands(value) {
            operands.push(self.fold(folder, operand, counters, depth + 1)?);
        }
        let folded = folder.copy_inst(inst, &operands);
        folder.as_constant(folded).map(|_| folded)
    }
}
