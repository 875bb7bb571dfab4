//! Joining the solutions for two halves of a band.
//!
//! In the basis of the halves' vectors, the whole is a diagonal matrix with one more row `z` (for
//! singular values), or a diagonal matrix plus `zᵀ z` (for eigenvalues). Entries of `z` that are or
//! can be made negligible leave their value and vectors as they are, which is called deflation. The
//! other values are the roots of a secular equation.

use polyad_runtime::{cost_of_cycles, threads_for, try_for_each_item};

use super::secular::{Equation, Solution, VectorSide};
use crate::base::kernels::Rotation;
use crate::base::{Matrix, Real, RowsMut, batch, product};
use crate::error::Outcome;

/// What counts as negligible, in rounding errors of the largest entry.
const TOLERANCE: f64 = 2.0;

/// The vectors of one part: whole, or only their first and last entries, or none.
pub struct Basis<'a, R> {
    pub rows: RowsMut<'a, R>,
    pub is_whole: bool,
}

impl<R: Real> Basis<'_, R> {
    /// The first column of the second half.
    fn seam(&self, half: usize) -> usize {
        if self.is_whole { half } else { 1 }
    }

    /// The entry of a vector that lies next to the other half.
    fn take_inner_end(&mut self, row: usize, half: usize) -> f64 {
        let is_first = row < half;
        if self.is_whole {
            return self.rows[(row, half - usize::from(is_first))].widen();
        }
        // That entry lies inside the joined vector, whose own end on that side is zero.
        std::mem::replace(&mut self.rows[(row, usize::from(is_first))], R::ZERO).widen()
    }
}

/// Where a vector is not zero. Rows are grouped in this order, so that products skip the zeros.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Support {
    First,
    Both,
    Second,
}

#[derive(Clone, Copy)]
struct Pole {
    row: usize,
    value: f64,
    weight: f64,
    support: Support,
}

impl Pole {
    fn new(row: usize, half: usize, value: f64, weight: f64) -> Self {
        Self {
            row,
            value,
            weight,
            support: if row < half { Support::First } else { Support::Second },
        }
    }
}

/// Merges the eigenvalues `d`, of which the first `half` are those of the first half. `link` is the
/// entry that was cut between the halves.
pub fn merge_tridiagonal<R: Real>(
    d: &mut [f64],
    half: usize,
    link: f64,
    mut basis: Basis<R>,
) -> Outcome {
    let largest = d.iter().fold(link.abs(), |size, x| size.max(x.abs()));
    let scale = largest.max(f64::MIN_POSITIVE).unit_scale();
    let root = (link.abs() * scale).sqrt();
    let mut poles: Vec<_> = (0..d.len())
        .map(|row| {
            let factor = if row < half { root } else { root.copysign(link) };
            Pole::new(row, half, d[row] * scale, factor * basis.take_inner_end(row, half))
        })
        .collect();
    sort_by_value(&mut poles);

    let tolerance = TOLERANCE * R::EPSILON.widen() * largest * scale;
    let mut merge = Merge::with_capacity(d.len());
    for pole in poles {
        // Dropping a weight changes the matrix by that weight times the length of `z`.
        if pole.weight.abs() * root * std::f64::consts::SQRT_2 <= tolerance {
            merge.deflated.push(pole);
        } else if let Some((rotation, rows)) = merge.admit(pole, tolerance) {
            rotation.apply(&mut basis.rows, rows);
        }
    }
    let solution = merge.solve(false)?;
    merge.combine(&mut basis, half, &solution, VectorSide::Right)?;
    merge.write_values(d, &solution, scale);
    Ok(())
}

/// Merges the singular values `d`. The row that joins the halves holds `d[half - 1]` and `link`.
pub fn merge_bidiagonal<R: Real>(
    d: &mut [f64],
    half: usize,
    link: f64,
    mut u: Basis<R>,
    mut v: Basis<R>,
) -> Outcome {
    let (n, joint) = (d.len(), half - 1);
    let largest = d.iter().fold(link.abs(), |size, x| size.max(x.abs()));
    let scale = largest.max(f64::MIN_POSITIVE).unit_scale();
    let mut poles: Vec<_> = (0..v.rows.height())
        .map(|row| {
            let factor = scale * if row < half { d[joint] } else { link };
            let value = if row == joint || row == n { 0.0 } else { d[row] * scale };
            Pole::new(row, half, value, factor * v.take_inner_end(row, half))
        })
        .collect();

    // The null vectors of the halves give one pole at zero, and perhaps the null vector of the
    // whole.
    let second_null = poles.pop_if(|pole| pole.row == n);
    let mut zero = Pole { support: Support::Both, ..poles.remove(joint) };
    let mut absorb = |pole: &Pole, v: &mut Basis<R>| {
        let rotation;
        (rotation, zero.weight) = Rotation::zeroing(zero.weight, pole.weight);
        rotation.apply(&mut v.rows, [joint, pole.row]);
        rotation.cos
    };
    if let Some(pole) = second_null {
        absorb(&pole, &mut v);
    }
    sort_by_value(&mut poles);

    let tolerance = TOLERANCE * R::EPSILON.widen() * largest * scale;
    let mut merge = Merge::with_capacity(n);
    for mut pole in poles {
        if pole.weight.abs() <= tolerance {
            merge.deflated.push(pole);
        } else if pole.value <= tolerance {
            pole.value *= absorb(&pole, &mut v);
            merge.deflated.push(pole);
        } else if let Some((rotation, rows)) = merge.admit(pole, tolerance) {
            rotation.apply(&mut u.rows, rows);
            rotation.apply(&mut v.rows, rows);
        }
    }
    if largest == 0.0 {
        return Ok(());
    }
    // The pole at zero stays in the equation, so it must have some weight.
    zero.weight = zero.weight.abs().max(f64::EPSILON * f64::EPSILON).copysign(zero.weight);
    merge.kept.insert(0, zero);

    let solution = merge.solve(true)?;
    merge.combine(&mut u, half, &solution, VectorSide::Left)?;
    merge.combine(&mut v, half, &solution, VectorSide::Right)?;
    merge.write_values(d, &solution, scale);
    Ok(())
}

struct Merge {
    /// In ascending order until [`Self::solve`] groups them by support.
    kept: Vec<Pole>,
    deflated: Vec<Pole>,
}

impl Merge {
    fn with_capacity(len: usize) -> Self {
        Self { kept: Vec::with_capacity(len), deflated: Vec::with_capacity(len) }
    }

    /// Keeps the next pole. If it is close enough to the last, it takes all of that one's weight,
    /// and the caller must rotate their vectors.
    fn admit(&mut self, mut pole: Pole, tolerance: f64) -> Option<(Rotation, [usize; 2])> {
        let is_close = |last: &mut Pole| {
            let (gap, [x, y]) = (pole.value - last.value, [pole.weight, last.weight]);
            (gap * x * y).abs() <= tolerance * (x * x + y * y)
        };
        let rotated = self.kept.pop_if(is_close).map(|last| {
            let rotation;
            (rotation, pole.weight) = Rotation::zeroing(pole.weight, last.weight);
            let moved = (pole.value - last.value) * rotation.sin * rotation.sin;
            self.deflated.push(Pole { value: last.value + moved, ..last });
            pole.value = (pole.value - moved).max(last.value);
            if pole.support != last.support {
                pole.support = Support::Both;
            }
            (rotation, [pole.row, last.row])
        });
        self.kept.push(pole);
        rotated
    }

    fn solve(&mut self, is_squared: bool) -> Outcome<Solution> {
        let ranks = ranks_by_support(&self.kept);
        self.kept = ranks.iter().map(|&rank| self.kept[rank]).collect();
        let terms = self.kept.iter().map(|pole| (pole.value, pole.weight));
        Equation::new(terms, &ranks, is_squared)?.solve()
    }

    /// Replaces the vectors by the new ones, followed by the deflated ones.
    fn combine<R: Real>(
        &self,
        basis: &mut Basis<R>,
        half: usize,
        solution: &Solution,
        kind: VectorSide,
    ) -> Outcome {
        let (count, width) = (self.kept.len(), basis.rows.width());
        if width == 0 {
            return Ok(());
        }
        let seam = basis.seam(half);
        let mut old = Matrix::new(count + self.deflated.len(), width)?;
        for (index, pole) in self.kept.iter().chain(&self.deflated).enumerate() {
            let cols = match pole.support {
                Support::First if index < count => 0..seam,
                Support::Second if index < count => seam..width,
                _ => 0..width,
            };
            old.view_mut().row(index)[cols.clone()]
                .copy_from_slice(&basis.rows.row(pole.row)[cols]);
        }
        let old = old.view();
        (count..old.height()).for_each(|row| basis.rows.row(row).copy_from_slice(old.row(row)));

        let first = 0..self.kept.partition_point(|pole| pole.support < Support::Second);
        let second = self.kept.partition_point(|pole| pole.support < Support::Both)..count;
        let threads = threads_for(cost_of_cycles(count * count * (32 + width) / 16));
        let bands = basis.rows.block(..count, ..).bands(batch::part_len(count, threads, 1));
        try_for_each_item(bands, &|(start, mut band)| {
            let mut mixing = Matrix::new(band.height(), count)?;
            solution.vectors(kind, start, mixing.view_mut())?;
            for (terms, cols) in [(first.clone(), 0..seam), (second.clone(), seam..width)] {
                let (mixing, old) =
                    (mixing.view().block(.., terms.clone()), old.block(terms, cols.clone()));
                product::multiply(band.block(.., cols), mixing, old)?;
            }
            Ok(())
        })
    }

    fn write_values(&self, d: &mut [f64], solution: &Solution, scale: f64) {
        let values = solution.roots().chain(self.deflated.iter().map(|pole| pole.value));
        d.iter_mut().zip(values).for_each(|(to, value)| *to = value / scale);
    }
}

// These sorts are not in generic functions, where each would be compiled again for each type.

fn sort_by_value(poles: &mut [Pole]) {
    poles.sort_by(|x, y| x.value.total_cmp(&y.value));
}

fn ranks_by_support(poles: &[Pole]) -> Vec<usize> {
    let mut ranks = Vec::from_iter(0..poles.len());
    ranks.sort_by_key(|&rank| poles[rank].support);
    ranks
}
