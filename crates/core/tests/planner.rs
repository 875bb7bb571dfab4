//! The planner's loops and tiles, against a plain list of every element's offsets.

use polyad_core::planner::{
    ColumnCut, Extent, Loop, MapCosts, Reduction, ReductionCosts, Tiling, merge, plan,
};

type Axes = Vec<Loop<[isize; 2]>>;

/// The oracle: both arrays' offsets at each index, in C order.
fn offsets(axes: &[Loop<[isize; 2]>]) -> Vec<[isize; 2]> {
    let Some((&(len, [a, b]), inner)) = axes.split_first() else { return vec![[0, 0]] };
    let inner = offsets(inner);
    (0..len as isize).flat_map(|i| inner.iter().map(move |[x, y]| [x + i * a, y + i * b])).collect()
}

fn sorted(mut offsets: Vec<[isize; 2]>) -> Vec<[isize; 2]> {
    offsets.sort_unstable();
    offsets
}

/// Seeded shapes of up to four axes, with two arrays that are permuted, stepped, reversed or broadcast.
fn samples() -> impl Iterator<Item = Axes> {
    let mut state = 1_u64;
    let mut below = move |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let sample = move |_| {
        let mut axes: Axes =
            (0..below(5)).map(|_| ([1, 2, 3, 5, 33, 70][below(6)], [0; 2])).collect();
        for array in 0..2 {
            let (mut waiting, mut packed) = (Vec::from_iter(0..axes.len()), 1);
            while !waiting.is_empty() {
                let next = if below(3) == 0 { below(waiting.len()) } else { waiting.len() - 1 };
                let (len, strides) = &mut axes[waiting.remove(next)];
                strides[array] = packed * [1, 1, 1, 1, 2, -1, 0][below(7)];
                packed = packed.max(strides[array].abs() * *len as isize);
            }
        }
        axes
    };
    (0..600).map(sample).filter(|axes| axes.iter().map(|axis| axis.0).product::<usize>() < 8000)
}

/// The offsets that the tiles reach, when they are taken in ranges of `chunk` as threads take them.
fn tiled_offsets(tiling: &Tiling<2>, chunk: usize) -> Vec<[isize; 2]> {
    let ranges = (0..tiling.count).step_by(chunk).map(|at| at..tiling.count.min(at + chunk));
    let mut all = Vec::new();
    for tile in ranges.flat_map(|range| tiling.tiles(range)) {
        let Extent { rows, columns } = tile.extent;
        assert!(rows <= tiling.extent.rows && columns <= tiling.extent.columns);
        let within = offsets(&[(rows, tiling.row_strides), (columns, tiling.column_strides)]);
        all.extend(within.iter().map(|[a, b]| [a + tile.offsets[0], b + tile.offsets[1]]));
    }
    all
}

fn costs(cut: ColumnCut) -> MapCosts {
    MapCosts {
        size: 32,
        fewest_rows: 2,
        smallest_size: 8,
        cut,
        transposed: Extent { rows: 8, columns: 8 },
        far_stride: 3,
        near_strides: -1..=1,
        shortest_transposed: 3,
    }
}

#[test]
fn merging_keeps_the_order_and_leaves_nothing_to_merge() {
    for axes in samples() {
        let loops = merge(axes.clone());
        assert_eq!(offsets(&loops), offsets(&axes), "{axes:?}");
        assert!(loops.iter().all(|&(len, _)| len > 1), "{axes:?}");
        for pair in loops.windows(2) {
            assert_ne!(offsets(pair), offsets(&[(pair[0].0 * pair[1].0, pair[1].1)]), "{axes:?}");
        }
    }
}

#[test]
fn a_plan_visits_every_element_in_the_order_of_its_lead() {
    for axes in samples() {
        assert_eq!(offsets(&plan(axes.iter().copied(), None)), offsets(&axes), "{axes:?}");
        for lead in 0..2 {
            let loops = plan(axes.iter().copied(), Some(lead));
            assert_eq!(sorted(offsets(&loops)), sorted(offsets(&axes)), "{axes:?}");
            let moving =
                loops.iter().map(|(_, strides)| strides[lead].abs()).skip_while(|&s| s == 0);
            assert!(
                moving.clone().all(|s| s > 0) && moving.is_sorted_by(|a, b| a >= b),
                "{axes:?}"
            );
        }
    }
}

#[test]
fn tiles_cover_each_element_once_however_threads_share_them() {
    for axes in samples() {
        let (loops, want) = (plan(axes.iter().copied(), Some(0)), sorted(offsets(&axes)));
        for cut in [ColumnCut::Fixed(4), ColumnCut::Even(4), ColumnCut::Never] {
            let tiling = Tiling::new(&loops, costs(cut).tile(&loops));
            let in_one_range = tiled_offsets(&tiling, tiling.count);
            assert_eq!(tiled_offsets(&tiling, 3), in_one_range, "{axes:?}, {cut:?}");
            assert_eq!(sorted(in_one_range), want, "{axes:?}, {cut:?}");
        }
    }
}

#[test]
fn the_costs_decide_the_tile() {
    let (fixed, even) = (ColumnCut::Fixed(4), ColumnCut::Even(4));
    // The loop that the rows follow, and the rows and columns.
    let table: [(&str, Axes, _, _); 9] = [
        ("fixed cut", vec![(70, [1, 1])], fixed, (None, 1, 32)),
        ("even cut", vec![(70, [1, 1])], even, (None, 1, 36)),
        ("no cut", vec![(70, [1, 1])], ColumnCut::Never, (None, 1, 70)),
        ("short rows", vec![(70, [5, 0]), (5, [1, 1])], fixed, (Some(0), 6, 5)),
        ("tiny tile", vec![(70, [4, 0]), (2, [2, 4]), (2, [1, 1])], fixed, (Some(0), 16, 2)),
        ("transposed", vec![(9, [630, 1]), (9, [70, 9]), (70, [1, 81])], fixed, (Some(0), 8, 8)),
        ("not near", vec![(70, [70, 2]), (70, [1, 140])], fixed, (Some(0), 1, 32)),
        ("not far", vec![(70, [70, 1]), (70, [1, 2])], fixed, (Some(0), 1, 32)),
        ("too short", vec![(2, [70, 1]), (70, [1, 4])], fixed, (Some(0), 1, 32)),
    ];
    for (name, loops, cut, want) in table {
        let shape = costs(cut).tile(&loops);
        let Extent { rows, columns } = Tiling::new(&loops, shape).extent;
        assert_eq!((shape.row_loop, rows, columns), want, "{name}");
    }
}

#[test]
fn a_reduction_covers_each_row_and_each_value_once() {
    for (number, axes) in samples().enumerate() {
        let parts = <[_; 2]>::from(axes.split_at(number % (axes.len() + 1)));
        let [kept, reduced] = parts.map(|part| plan(part.iter().copied(), Some(0)));
        for (short, is_staged) in [(0, false), (8, false), (8, true)] {
            let reduction = Reduction::new(&kept, &reduced, Some(0), short);
            let costs = ReductionCosts { size: 64, most_rows: 32, longest_sequence: 8, is_staged };
            let shapes = reduction.tiles(costs);
            let tilings = [Tiling::new(&kept, shapes[0]), Tiling::new(&reduced, shapes[1])];
            for (tiling, part) in tilings.iter().zip(parts) {
                assert_eq!(sorted(tiled_offsets(tiling, 3)), sorted(offsets(part)), "{axes:?}");
            }
            let [rows, len] = tilings.map(|tiling| tiling.extent.columns);
            assert!(rows <= 32 && len <= if reduction.is_along { 64 } else { 8 }, "{axes:?}");
        }
    }
}

#[test]
fn a_reduction_follows_memory_unless_its_runs_are_short() {
    let table = [
        ("long rows", (70, [70]), (70, [1]), 8, (true, 1)),
        ("short rows", (70, [3]), (3, [1]), 8, (false, 3)),
        ("short rows, without vectors", (70, [3]), (3, [1]), 0, (true, 1)),
        ("many columns", (70, [1]), (70, [70]), 8, (false, 1)),
        ("few columns", (3, [1]), (70, [3]), 8, (true, 3)),
        ("few columns, without vectors", (3, [1]), (70, [3]), 0, (false, 1)),
        ("repeated values", (70, [1]), (70, [0]), 8, (false, 1)),
    ];
    for (name, kept, reduced, short, want) in table {
        let reduction = Reduction::new(&[kept], &[reduced], Some(0), short);
        assert_eq!((reduction.is_along, reduction.stride), want, "{name}");
    }
}
