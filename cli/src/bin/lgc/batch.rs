//! `-batch`: many pipelines in one process.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use lgc9::Compiler;
use lgc9_cli::{Failure, display_name, print_error, read_input, write_output};
use rayon::prelude::*;

use crate::arguments::Arguments;
use crate::input;
use crate::link::PartOptions;

/// What a main thread has. LLVM recurses deeply on large shaders.
const STACK_BYTES: usize = 8 << 20;

/// Goes on past failures, and reports them in the list's order.
pub fn run(compiler: &Compiler, arguments: &Arguments, list: &Path) -> Result<(), Failure> {
    let text = String::from_utf8_lossy(&read_input(list)?).into_owned();
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    let lines: Vec<(&str, usize)> = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')).collect();
    if let Some(directory) = &arguments.output {
        std::fs::create_dir_all(directory)
            .map_err(|error| format!("cannot create {}: {error}", directory.display()))?;
    }
    let part_options = PartOptions::new(arguments)?;
    let compile = |line: &str, number: usize| -> Result<(), Failure> {
        let paths: Vec<PathBuf> = line.split_whitespace().map(PathBuf::from).collect();
        let [job] = &input::jobs(&paths, arguments)?[..] else {
            return Err("the line holds several pipelines".into());
        };
        let binary = compiler.compile(&part_options.apply_to(&job.source)).map_err(|error| job.blame(error))?;
        let write = |directory: &PathBuf| write_output(&directory.join(format!("{number}.elf")), binary.bytes());
        arguments.output.as_ref().map_or(Ok(()), write)
    };

    // It draws nothing unless standard error is a terminal.
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} pipelines, {eta} left")?;
    let progress = ProgressBar::new(lines.len() as u64).with_style(style);
    let threads = arguments.threads.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(lines.len()).max(1)).stack_size(STACK_BYTES);
    let failure_of = |&(line, number): &(&str, usize)| {
        let failure = compile(line, number).err();
        progress.inc(1);
        failure.map(|failure| (number, failure))
    };
    let failures: Vec<_> = pool.build()?.install(|| lines.par_iter().with_max_len(1).filter_map(failure_of).collect());
    progress.finish_and_clear();

    for (number, failure) in &failures {
        print_error("lgc", format_args!("{}:{number}: {failure}", display_name(list)));
    }
    if !failures.is_empty() {
        return Err(format!("{} of {} pipelines failed", failures.len(), lines.len()).into());
    }
    eprintln!("compiled {} pipeline{}", lines.len(), if lines.len() == 1 { "" } else { "s" });
    Ok(())
}
