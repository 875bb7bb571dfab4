//! Loops over a box whose lengths and strides are words of the kernel.
//!
//! At each index the same formulas are computed, and the last is stored or folded into the output. The
//! innermost loop takes whole vectors where the strides allow, and single elements for the rest.

mod jam;
mod row;
mod threads;

use polyad_core::layout::resolve_index;
use polyad_core::primitive::{Primitive, ReduceOp};
use polyad_core::{Constant, DType, PerAxis};
use polyad_kernel::{Address, Op, Value};
use smallvec::SmallVec;

use crate::item::Item;
use crate::operations::instruction_count;
use crate::unit::Unit;

/// Invariant N1: each stream stays inside its array at every index. The first is the output. It may be
/// written, is apart from the others, and repeats an element only if there is a fold.
#[derive(Clone)]
pub(crate) struct Nest {
    pub lens: PerAxis<Value>,
    pub streams: Vec<Stream>,
    pub formulas: Vec<(DType, Formula)>,
    /// How a value joins what the output holds already. If `None`, it replaces that.
    pub fold: Option<ReduceOp>,
}

/// How an array is walked.
#[derive(Clone)]
pub(crate) struct Stream {
    pub dtype: DType,
    /// It has no index.
    pub first: Address,
    /// In elements.
    pub strides: PerAxis<Value>,
    /// What each stride is unless its axis turns out to be broadcast, if that is a constant.
    pub usual: PerAxis<Option<isize>>,
}

#[derive(Clone)]
pub(crate) enum Formula {
    Load(usize),
    Constant(Constant),
    /// The same everywhere.
    Item(Item),
    Map(Primitive<'static>, SmallVec<[usize; 3]>),
    /// An element of a stream that does not move. Each of its axes has a length, a stride, and the
    /// formula of an index, which is checked.
    Gather(usize, Vec<([Value; 2], usize)>),
}

impl Nest {
    /// The second operand of a formula, if that is a constant.
    fn second(&self, operands: &[usize]) -> Option<&Constant> {
        if let Formula::Constant(constant) = &self.formulas[*operands.get(1)?].1 {
            Some(constant)
        } else {
            None
        }
    }

    fn dtypes(&self, operands: &[usize]) -> SmallVec<[DType; 3]> {
        operands.iter().map(|&operand| self.formulas[operand].0).collect()
    }

    /// About how many instructions one index takes.
    fn instruction_count(&self) -> usize {
        let count = |(_, formula): &(DType, Formula)| match formula {
            Formula::Map(primitive, operands) => {
                instruction_count(*primitive, &self.dtypes(operands), self.second(operands))
            }
            Formula::Gather(_, axes) => 6 * axes.len(),
            Formula::Load(_) => 1,
            Formula::Constant(_) | Formula::Item(_) => 0,
        };
        self.formulas.iter().map(count).sum::<usize>() + 1
    }

    fn remove_axis(&mut self, axis: usize) {
        self.lens.remove(axis);
        for stream in &mut self.streams {
            stream.strides.remove(axis);
            stream.usual.remove(axis);
        }
    }

    /// Drops the axes of length one, merges neighbours that every stream crosses in even steps, and
    /// puts last the axis along which the fewest streams jump.
    fn arrange(&mut self, unit: &mut Unit) {
        for axis in (0..self.lens.len()).rev() {
            let Some(&inner) =
                self.lens.get(axis + 1).filter(|_| unit.known(self.lens[axis]) != Some(1))
            else {
                if unit.known(self.lens[axis]) == Some(1) {
                    self.remove_axis(axis);
                }
                continue;
            };
            if self
                .streams
                .iter()
                .all(|x| unit.times(inner, x.strides[axis + 1]) == x.strides[axis])
            {
                self.lens[axis + 1] = unit.times(self.lens[axis], inner);
                self.remove_axis(axis);
            }
        }
        let cost = |&axis: &usize| {
            let jumps =
                self.streams.iter().filter(|x| !matches!(x.usual[axis], Some(-1..=1))).count();
            (unit.known(self.lens[axis]).is_some_and(|len| len < 4), jumps)
        };
        if let Some(axis) = (0..self.lens.len()).rev().min_by_key(cost) {
            self.lens[axis..].rotate_left(1);
            for stream in &mut self.streams {
                stream.strides[axis..].rotate_left(1);
                stream.usual[axis..].rotate_left(1);
            }
        }
    }
}

impl Unit {
    /// Adds the loops. If there is enough work when the kernel runs, threads share it.
    pub(crate) fn nest(&mut self, operation: &'static str, mut nest: Nest) {
        if nest.lens.iter().all(|&len| self.known(len) != Some(0)) {
            nest.arrange(self);
            self.with_threads(operation, &nest);
        }
    }

    fn serial_nest(&mut self, operation: &'static str, nest: &Nest) {
        let at = Vec::from_iter(nest.streams.iter().map(|stream| stream.first));
        self.outer_loops(operation, nest, 0, &at);
    }

    fn outer_loops(&mut self, operation: &'static str, nest: &Nest, axis: usize, at: &[Address]) {
        if axis + 1 >= nest.lens.len() {
            return self.row(operation, nest, at);
        }
        let mut start = self.builder.word(0);
        if let Some(jammed) = nest.jammed(self, axis) {
            let stop = self.builder.with_bits(Op::And, nest.lens[axis], !(Nest::JAMMED as u64 - 1));
            let at = nest.jammed_addresses(self, axis, at);
            self.walk_axis(operation, &jammed, axis, ([start, stop], Nest::JAMMED), &at);
            start = stop;
        }
        self.walk_axis(operation, nest, axis, ([start, nest.lens[axis]], 1), at);
    }

    fn walk_axis(
        &mut self,
        operation: &'static str,
        nest: &Nest,
        axis: usize,
        (ends, step): ([Value; 2], usize),
        at: &[Address],
    ) {
        self.counted(ends, step, &[], |unit, position, _| {
            let moved = |(stream, &at): (&Stream, &Address)| {
                let at = unit.moved(at, position, stream.strides[axis], stream.dtype.itemsize());
                unit.unindexed(at, stream.dtype.itemsize())
            };
            let at = Vec::from_iter(nest.streams.iter().zip(at).map(moved));
            unit.outer_loops(operation, nest, axis + 1, &at);
            Vec::new()
        });
    }

    /// The last of the values that `body` carries from each position to the next.
    fn counted(
        &mut self,
        [start, end]: [Value; 2],
        step: usize,
        initial: &[Value],
        mut body: impl FnMut(&mut Self, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let runs = self.builder.binary(Op::Less, start, end);
        match (self.known(runs), self.builder.excess(end, start)) {
            (Some(0), _) => return initial.to_vec(),
            (Some(_), distance) if distance <= step as i128 => return body(self, start, initial),
            (None, _) => self.builder.begin_if(runs),
            _ => {}
        }
        let carried = self.builder.begin_loop(&[initial, &[start]].concat());
        let (&position, values) = carried.split_last().expect("the position is there");
        let mut next = body(self, position, values);
        next.push(self.builder.with_bits(Op::Add, position, step as u64));
        let goes_on = self.builder.binary(Op::Less, next[initial.len()], end);
        self.builder.continue_if(goes_on);
        self.builder.end_loop(&carried, &next);
        next.pop();
        if self.known(runs).is_some() {
            return next;
        }
        self.builder.begin_else(&next);
        self.builder.end_if(initial)
    }

    /// The position that `index` means on an `axis` of length `len`. If there is none, the kernel fails
    /// with the eager error.
    pub(crate) fn position(
        &mut self,
        operation: &'static str,
        index: Value,
        axis: usize,
        len: Value,
    ) -> Value {
        let check = |unit: &mut Self, position: Value| {
            let is_inside = unit.builder.binary(Op::Below, position, len);
            unit.check(is_inside, &[index, len], move |words| {
                resolve_index(operation, words[0] as i128, axis, words[1] as usize)
                    .expect_err("it is outside")
            });
            position
        };
        // Arithmetic can be hoisted out of a loop, but inside one a branch is quicker.
        if !self.builder.varies(index) || self.builder.range(index)[0] >= 0 {
            let is_negative = self.builder.with_bits(Op::ShiftRightSigned, index, 63);
            let shift = self.builder.binary(Op::And, is_negative, len);
            let position = self.builder.binary(Op::Add, index, shift);
            return check(self, position);
        }
        if let Some(position) = self.builder.kept([index, len]) {
            return position;
        }
        let is_inside = self.builder.binary(Op::Below, index, len);
        let is_outside = self.builder.not(is_inside);
        self.builder.begin_unless(is_outside);
        self.builder.begin_else(&[index]);
        let from_end = self.builder.binary(Op::Add, index, len);
        check(self, from_end);
        let position = self.builder.end_if(&[from_end])[0];
        self.builder.keep([index, len], position);
        position
    }
}
