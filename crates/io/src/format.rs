//! The formats, with their names and extensions.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use polyad_core::{DType, Error, Result, error};

/// A way to store arrays in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// NumPy's file of one array.
    Npy,
    /// NumPy's archive of named arrays, or SciPy's of one sparse array.
    Npz,
    /// Named arrays, as machine-learning models are shared.
    Safetensors,
    /// One matrix as text, dense or sparse.
    MatrixMarket,
    /// ND4J's binary stream, as releases since 1.0.0-beta4 write it. Every older kind loads too.
    #[doc(alias = "saveBinary", alias = "readBinary", alias = "toByteArray")]
    Nd4j,
    /// ND4J's binary stream as 1.0.0-beta3 writes it. That release cannot read the current kind.
    Nd4jBeta3,
    /// ND4J's text.
    #[doc(alias = "writeTxt", alias = "readTxt")]
    Nd4jText,
    /// ND4J's FlatBuffers table. It has no signature, so it must be named or end in `.fb`.
    #[doc(alias = "createFromFlatArray")]
    FlatArray,
    /// MXNet's list or dict of arrays, dense or sparse.
    Mxnet,
    /// A table with commas between its cells. A table loads whatever its delimiter is.
    Csv,
    /// A table with tabs.
    Tsv,
    /// A table with spaces.
    Text,
}

/// Each format's name, and its extension if it has one.
const FORMATS: [(Format, &str, Option<&str>); 12] = [
    (Format::Npy, "npy", Some("npy")),
    (Format::Npz, "npz", Some("npz")),
    (Format::Safetensors, "safetensors", Some("safetensors")),
    (Format::MatrixMarket, "mtx", Some("mtx")),
    (Format::Nd4j, "nd4j", Some("nd4j")),
    (Format::Nd4jBeta3, "nd4j-beta3", None),
    (Format::Nd4jText, "nd4j-text", None),
    (Format::FlatArray, "flatarray", Some("fb")),
    (Format::Mxnet, "mxnet", Some("params")),
    (Format::Csv, "csv", Some("csv")),
    (Format::Tsv, "tsv", Some("tsv")),
    (Format::Text, "text", Some("txt")),
];

impl Format {
    /// Every format.
    pub fn all() -> impl Iterator<Item = Format> + Clone {
        FORMATS.iter().map(|&(format, ..)| format)
    }

    /// The name that Python and the command use, such as `"nd4j-text"`.
    pub fn name(self) -> &'static str {
        FORMATS[self as usize].1
    }

    /// Whether its files are UTF-8 text.
    pub fn is_text(self) -> bool {
        matches!(self, Self::MatrixMarket | Self::Nd4jText) || self.is_table()
    }

    pub(crate) fn is_table(self) -> bool {
        self.delimiter().is_some()
    }

    /// The format that a file's extension stands for. Case is ignored, and so is a final `.gz`.
    pub fn from_extension(path: impl AsRef<Path>) -> Option<Format> {
        let path = path.as_ref();
        let inner = if is_gzip_name(path) { Path::new(path.file_stem()?) } else { path };
        let found = FORMATS.iter().find(|row| row.2.is_some_and(|end| has_extension(inner, end)));
        found.map(|&(format, ..)| format)
    }

    /// The delimiter, if it is a table.
    pub(crate) fn delimiter(self) -> Option<char> {
        match self {
            Self::Csv => Some(','),
            Self::Tsv => Some('\t'),
            Self::Text => Some(' '),
            _ => None,
        }
    }

    /// The error for saving a dtype that this format does not have.
    pub(crate) fn lacks(self, dtype: DType) -> Error {
        let fix = match dtype {
            DType::BF16 => "convert it to float32 with `astype`, which loses nothing",
            _ if dtype.is_complex() => "save it as npy, or its real and imaginary parts apart",
            _ => "convert it with `astype`, or save it as npy",
        };
        error!(DType, "save", "the {self} format has no {dtype}"; "{fix}")
    }
}

pub(crate) fn is_gzip_name(path: &Path) -> bool {
    has_extension(path, "gz")
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::all().find(|format| format.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names = Vec::from_iter(Self::all().map(Self::name)).join(", ");
            error!(Value, "format", "there is no file format {name:?}"; "use one of {names}")
        })
    }
}
