//! Loops whose length depends on the data.

use polyad_array::Array;
use polyad_array::raw::Scope;
use polyad_core::Result;

use super::state::{checked, truth};
use super::traced_loop::traced_loop;
use crate::interrupts::Interrupts;
use crate::ir::Trips;
use crate::tree::{Flat, Tree};

/// Replaces the state by what `body` makes of it, for as long as `goes_on` gives true.
///
/// It has derivatives of any order, compiled or not. Under [`jit`](crate::jit) or
/// [`vmap`](crate::vmap) each function is called once, whatever the number of iterations.
///
/// # Errors
/// If `body` changes the state's structure, or an array's dtype or number of axes.
///
/// ```
/// # use polyad::{grad, jit, prelude::*, while_loop};
/// let past_hundred = |x: &Array| while_loop(|y| y.less(100), |y| y.multiply(x), x.clone());
/// let slope = jit(grad(past_hundred));
/// assert_eq!(slope(&Array::scalar(10.0))?.item::<f64>()?, 20.0); // of x²
/// assert_eq!(slope(&Array::scalar(5.0))?.item::<f64>()?, 75.0); // of x³
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "whileLoop")]
pub fn while_loop<S: Tree>(
    mut goes_on: impl FnMut(&S) -> Result<Array>,
    mut body: impl FnMut(S) -> Result<S>,
    initial: S,
) -> Result<S> {
    const NAME: &str = "while_loop";
    if Scope::current() == Scope::Once {
        let step = &mut |state, _| Ok((body(state)?, Vec::new()));
        return Ok(traced_loop(NAME, Trips::While(&mut goes_on), &initial, &[], step)?.0);
    }
    let (mut state, mut interrupts) = (initial, Interrupts::default());
    while truth(NAME, &goes_on(&state)?)?.item()? {
        interrupts.check()?;
        state = checked(NAME, Flat::of(&state).types()?, body(state)?)?;
    }
    Ok(state)
}
