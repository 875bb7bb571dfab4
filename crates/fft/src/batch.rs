//! Chooses the way to transform a block. Only its shape and the vector level may decide, or the
//! last bits would depend on the thread count.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;
use polyad_runtime::{Scratch, for_each_item, grain};
use polyad_simd::simd_level;

use crate::cache::{self, PlanKey};
use crate::float::{Float, width};
use crate::kind::{Extent, Kind};
use crate::lanes::{BatchedFft, LARGEST_RADIX, LanePlan, Lines, MAX_POINTS};
use crate::line::LinePlan;
use crate::memory::Buffers;
use crate::shape::{Error, Shape};

/// Beyond this many points, rows are faster one at a time than in a buffer that misses the cache.
const MAX_ROW_POINTS: usize = 1 << 12;

pub(crate) fn transform<T: Float>(
    kind: Kind,
    mut buffers: Buffers<'_, T>,
    shape: Shape,
    scale: T,
) -> Result<(), Error> {
    let Shape { outer, len, inner } = shape;
    let extents = kind.extents(len);
    let scalars = extents.map(|Extent { points, parts }| {
        let factors = [outer, inner, points, parts];
        if factors.contains(&0) {
            Some(0)
        } else {
            factors.into_iter().try_fold(1, usize::checked_mul)
        }
    });
    if len == 0 || scalars != [Some(buffers.input().len()), Some(buffers.output().len())] {
        return Err(Error::Shape(shape));
    }
    if outer == 0 || inner == 0 {
        return Ok(());
    }

    let key = PlanKey { kind, len, level: simd_level(), shares_lines: outer * inner < 4 };
    if let Some(lines) = grouping(kind, shape) {
        let plan = cache::plan::<LanePlan<T>>(key)?;
        return BatchedFft { plan: &plan, lines, buffers, scale }.run();
    }
    let plan = cache::plan::<LinePlan<T>>(key)?;
    if inner == 1 {
        return plan.run_all(buffers, scale);
    }
    through_rows(&plan, buffers, extents, inner, scale)
}

/// The grouping that keeps most lanes busy, unless lines are faster one at a time.
fn grouping<'a, T: Float>(kind: Kind, Shape { outer, len, inner }: Shape) -> Option<Lines<'a, T>> {
    let (points, width) = (kind.core_len(len), width::<T>());
    let busy = |lines: usize| lines as f64 / lines.next_multiple_of(width) as f64;
    let in_rows = if points * inner <= MAX_ROW_POINTS { busy(outer) } else { 0.0 };
    if inner == 1 {
        // Rows must be transposed on the way in and out, so the gain has to be clear.
        let has_enough = in_rows >= 0.75 && (outer >= 2 * width || points <= 128);
        return (has_enough && lanes_beat_library(kind, points, width))
            .then_some(Lines::Rows { outer, inner });
    }
    let in_columns = if points <= MAX_POINTS { busy(inner) } else { 0.0 };
    if in_columns >= 0.25 && in_columns >= 0.75 * in_rows {
        Some(Lines::Columns { outer, inner })
    } else {
        (in_rows >= 0.25).then_some(Lines::Rows { outer, inner })
    }
}

/// rustfft is fastest when the length's only factors are 2 and 3, and as fast as `lanes` for large
/// primes. It needs an extra pass for real lines.
fn lanes_beat_library(kind: Kind, points: usize, width: usize) -> bool {
    let is_real = !matches!(kind, Kind::Complex(_));
    if has_factors_up_to(3, points) {
        is_real && points <= 512 && width >= 8
    } else {
        is_real || has_factors_up_to(LARGEST_RADIX, points)
    }
}

fn has_factors_up_to(largest: usize, len: usize) -> bool {
    let mut rest = len >> len.trailing_zeros();
    for factor in (3..=largest.min(rest)).step_by(2) {
        while rest.is_multiple_of(factor) {
            rest /= factor;
        }
    }
    rest == 1
}

/// Copies columns into rows, transforms those, and copies them back.
fn through_rows<T: Float>(
    plan: &LinePlan<T>,
    buffers: Buffers<'_, T>,
    extents @ [from, to]: [Extent; 2],
    inner: usize,
    scale: T,
) -> Result<(), Error> {
    let transpose_points = |input: &[T], output: &mut [T], parts, rows| match parts {
        1 => transpose(input, output, rows),
        _ => transpose::<Complex<T>>(cast_slice(input), cast_slice_mut(output), rows),
    };
    let scalars = extents.map(|extent| extent.scalars() * inner);
    let mut memory = Scratch::new(scalars[0] + scalars[1])?;
    let (rows, spectra) = memory.split_at_mut(scalars[0]);
    buffers.chunks(scalars).try_for_each(|mut matrix| {
        transpose_points(matrix.input(), rows, from.parts, from.points);
        plan.run_all(Buffers::OutOfPlace(rows, spectra), scale)?;
        transpose_points(spectra, matrix.output(), to.parts, inner);
        Ok(())
    })
}

/// Transposes a matrix of `rows`, in tiles that stay in cache.
fn transpose<T: Pod + Send + Sync>(input: &[T], output: &mut [T], rows: usize) {
    const TILE: usize = 8;
    const ELEMENT_COST: usize = 6;
    let columns = input.len() / rows;
    let band_width = grain(ELEMENT_COST * rows).next_multiple_of(TILE);
    for_each_item(output.chunks_mut(band_width * rows).enumerate(), |(index, band)| {
        for (tile, sources) in input.chunks(TILE * columns).enumerate() {
            for (column, line) in (index * band_width..).zip(band.chunks_exact_mut(rows)) {
                let targets = line[tile * TILE..].iter_mut();
                targets
                    .zip(sources[column..].iter().step_by(columns))
                    .for_each(|(to, from)| *to = *from);
            }
        }
    });
}
