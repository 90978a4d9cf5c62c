//! The chips of the GFX9 family that have a graphics pipeline.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// A GFX9 chip. Its discriminant is the machine number in an ELF header's `e_flags`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Chip {
    #[default]
    Gfx900 = 0x2c,
    Gfx902 = 0x2d,
    Gfx904 = 0x2e,
    Gfx906 = 0x2f,
    Gfx909 = 0x31,
    Gfx90c = 0x32,
}

impl Chip {
    pub const ALL: [Self; 6] = [Self::Gfx900, Self::Gfx902, Self::Gfx904, Self::Gfx906, Self::Gfx909, Self::Gfx90c];

    /// The name that `-mcpu` takes.
    pub const fn name(self) -> &'static str {
        self.identity().0
    }

    /// The last number of the GFX IP version, 9.0.N.
    pub const fn stepping(self) -> u32 {
        self.identity().1
    }

    const fn identity(self) -> (&'static str, u32) {
        match self {
            Self::Gfx900 => ("gfx900", 0),
            Self::Gfx902 => ("gfx902", 2),
            Self::Gfx904 => ("gfx904", 4),
            Self::Gfx906 => ("gfx906", 6),
            Self::Gfx909 => ("gfx909", 9),
            Self::Gfx90c => ("gfx90c", 12),
        }
    }

    /// The target as the ISA note spells it.
    pub fn isa_name(self) -> String {
        format!("amdgcn--amdpal--{self}")
    }

    pub(crate) fn from_elf_flags(flags: u32) -> Result<Self> {
        // The bits above the machine number are features such as XNACK.
        let machine = flags & 0xff;
        let chip = Self::ALL.into_iter().find(|&chip| chip as u32 == machine);
        chip.ok_or_else(|| Error::Chip(format!("ELF machine {machine:#x}")))
    }
}

impl FromStr for Chip {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|chip| chip.name() == name).ok_or_else(|| Error::Chip(format!("chip '{name}'")))
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
