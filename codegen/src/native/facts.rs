//! What the analyses have found out about a function, for the passes up to selection.

use lgc::ir::{Function, HwShader, Op, Terminator, Value};

use super::ranges::Ranges;
use super::uniformity::Uniformity;
use crate::flow::{Flow, Position};
use crate::optimize::Subject;

#[derive(Clone, Copy, Default)]
pub struct Uses {
    pub count: u32,
    /// A bit for each component that something uses.
    pub components: u16,
}

pub struct Facts<'a> {
    pub shader: &'a HwShader,
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub uniformity: Uniformity,
    pub ranges: Ranges,
    /// For each value.
    uses: Vec<Uses>,
}

impl<'a> Facts<'a> {
    pub fn new(subject: &'a Subject, flow: &'a Flow) -> Self {
        let (shader, function) = (subject.shader, &*subject.function);
        let (uniformity, ranges) = (Uniformity::new(function, flow), Ranges::new(shader, function, &subject.loops));
        Self { shader, function, flow, uniformity, ranges, uses: count_uses(function) }
    }

    #[inline]
    pub fn uses(&self, value: Value) -> Uses {
        self.uses[value.index()]
    }

    /// The instruction behind `value`, if its operands may be read at `node` in its place.
    #[inline(always)]
    pub fn look(&self, value: Value, node: Position) -> Option<(Op, &'a [Value])> {
        let inst = self.function.inst(value);
        if self.uniformity.is_stale(value, node) { None } else { Some((inst.op, self.function.operands_of(inst))) }
    }
}

fn count_uses(function: &Function) -> Vec<Uses> {
    let mut uses = vec![Uses::default(); function.value_count()];
    for (_, inst) in function.insts() {
        let components = if let Op::Extract(component) = inst.op { 1 << (component % 16) } else { u16::MAX };
        for operand in function.operands_of(inst) {
            let uses = &mut uses[operand.index()];
            (uses.count, uses.components) = (uses.count + 1, uses.components | components);
        }
    }
    for block in function.blocks() {
        if let Terminator::Branch(condition, _) = function.terminator(block) {
            uses[condition.index()].count += 1;
        }
    }
    uses
}
