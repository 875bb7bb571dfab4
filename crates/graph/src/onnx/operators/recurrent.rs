//! Recurrent layers.

use polyad_array::{Array, Index};
use polyad_core::{Result, Tuple, bail};
use polyad_trace::{Scanning, scan_with};

use crate::Value;
use crate::layers::activation::*;
use crate::layers::indexing::iota;
use crate::layers::numeric::{requiring, widened};
use crate::nodes::{Call, Operator, many, outputs};

macro_rules! attributes {
    ($more:literal) => {
        concat!(
            "activation_alpha activation_beta activations clip direction hidden_size layout ",
            $more
        )
    };
}

pub(super) const OPERATORS: &[Operator] = &[
    many("GRU", 6, attributes!("linear_before_reset"), |c| run(c, &GRU)).since(7),
    many("LSTM", 8, attributes!("input_forget"), |c| run(c, &LSTM)).since(7),
    many("RNN", 6, attributes!(""), |c| run(c, &RNN)).since(7),
];

struct Cell {
    gates: usize,
    /// The arrays in its state, of which the first is its output.
    states: usize,
    activations: &'static [&'static str],
    /// Computes the next state from the last state and the input's contribution to the gates.
    step: fn(&Layer, &[Array], &Array) -> Result<Vec<Array>>,
}

const RNN: Cell = Cell { gates: 1, states: 1, activations: &["Tanh"], step: rnn };
const GRU: Cell = Cell { gates: 3, states: 1, activations: &["Sigmoid", "Tanh"], step: gru };
const LSTM: Cell =
    Cell { gates: 4, states: 2, activations: &["Sigmoid", "Tanh", "Tanh"], step: lstm };

/// One direction of a node.
struct Layer<'a> {
    call: &'a Call<'a>,
    /// `(hidden, gates * hidden)`.
    weights: Array,
    bias: Array,
    peepholes: Option<Vec<Array>>,
    activations: &'a [Activation<'a>],
    clip: f64,
}

/// An activation's name, with its `alpha` and `beta`.
type Activation<'a> = (&'a str, f64, f64);

impl Layer<'_> {
    /// Applies activation `number` to a gate's input, after clipping that.
    fn gate(&self, number: usize, x: &Array) -> Result<Array> {
        self.activate(
            number,
            &if self.clip.is_finite() { x.clip(-self.clip, self.clip)? } else { x.clone() },
        )
    }

    fn activate(&self, number: usize, x: &Array) -> Result<Array> {
        let (name, alpha, beta) = self.activations[number];
        match name.to_ascii_lowercase().as_str() {
            "sigmoid" => x.sigmoid(),
            "tanh" => x.tanh(),
            "relu" => relu(x),
            "softsign" => softsign(x),
            "softplus" => softplus(x),
            "affine" => x.multiply(alpha)?.add(beta),
            "leakyrelu" => leaky_relu(x, alpha),
            "thresholdedrelu" => thresholded(x, alpha),
            "scaledtanh" => x.multiply(beta)?.tanh()?.multiply(alpha),
            "hardsigmoid" => hard_sigmoid(x, alpha, beta),
            "elu" => elu(x, alpha, 1.0),
            _ => bail!(Format, "run", "there is no activation {name:?}"),
        }
    }

    /// The state's contribution to the gates.
    fn feedback(&self, hidden: &Array) -> Result<Array> {
        hidden.matmul(&self.weights)?.add(&self.bias)
    }
}

fn rnn(layer: &Layer, state: &[Array], input: &Array) -> Result<Vec<Array>> {
    Ok(vec![layer.gate(0, &input.add(layer.feedback(&state[0])?)?)?])
}

fn gru(layer: &Layer, state: &[Array], input: &Array) -> Result<Vec<Array>> {
    let (hidden, input) = (&state[0], input.split(3, -1)?);
    let (weights, bias) = (layer.weights.split(3, -1)?, layer.bias.split(3, -1)?);
    let feedback = |x: &Array, gate: usize| x.matmul(&weights[gate])?.add(&bias[gate]);
    let update = layer.gate(0, &input[0].add(feedback(hidden, 0)?)?)?;
    let reset = layer.gate(0, &input[1].add(feedback(hidden, 1)?)?)?;
    let recalled = match layer.call.flag("linear_before_reset", false)? {
        true => reset.multiply(feedback(hidden, 2)?)?,
        false => feedback(&reset.multiply(hidden)?, 2)?,
    };
    let proposal = layer.gate(1, &input[2].add(recalled)?)?;
    Ok(vec![update.negative()?.add(1)?.multiply(proposal)?.add(update.multiply(hidden)?)?])
}

/// The gates are in the order input, output, forget, cell.
fn lstm(layer: &Layer, state: &[Array], input: &Array) -> Result<Vec<Array>> {
    let sums = input.add(layer.feedback(&state[0])?)?.split(4, -1)?;
    let gate = |gate: usize, memory: &Array| match &layer.peepholes {
        Some(peepholes) => layer.gate(0, &sums[gate].add(peepholes[gate].multiply(memory)?)?),
        None => layer.gate(0, &sums[gate]),
    };
    let admitted = gate(0, &state[1])?;
    let is_coupled = layer.call.flag("input_forget", false)?;
    let kept = if is_coupled { admitted.negative()?.add(1)? } else { gate(2, &state[1])? };
    let memory = kept.multiply(&state[1])?.add(admitted.multiply(layer.gate(1, &sums[3])?)?)?;
    Ok(vec![gate(1, &memory)?.multiply(layer.activate(2, &memory)?)?, memory])
}

/// The activations of all the directions. Each takes the next `alpha` and `beta` from the
/// attributes only if it uses them.
fn activations<'a>(c: &Call<'a>, cell: &Cell, directions: usize) -> Result<Vec<Activation<'a>>> {
    let mut names = cell.activations.repeat(directions);
    if let Some(given) = c.texts("activations")? {
        if given.len() < names.len() {
            bail!(Format, "run", "it has {} activations, not {}", given.len(), names.len());
        }
        names = given.iter().map(String::as_str).collect();
    }
    let (mut alphas, mut betas) =
        (c.floats("activation_alpha")?.iter(), c.floats("activation_beta")?.iter());
    let with_numbers = |name: &'a str| {
        let (alpha, beta) = match name.to_ascii_lowercase().as_str() {
            "affine" => (Some(1.0), Some(0.0)),
            "scaledtanh" => (Some(1.0), Some(1.0)),
            "hardsigmoid" => (Some(0.2), Some(0.5)),
            "leakyrelu" => (Some(0.01), None),
            "thresholdedrelu" | "elu" => (Some(1.0), None),
            _ => (None, None),
        };
        let next = |given: &mut std::slice::Iter<f32>, default: Option<f32>| {
            default.map_or(0.0, |default| f64::from(*given.next().unwrap_or(&default)))
        };
        (name, next(&mut alphas, alpha), next(&mut betas, beta))
    };
    Ok(names.into_iter().map(with_numbers).collect())
}

fn run(c: &Call, cell: &Cell) -> Result<Vec<Value>> {
    let is_batch_first = c.flag("layout", false)?;
    let swapped = |x: &Array| if is_batch_first { x.swapaxes(0, 1) } else { Ok(x.clone()) };
    let (x, hidden) = (widened(&swapped(c.ranked::<3>(0)?.0)?)?, c.ranked::<3>(2)?.1[2]);
    let ([steps, batch, features], width) =
        ([0, 1, 2].map(|axis| x.shape()[axis]), cell.gates.saturating_mul(hidden));
    let reversals: &[bool] =
        match c.choice("direction", &["forward", "reverse", "bidirectional"])? {
            "forward" => &[false],
            "reverse" => &[true],
            _ => &[false, true],
        };
    if c.positive("hidden_size", hidden as i64)? != hidden {
        bail!(Shape, "run", "`hidden_size` does not fit weights for {hidden} units");
    }
    let activations = activations(c, cell, reversals.len())?;
    let is_running = match c.optional(4)? {
        Some(lengths) => {
            let fit = lengths.greater_equal(0)?.logical_and(lengths.less_equal(steps)?)?;
            let lengths = requiring(lengths, &fit, "a sequence's length is out of range")?;
            Some(iota(steps)?.reshape(&[steps, 1, 1])?.less(lengths.reshape(&[batch, 1])?)?)
        }
        None => None,
    };

    let mut results = vec![Vec::new(); 1 + cell.states];
    for (direction, &is_reversed) in reversals.iter().enumerate() {
        // This direction's part of an input, which is zeros if that is left out.
        let part = |at: usize, shape: &[usize]| {
            let Some(all) = c.optional(at)? else { return Array::zeros(shape, x.dtype()) };
            let all = if matches!(at, 5 | 6) { swapped(all)? } else { all.clone() };
            let needed = [&[reversals.len()], shape].concat();
            if all.shape() != needed {
                bail!(
                    Shape,
                    "run",
                    "input {at} has shape {}, not {}",
                    Tuple(all.shape()),
                    Tuple(&needed)
                );
            }
            widened(&all.slice(&[Index::from(direction)])?)
        };
        let bias = part(3, &[width.saturating_mul(2)])?.split(2, 0)?;
        let layer = Layer {
            call: c,
            weights: part(2, &[width, hidden])?.t(),
            bias: bias[1].clone(),
            peepholes: c.optional(7)?.map(|_| part(7, &[3 * hidden])?.split(3, 0)).transpose()?,
            activations: &activations[direction * cell.activations.len()..],
            clip: c.float("clip", f64::INFINITY)?,
        };
        c.array(1)?;
        let inputs = x.matmul(&part(1, &[width, features])?.t())?.add(&bias[0])?;
        let start =
            (0..cell.states).map(|at| part(5 + at, &[batch, hidden])).collect::<Result<_>>()?;
        let step = |state: Vec<Array>, (input, is_running): &(Array, Option<Array>)| {
            let next = (cell.step)(&layer, &state, input)?;
            let Some(is_running) = is_running else { return Ok((next.clone(), next[0].clone())) };
            let held = next.iter().zip(&state).map(|(new, old)| is_running.select(new, old));
            Ok((held.collect::<Result<_>>()?, is_running.select(&next[0], 0)?))
        };
        let how = Scanning::new().reverse(is_reversed);
        let (mut state, all) = scan_with(step, start, &(inputs, is_running.clone()), how)?;
        // A sequence of no steps has no last output, and onnxruntime gives zeros for it.
        if let Some(is_running) = &is_running {
            let has_run = is_running.any(0)?;
            state = state.iter().map(|last| has_run.select(last, 0)).collect::<Result<_>>()?;
        }
        results
            .iter_mut()
            .zip([all].into_iter().chain(state))
            .for_each(|(parts, part)| parts.push(part));
    }
    let joined = |(at, parts): (usize, &Vec<Array>)| {
        let whole = match (at, is_batch_first) {
            (0, true) => Array::stack(parts, 1)?.moveaxis(2, 0)?,
            (0, false) | (_, true) => Array::stack(parts, 1)?,
            (_, false) => Array::stack(parts, 0)?,
        };
        whole.astype(c.array(0)?.dtype())
    };
    outputs(results.iter().enumerate().map(joined).collect::<Result<Vec<_>>>()?)
}
