//! Finds values that are surely the same in every lane.
//!
//! LLVM has a finer analysis, but its C interface does not offer it, and a scalar buffer load must be chosen before
//! LLVM runs: it takes the first lane's descriptor, where other instructions get a loop over the lanes' descriptors.

use lgc::ir::{Block, Effect, Function, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Uniform {
    Everywhere,
    /// It is read from the lanes in a loop. Lanes that leave in different iterations take different values along.
    Within(Block),
    Unknown,
}

pub struct Uniformity(Vec<Uniform>);

impl Uniformity {
    pub fn new(function: &Function) -> Self {
        // In reverse postorder, each block of a cycle lies between the two ends of a back edge.
        let mut last_latch = None;
        let mut may_repeat = |block| {
            last_latch = last_latch.max(function.predecessors(block).last().copied());
            last_latch >= Some(block)
        };
        let may_repeat: Vec<bool> = function.blocks().map(&mut may_repeat).collect();

        let mut known = Self(Vec::with_capacity(function.value_count()));
        for (value, inst) in function.insts() {
            let operands = function.operands(value);
            let uniform = match inst.op {
                Op::Vgpr(_) | Op::CountLanesBelow | Op::Interpolate(_) | Op::ReadParameter(..) => Uniform::Unknown,
                Op::BufferLoad(buffer) if buffer.swizzled => Uniform::Unknown,
                Op::Load(memory) if memory.space == lgc::ir::Space::Private => Uniform::Unknown,
                Op::ReadFirstLane | Op::ReadLane | Op::Ballot if may_repeat[inst.block.index()] => {
                    Uniform::Within(inst.block)
                }
                Op::ReadFirstLane | Op::ReadLane | Op::Ballot => Uniform::Everywhere,
                op if op.effect() > Effect::Pure => Uniform::Unknown,
                _ if operands.iter().all(|operand| known.0[operand.index()] == Uniform::Everywhere) => {
                    Uniform::Everywhere
                }
                _ if operands.iter().all(|&operand| known.holds(operand, inst.block)) => Uniform::Within(inst.block),
                _ => Uniform::Unknown,
            };
            known.0.push(uniform);
        }
        known
    }

    /// Whether the lanes that reach `block` agree on `value`.
    pub fn holds(&self, value: Value, block: Block) -> bool {
        [Uniform::Everywhere, Uniform::Within(block)].contains(&self.0[value.index()])
    }
}
