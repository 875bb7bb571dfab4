//! Waiting for a pipe, a socket or a terminal in a way that Ctrl-C can stop.
//!
//! The standard library repeats a call that a signal interrupted. A host program that only records
//! its signals, as Python does, would then never get to act on them.

use std::fs::File;
use std::io::ErrorKind::{Interrupted, WouldBlock};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// How often the host program is asked whether to stop. Asking may mean waiting for Python's lock.
const PAUSE: Duration = Duration::from_millis(100);

static CHECK: OnceLock<fn() -> io::Result<()>> = OnceLock::new();

/// Makes every wait call `check` now and then, and stop if it returns an error. Only the first
/// `check` that is set is kept.
pub fn set_interrupt_check(check: fn() -> io::Result<()>) {
    CHECK.get_or_init(|| check);
}

fn check() -> io::Result<()> {
    CHECK.get().map_or(Ok(()), |check| check())
}

/// What a file is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Only reading.
    Read,
    /// Only writing.
    Write,
    /// Both.
    ReadWrite,
}

/// Opens a file that exists. For a FIFO, that waits until its other end is open.
#[cfg(unix)]
pub fn open(path: &Path, mode: Mode) -> io::Result<File> {
    use rustix::fs::OFlags;

    let access = match mode {
        Mode::Read => OFlags::RDONLY,
        Mode::Write => OFlags::WRONLY,
        Mode::ReadWrite => OFlags::RDWR,
    };
    loop {
        match rustix::fs::open(path, access | OFlags::CLOEXEC, rustix::fs::Mode::empty()) {
            Err(rustix::io::Errno::INTR) => check()?,
            opened => return Ok(opened?.into()),
        }
    }
}

/// Opens a file that exists.
#[cfg(not(unix))]
pub fn open(path: &Path, mode: Mode) -> io::Result<File> {
    File::options().read(mode != Mode::Write).write(mode != Mode::Read).open(path)
}

/// A file of any kind, whose reads and writes stop when the host program says so.
pub struct Interruptible<'a> {
    file: &'a File,
    asked: Instant,
    /// A dropped buffer or encoder tries one more write, which must not start the wait again.
    is_stopped: bool,
}

impl<'a> Interruptible<'a> {
    /// Reads and writes continue from the file's current position.
    pub fn new(file: &'a File) -> Self {
        Self { file, asked: Instant::now(), is_stopped: false }
    }

    fn transfer(
        &mut self,
        mode: Mode,
        mut call: impl FnMut(&File) -> io::Result<usize>,
    ) -> io::Result<usize> {
        while !self.is_stopped {
            if self.asked.elapsed() >= PAUSE {
                check().inspect_err(|_| self.is_stopped = true)?;
                self.asked = Instant::now();
            }
            if is_ready(self.file, mode) {
                match call(self.file) {
                    Err(error) if matches!(error.kind(), Interrupted | WouldBlock) => {}
                    done => return done,
                }
            }
        }
        Err(io::Error::other("the wait was interrupted"))
    }
}

/// Waits for at most `PAUSE`. Any failure is left for the read or the write to report.
#[cfg(unix)]
fn is_ready(file: &File, mode: Mode) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};

    let event = if mode == Mode::Read { PollFlags::IN } else { PollFlags::OUT };
    let events = poll(&mut [PollFd::new(file, event)], PAUSE.try_into().ok().as_ref());
    !matches!(events, Ok(0) | Err(rustix::io::Errno::INTR))
}

#[cfg(not(unix))]
fn is_ready(_: &File, _: Mode) -> bool {
    true
}

impl Read for Interruptible<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.transfer(Mode::Read, |mut file| file.read(bytes))
    }
}

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.transfer(Mode::Write, |mut file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
