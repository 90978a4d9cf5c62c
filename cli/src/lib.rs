//! What the `lgc`, `lgcdis` and `lgcrun` commands share.
#![allow(clippy::print_stderr, reason = "reporting to the user is this crate's job")]

mod arguments;
mod files;
mod layout;

use std::fmt::Display;
use std::process::ExitCode;

pub use files::{display_name, is_standard_stream, read_input, write_output, write_stdout};
pub use layout::simulator_layout;

/// Any error, with a message that is ready to print.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A command's whole `main`: parses its arguments, runs it, and turns any error into a message and exit status 1.
pub fn main<A: clap::Parser>(run: impl FnOnce(A) -> Result<ExitCode, Failure>) -> ExitCode {
    let command = A::command();
    let result = match A::try_parse_from(arguments::normalize(&command, std::env::args_os())) {
        Ok(arguments) => run(arguments),
        // This is also how clap answers `--help` and `--version`.
        Err(usage) => usage.print().map(|()| ExitCode::from(u8::from(usage.use_stderr()))).map_err(Failure::from),
    };
    result.unwrap_or_else(|failure| {
        print_error(command.get_name(), failure);
        ExitCode::FAILURE
    })
}

/// For a command that goes on after an error.
pub fn print_error(command: &str, error: impl Display) {
    eprintln!("{command}: error: {error}");
}
