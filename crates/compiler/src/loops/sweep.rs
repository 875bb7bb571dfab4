//! Element-wise work on arrays of any lengths, and what is done with its result, as one nest of loops.

use polyad_core::layout::broadcast_shapes;
use polyad_core::primitive::{BinaryOp, Path, Primitive, ReduceOp, Step, UNKNOWN};
use polyad_core::{AxisSet, DType, PerAxis, Tuple, error};
use polyad_cpu::parts::Fold;
use polyad_kernel::{Op, Value};

use super::held::Strided;
use super::{Held, LoopBuilder};
use crate::Mode;
use crate::item::{Item, fits_register};
use crate::nest::{Formula, Nest, Stream};
use crate::operations::{has_instructions, instruction_count};

/// Formulas whose operands broadcast together. Unlike a fused region it needs no length beforehand, and
/// it can write into an array that exists.
#[derive(Clone)]
pub struct Sweep {
    /// Each refers only to earlier ones, and the last is the result.
    pub terms: Vec<(DType, Term)>,
    /// Where the result goes.
    pub sink: Sink,
}

/// A value at each index of a sweep.
#[derive(Clone)]
pub enum Term {
    /// The input with this number.
    Input(usize),
    /// What the view that is being written holds.
    Target,
    /// An element-wise primitive of other terms.
    Map(Primitive<'static>, Vec<usize>),
    /// The element of an input at the indices that other terms hold, one for each of its axes.
    Gather(usize, Vec<usize>),
}

/// What is done with a sweep's result. The inputs that this needs come first.
#[derive(Clone)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Sink {
    /// It is a new array.
    New,
    /// It is folded over `axes`.
    Reduce { op: ReduceOp, axes: AxisSet, keep: bool },
    /// It is summed or stretched to this shape, which takes integers.
    SumTo(PerAxis<usize>),
    /// It is written to a view of the first input, whose path takes integers, or with `add` added to it.
    /// If it `sums`, it may have the longer of any two axes, and is summed along those.
    Write { path: Path, add: bool, sums: bool },
}

impl Sweep {
    /// Whether its terms can have this dtype.
    pub fn can_hold(dtype: DType) -> bool {
        fits_register(dtype)
    }

    /// About how many instructions an element-wise primitive takes, if it can be a term.
    pub fn cost_of(primitive: Primitive, dtypes: &[DType]) -> Option<usize> {
        has_instructions(Mode::running(), 1, primitive, dtypes, None)
            .then(|| instruction_count(primitive, dtypes, None))
    }

    /// Whether a reduction can be its sink.
    pub fn can_fold(op: ReduceOp, dtype: DType) -> bool {
        use ReduceOp::*;
        matches!(op, Sum | Prod | Count | Min | Max) && fits_register(dtype)
    }

    pub(super) fn of_input(dtype: DType) -> Self {
        Self { terms: vec![(dtype, Term::Input(0))], sink: Sink::New }
    }

    /// The same terms, converted to `dtype` and reduced, if that [can be done](Self::can_fold).
    pub fn reduced(
        mut self,
        op: ReduceOp,
        dtype: DType,
        axes: AxisSet,
        keep: bool,
    ) -> Option<Self> {
        Self::can_fold(op, dtype).then_some(())?;
        for dtype in [dtype, op.result_dtype(dtype)] {
            self.terms.push((
                dtype,
                Term::Map(Primitive::Copy { dtype, order: None }, vec![self.terms.len() - 1]),
            ));
        }
        let op = if op == ReduceOp::Count { ReduceOp::Sum } else { op };
        Some(Self { sink: Sink::Reduce { op, axes, keep }, ..self })
    }

    fn dtype(&self) -> DType {
        self.terms.last().expect("there is a term").0
    }
}

impl LoopBuilder {
    /// The lengths that arrays of these `shapes` broadcast to.
    fn broadcast_lens(
        &mut self,
        operation: &'static str,
        shapes: &[PerAxis<Value>],
    ) -> PerAxis<Value> {
        let mut whole =
            self.words(vec![1; shapes.iter().map(|lens| lens.len()).max().unwrap_or(0)]);
        for lens in shapes {
            let (words, rank) = ([&whole[..], lens].concat(), whole.len());
            for (own, &len) in whole.iter_mut().rev().zip(lens.iter().rev()) {
                let builder = &mut self.unit.builder;
                let [is_one, other_is_one] =
                    [*own, len].map(|len| builder.with_bits(Op::Equal, len, 1));
                let (either, are_equal) = (
                    builder.binary(Op::Or, is_one, other_is_one),
                    builder.binary(Op::Equal, *own, len),
                );
                let (differ, words) = (builder.not(are_equal), words.clone());
                if builder.bits_of(either).is_none_or(|bits| bits == 0) {
                    self.unit.rarely(differ, |unit| {
                        unit.check(either, &words, move |words| {
                            let lens = Vec::from_iter(words.iter().map(|&word| word as usize));
                            broadcast_shapes(operation, [&lens[..rank], &lens[rank..]].into_iter())
                                .expect_err("the lengths differ")
                        });
                    });
                }
                *own = match (self.unit.known(differ), self.unit.known(len)) {
                    (_, Some(0 | 2..)) => len,
                    (Some(0), _) | (_, Some(_)) => *own,
                    _ => self.unit.builder.select(is_one, len, *own),
                };
            }
        }
        whole
    }

    fn stream(&mut self, x: &Strided, lens: &[Value]) -> Stream {
        let added = lens.len() - x.lens.len();
        let usual = |axis: usize| match axis.checked_sub(added) {
            Some(own) if self.unit.known(x.lens[own]) != Some(1) => self.unit.known(x.strides[own]),
            _ => Some(0),
        };
        let usual = (0..lens.len()).map(usual).collect();
        Stream {
            dtype: x.dtype,
            first: self.unit.unindexed(x.first, x.dtype.itemsize()),
            strides: self.stretched_strides(x, lens),
            usual,
        }
    }

    /// Computes `terms` over a box of `lens`, to which they and `out` broadcast.
    fn add_nest(
        &mut self,
        operation: &'static str,
        (terms, inputs): (&[(DType, Term)], &[Held]),
        lens: PerAxis<Value>,
        out: &Strided,
        fold: Option<ReduceOp>,
    ) {
        assert!(
            out.is_distinct
                && out.buffer.is_writable
                && terms.last().is_some_and(|(dtype, _)| *dtype == out.dtype)
        );
        // These keep the memory of inputs that were in registers.
        let (mut streams, mut stored) = (vec![self.stream(out, &lens)], Vec::new());
        let formula = |(dtype, term): &(DType, Term)| {
            let input = match term {
                Term::Target => return (*dtype, Formula::Load(0)),
                Term::Map(primitive, operands) => {
                    return (*dtype, Formula::Map(*primitive, operands[..].into()));
                }
                Term::Input(at) => {
                    if let Some(item) = self.single(&inputs[*at]) {
                        return (
                            *dtype,
                            self.unit
                                .constant_in(item)
                                .map_or(Formula::Item(item), Formula::Constant),
                        );
                    }
                    self.strided(&inputs[*at])
                }
                Term::Gather(at, _) => self.strided(&inputs[*at]),
            };
            assert!(input.dtype == *dtype && input.buffer.number != out.buffer.number);
            let (formula, moving) = match term {
                Term::Gather(_, indices) => {
                    assert!(
                        indices.len() == input.lens.len()
                            && indices.iter().all(|&index| terms[index].0 == DType::I64)
                    );
                    let axes = indices
                        .iter()
                        .enumerate()
                        .map(|(axis, &index)| ([input.lens[axis], input.strides[axis]], index));
                    (
                        Formula::Gather(streams.len(), axes.collect()),
                        Strided { lens: PerAxis::new(), strides: PerAxis::new(), ..input },
                    )
                }
                _ => (Formula::Load(streams.len()), input),
            };
            streams.push(self.stream(&moving, &lens));
            stored.push(moving);
            (*dtype, formula)
        };
        let formulas = terms.iter().map(formula).collect();
        self.unit.nest(operation, Nest { lens, streams, formulas, fold });
    }

    /// A new array of `lens`, which holds what a fold starts from.
    fn fold_start(
        &mut self,
        operation: &'static str,
        op: ReduceOp,
        dtype: DType,
        lens: &[Value],
    ) -> Strided {
        let (out, identity) = (
            self.allocate_strided(operation, dtype, lens),
            self.unit.constant(Fold::identity(op, dtype), 1),
        );
        self.write_strided(operation, &out, &Held::of_item(identity), false);
        out
    }

    /// The result of a `sweep`.
    pub fn sweep(&mut self, operation: &'static str, sweep: &Sweep, mut inputs: Vec<Held>) -> Held {
        let read = sweep
            .terms
            .iter()
            .filter_map(|(_, term)| if let Term::Input(at) = term { Some(*at) } else { None });
        let mut shapes = Vec::from_iter(read.map(|at| self.lens(&inputs[at])));
        let dtype = sweep.dtype();
        let (out, lens, fold) = match sweep.sink {
            Sink::Write { ref path, add, sums } => {
                let placeholder = Held::of_item(Item { dtype: DType::I64, value: Value::FRAME });
                let target = self.exclusive(std::mem::replace(&mut inputs[0], placeholder));
                let view = self.follow(
                    &target,
                    path,
                    &inputs[1..][..path.0.iter().map(Step::operand_count).sum()],
                );
                let lens = if sums {
                    shapes.push(view.lens.clone());
                    self.broadcast_lens(operation, &shapes)
                } else {
                    shapes.iter().for_each(|own| self.check_stretch(operation, own, &view.lens));
                    view.lens.clone()
                };
                assert!(add || !sums);
                self.add_nest(
                    operation,
                    (&sweep.terms, &inputs),
                    lens,
                    &view,
                    add.then_some(ReduceOp::Sum),
                );
                return target;
            }
            Sink::New => {
                let lens = self.broadcast_lens(operation, &shapes);
                (self.allocate_strided(operation, dtype, &lens), lens, None)
            }
            Sink::SumTo(ref shape) => {
                let count = shape.iter().filter(|&&len| len == UNKNOWN).count();
                let own = self.given_lens(shape, &inputs[..count]);
                self.check_lens(operation, &own);
                shapes.push(own.clone());
                let lens = self.broadcast_lens(operation, &shapes);
                match lens == own {
                    true => (self.allocate_strided(operation, dtype, &own), lens, None),
                    false => (
                        self.fold_start(operation, ReduceOp::Sum, dtype, &own),
                        lens,
                        Some(ReduceOp::Sum),
                    ),
                }
            }
            Sink::Reduce { op, axes, .. } => {
                let (lens, one) =
                    (self.broadcast_lens(operation, &shapes), self.unit.builder.word(1));
                for axis in axes.iter().filter(|_| matches!(op, ReduceOp::Min | ReduceOp::Max)) {
                    let is_empty = self.unit.builder.with_bits(Op::Less, lens[axis], 1);
                    let has_items = self.unit.builder.not(is_empty);
                    self.unit.check(has_items, &lens, move |lens| {
                        error!(Value, operation, "axis {axis} of shape {} is empty, so there is no answer", Tuple(lens); "check the size first")
                    });
                }
                let kept = PerAxis::from_iter(
                    (0..lens.len()).map(|axis| if axes.contains(axis) { one } else { lens[axis] }),
                );
                (self.fold_start(operation, op, dtype, &kept), lens, Some(op))
            }
        };
        self.add_nest(operation, (&sweep.terms, &inputs), lens, &out, fold);
        let Sink::Reduce { axes, keep: false, .. } = sweep.sink else { return self.narrowed(out) };
        let kept = axes.complement(out.lens.len());
        let [lens, strides] = [&out.lens, &out.strides]
            .map(|own| PerAxis::from_iter(kept.iter().map(|axis| own[axis])));
        let out = Strided { lens, strides, ..out };
        if out.lens.is_empty() {
            Held::of_item(self.unit.load(dtype, 1, out.first))
        } else {
            self.narrowed(out)
        }
    }

    /// Sets `target` to `values` of its dtype, or with `add` increases it by those. They broadcast to it,
    /// or the kernel fails. It is in memory that may be written, and that they are not in.
    pub(super) fn write_strided(
        &mut self,
        operation: &'static str,
        target: &Strided,
        values: &Held,
        add: bool,
    ) {
        let (dtype, own) = (target.dtype, self.lens(values));
        self.check_stretch(operation, &own, &target.lens);
        if let Some(mut item) = self
            .single(values)
            .filter(|_| target.lens.iter().all(|&len| self.unit.known(len) == Some(1)))
        {
            assert!(item.dtype == dtype && target.buffer.is_writable);
            if add {
                let present = self.unit.load_from(target.buffer.region(), dtype, target.first);
                item =
                    self.unit.map(Primitive::Binary { op: BinaryOp::Add, dtype }, &[present, item]);
            }
            return self.unit.store_to(target.buffer.region(), item, target.first);
        }
        if fits_register(dtype) {
            let terms = (&Sweep::of_input(dtype).terms[..], std::slice::from_ref(values));
            return self.add_nest(
                operation,
                terms,
                target.lens.clone(),
                target,
                add.then_some(ReduceOp::Sum),
            );
        }
        let values = self.strided(values);
        if dtype.is_complex() && target.lens.is_empty() {
            for part in 0..2 {
                let [target, values] = [target, &values].map(|x| self.strided_part(x, part));
                self.write_strided(operation, &target, &values.into(), add);
            }
        } else if dtype.is_complex() {
            let [target, values] = [target, &values].map(|x| self.as_pairs(x));
            self.write_strided(operation, &target, &values.into(), add);
        } else if add {
            let target = Held::from(target.clone());
            self.launch_strided(
                operation,
                Primitive::Binary { op: BinaryOp::Add, dtype },
                &[target.clone(), values.into()],
                &target,
            );
        } else {
            let [target, values] =
                [target, &values].map(|x| Strided { dtype: DType::U16, ..x.clone() });
            self.write_strided(operation, &target, &values.into(), false);
        }
    }
}
