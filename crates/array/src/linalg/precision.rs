//! The dtypes in which linear algebra computes and returns its results.

use polyad_core::primitive::Factor;
use polyad_core::{DType, Kind, PerAxis, Result};

use crate::Array;
use crate::apply::{Input, apply_factor};
use crate::reduce::mean_dtype;

/// The inexact dtype that some arguments share.
#[derive(Clone, Copy)]
pub(super) struct Precision(DType);

impl Precision {
    pub(super) fn of(arguments: &[&Array]) -> Self {
        let dtypes = arguments.iter().map(|x| mean_dtype(x.dtype()));
        Self(dtypes.reduce(DType::promote).expect("there is an argument"))
    }

    /// `x` in the dtype to compute in.
    pub(super) fn widen(self, x: &Array) -> Result<Array> {
        x.converted_once(self.working())
    }

    fn working(self) -> DType {
        self.0.promote(DType::F32)
    }

    /// Converts a result to the dtype that is returned. Only real results of 16-bit arguments
    /// change.
    pub(super) fn narrow(self, result: Array) -> Result<Array> {
        let is_wider = self.0.itemsize() == 2 && result.dtype().kind() == Kind::Float;
        if is_wider { result.astype(self.0) } else { Ok(result) }
    }
}

/// The `N` results of `factor`, for arguments of any dtypes.
pub(super) fn factorise<const N: usize>(
    operation: &'static str,
    factor: Factor,
    arguments: &[&Array],
) -> Result<[Array; N]> {
    let mut results = all_results(operation, factor, arguments)?.into_iter();
    Ok(std::array::from_fn(|_| results.next().expect("the shape rule gives N results")))
}

fn all_results(
    operation: &'static str,
    factor: Factor,
    arguments: &[&Array],
) -> Result<PerAxis<Array>> {
    let precision = Precision::of(arguments);
    let mut widened = PerAxis::new();
    for x in arguments {
        let wide = (x.dtype() != precision.working()).then(|| precision.widen(x));
        widened.push(wide.transpose().map_err(|error| error.during(operation))?);
    }
    let input = |at: usize| Input::Array(widened[at].as_ref().unwrap_or(arguments[at]));
    apply_factor(operation, factor, &PerAxis::from_iter((0..arguments.len()).map(input)))?
        .into_iter()
        .map(|result| precision.narrow(result))
        .collect()
}
