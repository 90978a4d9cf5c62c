//! Moves values between the blocks of one loop. Equal products and descriptors in several branches rise to one place, and
//! what only one branch needs sinks into it.

use lgc::HwStage;
use lgc::ir::{Binary, Block, Convert, Effect, Function, Inst, Op, Space, Terminator, Value};
use rustc_hash::FxHashMap;

use super::Subject;
use crate::flow::{Flow, Position, Role};
use crate::tables::is_in_table;

/// How far up the dominator tree a place is looked for, which keeps the time linear.
const MAX_CLIMB: usize = 48;
/// Building the function again takes time, so it needs this much gain: in instructions, or dwords that are loaded later.
const MIN_GAIN: usize = 16;
/// What a product or a load counts for.
const SLOW_GAIN: usize = 4;

struct Mover<'a> {
    subject: &'a Subject<'a>,
    function: &'a Function,
    flow: &'a Flow,
    /// For each value, its new block.
    homes: Vec<Block>,
    gain: usize,
}

pub fn run(subject: &Subject, flow: &Flow) -> Option<Function> {
    let function = &*subject.function;
    if function.blocks().len() == 1 {
        return None;
    }
    let homes = function.insts().map(|(_, inst)| inst.block).collect();
    let mut mover = Mover { subject, function, flow, homes, gain: 0 };
    mover.raise_equal_values();
    mover.sink();
    (mover.gain >= MIN_GAIN).then(|| function.with_values_in(&mover.homes))
}

/// The nodes from the first of some to the last.
#[derive(Clone, Copy)]
struct Span {
    first: u32,
    last: u32,
}

impl Span {
    const EMPTY: Self = Self { first: u32::MAX, last: 0 };

    fn widen(&mut self, node: Position) {
        *self = Self { first: self.first.min(node as u32), last: self.last.max(node as u32) };
    }

    fn ends(self) -> Option<[Position; 2]> {
        (self.first <= self.last).then_some([self.first as Position, self.last as Position])
    }
}

fn is_arithmetic(op: Op) -> bool {
    matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Compare(_) | Op::Convert(_) | Op::Select)
}

impl Mover<'_> {
    fn dominates(&self, block: Block, other: Block) -> bool {
        let node = self.flow.position(block);
        (node..self.flow.after_subtree(node)).contains(&self.flow.position(other))
    }

    /// The last block that dominates all of `span`, and is in the same loop as `own`.
    #[inline]
    fn block_above(&self, span: Span, own: Block) -> Option<Block> {
        let ([first, last], loops) = (span.ends()?, &self.subject.loops);
        let ancestors = std::iter::successors(Some(first), |&node| Some(self.flow.nodes[node].parent));
        let mut above = ancestors.take(MAX_CLIMB).filter(|&node| self.flow.after_subtree(node) > last);
        above.find_map(|node| match self.flow.nodes[node].role {
            Role::Block(block) if loops.innermost(block) == loops.innermost(own) => Some(block),
            _ => None,
        })
    }

    /// For each value, the first one in its loop that is equal to it. Of floats, only a divisor's reciprocal is followed.
    fn number_values(&self) -> Vec<Value> {
        let function = self.function;
        let mut numbers: Vec<Value> = function.insts().map(|(value, _)| value).collect();
        let mut is_from_integer = vec![false; numbers.len()];
        let mut firsts = FxHashMap::with_capacity_and_hasher(numbers.len() / 4, Default::default());
        for (value, inst @ &Inst { op, ty, width, flags, block, .. }) in function.insts() {
            let operands = function.operands_of(inst);
            is_from_integer[value.index()] = matches!(op, Op::Convert(Convert::UnsignedToFloat))
                || (ty.is_float() && operands.first().is_some_and(|first| is_from_integer[first.index()]));
            if !ty.is_int() && !is_from_integer[value.index()] {
                continue;
            }
            let can_run_anywhere = is_arithmetic(op)
                || matches!(op, Op::Extract(_) | Op::CodeAddressHigh)
                || matches!((op, operands), (Op::Load(memory), &[base, offset])
                    if is_in_table(function, memory.space, base) && function.as_constant(offset).is_some());
            if can_run_anywhere {
                let operands = [0, 1, 2].map(|index| operands.get(index).map(|operand| numbers[operand.index()]));
                let key = (op, ty, width, flags, self.subject.loops.innermost(block), operands);
                numbers[value.index()] = *firsts.entry(key).or_insert(value);
            }
        }
        numbers
    }

    /// What one copy less of a value saves, if that is worth a register from one branch to the next.
    fn gain_of_merging(&self, value: Value) -> Option<usize> {
        let inst = self.function.inst(value);
        match inst.op {
            Op::Binary(Binary::IMul | Binary::UMulHigh | Binary::SMulHigh) => Some(SLOW_GAIN),
            Op::Load(_) => self.subject.loops.innermost(inst.block).map(|_| SLOW_GAIN),
            _ => is_in_table(self.function, Space::Constant, value).then_some(1),
        }
    }

    /// Whether both ends of `span` are in the arms of a block's branch, and not after they have joined.
    fn is_in_arms(&self, span: Span, block: Block) -> bool {
        let (Some(ends), Terminator::Branch(_, targets)) = (span.ends(), self.function.terminator(block)) else {
            return false;
        };
        let has = |arm: Block, node: Position| {
            let first = self.flow.position(arm);
            self.function.predecessors(arm) == [block] && (first..self.flow.after_subtree(first)).contains(&node)
        };
        ends.into_iter().all(|node| targets.iter().any(|&arm| has(arm, node)))
    }

    /// For each block, how many branches it is an arm of.
    fn branch_depths(&self) -> Vec<u32> {
        let (function, flow) = (self.function, self.flow);
        let (mut of_nodes, mut of_blocks) = (vec![0; flow.nodes.len()], vec![0; function.blocks().len()]);
        for (position, node) in flow.nodes.iter().enumerate().skip(1) {
            of_nodes[position] = of_nodes[node.parent];
            if let Role::Block(block) = node.role {
                let is_arm = matches!(*function.predecessors(block), [only] if flow.position(only) == node.parent
                    && matches!(function.terminator(only), Terminator::Branch(..)));
                of_nodes[position] += u32::from(is_arm);
                of_blocks[block.index()] = of_nodes[position];
            }
        }
        of_blocks
    }

    fn raise_equal_values(&mut self) {
        let (function, numbers) = (self.function, self.number_values());
        if function.insts().all(|(value, _)| numbers[value.index()] == value) {
            return;
        }
        let (depths, mut spans) = (self.branch_depths(), vec![Span::EMPTY; numbers.len()]);
        let mut least_depths = vec![u32::MAX; numbers.len()];
        for (value, inst) in function.insts().filter(|&(value, _)| numbers[value.index()] != value) {
            let first = numbers[value.index()];
            for block in [function.inst(first).block, inst.block] {
                spans[first.index()].widen(self.flow.position(block));
                least_depths[first.index()] = least_depths[first.index()].min(depths[block.index()]);
            }
        }
        // For each value, where it can meet its equals.
        let mut targets: Vec<Option<Block>> = vec![None; numbers.len()];
        for (value, inst) in function.insts() {
            let can_reach = |target: Block, operand: Value| {
                let block = targets[operand.index()].unwrap_or(function.inst(operand).block);
                self.dominates(block, target)
            };
            let number = numbers[value.index()].index();
            let Some(above) = self.block_above(spans[number], inst.block) else { continue };
            // A division that only one arm can run, and then under a condition of its own, may seldom be needed.
            let is_likely = |&target: &Block| {
                !inst.ty.is_float()
                    || least_depths[number] <= depths[target.index()] + 1
                    || !self.is_in_arms(spans[number], target)
            };
            targets[value.index()] = Some(above)
                .filter(is_likely)
                .filter(|&target| function.operands(value).iter().all(|&operand| can_reach(target, operand)));
        }
        let mut is_needed = vec![false; numbers.len()];
        for (value, _) in function.insts().rev() {
            let Some(target) = targets[value.index()] else { continue };
            let gain = self.gain_of_merging(value).or(is_needed[value.index()].then_some(1));
            let Some(gain) = gain else { continue };
            self.homes[value.index()] = target;
            self.gain += if numbers[value.index()] == value { 0 } else { gain };
            for operand in function.operands(value) {
                is_needed[operand.index()] = true;
            }
        }
    }

    /// For each value, what sinking it gains, if that makes no more vector registers live.
    fn gains_of_sinking(&self) -> Vec<Option<u8>> {
        let function = self.function;
        let mut gains = vec![None; function.value_count()];
        let is_floating = |value: Value| function.effect(value) == Effect::Floating;
        // A derivative in a branch may read the lanes that are not in it.
        let sinks_arithmetic = self.subject.shader.stage != HwStage::Ps;
        let mut is_uniform = vec![false; gains.len()];
        for (value, inst) in function.insts() {
            is_uniform[value.index()] = inst.effect() <= Effect::Pure
                && !matches!(inst.op, Op::Vgpr(_) | Op::CountLanesBelow | Op::ReadParameter(..))
                && function.operands_of(inst).iter().all(|operand| is_uniform[operand.index()]);
            gains[value.index()] = match (inst.op, function.operands_of(inst)) {
                (Op::Load(_), &[_, offset]) if inst.effect() == Effect::Pure => {
                    function.as_constant(offset).map(|_| inst.width)
                }
                (Op::Extract(_) | Op::Convert(Convert::Bitcast), &[whole]) => gains[whole.index()].map(|_| 0),
                (op, operands) if sinks_arithmetic && is_arithmetic(op) => {
                    let held = operands.iter().filter(|&&operand| !is_floating(operand)).count();
                    (held == 1 || is_uniform[value.index()]).then_some(1)
                }
                _ => None,
            };
        }
        gains
    }

    fn sink(&mut self) {
        let (function, flow, gains) = (self.function, self.flow, self.gains_of_sinking());
        let mut uses = vec![Span::EMPTY; function.value_count()];
        for block in function.blocks() {
            if let Terminator::Branch(condition, _) = *function.terminator(block) {
                uses[condition.index()].widen(flow.position(block));
            }
            for phi in function.phis(block) {
                for (input, &predecessor) in function.operands(phi).iter().zip(function.predecessors(block)) {
                    uses[input.index()].widen(flow.position(predecessor));
                }
            }
        }
        for (value, inst) in function.insts().rev().filter(|(_, inst)| !inst.is_phi()) {
            if let Some(gain) = gains[value.index()].filter(|_| self.homes[value.index()] == inst.block)
                && uses[value.index()].first as Position > flow.position(inst.block)
                && let Some(block) = self.block_above(uses[value.index()], inst.block)
                && block != inst.block
                && self.dominates(inst.block, block)
            {
                self.homes[value.index()] = block;
                self.gain += usize::from(gain);
            }
            let node = flow.position(self.homes[value.index()]);
            for operand in function.operands_of(inst) {
                uses[operand.index()].widen(node);
            }
        }
    }
}
