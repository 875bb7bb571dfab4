//! Writes change the chosen elements, and no others.

use polyad::{Index, Kind};
use proptest::prelude::*;

use crate::inputs::{Fill, cases, key, recipe_pair, shape, with};
use crate::machine::check_everywhere;
use crate::reference::{Model, Value, promote};

/// `target` after `target[key] = update(target[key], source)`.
fn updated(
    target: &Model,
    key: &[Index],
    source: &Model,
    update: impl Fn(Value, Value) -> Value,
) -> Model {
    let new = target.slice(key).zip(source, target.dtype, update);
    let mut result = target.clone();
    for (position, value) in
        Model::positions(&target.shape).slice(key).values.iter().zip(new.values)
    {
        result.values[position.int() as usize] = value;
    }
    result
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn assignment_broadcasts_and_converts((shape, key) in with(shape(), key), (a, b) in recipe_pair()) {
        let b = if b.dtype.kind() == Kind::Complex { b.of(a.dtype) } else { b };
        let (_, target) = a.make(&shape, Fill::Wild);
        let (values, source) = b.make(&b.narrowed(&target.slice(&key).shape), Fill::Inexact);
        check_everywhere("assign", &updated(&target, &key, &source, |_, new| new), || {
            let mut array = a.array(&shape, Fill::Wild);
            array.slice_mut(&key)?.assign(&values)?;
            Ok(array)
        });
    }

    #[test]
    fn operators_work_in_place((shape, key) in with(shape(), key), (a, b) in recipe_pair()) {
        let b = if promote(a.dtype, b.dtype).kind() > a.dtype.kind() { b.of(a.dtype) } else { b };
        let (_, target) = a.make(&shape, Fill::Wild);
        let (values, source) = b.make(&b.narrowed(&target.slice(&key).shape), Fill::Wild);
        let common = promote(a.dtype, b.dtype);
        let want = updated(&target, &key, &source, |x, y| x.to(common).plus(y.to(common)).to(common));
        check_everywhere("+=", &want, || {
            let mut array = a.array(&shape, Fill::Wild);
            array.slice_mut(&key)?.try_add_assign(&values)?;
            Ok(array)
        });
    }

    #[test]
    fn an_operand_passed_by_value_gives_the_same_result(shape in shape(), (a, b) in recipe_pair()) {
        let [(left, x), (right, y)] = [a, b].map(|r| r.make(&r.narrowed(&shape), Fill::Small));
        let want = x.zip(&y, promote(a.dtype, b.dtype), Value::times);
        check_everywhere("left by value", &want, || Ok(left.copy()? * &right));
        check_everywhere("right by value", &want, || Ok(&left * right.copy()?));
    }
}
