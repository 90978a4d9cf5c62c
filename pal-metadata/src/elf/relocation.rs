//! The places in code that the loader or the linker fills in.

use super::invalid;
use crate::Result;

/// What a relocation refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// An index into the ELF's functions.
    Function(usize),
    /// An index into the ELF's data.
    Data(usize),
    /// A value that only the linker knows, such as `doff_0_1_b`.
    External(String),
}

/// The AMDGPU relocations that fill one dword. The discriminant is the ELF type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RelocationKind {
    Abs32Lo = 1,
    Abs32Hi = 2,
    Rel32 = 4,
    Abs32 = 6,
    Rel32Lo = 10,
    Rel32Hi = 11,
}

impl RelocationKind {
    pub const ALL: [Self; 6] = [Self::Abs32Lo, Self::Abs32Hi, Self::Rel32, Self::Abs32, Self::Rel32Lo, Self::Rel32Hi];

    /// What a `.reloc` directive calls it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Abs32Lo => "R_AMDGPU_ABS32_LO",
            Self::Abs32Hi => "R_AMDGPU_ABS32_HI",
            Self::Rel32 => "R_AMDGPU_REL32",
            Self::Abs32 => "R_AMDGPU_ABS32",
            Self::Rel32Lo => "R_AMDGPU_REL32_LO",
            Self::Rel32Hi => "R_AMDGPU_REL32_HI",
        }
    }

    /// What follows the symbol's name in assembly.
    pub const fn specifier(self) -> &'static str {
        match self {
            Self::Abs32Lo => "@abs32@lo",
            Self::Abs32Hi => "@abs32@hi",
            Self::Rel32Lo => "@rel32@lo",
            Self::Rel32Hi => "@rel32@hi",
            Self::Rel32 | Self::Abs32 => "",
        }
    }
}

/// A dword of a function's code that depends on a symbol's value. Until it is applied, the dword holds the addend.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Relocation {
    /// In bytes from the start of the function.
    pub offset: usize,
    pub kind: RelocationKind,
    pub symbol: Symbol,
}

impl Relocation {
    pub fn addend(&self, code: &[u8]) -> Result<i32> {
        let dword = code.get(self.offset..).and_then(<[u8]>::first_chunk);
        let dword = dword.ok_or_else(|| invalid(format!("relocation at {:#x} is past its function", self.offset)))?;
        Ok(i32::from_le_bytes(*dword))
    }

    /// Writes the final value into the code of a function that is loaded at `function_address`.
    pub fn apply(&self, code: &mut [u8], symbol_value: u64, function_address: u64) -> Result<()> {
        let absolute = symbol_value.wrapping_add_signed(self.addend(code)?.into());
        let relative = absolute.wrapping_sub(function_address).wrapping_sub(self.offset as u64);
        let value = match self.kind {
            RelocationKind::Abs32 | RelocationKind::Abs32Lo => absolute,
            RelocationKind::Abs32Hi => absolute >> 32,
            RelocationKind::Rel32 | RelocationKind::Rel32Lo => relative,
            RelocationKind::Rel32Hi => relative >> 32,
        };
        self.store(code, value as u32);
        Ok(())
    }

    /// The caller has read the addend, which shows that the dword is in range.
    pub(super) fn store(&self, code: &mut [u8], value: u32) {
        code[self.offset..][..4].copy_from_slice(&value.to_le_bytes());
    }
}
