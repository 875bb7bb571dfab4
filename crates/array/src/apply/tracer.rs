//! Whether the code on this thread is being traced.

use std::any::Any;
use std::cell::Cell;
use std::fmt;

use polyad_core::primitive::ArrayOp;
use polyad_core::{DType, Device, Error, Layout, Result};

use crate::Array;

/// Stands for an array in a function that is being differentiated, mapped or compiled. Printing it
/// shows what is known of that array.
pub trait Tracer: Any + Send + Sync + fmt::Display {
    /// The type of the elements.
    fn dtype(&self) -> DType;

    /// The shape, with the strides of C order whatever the layout of the memory behind it.
    fn layout(&self) -> &Layout;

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

/// How the code that this thread is running is being traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// It is not being traced.
    Eager,
    /// It is being differentiated, but otherwise runs as eager code does.
    Taped,
    /// It runs once, on behalf of many calls, loop iterations or batch elements.
    Once,
}

thread_local!(static SCOPE: Cell<Scope> = const { Cell::new(Scope::Eager) });

impl Scope {
    /// This thread's scope.
    #[inline]
    pub fn current() -> Self {
        SCOPE.get()
    }

    /// Makes this the thread's scope, and returns the previous one.
    pub fn install(self) -> Self {
        SCOPE.replace(self)
    }
}
