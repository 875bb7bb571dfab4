//! Evenly spaced values.

use polyad_core::primitive::Primitive;
use polyad_core::{Complex, Constant, DType, Device, Number, Result, Scalar, bail};

use crate::apply::{Input, apply_on, check_cast, common_device};
use crate::operand::common_dtype;
use crate::reduce::mean_dtype;
use crate::{Array, Index, Operand, Spec};

fn ramp<T: Number>(
    operation: &'static str,
    start: T,
    step: T,
    len: usize,
    (dtype, device): (DType, Device),
) -> Result<Array> {
    apply_on(
        device,
        operation,
        Primitive::Ramp { dtype, len },
        &[start, step].map(|x| Input::Constant(Constant::of(x))),
    )
}

fn whole(number: Scalar) -> Option<i128> {
    match number {
        Scalar::Bool(truth) => Some(truth.into()),
        Scalar::Int(value) => Some(value),
        _ => None,
    }
}

impl Array {
    /// The values from `start` up to but not including `stop`, `step` apart.
    ///
    /// With a fractional step, rounding decides whether the last one is in; prefer
    /// [`linspace`](Self::linspace).
    ///
    /// # Errors
    /// If the step is zero, the count is not finite, or an integer dtype cannot hold the values.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(Array::arange(5, 0, -2, DType::I32)?, array![5, 3, 1]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn arange(
        start: impl Into<Scalar>,
        stop: impl Into<Scalar>,
        step: impl Into<Scalar>,
        spec: impl Into<Spec>,
    ) -> Result<Array> {
        arange([start.into(), stop.into(), step.into()], &spec.into())
    }

    /// `count` evenly spaced values from `start` to exactly `stop`. Integers are rounded down.
    pub fn linspace(
        start: impl Into<Scalar>,
        stop: impl Into<Scalar>,
        count: usize,
        spec: impl Into<Spec>,
    ) -> Result<Array> {
        linspace([start.into(), stop.into()], count, true, &spec.into())
    }

    /// `count` evenly spaced values from `start` to one step short of `stop`.
    #[doc(alias = "endpoint")]
    pub fn linspace_open(
        start: impl Into<Scalar>,
        stop: impl Into<Scalar>,
        count: usize,
        spec: impl Into<Spec>,
    ) -> Result<Array> {
        linspace([start.into(), stop.into()], count, false, &spec.into())
    }

    /// As [`linspace`](Self::linspace), but between two arrays that broadcast. If `endpoint` is
    /// false, as [`linspace_open`](Self::linspace_open). The values run along a new first axis.
    pub fn linspace_between<'a, 'b>(
        start: impl Into<Operand<'a>>,
        stop: impl Into<Operand<'b>>,
        count: usize,
        endpoint: bool,
        spec: impl Into<Spec>,
    ) -> Result<Array> {
        let (start, stop, spec) = (start.into(), stop.into(), spec.into());
        let spaced = || {
            let natural = mean_dtype(common_dtype(&[start.term(), stop.term()], DType::promote));
            let ends = [start.to_array("linspace", natural)?, stop.to_array("linspace", natural)?];
            let device = spec.device.map_or_else(|| common_device("linspace", ends.iter()), Ok)?;
            let moved =
                |end: &Array| if end.is_number() { Ok(end.clone()) } else { end.to_device(device) };
            let ends = Self::broadcast_arrays(&[moved(&ends[0])?, moved(&ends[1])?])?;
            let positions = Self::iota_along("linspace", count, 0, ends[0].ndim() + 1, device)?;
            let mut line = Self::spaced(
                [&ends[0], &ends[1]],
                &positions,
                count.saturating_sub(endpoint.into()).max(1),
            )?;
            if endpoint && count > 1 {
                line.slice_mut(&[Index::At(-1)])?.assign(&ends[1])?;
            }
            let dtype = spec.dtype.unwrap_or(natural);
            if dtype.is_integer() { line.floor()? } else { line }.astype(dtype)
        };
        spaced().map_err(|error| error.during("linspace"))
    }

    /// The distance between neighbouring values of [`linspace_between`](Self::linspace_between).
    /// It is NaN if `count` is too small to tell.
    #[doc(alias = "retstep")]
    pub fn linspace_step<'a, 'b>(
        start: impl Into<Operand<'a>>,
        stop: impl Into<Operand<'b>>,
        count: usize,
        endpoint: bool,
    ) -> Result<Array> {
        let (start, stop) = (start.into(), stop.into());
        let dtype = mean_dtype(common_dtype(&[start.term(), stop.term()], DType::promote));
        match count.saturating_sub(endpoint.into()) {
            0 => Ok(Array::scalar(f64::NAN)),
            intervals => stop.to_array("linspace", dtype)?.subtract(start)?.divide(intervals),
        }
    }

    /// `start + positions * (stop - start) / intervals`, broadcasting and rounding as NumPy's
    /// `linspace` does.
    pub(crate) fn spaced(
        [start, stop]: [&Array; 2],
        positions: &Array,
        intervals: usize,
    ) -> Result<Array> {
        let distance = stop.subtract(start)?;
        let (step, positions) = (distance.divide(intervals)?, positions.astype(distance.dtype())?);
        // The step may have vanished by underflow.
        let by_shares = positions.divide(intervals)?.multiply(distance)?;
        step.all(..)?.select(positions.multiply(&step)?, by_shares)?.add(start)
    }

    /// `0, 1, ..., len - 1` as `I64`, along `axis` of `rank` axes.
    pub(crate) fn iota_along(
        operation: &'static str,
        len: usize,
        axis: usize,
        rank: usize,
        device: Device,
    ) -> Result<Array> {
        let shape: Vec<_> = (0..rank).map(|other| if other == axis { len } else { 1 }).collect();
        Self::iota(operation, len, device)?.reshape(&shape)
    }

    /// `0, 1, ..., len - 1` as `I64`.
    pub(crate) fn iota(operation: &'static str, len: usize, device: Device) -> Result<Array> {
        ramp(operation, 0_i64, 1, len, (DType::I64, device))
    }
}

fn arange(arguments @ [start, _, step]: [Scalar; 3], spec: &Spec) -> Result<Array> {
    let natural = arguments.iter().fold(DType::I64, |dtype, number| number.promote(dtype));
    check_cast("arange", natural, DType::F64)?;
    let (dtype, device) = (spec.dtype.unwrap_or(natural), spec.place(1));
    let len = range_len(arguments)?;
    if dtype == DType::Bool && len > 2 {
        bail!(DType, "arange", "{len} values do not fit in bool"; "use an integer dtype");
    }
    // As in NumPy, the first two values are rounded to the dtype and the rest follow from those.
    let second = match (whole(start), whole(step)) {
        _ if len < 2 => start,
        (Some(start), Some(step)) => Scalar::Int(start.saturating_add(step)),
        _ => Scalar::Float(start.to_f64() + step.to_f64()),
    };
    let (first, next) = (start.to_f64(), second.to_f64());
    match dtype.to_real() {
        DType::F64 => ramp("arange", first, next - first, len, (dtype, device)),
        real if real.is_inexact() => {
            ramp("arange", first as f32, next as f32 - first as f32, len, (dtype, device))
        }
        _ => {
            let [first, next] = [start, second].map(|x| whole(x).unwrap_or(x.to_f64() as i128));
            let step = next.saturating_sub(first);
            if len > 0 {
                Constant::new("arange", start, dtype)?;
                Constant::new(
                    "arange",
                    step.saturating_mul(len as i128 - 1).saturating_add(first).into(),
                    dtype,
                )?;
            }
            ramp("arange", first as i64, step as i64, len, (dtype, device))
        }
    }
}

fn range_len([start, stop, step]: [Scalar; 3]) -> Result<usize> {
    if step.to_f64() == 0.0 {
        bail!(Value, "arange", "the step from {start} to {stop} is zero"; "use a positive or negative step");
    }
    let len = match [start, stop, step].map(whole) {
        [Some(start), Some(stop), Some(step)] if (start < stop) != (step > 0) => Some(0),
        [Some(start), Some(stop), Some(step)] => {
            Some(stop.abs_diff(start).div_ceil(step.unsigned_abs()))
        }
        _ => {
            let distance = stop.to_f64() - start.to_f64();
            let steps = distance / step.to_f64();
            // If the step is so long that the quotient underflows to zero, the range still holds
            // the start.
            let least = u128::from(distance != 0.0 && steps.is_sign_positive());
            (!steps.is_nan()).then(|| (steps.ceil() as u128).max(least))
        }
    };
    match len.and_then(|len| isize::try_from(len).ok()) {
        Some(len) => Ok(len as usize),
        None => bail!(Value, "arange", "cannot count the values from {start} to {stop} by {step}"),
    }
}

fn linspace(
    ends @ [start, stop]: [Scalar; 2],
    count: usize,
    has_endpoint: bool,
    spec: &Spec,
) -> Result<Array> {
    let natural = ends.iter().fold(DType::F64, |dtype, number| number.promote(dtype));
    let (dtype, device) = (spec.dtype.unwrap_or(natural), spec.place(1));
    check_cast("linspace", natural, dtype)?;
    let intervals = count.saturating_sub(has_endpoint.into()).max(1) as f64;
    let mut line = if natural.is_complex() {
        let [start, stop] = ends
            .map(|end| if let Scalar::Complex(z) = end { z } else { Complex::from(end.to_f64()) });
        ramp("linspace", 0.0, 1.0, count, (natural, device))?
            .multiply((stop - start) / intervals)?
            .add(start)?
    } else {
        let step = (stop.to_f64() - start.to_f64()) / intervals;
        if step == 0.0 && start.to_f64() != stop.to_f64() {
            // The step has vanished by underflow, which the general way allows for.
            return Array::linspace_between(start, stop, count, has_endpoint, spec.clone());
        }
        ramp(
            "linspace",
            start.to_f64(),
            step,
            count,
            (if dtype.is_inexact() { dtype } else { natural }, device),
        )?
    };
    if has_endpoint && count > 1 {
        line.slice_mut(&[Index::At(-1)])?.assign(stop)?;
    }
    if dtype.is_integer() { line.floor()? } else { line }.astype(dtype)
}
