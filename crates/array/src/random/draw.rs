//! Between arrays and the kernels, which read and fill slices.

use std::cell::Cell;

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_read_unaligned};
use polyad_core::{Constant, DType, Device, Error, Layout, Order, Result, Tuple, bail, error};
use polyad_random::{Error as Refusal, Generator as Stream};

use super::Generator;
use crate::apply::{Scope, check_cast};
use crate::operand::Term;
use crate::profile::timed;
use crate::{Array, Operand};

/// A new array that an operation fills with draws.
#[derive(Clone, Copy)]
pub(super) struct Draw<'a> {
    pub(super) operation: &'static str,
    pub(super) shape: &'a [usize],
}

/// A parameter in the form that the kernels take: one value, or one for each element in C order.
pub(super) enum Parameter {
    /// The bits of an `F64` or an integer of 64 bits.
    Number(u64),
    Array(Array),
}

impl Parameter {
    /// The elements of `array` as they are, without broadcasting.
    pub(super) fn new(array: &Array, dtype: DType) -> Result<Self> {
        Self::on_host(array, dtype).map(Self::Array)
    }

    /// `array` in main memory, in `dtype` and in C order.
    pub(super) fn on_host(array: &Array, dtype: DType) -> Result<Array> {
        array.memory("random")?;
        array.to_device(Device::Cpu)?.astype(dtype)?.contiguous(Order::C)
    }

    pub(super) fn values<T: Pod>(&self) -> &[T] {
        match self {
            Self::Number(bits) => cast_slice(std::slice::from_ref(bits)),
            Self::Array(array) if array.size() == 0 => &[],
            Self::Array(array) => cast_slice(array.as_bytes().expect("it is contiguous")),
        }
    }
}

impl Draw<'_> {
    /// The parameter `name`, broadcast and converted to `dtype`, which has 64 bits.
    pub(super) fn parameter(self, name: &str, value: &Operand, dtype: DType) -> Result<Parameter> {
        if let Term::Weak(number) = value.term() {
            let number = Constant::new(self.operation, number, dtype)?;
            return Ok(Parameter::Number(pod_read_unaligned(number.bytes())));
        }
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

    /// The parameter `name`, which counts something, broadcast and converted to `I64`.
    pub(super) fn count(self, name: &str, value: &Operand) -> Result<Parameter> {
        self.check_whole(name, value)?;
        self.parameter(name, value, DType::I64)
    }

    /// The parameter `name`, which must be a vector, converted to `dtype`.
    pub(super) fn vector(self, name: &str, value: &Array, dtype: DType) -> Result<Parameter> {
        if value.ndim() != 1 {
            bail!(Shape, self.operation, "`{name}` has shape {}", Tuple(value.shape()); "give a vector");
        }
        check_cast(self.operation, value.dtype(), dtype)?;
        Parameter::new(value, dtype).map_err(|error| error.during(self.operation))
    }

    /// Makes the array, and lets `fill` overwrite its elements as a slice of `T`.
    pub(super) fn fill<T: Pod>(
        self,
        dtype: DType,
        fill: impl FnOnce(&mut [T]) -> Result<(), Refusal>,
    ) -> Result<Array> {
        let Self { operation, shape } = self;
        check_scope(operation)?;
        let layout =
            Layout::contiguous(shape, Order::C).map_err(|error| error.during(operation))?;
        timed(operation, || {
            Array::with_bytes(operation, dtype, layout, |memory| {
                match fill(cast_slice_mut(memory)) {
                    Err(_) if IS_REHEARSAL.get() => memory.fill(0),
                    outcome => outcome.map_err(refusal(operation))?,
                }
                Ok(())
            })
        })
    }
}

thread_local!(static IS_REHEARSAL: Cell<bool> = const { Cell::new(false) });

/// Runs `draw` only to learn the types of its results. Its parameters may be made up, so one that is
/// out of range gives zeros.
pub fn rehearsing<T>(draw: impl FnOnce() -> T) -> T {
    /// Restores the flag, after a panic too.
    struct Before(bool);

    impl Drop for Before {
        fn drop(&mut self) {
            IS_REHEARSAL.set(self.0);
        }
    }

    let _before = Before(IS_REHEARSAL.replace(true));
    draw()
}

/// One value from a kernel, without the cost of an array.
#[inline]
pub fn draw_one<T: Pod>(
    operation: &'static str,
    generator: &mut Generator,
    fill: impl FnOnce(&mut Stream, &mut [T]) -> Result<(), Refusal>,
) -> Result<T> {
    check_scope(operation)?;
    let mut value = [T::zeroed()];
    timed(operation, || fill(&mut generator.stream, &mut value)).map_err(refusal(operation))?;
    Ok(value[0])
}

#[inline]
fn check_scope(operation: &'static str) -> Result<()> {
    if Scope::current() == Scope::Once {
        bail!(
            Trace, operation, "under `jit` or `vmap` every call would get the same draws";
            "draw through a `SharedGenerator`, or draw outside and pass the numbers in"
        );
    }
    Ok(())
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
