//! Choosing the format to save in, and handing the arrays to its writer.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use polyad_core::{Result, bail};

use crate::contents::{all_dense, dense};
use crate::file::Destination;
use crate::format::is_gzip_name;
use crate::progress::{NO_PROGRESS, Progress};
use crate::sink::ByteSink;
use crate::{AnyArray, Contents, Format, SaveTextOptions};
use crate::{file, matrix_market, mxnet, nd4j, npy, npz, safetensors, text};

/// Writes a dense or sparse array, or named ones, in the [`Format`] that the file's extension
/// stands for. If it stands for none, one dense array is written as `.npy`, and anything else as
/// `.npz`. No extension is added. If the name ends in `.gz`, the whole file is compressed.
///
/// A temporary file is written, synced and renamed, so a failure, a kill or a power cut leaves
/// either the old file or the new one whole. The old file's owner and permissions are kept. If a
/// rename cannot keep them, the finished file is copied over the old one instead. A pipe, a device
/// or a descriptor such as `/dev/stdout` is written as a stream.
///
/// # Errors
/// If the file cannot be written, or the format cannot hold the contents. Nothing is cast to fit.
///
/// ```no_run
/// # use polyad::prelude::*;
/// let (weight, bias) = (array![[1.0_f32, 2.0]], array![3.0_f32]);
/// polyad::save("weight.csv.gz", &weight)?;
/// polyad::save("layer.safetensors", [("weight", &weight), ("bias", &bias)])?;
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "writeAsNumpy", alias = "savez", alias = "save_npz", alias = "mmwrite")]
pub fn save(path: impl AsRef<Path>, contents: impl Into<Contents>) -> Result<()> {
    SaveOptions::new().save(path, contents)
}

/// Writes one dense array to a stream as `.npy`, or anything else as `.npz`, and flushes it.
///
/// # Errors
/// If the stream fails, or a dtype is bfloat16.
#[doc(alias = "toNpyByteArray", alias = "convertToNumpy", alias = "writeTxtString")]
pub fn save_to(writer: impl Write, contents: impl Into<Contents>) -> Result<()> {
    SaveOptions::new().save_to(writer, contents)
}

/// How to save arrays. [`LoadOptions`](crate::LoadOptions) has an example.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SaveOptions {
    format: Option<Format>,
    is_compressed: bool,
}

impl SaveOptions {
    /// The format that the file's name or the contents suggest, without compression.
    pub fn new() -> Self {
        Self::default()
    }

    /// The format to write, whatever the file is called.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Whether to use the format's own lossless compression, which only `.npz` and ND4J's binary
    /// stream have.
    #[doc(alias = "savez_compressed")]
    pub fn compress(self, is_compressed: bool) -> Self {
        Self { is_compressed, ..self }
    }

    /// Writes a file. See [`save`].
    pub fn save(&self, path: impl AsRef<Path>, contents: impl Into<Contents>) -> Result<()> {
        Saver::new(self.clone()).save(path.as_ref(), contents.into())
    }

    /// Writes to a stream, and flushes it. See [`save_to`].
    pub fn save_to(&self, mut writer: impl Write, contents: impl Into<Contents>) -> Result<()> {
        Saver::new(self.clone()).save_to(&mut writer, contents.into())
    }
}

/// Saves files, with all the settings, including those that are not public.
pub struct Saver<'a> {
    /// The public settings.
    pub options: SaveOptions,
    /// How to write a table.
    pub text: SaveTextOptions,
    /// Is told how many of the arrays' bytes are written.
    pub progress: Progress<'a>,
}

impl Saver<'_> {
    /// A saver with these options, and the defaults for the other settings.
    pub fn new(options: SaveOptions) -> Self {
        Self { options, text: SaveTextOptions::new(), progress: NO_PROGRESS }
    }

    /// Writes a file.
    pub fn save(&self, path: &Path, contents: Contents) -> Result<()> {
        let write = |mut out: Destination| {
            let format = self.choose(Format::from_extension(path), &contents)?;
            if is_gzip_name(path) {
                let mut encoder = GzEncoder::new(out, Compression::default());
                self.write(&mut encoder, None, format, contents)?;
                return Ok(encoder.try_finish()?);
            }
            let Destination::Temporary(file) = out else {
                return self.write(&mut out, None, format, contents);
            };
            #[cfg(target_os = "linux")]
            file::reserve(file, self.least_bytes(format, &contents));
            if format == Format::Npz {
                let archive = npz::Archive::new(contents, self.options.is_compressed)?;
                return archive.write_file(file, self.progress);
            }
            self.write(&mut out, Some(file), format, contents)
        };
        file::replace(path, write).map_err(|error| error.during("save").about(path.display()))
    }

    /// Writes to a stream.
    pub fn save_to(&self, writer: &mut dyn Write, contents: Contents) -> Result<()> {
        let written =
            self.choose(None, &contents).and_then(|to| self.write(writer, None, to, contents));
        written.map_err(|error| error.during("save"))
    }

    fn choose(&self, by_name: Option<Format>, contents: &Contents) -> Result<Format> {
        if let Contents::Named(arrays) = contents {
            arrays.check_distinct()?;
            arrays.check_all_read()?;
        }
        let is_compressed = self.options.is_compressed;
        let format = self.options.format.or(by_name).unwrap_or(match contents {
            Contents::One(AnyArray::Dense(_)) if !is_compressed => Format::Npy,
            _ => Format::Npz,
        });
        if is_compressed && !matches!(format, Format::Npz | Format::Nd4j | Format::Nd4jBeta3) {
            bail!(
                Value, "save", "the {format} format has no compression of its own";
                "save it as npz, or leave `compress` unset and end the name in .gz"
            );
        }
        Ok(format)
    }

    /// A length that the file is sure to reach.
    #[cfg(target_os = "linux")]
    fn least_bytes(&self, format: Format, contents: &Contents) -> usize {
        if self.options.is_compressed || format.is_text() {
            return 0;
        }
        let nbytes = |array: &AnyArray| match array {
            AnyArray::Dense(array) => array.nbytes(),
            AnyArray::Sparse(_) => 0,
        };
        match contents {
            Contents::One(array) => nbytes(array),
            Contents::Named(all) => {
                all.iter().map(|(_, a)| nbytes(a)).fold(0, usize::saturating_add)
            }
        }
    }

    fn write(
        &self,
        writer: &mut dyn Write,
        file: Option<&File>,
        format: Format,
        contents: Contents,
    ) -> Result<()> {
        let mut buffered = BufWriter::new(writer);
        let (sink, is_compressed) = (
            &mut ByteSink::new(&mut buffered, self.progress).over(file),
            self.options.is_compressed,
        );
        let one = |contents: Contents| {
            contents.into_one().map_err(|error| {
                error.with_fix(format!("{format} holds one, so choose one or save them as npz"))
            })
        };
        let one_dense = |contents| dense(format, &one(contents)?);
        match format {
            Format::Npy => npy::write(sink, &one_dense(contents)?),
            Format::Npz => npz::Archive::new(contents, is_compressed)?.write_stream(sink),
            Format::Safetensors => {
                safetensors::write(sink, all_dense(format, &contents.into_named())?)
            }
            Format::MatrixMarket => matrix_market::write(sink, &one(contents)?),
            Format::Nd4j | Format::Nd4jBeta3 => {
                nd4j::binary::write(sink, &one_dense(contents)?, format, is_compressed)
            }
            Format::Nd4jText => nd4j::text::write(sink, &one_dense(contents)?),
            Format::FlatArray => nd4j::flat::write(sink, &one_dense(contents)?),
            Format::Mxnet => mxnet::write(sink, &contents.into_named()),
            Format::Csv | Format::Tsv | Format::Text => {
                text::write(sink, &one_dense(contents)?, &self.text, format)
            }
        }?;
        Ok(buffered.flush()?)
    }
}
