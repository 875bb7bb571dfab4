//! `polyad convert`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use polyad::files::{AnyArray, Contents, Format, NamedArrays};
use polyad::{Array, DType, Result};
use polyad_core::bail;

use crate::cast::{cast, table_dtype};
use crate::input::Input;
use crate::output::{Output, Writing};

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    writing: Writing,
    /// The dtype to write. Floats may be rounded, but any other change of a value is an error
    #[arg(long, value_parser = dtypes())]
    dtype: Option<DType>,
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
        let output = self.writing.to("convert", &self.output);
        let loaded = self.input.load(table_dtype(self.dtype))?;
        output.write(self.fitted(loaded.contents, &output)?, loaded.column_names, out)
    }

    /// The contents in the dtype that was asked for. Sparse arrays become dense if the output
    /// cannot hold them.
    fn fitted(&self, contents: Contents, output: &Output) -> Result<Contents> {
        let format = output.format;
        let Contents::Named(arrays) = contents else {
            let keeps_sparse = matches!(format, Format::Npz | Format::MatrixMarket | Format::Mxnet);
            return self.converted(&contents.into_one()?, keeps_sparse).map(Contents::from);
        };
        if let Some(name) = arrays.unread().first() {
            bail!(
                DType, "convert", "{}: {name:?} would be lost", self.input.file.display();
                "choose the arrays to keep with --array"
            );
        }
        if arrays.len() != 1 && !output.is_archive() {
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
        let cast = |values: &Array| {
            cast("convert", values, dtype).map_err(|error| error.with_fix("give another --dtype"))
        };
        let array: AnyArray = match array {
            AnyArray::Sparse(sparse) => sparse.with_data(&cast(sparse.data())?)?.into(),
            dense => cast(&dense.to_dense()?)?.into(),
        };
        if keeps_sparse { Ok(array) } else { array.to_dense().map(AnyArray::from) }
    }
}
