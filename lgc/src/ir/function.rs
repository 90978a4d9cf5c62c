//! A finished function.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::operands::{LongLists, Operands};
use super::{Cfg, Effect, FloatControls, FloatFlags, Op, Place, Type};

/// An instruction, and the value that it computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(super) u32);

impl Value {
    /// An optional operand that is absent. Every function has it, as an `Undef` of type `Void`.
    pub const NONE: Self = Self(0);

    /// Its place in a table with an entry for each value.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn is_some(self) -> bool {
        self != Self::NONE
    }

    #[inline]
    pub fn present(self) -> Option<Self> {
        self.is_some().then_some(self)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub u32);

impl Block {
    pub const ENTRY: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    /// The components of the result: 1, except for `Vector` and memory and image operations.
    pub width: u8,
    pub flags: FloatFlags,
    /// The entry block for a floating instruction.
    pub block: Block,
    pub place: Place,
    /// That of `op`, which most passes ask for.
    pub(super) effect: Effect,
    pub(super) operands: Operands,
}

/// Without the place, so that a shader's hash is the same with source lines as without.
impl Hash for Inst {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self { op, ty, width, flags, block, place: _, effect: _, operands } = *self;
        let [a, b, c, d, extent] = operands.words();
        op.hash(hasher);
        u32::hash_slice(&[u32::from_le_bytes([ty as u8, width, flags.bits(), 0]), block.0, a, b, c, d, extent], hasher);
    }
}

impl Inst {
    /// A scalar in the entry block, with no operands, flags or place.
    #[inline(always)]
    pub(super) fn new(op: Op, ty: Type) -> Self {
        let (flags, operands) = (FloatFlags::empty(), Operands::default());
        Self { op, ty, width: 1, flags, block: Block::ENTRY, place: Place::NONE, effect: op.effect(), operands }
    }

    #[inline]
    pub fn effect(&self) -> Effect {
        self.effect
    }

    #[inline]
    pub fn is_phi(&self) -> bool {
        matches!(self.op, Op::Phi)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Terminator {
    Jump(Block),
    /// To the first block if the condition holds. The two differ.
    Branch(Value, [Block; 2]),
    Return,
}

impl Terminator {
    #[inline]
    pub fn successors(&self) -> &[Block] {
        match self {
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
            Self::Return => &[],
        }
    }
}

/// What the shader's author asked for a loop. It is kept on the loop's header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LoopHint {
    #[default]
    None,
    Unroll,
    UnrollBy(u32),
    DontUnroll,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct BlockData {
    pub values: Range<u32>,
    pub terminator: Terminator,
    pub hint: LoopHint,
}

/// A shader's code.
///
/// It has no dead instructions and no unreachable blocks. Blocks are numbered in reverse postorder, and the entry has no
/// predecessors. Values are numbered in that order too, after the floating ones, with each block's phis first. So only
/// a phi has an operand that comes after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub(super) insts: Vec<Inst>,
    pub(super) long_lists: LongLists,
    pub(super) blocks: Vec<BlockData>,
    pub(super) cfg: Cfg,
    pub(super) data: Vec<Arc<[u8]>>,
    pub(super) float_controls: FloatControls,
    /// In order.
    actions: Vec<Value>,
}

impl Hash for Function {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self { insts, long_lists, blocks, cfg, data, float_controls, actions: _ } = self;
        (insts, long_lists, blocks, cfg, data, float_controls).hash(hasher);
    }
}

impl Function {
    pub(super) fn new(
        insts: Vec<Inst>,
        long_lists: LongLists,
        blocks: Vec<BlockData>,
        cfg: Cfg,
        data: Vec<Arc<[u8]>>,
        float_controls: FloatControls,
    ) -> Self {
        // Writing each and counting only some takes no branch.
        let (mut actions, mut count) = (vec![Value::NONE; insts.len()], 0);
        for (value, inst) in (0..).map(Value).zip(&insts) {
            actions[count] = value;
            count += usize::from(inst.op.is_action() && inst.effect != Effect::Floating);
        }
        actions.truncate(count);
        Self { insts, long_lists, blocks, cfg, data, float_controls, actions }
    }

    #[inline]
    pub fn inst(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.inst(value).op
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.inst(value).ty
    }

    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        self.operands_of(self.inst(value))
    }

    /// Of one of its own instructions.
    #[inline]
    pub fn operands_of<'a>(&'a self, inst: &'a Inst) -> &'a [Value] {
        self.long_lists.get(&inst.operands)
    }

    /// Visits each operand of one of its own instructions, and [`Value::NONE`] any number of times. That takes no branch.
    #[inline]
    pub fn for_each_operand_or_none(&self, inst: &Inst, visit: impl FnMut(Value)) {
        self.long_lists.for_each_padded(&inst.operands, visit);
    }

    #[inline]
    pub fn effect(&self, value: Value) -> Effect {
        self.inst(value).effect
    }

    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self.op(value) { Some(bits) } else { None }
    }

    /// The size of a table with an entry for each value.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// Every instruction in order, the floating ones first.
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = (Value, &Inst)> + ExactSizeIterator {
        self.insts.iter().enumerate().map(|(index, inst)| (Value(index as u32), inst))
    }

    /// The [actions](Op::is_action) of all blocks, in order. They are few, and all that most passes look for.
    pub fn actions(&self) -> impl DoubleEndedIterator<Item = (Value, &Inst)> {
        self.actions.iter().map(|&value| (value, self.inst(value)))
    }

    pub fn actions_in(&self, block: Block) -> impl Iterator<Item = (Value, &Inst)> {
        let Range { start, end } = self.blocks[block.index()].values;
        let rest = &self.actions[self.actions.partition_point(|value| value.0 < start)..];
        rest.iter().take_while(move |value| value.0 < end).map(|&value| (value, self.inst(value)))
    }

    /// Constants, arguments and the other values that belong to no block, without [`Value::NONE`].
    pub fn floating_values(&self) -> impl Iterator<Item = Value> + use<> {
        (1..self.blocks[0].values.start).map(Value)
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    #[inline]
    pub fn values(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        self.blocks[block.index()].values.clone().map(Value)
    }

    /// A block's instructions, in order.
    #[inline]
    pub fn insts_in(&self, block: Block) -> impl DoubleEndedIterator<Item = (Value, &Inst)> + ExactSizeIterator {
        let Range { start, end } = self.blocks[block.index()].values;
        self.values(block).zip(&self.insts[start as usize..end as usize])
    }

    /// The rest of a value's block.
    pub fn values_after(&self, value: Value) -> impl Iterator<Item = Value> + use<> {
        (value.0 + 1..self.blocks[self.inst(value).block.index()].values.end).map(Value)
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        self.values(block).take_while(|&value| self.inst(value).is_phi())
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> &Terminator {
        &self.blocks[block.index()].terminator
    }

    pub fn loop_hint(&self, block: Block) -> LoopHint {
        self.blocks[block.index()].hint
    }

    /// In ascending order, which is the order of a phi's operands.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.cfg.predecessors.edges(block)
    }

    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// The read-only data that `DataBase` instructions point at. Some of it may be unused.
    pub fn data(&self) -> &[Arc<[u8]>] {
        &self.data
    }

    pub fn float_controls(&self) -> FloatControls {
        self.float_controls
    }

    /// For each value, a bit for each of its components that something uses.
    pub fn used_components(&self) -> Vec<u32> {
        let mut used = vec![0; self.insts.len()];
        for inst in &self.insts {
            let mask = match inst.op {
                Op::Extract(component) => 1u32.wrapping_shl(component.into()),
                Op::Residency => 0,
                _ => u32::MAX,
            };
            self.for_each_operand_or_none(inst, |operand| used[operand.index()] |= mask);
        }
        for block in &self.blocks {
            if let Terminator::Branch(condition, _) = block.terminator {
                used[condition.index()] = u32::MAX;
            }
        }
        used
    }
}
