// Writes to addresses that depend on the data.

// In place of an offset, it means that nothing is to be written.
constexpr i64 NOWHERE = i64(u64(1) << 63);

template <class T> inline bool put(T* first, i64 offset, T value) {
    if (offset != NOWHERE) first[offset] = value;
    return true;
}

// Adds by swapping the whole word around the element, since no atomic is narrower.
template <class T> inline void add_by_swapping(T* target, T value) {
    using Bits = If<sizeof(T) == 1, u8, If<sizeof(T) == 2, u16, u32>>;
    const u64 address = reinterpret_cast<u64>(target);
    u32* const word = reinterpret_cast<u32*>(address - address % 4);
    const u32 shift = 8 * (address % 4), mask = u32(Bits(~0)) << shift;
    for (u32 seen = *word, expected = ~seen; seen != expected;) {
        expected = seen;
        const T sum = convert<T>(op_add(working(bit_cast<T>(Bits(seen >> shift))), working(value)));
        const u32 wanted = (expected & ~mask) | u32(bit_cast<Bits>(sum)) << shift;
        if constexpr (is_float<T>) {
            if (value == 0 && wanted == expected) return;
        }
        seen = atomicCAS(word, expected, wanted);
    }
}

template <class T> inline bool add_to(T* first, i64 offset, T value) {
    T* const target = first + offset;
    if constexpr (is_complex<T>) {
        add_to(&target->re, 0, value.re);
        add_to(&target->im, 0, value.im);
    } else if constexpr (is_same<T, f32>) {
        // The atomic takes subnormal numbers for zero, which only so small a term can show.
        if (fabs(value) < 0x1p-100f) add_by_swapping(target, value);
        else atomicAdd(target, value);
    } else if constexpr (is_float<T>) {
        atomicAdd(target, value);
    } else if constexpr (sizeof(T) >= 4) {
        atomicAdd(reinterpret_cast<Wrapping<T>*>(target), Wrapping<T>(value));
    } else {
        add_by_swapping(target, value);
    }
    return true;
}

// Of equal `offsets`, leaves only the last. `sorted` is a stable sort of them, from `positions`.
inline void drop_superseded(i64* offsets, const i64* sorted, const i64* positions, i64 len) {
    FOR_EACH(i64, n, len - 1) {
        if (sorted[n] == sorted[n + 1]) offsets[positions[n]] = NOWHERE;
    }
}
