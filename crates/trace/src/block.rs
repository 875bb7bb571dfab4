//! A part of a program that a front end traces by itself, and uses when it has learnt the types.

use std::sync::Arc;

use polyad_array::Array;
use polyad_array::raw::{self, Placement};
use polyad_core::primitive::{ArrayOp, ArrayType, DynamicOp};
use polyad_core::{ErrorKind, Result};

use crate::compile::differentiable;
use crate::ir::{Op, Program, Type, Value};
use crate::stack::{bind, with_portability};
use crate::stage::{Staged, stage};
use crate::traced::Traced;

/// A traced function of arrays, with the values of outer traces that it captured.
pub struct Block {
    program: Arc<Program>,
    captured: Vec<Value>,
}

fn arrays(values: Vec<Value>) -> Vec<Array> {
    values.into_iter().map(Value::into_array).collect()
}

impl Block {
    /// Traces `body` on arrays of these `types`, each of which may be marked as not in C order.
    pub fn trace(
        types: Vec<(ArrayType, bool)>,
        body: impl FnOnce(Vec<Array>) -> Result<Vec<Array>>,
    ) -> Result<Self> {
        let trace = |stage: &crate::stage::Stage| {
            let input = |(ty, is_row_major)| {
                Ok(Traced::with_origin(
                    stage.input(Type::Array(ty))?.into_array(),
                    None,
                    is_row_major,
                ))
            };
            Ok(body(types.into_iter().map(input).collect::<Result<_>>()?)?
                .into_iter()
                .map(Value::Array)
                .collect())
        };
        let Staged { program, captured } =
            with_portability(!Placement::current().is_cpu(), || stage("script", trace))?;
        Ok(Self { program: Arc::new(program), captured })
    }

    /// The same function, simplified, for a caller who hands over the inputs that it writes to.
    pub fn into_whole(self) -> Result<Self> {
        let mut program = differentiable(&self.program)?;
        program.owns_inputs = true;
        Ok(Self { program: Arc::new(program), ..self })
    }

    /// Whether it uses a value of an outer trace.
    pub fn has_captures(&self) -> bool {
        !self.captured.is_empty()
    }

    /// Applies its operations to `inputs`, one by one.
    pub fn replay(&self, inputs: Vec<Array>) -> Result<Vec<Array>> {
        self.program
            .replay(self.captured.iter().cloned().chain(inputs.into_iter().map(Value::Array)))
            .map(arrays)
    }

    /// Applies it to `inputs` as one operation.
    pub fn call(&self, inputs: Vec<Array>) -> Result<Vec<Array>> {
        let inputs = self.captured.iter().cloned().chain(inputs.into_iter().map(Value::Array));
        bind("script", &Op::Call(self.program.clone()), inputs.collect()).map(arrays)
    }

    /// What [`explain`](crate::explain) gives, or with `kernels` [`explain_kernels`](crate::explain_kernels).
    pub fn explain(&self, kernels: bool) -> Result<String> {
        let executable = self.program.executable()?;
        Ok(if kernels { format!("{executable:#}") } else { executable.to_string() })
    }
}

/// `array` as a new value of the innermost trace, which must be making a program.
pub fn lifted(array: &Array) -> Result<Array> {
    if array.is_traced() { Ok(array.clone()) } else { crate::stage::lifted(array) }
}

/// Sees that `array` is computed, and so may fail, even if nothing uses it.
pub fn keep(array: &Array) -> Result<()> {
    raw::perform_one("check", ArrayOp::Dynamic(DynamicOp::Keep), vec![array.clone()]).map(drop)
}

/// Makes the program fail here unless a 0-d boolean is true. Each of the 0-d `values` takes the place
/// of a `{}` in the `message`.
pub fn check(
    condition: &Array,
    kind: ErrorKind,
    message: String,
    values: Vec<Array>,
) -> Result<()> {
    let condition = lifted(condition)?;
    keep(&raw::perform_one(
        "check",
        ArrayOp::Require(kind, message),
        [vec![condition.clone(), condition], values].concat(),
    )?)
}
