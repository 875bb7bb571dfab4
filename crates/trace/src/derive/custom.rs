//! Functions with a custom derivative.

use std::sync::{Arc, Mutex, PoisonError};

use polyad_core::{Result, bail};

use super::pullback::seeds;
use crate::ir::{Custom, Forward, Op, Program, Value};
use crate::snapshot::snapshot;
use crate::stack::{bind, check_open};
use crate::stage::stage;
use crate::tree::{Flat, Tree, rebuild};

/// `function`, with a derivative of your own: for stability, for speed, or where it has none.
///
/// When it is differentiated, `forward` is called in its place, and also gives residuals. From those
/// and the result's cotangent, `backward` gives the argument's. The three must not capture values
/// that are being differentiated.
///
/// ```
/// # use polyad::{custom_vjp, grad, prelude::*};
/// let clip_gradient = custom_vjp(
///     |x: &Array| Ok(x.clone()),
///     |x| Ok((x.clone(), ())),
///     |(), cotangent| cotangent.clip(-1, 1),
/// );
/// let slope = grad(|x| clip_gradient(x)?.multiply(100));
/// assert_eq!(slope(&Array::scalar(3.0))?.item::<f64>()?, 1.0);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "custom_gradient")]
pub fn custom_vjp<X, Y, R>(
    function: impl Fn(&X) -> Result<Y> + Send + Sync + 'static,
    forward: impl Fn(&X) -> Result<(Y, R)> + Send + Sync + 'static,
    backward: impl Fn(&R, &Y) -> Result<X> + Send + Sync + 'static,
) -> impl Fn(&X) -> Result<Y> + Clone + Send + Sync
where
    X: Tree + Send + Sync + 'static,
    Y: Tree + Send + Sync + 'static,
    R: Tree + Send + Sync + 'static,
{
    let functions = Arc::new(Functions {
        function: Box::new(function),
        forward: Box::new(forward),
        backward: Box::new(backward),
    });
    move |argument| {
        let inputs = Flat::of(argument);
        let values = inputs.values();
        let call = Arc::new(Call {
            functions: functions.clone(),
            argument: argument.clone(),
            inputs,
            result: Mutex::new(None),
        });
        let values = bind(NAME, &Op::Custom(call.clone()), values)?;
        let result = call.result.lock().unwrap_or_else(PoisonError::into_inner).take();
        let (result, outputs) = result.expect("one of the functions has been called");
        rebuild(&result, outputs.with_values(values))
    }
}

const NAME: &str = "custom_vjp";

type Function<X, Y> = Box<dyn Fn(&X) -> Result<Y> + Send + Sync>;

struct Functions<X, Y, R> {
    function: Function<X, Y>,
    forward: Function<X, (Y, R)>,
    #[expect(clippy::type_complexity, reason = "a name would hide the signature")]
    backward: Box<dyn Fn(&R, &Y) -> Result<X> + Send + Sync>,
}

/// One call of a custom function. Its trees say how the flat values are nested.
struct Call<X, Y, R> {
    functions: Arc<Functions<X, Y, R>>,
    argument: X,
    inputs: Flat,
    result: Mutex<Option<(Y, Flat)>>,
}

/// The values of what one of the user's functions returned, safe from later writes.
fn kept(flat: &Flat) -> Result<Vec<Value>> {
    let keep = |value: Value| {
        check_open(NAME, &value)?;
        if let Value::Array(array) = value { snapshot(array).map(Value::Array) } else { Ok(value) }
    };
    flat.values().into_iter().map(keep).collect()
}

impl<X: Tree, Y: Tree, R> Call<X, Y, R> {
    fn argument_of(&self, inputs: Vec<Value>) -> Result<X> {
        rebuild(&self.argument, self.inputs.with_values(inputs))
    }

    fn note(&self, result: &Y) -> Flat {
        let flat = Flat::of(result);
        *self.result.lock().unwrap_or_else(PoisonError::into_inner) =
            Some((result.clone(), flat.clone()));
        flat
    }
}

impl<X, Y, R> Custom for Call<X, Y, R>
where
    X: Tree + Send + Sync + 'static,
    Y: Tree + Send + Sync + 'static,
    R: Tree + Send + Sync + 'static,
{
    fn call(&self, inputs: Vec<Value>) -> Result<Vec<Value>> {
        Ok(self.note(&(self.functions.function)(&self.argument_of(inputs)?)?).values())
    }

    fn forward(&self, inputs: Vec<Value>, _: &[bool]) -> Result<Forward> {
        let (result, residual) = (self.functions.forward)(&self.argument_of(inputs)?)?;
        let (outputs, residuals) = (self.note(&result), Flat::of(&residual));
        let (functions, inputs) = (self.functions.clone(), self.inputs.clone());
        Ok(Forward {
            outputs: kept(&outputs)?,
            residuals: kept(&residuals)?,
            backward: Arc::new(move |saved, cotangents| {
                let residual = rebuild(&residual, residuals.with_values(saved))?;
                let given = (functions.backward)(
                    &residual,
                    &rebuild(&result, outputs.with_values(cotangents))?,
                )?;
                seeds(NAME, &inputs, &given, ["the argument", "what the backward function returns"])
            }),
        })
    }
}

/// A custom function that was staged to a program. That takes its captures after its own inputs.
struct StagedCustom {
    inner: Arc<dyn Custom>,
    program: Arc<Program>,
    arity: usize,
}

/// Stages `custom` for values like `inputs`. Also returns its captures, which become extra inputs.
pub(crate) fn staged(
    custom: &Arc<dyn Custom>,
    inputs: &[Value],
) -> Result<(Arc<dyn Custom>, Vec<Value>)> {
    let mut staged = stage(NAME, |stage| custom.call(stage.inputs(inputs.iter().map(Value::ty))?))?;
    staged.program.inputs.rotate_left(staged.captured.len());
    let program = Arc::new(staged.program);
    Ok((
        Arc::new(StagedCustom { inner: custom.clone(), program, arity: inputs.len() }),
        staged.captured,
    ))
}

impl Custom for StagedCustom {
    fn call(&self, inputs: Vec<Value>) -> Result<Vec<Value>> {
        self.program.replay(inputs)
    }

    fn forward(&self, mut inputs: Vec<Value>, active: &[bool]) -> Result<Forward> {
        inputs.truncate(self.arity);
        let forward = self.inner.forward(inputs, &active[..self.arity])?;
        if !forward.outputs.iter().map(Value::ty).eq(self.program.output_types()) {
            bail!(DType, NAME, "the forward function's result is unlike the function's own"; "give both the same dtypes and shapes");
        }
        Ok(forward)
    }

    fn program(&self) -> Option<&Arc<Program>> {
        Some(&self.program)
    }
}
