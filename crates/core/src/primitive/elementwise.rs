//! The element-wise operations, and the dtypes that they take and give.

use crate::{DType, Error, Kind, Result, error};

/// The dtypes that an operation computes in, and what becomes of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Every dtype as it is.
    Any,
    /// Booleans become `int8`.
    Numeric,
    /// Booleans are refused.
    NotBool,
    /// Complex numbers are refused.
    Real,
    /// Booleans become `int8`, and complex numbers are refused.
    RealNumeric,
    /// Booleans and integers become the narrowest float that holds them.
    Inexact,
    /// As `Inexact`, and complex numbers are refused.
    RealInexact,
    /// Booleans and integers become `float64`.
    Quotient,
    /// As `Quotient`, and complex numbers are refused.
    RealQuotient,
    /// Only booleans and integers.
    Bits,
    /// Only integers; booleans become `int8`.
    Integer,
    /// Everything becomes a boolean.
    Truth,
}

impl Domain {
    /// The dtype in which `operation` computes when its operands promote to `dtype`.
    #[inline(always)]
    pub fn compute_dtype(self, operation: &'static str, dtype: DType) -> Result<DType> {
        use Domain::*;
        Ok(match (self, dtype.kind()) {
            (NotBool, Kind::Bool)
            | (Bits | Integer, Kind::Float | Kind::Complex)
            | (Real | RealNumeric | RealInexact | RealQuotient, Kind::Complex) => {
                return Err(self.refusal(operation, dtype));
            }
            (Numeric | RealNumeric | Integer, Kind::Bool) => DType::I8,
            (Inexact | RealInexact, _) => dtype.to_inexact(),
            (Quotient | RealQuotient, Kind::Bool | Kind::Unsigned | Kind::Signed) => DType::F64,
            (Truth, _) => DType::Bool,
            _ => dtype,
        })
    }

    #[cold]
    fn refusal(self, operation: &'static str, dtype: DType) -> Error {
        let fix = match self {
            Self::NotBool => "use the logical functions, or `astype` to make numbers",
            Self::Bits | Self::Integer => "use `astype` to give the operands one integer dtype",
            _ => "apply it to `real` and `imag`",
        };
        error!(DType, operation, "not defined for {dtype}"; "{fix}")
    }
}

/// How an operation's result dtype follows from the dtype that it computes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// The same.
    Same,
    /// The same, but real for complex.
    Real,
    /// Always boolean.
    Bool,
}

impl Output {
    /// The result's dtype.
    #[inline]
    pub fn dtype(self, computed: DType) -> DType {
        match self {
            Self::Same => computed,
            Self::Real => computed.to_real(),
            Self::Bool => DType::Bool,
        }
    }
}

macro_rules! define {
    (
        $(#[$about:meta])* $Op:ident:
        $($(#[$doc:meta])* $variant:ident $name:ident $domain:ident $output:ident $aliases:tt;)*
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $Op {
            $($(#[$doc])* $variant,)*
        }

        impl $Op {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The Array API standard's name.
            #[inline]
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($name),)* }
            }

            /// The dtypes that it computes in.
            #[inline]
            pub fn domain(self) -> Domain {
                match self { $(Self::$variant => Domain::$domain,)* }
            }

            /// The dtype that it gives.
            #[inline]
            pub fn output(self) -> Output {
                match self { $(Self::$variant => Output::$output,)* }
            }
        }
    };
}

macro_rules! define_unary {
    ($($rows:tt)*) => { define!(#[doc = "An element-wise function of one operand."] UnaryOp: $($rows)*); };
}
macro_rules! define_binary {
    ($($rows:tt)*) => { define!(#[doc = "An element-wise function of two operands."] BinaryOp: $($rows)*); };
}
crate::unary_table!(define_unary);
crate::binary_table!(define_binary);

impl BinaryOp {
    /// Whether it compares values, which it does exactly even where no dtype holds both.
    #[inline]
    pub fn is_comparison(self) -> bool {
        self.output() == Output::Bool && self.domain() == Domain::Any
    }
}
