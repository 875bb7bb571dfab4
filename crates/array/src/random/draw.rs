//! Between arrays and the kernels, which read and fill slices.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use polyad_core::{DType, Device, Error, Layout, Order, Result, Tuple, bail, error};
use polyad_random::Error as Refusal;

use crate::apply::Scope;
use crate::profile::timed;
use crate::{Array, Operand};

/// A new array that an operation fills with draws.
#[derive(Clone, Copy)]
pub(super) struct Draw<'a> {
    pub(super) operation: &'static str,
    pub(super) shape: &'a [usize],
}

/// A parameter in the form that the kernels take: one value, or one for each element in C order.
pub(super) struct Parameter(Array);

impl Parameter {
    /// The elements of `array` as they are, without broadcasting.
    pub(super) fn new(array: &Array, dtype: DType) -> Result<Self> {
        array.memory("random")?;
        array.to_device(Device::Cpu)?.astype(dtype)?.contiguous(Order::C).map(Self)
    }

    pub(super) fn values<T: Pod>(&self) -> &[T] {
        match self.0.size() {
            0 => &[],
            _ => cast_slice(self.0.as_bytes().expect("it is contiguous")),
        }
    }
}

impl Draw<'_> {
    /// The parameter `name`, broadcast and converted to `dtype`.
    pub(super) fn parameter(self, name: &str, value: &Operand, dtype: DType) -> Result<Parameter> {
        let value = value.to_array(self.operation, dtype)?;
        if !value.layout().broadcasts_to(self.shape) {
            bail!(
                Shape, self.operation, "`{name}` of shape {} does not broadcast to the result's {}",
                Tuple(value.shape()), Tuple(self.shape); "ask for a shape that it broadcasts to"
            );
        }
        let spread = || match value.size() {
            1 => Parameter::new(&value, dtype),
            _ => Parameter::new(&value.broadcast_to(self.shape)?, dtype),
        };
        spread().map_err(|error| error.during(self.operation))
    }

    /// Makes the array, and lets `fill` overwrite its elements as a slice of `T`.
    pub(super) fn fill<T: Pod>(
        self,
        dtype: DType,
        fill: impl FnOnce(&mut [T]) -> Result<(), Refusal>,
    ) -> Result<Array> {
        let Self { operation, shape } = self;
        if Scope::current() == Scope::Once {
            bail!(
                Trace, operation, "under `jit` or `vmap` every call would get the same draws";
                "draw outside, and pass the numbers in"
            );
        }
        let layout =
            Layout::contiguous(shape, Order::C).map_err(|error| error.during(operation))?;
        timed(operation, || {
            Array::with_bytes(operation, dtype, layout, |memory| {
                fill(cast_slice_mut(memory)).map_err(refusal(operation))
            })
        })
    }
}

/// Turns a kernel's refusal into an error of `operation`.
pub(super) fn refusal(operation: &'static str) -> impl Fn(Refusal) -> Error {
    move |refusal| match refusal {
        Refusal::InfiniteRange { .. } => error!(Overflow, operation, "{refusal}"; "narrow it"),
        Refusal::OutOfMemory(refusal) => Error::from(refusal).during(operation),
        Refusal::NoEntropy => error!(Io, operation, "{refusal}"; "give a seed"),
        Refusal::BoundOutsideType { .. } => {
            error!(Value, operation, "{refusal}"; "use a narrower range or a wider dtype")
        }
        Refusal::NoIntegers { .. } | Refusal::NoReals { .. } => {
            error!(Value, operation, "{refusal}"; "put `low` below `high`")
        }
        Refusal::ProbabilitySum { .. } => {
            error!(Value, operation, "{refusal}"; "divide them by their sum")
        }
        Refusal::SampleTooLarge { available: 1.., .. } => {
            error!(Value, operation, "{refusal}"; "take fewer, or sample with replacement")
        }
        _ => error!(Value, operation, "{refusal}"),
    }
}
