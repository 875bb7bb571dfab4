//! Helper threads that join the caller in a loop.
//!
//! A private rayon pool owns the threads, but loops do not go through rayon's queues: there the
//! caller would sleep while the workers wake, which costs as much as adding 100,000 numbers. Here
//! the caller starts at once and never waits for a helper that has not arrived, and helpers watch
//! for the next loop for a moment before they go back to sleep.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::fork;

/// How long an idle helper stays awake: a few times what waking it would cost.
const LINGER: Duration = Duration::from_micros(300);

pub(crate) struct Team {
    pool: ThreadPool,
    board: Arc<Board>,
    generation: usize,
}

/// Where the caller posts a loop.
///
/// Invariant B1: a helper raises `inside` before it loads `job` and lowers it after its last use of
/// the job; the caller clears `job` and then waits for `inside` to be zero before the job ends.
struct Board {
    job: AtomicPtr<()>,
    posted: AtomicUsize,
    inside: AtomicUsize,
    /// Seat 0 is the caller's.
    seats: Box<[Seat]>,
}

/// Aligned so that two threads' counters never share a pair of cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Seat {
    next_task: AtomicUsize,
    awake: AtomicBool,
}

struct Job<'a> {
    count: usize,
    task: &'a (dyn Fn(usize) + Sync),
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Team {
    /// The team in `slot`, rebuilt if it has the wrong size or was inherited through a fork.
    /// `None` if the system refuses the threads.
    pub(crate) fn renew(slot: &mut Option<Team>, threads: usize) -> Option<&mut Team> {
        let generation = fork::generation();
        // A forked child has none of the threads, and their locks may be held for ever.
        std::mem::forget(slot.take_if(|team| team.generation != generation));
        slot.take_if(|team| team.board.seats.len() != threads);
        if slot.is_none() {
            let builder = ThreadPoolBuilder::new().thread_name(|index| format!("polyad-{index}"));
            let board = Board {
                job: AtomicPtr::default(),
                posted: AtomicUsize::new(0),
                inside: AtomicUsize::new(0),
                seats: (0..threads).map(|_| Seat::default()).collect(),
            };
            let pool = builder.num_threads(threads - 1).build().ok()?;
            *slot = Some(Team { pool, board: Arc::new(board), generation });
        }
        slot.as_mut()
    }

    pub(crate) fn run(&mut self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let board = &self.board;
        let job = Job { count, task, panic: Mutex::new(None) };
        for (index, seat) in board.seats.iter().enumerate() {
            seat.next_task.store(board.first_task(index, count), Relaxed);
        }
        board.job.store(std::ptr::from_ref(&job).cast_mut().cast(), SeqCst);
        board.posted.fetch_add(1, SeqCst);
        for (index, seat) in board.seats.iter().enumerate().take(count).skip(1) {
            if !seat.awake.swap(true, SeqCst) {
                let board = Arc::clone(board);
                self.pool.spawn(move || board.help(index));
            }
        }
        board.work(&job, 0);
        board.job.store(std::ptr::null_mut(), SeqCst);
        while !spin_until(|| board.inside.load(SeqCst) == 0) {}
        if let Some(panic) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }
}

impl Board {
    fn first_task(&self, seat: usize, count: usize) -> usize {
        (seat * count).div_ceil(self.seats.len())
    }

    /// Runs this seat's tasks, then what is left of the other seats'. Never unwinds.
    fn work(&self, job: &Job<'_>, seat: usize) {
        let tasks = || {
            for owner in (seat..self.seats.len()).chain(0..seat) {
                let end = self.first_task(owner + 1, job.count);
                let claim = || self.seats[owner].next_task.fetch_add(1, Relaxed);
                std::iter::repeat_with(claim).take_while(|&task| task < end).for_each(job.task);
            }
        };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(tasks)) {
            // Dropping an earlier panic's payload could panic again.
            std::mem::forget(
                job.panic.lock().unwrap_or_else(PoisonError::into_inner).replace(panic),
            );
        }
    }

    /// Joins each loop that is posted, until none has come for `LINGER`.
    fn help(&self, seat: usize) {
        loop {
            let seen = self.posted.load(SeqCst);
            self.inside.fetch_add(1, SeqCst);
            // SAFETY: by B1 a job that is on the board now outlives our stay inside.
            if let Some(job) = unsafe { self.job.load(SeqCst).cast::<Job<'_>>().as_ref() } {
                self.work(job, seat);
            }
            self.inside.fetch_sub(1, SeqCst);

            let idle_since = Instant::now();
            let has_news = || self.posted.load(SeqCst) != seen;
            while !spin_until(has_news) {
                if idle_since.elapsed() > LINGER {
                    let awake = &self.seats[seat].awake;
                    awake.store(false, SeqCst);
                    // A caller that posted just now may have counted on us.
                    if !has_news() || awake.swap(true, SeqCst) {
                        return;
                    }
                }
            }
        }
    }
}

/// Spins for some microseconds; failing that, offers the core to other threads and says so.
fn spin_until(done: impl Fn() -> bool) -> bool {
    for _ in 0..256 {
        if done() {
            return true;
        }
        std::hint::spin_loop();
    }
    std::thread::yield_now();
    false
}
