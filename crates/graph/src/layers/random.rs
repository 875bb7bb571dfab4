//! Standard draws from a node's own stream, which goes on from one run to the next.

use polyad_array::Array;
use polyad_array::random::{BitGenerator, Generator, default_rng};
use polyad_core::{DType, Kind, Result, bail};
use polyad_trace::SharedGenerator;
use polyad_trace::raw::locked_generator;

use crate::nodes::Call;

type Method = fn(&mut Generator, &[usize], DType) -> Result<Array>;

/// Draws in at least single precision.
fn drawn(
    c: &Call,
    seed: Option<u64>,
    method: Method,
    shape: &[usize],
    dtype: DType,
) -> Result<Array> {
    if dtype.kind() != Kind::Float {
        bail!(DType, "run", "it draws floats, not {dtype}");
    }
    // The stream belongs to the model, even if a compiled function is the first to use it.
    let stream = c.node.generator.get_or_init(|| {
        let stream = SharedGenerator::unseeded(BitGenerator::Pcg64);
        seed.into_iter().for_each(|seed| locked_generator(&stream).reset(default_rng(seed)));
        stream
    });
    let shape = shape.to_vec();
    stream.draw(move |generator| method(generator, &shape, dtype.promote(DType::F32)))
}

pub(crate) fn normal(c: &Call, seed: Option<u64>, shape: &[usize], dtype: DType) -> Result<Array> {
    drawn(c, seed, Generator::standard_normal, shape, dtype)?.astype(dtype)
}

/// Numbers from 0 up to but not including 1.
pub(crate) fn uniform(c: &Call, seed: Option<u64>, shape: &[usize], dtype: DType) -> Result<Array> {
    let draws = drawn(c, seed, Generator::random, shape, dtype)?;
    match dtype.float_info().filter(|_| draws.dtype() != dtype) {
        // Rounding to the nearest could give 1.
        Some(info) => draws.divide(info.eps)?.floor()?.multiply(info.eps)?.astype(dtype),
        None => Ok(draws),
    }
}
