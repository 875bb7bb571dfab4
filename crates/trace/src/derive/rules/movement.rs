//! Operations that only move elements.

use polyad_array::{Array, Index, Sorting, keep, raw, s};
use polyad_core::layout::IndexMap;
use polyad_core::primitive::{ArrayOp, Indexing, Primitive};
use polyad_core::{AxisSet, DType, Order, Result};

use super::{Step, perform};

pub(super) fn view(step: &mut Step, view: &IndexMap, mut g: Array) -> Result<()> {
    if g.size() == 0 {
        return Ok(());
    }
    let repeating = view.repeating_axes();
    if !repeating.is_empty() {
        g = g.sum(keep(Vec::from_iter(repeating.iter())))?;
    }
    let view = IndexMap::new(g.shape(), view.coordinates().iter().copied());
    match view.inverse(&step.ty(0).shape) {
        Some(back) if back == IndexMap::identity(g.shape()) => step.give(0, || Ok(g)),
        Some(back) => step.give(0, || perform(ArrayOp::View(back), vec![g])),
        None => step.update(0, ArrayOp::Update { view, add: true }, vec![g]),
    }
}

pub(super) fn part(step: &mut Step, part: usize, g: Array) -> Result<()> {
    if part == 0 {
        return step.give(0, || Ok(g));
    }
    let parts = vec![Array::zeros(&[], g.dtype())?.broadcast_to_sizes(&g.sizes()?)?, g.negative()?];
    step.give(0, || perform(ArrayOp::Complex, parts))
}

pub(super) fn update(step: &mut Step, view: &IndexMap, add: bool, g: Array) -> Result<()> {
    let dtype = g.dtype();
    step.give(1, || {
        // A view would keep `g` from being updated in place.
        let written = perform(ArrayOp::View(view.clone()), vec![g.clone()])?;
        perform(ArrayOp::Kernel(Primitive::Copy { dtype, order: Some(Order::C) }), vec![written])
    })?;
    step.give(0, || match add {
        true => Ok(g),
        false => {
            let clear = ArrayOp::Update { view: view.clone(), add: false };
            perform(clear, vec![g, zeros(dtype, view.shape())?])
        }
    })
}

pub(super) fn concat(step: &mut Step, axis: usize, g: &Array) -> Result<()> {
    let (mut key, mut start) = (vec![Index::from(..); axis + 1], 0);
    for input in 0..step.node.inputs.len() {
        let end = start + step.ty(input).shape[axis];
        (key[axis], start) = ((start..end).into(), end);
        step.give(input, || g.slice(&key))?;
    }
    Ok(())
}

pub(super) fn gather(step: &mut Step, indexing: Indexing, g: Array) -> Result<()> {
    let operands = [vec![g], step.inputs_from(1)].concat();
    step.update(0, ArrayOp::Kernel(Primitive::Scatter { indexing, add: true }), operands)
}

pub(super) fn scatter(step: &mut Step, indexing: Indexing, add: bool, g: Array) -> Result<()> {
    let (indices, shape, values) = (step.inputs_from(2), &step.ty(0).shape, step.ty(1));
    let apply = |primitive, mut operands: Vec<Array>| {
        operands.extend(indices.iter().cloned());
        perform(ArrayOp::Kernel(primitive), operands)
    };
    step.give(1, || {
        let (picked, count) = (
            apply(Primitive::Gather(indexing), vec![g.clone()])?,
            values.shape[indexing.list_axis],
        );
        if add || count <= 1 {
            return Ok(picked);
        }
        // Only the last write to an element counts. Scattering the writes' numbers finds it.
        let indexed = Vec::from_iter(indexing.axes.iter().map(|axis| shape[axis]));
        let (all, numbers) = (
            Indexing { axes: AxisSet::all(indexed.len()), list_axis: 0 },
            raw::iota_along(count, 0, 1)?,
        );
        let last = apply(
            Primitive::Scatter { indexing: all, add: false },
            vec![zeros(DType::I64, &indexed)?, numbers.clone()],
        )?;
        let stays = apply(Primitive::Gather(all), vec![last])?.equal(numbers)?;
        stays.expand_dims(Vec::from_iter(1..picked.ndim() - indexing.list_axis))?.select(picked, 0)
    })?;
    step.give(0, || match add {
        true => Ok(g),
        false => apply(
            Primitive::Scatter { indexing, add },
            vec![g, zeros(values.dtype, &values.shape)?],
        ),
    })
}

pub(super) fn compress(step: &mut Step, g: &Array) -> Result<()> {
    let mask = step.input(1);
    let mut spread = zeros(g.dtype(), mask.shape())?;
    spread.assign_at(s![mask], g)?;
    step.give(0, || Ok(spread))
}

pub(super) fn sort(step: &mut Step, descending: bool, g: &Array) -> Result<()> {
    let order = step.input(0).argsort(Sorting::along(-1).descending(descending))?;
    let mut unsorted = zeros(g.dtype(), g.shape())?;
    unsorted.put_along_axis(&order, g, -1)?;
    step.give(0, || Ok(unsorted))
}

/// Zeros that take no memory until they are written to.
pub(super) fn zeros(dtype: DType, shape: &[usize]) -> Result<Array> {
    Array::zeros(&[], dtype)?.broadcast_to(shape)
}
