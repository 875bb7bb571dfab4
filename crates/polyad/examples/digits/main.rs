//! Standardises a table, finds its principal components and clusters its rows with k-means.

use std::{path::PathBuf, time::Instant};

use clap::Parser;
use polyad::{Result, linalg, prelude::*};

/// Standardises a table, finds its principal components and clusters its rows with k-means.
#[derive(Parser)]
struct Options {
    /// A CSV or .npy table with a row for each point [default: the UCI handwritten digits]
    file: Option<PathBuf>,
    /// The number of clusters
    #[arg(short, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    k: u32,
    /// Saves the centres, in the table's own units, to this .npy or .csv file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

/// Lloyd's algorithm from evenly spaced rows. Gives the centres and how many rows each has.
fn k_means(x: &Array, k: usize) -> Result<(Array, Array)> {
    let clusters = Array::arange(0, k, 1, DType::I64)?.expand_dims(1)?;
    let mut centres = x.slice(s![..;x.shape()[0] / k])?.slice(s![..k])?;
    let mut sizes = clusters.zeros_like()?;
    for _ in 0..300 {
        // |x - c|² without |x|², which is the same for every centre.
        let distances = centres.square()?.sum(keep(1))? - 2.0 * centres.matmul(&x.t())?;
        let members = distances.argmin(0)?.equal(&clusters)?;
        sizes = members.sum(keep(1))?;
        // An empty cluster stays where it is.
        let moved = sizes.greater(0)?.select(members.matmul(x)? / &sizes, &centres)?;
        if moved == centres {
            break;
        }
        centres = moved;
    }
    Ok((centres, sizes))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Options { file, k, save } = Options::parse();
    let digits = || polyad::load_from(&include_bytes!("digits.csv")[..]);
    let table = file.map_or_else(digits, polyad::load)?.astype(DType::F64)?;
    let (shape, k) = (table.shape(), k as usize);
    if shape.len() != 2 || shape[0] < k || !table.isfinite()?.all(..)?.item::<bool>()? {
        return Err(
            format!("need {k} or more rows of finite numbers; the shape is {shape:?}").into()
        );
    }

    let start = Instant::now();
    // Rounding can give a constant column a tiny spread, so such columns are found by their range.
    let (mean, varies) = (table.mean(0)?, table.max(0)?.greater(table.min(0)?)?);
    let spread = varies.select(table.std(0)?, 1)?;
    let x = (&table - &mean) / &spread;
    let variances = linalg::eigvalsh(&x.t().matmul(&x)?)?.flip(0)?;
    let explained = 100.0 * variances.slice(s![..5])? / variances.sum(..)?;
    let (centres, sizes) = k_means(&x, k)?;
    let time = start.elapsed();

    println!("table:   {} rows, {} columns", shape[0], shape[1]);
    println!("pca:     {:.2?} % of the variance", explained.to_vec::<f64>()?);
    println!("sizes:   {:?}", sizes.to_vec::<i64>()?);
    println!("time:    {time:.1?}");
    println!("vectors: {}", polyad::simd_level());
    Ok(save.map_or(Ok(()), |path| polyad::save(path, &(centres * spread + mean)))?)
}
