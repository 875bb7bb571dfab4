//! The `Generator` class: its seeds, its children and its pickles.

use polyad::random::{BitGenerator, Generator};
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::PyType;

use super::bit_generator::PyBitGenerator;
use super::stream::Stream;
use crate::Object;
use crate::error::{Result, type_name};

/// Random numbers from a bit generator: for the same seed, those of NumPy's `Generator`. Make one
/// with `default_rng`.
///
/// A `size` is the result's shape, to which the parameters broadcast. Without one, the result has
/// their shape, or is one number if they are numbers. Threads that share a generator take turns. One
/// that was given no seed is seeded anew in a forked child.
#[pyclass(name = "Generator", module = "polyad.random", frozen)]
pub(super) struct PyGenerator(pub(super) Stream);

impl PyGenerator {
    fn on(bits: Bound<PyBitGenerator>) -> Self {
        Self(Stream::new(bits, false))
    }
}

#[pymethods]
impl PyGenerator {
    #[new]
    fn new(bit_generator: &Object) -> Result<Self> {
        as_bit_generator("Generator", bit_generator).map(Self::on)
    }

    /// The bit generator, which holds the state.
    #[getter]
    fn bit_generator<'py>(&self, py: Python<'py>) -> Bound<'py, PyBitGenerator> {
        self.0.bits(py)
    }

    /// A list of generators that are independent of this one and of each other.
    fn spawn(&self, py: Python, n_children: isize) -> Result<Vec<Self>> {
        Ok(self.0.bits(py).get().spawn(py, n_children)?.into_iter().map(Self::on).collect())
    }

    fn _to_bytes(&self, py: Python) -> Result<Vec<u8>> {
        self.0.with(py, 0, |own| Ok(own.to_bytes()))
    }

    /// Loads the pickles that hold a generator's bytes.
    #[classmethod]
    fn _from_bytes(class: &Bound<PyType>, bytes: &[u8]) -> Result<Self> {
        PyBitGenerator::over(Generator::from_bytes(bytes)?).into_object(class.py()).map(Self::on)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Object<'py>,)) {
        (py.get_type::<Self>(), (self.0.bits(py).into_any(),))
    }

    /// A generator that gives the same numbers again, from a bit generator of its own.
    fn __copy__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        slf.py().import("copy")?.call_method1("deepcopy", (slf,))
    }

    fn __repr__(&self, py: Python) -> String {
        format!("Generator({})", self.0.bits(py).get().kind)
    }
}

pub(super) fn as_bit_generator<'py>(
    operation: &'static str,
    object: &Object<'py>,
) -> Result<Bound<'py, PyBitGenerator>> {
    match object.cast::<PyBitGenerator>() {
        Ok(bits) => Ok(bits.clone()),
        Err(_) if object.is_instance_of::<PyType>() => {
            bail!(Value, operation, "{object} is a class"; "call it, to make a bit generator")
        }
        Err(_) => bail!(
            DType, operation, "a {} is not one of polyad's bit generators", type_name(object);
            "use `polyad.random.PCG64(seed)` or `polyad.random.MT19937(seed)`"
        ),
    }
}

/// A generator that gives NumPy's numbers for `seed`: an integer, a sequence of them, or a
/// `SeedSequence`. Without one, the operating system seeds it. A generator is returned as it is, and
/// a bit generator or that of a `RandomState` is shared.
#[pyfunction]
#[pyo3(signature = (seed=None))]
pub(super) fn default_rng<'py>(
    py: Python<'py>,
    seed: Option<&Object<'py>>,
) -> Result<Bound<'py, PyGenerator>> {
    if let Some(Ok(generator)) = seed.map(Bound::cast::<PyGenerator>) {
        return Ok(generator.clone());
    }
    let bits = match seed.and_then(super::bits_of) {
        Some(bits) => bits,
        None => {
            PyBitGenerator::seeded("default_rng", BitGenerator::Pcg64, seed)?.into_object(py)?
        }
    };
    Ok(Bound::new(py, PyGenerator::on(bits))?)
}
