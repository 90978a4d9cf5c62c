//! Blocks, phis and lane edges.
//!
//! Each node of the flow becomes a block. The edges to a loop's header meet at its preheader and its latch first, which
//! get phis of their own where those edges bring different values.

use lgc::Result;
use lgc::ir::{Block, Terminator, Type, Value};
use smallvec::SmallVec;

use super::{Selector, size_of};
use crate::flow::{Position, Role};
use crate::native::mir::{Bank, Detail, Inst, Kind, Operand};
use crate::native::opcode::*;
use crate::native::uniformity::Class;

type Inputs = SmallVec<[Inst; 4]>;

fn block_at(node: Position) -> Block {
    Block(node as u32)
}

impl Selector<'_> {
    pub(super) fn select_node(&mut self, node: Position) -> Result<()> {
        self.node = node;
        if node > 0 {
            self.start_block();
        }
        let data = &self.flow.nodes[node];
        match data.role {
            Role::Block(block) => {
                self.define_phis(block);
                self.select_block(block)?;
                self.leave_block(block, &data.targets);
            }
            Role::Preheader(header) | Role::Latch(header) => self.enter_header(header),
            Role::Exit => self.end_function(),
        }
        Ok(())
    }

    fn start_block(&mut self) {
        self.out.start_block(block_at(self.node));
        self.recent.clear();
        if !self.m0_is_fixed {
            self.m0 = Value::NONE;
        }
    }

    /// The phis of `block` that have a register. One holds both halves of a pair.
    fn own_phis(&self, block: Block) -> impl Iterator<Item = Value> + use<'_> {
        self.function.phis(block).filter(|&phi| self.pairs.of(phi).is_none_or(|pair| pair.low == phi))
    }

    /// The result of the machine phi that stands for `phi` at a node.
    fn phi_at(&mut self, phi: Value, node: Position) -> Operand {
        let ty = self.function.ty(phi);
        let is_scalar = ty == Type::Bool || self.uniformity.class(phi) == Class::Scalar;
        let bank = if is_scalar { Bank::Scalar } else { Bank::Vector };
        *self.phis.entry((phi, node)).or_insert_with(|| self.out.value(bank, size_of(ty, 1)))
    }

    fn define_phis(&mut self, block: Block) {
        let phis: SmallVec<[Value; 8]> = self.own_phis(block).collect();
        for phi in phis {
            let result = self.phi_at(phi, self.node);
            self.out.place = self.function.inst(phi).place;
            self.locations[phi.index()] = self.out.push(Inst::new(PHI, result, &[]));
        }
    }

    /// The one edge whose inputs stand for all that lead through `entrance` to the block of `phi`, if they agree.
    fn common_edge(&self, phi: Value, entrance: Position) -> Option<usize> {
        let edges = self.flow.edges_through(self.function, self.function.inst(phi).block, entrance);
        let agree = |phi: Value| {
            let inputs = &self.function.operands(phi)[edges.clone()];
            inputs.windows(2).all(|pair| pair[0] == pair[1])
        };
        (agree(phi) && self.pairs.of(phi).is_none_or(|pair| agree(pair.high))).then_some(edges.start)
    }

    /// What `phi` gets on one of its block's edges.
    fn input(&mut self, phi: Value, edge: usize) -> Operand {
        let input = self.function.operands(phi)[edge];
        match self.pairs.of(phi).and_then(|pair| pair.operands(self.function).nth(edge)) {
            Some(halves) => self.both_halves(halves),
            None => self.get(input),
        }
    }

    fn add_input(&mut self, inputs: &mut Inputs, result: Operand, source: Operand) {
        // A uniform Bool's select may have left its operand in the other bank.
        let source = if source.is_vgpr() && !result.is_vgpr() { self.out.sgpr(source) } else { source };
        if !source.is(Kind::Undefined) {
            let input = Inst::new(PHI_INPUT, Operand::NONE, &[source.with_size(result.size())]);
            inputs.push(input.detail(Detail::Phi(result.value())));
        }
    }

    fn push_edge(&mut self, inputs: Inputs, edge: Inst) {
        for input in inputs {
            self.out.push(input);
        }
        self.out.push(edge);
    }

    /// At a preheader or a latch.
    fn enter_header(&mut self, header: Block) {
        let (node, target) = (self.node, self.flow.position(header));
        let phis: SmallVec<[_; 8]> = self.own_phis(header).map(|phi| (phi, self.common_edge(phi, node))).collect();
        for &(phi, _) in phis.iter().filter(|(_, edge)| edge.is_none()) {
            let result = self.phi_at(phi, node);
            self.out.push(Inst::new(PHI, result, &[]));
        }
        let mut inputs = Inputs::new();
        for (phi, edge) in phis {
            let source = match edge {
                Some(edge) => self.input(phi, edge),
                None => self.phi_at(phi, node),
            };
            let result = self.phi_at(phi, target);
            self.add_input(&mut inputs, result, source);
        }
        self.push_edge(inputs, Inst::lane_edge(block_at(target), Operand::NONE, false));
    }

    /// For the edge from `from` to the node `target`, which is `to` itself or an entrance to it.
    fn inputs_of_edge(&mut self, from: Block, to: Block, target: Position) -> Inputs {
        let edge = self.function.predecessors(to).partition_point(|&predecessor| predecessor < from);
        let is_direct = target == self.flow.position(to);
        let phis: SmallVec<[Value; 8]> =
            self.own_phis(to).filter(|&phi| is_direct || self.common_edge(phi, target).is_none()).collect();
        let mut inputs = Inputs::new();
        for phi in phis {
            let (result, source) = (self.phi_at(phi, target), self.input(phi, edge));
            self.add_input(&mut inputs, result, source);
        }
        inputs
    }

    fn leave_block(&mut self, block: Block, targets: &[Position]) {
        match (*self.function.terminator(block), targets) {
            (Terminator::Branch(condition, [yes, no]), &[if_true, if_false]) => {
                let inputs = [self.inputs_of_edge(block, yes, if_true), self.inputs_of_edge(block, no, if_false)];
                self.out.place = self.function.inst(condition).place.as_step();
                let (condition, is_inverted) = match self.class(condition) {
                    Class::Divergent => self.lane_mask(condition, false),
                    _ => (Operand::SCC, !self.test(condition)),
                };
                let edges = [(if_true, is_inverted), (if_false, !is_inverted)];
                for (inputs, (target, is_inverted)) in inputs.into_iter().zip(edges) {
                    self.push_edge(inputs, Inst::lane_edge(block_at(target), condition, is_inverted));
                }
            }
            (terminator, &[target, ..]) => {
                let inputs = terminator.successors().first().map(|&to| self.inputs_of_edge(block, to, target));
                self.push_edge(inputs.unwrap_or_default(), Inst::lane_edge(block_at(target), Operand::NONE, false));
            }
            (_, []) => {}
        }
    }
}
