// What NVRTC gives a kernel without any header, for a host compiler.

#define __global__
#define __launch_bounds__(threads)
// Blocks run one at a time.
#define __shared__ static
#define __builtin_assume(condition)
#define memcpy __builtin_memcpy

struct Dimension { unsigned x; };
extern Dimension threadIdx, blockIdx, gridDim;
void __syncthreads();
int __syncthreads_or(int predicate);

#define MATHS_1(name)                                          \
    inline float name(float x) { return __builtin_##name##f(x); } \
    namespace libm { extern "C" double name(double) noexcept; } using libm::name;
#define MATHS_2(name)                                                         \
    inline float name(float a, float b) { return __builtin_##name##f(a, b); } \
    namespace libm { extern "C" double name(double, double) noexcept; } using libm::name;
MATHS_1(acos) MATHS_1(acosh) MATHS_1(asin) MATHS_1(asinh) MATHS_1(atan) MATHS_1(atanh) MATHS_1(cbrt)
MATHS_1(ceil) MATHS_1(cos) MATHS_1(cosh) MATHS_1(erf) MATHS_1(erfc) MATHS_1(exp) MATHS_1(exp2)
MATHS_1(expm1) MATHS_1(fabs) MATHS_1(floor) MATHS_1(log) MATHS_1(log10) MATHS_1(log1p) MATHS_1(log2)
MATHS_1(rint) MATHS_1(sin) MATHS_1(sinh) MATHS_1(sqrt) MATHS_1(tan) MATHS_1(tanh) MATHS_1(trunc)
MATHS_1(lgamma)

// C has no inverse of erf, so this takes Newton's steps, from below.
template <class F> inline F erfinv(F y) {
    const double size = fabs(double(y));
    if (!(size < 1)) return size == 1 ? y / F(0) : (y - y) / F(0);
    double x = 0;
    for (int step = 0; step < 60; step++)
        x += (size < 0.5 ? size - erf(x) : erfc(x) - (1 - size)) * exp(x * x) * 0.886226925452758;
    return F(__builtin_copysign(x, y));
}
MATHS_2(atan2) MATHS_2(copysign) MATHS_2(fmax) MATHS_2(fmin) MATHS_2(fmod) MATHS_2(hypot) MATHS_2(pow)
extern "C" double fma(double, double, double) noexcept;

// On a GPU these two are instructions.
float half_to_float(unsigned short bits);
unsigned short float_to_half(float value);

// A thread runs undisturbed from one barrier to the next.
template <class T> T atomicAdd(T* place, T value) {
    const T old = *place;
    *place = old + value;
    return old;
}

// Now and then a swap is answered as if another thread had got there first, so that retries are run.
inline unsigned atomicCAS(unsigned* place, unsigned expected, unsigned value) {
    static unsigned calls;
    if (calls++ % 5 == 0 && expected == *place) return ~expected;
    const unsigned old = *place;
    if (old == expected) *place = value;
    return old;
}

template <class Parameter> void call(void (*kernel)(Parameter), const void* bytes) {
    static_assert(sizeof(Parameter) <= 4096);
    kernel(*static_cast<const Parameter*>(bytes));
}
