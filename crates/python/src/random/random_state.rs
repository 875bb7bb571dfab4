//! The `RandomState` class, and the module's functions, which are the methods of a shared one.

use polyad::random::{BitGenerator, Generator};
use polyad_core::bail;
use pyo3::exceptions::PyRuntimeWarning;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyTuple, PyType};

use super::bit_generator::{PyBitGenerator, sequence_of};
use super::generator::as_bit_generator;
use super::stream::Stream;
use super::{seed, state};
use crate::Object;
use crate::error::Result;

/// The methods of the shared `RandomState` that are functions of the module.
const SHARED_METHODS: &str = "beta binomial bytes chisquare choice dirichlet exponential f gamma \
    geometric get_state gumbel hypergeometric laplace logistic lognormal logseries multinomial \
    multivariate_normal negative_binomial noncentral_chisquare noncentral_f normal pareto \
    permutation poisson power rand randint randn random random_integers random_sample rayleigh \
    set_state shuffle standard_cauchy standard_exponential standard_gamma standard_normal \
    standard_t triangular uniform vonmises wald weibull zipf";

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyRandomState>()?;
    let shared = shared(module.py())?;
    let methods = SHARED_METHODS.split(' ').map(|name| (name, name));
    for (name, method) in methods.chain(["ranf", "sample"].map(|name| (name, "random_sample"))) {
        module.add(name, shared.getattr(method)?)?;
    }
    export!(module => seed_shared get_bit_generator set_bit_generator);
    Ok(())
}

/// NumPy's older generator: for the same seed, the numbers of NumPy's `RandomState`.
///
/// The seed is an integer from 0 to 2**32 - 1, a sequence of them, or a bit generator. Without one,
/// the operating system seeds it in each process. Sizes and threads are as for `Generator`.
#[pyclass(name = "RandomState", module = "polyad.random", frozen)]
pub(super) struct PyRandomState(pub(super) Stream);

#[pymethods]
impl PyRandomState {
    #[new]
    #[pyo3(signature = (seed=None))]
    fn new<'py>(py: Python<'py>, seed: Option<&Object<'py>>) -> Result<Self> {
        let bits = match seed {
            None => PyBitGenerator::unseeded(BitGenerator::Mt19937).into_object(py)?,
            Some(seed)
                if seed.is_instance_of::<PyBitGenerator>() || seed.is_instance_of::<PyType>() =>
            {
                as_bit_generator("RandomState", seed)?
            }
            Some(seed) => {
                PyBitGenerator::over(seed::legacy("RandomState", seed)?).into_object(py)?
            }
        };
        bits.get().drop_spare_normal();
        Ok(Self(Stream::new(bits, true)))
    }

    /// Starts again from `seed`, or without one from the operating system's entropy.
    #[pyo3(signature = (seed=None))]
    fn seed(&self, py: Python, seed: Option<&Object>) -> Result<()> {
        let bits = self.0.bits(py);
        let PyBitGenerator { kind, shared, .. } = bits.get();
        match seed {
            _ if *kind != BitGenerator::Mt19937 => bail!(
                DType, "seed", "only MT19937 can be seeded again, not {kind}";
                "make a new `RandomState`"
            ),
            Some(seed) => shared.reset(seed::legacy("seed", seed)?),
            None => shared.unseed(*kind),
        }
        Ok(())
    }

    /// The whole state, for `set_state`: a tuple, or without `legacy` a dict. Only the state of
    /// MT19937 can be a tuple.
    #[pyo3(signature = (legacy=true))]
    fn get_state<'py>(&self, py: Python<'py>, legacy: bool) -> Result<Object<'py>> {
        let generator = self.0.bits(py).get().snapshot(py)?;
        let (state, spare) =
            (state::to_dict(py, generator.state())?.into_any(), generator.spare_normal());
        let (has_gauss, gauss) = (u8::from(spare.is_some()), spare.unwrap_or(0.0));
        if legacy && generator.bit_generator() == BitGenerator::Mt19937 {
            let (name, inner) = (state.get_item("bit_generator")?, state.get_item("state")?);
            let tuple = (name, inner.get_item("key")?, inner.get_item("pos")?, has_gauss, gauss);
            return Ok(tuple.into_pyobject(py)?.into_any());
        }
        if legacy {
            let message = c"get_state: only the state of MT19937 can be a tuple; pass legacy=False";
            PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), message, 1)?;
        }
        state.set_item("has_gauss", has_gauss)?;
        state.set_item("gauss", gauss)?;
        Ok(state)
    }

    /// Goes on from a state that `get_state` gave, here or in NumPy.
    fn set_state(&self, state: &Object) -> Result<()> {
        let bits = self.0.bits(state.py());
        let (parsed, spare) = state::parse(bits.get().kind, state)?;
        let mut generator = bits.get().snapshot(state.py())?;
        generator.set_state(parsed)?;
        generator.set_spare_normal(spare);
        bits.get().shared.reset(generator);
        Ok(())
    }

    fn __getstate__<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.get_state(py, false)
    }

    fn __setstate__(&self, state: &Object) -> Result<()> {
        self.set_state(state)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        let recipe = (py.get_type::<Self>(), (self.0.bits(py),), self.get_state(py, false)?);
        Ok(recipe.into_pyobject(py)?)
    }

    fn __repr__(&self, py: Python) -> String {
        format!("RandomState({})", self.0.bits(py).get().kind)
    }
}

fn shared(py: Python<'_>) -> Result<&Bound<'_, PyRandomState>> {
    static SHARED: PyOnceLock<Py<PyRandomState>> = PyOnceLock::new();
    let make = || -> Result<_> { Ok(Py::new(py, PyRandomState::new(py, None)?)?) };
    Ok(SHARED.get_or_try_init(py, make)?.bind(py))
}

/// Makes the module's functions give the numbers of `RandomState(seed)`. Without a seed, the
/// operating system seeds them in each process.
#[pyfunction]
#[pyo3(name = "seed", signature = (seed=None))]
fn seed_shared(py: Python, seed: Option<&Object>) -> Result<()> {
    let shared = shared(py)?.get();
    let bits = shared.0.bits(py);
    match (bits.get().kind, seed) {
        (BitGenerator::Mt19937, _) => shared.seed(py, seed)?,
        (kind, None) => bits.get().shared.unseed(kind),
        (kind, Some(seed)) => bits
            .get()
            .shared
            .reset(Generator::new(kind, sequence_of("seed", seed)?.get().sequence())),
    }
    Ok(())
}

/// The bit generator that the module's functions draw from.
#[pyfunction]
fn get_bit_generator(py: Python<'_>) -> Result<Bound<'_, PyBitGenerator>> {
    Ok(shared(py)?.get().0.bits(py))
}

/// Makes the module's functions draw from this bit generator.
#[pyfunction]
fn set_bit_generator(bitgen: &Object) -> Result<()> {
    let bits = as_bit_generator("set_bit_generator", bitgen)?;
    bits.get().drop_spare_normal();
    shared(bitgen.py())?.get().0.replace_bits(bits);
    Ok(())
}
