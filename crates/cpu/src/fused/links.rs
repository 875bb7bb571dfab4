//! Turning a run of arithmetic into the fewest links of a chain.

use super::chain::{Action, Link};
use super::register::{Register, Span, VirtualRegister};

/// An operation of a chain, before it is known whether its result must be stored.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub action: Action,
    pub out: Register,
    pub first: Register,
    pub second: Option<Register>,
}

/// A result is stored unless only the next term reads it.
pub(super) fn links(mut terms: &[Term], registers: &[VirtualRegister]) -> Vec<Link> {
    let is_single = |register: Register| registers[register].span == Span::One;
    let link = |action: Action, register| {
        let action = if is_single(register) { action.with_one() } else { action };
        Link { action, register, factor: None }
    };
    let (mut links, mut running) = (Vec::new(), None);
    while let [Term { action, out, first, second }, ref rest @ ..] = *terms {
        match second {
            Some(second)
                if running != Some(first) && (running == Some(second) || is_single(first)) =>
            {
                links.extend((running != Some(second)).then(|| link(Action::Load, second)));
                links.push(link(action.reflected(), first))
            }
            _ => {
                links.extend((running != Some(first)).then(|| link(Action::Load, first)));
                links.push(link(action, second.unwrap_or(first)));
            }
        }
        let mut out = out;
        terms = rest;
        while let Some((scaled, sum)) = scaled_term(out, terms, registers) {
            links.extend((registers[out].reads > 1).then(|| link(Action::Store, out)));
            links.push(scaled);
            (out, terms) = (sum, &terms[2..]);
        }
        let feeds_next =
            terms.first().is_some_and(|next| next.first == out || next.second == Some(out));
        links.extend(
            (registers[out].reads > usize::from(feeds_next)).then(|| link(Action::Store, out)),
        );
        running = Some(out);
    }
    links
}

/// If the next two terms are `running ± number * tile`, as in a weighted sum, returns one link for
/// both, and their result. Separate links would store the running value during the product.
fn scaled_term(
    running: Register,
    terms: &[Term],
    registers: &[VirtualRegister],
) -> Option<(Link, Register)> {
    let [product @ Term { action: Action::Multiply, .. }, sum, ..] = terms else { return None };
    let action = match (sum.action, [sum.first, sum.second?]) {
        (Action::Add, pair) if pair == [running, product.out] || pair == [product.out, running] => {
            Action::AddScaled
        }
        (Action::Subtract, pair) if pair == [running, product.out] => Action::SubtractScaled,
        _ => return None,
    };
    let mut factors = [product.first, product.second?];
    factors.sort_by_key(|&factor| registers[factor].span);
    let [factor, register] = factors;
    let fits = registers[factor].span == Span::One
        && register != running
        && registers[product.out].reads == 1;
    fits.then_some((Link { action, register, factor: Some(factor) }, sum.out))
}
