// A stable merge sort of packed rows, and binary search. A thread writes one run of `RUN` elements.

// NumPy's order: NaNs last, and among complex numbers `x + NaN i`, `NaN + y i`, `NaN + NaN i`.
template <class T> inline bool sorts_before(T a, T b) {
    if constexpr (is_complex<T>) {
        const int gap = 2 * (op_isnan(a.re) - op_isnan(b.re)) + (op_isnan(a.im) - op_isnan(b.im));
        if (gap != 0) return gap < 0;
        return sorts_before(a.re, b.re) || (!sorts_before(b.re, a.re) && sorts_before(a.im, b.im));
    } else {
        return a < b || (op_isnan(b) && !op_isnan(a));
    }
}

template <class T, bool DESCENDING, bool WITH_POSITIONS, int RUN> struct Sorter {
    static bool precedes(T a, T b) {
        return DESCENDING ? sorts_before(working(b), working(a)) : sorts_before(working(a), working(b));
    }

    // Each element goes to its rank in its run, which needs no array that is indexed at run time.
    static void sort_runs(const T* x, T* keys, i64* positions, i64 threads, i64 len, i64 runs) {
        FOR_EACH(i64, n, threads) {
            i64 row = n;
            const i64 start = take_digit(row, runs) * RUN, first = row * len + start;
            const int count = lesser<i64>(RUN, len - start);
            const Pack<T, RUN> run = load<RUN, false>(x + first, 1, count);
#pragma unroll
            for (int k = 0; k < RUN; k++) {
                if (k >= count) break;
                int rank = 0;
#pragma unroll
                for (int other = 0; other < RUN; other++) {
                    if (other < k) rank += !precedes(run.at[k], run.at[other]);
                    else if (other > k && other < count) rank += precedes(run.at[other], run.at[k]);
                }
                keys[first + rank] = run.at[k];
                if (WITH_POSITIONS) positions[first + rank] = start + k;
            }
        }
    }

    // Merges neighbouring stretches of `width`. A thread finds where its run starts in each of them
    // by the "merge path" of Odeh, Green, Mwassi, Shmueli and Birk.
    static void merge_stretches(
        const T* keys, const i64* positions, T* new_keys, i64* new_positions, i64 threads, i64 len, i64 runs, i64 width
    ) {
        FOR_EACH(i64, n, threads) {
            i64 row = n;
            const i64 start = take_digit(row, runs) * RUN, origin = row * len, done = start & (2 * width - 1);
            const i64 left = origin + start - done;
            const i64 right = lesser(left + width, origin + len), end = lesser(right + width, origin + len);
            i64 low = done - lesser(done, end - right), high = lesser(done, right - left);
            while (low < high) {
                const i64 middle = (low + high) / 2;
                if (precedes(keys[right + done - 1 - middle], keys[left + middle])) high = middle;
                else low = middle + 1;
            }
            i64 a = left + low, b = right + done - low;
            for (i64 to = origin + start; to < lesser(origin + start + RUN, end); to++) {
                const i64 from = a == right || (b < end && precedes(keys[b], keys[a])) ? b++ : a++;
                new_keys[to] = keys[from];
                if (WITH_POSITIONS) new_positions[to] = positions[from];
            }
        }
    }
};

// How many of `sorted` come before `needle`; if `RIGHT`, those equal to it do too.
template <bool RIGHT, class T> inline i64 count_before(const T* sorted, i64 len, Working<T> needle) {
    i64 low = 0, high = len;
    while (low < high) {
        const i64 middle = (low + high) / 2;
        const Working<T> item = working(sorted[middle]);
        if (RIGHT ? !sorts_before(needle, item) : sorts_before(item, needle)) low = middle + 1;
        else high = middle;
    }
    return low;
}

template <class T, bool RIGHT>
inline void search_sorted(const T* sorted, i64 len, const T* needles, i64* out, i64 count) {
    FOR_EACH(i64, n, count) out[n] = count_before<RIGHT>(sorted, len, working(needles[n]));
}
