//! Operators that draw random numbers.

use polyad_core::Result;

use super::dtype;
use crate::layers::random::{normal, uniform};
use crate::nodes::{Call, Operator, one};

const DRAWING: &str = "dtype seed seed2";

pub(super) const OPERATORS: &[Operator] = &[
    one("RandomStandardNormal", 1, DRAWING, |c| {
        normal(c, seed(c)?, &c.counts(0)?, dtype(c, "dtype", None)?)
    })
    .with_state(),
    one("RandomUniform", 1, DRAWING, |c| {
        uniform(c, seed(c)?, &c.counts(0)?, dtype(c, "dtype", None)?)
    })
    .with_state(),
];

/// The graph's seed and the node's, as one. Two zeros stand for none.
fn seed(c: &Call) -> Result<Option<u64>> {
    let seeds = [c.int("seed", 0)?, c.int("seed2", 0)?].map(|seed| seed as u64);
    Ok((seeds != [0; 2]).then(|| seeds[0].rotate_left(32) ^ seeds[1]))
}
