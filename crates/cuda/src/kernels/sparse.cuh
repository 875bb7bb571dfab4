// Matrices in compressed rows, beside packed dense ones of `width` columns. A kernel follows no
// index that is out of range, and sets `is_malformed` instead.

template <class I> inline void expand_pointers(const I* pointers, i64 rows, I* out, i64 len) {
    FOR_EACH(i64, n, len) out[n] = count_before<true>(pointers + 1, rows - 1, I(n));
}

template <class I> inline void compress_rows(const I* rows, i64 len, I* out, i64 pointers) {
    FOR_EACH(i64, n, pointers) out[n] = count_before<false>(rows, len, I(n));
}

// A team makes one result, from one row and one dense column. For a long row, the whole block is
// the team. If `TRANSPOSED`, `out` starts as zeros.
template <class I, class T, bool TRANSPOSED>
inline void multiply_rows(
    const I* pointers, const I* indices, const T* values, const T* x, T* out, Bool* is_malformed,
    i64 rows, i64 columns, i64 len, i64 width, int team_size
) {
    const auto multiply = [&](const Team& team, i64 result, bool is_idle) {
        i64 row = result;
        const i64 column = take_digit(row, width);
        i64 start = is_idle ? 0 : pointers[row], end = is_idle ? 0 : pointers[row + 1];
        if (start < 0 || start > end || end > len) {
            *is_malformed = {1};
            start = end = 0;
        }
        T total = convert<T>(0);
        for (i64 entry = start + team.member; entry < end; entry += team.size) {
            const i64 index = indices[entry];
            if (index < 0 || index >= columns) *is_malformed = {1};
            else if constexpr (TRANSPOSED) add_to(out, index * width + column, op_multiply(values[entry], x[result]));
            else total = op_add(total, op_multiply(values[entry], x[index * width + column]));
        }
        if constexpr (!TRANSPOSED) {
            total = team.merged<Sum<T, false>>(total);
            if (!is_idle && team.member == 0) out[result] = total;
        }
    };
    constexpr u64 LONG_ROW = 4 * BLOCK;
    __shared__ bool are_long[BLOCK];
    const Team team(team_size, true), block(BLOCK, true);
    team.for_each_result(rows * width, [&](i64 result, bool is_idle) {
        const bool is_long = !is_idle && u64(pointers[result / width + 1]) - u64(pointers[result / width]) > LONG_ROW;
        multiply(team, result, is_idle || is_long);
        if (team.member == 0) are_long[team.number] = is_long;
        if (!__syncthreads_or(is_long)) return;
        for (int other = 0; other < BLOCK / team_size; other++) {
            if (are_long[other]) multiply(block, result - team.number + other, false);
        }
        __syncthreads();
    });
}

// The elements of `a @ b.T` at these rows and columns.
template <class I, class T>
inline void sample_product(
    const I* rows, const I* columns, const T* a, const T* b, T* out, Bool* is_malformed,
    i64 len, i64 a_rows, i64 b_rows, i64 width
) {
    FOR_EACH(i64, n, len) {
        const i64 row = rows[n], column = columns[n];
        T total = convert<T>(0);
        if (row < 0 || row >= a_rows || column < 0 || column >= b_rows) *is_malformed = {1};
        else for (i64 k = 0; k < width; k++) total = op_add(total, op_multiply(a[row * width + k], b[column * width + k]));
        out[n] = total;
    }
}
