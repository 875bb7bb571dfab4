//! A function that a program calls on real arrays.

use std::sync::Arc;

use polyad_array::Array;
use polyad_core::primitive::ArrayType;
use polyad_core::{Result, bail};

use crate::stack::untraced;

type Function = dyn Fn(&[Array]) -> Result<Vec<Array>> + Send + Sync;

/// A function, and the types of its results.
#[derive(Clone)]
pub struct Eager {
    pub(crate) function: Arc<Function>,
    pub(crate) results: Vec<ArrayType>,
    /// Whether it moves a random generator, and so must be called once each time, in its turn.
    pub draws: bool,
}

impl Eager {
    /// The results for `inputs` that are not traced.
    pub(crate) fn call(&self, operation: &'static str, inputs: &[Array]) -> Result<Vec<Array>> {
        let results = untraced(|| (self.function)(inputs))?;
        if results.len() != self.results.len() {
            bail!(
                Trace,
                operation,
                "the function gave {} arrays, but {} when it was traced",
                results.len(),
                self.results.len()
            );
        }
        for (result, ty) in results.iter().zip(&self.results) {
            let own = ArrayType::new(
                polyad_array::raw::dense(operation, result)?.dtype(),
                result.shape(),
            );
            if !ty.includes(&own) {
                bail!(Trace, operation, "the function gave {own}, but {ty} when it was traced"; "make it give one dtype and rank");
            }
        }
        Ok(results)
    }
}
