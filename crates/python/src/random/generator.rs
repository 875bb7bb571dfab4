//! The `Generator` class: its seeds, its children and its pickles.

use polyad::random::Generator;
use polyad_array::raw::SharedGenerator;
use polyad_core::bail;
use polyad_core::memory::{check_room, try_push};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyString, PyType};

use crate::arguments::length;
use crate::error::{Result, type_name};
use crate::input::work;

/// A stream of random numbers: for the same seed, those of NumPy's generator. Make one with
/// `default_rng`.
///
/// A `size` is the result's shape, to which the parameters broadcast. Without one, the result has
/// their shape, or is one number if they are numbers. Threads that share a generator take turns. One
/// that was given no seed is seeded anew in a forked child.
#[pyclass(name = "Generator", module = "polyad.random", frozen)]
pub(super) struct PyGenerator(SharedGenerator);

impl PyGenerator {
    pub(super) fn new(seeded: Option<Generator>) -> Self {
        Self(SharedGenerator::new(seeded))
    }

    /// Runs `job`, which touches this many `elements`. The generator's lock is taken and released
    /// inside `work`, so its holder never waits for the GIL.
    pub(super) fn with<T: Send>(
        &self,
        py: Python,
        elements: usize,
        job: impl FnOnce(&mut Generator) -> polyad::Result<T> + Send,
    ) -> Result<T> {
        Ok(work(py, elements, || self.0.with(elements, job))?)
    }
}

#[pymethods]
impl PyGenerator {
    /// A list of generators that are independent of this one and of each other.
    fn spawn(&self, py: Python, n_children: isize) -> Result<Vec<Self>> {
        let count = length("spawn", n_children)?;
        // Each is held twice for a while, and has its seed on the heap.
        check_room("spawn", count, 3 * size_of::<Self>())?;
        self.with(py, count, |parent| {
            Ok((0..count).map(|_| Self::new(Some(parent.spawn()))).collect())
        })
    }

    #[classmethod]
    fn _from_bytes(_class: &Bound<PyType>, bytes: &[u8]) -> Result<Self> {
        Ok(Self::new(Some(Generator::from_bytes(bytes)?)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyAny>, (Vec<u8>,))> {
        let bytes = self.with(py, 0, |generator| Ok(generator.to_bytes()))?;
        Ok((py.get_type::<Self>().getattr("_from_bytes")?, (bytes,)))
    }

    fn __repr__(&self, py: Python) -> Result<String> {
        self.with(py, 0, |generator| Ok(format!("{generator:?}")))
    }
}

/// The generator for a seed that is an integer or a sequence of integers.
pub(super) fn seeded(operation: &'static str, seed: &Bound<PyAny>) -> Result<Generator> {
    let mut words = Vec::new();
    if seed.len().is_ok() && !seed.is_instance_of::<PyString>() {
        seed.try_iter()?.try_for_each(|integer| push_words(operation, &integer?, &mut words))?;
    } else {
        push_words(operation, seed, &mut words)?;
    }
    Ok(Generator::from_words(&words))
}

/// Adds the fewest words that hold `integer`, lowest first.
fn push_words(operation: &'static str, integer: &Bound<PyAny>, words: &mut Vec<u32>) -> Result<()> {
    if let Ok(word) = integer.extract() {
        return Ok(try_push(operation, words, word)?);
    }
    let Some(integer) =
        integer.call_method0("__index__").ok().filter(|i| i.is_instance_of::<PyInt>())
    else {
        bail!(
            DType, operation, "a {} is not a seed", type_name(integer);
            "use an integer, or a flat sequence of them"
        );
    };
    if integer.lt(0)? {
        bail!(Value, operation, "the seed {integer} is negative"; "use 0 or more");
    }
    let len = 4 * integer.call_method0("bit_length")?.extract::<usize>()?.div_ceil(32);
    let bytes = integer.call_method1("to_bytes", (len, "little"))?;
    let bytes = bytes.cast::<PyBytes>()?.as_bytes();
    words.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    Ok(())
}
