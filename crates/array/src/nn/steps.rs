//! The options that say how a window moves.

use polyad_core::primitive::Window;
use polyad_core::{PerAxis, Result, Tuple, bail};

use crate::Array;

/// One length for all spatial axes (`2`), or one for each (`[2, 1]` or a slice).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lengths(PerAxis<usize>);

impl From<usize> for Lengths {
    fn from(len: usize) -> Self {
        [len].into()
    }
}

impl From<&[usize]> for Lengths {
    fn from(lengths: &[usize]) -> Self {
        Self(lengths.into())
    }
}

impl<const N: usize> From<[usize; N]> for Lengths {
    fn from(lengths: [usize; N]) -> Self {
        lengths[..].into()
    }
}

impl Lengths {
    pub(super) fn resolve(
        &self,
        operation: &'static str,
        name: &str,
        rank: usize,
    ) -> Result<PerAxis<usize>> {
        if ![1, rank].contains(&self.0.len()) {
            bail!(
                Value, operation, "{name} {} does not go with {rank} spatial axes", Tuple(&self.0);
                "give one number, or one for each axis after the batch and the channels"
            );
        }
        Ok(self.0.iter().cycle().take(rank).copied().collect())
    }
}

/// The padding around the spatial axes. [`Lengths`] convert to margins that are the same on both
/// sides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Margins([Lengths; 2]);

impl Margins {
    /// Margins that differ from side to side.
    pub fn uneven(before: impl Into<Lengths>, after: impl Into<Lengths>) -> Self {
        Self([before.into(), after.into()])
    }
}

impl<L: Into<Lengths>> From<L> for Margins {
    fn from(lengths: L) -> Self {
        let lengths = lengths.into();
        Self([lengths.clone(), lengths])
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Steps {
    pub(super) stride: Lengths,
    pub(super) padding: Margins,
    pub(super) dilation: Lengths,
}

impl Steps {
    pub(super) fn new(stride: Lengths) -> Self {
        Self { stride, padding: 0.into(), dilation: 1.into() }
    }

    /// A window for each spatial axis, given the size of the kernel along each.
    pub(super) fn windows(
        &self,
        operation: &'static str,
        kernel_shape: &[usize],
    ) -> Result<PerAxis<Window>> {
        let resolve =
            |lengths: &Lengths, name| lengths.resolve(operation, name, kernel_shape.len());
        let (stride, dilation) =
            (resolve(&self.stride, "stride")?, resolve(&self.dilation, "dilation")?);
        let [before, after] = &self.padding.0;
        let (before, after) = (resolve(before, "padding")?, resolve(after, "padding")?);
        let window = |axis: usize| Window {
            kernel_len: kernel_shape[axis],
            dilation: dilation[axis],
            stride: stride[axis],
            padding: [before[axis], after[axis]],
        };
        Ok((0..kernel_shape.len()).map(window).collect())
    }
}

/// The lengths of the spatial axes.
pub(super) fn space<'a>(operation: &'static str, x: &'a Array) -> Result<&'a [usize]> {
    match x.shape() {
        [_, _, space @ ..] if !space.is_empty() => Ok(space),
        shape => bail!(
            Shape, operation, "shape {} is not (batch, channels, space...)", Tuple(shape);
            "add the missing axes with `expand_dims`"
        ),
    }
}

/// The builder methods of a struct that has `steps`.
macro_rules! step_options {
    () => {
        /// How far the window moves at a time.
        pub fn stride(mut self, stride: impl Into<Lengths>) -> Self {
            self.steps.stride = stride.into();
            self
        }

        /// How far the window may reach beyond the ends of each axis.
        pub fn padding(mut self, padding: impl Into<Margins>) -> Self {
            self.steps.padding = padding.into();
            self
        }

        /// How far apart the window's elements lie.
        pub fn dilation(mut self, dilation: impl Into<Lengths>) -> Self {
            self.steps.dilation = dilation.into();
            self
        }
    };
}
pub(super) use step_options;
