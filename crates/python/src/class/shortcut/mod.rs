//! The shortcuts of arrays, for small work in main memory outside any trace. See [`crate::slots`].

mod attributes;
mod indexing;
mod operators;

use std::cell::Ref;

pub(super) use attributes::add_attributes;
pub(crate) use operators::{binary, unary};
use polyad::Array;
use polyad_array::raw::{self, Scope};
use pyo3::Borrowed;
use pyo3::prelude::*;

use super::PyArray;
use crate::slots::Slot;
use crate::watch;

type Object<'a, 'py> = Borrowed<'a, 'py, PyAny>;

pub(super) fn slots() -> impl Iterator<Item = Slot> {
    indexing::slots().into_iter().chain(operators::slots())
}

impl PyArray {
    /// The array, if it is in main memory and no trace has a part in its use.
    #[inline(always)]
    pub(super) fn plain(&self, py: Python) -> Option<Ref<'_, Array>> {
        let array = self.outline(py)?;
        let is_here = raw::as_dense(&array)?.device().is_cpu();
        (is_here && Scope::current() == Scope::Eager).then_some(array)
    }

    /// The array, if it has memory and no trace need know that its shape is read.
    #[inline(always)]
    fn outline(&self, py: Python) -> Option<Ref<'_, Array>> {
        if watch::is_on() || !self.is_up_to_date(py) {
            return None;
        }
        Ref::filter_map(self.array.0.try_borrow().ok()?, |array| {
            array.as_ref().filter(|x| !x.is_traced())
        })
        .ok()
    }
}
