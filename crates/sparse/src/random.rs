//! Arrays with random entries.

use polyad_array::random::{Generator, Sampling};
use polyad_array::{Array, s};
use polyad_core::layout::checked_size;
use polyad_core::{DType, Kind, Order, Result, bail};

use crate::{Format, SparseArray, during};

impl SparseArray {
    /// A COO array in which the fraction `density` of the elements, chosen uniformly, is stored.
    /// Floats and the parts of complex numbers are uniform in `0..1`, integers are uniform over
    /// their whole range, and booleans are true.
    ///
    /// # Errors
    /// If `density` is outside 0 to 1, or the shape has 2⁶³ elements or more.
    #[doc(alias = "random_array")]
    pub fn random(
        shape: &[usize],
        density: f64,
        dtype: DType,
        rng: &mut Generator,
    ) -> Result<Self> {
        const NAME: &str = "random_array";
        if !(0.0..=1.0).contains(&density) {
            bail!(Value, NAME, "the density is {density}"; "use a fraction from 0 to 1");
        }
        let size = checked_size(NAME, shape)?;
        let count = size.min((density * size as f64).round() as usize);
        during(NAME, || {
            let positions =
                rng.choice_indices(size, &[count], Sampling::new().replace(false).shuffle(false))?;
            let coords = positions.sort(0)?.unravel_index(shape, Order::C)?;
            Self::from_parts(Format::Coo, shape, draw(count, dtype, rng)?, &coords, None)
        })
    }
}

fn draw(count: usize, dtype: DType, rng: &mut Generator) -> Result<Array> {
    let wide = dtype.to_real().promote(DType::F32);
    match (dtype.kind(), dtype.integer_range()) {
        (Kind::Bool, _) => Array::ones(&[count], dtype),
        (_, Some(range)) => rng.integers_inclusive(*range.start(), *range.end(), &[count], dtype),
        (Kind::Complex, _) => {
            let parts = rng.random(&[2, count], wide)?;
            let mut values = parts.slice(s![0])?.astype(dtype)?;
            values.as_mut()?.imag_mut()?.assign(parts.slice(s![1])?)?;
            Ok(values)
        }
        _ => {
            // Rounding to 16 bits could reach one.
            let below_one = 1.0 - dtype.float_info().map_or(0.0, |info| info.eps / 2.0);
            rng.random(&[count], wide)?.minimum(below_one)?.astype(dtype)
        }
    }
}
