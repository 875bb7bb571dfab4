//! A few numbers about an array's values.

use polyad::files::AnyArray;
use polyad::{Array, DType, Result, Scalar, s};

pub struct Statistics {
    /// `None` if no value is finite.
    pub finite: Option<Spread>,
    pub nan: u64,
    pub infinite: u64,
}

/// The statistics of real values, or of the magnitudes of complex ones.
pub struct Spread {
    pub min: Scalar,
    pub max: Scalar,
    pub mean: f64,
    pub std: f64,
}

impl Statistics {
    /// The zeros that a sparse array leaves out count too.
    pub fn of(array: &AnyArray) -> Result<Self> {
        let (stored, zeros) = match array {
            AnyArray::Sparse(sparse) => {
                let size: f64 = sparse.shape().iter().map(|&len| len as f64).product();
                (sparse.data().clone(), size - sparse.nnz() as f64)
            }
            dense => (dense.to_dense()?, 0.0),
        };
        let values = match stored.dtype() {
            DType::Bool => stored.astype(DType::U8)?,
            dtype if dtype.is_complex() => stored.abs()?,
            _ => stored,
        };
        let count = |mask: &Array| Ok::<_, polyad::Error>(number(mask.count_nonzero(..))? as u64);
        let is_finite = values.isfinite()?;
        let others = values.size() as u64 - count(&is_finite)?;
        if others == 0 {
            return Ok(Self { finite: Spread::of(&values, zeros)?, nan: 0, infinite: 0 });
        }
        let nan = count(&values.isnan()?)?;
        let finite = Spread::of(&values.index(s![&is_finite])?, zeros)?;
        Ok(Self { finite, nan, infinite: others - nan })
    }
}

impl Spread {
    /// The statistics of `values` together with a number of further `zeros`.
    fn of(values: &Array, zeros: f64) -> Result<Option<Self>> {
        let zero = Array::zeros(&[], values.dtype())?;
        if values.size() == 0 {
            let zero = zero.to_scalar()?;
            return Ok((zeros > 0.0).then_some(Self { min: zero, max: zero, mean: 0.0, std: 0.0 }));
        }
        let (mut min, mut max) = (values.min(..)?, values.max(..)?);
        if zeros > 0.0 {
            (min, max) = (min.minimum(&zero)?, max.maximum(&zero)?);
        }
        let (min, max) = (min.to_scalar()?, max.to_scalar()?);
        // Squares of values far from one overflow or underflow, so those are scaled first.
        let largest = min.to_f64().abs().max(max.to_f64().abs());
        let scale =
            if largest == 0.0 || (1e-100..1e100).contains(&largest) { 1.0 } else { largest };
        let scaled = if scale == 1.0 { values } else { &values.divide(scale)? };
        let in_f64 = || polyad::over(..).dtype(DType::F64);
        let (mean, variance) = (number(scaled.mean(in_f64()))?, number(scaled.var(in_f64()))?);
        let share = values.size() as f64 / (values.size() as f64 + zeros);
        let variance = share * (variance + (1.0 - share) * mean * mean);
        Ok(Some(Self { min, max, mean: share * mean * scale, std: variance.sqrt() * scale }))
    }
}

fn number(result: Result<Array>) -> Result<f64> {
    Ok(result?.to_scalar()?.to_f64())
}
