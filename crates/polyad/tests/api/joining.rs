//! `concat` and `stack`, and `roll`, which is made of them.

use polyad::Array;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::inputs::{Fill, Recipe, cases, recipe, shape};
use crate::machine::check_everywhere;
use crate::reference::{Model, promote};

/// Recipes of one dtype, or of two.
fn recipes() -> impl Strategy<Value = Vec<Recipe>> {
    (vec(recipe(), 1..5), 1..=2_usize).prop_map(|(recipes, dtypes)| {
        let dtype = |position: usize| recipes[position % dtypes].dtype;
        recipes.iter().enumerate().map(|(position, recipe)| recipe.of(dtype(position))).collect()
    })
}

fn concat(parts: &[Model], axis: usize) -> Model {
    let dtype = parts.iter().map(|part| part.dtype).reduce(promote).unwrap();
    let mut shape = parts[0].shape.clone();
    shape[axis] = parts.iter().map(|part| part.shape[axis]).sum();
    Model::from_fn(dtype, &shape, |index| {
        let (mut index, mut part) = (index.to_vec(), 0);
        while index[axis] >= parts[part].shape[axis] {
            index[axis] -= parts[part].shape[axis];
            part += 1;
        }
        parts[part].at(&index)
    })
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn concat_joins_uneven_parts(shape in shape(), recipes in recipes(), axis: usize) {
        prop_assume!(!shape.is_empty());
        let axis = axis % shape.len();
        let make = |recipe: &Recipe| {
            let mut shape = shape.clone();
            shape[axis] = recipe.seed as usize % (shape[axis] + 2);
            recipe.make(&shape, Fill::Wild)
        };
        let (arrays, parts): (Vec<_>, Vec<_>) = recipes.iter().map(make).unzip();
        check_everywhere("concat", &concat(&parts, axis), || Array::concat(&arrays, axis as isize));
    }

    #[test]
    fn stack_adds_an_axis(shape in shape(), recipes in recipes(), axis: usize) {
        let axis = axis % (shape.len() + 1);
        let (arrays, parts): (Vec<_>, Vec<_>) =
            recipes.iter().map(|recipe| recipe.make(&shape, Fill::Wild)).unzip();
        let raised = [&shape[..axis], &[1], &shape[axis..]].concat();
        let want = concat(&Vec::from_iter(parts.iter().map(|part| part.reshape(&raised))), axis);
        let from_end = axis as isize - raised.len() as isize;
        check_everywhere("stack", &want, || Array::stack(&arrays, from_end));
    }
}

#[test]
fn a_shift_beyond_isize_is_not_clamped() -> polyad::Result<()> {
    // 2^64 - 2 leaves 4 when divided by 5, and `isize::MAX` leaves 2.
    assert_eq!(Array::from_iter(0..5).roll(&[u64::MAX - 1], 0)?.to_vec::<i32>()?, [1, 2, 3, 4, 0]);
    Ok(())
}
