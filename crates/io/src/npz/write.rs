//! Writing an archive.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use polyad_core::{Error, Result, error};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{EXTENSION, Member, scipy};
use crate::contents::{about_array, all_dense};
use crate::npy;
use crate::progress::Progress;
use crate::sink::ByteSink;
use crate::{AnyArray, Contents, Format};

/// The members of an archive, checked to be fit to write.
pub(crate) struct Archive {
    members: Vec<(String, Member)>,
    method: CompressionMethod,
}

impl Archive {
    pub fn new(contents: Contents, is_compressed: bool) -> Result<Self> {
        let members: Vec<_> = match contents {
            Contents::One(AnyArray::Sparse(array)) => scipy::parts(&array)?,
            others => {
                let arrays = all_dense(Format::Npz, &others.into_named())?.into_iter();
                arrays.map(|(name, array)| (name, Member::Array(array))).collect()
            }
        };
        for (name, member) in &members {
            if let Member::Array(array) = member {
                npy::check_dtype(Format::Npz, array.dtype()).map_err(about_array(name))?;
            }
        }
        let method =
            if is_compressed { CompressionMethod::Deflated } else { CompressionMethod::Stored };
        Ok(Self { members, method })
    }

    /// Writes to a file. Each member's size and checksum then go before it, where readers that do
    /// not seek look for them.
    pub fn write_file(&self, file: &File, progress: Progress) -> Result<()> {
        self.write(ZipWriter::new(StopAfterError::new(BufWriter::new(file))), progress)
    }

    pub fn write_stream(&self, sink: &mut ByteSink) -> Result<()> {
        let progress = sink.progress;
        self.write(ZipWriter::new_stream(StopAfterError::new(sink)), progress)
    }

    fn write(&self, mut zip: ZipWriter<impl Write + Seek>, progress: Progress) -> Result<()> {
        /// Safely below 4 GiB, even after a header and deflate's worst case.
        const LARGE_BYTES: usize = 1 << 31;

        for (name, member) in &self.members {
            let is_large = matches!(member, Member::Array(array) if array.nbytes() >= LARGE_BYTES);
            let options = SimpleFileOptions::DEFAULT.compression_method(self.method);
            zip.start_file(format!("{name}{EXTENSION}"), options.large_file(is_large))
                .map_err(explain)?;
            let sink = &mut ByteSink::new(&mut zip, progress);
            match member {
                Member::Array(array) => npy::write(sink, array)?,
                Member::Word(word) => npy::write_word(sink, word)?,
            }
        }
        Ok(zip.finish().map_err(explain)?.flush()?)
    }
}

fn explain(error: ZipError) -> Error {
    match error {
        ZipError::Io(cause) => cause.into(),
        _ => error!(Value, "save", "{error}"; "use shorter names"),
    }
}

/// A writer that ignores everything after its first failure. A dropped `ZipWriter` tries to finish
/// its archive, and would print to standard error if that failed too.
struct StopAfterError<W> {
    out: Option<W>,
    position: u64,
    end: u64,
}

impl<W> StopAfterError<W> {
    fn new(out: W) -> Self {
        Self { out: Some(out), position: 0, end: 0 }
    }

    fn attempt(&mut self, act: impl FnOnce(&mut W) -> io::Result<()>) -> io::Result<()> {
        self.out.as_mut().map_or(Ok(()), act).inspect_err(|_| self.out = None)
    }
}

impl<W: Write> Write for StopAfterError<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|out| out.write_all(bytes))?;
        self.position += bytes.len() as u64;
        self.end = self.end.max(self.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(W::flush)
    }
}

impl<W: Seek> Seek for StopAfterError<W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(step) => self.position.saturating_add_signed(step),
            SeekFrom::End(step) => self.end.saturating_add_signed(step),
        };
        if position != self.position {
            self.attempt(|out| out.seek(SeekFrom::Start(position)).map(drop))?;
            self.position = position;
        }
        Ok(position)
    }
}
