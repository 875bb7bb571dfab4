//! Letting the host interrupt a long loop.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use polyad_core::Result;

static CHECK: OnceLock<fn() -> Result<()>> = OnceLock::new();

/// Makes loops call `check` now and then, and stop if it fails. Only the first `check` is kept.
pub fn set_interrupt_check(check: fn() -> Result<()>) {
    CHECK.get_or_init(|| check);
}

/// Limits how often a loop checks for an interrupt.
#[derive(Default)]
pub struct Interrupts {
    iterations: u32,
    last_check: Option<Instant>,
}

impl Interrupts {
    /// Reading the clock costs as much as a small iteration.
    const CHECK_INTERVAL: u32 = 8;
    /// A check may have to wait for Python's lock.
    const PAUSE: Duration = Duration::from_millis(100);

    /// Call it once in each iteration.
    #[inline]
    pub fn check(&mut self) -> Result<()> {
        self.iterations = (self.iterations + 1) % Self::CHECK_INTERVAL;
        let Some(check) = CHECK.get().filter(|_| self.iterations == 0) else { return Ok(()) };
        let now = Instant::now();
        if now - *self.last_check.get_or_insert(now) < Self::PAUSE {
            return Ok(());
        }
        self.last_check = Some(now);
        check()
    }
}
