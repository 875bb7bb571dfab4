//! The kernel for one tile of a region: its loop over the rows, and all in a row but the vector loops.

use polyad_core::planner::Extent;
use polyad_core::primitive::{Formula, Primitive, Region};
use polyad_core::{Constant, DType};
use polyad_cpu::parts::{Fold, Map, copy_tile, has_same_bits};
use polyad_kernel::{Address, Op, Stored, Type, Value};

use super::routes::{MOST_LANES, Routes, Stream};
use super::schedule::{LOOP, Output, Schedule};
use crate::Mode;
use crate::item::{Item, fits_register};
use crate::operations::name_of;
use crate::unit::{Compiled, Unit};

/// Its frame starts with the number of rows, and then has each of the routes' pointers.
pub(super) struct TileKernel {
    pub compiled: Compiled,
    pub columns: usize,
    /// How many running folds of columns it updates at a time.
    pub fold_lanes: usize,
    /// The work for one element, in bytes moved or their equivalent.
    pub cost: usize,
}

/// Invariant W1: a node's `memory` has room for one element of its dtype, or for a row if it varies,
/// and no other live node uses that. The calls here rest on it.
pub(super) struct Row<'a> {
    pub unit: &'a mut Unit,
    pub schedule: &'a Schedule,
    pub routes: &'a Routes,
    pub columns: usize,
    /// The routes' pointers, at this row.
    pointers: Vec<Value>,
    /// The nodes that do not vary, and are in registers.
    pub singles: Vec<Option<Item>>,
    memory: Vec<Option<Address>>,
    /// The rows of the frame that hold nodes, and those that are free.
    buffers: Vec<(usize, Address)>,
    vacant: Vec<Address>,
}

pub(super) fn tile_kernel(
    region: &Region,
    routes: &Routes,
    Extent { rows, columns }: Extent,
    mode: Mode,
) -> TileKernel {
    let (schedule, mut unit) = (&Schedule::new(region, routes, columns, mode), Unit::new(mode));
    let words = unit.builder.reserve(8 * (1 + routes.pointers.len()));
    let mut word =
        |at: usize| unit.builder.load(Type::WORD, Stored::Whole, words.plus(8 * at as isize));
    let (count, pointers) = (word(0), Vec::from_iter((1..=routes.pointers.len()).map(word)));
    add_tile(&mut unit, schedule, routes, pointers, (rows > 1).then_some(count));
    let folds_in_loop =
        schedule.outputs.iter().any(|output| output.fold.is_some() && output.is_in_loop);
    let varying = schedule.nodes.iter().filter(|node| node.varies);
    let cost = varying
        .map(|node| {
            node.dtype.itemsize() * if node.needs_loop() { node.cost } else { 7 + node.cost }
        })
        .sum::<usize>()
        / 8;
    TileKernel {
        compiled: unit.finish(),
        columns,
        fold_lanes: if folds_in_loop { schedule.lanes.into() } else { 1 },
        cost: cost + 4 * schedule.outputs.len() + 1,
    }
}

/// Adds the work of a tile that starts at the routes' `pointers`, and has one row or else `count`.
pub(super) fn add_tile(
    unit: &mut Unit,
    schedule: &Schedule,
    routes: &Routes,
    pointers: Vec<Value>,
    count: Option<Value>,
) {
    let (nodes, columns) = (&schedule.nodes, schedule.columns);
    let (singles, memory) = (vec![None; nodes.len()], vec![None; nodes.len()]);
    let mut row = Row {
        unit,
        schedule,
        routes,
        columns,
        pointers,
        singles,
        memory,
        buffers: Vec::new(),
        vacant: Vec::new(),
    };
    (0..nodes.len())
        .filter(|&at| !nodes[at].varies && !nodes[at].moves)
        .for_each(|at| row.compute(at));
    if let Some(count) = count {
        let moving = Vec::from_iter(
            routes.pointers.iter().enumerate().filter(|(_, pointer)| pointer.row != 0),
        );
        let initial = Vec::from_iter(moving.iter().map(|&(at, _)| row.pointers[at]).chain([count]));
        let carried = row.unit.builder.begin_loop(&initial);
        moving.iter().zip(&carried).for_each(|(&(at, _), &pointer)| row.pointers[at] = pointer);
        row.stages();
        let (builder, steps) =
            (&mut row.unit.builder, moving.iter().map(|(_, pointer)| pointer.row).chain([-1]));
        let next = Vec::from_iter(
            carried
                .iter()
                .zip(steps)
                .map(|(&value, step)| builder.with_bits(Op::Add, value, step as u64)),
        );
        let is_done = builder.with_bits(Op::Equal, next[moving.len()], 0);
        let goes_on = builder.not(is_done);
        builder.continue_if(goes_on);
        builder.end_loop(&carried, &next);
    } else {
        row.stages();
    }
}

impl Row<'_> {
    fn stages(&mut self) {
        let Schedule { nodes, outputs, stages, .. } = self.schedule;
        for stage in 0..*stages {
            for (at, node) in nodes
                .iter()
                .enumerate()
                .filter(|(_, node)| node.stage == stage && !node.needs_loop())
            {
                if node.varies || node.moves {
                    self.compute(at);
                    self.release((stage, at));
                }
            }
            self.vector_loop(stage);
            self.release((stage, LOOP));
        }
        outputs.iter().filter(|output| !output.is_in_loop).for_each(|output| self.write(output));
    }

    pub(super) fn address(&self, stream: Stream) -> Address {
        Address::at(self.pointers[stream.pointer]).plus(stream.offset)
    }

    /// Room for a row of any node or conversion.
    fn buffer(&mut self) -> Address {
        let widest = self
            .schedule
            .nodes
            .iter()
            .map(|node| if node.dtype.is_complex() { 16 } else { 8 })
            .max();
        self.vacant.pop().unwrap_or_else(|| {
            self.unit
                .builder
                .reserve(self.columns.next_multiple_of(MOST_LANES) * widest.unwrap_or(0))
        })
    }

    /// Frees the buffers that nothing needs after this `time`.
    fn release(&mut self, time: (usize, usize)) {
        let done =
            self.buffers.extract_if(.., |(node, _)| self.schedule.nodes[*node].last_use <= time);
        self.vacant.extend(done.map(|(_, buffer)| buffer));
    }

    /// Where a node is in memory, or is to be written.
    pub(super) fn home(&mut self, at: usize) -> Address {
        let node = &self.schedule.nodes[at];
        if let Some(home) = node.stream.map(|stream| self.address(stream)).or(self.memory[at]) {
            return home;
        }
        let home = if node.varies { self.buffer() } else { self.unit.builder.reserve(16) };
        self.buffers.extend(node.varies.then_some((at, home)));
        *self.memory[at].insert(home)
    }

    pub(super) fn single(&self, at: usize) -> Item {
        self.singles[at].expect("it was computed earlier")
    }

    /// `len` elements of a node in memory. Any buffer that this takes goes in `borrowed`.
    fn run_of(&mut self, at: usize, len: usize, borrowed: &mut Vec<Address>) -> Address {
        let (node, home) = (&self.schedule.nodes[at], self.home(at));
        if let Some(single) = self.singles[at].filter(|_| node.stream.is_none()) {
            self.unit.store(single, home);
        }
        if node.varies || len == 1 {
            return home;
        }
        let run = self.buffer();
        borrowed.push(run);
        self.copy(node.dtype, run, home, 0, len);
        run
    }

    /// Copies `len` elements, which are `stride` apart in the source.
    fn copy(&mut self, dtype: DType, to: Address, from: Address, stride: isize, len: usize) {
        self.unit.call("copy", &[to, from], move |runs| {
            // SAFETY: W1.
            unsafe {
                copy_tile(dtype, (runs[0], [0, 1]), (runs[1], [0, stride]), Extent::row(len))
            };
            Ok(())
        });
    }

    /// Computes a node that no vector loop computes.
    fn compute(&mut self, at: usize) {
        let node = &self.schedule.nodes[at];
        match node.formula {
            Formula::Constant(constant) if node.is_inline => {
                self.singles[at] = Some(self.unit.constant(constant, 1))
            }
            Formula::Constant(constant) => self.store_constant(at, constant),
            Formula::Map(primitive, ref operands) if node.is_inline => {
                let operands = Vec::from_iter(operands.iter().map(|&operand| self.single(operand)));
                self.singles[at] = Some(self.unit.map(primitive, &operands));
            }
            Formula::Map(primitive, ref operands) => self.call_map(at, primitive, operands),
            Formula::Fold(op, operand) if !node.is_inline => {
                let (fold, len, mut borrowed) =
                    (Fold::new(op, node.dtype), self.columns, Vec::new());
                let runs = [self.home(at), self.run_of(operand, len, &mut borrowed)];
                self.unit.call("fold", &runs, move |runs| {
                    // SAFETY: W1.
                    unsafe { fold.row(runs[0], runs[1], len) };
                    Ok(())
                });
                self.vacant.extend(borrowed);
            }
            Formula::Fold(..) | Formula::Load { .. } => {}
        }
        if !node.varies && self.singles[at].is_none() && fits_register(node.dtype) {
            let home = self.home(at);
            self.singles[at] = Some(self.unit.load(node.dtype, 1, home));
        }
    }

    fn store_constant(&mut self, at: usize, constant: Constant) {
        let home = self.home(at);
        for (offset, bytes) in (0..).step_by(2).zip(constant.bytes().as_chunks().0) {
            let piece = self.unit.builder.word(u16::from_ne_bytes(*bytes).into());
            self.unit.builder.store(piece, Stored::U16, home.plus(offset));
        }
    }

    /// Computes a node by its eager kernel, with any conversions before and after.
    fn call_map(&mut self, at: usize, primitive: Primitive, operands: &[usize]) {
        let (node, (dtypes, second)) =
            (&self.schedule.nodes[at], self.schedule.signature(operands));
        let ((map, order), len) = (
            Map::new(primitive, &dtypes, second.as_ref()),
            if node.varies { self.columns } else { 1 },
        );
        let (home, mut borrowed) = (self.home(at), Vec::new());
        let mut runs = vec![home];
        // SAFETY: W1, and each conversion has a buffer of its own.
        unsafe {
            for (position, &operand) in order.iter().enumerate() {
                runs.push(self.run_of(operands[operand], len, &mut borrowed));
                if !has_same_bits(dtypes[operand], map.input(position)) {
                    let converted = self.buffer();
                    let original = std::mem::replace(&mut runs[1 + position], converted);
                    self.unit.call_map(
                        "astype",
                        Map::cast(dtypes[operand], map.input(position)),
                        &[converted, original],
                        len,
                    );
                    borrowed.push(converted);
                }
            }
            if has_same_bits(map.output(), node.dtype) {
                self.unit.call_map(name_of(primitive), map, &runs, len);
            } else {
                runs[0] = self.buffer();
                self.unit.call_map(name_of(primitive), map, &runs, len);
                self.unit.call_map(
                    "astype",
                    Map::cast(map.output(), node.dtype),
                    &[home, runs[0]],
                    len,
                );
                borrowed.push(runs[0]);
            }
        }
        self.vacant.extend(borrowed);
    }

    /// Does a store that no vector loop does.
    fn write(&mut self, &Output { node, stream, fold, .. }: &Output) {
        let (own, to) = (&self.schedule.nodes[node], self.address(stream));
        let (len, mut borrowed) = (if stream.varies { self.columns } else { 1 }, Vec::new());
        match (fold, self.singles[node]) {
            (None, Some(single)) if len == 1 => self.unit.store(single, to),
            (None, _) => {
                let from = self.run_of(node, 1, &mut borrowed);
                self.copy(own.dtype, to, from, own.varies.into(), len);
            }
            (Some(op), _) => {
                let (fold, from) =
                    (Fold::new(op, own.dtype), self.run_of(node, len, &mut borrowed));
                self.unit.call("fold", &[to, from], move |runs| {
                    // SAFETY: W1.
                    unsafe { fold.merge(runs[0], runs[1], len) };
                    Ok(())
                });
            }
        }
        self.vacant.extend(borrowed);
    }
}
