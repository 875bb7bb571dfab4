//! Operators that draw random numbers.

use polyad_array::Array;
use polyad_core::{DType, Result};
use polyad_trace::cond;

use super::dtype;
use crate::Value;
use crate::layers::numeric::precisely;
use crate::layers::random::{normal, uniform};
use crate::nodes::{Call, Operator, many, one, outputs};

pub(super) const OPERATORS: &[Operator] = &[
    one("Bernoulli", 1, "dtype seed", |c| {
        let chances = c.array(0)?;
        let draws = uniform(c, seed(c)?, chances.shape(), DType::F64)?;
        draws.less(chances)?.astype(dtype(c, "dtype", chances.dtype())?)
    })
    .with_state(),
    many("Dropout", 3, "ratio seed", dropout).since(7).with_state(),
    one("Multinomial", 1, "dtype sample_size seed", multinomial).with_state(),
    one("RandomNormal RandomNormalLike", 1, "dtype mean scale seed shape", |c| {
        let (shape, dtype) = result_type(c)?;
        let (mean, scale) = (c.float("mean", 0.0)?, c.float("scale", 1.0)?);
        precisely(&normal(c, seed(c)?, &shape, dtype)?, |x| x.multiply(scale)?.add(mean))
    })
    .with_state(),
    one("RandomUniform RandomUniformLike", 1, "dtype high low seed shape", |c| {
        let (shape, dtype) = result_type(c)?;
        let (low, high) = (c.float("low", 0.0)?, c.float("high", 1.0)?);
        precisely(&uniform(c, seed(c)?, &shape, dtype)?, |x| x.multiply(high - low)?.add(low))
    })
    .with_state(),
];

/// The seed, which is an integer for `Dropout` and a float for the others.
fn seed(c: &Call) -> Result<Option<u64>> {
    let bits = |_| match c.optional_int("seed") {
        Ok(Some(whole)) => Ok(whole as u64),
        _ => c.float("seed", 0.0).map(f64::to_bits),
    };
    c.attribute("seed").map(bits).transpose()
}

fn result_type(c: &Call) -> Result<(Vec<usize>, DType)> {
    if let Some(like) = c.optional(0)? {
        return Ok((like.shape().into(), dtype(c, "dtype", like.dtype())?));
    }
    let rank = c.required("shape", c.ints("shape")?)?.len();
    Ok((c.lengths("shape", rank, Some(0))?, dtype(c, "dtype", DType::F32)?))
}

fn multinomial(c: &Call) -> Result<Array> {
    let (scores, [batch, _]) = c.ranked(0)?;
    let bounds = scores.astype(DType::F64)?.softmax(1)?.cumulative_sum(1)?.expand_dims(1)?;
    let draws = uniform(c, seed(c)?, &[batch, c.positive("sample_size", 1)?, 1], DType::F64)?;
    // The last bound may have rounded to just below one.
    let draws = draws.multiply(bounds.take(&Array::from(vec![-1_i64]), 2)?)?;
    bounds.less_equal(draws)?.sum(2)?.astype(dtype(c, "dtype", DType::I32)?)
}

fn dropout(c: &Call) -> Result<Vec<Value>> {
    let x = c.array(0)?;
    let kept = || Ok((x.clone(), Array::scalar(true).broadcast_to(x.shape())?));
    let dropped = || {
        let ratio = c.optional(1)?.map_or(Ok(Array::scalar(0.5_f32)), |_| c.scalar(1))?;
        let mask = uniform(c, seed(c)?, x.shape(), DType::F32)?.greater_equal(&ratio)?;
        let share = ratio.astype(DType::F64)?.negative()?.add(1)?;
        Ok((precisely(x, |x| x.multiply(&mask)?.divide(share.astype(x.dtype())?))?, mask))
    };
    let (y, mask) = c.optional(2)?.map_or_else(kept, |_| cond(&c.scalar(2)?, dropped, kept))?;
    outputs([y, if c.node.version < 10 { mask.astype(x.dtype())? } else { mask }])
}
