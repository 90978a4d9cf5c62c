//! `lgcdis`: prints pipeline ELF files as assembly.

use std::path::PathBuf;
use std::process::ExitCode;

use lgc9_cli::{display_name, read_input, write_output};
use pal_metadata::{FieldComments, PipelineElf};

/// Prints GFX9 pipeline ELF files as assembly, with named registers and fields. Flags take one dash or two.
#[derive(clap::Parser)]
#[command(name = "lgcdis", version)]
struct Arguments {
    /// ELF files, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Where to write, or - for standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

fn main() -> ExitCode {
    lgc9_cli::main(|arguments: Arguments| {
        let mut text = String::new();
        for path in &arguments.inputs {
            let listing = PipelineElf::parse(&read_input(path)?)
                .and_then(|elf| lgc9_listing::listing(&elf, FieldComments::Shown));
            text += &listing.map_err(|error| format!("{}: {error}", display_name(path)))?;
        }
        write_output(&arguments.output, text.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    })
}
