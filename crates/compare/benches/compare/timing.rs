//! Timing several ways to do one thing, and printing the ratio.

use std::cell::RefCell;
use std::hint::black_box;
use std::time::{Duration, Instant};

const MOST_ROUNDS: usize = 15;
const FEWEST_ROUNDS: usize = 3;
const SHORTEST_ROUND: Duration = Duration::from_millis(2);
/// A row that has taken this long stops after the fewest rounds.
const PATIENCE: Duration = Duration::from_secs(3);

/// Gives the seconds for one call of some work, averaged over a round.
pub type Timer<'a> = Box<dyn FnMut() -> f64 + 'a>;

pub struct Table {
    filter: String,
    title: RefCell<String>,
    is_title_shown: RefCell<bool>,
    /// The speed and the name of each row since the last summary.
    speeds: RefCell<Vec<(f64, String)>>,
}

impl Table {
    pub fn new(filter: String) -> Self {
        Self {
            filter,
            title: RefCell::default(),
            is_title_shown: false.into(),
            speeds: Vec::new().into(),
        }
    }

    pub fn heading(&self, title: &str) {
        self.title.replace(title.into());
        self.is_title_shown.replace(false);
    }

    pub fn wants(&self, name: &str) -> bool {
        name.contains(&self.filter) || self.title.borrow().contains(&self.filter)
    }

    /// As [`race`](Self::race), with the one rival that the heading names.
    pub fn row<A, B>(&self, name: &str, ours: impl FnMut() -> A, theirs: impl FnMut() -> B) {
        self.race(name, timer(ours), vec![("", timer(theirs))]);
    }

    /// Prints our best time and the fastest rival's. All take turns, so that a busy spell slows all.
    pub fn race(&self, name: &str, mut ours: Timer, mut rivals: Vec<(&str, Timer)>) {
        if !self.wants(name) {
            return;
        }
        let (mut our_best, mut their_best, mut winner) = (f64::MAX, f64::MAX, "");
        let start = Instant::now();
        for _ in (0..MOST_ROUNDS)
            .take_while(|&round| round < FEWEST_ROUNDS || start.elapsed() < PATIENCE)
        {
            our_best = our_best.min(ours());
            for (rival, theirs) in &mut rivals {
                let time = theirs();
                if time < their_best {
                    (their_best, winner) = (time, rival);
                }
            }
        }
        let title = self.title.borrow();
        if !self.is_title_shown.replace(true) {
            println!("\n{title:<40}{:>12}{:>12}{:>9}", "polyad", "rival", "speed");
        }
        let [our_time, their_time] = [our_best, their_best].map(Duration::from_secs_f64);
        let speed = their_best / our_best;
        println!("{name:<40}{our_time:>12.1?}{their_time:>12.1?}{speed:>8.2}x  {winner}");
        self.speeds.borrow_mut().push((speed, format!("{name}, {title}")));
    }

    /// Prints the geometric mean and the worst of the rows since the last summary.
    pub fn summarise(&self, title: &str) {
        let speeds = self.speeds.take();
        if let Some((least, name)) = speeds.iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
            let mean =
                speeds.iter().map(|(speed, _)| speed.ln()).sum::<f64>() / speeds.len() as f64;
            println!(
                "\n{title}: {:.2}x in {} rows; worst {least:.2}x ({name})",
                mean.exp(),
                speeds.len()
            );
        }
    }
}

pub fn timer<'a, T>(mut work: impl FnMut() -> T + 'a) -> Timer<'a> {
    let mut calls = 1_u32;
    Box::new(move || {
        loop {
            let start = Instant::now();
            for _ in 0..calls {
                black_box(black_box(&mut work)());
            }
            match start.elapsed() {
                time if time < SHORTEST_ROUND => calls *= 2,
                time => return time.as_secs_f64() / f64::from(calls),
            }
        }
    })
}
