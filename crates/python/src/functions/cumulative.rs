//! Running totals and products.

use polyad::{Accumulation, Array};
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;

use crate::Object;
use crate::arguments::along;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::Input;
use crate::output::{Out, deliver, total_dtype};

exports!(cumulative_sum cumulative_prod cumsum cumprod nancumsum nancumprod);

macro_rules! running {
    ($x:ident $signature:tt $flattens:literal $($name:ident $method:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[pyo3(signature = $signature)]
        fn $name<'py>(
            $x: Input<'_, 'py>,
            axis: Option<isize>,
            dtype: Option<PyDType>,
            out: Option<Out<'py>>,
            include_initial: bool,
        ) -> Result<Object<'py>> {
            const NAME: &str = stringify!($name);
            if axis.is_none() && $x.ndim() > 1 && !$flattens {
                bail!(Value, NAME, "shape {} has several axes", Tuple($x.shape()); "pass `axis`");
            }
            let dtype = total_dtype(dtype, || Ok($x.dtype()), &out)?;
            let result = $x.compute(|x| {
                // NumPy takes a 0-d array as a vector.
                let (x, axis) = if x.ndim() == 0 { along(&x.with_rank(1)?, axis) } else { along(x, axis) }?;
                let how = Accumulation::along(axis).dtype(dtype);
                Array::$method(&x, how.include_initial(include_initial))
            });
            deliver($x.py(), NAME, result?, out)
        }
    )*};
}

running! {
    x (x, /, axis=None, dtype=None, out=None, *, include_initial=false) false
    cumulative_sum cumulative_sum "Running totals along `axis`, which only a vector may omit.";
    cumulative_prod cumulative_prod "Running products along `axis`, which only a vector may omit.";
}
running! {
    a (a, axis=None, dtype=None, out=None, *, include_initial=false) true
    cumsum cumulative_sum "Running totals along `axis`, or through the flattened array.";
    cumprod cumulative_prod "Running products along `axis`, or through the flattened array.";
    nancumsum nancumsum "As `cumsum`, with NaN counting as zero.";
    nancumprod nancumprod "As `cumprod`, with NaN counting as one.";
}
