//! The innermost loop of a nest.

use polyad_core::DType;
use polyad_core::primitive::ReduceOp;
use polyad_cpu::parts::Fold;
use polyad_kernel::{Address, Op, Value};
use smallvec::SmallVec;

use super::{Formula, Nest};
use crate::item::Item;
use crate::operations::{has_instructions, joining, lanes_for, working_size};
use crate::unit::Unit;

/// So many running totals hide the time that an addition takes.
const TOTALS: usize = 4;
/// A loop with more instructions than this gains nothing from being unrolled.
const LIGHT: usize = 12;

/// One way to walk a row.
struct Walk<'a> {
    operation: &'static str,
    nest: &'a Nest,
    at: &'a [Address],
    strides: Vec<Value>,
    lanes: u8,
    /// The value of each formula that is the same along the row.
    uniform: Vec<Option<Item>>,
}

impl Nest {
    /// The lanes of the vectors that a row can take, if it has any.
    fn lanes(&self, unit: &Unit) -> Option<u8> {
        let longest = unit.builder.range(*self.lens.last()?)[1].clamp(1, 64) as usize;
        let size = |(dtype, formula): &(DType, Formula)| match formula {
            Formula::Map(primitive, operands) => {
                working_size(*primitive, self.second(operands)).max(dtype.itemsize())
            }
            _ => dtype.itemsize(),
        };
        let (lanes, out) =
            (lanes_for(self.formulas.iter().map(size), longest, unit.mode), self.streams[0].dtype);
        let has_vectors = |(_, formula): &(_, Formula)| match formula {
            Formula::Map(primitive, operands) => has_instructions(
                unit.mode,
                lanes,
                *primitive,
                &self.dtypes(operands),
                self.second(operands),
            ),
            Formula::Gather(..) => false,
            _ => true,
        };
        let fits = lanes > 1
            && self.streams.iter().all(|stream| matches!(stream.usual.last(), Some(Some(-1..=1))))
            && self.formulas.iter().all(has_vectors)
            && self.fold.is_none_or(|op| {
                has_instructions(unit.mode, lanes, joining(op, out), &[out; 2], None)
            });
        fits.then_some(lanes)
    }

    /// Whether a row takes whole vectors.
    pub(super) fn has_vectors(&self, unit: &Unit) -> bool {
        self.lanes(unit).is_some()
    }
}

impl<'a> Walk<'a> {
    fn new(
        unit: &mut Unit,
        (operation, nest, at): (&'static str, &'a Nest, &'a [Address]),
        strides: Vec<Value>,
        lanes: u8,
    ) -> Self {
        let uniform = |(dtype, formula): &(_, Formula)| match *formula {
            Formula::Constant(constant) => Some(unit.constant(constant, lanes)),
            Formula::Item(item) => Some(unit.splat(item, lanes)),
            Formula::Load(stream) if stream > 0 && unit.known(strides[stream]) == Some(0) => {
                let item = unit.load(*dtype, 1, at[stream]);
                Some(unit.splat(item, lanes))
            }
            _ => None,
        };
        let uniform = nest.formulas.iter().map(uniform).collect();
        Self { operation, nest, at, strides, lanes, uniform }
    }

    /// The lowest address of a stream's lanes from `position` on, and whether they run backwards.
    fn address(&self, unit: &mut Unit, stream: usize, position: Value) -> (Address, bool) {
        let itemsize = self.nest.streams[stream].dtype.itemsize();
        let address = unit.moved(self.at[stream], position, self.strides[stream], itemsize);
        let is_reversed = self.lanes > 1 && unit.known(self.strides[stream]) == Some(-1);
        (
            address.plus(if is_reversed {
                (1 - isize::from(self.lanes)) * itemsize as isize
            } else {
                0
            }),
            is_reversed,
        )
    }

    fn load(&self, unit: &mut Unit, stream: usize, position: Value) -> Item {
        let (address, is_reversed) = self.address(unit, stream, position);
        let item = unit.load(self.nest.streams[stream].dtype, self.lanes, address);
        if is_reversed { unit.reversed(item) } else { item }
    }

    /// The last formula at `position`.
    fn value(&self, unit: &mut Unit, position: Value) -> Item {
        let mut values = Vec::<Item>::new();
        for ((dtype, formula), &uniform) in self.nest.formulas.iter().zip(&self.uniform) {
            values.push(uniform.unwrap_or_else(|| match formula {
                Formula::Load(stream) => self.load(unit, *stream, position),
                Formula::Map(primitive, operands) => unit.map(
                    *primitive,
                    &SmallVec::<[_; 3]>::from_iter(operands.iter().map(|&operand| values[operand])),
                ),
                Formula::Gather(stream, axes) => {
                    let mut address = self.at[*stream];
                    for (axis, &([len, stride], index)) in axes.iter().enumerate() {
                        let position =
                            unit.position(self.operation, values[index].value, axis, len);
                        address = unit.moved(address, position, stride, dtype.itemsize());
                    }
                    unit.load(*dtype, 1, address)
                }
                Formula::Constant(_) | Formula::Item(_) => unreachable!("it is uniform"),
            }));
        }
        let last = values.pop().expect("there is a formula");
        unit.plain(last)
    }

    fn write(&self, unit: &mut Unit, position: Value, mut value: Item) {
        if let Some(op) = self.nest.fold {
            let present = self.load(unit, 0, position);
            value = unit.join(op, present, value);
        }
        let (address, is_reversed) = self.address(unit, 0, position);
        let value = if is_reversed { unit.reversed(value) } else { value };
        unit.store(value, address);
    }

    /// Computes from `start` in as many whole steps of `width` vectors as fit before `end`, and folds
    /// into the `totals` if there are any. Returns where it stopped.
    fn run(
        &self,
        unit: &mut Unit,
        [start, end]: [Value; 2],
        width: usize,
        totals: &mut [Item],
    ) -> Value {
        let step = width * usize::from(self.lanes);
        // The start is a multiple of the step.
        let stop = unit.builder.with_bits(Op::And, end, !(step as u64 - 1));
        let initial = Vec::from_iter(totals.iter().map(|total| total.value));
        let last = unit.counted([start, stop], step, &initial, |unit, position, totals| {
            let mut next = Vec::new();
            for vector in 0..width {
                let position = unit.builder.with_bits(
                    Op::Add,
                    position,
                    (vector * usize::from(self.lanes)) as u64,
                );
                let value = self.value(unit, position);
                match self.nest.fold.zip(totals.get(vector)) {
                    Some((op, &total)) => {
                        let total = unit.join(op, Item { value: total, ..value }, value);
                        next.push(unit.plain(total).value);
                    }
                    None => self.write(unit, position, value),
                }
            }
            next
        });
        totals.iter_mut().zip(last).for_each(|(total, value)| total.value = value);
        stop
    }

    /// The fold of as many whole vectors as fit between two positions, and where that stopped.
    fn fold(
        &self,
        unit: &mut Unit,
        op: ReduceOp,
        [mut start, end]: [Value; 2],
        may_unroll: bool,
    ) -> (Item, Value) {
        let mut total = unit.constant(Fold::identity(op, self.nest.streams[0].dtype), self.lanes);
        let is_long = unit.builder.range(end)[1] >= (2 * TOTALS * usize::from(self.lanes)) as i128;
        if may_unroll && is_long && self.nest.instruction_count() <= 2 * LIGHT {
            let mut totals = [total; TOTALS];
            start = self.run(unit, [start, end], TOTALS, &mut totals);
            let [a, b] = [0, 2].map(|at| unit.join(op, totals[at], totals[at + 1]));
            total = unit.join(op, a, b);
            total = unit.plain(total);
        }
        let stop = self.run(unit, [start, end], 1, std::slice::from_mut(&mut total));
        (if self.lanes > 1 { unit.fold_lanes(op, total) } else { total }, stop)
    }
}

impl Unit {
    fn reversed(&mut self, x: Item) -> Item {
        let swapped = |value, bit: u32| self.builder.unary(Op::Swap(1 << bit), value);
        Item { value: (0..x.lanes().ilog2()).fold(x.value, swapped), ..x }
    }

    /// Adds the last axis of a nest, whose streams have come to these addresses.
    pub(super) fn row(&mut self, operation: &'static str, nest: &Nest, at: &[Address]) {
        let [zero, one] = [0, 1].map(|number| self.builder.word(number));
        let strides =
            Vec::from_iter(nest.streams.iter().map(|x| x.strides.last().copied().unwrap_or(zero)));
        let (len, row) = (nest.lens.last().copied().unwrap_or(one), (operation, nest, at));
        let fold = nest.fold.filter(|_| self.known(strides[0]) == Some(0));
        let (mut start, mut totals, lanes) = (zero, Vec::new(), nest.lanes(self));
        if let Some(lanes) = lanes {
            let usual = nest.streams.iter().filter_map(|stream| *stream.usual.last()?);
            let usual = Vec::from_iter(usual.map(|stride| self.builder.word(stride as i64)));
            // If an operand turns out to be broadcast, the loop over single elements does it all.
            let end = usual.iter().zip(&strides).fold(len, |end, (&usual, &stride)| {
                let is_usual = self.builder.binary(Op::Equal, stride, usual);
                self.builder.select(is_usual, end, zero)
            });
            let walk = Walk::new(self, row, usual, lanes);
            if let Some(op) = fold {
                let (total, stop) = walk.fold(self, op, [zero, end], true);
                (start, totals) = (stop, vec![total]);
            } else {
                if nest.instruction_count() <= LIGHT
                    && self.known(len).is_some_and(|len| len >= 2 * isize::from(lanes))
                {
                    start = walk.run(self, [start, end], 2, &mut []);
                }
                start = walk.run(self, [start, end], 1, &mut []);
            }
        }
        let walk = Walk::new(self, row, strides, 1);
        let Some(op) = fold else {
            walk.run(self, [start, len], 1, &mut []);
            return;
        };
        let rest = walk.fold(self, op, [start, len], lanes.is_none()).0;
        let total = totals.into_iter().fold(rest, |rest, total| self.join(op, total, rest));
        walk.write(self, zero, total);
    }
}
