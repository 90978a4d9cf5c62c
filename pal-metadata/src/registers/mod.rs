//! The GFX9 registers that a pipeline's note sets.
//!
//! `VGT_GS_MODE` in `gfx9.rs` is the type [`VgtGsMode`]. Each field has a getter and a `with_` setter: `bool` for one
//! bit, and otherwise `u32`.

#[macro_use]
mod declare;
mod enums;
mod gfx9;
mod stage;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use enums::*;
pub use gfx9::*;
pub(crate) use stage::is_user_data;
pub use stage::{PgmRsrc1, PgmRsrc2};

/// The value of a register, or of one in an array of like registers.
pub trait Register: Copy + From<u32> + Into<u32> {
    /// In dwords, of the first if it is an array.
    const OFFSET: u32;
    /// How many registers the array has, or 1.
    const COUNT: u32;
    /// Dwords from one register of the array to the next.
    const STRIDE: u32;

    fn offset(index: u32) -> u32 {
        debug_assert!(index < Self::COUNT, "index {index} is past the register array at {:#x}", Self::OFFSET);
        Self::OFFSET + index * Self::STRIDE
    }
}

/// A run of bits in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub low_bit: u32,
    pub high_bit: u32,
}

impl Field {
    /// The largest value that fits.
    pub const fn max(self) -> u32 {
        u32::MAX >> (31 - (self.high_bit - self.low_bit))
    }

    pub const fn extract(self, bits: u32) -> u32 {
        bits >> self.low_bit & self.max()
    }

    pub const fn insert(self, bits: u32, value: u32) -> u32 {
        debug_assert!(value <= self.max(), "the value does not fit the register's field");
        bits & !(self.max() << self.low_bit) | (value & self.max()) << self.low_bit
    }
}

struct Declaration {
    name: &'static str,
    offset: u32,
    count: u32,
    stride: u32,
    first_suffix: u32,
    fields: &'static [Field],
}

impl Declaration {
    fn describe(&self, offset: u32) -> Option<Description> {
        let distance = offset.checked_sub(self.offset)?;
        let index = distance / self.stride;
        if distance % self.stride != 0 || index >= self.count {
            return None;
        }
        // Of the arrays, only the GS vertex sizes leave the first member without a suffix.
        let has_suffix = self.count > 1 && offset != VgtGsVertItemsize::OFFSET;
        let name = if has_suffix { format!("{}_{}", self.name, self.first_suffix + index) } else { self.name.into() };
        Some(Description { name, fields: self.fields })
    }
}

/// What a listing needs to know of a register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    pub name: String,
    pub fields: &'static [Field],
}

/// The register at this dword offset, if it is one that pipelines set.
pub fn describe(offset: u32) -> Option<Description> {
    gfx9::DECLARATIONS.iter().find_map(|declaration| declaration.describe(offset))
}

/// Register values by dword offset. An absent register reads as 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Registers(pub BTreeMap<u32, u32>);

impl Registers {
    pub fn get<R: Register>(&self) -> R {
        self.get_at(0)
    }

    pub fn set<R: Register>(&mut self, value: R) {
        self.set_at(0, value);
    }

    pub fn update<R: Register>(&mut self, change: impl FnOnce(R) -> R) {
        self.set(change(self.get()));
    }

    pub fn contains<R: Register>(&self) -> bool {
        self.0.contains_key(&R::OFFSET)
    }

    /// One of an array such as [`SpiPsInputCntl`], counted from 0.
    pub fn get_at<R: Register>(&self, index: u32) -> R {
        self.bits(R::offset(index)).into()
    }

    pub fn set_at<R: Register>(&mut self, index: u32, value: R) {
        self.0.insert(R::offset(index), value.into());
    }

    /// The register at a dword offset.
    pub fn bits(&self, offset: u32) -> u32 {
        self.0.get(&offset).copied().unwrap_or(0)
    }

    /// Adds `other`'s bits to ours. Register counts take the larger of the two, and our user data mappings stand.
    pub fn merge(&mut self, other: &Self) {
        if self.0.is_empty() {
            return self.clone_from(other);
        }
        for (&offset, &theirs) in &other.0 {
            self.0.entry(offset).and_modify(|ours| *ours = stage::merge(offset, *ours, theirs)).or_insert(theirs);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_and_fields_do_not_overlap() {
        let mut end = 0;
        for declaration in gfx9::DECLARATIONS {
            assert!(declaration.offset >= end, "{}", declaration.name);
            end = declaration.offset + (declaration.count - 1) * declaration.stride + 1;
            assert!(declaration.fields.is_sorted_by(|a, b| a.high_bit < b.low_bit), "{}", declaration.name);
        }
    }

    #[test]
    fn array_members_are_named_by_index() {
        let name = |offset| describe(offset).map(|description| description.name);
        assert_eq!(name(0xa2bd).unwrap(), "VGT_STRMOUT_VTX_STRIDE_2");
        assert_eq!(name(0xa298).unwrap(), "VGT_GSVS_RING_OFFSET_1");
        assert_eq!(name(0xa2be), None);
    }

    #[test]
    fn setters_change_only_their_field() {
        let mode = VgtGsMode::default().with_mode(7).with_cut_mode(3).with_onchip(3).with_mode(3);
        assert_eq!(mode.0, 0x60_0033);
        assert_eq!(SpiShaderColFormat(0x4).with_target(2, ExportFormat::Abgr32).0, 0x904);
    }
}
