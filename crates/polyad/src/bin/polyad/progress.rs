//! A bar on standard error, if that is a terminal and the work takes long enough to want one.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(300);

/// It clears its line when it is dropped.
pub struct Progress {
    bar: ProgressBar,
    start: Instant,
}

impl Progress {
    pub fn new(verb: &'static str, total_bytes: Option<u64>) -> Self {
        let template = match total_bytes {
            Some(_) => "{prefix} [{wide_bar}] {percent:>3}%  {eta} left",
            None => "{prefix} {bytes}",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = ProgressBar::with_draw_target(total_bytes, ProgressDrawTarget::hidden())
            .with_style(style.progress_chars("=> "))
            .with_prefix(verb)
            .with_finish(ProgressFinish::AndClear);
        Self { bar, start: Instant::now() }
    }

    pub fn advance(&self, bytes: usize) {
        if self.bar.is_hidden() && self.start.elapsed() > PATIENCE {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(bytes as u64);
    }
}
