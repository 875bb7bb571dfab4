//! Einstein summation, as a sequence of matrix products.

mod labels;
mod order;
mod path;
mod search;
mod subscripts;
mod term;

use std::borrow::Borrow;

use polyad_core::{DType, Result, working_dtype};

use crate::Array;
use crate::view::lending_all;
use labels::Labels;
pub use path::{EinsumPath, EinsumSearch};
use subscripts::Equation;
use term::Term;

impl Array {
    /// The sum of products that `subscripts` describe, in NumPy's notation.
    ///
    /// Each axis of each operand has a letter, and `...` stands for any further axes, which
    /// broadcast. The result has the letters after `->`, and the others are summed over. With no
    /// arrow, it has the letters that appear just once, in alphabetical order.
    ///
    /// The operands are multiplied two at a time: up to eight in the order that takes the fewest
    /// operations, and more in a greedy order. Integers keep their width, and wrap.
    ///
    /// # Errors
    /// If the subscripts are malformed or do not fit the operands, or a letter has two lengths of
    /// which neither is 1.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let (a, v) = (array![[1, 2], [3, 4]], array![1, -1]);
    /// assert_eq!(Array::einsum("ii->i", &[&a])?, array![1, 4]);
    /// assert_eq!(Array::einsum("ij,jk,k", &[&a, &a, &v])?, array![-3, -7]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "bilinearProducts")]
    pub fn einsum(subscripts: &str, operands: &[impl Borrow<Array>]) -> Result<Array> {
        let operands: Vec<&Array> = operands.iter().map(Borrow::borrow).collect();
        let one_step = [(0..operands.len()).collect()];
        einsum(subscripts, &operands, &one_step).map_err(|error| error.during("einsum"))
    }
}

fn einsum(subscripts: &str, operands: &[&Array], steps: &[Vec<usize>]) -> Result<Array> {
    lending_all(operands, |operands| contracted(subscripts, operands, steps))
}

fn contracted(subscripts: &str, operands: &[&Array], steps: &[Vec<usize>]) -> Result<Array> {
    let Equation { inputs, output, lengths } = Equation::new(subscripts, operands)?;
    let dtype = DType::promote_all(operands.iter().map(|x| x.dtype()));
    let dtype = dtype.expect("any subscripts need an operand");
    // Partial results in 16 bits would be rounded again and again.
    let working = if operands.len() > 1 { working_dtype(dtype) } else { dtype };

    let term = |(x, labels): (&&Array, &Vec<_>)| Term::new(x, labels)?.converted(working);
    let kept = Labels::from_iter(output.iter().copied());
    // Two operands, the commonest case, leave no order to choose.
    if let ([a, b], [_]) = (operands, steps) {
        let (a, b) = (term((a, &inputs[0]))?, term((b, &inputs[1]))?);
        let (a_set, b_set) = (a.set(), b.set());
        let product = a.summed_to(kept | b_set)?.times(&b.summed_to(kept | a_set)?, kept)?;
        return product.aligned(&output)?.astype(dtype);
    }
    let mut terms: Vec<Term> = operands.iter().zip(&inputs).map(term).collect::<Result<_>>()?;
    let with = |labels, terms: &[Term]| terms.iter().fold(labels, |set, term| set | term.set());
    for step in steps {
        let mut factors = taken(&mut terms, step);
        let wanted = with(kept, &terms);
        for _ in 0..factors.len() {
            let factor = factors.remove(0);
            factors.push(factor.summed_to(with(wanted, &factors))?);
        }
        let sets = factors.iter().map(Term::set).collect();
        for (first, second) in order::choose(sets, wanted, &lengths) {
            let (right, left) = (factors.remove(second), factors.remove(first));
            factors.push(left.times(&right, with(wanted, &factors))?);
        }
        terms.append(&mut factors);
    }
    terms[0].aligned(&output)?.astype(dtype)
}

/// Removes the items at the `positions` from `list`.
fn taken<T>(list: &mut Vec<T>, positions: &[usize]) -> Vec<T> {
    let mut is_named = (0..).map(|at| positions.contains(&at));
    list.extract_if(.., |_| is_named.next() == Some(true)).collect()
}
