//! A distribution's parameter: one value for all elements, or one for each.

use num_traits::AsPrimitive;

use crate::{Error, Requirement};

#[derive(Clone, Copy)]
pub(crate) enum Parameter<'a, T> {
    Shared(T),
    Each(&'a [T]),
}

impl<'a, T: Copy> Parameter<'a, T> {
    /// The parameter `name` for an output of `len` elements.
    pub fn new(name: &'static str, values: &'a [T], len: usize) -> Result<Self, Error> {
        match *values {
            [value] => Ok(Self::Shared(value)),
            _ if values.len() == len => Ok(Self::Each(values)),
            _ => Err(Error::Length { name, len: values.len(), expected: len }),
        }
    }

    pub fn checked(
        name: &'static str,
        values: &'a [T],
        len: usize,
        requirement: Requirement,
    ) -> Result<Self, Error>
    where
        T: AsPrimitive<f64>,
    {
        values.iter().try_for_each(|value| requirement.check(name, value.as_()))?;
        Self::new(name, values, len)
    }

    pub fn is_shared(self) -> bool {
        matches!(self, Self::Shared(_))
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> T {
        match self {
            Self::Shared(value) => value,
            Self::Each(values) => values[index],
        }
    }

    /// Combines each element of `piece` with the parameter's value for it. `piece` begins at index
    /// `start` of the output.
    #[inline(always)]
    pub fn combine(self, start: usize, piece: &mut [T], with: impl Fn(T, T) -> T) {
        match self {
            Self::Shared(value) => {
                for element in piece {
                    *element = with(*element, value);
                }
            }
            Self::Each(values) => {
                for (element, &value) in piece.iter_mut().zip(&values[start..]) {
                    *element = with(*element, value);
                }
            }
        }
    }
}
