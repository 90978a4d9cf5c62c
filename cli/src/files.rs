//! Input and output files, where `-` is the standard stream.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use crate::Failure;

/// Far above any real input. It stops an endless stream.
const MAX_INPUT_BYTES: u64 = 256 << 20;

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call an input.
pub fn display_name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub fn read_input(path: &Path) -> Result<Vec<u8>, Failure> {
    let read = || {
        let file = (!is_standard_stream(path)).then(|| File::open(path)).transpose()?;
        let size = file.as_ref().map_or(Ok(0), |file| file.metadata().map(|metadata| metadata.len()))?;
        let source = file.map_or_else(|| Box::new(io::stdin()) as Box<dyn Read>, |file| Box::new(file));
        let mut bytes = Vec::with_capacity(size.min(MAX_INPUT_BYTES) as usize);
        if source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_INPUT_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MiB", MAX_INPUT_BYTES >> 20)));
        }
        Ok(bytes)
    };
    read().map_err(|error| format!("cannot read {}: {error}", display_name(path)).into())
}

/// Writes a whole file, or leaves what was there untouched.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if is_standard_stream(path) {
        return write_stdout(bytes);
    }
    replace(path, bytes).map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

/// A reader that has stopped listening, such as `head`, is not an error.
pub fn write_stdout(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}").into())
        }
        _ => Ok(()),
    }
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
    #[cfg(unix)]
    fn output_goes_through_a_link_and_leaves_nothing_else() {
        let directory = tempfile::tempdir().unwrap();
        let (file, link) = (directory.path().join("file"), directory.path().join("link"));
        write_output(&file, b"old").unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        write_output(&link, b"new").unwrap();
        assert_eq!(read_input(&file).unwrap(), b"new");
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
        assert!(write_output(&file.join("below"), b"").unwrap_err().to_string().starts_with("cannot write"));
    }
}
