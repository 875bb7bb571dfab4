//! Minimal residuals by Lanczos's recurrence, whose tridiagonal matrix is reduced by rotations as it grows.

use polyad_array::Array;
use polyad_core::{Result, bail};

use super::{Ending, Run};
use crate::vectors::dot;

/// A Lanczos vector before it is normalised, its preconditioned form, and its norm in their product.
struct Direction {
    r: Array,
    z: Array,
    beta: f64,
}

impl Direction {
    fn new(run: &Run, (r, size): (Array, f64)) -> Result<Self> {
        let z = run.preconditioned(&r)?;
        let square = if run.preconditioner.is_some() { dot(&r, &z)?.re } else { size * size };
        if square < 0.0 {
            bail!(Value, "minres", "the preconditioner is not positive definite"; "use `gmres`");
        }
        Ok(Self { r, z, beta: square.sqrt() })
    }
}

pub(super) fn iterate(run: &mut Run, mut x: Array, r: Array) -> Result<(Array, Ending)> {
    let (mut now, epsilon) = (Direction::new(run, (r, run.residual))?, run.vectors.epsilon());
    let (mut last, mut steps) =
        ((now.r.clone(), f64::INFINITY), [x.zeros_like()?, x.zeros_like()?]);
    // The last rotation, what it left above the diagonal of the next column, and the residual's norm.
    let ([mut cos, mut sin], [mut near, mut far], mut residual) = ([-1.0, 0.0], [0.0; 2], now.beta);
    let (rtol, mut frobenius) = (run.how.rtol.max(epsilon), 0.0_f64);
    loop {
        let (product, beta) = (run.a.matvec(&now.z)?, now.beta);
        let alpha = dot(&now.z, &product)?.re / (beta * beta);
        let terms = [(1.0 / beta, &product), (-alpha / beta, &now.r), (-beta / last.1, &last.0)];
        let next = Direction::new(run, run.vectors.measured(&terms)?)?;
        frobenius = frobenius.hypot(alpha).hypot(next.beta).hypot(if run.iterations > 0 {
            beta
        } else {
            0.0
        });

        let (delta, diagonal, above) = (cos * near + sin * alpha, sin * near - cos * alpha, far);
        (near, far) = (-cos * next.beta, sin * next.beta);
        if !frobenius.is_finite() {
            return Ok((x, Ending::Breakdown(-10)));
        }
        // The matrix sends the residual to zero, so `x` is a least-squares solution.
        if diagonal.hypot(near) <= rtol * frobenius {
            return Ok((x, Ending::Converged));
        }
        let gamma = diagonal.hypot(next.beta);
        (cos, sin) = (diagonal / gamma, next.beta / gamma);
        let terms = [
            (1.0 / (beta * gamma), &now.z),
            (-above / gamma, &steps[0]),
            (-delta / gamma, &steps[1]),
        ];
        steps = [steps[1].clone(), run.vectors.sum(&terms)?];
        let size;
        (x, size) = run.vectors.measured(&[(1.0, &x), (cos * residual, &steps[1])])?;
        residual *= sin;
        run.count(residual)?;
        run.report(&x)?;
        run.tolerance = (rtol * frobenius * size).max(run.how.atol / run.scale);
        if let Some(ending) = run.ending() {
            return Ok((x, ending));
        }
        (last, now) = ((now.r, beta), next);
    }
}
