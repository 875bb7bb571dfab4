//! Adding margins.

use polyad_core::{DType, Kind, PerAxis, Result, Scalar, Tuple, bail};

use crate::reduce::mean_dtype;
use crate::{Array, Index, Operand, Spec, keep};

/// What fills a margin. The examples put two values after `[1, 2, 4]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PadMode {
    /// [`Padding::values`], by default zero: `0, 0`.
    #[default]
    Constant,
    /// The value at the edge: `4, 4`.
    Edge,
    /// A straight line from the edge to [`Padding::values`]: `2, 0`.
    LinearRamp,
    /// The greatest value along the axis: `4, 4`.
    Maximum,
    /// The mean along the axis, rounded for integers: `2, 2`.
    Mean,
    /// The median along the axis, rounded for integers: `2, 2`.
    Median,
    /// The least value along the axis: `1, 1`.
    Minimum,
    /// The mirror image, without repeating the edge value: `2, 1`.
    Reflect,
    /// As `Reflect`, with each value subtracted from twice the edge value: `6, 7`.
    ReflectOdd,
    /// The mirror image, edge value included: `4, 2`.
    Symmetric,
    /// As `Symmetric`, with each value subtracted from twice the edge value: `4, 6`.
    SymmetricOdd,
    /// The values from the other end: `1, 2`.
    Wrap,
    /// Arbitrary values.
    Empty,
}

/// A [`PadMode`] with its options. A mode alone converts to one.
///
/// Each option is given as pairs, for before and after an axis: one pair for all axes, or one for
/// each.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Padding {
    mode: PadMode,
    values: Option<Vec<[Scalar; 2]>>,
    stat_lengths: Option<Vec<[usize; 2]>>,
}

impl From<PadMode> for Padding {
    fn from(mode: PadMode) -> Self {
        Self { mode, ..Self::default() }
    }
}

impl Padding {
    /// A mode, with the defaults for its options.
    pub fn new(mode: PadMode) -> Self {
        mode.into()
    }

    /// One value in every margin.
    ///
    /// ```
    /// # use polyad::{Padding, prelude::*};
    /// assert_eq!(array![7_u8].pad(&[[1, 2]], Padding::constant(255))?, array![255, 7, 255, 255]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn constant(value: impl Into<Scalar>) -> Self {
        Self::default().values(&[[value.into(); 2]])
    }

    /// The constants, or the far ends of the ramps.
    #[doc(alias = "constant_values", alias = "end_values")]
    pub fn values(self, values: &[[impl Into<Scalar> + Copy; 2]]) -> Self {
        Self { values: Some(values.iter().map(|pair| pair.map(Into::into)).collect()), ..self }
    }

    /// How many of the values next to a margin go into its maximum, mean, median or minimum.
    pub fn stat_lengths(self, lengths: &[[usize; 2]]) -> Self {
        Self { stat_lengths: Some(lengths.to_vec()), ..self }
    }
}

/// A pair for each axis, given either one for each or one for all.
fn per_axis<T: Copy>(what: &str, pairs: &[[T; 2]], rank: usize) -> Result<Vec<[T; 2]>> {
    if ![1, rank].contains(&pairs.len()) {
        bail!(
            Value, "pad", "{} pairs of {what} for {rank} axes", pairs.len();
            "give one pair, or one for each axis"
        );
    }
    Ok(pairs.iter().cycle().take(rank).copied().collect())
}

impl Array {
    /// The array with margins of `widths` before and after each axis; one pair serves for all.
    ///
    /// Axes are padded in turn, so a corner comes from the margins of the earlier ones.
    ///
    /// # Errors
    /// If an option does not go with the mode, or a mode that needs values meets an empty axis.
    ///
    /// ```
    /// # use polyad::{PadMode, Padding, prelude::*};
    /// let a = array![1, 2, 4];
    /// assert_eq!(a.pad(&[[1, 2]], PadMode::Reflect)?, array![2, 1, 2, 4, 2, 1]);
    /// assert_eq!(a.pad(&[[1, 1]], Padding::default().values(&[[-1, 9]]))?, array![-1, 1, 2, 4, 9]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "prepend")]
    pub fn pad(&self, widths: &[[usize; 2]], padding: impl Into<Padding>) -> Result<Array> {
        self.padded(widths, padding.into()).map_err(|error| error.during("pad"))
    }

    fn padded(&self, widths: &[[usize; 2]], padding: Padding) -> Result<Array> {
        use PadMode::*;
        let (Padding { mode, values, stat_lengths }, rank) = (padding, self.ndim());
        if values.is_some() && !matches!(mode, Constant | LinearRamp) {
            bail!(Value, "pad", "mode {mode:?} takes no values");
        }
        if stat_lengths.is_some() && !matches!(mode, Maximum | Mean | Median | Minimum) {
            bail!(Value, "pad", "mode {mode:?} takes no lengths for a statistic");
        }
        let widths = per_axis("widths", widths, rank)?;
        let values = per_axis("values", &values.unwrap_or(vec![[Scalar::Int(0); 2]]), rank)?;
        let lengths = per_axis("lengths", &stat_lengths.unwrap_or(vec![[usize::MAX; 2]]), rank)?;

        let end = |axis: usize| widths[axis][0].saturating_add(self.shape()[axis]);
        let shape: PerAxis<_> = (0..rank).map(|a| end(a).saturating_add(widths[a][1])).collect();
        let mut result = match self.is_traced() {
            true => Array::zeros(&[], self.dtype())?.broadcast_to(&shape)?,
            false => Array::empty(&shape, Spec::like(self))?,
        };
        let mut key: PerAxis<Index> = (0..rank).map(|a| (widths[a][0]..end(a)).into()).collect();
        result.slice_mut(&key)?.assign(self)?;
        for axis in (0..rank).filter(|_| mode != Empty) {
            for side in (0..2).filter(|&side| widths[axis][side] > 0) {
                if self.shape()[axis] == 0 && mode != Constant {
                    bail!(
                        Value, "pad", "axis {axis} of shape {} is empty", Tuple(self.shape());
                        "use a constant"
                    );
                }
                let (width, value, len) =
                    (widths[axis][side], values[axis][side], lengths[axis][side]);
                // The margin before an axis is the margin after the flipped axis, flipped back.
                let mirror = if side == 0 { vec![axis] } else { vec![] };
                let core = result.slice(&key)?.flip(mirror.clone())?;
                let margin = Margin { core, axis, width }.fill(mode, value, len)?.flip(mirror)?;
                let mut place = key.clone();
                place[axis] = if side == 0 { (..width).into() } else { (end(axis)..).into() };
                result.slice_mut(&place)?.assign(margin)?;
            }
            key[axis] = (..).into();
        }
        Ok(result)
    }
}

/// The `width` positions that follow `core` along `axis`.
struct Margin {
    core: Array,
    axis: usize,
    width: usize,
}

impl Margin {
    /// Values that broadcast to the margin, and that share no memory with the core.
    fn fill(self, mode: PadMode, value: Scalar, stat_length: usize) -> Result<Array> {
        use PadMode::*;
        let (Self { core, axis, .. }, len) = (&self, self.core.shape()[self.axis]);
        let nearest = || core.slice_axis(*axis, len.saturating_sub(stat_length)..);
        let rounded = |mean: Array| if core.dtype().is_integer() { mean.round() } else { Ok(mean) };
        match mode {
            Constant | Empty => Array::full(&[1], value, core.dtype())?.with_rank(core.ndim()),
            Reflect | ReflectOdd | SymmetricOdd if len == 1 => self.edge()?.copy(),
            Edge => self.edge()?.copy(),
            LinearRamp => self.ramp(value),
            Maximum => nearest()?.max(keep(*axis)),
            Minimum => nearest()?.min(keep(*axis)),
            Mean => rounded(nearest()?.mean(keep(*axis))?),
            Median => rounded(nearest()?.median(keep(*axis))?),
            Wrap => core.take(
                &Array::iota("pad", self.width, core.device())?.remainder(len)?,
                *axis as isize,
            ),
            Reflect | ReflectOdd => self.mirror(len - 1, mode == ReflectOdd),
            Symmetric | SymmetricOdd => self.mirror(len, mode == SymmetricOdd),
        }
    }

    fn edge(&self) -> Result<Array> {
        self.core.slice_axis(self.axis, -1..)
    }

    fn steps(&self) -> Result<Array> {
        Array::iota_along("pad", self.width, self.axis, self.core.ndim(), self.core.device())
    }

    fn ramp(&self, end: Scalar) -> Result<Array> {
        let dtype = self.core.dtype();
        // NumPy takes the end as a 64-bit number, which makes it compute in double precision.
        let working = mean_dtype(dtype).promote(DType::F64);
        let ends = [Operand::from(end).to_array("pad", working)?, self.edge()?.astype(working)?];
        let line = Array::spaced(ends.each_ref(), &self.steps()?.flip(..)?, self.width)?;
        if dtype.is_integer() { line.floor() } else { Ok(line) }
    }

    /// The core continued by its reflections: backwards and forwards by turns, `stretch` values at
    /// a time.
    fn mirror(&self, stretch: usize, is_odd: bool) -> Result<Array> {
        let (Self { core, axis, .. }, len) = (self, self.core.shape()[self.axis]);
        let steps = self.steps()?;
        let phase = steps.remainder(2 * stretch)?;
        let is_backwards = phase.less(stretch)?;
        let backwards = phase.negative()?.add(stretch - 1)?;
        let sources =
            is_backwards.select(backwards, phase.add(len as isize - 2 * stretch as isize)?)?;
        let image = core.take(&sources.reshape(&[-1])?, *axis as isize)?;
        if !is_odd {
            return Ok(image);
        }
        let dtype = if core.dtype().kind() == Kind::Bool { DType::I64 } else { core.dtype() };
        let (image, edge) = (image.astype(dtype)?, self.edge()?.astype(dtype)?);
        let turned = edge.multiply(2)?.subtract(&image)?;
        if self.width <= stretch {
            return Ok(turned);
        }
        // Each trip backwards and forwards adds twice the rise from the core's first value to its
        // last.
        let rise = edge.subtract(core.slice_axis(*axis, ..1)?.astype(dtype)?)?.multiply(2)?;
        let trips = steps.add(stretch)?.floor_divide(2 * stretch)?;
        let level =
            is_backwards.select(&turned, image)?.add(trips.astype(dtype)?.multiply(rise)?)?;
        trips.select(level, turned)
    }
}
