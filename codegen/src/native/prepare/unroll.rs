//! Chooses the loops to unroll completely: innermost ones with one exit, a known trip count and little code.

use lgc::ir::{Block, Builder, Convert, Effect, Function, LoopHint, Op, Space, Terminator, Value};
use lgc::state::ShaderOptions;
use smallvec::SmallVec;

use crate::native::flow::{Flow, Position, Role};

/// The most instructions that a loop may become.
const DEFAULT_BUDGET: usize = 96;
/// Where the author asks for it, or where it may move an array from scratch into registers.
const GENEROUS_BUDGET: usize = 2400;
const MAX_TRIPS: usize = 256;
/// How far the computation of an exit condition, or of a counter's next value, is followed.
const MAX_EXPRESSION_DEPTH: u32 = 5;

/// For each block: zero, or one more than the copies of it that its loop unrolls to.
pub fn plan(function: &Function, flow: &Flow, options: &ShaderOptions) -> Vec<usize> {
    let mut plan = vec![0; function.blocks().len()];
    if options.disable_unroll || options.force_unroll_count.is_some_and(|count| count.get() == 1) {
        return plan;
    }
    let (mut folder, mut constants) = (None, vec![false; function.value_count()]);
    for node in &flow.nodes {
        if let Role::Preheader(header) = node.role
            && let Some(candidate) = Candidate::of(function, flow, header, options, &mut constants)
        {
            let folder = folder.get_or_insert_with(|| Builder::new(function.float_controls()));
            plan[header.index()] = candidate.trips(folder).map_or(0, |trips| trips + 1);
        }
    }
    plan
}

/// Whether the copies of a loop's value are likely to take no code. It marks in `constants` those that become one.
fn folds_away(function: &Function, value: Value, header: Block, constants: &mut [bool]) -> bool {
    let (inst, operands) = (function.inst(value), function.operands(value));
    let is_literal = |value: &Value| function.as_constant(*value).is_some();
    let is_constant =
        |value: &Value| is_literal(value) || (constants[value.index()] && function.inst(*value).block >= header);
    let (becomes_constant, is_free) = match (inst.op, operands) {
        (Op::Phi, [first, next]) if inst.block == header => (
            is_literal(first) && matches!(function.operands(*next), [old, step] if *old == value && is_literal(step)),
            true,
        ),
        (Op::Phi | Op::Extract(_) | Op::Convert(Convert::Bitcast), _) => (false, true),
        (Op::Select, [condition, ..]) => (operands.iter().all(is_constant), is_constant(condition)),
        (op, _) => (op.effect() == Effect::Pure && operands.iter().all(is_constant), false),
    };
    constants[value.index()] = becomes_constant;
    becomes_constant || is_free
}

struct Candidate<'a> {
    function: &'a Function,
    header: Block,
    condition: Value,
    exits_if: bool,
    max_trips: usize,
}

/// The header's phis that are constant in one iteration, with those constants in the folder.
type Counters = SmallVec<[(Value, Value); 4]>;

impl<'a> Candidate<'a> {
    fn of(
        function: &'a Function,
        flow: &Flow,
        header: Block,
        options: &ShaderOptions,
        constants: &mut [bool],
    ) -> Option<Self> {
        let first = flow.position(header);
        let latch = flow.after_subtree(first) - 1;
        let (mut size, mut indexes_private, mut exit) = (0, false, None);
        for node in first..latch {
            let Role::Block(block) = flow.nodes[node].role else { return None };
            size += function.values(block).filter(|&value| !folds_away(function, value, header, constants)).count();
            indexes_private |= function.values(block).any(|value| {
                matches!(function.op(value), Op::Load(memory) | Op::Store(memory) if memory.space == Space::Private)
            });
            let leaving = flow.nodes[node].targets.iter().position(|&target| target > latch);
            if leaving.is_some_and(|side| exit.replace((node, block, side)).is_some()) {
                return None;
            }
        }
        let (exit_node, exit_block, side) = exit?;
        let Terminator::Branch(condition, _) = *function.terminator(exit_block) else { return None };
        let runs_every_time = |node: Position| flow.after_subtree(node) > latch;
        let chosen = |option: Option<std::num::NonZeroU32>, otherwise| {
            option.map_or(otherwise, |n| GENEROUS_BUDGET.min(n.get() as usize))
        };
        let budget = match function.loop_hint(header) {
            LoopHint::DontUnroll | LoopHint::UnrollBy(1) => chosen(options.dont_unroll_hint_threshold, 0),
            LoopHint::Unroll | LoopHint::UnrollBy(_) => chosen(options.unroll_hint_threshold, GENEROUS_BUDGET),
            LoopHint::None if indexes_private => GENEROUS_BUDGET,
            LoopHint::None => chosen(options.unroll_threshold, DEFAULT_BUDGET),
        };
        // A loop that tests at its top enters the header once more than it runs.
        let max_trips = (budget / size.max(1)).min(MAX_TRIPS) + 1;
        (budget > 0 && runs_every_time(exit_node) && function.predecessors(header).len() == 2).then_some(Self {
            function,
            header,
            condition,
            exits_if: side == 0,
            max_trips,
        })
    }

    /// How often the header runs.
    fn trips(&self, folder: &mut Builder) -> Option<usize> {
        let function = self.function;
        let advance = |folder: &mut Builder, phis: &mut dyn Iterator<Item = Value>, edge: usize, old: &Counters| {
            phis.filter_map(|phi| Some((phi, self.fold(folder, function.operands(phi)[edge], old, 0)?))).collect()
        };
        let mut counters: Counters = advance(folder, &mut function.phis(self.header), 0, &Counters::new());
        for trip in 1..=self.max_trips {
            let condition = self.fold(folder, self.condition, &counters, 0)?;
            if folder.as_constant(condition) == Some(self.exits_if.into()) {
                return Some(trip);
            }
            counters = advance(folder, &mut counters.iter().map(|&(phi, _)| phi), 1, &counters);
        }
        None
    }

    /// The constant that `value` is, if it is one.
    fn fold(&self, folder: &mut Builder, value: Value, counters: &Counters, depth: u32) -> Option<Value> {
        let inst = self.function.inst(value);
        if inst.is_phi() {
            return counters.iter().find(|&&(phi, _)| phi == value).map(|&(_, constant)| constant);
        } else if depth > MAX_EXPRESSION_DEPTH || inst.op.effect() > Effect::Pure || matches!(inst.op, Op::DataBase(_))
        {
            return None;
        }
        let operands =
            self.function.operands(value).iter().map(|&operand| self.fold(folder, operand, counters, depth + 1));
        let operands: SmallVec<[Value; 3]> = operands.collect::<Option<_>>()?;
        let folded = folder.copy_inst(inst, &operands);
        folder.as_constant(folded).map(|_| folded)
    }
}
