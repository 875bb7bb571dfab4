//! Who keeps the functions of a `custom_vjp` alive.
//!
//! Programs and tapes hold them where Python's collector cannot look, so they hold them weakly. The
//! object that owns such a program holds them too, in a list that it shows to the collector.

use std::cell::RefCell;

use pyo3::prelude::*;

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
