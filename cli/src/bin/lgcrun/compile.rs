//! Where a script's code comes from.

use std::path::Path;

use lgc::state::PipelineState;
use lgc9_amber::Compiled;
use lgc9_cli::{Failure, display_name, read_input};

use crate::layout;

/// A finished ELF, with the layout of the pipeline file that it was compiled from.
pub fn from_files(pipeline: &Path, elf: &Path) -> Result<Compiled, Failure> {
    let state = read_state(&display_name(pipeline), &read_input(pipeline)?)?;
    let compiled = Compiled { elf: read_input(elf)?, layout: layout::for_simulator(&state) };
    pal_metadata::PipelineElf::parse(&compiled.elf).map_err(|error| format!("{}: {error}", display_name(elf)))?;
    Ok(compiled)
}

#[cfg(feature = "llvm")]
fn read_state(name: &str, bytes: &[u8]) -> lgc::Result<PipelineState> {
    match &lgc::reader::split_modules(name, bytes)?[..] {
        [module] => module.read_state(),
        modules => Err(lgc::Error::invalid(format_args!("expected one module, found {}", modules.len())).at(name)),
    }
}

#[cfg(not(feature = "llvm"))]
fn read_state(name: &str, _: &[u8]) -> lgc::Result<PipelineState> {
    Err(lgc::Error::unsupported(".lgc input, in a build without LLVM").at(name))
}
