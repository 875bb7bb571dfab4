//! Timing two ways to do one thing, and printing the ratio.

use std::hint::black_box;
use std::time::{Duration, Instant};

const ROUNDS: usize = 15;
const SHORTEST_ROUND: Duration = Duration::from_millis(2);

pub struct Table {
    filter: String,
}

impl Table {
    pub fn new(filter: String) -> Self {
        Self { filter }
    }

    pub fn heading(&self, title: &str, rival: &str) {
        println!("\n{title:<32}{:>12}{rival:>12}{:>9}", "polyad", "speed");
    }

    /// Prints each one's best time. They take turns, so that a busy spell slows both.
    pub fn row<A, B>(&self, name: &str, ours: impl FnMut() -> A, theirs: impl FnMut() -> B) {
        if !name.contains(&self.filter) {
            return;
        }
        let (mut ours, mut theirs) = (timer(ours), timer(theirs));
        let (mut our_best, mut their_best) = (f64::MAX, f64::MAX);
        for _ in 0..ROUNDS {
            (our_best, their_best) = (our_best.min(ours()), their_best.min(theirs()));
        }
        let [our_time, their_time] = [our_best, their_best].map(Duration::from_secs_f64);
        println!("{name:<32}{our_time:>12.1?}{their_time:>12.1?}{:>8.2}x", their_best / our_best);
    }
}

/// A function that gives the seconds for one call of `work`, averaged over a round.
fn timer<T>(mut work: impl FnMut() -> T) -> impl FnMut() -> f64 {
    let mut calls = 1_u32;
    move || loop {
        let start = Instant::now();
        for _ in 0..calls {
            black_box(black_box(&mut work)());
        }
        match start.elapsed() {
            time if time < SHORTEST_ROUND => calls *= 2,
            time => return time.as_secs_f64() / f64::from(calls),
        }
    }
}
