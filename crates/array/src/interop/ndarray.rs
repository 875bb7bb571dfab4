//! To and from the `ndarray` crate.

use ndarray::{ArrayView, Dimension, ShapeError};
use polyad_core::{Dense, Element, Error, Layout, Result, Tuple, error};

use crate::Array;

pub(crate) const NAME: &str = "ndarray";

impl<T: Element, D: Dimension> TryFrom<ndarray::Array<T, D>> for Array {
    type Error = Error;

    /// Takes over the memory, in whatever order it lies.
    fn try_from(array: ndarray::Array<T, D>) -> Result<Array> {
        let (shape, strides) = (array.shape().to_vec(), array.strides().to_vec());
        let (values, first) = array.into_raw_vec_and_offset();
        let layout = Layout::new(&shape, &strides, first.unwrap_or(0));
        let dense = layout.and_then(|layout| Dense::from_vec(values, layout));
        dense.map(Array::over).map_err(|error| error.during(NAME))
    }
}

impl<T: Element, D: Dimension> TryFrom<ArrayView<'_, T, D>> for Array {
    type Error = Error;

    /// A copy.
    fn try_from(view: ArrayView<'_, T, D>) -> Result<Array> {
        view.to_owned().try_into()
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<&'a Array> for ArrayView<'a, T, D> {
    type Error = Error;

    /// The same memory, if `T` is the dtype and `D` allows the rank.
    fn try_from(array: &'a Array) -> Result<Self> {
        array.view::<T>().map_err(|error| error.during(NAME))?.try_into()
    }
}

impl<T: Element, D: Dimension> TryFrom<&Array> for ndarray::Array<T, D> {
    type Error = Error;

    /// A copy in C order, if `T` is the dtype and `D` allows the rank.
    fn try_from(array: &Array) -> Result<Self> {
        let values = array.to_vec().map_err(|error| error.during(NAME))?;
        let copy = ndarray::ArrayD::from_shape_vec(array.shape(), values);
        copy.and_then(ndarray::ArrayD::into_dimensionality)
            .map_err(|why| misfit::<D>(array.shape(), why))
    }
}

pub(crate) fn misfit<D: Dimension>(shape: &[usize], why: ShapeError) -> Error {
    match (D::NDIM.filter(|&rank| rank != shape.len()), Tuple(shape)) {
        (Some(rank), shape) => {
            error!(Shape, NAME, "shape {shape} does not have {rank} axes"; "reshape it, or use `IxDyn`")
        }
        (None, shape) => error!(Shape, NAME, "ndarray cannot hold shape {shape}: {why}"),
    }
}
