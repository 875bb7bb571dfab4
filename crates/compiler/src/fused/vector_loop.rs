//! One loop along a row, with its values in vector registers.
//!
//! A row that does not end at a whole vector ends with one that overlaps the vector before it. That
//! computes some results twice, which does no harm, and folds leave out those lanes.

use polyad_core::primitive::{Formula, ReduceOp};
use polyad_cpu::parts::Fold;
use polyad_kernel::{Address, Element, Op, Stored, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::routes::{MOST_LANES, Route};
use super::row::Row;
use super::schedule::Node;
use crate::item::Item;

/// A node's value at each of the vectors that are computed side by side.
type Copies = SmallVec<[Item; 4]>;

/// Any window of this is a mask that leaves out some first lanes.
static MASKS: [[i32; MOST_LANES]; 2] = [[0; MOST_LANES], [-1; MOST_LANES]];

/// Some vectors that follow each other, from the column `index + start`.
#[derive(Clone, Copy)]
struct Span {
    index: Option<Value>,
    start: usize,
    count: usize,
    /// How many first lanes an earlier vector has done.
    overlap: usize,
}

impl Span {
    /// The same vectors, moved on so that they overlap no earlier one.
    fn apart(self) -> Self {
        Self { start: self.start + self.overlap, ..self }
    }
}

/// A fold along the row, and the running values of its lanes.
struct Running {
    node: usize,
    op: ReduceOp,
    totals: Copies,
}

struct VectorLoop<'a, 'b> {
    row: &'a mut Row<'b>,
    stage: usize,
    lanes: u8,
    /// The nodes that do not vary, in every lane.
    splats: Vec<Option<Item>>,
    folds: Vec<Running>,
}

impl Row<'_> {
    pub(super) fn vector_loop(&mut self, stage: usize) {
        let (nodes, lanes) = (&self.schedule.nodes, self.schedule.lanes);
        let is_here = |node: &Node| node.is_in_loop(stage);
        if !nodes.iter().any(is_here) {
            return;
        }
        let (width, work) = (usize::from(lanes), self.schedule.work(stage));
        // Independent vectors hide each other's latency, and share the cost of looping.
        let count = (if work <= 12 {
            4
        } else if work <= 80 {
            2
        } else {
            1
        })
        .min(self.columns / width);
        let splat = |(at, node): (usize, &Node)| {
            (is_here(node) && !node.varies).then(|| self.unit.splat(self.single(at), lanes))
        };
        let splats = nodes.iter().enumerate().map(splat).collect();
        let running = |(node, own): (usize, &Node)| match own.formula {
            Formula::Fold(op, _) if own.is_inline && own.stage == stage + 1 => Some(Running {
                node,
                op,
                totals: smallvec![self.unit.constant(Fold::identity(op, own.dtype), lanes); count],
            }),
            _ => None,
        };
        let folds = nodes.iter().enumerate().filter_map(running).collect();
        VectorLoop { row: self, stage, lanes, splats, folds }.emit(count);
    }
}

impl VectorLoop<'_, '_> {
    fn emit(mut self, count: usize) {
        let (columns, width) = (self.row.columns, usize::from(self.lanes));
        let (whole, step) = (columns / width * width, count * width);
        let looped = if columns >= 2 * step { columns / step * step } else { 0 };
        if looped > 0 {
            self.repeat(count, looped);
        }
        for start in (looped..whole).step_by(step) {
            self.body(Span {
                index: None,
                start,
                count: count.min((whole - start) / width),
                overlap: 0,
            });
        }
        if whole < columns {
            self.body(Span {
                index: None,
                start: columns - width,
                count: 1,
                overlap: whole + width - columns,
            });
        }
        let unit = &mut self.row.unit;
        for Running { node, op, mut totals } in self.folds {
            while totals.len() > 1 {
                let (first, second) = (totals.remove(0), totals.remove(0));
                totals.push(unit.join(op, first, second));
            }
            self.row.singles[node] = Some(unit.fold_lanes(op, totals[0]));
        }
    }

    fn totals(&mut self) -> impl Iterator<Item = &mut Item> {
        self.folds.iter_mut().flat_map(|fold| &mut fold.totals)
    }

    /// Covers the columns up to `end`, with `count` vectors in each iteration.
    fn repeat(&mut self, count: usize, end: usize) {
        let zero = self.row.unit.builder.word(0);
        let initial =
            Vec::from_iter([zero].into_iter().chain(self.totals().map(|total| total.value)));
        let carried = self.row.unit.builder.begin_loop(&initial);
        self.totals().zip(&carried[1..]).for_each(|(total, &value)| total.value = value);
        self.body(Span { index: Some(carried[0]), start: 0, count, overlap: 0 });
        let index = self.row.unit.builder.with_bits(
            Op::Add,
            carried[0],
            (count * usize::from(self.lanes)) as u64,
        );
        let next =
            Vec::from_iter([index].into_iter().chain(self.totals().map(|total| total.value)));
        let builder = &mut self.row.unit.builder;
        let goes_on = builder.with_bits(Op::Less, index, end as u64);
        builder.continue_if(goes_on);
        builder.end_loop(&carried, &next);
    }

    /// The address of each vector of a span, in the row of a node that starts at `first`.
    fn addresses(
        &self,
        node: usize,
        first: Address,
        span: Span,
    ) -> impl Iterator<Item = Address> + use<> {
        let (itemsize, width) =
            (self.row.schedule.nodes[node].dtype.itemsize(), usize::from(self.lanes));
        (0..span.count).map(move |copy| Address {
            index: span.index,
            ..first.plus(((span.start + copy * width) * itemsize) as isize)
        })
    }

    /// Where a span of a node is in memory. If only loops use that, the last vector has room of its own,
    /// because a load of two overlapping stores would have to wait for them.
    fn places(&mut self, node: usize, span: Span) -> impl Iterator<Item = Address> + use<> {
        let (own, home) = (&self.row.schedule.nodes[node], self.row.home(node));
        self.addresses(
            node,
            home,
            if own.is_kept && !own.is_called_on { span.apart() } else { span },
        )
    }

    /// Fetches the next row of each input and output, as far as this span reaches.
    fn prefetch(&mut self, span: Span) {
        let (schedule, routes, width) =
            (self.row.schedule, self.row.routes, usize::from(self.lanes));
        let loads =
            schedule.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.stream?)));
        let streams = Vec::from_iter(
            loads.chain(schedule.outputs.iter().map(|output| (output.node, output.stream))),
        );
        for (node, stream) in streams {
            let (pointer, itemsize) =
                (&routes.pointers[stream.pointer], schedule.nodes[node].dtype.itemsize());
            if stream.varies && pointer.route == Route::Direct && pointer.row != 0 && itemsize <= 8
            {
                let lines = self
                    .addresses(node, self.row.address(stream).plus(pointer.row), span)
                    .step_by(64_usize.div_ceil(width * itemsize));
                lines.for_each(|line| self.row.unit.builder.prefetch(itemsize, line));
            }
        }
    }

    /// A node's vectors. Unless the body has computed them, they are in memory or do not vary.
    fn get(&mut self, values: &mut [Option<Copies>], node: usize, span: Span) -> Copies {
        if let Some(splat) = self.splats[node] {
            return smallvec![splat; span.count];
        }
        let loaded = || {
            let dtype = self.row.schedule.nodes[node].dtype;
            self.places(node, span)
                .map(|address| self.row.unit.load(dtype, self.lanes, address))
                .collect()
        };
        values[node].get_or_insert_with(loaded).clone()
    }

    fn body(&mut self, span: Span) {
        let (schedule, stage) = (self.row.schedule, self.stage);
        let values = &mut vec![None; schedule.nodes.len()];
        if schedule.busiest == Some(stage) && span.index.is_some() {
            self.prefetch(span);
        }
        for (at, node) in schedule.nodes.iter().enumerate().filter(|(_, node)| node.needs_loop()) {
            let (Formula::Map(primitive, operands), true) = (&node.formula, node.is_in_loop(stage))
            else {
                continue;
            };
            let operands = SmallVec::<[_; 3]>::from_iter(
                operands.iter().map(|&operand| self.get(values, operand, span)),
            );
            let one = |copy: usize| {
                self.row.unit.map(
                    *primitive,
                    &SmallVec::<[_; 3]>::from_iter(operands.iter().map(|x| x[copy])),
                )
            };
            let results: Copies = (0..span.count).map(one).collect();
            if node.is_kept {
                self.places(at, span)
                    .zip(&results)
                    .for_each(|(address, &result)| self.row.unit.store(result, address));
            }
            values[at] = Some(results);
        }
        for output in schedule
            .outputs
            .iter()
            .filter(|output| output.is_in_loop && schedule.nodes[output.node].stage == stage)
        {
            let own = if output.fold.is_some() { span.apart() } else { span };
            for (address, mut item) in self
                .addresses(output.node, self.row.address(output.stream), own)
                .zip(self.get(values, output.node, span))
            {
                if let Some(op) = output.fold {
                    let total = self.row.unit.load(item.dtype, self.lanes, address);
                    item = self.row.unit.join(op, total, item);
                }
                self.row.unit.store(item, address);
            }
        }
        for at in 0..self.folds.len() {
            let Running { node, op, .. } = self.folds[at];
            for (copy, term) in
                self.get(values, schedule.nodes[node].operands()[0], span).into_iter().enumerate()
            {
                let term = if span.overlap > 0 {
                    self.without_first(span.overlap, op, term)
                } else {
                    term
                };
                let total = self.row.unit.join(op, self.folds[at].totals[copy], term);
                self.folds[at].totals[copy] = self.row.unit.plain(total);
            }
        }
    }

    /// `term` with the identity of `op` in so many first lanes.
    fn without_first(&mut self, count: usize, op: ReduceOp, term: Item) -> Item {
        let unit = &mut self.row.unit;
        let window = unit.address_of(MASKS.as_flattened()[MOST_LANES - count..].as_ptr());
        let mask = unit.builder.load(
            Type { element: Element::I32, lanes: self.lanes },
            Stored::Whole,
            window,
        );
        let (term, identity) =
            (unit.plain(term), unit.constant(Fold::identity(op, term.dtype), self.lanes));
        let mask = unit.mask_like(mask, term.value.ty);
        Item { value: unit.builder.select(mask, term.value, identity.value), ..term }
    }
}
