//! Turns bitcode into text in a child process, because LLVM's bitcode reader crashes on some damaged files.

use std::io::{PipeWriter, Read, Write, pipe};
use std::os::fd::AsRawFd;

use super::Module;
use crate::{Error, Result};

const CHILD_SECONDS: u32 = 20;
/// A damaged count can make LLVM ask for any amount of memory. The child gets this much more than its parent has.
const CHILD_EXTRA_BYTES: u64 = 2 << 30;

/// The child's last byte, which tells what came before it and that it did not die on the way.
const TEXT_END: u8 = 1;
const ERROR_END: u8 = 2;

pub fn disassemble(bitcode: &[u8]) -> Result<String> {
    let cannot_start = |error| Error::limit(format_args!("cannot start the bitcode reader: {error}"));
    let (mut from_child, to_parent) = pipe().map_err(cannot_start)?;
    // SAFETY: the child only parses into a new LLVM context and writes to the pipe, and the C library keeps its
    // allocator usable after a fork. It leaves by `_exit`, which runs none of the host's handlers.
    let child = unsafe { libc::fork() };
    match child {
        0 => run_child(bitcode, to_parent),
        ..0 => return Err(cannot_start(std::io::Error::last_os_error())),
        _ => drop(to_parent),
    }
    let mut answer = Vec::new();
    let received = from_child.read_to_end(&mut answer);
    // SAFETY: `child` is our own child, and a null status is allowed.
    unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) };
    match (received, answer.pop(), String::from_utf8_lossy(&answer)) {
        (Ok(_), Some(TEXT_END), text) => Ok(text.into_owned()),
        (Ok(_), Some(ERROR_END), cause) => Err(Error::invalid(format_args!("invalid bitcode: {cause}"))),
        _ => Err(Error::invalid("invalid bitcode: it is too damaged for LLVM to read")),
    }
}

fn run_child(bitcode: &[u8], mut to_parent: PipeWriter) -> ! {
    confine(&to_parent);
    let text = Module::parse(bitcode).map_err(|error| error.message).and_then(|module| {
        module.verify().map_err(|report| report.lines().next().unwrap_or_default().to_owned())?;
        Ok(module.to_text())
    });
    let (text, end) = text.map_or_else(|cause| (cause, ERROR_END), |text| (text, TEXT_END));
    let sent = to_parent.write_all(text.as_bytes()).and_then(|()| to_parent.write_all(&[end]));
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(sent.is_err().into()) }
}

/// Makes the child die quietly, and soon, whatever the input does to it.
fn confine(to_parent: &PipeWriter) {
    let statm = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let mapped_pages = statm.split(' ').next().and_then(|pages| pages.parse::<u64>().ok());
    let limit = |bytes| libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: these calls change only this process, and each pointer is to a live `rlimit`.
    unsafe {
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGALRM] {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::alarm(CHILD_SECONDS);
        libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
        if let Some(pages) = mapped_pages {
            libc::setrlimit(
                libc::RLIMIT_AS,
                &limit(pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + CHILD_EXTRA_BYTES),
            );
        }
        if to_parent.as_raw_fd() != libc::STDERR_FILENO {
            libc::close(libc::STDERR_FILENO);
        }
    }
}
