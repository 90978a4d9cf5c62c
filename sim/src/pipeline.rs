//! A loaded pipeline.

use crate::{Error, PipelineLayout, Result};

pub struct Pipeline {}

impl Pipeline {
    /// Loads a pipeline ELF, and resolves its relocations against the layout.
    pub fn load(_elf: &[u8], _layout: &PipelineLayout) -> Result<Self> {
        Err(Error::Unsupported("loading ELF files".into()))
    }
}
