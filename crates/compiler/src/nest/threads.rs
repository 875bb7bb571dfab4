//! Sharing a large nest among threads, each of which runs a kernel of its own on a part of one axis.

use std::ops::Range;
use std::sync::OnceLock;

use polyad_core::primitive::{Primitive, ReduceOp};
use polyad_core::{AxisSet, Operand, Result};
use polyad_cpu::parts::{Fold, launch};
use polyad_kernel::{Address, Op, Stored, Type, Value};
use polyad_runtime::{Scratch, available_threads, fork, grain, try_for_each_range};

use super::{Formula, Nest, Stream};
use crate::Mode;
use crate::fused::packed;
use crate::unit::{Compiled, Unit};

/// The words that describe a nest.
fn words(nest: &mut Nest) -> impl Iterator<Item = &mut Value> {
    let of_streams =
        nest.streams.iter_mut().flat_map(|x| [&mut x.first.base].into_iter().chain(&mut x.strides));
    let gathers = nest
        .formulas
        .iter_mut()
        .filter_map(|(_, x)| if let Formula::Gather(_, axes) = x { Some(axes) } else { None });
    nest.lens.iter_mut().chain(of_streams).chain(gathers.flatten().flat_map(|(axis, _)| axis))
}

/// A nest, for the host to run.
struct Shared {
    operation: &'static str,
    nest: Nest,
    mode: Mode,
    /// The axis that is cut, and the fewest indices that make a task.
    axis: usize,
    grain: usize,
    /// The fold of the tasks' results, if the output is one element or one packed row.
    fold: Option<ReduceOp>,
    /// For each of the nest's [`words`], its value if that is a constant, and the first that equals it.
    words: Vec<(Option<isize>, usize)>,
    /// It is made when it is first needed.
    kernel: OnceLock<Compiled>,
}

impl Shared {
    /// The number of a stream's first word.
    fn word_of(&self, stream: usize) -> usize {
        let rank = self.nest.lens.len();
        rank + stream * (1 + rank)
    }

    /// A kernel whose frame starts with the words.
    fn compile(&self) -> Compiled {
        let (mut unit, mut nest) = (Unit::new(self.mode), self.nest.clone());
        let room = unit.builder.reserve(8 * self.words.len());
        let mut values = Vec::<Value>::new();
        for (at, (word, &(known, first))) in words(&mut nest).zip(&self.words).enumerate() {
            *word = match known {
                Some(known) => unit.builder.word(known as i64),
                None if first < at => values[first],
                None => unit.builder.load(Type::WORD, Stored::Whole, room.plus(8 * at as isize)),
            };
            values.push(*word);
        }
        unit.serial_nest(self.operation, &nest);
        unit.finish()
    }

    /// Runs a `part` of the axis. If there is an `out`, that takes the place of the output.
    ///
    /// # Safety
    /// N1 holds for the `words`, and no other thread writes the same elements.
    unsafe fn run_part(
        &self,
        words: &[usize],
        part: Range<usize>,
        out: Option<usize>,
    ) -> Result<()> {
        let kernel = fork::get_or_init(&self.kernel, || self.compile());
        let mut memory = Scratch::<u8>::new(kernel.frame_size())?;
        let frame = memory.as_mut_ptr();
        // SAFETY: the frame starts with room for the words, and the part is inside the axis.
        unsafe {
            let own = frame.cast::<usize>();
            own.copy_from_nonoverlapping(words.as_ptr(), words.len());
            own.add(self.axis).write(part.len());
            for (number, stream) in self.nest.streams.iter().enumerate() {
                let (at, elements) = (self.word_of(number), part.start * stream.dtype.itemsize());
                own.add(at).write(
                    words[at].wrapping_add(words[at + 1 + self.axis].wrapping_mul(elements)),
                );
            }
            if let Some(out) = out {
                own.add(self.word_of(0))
                    .write(out.wrapping_sub(self.nest.streams[0].first.offset as usize));
            }
            kernel.run(frame, || Ok(()))
        }
    }

    /// # Safety
    /// N1 holds for the `words`.
    unsafe fn run(&self, arguments: &[*mut u8]) -> Result<()> {
        let words = Vec::from_iter(arguments.iter().map(|word| word.expose_provenance()));
        let (len, output) = (words[self.axis], &self.nest.streams[0]);
        let per_index = words[..self.nest.lens.len()].iter().product::<usize>() / len.max(1);
        let grain = self.grain.div_ceil(per_index.max(1));
        let grain =
            if self.axis + 1 == self.nest.lens.len() { grain.next_multiple_of(64) } else { grain };
        // Each task's own row of totals must cost little beside its work.
        let has_row = self.fold.is_some() && words[self.word_of(0) + self.nest.lens.len()] != 0;
        let (width, grain) = if has_row {
            (words[1], grain.max(64).max(len.div_ceil(64)).next_multiple_of(Nest::JAMMED))
        } else {
            (1, grain)
        };
        let (count, part) = (len.div_ceil(grain), |tasks: Range<usize>| {
            tasks.start * grain..len.min(tasks.end * grain)
        });
        let Some(op) = self.fold else {
            // The output may turn out to be summed along the axis.
            let is_summed = words[self.word_of(0) + 1 + self.axis] == 0;
            // Memory is read fastest in long runs, so rows are cut no more often than they must be.
            let cuts_rows = self.axis > 0 && self.axis + 1 == self.nest.lens.len();
            let fewest = if is_summed {
                count
            } else if cuts_rows {
                count / available_threads()
            } else {
                1
            };
            // SAFETY: the caller's promise, and the parts have different elements of the output.
            return try_for_each_range(count, fewest, &|tasks| unsafe {
                self.run_part(&words, part(tasks), None)
            });
        };
        let (dtype, bytes) = (output.dtype, width * output.dtype.itemsize());
        let out = arguments[self.word_of(0)].wrapping_offset(output.first.offset);
        let (identity, mut totals) =
            (Fold::identity(op, dtype), Scratch::<u8>::new((count + 1) * bytes)?);
        let (first, layouts) =
            (totals.as_mut_ptr(), [packed(&[count + 1, width]), packed(&[width])]);
        let address = first.expose_provenance();
        let reduce =
            Primitive::Reduce { op, dtype, axes: AxisSet::all(1), keep: false, skip_nan: false };
        // SAFETY: the caller's promise, and each task has its own totals. The last are the output's own values.
        unsafe {
            try_for_each_range(count, 1, &|mut tasks| {
                tasks.try_for_each(|task| {
                    let own = address + task * bytes;
                    let row = std::slice::from_raw_parts_mut(
                        std::ptr::with_exposed_provenance_mut::<u8>(own),
                        bytes,
                    );
                    fill(row, identity.bytes());
                    self.run_part(&words, part(task..task + 1), Some(own))
                })
            })?;
            first.add(count * bytes).copy_from_nonoverlapping(out, bytes);
            let totals = Operand::from_raw_parts(first, dtype, &layouts[0]);
            launch(
                self.operation,
                &reduce,
                &[totals],
                Operand::from_raw_parts(out, dtype, &layouts[1]),
            )
        }
    }
}

/// Fills `bytes` with copies of a `pattern`, doubling the filled part each time.
fn fill(bytes: &mut [u8], pattern: &[u8]) {
    let mut done = pattern.len();
    bytes[..done].copy_from_slice(pattern);
    while done < bytes.len() {
        let len = done.min(bytes.len() - done);
        bytes.copy_within(..len, done);
        done += len;
    }
}

impl Unit {
    /// Adds the loops, or a call that shares them among threads, or a choice between the two.
    pub(super) fn with_threads(&mut self, operation: &'static str, nest: &Nest) {
        /// With fewer tasks than this, waking the threads costs more than it saves.
        const FEWEST_TASKS: usize = 3;
        let is_kept = |axis: usize| self.known(nest.streams[0].strides[axis]) != Some(0);
        let is_long = |axis: usize| self.known(nest.lens[axis]).is_none_or(|len| len >= 4);
        let mut axes = 0..nest.lens.len();
        let sums_rows = nest.lens.len() == 2
            && !is_kept(0)
            && self.known(nest.streams[0].strides[1]) == Some(1)
            && self.known(nest.lens[0]).is_none_or(|len| len >= 128);
        let fold = nest.fold.filter(|_| sums_rows || !axes.clone().any(is_kept));
        let Some(axis) = axes.find(|&axis| is_long(axis) && (fold.is_some() || is_kept(axis)))
        else {
            return self.serial_nest(operation, nest);
        };
        let widest = nest.formulas.iter().map(|(dtype, _)| dtype.itemsize()).max().unwrap_or(1);
        let grain = grain(
            nest.instruction_count() * if nest.has_vectors(self) { widest.div_ceil(2) } else { 6 },
        );
        let one = self.builder.word(1);
        let size = nest.lens.iter().fold(one, |size, &len| self.times(size, len));
        let is_small = self.builder.with_bits(Op::Below, size, (FEWEST_TASKS * grain) as u64);
        match self.known(is_small) {
            Some(0) => self.call_threads(operation, nest.clone(), axis, grain, fold),
            Some(_) => self.serial_nest(operation, nest),
            None => {
                let is_large = self.builder.not(is_small);
                self.builder.begin_unless(is_large);
                self.serial_nest(operation, nest);
                self.builder.begin_else(&[]);
                self.call_threads(operation, nest.clone(), axis, grain, fold);
                self.builder.end_if(&[]);
            }
        }
    }

    fn call_threads(
        &mut self,
        operation: &'static str,
        mut nest: Nest,
        axis: usize,
        grain: usize,
        fold: Option<ReduceOp>,
    ) {
        let (rank, zero) = (nest.lens.len(), self.builder.word(0));
        for (dtype, formula) in &mut nest.formulas {
            if let Formula::Item(item) = *formula {
                let first = self.builder.reserve(8);
                self.store(item, first);
                *formula = Formula::Load(nest.streams.len());
                nest.streams.push(Stream {
                    dtype: *dtype,
                    first,
                    strides: vec![zero; rank].into(),
                    usual: vec![Some(0); rank].into(),
                });
            }
        }
        let values = Vec::from_iter(words(&mut nest).map(|word| *word));
        // A task changes the length of the axis and the first address of each stream. Streams that move
        // alike share that address.
        let stream_at = |at: usize| {
            let after = at.checked_sub(rank).filter(|after| after % (1 + rank) == 0)?;
            Some(after / (1 + rank)).filter(|&stream| stream < nest.streams.len())
        };
        let class = |at: usize| match stream_at(at) {
            Some(stream) => (
                Some((stream == 0, nest.streams[stream].dtype, nest.streams[stream].strides[axis])),
                false,
            ),
            None => (None, at == axis),
        };
        let word = |at: usize| {
            let first =
                (0..at).find(|&other| values[other] == values[at] && class(other) == class(at));
            (self.known(values[at]).filter(|_| class(at) == (None, false)), first.unwrap_or(at))
        };
        let words = (0..values.len()).map(word).collect();
        let shared = Shared {
            operation,
            nest,
            mode: self.mode,
            axis,
            grain,
            fold,
            words,
            kernel: OnceLock::new(),
        };
        // SAFETY: N1.
        self.call(
            operation,
            &Vec::from_iter(values.into_iter().map(Address::at)),
            move |words| unsafe { shared.run(words) },
        );
    }
}
