//! Typed views: iteration, indexing, `map` and `zip`, on every layout.

use polyad::{DType, array, s};
use proptest::prelude::*;

use crate::inputs::{Fill, cases, recipe, recipe_pair, small_shape};
use crate::reference::Value::{self, Int};
use crate::reference::{Model, for_each_index};

fn integers(model: &Model) -> Vec<i32> {
    model.values.iter().map(|value| value.int() as i32).collect()
}

fn push<T>(mut list: Vec<T>, item: T) -> Vec<T> {
    list.push(item);
    list
}

proptest! {
    #![proptest_config(cases(192))]

    #[test]
    fn iteration_is_in_c_order_however_it_is_driven(
        shape in small_shape(), a in recipe(), stepped in 0..30_usize,
    ) {
        let (array, model) = a.of(DType::I32).make(&shape, Fill::Wild);
        let (view, want) = (array.view::<i32>()?, integers(&model));
        let (mut elements, mut seen) = (view.iter().copied(), Vec::new());
        for _ in 0..stepped {
            seen.extend(elements.next());
            assert_eq!(elements.len(), want.len() - seen.len());
        }
        assert_eq!(elements.fold(seen, push), want);
        let mut looped = Vec::new();
        for &x in &view {
            looped.push(x);
        }
        assert_eq!(looped, want);
        assert!(view.as_slice().is_none_or(|slice| slice == want));
        assert_eq!(array.to_vec::<i32>()?, want);
    }

    #[test]
    fn indices_find_their_elements(shape in small_shape(), a in recipe()) {
        let (array, model) = a.of(DType::I32).make(&shape, Fill::Wild);
        let view = array.view::<i32>()?;
        for_each_index(&shape, |index| {
            let want = model.at(index).int() as i32;
            assert_eq!(view.get(index), Some(&want));
            assert_eq!(array.get::<i32>(index).unwrap(), want);
            match *index {
                [] => assert_eq!(view[[]], want),
                [i] => assert_eq!(view[[i]], want),
                [i, j] => assert_eq!(view[[i, j]], want),
                [i, j, k, l, m] => assert_eq!(view[[i, j, k, l, m]], want),
                _ => {}
            }
        });
        for axis in 0..shape.len() {
            let mut outside = vec![0; shape.len()];
            outside[axis] = shape[axis];
            assert_eq!(view.get(&outside), None);
        }
        assert_eq!(view.get(&vec![0; shape.len() + 1]), None);
    }

    #[test]
    fn lanes_run_along_an_axis(shape in small_shape(), a in recipe(), axis: usize) {
        prop_assume!(!shape.is_empty());
        let ((array, model), axis) = (a.of(DType::I32).make(&shape, Fill::Small), axis % shape.len());
        let hash = |hash: i32, x: &i32| hash.wrapping_mul(31).wrapping_add(*x);
        let want = model.reduce(&[axis], DType::I32, |lane| {
            lane.iter().fold(Int(0), |hash, &x| hash.times(Int(31)).plus(x))
        });
        let lanes = array.view::<i32>()?.lanes(axis as isize)?;
        assert_eq!(Vec::from_iter(lanes.map(|lane| lane.iter().fold(0, hash))), integers(&want));
    }

    #[test]
    fn map_and_zip_make_new_arrays(shape in small_shape(), (a, b) in recipe_pair()) {
        let (left, x) = a.of(DType::I32).make(&a.narrowed(&shape), Fill::Small);
        let (right, y) = b.of(DType::F64).make(&b.narrowed(&shape), Fill::Small);
        let (left, right) = (left.view::<i32>()?, right.view::<f64>()?);
        x.map(DType::Bool, |x| (x.int() > 2).into()).check(&left.map(|x| x > 2)?, "map");
        let zipped = left.zip(&right, |x, y| x as f32 - y as f32)?;
        x.zip(&y, DType::F32, Value::minus).check(&zipped, "zip");
    }

    #[test]
    fn mutable_views_write_each_element_once(shape in small_shape(), (a, b) in recipe_pair()) {
        let (mut array, model) = a.of(DType::I32).make(&shape, Fill::Small);
        let (other, y) = b.of(DType::I8).make(&b.narrowed(&shape), Fill::Small);
        let mut view = array.view_mut::<i32>()?;
        view.map_in_place(|x| x * 1000);
        view.zip_in_place(&other.view::<i8>()?, |x, y| x - i32::from(y))?;
        for (position, x) in view.iter_mut().enumerate() {
            *x += position as i32;
        }
        for_each_index(&shape, |index| *view.get_mut(index).unwrap() *= 2);
        let scaled = model.zip(&y, DType::I32, |x, y| x.times(Int(1000)).minus(y));
        let want = scaled.zip(&Model::positions(&shape), DType::I32, |x, at| x.plus(at).times(Int(2)));
        want.check(&array, "writes");
    }
}

#[test]
fn a_view_of_a_part_writes_only_there() -> polyad::Result<()> {
    let mut a = array![[1, 2, 3], [4, 5, 6]];
    a.slice_mut(s![.., ..;-2])?.view_mut::<i32>()?[[1, 0]] = 0;
    a.slice_mut(s![0, 1..])?.view_mut::<i32>()?.as_slice_mut().unwrap().fill(7);
    assert_eq!(a.to_vec::<i32>()?, [1, 7, 7, 4, 5, 0]);
    Ok(())
}

#[test]
#[should_panic = "index (0, 2) is not within shape (2, 2)"]
fn an_index_past_its_axis_panics_even_inside_the_buffer() {
    let _ = array![[1, 2], [3, 4]].view::<i32>().unwrap()[[0, 2]];
}

#[test]
#[should_panic = "an index of length 1 does not fit a view with 2 axes"]
fn an_index_of_the_wrong_rank_panics() {
    let _ = array![[1, 2], [3, 4]].view::<i32>().unwrap()[[1]];
}
