//! Square brackets.

use polyad::Selector;
use pyo3::prelude::*;

use super::operators::Either;
use super::{PySparse, own_memory, wrap, wrap_dense};
use crate::class::{Key, sparse_key};
use crate::error::Result;
use crate::input::work;

#[pymethods]
impl PySparse {
    /// One element, or a list of them that index arrays pick, comes back dense.
    fn __getitem__<'py>(&self, key: &Bound<'py, PyAny>) -> Result<Bound<'py, PyAny>> {
        let (py, key) = (key.py(), sparse_key(key)?);
        let picked = match &key {
            Key::Basic(key) => match self.try_get(key)? {
                Some(element) => return wrap_dense(py, element),
                None => self.run(py, |x| x.slice(key))?,
            },
            Key::Advanced(key) => self.run(py, |x| own_memory(x.index(key)?))?,
        };
        let rank = self.array()?.ndim();
        let is_list =
            matches!(&key, Key::Advanced(key) if polyad_array::raw::picks_elements(key, rank));
        if picked.ndim() == 0 || picked.ndim() == 1 && is_list {
            return wrap_dense(py, picked.to_dense()?);
        }
        wrap(py, picked)
    }

    /// The array moves to new memory, so parts and slices that were taken from it no longer follow it.
    fn __setitem__(&self, key: &Bound<PyAny>, value: Either) -> Result<()> {
        let py = key.py();
        let key: Vec<_> = match (sparse_key(key)?, &value) {
            (Key::Basic(key), Either::Dense(value)) if self.try_set(&key, &value.operand())? => {
                return Ok(());
            }
            (Key::Basic(key), _) => key.into_iter().map(Selector::from).collect(),
            (Key::Advanced(key), _) => key,
        };
        let mut is_first_try = true;
        self.change(|mut array| {
            // A second try keeps the GIL, so that it is the last.
            let size = if std::mem::take(&mut is_first_try) { usize::MAX } else { 0 };
            match &value {
                Either::Sparse(value) => work(py, size, || array.assign_at(&key, &**value)),
                Either::Dense(value) => {
                    let value = value.operand();
                    work(py, size, || array.assign_at(&key, value))
                }
            }?;
            Ok(own_memory(array)?)
        })
    }

    fn __delitem__(&self, _key: &Bound<PyAny>) -> Result<()> {
        polyad_core::bail!(Value, "del", "an array cannot lose elements"; "assign 0 to drop their entries");
    }
}
