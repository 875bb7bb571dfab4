//! The worker threads that join the caller in a parallel loop.
//!
//! A private rayon pool owns the threads, but loops do not go through rayon's queues. With those,
//! the caller would sleep while the workers wake, which costs as much as adding 100,000 numbers.
//! Here the caller starts at once, and never waits for a worker that has not started. After a loop
//! the workers spin for a moment, in case another loop follows, before they go back to sleep.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::fork::{self, Lock};

/// How long an idle worker stays awake: a few times what waking it would cost.
const SPIN_TIME: Duration = Duration::from_micros(300);

/// `None` before the first parallel loop, and while a loop is using the pool.
static IDLE_POOL: Lock<Option<ThreadPool>> = Lock::new(None);

/// The fork generation of the loop that is using the pool. A forked child has a later generation,
/// so it ignores a loop that its parent was running.
static IN_USE_BY: AtomicUsize = AtomicUsize::new(NOBODY);
const NOBODY: usize = usize::MAX;

/// Calls `task` with each of `0..count`, on `threads` threads. If another loop is using the pool,
/// or the system refuses the threads, the caller runs all the tasks itself.
pub(crate) fn run(threads: usize, count: usize, task: &(dyn Fn(usize) + Sync)) {
    if let Some(mut guard) = PoolGuard::try_acquire()
        && let Some(pool) = ThreadPool::get_or_build(&mut guard.0, threads)
    {
        return pool.run(count, task);
    }
    (0..count).for_each(task);
}

/// Exclusive use of the pool for one loop. Nobody waits for it, so loops cannot deadlock.
struct PoolGuard(Option<ThreadPool>);

impl PoolGuard {
    fn try_acquire() -> Option<Self> {
        let generation = fork::generation();
        let is_free = IN_USE_BY.swap(generation, Acquire) != generation;
        is_free.then(|| Self(IDLE_POOL.lock().take()))
    }
}

impl Drop for PoolGuard {
    fn drop(&mut self) {
        *IDLE_POOL.lock() = self.0.take();
        IN_USE_BY.store(NOBODY, Release);
    }
}

struct ThreadPool {
    threads: rayon_core::ThreadPool,
    shared: Arc<Shared>,
    generation: usize,
}

/// The state through which the caller hands a job to the workers.
///
/// Invariant B1: a worker increments `active` before it loads `job`, and decrements it after its
/// last use of the job. The caller clears `job`, and then waits for `active` to be zero before it
/// drops the job.
#[derive(Default)]
struct Shared {
    job: AtomicPtr<()>,
    jobs_started: AtomicUsize,
    active: AtomicUsize,
    /// Worker 0 is the caller.
    workers: Box<[Worker]>,
}

/// Aligned so that two threads' counters never share a pair of cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Worker {
    next_task: AtomicUsize,
    awake: AtomicBool,
}

struct Job<'a> {
    count: usize,
    task: &'a (dyn Fn(usize) + Sync),
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl ThreadPool {
    /// The pool in `slot`, rebuilt if it has the wrong size or was inherited through a fork.
    /// `None` if the system refuses the threads.
    fn get_or_build(slot: &mut Option<Self>, count: usize) -> Option<&mut Self> {
        let generation = fork::generation();
        // A forked child must not drop the pool: the threads are gone, and may have held its locks.
        std::mem::forget(slot.take_if(|pool| pool.generation != generation));
        slot.take_if(|pool| pool.shared.workers.len() != count);
        if slot.is_none() {
            let workers = (0..count).map(|_| Worker::default()).collect();
            let shared = Shared { workers, ..Shared::default() };
            let builder = rayon_core::ThreadPoolBuilder::new().num_threads(count - 1);
            let threads = builder.thread_name(|index| format!("polyad-{index}")).build().ok()?;
            *slot = Some(Self { threads, shared: Arc::new(shared), generation });
        }
        slot.as_mut()
    }

    fn run(&mut self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let shared = &self.shared;
        let job = Job { count, task, panic: Mutex::new(None) };
        for (index, worker) in shared.workers.iter().enumerate() {
            worker.next_task.store(shared.first_task(index, count), Relaxed);
        }
        shared.job.store(std::ptr::from_ref(&job).cast_mut().cast(), SeqCst);
        shared.jobs_started.fetch_add(1, SeqCst);
        for (index, worker) in shared.workers.iter().enumerate().take(count).skip(1) {
            if !worker.awake.swap(true, SeqCst) {
                let shared = Arc::clone(shared);
                self.threads.spawn(move || shared.worker_loop(index));
            }
        }
        shared.run_tasks(&job, 0);
        shared.job.store(std::ptr::null_mut(), SeqCst);
        while !spin_until(|| shared.active.load(SeqCst) == 0) {}
        if let Some(panic) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }
}

impl Shared {
    fn first_task(&self, worker: usize, count: usize) -> usize {
        (worker * count).div_ceil(self.workers.len())
    }

    /// Runs this worker's tasks, and then steals what the others have left. Never unwinds.
    fn run_tasks(&self, job: &Job<'_>, worker: usize) {
        let tasks = || {
            for owner in (worker..self.workers.len()).chain(0..worker) {
                let end = self.first_task(owner + 1, job.count);
                let claim = || self.workers[owner].next_task.fetch_add(1, Relaxed);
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

    /// Takes part in each job that starts, until none has started for `SPIN_TIME`.
    fn worker_loop(&self, worker: usize) {
        loop {
            let seen = self.jobs_started.load(SeqCst);
            self.active.fetch_add(1, SeqCst);
            // SAFETY: by B1 the job that we load stays alive until we decrement `active`.
            if let Some(job) = unsafe { self.job.load(SeqCst).cast::<Job<'_>>().as_ref() } {
                self.run_tasks(job, worker);
            }
            self.active.fetch_sub(1, SeqCst);

            let idle_since = Instant::now();
            let has_new_job = || self.jobs_started.load(SeqCst) != seen;
            while !spin_until(has_new_job) {
                if idle_since.elapsed() > SPIN_TIME {
                    let awake = &self.workers[worker].awake;
                    awake.store(false, SeqCst);
                    // A caller that has just started a job may have seen us awake, and not woken
                    // us.
                    if !has_new_job() || awake.swap(true, SeqCst) {
                        return;
                    }
                }
            }
        }
    }
}

/// Spins for a few microseconds. If `done` is still false, yields the core and returns `false`.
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
