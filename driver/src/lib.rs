//! A Vulkan pipeline compiler for AMD GFX9.
//!
//! A [`Compiler`] turns an [`Input`] into a [`Binary`], the ELF file that PAL loads.
#![warn(missing_docs)]

mod binary;
mod cache;
mod compiler;
mod input;
mod link;
pub mod source;
mod spirv;

pub use binary::{Binary, Executable};
pub use cache::{Cache, CacheCounts, CacheOptions};
pub use compiler::{Compiler, Lowered, Options};
pub use input::{Input, LgcModule, Pipeline, lgc_modules};
pub use lgc::{ApiStage, Bytes, Dwords, Error, ErrorKind, HwStage, Result, state};
pub use lgc9_codegen::Backend;
pub use lgc9_patch::{Hooks, Pass, Report};
pub use lgc9_spirv::Specialization;
pub use link::Part;
pub use pal_metadata::Chip;
pub use spirv::{ShaderModule, ShaderStage, SpirvPipeline};
