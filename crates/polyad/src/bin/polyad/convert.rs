//! `polyad convert`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind::{ArgumentConflict, MissingRequiredArgument};
use clap::{Args, CommandFactory};
use polyad::files::{AnyArray, Contents, Format, NamedArrays, SaveOptions};
use polyad::{Array, DType, Kind, Order, Result, SaveTextOptions};
use polyad_core::bail;
use polyad_io::raw::Saver;

use crate::Command;
use crate::input::{Input, formats, is_standard_stream};
use crate::progress::Progress;

#[derive(Args)]
pub struct Convert {
    /// The format to write, where the output's extension does not tell
    #[arg(long, value_name = "FORMAT", value_parser = formats())]
    to: Option<Format>,
    /// The dtype to write. Floats may be rounded, but any other change of a value is an error
    #[arg(long, value_parser = dtypes())]
    dtype: Option<DType>,
    /// Use the compression of npz or nd4j. Any other output is compressed if it ends in .gz
    #[arg(long)]
    compress: bool,
    #[command(flatten)]
    input: Input,
    /// The file to write, or - for standard output
    output: PathBuf,
}

fn dtypes() -> impl TypedValueParser<Value = DType> {
    PossibleValuesParser::new(DType::all().map(DType::name)).try_map(|name| name.parse::<DType>())
}

impl Convert {
    pub fn run(self, out: &mut impl Write) -> Result<()> {
        let format = self.format();
        // Reading a table as the dtype keeps large integers exact, but would hide a float's overflow.
        let table_dtype = match self.dtype {
            Some(dtype) if dtype.is_inexact() => dtype.promote(DType::F64),
            exact => exact.unwrap_or(DType::F64),
        };
        let loaded = self.input.load(table_dtype)?;
        let contents = self.fitted(loaded.contents, format)?;
        let nbytes = |(_, array): (_, &AnyArray)| match array {
            AnyArray::Sparse(sparse) => sparse.data().nbytes() as u64,
            dense => (dense.shape().iter().product::<usize>() * dense.dtype().itemsize()) as u64,
        };
        let progress =
            Progress::new("writing", Some(contents.clone().into_named().iter().map(nbytes).sum()));
        let is_stream = is_standard_stream(&self.output);
        let is_shown = is_stream && io::stdout().is_terminal();
        let saver = Saver {
            options: SaveOptions::new().format(format).compress(self.compress),
            text: loaded
                .column_names
                .into_iter()
                .fold(SaveTextOptions::new(), SaveTextOptions::names),
            progress: &|bytes| {
                if !is_shown {
                    progress.advance(bytes);
                }
            },
        };
        if is_stream { saver.save_to(out, contents) } else { saver.save(&self.output, contents) }
    }

    /// Exits as for any other misuse, before the input is read.
    fn format(&self) -> Format {
        let refuse = |kind, message| {
            let mut command = Command::command();
            command.build();
            command
                .find_subcommand_mut("convert")
                .expect("it is this one")
                .error(kind, message)
                .exit()
        };
        let Some(format) = self.to.or(Format::from_extension(&self.output)) else {
            refuse(MissingRequiredArgument, "the output's name does not tell a format; give --to")
        };
        if is_standard_stream(&self.output) && io::stdout().is_terminal() && !format.is_text() {
            refuse(ArgumentConflict, "the format is not text; send it to a file or a pipe");
        }
        format
    }

    /// The contents in the dtype that was asked for, and dense where `format` has no other way.
    fn fitted(&self, contents: Contents, format: Format) -> Result<Contents> {
        let Contents::Named(arrays) = contents else {
            let keeps_sparse = matches!(format, Format::Npz | Format::MatrixMarket | Format::Mxnet);
            return self.converted(&contents.into_one()?, keeps_sparse).map(Contents::from);
        };
        if arrays.len() != 1 && !matches!(format, Format::Npz | Format::Safetensors | Format::Mxnet)
        {
            return Contents::Named(arrays).into_one().map(Contents::from).map_err(|error| {
                let fix = format!("{format} holds one, so choose it with --array");
                error.during("convert").about(self.input.file.display()).with_fix(fix)
            });
        }
        // A sparse array can be in an npz archive only alone, and without its name.
        if let (Format::Npz, 1, Some((_, sparse @ AnyArray::Sparse(_)))) =
            (format, arrays.len(), arrays.iter().next())
        {
            return self.converted(sparse, true).map(Contents::from);
        }
        let keeps_sparse = matches!(format, Format::MatrixMarket | Format::Mxnet);
        let converted = arrays.iter().map(|(name, array)| {
            let converted = self.converted(array, keeps_sparse);
            Ok((name, converted.map_err(|error| error.about(format_args!("array {name:?}")))?))
        });
        converted.collect::<Result<NamedArrays>>().map(Contents::from)
    }

    fn converted(&self, array: &AnyArray, keeps_sparse: bool) -> Result<AnyArray> {
        let dtype = self.dtype.unwrap_or(array.dtype());
        let array: AnyArray = match array {
            AnyArray::Sparse(sparse) => sparse.with_data(&cast(sparse.data(), dtype)?)?.into(),
            dense => cast(&dense.to_dense()?, dtype)?.into(),
        };
        if keeps_sparse { Ok(array) } else { array.to_dense().map(AnyArray::from) }
    }
}

/// `astype`, unless that would do more to a value than round it to a float.
fn cast(values: &Array, dtype: DType) -> Result<Array> {
    if values.dtype().can_cast(dtype) {
        return values.astype(dtype);
    }
    let is_flattened = values.dtype().is_complex() && !dtype.is_complex();
    let real = if is_flattened { &values.real()? } else { values };
    let cast = real.astype(dtype)?;
    let mut is_changed = match dtype.kind() {
        Kind::Float | Kind::Complex => cast.isfinite()?.not_equal(real.isfinite()?)?,
        _ => cast.not_equal(real)?,
    };
    if is_flattened {
        is_changed = is_changed.logical_or(values.imag()?.not_equal(0)?)?;
    }
    if is_changed.any(..)?.item()? {
        let value = values.ravel(Order::C)?.take(&is_changed.argmax(..)?, 0)?;
        bail!(Value, "convert", "{value} does not fit in {dtype}"; "give another --dtype");
    }
    Ok(cast)
}
