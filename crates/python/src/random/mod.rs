//! `polyad.random`.

mod bit_generator;
mod distributions;
mod generator;
mod integers;
mod multivariate;
mod random_state;
mod sampling;
mod seed;
mod standard;
mod state;
mod stream;

use std::sync::{Mutex, MutexGuard, PoisonError};

use polyad::random::{Generator, SharedGenerator};
use pyo3::prelude::*;

use self::generator::default_rng;
use crate::error::Result;
use crate::{Object, submodule};

pub(crate) fn register(parent: &Bound<PyModule>) -> PyResult<()> {
    let module = &submodule(parent, "random")?;
    module.add_class::<seed::PySeedSequence>()?;
    module.add_class::<bit_generator::PyBitGenerator>()?;
    module.add_class::<bit_generator::PyPcg64>()?;
    module.add_class::<bit_generator::PyMt19937>()?;
    module.add_class::<generator::PyGenerator>()?;
    export!(module => default_rng);
    random_state::register(module)
}

/// Runs `job` with the generator that `default_rng` gives for `seed`.
pub(crate) fn with_generator<'py, T: Send>(
    py: Python<'py>,
    seed: Option<&Object<'py>>,
    job: impl FnOnce(&mut Generator) -> polyad::Result<T> + Send,
) -> Result<T> {
    default_rng(py, seed)?.get().0.with(py, usize::MAX, job)
}

/// The stream of `object`, if that is a generator or a bit generator.
pub(crate) fn stream_of(object: &Object) -> Option<SharedGenerator> {
    Some(bits_of(object)?.get().shared.clone())
}

/// The bit generator that `object` is, or draws from.
fn bits_of<'py>(object: &Object<'py>) -> Option<Bound<'py, bit_generator::PyBitGenerator>> {
    if let Ok(own) = object.cast::<generator::PyGenerator>() {
        Some(own.get().0.bits(object.py()))
    } else if let Ok(own) = object.cast::<random_state::PyRandomState>() {
        Some(own.get().0.bits(object.py()))
    } else {
        object.cast().ok().cloned()
    }
}

/// Locks a value that is used only under the GIL. No Python code may run while it is held, so no
/// thread ever waits for it, and no fork finds it locked.
#[inline]
fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}
