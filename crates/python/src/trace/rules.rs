//! Who keeps the functions of a `custom_vjp` alive.
//!
//! Python's collector cannot see into programs and tapes, so those hold the functions weakly. The
//! object that owns a program holds them strongly, in a list that the collector can see.

use std::cell::RefCell;

use polyad_array::raw::Scope;
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::PyWeakrefReference;

use super::in_python;
use crate::error::Result;

thread_local!(static KEPT: RefCell<Vec<Vec<Py<PyAny>>>> = const { RefCell::new(Vec::new()) });

/// What `transform` gives, and the rules that it used. Any transform around it keeps them too.
pub(super) fn keeping<T>(py: Python, transform: impl FnOnce() -> T) -> (T, Vec<Py<PyAny>>) {
    /// Ends the keeping, after a panic too.
    struct Ending(usize);

    impl Drop for Ending {
        fn drop(&mut self) {
            drop(KEPT.with_borrow_mut(|kept| kept.split_off(self.0)));
        }
    }

    let _ending = Ending(KEPT.with_borrow(Vec::len));
    KEPT.with_borrow_mut(|kept| kept.push(Vec::new()));
    let result = transform();
    let rules = KEPT.with_borrow_mut(Vec::pop).expect("transforms end in order");
    keep(rules.iter().map(|rule| rule.clone_ref(py)));
    (result, rules)
}

/// Hands `rules` to the innermost transform, if there is one.
pub(super) fn keep(rules: impl IntoIterator<Item = Py<PyAny>>) {
    KEPT.with_borrow_mut(|kept| kept.last_mut().map(|kept| kept.extend(rules)));
}

pub(super) struct WeakRule(Py<PyWeakrefReference>);

impl WeakRule {
    pub(super) fn new(rule: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self(PyWeakrefReference::new(rule)?.unbind()))
    }

    /// Passes the rule's function of that `name` to `call`. Any other rules that it uses within a
    /// trace are kept alive by this one, because a program caches what is derived from it.
    pub(super) fn with<T>(
        &self,
        name: &str,
        call: impl FnOnce(&Bound<PyAny>) -> Result<T>,
    ) -> polyad::Result<T> {
        let attached = |py: Python| {
            let Some(rule) = self.0.bind(py).upgrade() else {
                bail!(Trace, "custom_vjp", "its functions have been collected");
            };
            let (result, inner) = keeping(py, || call(&rule.getattr(name)?));
            if !inner.is_empty() && Scope::current() != Scope::Eager {
                rule.getattr("inner")?.call_method1("extend", (inner,))?;
            }
            result
        };
        in_python(|| Python::attach(attached))
    }
}
