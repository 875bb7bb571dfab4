//! Reductions, arg-reductions and running totals over any axes of any layout.

use std::cmp::Ordering::{self, Greater, Less};

use polyad::{Accumulation, Array, DType, Kind, Reduction, Result, over};
use proptest::prelude::*;
use proptest::sample::select;

use crate::inputs::{Fill, Recipe, axes, cases, recipe, shape, with};
use crate::machine::{at_every_level, check_everywhere};
use crate::reference::Value::{self, Float, Int};
use crate::reference::{DTYPES, Model};

#[derive(Clone, Copy, Debug)]
struct Fold {
    name: &'static str,
    fill: Fill,
    real: fn(&Array, Reduction) -> Result<Array>,
    dtype: fn(DType) -> DType,
    naive: fn(&[Value]) -> Value,
}

macro_rules! table {
    ($($name:ident $fill:ident: $dtype:expr, $naive:expr;)*) => {
        &[$(Fold {
            name: stringify!($name),
            fill: Fill::$fill,
            real: |array, how| array.$name(how),
            dtype: $dtype,
            naive: $naive,
        }),*]
    };
}

const FOLDS: &[Fold] = table! {
    sum Small: widened, sum;
    sum Gappy: widened, sum;
    sum Inexact: widened, sum;
    nansum Gappy: widened, |row| sum(&numbers(row));
    prod Units: widened, |row| row.iter().fold(Int(1), |total, &x| total.times(x));
    mean Inexact: averaged, mean;
    nanmean Gappy: averaged, |row| mean(&numbers(row));
    var Inexact: spread, |row| Float(variance(row));
    std Inexact: spread, |row| Float(variance(row).sqrt());
    nanvar Gappy: spread, |row| Float(variance(&numbers(row)));
    min Inexact: |dtype| dtype, |row| row[extreme(row, Less)];
    max Wild: |dtype| dtype, |row| row[extreme(row, Greater)];
    nanmin Gappy: |dtype| dtype, |row| nan_extreme(row, Less);
    nanmax Wild: |dtype| dtype, |row| nan_extreme(row, Greater);
    argmin Small: |_| DType::I64, |row| Int(extreme(row, Less) as i128);
    argmin Wild: |_| DType::I64, |row| Int(extreme(row, Less) as i128);
    argmax Inexact: |_| DType::I64, |row| Int(extreme(row, Greater) as i128);
    argmax Gappy: |_| DType::I64, |row| Int(extreme(row, Greater) as i128);
    count_nonzero Small: |_| DType::I64, |row| Int(row.iter().filter(|x| x.is_true()).count() as i128);
    all Small: |_| DType::Bool, |row| row.iter().all(|x| x.is_true()).into();
    any Small: |_| DType::Bool, |row| row.iter().any(|x| x.is_true()).into();
};

fn widened(dtype: DType) -> DType {
    match dtype.kind() {
        Kind::Bool | Kind::Signed => DType::I64,
        Kind::Unsigned => DType::U64,
        _ => dtype,
    }
}

fn averaged(dtype: DType) -> DType {
    if dtype.kind() < Kind::Float { DType::F64 } else { dtype }
}

fn spread(dtype: DType) -> DType {
    match dtype {
        DType::Complex64 => DType::F32,
        DType::Complex128 => DType::F64,
        real => averaged(real),
    }
}

fn numbers(row: &[Value]) -> Vec<Value> {
    row.iter().copied().filter(|x| !x.is_nan()).collect()
}

/// By halves, so that the reference's own rounding stays below the tolerance.
fn sum(row: &[Value]) -> Value {
    if row.len() <= 8 {
        return row.iter().fold(Int(0), |total, &x| total.plus(x));
    }
    let (first, second) = row.split_at(row.len() / 2);
    sum(first).plus(sum(second))
}

fn mean(row: &[Value]) -> Value {
    Value::Complex(sum(row).complex() / row.len() as f64)
}

fn variance(row: &[Value]) -> f64 {
    let centre = mean(row);
    mean(&Vec::from_iter(row.iter().map(|x| Float(x.minus(centre).complex().norm_sqr())))).real()
}

/// The position of the first NaN, or else of the first value that none beats.
fn extreme(row: &[Value], wanted: Ordering) -> usize {
    let better = |best: usize, at: usize| {
        if row[at].compare(row[best]) == Some(wanted) { at } else { best }
    };
    row.iter().position(|x| x.is_nan()).unwrap_or_else(|| (0..row.len()).fold(0, better))
}

fn nan_extreme(row: &[Value], wanted: Ordering) -> Value {
    let numbers = numbers(row);
    *numbers.get(extreme(&numbers, wanted)).unwrap_or(&row[0])
}

/// The error allowed, relative to the larger of the result and 100, which is the size of the
/// values. It is far below what adding in plain sequence would leave.
fn tolerance(fold: Fold, dtype: DType) -> f64 {
    let is_exact = match fold.name {
        "sum" => fold.fill != Fill::Inexact,
        name => !["mean", "nanmean", "var", "std", "nanvar"].contains(&name),
    };
    match dtype.float_info() {
        Some(info) if !is_exact => info.eps * if dtype.itemsize() == 2 { 1.0 } else { 16.0 },
        _ => 0.0,
    }
}

fn check(fold: Fold, recipe: Recipe, shape: &[usize], axes: &[usize], keep: bool) {
    let (array, model) = recipe.make(shape, fold.fill);
    let run = || (fold.real)(&array, over(axes).keepdims(keep));
    let picks = ["min", "max"].iter().any(|ending| fold.name.ends_with(ending));
    if picks && axes.iter().any(|&axis| shape[axis] == 0) {
        return assert!(run().is_err(), "{} of nothing", fold.name);
    }
    let mut want = model.reduce(axes, (fold.dtype)(model.dtype), fold.naive);
    if keep {
        let kept = |(axis, &len): (usize, &usize)| if axes.contains(&axis) { 1 } else { len };
        want = want.reshape(&Vec::from_iter(shape.iter().enumerate().map(kept)));
    }
    let tolerance = tolerance(fold, want.dtype);
    for (context, result) in at_every_level(&format!("{} of {}", fold.name, model.dtype), run) {
        want.check_with(&result, &context, |want, got| {
            let allowed = tolerance * want.complex().norm().max(100.0);
            want == got || want.minus(got).complex().norm() < allowed
        });
    }
}

proptest! {
    #![proptest_config(cases(2))]

    #[test]
    fn every_reduction_is_right_for_every_dtype(a in recipe()) {
        for (&fold, dtype) in FOLDS.iter().flat_map(|fold| DTYPES.map(|dtype| (fold, dtype))) {
            for axis in [0, 1] {
                check(fold, a.of(dtype), &[19, 70], &[axis], false);
            }
        }
    }
}

proptest! {
    #![proptest_config(cases(256))]

    #[test]
    fn reductions_take_any_axes_of_any_layout(
        fold in select(FOLDS), (shape, axes) in with(shape(), axes), a in recipe(), keep: bool,
    ) {
        check(fold, a, &shape, &axes, keep);
    }
}

proptest! {
    #![proptest_config(cases(64))]

    /// The rows in the other tests repeat their values, so their extremes come early.
    #[test]
    fn a_lone_extreme_is_found_wherever_it_lies(shape in shape(), a in recipe(), at: usize) {
        prop_assume!(!shape.contains(&0));
        let (mut array, model) = a.make(&shape, Fill::Small);
        let (position, mut key, mut block) = (at % model.values.len(), vec![], model.values.len());
        for len in shape {
            block /= len;
            key.push((position / block % len).into());
        }
        if a.dtype == DType::Bool {
            array.assign(false).unwrap();
        }
        array.slice_mut(&key).unwrap().assign(10).unwrap();
        let want = Model::from_fn(DType::I64, &[], |_| Int(position as i128));
        check_everywhere("argmax", &want, || array.argmax(..));
        check_everywhere("nanargmax", &want, || array.nanargmax(..));
        check_everywhere("max", &Model::from_fn(a.dtype, &[], |_| Int(10)), || array.max(..));
    }

    #[test]
    fn running_totals_go_in_plain_sequence(
        shape in shape(), a in recipe(), axis: usize, is_product: bool, include_initial: bool,
    ) {
        prop_assume!(!shape.is_empty());
        let (axis, dtype) = (axis % shape.len(), widened(a.dtype));
        let (array, model) = a.make(&shape, if is_product { Fill::Units } else { Fill::Inexact });
        let (initial, step) = (Int(is_product.into()), if is_product { Value::times } else { Value::plus });
        let mut longer = shape.clone();
        longer[axis] += usize::from(include_initial);
        let back: usize = shape[axis + 1..].iter().product();
        let mut totals = Vec::<Value>::new();
        let want = Model::from_fn(dtype, &longer, |index| {
            let before = if index[axis] == 0 { initial } else { totals[totals.len() - back] };
            let mut source = index.to_vec();
            let total = index[axis].checked_sub(include_initial.into()).map_or(initial, |at| {
                source[axis] = at;
                step(before, model.at(&source)).to(dtype)
            });
            totals.push(total);
            total
        });
        let how = Accumulation::along(axis).include_initial(include_initial);
        let run = || if is_product { array.cumulative_prod(how) } else { array.cumulative_sum(how) };
        check_everywhere("running total", &want, run);
    }
}
