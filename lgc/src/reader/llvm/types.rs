//! LLVM's types.

use std::fmt;
use std::marker::PhantomData;

use inkwell::llvm_sys::LLVMTypeKind::*;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMTypeRef;

use super::{Module, take_message};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'m>(LLVMTypeRef, PhantomData<&'m Module>);

pub enum TypeKind<'m> {
    Void,
    Int(u32),
    Float(u32),
    /// With its address space.
    Pointer(u32),
    Vector(Type<'m>, u64),
    Array(Type<'m>, u64),
    Struct {
        fields: Vec<Type<'m>>,
        is_packed: bool,
    },
    Other,
}

impl<'m> Type<'m> {
    /// # Safety
    /// `raw` belongs to the context of a module that lives for `'m`.
    pub(super) unsafe fn new(raw: LLVMTypeRef) -> Self {
        Self(raw, PhantomData)
    }

    pub fn kind(self) -> TypeKind<'m> {
        // SAFETY: the type is live, and each call suits the kind that it follows.
        unsafe {
            match LLVMGetTypeKind(self.0) {
                LLVMVoidTypeKind => TypeKind::Void,
                LLVMIntegerTypeKind => TypeKind::Int(LLVMGetIntTypeWidth(self.0)),
                LLVMHalfTypeKind => TypeKind::Float(16),
                LLVMFloatTypeKind => TypeKind::Float(32),
                LLVMDoubleTypeKind => TypeKind::Float(64),
                LLVMPointerTypeKind => TypeKind::Pointer(LLVMGetPointerAddressSpace(self.0)),
                LLVMVectorTypeKind => TypeKind::Vector(Self::new(LLVMGetElementType(self.0)), self.element_count()),
                LLVMArrayTypeKind => TypeKind::Array(Self::new(LLVMGetElementType(self.0)), self.element_count()),
                LLVMStructTypeKind => TypeKind::Struct {
                    fields: (0..self.element_count() as u32)
                        .map(|index| Self::new(LLVMStructGetTypeAtIndex(self.0, index)))
                        .collect(),
                    is_packed: LLVMIsPackedStruct(self.0) != 0,
                },
                _ => TypeKind::Other,
            }
        }
    }

    /// Of a named struct.
    pub fn name(self) -> Option<&'m str> {
        // SAFETY: the type is live, and a struct's name, if it has one, lives as long.
        unsafe {
            let name = (LLVMGetTypeKind(self.0) == LLVMStructTypeKind).then(|| LLVMGetStructName(self.0))?;
            (!name.is_null()).then(|| std::ffi::CStr::from_ptr(name))?.to_str().ok()
        }
    }

    /// Of a vector, array or struct; otherwise 0.
    pub(super) fn element_count(self) -> u64 {
        // SAFETY: as in `kind`.
        unsafe {
            match LLVMGetTypeKind(self.0) {
                LLVMVectorTypeKind => LLVMGetVectorSize(self.0).into(),
                LLVMArrayTypeKind => LLVMGetArrayLength2(self.0),
                LLVMStructTypeKind => LLVMCountStructElementTypes(self.0).into(),
                _ => 0,
            }
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the type is live, and the string is ours.
        let text = unsafe { take_message(LLVMPrintTypeToString(self.0)) };
        // A named struct comes with its definition.
        f.write_str(text.split(" = ").next().unwrap_or_default())
    }
}
