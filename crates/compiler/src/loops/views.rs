//! Views, which are arithmetic on addresses, lengths and strides.

use polyad_core::layout::{IndexMap, Slice, infer_shape};
use polyad_core::primitive::{ArrayType, Entry, Number, Path, Step, UNKNOWN};
use polyad_core::{DType, Layout, PerAxis, Tuple, error};
use polyad_kernel::{Op, Value};

use super::fixed::Fixed;
use super::held::{Form, Strided};
use super::{Held, LoopBuilder};
use crate::fused::packed;
use crate::item::{Item, fits_register};

fn unsigned(words: &[isize]) -> Vec<usize> {
    words.iter().map(|&word| word as usize).collect()
}

impl LoopBuilder {
    /// The first position and the number of positions of a slice, as `Slice::resolve` finds them.
    fn span(&mut self, [start, stop]: [Option<Value>; 2], step: Value, len: Value) -> [Value; 2] {
        let zero = self.unit.builder.word(0);
        let is_zero = self.unit.builder.binary(Op::Equal, step, zero);
        let moves = self.unit.builder.not(is_zero);
        self.unit.check(moves, &[], |_| {
            Slice::from(..).step_by(0).resolve(0).expect_err("the step is zero")
        });
        let builder = &mut self.unit.builder;
        // This mask is also the lowest position.
        let is_backwards = builder.binary(Op::Less, step, zero);
        let (low, high) = (is_backwards, builder.binary(Op::Add, len, is_backwards));
        let [start, stop] =
            [(start, high, low), (stop, low, high)].map(|(end, if_backwards, if_forwards)| {
                let Some(end) = end else {
                    return builder.select(is_backwards, if_backwards, if_forwards);
                };
                let is_negative = builder.binary(Op::Less, end, zero);
                let shift = builder.binary(Op::And, is_negative, len);
                let end = builder.binary(Op::Add, end, shift);
                let end = builder.greatest(end, low);
                builder.least(end, high)
            });
        let (forwards, backwards) =
            (builder.binary(Op::Subtract, stop, start), builder.binary(Op::Subtract, start, stop));
        let distance = builder.select(is_backwards, backwards, forwards);
        let distance = builder.greatest(distance, zero);
        // Any step that is longer than the axis gives one position. Clipping it keeps the sums small.
        let [shortest, longest, one] = [-(1 << 56), 1 << 56, 1].map(|number| builder.word(number));
        let step = builder.greatest(step, shortest);
        let (step, negated) =
            (builder.least(step, longest), builder.binary(Op::Subtract, zero, step));
        let size = builder.select(is_backwards, negated, step);
        let size = builder.greatest(size, one);
        let extra = builder.with_bits(Op::Subtract, size, 1);
        let rounded = builder.binary(Op::Add, distance, extra);
        let count = match builder.bits_of(size).filter(|size| size.is_power_of_two()) {
            Some(size) => builder.with_bits(Op::ShiftRight, rounded, size.ilog2().into()),
            None => builder.binary(Op::Divide, rounded, size),
        };
        builder.assume_ordered(zero, count);
        builder.assume_ordered(count, len);
        [start, count]
    }

    fn keyed(
        &mut self,
        x: Strided,
        key: &[Entry],
        integers: &mut impl Iterator<Item = Value>,
    ) -> Strided {
        let (mut view, mut axis) =
            (Strided { lens: PerAxis::new(), strides: PerAxis::new(), ..x }, 0);
        let (lens, strides) = (x.lens, x.strides);
        let mut word = |own: &mut Self, number: Number| match number {
            Number::Known(known) => own.unit.builder.word(known as i64),
            Number::Operand => integers.next().expect("there are enough operands"),
        };
        for &entry in key {
            let start = match entry {
                Entry::NewAxis => {
                    view.lens.push(self.unit.builder.word(1));
                    view.strides.push(self.unit.builder.word(0));
                    continue;
                }
                Entry::At(index) => {
                    let index = word(self, index);
                    self.unit.position("index", index, axis, lens[axis])
                }
                Entry::Range { start, stop, step } => {
                    let ends = [start, stop].map(|end| end.map(|end| word(self, end)));
                    let step = word(self, step);
                    let [start, count] = self.span(ends, step, lens[axis]);
                    view.lens.push(count);
                    view.strides.push(self.unit.times(strides[axis], step));
                    start
                }
            };
            view.first = self.unit.moved(view.first, start, strides[axis], view.dtype.itemsize());
            axis += 1;
        }
        assert_eq!(axis, lens.len());
        view
    }

    fn mapped(&mut self, mut x: Strided, map: &IndexMap) -> Strided {
        let shape = x
            .lens
            .iter()
            .map(|&len| self.unit.known(len).expect("a map's source has a known shape") as usize);
        // This checks that the view is inside the source.
        map.layout(&packed(&PerAxis::from_iter(shape)));
        let mut strides = self.words(map.shape().iter().map(|_| 0));
        for (coordinate, &stride) in map.coordinates().iter().zip(&x.strides) {
            let start = self.unit.builder.word(coordinate.start as i64);
            x.first = self.unit.moved(x.first, start, stride, x.dtype.itemsize());
            if coordinate.step != 0 {
                let stride = self.unit.scaled(stride, coordinate.step);
                strides[coordinate.axis] =
                    self.unit.builder.binary(Op::Add, strides[coordinate.axis], stride);
            }
        }
        let lens = self.words(map.shape().iter().map(|&len| len as isize));
        Strided {
            lens,
            strides,
            is_distinct: x.is_distinct && map.repeating_axes().is_empty(),
            ..x
        }
    }

    /// The view at the end of a `path`, whose indices are checked.
    pub(super) fn follow(&mut self, x: &Held, path: &Path, integers: &[Held]) -> Strided {
        let (x, mut integers) = (self.strided(x), self.integers(integers).into_iter());
        path.0.iter().fold(x, |x, step| match step {
            Step::Key(key) => self.keyed(x, key, &mut integers),
            Step::Map(map) => self.mapped(x, map),
            Step::Strided(layout) => {
                assert!(
                    x.lens.len() == 1
                        && self
                            .unit
                            .known(x.lens[0])
                            .is_some_and(|len| layout.span().end <= len as usize)
                );
                let offset = self.unit.builder.word(layout.offset() as i64);
                let first = self.unit.moved(x.first, offset, x.strides[0], x.dtype.itemsize());
                let strides = layout
                    .strides()
                    .iter()
                    .map(|&stride| self.unit.scaled(x.strides[0], stride))
                    .collect();
                let lens = self.words(layout.shape().iter().map(|&len| len as isize));
                Strided {
                    first,
                    lens,
                    strides,
                    is_distinct: x.is_distinct && !layout.may_overlap_itself(),
                    ..x
                }
            }
            Step::Permute(axes) => {
                let [lens, strides] =
                    [&x.lens, &x.strides].map(|own| axes.iter().map(|&axis| own[axis]).collect());
                Strided { lens, strides, ..x }
            }
        })
    }

    /// A view, or the value itself if it is one element.
    fn view_or_item(&mut self, view: Strided) -> Held {
        match view.lens.is_empty() && fits_register(view.dtype) {
            true => {
                Held::of_item(self.unit.load_from(view.buffer.region(), view.dtype, view.first))
            }
            false => self.narrowed(view),
        }
    }

    /// The view that `map` describes.
    pub fn view(&mut self, x: &Held, map: &IndexMap) -> Held {
        match &x.0 {
            Form::Fixed(x) => x.view(map).into(),
            Form::Strided(_) => self.slice(x, &Path(vec![Step::Map(map.clone())]), &[]),
        }
    }

    /// The view at the end of a `path`.
    pub fn slice(&mut self, x: &Held, path: &Path, integers: &[Held]) -> Held {
        let view = self.follow(x, path, integers);
        self.view_or_item(view)
    }

    /// `target`, with the view at the end of a `path` set to the first of the `operands`, or with `add`
    /// increased by it. The others are the path's integers.
    pub fn assign(
        &mut self,
        operation: &'static str,
        path: &Path,
        add: bool,
        target: Held,
        operands: &[Held],
    ) -> Held {
        let target = self.exclusive(target);
        let view = self.follow(&target, path, &operands[1..]);
        match (self.view_to_write(&view), &operands[0].0) {
            (Some(view), Form::Fixed(values)) if view.shape() == values.shape() => {
                self.write(&view, values, add)
            }
            _ => self.write_strided(operation, &view, &operands[0], add),
        }
        target
    }

    /// A view in the fixed form, unless it is one element, whose address is better left as it is.
    fn view_to_write(&mut self, view: &Strided) -> Option<Fixed> {
        let held =
            (!view.lens.is_empty() && view.is_distinct).then(|| self.narrowed(view.clone()))?;
        if let Form::Fixed(view) = held.0 { Some(view) } else { None }
    }

    /// The length of an axis, as a 0-d array.
    pub fn length(&mut self, x: &Held, axis: usize) -> Held {
        Held::of_item(Item { dtype: DType::I64, value: self.lens(x)[axis] })
    }

    /// The lengths of `shape`, with the `integers` in place of those that are unknown.
    pub(super) fn given_lens(&mut self, shape: &[usize], integers: &[Held]) -> PerAxis<Value> {
        let mut given = self.integers(integers).into_iter();
        shape
            .iter()
            .filter_map(|&len| {
                if len == UNKNOWN { given.next() } else { Some(self.unit.builder.word(len as i64)) }
            })
            .collect()
    }

    /// Makes the kernel fail unless the lengths `own` broadcast to `lens`.
    pub(super) fn check_stretch(&mut self, operation: &'static str, own: &[Value], lens: &[Value]) {
        let rank = own.len();
        for (&from, &to) in own.iter().rev().zip(lens.iter().rev()) {
            let are_equal = self.unit.builder.binary(Op::Equal, from, to);
            let (differ, words) = (self.unit.builder.not(are_equal), [own, lens].concat());
            self.unit.rarely(differ, |unit| {
                let is_one = unit.builder.with_bits(Op::Equal, from, 1);
                unit.check(is_one, &words, move |words| {
                    let source = Layout::scalar().broadcast_to(&unsigned(&words[..rank]));
                    let refused =
                        source.and_then(|source| source.broadcast_to(&unsigned(&words[rank..])));
                    refused.expect_err("the lengths differ").during(operation)
                });
            });
        }
        assert!(rank <= lens.len());
    }

    /// The strides with which `x` walks a box of `lens`. Each of its lengths is the box's, or one.
    pub(super) fn stretched_strides(&mut self, x: &Strided, lens: &[Value]) -> PerAxis<Value> {
        let builder = &mut self.unit.builder;
        let (zero, added) = (builder.word(0), lens.len() - x.lens.len());
        let stride = |(axis, &len): (usize, &Value)| {
            let Some(own) =
                axis.checked_sub(added).filter(|&own| builder.bits_of(x.lens[own]) != Some(1))
            else {
                return zero;
            };
            let (is_whole, is_one) = (
                builder.binary(Op::Equal, x.lens[own], len),
                builder.with_bits(Op::Equal, x.lens[own], 1),
            );
            if builder.bits_of(is_one) == Some(0) {
                x.strides[own]
            } else {
                builder.select(is_whole, x.strides[own], zero)
            }
        };
        lens.iter().enumerate().map(stride).collect()
    }

    /// `x` stretched to a `shape`, which takes the `integers`.
    pub fn broadcast(
        &mut self,
        operation: &'static str,
        x: &Held,
        shape: &[usize],
        integers: &[Held],
    ) -> Held {
        let (x, lens) = (self.strided(x), self.given_lens(shape, integers));
        self.check_lens(operation, &lens);
        self.check_stretch(operation, &x.lens, &lens);
        let (strides, is_distinct) =
            (self.stretched_strides(&x, &lens), x.is_distinct && x.lens == lens);
        self.narrowed(Strided { lens, strides, is_distinct, ..x })
    }

    /// The elements of `x`, read in C order, in a `shape` that takes the `integers`.
    pub fn reshape(&mut self, x: Held, shape: &[usize], integers: &[Held]) -> Held {
        if let Form::Fixed(x) = &x.0
            && ArrayType::new(x.dtype, shape).size() == x.layout.size()
            && integers.is_empty()
        {
            return self.fixed_reshape(x, shape).into();
        }
        let (own, mut lens) = (self.lens(&x), self.given_lens(shape, integers));
        let (words, rank, size) = ([&own[..], &lens].concat(), own.len(), self.size_of(&own));
        let builder = &mut self.unit.builder;
        let (one, is_inferred) = (
            builder.word(1),
            PerAxis::from_iter(lens.iter().map(|&len| builder.with_bits(Op::Equal, len, u64::MAX))),
        );
        lens.iter_mut()
            .zip(&is_inferred)
            .for_each(|(len, &is_inferred)| *len = builder.select(is_inferred, one, *len));
        self.check_lens("reshape", &lens);
        let known = self.size_of(&lens);
        let builder = &mut self.unit.builder;
        let divisor = builder.greatest(known, one);
        let rest = builder.binary(Op::Divide, size, divisor);
        lens.iter_mut()
            .zip(&is_inferred)
            .for_each(|(len, &is_inferred)| *len = builder.select(is_inferred, rest, *len));
        self.check_lens("reshape", &lens);
        let total = self.size_of(&lens);
        let fits = self.unit.builder.binary(Op::Equal, total, size);
        self.unit.check(fits, &words, move |words| {
            let refused = infer_shape(&unsigned(&words[..rank]), &words[rank..]).err();
            refused.unwrap_or_else(|| {
                error!(Shape, "reshape", "cannot infer the shape {}", Tuple(&words[rank..]))
            })
        });
        let mut x = self.strided(&x);
        if !self.is_packed(&x) {
            let copy = self.packed_copy(&x.into());
            x = self.strided(&copy);
        }
        let x = self.packed_in(x.dtype, &lens, (x.first, x.buffer));
        self.narrowed(x)
    }

    /// A complex array as a real one, whose last axis has the two parts.
    pub(super) fn as_pairs(&mut self, x: &Strided) -> Strided {
        let mut strides =
            PerAxis::from_iter(x.strides.iter().map(|&stride| self.unit.scaled(stride, 2)));
        strides.push(self.unit.builder.word(1));
        let lens = x.lens.iter().copied().chain([self.unit.builder.word(2)]).collect();
        let first = self.unit.unindexed(x.first, x.dtype.itemsize());
        Strided { dtype: x.dtype.to_real(), lens, strides, first, ..x.clone() }
    }

    pub(super) fn strided_part(&mut self, x: &Strided, part: usize) -> Strided {
        assert!(x.dtype.is_complex() && part < 2);
        let mut pairs = self.as_pairs(x);
        pairs.first = pairs.first.plus((part * pairs.dtype.itemsize()) as isize);
        pairs.lens.pop();
        pairs.strides.pop();
        pairs
    }

    /// The real parts (0) or the imaginary parts (1).
    pub fn part(&mut self, x: &Held, part: usize) -> Held {
        let x = self.strided(x);
        let view = self.strided_part(&x, part);
        self.view_or_item(view)
    }
}
