//! Copies a function into a builder, which is how every pass rewrites one.

use std::convert::Infallible;

use smallvec::SmallVec;

use super::Builder;
use crate::ir::operands::Operands;
use crate::ir::{Block, DataId, Function, Graph, Inst, Op, PrivateSlot, Terminator, Value};

/// Holds the new operands of one instruction after another.
#[derive(Default)]
pub struct OperandRoom {
    inline: Operands,
    long: SmallVec<[Value; 16]>,
}

struct Copy<'a> {
    old: &'a Function,
    values: Vec<Value>,
    /// Where each old block starts and ends in the new function: a pass may add blocks within it.
    starts: SmallVec<[Block; 16]>,
    ends: SmallVec<[Block; 16]>,
    /// Old phis whose inputs are added at the end.
    open_phis: Vec<Value>,
}

impl Builder {
    /// Builds a copy of `old` at the current place, and goes on after it: its returns lead there.
    ///
    /// `replace` is asked about each instruction but phis and floating values. It gets the old value, and its operands
    /// as new values; the float flags and the place are the instruction's. It gives `None` to have the instruction
    /// copied, or what stands for it ([`Value::NONE`] if it has no result). It may add blocks, and must leave the last
    /// one open.
    pub fn inline<E>(
        &mut self,
        old: &Function,
        replace: impl FnMut(&mut Self, Value, &[Value]) -> Result<Option<Value>, E>,
    ) -> Result<(), E> {
        self.inline_in_order(old, |block| old.values(block), replace)
    }

    fn inline_in_order<E, Values: Iterator<Item = Value>>(
        &mut self,
        old: &Function,
        values_of: impl Fn(Block) -> Values,
        mut replace: impl FnMut(&mut Self, Value, &[Value]) -> Result<Option<Value>, E>,
    ) -> Result<(), E> {
        let starts: SmallVec<[Block; 16]> =
            old.blocks().map(|block| if block == Block::ENTRY { self.current } else { self.new_block() }).collect();
        let values = self.copy_floating_values(old);
        let mut copy = Copy { old, values, ends: SmallVec::from_slice(&starts), starts, open_phis: Vec::new() };

        let has_loops = old.blocks().any(|block| old.predecessors(block).last().is_some_and(|&last| last >= block));
        let dominators = has_loops.then(|| old.cfg().dominators());
        let after = (old.blocks().len() > 1).then(|| self.new_block());
        let (outer_flags, outer_place) = (self.float_flags, self.place());
        let mut room = OperandRoom::default();
        for block in old.blocks() {
            let mut later = old.predecessors(block).iter().filter(|&&predecessor| predecessor >= block).peekable();
            let is_open = later.peek().is_some();
            let start = copy.starts[block.index()];
            if !is_open {
                (block != Block::ENTRY).then(|| self.enter(start));
            } else if later.all(|&latch| dominators.as_ref().is_some_and(|tree| tree.dominates(block, latch))) {
                self.enter_loop(start, old.loop_hint(block));
            } else {
                self.enter_unordered(start);
            }
            for value in values_of(block) {
                let inst = old.inst(value);
                copy.values[value.index()] = if !self.is_reachable() {
                    self.undef(inst.ty)
                } else if inst.is_phi() {
                    self.in_place_of(inst.place, |b| Ok::<_, E>(b.copy_phi(&mut copy, value, is_open)))?
                } else {
                    self.float_flags = inst.flags;
                    let operands = old.mapped_operands(inst, &copy.values, &mut room);
                    let first_new = self.begin_place(inst.place);
                    let new = match replace(self, value, operands)? {
                        Some(replacement) => replacement,
                        None => self.push_wide(inst.op, inst.ty, inst.width.into(), operands),
                    };
                    self.end_place(inst.place, first_new, new)
                };
            }
            copy.ends[block.index()] = self.current;
            match (*old.terminator(block), after) {
                (Terminator::Jump(target), _) => self.jump(copy.starts[target.index()]),
                (Terminator::Branch(condition, [yes, no]), _) => {
                    self.branch(copy.values[condition.index()], copy.starts[yes.index()], copy.starts[no.index()]);
                }
                (Terminator::Return, Some(after)) => self.jump(after),
                (Terminator::Return, None) => {}
            }
        }
        for &phi in &copy.open_phis {
            copy.phi_inputs(phi).for_each(|(block, value)| self.add_phi_input(copy.values[phi.index()], block, value));
        }
        after.into_iter().for_each(|after| self.enter(after));
        self.float_flags = outer_flags;
        self.set_place(outer_place);
        Ok(())
    }

    /// Adds an instruction like `inst`, with other operands. Its place holds from now on.
    #[inline]
    pub fn copy_inst(&mut self, inst: &Inst, operands: &[Value]) -> Value {
        let first_new = self.begin_place(inst.place);
        let new = self.push_wide(inst.op, inst.ty, inst.width.into(), operands);
        self.end_place(inst.place, first_new, new)
    }

    /// Gives a table from the values of `old` to new ones, which has only the floating ones yet.
    pub fn copy_floating_values(&mut self, old: &Function) -> Vec<Value> {
        let first_slot = self.private_slots;
        let mut values = vec![Value::NONE; old.value_count()];
        for value in old.floating_values() {
            values[value.index()] = match old.op(value) {
                Op::PrivateBase(PrivateSlot { id, size }) => {
                    self.private_slots = self.private_slots.max(first_slot + id + 1);
                    self.push(Op::PrivateBase(PrivateSlot { id: first_slot + id, size }), old.ty(value), &[])
                }
                Op::DataBase(DataId(id)) => self.data(old.data()[id as usize].clone()),
                Op::Const(bits) => self.constant(old.ty(value), bits),
                op => self.push(op, old.ty(value), &[]),
            };
        }
        values
    }

    fn copy_phi(&mut self, copy: &mut Copy, phi: Value, is_open: bool) -> Value {
        if is_open {
            copy.open_phis.push(phi);
            return self.open_phi(copy.old.ty(phi));
        }
        let inputs: SmallVec<[_; 4]> = copy.phi_inputs(phi).collect();
        self.phi(copy.old.ty(phi), &inputs)
    }
}

impl Copy<'_> {
    fn phi_inputs(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> {
        let inputs = self.old.predecessors(self.old.inst(phi).block).iter().zip(self.old.operands(phi));
        inputs.map(|(block, value)| (self.ends[block.index()], self.values[value.index()]))
    }
}

impl Function {
    /// What a table has for each operand of one of its instructions. The table's entry for [`Value::NONE`] must be that
    /// again.
    #[inline(always)]
    pub fn mapped_operands<'r>(&self, inst: &Inst, table: &[Value], room: &'r mut OperandRoom) -> &'r [Value] {
        room.inline = inst.operands.mapped(table);
        room.inline.as_inline().unwrap_or_else(|| {
            room.long.clear();
            room.long.extend(self.operands_of(inst).iter().map(|operand| table[operand.index()]));
            &room.long
        })
    }

    /// A new function in which `replace` has had its say about each instruction, as in [`Builder::inline`].
    pub fn rewrite<E>(
        &self,
        replace: impl FnMut(&mut Builder, Value, &[Value]) -> Result<Option<Value>, E>,
    ) -> Result<Self, E> {
        let mut builder = Builder::with_capacity(self.float_controls(), self.value_count());
        builder.inline(self, replace)?;
        Ok(builder.finish())
    }

    /// A new function with each value in the block that `homes` has for it. Equal values that meet become one.
    #[must_use]
    pub fn with_values_in(&self, homes: &[Block]) -> Self {
        // A graph is a stable sort by small numbers: here of the values, by block and with its phis first.
        let in_blocks = self.insts().skip(self.blocks[0].values.start as usize);
        let group = |value: Value, inst: &Inst| Block(2 * homes[value.index()].0 + u32::from(!inst.is_phi()));
        let groups: Vec<_> = in_blocks.map(|(value, inst)| (group(value, inst), value)).collect();
        let order = Graph::of_edges(2 * self.blocks.len(), &groups);
        let members = |group: u32| order.edges(Block(group)).iter().copied();
        let values_of = |block: Block| members(2 * block.0).chain(members(2 * block.0 + 1));
        let mut builder = Builder::with_capacity(self.float_controls(), self.value_count());
        let Ok(()) = builder.inline_in_order::<Infallible, _>(self, values_of, |_, _, _| Ok(None));
        builder.finish()
    }
}
