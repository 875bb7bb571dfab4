//! Lanczos's method with thick restarts (Wu and Simon, 2000), for a few eigenpairs at one end.
//!
//! A Krylov space holds only one vector of each eigenspace. So what has converged is locked, and the
//! search starts again from a random vector until that finds nothing better.

use polyad_array::{Array, linalg, s};
use polyad_core::{DType, Device, Result, bail};
use polyad_trace::raw::Interrupts;

use crate::operator::LinearOperator;
use crate::vectors::{Basis, Vectors, dot, noise, norm};

/// A last search ends once its Ritz vector holds at most this share of any better eigenvector.
const DOUBT: f64 = 1e-3;
/// Beside a value that is so many times as great, the rounding errors of an inverse swamp a Ritz value.
const DOMINANCE: f64 = 1e4;

/// An eigenproblem, and how to iterate on it.
pub(super) struct Problem<'a> {
    pub operator: LinearOperator,
    /// The operator is Hermitian in the inner product that this matrix gives.
    pub mass: Option<LinearOperator>,
    pub device: Device,
    /// The higher its score, the more a value is wanted.
    pub score: fn(f64) -> f64,
    pub is_inverse: bool,
    pub count: usize,
    pub basis_size: usize,
    pub tolerance: f64,
    pub most_restarts: usize,
    pub start: Option<&'a Array>,
}

struct Lanczos<'a> {
    problem: Problem<'a>,
    /// The locked eigenvectors, and then the Krylov basis.
    basis: Basis,
    locked: Vec<f64>,
    vectors: Vectors,
    /// How many random vectors it has made.
    draws: u64,
    restarts: usize,
    interrupts: Interrupts,
}

/// A Ritz value, with the norm of its residual and the number of its vector.
#[derive(Clone, Copy)]
struct Ritz {
    value: f64,
    residual: f64,
    number: usize,
}

impl Problem<'_> {
    /// The wanted values and their vectors as rows. They are fewer if the restarts ran out.
    pub(super) fn solve(self) -> Result<(Vec<f64>, Array)> {
        let (len, dtype) = (self.operator.shape()[0], self.operator.dtype());
        let mut lanczos = Lanczos {
            basis: Basis::new(self.basis_size, len, dtype, self.device)?,
            locked: Vec::new(),
            vectors: Vectors::new(dtype),
            draws: 0,
            restarts: 0,
            interrupts: Interrupts::default(),
            problem: self,
        };
        while lanczos.locked.len() < len && lanczos.search()? {}
        Ok((lanczos.locked.clone(), lanczos.basis.rows(0..lanczos.locked.len())?))
    }
}

impl Lanczos<'_> {
    /// Searches beside the locked vectors, and tells whether it locked any more.
    fn search(&mut self) -> Result<bool> {
        let Problem { score, count, basis_size, is_inverse, .. } = self.problem;
        let (first, epsilon) = (self.locked.len(), self.vectors.epsilon());
        let (size, wanted) = (basis_size - first, (count - first).max(1));
        // The projection of the operator: a diagonal for the kept vectors, their links, and a tridiagonal rest.
        let (mut projection, mut kept) = (vec![0.0; size * size], 0);
        let start = self
            .problem
            .start
            .take()
            .map(|start| self.unit(start.clone(), first))
            .transpose()?
            .flatten();
        let mut next = start.map_or_else(|| self.random(first), Ok)?;
        loop {
            let beta = self.extend(&mut projection, kept..size, &mut next)?;
            let eigen = linalg::eigh(&Array::from_slice(&projection, &[size, size])?)?;
            let (values, factors) = (eigen.eigenvalues.to_vec::<f64>()?, eigen.eigenvectors.t());
            let links = factors.slice(s![.., -1])?.multiply(beta)?.to_vec::<f64>()?;
            let ritz = |number: usize| Ritz {
                value: values[number],
                residual: links[number].abs(),
                number,
            };
            let mut pairs = Vec::from_iter((0..size).map(ritz));
            pairs.sort_by(|a, b| score(b.value).total_cmp(&score(a.value)));

            let greatest = values[0].abs().max(values[size - 1].abs());
            let error = |value: f64| (self.problem.tolerance * value.abs()).max(epsilon * greatest);
            let is_clear = |pair: &&Ritz| !is_inverse || DOMINANCE * pair.value.abs() >= greatest;
            let is_converged = |pair: &&Ritz| pair.residual <= error(pair.value);
            // What would swamp the wanted values is wanted too, unless it lies at the other end.
            let leading = pairs[..wanted].iter().take_while(is_clear).count();
            let leading = &pairs[..if leading == 0 { wanted } else { leading }];
            if first == count {
                let (best, worst) = (pairs[0], self.worst());
                let noise = 8.0 * error(self.locked[worst]).max(epsilon * self.locked[worst].abs());
                let gap = score(self.locked[worst]) - score(best.value);
                if gap >= -noise && (is_converged(&&best) || best.residual <= DOUBT * gap) {
                    return Ok(false);
                }
            }
            let is_exhausted = self.restarts >= self.problem.most_restarts;
            if is_exhausted || leading.iter().all(|pair| is_converged(&pair)) {
                let done = Vec::from_iter(leading.iter().filter(is_converged).copied());
                self.lock(&done, &factors)?;
                return Ok(!is_exhausted);
            }

            self.restarts += 1;
            kept = (wanted + (size - wanted) * 2 / 5).min(size - 1);
            self.rotate(&pairs[..kept], &factors)?;
            projection.fill(0.0);
            for (row, pair) in pairs[..kept].iter().enumerate() {
                projection[row * size + row] = pair.value;
                (projection[kept * size + row], projection[row * size + kept]) =
                    (links[pair.number], links[pair.number]);
            }
        }
    }

    /// Takes these `steps` of the recurrence from the vector `next`, which it replaces by the one that follows
    /// them. Gives the link to that.
    fn extend(
        &mut self,
        projection: &mut [f64],
        steps: std::ops::Range<usize>,
        next: &mut Array,
    ) -> Result<f64> {
        let (first, size, mut last, mut beta) = (self.locked.len(), steps.end, next.clone(), 0.0);
        for step in steps {
            self.interrupts.check()?;
            self.basis.set(first + step, next)?;
            let product = self.problem.operator.matvec(next)?;
            let mut alpha = dot(&self.weighted(next)?, &product)?.re;
            if !alpha.is_finite() {
                bail!(Value, "eigsh", "a product with the matrix holds NaN or an infinity"; "give finite numbers");
            }
            // The recurrence takes out nearly all, so that one pass over the basis mostly does the rest.
            let rough = self.vectors.sum(&[(1.0, &product), (-alpha, next), (-beta, &last)])?;
            let (rest, length, own) = self.orthogonal(rough, first + step + 1)?;
            let is_invariant = length <= self.vectors.epsilon() * alpha.hypot(beta)
                || first + step + 1 == rest.size();
            (alpha, beta) = (alpha + own, if is_invariant { 0.0 } else { length });
            projection[step * size + step] = alpha;
            if step + 1 < size {
                (projection[step * size + step + 1], projection[(step + 1) * size + step]) =
                    (beta, beta);
            }
            let following = match is_invariant {
                false => self.vectors.sum(&[(1.0 / beta, &rest)])?,
                true if first + step + 1 < rest.size() => self.random(first + step + 1)?,
                true => rest,
            };
            last = std::mem::replace(next, following);
        }
        Ok(beta)
    }

    fn weighted(&self, x: &Array) -> Result<Array> {
        self.problem.mass.as_ref().map_or(Ok(x.clone()), |mass| mass.matvec(x))
    }

    /// `x` without its parts along the first `count` vectors; its norm; and what it had along the last of those.
    /// The norm is zero if only rounding error is left.
    fn orthogonal(&self, mut x: Array, count: usize) -> Result<(Array, f64, f64)> {
        let mut own = 0.0;
        for _ in 0..3 {
            let (mut length, mut removed) = (if count == 0 { norm(&x)? } else { 0.0 }, 0.0);
            if count > 0 {
                let parts = self.basis.components(count, &self.weighted(&x)?)?;
                (x, length) = self
                    .vectors
                    .measured(&[(1.0, &x), (-1.0, &self.basis.combination(&parts)?)])?;
                (own, removed) = (own + parts.slice(s![-1])?.real()?.item::<f64>()?, norm(&parts)?);
            }
            if let Some(mass) = &self.problem.mass {
                length = dot(&x, &mass.matvec(&x)?)?.re.sqrt();
            }
            if length.is_nan() {
                bail!(Value, "eigsh", "the mass matrix is not positive definite"; "give one that is");
            }
            // This is the test of Daniel, Gragg, Kaufman and Stewart (1976).
            if length >= removed {
                return Ok((x, length, own));
            }
        }
        Ok((x, 0.0, own))
    }

    /// `x` as a unit vector that is orthogonal to the first `count`, unless nothing is left of it.
    fn unit(&self, x: Array, count: usize) -> Result<Option<Array>> {
        let (x, length, _) = self.orthogonal(x, count)?;
        (length > 0.0).then(|| x.divide(length)).transpose()
    }

    fn random(&mut self, count: usize) -> Result<Array> {
        self.draws += 1;
        let (len, dtype) = (self.problem.operator.shape()[0], self.vectors.dtype);
        let x =
            noise(self.draws, len, DType::F64)?.astype(dtype)?.to_device(self.problem.device)?;
        let Some(x) = self.unit(x, count)? else {
            bail!(LinAlg, "eigsh", "no vector is orthogonal to the first {count}"; "give a mass matrix that is positive definite");
        };
        Ok(x)
    }

    /// Makes the Ritz vectors of these `pairs` the first of the Krylov basis.
    fn rotate(&mut self, pairs: &[Ritz], factors: &Array) -> Result<()> {
        let numbers = Array::from(Vec::from_iter(pairs.iter().map(|pair| pair.number as i64)));
        self.basis.rotate(self.locked.len(), &factors.take(&numbers, 0)?)
    }

    /// Locks these `pairs`. One more than is wanted takes the place of the worst.
    fn lock(&mut self, pairs: &[Ritz], factors: &Array) -> Result<()> {
        self.rotate(pairs, factors)?;
        self.locked.extend(pairs.iter().map(|pair| pair.value));
        let (worst, count) = (self.worst(), self.problem.count);
        if self.locked.len() > count {
            let newest = self.basis.rows(count..count + 1)?.copy()?.squeeze(0)?;
            self.basis.set(worst, &newest)?;
            self.locked.swap_remove(worst);
        }
        Ok(())
    }

    /// The position of the least wanted of the locked values.
    fn worst(&self) -> usize {
        let score = |&at: &usize| (self.problem.score)(self.locked[at]);
        (0..self.locked.len()).min_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or(0)
    }
}
