//! What is known of an input or an output before a run.

use std::fmt;

use polyad_array::Array;
use polyad_core::{DType, Result, Tuple, bail};

use crate::Value;

/// The name of one of a [`Graph`](crate::Graph)'s values, and what is known of its type. It prints
/// as that type, such as `float32[batch, 3]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Port {
    pub(crate) name: String,
    pub(crate) dtype: Option<DType>,
    pub(crate) shape: Option<Vec<Option<usize>>>,
    /// What the file calls each axis, if anything.
    pub(crate) labels: Vec<String>,
    pub(crate) is_sequence: bool,
    pub(crate) is_optional: bool,
}

impl Port {
    /// A port of which only the name is known.
    pub(crate) fn untyped(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(crate) fn typed(name: impl Into<String>, dtype: DType, shape: &[usize]) -> Self {
        let shape = Some(shape.iter().copied().map(Some).collect());
        Self { dtype: Some(dtype), shape, ..Self::untyped(name) }
    }

    pub(crate) fn like(name: impl Into<String>, array: &Array) -> Self {
        Self::typed(name, array.dtype(), array.shape())
    }

    /// The port for a value that a graph holds.
    pub(crate) fn of((name, value): (&str, &Value)) -> Self {
        if let Value::Array(array) = value { Self::like(name, array) } else { Self::untyped(name) }
    }

    /// The name by which it is fed or fetched.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The dtype, unless the file leaves it open.
    pub fn dtype(&self) -> Option<DType> {
        self.dtype
    }

    /// The length of each axis, which is `None` where it is not fixed. The whole is `None` if even
    /// the rank is not fixed. For a sequence, this is the shape of its elements.
    pub fn shape(&self) -> Option<&[Option<usize>]> {
        self.shape.as_deref()
    }

    /// Whether it is a [`Value::Sequence`].
    pub fn is_sequence(&self) -> bool {
        self.is_sequence
    }

    /// Whether it may be [`Value::Absent`].
    pub fn is_optional(&self) -> bool {
        self.is_optional
    }

    /// An array of this type, as broadcast zeros that take no memory. `None` unless the type is
    /// fully known.
    pub(crate) fn example(&self) -> Result<Option<Array>> {
        let shape = self.shape().and_then(|shape| shape.iter().copied().collect());
        let zeros = |(dtype, shape): (_, Vec<_>)| Array::zeros(&[], dtype)?.broadcast_to(&shape);
        self.dtype.filter(|_| !self.is_sequence).zip(shape).map(zeros).transpose()
    }

    /// Refuses a value of another type.
    pub(crate) fn check(&self, operation: &'static str, value: &Value) -> Result<()> {
        let name = &self.name;
        let (dtype, shape) = match value {
            _ if self.dtype.is_none() && !self.is_sequence => return Ok(()),
            Value::Absent if self.is_optional => return Ok(()),
            Value::Array(array) if !self.is_sequence => (array.dtype(), Some(array.shape())),
            Value::Sequence(list) if self.is_sequence => (list.dtype(), list.element_shape()),
            _ => bail!(DType, operation, "{name:?} must be {self}, but it is {}", value.noun()),
        };
        if self.dtype.is_some_and(|own| own != dtype) {
            bail!(DType, operation, "{name:?} must be {self}, not {dtype}"; "convert it with `astype`");
        }
        let fits = |(own, len): (&Option<usize>, &usize)| own.is_none_or(|own| own == *len);
        if let (Some(own), Some(shape)) = (self.shape(), shape)
            && (own.len() != shape.len() || !own.iter().zip(shape).all(fits))
        {
            bail!(
                Shape, operation, "{name:?} must be {self}, but it has shape {}", Tuple(shape);
                "reshape, slice or pad it"
            );
        }
        Ok(())
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let length = |(axis, len): (usize, &Option<usize>)| match (len, self.labels.get(axis)) {
            (Some(len), _) => len.to_string(),
            (None, Some(label)) if !label.is_empty() => label.escape_debug().to_string(),
            (None, _) => "?".into(),
        };
        let shape = self.shape().map(|shape| Vec::from_iter(shape.iter().enumerate().map(length)));
        write!(
            f,
            "{}{}{}[{}]",
            if self.is_optional { "optional " } else { "" },
            if self.is_sequence { "sequence of " } else { "" },
            self.dtype.map_or("unknown", DType::name),
            shape.map_or("...".into(), |lengths| lengths.join(", ")),
        )
    }
}
