//! What is known of a `TensorArray` without its contents.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use polyad_array::Array;
use polyad_array::raw::Scope;
use polyad_core::{DType, PerAxis, Result, Tuple, bail};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outline {
    pub dtype: DType,
    pub(crate) shape: Shape,
    pub(crate) size: Size,
    pub(crate) grows: bool,
}

/// The shape of the elements.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// None has been written.
    Unknown,
    /// All that were written have it.
    Seen(PerAxis<usize>),
    /// All must have it.
    Required(PerAxis<usize>),
    Various,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Size {
    Known(usize),
    /// The size at the start of an iteration of the loop named `entry`, plus `more`.
    Relative {
        entry: u64,
        more: isize,
    },
    Unknown,
}

impl Size {
    pub(crate) fn plus(self, count: isize) -> Self {
        match self {
            Self::Known(size) => size.checked_add_signed(count).map_or(Self::Unknown, Self::Known),
            Self::Relative { entry, more } => {
                more.checked_add(count).map_or(Self::Unknown, |more| Self::Relative { entry, more })
            }
            Self::Unknown => Self::Unknown,
        }
    }
}

impl Outline {
    pub(crate) fn element_shape(&self) -> Option<&[usize]> {
        if let Shape::Seen(shape) | Shape::Required(shape) = &self.shape {
            Some(shape)
        } else {
            None
        }
    }

    /// Takes note of an element that is to be written, or refuses it.
    pub(crate) fn admit(&mut self, operation: &'static str, element: &Array) -> Result<()> {
        if element.dtype() != self.dtype {
            bail!(
                DType, operation, "the TensorArray holds {}, not {}", self.dtype, element.dtype();
                "convert the element with `astype`"
            );
        }
        let given = Tuple(element.shape());
        self.shape = match &self.shape {
            Shape::Unknown => Shape::Seen(element.shape().into()),
            _ if self.element_shape() == Some(element.shape()) => return Ok(()),
            Shape::Required(shape) => bail!(
                Shape, operation, "the elements have shape {}, not {given}", Tuple(shape);
                "reshape the element, or give no `element_shape`"
            ),
            Shape::Seen(shape) if Scope::current() == Scope::Once => bail!(
                Shape, operation, "the elements have shape {}, not {given}", Tuple(shape);
                "pad them to one shape, since they can differ only outside `jit` and `vmap`"
            ),
            Shape::Seen(_) | Shape::Various => Shape::Various,
        };
        Ok(())
    }

    /// Whether one variable can hold either. Unless they `are_traced`, shapes do not matter.
    pub(crate) fn agrees_with(&self, other: &Self, are_traced: bool) -> bool {
        let is_unknown = [self, other].iter().any(|outline| outline.shape == Shape::Unknown);
        (self.dtype, self.grows) == (other.dtype, other.grows)
            && (self.grows || self.size == other.size)
            && (!are_traced || is_unknown || self.element_shape() == other.element_shape())
    }

    /// Whether its elements can be added to those of `other`, as far as is known.
    pub(crate) fn has_elements_of(&self, other: &Self) -> bool {
        let shapes = self.element_shape().zip(other.element_shape());
        self.dtype == other.dtype && shapes.is_none_or(|(own, others)| own == others)
    }

    /// Keeps what holds for both this and `other`, which agree.
    pub(crate) fn merge(&mut self, other: &Self) {
        if self.shape == Shape::Unknown {
            self.shape = other.shape.clone();
        }
        if self.size != other.size {
            self.size = Size::Unknown;
        }
    }

    pub(crate) fn forget_growing_size(&mut self) {
        if self.grows {
            self.size = Size::Unknown;
        }
    }

    /// Generalises the size, so that it describes the state at the start of any iteration.
    pub(crate) fn enter_loop(&mut self) {
        static ENTRIES: AtomicU64 = AtomicU64::new(0);
        if self.grows {
            self.size = Size::Relative { entry: ENTRIES.fetch_add(1, Relaxed), more: 0 };
        }
    }

    /// Turns the outline at the end of one iteration into that after all the `trips`. `before` is
    /// the outline before the loop, and `inside` that at the start of the iteration.
    pub(crate) fn leave_loop(&mut self, before: &Self, inside: &Self, trips: Option<usize>) {
        let growth = match (inside.size, self.size) {
            (start, end) if start == end => Some(0),
            (Size::Relative { entry: own, .. }, Size::Relative { entry, more }) if entry == own => {
                trips.and_then(|trips| more.checked_mul(trips.try_into().ok()?))
            }
            _ => None,
        };
        self.merge(before);
        self.size = growth.map_or(Size::Unknown, |growth| before.size.plus(growth));
    }
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TensorArray({}, size=", self.dtype)?;
        match self.size {
            Size::Known(size) => write!(f, "{size}")?,
            _ => f.write_str("?")?,
        }
        write!(f, ", dynamic_size={}", if self.grows { "True" } else { "False" })?;
        if let Some(shape) = self.element_shape() {
            write!(f, ", element_shape={}", Tuple(shape))?;
        }
        f.write_str(")")
    }
}

/// A way to make one array of all the elements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Join {
    /// Along a new first axis.
    Stack,
    /// Along the first axis.
    Concat,
}
