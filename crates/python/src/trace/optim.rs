//! What `polyad.optim` is built on.

use polyad::optim::{self, Adam, Optimizer, Schedule, Sgd, State};
use polyad::{Array, tree};
use pyo3::prelude::*;

use super::{PyTree, Use, in_python};
use crate::Object;
use crate::callback::call_back;
use crate::error::Result;
use crate::input::Input;
use crate::scalar::{Computed, computed};

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    // Set rather than added, which would list them in `__all__`.
    module.setattr("_Optimizer", module.py().get_type::<PyOptimizer>())?;
    module.setattr("_Schedule", module.py().get_type::<PySchedule>())
}

/// A rate as a function of the number of steps taken.
#[pyclass(name = "_Schedule", module = "polyad._native", frozen)]
struct PySchedule(Schedule);

/// The schedule that a number or a function stands for.
fn schedule(rate: &Object) -> Result<Schedule> {
    if let Ok(own) = rate.cast::<PySchedule>() {
        return Ok(own.get().0.clone());
    }
    if !rate.is_callable() {
        return Ok(Input::of(rate)?.clone().into());
    }
    let function = rate.clone().unbind();
    let call = move |py: Python, count: &Array| {
        let rate = call_back(function.bind(py), (computed(py, count.clone())?,), None)?;
        Ok(Input::of(&rate)?.clone())
    };
    Ok(Schedule::new(move |count| in_python(|| Python::attach(|py| call(py, count)))))
}

#[pymethods]
impl PySchedule {
    #[new]
    fn new(rate: &Object) -> Result<Self> {
        schedule(rate).map(Self)
    }

    #[staticmethod]
    fn linear(start: f64, end: f64, steps: u64) -> Self {
        Self(Schedule::linear(start, end, steps))
    }

    #[staticmethod]
    fn cosine_decay(start: f64, end: f64, steps: u64) -> Self {
        Self(Schedule::cosine_decay(start, end, steps))
    }

    #[staticmethod]
    fn exponential_decay(start: f64, steps: u64, factor: f64) -> Self {
        Self(Schedule::exponential_decay(start, steps, factor))
    }

    #[staticmethod]
    fn warmup_cosine_decay(start: f64, peak: f64, end: f64, warmup: u64, steps: u64) -> Self {
        Self(Schedule::warmup_cosine_decay(start, peak, end, warmup, steps))
    }

    fn then_at(&self, boundary: u64, next: &Object) -> Result<Self> {
        Ok(Self(self.0.clone().then_at(boundary, schedule(next)?)))
    }

    fn __call__(&self, count: Input) -> Result<Computed> {
        Ok(Computed::of(self.0.over(&count)?)?)
    }
}

/// An optimiser, whose state is a count and a list of moments.
#[pyclass(name = "_Optimizer", module = "polyad._native", frozen)]
struct PyOptimizer(Optimizer);

type StateObjects<'py> = (Object<'py>, Vec<Object<'py>>);

fn state_objects(py: Python<'_>, state: State<PyTree>) -> Result<StateObjects<'_>> {
    let moments = state.moments.into_iter().map(|moment| moment.into_object(py, Use::Result));
    Ok((computed(py, state.count)?, moments.collect::<Result<_>>()?))
}

#[pymethods]
impl PyOptimizer {
    #[staticmethod]
    fn sgd(rate: &Object, momentum: Option<f64>, nesterov: bool) -> Result<Self> {
        Ok(Self(Sgd::new(schedule(rate)?).momentum(momentum).nesterov(nesterov).into()))
    }

    /// The `mask` is nested as the parameters are.
    #[staticmethod]
    fn adam(
        rate: &Object,
        betas: (f64, f64),
        epsilon: f64,
        decay: f64,
        mask: Option<&Object>,
    ) -> Result<Self> {
        let adam =
            Adam::new(schedule(rate)?).betas(betas.0, betas.1).epsilon(epsilon).weight_decay(decay);
        let Some(mask) = mask else { return Ok(Self(adam.into())) };
        let decays = tree::leaves(&PyTree::of("adamw", mask)?)?;
        Ok(Self(
            adam.mask(decays.iter().map(Array::item).collect::<polyad::Result<Vec<_>>>()?).into(),
        ))
    }

    #[staticmethod]
    fn clip_by_global_norm(limit: f64) -> Self {
        Self(optim::clip_by_global_norm(limit))
    }

    fn then(&self, next: &Self) -> Self {
        Self(self.0.clone().then(next.0.clone()))
    }

    fn init<'py>(&self, parameters: &Object<'py>) -> Result<StateObjects<'py>> {
        state_objects(parameters.py(), self.0.init(&PyTree::of("init", parameters)?)?)
    }

    fn update<'py>(
        &self,
        gradients: &Object<'py>,
        count: Input,
        moments: Vec<Object<'py>>,
        parameters: &Object<'py>,
    ) -> Result<(Object<'py>, StateObjects<'py>)> {
        let (py, parameters) = (parameters.py(), PyTree::of("update", parameters)?);
        let read = |tree| parameters.read_alike("update", tree);
        let state = State {
            count: count.clone(),
            moments: moments.iter().map(read).collect::<Result<_>>()?,
        };
        let (updates, state) = self.0.update(&read(gradients)?, &state, &parameters)?;
        Ok((updates.into_object(py, Use::Result)?, state_objects(py, state)?))
    }

    #[staticmethod]
    fn apply_updates<'py>(parameters: &Object<'py>, updates: &Object<'py>) -> Result<Object<'py>> {
        let own = PyTree::of("apply_updates", parameters)?;
        let updates = own.read_alike("apply_updates", updates)?;
        optim::apply_updates(&own, &updates)?.into_object(parameters.py(), Use::Result)
    }

    #[staticmethod]
    fn global_norm(tree: &Object) -> Result<Computed> {
        Ok(Computed::of(optim::global_norm(&PyTree::of("global_norm", tree)?)?)?)
    }
}
