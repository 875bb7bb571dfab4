//! Computing a function again in the backward pass, in place of keeping its intermediate values.

use std::sync::Arc;

use polyad_array::raw::Scope;
use polyad_core::primitive::ArrayOp;
use polyad_core::{Result, bail};

use super::tape::Recording;
use crate::draw::differentiated_draw;
use crate::ir::{Custom, Forward, Op, Program, Value};
use crate::jit::Compiled;
use crate::stack::{bind, bind_one, with_innermost};
use crate::tree::{Flat, Tree};

const NAME: &str = "checkpoint";

/// `function`, whose intermediate values are computed again in the backward pass, and not kept.
///
/// A derivative then holds only its arguments, its captures and its random draws. Under a transform it
/// is traced as [`jit`](crate::jit) would trace it.
///
/// ```
/// # use polyad::{checkpoint, grad, prelude::*};
/// let layer = checkpoint(|x: &Array| x.square()?.add(1)?.square());
/// let slope = grad(|x| layer(&layer(x)?));
/// assert_eq!(slope(&Array::scalar(1.0))?.item::<f64>()?, 2176.0);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "remat")]
pub fn checkpoint<X: Tree, Y: Tree>(
    function: impl Fn(&X) -> Result<Y>,
) -> impl Fn(&X) -> Result<Y> {
    move |argument| {
        if Scope::current() == Scope::Eager {
            return function(argument);
        }
        let flat = Flat::of(argument);
        let (traced, captured) = Compiled::new(&function, argument, &flat)?;
        let op = Op::Custom(Arc::new(Checkpoint::new(traced.program.clone())?));
        traced.returned(bind(NAME, &op, [captured, flat.values()].concat())?)
    }
}

struct Checkpoint {
    program: Arc<Program>,
    /// The same, with its draws as further outputs.
    drawing: Arc<Program>,
    /// The same, with its draws as further inputs.
    again: Arc<Program>,
    /// The number of the function's own outputs.
    count: usize,
}

impl Checkpoint {
    fn new(program: Arc<Program>) -> Result<Self> {
        let (draws, others): (Vec<_>, _) =
            program.equations.iter().cloned().partition(|equation| equation.op.draws());
        if draws.iter().any(|equation| !matches!(equation.op, Op::Eager(_))) {
            bail!(
                Trace, NAME, "the function draws random numbers within a loop, a branch, a \
                `custom_vjp` function or another checkpoint"; "draw outside that and pass the numbers in, \
                or put `checkpoint` around the loop's body"
            );
        }
        let drawn = Vec::from_iter(draws.iter().flat_map(|draw| draw.outputs.clone()));
        let parameters = Vec::from_iter(draws.iter().flat_map(|draw| draw.inputs.clone()));
        let Program { inputs, equations, outputs, .. } = &*program;
        let drawing =
            program.with(inputs.clone(), equations.clone(), [outputs, &drawn[..]].concat());
        // It also gives the draws' parameters, to see whether any is being differentiated.
        let again = program.with(
            [inputs, &drawn[..]].concat(),
            others,
            [outputs, &parameters[..]].concat(),
        );
        Ok(Self {
            count: outputs.len(),
            drawing: Arc::new(drawing),
            again: Arc::new(again),
            program,
        })
    }
}

impl Custom for Checkpoint {
    fn call(&self, inputs: Vec<Value>) -> Result<Vec<Value>> {
        self.program.replay(inputs)
    }

    fn forward(&self, inputs: Vec<Value>, active: &[bool]) -> Result<Forward> {
        let mut outputs = self.drawing.replay(inputs.iter().cloned())?;
        let residuals = [inputs, outputs.split_off(self.count)].concat();
        let (again, count, mut active) = (self.again.clone(), self.count, active.to_vec());
        let arity = active.len();
        active.resize(residuals.len(), false);
        let backward = move |saved: Vec<Value>, cotangents: Vec<Value>| {
            // Otherwise the compiler would see the same work twice, and keep the first results.
            let hidden = |value: Value| match value.is_list() {
                true => Ok(value),
                false => bind_one(NAME, Op::Array(ArrayOp::Barrier), vec![value]),
            };
            let inputs = saved.into_iter().map(hidden).collect::<Result<_>>()?;
            let (recording, _) = Recording::of(NAME, inputs, &active, None, |inputs| {
                let mut outputs = again.replay(inputs)?;
                let tape = with_innermost(|level, _| level);
                let is_taped = |value: &Value| value.traced().is_some_and(|own| own.level == tape);
                if outputs.split_off(count).iter().any(is_taped) {
                    return Err(differentiated_draw(NAME));
                }
                Ok(outputs)
            })?;
            let terms = recording.pull(cotangents.into_iter().map(Some).collect())?;
            Ok(terms.into_iter().take(arity).collect())
        };
        Ok(Forward { outputs, residuals, backward: Arc::new(backward) })
    }

    fn program(&self) -> Option<&Arc<Program>> {
        Some(&self.program)
    }
}
