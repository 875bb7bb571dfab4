//! Which driver computes each primitive.
//!
//! A caller picks the [`Driver`] where its primitive is a constant, and passes it along. So a program
//! refers only to the families of kernels that it uses, and the linker drops the others.

use polyad_core::primitive::{Primitive, UnaryOp};
use polyad_core::{Bool, Constant, Operand, Result};
use polyad_sort::SortOrder;

#[cfg(not(all(feature = "fft", feature = "nn")))]
use crate::absent;
use crate::block::Out;
use crate::{cumulate, elementwise, indexing, matmul, movement, reduce, sort};

/// The code for one family of primitives.
#[derive(Clone, Copy)]
pub struct Driver(unsafe fn(&'static str, &Primitive, &[Operand], Out) -> Result<()>);

impl Driver {
    /// The driver of functions of each element, copies, fills and ramps.
    pub const ELEMENTWISE: Self = Self(map);
    /// The driver of reductions.
    pub const REDUCTION: Self = Self(fold);
    /// The driver of gathers, scatters and masks.
    pub const INDEXING: Self = Self(index);

    /// The driver of `primitive`.
    #[inline(always)]
    pub fn of(primitive: &Primitive) -> Self {
        use Primitive::*;
        match primitive {
            Unary { .. } | Binary { .. } | Select { .. } => Self::ELEMENTWISE,
            Copy { .. } | Fill { .. } | Ramp { .. } => Self::ELEMENTWISE,
            Gather(_) | Scatter { .. } | Compress { .. } | Nonzero { .. } => Self::INDEXING,
            Sort { .. } | Partition { .. } | ArgSort { .. } | SearchSorted { .. } => Self(order),
            Reduce { .. } => Self::REDUCTION,
            Cumulate { .. } => Self(scan),
            Concat { .. } => Self(join),
            Matmul { .. } => Self(multiply),
            #[cfg(feature = "fft")]
            Fourier(_) => Self(transform),
            #[cfg(not(feature = "fft"))]
            Fourier(_) => Self(|operation, _, _, _| Err(absent::feature(operation, "fft"))),
            #[cfg(feature = "nn")]
            Windowed(_) => Self(slide),
            #[cfg(not(feature = "nn"))]
            Windowed(_) => Self(|operation, _, _, _| Err(absent::feature(operation, "nn"))),
        }
    }

    /// # Safety
    /// As for [`launch`](crate::execute::launch).
    #[inline(always)]
    pub(crate) unsafe fn call(
        self,
        operation: &'static str,
        primitive: &Primitive,
        operands: &[Operand],
        out: Out,
    ) -> Result<()> {
        // Indices are checked even where they pick nothing.
        let is_indexed = matches!(primitive, Primitive::Gather(_) | Primitive::Scatter { .. });
        if out.layout.size() == 0 && !is_indexed {
            return Ok(());
        }
        // SAFETY: the caller's promise, and what was just checked.
        unsafe { (self.0)(operation, primitive, operands, out) }
    }
}

/// Defines each driver from its arms of a `match` on the primitive.
macro_rules! drivers {
    ($($(#[$meta:meta])* fn $name:ident($operation:pat, $x:ident, $out:ident) { $($arms:tt)* })*) => {$(
        /// # Safety
        /// As for [`launch`](crate::execute::launch), and `out` is not empty unless it is indexed.
        $(#[$meta])*
        unsafe fn $name(
            $operation: &'static str,
            primitive: &Primitive,
            $x: &[Operand],
            $out: Out,
        ) -> Result<()> {
            use Primitive::*;
            // SAFETY: each kernel asks for what the caller promised.
            unsafe {
                match *primitive {
                    $($arms)*
                    _ => unreachable!("it has another driver"),
                }
            }
            Ok(())
        }
    )*};
}

drivers! {
    fn map(operation, x, out) {
        Unary { op: op @ (UnaryOp::IsNan | UnaryOp::IsInf | UnaryOp::IsFinite), dtype }
            if !dtype.is_inexact() =>
        {
            movement::copy((&Constant::of(Bool::new(op == UnaryOp::IsFinite))).into(), out)?;
        }
        Unary { dtype, .. } | Binary { dtype, .. } if !dtype.is_enabled() => dtype.check_enabled(operation)?,
        Unary { op, dtype } => {
            let mut kernel = elementwise::sign_of_halves(op, dtype)
                .unwrap_or_else(|| elementwise::unary(op, dtype));
            kernel.label_result(op.output().dtype(dtype));
            elementwise::map(&kernel, x, out)?;
        }
        Binary { op, dtype } => elementwise::map_binary(op, dtype, x, out)?,
        Select { dtype } => elementwise::map_any(&elementwise::select(dtype), x, out)?,
        Copy { .. } | Fill { .. } => movement::copy(x[0], out)?,
        Ramp { .. } => elementwise::ramp(x[0], x[1], out),
    }

    fn index(operation, x, out) {
        Gather(how) => indexing::gather(operation, how, x, out)?,
        Scatter { indexing, add } => indexing::scatter(operation, indexing, add, x, out)?,
        Compress { .. } => indexing::compress(operation, x[0], x[1], out)?,
        Nonzero { .. } => indexing::nonzero(operation, x[0], out)?,
    }

    fn order(_, x, out) {
        Sort { descending, stable } => sort::sort(x[0], SortOrder { descending, stable }, out)?,
        Partition { ranks } => sort::partition(x[0], ranks, out)?,
        ArgSort { descending, .. } => sort::argsort(x[0], descending, out)?,
        SearchSorted { right } => sort::search(x[0], x[1], right, out),
    }

    fn fold(operation, x, out) {
        Reduce { op, dtype, axes, skip_nan, .. } => {
            dtype.check_enabled(operation)?;
            reduce::reduce(&reduce::reducer_from(x[0].dtype(), op, dtype, skip_nan), axes, x[0], out)?;
        }
    }

    fn scan(_, x, out) {
        Cumulate { op, axis, .. } => cumulate::cumulate(op, axis, x[0], out)?,
    }

    fn join(_, x, out) {
        Concat { axis, .. } => movement::concat(axis, x, out)?,
    }

    fn multiply(_, x, out) {
        Matmul { .. } => matmul::matmul(x[0], x[1], out)?,
    }

    #[cfg(feature = "fft")]
    fn transform(operation, x, out) {
        Fourier(how) => {
            use crate::{execute::run_with, fourier};
            let run = |step| {
                let driver = if let Fourier(_) = step { Driver(transform) } else { Driver(map) };
                run_with(driver, operation, &step, x, &mut Default::default())
            };
            let prepared = fourier::preparation(how, x[0])?.map(run).transpose()?;
            fourier::transform(how, prepared.as_ref().map_or(x[0], |x| x.operand()), out)?;
        }
    }

    #[cfg(feature = "nn")]
    fn slide(operation, x, out) {
        Windowed(how) if x.get(1).is_some_and(crate::execute::is_scattered) => {
            let slide = |x: &[Operand]| Ok(crate::window::slide(how, x, out)?);
            crate::execute::with_copy_of(operation, x, 1, Some(polyad_core::Order::C), slide)?;
        }
        Windowed(how) => crate::window::slide(how, x, out)?,
    }
}
