//! `polyad info`.

use std::io::{self, Write};

use clap::Args;
use polyad::files::AnyArray;
use polyad::{DType, Graph, Result, Scalar};
use polyad_core::Tuple;
use polyad_graph::raw::is_model;
use polyad_io::raw::Loaded;
use serde_json::{Value, json};

use crate::input::Input;
use crate::statistics::{Spread, Statistics};
use crate::{model, printable};

const HEADINGS: [&str; 10] =
    ["name", "dtype", "shape", "storage", "min", "max", "mean", "std", "nan", "inf"];
/// The columns before this hold words, and the others numbers.
const FIRST_NUMBER: usize = 4;

#[derive(Args)]
pub struct Info {
    /// Print JSON instead of a table
    #[arg(long, group = "form")]
    json: bool,
    /// For a model, list the variables and the operations too
    #[arg(long, group = "form")]
    all: bool,
    /// Draw a model, in Graphviz's language
    #[arg(long, group = "form")]
    dot: bool,
    #[command(flatten)]
    input: Input,
}

struct Entry<'a> {
    name: &'a str,
    array: &'a AnyArray,
    statistics: Statistics,
}

impl Info {
    pub fn run(self, out: &mut impl Write) -> Result<()> {
        if self.all || self.dot || is_model(&self.input.file) {
            return self.describe(&model::load(&self.input.file)?, out);
        }
        let Loaded { format, contents, column_names } = self.input.load(DType::F64)?;
        let arrays = contents.into_named();
        let entry = |(name, array)| Ok(Entry { name, array, statistics: Statistics::of(array)? });
        let entries = arrays.iter().map(entry).collect::<Result<Vec<_>>>()?;
        if self.json {
            let arrays = Vec::from_iter(entries.iter().map(Entry::to_json));
            let report =
                json!({"format": format.name(), "columns": column_names, "arrays": arrays});
            return Ok(writeln!(out, "{report:#}")?);
        }
        writeln!(out, "format: {format}")?;
        if let Some(names) = column_names {
            let names = Vec::from_iter(names.iter().map(|name| printable(name)));
            writeln!(out, "columns: {}", names.join(", "))?;
        }
        let rows =
            [HEADINGS.map(String::from)].into_iter().chain(entries.iter().map(Entry::to_row));
        Ok(write_table(out, &Vec::from_iter(rows))?)
    }

    fn describe(&self, graph: &Graph, out: &mut impl Write) -> Result<()> {
        let text = match self {
            Self { json: true, .. } => format!("{:#}", model::to_json(graph)),
            Self { all: true, .. } => graph.summary(),
            Self { dot: true, .. } => graph.to_dot(),
            _ => graph.to_string(),
        };
        Ok(writeln!(out, "{}", text.trim_end())?)
    }
}

impl Entry<'_> {
    /// The kind of storage, and the number of stored values.
    fn storage(&self) -> (&'static str, usize) {
        match self.array {
            AnyArray::Sparse(sparse) => (sparse.format().name(), sparse.nnz()),
            dense => ("dense", dense.shape().iter().product()),
        }
    }

    fn spread(&self) -> [Option<Scalar>; 4] {
        let listed =
            |spread: &Spread| [spread.min, spread.max, spread.mean.into(), spread.std.into()];
        self.statistics.finite.as_ref().map_or([None; 4], |spread| listed(spread).map(Some))
    }

    fn to_json(&self) -> Value {
        let [min, max, mean, std] = self.spread().map(|value| match value? {
            Scalar::Int(whole) => serde_json::Number::from_i128(whole),
            other => serde_json::Number::from_f64(other.to_f64()),
        });
        let (storage, stored) = self.storage();
        json!({
            "name": self.name, "dtype": self.array.dtype().name(), "shape": self.array.shape(),
            "storage": storage, "stored": stored, "min": min, "max": max, "mean": mean, "std": std,
            "nan": self.statistics.nan, "inf": self.statistics.infinite,
        })
    }

    fn to_row(&self) -> [String; HEADINGS.len()] {
        let bar = if self.array.dtype().is_complex() { "|" } else { "" };
        let [min, max, mean, std] = self.spread().map(|value| match value {
            Some(Scalar::Int(whole)) => whole.to_string(),
            Some(other) => format!("{bar}{:?}{bar}", to_six_digits(other.to_f64())),
            None => "-".into(),
        });
        let storage = match (self.array, self.storage()) {
            (AnyArray::Sparse(_), (format, stored)) => format!("{format} ({stored})"),
            (_, (dense, _)) => dense.into(),
        };
        let (dtype, shape) =
            (self.array.dtype().to_string(), Tuple(self.array.shape()).to_string());
        let [nan, infinite] =
            [self.statistics.nan, self.statistics.infinite].map(|n| n.to_string());
        [printable(self.name), dtype, shape, storage, min, max, mean, std, nan, infinite]
    }
}

fn to_six_digits(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}

fn write_table(out: &mut impl Write, rows: &[[String; HEADINGS.len()]]) -> io::Result<()> {
    /// One very long name must not pad every row.
    const WIDEST: usize = 80;
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; HEADINGS.len()] = std::array::from_fn(|at| width(at).unwrap_or(0).min(WIDEST));
    rows.iter().try_for_each(|row| {
        let padded = row.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
            if column < FIRST_NUMBER {
                format!("{cell:<width$}")
            } else {
                format!("{cell:>width$}")
            }
        });
        writeln!(out, "{}", Vec::from_iter(padded).join("  "))
    })
}
