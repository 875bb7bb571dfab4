//! `polyad.random`.

mod distributions;
mod generator;
mod sampling;

use polyad::random;
use polyad_array::raw::GLOBAL_GENERATOR;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use self::distributions::Size;
use self::generator::PyGenerator;
use crate::arguments::Integers;
use crate::error::Result;
use crate::input::work;
use crate::{Object, submodule};

pub(crate) fn register(parent: &Bound<PyModule>) -> PyResult<()> {
    let module = &submodule(parent, "random")?;
    module.add_class::<PyGenerator>()?;
    export!(module => default_rng seed rand randn);
    Ok(())
}

/// A generator that gives NumPy's numbers for `seed`: an integer or a sequence of them. Without one,
/// the operating system seeds it. A generator is returned as it is.
#[pyfunction]
#[pyo3(signature = (seed=None))]
fn default_rng<'py>(
    py: Python<'py>,
    seed: Option<&Object<'py>>,
) -> Result<Bound<'py, PyGenerator>> {
    match seed.map(|seed| seed.cast::<PyGenerator>()) {
        Some(Ok(generator)) => Ok(generator.clone()),
        _ => {
            let seeded = seed.map(|seed| generator::seeded("default_rng", seed)).transpose()?;
            Ok(Bound::new(py, PyGenerator::new(seeded))?)
        }
    }
}

/// Makes `rand` and `randn` go on with the numbers of `default_rng(seed)`.
#[pyfunction]
#[pyo3(signature = (seed=None))]
fn seed(seed: Option<&Object>) -> Result<()> {
    GLOBAL_GENERATOR.reset(seed.map(|seed| generator::seeded("seed", seed)).transpose()?);
    Ok(())
}

macro_rules! shared_draws {
    ($($name:ident $method:literal;)*) => {$(
        #[doc = concat!("`Generator.", $method, "` of this shape, from the shared generator.")]
        #[pyfunction]
        #[pyo3(signature = (*shape))]
        fn $name<'py>(shape: &Bound<'py, PyTuple>) -> Result<Object<'py>> {
            let given = (!shape.is_empty()).then(|| Integers::from_varargs(shape)).transpose()?;
            let (py, size) = (shape.py(), Size::new(stringify!($name), given, &[])?);
            size.deliver(py, work(py, size.elements(), || random::$name(&size.shape))?)
        }
    )*};
}

shared_draws! {
    rand "random";
    randn "standard_normal";
}

/// Runs `job` with the generator that `default_rng` gives for `seed`.
pub(crate) fn with_generator<'py, T: Send>(
    py: Python<'py>,
    seed: Option<&Object<'py>>,
    job: impl FnOnce(&mut random::Generator) -> polyad::Result<T> + Send,
) -> Result<T> {
    default_rng(py, seed)?.get().with(py, usize::MAX, job)
}
