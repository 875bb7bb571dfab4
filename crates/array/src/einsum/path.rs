//! An order of products that is chosen once, or by hand.

use std::borrow::Borrow;

use polyad_core::{Result, Tuple, bail};

use super::labels::{LETTERS, Label, Labels};
use super::search::{MOST_ENUMERATED, PathSearch, operations};
use super::subscripts::Equation;
use super::{einsum, taken};
use crate::Array;

/// How [`EinsumPath::find`] searches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EinsumSearch {
    /// The most promising pair at each step.
    #[default]
    Greedy,
    /// Every order, for up to nine operands.
    Optimal,
    /// No search: one step takes all the operands.
    Skip,
}

/// The order in which an [`einsum`](Array::einsum) multiplies its operands.
///
/// Each step names positions in a list that starts as the operands. Those leave the list, and their
/// product joins its end. Within a step of more than two, the order is chosen as `einsum` chooses it.
///
/// ```
/// # use polyad::{linalg::{EinsumPath, EinsumSearch}, prelude::*};
/// let (a, v) = (array![[1, 2], [3, 4]], array![1, -1]);
/// let path = EinsumPath::find("ij,jk,k", &[&a, &a, &v], EinsumSearch::Optimal, None)?;
/// assert_eq!(path.steps(), [[1, 2], [0, 1]]);
/// assert_eq!(path.run("ij,jk,k", &[&a, &a, &v])?, array![-3, -7]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "einsum_path")]
pub struct EinsumPath {
    steps: Vec<Vec<usize>>,
}

impl EinsumPath {
    /// The path with these steps, for `count` operands.
    ///
    /// # Errors
    /// If a step is empty or names a position that is repeated or absent, or more than one array is
    /// left at the end.
    pub fn new(steps: Vec<Vec<usize>>, count: usize) -> Result<Self> {
        let path = Self { steps };
        path.check(count).map(|()| path)
    }

    /// The path that NumPy's `einsum_path` finds. No partial result has more than `limit` elements,
    /// which by default is the size of the largest operand or of the result.
    ///
    /// # Errors
    /// As for [`einsum`](Array::einsum), and if there are too many operands for the search.
    pub fn find(
        subscripts: &str,
        operands: &[impl Borrow<Array>],
        search: EinsumSearch,
        limit: Option<usize>,
    ) -> Result<Self> {
        let Equation { inputs, output, lengths } = Equation::new(subscripts, &borrowed(operands))?;
        let (terms, kept) = (Vec::from_iter(inputs.iter().map(|x| set(x))), set(&output));
        let largest = terms.iter().fold(kept.size(&lengths), |most, x| x.size(&lengths).max(most));
        let limit = limit.map_or(largest, |limit| limit as f64);
        let (finder, count) = (PathSearch { kept, lengths: &lengths, limit }, terms.len());
        let pairs = match search {
            _ if count <= 2 || Labels::union(&terms) == kept => Vec::new(),
            EinsumSearch::Skip => Vec::new(),
            EinsumSearch::Greedy => finder.greedy(terms),
            EinsumSearch::Optimal if count <= MOST_ENUMERATED => finder.exhaustive(&terms),
            EinsumSearch::Optimal => bail!(
                Value, "einsum_path", "{count} operands have too many orders to try them all";
                "use the greedy search for more than {MOST_ENUMERATED}"
            ),
        };
        let mut steps = Vec::from_iter(pairs.iter().map(|&(first, second)| vec![first, second]));
        if steps.is_empty() || steps.len() + 1 < count {
            steps.push((0..count - steps.len()).collect());
        }
        Ok(Self { steps })
    }

    /// The positions that each step takes.
    pub fn steps(&self) -> &[Vec<usize>] {
        &self.steps
    }

    /// As [`einsum`](Array::einsum), along this path.
    pub fn run(&self, subscripts: &str, operands: &[impl Borrow<Array>]) -> Result<Array> {
        self.check(operands.len())?;
        einsum(subscripts, &borrowed(operands), &self.steps).map_err(|error| error.during("einsum"))
    }

    /// A table of the steps with what each costs, for people to read.
    ///
    /// # Errors
    /// If the subscripts or the path do not fit the operands.
    pub fn describe(&self, subscripts: &str, operands: &[impl Borrow<Array>]) -> Result<String> {
        let Equation { inputs: mut terms, output, lengths } =
            Equation::new(subscripts, &borrowed(operands))?;
        self.check(operands.len())?;
        let union = |terms: &[Vec<Label>]| Labels::from_iter(terms.iter().flatten().copied());
        let at_once = operations(union(&terms), set(&output), terms.len(), &lengths);
        let (whole, mut rows, mut total) = (spelled(&terms, &output), String::new(), 0.0);
        for (number, step) in (1..).zip(&self.steps) {
            let factors = taken(&mut terms, step);
            let (used, wanted) = (union(&factors), union(&terms) | set(&output));
            let product = match number == self.steps.len() {
                true => output.clone(),
                false => (0..lengths.len()).filter(|&l| (used & wanted).contains(l)).collect(),
            };
            let cost = operations(used, set(&product), factors.len(), &lengths);
            let (size, equation) = (set(&product).size(&lengths), spelled(&factors, &product));
            rows += &format!("\n{number:>4}  {cost:>10.3e}  {size:>10.3e}  {equation}");
            total += cost;
            terms.push(product);
        }
        Ok(format!(
            "{whole} takes {total:.3e} operations in these steps, and {at_once:.3e} all at once\n\
            step  operations    elements  product{rows}"
        ))
    }

    fn check(&self, mut count: usize) -> Result<()> {
        for step in &self.steps {
            let mut sorted = step.clone();
            sorted.sort_unstable();
            if !sorted.is_sorted_by(|a, b| a < b) || sorted.last().is_none_or(|&at| at >= count) {
                bail!(
                    Value, "einsum", "step {} of the path does not fit {count} arrays", Tuple(step);
                    "name one or more of their positions, each once"
                );
            }
            count -= step.len() - 1;
        }
        if count != 1 || self.steps.is_empty() {
            bail!(
                Value, "einsum", "the path stops with {count} arrays still to take";
                "add a step that takes them"
            );
        }
        Ok(())
    }
}

fn borrowed(operands: &[impl Borrow<Array>]) -> Vec<&Array> {
    operands.iter().map(Borrow::borrow).collect()
}

fn set(labels: &[Label]) -> Labels {
    labels.iter().copied().collect()
}

/// The subscripts of one product.
fn spelled(factors: &[Vec<Label>], product: &[Label]) -> String {
    let spell = |labels: &[Label]| {
        let mut parts = Vec::from_iter(labels.iter().map(|&l| LETTERS.get(l..=l).unwrap_or("...")));
        parts.dedup_by(|a, b| *a == "..." && a == b);
        parts.concat()
    };
    let factors = Vec::from_iter(factors.iter().map(|labels| spell(labels)));
    format!("{}->{}", factors.join(","), spell(product))
}
