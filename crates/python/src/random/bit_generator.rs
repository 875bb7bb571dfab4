//! The bit generators. They hold all the state, so that `Generator` and `RandomState` can share one.

use std::sync::Mutex;

use polyad::Tree;
use polyad::random::{BitGenerator, Generator, SharedGenerator};
use polyad_core::bail;
use polyad_core::memory::check_room;
use polyad_trace::raw::{draw_as, locked_generator, with_generator};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::seed::PySeedSequence;
use super::stream::Size;
use super::{locked, state};
use crate::Object;
use crate::arguments::{Integers, length};
use crate::error::Result;
use crate::input::work;

/// A stream of random bits: the base class of `PCG64` and `MT19937`.
#[pyclass(name = "BitGenerator", module = "polyad.random", frozen, subclass)]
pub(super) struct PyBitGenerator {
    pub(super) kind: BitGenerator,
    pub(super) shared: SharedGenerator,
    /// The object that counts the children, once there is one.
    seed_seq: Mutex<Option<Py<PySeedSequence>>>,
}

/// O'Neill's PCG64, which `default_rng` uses. The seed is an integer, a sequence of them, or a
/// `SeedSequence`. Without one, the operating system seeds it in each process.
#[pyclass(name = "PCG64", module = "polyad.random", frozen, extends = PyBitGenerator)]
pub(super) struct PyPcg64;

/// The Mersenne Twister, which `RandomState` uses. It is seeded as `PCG64` is, so its numbers for
/// a seed are not those of `RandomState(seed)`.
#[pyclass(name = "MT19937", module = "polyad.random", frozen, extends = PyBitGenerator)]
pub(super) struct PyMt19937;

impl PyBitGenerator {
    pub(super) fn unseeded(kind: BitGenerator) -> Self {
        Self { kind, shared: SharedGenerator::unseeded(kind), seed_seq: None.into() }
    }

    /// One that goes on from where `generator` is.
    pub(super) fn over(generator: Generator) -> Self {
        let kind = generator.bit_generator();
        Self { kind, shared: SharedGenerator::new(generator), seed_seq: None.into() }
    }

    pub(super) fn seeded(
        operation: &'static str,
        kind: BitGenerator,
        seed: Option<&Object>,
    ) -> Result<Self> {
        let Some(seed) = seed else { return Ok(Self::unseeded(kind)) };
        let sequence = sequence_of(operation, seed)?;
        let generator = Generator::new(kind, sequence.get().sequence());
        Ok(Self { seed_seq: Some(sequence.unbind()).into(), ..Self::over(generator) })
    }

    /// An object of the class for its kind.
    pub(super) fn into_object(self, py: Python<'_>) -> Result<Bound<'_, Self>> {
        let (kind, base) = (self.kind, PyClassInitializer::from(self));
        Ok(match kind {
            BitGenerator::Pcg64 => Bound::new(py, base.add_subclass(PyPcg64))?.into_super(),
            BitGenerator::Mt19937 => Bound::new(py, base.add_subclass(PyMt19937))?.into_super(),
        })
    }

    /// Runs `job`, which touches this many `elements`. The generator's lock is taken and released
    /// inside `work`, so its holder never waits for the GIL.
    #[inline]
    pub(super) fn with<T: Send>(
        &self,
        py: Python,
        elements: usize,
        job: impl FnOnce(&mut Generator) -> polyad::Result<T> + Send,
    ) -> Result<T> {
        Ok(work(py, elements, || with_generator(&self.shared, elements, job))?)
    }

    /// The draws of `job`. A compiled function makes them each time that it runs.
    pub(super) fn draw<X: Tree + Send + Sync + 'static, Y: Tree + Send>(
        &self,
        (py, operation): (Python, &'static str),
        elements: usize,
        parameters: X,
        job: impl Fn(&mut Generator, &X) -> polyad::Result<Y> + Send + Sync + 'static,
    ) -> Result<Y> {
        Ok(work(py, elements, || draw_as(operation, &self.shared, elements, &parameters, job))?)
    }

    pub(super) fn drop_spare_normal(&self) {
        locked_generator(&self.shared).drop_spare_normal();
    }

    /// A copy of the generator as it is now.
    pub(super) fn snapshot(&self, py: Python) -> Result<Generator> {
        self.with(py, 0, |generator| Ok(generator.clone()))
    }
}

#[pymethods]
impl PyBitGenerator {
    /// The whole state, as a dict. Once it has been set, a forked child is not seeded anew.
    #[getter]
    fn state<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        state::to_dict(py, self.snapshot(py)?.state())
    }

    #[setter]
    fn set_state(&self, value: &Object) -> Result<()> {
        let ((state, _), mut generator) =
            (state::parse(self.kind, value)?, self.snapshot(value.py())?);
        generator.set_state(state)?;
        self.shared.reset(generator);
        Ok(())
    }

    /// The `SeedSequence` that its children come from.
    #[getter]
    fn seed_seq(&self, py: Python) -> Result<Py<PySeedSequence>> {
        let current = self.with(py, 0, |generator| Ok(generator.seed_sequence().clone()))?;
        let known = locked(&self.seed_seq).as_ref().map(|known| known.clone_ref(py));
        // A fork or `RandomState.seed` may have replaced the seed since.
        if let Some(known) = known
            && known.get().sequence().entropy() == current.entropy()
        {
            return Ok(known);
        }
        let new = Py::new(py, PySeedSequence::wrapping(py, current)?)?;
        let _dropped_after_unlocking = locked(&self.seed_seq).replace(new.clone_ref(py));
        Ok(new)
    }

    /// A list of bit generators that are independent of this one and of each other.
    pub(super) fn spawn<'py>(
        &self,
        py: Python<'py>,
        n_children: isize,
    ) -> Result<Vec<Bound<'py, Self>>> {
        // The twister's key and outputs are on the heap.
        let heap = if self.kind == BitGenerator::Mt19937 { size_of::<[u64; 624]>() } else { 0 };
        check_room("spawn", length("spawn", n_children)?, 4 * size_of::<Self>() + heap)?;
        let child = |seed| {
            let seed = Bound::new(py, seed)?.into_any();
            Self::seeded("spawn", self.kind, Some(&seed))?.into_object(py)
        };
        self.seed_seq(py)?.get().spawn(py, n_children)?.into_iter().map(child).collect()
    }

    /// Its outputs as `uint64`. Without `output`, they are drawn and dropped.
    #[pyo3(signature = (size=None, output=true))]
    fn random_raw<'py>(
        &self,
        py: Python<'py>,
        size: Option<Integers>,
        output: bool,
    ) -> Result<Option<Object<'py>>> {
        let size = Size::new("random_raw", size, &[])?;
        let (shape, elements) = (size.shape.clone(), size.elements());
        let draws =
            self.draw((py, "random_raw"), elements, (), move |own, ()| own.random_raw(&shape))?;
        output.then(|| size.deliver(py, draws)).transpose()
    }

    fn __reduce__<'py>(slf: &Bound<'py, Self>) -> Result<Bound<'py, PyTuple>> {
        let (py, bits) = (slf.py(), slf.get());
        Ok((slf.get_type(), (bits.seed_seq(py)?,), bits.state(py)?).into_pyobject(py)?)
    }

    fn __setstate__(&self, state: &Object) -> Result<()> {
        self.set_state(state)
    }
}

#[pymethods]
impl PyPcg64 {
    #[new]
    #[pyo3(signature = (seed=None))]
    fn new(seed: Option<&Object>) -> Result<PyClassInitializer<Self>> {
        let base = PyBitGenerator::seeded("PCG64", BitGenerator::Pcg64, seed)?;
        Ok(PyClassInitializer::from(base).add_subclass(Self))
    }

    /// Passes over `delta` outputs, and returns itself.
    fn advance<'py>(slf: Bound<'py, Self>, delta: &Object) -> Result<Bound<'py, Self>> {
        let count = modulo_period(delta)?;
        slf.as_super().get().with(slf.py(), 0, |generator| generator.advance(count))?;
        Ok(slf)
    }

    /// A copy that is `jumps` times about 2**127 outputs ahead.
    #[pyo3(signature = (jumps=None), text_signature = "($self, jumps=1)")]
    fn jumped<'py>(
        slf: &Bound<'py, Self>,
        jumps: Option<&Object>,
    ) -> Result<Bound<'py, PyBitGenerator>> {
        let (py, jumps) = (slf.py(), jumps.map_or(Ok(1), modulo_period)?);
        PyBitGenerator::over(slf.as_super().get().snapshot(py)?.jumped(jumps)?).into_object(py)
    }
}

/// `seed` if it is a `SeedSequence`, or else the one that it makes.
pub(super) fn sequence_of<'py>(
    operation: &'static str,
    seed: &Object<'py>,
) -> Result<Bound<'py, PySeedSequence>> {
    Ok(match seed.cast::<PySeedSequence>() {
        Ok(sequence) => sequence.clone(),
        Err(_) => Bound::new(seed.py(), PySeedSequence::of(operation, seed)?)?,
    })
}

/// Any integer, modulo the period of PCG64.
fn modulo_period(integer: &Object) -> PyResult<u128> {
    let whole = integer.py().import("operator")?.call_method1("index", (integer,))?;
    whole.bitand(u128::MAX)?.extract()
}

#[pymethods]
impl PyMt19937 {
    #[new]
    #[pyo3(signature = (seed=None))]
    fn new(seed: Option<&Object>) -> Result<PyClassInitializer<Self>> {
        let base = PyBitGenerator::seeded("MT19937", BitGenerator::Mt19937, seed)?;
        Ok(PyClassInitializer::from(base).add_subclass(Self))
    }

    /// A copy that is `jumps` times 2**128 outputs ahead.
    #[pyo3(signature = (jumps=1))]
    fn jumped<'py>(slf: &Bound<'py, Self>, jumps: isize) -> Result<Bound<'py, PyBitGenerator>> {
        if jumps < 0 {
            bail!(Value, "jumped", "MT19937 cannot make {jumps} jumps"; "use 0 or more");
        }
        let py = slf.py();
        let mut generator = slf.as_super().get().snapshot(py)?.jumped(0)?;
        // One at a time, so that Ctrl-C can stop many.
        for _ in 0..jumps {
            generator = py.detach(|| generator.jumped(1))?;
            py.check_signals()?;
        }
        PyBitGenerator::over(generator).into_object(py)
    }
}
