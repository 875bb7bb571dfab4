//! Views and reshapes pick the right elements, and copy only when they must.

use polyad::{Array, Order};
use proptest::prelude::*;

use crate::inputs::{Fill, Random, axes, cases, key, permutation, recipe, small_shape, with};
use crate::reference::Model;

/// Another shape of the same size, from shuffled factors.
pub fn regrouped(shape: &[usize], seed: u64) -> Vec<usize> {
    let mut random = Random(seed);
    let factors = shape.iter().flat_map(|&len| if len == 4 { vec![2, 2] } else { vec![len] });
    let mut lengths = vec![1; random.below(3)];
    for factor in factors {
        match (random.below(6), lengths.last_mut()) {
            (0 | 1, Some(last)) => *last *= factor,
            (2, _) => lengths.insert(0, factor),
            _ => lengths.push(factor),
        }
    }
    lengths
}

#[track_caller]
fn check_view(want: &Model, view: &Array, of: &Array, name: &str) {
    want.check(view, name);
    assert!(view.size() == 0 || view.may_share_memory(of), "{name} made a copy");
}

proptest! {
    #![proptest_config(cases(256))]

    #[test]
    fn slices_pick_as_in_python((shape, key) in with(small_shape(), key), a in recipe()) {
        let (array, model) = a.make(&shape, Fill::Wild);
        check_view(&model.slice(&key), &array.slice(&key)?, &array, "slice");
    }

    #[test]
    fn axes_are_permuted((shape, order) in with(small_shape(), permutation), a in recipe()) {
        let (array, model) = a.make(&shape, Fill::Wild);
        let want = model.permute(&order);
        check_view(&want, &array.permute_dims(&order)?, &array, "permute_dims");
        check_view(&model.t(), &array.t(), &array, "t");
        if let [first, .., last] = order[..] {
            let mut swapped = Vec::from_iter(0..shape.len());
            let mut moved = swapped.clone();
            swapped.swap(first, last);
            let view = array.swapaxes(first as isize, last as isize)?;
            check_view(&model.permute(&swapped), &view, &array, "swapaxes");
            moved.remove(first);
            moved.insert(last, first);
            check_view(&model.permute(&moved), &array.moveaxis(first, last)?, &array, "moveaxis");
        }
    }

    #[test]
    fn flips_reverse_the_chosen_axes((shape, axes) in with(small_shape(), axes), a in recipe()) {
        let (array, model) = a.make(&shape, Fill::Wild);
        let want = Model::from_fn(a.dtype, &shape, |index| {
            let mut source = index.to_vec();
            axes.iter().for_each(|&axis| source[axis] = shape[axis] - 1 - index[axis]);
            model.at(&source)
        });
        check_view(&want, &array.flip(&axes[..])?, &array, "flip");
    }

    #[test]
    fn unit_axes_come_and_go(shape in small_shape(), a in recipe(), axis: usize) {
        let (array, model) = a.make(&shape, Fill::Wild);
        let axis = axis % (shape.len() + 1);
        let raised = array.expand_dims(axis)?;
        let want = model.reshape(&[&shape[..axis], &[1], &shape[axis..]].concat());
        check_view(&want, &raised, &array, "expand_dims");
        check_view(&model, &raised.squeeze(axis)?, &array, "squeeze");
        let squeezed = Vec::from_iter(shape.iter().copied().filter(|&len| len != 1));
        check_view(&model.reshape(&squeezed), &raised.squeeze(..)?, &array, "squeeze all");
    }

    #[test]
    fn broadcasts_repeat(shape in small_shape(), a in recipe()) {
        let (array, model) = a.make(&a.narrowed(&shape), Fill::Wild);
        let want = Model::from_fn(a.dtype, &shape, |index| model.at(index));
        check_view(&want, &array.broadcast_to(&shape)?, &array, "broadcast_to");
    }

    #[test]
    fn diagonals_run_through_the_last_two_axes(
        stack in 0..3_usize, rows in 0..6_isize, columns in 0..6_isize, offset in -7..7_isize,
        a in recipe(),
    ) {
        let (array, model) = a.make(&[stack, rows as usize, columns as usize], Fill::Wild);
        let on_it = Vec::from_iter((0..rows).filter(|row| (0..columns).contains(&(row + offset))));
        let want = Model::from_fn(a.dtype, &[stack, on_it.len()], |index| {
            model.at(&[index[0], on_it[index[1]] as usize, (on_it[index[1]] + offset) as usize])
        });
        check_view(&want, &array.diagonal(offset)?, &array, "diagonal");
    }

    #[test]
    fn reshapes_keep_the_order_of_the_elements(shape in small_shape(), a in recipe()) {
        let ((array, model), mut new) = (a.make(&shape, Fill::Wild), regrouped(&shape, a.seed));
        model.reshape(&new).check(&array.reshape(&new)?, "reshape");
        if let [_, rest @ ..] = &new[..] && !rest.contains(&0) {
            let inferred = Vec::from_iter([-1].into_iter().chain(rest.iter().map(|&n| n as isize)));
            model.reshape(&new).check(&array.reshape(&inferred)?, "reshape with -1");
        }
        let in_f_order = array.reshape_in(&new, Order::F)?;
        new.reverse();
        model.t().reshape(&new).t().check(&in_f_order, "reshape in F order");
        model.t().reshape(&[array.size()]).check(&array.ravel(Order::F)?, "ravel");
    }
}
