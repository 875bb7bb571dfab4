// The functions of complex numbers, in double precision, with the formulas and special values of
// `polyad-cpu`: Kahan's, from "Branch Cuts for Complex Elementary Functions", and Smith's division.

namespace wide {

// Beyond this, `x * x + 1` rounds to `x * x`.
constexpr f64 LARGE = 1e9;
// Near this, `exp` overflows although its product with a sine may not.
constexpr f64 EXP_LIMIT = 700;

inline f64 signum(f64 x) { return op_isnan(x) ? x : copysign(1.0, x); }
inline f64 larger_part(c128 z) { return fmax(fabs(z.re), fabs(z.im)); }
inline bool is_zero(c128 z) { return z.re == 0 && z.im == 0; }
// It turns each odd hyperbolic function into its circular twin.
inline c128 swapped(c128 z) { return {z.im, z.re}; }

// An even power of two that keeps `|z|` from overflowing or from losing bits as a subnormal.
inline f64 scale_into_range(c128 z) {
    return larger_part(z) >= 1e300 ? 0.25 : larger_part(z) < 1e-300 ? 0x1p108 : 1;
}

inline c128 divide(c128 a, c128 b) {
    if (is_zero(b)) return a / fabs(b.re);
    if (fabs(b.re) >= fabs(b.im)) {
        const f64 ratio = b.im / b.re;
        return c128{a.re + a.im * ratio, a.im - a.re * ratio} / (b.re + b.im * ratio);
    }
    const f64 ratio = b.re / b.im;
    return c128{a.re * ratio + a.im, a.im * ratio - a.re} / (b.im + b.re * ratio);
}

inline c128 reciprocal(c128 z) { return divide({1, 0}, z); }

inline c128 sign(c128 z) {
    if (op_isnan(z) || (op_isinf(z.re) && op_isinf(z.im))) return {not_a_number(), not_a_number()};
    if (op_isinf(z.re)) return {signum(z.re), 0};
    if (op_isinf(z.im)) return {0, signum(z.im)};
    if (is_zero(z)) return {0, 0};
    z = z * scale_into_range(z);
    return z / op_abs(z);
}

inline c128 sqrt(c128 z) {
    if (op_isinf(z.im)) return {infinity(), z.im};
    if (is_zero(z)) return {0, z.im};
    const f64 scale = scale_into_range(z);
    const f64 larger = ::sqrt((fabs(z.re * scale) + op_abs(z * scale)) * 0.5) / ::sqrt(scale);
    const f64 smaller = z.im / (2 * larger);
    return z.re < 0 ? c128{fabs(smaller), copysign(larger, z.im)} : c128{larger, smaller};
}

// `factor * exp(x) * (cos y + i sin y)`, overflowing only where the result does.
inline c128 scaled_exp(f64 factor, f64 x, f64 y) {
    const c128 turn = c128{::cos(y), ::sin(y)} * factor;
    return x > EXP_LIMIT ? turn * ::exp(x / 2) * ::exp(x / 2) : turn * ::exp(x);
}

inline c128 exp(c128 z) {
    if (z.im == 0) return {::exp(z.re), z.im};
    if (op_isinf(z.re) && !op_isfinite(z.im)) return z.re < 0 ? c128{0, 0} : c128{z.re, not_a_number()};
    return scaled_exp(1, z.re, z.im);
}

inline c128 exp2(c128 z) { return z.im == 0 ? c128{::exp2(z.re), z.im} : exp(z * LN_2); }

inline c128 expm1(c128 z) {
    if (fabs(z.re) < 1 && op_isfinite(z.im)) {
        const f64 half_sine = ::sin(z.im / 2);
        return {::expm1(z.re) * ::cos(z.im) - 2 * half_sine * half_sine + 0.0, ::exp(z.re) * ::sin(z.im)};
    }
    return exp(z) - c128{1, 0};
}

inline c128 log(c128 z) {
    const f64 larger = larger_part(z), smaller = fmin(fabs(z.re), fabs(z.im));
    const f64 scale = scale_into_range(z), modulus = op_abs(z * scale), angle = atan2(z.im, z.re);
    if (modulus >= 0.7 && modulus < 1.4) {
        return {::log1p(fma(smaller, smaller, (larger - 1) * (larger + 1))) / 2, angle};
    }
    return {::log(modulus) - ::log(scale), angle};
}

inline c128 log2(c128 z) { return log(z) / LN_2; }
inline c128 log10(c128 z) { return log(z) / LN_10; }

inline c128 log1p(c128 z) {
    if (fabs(z.re) < 0.5 && fabs(z.im) < 0.5) {
        return {::log1p(fma(z.im, z.im, z.re * (2 + z.re))) / 2, atan2(z.im, 1 + z.re)};
    }
    return log({1 + z.re, z.im});
}

inline c128 pow(c128 base, c128 exponent) {
    if (is_zero(exponent)) return {1, 0};
    if (is_zero(base)) return exponent.re > 0 ? c128{0, 0} : c128{not_a_number(), not_a_number()};
    // Products are more accurate than a logarithm, and exact where they can be.
    if (exponent.im == 0 && trunc(exponent.re) == exponent.re && fabs(exponent.re) < 100) {
        const c128 power = whole_power(base, u64(fabs(exponent.re)));
        return exponent.re < 0 ? reciprocal(power) : power;
    }
    return exp(exponent * log(base));
}

inline c128 cosh(c128 z) {
    const f64 x = z.re, y = z.im;
    if (y == 0) return {::cosh(x), op_isnan(x) ? y : signum(x) * y};
    if (!op_isfinite(y)) return {op_isinf(x) ? infinity() : not_a_number(), x == 0 ? 0 : not_a_number()};
    if (fabs(x) > EXP_LIMIT) return scaled_exp(0.5, fabs(x), signum(x) * y);
    return {::cosh(x) * ::cos(y), ::sinh(x) * ::sin(y)};
}

inline c128 sinh(c128 z) {
    const f64 x = z.re, y = z.im;
    if (y == 0) return {::sinh(x), y};
    if (!op_isfinite(y)) return {x == 0 || op_isinf(x) ? x : not_a_number(), not_a_number()};
    if (fabs(x) > EXP_LIMIT) {
        const c128 w = scaled_exp(0.5, fabs(x), y);
        return {signum(x) * w.re, w.im};
    }
    return {::sinh(x) * ::cos(y), ::cosh(x) * ::sin(y)};
}

inline c128 tanh(c128 z) {
    // Beyond this, `tanh(x)` rounds to 1.
    constexpr f64 SATURATION = 22;
    const f64 x = z.re, y = z.im;
    if (op_isinf(x)) return {signum(x), copysign(0.0, y)};
    if (y == 0) return {::tanh(x), y};
    if (!op_isfinite(y)) return {x == 0 ? x : not_a_number(), not_a_number()};
    if (fabs(x) > SATURATION) return {signum(x), 4 * ::sin(y) * ::cos(y) * ::exp(-2 * fabs(x))};
    const f64 t = ::tan(y), s = ::sinh(x), secant_squared = 1 + t * t;
    return c128{secant_squared * ::cosh(x) * s, t} / (1 + secant_squared * s * s);
}

inline c128 cos(c128 z) { return cosh({-z.im, z.re}); }
inline c128 sin(c128 z) { return swapped(sinh(swapped(z))); }
inline c128 tan(c128 z) { return swapped(tanh(swapped(z))); }

inline c128 acos(c128 z) {
    const f64 x = z.re, y = z.im;
    if (op_isnan(z)) {
        return {x == 0 ? HALF_PI : not_a_number(), op_isinf(z) ? -copysign(infinity(), y) : not_a_number()};
    }
    if (larger_part(z) > LARGE) return {fabs(atan2(y, x)), -copysign(log(z).re + LN_2, y)};
    const c128 below = sqrt({1 - x, -y}), above = sqrt({1 + x, y});
    return {2 * atan2(below.re, above.re), ::asinh(above.re * below.im - above.im * below.re)};
}

inline c128 acosh(c128 z) {
    const c128 w = acos(z);
    return {fabs(w.im), copysign(w.re, z.im)};
}

inline c128 asin(c128 z) {
    const f64 x = z.re, y = z.im, imaginary = -acos(z).im;
    if (op_isnan(z)) return {x == 0 ? x : not_a_number(), imaginary};
    if (larger_part(z) > LARGE) return {atan2(x, fabs(y)), imaginary};
    const c128 below = sqrt({1 - x, -y}), above = sqrt({1 + x, y});
    return {atan2(x, below.re * above.re - below.im * above.im), imaginary};
}

// For `x` and `y` that are not negative.
inline c128 atanh_in_first_quadrant(f64 x, f64 y) {
    if (op_isinf(x) || op_isinf(y)) return {0, op_isnan(y) ? y : HALF_PI};
    if (op_isnan(x) || op_isnan(y)) return {x == 0 ? x : not_a_number(), not_a_number()};
    if (fmax(x, y) > LARGE) return reciprocal(c128{x, y} * 0.25) * 0.25 + c128{0, HALF_PI};
    if (x == 1 && y < 1 / LARGE) return c128{LN_2 - ::log(y), atan2(2 * y, -y * y + 0.0)} / 2.0;
    const f64 gap = 1 - x;
    return {::log1p(4 * x / (gap * gap + y * y)) / 4, atan2(2 * y, gap * (1 + x) - y * y) / 2};
}

inline c128 atanh(c128 z) {
    const c128 w = atanh_in_first_quadrant(fabs(z.re), fabs(z.im));
    return {copysign(w.re, z.re), copysign(w.im, z.im)};
}

inline c128 asinh(c128 z) { return swapped(asin(swapped(z))); }
inline c128 atan(c128 z) { return swapped(atanh(swapped(z))); }

} // namespace wide

#define WIDE_OF_ONE(name)                                               \
    template <class F> inline Complex<F> op_##name(Complex<F> z) {      \
        return convert<Complex<F>>(wide::name(convert<c128>(z)));       \
    }
WIDE_OF_ONE(acos) WIDE_OF_ONE(acosh) WIDE_OF_ONE(asin) WIDE_OF_ONE(asinh) WIDE_OF_ONE(atan)
WIDE_OF_ONE(atanh) WIDE_OF_ONE(cos) WIDE_OF_ONE(cosh) WIDE_OF_ONE(exp) WIDE_OF_ONE(exp2)
WIDE_OF_ONE(expm1) WIDE_OF_ONE(log) WIDE_OF_ONE(log10) WIDE_OF_ONE(log1p) WIDE_OF_ONE(log2)
WIDE_OF_ONE(reciprocal) WIDE_OF_ONE(sign) WIDE_OF_ONE(sin) WIDE_OF_ONE(sinh) WIDE_OF_ONE(sqrt)
WIDE_OF_ONE(tan) WIDE_OF_ONE(tanh)

#define WIDE_OF_TWO(name)                                                              \
    template <class F> inline Complex<F> op_##name(Complex<F> a, Complex<F> b) {       \
        return convert<Complex<F>>(wide::name(convert<c128>(a), convert<c128>(b)));    \
    }
WIDE_OF_TWO(divide) WIDE_OF_TWO(pow)
