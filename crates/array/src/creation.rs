//! Arrays that are filled with one value.

use polyad_core::primitive::Primitive;
use polyad_core::{DType, Dense, Device, Layout, Order, Result};

use crate::apply::{Placement, accelerator, apply_on, check_cast};
use crate::operand::Term;
use crate::{Array, Operand};

/// The dtype, memory order and device of a new array. A [`DType`], an [`Order`] or a [`Device`] alone
/// converts to one.
///
/// ```
/// # use polyad::{Spec, prelude::*};
/// let a = Array::zeros(&[2, 3], Spec::from(DType::F32).order(Order::F))?;
/// assert_eq!((a.dtype(), a.strides()), (DType::F32, &[1, 2][..]));
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Spec {
    pub(crate) dtype: Option<DType>,
    pub(crate) order: Option<Order>,
    like: Option<Layout>,
    pub(crate) device: Option<Device>,
}

impl Spec {
    /// NumPy's defaults: C order, the CPU, and `F64` unless the values given say otherwise.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// The dtype and device of `array`. If the new array has the same rank, it also gets the same
    /// order of axes in memory.
    pub fn like(array: &Array) -> Self {
        let like = Some(array.layout().clone());
        Self { dtype: Some(array.dtype()), order: None, like, device: Some(array.device()) }
    }

    /// Sets the dtype.
    #[inline]
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Sets the memory order.
    #[inline]
    pub fn order(self, order: Order) -> Self {
        Self { order: Some(order), like: None, ..self }
    }

    /// Sets the device.
    #[inline]
    pub fn device(self, device: Device) -> Self {
        Self { device: Some(device), ..self }
    }

    /// The device on which a new array of `rank` axes goes.
    #[inline]
    pub(crate) fn place(&self, rank: usize) -> Device {
        self.device.unwrap_or_else(|| if rank == 0 { Device::Cpu } else { Placement::current() })
    }

    #[inline]
    pub(crate) fn layout(&self, operation: &'static str, shape: &[usize]) -> Result<Layout> {
        let layout = match &self.like {
            Some(like) if like.ndim() == shape.len() => Layout::contiguous_like(shape, &[like]),
            _ => Layout::contiguous(shape, self.order.unwrap_or_default()),
        };
        layout.map_err(|error| error.during(operation))
    }
}

impl From<DType> for Spec {
    fn from(dtype: DType) -> Self {
        Self::new().dtype(dtype)
    }
}

impl From<Order> for Spec {
    fn from(order: Order) -> Self {
        Self::new().order(order)
    }
}

impl From<Device> for Spec {
    fn from(device: Device) -> Self {
        Self::new().device(device)
    }
}

/// Creation. Each function fails if the shape has over 64 axes or there is no memory for it.
impl Array {
    /// An array of zeros.
    pub fn zeros(shape: &[usize], spec: impl Into<Spec>) -> Result<Array> {
        Self::blank("zeros", shape, &spec.into(), true)
    }

    /// An array of arbitrary values, for when each will be overwritten.
    #[doc(alias = "createUninitialized")]
    pub fn empty(shape: &[usize], spec: impl Into<Spec>) -> Result<Array> {
        Self::blank("empty", shape, &spec.into(), false)
    }

    #[inline]
    pub(crate) fn blank(
        operation: &'static str,
        shape: &[usize],
        spec: &Spec,
        zeroed: bool,
    ) -> Result<Array> {
        let (dtype, layout) = (spec.dtype.unwrap_or(DType::F64), spec.layout(operation, shape)?);
        let dense = match spec.place(shape.len()) {
            Device::Cpu => Dense::initialised(dtype, layout, zeroed),
            gpu => accelerator(gpu).and_then(|gpu| gpu.allocate(dtype, layout, zeroed)),
        };
        dense.map(Array::over).map_err(|error| error.during(operation))
    }

    /// An array of ones.
    pub fn ones(shape: &[usize], spec: impl Into<Spec>) -> Result<Array> {
        Self::filled("ones", shape, &1.0.into(), &spec.into())
    }

    /// An array of `value`: a number, or an array that broadcasts to `shape`.
    #[doc(alias = "valueArrayOf")]
    pub fn full<'a>(
        shape: &[usize],
        value: impl Into<Operand<'a>>,
        spec: impl Into<Spec>,
    ) -> Result<Array> {
        Self::filled("full", shape, &value.into(), &spec.into())
    }

    pub(crate) fn filled(
        operation: &'static str,
        shape: &[usize],
        value: &Operand,
        spec: &Spec,
    ) -> Result<Array> {
        let dtype = spec.dtype.unwrap_or_else(|| match value.term() {
            Term::Typed(input) => input.dtype(),
            Term::Weak(number) => number.default_dtype(),
            Term::WeakArray(array) => array.dtype(),
        });
        let value = value.fitted(operation, dtype)?;
        let input = value.term().input(operation, dtype)?;
        check_cast(operation, input.dtype(), dtype)?;
        let own = value.array().map(Array::device).filter(|device| !device.is_cpu());
        let (device, like) = (
            spec.device.or(own).unwrap_or(spec.place(shape.len())),
            &spec.layout(operation, shape)?,
        );
        let filled = apply_on(device, operation, Primitive::Fill { dtype, like }, &[input])?;
        if filled.is_traced() && spec.device.is_some() {
            filled.to_device(device)
        } else {
            Ok(filled)
        }
    }

    /// Zeros with this array's shape, dtype and memory order.
    #[doc(alias = "zerosLike")]
    pub fn zeros_like(&self) -> Result<Array> {
        if self.is_dynamic() {
            return self.full_like(0);
        }
        Self::blank("zeros_like", self.shape(), &Spec::like(self), true)
    }

    /// Arbitrary values with this array's shape, dtype and memory order.
    #[doc(alias = "emptyLike")]
    pub fn empty_like(&self) -> Result<Array> {
        if self.is_dynamic() {
            return self.full_like(0);
        }
        Self::blank("empty_like", self.shape(), &Spec::like(self), false)
    }

    /// Ones with this array's shape, dtype and memory order.
    #[doc(alias = "onesLike")]
    pub fn ones_like(&self) -> Result<Array> {
        self.filled_like("ones_like", &1.into())
    }

    /// `value` with this array's shape, dtype and memory order.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![[1_u8, 2]];
    /// assert_eq!(x.full_like(7)?, array![[7, 7]]);
    /// assert_eq!((x.ones_like()?.dtype(), x.empty_like()?.shape()), (DType::U8, x.shape()));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn full_like<'a>(&self, value: impl Into<Operand<'a>>) -> Result<Array> {
        self.filled_like("full_like", &value.into())
    }

    fn filled_like(&self, operation: &'static str, value: &Operand) -> Result<Array> {
        match self.is_dynamic() {
            true => {
                value.to_array(operation, self.dtype())?.broadcast_to_sizes(&self.sizes()?)?.copy()
            }
            false => Self::filled(operation, self.shape(), value, &Spec::like(self)),
        }
    }
}
