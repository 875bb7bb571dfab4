//! Opening a file or a stream, and handing it to the reader of its format.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use polyad_array::Array;
use polyad_core::{ErrorKind, Result, bail};
use polyad_sparse::SparseArray;

use crate::detect::SIGNATURE_BYTES;
use crate::file::{self, Disk, Interruptible, Mode, WithProgress};
use crate::mapping::{Access, Mapping};
use crate::progress::{NO_PROGRESS, Progress};
use crate::source::{ByteSource, DEFAULT_MAX_DECOMPRESSED, Extent};
use crate::{AnyArray, Contents, Format, NamedArrays, TextOptions};
use crate::{matrix_market, mxnet, nd4j, npy, npz, safetensors, text};

const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b\x08";

/// Reads the dense array in a file. The [`Format`] is recognised from the file's contents, not from
/// its name.
///
/// The dtype, shape and memory order are kept as far as the format stores them. A table is read as by
/// [`loadtxt`](crate::loadtxt) with no options. Any file may be compressed with gzip.
///
/// # Errors
/// If the file cannot be read, is cut short or corrupt, or holds anything but one dense array of a
/// dtype that polyad has. Pickled objects are refused, never run.
///
/// ```no_run
/// let x = polyad::load("measurements.csv")?;
/// polyad::save("means.npy", &x.mean(0)?)?;
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "createFromNpyFile")]
pub fn load(path: impl AsRef<Path>) -> Result<Array> {
    let path = path.as_ref();
    only_dense(LoadOptions::new().load(path)?).map_err(|error| error.about(path.display()))
}

/// As [`load`], from a stream or a byte slice.
///
/// It reads no further than the end of a `.npy`, safetensors, ND4J or MXNet file, so several can
/// follow one another.
///
/// ```
/// # use polyad::prelude::*;
/// let mut bytes = Vec::new();
/// polyad::save_to(&mut bytes, &array![[1_u8, 2], [3, 4]])?;
/// assert_eq!(polyad::load_from(&bytes[..])?, array![[1, 2], [3, 4]]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(
    alias = "createNpyFromInputStream",
    alias = "createNpyFromByteArray",
    alias = "readTxtString"
)]
#[doc(alias = "createFromNpyPointer", alias = "fromByteArray")]
pub fn load_from(reader: impl Read) -> Result<Array> {
    only_dense(LoadOptions::new().load_from(reader)?)
}

/// As [`load`], for a file with one sparse array: SciPy's `.npz`, Matrix Market or MXNet's.
#[doc(alias = "load_npz", alias = "mmread")]
pub fn load_sparse(path: impl AsRef<Path>) -> Result<SparseArray> {
    let path = path.as_ref();
    match only(LoadOptions::new().load(path)?).map_err(|error| error.about(path.display()))? {
        AnyArray::Sparse(array) => Ok(array),
        AnyArray::Dense(_) => {
            bail!(Value, "load", "{}: the array is dense", path.display(); "use `load`")
        }
    }
}

/// As [`load`], for a file with any number of arrays. Those without names are `arr_0`, `arr_1` and so
/// on.
///
/// ```no_run
/// let layer = polyad::load_named("layer.safetensors")?;
/// let output = layer.dense("weight")?.sum(1)? + layer.dense("bias")?;
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn load_named(path: impl AsRef<Path>) -> Result<NamedArrays> {
    LoadOptions::new().load(path).map(Contents::into_named)
}

fn only(contents: Contents) -> Result<AnyArray> {
    contents.into_one().map_err(|error| error.during("load").with_fix("use `load_named`"))
}

pub(crate) fn only_dense(contents: Contents) -> Result<Array> {
    match only(contents)? {
        AnyArray::Dense(array) => Ok(array),
        AnyArray::Sparse(_) => bail!(Value, "load", "the array is sparse"; "use `load_sparse`"),
    }
}

/// How to load a file, whatever it holds.
///
/// ```
/// use polyad::files::{Format, LoadOptions, SaveOptions};
/// use polyad::prelude::*;
///
/// let mut bytes = Vec::new();
/// SaveOptions::new().format(Format::FlatArray).save_to(&mut bytes, array![1, 2])?;
/// let contents = LoadOptions::new().format(Format::FlatArray).load_from(&bytes[..])?;
/// assert_eq!(contents.into_one()?.to_dense()?, array![1, 2]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct LoadOptions {
    format: Option<Format>,
    max_decompressed: u64,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self { format: None, max_decompressed: DEFAULT_MAX_DECOMPRESSED }
    }
}

impl LoadOptions {
    /// The defaults, which recognise the format from the file's first bytes.
    pub fn new() -> Self {
        Self::default()
    }

    /// The format that the file must have.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// The most bytes that compressed contents may expand to: 4 GiB by default.
    pub fn max_decompressed(self, bytes: u64) -> Self {
        Self { max_decompressed: bytes, ..self }
    }

    /// Reads a file. See [`load`].
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Contents> {
        Ok(Loader::new(self.clone()).load(path.as_ref())?.contents)
    }

    /// Reads a stream or a byte slice. See [`load_from`].
    pub fn load_from(&self, mut reader: impl Read) -> Result<Contents> {
        Ok(Loader::new(self.clone()).load_from(&mut reader)?.contents)
    }
}

/// Loads files, with all the settings, including those that are not public.
pub struct Loader<'a> {
    /// The public settings.
    pub options: LoadOptions,
    /// How to read a table.
    pub text: TextOptions,
    /// Is told how many bytes are read from a path.
    pub progress: Progress<'a>,
}

/// The contents of a file, and what else was learned from it.
pub struct Loaded {
    /// Its format.
    pub format: Format,
    /// Its arrays.
    pub contents: Contents,
    /// The names in a table's header.
    pub column_names: Option<Vec<String>>,
}

impl Loader<'_> {
    /// A loader with these options, and the defaults for the other settings.
    pub fn new(options: LoadOptions) -> Self {
        Self { options, text: TextOptions::new(), progress: NO_PROGRESS }
    }

    /// Reads a file.
    pub fn load(&self, path: &Path) -> Result<Loaded> {
        self.open(path, false, |_| Ok(None))
    }

    /// Reads a stream.
    pub fn load_from(&self, reader: &mut dyn Read) -> Result<Loaded> {
        let mut source = ByteSource::new(reader, Extent::Unknown);
        self.decompress(&mut source, None).map_err(|error| error.during("load"))
    }

    pub(crate) fn open(
        &self,
        path: &Path,
        is_writable: bool,
        map: impl FnOnce(&File) -> Result<Option<Mapping>>,
    ) -> Result<Loaded> {
        let read = || {
            let file = &file::open(path, if is_writable { Mode::ReadWrite } else { Mode::Read })?;
            let (metadata, mapping) = (file.metadata()?, map(file)?);
            let disk = Disk { file, mapping: mapping.as_ref(), progress: self.progress };
            // Pipes and devices have no length, and the files of /proc claim to be empty.
            let is_regular = metadata.is_file() && metadata.len() > 0;
            let (mut regular, mut other) =
                (disk, WithProgress(Interruptible::new(file), self.progress));
            let mut source = match is_regular {
                true => ByteSource::new(&mut regular, Extent::Known(metadata.len())),
                false => ByteSource::new(&mut other, Extent::Unknown),
            };
            source.disk = is_regular.then_some(disk);
            if disk.mapping.is_some_and(|mapping| mapping.access == Access::WriteThrough) {
                check_takes_writes(&mut source)?;
            }
            let loaded = self.decompress(&mut source, Format::from_extension(path))?;
            // A file may hold several NumPy arrays in a row, and NumPy loads the first. So only in
            // other formats is trailing data an error.
            if is_regular && !matches!(loaded.format, Format::Npy | Format::Npz) {
                source.finish()?;
            }
            Ok(loaded)
        };
        read().map_err(|error: polyad_core::Error| error.during("load").about(path.display()))
    }

    fn decompress(&self, source: &mut ByteSource, by_name: Option<Format>) -> Result<Loaded> {
        if !is_gzip(source)? {
            return self.read(source, by_name, self.options.max_decompressed);
        }
        let mut decoder = MultiGzDecoder::new(source);
        let mut inner =
            ByteSource::new(&mut decoder, Extent::Limited(self.options.max_decompressed));
        if is_gzip(&mut inner)? {
            bail!(Format, "load", "the file is compressed with gzip twice"; "decompress it first");
        }
        let loaded = self.read(&mut inner, by_name, self.options.max_decompressed)?;
        inner.finish().map(|()| loaded)
    }

    fn read(&self, source: &mut ByteSource, by_name: Option<Format>, limit: u64) -> Result<Loaded> {
        let Some(format) = self.binary_format(source, by_name)? else {
            return source.with_text(|text| self.read_text(text, by_name));
        };
        let contents = match format {
            Format::Npy => npy::read(source)?.into(),
            Format::Npz => npz::read(source, limit)?,
            Format::Safetensors => safetensors::read(source)?.into(),
            Format::Nd4j => nd4j::binary::read(source, limit)?.into(),
            Format::FlatArray => nd4j::flat::read(&source.rest()?)?.into(),
            Format::Mxnet => mxnet::read(source)?.into(),
            _ => unreachable!("{format} has no binary signature"),
        };
        Ok(Loaded { format, contents, column_names: None })
    }

    /// `None` if the file is to be read as text.
    fn binary_format(
        &self,
        source: &mut ByteSource,
        by_name: Option<Format>,
    ) -> Result<Option<Format>> {
        let (start, asked) = (source.peek(SIGNATURE_BYTES)?, self.options.format);
        // A FlatArray starts with an offset, whose bytes could look like any signature.
        if asked == Some(Format::FlatArray) {
            return Ok(asked);
        }
        match Format::from_signature(start)? {
            None if asked.is_some_and(Format::is_text) => Ok(None),
            None if asked.is_none() && start.contains(&0) => {
                Ok(by_name.filter(|&format| format == Format::FlatArray))
            }
            found => self.check_format(found).map(|()| found),
        }
    }

    fn read_text(&self, text: &str, by_name: Option<Format>) -> Result<Loaded> {
        let (found, asked) = (Format::from_text(text), self.options.format);
        self.check_format(found)?;
        let (contents, column_names) = match found {
            Some(Format::MatrixMarket) => (matrix_market::read(text)?.into(), None),
            Some(_) => (nd4j::text::read(text)?.into(), None),
            // Without this check, its sizes and coordinates would be read as a table.
            None if asked.is_none() && by_name == Some(Format::MatrixMarket) => bail!(
                Format, "load", "the file has no banner such as \"%%MatrixMarket matrix coordinate \
                real general\""; "add it, or name the format text if the file is a table"
            ),
            None => {
                let misnamed = by_name.filter(|format| asked.is_none() && !format.is_table());
                let table = text::read(text, &self.text).map_err(|error| match misnamed {
                    Some(format) if error.kind() == ErrorKind::Format => {
                        error.about(format_args!("it is not in the {format} format, nor a table"))
                    }
                    _ => error,
                })?;
                (table.values.into(), table.names)
            }
        };
        let table = asked.or(by_name).filter(|format| format.is_table());
        Ok(Loaded { format: found.or(table).unwrap_or(Format::Text), contents, column_names })
    }

    /// Refuses a file whose contents contradict the format that was asked for.
    fn check_format(&self, found: Option<Format>) -> Result<()> {
        match (found, self.options.format) {
            (Some(Format::Nd4j), Some(Format::Nd4jBeta3)) => Ok(()),
            (Some(found), Some(asked)) if found != asked => bail!(
                Format, "load", "the file's format is {found}, not {asked}";
                "`load` it without naming a format"
            ),
            (None, Some(asked)) if !asked.is_table() => bail!(
                Format, "load", "the file does not start with the signature of the {asked} format";
                "`load` it without naming a format"
            ),
            _ => Ok(()),
        }
    }
}

/// Calls `read` with all the text of a stream, which may be compressed with gzip.
pub(crate) fn with_text<T>(
    reader: &mut dyn Read,
    read: impl FnOnce(&str) -> Result<T>,
) -> Result<T> {
    let mut source = ByteSource::new(reader, Extent::Unknown);
    if !is_gzip(&mut source)? {
        return source.with_text(read);
    }
    let mut decoder = MultiGzDecoder::new(&mut source);
    ByteSource::new(&mut decoder, Extent::Limited(DEFAULT_MAX_DECOMPRESSED)).with_text(read)
}

fn is_gzip(source: &mut ByteSource) -> Result<bool> {
    let start = source.peek(SIGNATURE_BYTES)?;
    Ok(start.starts_with(GZIP_SIGNATURE) && !safetensors::is_signature(start))
}

/// Refuses a format that cannot be written in place. It would load as copies, and writes to those
/// would be lost.
fn check_takes_writes(source: &mut ByteSource) -> Result<()> {
    let format = Format::from_signature(source.peek(SIGNATURE_BYTES)?)?;
    if !matches!(format, Some(Format::Npy | Format::Safetensors)) {
        bail!(
            Value, "load", "only plain npy and safetensors files can be changed in place";
            "load the file without a map, and save it again"
        );
    }
    Ok(())
}
