// Running totals along the middle axis of a packed array of `(outer, len, inner)`. That axis is cut
// into `chunks` of `chunk_len`, and a thread takes one chunk of one row.

struct Chunk {
    i64 number, first, count;

    Chunk(i64 thread, i64 len, i64 inner, i64 chunks, i64 chunk_len) {
        const i64 column = take_digit(thread, inner);
        number = take_digit(thread, chunks);
        first = (thread * len + number * chunk_len) * inner + column;
        count = lesser(chunk_len, len - number * chunk_len);
    }
};

// `totals` has the shape `(outer, chunks, inner)`.
template <class Reducer, class T>
inline void total_chunks(const T* x, Working<T>* totals, i64 threads, i64 len, i64 inner, i64 chunks, i64 chunk_len) {
    FOR_EACH(i64, n, threads) {
        const Chunk chunk(n, len, inner, chunks, chunk_len);
        Working<T> total = working(x[chunk.first]);
        for (i64 k = 1; k < chunk.count; k++) total = Reducer::merge(total, working(x[chunk.first + k * inner]));
        totals[n] = total;
    }
}

// By now `totals` are running totals themselves. `out` may be `x`.
template <class Reducer, class T>
inline void scan_chunks(
    const T* x, T* out, const Working<T>* totals, i64 threads, i64 len, i64 inner, i64 chunks, i64 chunk_len
) {
    FOR_EACH(i64, n, threads) {
        const Chunk chunk(n, len, inner, chunks, chunk_len);
        Working<T> running = working(x[chunk.first]);
        if (chunk.number > 0) running = Reducer::merge(totals[n - inner], running);
        out[chunk.first] = convert<T>(running);
        for (i64 k = 1; k < chunk.count; k++) {
            running = Reducer::merge(running, working(x[chunk.first + k * inner]));
            out[chunk.first + k * inner] = convert<T>(running);
        }
    }
}
