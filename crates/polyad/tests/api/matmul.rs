//! The matrix product, on small whole numbers so that it is exact in any order.

use polyad::Array;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::inputs::{Fill, cases, edge_length, recipe, recipe_pair};
use crate::machine::everywhere;
use crate::reference::{Model, Value, broadcast_shape, promote};

fn product(a: &Model, b: &Model) -> Model {
    let ((a_stack, &[rows, inner]), (b_stack, &[_, columns])) =
        (a.shape.split_last_chunk().unwrap(), b.shape.split_last_chunk().unwrap());
    let shape = [broadcast_shape(&[a_stack, b_stack]), vec![rows, columns]].concat();
    Model::from_fn(promote(a.dtype, b.dtype), &shape, |index| {
        let (mut left, mut right, last) = (index.to_vec(), index.to_vec(), index.len() - 1);
        (0..inner).fold(Value::Int(0), |total, k| {
            (left[last], right[last - 1]) = (k, k);
            total.plus(a.at(&left).times(b.at(&right)))
        })
    })
}

fn check(want: &Model, a: &Array, b: &Array) {
    for (level, results) in everywhere(|| a.matmul(b)) {
        results.iter().for_each(|result| want.check(result, &format!("matmul at {level}")));
    }
}

fn length() -> impl Strategy<Value = usize> {
    prop_oneof![0..8_usize, edge_length(7)]
}

proptest! {
    #![proptest_config(cases(96))]

    #[test]
    fn matrices_multiply(m in length(), k in length(), n in length(), (a, b) in recipe_pair()) {
        let ((a, x), (b, y)) = (a.make(&[m, k], Fill::Small), b.make(&[k, n], Fill::Small));
        check(&product(&x, &y), &a, &b);
    }

    #[test]
    fn stacks_broadcast(
        stack in vec(0..5_usize, 1..4), [m, k, n] in [1..9_usize, 0..9, 1..9], (a, b) in recipe_pair(),
    ) {
        let (a, x) = a.make(&[a.narrowed(&stack), vec![m, k]].concat(), Fill::Small);
        let (b, y) = b.make(&[b.narrowed(&stack), vec![k, n]].concat(), Fill::Small);
        check(&product(&x, &y), &a, &b);
    }

    #[test]
    fn a_vector_is_a_row_on_the_left_and_a_column_on_the_right(
        k in length(), n in length(), (a, b) in recipe_pair(),
    ) {
        let ((vector, v), (matrix, m)) = (a.make(&[k], Fill::Small), b.make(&[k, n], Fill::Small));
        let want = product(&v.reshape(&[1, k]), &m).reshape(&[n]);
        check(&want, &vector, &matrix);
        check(&want, &matrix.t(), &vector);
        check(&product(&v.reshape(&[1, k]), &v.reshape(&[k, 1])).reshape(&[]), &vector, &vector);
    }

    #[test]
    fn a_matrix_multiplies_its_own_transpose(m in 0..50_usize, k in length(), a in recipe()) {
        let (array, model) = a.make(&[m, k], Fill::Small);
        check(&product(&model, &model.t()), &array, &array.t());
    }
}
