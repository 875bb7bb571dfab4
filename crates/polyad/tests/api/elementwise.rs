//! Element-wise kernels, casts and `select`, for the functions whose results are exactly defined.

use std::cmp::Ordering;

use polyad::{Array, DType, Kind, Order, Result, Spec};
use proptest::prelude::*;
use proptest::sample::select;

use crate::inputs::{Fill, Recipe, cases, dtype, recipe, recipe_pair, shape};
use crate::machine::check_everywhere;
use crate::reference::Value::{self, Complex, Float, Int};
use crate::reference::{DTYPES, Model, broadcast_shape, promote};

/// For a dtype that a function takes, the dtype that it then computes in.
type Domain = fn(DType) -> Option<DType>;

const ANY: Domain = Some;
const NUMBERS: Domain = |dtype| (dtype != DType::Bool).then_some(dtype);
const REALS: Domain = |dtype| NUMBERS(dtype).filter(|_| dtype.kind() != Kind::Complex);
const FLOATS: Domain = |dtype| (dtype.kind() == Kind::Float).then_some(dtype);
const BITS: Domain = |dtype| (dtype.kind() <= Kind::Signed).then_some(dtype);
const INTEGERS: Domain = |dtype| BITS(dtype).and_then(NUMBERS);
const QUOTIENTS: Domain = |dtype| BITS(dtype).map(|_| DType::F64).or(FLOATS(dtype));

#[derive(Clone, Copy, Debug)]
struct Function<Real, Naive> {
    name: &'static str,
    domain: Domain,
    gives_bool: bool,
    real: Real,
    naive: Naive,
}

type Unary = Function<fn(&Array) -> Result<Array>, fn(Value) -> Value>;
type Binary = Function<fn(&Array, &Array) -> Result<Array>, fn(Value, Value) -> Value>;

macro_rules! table {
    ($($name:ident $domain:ident $(-> $bool:ident)?: |$x:ident $(, $y:ident)?| $naive:expr;)*) => {
        &[$(Function {
            name: stringify!($name),
            domain: $domain,
            gives_bool: !stringify!($($bool)?).is_empty(),
            real: |$x $(, $y)?| $x.$name($($y)?),
            naive: |$x $(, $y)?| Value::from($naive),
        }),*]
    };
}

const UNARY: &[Unary] = table! {
    abs REALS: |x| if x.real() < 0.0 { Int(0).minus(x) } else { x };
    bitwise_invert INTEGERS: |x| Int(!x.int());
    ceil FLOATS: |x| Float(x.real().ceil());
    conj NUMBERS: |x| if let Complex(z) = x { Complex(z.conj()) } else { x };
    floor FLOATS: |x| Float(x.real().floor());
    isfinite ANY -> bool: |x| x.complex().is_finite();
    isinf ANY -> bool: |x| x.complex().is_infinite();
    isnan ANY -> bool: |x| x.is_nan();
    logical_not ANY -> bool: |x| !x.is_true();
    negative NUMBERS: |x| Int(0).minus(x);
    positive NUMBERS: |x| x;
    reciprocal FLOATS: |x| Float(1.0 / x.real());
    round FLOATS: |x| Float(x.real().round_ties_even());
    sign REALS: |x| x.compare(Int(0)).map_or(x, |order| Int(order as i128));
    signbit FLOATS -> bool: |x| x.real().is_sign_negative();
    sqrt FLOATS: |x| Float(x.real().sqrt());
    square NUMBERS: |x| x.times(x);
    trunc FLOATS: |x| Float(x.real().trunc());
};

const BINARY: &[Binary] = table! {
    add ANY: |x, y| x.plus(y);
    bitwise_and BITS: |x, y| Int(x.int() & y.int());
    bitwise_left_shift INTEGERS: |x, y| Int(x.int() << shift(y));
    bitwise_or BITS: |x, y| Int(x.int() | y.int());
    bitwise_right_shift INTEGERS: |x, y| Int(x.int() >> shift(y));
    bitwise_xor BITS: |x, y| Int(x.int() ^ y.int());
    copysign FLOATS: |x, y| Float(x.real().copysign(y.real()));
    divide QUOTIENTS: |x, y| Float(x.real() / y.real());
    equal ANY -> bool: |x, y| x.compare(y).is_some_and(Ordering::is_eq);
    floor_divide INTEGERS: |x, y| Int(floor_divide(x.int(), y.int()));
    fmax ANY: |x, y| if y.is_nan() || x.compare(y) == Some(Ordering::Greater) { x } else { y };
    fmin ANY: |x, y| if y.is_nan() || x.compare(y) == Some(Ordering::Less) { x } else { y };
    greater ANY -> bool: |x, y| x.compare(y).is_some_and(Ordering::is_gt);
    greater_equal ANY -> bool: |x, y| x.compare(y).is_some_and(Ordering::is_ge);
    less ANY -> bool: |x, y| x.compare(y).is_some_and(Ordering::is_lt);
    less_equal ANY -> bool: |x, y| x.compare(y).is_some_and(Ordering::is_le);
    logical_and ANY -> bool: |x, y| x.is_true() && y.is_true();
    logical_or ANY -> bool: |x, y| x.is_true() || y.is_true();
    logical_xor ANY -> bool: |x, y| x.is_true() != y.is_true();
    maximum ANY: |x, y| if x.is_nan() || x.compare(y) == Some(Ordering::Greater) { x } else { y };
    minimum ANY: |x, y| if x.is_nan() || x.compare(y) == Some(Ordering::Less) { x } else { y };
    multiply ANY: |x, y| x.times(y);
    not_equal ANY -> bool: |x, y| !x.compare(y).is_some_and(Ordering::is_eq);
    remainder INTEGERS: |x, y| Int(remainder(x.int(), y.int()));
    subtract NUMBERS: |x, y| x.minus(y);
};

/// A count out of range shifts every bit out.
fn shift(count: Value) -> i128 {
    if (0..64).contains(&count.int()) { count.int() } else { 64 }
}

fn remainder(a: i128, b: i128) -> i128 {
    if b == 0 { 0 } else { (a % b + b) % b }
}

fn floor_divide(a: i128, b: i128) -> i128 {
    (a - remainder(a, b)).checked_div(b).unwrap_or(0)
}

fn check_unary(function: Unary, (array, model): &(Array, Model)) {
    let Some(dtype) = (function.domain)(model.dtype) else { return };
    let want = model.map(if function.gives_bool { DType::Bool } else { dtype }, function.naive);
    check_everywhere(&format!("{} of {dtype}", function.name), &want, || (function.real)(array));
}

fn check_binary(function: Binary, (a, x): &(Array, Model), (b, y): &(Array, Model)) {
    let Some(dtype) = (function.domain)(promote(x.dtype, y.dtype)) else { return };
    let want = match (function.gives_bool, BITS(x.dtype).and(BITS(y.dtype))) {
        // Integers compare exactly, even where they would promote to a float.
        (true, Some(_)) => x.zip(y, DType::Bool, function.naive),
        (true, None) => x.zip(y, DType::Bool, |x, y| (function.naive)(x.to(dtype), y.to(dtype))),
        (false, _) => x.zip(y, dtype, |x, y| (function.naive)(x.to(dtype), y.to(dtype))),
    };
    let name = format!("{} of {} and {}", function.name, x.dtype, y.dtype);
    check_everywhere(&name, &want, || (function.real)(a, b));
}

fn check_cast(from: Recipe, shape: &[usize], to: DType, order: Order) {
    if from.dtype.kind() == Kind::Complex && ![Kind::Complex, Kind::Bool].contains(&to.kind()) {
        return;
    }
    // NumPy does not define what becomes of a float that an integer cannot hold.
    let is_risky = from.dtype.kind() == Kind::Float && INTEGERS(to).is_some();
    let (array, model) = from.make(shape, if is_risky { Fill::Inexact } else { Fill::Wild });
    let (want, name) = (model.map(to, |x| x), format!("{} as {to}", from.dtype));
    check_everywhere(&name, &want, || array.astype(to));
    check_everywhere(&name, &want, || array.copy_as(Spec::from(to).order(order)));
}

proptest! {
    #![proptest_config(cases(2))]

    #[test]
    fn every_function_is_right_for_every_dtype(a in recipe(), b in recipe()) {
        for dtype in DTYPES {
            let [a, b] = [a, b].map(|recipe| recipe.of(dtype).make(&[3, 171], Fill::Wild));
            UNARY.iter().for_each(|&function| check_unary(function, &a));
            BINARY.iter().for_each(|&function| check_binary(function, &a, &b));
        }
    }

    #[test]
    fn every_pair_of_dtypes_promotes_and_converts(a in recipe(), b in recipe()) {
        for (first, second) in DTYPES.into_iter().flat_map(|a| DTYPES.map(|b| (a, b))) {
            let x = a.of(first).make(&[131], Fill::Wild);
            let y = b.of(second).make(&[131], Fill::Wild);
            let chosen = BINARY.iter().filter(|function| ["add", "less"].contains(&function.name));
            chosen.for_each(|&function| check_binary(function, &x, &y));
            check_cast(a.of(first), &[300], second, Order::C);
        }
    }
}

proptest! {
    #![proptest_config(cases(96))]

    #[test]
    fn unary_functions_take_any_layout(function in select(UNARY), shape in shape(), a in recipe()) {
        let dtype = [a.dtype, DType::F32, DType::I16].into_iter().find_map(function.domain).unwrap();
        check_unary(function, &a.of(dtype).make(&shape, Fill::Wild));
    }

    #[test]
    fn binary_functions_broadcast_any_layouts(
        function in select(BINARY), shape in shape(), (a, b) in recipe_pair(),
    ) {
        let [a, b] = match (function.domain)(promote(a.dtype, b.dtype)) {
            Some(_) => [a, b],
            None if (function.domain)(DType::F32).is_some() => [a.of(DType::F32), b.of(DType::U8)],
            None => [a.of(DType::I32), b.of(DType::U8)],
        };
        let [a, b] = [a, b].map(|recipe| recipe.make(&recipe.narrowed(&shape), Fill::Wild));
        check_binary(function, &a, &b);
    }

    #[test]
    fn casts_and_copies_take_any_layout(
        shape in shape(), (from, to) in recipe_pair(), order in select(&[Order::C, Order::F][..]),
    ) {
        check_cast(from, &shape, to.dtype, order);
    }

    #[test]
    fn select_broadcasts_three_layouts(shape in shape(), mask in recipe(), (a, b) in recipe_pair()) {
        let mask = if mask.seed % 4 > 0 { mask.of(DType::Bool) } else { mask };
        let [(mask, m), (a, x), (b, y)] =
            [mask, a, b].map(|recipe| recipe.make(&recipe.narrowed(&shape), Fill::Wild));
        let shape = broadcast_shape(&[&m.shape, &x.shape, &y.shape]);
        let want = Model::from_fn(promote(x.dtype, y.dtype), &shape, |index| {
            if m.at(index).is_true() { x.at(index) } else { y.at(index) }
        });
        check_everywhere("select", &want, || mask.select(&a, &b));
    }

    #[test]
    fn clip_broadcasts_three_layouts(shape in shape(), low in recipe(), (a, high) in recipe_pair()) {
        let [(a, x), (low, l), (high, h)] =
            [a, low.of(a.dtype), high].map(|r| r.make(&r.narrowed(&shape), Fill::Small));
        let dtype = promote(x.dtype, h.dtype);
        let pick = |wanted| move |x: Value, y| if x.compare(y) == Some(wanted) { x } else { y };
        let want = x.zip(&l, dtype, pick(Ordering::Greater)).zip(&h, dtype, pick(Ordering::Less));
        check_everywhere("clip", &want, || a.clip(&low, &high));
    }

    #[test]
    fn plain_numbers_take_the_arrays_dtype(shape in shape(), a in recipe(), other in dtype()) {
        let dtype = NUMBERS(a.dtype).or(NUMBERS(other)).unwrap_or(DType::U8);
        let (array, model) = a.of(dtype).make(&shape, Fill::Small);
        let want = model.map(dtype, |x| Int(7).minus(x.times(Int(3))));
        check_everywhere("7 - x * 3", &want, || Ok(7 - &array * 3));
    }
}
