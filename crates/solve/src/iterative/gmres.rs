//! Generalised minimal residuals. The preconditioner is on the right, so the residual is the true one.

use polyad_array::Array;
use polyad_core::{DType, Result};

use super::{Ending, Run};
use crate::vectors::{Basis, Number};

pub(super) fn iterate(run: &mut Run, mut x: Array, mut r: Array) -> Result<(Array, Ending)> {
    let steps = run.how.restart.min(x.size()).min(run.limit);
    let mut basis = Basis::new(steps, x.size(), x.dtype(), x.device())?;
    loop {
        let factors = cycle(run, &mut basis, steps, &r)?;
        if factors.is_empty() {
            return Ok((x, Ending::Breakdown(-10)));
        }
        let factors = Array::from(factors);
        let factors = if x.dtype().is_complex() { factors } else { factors.real()? };
        let step = basis.combination(&factors.astype(x.dtype())?.to_device(x.device())?)?;
        x = run.vectors.sum(&[(1.0, &x), (1.0, &run.preconditioned(&step)?)])?;
        r = run.residual_of(&x)?;
        run.report(&x)?;
        if let Some(ending) = run.ending() {
            return Ok((x, ending));
        }
    }
}

/// Builds a Krylov basis from the residual `r`, and gives the combination of it that leaves the least.
fn cycle(run: &mut Run, basis: &mut Basis, steps: usize, r: &Array) -> Result<Vec<Number>> {
    let (start, epsilon) = (run.residual, run.vectors.epsilon());
    let (mut w, mut size, mut right) = (r.clone(), start, vec![Number::from(start)]);
    // The columns of the triangle to which the rotations have reduced the Hessenberg matrix.
    let (mut columns, mut rotations) = (Vec::<Vec<Number>>::new(), Vec::<(Number, f64)>::new());
    for step in 0..steps {
        let v = run.vectors.sum(&[(1.0 / size, &w)])?;
        basis.set(step, &v)?;
        w = run.a.matvec(&run.preconditioned(&v)?)?;
        let mut column = vec![Number::ZERO; step + 1];
        let length = |column: &[Number]| column.iter().fold(0.0_f64, |sum, x| sum.hypot(x.norm()));
        for _ in 0..2 {
            let parts = basis.components(step + 1, &w)?;
            (w, size) = run.vectors.measured(&[(1.0, &w), (-1.0, &basis.combination(&parts)?)])?;
            let parts = parts.astype(DType::Complex128)?.to_vec::<Number>()?;
            column.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
            // One pass of Gram-Schmidt loses orthogonality as the square of the fall in the residual.
            if size > 0.01 * length(&column) && run.residual > epsilon.powf(0.25) * start {
                break;
            }
        }
        let is_exhausted = size <= epsilon * length(&column);
        for (row, &(cos, sin)) in rotations.iter().enumerate() {
            let (upper, lower) = (column[row], column[row + 1]);
            (column[row], column[row + 1]) =
                (cos.conj() * upper + sin * lower, cos * lower - sin * upper);
        }
        let pivot = column[step].norm().hypot(size);
        if !pivot.is_normal() || pivot <= epsilon * length(&column) {
            break;
        }
        let (cos, sin) = (column[step] / pivot, size / pivot);
        column[step] = pivot.into();
        right.push(-sin * right[step]);
        right[step] *= cos.conj();
        rotations.push((cos, sin));
        columns.push(column);
        run.count(right[step + 1].norm())?;
        if is_exhausted || run.ending().is_some() {
            break;
        }
    }
    right.truncate(columns.len());
    for (step, column) in columns.iter().enumerate().rev() {
        right[step] /= column[step];
        let known = right[step];
        right[..step].iter_mut().zip(column).for_each(|(x, entry)| *x -= entry * known);
    }
    Ok(right)
}
