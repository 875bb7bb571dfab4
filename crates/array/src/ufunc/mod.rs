//! Element-wise functions as values, with the methods of NumPy's ufuncs.

mod at;
mod composite;
mod float_errors;
mod fold;
mod special;

pub use composite::Composite;
pub use float_errors::FloatErrors;
use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_core::{DType, PerAxis, Result, Scalar, bail};

use crate::apply::check_same_kind;
use crate::elementwise::{binary, binary_into, common_operand_dtype, unary, unary_into};
use crate::{Array, ArrayMut, Operand};

/// An element-wise function as a value, like NumPy's `ufunc`. There is a constant for each.
///
/// ```
/// # use polyad::prelude::*;
/// use polyad::Ufunc;
/// let prices = array![3, 5, 4, 8, 6];
/// assert_eq!(Ufunc::Maximum.accumulate(&prices, 0, None)?, array![3, 5, 5, 8, 8]);
/// assert_eq!(Ufunc::Gcd.reduce(&array![12, 18, 42], ..)?.item::<i32>()?, 6);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ufunc(pub(crate) Form);

/// How a [`Ufunc`] is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// By a kernel of one operand.
    Unary(UnaryOp),
    /// By a kernel of two operands.
    Binary(BinaryOp),
    /// By other operations.
    Composite(Composite),
}

/// Defines a constant for each row of a table, and a list of them with their descriptions.
macro_rules! constants {
    ($list:ident $Form:ident $Op:ident: $($(#[doc = $doc:literal])* $op:ident)*) => {
        #[allow(non_upper_case_globals, reason = "they read as the variants of an enum")]
        impl Ufunc {$(
            $(#[doc = $doc])*
            pub const $op: Self = Self(Form::$Form($Op::$op));
        )*}

        pub(crate) const $list: &[(Ufunc, &str)] = &[$((Ufunc::$op, concat!($($doc),*))),*];
    };
}
use constants;

macro_rules! unary_constants {
    ($($(#[doc = $doc:literal])* $op:ident $name:ident $domain:ident $output:ident $aliases:tt;)*) => {
        constants!(UNARY Unary UnaryOp: $($(#[doc = $doc])* $op)*);
    };
}
polyad_core::unary_table!(unary_constants);

macro_rules! binary_constants {
    ($($(#[doc = $doc:literal])* $op:ident $name:ident $domain:ident $output:ident $aliases:tt;)*) => {
        constants!(BINARY Binary BinaryOp: $($(#[doc = $doc])* $op)*);
    };
}
polyad_core::binary_table!(binary_constants);

/// Every ufunc, with a sentence that describes it.
pub fn described_ufuncs() -> impl Iterator<Item = (Ufunc, &'static str)> {
    [UNARY, BINARY, composite::COMPOSITE].into_iter().flatten().copied()
}

/// How `ufunc` is computed.
#[inline]
pub fn ufunc_form(ufunc: Ufunc) -> Form {
    ufunc.0
}

/// The ufunc that is computed so.
#[inline]
pub fn ufunc_of(form: Form) -> Ufunc {
    Ufunc(form)
}

impl Ufunc {
    /// The name of the method of [`Array`] that computes it.
    pub fn name(self) -> &'static str {
        match self.0 {
            Form::Unary(op) => op.name(),
            Form::Binary(op) => op.name(),
            Form::Composite(function) => function.name(),
        }
    }

    /// The number of operands: one or two.
    #[inline]
    #[doc(alias = "nin")]
    pub fn operand_count(self) -> usize {
        match self.0 {
            Form::Unary(_) => 1,
            Form::Binary(_) => 2,
            Form::Composite(function) => function.operand_count(),
        }
    }

    /// The number of results: one or two.
    #[doc(alias = "nout")]
    pub fn result_count(self) -> usize {
        if matches!(self, Self::Divmod | Self::Frexp | Self::Modf) { 2 } else { 1 }
    }

    /// The result of reducing no values, if the function has one.
    pub fn identity(self) -> Option<Scalar> {
        Some(match self {
            Self::Add | Self::BitwiseOr | Self::BitwiseXor | Self::Gcd | Self::Hypot => 0.into(),
            Self::Multiply => 1.into(),
            Self::BitwiseAnd => (-1).into(),
            Self::LogicalAnd => true.into(),
            Self::LogicalOr | Self::LogicalXor => false.into(),
            Self::LogAddExp | Self::LogAddExp2 => f64::NEG_INFINITY.into(),
            _ => return None,
        })
    }

    /// The dtype in which the function computes, for operands that promote to `common`.
    ///
    /// # Errors
    /// If the function is not defined for that dtype.
    pub fn compute_dtype(self, common: DType) -> Result<DType> {
        match self.0 {
            Form::Unary(op) => op.domain().compute_dtype(op.name(), common),
            Form::Binary(op) => op.domain().compute_dtype(op.name(), common),
            Form::Composite(function) => function.compute_dtype(common),
        }
    }

    /// The dtype in which the function computes on these operands.
    pub fn compute_dtype_for(self, operands: &[Operand]) -> Result<DType> {
        let domain = match self.0 {
            Form::Unary(op) => op.domain(),
            Form::Binary(op) => op.domain(),
            Form::Composite(function) => function.domain(),
        };
        // An exponent of `ldexp` stays an integer.
        let promoted = operands.iter().take(if self == Self::Ldexp { 1 } else { 2 });
        let terms: PerAxis<_> = promoted.map(Operand::term).collect();
        self.compute_dtype(common_operand_dtype(domain, &terms))
    }

    /// The dtype of the first result, when the function computes in `dtype`.
    pub fn result_dtype(self, dtype: DType) -> DType {
        match self.0 {
            Form::Unary(op) => op.output().dtype(dtype),
            Form::Binary(op) => op.output().dtype(dtype),
            Form::Composite(Composite::BitwiseCount) => DType::U8,
            Form::Composite(_) => dtype,
        }
    }

    /// The function's results for these operands.
    ///
    /// # Errors
    /// If there are too few or too many operands, and as for the method of [`Array`].
    pub fn call(self, operands: &[Operand]) -> Result<Vec<Array>> {
        let (given, wanted) = (operands.len(), self.operand_count());
        if given != wanted {
            bail!(DType, self.name(), "{given} operands were given"; "give {wanted}");
        }
        let operand = |index: usize| Operand::from(&operands[index]);
        match self.0 {
            Form::Unary(op) => Ok(vec![unary(op, operand(0))?]),
            Form::Binary(op) => Ok(vec![binary(op, operand(0), operand(1))?]),
            Form::Composite(function) => function.call(operands),
        }
    }

    /// Stores the only result in `out`, as NumPy's `out=` does. The operands broadcast to its shape.
    /// Most functions need no temporary array.
    ///
    /// # Errors
    /// As for [`call`](Self::call); and if the function has two results, or `out` has a dtype of a
    /// lower kind.
    ///
    /// ```
    /// # use polyad::{Ufunc, View, ViewMut};
    /// let (x, mut y) = ([3.0, 5.0], [0.0; 2]);
    /// let (x, mut out) = (View::from(&x[..]), ViewMut::from(&mut y[..]));
    /// Ufunc::Multiply.call_into(&[(&x).into(), 10.into()], &mut out.as_mut())?;
    /// assert_eq!(y, [30.0, 50.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn call_into(self, operands: &[Operand], out: &mut ArrayMut) -> Result<()> {
        match (self.0, operands) {
            (Form::Unary(op), [x]) => unary_into(op, x.into(), out),
            (Form::Binary(op), [a, b]) => binary_into(op, Some(a.into()), b.into(), out),
            _ if self.result_count() > 1 => {
                bail!(DType, self.name(), "there are two results for one `out`"; "use `call`")
            }
            _ => {
                let result = self.call(operands)?.swap_remove(0);
                check_same_kind(self.name(), result.dtype(), out.dtype())?;
                out.assign_as(self.name(), &result.into())
            }
        }
    }

    /// The function of each element of `a` with each of `b`. The axes of `a` come first.
    pub fn outer(self, a: &Array, b: &Array) -> Result<Vec<Array>> {
        let shape: PerAxis<_> = a.shape().iter().copied().chain(vec![1; b.ndim()]).collect();
        self.call(&[a.reshape(&shape).map_err(|error| error.during(self.name()))?.into(), b.into()])
    }

    /// The only result, for two arrays.
    fn combine(self, a: &Array, b: &Array) -> Result<Array> {
        Ok(self.call(&[a.into(), b.into()])?.swap_remove(0))
    }
}
