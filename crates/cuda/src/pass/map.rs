//! The kernel of a pass without folds: each thread takes a few neighbouring indices.

use polyad_core::planner::{ColumnCut, Extent, MapCosts, TileShape};
use polyad_core::{AxisSet, Result};

use super::Pass;
use super::body::Body;
use super::loops::{Digit, count, digits, print_indices};
use crate::Gpu;
use crate::source::{KernelSource, index_type, line};

/// # Safety
/// A1.
pub(super) unsafe fn run(pass: &Pass, gpu: &Gpu) -> Result<()> {
    let stores = || pass.outputs.iter().filter_map(|output| output.access);
    let loops = pass.loops(AxisSet::all(pass.rank()), stores().next());
    let (width, inner) = (pass.width(&loops, stores()), loops.len() - 1);
    let mut digits = digits(&loops, 0, width);
    let TileShape { row_loop, extent, .. } = costs(width).tile(&loops);
    let rows = row_loop.filter(|_| extent.rows > 1);
    if let Some(rows) = rows {
        for (number, radix) in [(rows, extent.rows), (inner, extent.columns / width)] {
            let whole = digits[number];
            digits[number] =
                Digit { radix: whole.radix.div_ceil(radix), scale: whole.scale * radix, ..whole };
            digits.push(Digit { radix, ..whole });
        }
    }

    let (mut source, threads) = (KernelSource::default(), count(&digits));
    let total = source.word(&threads);
    line!(source, "using Index = {};", index_type(pass.reach().max(threads * width)));
    line!(source, "FOR_EACH(Index, n, {total}) {{\nIndex rest = n;");
    print_indices(&mut source, &digits);
    for number in rows.into_iter().flat_map(|rows| [rows, inner]) {
        let len = source.word(&loops[number].0);
        line!(source, "if (i{number} >= Index({len})) continue;");
    }
    Body { pass, loops: &loops, width, outputs: &pass.outputs, folds: &[] }.print(&mut source);
    line!(source, "}}");
    // SAFETY: A1.
    unsafe { gpu.launch(&source, threads) }
}

/// A thread takes `width` elements of one row. In a transpose, a warp takes a tile in which reads
/// and writes both use whole sectors of 32 bytes.
fn costs(width: usize) -> MapCosts {
    MapCosts {
        size: width,
        fewest_rows: usize::MAX,
        smallest_size: 0,
        cut: ColumnCut::Fixed(width),
        transposed: Extent { rows: 8, columns: 4 * width },
        far_stride: 32,
        near_strides: -1..=1,
        shortest_transposed: 32,
    }
}
