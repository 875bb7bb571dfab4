//! The array handle, and the queries about its shape, dtype and memory.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use polyad_core::memory::SmallBox;
use polyad_core::primitive::{ArrayOp, ArrayType};
use polyad_core::{DType, Dense, Device, Error, Layout, Order, Result, Tuple, resolve_axis};

use crate::dynamic::Origin;

/// Whether any array can be traced. If not, all that handles traced ones is dead code.
pub(crate) const CAN_TRACE: bool = cfg!(feature = "tracing");

/// Starts code that is reached only in a trace.
#[inline(always)]
pub(crate) fn expect_tracing() {
    if !CAN_TRACE {
        unreachable!("this build traces nothing");
    }
}

/// An N-dimensional array of any [`DType`].
///
/// It behaves as a value. Cloning and viewing take constant time and share memory, but a write never
/// shows anywhere else: if the memory is shared, the writer copies it first.
///
/// ```
/// use polyad::prelude::*;
///
/// let a = array![[1.0, 2.0], [3.0, 4.0]];
/// let mut b = a.t();
/// b.slice_mut(s![0])?.assign(0.0)?;
/// assert_eq!(b, array![[0.0, 0.0], [2.0, 4.0]]);
/// assert_eq!(a.sum(..)?.item::<f64>()?, 10.0);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "INDArray", alias = "NDArray", alias = "ndarray")]
pub struct Array(pub(crate) Contents);

/// Each case is one word, so that an array is passed and returned in registers.
#[derive(Clone)]
pub(crate) enum Contents {
    Memory(Dense),
    Traced(SmallBox<Arc<dyn Tracer>>),
}

/// Stands for an array in a function that is being differentiated, mapped or compiled. Printing it
/// shows what is known of that array.
pub trait Tracer: Any + Send + Sync + fmt::Display {
    /// The dtype, and what is known of the shape.
    fn ty(&self) -> &ArrayType;

    /// The shape, with the strides of C order whatever the layout of the memory behind it. If some
    /// length is unknown, this has a stand-in for it, and the trace fails.
    fn layout(&self) -> &Layout;

    /// The operation that made it, if it is a view in a program.
    fn origin(&self) -> Option<&Origin>;

    /// Whether eager code would certainly give it strides that fall from its first axis to its last.
    fn is_row_major(&self) -> bool;

    /// Where the array is, or will be.
    fn device(&self) -> Device;

    /// Hands an operation to the innermost trace among its `inputs`. This tracer is one of them.
    fn record(
        &self,
        operation: &'static str,
        op: ArrayOp,
        inputs: Vec<Array>,
    ) -> Result<Vec<Array>>;

    /// The error for an `operation` that needs the elements. It says what to do instead.
    fn refusal(&self, operation: &'static str) -> Error;
}

impl Array {
    #[inline]
    pub(crate) fn over(dense: Dense) -> Self {
        Self(Contents::Memory(dense))
    }

    #[inline]
    pub(crate) fn dense(&self) -> Option<&Dense> {
        if let Contents::Memory(dense) = &self.0 { Some(dense) } else { None }
    }

    #[inline]
    pub(crate) fn tracer(&self) -> Option<&Arc<dyn Tracer>> {
        match &self.0 {
            Contents::Traced(tracer) if CAN_TRACE => Some(tracer),
            _ => None,
        }
    }

    /// The elements. If the array is traced, an error that names `operation`.
    #[inline]
    pub(crate) fn memory(&self, operation: &'static str) -> Result<&Dense> {
        match &self.0 {
            Contents::Memory(dense) => Ok(dense),
            Contents::Traced(tracer) => Err(tracer.refusal(operation)),
        }
    }

    /// Whether it stands for a value inside `grad`, `vmap` or `jit`. Then its elements cannot be
    /// read, and it reports its layout as packed in C order.
    #[inline]
    pub fn is_traced(&self) -> bool {
        self.tracer().is_some()
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        match &self.0 {
            Contents::Memory(dense) => dense.dtype(),
            Contents::Traced(tracer) => tracer.ty().dtype,
        }
    }

    /// Where each element lies in memory.
    #[inline]
    pub fn layout(&self) -> &Layout {
        match &self.0 {
            Contents::Memory(dense) => dense.layout(),
            Contents::Traced(tracer) => tracer.layout(),
        }
    }

    /// The shape, with `UNKNOWN` for each length that is known only at run time.
    #[inline]
    pub(crate) fn known_shape(&self) -> &[usize] {
        match &self.0 {
            Contents::Memory(dense) => dense.layout().shape(),
            Contents::Traced(tracer) => &tracer.ty().shape,
        }
    }

    #[inline]
    pub(crate) fn is_dynamic(&self) -> bool {
        self.tracer().is_some_and(|tracer| tracer.ty().is_dynamic())
    }

    /// The length of each axis. Where one may be known only when a compiled function runs, use
    /// [`sizes`](Self::sizes); this would make the function fail.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout().shape()
    }

    /// How many elements (not bytes) apart the neighbours along each axis lie.
    #[inline]
    pub fn strides(&self) -> &[isize] {
        self.layout().strides()
    }

    /// The number of axes.
    #[inline]
    #[doc(alias = "dim", alias = "rank")]
    pub fn ndim(&self) -> usize {
        self.known_shape().len()
    }

    /// The number of elements.
    #[inline]
    #[doc(alias = "length")]
    pub fn size(&self) -> usize {
        self.layout().size()
    }

    /// The bytes in one element.
    #[inline]
    pub fn itemsize(&self) -> usize {
        self.dtype().itemsize()
    }

    /// The bytes that the elements would take if they were packed.
    #[inline]
    pub fn nbytes(&self) -> usize {
        self.size() * self.itemsize()
    }

    /// Whether the elements lie without gaps in `order`.
    #[inline]
    #[doc(alias = "isContiguousInBuffer")]
    pub fn is_contiguous(&self, order: Order) -> bool {
        self.layout().is_contiguous(order)
    }

    /// Whether the stretches of memory that the two arrays span overlap.
    pub fn may_share_memory(&self, other: &Array) -> bool {
        self.dense().zip(other.dense()).is_some_and(|(a, b)| a.operand().may_overlap(&b.operand()))
    }

    /// How the array is stored, in a few lines for people to read.
    #[doc(alias = "visualize")]
    pub fn describe(&self) -> String {
        let Some(buffer) = self.dense().map(Dense::buffer) else { return self.to_string() };
        let order = match [Order::C, Order::F].map(|order| self.is_contiguous(order)) {
            [true, true] => "C and F contiguous",
            [true, false] => "C contiguous",
            [false, true] => "F contiguous",
            [false, false] => "not contiguous",
        };
        let owner =
            if buffer.is_foreign() { "borrowed from another library" } else { "polyad's own" };
        let sharing = match buffer.handles() - 1 {
            0 => String::new(),
            1 => ", shared with 1 other array".into(),
            others => format!(", shared with {others} other arrays"),
        };
        let lines = [
            format!("dtype:   {}", self.dtype()),
            format!("shape:   {}", Tuple(self.shape())),
            format!("strides: {} elements", Tuple(self.strides())),
            format!("offset:  {} elements", self.layout().offset()),
            format!("order:   {order}"),
            format!("device:  {}", self.device()),
            format!("buffer:  {} bytes at {:p}, {owner}{sharing}", buffer.nbytes(), buffer.data()),
        ];
        lines.join("\n")
    }

    #[inline]
    pub(crate) fn resolve_axis(&self, operation: &'static str, axis: isize) -> Result<usize> {
        resolve_axis(operation, axis, self.ndim())
    }
}

/// Equal shapes and equal values, whatever the dtypes: NumPy's `array_equal`.
///
/// # Panics
/// If there is no memory for the comparison, or if either array is traced so that the answer cannot
/// be read.
impl PartialEq for Array {
    #[track_caller]
    fn eq(&self, other: &Array) -> bool {
        or_panic(self.array_equal(other))
    }
}

/// The value, or a panic with the error's message.
#[inline]
#[track_caller]
pub fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
