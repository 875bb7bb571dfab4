//! Views of memory that the caller owns, and `Zip`. Plain loops over the slices are the oracle.
//!
//! These need no feature, and are small enough for Miri: see `scripts/test-miri`.

use polyad::prelude::*;
use polyad::{ErrorKind, Result, Ufunc, View, ViewMut, Zip, linalg};

const SHAPE: [usize; 2] = [3, 4];
/// C order, F order, padded rows, stepped, and reversed along each axis.
const STRIDES: [[isize; 2]; 6] = [[4, 1], [1, 3], [6, 1], [8, 2], [-4, 1], [5, -1]];

fn counting() -> Vec<f64> {
    (1..=24).map(f64::from).collect()
}

/// Where each element lies, in C order.
fn offsets([row, column]: [isize; 2]) -> Vec<usize> {
    let along = |at: usize, len: usize, stride: isize| {
        stride.unsigned_abs() * if stride < 0 { len - 1 - at } else { at }
    };
    (0..12).map(|at| along(at / 4, 3, row) + along(at % 4, 4, column)).collect()
}

fn picked(values: &[f64], strides: [isize; 2]) -> Vec<f64> {
    offsets(strides).iter().map(|&at| values[at]).collect()
}

#[test]
fn a_view_is_an_operand_in_any_layout() -> Result<()> {
    let values = counting();
    for strides in STRIDES {
        let (view, want) =
            (View::from_strided_slice(&values, &SHAPE, &strides)?, picked(&values, strides));
        assert_eq!(Vec::from_iter(view.iter().copied()), want);
        assert_eq!(view.to_vec::<f64>()?, want);
        assert_eq!(
            (view[[2, 1]], view.get(&[1, 3]), view.get(&[3, 0])),
            (want[9], Some(&want[7]), None)
        );
        assert_eq!((2.0 * &view - &view).to_vec::<f64>()?, want);
        assert_eq!((-view.t() + view.t() * 2).t(), *view);
        assert_eq!(view, View::from_slice(&want, &SHAPE)?);
        assert_eq!(view.sum(..)?.item::<f64>()?, want.iter().sum::<f64>());
        let dot =
            |i: usize, j: usize| (0..4).map(|k| want[4 * i + k] * want[4 * j + k]).sum::<f64>();
        let gram = Vec::from_iter((0..9).map(|at| dot(at / 3, at % 3)));
        assert_eq!(view.matmul(&view.t())?.to_vec::<f64>()?, gram);
        assert_eq!(view.vecdot(&view, -1)?.to_vec::<f64>()?, [gram[0], gram[4], gram[8]]);
        assert_eq!(view.slice(s![-1, ..;-2])?.to_vec::<f64>()?, [want[11], want[9]]);
        assert_eq!(view.to_string(), Array::from_vec(want, &SHAPE)?.to_string());
    }
    Ok(())
}

#[test]
fn no_array_outlives_the_borrow() -> Result<()> {
    for strides in STRIDES {
        let mut values = counting();
        let want = Array::from_vec(picked(&values, strides), &SHAPE)?;
        let view = View::from_strided_slice(&values, &SHAPE, &strides)?;
        let kept = [
            Array::clone(&view),
            view.astype(DType::F64)?,
            view.flip(0)?.flip(0)?,
            view.view_as(DType::U64)?.view_as(DType::F64)?,
            view.as_strided(&SHAPE, &strides, 0)?,
            Array::scalar(true).select(view.clone(), 0)?,
            Array::full(&SHAPE, view.clone(), DType::F64)?,
            view.diff(0, 0)?,
            Array::einsum("ij->ij", &[&*view])?,
            Array::clone(&*view.slice(s![.., NewAxis])?.broadcast_to(&[3, 2, 4])?)
                .slice(s![.., 1])?,
        ];
        drop(view);
        values.fill(0.0);
        drop(values);
        kept.iter().for_each(|array| assert_eq!(*array, want));
    }
    Ok(())
}

#[test]
fn a_destination_is_written_only_at_its_elements() -> Result<()> {
    let source = Array::from_vec(counting()[..12].to_vec(), &SHAPE)?;
    type Write = (fn(&Array, &mut ViewMut<f64>) -> Result<()>, fn(f64, f64) -> f64);
    let writes: [Write; 6] = [
        (|x, out| out.assign(x), |_, x| x),
        (|x, out| out.as_mut().try_mul_assign(x), |old, x| old * x),
        (|x, out| Ufunc::Square.call_into(&[x.into()], &mut out.as_mut()), |_, x| x * x),
        (|x, out| Ufunc::Fabs.call_into(&[(-x).into()], &mut out.as_mut()), |_, x| x),
        (|x, out| linalg::axpy(3, x, out.as_mut()), |old, x| old + 3.0 * x),
        (
            |x, out| linalg::gemm(2, x, &Array::identity(4, DType::F64)?, -3, out.as_mut()),
            |old, x| 2.0 * x - 3.0 * old,
        ),
    ];
    for (number, (write, oracle)) in writes.into_iter().enumerate() {
        for strides in STRIDES {
            let (mut values, mut want) = (counting(), counting());
            write(&source, &mut ViewMut::from_strided_slice(&mut values, &SHAPE, &strides)?)?;
            for (position, at) in offsets(strides).into_iter().enumerate() {
                want[at] = oracle(want[at], position as f64 + 1.0);
            }
            assert_eq!(values, want, "write {number}, strides {strides:?}");
        }
    }
    Ok(())
}

#[test]
fn borrowed_booleans_stay_valid() -> Result<()> {
    let odd_truths = Array::from_bytes(&[2, 0, 255], DType::Bool, &[3])?;
    let mut flags = [false; 6];
    ViewMut::from_slice(&mut flags[..3], &[3])?.assign(&odd_truths)?;
    ViewMut::from_strided_slice(&mut flags[3..], &[2], &[2])?
        .assign(odd_truths.slice(s![..;2])?)?;
    assert_eq!(flags.map(u8::from), [1, 0, 1, 1, 0, 1]);
    assert_eq!(odd_truths.view::<bool>().map(drop).map_err(|e| e.kind()), Err(ErrorKind::Value));
    Ok(())
}

#[test]
fn lanes_that_interleave_go_to_different_threads() -> Result<()> {
    let mut values = counting();
    let mut view = ViewMut::from_slice(&mut values, &[12, 2])?;
    std::thread::scope(|scope| {
        for (number, mut lane) in view.lanes_mut(0).unwrap().enumerate() {
            scope.spawn(move || {
                let flipped = lane.view().flip(0).unwrap() * (number as f64 + 1.0);
                lane.assign(flipped).unwrap();
            });
        }
    });
    let want = (0..24).map(|at| f64::from((23 - at / 2 * 2 + at % 2) * (at % 2 + 1)));
    assert_eq!(values, Vec::from_iter(want));
    Ok(())
}

#[test]
fn zip_visits_each_index_once() -> Result<()> {
    let (values, row) = (counting(), [1_u8, 2, 3, 4]);
    let row = View::from(&row[..]);
    for (strides, out_strides) in
        STRIDES.into_iter().zip(STRIDES.into_iter().rev()).chain([([4, 1], [4, 1])])
    {
        let view = View::from_strided_slice(&values, &SHAPE, &strides)?;
        let products = picked(&values, strides).into_iter().zip([1.0, 2.0, 3.0, 4.0].repeat(3));
        let want = Vec::from_iter(products.map(|(x, y)| x * y));
        let (zip, times) = (|| Zip::from(&row).and(&view), |&y: &u8, &x: &f64| x * f64::from(y));
        assert_eq!(zip().map_collect(times)?.to_vec::<f64>()?, want);
        assert_eq!(zip().par_map_collect(times)?.to_vec::<f64>()?, want);
        assert_eq!(zip().fold(0.0, |total, y, x| total + times(y, x))?, want.iter().sum::<f64>());

        let mut sums = vec![0.0; 24];
        let mut out = ViewMut::from_strided_slice(&mut sums, &SHAPE, &out_strides)?;
        zip().and(&mut out).for_each(|y, x, out| *out += times(y, x))?;
        Zip::from(&mut out).and(&view).and(&row).par_for_each(|out, x, y| *out += times(y, x))?;
        Zip::from(&mut out).and(&view).par_for_each(|out, x| *out += x)?;
        let totals =
            want.iter().zip(picked(&values, strides)).map(|(product, x)| 2.0 * product + x);
        assert_eq!(picked(&sums, out_strides), Vec::from_iter(totals));
    }
    Ok(())
}

#[test]
fn empty_and_single_views_work() -> Result<()> {
    let none = View::<f32>::from_strided_slice(&[], &[0, 3], &[-7, -1])?;
    assert_eq!(none.sum(0)?, array![0.0, 0.0, 0.0]);
    assert_eq!(Zip::from(&none.t()).and(&none.t()).par_map_collect(|x, y| x + y)?.shape(), [3, 0]);
    assert_eq!(
        (none.lanes(0)?.len(), none.as_slice(), none.flip(0)?.size()),
        (3, Some(&[][..]), 0)
    );
    let one = View::from_slice(&[7_i64], &[])?;
    assert_eq!((one[[]], one.map(|x| x + 1)?.item::<i64>()?, one.item::<i64>()?), (7, 8, 7));
    Ok(())
}

#[test]
fn shapes_that_do_not_fit_are_refused() -> Result<()> {
    let (values, mut cells) = (counting(), [0.0; 4]);
    let (view, column) = (View::from_slice(&values, &[6, 4])?, array![[1.0], [2.0]]);
    let refusals = [
        (View::from_slice(&values, &[5, 5]).map(drop), "needs 25 values, but there are 24"),
        (
            View::from_strided_slice(&values, &[3, 4], &[32, 8]).map(drop),
            "count strides in elements",
        ),
        (View::from_strided_slice(&values, &[3, 4], &[1]).map(drop), "a stride for each axis"),
        (
            View::from_strided_slice(&values, &[3, 3], &[isize::MIN; 2]).map(drop),
            "reaches elements",
        ),
        (View::from_strided_slice(&values, &[usize::MAX / 4], &[0]).map(drop), "too many bytes"),
        (ViewMut::from_strided_slice(&mut cells, &[2, 2], &[1, 1]).map(drop), "an element twice"),
        (view.t().reshape(&[-1]).map(drop), "reshape a `copy`"),
        (Zip::from(&view).and(&view.t()).for_each(|_, _| panic!()), "(6, 4) with (4, 6)"),
        (
            Zip::from(&mut ViewMut::from(&mut cells[..]))
                .and(&column.view::<f64>()?)
                .for_each(|_, _| panic!()),
            "(2, 4) into a target of shape (4,)",
        ),
        (
            Ufunc::Modf.call_into(&[1.5.into()], &mut ViewMut::from(&mut cells[..]).into()),
            "two results",
        ),
    ];
    for (refusal, words) in refusals {
        let error = refusal.expect_err(words).to_string();
        assert!(error.contains(words), "{error}");
    }
    Ok(())
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarrays_views_convert_both_ways() -> Result<()> {
    use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
    let mut theirs = Array2::from_shape_vec((4, 6), counting()).expect("the shape fits");
    let want = &theirs.slice(ndarray::s![..;-1, ..3]) + &theirs.slice(ndarray::s![.., 3..]);
    // The halves interleave, so neither may touch what lies between its own elements.
    let (mut left, mut right) = theirs.view_mut().split_at(Axis(1), 3);
    left.invert_axis(Axis(0));
    let (left, mut ours) = (View::try_from(left.view())?, ViewMut::try_from(&mut right)?);
    ours += &left;
    assert_eq!(ArrayViewMut2::<f64>::try_from(ours)?, want);
    assert_eq!(left.flip(1)?.get::<f64>(&[0, 0])?, 21.0);
    for shape in [[3, 0], [1, 2]] {
        let mut cells = [1.0; 2];
        let ours = ViewMut::from_strided_slice(&mut cells, &shape, &[-9, -1])?;
        assert_eq!(ArrayViewMut2::try_from(ours)?, Array2::<f64>::ones(shape));
    }
    let back = ArrayView2::try_from(left.t())?.to_owned();
    assert_eq!(back.t(), theirs.slice(ndarray::s![..;-1, ..3]));
    Ok(())
}
