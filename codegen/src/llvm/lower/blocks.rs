//! Blocks, the edges between them, and the inputs of phis.

use lgc::Result;
use lgc::ir::{Block, Op, Terminator, Type, Value};

use super::Lowering;
use crate::llvm::convergence;
use crate::llvm::sys::{Label, Val};

/// A block of our own making, which takes all the back edges of a loop.
struct Latch {
    label: Label,
    /// One for each of the header's.
    phis: Vec<Val>,
}

/// It is read at the end of its predecessor, where any conversion of it belongs, and added once every phi exists.
struct PhiInput {
    phi: Value,
    latch_phi: Option<Val>,
    input: Val,
    from: Label,
}

impl Lowering<'_> {
    pub(super) fn blocks(&mut self) -> Result<()> {
        let (m, function) = (self.m, self.function);
        m.append_to(self.labels[0]);
        self.enable_lanes();
        for value in function.floating_values() {
            self.values[value.index()] = self.instruction(value)?;
        }
        let guards = convergence::guards(function);
        let loop_nodes: Vec<_> = function.blocks().map(|block| self.loop_metadata(block)).collect();
        let mut latches: Vec<Option<Latch>> = function.blocks().map(|_| None).collect();
        let mut phi_inputs = Vec::new();
        for block in function.blocks() {
            self.block = block;
            let label = self.labels[block.index()];
            m.append_to(label);
            self.instructions(block)?;
            if guards[block.index()].is_kept {
                self.keep_block();
            }
            if guards[block.index()].needs_one_latch {
                let (latch, back_edge) = self.add_latch(block);
                if let Some(node) = loop_nodes[block.index()] {
                    m.set_metadata(back_edge, "llvm.loop", node);
                }
                latches[block.index()] = Some(latch);
                m.append_to(label);
            }

            let terminator = function.terminator(block);
            for &successor in terminator.successors() {
                let position = function.predecessors(successor).partition_point(|&earlier| earlier < block);
                for (index, phi) in function.phis(successor).enumerate() {
                    let latch_phi = latches[successor.index()].as_ref().map(|latch| latch.phis[index]);
                    let input = self.data(function.operands(phi)[position]);
                    phi_inputs.push(PhiInput { phi, latch_phi, input, from: label });
                }
            }
            // A header gets its latch when it is reached, so only back edges find one.
            let label_of =
                |to: Block| latches[to.index()].as_ref().map_or(self.labels[to.index()], |latch| latch.label);
            let end = match *terminator {
                Terminator::Jump(target) => m.jump(label_of(target)),
                Terminator::Branch(condition, targets) => m.branch(self.get(condition), targets.map(label_of)),
                Terminator::Return => m.ret(self.passed_on.take()),
            };
            let headers = terminator.successors().iter().filter(|&&to| to <= block && latches[to.index()].is_none());
            if let Some(node) = headers.max().and_then(|header| loop_nodes[header.index()]) {
                m.set_metadata(end, "llvm.loop", node);
            }
        }
        for PhiInput { phi, latch_phi, input, from } in phi_inputs {
            m.add_incoming(latch_phi.unwrap_or(self.values[phi.index()]), input, from);
        }
        Ok(())
    }

    fn instructions(&mut self, block: Block) -> Result<()> {
        let mut accesses = 0;
        for value in self.function.values(block) {
            self.values[value.index()] = self.instruction(value)?;
            if matches!(self.function.op(value), Op::Load(_) | Op::Store(_)) {
                accesses += 1;
                if accesses % self.accesses_in_region == 0 {
                    self.end_region();
                }
            }
        }
        Ok(())
    }

    /// Neither becomes an instruction. Accesses are not merged across a call that might not return.
    fn end_region(&self) {
        let m = self.m;
        m.assembly("", "", m.ty(Type::Void));
        m.plain("amdgcn.sched.barrier", Type::Void, &[m.u32(0u32)]);
    }

    /// LLVM neither copies nor bypasses a block with a convergent call. This one becomes no instruction.
    fn keep_block(&self) {
        self.m.plain("amdgcn.wave.barrier", Type::Void, &[]);
    }

    /// Also gives its jump to the header.
    fn add_latch(&self, header: Block) -> (Latch, Val) {
        let m = self.m;
        let label = m.add_block(self.entry.function);
        m.append_to(label);
        let mut phis = Vec::new();
        for phi in self.function.phis(header) {
            let header_phi = self.values[phi.index()];
            let latch_phi = m.phi(header_phi.ty());
            m.add_incoming(header_phi, latch_phi, label);
            phis.push(latch_phi);
        }
        self.keep_block();
        (Latch { label, phis }, m.jump(self.labels[header.index()]))
    }
}
