//! Attention, and rotary positions.

use polyad_array::{Array, PadMode, keep};
use polyad_core::{DType, Result, Tuple, bail};
use polyad_trace::scan;

use super::dtype;
use crate::Value;
use crate::layers::indexing::{along, iota, pad, slice_along};
use crate::layers::numeric::{extreme, precisely, widened};
use crate::nodes::{Call, Operator, many, one, outputs};

const ATTENDING: &str = "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode \
                         right_window_size scale softcap softmax_precision";
// `chunk_size` is only a hint of how to compute, and is ignored.
const LINEAR: &str = "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads";

pub(super) const OPERATORS: &[Operator] = &[
    many("Attention", 7, ATTENDING, attention),
    many("LinearAttention", 6, LINEAR, linear_attention),
    one("RotaryEmbedding", 4, "interleaved num_heads rotary_embedding_dim", rotary),
];

/// Splits the last axis into `heads` heads.
fn split_heads(x: &Array, heads: usize) -> Result<Array> {
    let &[batch, steps, width] = x.shape() else {
        bail!(Shape, "run", "shape {} is not (batch, steps, features)", Tuple(x.shape()));
    };
    x.reshape(&[batch, steps, heads, width / heads])
}

/// The reverse of [`split_heads`].
fn merge_heads(x: &Array) -> Result<Array> {
    x.reshape(&[x.shape()[0], x.shape()[1], x.shape()[2] * x.shape()[3]])
}

/// An input as `(batch, heads, steps, features)`. If it has three axes, an attribute counts the heads.
fn by_heads(c: &Call, at: usize, heads: &str) -> Result<Array> {
    match c.array(at)? {
        x if x.ndim() == 4 => Ok(x.clone()),
        x => split_heads(x, c.positive(heads, None)?)?.swapaxes(1, 2),
    }
}

/// The reverse of [`by_heads`], for a result in the form of the first input.
fn as_first_input(c: &Call, x: Array) -> Result<Array> {
    if c.array(0)?.ndim() == 4 { Ok(x) } else { merge_heads(&x.swapaxes(1, 2)?) }
}

/// Repeats each head along `axis` for the group that shares it, so that there are `heads` in all.
fn shared(x: &Array, heads: usize, axis: usize) -> Result<Array> {
    match x.shape()[axis] {
        own if own == heads => Ok(x.clone()),
        own if own > 0 && heads.is_multiple_of(own) => x.repeat(heads / own, axis as isize),
        own => bail!(Shape, "run", "{heads} heads cannot share {own} evenly"),
    }
}

/// What the masks add to the scores of `queries` for `keys`, if there are any.
fn bias(c: &Call, [queries, keys]: [usize; 2], dtype: DType) -> Result<Option<Array>> {
    let (never, zero) = (extreme(dtype, true)?, Array::zeros(&[], dtype)?);
    let mut bias = None;
    if let Some(mask) = c.optional(3)? {
        let mask = if mask.dtype() == DType::Bool {
            mask.select(&zero, &never)?
        } else {
            mask.astype(dtype)?
        };
        let mask = mask.with_rank(4)?;
        // If a mask has too few keys, version 24 pads it, whereas version 23 broadcasts it.
        let covered = if c.node.version < 24 { keys } else { mask.shape()[mask.ndim() - 1] };
        let missing = keys.saturating_sub(covered) as i64;
        bias = Some(pad(
            &mask,
            &[[0; 2], [0; 2], [0; 2], [0, missing]],
            PadMode::Constant,
            Some(&never),
        )?);
    }
    let lengths = c.optional(6)?.map(|lengths| along(lengths, 0, 4)).transpose()?;
    let first_query = match (c.optional(4)?, &lengths) {
        (Some(_), _) => Array::scalar(c.ranked::<4>(4)?.1[2] as i64),
        (None, Some(lengths)) => lengths.subtract(queries)?,
        (None, None) => Array::scalar(0_i64),
    };
    let lead = iota(keys)?.subtract(iota(queries)?.expand_dims(1)?.add(first_query)?)?;
    let (left, right) = (c.int("left_window_size", -1)?, c.int("right_window_size", -1)?);
    let rules = [
        c.flag("is_causal", false)?.then(|| lead.less_equal(0)),
        (left >= 0).then(|| lead.greater_equal(-left)),
        (right >= 0).then(|| lead.less_equal(right)),
        lengths.map(|lengths| iota(keys)?.less(lengths)),
    ];
    for is_seen in rules.into_iter().flatten() {
        bias = Some(is_seen?.select(bias.as_ref().unwrap_or(&zero), &never)?);
    }
    Ok(bias)
}

fn attention(c: &Call) -> Result<Vec<Value>> {
    let cached = |at, past| {
        let new = by_heads(c, at, "kv_num_heads")?;
        c.optional(past)?.map_or(Ok(new.clone()), |past| Array::concat(&[past, &new], 2))
    };
    let (queries, keys, values) = (by_heads(c, 0, "q_num_heads")?, cached(1, 4)?, cached(2, 5)?);
    let (result, [heads, steps, features]) =
        (queries.dtype(), [1, 2, 3].map(|axis| queries.shape()[axis]));
    let scaled =
        widened(&queries)?.multiply(c.float("scale", (features as f64).sqrt().recip())?)?;
    let products = scaled.matmul(&shared(&keys, heads, 1)?.matrix_transpose()?)?;
    let capped = match c.float("softcap", 0.0)? {
        cap if cap > 0.0 => products.divide(cap)?.tanh()?.multiply(cap)?,
        _ => products.clone(),
    };
    let wide = capped.dtype().promote(dtype(c, "softmax_precision", DType::F32)?);
    let (scores, weights) = match bias(c, [steps, keys.shape()[2]], capped.dtype())? {
        None => (capped.clone(), capped.astype(wide)?.softmax(-1)?),
        Some(bias) => {
            // A query that sees no key gives zeros.
            let sees = bias.not_equal(f64::NEG_INFINITY)?.any(keep(-1))?;
            let scores = capped.add(bias.broadcast_to(capped.shape())?)?;
            let weights = sees.select(sees.select(&scores, 0)?.astype(wide)?.softmax(-1)?, 0)?;
            (scores, weights)
        }
    };
    let mixed = weights.astype(capped.dtype())?.matmul(&shared(&values, heads, 1)?)?;
    let stages = [products, capped, scores, weights];
    let Some(shown) = stages.get(c.int("qk_matmul_output_mode", 0)? as usize) else {
        bail!(Format, "run", "`qk_matmul_output_mode` is not from 0 to 3");
    };
    outputs([as_first_input(c, mixed.astype(result)?)?, keys, values, shown.astype(result)?])
}

fn linear_attention(c: &Call) -> Result<Vec<Value>> {
    let key_heads = c.positive("kv_num_heads", None)?;
    let heads =
        if c.int("v_num_heads", 0)? == 0 { key_heads } else { c.positive("v_num_heads", None)? };
    // Each input as `(steps, batch, heads, features)`.
    let input = |at, own| split_heads(&widened(c.array(at)?)?, own)?.swapaxes(0, 1);
    let queries = input(0, c.positive("q_num_heads", None)?)?;
    let queries = shared(&queries, queries.shape()[2].max(heads), 2)?;
    let (keys, values) = (shared(&input(1, key_heads)?, heads, 2)?, input(2, heads)?);
    let rule = c.choice("update_rule", &["gated_delta", "gated", "delta", "linear"])?;
    let decay = rule.starts_with("gated").then(|| input(4, heads)?.exp()).transpose()?;
    let rate =
        rule.ends_with("delta").then(|| input(5, c.ranked::<3>(5)?.1[2].max(1))).transpose()?;
    let shape = [keys.shape()[1], heads, keys.shape()[3], values.shape()[3]];
    let scale = Some(c.float("scale", 0.0)?).filter(|&scale| scale != 0.0);
    let scale = scale.unwrap_or((shape[2] as f64).sqrt().recip());
    let start = c
        .optional(3)?
        .map_or(Array::zeros(&shape, keys.dtype()), |past| widened(past)?.reshape(&shape))?;

    type Items = ([Array; 3], [Option<Array>; 2]);
    let step = |state: Array, ([query, key, value], [decay, rate]): &Items| {
        let state =
            decay.iter().try_fold(state, |state, decay| state.multiply(decay.expand_dims(-1)?))?;
        let recalled =
            |state: &Array, probe: &Array| probe.expand_dims(-2)?.matmul(state)?.squeeze(-2);
        let news = match rate {
            Some(rate) => value.subtract(recalled(&state, key)?)?.multiply(rate)?,
            None => value.clone(),
        };
        let state = state.add(key.expand_dims(-1)?.multiply(news.expand_dims(-2)?)?)?;
        let output = recalled(&shared(&state, query.shape()[1], 1)?, query)?.multiply(scale)?;
        Ok((state.clone(), (output, c.wants(2).then_some(state))))
    };
    let (state, (mixed, states)) = scan(step, start, &([queries, keys, values], [decay, rate]))?;
    let (result, kept) = (c.array(0)?.dtype(), c.optional(3)?.unwrap_or(c.array(0)?).dtype());
    let states = states.map(|states| states.swapaxes(0, 1)?.astype(kept)).transpose()?;
    outputs(
        [merge_heads(&mixed.swapaxes(0, 1)?)?.astype(result)?, state.astype(kept)?]
            .into_iter()
            .chain(states),
    )
}

fn rotary(c: &Call) -> Result<Array> {
    let x = by_heads(c, 0, "num_heads")?;
    let turned = match c.int("rotary_embedding_dim", 0)? {
        0 => x.shape()[3],
        _ => c.positive("rotary_embedding_dim", None)?,
    };
    let angles = |at| {
        let each =
            c.optional(3)?.map_or(Ok(c.array(at)?.clone()), |ids| c.array(at)?.take(ids, 0))?;
        each.broadcast_to(&[x.shape()[0], x.shape()[2], turned / 2])?.expand_dims(1)
    };
    let (cos, sin, is_interleaved) = (angles(1)?, angles(2)?, c.flag("interleaved", false)?);
    let (pairs, axis) = if is_interleaved { ([turned / 2, 2], -1) } else { ([2, turned / 2], -2) };
    let rotated = precisely(&x, |x| {
        let front = slice_along(x, 3, ..turned)?;
        let parts = front.reshape(&[&x.shape()[..3], &pairs].concat())?.unstack(axis)?;
        let real = cos.multiply(&parts[0])?.subtract(sin.multiply(&parts[1])?)?;
        let imaginary = sin.multiply(&parts[0])?.add(cos.multiply(&parts[1])?)?;
        let front = Array::stack(&[real, imaginary], axis)?.reshape(front.shape())?;
        Array::concat(&[front, slice_along(x, 3, turned..)?], 3)
    })?;
    as_first_input(c, rotated)
}
