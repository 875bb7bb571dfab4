//! A function that is traced once and kept, so that its program can be read as well as run.

use std::sync::Arc;

use polyad_array::Array;
use polyad_core::primitive::ArrayType;
use polyad_core::{DType, Result, bail};

use crate::compile::{inputs_needed, tidied};
use crate::ir::{Op, Program, Value};
use crate::jit::Compiled;
use crate::outline::Join;
use crate::stack::{bind, with_portability};
use crate::traced::{Kind, Traced};
use crate::tree::{Flat, Role, Tree};

/// A function of arrays whose dtypes and shapes are fixed.
pub struct Captured<Y> {
    /// The program as traced. Simplifying drops operations that only derivatives need.
    compiled: Compiled<Y>,
    tidied: Arc<Program>,
}

/// What is known of one of a program's outputs.
pub enum Outcome<'a> {
    /// An array.
    Array(&'a ArrayType),
    /// A list.
    List {
        /// The dtype of its elements.
        dtype: DType,
        /// The shape of its elements, if they all have the same.
        shape: Option<&'a [usize]>,
        /// How it becomes an array, if it stands for one.
        join: Option<Join>,
    },
}

impl<Y: Tree> Captured<Y> {
    /// Traces `function` on arrays like the `examples`.
    pub fn new(
        operation: &'static str,
        function: impl FnOnce(&Vec<Array>) -> Result<Y>,
        examples: Vec<Array>,
    ) -> Result<Self> {
        let (compiled, outer) =
            with_portability(true, || Compiled::new(function, &examples, &Flat::of(&examples)))?;
        if !outer.is_empty() {
            bail!(
                Trace, operation, "the function uses a value that an outer transform is tracing";
                "make that value one of the inputs"
            );
        }
        if compiled.program.draws() {
            bail!(Trace, operation, "the function draws random numbers"; "make them one of the inputs");
        }
        if compiled.program.is_dynamic() {
            bail!(
                Trace, operation, "the function is scripted, or makes an array whose length depends on its inputs' values";
                "keep the shapes fixed with `where`, and write loops with `while_loop`"
            );
        }
        Ok(Self { tidied: Arc::new(tidied(&compiled.program)?), compiled })
    }

    /// What the function gives for `arguments`, which have the examples' types.
    pub fn call(&self, operation: &'static str, arguments: Vec<Array>) -> Result<Y> {
        let arguments = arguments.into_iter().map(Value::Array).collect();
        let call = Op::Call(self.compiled.program.clone());
        self.compiled.returned(bind(operation, &call, arguments)?)
    }

    /// The program, simplified. It holds no call and no custom function.
    pub fn program(&self) -> &Program {
        &self.tidied
    }

    /// The program as it was traced.
    pub fn original(&self) -> &Program {
        &self.compiled.program
    }

    /// Which arguments are needed for the values or the derivatives of the `wanted` outputs.
    pub fn arguments_needed(&self, wanted: &[bool]) -> Vec<bool> {
        inputs_needed(&self.compiled.program, wanted)
    }

    /// One for each output of the program.
    pub fn outcomes(&self) -> impl Iterator<Item = Outcome<'_>> {
        self.compiled.roles.iter().zip(&self.tidied.outputs).map(|(role, &var)| match role {
            Role::List(outline, join) => {
                Outcome::List { dtype: outline.dtype, shape: outline.element_shape(), join: *join }
            }
            _ => Outcome::Array(self.tidied.types[var].array()),
        })
    }
}

/// The value of `array`, without the tracers of any derivatives that are being taken.
pub fn primal(mut array: &Array) -> &Array {
    while let Some(Traced { kind: Kind::Taped { primal, .. }, .. }) = Traced::of(array) {
        array = primal.array();
    }
    array
}
