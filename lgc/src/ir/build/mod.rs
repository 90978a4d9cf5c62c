//! The builder that front ends and passes share.

mod control;
mod emit;
mod evaluate;
mod inline;
mod reuse;
mod simplify;
mod varying;
mod wave;

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use inline::OperandRoom;
pub use varying::Varying;

use self::control::{OpenBlock, VariableState};
use self::reuse::Reusable;
use super::finish::Draft;
use super::operands::Operands;
use super::{
    Binary, Block, Convert, DataId, Effect, FloatControls, FloatFlags, Function, Inst, Op, Place, PrivateSlot, Type,
    Value,
};
use crate::Bytes;
use crate::math::Products;

/// A thread keeps the memory of a builder that has held at most this many instructions.
const MAX_SPARE_INSTRUCTIONS: usize = 1 << 15;

thread_local! {
    /// The last builder that this thread has done with. The next one takes over its memory.
    static SPARE: Cell<Option<Builder>> = const { Cell::new(None) };
}

/// A scalar that may be assigned many times. The builder turns it into SSA values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(pub(super) u32);

/// Builds one [`Function`], a block at a time, starting in the entry block.
///
/// It trusts its operands: ill-typed ones cannot make it panic, but give a function that [`verify`](super::verify)
/// refuses. Any method may return a value that exists already, or a constant, in place of a new instruction.
pub struct Builder {
    /// Given to each floating-point instruction from now on.
    pub float_flags: FloatFlags,
    draft: Draft,
    current: Block,
    open: Vec<OpenBlock>,
    variables: Vec<VariableState>,
    /// The variables that the current block has assigned.
    assigned: Vec<Variable>,
    /// Counts the blocks that were entered before all of their predecessors were known.
    epoch: u32,
    reusable: Reusable,
    private_slots: u32,
    data_ids: FxHashMap<Arc<[u8]>, DataId>,
    pub(crate) products: Products,
}

impl Builder {
    pub fn new(float_controls: FloatControls) -> Self {
        Self::with_capacity(float_controls, 256)
    }

    /// Makes room for about this many instructions.
    pub fn with_capacity(float_controls: FloatControls, instructions: usize) -> Self {
        let mut builder = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_else(Self::unallocated);
        builder.reset(float_controls, instructions);
        builder.undef(Type::Void);
        builder.start_entry_block();
        builder
    }

    fn unallocated() -> Self {
        Self {
            float_flags: FloatFlags::empty(),
            draft: Draft::default(),
            current: Block::ENTRY,
            open: Vec::new(),
            variables: Vec::new(),
            assigned: Vec::new(),
            epoch: 0,
            reusable: Reusable::default(),
            private_slots: 0,
            data_ids: FxHashMap::default(),
            products: Products::default(),
        }
    }

    fn reset(&mut self, float_controls: FloatControls, instructions: usize) {
        let Self {
            float_flags,
            draft,
            current,
            open,
            variables,
            assigned,
            epoch,
            reusable,
            private_slots,
            data_ids,
            products,
        } = self;
        (*float_flags, *current, *epoch, *private_slots) = (FloatFlags::empty(), Block::ENTRY, 0, 0);
        draft.reset(float_controls, instructions);
        reusable.reset(instructions);
        open.clear();
        variables.clear();
        assigned.clear();
        data_ids.clear();
        products.clear();
    }

    /// Returns from the current block if it is still open, resolves variables, and removes all that is dead.
    pub fn finish(mut self) -> Function {
        self.ret();
        let function = self.draft.finish();
        self.discard();
        function
    }

    /// Drops it, but leaves its memory to the thread's next builder.
    pub fn discard(mut self) {
        if self.size() + self.variables.len() <= MAX_SPARE_INSTRUCTIONS {
            self.data_ids.clear();
            // It fails only while the thread ends.
            _ = SPARE.try_with(|spare| spare.set(Some(self)));
        }
    }

    #[inline]
    pub fn float_controls(&self) -> FloatControls {
        self.draft.float_controls
    }

    /// For a front end that learns the mode late. It applies to what is folded from now on.
    pub fn set_float_controls(&mut self, float_controls: FloatControls) {
        self.draft.float_controls = float_controls;
    }

    /// Where the instructions that are added now come from.
    #[inline]
    pub fn place(&self) -> Place {
        self.draft.place
    }

    /// It holds for each instruction from now on.
    #[inline]
    pub fn set_place(&mut self, place: Place) {
        self.draft.place = place.as_step();
    }

    /// Gives another place to a value that exists already.
    pub fn move_to_place(&mut self, value: Value, place: Place) {
        self.draft.insts[value.index()].place = place;
    }

    /// Builds what stands for an instruction at `place`, which holds from now on. A new value that `build` gives is the
    /// site's result if that instruction was.
    #[inline]
    pub fn in_place_of<E>(
        &mut self,
        place: Place,
        build: impl FnOnce(&mut Self) -> Result<Value, E>,
    ) -> Result<Value, E> {
        let first_new = self.begin_place(place);
        let value = build(self)?;
        Ok(self.end_place(place, first_new, value))
    }

    /// Gives the first value that is built there.
    #[inline]
    fn begin_place(&mut self, place: Place) -> Value {
        self.set_place(place);
        self.next_value()
    }

    #[inline]
    fn end_place(&mut self, place: Place, first_new: Value, result: Value) -> Value {
        if place.is_result() && result >= first_new && self.inst(result).effect() != Effect::Floating {
            self.move_to_place(result, place);
        }
        result
    }

    /// Instructions and blocks so far, to check against [`MAX_INSTRUCTIONS`](super::MAX_INSTRUCTIONS).
    #[inline]
    pub fn size(&self) -> usize {
        self.draft.insts.len() + self.open.len()
    }

    #[inline(always)]
    pub fn inst(&self, value: Value) -> &Inst {
        &self.draft.insts[value.index()]
    }

    #[inline(always)]
    pub fn op(&self, value: Value) -> Op {
        self.inst(value).op
    }

    #[inline(always)]
    pub fn ty(&self, value: Value) -> Type {
        self.inst(value).ty
    }

    #[inline]
    pub fn width(&self, value: Value) -> usize {
        self.inst(value).width.into()
    }

    /// A phi has none until the function is finished.
    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        self.draft.operands(self.inst(value))
    }

    /// A constant's bits, zero-extended.
    #[inline(always)]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self.op(value) { Some(bits) } else { None }
    }

    pub fn as_float(&self, value: Value) -> Option<f64> {
        let ty = self.ty(value);
        self.as_constant(value).filter(|_| ty.is_float()).map(|bits| ty.decode_float(bits))
    }

    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Undef)
    }

    /// Adds any scalar operation. The named methods are easier where there is one.
    #[inline]
    pub fn push(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.push_wide(op, ty, 1, operands)
    }

    /// Adds an operation that has no result.
    pub fn effect(&mut self, op: Op, operands: &[Value]) {
        self.push(op, Type::Void, operands);
    }

    /// Adds an operation whose result has `width` components.
    #[inline]
    pub fn push_wide(&mut self, op: Op, ty: Type, width: usize, operands: &[Value]) -> Value {
        // Most instructions are one of these. Each has a copy of the general code, of which little is then left.
        match (op, width, operands) {
            (Op::Binary(op), 1, &[x, y]) => self.add_binary(op, ty, x, y),
            (Op::Extract(component), 1, &[wide]) => self.add_extract(component, ty, wide),
            (Op::Convert(convert), 1, &[x]) => self.add_convert(convert, ty, x),
            _ => self.add_any(op, ty, width.min(u8::MAX.into()) as u8, operands),
        }
    }

    fn add_binary(&mut self, op: Binary, ty: Type, x: Value, y: Value) -> Value {
        self.add(Op::Binary(op), ty, 1, &[x, y])
    }

    fn add_extract(&mut self, component: u8, ty: Type, wide: Value) -> Value {
        self.add(Op::Extract(component), ty, 1, &[wide])
    }

    fn add_convert(&mut self, convert: Convert, ty: Type, x: Value) -> Value {
        self.add(Op::Convert(convert), ty, 1, &[x])
    }

    fn add_any(&mut self, op: Op, ty: Type, width: u8, operands: &[Value]) -> Value {
        self.add(op, ty, width, operands)
    }

    #[inline(always)]
    fn add(&mut self, op: Op, ty: Type, width: u8, operands: &[Value]) -> Value {
        if let Some(direct) = self.with_constant_index(op, ty, operands) {
            return direct;
        }
        let inst = Inst { width, flags: self.flags_for(op, ty), block: self.current, ..Inst::new(op, ty) };
        let simpler = match inst.effect() {
            Effect::Floating => return self.floating(op, ty),
            Effect::Pure => self.simplify(op, ty, width, operands),
            Effect::Reads | Effect::Writes => self.simplify_impure(op, operands),
        };
        match simpler {
            Some(simpler) => simpler,
            None if inst.effect() == Effect::Pure || matches!(op, Op::Dpp(_) | Op::Permute | Op::WholeQuad) => {
                self.reuse_or_append(inst, operands)
            }
            None => self.draft.append(inst, operands),
        }
    }

    /// Adds a commutative operation with no search for an equal one, which the next copy of the function will find.
    pub(crate) fn unshared_binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        let (op, ty) = (Op::Binary(op), op.result(self.ty(x)));
        let operands = if self.as_constant(x).is_some() { [y, x] } else { [x, y] };
        if self.as_constant(operands[1]).is_some()
            && let Some(simpler) = self.simplify(op, ty, 1, &operands)
        {
            return simpler;
        }
        self.draft.append(Inst { flags: self.flags_for(op, ty), block: self.current, ..Inst::new(op, ty) }, &operands)
    }

    /// All values so far are below it.
    pub(crate) fn next_value(&self) -> Value {
        Value(self.draft.insts.len() as u32)
    }

    #[inline(always)]
    fn flags_for(&self, op: Op, ty: Type) -> FloatFlags {
        let applies = match op {
            Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Derivative { .. } => ty.is_float(),
            Op::Compare(compare) => compare.is_float(),
            _ => false,
        };
        if applies { self.float_flags } else { FloatFlags::empty() }
    }

    #[inline(always)]
    fn floating(&mut self, op: Op, ty: Type) -> Value {
        self.reuse_or_append(Inst::new(op, ty), &[])
    }

    #[inline(always)]
    fn reuse_or_append(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let found = self.reusable.find(
            reuse::hash(inst.op, inst.ty, operands),
            #[inline(always)]
            |value| {
                let other = self.inst(value);
                let has_same_operands = match Operands::inline(operands) {
                    Some(inline) => other.operands == inline,
                    None => self.draft.operands(other) == operands,
                };
                (other.ty, other.width, other.flags) == (inst.ty, inst.width, inst.flags)
                    && has_same_operands
                    && reuse::are_equal(&other.op, inst.op)
            },
        );
        if let Some(value) = found.equal {
            let home = self.inst(value).block;
            // What reads other lanes depends on which are active, and so on its block.
            if home == inst.block || (inst.effect() <= Effect::Pure && control::dominates(&self.open, home, inst.block))
            {
                return value;
            }
        }
        let value = self.draft.append(inst, operands);
        self.reusable.insert(found, value);
        value
    }

    /// Allocates private memory, and gives its base.
    pub fn private_slot(&mut self, size: Bytes) -> Value {
        self.private_slots += 1;
        self.push(Op::PrivateBase(PrivateSlot { id: self.private_slots - 1, size }), Type::I32, &[])
    }

    /// Adds read-only data, and gives its base in [`Space::Constant`](super::Space::Constant). Equal bytes are kept
    /// once, since glslang copies a table to a new variable for each use.
    pub fn data(&mut self, bytes: impl Into<Arc<[u8]>>) -> Value {
        let (bytes, unused_id) = (bytes.into(), DataId(self.draft.data.len() as u32));
        let id = *self.data_ids.entry(bytes.clone()).or_insert(unused_id);
        if id == unused_id {
            self.draft.data.push(bytes);
        }
        self.push(Op::DataBase(id), Type::I64, &[])
    }
}
