//! `Layout`'s answers against lists of every offset.

use std::collections::HashSet;

use polyad::{Layout, LoopPlan, Order};
use proptest::prelude::*;

use crate::inputs::{Fill, Recipe, cases, recipe, recipe_pair, small_shape};
use crate::reference::for_each_index;
use crate::views::regrouped;

fn layout(recipe: Recipe, shape: &[usize]) -> Layout {
    recipe.array(shape, Fill::Small).layout().clone()
}

fn indices(shape: &[usize]) -> Vec<Vec<usize>> {
    let mut all = Vec::new();
    for_each_index(shape, |index| all.push(index.to_vec()));
    all
}

/// Each element's offset when `layout` is broadcast to `shape`, counted in `order`.
fn offsets(layout: &Layout, shape: &[usize], order: Order) -> Vec<usize> {
    let mut indices = indices(shape);
    if order == Order::F {
        indices.sort_by(|a, b| a.iter().rev().cmp(b.iter().rev()));
    }
    let offset = |index: &Vec<usize>| {
        let axes = layout.shape().iter().zip(layout.strides()).rev().zip(index.iter().rev());
        let steps = axes.map(|((&len, stride), &at)| (at % len) as isize * stride);
        layout.offset().checked_add_signed(steps.sum()).unwrap()
    };
    indices.iter().map(offset).collect()
}

/// Whether some strides over `shape` give `wanted`. The only candidates are the differences that
/// one step along each axis makes.
fn can_be_strided(wanted: &[usize], shape: &[usize], order: Order) -> bool {
    let Some(&first) = wanted.first() else { return true };
    let stride = |axis: usize| {
        let faster = if order == Order::C { &shape[axis + 1..] } else { &shape[..axis] };
        let next = wanted.get(faster.iter().product::<usize>());
        next.map_or(0, |&next| next as isize - first as isize)
    };
    Layout::new(shape, &Vec::from_iter((0..shape.len()).map(stride)), first)
        .is_ok_and(|layout| offsets(&layout, shape, order) == wanted)
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn indices_map_to_offsets(shape in small_shape(), a in recipe()) {
        let layout = layout(a, &shape);
        let (indices, want) = (indices(&shape), offsets(&layout, &shape, Order::C));
        assert_eq!(Vec::from_iter(layout.indices()), indices);
        assert_eq!(Vec::from_iter(layout.offsets()), want);
        assert_eq!(Vec::from_iter(indices.iter().flat_map(|index| layout.offset_of(index))), want);
        assert_eq!(layout.offset_of(&vec![0; shape.len() + 1]), None);
        assert_eq!(layout.offset_of(&shape).is_some(), shape.is_empty());
        let ends = want.iter().min().zip(want.iter().max());
        assert_eq!(layout.span(), ends.map_or(0..0, |(&low, &high)| low..high + 1));
        assert!(layout.may_overlap_itself() || HashSet::<_>::from_iter(&want).len() == want.len());
    }

    #[test]
    fn positions_are_counted_in_either_order(shape in small_shape(), a in recipe()) {
        let layout = layout(a, &shape);
        for order in [Order::C, Order::F] {
            let want = offsets(&layout, &shape, order);
            assert_eq!(layout.is_contiguous(order), want.is_sorted_by(|a, b| a + 1 == *b));
            for (position, &offset) in want.iter().enumerate() {
                let index = layout.unravel_index(position, order)?;
                assert_eq!(layout.offset_of(&index), Some(offset));
                assert_eq!(layout.ravel_index(&index, order)?, position);
            }
            assert!(layout.unravel_index(want.len(), order).is_err());
            let packed = Layout::contiguous(&shape, order)?;
            assert_eq!(offsets(&packed, &shape, order), Vec::from_iter(0..want.len()));
        }
    }

    #[test]
    fn a_reshape_is_a_view_exactly_when_strides_can_express_it(shape in small_shape(), a in recipe()) {
        let (layout, new) = (layout(a, &shape), regrouped(&shape, a.seed));
        for order in [Order::C, Order::F] {
            let want = offsets(&layout, &shape, order);
            match layout.reshape(&new, order)? {
                Some(view) => assert_eq!(offsets(&view, &new, order), want),
                None => assert!(!can_be_strided(&want, &new, order), "{new:?} in {order:?}"),
            }
        }
    }

    #[test]
    fn lanes_cover_an_axis(shape in small_shape(), a in recipe(), axis: usize) {
        prop_assume!(!shape.is_empty());
        let (layout, axis) = (layout(a, &shape), axis % shape.len());
        let order = Vec::from_iter((0..shape.len()).filter(|&other| other != axis).chain([axis]));
        let moved = layout.permute_dims(&order)?;
        let lanes = Vec::from_iter(layout.lanes(axis as isize)?);
        assert_eq!(lanes.len(), moved.shape()[..shape.len() - 1].iter().product::<usize>());
        let visited = lanes.iter().flat_map(|lane| offsets(lane, &[shape[axis]], Order::C));
        assert_eq!(Vec::from_iter(visited), offsets(&moved, moved.shape(), Order::C));
    }

    #[test]
    fn loop_plans_keep_layouts_in_step(shape in small_shape(), (a, b) in recipe_pair(), skip in 0..40_usize) {
        let layouts = [&layout(a, &shape), &layout(b, &b.narrowed(&shape))];
        let [first, second] = layouts.map(|layout| offsets(layout, &shape, Order::C));
        let mut want = Vec::from_iter(first.into_iter().zip(second).map(<[usize; 2]>::from));
        let plan = LoopPlan::in_index_order(layouts)?;
        assert_eq!(Vec::from_iter(plan.offsets()), want);
        assert!(plan.offsets().step_by(skip + 1).eq(want.iter().copied().step_by(skip + 1)));
        let mut reordered = Vec::from_iter(LoopPlan::in_memory_order(layouts)?.offsets());
        reordered.sort_unstable();
        want.sort_unstable();
        assert_eq!(reordered, want);
    }
}

#[test]
fn what_kind_of_shape_a_layout_has() -> polyad::Result<()> {
    // Whether it is a vector, a row, a column and a matrix; and its shape without the ones.
    let table: [(&[usize], [bool; 4], &[usize]); 7] = [
        (&[], [false; 4], &[]),
        (&[3], [true, true, false, false], &[3]),
        (&[1, 3], [true, true, false, false], &[3]),
        (&[3, 1], [true, false, true, false], &[3]),
        (&[1, 1], [true, true, true, false], &[]),
        (&[2, 0], [false, false, false, true], &[2, 0]),
        (&[2, 1, 3], [false; 4], &[2, 3]),
    ];
    for (shape, kinds, squeezed) in table {
        let x = Layout::contiguous(shape, Order::C)?;
        assert_eq!(
            [x.is_vector(), x.is_row_vector(), x.is_column_vector(), x.is_matrix()],
            kinds,
            "{shape:?}"
        );
        assert_eq!(x.squeeze().shape(), squeezed);
        assert_eq!(x.lengths(&Vec::from_iter(x.non_unit_axes()))?, squeezed);
        for (other, _, others_squeezed) in table {
            assert_eq!(
                x.squeezed_shape_eq(&Layout::contiguous(other, Order::F)?),
                squeezed == others_squeezed
            );
        }
    }
    Ok(())
}

#[test]
fn the_order_of_axes_in_memory() -> polyad::Result<()> {
    let c = Layout::contiguous(&[2, 3, 4], Order::C)?;
    let (f, mixed) = (c.t(), c.permute_dims(&[1, 0, 2])?);
    assert_eq!((f.shape(), f.strides()), (&[4, 3, 2][..], &[1, 4, 12][..]));
    assert_eq!([&c, &f, &mixed].map(Layout::order), [Some(Order::C), Some(Order::F), None]);
    assert_eq!(Layout::axes_in_memory_order(&[&mixed]), [1, 0, 2]);
    // A broadcast layout does not count, and where two layouts disagree C order wins.
    let repeating = Layout::scalar().broadcast_to(f.shape())?;
    assert_eq!(Layout::axes_in_memory_order(&[&repeating, &f]), [2, 1, 0]);
    assert_eq!(
        Layout::axes_in_memory_order(&[&f, &Layout::contiguous(f.shape(), Order::C)?]),
        [0, 1, 2]
    );
    assert!(c.lengths(&[3]).is_err());
    Ok(())
}
