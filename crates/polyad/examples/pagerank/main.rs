//! Ranks the nodes of a directed graph with PageRank.

use std::{path::PathBuf, time::Instant};

use clap::Parser;
use polyad::sparse::{Format, SparseArray};
use polyad::{Result, TextOptions, prelude::*};

/// Ranks the nodes of a directed graph with PageRank.
#[derive(Parser)]
struct Options {
    /// A text file with a line for each edge: the numbers of its source and its target [default: a
    /// small web of twelve pages]
    file: Option<PathBuf>,
    /// How many of the highest nodes to print
    #[arg(short, default_value_t = 5)]
    n: usize,
}

/// The chance of following an edge, rather than jumping anywhere.
const DAMPING: f64 = 0.85;

/// Each node's share of a random walk's time, by power iteration.
fn pagerank(sources: &Array, targets: &Array, nodes: usize) -> Result<Array> {
    let ones = Array::ones(sources.shape(), DType::F64)?;
    let links = SparseArray::coo(&ones, &[targets, sources], &[nodes, nodes])?;
    let steps = (&links * DAMPING / links.sum(0)?).to_format(Format::Csr)?;
    let mut rank = Array::full(&[nodes], 1.0 / nodes as f64, DType::F64)?;
    loop {
        // The rank that does not follow an edge, such as that of a node with none, is spread
        // evenly.
        let followed = steps.matmul(&rank)?;
        let next = (1.0 - followed.sum(..)?) / nodes + followed;
        let change = (&next - rank).abs()?.sum(..)?.item::<f64>()?;
        if change < 1e-10 {
            return Ok(next);
        }
        rank = next;
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Options { file, n } = Options::parse();
    let integers = TextOptions::new().dtype(DType::I64);
    let edges = match file {
        Some(path) => polyad::loadtxt(path, &integers)?.values,
        None => polyad::loadtxt_from(&include_bytes!("web.txt")[..], &integers)?.values,
    };
    if edges.shape()[1] != 2 || edges.size() == 0 {
        let shape = edges.shape();
        return Err(format!(
            "need lines of two numbers, source and target; the shape is {shape:?}"
        )
        .into());
    }

    let start = Instant::now();
    // The file's numbers may have gaps, so the nodes are numbered afresh.
    let (names, ends) = edges.unique_inverse()?;
    let rank = pagerank(&ends.slice(s![.., 0])?, &ends.slice(s![.., 1])?, names.size())?;
    let (shares, best) = rank.top_k(n.min(names.size()), 0)?;

    println!("{} nodes, {} edges, {:.1?}", names.size(), edges.shape()[0], start.elapsed());
    for (name, share) in names.take(&best, 0)?.to_vec::<i64>()?.iter().zip(shares.to_vec::<f64>()?)
    {
        println!("{name:>12} {share:.8}");
    }
    Ok(())
}
