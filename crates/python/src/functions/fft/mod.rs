//! `polyad.fft`.

use polyad::fft::{self as fourier, Norm, Transform};
use polyad::{Array, Spec};
use polyad_core::{PerAxis, resolve_axis};
use pyo3::prelude::*;

use crate::Object;
use crate::arguments::{self, Integers, length, saturated, spec};
use crate::class::PyArray;
use crate::device::PyDevice;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Input, create};
use crate::output::{Out, deliver};

exports! {
    "fft" => fft ifft rfft irfft hfft ihfft fftn ifftn rfftn irfftn fft2 ifft2 rfft2 irfft2 fftfreq
    rfftfreq fftshift ifftshift
}

/// A call of one of the transforms, under the name that Python has for it.
struct Call<'a> {
    operation: &'static str,
    function: fn(&Array, Transform) -> polyad::Result<Array>,
    norm: Option<&'a str>,
}

impl Call<'_> {
    fn run(&self, x: &Input, axes: &[isize], lengths: Option<&[usize]>) -> Result<PyArray> {
        let Self { operation, function, norm } = *self;
        x.compute(|x| {
            let transform = || {
                let how = Transform::along(axes).norm(norm.map_or(Ok(Norm::Backward), str::parse)?);
                function(x, lengths.into_iter().fold(how, Transform::lengths))
            };
            transform().map_err(|error| error.during(operation))
        })
    }

    fn along_one(&self, x: &Input, n: Option<&Bound<PyAny>>, axis: isize) -> Result<PyArray> {
        let n = n.map(|n| length(self.operation, saturated(n)?)).transpose()?;
        self.run(x, &[axis], n.as_ref().map(std::slice::from_ref))
    }

    /// Without `axes`, it takes as many of the last as `s` has lengths, or else all.
    fn along_many(
        &self,
        x: &Input,
        s: Option<Integers>,
        axes: Option<Integers>,
    ) -> Result<PyArray> {
        let count = s.as_ref().map_or(x.ndim(), |s| s.values.len());
        let axes = axes.map_or_else(|| (-(count as isize)..0).collect(), |axes| axes.values);
        let Some(s) = s else { return self.run(x, &axes, None) };
        let resolve = |(position, &len): (usize, &isize)| match axes.get(position) {
            Some(&axis) if len == -1 => {
                Ok(x.shape()[resolve_axis(self.operation, axis, x.ndim())?])
            }
            _ => length(self.operation, len),
        };
        let lengths = s.values.iter().enumerate().map(resolve).collect::<Result<PerAxis<_>>>()?;
        self.run(x, &axes, Some(&lengths))
    }
}

fn last_two() -> Option<Integers> {
    Some(Integers { values: [-2, -1].into_iter().collect(), is_single: false })
}

macro_rules! call {
    ($name:ident, $function:ident, $norm:ident) => {
        Call { operation: stringify!($name), function: fourier::$function, norm: $norm }
    };
}

macro_rules! along_one_axis {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (a, n=None, axis=-1, norm=None, out=None))]
        #[pyo3(text_signature = "(a, n=None, axis=-1, norm=None, out=None)")]
        fn $name<'py>(
            a: Input<'_, 'py>,
            n: Option<&Bound<PyAny>>,
            axis: isize,
            norm: Option<&str>,
            out: Option<Out<'py>>,
        ) -> Result<Object<'py>> {
            let result = call!($name, $name, norm).along_one(&a, n, axis)?;
            deliver(a.py(), stringify!($name), result, out)
        }
    )*};
}

along_one_axis! {
    /// The discrete Fourier transform along `axis`, which is first cut or padded to `n` points.
    fft;
    /// The inverse of `fft`.
    ifft;
    /// The transform of real values: the frequencies from 0 to `n // 2`.
    rfft;
    /// The inverse of `rfft`, with `n` points: by default, an even number.
    irfft;
    /// The real spectrum of a signal with Hermitian symmetry, given the signal's first half.
    hfft;
    /// The inverse of `hfft`.
    ihfft;
}

macro_rules! along_many_axes {
    ($($function:ident: $all:ident $two:ident;)*) => {$(
        #[doc = concat!("`", stringify!($function), "` over `axes`, which have the lengths `s`.")]
        #[pyfunction]
        #[pyo3(signature = (a, s=None, axes=None, norm=None, out=None))]
        fn $all<'py>(
            a: Input<'_, 'py>,
            s: Option<Integers>,
            axes: Option<Integers>,
            norm: Option<&str>,
            out: Option<Out<'py>>,
        ) -> Result<Object<'py>> {
            let result = call!($all, $function, norm).along_many(&a, s, axes)?;
            deliver(a.py(), stringify!($all), result, out)
        }

        #[doc = concat!("`", stringify!($all), "`, by default over the last two axes.")]
        #[pyfunction]
        #[pyo3(signature = (a, s=None, axes=last_two(), norm=None, out=None))]
        #[pyo3(text_signature = "(a, s=None, axes=(-2, -1), norm=None, out=None)")]
        fn $two<'py>(
            a: Input<'_, 'py>,
            s: Option<Integers>,
            axes: Option<Integers>,
            norm: Option<&str>,
            out: Option<Out<'py>>,
        ) -> Result<Object<'py>> {
            let result = call!($two, $function, norm).along_many(&a, s, axes)?;
            deliver(a.py(), stringify!($two), result, out)
        }
    )*};
}

along_many_axes! {
    fft: fftn fft2;
    ifft: ifftn ifft2;
    rfft: rfftn rfft2;
    irfft: irfftn irfft2;
}

macro_rules! frequencies {
    ($($name:ident $transform:literal $shift:ident $about_shift:literal;)*) => {$(
        #[doc = concat!("The frequencies in the `", $transform, "` of `n` samples, `d` apart.")]
        #[pyfunction]
        #[pyo3(signature = (n, d=1.0, device=None, *, dtype=None))]
        fn $name(
            py: Python,
            n: isize,
            d: f64,
            device: Option<PyDevice>,
            dtype: Option<PyDType>,
        ) -> Result<PyArray> {
            let n = length(stringify!($name), n)?;
            create(py, || fourier::$name(n, d, spec(Spec::new(), dtype, None, device)))
        }

        #[doc = $about_shift]
        #[pyfunction]
        #[pyo3(signature = (x, axes=None))]
        fn $shift(x: Input, axes: Option<Integers>) -> Result<PyArray> {
            x.compute(|x| fourier::$shift(x, arguments::axes(axes)))
        }
    )*};
}

frequencies! {
    fftfreq "fft" fftshift "The spectrum rolled along `axes` to put frequency zero in the middle.";
    rfftfreq "rfft" ifftshift "The inverse of `fftshift`.";
}
