//! Conjugate gradients.

use polyad_array::Array;
use polyad_core::Result;

use super::{Ending, Run};
use crate::vectors::{Number, dot};

pub(super) fn iterate(run: &mut Run, mut x: Array, mut r: Array) -> Result<(Array, Ending)> {
    let (one, mut last) = (Number::ONE, None::<(Array, Number)>);
    loop {
        let z = run.preconditioned(&r)?;
        let rho =
            if run.preconditioner.is_some() { dot(&r, &z)? } else { run.residual.powi(2).into() };
        let p = match last {
            Some((p, before)) => run.vectors.sum(&[(one, &z), (rho / before, &p)])?,
            None => z,
        };
        let q = run.a.matvec(&p)?;
        let alpha = rho / dot(&p, &q)?;
        if !alpha.is_finite() || alpha == Number::ZERO {
            return Ok((x, Ending::Breakdown(-10)));
        }
        x = run.vectors.sum(&[(one, &x), (alpha, &p)])?;
        let size;
        (r, size) = run.vectors.measured(&[(one, &r), (-alpha, &q)])?;
        run.count(size)?;
        run.report(&x)?;
        if let Some(ending) = run.ending() {
            return Ok((x, ending));
        }
        last = Some((p, rho));
    }
}
