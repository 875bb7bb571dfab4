//! Polynomials as vectors of coefficients, from the highest power down, as in NumPy's `poly*`
//! functions. A 0-d array is a constant.
//!
//! ```
//! use polyad::{polynomial, prelude::*};
//!
//! let line = polynomial::polyfit(&array![0, 1, 2], &array![1, 3, 5], 1, None, None)?.coefficients;
//! assert_eq!(polynomial::polyval(&line, &array![10])?.round_to(9)?, array![21.0]);
//! assert_eq!(polynomial::polymul(&array![1, 1], &array![1, -1])?, array![1, 0, -1]);
//! # Ok::<(), polyad::Error>(())
//! ```

mod arithmetic;
mod calculus;
mod fit;
mod roots;

pub use arithmetic::{compose, polyadd, polydiv, polymul, polysub, polyval, trim};
pub use calculus::{polyder, polyint};
pub use fit::{Fit, polyfit};
use polyad_core::{Result, Tuple, bail};
pub use roots::{poly, roots};

use crate::Array;

/// `p` as a vector.
fn coefficients(operation: &'static str, p: &Array) -> Result<Array> {
    if p.ndim() > 1 {
        bail!(
            Shape, operation, "shape {} is not that of a polynomial", Tuple(p.shape());
            "pass a vector of coefficients"
        );
    }
    p.with_rank(1)
}

/// How many elements at the start of a vector are false.
fn leading_false(truths: &Array) -> Result<usize> {
    Ok(truths.to_vec::<bool>()?.iter().take_while(|&&truth| !truth).count())
}
