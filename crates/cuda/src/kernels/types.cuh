// The dtypes, and NumPy's conversions between them.

// No kernel uses all that is declared for it.
#pragma nv_diag_suppress declared_but_not_referenced

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

// These three are only stored. Kernels compute in `Working<T>`.
struct Bool { u8 byte; };
struct F16 { u16 bits; };
struct BF16 { u16 bits; };

template <class F> struct Complex { F re, im; };
using c64 = Complex<f32>;
using c128 = Complex<f64>;

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;
template <class T> constexpr bool is_float = is_same<T, f32> || is_same<T, f64>;
template <class T> constexpr bool is_complex = is_same<T, c64> || is_same<T, c128>;
template <class T> constexpr bool is_inexact = is_float<T> || is_complex<T>;
template <class T>
constexpr bool is_signed = is_same<T, i8> || is_same<T, i16> || is_same<T, i32> || is_same<T, i64>;

template <bool, class A, class B> struct Choice { using Type = A; };
template <class A, class B> struct Choice<false, A, B> { using Type = B; };
template <bool CONDITION, class A, class B> using If = typename Choice<CONDITION, A, B>::Type;

template <class T>
using Working = If<is_same<T, Bool>, bool, If<is_same<T, F16> || is_same<T, BF16>, f32, T>>;
template <class T> using Real = If<is_same<T, c64>, f32, If<is_same<T, c128>, f64, T>>;
// Overflow is undefined for signed integers, and the narrow ones are promoted to those.
template <class T> using Wrapping = If<sizeof(T) == 8, u64, u32>;

template <class To, class From> inline To bit_cast(From from) {
    static_assert(sizeof(To) <= sizeof(From));
    To to;
    memcpy(&to, &from, sizeof(To));
    return to;
}

inline f64 infinity() { return bit_cast<f64>(0x7ff0000000000000); }
inline f64 not_a_number() { return bit_cast<f64>(0x7ff8000000000000); }

// The conversions of `cuda_fp16.h`, which NVRTC does not come with. The instructions drop a NaN's sign.
#ifdef __CUDACC_RTC__
inline f32 half_to_float(u16 bits) {
    f32 value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return bit_cast<f32>(bit_cast<u32>(value) | u32(bits & 0x8000) << 16);
}

inline u16 float_to_half(f32 value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits | (bit_cast<u32>(value) >> 16 & 0x8000);
}
#endif

inline u16 float_to_bfloat(f32 value) {
    const u32 bits = bit_cast<u32>(value);
    return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Narrows so that a second rounding gives what one direct rounding would (Boldo and Melquiond).
inline f32 round_to_odd(f64 value) {
    const f32 nearest = value;
    return bit_cast<f32>((bit_cast<u32>(nearest) - (fabs(f64(nearest)) > fabs(value))) | (nearest != value));
}

// An integer as a double, which remembers in its last place any bits that it drops.
template <class I> inline f64 integer_to_odd(I value) {
    if (fabs(f64(value)) < 0x1p53) return value;
    return (value & ~I(0x7ff)) | (value & 0x7ff ? 0x800 : 0);
}

// Rounds towards zero. NaN and values out of range give what they give on the CPU.
template <class I, class F> inline I truncated(F value) {
    constexpr u64 TOP_BIT = u64(1) << 63;
    if constexpr (is_same<I, u64>) {
        const bool is_high = value >= F(TOP_BIT);
        return u64(truncated<i64>(is_high ? value - F(TOP_BIT) : value)) ^ (is_high ? TOP_BIT : 0);
    } else if constexpr (is_same<I, i64> || is_same<I, u32>) {
        return I(fabs(value) < F(TOP_BIT) ? i64(value) : i64(TOP_BIT));
    } else {
        return I(fabs(value) < F(TOP_BIT >> 32) ? i32(value) : i32(TOP_BIT >> 32));
    }
}

template <class To, class From> inline To convert(From x) {
    if constexpr (is_same<To, From>) return x;
    else if constexpr (is_same<From, Bool>) return convert<To>(x.byte != 0);
    else if constexpr (is_same<From, F16>) return convert<To>(half_to_float(x.bits));
    else if constexpr (is_same<From, BF16>) return convert<To>(bit_cast<f32>(u32(x.bits) << 16));
    else if constexpr (is_same<To, Bool>) return {convert<bool>(x)};
    else if constexpr (is_complex<From> && is_complex<To>) return {Real<To>(x.re), Real<To>(x.im)};
    else if constexpr (is_complex<From> && is_same<To, bool>) return x.re != 0 || x.im != 0;
    else if constexpr (is_complex<From>) return convert<To>(x.re);
    else if constexpr (is_complex<To>) return {Real<To>(x), 0};
    else if constexpr (is_same<To, F16> && is_same<From, f64>) return {float_to_half(round_to_odd(x))};
    else if constexpr (is_same<To, F16>) return {float_to_half(f32(x))};
    else if constexpr (is_same<To, BF16> && is_same<From, f64>) return {float_to_bfloat(round_to_odd(x))};
    else if constexpr (is_same<To, BF16> && sizeof(From) == 8) return convert<To>(integer_to_odd(x));
    else if constexpr (is_same<To, BF16> && sizeof(From) == 4 && !is_float<From>) return convert<To>(f64(x));
    else if constexpr (is_same<To, BF16>) return {float_to_bfloat(f32(x))};
    else if constexpr (is_same<To, bool>) return x != 0;
    else if constexpr (is_float<From> && !is_float<To>) return truncated<To>(x);
    else return To(x);
}

template <class T> inline Working<T> working(T x) { return convert<Working<T>>(x); }
