//! The programs of one compiled function, and the checks that they are still valid.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use polyad_array::raw::Scope;
use polyad_trace::raw::{Cache, check_may_outlive_trace};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use super::rules::{keep, keeping};
use super::{PyTree, Use, in_python};
use crate::Object;
use crate::callback::call_back;
use crate::error::Result;
use crate::input::Input;
use crate::watch::{self, Guards};

/// As many as the programs that a cache keeps.
const MOST_VARIANTS: usize = 64;

/// The programs of a function. `roots` holds that function and its static arguments.
#[pyclass(name = "_Programs", module = "polyad._native", frozen)]
pub(super) struct Programs {
    roots: Py<PyAny>,
    kept: Mutex<Arc<Kept>>,
    /// What `polyad._captures` found: pairs of a function that reads a value, and that value.
    bindings: Py<PyList>,
    /// The [rules](super::rules) in the programs.
    rules: Py<PyList>,
    /// Separate programs for each set of [opaque keys](PyTree::opaque_keys) in the arguments.
    variants: Py<PyDict>,
}

#[derive(Clone, Default)]
struct Kept {
    cache: Arc<Cache<PyTree>>,
    guards: Guards,
}

/// Whether a [binding](Programs::bindings) is as it was.
fn is_unchanged(binding: &Object) -> PyResult<bool> {
    let (read, before): (Object, Object) = binding.extract()?;
    let Ok(now) = read.call0() else { return Ok(false) };
    if now.is(&before) {
        return Ok(true);
    }
    if let (Ok(now), Ok(before)) = (now.cast::<PyTuple>(), before.cast::<PyTuple>())
        && now.len() == before.len()
        && now.iter_borrowed().zip(before.iter_borrowed()).all(|(a, b)| a.is(b))
    {
        return Ok(true);
    }
    python!(now.py(), "_captures", "are_alike").call1((now, before))?.is_truthy()
}

impl Programs {
    fn lock(&self) -> MutexGuard<'_, Arc<Kept>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn replace(&self, kept: Kept) {
        let old = std::mem::replace(&mut *self.lock(), Arc::new(kept));
        // Dropping a program can run Python code, so the lock must be free by then.
        drop(old);
    }

    /// The programs, once any that are out of date have been dropped.
    fn current(&self, py: Python) -> PyResult<Arc<Kept>> {
        let (kept, bindings) = (self.lock().clone(), self.bindings.bind(py));
        let mut is_current = kept.guards.hold();
        for binding in bindings {
            is_current = is_current && is_unchanged(&binding)?;
        }
        if is_current {
            return Ok(kept);
        }
        self.replace(Kept::default());
        for list in [bindings, self.rules.bind(py)] {
            list.del_slice(0, list.len())?;
        }
        Ok(self.lock().clone())
    }

    /// Runs `trace`, and keeps the guards and bindings on which its program depends.
    fn watched<'py, T>(&self, py: Python<'py>, trace: impl FnOnce() -> Result<T>) -> Result<T> {
        let search = |before: Option<&Object<'py>>| {
            call_back(python!(py, "_captures", "Search"), (&self.roots, before), None)
        };
        let before = search(None)?;
        let (outcome, guards) = watch::watching(|| -> Result<_> {
            let (result, rules) = keeping(py, trace);
            let (result, found) = (result?, search(Some(&before))?);
            // Another library may have read these unseen, or the function may have made them.
            for array in found.getattr("arrays")?.try_iter()? {
                let array = array?;
                Input::of(&array).map_or(Ok(()), |array| watch::note_read(&array, 0))?;
            }
            for generator in found.getattr("generators")?.try_iter()? {
                crate::random::stream_of(&generator?)
                    .iter()
                    .try_for_each(check_may_outlive_trace)?;
            }
            Ok((result, rules, found.getattr("bindings")?))
        });
        let (result, rules, bindings) = outcome?;
        self.bindings.bind(py).set_slice(0, isize::MAX as usize, &bindings)?;
        rules.iter().try_for_each(|rule| self.rules.bind(py).append(rule))?;
        let mut kept = Kept::clone(&self.lock());
        kept.guards.extend(&guards);
        guards.hand_on();
        self.replace(kept);
        Ok(result)
    }

    /// Inside a trace, makes that depend on all that these programs do.
    fn hand_on(&self, py: Python, kept: &Kept) {
        if Scope::current() != Scope::Eager {
            kept.guards.hand_on();
            keep(self.rules.bind(py).iter().map(Bound::unbind));
        }
    }

    fn run<'py>(
        &self,
        function: &Object<'py>,
        arguments: &(PyTree, Option<PyTree>),
    ) -> Result<Object<'py>> {
        let (py, kept) = (function.py(), self.current(function.py())?);
        self.hand_on(py, &kept);
        let traced = |(arguments, keywords): &(PyTree, Option<PyTree>)| {
            let object = |tree: &PyTree| tree.clone().into_object(py, Use::Argument);
            let call = || {
                let (arguments, keywords) =
                    (object(arguments)?, keywords.as_ref().map(object).transpose()?);
                let keywords =
                    keywords.as_ref().map(|keywords| keywords.cast::<PyDict>()).transpose()?;
                PyTree::of("jit", &call_back(function, arguments.cast::<PyTuple>()?, keywords)?)
            };
            in_python(|| self.watched(py, call))
        };
        kept.cache.call(traced, arguments, |run| py.detach(run))?.into_object(py, Use::Result)
    }

    /// The programs for arguments that have these opaque `keys`.
    #[cold]
    fn variant<'py>(&self, py: Python<'py>, keys: Vec<&Py<PyAny>>) -> Result<Bound<'py, Self>> {
        let key = python!(py, "_captures", "exact").call1((PyTuple::new(py, keys)?,))?;
        let variants = self.variants.bind(py);
        if let Err(cause) = key.hash() {
            polyad_core::bail!(
                DType, "jit", "a static field or a key cannot be hashed: {}", cause.value(py);
                "use a tuple, or another value that cannot change"
            );
        }
        if let Some(known) = variants.get_item(&key)? {
            return Ok(known.cast_into().map_err(PyErr::from)?);
        }
        if let Some((oldest, _)) =
            variants.iter().next().filter(|_| variants.len() >= MOST_VARIANTS)
        {
            variants.del_item(oldest)?;
        }
        let programs = Bound::new(py, Self::new(self.roots.bind(py).clone()))?;
        variants.set_item(key, &programs)?;
        Ok(programs)
    }
}

#[pymethods]
impl Programs {
    #[new]
    #[pyo3(signature = (roots, /))]
    fn new(roots: Object) -> Self {
        let py = roots.py();
        let [bindings, rules] = [(); 2].map(|()| PyList::empty(py).unbind());
        let (kept, variants) = (Mutex::default(), PyDict::new(py).unbind());
        Self { roots: roots.unbind(), kept, bindings, rules, variants }
    }

    /// `function(*arguments, **keywords)`, by its program for such arguments.
    #[pyo3(signature = (function, arguments, keywords, /))]
    fn call<'py>(
        &self,
        function: &Object<'py>,
        arguments: &Bound<'py, PyTuple>,
        keywords: &Bound<'py, PyDict>,
    ) -> Result<Object<'py>> {
        let keywords = (!keywords.is_empty()).then(|| PyTree::of("jit", keywords)).transpose()?;
        let trees = (PyTree::of("jit", arguments)?, keywords);
        let keys =
            Vec::from_iter([&trees.0].into_iter().chain(&trees.1).flat_map(PyTree::opaque_keys));
        match keys.is_empty() {
            true => self.run(function, &trees),
            false => self.variant(function.py(), keys)?.get().run(function, &trees),
        }
    }

    /// What `trace` returns. It makes a program that the caller keeps.
    #[pyo3(signature = (trace, /))]
    fn watch<'py>(&self, trace: &Object<'py>) -> Result<Object<'py>> {
        self.watched(trace.py(), || Ok(call_back(trace, (), None)?))
    }

    /// Whether anything that was watched has changed since this was last asked.
    fn has_changed(&self, py: Python) -> PyResult<bool> {
        let before = self.lock().clone();
        let kept = self.current(py)?;
        self.hand_on(py, &kept);
        Ok(!Arc::ptr_eq(&before, &kept))
    }

    fn __traverse__(&self, visit: PyVisit) -> std::result::Result<(), PyTraverseError> {
        visit.call(&self.roots)?;
        visit.call(&self.bindings)?;
        visit.call(&self.rules)?;
        visit.call(&self.variants)
    }
}
