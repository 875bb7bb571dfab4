// The transcendental functions of real numbers, from CUDA's maths library.

constexpr f64 LN_2 = 0.6931471805599453, LN_10 = 2.302585092994046;
constexpr f64 HALF_PI = 1.5707963267948966, SQRT_HALF = 0.7071067811865476;

#define OF_ONE(name) template <class F> inline F op_##name(F x) { return name(x); }
OF_ONE(acos) OF_ONE(acosh) OF_ONE(asin) OF_ONE(asinh) OF_ONE(atan) OF_ONE(atanh) OF_ONE(cbrt)
OF_ONE(cos) OF_ONE(cosh) OF_ONE(erf) OF_ONE(erfc) OF_ONE(exp) OF_ONE(exp2) OF_ONE(expm1)
OF_ONE(log) OF_ONE(log10) OF_ONE(log1p) OF_ONE(log2) OF_ONE(sin) OF_ONE(sinh) OF_ONE(sqrt)
OF_ONE(tan) OF_ONE(tanh) OF_ONE(erfinv)

#define OF_TWO(name) template <class F> inline F op_##name(F a, F b) { return name(a, b); }
OF_TWO(atan2) OF_TWO(copysign) OF_TWO(hypot)

template <class F> inline F op_sigmoid(F x) {
    const F small = exp(-fabs(x));
    return (x < 0 ? small : 1) / (1 + small);
}

template <class F> inline F op_gelu(F x) {
    // Far below this the result is zero, and an infinity would make it NaN.
    if (x < -40) x = -40;
    return x * (F(0.5) * erfc(-x * F(SQRT_HALF)));
}

template <class F> inline F op_gammaln(F x) { return x - x == 0 ? lgamma(x) : x; }

// The steps of the CPU's kernel: a reflection, then the recurrence up to 10 and the asymptotic series,
// both measured from the positive root so that nothing cancels there.
template <class F> inline F op_digamma(F given) {
    constexpr f64 ROOT = 1.4616321449683622, B = ROOT + 10, V = 1 / (B * B);
    const f64 series[] = {1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12};
    const f64 fraction = f64(given) - rint(f64(given)), x = given < 0 ? 1 - f64(given) : f64(given);
    if (given == 0) return -1 / given;
    if (given < 0 && !(fabs(fraction) > 0)) return fraction / fraction;
    const bool has_cotangent = given < 0 && fabs(fraction) != 0.5;
    const f64 cotangent = has_cotangent ? 2 * HALF_PI / tan(2 * HALF_PI * fraction) : 0;
    if (x > 1e9) return F(log(x) - 0.5 / x - cotangent);
    const f64 a = x + 10, u = 1 / (a * a), gap = (x - ROOT) - 9.549995429965697e-17;
    f64 terms = 0.5 / (a * B), at_v = 0, slope = 0;
    for (int step = 9; step > 0; step--) terms += 1 / ((x + step) * (ROOT + step));
    for (const f64 coefficient : series) at_v = at_v * V + coefficient, slope = slope * u + at_v;
    return F(log1p(gap / B) + gap * (terms + (a + B) * u * V * slope) + gap / ROOT / x - cotangent);
}

template <class F> inline F op_logaddexp(F a, F b) {
    // Subtracting equal infinities would give NaN.
    return a == b ? a + F(LN_2) : op_maximum(a, b) + log1p(exp(-fabs(a - b)));
}
