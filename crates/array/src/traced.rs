//! Operations that only make a difference inside a trace.

use polyad_core::primitive::ArrayOp;
use polyad_core::{Error, ErrorKind, Result};

use crate::Array;
use crate::apply::arrange;

impl Array {
    /// The same values, which every derivative treats as a constant. If `grad` is the only
    /// transform, the elements of the result can be read.
    ///
    /// ```
    /// # use polyad::{grad, prelude::*};
    /// let slope = grad(|x: &Array| x.multiply(x.stop_gradient()?));
    /// assert_eq!(slope(&Array::scalar(3.0))?.item::<f64>()?, 3.0);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "detach")]
    pub fn stop_gradient(&self) -> Result<Array> {
        if !self.is_traced() {
            return Ok(self.clone());
        }
        arrange("stop_gradient", ArrayOp::StopGradient, vec![self.clone()])
    }

    /// The same values if `condition` is true throughout, and otherwise an error with `message`. A
    /// traced condition is checked when it is computed.
    pub(crate) fn requiring(
        &self,
        operation: &'static str,
        condition: &Array,
        message: String,
    ) -> Result<Array> {
        require(operation, ErrorKind::Value, message, self, condition.all(..)?)
    }

    /// As [`requiring`](Self::requiring), for a message that is too costly to write in every call.
    pub(crate) fn provided(
        &self,
        operation: &'static str,
        condition: &Array,
        message: impl FnOnce() -> String,
    ) -> Result<Array> {
        match condition.all(..)?.known_truth()? {
            Some(true) => Ok(self.clone()),
            _ => self.requiring(operation, condition, message()),
        }
    }

    /// The only element of a boolean array, unless it is traced.
    pub(crate) fn known_truth(&self) -> Result<Option<bool>> {
        (!self.is_traced()).then(|| self.item()).transpose()
    }
}

/// `value` if the 0-d `condition` is true, and otherwise an error of `kind` with `message`.
pub(crate) fn require(
    operation: &'static str,
    kind: ErrorKind,
    message: impl Into<String>,
    value: &Array,
    condition: Array,
) -> Result<Array> {
    if value.is_traced() || condition.is_traced() {
        let require = ArrayOp::Require(kind, message.into());
        return arrange(operation, require, vec![value.clone(), condition]);
    }
    if condition.item()? { Ok(value.clone()) } else { Err(Error::new(kind, operation, message)) }
}
