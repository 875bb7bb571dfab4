//! Choosing the order in which to multiply the operands.

use super::labels::{Labels, Lengths};

/// The most terms whose best order is found by a full search, which for `n` terms takes `3ⁿ` steps.
const MOST_SEARCHED: usize = 8;

/// Two positions in a list of terms, the lower first. Those two terms leave the list, and their
/// product is appended to it.
pub(super) type Step = (usize, usize);

/// Every step that `count` terms allow.
pub(super) fn pairs(count: usize) -> impl Iterator<Item = Step> {
    (0..count).flat_map(move |first| (first + 1..count).map(move |second| (first, second)))
}

/// The labels that the terms and the result use at least twice, and at least three times.
#[derive(Clone, Copy)]
pub(super) struct Uses {
    twice: Labels,
    thrice: Labels,
}

impl Uses {
    pub(super) fn of(terms: &[Labels], kept: Labels) -> Self {
        let none = Labels::default();
        let [_, twice, thrice] =
            terms.iter().fold([kept, none, none], |[once, twice, thrice], &term| {
                [once | term, twice | (once & term), thrice | (twice & term)]
            });
        Self { twice, thrice }
    }

    /// The labels of the product of two of the terms: those that are still used elsewhere.
    pub(super) fn product(self, a: Labels, b: Labels) -> Labels {
        ((a ^ b) & self.twice) | (a & b & self.thrice)
    }
}

/// The steps that bring `terms` down to one, which has the `kept` labels.
pub(super) fn choose(mut terms: Vec<Labels>, kept: Labels, lengths: &Lengths) -> Vec<Step> {
    let mut steps = Vec::new();
    while terms.len() > MOST_SEARCHED {
        let ((first, second), product) = most_shrinking(&terms, kept, lengths);
        terms.remove(second);
        terms.remove(first);
        terms.push(product);
        steps.push((first, second));
    }
    let splits = cheapest_splits(&terms, kept, lengths);
    let mut list = (0..terms.len()).map(|term| 1 << term).collect();
    follow(&splits, splits.len() - 1, &mut list, &mut steps);
    steps
}

/// The pair whose product has the fewest elements, less the elements of the pair itself; and that
/// product's labels. This is the greedy rule of `opt_einsum` (Smith and Gray, 2018).
fn most_shrinking(terms: &[Labels], kept: Labels, lengths: &Lengths) -> (Step, Labels) {
    let uses = Uses::of(terms, kept);
    let rate = |step: Step| {
        let (a, b) = (terms[step.0], terms[step.1]);
        let product = uses.product(a, b);
        (product.size(lengths) - a.size(lengths) - b.size(lengths), step, product)
    };
    let best = pairs(terms.len()).map(rate).min_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, step, product)| (step, product)).expect("there are two terms or more")
}

/// For each subset of the terms, as a bit mask, the split into two parts that makes its product
/// take the fewest multiplications. A split is given as the mask of one of its parts.
fn cheapest_splits(terms: &[Labels], kept: Labels, lengths: &Lengths) -> Vec<usize> {
    let all = (1_usize << terms.len()) - 1;
    let mut used = vec![Labels::default(); all + 1];
    for subset in 1..=all {
        used[subset] = used[subset & (subset - 1)] | terms[subset.trailing_zeros() as usize];
    }
    let product = |subset: usize| used[subset] & (kept | used[all ^ subset]);
    let (mut costs, mut splits) = (vec![0.0; all + 1], vec![0; all + 1]);
    for subset in (1..=all).filter(|subset| !subset.is_power_of_two()) {
        // The last term stays in the second part, so that each split is tried once.
        let others = subset ^ (1 << subset.ilog2());
        let parts = std::iter::successors(Some(others), |part| {
            Some((part - 1) & others).filter(|&next| next != 0)
        });
        let rate = |part: usize| {
            let joining = (product(part) | product(subset ^ part)).size(lengths);
            (costs[part] + costs[subset ^ part] + joining, part)
        };
        let best = parts.map(rate).min_by(|a: &(f64, _), b| a.0.total_cmp(&b.0));
        (costs[subset], splits[subset]) = best.expect("two terms or more can be split");
    }
    splits
}

/// Adds the steps that form `subset`'s product. `list` holds the subset that each term now stands for.
fn follow(splits: &[usize], subset: usize, list: &mut Vec<usize>, steps: &mut Vec<Step>) {
    if subset.is_power_of_two() {
        return;
    }
    let parts = [splits[subset], subset ^ splits[subset]];
    parts.iter().for_each(|&part| follow(splits, part, list, steps));
    let [a, b] = parts.map(|part| list.iter().position(|&term| term == part).expect("just formed"));
    steps.push((a.min(b), a.max(b)));
    list.retain(|term| !parts.contains(term));
    list.push(subset);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The steps for a chain of matrices with these lengths between them.
    fn chain(sides: &[usize]) -> Vec<Step> {
        let (mut lengths, last): (Lengths, _) = ([1; _], sides.len() - 1);
        lengths[..=last].copy_from_slice(sides);
        let terms = (0..last).map(|at| Labels::from_iter([at, at + 1])).collect();
        choose(terms, Labels::from_iter([0, last]), &lengths)
    }

    #[test]
    fn a_chain_starts_at_its_narrow_end() {
        assert_eq!(chain(&[2, 100, 100, 100]), [(0, 1), (0, 1)]);
        assert_eq!(chain(&[100, 100, 100, 2]), [(1, 2), (0, 1)]);
    }

    #[test]
    fn the_textbook_chain_gets_the_textbook_order() {
        // (A (B C)) ((D E) F), from Cormen, Leiserson, Rivest and Stein.
        assert_eq!(chain(&[30, 35, 15, 5, 10, 20, 25]), [(1, 2), (0, 4), (0, 1), (0, 2), (0, 1)]);
    }

    #[test]
    fn a_long_chain_first_multiplies_across_its_widest_axis() {
        let steps = chain(&[3, 3, 3, 3, 3, 90, 3, 3, 3, 3, 3, 3]);
        assert_eq!((steps[0], steps.len()), ((4, 5), 10));
    }
}
