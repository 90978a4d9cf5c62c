//! Blocks, instructions and constant expressions. An accessor gives nothing for a value of another kind.

use inkwell::llvm_sys::core::*;

use super::{AtomicOrdering, FloatPredicate, IntPredicate, Opcode, RmwOp, Type, Value};

impl<'m> Value<'m> {
    /// Of a block.
    pub fn instructions(self) -> impl Iterator<Item = Self> {
        let first =
            call!(self, LLVMIsABasicBlock => Self::new(LLVMGetFirstInstruction(LLVMValueAsBasicBlock(self.raw()))));
        std::iter::successors(
            first.flatten(),
            |last| call!(last, LLVMIsAInstruction => Self::new(LLVMGetNextInstruction(last.raw())))?,
        )
    }

    /// Of a block.
    pub fn terminator(self) -> Option<Self> {
        call!(self, LLVMIsABasicBlock => Self::new(LLVMGetBasicBlockTerminator(LLVMValueAsBasicBlock(self.raw()))))?
    }

    /// A branch's true block comes first, and so does a switch's default.
    pub fn successors(self) -> Vec<Self> {
        let successors = call!(self, LLVMIsATerminatorInst => {
            (0..LLVMGetNumSuccessors(self.raw())).filter_map(|index| Self::of_block(LLVMGetSuccessor(self.raw(), index))).collect()
        });
        successors.unwrap_or_default()
    }

    /// The value for each of a switch's successors after the first.
    pub fn case_values(self) -> Vec<Self> {
        let values = call!(self, LLVMIsASwitchInst => {
            (1..LLVMGetNumSuccessors(self.raw())).filter_map(|index| Self::new(LLVMGetSwitchCaseValue(self.raw(), index))).collect()
        });
        values.unwrap_or_default()
    }

    /// A phi's blocks, each with its value.
    pub fn incoming(self) -> Vec<(Self, Self)> {
        let pairs = call!(self, LLVMIsAPHINode => {
            let pair = |index| Self::of_block(LLVMGetIncomingBlock(self.raw(), index)).zip(Self::new(LLVMGetIncomingValue(self.raw(), index)));
            (0..LLVMCountIncoming(self.raw())).filter_map(pair).collect()
        });
        pairs.unwrap_or_default()
    }

    pub fn opcode(self) -> Option<Opcode> {
        call!(self, LLVMIsAInstruction => LLVMGetInstructionOpcode(self.raw()))
            .or_else(|| call!(self, LLVMIsAConstantExpr => LLVMGetConstOpcode(self.raw())))
    }

    /// A call's are its arguments, then its callee.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        let count = call!(self, LLVMIsAUser => LLVMGetNumOperands(self.raw())).unwrap_or(0);
        (0..count as u32)
            .filter_map(move |index| call!(self, LLVMIsAUser => Self::new(LLVMGetOperand(self.raw(), index)))?)
    }

    /// What uses an instruction's result.
    pub fn users(self) -> impl Iterator<Item = Self> {
        let mut next = call!(self, LLVMIsAInstruction => LLVMGetFirstUse(self.raw())).unwrap_or_default();
        std::iter::from_fn(move || {
            let current = Some(next).filter(|current| !current.is_null())?;
            // SAFETY: the use is one of this value's, and the module never changes.
            unsafe {
                next = LLVMGetNextUse(current);
                Self::new(LLVMGetUser(current))
            }
        })
    }

    pub fn fast_math_flags(self) -> u32 {
        let has_flags = call!(self, LLVMIsAInstruction => LLVMCanValueUseFastMathFlags(self.raw()) != 0) == Some(true);
        call!(self, LLVMIsAInstruction => if has_flags { LLVMGetFastMathFlags(self.raw()) } else { 0 }).unwrap_or(0)
    }

    pub fn int_predicate(self) -> Option<IntPredicate> {
        call!(self, LLVMIsAICmpInst => LLVMGetICmpPredicate(self.raw()))
    }

    pub fn float_predicate(self) -> Option<FloatPredicate> {
        call!(self, LLVMIsAFCmpInst => LLVMGetFCmpPredicate(self.raw()))
    }

    /// Of `extractvalue` and `insertvalue`.
    pub fn indices(self) -> &'m [u32] {
        let has_indices = matches!(self.opcode(), Some(Opcode::LLVMExtractValue | Opcode::LLVMInsertValue));
        let indices = call!(self, LLVMIsAInstruction => {
            has_indices.then(|| std::slice::from_raw_parts(LLVMGetIndices(self.raw()), LLVMGetNumIndices(self.raw()) as usize))
        });
        indices.flatten().unwrap_or_default()
    }

    /// `None` stands for an undefined component.
    pub fn shuffle_mask(self) -> Vec<Option<usize>> {
        let mask = call!(self, LLVMIsAShuffleVectorInst => {
            (0..LLVMGetNumMaskElements(self.raw())).map(|index| LLVMGetMaskValue(self.raw(), index).try_into().ok()).collect()
        });
        mask.unwrap_or_default()
    }

    /// What an `alloca` holds, or what a `getelementptr` steps over.
    pub fn pointee(self) -> Option<Type<'m>> {
        match self.opcode()? {
            Opcode::LLVMGetElementPtr => call!(self, LLVMIsAUser => Type::new(LLVMGetGEPSourceElementType(self.raw()))),
            _ => call!(self, LLVMIsAAllocaInst => Type::new(LLVMGetAllocatedType(self.raw()))),
        }
    }

    fn accesses_memory(self) -> bool {
        use Opcode::*;
        matches!(self.opcode(), Some(LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg))
    }

    /// In bytes, of an access or a global variable; 0 if it is not given.
    pub fn alignment(self) -> u32 {
        let has_alignment = self.accesses_memory() || self.as_global().is_some();
        call!(self, LLVMIsAUser => if has_alignment { LLVMGetAlignment(self.raw()) } else { 0 }).unwrap_or(0)
    }

    /// The `align` attribute of a call's argument, in bytes; 1 if it has none.
    pub fn argument_alignment(self, index: u32) -> u32 {
        let alignment = call!(self, LLVMIsACallInst => {
            let kind = LLVMGetEnumAttributeKindForName(c"align".as_ptr(), "align".len());
            let attribute = LLVMGetCallSiteEnumAttribute(self.raw(), index + 1, kind);
            if attribute.is_null() { 1 } else { LLVMGetEnumAttributeValue(attribute) }
        });
        alignment.and_then(|bytes| bytes.try_into().ok()).unwrap_or(1)
    }

    pub fn is_volatile(self) -> bool {
        call!(self, LLVMIsAInstruction => self.accesses_memory() && LLVMGetVolatile(self.raw()) != 0) == Some(true)
    }

    /// For a compare-and-swap, the ordering on success.
    pub fn ordering(self) -> AtomicOrdering {
        let is_ordered = self.accesses_memory() || self.opcode() == Some(Opcode::LLVMFence);
        call!(self, LLVMIsAAtomicCmpXchgInst => LLVMGetCmpXchgSuccessOrdering(self.raw()))
            .or_else(|| call!(self, LLVMIsAInstruction => is_ordered.then(|| LLVMGetOrdering(self.raw())))?)
            .unwrap_or(AtomicOrdering::LLVMAtomicOrderingNotAtomic)
    }

    pub fn has_sync_scope(self, name: &str) -> bool {
        let is_atomic = self.ordering() != AtomicOrdering::LLVMAtomicOrderingNotAtomic;
        let matches = call!(self, LLVMIsAInstruction => {
            let scope = LLVMGetSyncScopeID(LLVMGetValueContext(self.raw()), name.as_ptr().cast(), name.len());
            is_atomic && LLVMGetAtomicSyncScopeID(self.raw()) == scope
        });
        matches == Some(true)
    }

    pub fn rmw_op(self) -> Option<RmwOp> {
        call!(self, LLVMIsAAtomicRMWInst => LLVMGetAtomicRMWBinOp(self.raw()))
    }
}
