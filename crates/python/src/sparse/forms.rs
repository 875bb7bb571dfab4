//! The hidden methods of a sparse array, with which `polyad._sparse_forms` serves NumPy's functions.

use polyad::over;
use polyad_core::layout::checked_size;
use pyo3::prelude::*;

use super::PySparse;
use crate::Object;
use crate::arguments::{Integers, axes, modulo};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::unshared;

#[pymethods]
impl PySparse {
    fn _vector_norm(
        &self,
        py: Python,
        axis: Option<Integers>,
        keepdims: bool,
        order: f64,
    ) -> Result<PyArray> {
        let how = over(axes(axis)).keepdims(keepdims);
        self.run(py, |x| unshared(x.vector_norm(order, how)?)).map(PyArray::new)
    }

    fn _sorted<'py>(&self, py: Python<'py>, axis: isize) -> Result<Object<'py>> {
        self.compute(py, |x| x.sort(axis))
    }

    fn _broadcast_to<'py>(&self, py: Python<'py>, shape: Integers) -> Result<Object<'py>> {
        let shape = shape.lengths("broadcast_to")?;
        self.compute(py, |x| x.broadcast_to(&shape))
    }

    fn _expand_dims<'py>(&self, py: Python<'py>, axis: Integers) -> Result<Object<'py>> {
        self.compute(py, |x| x.expand_dims(axes(Some(axis))))
    }

    fn _squeeze<'py>(&self, py: Python<'py>, axis: Option<Integers>) -> Result<Object<'py>> {
        self.compute(py, |x| x.squeeze(axes(axis)))
    }

    fn _flip<'py>(&self, py: Python<'py>, axis: Option<Integers>) -> Result<Object<'py>> {
        self.compute(py, |x| x.flip(axes(axis)))
    }

    fn _roll<'py>(
        &self,
        py: Python<'py>,
        shift: &Object,
        axis: Option<Integers>,
    ) -> Result<Object<'py>> {
        // The length of every axis divides the size, if that can be counted.
        let size = self.outline(|x| checked_size("roll", x.shape()).ok())?;
        let shift = Integers::read(shift, |shift| {
            size.map_or_else(|| shift.extract(), |size| modulo(shift, size))
        })?;
        self.compute(py, |x| x.roll(&shift.values, axes(axis)))
    }

    fn _repeat<'py>(&self, py: Python<'py>, count: Integers, axis: isize) -> Result<Object<'py>> {
        let count = count.lengths("repeat")?.iter().sum();
        self.compute(py, |x| x.repeat(count, axis))
    }

    fn _tile<'py>(&self, py: Python<'py>, counts: Integers) -> Result<Object<'py>> {
        let counts = counts.lengths("tile")?;
        self.compute(py, |x| x.tile(&counts))
    }

    fn _pad<'py>(&self, py: Python<'py>, widths: Vec<[usize; 2]>) -> Result<Object<'py>> {
        self.compute(py, |x| x.pad(&widths))
    }

    fn _diff<'py>(&self, py: Python<'py>, n: usize, axis: isize) -> Result<Object<'py>> {
        self.compute(py, |x| x.diff(n, axis))
    }
}
