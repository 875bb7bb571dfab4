// The transcendental functions of real numbers, from CUDA's maths library.

constexpr f64 LN_2 = 0.6931471805599453, LN_10 = 2.302585092994046;
constexpr f64 HALF_PI = 1.5707963267948966, SQRT_HALF = 0.7071067811865476;

#define OF_ONE(name) template <class F> inline F op_##name(F x) { return name(x); }
OF_ONE(acos) OF_ONE(acosh) OF_ONE(asin) OF_ONE(asinh) OF_ONE(atan) OF_ONE(atanh) OF_ONE(cbrt)
OF_ONE(cos) OF_ONE(cosh) OF_ONE(erf) OF_ONE(erfc) OF_ONE(exp) OF_ONE(exp2) OF_ONE(expm1)
OF_ONE(log) OF_ONE(log10) OF_ONE(log1p) OF_ONE(log2) OF_ONE(sin) OF_ONE(sinh) OF_ONE(sqrt)
OF_ONE(tan) OF_ONE(tanh)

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

template <class F> inline F op_logaddexp(F a, F b) {
    // Subtracting equal infinities would give NaN.
    return a == b ? a + F(LN_2) : op_maximum(a, b) + log1p(exp(-fabs(a - b)));
}
