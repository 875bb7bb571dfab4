//! What `Generator` and `RandomState` have in common: the way from arguments to a result.

use std::sync::Mutex;

use polyad::random::Generator;
use polyad::{Array, Operand, Scalar, Tree};
use polyad_array::raw;
use polyad_core::PerAxis;
use polyad_core::layout::broadcast_shapes;
use pyo3::prelude::*;

use super::bit_generator::PyBitGenerator;
use super::locked;
use crate::Object;
use crate::arguments::Integers;
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Value, to_python};
use crate::scalar::{Content, Single, from_array};

/// A bit generator, and the algorithms that turn its bits into draws.
pub(super) struct Stream {
    /// Only `set_bit_generator` replaces it.
    bits: Mutex<Py<PyBitGenerator>>,
    pub(super) is_legacy: bool,
}

impl Stream {
    pub(super) fn new(bits: Bound<PyBitGenerator>, is_legacy: bool) -> Self {
        Self { bits: Mutex::new(bits.unbind()), is_legacy }
    }

    #[inline]
    pub(super) fn bits<'py>(&self, py: Python<'py>) -> Bound<'py, PyBitGenerator> {
        locked(&self.bits).bind(py).clone()
    }

    pub(super) fn replace_bits(&self, bits: Bound<PyBitGenerator>) {
        let _dropped_after_unlocking = std::mem::replace(&mut *locked(&self.bits), bits.unbind());
    }

    /// Runs `job`, which touches this many `elements`.
    #[inline]
    pub(super) fn with<T: Send>(
        &self,
        py: Python,
        elements: usize,
        job: impl FnOnce(&mut Generator) -> polyad::Result<T> + Send,
    ) -> Result<T> {
        self.bits(py).get().with(py, elements, |generator| {
            generator.set_legacy(self.is_legacy);
            job(generator)
        })
    }

    /// The draws of `job`. A compiled function makes them each time that it runs.
    pub(super) fn draw_with<X: Tree + Send + Sync + 'static, Y: Tree + Send>(
        &self,
        call: (Python, &'static str),
        elements: usize,
        parameters: X,
        job: impl Fn(&mut Generator, &X) -> polyad::Result<Y> + Send + Sync + 'static,
    ) -> Result<Y> {
        let is_legacy = self.is_legacy;
        self.bits(call.0).get().draw(call, elements, parameters, move |generator, parameters| {
            generator.set_legacy(is_legacy);
            job(generator, parameters)
        })
    }

    /// As `draw_with`, for `parameters` that may be plain numbers.
    #[inline]
    pub(super) fn draw_in<const N: usize>(
        &self,
        call: (Python, &'static str),
        parameters: [&Value; N],
        size: &Size,
        job: impl Job<N>,
    ) -> Result<Array> {
        if !is_staged() {
            let operands = parameters.map(Value::operand);
            return self.with(call.0, size.elements(), |own| job(own, operands, &size.shape));
        }
        let (numbers, shape) = (parameters.map(inline_number), size.shape.clone());
        let arrays = parameters.map(|value| raw::operand_array(&value.operand()).cloned());
        self.draw_with(call, size.elements(), arrays, move |own, arrays| {
            let operand = |at: usize| match (numbers[at], &arrays[at]) {
                (Some(number), _) => number.into(),
                (None, array) => array.as_ref().expect("it is not a number").into(),
            };
            job(own, std::array::from_fn(operand), &shape)
        })
    }

    /// The draws of `job`, in the shape of `size` or else of the parameters.
    pub(super) fn draw<'py, const N: usize>(
        &self,
        (py, operation): (Python<'py>, &'static str),
        parameters: [&Value; N],
        size: Option<Integers>,
        job: impl Job<N>,
    ) -> Result<Object<'py>> {
        let size = Size::new(operation, size, &parameters)?;
        size.deliver(py, self.draw_in((py, operation), parameters, &size, job)?)
    }
}

/// Draws an array of some shape, for `N` parameters.
pub(super) trait Job<const N: usize>:
    Fn(&mut Generator, [Operand; N], &[usize]) -> polyad::Result<Array> + Send + Sync + 'static
{
}

impl<F, const N: usize> Job<N> for F where
    F: Fn(&mut Generator, [Operand; N], &[usize]) -> polyad::Result<Array> + Send + Sync + 'static
{
}

/// Whether a draw goes into a program, and is not made now.
#[inline]
pub(super) fn is_staged() -> bool {
    raw::Scope::current() == raw::Scope::Once
}

/// Returns one draw of `method` from the enclosing function, if `size` is absent and each parameter
/// is a number. Programs make such draws in their inner loops, so no array is made.
macro_rules! return_if_single {
    ($stream:expr, $py:ident, $size:ident, $method:ident($($parameter:ident),*)) => {
        if $size.is_none()
            && !$crate::random::stream::is_staged()
            $(&& let Some($parameter) = $crate::random::stream::inline_number(&$parameter)
                .and_then($crate::random::stream::Parameter::from_number))*
        {
            let draw = $stream.with($py, 1, |own| {
                polyad_array::raw::draw_one(stringify!($method), own, |stream, out| {
                    stream.$method($(&[$parameter],)* out)
                })
            })?;
            return Ok($crate::input::to_python($py, draw.into())?);
        }
    };
}
pub(super) use return_if_single;

/// The value of a number, or of a scalar in main memory.
#[inline]
pub(super) fn inline_number(value: &Value) -> Option<Scalar> {
    match value {
        Value::Number(number) => Some(*number),
        Value::Scalar(Single { value: Content::Inline(value), .. }) => Some(value.to_scalar()),
        _ => None,
    }
}

/// A type that kernels take their parameters in.
pub(super) trait Parameter: Sized {
    /// `None` for a number that the general path must convert or refuse.
    fn from_number(number: Scalar) -> Option<Self>;
}

impl Parameter for f64 {
    #[inline]
    fn from_number(number: Scalar) -> Option<Self> {
        (!matches!(number, Scalar::Complex(_))).then(|| number.to_f64())
    }
}

impl Parameter for i64 {
    #[inline]
    fn from_number(number: Scalar) -> Option<Self> {
        if let Scalar::Int(whole) = number { whole.try_into().ok() } else { None }
    }
}

/// The shape of a draw.
pub(super) struct Size {
    pub(super) shape: PerAxis<usize>,
    pub(super) is_given: bool,
}

impl Size {
    /// `size`, or else the shape that the parameters broadcast to.
    pub(super) fn new(
        operation: &'static str,
        size: Option<Integers>,
        parameters: &[&Value],
    ) -> Result<Self> {
        let shapes = parameters.iter().map(|parameter| match parameter {
            Value::Number(_) | Value::Scalar(_) => &[],
            Value::Array(array) => array.shape(),
        });
        Ok(match size {
            Some(size) => Self { shape: size.lengths(operation)?, is_given: true },
            None => Self { shape: broadcast_shapes(operation, shapes)?, is_given: false },
        })
    }

    pub(super) fn elements(&self) -> usize {
        self.shape.iter().copied().fold(1, usize::saturating_mul)
    }

    /// The draws as an array, or as a plain number if there is one and no `size` was given.
    pub(super) fn deliver<'py>(&self, py: Python<'py>, draws: Array) -> Result<Object<'py>> {
        Ok(match draws.ndim() {
            0 if !self.is_given && draws.is_traced() => from_array(py, draws, true)?,
            0 if !self.is_given => to_python(py, draws.to_scalar()?)?,
            _ => PyArray::new(draws).into_object(py)?,
        })
    }

    /// As `deliver`, but a single draw becomes a scalar, which keeps its dtype.
    pub(super) fn deliver_typed<'py>(&self, py: Python<'py>, draws: Array) -> Result<Object<'py>> {
        match draws.ndim() {
            0 if !self.is_given => from_array(py, draws, false),
            _ => self.deliver(py, draws),
        }
    }
}
