//! `polyad show`.

use std::io::Write;

use clap::Args;
use polyad::files::{AnyArray, Contents};
use polyad::sparse::{Format, SparseArray};
use polyad::{Array, DType, PrintOptions, Result, s};
use polyad_core::{Tuple, bail};

use crate::input::Input;
use crate::printable;

/// The most values that `--all` prints. An array is formatted in one piece, so a larger one is
/// better converted to text.
const MOST_IN_FULL: usize = 1 << 24;

#[derive(Args)]
pub struct Show {
    /// Print every value of a large array, not only those at its edges
    #[arg(long)]
    all: bool,
    /// The most digits after the point
    #[arg(long, value_name = "DIGITS", default_value_t = 8)]
    precision: u8,
    #[command(flatten)]
    input: Input,
}

impl Show {
    pub fn run(self, out: &mut impl Write) -> Result<()> {
        let mut options = PrintOptions::default();
        options.precision = self.precision.into();
        if self.all {
            options.threshold = usize::MAX;
        }
        let loaded = self.input.load(DType::F64)?;
        if let Some(names) = loaded.column_names {
            writeln!(
                out,
                "{}",
                Vec::from_iter(names.iter().map(|name| printable(name))).join(", ")
            )?;
        }
        let has_names = matches!(loaded.contents, Contents::Named(_));
        for (position, (name, array)) in loaded.contents.into_named().iter().enumerate() {
            if has_names {
                writeln!(out, "{}{}:", if position == 0 { "" } else { "\n" }, printable(name))?;
            }
            match array {
                AnyArray::Sparse(sparse) => write_entries(out, sparse, options)?,
                dense => write_dense(out, &dense.to_dense()?, options)?,
            }
        }
        Ok(())
    }
}

fn write_dense(out: &mut impl Write, array: &Array, options: PrintOptions) -> Result<()> {
    if (MOST_IN_FULL + 1..options.threshold).contains(&array.size()) {
        bail!(
            Value, "show", "{} values are more than the {MOST_IN_FULL} that --all prints", array.size();
            "use `polyad convert FILE - --to csv`"
        );
    }
    Ok(writeln!(out, "{}", array.display(options))?)
}

/// A line for each entry, with its index and its value.
fn write_entries(out: &mut impl Write, array: &SparseArray, options: PrintOptions) -> Result<()> {
    let listed = array.to_format(Format::Coo)?;
    let (coords, count, edge) = (listed.coords()?, listed.nnz(), options.edge_items);
    writeln!(out, "{count} stored in shape {}", Tuple(array.shape()))?;
    let (head, tail) =
        if count > options.threshold { (edge, count - edge) } else { (count, count) };
    for entry in (0..head).chain(tail..count) {
        if entry == tail {
            writeln!(out, "...")?;
        }
        let index = coords.iter().map(|axis| axis.slice(s![entry])).collect::<Result<Vec<_>>>()?;
        let (value, digits) = (listed.data().slice(s![entry])?, options.precision);
        writeln!(out, "{}  {:.digits$}", Tuple(&index), value.display(options))?;
    }
    Ok(())
}
