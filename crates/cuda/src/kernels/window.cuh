// Windows that slide over packed arrays of `(batch, channels, space...)`. A team of threads makes
// one result, and its members share the kernel offsets.

template <class Index> struct Axis { Index len, output_len, kernel_len, dilation, stride, margin; };

template <class Index, int RANK> struct Windows {
    // Each is the product of that field over all the axes.
    Index len, output_len, kernel_len;
    Axis<Index> axes[RANK];

    // The offset in its channel that kernel offset `k` reads for `output`; -1 if that is padding.
    Index locate(Index output, Index k) const {
        Index offset = 0, scale = 1;
#pragma unroll
        for (int number = RANK - 1; number >= 0; number--) {
            const Axis<Index>& axis = axes[number];
            const Index start = take_digit(output, axis.output_len) * axis.stride - axis.margin;
            const Index at = start + take_digit(k, axis.kernel_len) * axis.dilation;
            if (at < 0 || at >= axis.len) return -1;
            offset += at * scale;
            scale *= axis.len;
        }
        return offset;
    }

    template <class Reducer, class T> void pool(const T* x, T* out, Index count, int team_size) const {
        const Team team(team_size, true);
        team.for_each_result(count, [&](Index n, bool is_idle) {
            Index channel = n;
            const Index output = take_digit(channel, output_len);
            auto state = Reducer::start();
            for (Index k = team.member; k < kernel_len && !is_idle; k += team_size) {
                const Index at = locate(output, k);
                if (at >= 0) Reducer::add(state, working(x[channel * len + at]), 0);
            }
            state = team.merged<Reducer>(state);
            if (!is_idle && team.member == 0) out[n] = convert<T>(state);
        });
    }

    // `filters` and `channels` count those in one group.
    template <class T>
    void correlate(
        const T* x, const T* weights, T* out, Index count, int team_size, Index groups, Index filters, Index channels
    ) const {
        const Team team(team_size, true);
        team.for_each_result(count, [&](Index n, bool is_idle) {
            Index group = is_idle ? 0 : n;
            const Index output = take_digit(group, output_len), filter = take_digit(group, filters);
            const T* const inputs = x + group * channels * len;
            const T* const own = weights + (group % groups * filters + filter) * channels * kernel_len;
            auto total = convert<Working<T>>(0);
            for (Index k = team.member; k < kernel_len && !is_idle; k += team_size) {
                const Index at = locate(output, k);
                for (Index channel = 0; channel < channels; channel++) {
                    const T item = at < 0 ? convert<T>(0) : inputs[channel * len + at];
                    total = op_add(total, op_multiply(working(item), working(own[channel * kernel_len + k])));
                }
            }
            total = team.merged<Sum<Working<T>, false>>(total);
            if (!is_idle && team.member == 0) out[n] = convert<T>(total);
        });
    }

    // Into `(batch, channels, kernel_len, output_len)`, which makes a correlation a matrix product.
    template <class T> void unfold(const T* x, T* out, Index count) const {
        FOR_EACH(Index, n, count) {
            Index channel = n;
            const Index output = take_digit(channel, output_len), k = take_digit(channel, kernel_len);
            const Index at = locate(output, k);
            out[n] = at < 0 ? convert<T>(0) : x[channel * len + at];
        }
    }
};
