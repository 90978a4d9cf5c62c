//! From the files on the command line to the pipelines that they hold.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use lgc9::{Error, Input, LgcModule, Pipeline};
use lgc9_cli::{Failure, display_name, read_input};

use crate::arguments::Arguments;

/// One pipeline to compile.
pub struct Job {
    /// What messages call it.
    pub name: String,
    /// The file that names its output.
    pub path: PathBuf,
    pub source: Source,
}

impl Job {
    /// Front ends name the file in their errors, but the passes after them do not know it.
    pub fn blame(&self, error: Error) -> Error {
        if error.to_string().starts_with(&display_name(&self.path)) { error } else { error.at(&self.name) }
    }
}

/// Each kind of input.
#[derive(Hash)]
pub enum Source {
    Lgc(LgcModule),
}

impl Input for Source {
    fn read(&self) -> lgc9::Result<Pipeline> {
        match self {
            Self::Lgc(module) => module.read(),
        }
    }
}

pub fn jobs(paths: &[PathBuf], arguments: &Arguments) -> Result<Vec<Job>, Failure> {
    let mut jobs = Vec::new();
    for path in paths {
        jobs.extend(lgc_jobs(path, &read_input(path)?, arguments.extract)?);
    }
    Ok(jobs)
}

/// A job for each module of a `.lgc` file, or for the one that `-extract` picks.
fn lgc_jobs(path: &Path, bytes: &[u8], extract: Option<NonZeroUsize>) -> Result<Vec<Job>, Failure> {
    let file = display_name(path);
    let modules = lgc9::lgc_modules(&file, bytes)?;
    let count = modules.len();
    if let Some(wanted) = extract.filter(|wanted| wanted.get() > count) {
        return Err(format!("{file}: -extract={wanted} is past its last module, which is number {count}").into());
    }
    let job = |(module, number)| {
        let name = if count == 1 { file.clone() } else { format!("{file}, module {number}") };
        Job { name, path: path.to_owned(), source: Source::Lgc(module) }
    };
    let is_wanted = |(_, number): &(_, usize)| extract.is_none_or(|wanted| wanted.get() == *number);
    Ok(modules.into_iter().zip(1..).filter(is_wanted).map(job).collect())
}
