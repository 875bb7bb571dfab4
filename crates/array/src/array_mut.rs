//! The mutable view, and what it refers to. Its methods are in `write`.

use polyad_core::layout::IndexMap;
use polyad_core::{Layout, Target};

use crate::Array;

/// A borrowed part of an array; writes to it go through to that array.
///
/// ```
/// # use polyad::prelude::*;
/// let mut a = Array::zeros(&[2, 3], DType::I32)?;
/// a.slice_mut(s![.., 1..])?.assign(array![7, 8])?;
/// let mut last_row = a.slice_mut(s![-1])?;
/// last_row += 1;
/// assert_eq!(a, array![[0, 7, 8], [1, 8, 9]]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub struct ArrayMut<'a>(pub(crate) Destination<'a>);

pub(crate) enum Destination<'a> {
    Memory(Target<'a>),
    Value(Box<ValueView<'a>>),
}

/// Some elements of an array. The array itself is borrowed, not its memory, so that a write can
/// replace it with a traced one.
pub(crate) struct ValueView<'a> {
    pub(crate) whole: &'a mut Array,
    /// Their place in the array, and their layout; `None` for all of them.
    pub(crate) view: Option<(IndexMap, Layout)>,
    /// If set, only the real (0) or the imaginary (1) parts of those elements.
    pub(crate) part: Option<usize>,
    /// Whether the array may be replaced by values that are yet to be broadcast to its shape.
    pub(crate) takes_any_shape: bool,
}
