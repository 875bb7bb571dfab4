//! Seeds as Python writes them, and the `SeedSequence` class.

use std::sync::Mutex;

use polyad::random::{self, Generator, SeedSequence};
use polyad::{Array, DType};
use polyad_core::bail;
use polyad_core::memory::{check_room, try_push};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyInt, PyList, PyString, PyTuple, PyType};

use super::locked;
use super::stream::is_staged;
use crate::Object;
use crate::arguments::length;
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::{Result, type_name};
use crate::input::Input;

/// Mixes a seed of any length and quality for a bit generator, and makes independent children.
///
/// `entropy` is an integer or a sequence of them. Without it, the operating system gives one, which
/// the attribute of that name then holds.
#[pyclass(name = "SeedSequence", module = "polyad.random", frozen)]
pub(super) struct PySeedSequence {
    sequence: Mutex<SeedSequence>,
    /// The seed as it was given.
    #[pyo3(get)]
    entropy: Py<PyAny>,
}

impl PySeedSequence {
    /// The sequence for a seed that is an integer or a sequence of integers.
    pub(super) fn of(operation: &'static str, seed: &Object) -> Result<Self> {
        let sequence = SeedSequence::new(&words(operation, seed)?);
        Ok(Self { sequence: Mutex::new(sequence), entropy: seed.clone().unbind() })
    }

    /// Wraps a sequence that was made in Rust.
    pub(super) fn wrapping(py: Python, sequence: SeedSequence) -> Result<Self> {
        let entropy = match sequence.entropy() {
            // An integer would lose the zeros at its top.
            words @ ([] | [_, .., 0]) => PyList::new(py, words)?.into_any(),
            words => {
                let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
                py.get_type::<PyInt>().call_method1("from_bytes", (bytes, "little"))?
            }
        };
        Ok(Self { sequence: Mutex::new(sequence), entropy: entropy.unbind() })
    }

    pub(super) fn sequence(&self) -> SeedSequence {
        locked(&self.sequence).clone()
    }
}

#[pymethods]
impl PySeedSequence {
    #[new]
    #[pyo3(signature = (entropy=None, *, spawn_key=Vec::new(), pool_size=4, n_children_spawned=0))]
    #[pyo3(text_signature = "(entropy=None, *, spawn_key=(), pool_size=4, n_children_spawned=0)")]
    fn new(
        py: Python,
        entropy: Option<&Object>,
        spawn_key: Vec<u64>,
        pool_size: isize,
        n_children_spawned: u64,
    ) -> Result<Self> {
        let pool_size = length("SeedSequence", pool_size)?;
        let root = match entropy {
            Some(entropy) => Self::of("SeedSequence", entropy)?,
            None => Self::wrapping(py, SeedSequence::from_entropy(pool_size)?)?,
        };
        let sequence = root.sequence().with_lineage(&spawn_key, n_children_spawned);
        Ok(Self { sequence: Mutex::new(sequence.with_pool_size(pool_size)?), ..root })
    }

    /// Which child this is of each ancestor, from the root down.
    #[getter]
    fn spawn_key<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.sequence().spawn_key())
    }

    /// How many words the seed is mixed into.
    #[getter]
    fn pool_size(&self) -> usize {
        self.sequence().pool_size()
    }

    /// How many children it has made.
    #[getter]
    fn n_children_spawned(&self) -> u64 {
        self.sequence().children()
    }

    /// The words that the seed is mixed into.
    #[getter]
    fn pool(&self) -> Result<PyArray> {
        let pool = self.sequence().pool();
        Ok(PyArray::new(Array::from_slice(&pool, &[pool.len()])?))
    }

    /// The arguments that would make it again.
    #[getter]
    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let state = PyDict::new(py);
        state.set_item("entropy", &self.entropy)?;
        state.set_item("spawn_key", self.spawn_key(py)?)?;
        state.set_item("pool_size", self.pool_size())?;
        state.set_item("n_children_spawned", self.n_children_spawned())?;
        Ok(state)
    }

    /// `n_words` words that each depend on the whole seed. The dtype is `uint32` or `uint64`.
    #[pyo3(signature = (n_words, dtype=None))]
    fn generate_state(&self, n_words: isize, dtype: Option<PyDType>) -> Result<PyArray> {
        let (len, dtype) = (length("generate_state", n_words)?, given(dtype).unwrap_or(DType::U32));
        Ok(PyArray::new(self.sequence().generate_state(len, dtype)?))
    }

    /// A list of sequences that are independent of this one and of each other.
    pub(super) fn spawn(&self, py: Python, n_children: isize) -> Result<Vec<Self>> {
        if is_staged() {
            bail!(Trace, "spawn", "a compiled function would get the same children in every call"; "spawn outside it");
        }
        let count = length("spawn", n_children)?;
        let mut parent = locked(&self.sequence);
        // Each is held twice for a while, and has its seed on the heap.
        let heap = size_of_val(parent.entropy()) + size_of_val(parent.spawn_key());
        check_room("spawn", count, 3 * size_of::<Self>() + heap)?;
        let child =
            |_| Self { sequence: parent.spawn().into(), entropy: self.entropy.clone_ref(py) };
        Ok((0..count).map(child).collect())
    }

    #[classmethod]
    fn _from_state<'py>(
        class: &Bound<'py, PyType>,
        state: &Bound<'py, PyDict>,
    ) -> PyResult<Object<'py>> {
        class.call((), Some(state))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Object<'py>, (Bound<'py, PyDict>,))> {
        Ok((py.get_type::<Self>().getattr("_from_state")?, (self.state(py)?,)))
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let is_given = [
            true,
            !self.spawn_key(py)?.is_empty(),
            self.pool_size() != 4,
            self.n_children_spawned() != 0,
        ];
        let mut text = String::from("SeedSequence(\n");
        for ((name, value), _) in self.state(py)?.iter().zip(is_given).filter(|(_, shown)| *shown) {
            text += &format!("    {name}={},\n", value.repr()?);
        }
        Ok(text + ")")
    }
}

/// The words of an integer, or of each integer of a sequence in turn.
fn words(operation: &'static str, seed: &Object) -> Result<Vec<u32>> {
    let mut words = Vec::new();
    if seed.len().is_ok() && !seed.is_instance_of::<PyString>() {
        seed.try_iter()?.try_for_each(|integer| push_words(operation, &integer?, &mut words))?;
    } else {
        push_words(operation, seed, &mut words)?;
    }
    Ok(words)
}

/// Adds the fewest words that hold `integer`, lowest first.
fn push_words(operation: &'static str, integer: &Object, words: &mut Vec<u32>) -> Result<()> {
    if let Ok(word) = integer.extract() {
        return Ok(try_push(operation, words, word)?);
    }
    let Some(integer) =
        integer.call_method0("__index__").ok().filter(|i| i.is_instance_of::<PyInt>())
    else {
        if is_staged() && Input::of(integer).is_ok_and(|seed| seed.is_traced()) {
            bail!(Trace, operation, "the seed is traced"; "make the generator outside the compiled function");
        }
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

/// The generator that `RandomState` makes of a word of 32 bits, or of a vector of them.
pub(super) fn legacy(operation: &'static str, seed: &Object) -> Result<Generator> {
    let word = |integer: &Object| -> Result<u32> {
        let Ok(word) = integer.extract() else {
            bail!(
                Value, operation, "the seed {integer} is not from 0 to 2**32 - 1";
                "take it modulo 2**32, or use `default_rng`"
            );
        };
        Ok(word)
    };
    if seed.is_instance_of::<PyInt>() {
        return Ok(random::random_state(word(seed)?));
    }
    let array = Input::of(seed)?;
    if array.size() > 0 && array.dtype().is_inexact() {
        bail!(DType, operation, "the seed holds {}", array.dtype(); "use integers");
    }
    // As in NumPy, an array loses its axes of length 1, but a list does not.
    let is_array = seed.hasattr("squeeze")?;
    let axes = array.shape().iter().filter(|&&len| len != 1 || !is_array).count();
    if axes > 1 {
        bail!(Shape, operation, "the seed has {axes} axes"; "use an integer, or a vector of them");
    }
    let integers = array.astype(DType::I64)?.to_vec::<i64>()?.into_iter();
    let words = integers.map(|integer| word(&PyInt::new(seed.py(), integer)));
    Ok(match words.collect::<Result<Vec<_>>>()?[..] {
        [word] if axes == 0 => random::random_state(word),
        ref words => {
            Generator::legacy_from_words(words).map_err(|error| error.during(operation))?
        }
    })
}
