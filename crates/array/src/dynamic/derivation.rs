//! How a view comes from its source, so that it can be taken again, or written through.

use std::sync::Arc;

use polyad_core::layout::IndexMap;
use polyad_core::primitive::{ArrayOp, ArrayType, DynamicOp, Entry, Number, Path, Step, UNKNOWN};
use polyad_core::{DType, Layout, Order, Result, bail};

use super::apply;
use crate::Array;
use crate::apply::arrange;

/// An operation that gives a view of its first input.
pub struct Origin {
    /// The operation.
    pub op: ArrayOp,
    /// Its inputs.
    pub inputs: Vec<Array>,
}

/// A view operation, with its inputs after the first.
type Link = (ArrayOp, Vec<Array>);

/// A series of view operations.
#[derive(Clone, Default)]
pub struct Derivation(Vec<Link>);

/// Whether eager code would give a view or a copy, which for a reshape depends on the strides.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "the sentence above names them")]
pub enum Sharing {
    View,
    Copy,
    Unknown,
}

fn follow(source: Array, (op, integers): &Link) -> Result<Array> {
    arrange("index", op.clone(), [&[source], &integers[..]].concat())
}

fn steps_of(op: &ArrayOp) -> Option<Vec<Step>> {
    match op {
        ArrayOp::View(map) => Some(vec![Step::Map(map.clone())]),
        ArrayOp::Dynamic(DynamicOp::Slice(path)) => Some(path.0.clone()),
        _ => None,
    }
}

impl Derivation {
    pub(super) fn of_step(step: Step, integers: Vec<Array>) -> Self {
        Self(vec![(ArrayOp::Dynamic(DynamicOp::Slice(Path(vec![step]))), integers)])
    }

    /// The view through `layout` of a vector that has all the elements which that reaches.
    pub fn strided(layout: Layout) -> Self {
        Self::of_step(Step::Strided(layout), Vec::new())
    }

    /// The operations that made `view` from `source` in a program, if it is such a view.
    pub fn between(source: &Array, mut view: &Array) -> Option<Self> {
        let mut links = Vec::new();
        while !Arc::ptr_eq(source.tracer()?, view.tracer()?) {
            let Origin { op, inputs } = view.tracer()?.origin()?;
            links.insert(0, (op.clone(), inputs[1..].to_vec()));
            view = &inputs[0];
        }
        Some(Self(links))
    }

    /// This one, and then `next`.
    #[must_use]
    pub fn then(mut self, next: &Self) -> Self {
        self.0.extend_from_slice(&next.0);
        self
    }

    /// Whether it takes no traced integer.
    pub fn is_known(&self) -> bool {
        self.0.iter().all(|(_, integers)| integers.is_empty())
    }

    /// Whether it reshapes anywhere.
    pub fn reshapes(&self) -> bool {
        self.0.iter().any(|(op, _)| {
            matches!(op, ArrayOp::Reshape(_) | ArrayOp::Dynamic(DynamicOp::Reshape(_)))
        })
    }

    /// What eager code would give for a source that has this `shape` and is in C order.
    pub fn sharing(&self, shape: &[usize]) -> Sharing {
        // A part of an axis is the worst case for any span of it.
        const WHOLE: usize = 3;
        let partial = |entry: &Entry| match *entry {
            Entry::At(_) => Entry::At(Number::Known(0)),
            Entry::Range { start: None, stop: None, step: Number::Known(_) } | Entry::NewAxis => {
                *entry
            }
            Entry::Range { step: Number::Operand, .. } => {
                Entry::Range { start: None, stop: None, step: Number::Known(-1) }
            }
            Entry::Range { step, .. } => {
                Entry::Range { start: None, stop: Some(Number::Known(2)), step }
            }
        };
        let stand_in = |shape: &[usize]| ArrayType::new(DType::Bool, shape).shape_with(WHOLE);
        let mut is_exact = !shape.contains(&UNKNOWN);
        let mut layout = Layout::contiguous(&stand_in(shape), Order::C).ok();
        for (op, integers) in &self.0 {
            let Some(own) = layout else { break };
            layout = match op {
                ArrayOp::Reshape(shape) if is_exact => match own.reshape(shape, Order::C) {
                    Ok(None) => return Sharing::Copy,
                    view => view.ok().flatten(),
                },
                ArrayOp::Reshape(shape) | ArrayOp::Dynamic(DynamicOp::Reshape(shape)) => {
                    is_exact &= integers.is_empty();
                    let is_view = own.ndim() == 1 || own.is_contiguous(Order::C);
                    Layout::contiguous(&stand_in(shape), Order::C).ok().filter(|_| is_view)
                }
                _ => steps_of(op).and_then(|mut steps| {
                    is_exact &= integers.is_empty();
                    for step in steps.iter_mut().filter(|_| !is_exact) {
                        if let Step::Key(key) = step {
                            *key = key.iter().map(partial).collect();
                        }
                    }
                    let fits =
                        |step: &Step| is_exact || !matches!(step, Step::Map(_) | Step::Strided(_));
                    Path(steps.clone()).layout(&own, &[]).ok().filter(|_| steps.iter().all(fits))
                }),
            };
        }
        if layout.is_some() { Sharing::View } else { Sharing::Unknown }
    }

    /// The view of `source`.
    pub fn read(&self, source: &Array) -> Result<Array> {
        self.0.iter().try_fold(source.clone(), |source, link| {
            if let ArrayOp::Dynamic(DynamicOp::Slice(path)) = &link.0
                && let Some(map) = path.as_map(source.known_shape())?
            {
                let is_all = map == IndexMap::identity(source.shape());
                if is_all { Ok(source) } else { arrange("index", ArrayOp::View(map), vec![source]) }
            } else {
                follow(source, link)
            }
        })
    }

    /// `source` with the view set to `values`, which have its dtype and broadcast to it. If the view
    /// is all of `source`, they take its place, unless it must be written `in_place`.
    pub fn write(
        &self,
        operation: &'static str,
        source: Array,
        values: Array,
        in_place: bool,
    ) -> Result<Array> {
        let Some(at) = self.0.iter().rposition(|(op, _)| steps_of(op).is_none()) else {
            return self.assign(operation, source, values, in_place);
        };
        let (before, after) = (Self(self.0[..at].to_vec()), Self(self.0[at + 1..].to_vec()));
        let parent = before.read(&source)?;
        let written =
            after.write(operation, follow(parent.clone(), &self.0[at])?, values, in_place)?;
        let parent = match self.0[at].0 {
            ArrayOp::Part(part) => {
                let mut parts = vec![arrange(operation, ArrayOp::Part(1 - part), vec![parent])?];
                parts.insert(part, written);
                arrange(operation, ArrayOp::Complex, parts)?
            }
            ArrayOp::Dynamic(DynamicOp::Broadcast(_)) => return read_only(operation),
            _ if at == 0 => return written.reshape_to_sizes(&parent.sizes()?),
            _ => written.reshape_to_sizes(&parent.sizes()?)?,
        };
        before.write(operation, source, parent, in_place)
    }

    fn assign(
        &self,
        operation: &'static str,
        source: Array,
        values: Array,
        in_place: bool,
    ) -> Result<Array> {
        let path = Path(self.0.iter().filter_map(|(op, _)| steps_of(op)).flatten().collect());
        let integers = Vec::from_iter(self.0.iter().flat_map(|(_, integers)| integers).cloned());
        if path.repeats() {
            return read_only(operation);
        }
        let Some(view) = path.as_map(source.known_shape())?.filter(|_| !values.is_dynamic()) else {
            return apply(
                operation,
                DynamicOp::Assign { path, add: false },
                [vec![source, values], integers].concat(),
            );
        };
        let values = values.broadcast_to(view.shape()).map_err(|error| error.during(operation))?;
        match !in_place && view == IndexMap::identity(source.shape()) {
            true if values.is_traced() => Ok(values),
            // Python could still write to their memory.
            true => values.copy(),
            false => arrange(operation, ArrayOp::Update { view, add: false }, vec![source, values]),
        }
    }
}

fn read_only<T>(operation: &'static str) -> Result<T> {
    bail!(ReadOnly, operation, "the array may overlap itself, so it is read-only"; "write to a `copy` of it")
}
