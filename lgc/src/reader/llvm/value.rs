//! Constants, functions, globals and metadata. Each accessor checks what it is applied to.

use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};

use inkwell::llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyFunction};
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMDLLStorageClass, LLVMValue};

use super::{Module, Type, TypeKind, take_message};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(NonNull<LLVMValue>, PhantomData<&'m Module>);

pub struct Global<'m> {
    pub ty: Type<'m>,
    pub initializer: Option<Value<'m>>,
    pub is_constant: bool,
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

    /// The name of a block; empty if it has none.
    pub fn label(self) -> std::borrow::Cow<'m, str> {
        let mut length = 0;
        let name = call!(self, LLVMIsABasicBlock => bytes(LLVMGetValueName2(self.raw(), &mut length), length));
        String::from_utf8_lossy(name.unwrap_or_default())
    }

    /// The value of a function's `"key"="value"` attribute.
    pub fn string_attribute(self, key: &str) -> Option<&'m [u8]> {
        call!(self, LLVMIsAFunction => {
            let (place, mut length) = (inkwell::llvm_sys::LLVMAttributeFunctionIndex, 0);
            let attribute = LLVMGetStringAttributeAtIndex(self.raw(), place, key.as_ptr().cast(), key.len() as u32);
            (!attribute.is_null()).then(|| bytes(LLVMGetStringAttributeValue(attribute, &mut length), length as usize))
        })?
    }

    /// Whether this is a function with a body.
    pub fn is_definition(self) -> bool {
        call!(self, LLVMIsAFunction => LLVMIsDeclaration(self.raw()) == 0) == Some(true)
    }

    pub fn verifies(self) -> bool {
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        self.is_definition() && call!(self, LLVMIsAFunction => LLVMVerifyFunction(self.raw(), action)) == Some(0)
    }

    pub fn is_function(self) -> bool {
        call!(self, LLVMIsAFunction => ()).is_some()
    }

    pub fn is_exported(self) -> bool {
        call!(self, LLVMIsAGlobalValue => LLVMGetDLLStorageClass(self.raw()))
            == Some(LLVMDLLStorageClass::LLVMDLLExportStorageClass)
    }

    pub fn parameters(self) -> Vec<Self> {
        let parameter = |index| call!(self, LLVMIsAFunction => Self::new(LLVMGetParam(self.raw(), index)))?;
        (0..call!(self, LLVMIsAFunction => LLVMCountParams(self.raw())).unwrap_or(0)).filter_map(parameter).collect()
    }

    /// A function's blocks, the entry first.
    pub fn blocks(self) -> impl Iterator<Item = Self> {
        let first = call!(self, LLVMIsAFunction => Self::of_block(LLVMGetFirstBasicBlock(self.raw())));
        std::iter::successors(
            first.flatten(),
            |block| call!(block, LLVMIsABasicBlock => Self::of_block(LLVMGetNextBasicBlock(LLVMValueAsBasicBlock(block.raw()))))?,
        )
    }

    /// # Safety
    /// As for [`Self::new`].
    pub(super) unsafe fn of_block(block: LLVMBasicBlockRef) -> Option<Self> {
        // SAFETY: by the contract above.
        if block.is_null() { None } else { unsafe { Self::new(LLVMBasicBlockAsValue(block)) } }
    }

    pub fn ty(self) -> Type<'m> {
        // SAFETY: every live value has a type, which lives as long.
        unsafe { Type::new(LLVMTypeOf(self.raw())) }
    }

    pub fn as_global(self) -> Option<Global<'m>> {
        call!(self, LLVMIsAGlobalVariable => Global {
            ty: Type::new(LLVMGlobalGetValueType(self.raw())),
            initializer: Self::new(LLVMGetInitializer(self.raw())),
            is_constant: LLVMIsGlobalConstant(self.raw()) != 0,
        })
    }

    /// Whether this is a constant, which includes the address of a global.
    pub fn is_constant(self) -> bool {
        call!(self, LLVMIsAConstant => ()).is_some()
    }

    /// Poison counts too.
    pub fn is_undef(self) -> bool {
        call!(self, LLVMIsAUndefValue => ()).is_some()
    }

    pub fn is_zero(self) -> bool {
        call!(self, LLVMIsAConstant => LLVMIsNull(self.raw()) != 0) == Some(true)
    }

    /// An integer constant of at most 64 bits, zero-extended.
    pub fn as_integer(self) -> Option<u64> {
        let fits = || matches!(self.ty().kind(), TypeKind::Int(..=64));
        call!(self, LLVMIsAConstantInt => fits().then(|| LLVMConstIntGetZExtValue(self.raw())))?
    }

    /// An integer constant of at most 128 bits, sign-extended.
    pub fn as_wide_integer(self) -> Option<u128> {
        // The C interface has no other way to the upper bits.
        let text = call!(self, LLVMIsAConstantInt => take_message(LLVMPrintValueToString(self.raw())))?;
        Some(text.rsplit(' ').next()?.parse::<i128>().ok()? as u128)
    }

    /// The bits of a scalar float constant.
    pub fn as_float_bits(self) -> Option<u64> {
        let TypeKind::Float(bits) = self.ty().kind() else { return None };
        let integer = call!(self, LLVMIsAConstantFP => {
            Self::new(LLVMConstBitCast(self.raw(), LLVMIntTypeInContext(LLVMGetValueContext(self.raw()), bits)))
        });
        integer??.as_integer()
    }

    /// An element of a constant vector, array or struct.
    pub fn element(self, index: u32) -> Option<Self> {
        let has_it = self.ty().element_count() > index.into();
        call!(self, LLVMIsAConstant => has_it.then(|| Self::new(LLVMGetAggregateElement(self.raw(), index))))??
    }

    /// The elements of a constant vector.
    pub fn vector_elements(self) -> Option<Vec<Self>> {
        let TypeKind::Vector(_, count) = self.ty().kind() else { return None };
        (0..count as u32).map(|index| self.element(index)).collect()
    }

    /// The node of some kind that is attached to an instruction or a function.
    pub fn attachment(self, kind: &str) -> Option<Self> {
        // SAFETY: the value is live, and `kind` is passed with its length.
        let (context, kind) = unsafe {
            let context = LLVMGetValueContext(self.raw());
            (context, LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32))
        };
        let of_function = || {
            call!(self, LLVMIsAFunction => {
                let mut count = 0;
                let entries = LLVMGlobalCopyAllMetadata(self.raw(), &mut count);
                let index = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
                let node = index.map(|index| LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, index)));
                LLVMDisposeValueMetadataEntries(entries);
                node.and_then(|node| Self::new(node))
            })
        };
        call!(self, LLVMIsAInstruction => Self::new(LLVMGetMetadata(self.raw(), kind))).or_else(of_function)?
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
