//! Values, instructions, blocks and types. Each accessor checks what it is applied to.

use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};

use inkwell::llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyFunction};
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMTypeKind, LLVMValue};

use super::Module;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(NonNull<LLVMValue>, PhantomData<&'m Module>);

/// `call!(value, LLVMIsAKind => expression)` is the expression's result if the value is of that kind, or else `None`.
macro_rules! call {
    ($value:expr, $is_kind:ident => $expression:expr) => {
        // SAFETY: the value is live while its module is borrowed, and is of the kind that the expression needs.
        unsafe { if $is_kind($value.raw()).is_null() { None } else { Some($expression) } }
    };
}

/// # Safety
/// Unless `length` is 0, `start` points at that many bytes, which live for `'m`.
unsafe fn bytes<'m>(start: *const std::ffi::c_char, length: usize) -> &'m [u8] {
    // SAFETY: by the contract above.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

impl<'m> Value<'m> {
    /// # Safety
    /// `raw` is null or belongs to a module that lives for `'m`.
    pub(super) unsafe fn new(raw: LLVMValueRef) -> Option<Self> {
        NonNull::new(raw).map(|raw| Self(raw, PhantomData))
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0.as_ptr()
    }

    /// The name of a function or global variable.
    pub fn name(self) -> std::borrow::Cow<'m, str> {
        let mut length = 0;
        let name = call!(self, LLVMIsAGlobalValue => bytes(LLVMGetValueName2(self.raw(), &mut length), length));
        String::from_utf8_lossy(name.unwrap_or_default())
    }

    /// Whether this is a function with a body.
    pub fn is_definition(self) -> bool {
        call!(self, LLVMIsAFunction => LLVMIsDeclaration(self.raw()) == 0) == Some(true)
    }

    pub fn verifies(self) -> bool {
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        self.is_definition() && call!(self, LLVMIsAFunction => LLVMVerifyFunction(self.raw(), action)) == Some(0)
    }

    /// An integer constant of at most 64 bits, zero-extended.
    pub fn as_integer(self) -> Option<u64> {
        call!(self, LLVMIsAConstantInt => {
            let ty = LLVMTypeOf(self.raw());
            let fits = LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMIntegerTypeKind && LLVMGetIntTypeWidth(ty) <= 64;
            if fits { Some(LLVMConstIntGetZExtValue(self.raw())) } else { None }
        })?
    }

    /// An element of a constant vector, array or struct.
    pub fn element(self, index: u32) -> Option<Self> {
        call!(self, LLVMIsAConstant => Self::new(LLVMGetAggregateElement(self.raw(), index)))?
    }

    /// The elements of a constant vector.
    pub fn vector_elements(self) -> Option<Vec<Self>> {
        let length = call!(self, LLVMIsAConstant => {
            let ty = LLVMTypeOf(self.raw());
            if LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMVectorTypeKind { Some(LLVMGetVectorSize(ty)) } else { None }
        })??;
        (0..length).map(|index| self.element(index)).collect()
    }

    /// The operands of a metadata node, which may be null. Other values have none.
    pub fn metadata_operands(self) -> Vec<Option<Self>> {
        let operands = call!(self, LLVMIsAMDNode => {
            let mut operands = vec![null_mut(); LLVMGetMDNodeNumOperands(self.raw()) as usize];
            LLVMGetMDNodeOperands(self.raw(), operands.as_mut_ptr());
            operands.into_iter().map(|operand| Self::new(operand)).collect()
        });
        operands.unwrap_or_default()
    }

    pub fn metadata_string(self) -> Option<&'m [u8]> {
        let mut length = 0;
        call!(self, LLVMIsAMDString => bytes(LLVMGetMDString(self.raw(), &mut length), length as usize))
    }
}
