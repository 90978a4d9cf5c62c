//! Where a script's code comes from.

use std::path::Path;

use lgc9::{Compiler, Input, LgcModule};
use lgc9_amber::Compiled;
use lgc9_cli::{Failure, display_name, read_input};

/// The code and layout of a pipeline file. With `elf`, that file is the code.
pub fn from_file(compiler: &Compiler, path: &Path, elf: Option<&Path>, separate: bool) -> Result<Compiled, Failure> {
    let module = only_module(path)?;
    let Some(elf_path) = elf else {
        let pipeline = module.read()?;
        let layout = lgc9_cli::simulator_layout(&pipeline.state);
        let binary = if separate { compiler.compile_and_link(pipeline) } else { compiler.compile_pipeline(pipeline) };
        let binary = binary.map_err(|error| error.at(display_name(path)))?;
        return Ok(Compiled { elf: binary.bytes().to_vec(), layout });
    };
    let elf = read_input(elf_path)?;
    pal_metadata::PipelineElf::parse(&elf).map_err(|error| format!("{}: {error}", display_name(elf_path)))?;
    Ok(Compiled { elf, layout: lgc9_cli::simulator_layout(&module.state()?) })
}

fn only_module(path: &Path) -> Result<LgcModule, Failure> {
    let name = display_name(path);
    let modules = <[_; 1]>::try_from(lgc9::lgc_modules(&name, &read_input(path)?)?);
    let [module] = modules.map_err(|modules| format!("{name}: expected one module, found {}", modules.len()))?;
    Ok(module)
}
