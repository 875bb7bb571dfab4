//! Arrays and lists, traced or not.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use polyad_array::Array;
use polyad_array::raw::{self, Scope, Tracer};
use polyad_core::primitive::ArrayType;
use polyad_core::{Dense, Device, Result, accelerator};

use super::List;
use crate::traced::Traced;

#[derive(Clone)]
#[expect(private_interfaces, reason = "a program holds no traced value")]
pub enum Value {
    Array(Array),
    List(List),
    TracedList(Arc<Traced>),
}

/// What is known of a value before it is computed. Nothing is known of a list, so an operation that
/// reads one states the type that it expects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Array(ArrayType),
    List,
}

impl From<Array> for Value {
    #[inline]
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl Value {
    pub(crate) fn ty(&self) -> Type {
        match self {
            Self::Array(x) => Type::Array(ArrayType::new(x.dtype(), raw::known_shape(x))),
            Self::List(_) | Self::TracedList(_) => Type::List,
        }
    }

    #[inline]
    pub(crate) fn has_type(&self, ty: &Type) -> bool {
        match (self, ty) {
            (Self::Array(x), Type::Array(ty)) => {
                x.dtype() == ty.dtype && raw::known_shape(x) == &ty.shape[..]
            }
            (Self::List(_) | Self::TracedList(_), Type::List) => true,
            _ => false,
        }
    }

    /// Whether its type is `ty`, or has known lengths where that has not.
    #[inline]
    pub(crate) fn fits(&self, ty: &Type) -> bool {
        self.has_type(ty) || ty.is_dynamic() && ty.joined(&self.ty()).as_ref() == Some(ty)
    }

    #[inline]
    pub(crate) fn is_list(&self) -> bool {
        !matches!(self, Self::Array(_))
    }

    /// Where it is; for a list, where its first value is.
    #[inline]
    pub(crate) fn device(&self) -> Device {
        match self {
            Self::Array(array) => array.device(),
            Self::List(list) => {
                list.written().next().map_or(Device::Cpu, |(_, first)| first.device())
            }
            Self::TracedList(traced) => traced.device(),
        }
    }

    /// Moves an array to `device`. Inside a program, the device is decided only when that runs.
    pub(crate) fn moved_to(self, device: Device) -> Result<Self> {
        match self {
            Self::Array(x)
                if x.device() != device && !(x.is_traced() && Scope::current() == Scope::Once) =>
            {
                x.to_device(device).map(Self::Array)
            }
            _ => Ok(self),
        }
    }

    /// # Panics
    /// If it is a list; so also [`into_array`](Self::into_array).
    #[inline]
    pub(crate) fn array(&self) -> &Array {
        let Self::Array(array) = self else { panic!("a list is not an array") };
        array
    }

    #[inline]
    pub(crate) fn into_array(self) -> Array {
        let Self::Array(array) = self else { panic!("a list is not an array") };
        array
    }

    #[inline]
    pub(crate) fn traced(&self) -> Option<&Traced> {
        match self {
            Self::Array(array) => Traced::of(array),
            Self::List(_) => None,
            Self::TracedList(traced) => Some(traced),
        }
    }

    /// The tracer itself, so that its last holder can take it apart.
    pub(crate) fn into_traced(self) -> Option<Arc<Traced>> {
        match self {
            Self::Array(array) => {
                let tracer: Arc<dyn Any + Send + Sync> = raw::into_parts(array).err()?;
                tracer.downcast().ok()
            }
            Self::List(_) => None,
            Self::TracedList(traced) => Some(traced),
        }
    }
}

/// The GPU that any of `values` is on, or else the CPU.
#[inline]
pub(crate) fn device_of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Device {
    let values = values.into_iter().take_while(|_| accelerator::is_any_open());
    values.map(Value::device).find(|device| !device.is_cpu()).unwrap_or_default()
}

impl Type {
    /// # Panics
    /// If it is a list.
    pub(crate) fn array(&self) -> &ArrayType {
        let Self::Array(array) = self else { panic!("a list is not an array") };
        array
    }

    pub(crate) fn has_derivatives(&self) -> bool {
        !matches!(self, Self::Array(array) if !array.dtype.is_inexact())
    }

    #[inline]
    pub(crate) fn is_dynamic(&self) -> bool {
        matches!(self, Self::Array(array) if array.is_dynamic())
    }

    /// See [`ArrayType::joined`].
    pub(crate) fn joined(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Array(own), Self::Array(other)) => own.joined(other).map(Self::Array),
            _ => (self == other).then_some(Self::List),
        }
    }

    /// Zeros that take no memory, or an empty list. An unknown length becomes zero.
    pub(crate) fn zero(&self) -> Result<Value> {
        Ok(match self {
            Self::Array(ty) => Array::zeros(&[], ty.dtype)?.broadcast_to(&ty.shape_with(0))?.into(),
            Self::List => Value::List(List::default()),
        })
    }

    /// The type of `len` such values together: an array with a new first axis, or a list of lists.
    pub(crate) fn stacked(&self, len: usize) -> Self {
        match self {
            Self::Array(ty) => {
                Self::Array(ArrayType::new(ty.dtype, &[&[len], &ty.shape[..]].concat()))
            }
            Self::List => Self::List,
        }
    }

    /// The reverse of [`stacked`](Self::stacked).
    pub(crate) fn item(&self) -> Self {
        match self {
            Self::Array(ty) => Self::Array(ArrayType::new(ty.dtype, &ty.shape[1..])),
            Self::List => Self::List,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Array(array) => array.fmt(f),
            Self::List => f.write_str("list"),
        }
    }
}

pub(crate) fn dense(value: &Value) -> &Dense {
    raw::as_dense(value.array()).expect("a program runs on values that are not traced")
}

pub(crate) fn into_dense(value: Value) -> Dense {
    raw::into_parts(value.into_array()).ok().expect("a program runs on values that are not traced")
}

pub(crate) fn value_of(dense: Dense) -> Value {
    raw::from_dense(dense).into()
}
