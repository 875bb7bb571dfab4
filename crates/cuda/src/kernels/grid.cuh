// A kernel's arguments, its threads, and their way to memory.

// One argument. It becomes whatever integer or pointer is asked for.
struct Word {
    u64 bits;

    template <class T> operator T() const { return T(bits); }

    template <class T> operator T*() const {
        T* const pointer = reinterpret_cast<T*>(bits);
        __builtin_assume(__isGlobal(pointer));
        return pointer;
    }
};

template <int COUNT> struct Words { Word at[COUNT]; };

template <class T> inline T from_words(Word low, Word high = {}) {
    return bit_cast<T>(Words<2>{{low, high}});
}

// Shares the numbers below `count` among the threads of the grid.
#define FOR_EACH(Index, n, count) \
    for (Index n = Index(blockIdx.x) * BLOCK + threadIdx.x; n < Index(count); n += Index(gridDim.x) * BLOCK)

template <class T> inline T lesser(T a, T b) { return a < b ? a : b; }

// Removes the last digit of a number in a mixed radix. Unsigned division is the quicker.
template <class Index> inline Index take_digit(Index& number, Wrapping<Index> radix) {
    const Wrapping<Index> whole = number, rest = whole / radix;
    number = rest;
    return whole - rest * radix;
}

// Neighbouring elements that one thread handles. If `ALIGNED`, one instruction moves them all.
template <class T, int WIDTH> struct Pack { T at[WIDTH]; };
template <class T, int WIDTH> struct alignas(sizeof(T) * WIDTH) AlignedPack { Pack<T, WIDTH> pack; };

// Past `count` the last element repeats.
template <int WIDTH, bool ALIGNED, class T, class Index>
inline Pack<T, WIDTH> load(const T* first, Index step, int count) {
    if constexpr (ALIGNED) {
        if (count == WIDTH) {
            const AlignedPack<T, WIDTH> whole = *reinterpret_cast<const AlignedPack<T, WIDTH>*>(first);
            return whole.pack;
        }
    }
    Pack<T, WIDTH> pack;
#pragma unroll
    for (int k = 0; k < WIDTH; k++) pack.at[k] = first[lesser(k, count - 1) * step];
    return pack;
}

template <int WIDTH, bool ALIGNED, class T, class Index>
inline void store(T* first, Index step, int count, const Pack<T, WIDTH>& pack) {
    if constexpr (ALIGNED) {
        if (count == WIDTH) {
            *reinterpret_cast<AlignedPack<T, WIDTH>*>(first) = AlignedPack<T, WIDTH>{pack};
            return;
        }
    }
#pragma unroll
    for (int k = 0; k < WIDTH; k++) {
        if (k < count) first[k * step] = pack.at[k];
    }
}

// The threads of a block that work on one result: `size` of them, a power of two, `step` apart.
struct Team {
    int size, step, member, number;

    Team(int size, bool are_neighbours)
        : size(size),
          step(are_neighbours ? 1 : BLOCK / size),
          member(threadIdx.x / step % size),
          number(are_neighbours ? threadIdx.x / size : threadIdx.x % step) {}

    // Shares the results below `count` among the teams of the grid. The whole block makes each
    // call, so that `work` may use barriers; it is told if this team's result is past the end.
    template <class Index, class Work> void for_each_result(Index count, Work work) const {
        const Index teams = BLOCK / size;
        for (Index first = Index(blockIdx.x) * teams; first < count; first += Index(gridDim.x) * teams) {
            work(first + number, first + number >= count);
        }
    }

    // Gives each member the merger of all their states. The whole block must call it together.
    template <class Reducer> typename Reducer::State merged(typename Reducer::State own) const {
        __shared__ typename Reducer::State states[BLOCK];
        if (size == 1) return own;
        states[threadIdx.x] = own;
        __syncthreads();
        for (int half = size / 2; half > 0; half /= 2) {
            if (member < half) {
                states[threadIdx.x] = own = Reducer::merge(own, states[threadIdx.x + half * step]);
            }
            __syncthreads();
        }
        own = states[threadIdx.x - member * step];
        __syncthreads();
        return own;
    }
};
