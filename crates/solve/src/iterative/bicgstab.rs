//! Stabilised biconjugate gradients.

use polyad_array::Array;
use polyad_core::Result;

use super::{Ending, Run};
use crate::vectors::{Number, dot};

pub(super) fn iterate(run: &mut Run, mut x: Array, mut r: Array) -> Result<(Array, Ending)> {
    let (one, shadow, mut p) = (Number::ONE, r.clone(), r.clone());
    let (mut rho, is_usable) = (dot(&shadow, &r)?, |x: Number| x.is_finite() && x != Number::ZERO);
    loop {
        let direction = run.preconditioned(&p)?;
        let v = run.a.matvec(&direction)?;
        let alpha = rho / dot(&shadow, &v)?;
        if !is_usable(alpha) {
            return Ok((x, Ending::Breakdown(if is_usable(rho) { -11 } else { -10 })));
        }
        let (s, mut size) = run.vectors.measured(&[(one, &r), (-alpha, &v)])?;
        let mut omega = one;
        if size <= run.tolerance {
            x = run.vectors.sum(&[(one, &x), (alpha, &direction)])?;
        } else {
            let correction = run.preconditioned(&s)?;
            let t = run.a.matvec(&correction)?;
            omega = dot(&t, &s)? / dot(&t, &t)?.re;
            if !is_usable(omega) {
                return Ok((x, Ending::Breakdown(-11)));
            }
            x = run.vectors.sum(&[(one, &x), (alpha, &direction), (omega, &correction)])?;
            (r, size) = run.vectors.measured(&[(one, &s), (-omega, &t)])?;
        }
        run.count(size)?;
        run.report(&x)?;
        if let Some(ending) = run.ending() {
            return Ok((x, ending));
        }
        let before = std::mem::replace(&mut rho, dot(&shadow, &r)?);
        let beta = rho / before * (alpha / omega);
        p = run.vectors.sum(&[(one, &r), (beta, &p), (-beta * omega, &v)])?;
    }
}
