//! The files of arrays that subcommands read, and how to read them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use polyad::files::{Contents, Format, LoadOptions, NamedArrays};
use polyad::{DType, Result, TextOptions};
use polyad_io::raw::{Loaded, Loader};

use crate::progress::Progress;

const TABLES: &str = "Tables (found from the file unless given)";

#[derive(Args)]
pub struct Input {
    /// The file to read, or - for standard input
    pub file: PathBuf,
    /// Only the array of this name; may be repeated
    #[arg(short, long = "array", value_name = "NAME")]
    arrays: Vec<String>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
pub struct Reading {
    /// The format to read, where the contents do not tell
    #[arg(long, value_name = "FORMAT", value_parser = formats())]
    from: Option<Format>,
    /// The most bytes that compressed contents may expand to [default: 4 GiB]
    #[arg(long, value_name = "BYTES")]
    max_decompressed: Option<u64>,

    /// The character between cells
    #[arg(long, value_name = "CHARACTER", help_heading = TABLES)]
    delimiter: Option<char>,
    /// The decimal mark: . or ,
    #[arg(long, value_name = "MARK", help_heading = TABLES)]
    decimal: Option<char>,
    /// Whether the first row holds names
    #[arg(long, value_name = "BOOL", help_heading = TABLES)]
    header: Option<bool>,
    /// What starts a comment [default: #]
    #[arg(long, value_name = "TEXT", help_heading = TABLES)]
    comment: Option<String>,
    /// How many lines to pass over first
    #[arg(long, value_name = "COUNT", help_heading = TABLES)]
    skip_rows: Option<usize>,
    /// The most rows of numbers to read
    #[arg(long, value_name = "COUNT", help_heading = TABLES)]
    max_rows: Option<usize>,
    /// The columns to read, such as 0,2,-1
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(help_heading = TABLES)]
    columns: Option<Vec<isize>>,
    /// The value of an empty or NA cell, such as nan
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = TABLES)]
    missing: Option<f64>,
}

impl Input {
    pub fn load(&self, dtype: DType) -> Result<Loaded> {
        let mut loaded = self.reading.load(&self.file, dtype)?;
        if !self.arrays.is_empty() {
            loaded.contents = self.chosen(loaded.contents.into_named())?;
        }
        if let Contents::Named(arrays) = &loaded.contents {
            for name in arrays.unread() {
                let file = self.file.display();
                _ = writeln!(io::stderr(), "polyad: {file}: {name:?} is not an array of numbers");
            }
        }
        Ok(loaded)
    }

    fn chosen(&self, arrays: NamedArrays) -> Result<Contents> {
        let chosen = self.arrays.iter().map(|name| Ok((name, arrays.either(name)?)));
        let chosen = chosen.collect::<Result<NamedArrays>>();
        chosen.map(Contents::from).map_err(|error| error.during("load").about(self.file.display()))
    }
}

impl Reading {
    /// Loads `file`. A table is read as `dtype`.
    pub fn load(&self, file: &Path, dtype: DType) -> Result<Loaded> {
        let options = self.from.into_iter().fold(LoadOptions::new(), LoadOptions::format);
        let options =
            self.max_decompressed.into_iter().fold(options, LoadOptions::max_decompressed);
        let is_stream = is_standard_stream(file);
        let metadata = file.metadata().ok().filter(|found| !is_stream && found.is_file());
        let progress = Progress::new("reading", metadata.map(|found| found.len()));
        let advance = |bytes| progress.advance(bytes);
        let loader = Loader { options, text: self.text_options(dtype), progress: &advance };
        match is_stream {
            true => loader.load_from(&mut io::stdin().lock()),
            false => loader.load(file),
        }
    }

    fn text_options(&self, dtype: DType) -> TextOptions {
        let options = TextOptions::new().dtype(dtype);
        let options = self.delimiter.into_iter().fold(options, TextOptions::delimiter);
        let options = self.decimal.into_iter().fold(options, TextOptions::decimal);
        let options = self.header.into_iter().fold(options, TextOptions::header);
        let options = self.comment.iter().fold(options, TextOptions::comment);
        let options = self.skip_rows.into_iter().fold(options, TextOptions::skip_rows);
        let options = self.max_rows.into_iter().fold(options, TextOptions::max_rows);
        let options = self.columns.clone().into_iter().fold(options, TextOptions::columns);
        self.missing.into_iter().fold(options, TextOptions::missing)
    }
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::all().map(Format::name))
        .try_map(|name| name.parse::<Format>())
}
