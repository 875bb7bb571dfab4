// The element-wise functions that are not transcendental. `op_NAME` is the operation table's NAME.

template <class F> inline Complex<F> operator+(Complex<F> a, Complex<F> b) { return {a.re + b.re, a.im + b.im}; }
template <class F> inline Complex<F> operator-(Complex<F> a, Complex<F> b) { return {a.re - b.re, a.im - b.im}; }
template <class F> inline Complex<F> operator-(Complex<F> a) { return {-a.re, -a.im}; }
template <class F> inline Complex<F> operator*(Complex<F> a, F b) { return {a.re * b, a.im * b}; }
template <class F> inline Complex<F> operator/(Complex<F> a, F b) { return {a.re / b, a.im / b}; }
template <class F> inline bool operator==(Complex<F> a, Complex<F> b) { return a.re == b.re && a.im == b.im; }

template <class F> inline Complex<F> operator*(Complex<F> a, Complex<F> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class T> inline bool op_equal(T a, T b) { return a == b; }
template <class T> inline bool op_not_equal(T a, T b) { return !(a == b); }
template <class T> inline bool op_isnan(T x) { return !(x == x); }

// Complex numbers compare by real part, then by imaginary part.
template <class T> inline bool op_less(T a, T b) {
    if constexpr (is_complex<T>) {
        return (a.re < b.re && !op_isnan(a.im) && !op_isnan(b.im)) || (a.re == b.re && a.im < b.im);
    } else {
        return a < b;
    }
}

template <class T> inline bool op_less_equal(T a, T b) { return op_less(a, b) || a == b; }
template <class T> inline bool op_greater(T a, T b) { return op_less(b, a); }
template <class T> inline bool op_greater_equal(T a, T b) { return op_less_equal(b, a); }

// The sign of `a - b`, for integers that no one type holds.
template <class A, class B> inline int sign_of_difference(A a, B b) {
    if (is_signed<A> && i64(a) < 0) return -1;
    if (is_signed<B> && i64(b) < 0) return 1;
    return (u64(a) > u64(b)) - (u64(a) < u64(b));
}

template <class T> inline T op_maximum(T a, T b) { return op_less(b, a) || op_isnan(a) ? a : b; }
template <class T> inline T op_minimum(T a, T b) { return op_less(a, b) || op_isnan(a) ? a : b; }
template <class T> inline T op_fmax(T a, T b) { return op_less(b, a) || op_isnan(b) ? a : b; }
template <class T> inline T op_fmin(T a, T b) { return op_less(a, b) || op_isnan(b) ? a : b; }

template <class T> inline bool op_isinf(T x) {
    if constexpr (is_complex<T>) return op_isinf(x.re) || op_isinf(x.im);
    else if constexpr (is_float<T>) return fabs(x) == T(infinity());
    else return false;
}

template <class T> inline bool op_isfinite(T x) { return !op_isinf(x) && !op_isnan(x); }
template <class F> inline bool op_signbit(F x) { return bit_cast<Wrapping<F>>(x) >> (8 * sizeof(F) - 1); }

// Booleans are or-ed by a sum, since anything but zero is true, and and-ed by a product.
#define WRAPPING(name, symbol)                                \
    template <class T> inline T op_##name(T a, T b) {         \
        if constexpr (is_inexact<T>) return a symbol b;       \
        else return T(Wrapping<T>(a) symbol Wrapping<T>(b));  \
    }
WRAPPING(add, +)
WRAPPING(subtract, -)
WRAPPING(multiply, *)

template <class T> inline T op_positive(T x) { return x; }
template <class T> inline T op_square(T x) { return op_multiply(x, x); }

template <class T> inline T op_negative(T x) {
    if constexpr (is_inexact<T>) return -x;
    else return op_subtract(T(0), x);
}

template <class T> inline T op_conj(T x) {
    if constexpr (is_complex<T>) x.im = -x.im;
    return x;
}

template <class T> inline Real<T> op_abs(T x) {
    if constexpr (is_complex<T>) return hypot(x.re, x.im);
    else if constexpr (is_float<T>) return fabs(x);
    else if constexpr (is_signed<T>) return x < 0 ? op_negative(x) : x;
    else return x;
}

template <class T> inline T op_sign(T x) { return op_isnan(x) ? x : T(op_less(T(0), x) - op_less(x, T(0))); }

#define ROUNDING(name, function)                                                     \
    template <class T> inline T op_##name(T x) {                                     \
        if constexpr (is_complex<T>) return {function(x.re), function(x.im)};        \
        else if constexpr (is_float<T>) return function(x);                          \
        else return x;                                                               \
    }
ROUNDING(ceil, ceil)
ROUNDING(floor, floor)
ROUNDING(round, rint)
ROUNDING(trunc, trunc)

template <class F> inline F op_divide(F a, F b) { return a / b; }

template <class T> inline T op_reciprocal(T x) {
    if constexpr (is_float<T>) return 1 / x;
    else return x == 0 ? 0 : 1 / x;
}

template <class T> inline bool is_of_other_sign(T rest, T divisor) {
    return rest != 0 && op_less(rest, T(0)) != op_less(divisor, T(0));
}

template <class T> inline T op_remainder(T a, T b) {
    if constexpr (is_float<T>) {
        const T rest = fmod(a, b);
        return is_of_other_sign(rest, b) ? rest + b : copysign(rest, b);
    } else {
        if (b == 0 || (is_signed<T> && b == T(-1))) return 0;
        const T rest = a % b;
        return is_of_other_sign(rest, b) ? rest + b : rest;
    }
}

template <class T> inline T op_floor_divide(T a, T b) {
    if constexpr (is_float<T>) {
        const T quotient = a / b;
        if (b == 0 || op_isinf(a) || op_isinf(b)) return quotient;
        const T rest = fmod(a, b);
        const T near_whole = (a - rest) / b - is_of_other_sign(rest, b), below = floor(near_whole);
        return copysign(near_whole - below > T(0.5) ? below + 1 : below, quotient);
    } else {
        if (b == 0) return 0;
        if (is_signed<T> && b == T(-1)) return op_negative(a);
        return a / b - is_of_other_sign(T(a % b), b);
    }
}

template <class T> inline T whole_power(T base, u64 exponent) {
    T power = convert<T>(1);
    for (; exponent > 1; exponent >>= 1, base = op_square(base)) {
        if (exponent & 1) power = op_multiply(power, base);
    }
    return exponent == 1 ? op_multiply(power, base) : power;
}

template <class T> inline T op_pow(T a, T b) {
    if constexpr (is_float<T>) {
        if (b == 1) return a;
        if (b == 2) return a * a;
        if (b == 3) return a * a * a;
        if (b == -1) return 1 / a;
        if (b == T(0.5) && a > 0) return sqrt(a);
        return pow(a, b);
    } else {
        return whole_power(a, b);
    }
}

// It steps through the bits, so it takes the 16-bit floats as they are stored.
template <class T> inline T op_nextafter(T from, T to) {
    using Bits = If<sizeof(T) == 2, u16, Wrapping<T>>;
    const auto a = working(from), b = working(to);
    if (op_isnan(a) || op_isnan(b)) return convert<T>(a + b);
    if (a == b) return to;
    if (a == 0) return bit_cast<T>(Bits(Bits(b < 0) << (8 * sizeof(T) - 1) | 1));
    return bit_cast<T>(Bits(bit_cast<Bits>(from) + ((a < b) == (a > 0) ? 1 : -1)));
}

inline bool op_logical_not(bool x) { return !x; }
inline bool op_logical_and(bool a, bool b) { return a && b; }
inline bool op_logical_or(bool a, bool b) { return a || b; }
inline bool op_logical_xor(bool a, bool b) { return a != b; }

inline bool op_bitwise_invert(bool x) { return !x; }
template <class I> inline I op_bitwise_invert(I x) { return ~x; }
template <class I> inline I op_bitwise_and(I a, I b) { return a & b; }
template <class I> inline I op_bitwise_or(I a, I b) { return a | b; }
template <class I> inline I op_bitwise_xor(I a, I b) { return a ^ b; }

template <class I> inline I op_bitwise_left_shift(I a, I count) {
    return u64(count) < 8 * sizeof(I) ? I(Wrapping<I>(a) << count) : 0;
}

template <class I> inline I op_bitwise_right_shift(I a, I count) {
    return u64(count) < 8 * sizeof(I) ? I(a >> count) : I(-op_less(a, I(0)));
}
