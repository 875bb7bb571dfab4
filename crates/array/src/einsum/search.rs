//! NumPy's two searches for a path. Both keep each partial result within a size, and leave the terms
//! that they cannot pair to one last step.

use super::labels::{Labels, Lengths};
use super::order::{Step, Uses, pairs};

/// The most terms for [`PathSearch::exhaustive`], whose time grows faster than their factorial.
pub(super) const MOST_ENUMERATED: usize = 9;

pub(super) struct PathSearch<'a> {
    pub(super) kept: Labels,
    pub(super) lengths: &'a Lengths,
    /// The most elements of a partial result.
    pub(super) limit: f64,
}

/// A pair that could be multiplied next.
struct Candidate {
    step: Step,
    product: Labels,
    operations: f64,
}

/// The multiplications and additions that make a `result` from `count` terms with the labels `used`.
pub(super) fn operations(used: Labels, result: Labels, count: usize, lengths: &Lengths) -> f64 {
    used.size(lengths) * (count.max(2) - usize::from(used == result)) as f64
}

impl PathSearch<'_> {
    fn candidates(&self, terms: &[Labels]) -> impl Iterator<Item = Candidate> {
        let uses = Uses::of(terms, self.kept);
        let candidate = move |step: Step| {
            let (a, b) = (terms[step.0], terms[step.1]);
            let product = uses.product(a, b);
            Candidate { step, product, operations: operations(a | b, product, 2, self.lengths) }
        };
        let fits = |pair: &Candidate| pair.product.size(self.lengths) <= self.limit;
        pairs(terms.len()).map(candidate).filter(fits)
    }

    /// At each step, the pair whose product frees the most elements, and of those the cheapest: the
    /// greedy rule of `opt_einsum` (Smith and Gray, 2018). It stops before it would cost more than
    /// multiplying all the terms at once.
    pub(super) fn greedy(&self, mut terms: Vec<Labels>) -> Vec<Step> {
        let (given, size) = (terms.len(), |labels: Labels| labels.size(self.lengths));
        let mut budget = operations(Labels::union(&terms), self.kept, given, self.lengths);
        let (mut steps, mut untouched) = (Vec::new(), given);
        loop {
            let rank = |pair: &Candidate| {
                let (a, b) = (terms[pair.step.0], terms[pair.step.1]);
                let is_outer = a & b == Labels::default();
                // Of equals, the pair that became possible first.
                let age = (pair.step.1 + 1).saturating_sub(untouched);
                (is_outer, size(pair.product) - size(a) - size(b), pair.operations, age)
            };
            let affordable = self.candidates(&terms).filter(|pair| pair.operations <= budget);
            let best = affordable.reduce(|a, b| if rank(&b) < rank(&a) { b } else { a });
            let Some(best) = best else { return steps };
            budget -= best.operations;
            untouched -=
                usize::from(best.step.0 < untouched) + usize::from(best.step.1 < untouched);
            terms = best.applied_to(&terms);
            steps.push(best.step);
        }
    }

    /// Of the paths with the most steps, the cheapest.
    pub(super) fn exhaustive(&self, terms: &[Labels]) -> Vec<Step> {
        let mut best = (Vec::new(), 0.0);
        self.extend(terms, &mut Vec::new(), 0.0, &mut best);
        best.0
    }

    fn extend(
        &self,
        terms: &[Labels],
        steps: &mut Vec<Step>,
        cost: f64,
        best: &mut (Vec<Step>, f64),
    ) {
        if steps.len() > best.0.len() || steps.len() == best.0.len() && cost < best.1 {
            *best = (steps.clone(), cost);
        }
        let is_complete = best.0.len() == steps.len() + terms.len() - 1;
        if is_complete && cost >= best.1 {
            return;
        }
        for pair in self.candidates(terms) {
            steps.push(pair.step);
            self.extend(&pair.applied_to(terms), steps, cost + pair.operations, best);
            steps.pop();
        }
    }
}

impl Candidate {
    fn applied_to(&self, terms: &[Labels]) -> Vec<Labels> {
        let others = (0..terms.len()).filter(|&at| at != self.step.0 && at != self.step.1);
        others.map(|at| terms[at]).chain([self.product]).collect()
    }
}
