//! Sharing the iterations of a loop among threads, each of which runs a kernel for a range of them.

use std::iter::zip;
use std::ops::Range;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use polyad_core::primitive::{ArrayType, UNKNOWN};
use polyad_core::{Constant, DType, Dense, Error, ErrorKind, Result};
use polyad_kernel::Op;
use polyad_runtime::{available_threads, is_balanced, try_for_each_range};

use super::fixed::dense_of;
use super::{Held, LoopBuilder, LoopKernel, Parameter};
use crate::Variants;
use crate::item::Item;

/// Work that takes less time than this is not worth waking the threads for.
const WORTH_THREADS: Duration = Duration::from_micros(40);

/// A loop whose counter rises by one, and whose other state is arrays that it writes to.
///
/// # Safety
/// For counters that are not negative, no iteration uses an element that another writes.
pub unsafe trait Independent: Send + Sync + 'static {
    /// The position of the counter among the operands.
    fn counter(&self) -> usize;

    /// The positions of the arrays that it writes to.
    fn written(&self) -> Vec<usize>;

    /// Adds the iterations up to `stop`, and returns the last state.
    fn add_until(
        &self,
        builder: &mut LoopBuilder,
        operands: Vec<Held>,
        stop: &Held,
    ) -> Option<Vec<Held>>;

    /// A function that fails once the host wants the loop to stop.
    fn interrupts(&self) -> impl FnMut() -> Result<()>;
}

/// A loop, for the host to run. Its operands end with the counter's bound.
struct Shared<L> {
    node: L,
    /// For each operand, its type, and its range if it is an integer.
    operands: Vec<(ArrayType, Option<[i64; 2]>)>,
    written: Vec<usize>,
    kernels: Variants<LoopKernel>,
}

fn integer(value: i64) -> Result<Dense> {
    dense_of(DType::I64, &[], &[Constant::from_bytes(DType::I64, &value.to_ne_bytes())])
}

impl<L: Independent> Shared<L> {
    fn add_to(&self, builder: &mut LoopBuilder, arguments: Vec<Held>) -> Option<Vec<Held>> {
        let known = |(x, (_, range)): (Held, &(_, Option<[i64; 2]>))| match *range {
            Some(range) => builder.clamped(&x, range),
            None => x,
        };
        let mut operands = Vec::from_iter(zip(arguments, &self.operands).map(known));
        let stop = operands.pop()?;
        self.node.add_until(builder, operands, &stop)
    }

    /// Runs the iterations of one `range`.
    fn run_range(
        &self,
        kernel: &LoopKernel,
        operands: &[Dense],
        range: Range<i64>,
        poll: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        let argument = |(at, x): (usize, &Dense)| match at {
            _ if at == self.node.counter() => integer(range.start),
            _ if at + 1 == operands.len() => integer(range.end),
            // SAFETY: the loop is independent, so other ranges use other elements.
            _ if self.written.contains(&at) => unsafe { x.lent("loop") },
            _ => Ok(x.clone()),
        };
        let arguments: Vec<_> = operands.iter().enumerate().map(argument).collect::<Result<_>>()?;
        kernel.run(arguments.into_iter(), poll).map(drop)
    }

    fn run(&self, operands: &[Dense]) -> Result<()> {
        let parameter = |(at, x): (usize, &Dense)| {
            Parameter::new(&self.operands[at].0, x.layout(), self.written.contains(&at))
        };
        let parameters = Vec::from_iter(operands.iter().enumerate().map(parameter));
        let kernel = self.kernels.get_or(parameters.iter().map(Parameter::strides), |mode| {
            LoopBuilder::build(mode, &parameters, |builder, arguments| {
                self.add_to(builder, arguments)
            })
            .expect("it has no list")
        });
        let value =
            |at: usize| operands[at].operand().number().expect("it is an integer").get::<i64>();
        let (start, stop, threads) =
            (value(self.node.counter()), value(operands.len() - 1), available_threads());
        let (began, mut next, mut interrupts) = (Instant::now(), start, self.node.interrupts());
        // The first iterations run here, and tell what the others will cost.
        let mut len = if threads == 1 || kernel.overwrites_argument {
            stop - start
        } else {
            (stop - start) / 64 + 1
        };
        loop {
            let end = next + len.min(stop - next);
            self.run_range(&kernel, operands, next..end, &mut interrupts)?;
            (next, len) = (end, len.saturating_mul(4));
            let (done, left) = ((next - start) as f64, (stop - next) as usize);
            if left == 0 {
                return Ok(());
            }
            if began.elapsed().as_secs_f64() * left as f64 > WORTH_THREADS.as_secs_f64() * done
                && is_balanced(left, threads)
            {
                return self.run_on_threads(&kernel, operands, next..stop);
            }
        }
    }

    fn run_on_threads(
        &self,
        kernel: &LoopKernel,
        operands: &[Dense],
        range: Range<i64>,
    ) -> Result<()> {
        // Only the calling thread can ask the host.
        let (caller, interruption) = (std::thread::current().id(), OnceLock::new());
        let outcome = try_for_each_range((range.end - range.start) as usize, 1, &|part| {
            let mut interrupts =
                (std::thread::current().id() == caller).then(|| self.node.interrupts());
            let poll = || {
                if let Some(Err(error)) = interrupts.as_mut().map(|check| check()) {
                    interruption.get_or_init(|| error);
                }
                if interruption.get().is_some() {
                    Err(Error::new(ErrorKind::Value, "loop", "it was interrupted"))
                } else {
                    Ok(())
                }
            };
            self.run_range(
                kernel,
                operands,
                range.start + part.start as i64..range.start + part.end as i64,
                poll,
            )
        });
        interruption.into_inner().map_or(outcome, Err)
    }
}

impl LoopBuilder {
    fn clamped(&mut self, x: &Held, [low, high]: [i64; 2]) -> Held {
        let (value, builder) = (self.integers(std::slice::from_ref(x))[0], &mut self.unit.builder);
        let ends = [low, high].map(|end| builder.word(end));
        let raised = builder.greatest(value, ends[0]);
        Held::of_item(Item {
            dtype: DType::I64,
            value: if low == high { ends[0] } else { builder.least(raised, ends[1]) },
        })
    }

    /// Whether the kernel is for people to read. It then shows a loop, and not the call that shares it.
    pub fn is_shown(&self) -> bool {
        self.unit.mode.keeps_text
    }

    /// Whether a counter has `fewest` or more steps to go, from the first of two integers to the second.
    /// If more than one is asked for, it must not be negative either.
    pub fn has_steps(&mut self, ends: &[Held; 2], fewest: usize) -> Held {
        let (ends, builder) = (self.integers(ends), &mut self.unit.builder);
        let mut value = builder.binary(Op::Less, ends[0], ends[1]);
        if fewest > 1 {
            let steps = builder.binary(Op::Subtract, ends[1], ends[0]);
            for (x, least) in [(ends[0], 0), (steps, fewest)] {
                let is_below = builder.with_bits(Op::Less, x, least as u64);
                let is_enough = builder.not(is_below);
                value = builder.binary(Op::And, value, is_enough);
            }
        }
        Held::of_item(Item { dtype: DType::Bool, value })
    }

    /// The `operands` of a loop after its iterations up to `stop`, of which it
    /// [has several](Self::has_steps). Threads share them if they turn out to take long enough.
    pub fn repeat_on_threads(
        &mut self,
        operation: &'static str,
        node: impl Independent,
        operands: Vec<Held>,
        stop: Held,
    ) -> Vec<Held> {
        let (counter, written) = (node.counter(), node.written());
        let own =
            |(at, x): (usize, Held)| if written.contains(&at) { self.exclusive(x) } else { x };
        let mut operands = Vec::from_iter(operands.into_iter().chain([stop]).enumerate().map(own));
        let describe = |x: &Held| {
            let shape = self
                .lens(x)
                .iter()
                .map(|&len| self.unit.known(len).map_or(UNKNOWN, |len| len as usize))
                .collect();
            let ty = ArrayType { dtype: x.dtype(), shape };
            let item = self.single(x).filter(|_| ty == ArrayType::new(DType::I64, &[]));
            (ty, item.map(|item| self.unit.builder.range(item.value).map(|end| end as i64)))
        };
        let (mut described, last) =
            (Vec::from_iter(operands.iter().map(describe)), operands.len() - 1);
        // A range starts and stops anywhere between the loop's own ends.
        let between = described[counter]
            .1
            .zip(described[last].1)
            .map(|([low, _], [_, high])| [low.max(0), high]);
        (described[counter].1, described[last].1) = (between, between);
        let shared = Shared {
            node,
            operands: described,
            written: written.clone(),
            kernels: Variants::default(),
        };
        self.call_in_place(operation, &operands, written, move |operands| shared.run(operands));
        operands.swap_remove(counter);
        operands
    }
}
