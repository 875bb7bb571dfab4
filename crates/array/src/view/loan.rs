//! Letting an operation take views of borrowed memory, for as long as it runs.

use polyad_core::Result;

use crate::Array;
use crate::apply::Scope;

/// Calls `work` with the `inputs`. In it, a clone or a view of a borrowed input is not a copy.
///
/// `work` must keep no array but its result, so it must not be the user's code.
#[inline]
pub(crate) fn lending<const N: usize>(
    inputs: [&Array; N],
    work: impl FnOnce([&Array; N]) -> Result<Array>,
) -> Result<Array> {
    lending_all(&inputs, |inputs| work(inputs.try_into().expect("there are as many")))
}

/// As [`lending`], for any number of inputs.
#[inline]
pub(crate) fn lending_all(
    inputs: &[&Array],
    work: impl FnOnce(&[&Array]) -> Result<Array>,
) -> Result<Array> {
    let loans = Loans::of(inputs);
    let lent = loans.in_place_of(inputs);
    loans.detached(work(lent.as_deref().unwrap_or(inputs))?)
}

/// The position of each input that is lent, and an array that shares its memory.
struct Loans(Vec<(usize, Array)>);

impl Loans {
    fn of(inputs: &[&Array]) -> Self {
        // A trace would keep what it is given.
        let may_lend = Scope::current() == Scope::Eager;
        let mut loans = Vec::new();
        for (at, input) in inputs.iter().enumerate().filter(|_| may_lend) {
            // SAFETY: the loans are dropped while the inputs are borrowed, and check that nothing is left.
            if let Some(dense) = input.dense().and_then(|dense| unsafe { dense.shareable() }) {
                loans.push((at, Array::over(dense)));
            }
        }
        Self(loans)
    }

    fn in_place_of<'a>(&'a self, inputs: &[&'a Array]) -> Option<Vec<&'a Array>> {
        (!self.0.is_empty()).then(|| {
            let mut lent = inputs.to_vec();
            self.0.iter().for_each(|(at, loan)| lent[*at] = loan);
            lent
        })
    }

    /// `result`, or a copy if it is a view of a loan.
    fn detached(&self, result: Array) -> Result<Array> {
        if self.is_shared() { result.copy() } else { Ok(result) }
    }

    fn is_shared(&self) -> bool {
        self.0.iter().filter_map(|(_, loan)| loan.dense()).any(|loan| loan.buffer().handles() > 1)
    }
}

impl Drop for Loans {
    fn drop(&mut self) {
        // Only a fault in polyad can get here. Unwinding would leave that array dangling.
        if self.is_shared() {
            std::process::abort();
        }
    }
}
