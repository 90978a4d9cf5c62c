//! Input and output files, where `-` is the standard stream.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Failure;

/// Far above any real input. It stops an endless stream.
const MAX_INPUT_BYTES: u64 = 256 << 20;

/// A file, whichever link or spelling of its path leads to it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    /// Writing to a device or a pipe replaces nothing, so only a regular file has one.
    fn of(metadata: &Metadata) -> Option<Self> {
        metadata.is_file().then(|| Self { device: metadata.dev(), inode: metadata.ino() })
    }

    fn at(path: &Path) -> Option<Self> {
        Self::of(&fs::metadata(path).ok().filter(|_| !is_standard_stream(path))?)
    }
}

struct Inputs {
    names: BTreeMap<FileId, String>,
    /// They are looked up only once an output would replace some file.
    unread: Vec<PathBuf>,
}

impl Inputs {
    fn name_of(&mut self, id: &FileId) -> Option<String> {
        for path in self.unread.drain(..) {
            self.names.extend(FileId::at(&path).map(|id| (id, display_name(&path))));
        }
        self.names.get(id).cloned()
    }
}

/// The command's inputs. Every read adds to them and every write checks them, so no flag can forget to.
fn inputs() -> MutexGuard<'static, Inputs> {
    static INPUTS: Mutex<Inputs> = Mutex::new(Inputs { names: BTreeMap::new(), unread: Vec::new() });
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn is_pipe_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pipe"))
}

/// What messages call an input.
pub fn display_name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub fn read_input(path: &Path) -> Result<Vec<u8>, Failure> {
    let read = || {
        let file = match is_standard_stream(path) {
            true => File::from(io::stdin().as_fd().try_clone_to_owned()?),
            false => File::open(path)?,
        };
        let metadata = file.metadata()?;
        if let Some(id) = FileId::of(&metadata) {
            inputs().names.insert(id, display_name(path));
        }
        let mut bytes = Vec::with_capacity(metadata.len().min(MAX_INPUT_BYTES) as usize);
        if file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_INPUT_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MiB", MAX_INPUT_BYTES >> 20)));
        }
        Ok(bytes)
    };
    read().map_err(|error| format!("cannot read {}: {error}", display_name(path)).into())
}

/// For an input that is read later, or not through [`read_input`].
pub fn protect_input(path: &Path) {
    inputs().unread.push(path.into());
}

/// Refuses an output that is one of the inputs.
pub fn check_output(path: &Path) -> Result<(), Failure> {
    let Some(id) = FileId::at(path) else { return Ok(()) };
    match inputs().name_of(&id) {
        Some(input) => Err(format!("the output would replace the input, {input}: name another output").into()),
        None => Ok(()),
    }
}

pub fn create_directory(path: &Path) -> Result<(), Failure> {
    fs::create_dir_all(path).map_err(|error| format!("cannot create {}: {error}", path.display()).into())
}

/// Writes a whole file, or leaves what was there untouched.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if is_standard_stream(path) {
        return write_stdout(bytes);
    }
    check_output(path)?;
    replace(path, bytes).map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

pub fn write_stdout(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    stdout_result(stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()))
}

/// A reader that has stopped listening, such as `head`, is not an error.
pub(crate) fn stdout_result(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// If this fails there is nowhere to say so, and the work itself decides the exit status.
pub fn write_stderr(text: impl Display) {
    _ = io::stderr().write_all(text.to_string().as_bytes());
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // Renaming over a device or a pipe would remove it.
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let target = if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let directory = target.parent().unwrap_or(&target);
    let mut temporary = tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
    temporary.write_all(bytes)?;
    if let Some(metadata) = existing {
        temporary.as_file().set_permissions(metadata.permissions())?;
    }
    temporary.persist(&target)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_goes_through_a_link_and_leaves_nothing_else() {
        let directory = tempfile::tempdir().unwrap();
        let (file, link) = (directory.path().join("file"), directory.path().join("link"));
        write_output(&file, b"old").unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        write_output(&link, b"new").unwrap();
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
        assert!(write_output(&file.join("below"), b"").unwrap_err().to_string().starts_with("cannot write"));
    }
}
