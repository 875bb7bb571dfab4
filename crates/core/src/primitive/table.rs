//! The one list of element-wise operations.
//!
//! The enums, the Rust methods, the Python functions and the tests' loops are all generated from
//! it. A row gives the doc comment, the variant, the function's name, its [`Domain`](super::Domain),
//! its [`Output`](super::Output) and the names that other libraries use.

/// Calls the macro `$then` with a row for each function of one operand.
#[macro_export]
macro_rules! unary_table {
    ($then:ident) => {
        $then! {
            /// The absolute value; of a complex number, the magnitude.
            Abs abs Any Real ["absolute"];
            /// The inverse cosine, in radians.
            Acos acos Inexact Same ["arccos"];
            /// The inverse hyperbolic cosine.
            Acosh acosh Inexact Same ["arccosh"];
            /// The inverse sine, in radians.
            Asin asin Inexact Same ["arcsin"];
            /// The inverse hyperbolic sine.
            Asinh asinh Inexact Same ["arcsinh"];
            /// The inverse tangent, in radians.
            Atan atan Inexact Same ["arctan"];
            /// The inverse hyperbolic tangent.
            Atanh atanh Inexact Same ["arctanh"];
            /// Each bit flipped; of a boolean, its opposite.
            BitwiseInvert bitwise_invert Bits Same ["invert"];
            /// The cube root.
            Cbrt cbrt RealInexact Same [];
            /// The smallest whole number that is not less.
            Ceil ceil Real Same [];
            /// The complex conjugate.
            Conj conj Numeric Same ["conjugate"];
            /// The cosine of an angle in radians.
            Cos cos Inexact Same [];
            /// The hyperbolic cosine.
            Cosh cosh Inexact Same [];
            /// The derivative of `gammaln`.
            Digamma digamma RealQuotient Same ["psi"];
            /// The error function: `2 / sqrt(pi)` times the integral of `exp(-t * t)` from 0.
            Erf erf RealQuotient Same [];
            /// `1 - erf(x)`, accurate where that is small.
            Erfc erfc RealQuotient Same [];
            /// The inverse of `erf`.
            Erfinv erfinv RealQuotient Same [];
            /// e to the power of each element.
            Exp exp Inexact Same [];
            /// 2 to the power of each element.
            Exp2 exp2 Inexact Same [];
            /// `exp(x) - 1`, accurate near zero.
            Expm1 expm1 Inexact Same [];
            /// The largest whole number that is not greater.
            Floor floor Real Same [];
            /// The logarithm of the absolute value of the gamma function.
            Gammaln gammaln RealQuotient Same ["lgamma"];
            /// The Gaussian error linear unit: `x` times the chance that a normal draw is less.
            Gelu gelu RealInexact Same [];
            /// Whether each element is neither infinite nor NaN.
            IsFinite isfinite Any Bool [];
            /// Whether each element is infinite.
            IsInf isinf Any Bool [];
            /// Whether each element is NaN.
            IsNan isnan Any Bool [];
            /// The natural logarithm.
            Log log Inexact Same [];
            /// The logarithm to base 10.
            Log10 log10 Inexact Same [];
            /// `log(1 + x)`, accurate near zero.
            Log1p log1p Inexact Same [];
            /// The logarithm to base 2.
            Log2 log2 Inexact Same [];
            /// Whether each element is zero or false.
            LogicalNot logical_not Truth Bool [];
            /// `-x`. Integers wrap around.
            Negative negative NotBool Same [];
            /// `+x`: the same values.
            Positive positive Any Same [];
            /// `1 / x`, in the same dtype: for integers, zero unless `x` is 1 or -1.
            Reciprocal reciprocal Numeric Same [];
            /// The nearest whole number; halves go to the even one.
            Round round Any Same ["rint"];
            /// The logistic function, `1 / (1 + exp(-x))`.
            Sigmoid sigmoid RealInexact Same ["logistic"];
            /// -1, 0 or 1 by the sign; of a complex number, `x / abs(x)`.
            Sign sign NotBool Same [];
            /// Whether the sign bit is set, as it is for -0.0.
            Signbit signbit RealInexact Bool [];
            /// The sine of an angle in radians.
            Sin sin Inexact Same [];
            /// The hyperbolic sine.
            Sinh sinh Inexact Same [];
            /// The square root.
            Sqrt sqrt Inexact Same [];
            /// `x * x`.
            Square square Numeric Same [];
            /// The tangent of an angle in radians.
            Tan tan Inexact Same [];
            /// The hyperbolic tangent.
            Tanh tanh Inexact Same [];
            /// The nearest whole number towards zero.
            Trunc trunc Real Same [];
        }
    };
}

/// Calls the macro `$then` with a row for each function of two operands.
#[macro_export]
macro_rules! binary_table {
    ($then:ident) => {
        $then! {
            /// The sum. Integers wrap around.
            Add add Any Same [];
            /// The angle of the point whose y is the first operand and whose x is the second.
            Atan2 atan2 RealInexact Same ["arctan2"];
            /// The bits set in both.
            BitwiseAnd bitwise_and Bits Same [];
            /// The bits moved left; a count of the bit width or more, or a negative one, gives zero.
            BitwiseLeftShift bitwise_left_shift Integer Same ["left_shift"];
            /// The bits set in either.
            BitwiseOr bitwise_or Bits Same [];
            /// The bits moved right, keeping the sign; a count out of range shifts them all out.
            BitwiseRightShift bitwise_right_shift Integer Same ["right_shift"];
            /// The bits set in just one.
            BitwiseXor bitwise_xor Bits Same [];
            /// The first operand's magnitude with the second one's sign.
            Copysign copysign RealInexact Same [];
            /// The quotient; of integers, as `float64`.
            Divide divide Quotient Same ["true_divide"];
            /// Whether the two are equal. NaN equals nothing.
            Equal equal Any Bool [];
            /// The quotient, rounded down. An integer divided by zero gives zero.
            FloorDivide floor_divide RealNumeric Same [];
            /// The greater of the two, or the one that is not NaN.
            Fmax fmax Any Same [];
            /// The lesser of the two, or the one that is not NaN.
            Fmin fmin Any Same [];
            /// Whether the first is greater.
            Greater greater Any Bool [];
            /// Whether the first is greater or equal.
            GreaterEqual greater_equal Any Bool [];
            /// `sqrt(a * a + b * b)`, without overflow on the way.
            Hypot hypot RealInexact Same [];
            /// Whether the first is less.
            Less less Any Bool [];
            /// Whether the first is less or equal.
            LessEqual less_equal Any Bool [];
            /// `log(exp(a) + exp(b))`, without overflow on the way.
            LogAddExp logaddexp RealInexact Same [];
            /// Whether neither is zero or false.
            LogicalAnd logical_and Truth Bool [];
            /// Whether either is not zero or false.
            LogicalOr logical_or Truth Bool [];
            /// Whether just one is not zero or false.
            LogicalXor logical_xor Truth Bool [];
            /// The greater of the two, or NaN if either is.
            Maximum maximum Any Same [];
            /// The lesser of the two, or NaN if either is.
            Minimum minimum Any Same [];
            /// The product. Integers wrap around.
            Multiply multiply Any Same [];
            /// The value next to the first operand, in the direction of the second.
            NextAfter nextafter RealInexact Same [];
            /// Whether the two differ. NaN differs from everything.
            NotEqual not_equal Any Bool [];
            /// The first operand to the power of the second. Integers refuse a negative exponent.
            Pow pow Numeric Same ["power"];
            /// What is left after `floor_divide`, with the sign of the divisor.
            Remainder remainder RealNumeric Same ["mod"];
            /// The difference. Integers wrap around.
            Subtract subtract NotBool Same [];
        }
    };
}
