//! Everyday operations on square `f32` matrices, each as its library's documentation writes it.

use ndarray::{Array2, ArrayD, ArrayView1, Axis, Zip};
use polyad::prelude::*;
use polyad::{Result, Scalar};

use crate::timing::Table;

/// The same values from 0 to 1, for each library.
fn matrices(side: usize, step: usize) -> Result<(Array, Array2<f32>)> {
    let theirs = Array2::from_shape_fn((side, side), |(i, j)| {
        ((i * side + j) * step % 1009) as f32 / 1009.0
    });
    Ok((Array::from_slice(theirs.as_slice().expect("it is new"), &[side, side])?, theirs))
}

fn assert_close(name: &str, ours: &Array, theirs: ArrayD<f64>) {
    assert_eq!(ours.shape(), theirs.shape(), "{name}");
    let is_close = |(a, b): (Scalar, &f64)| (a.to_f64() - b).abs() <= 1e-2 * b.abs() + 1e-3;
    assert!(ours.scalars().unwrap().zip(&theirs).all(is_close), "{name}: the libraries disagree");
}

fn argmax(row: ArrayView1<f32>) -> u32 {
    let later_if_greater = |best: (u32, f32), (at, &x)| if x > best.1 { (at, x) } else { best };
    (0..).zip(row).fold((0, f32::MIN), later_if_greater).0
}

pub fn compare(table: &Table, side: usize) -> Result<()> {
    let ((a, x), (b, y)) = (matrices(side, 31)?, matrices(side, 57)?);
    let (row, their_row) = (b.slice(s![0])?, y.row(0));
    // A product takes far longer than a pass over its operands.
    let (c, z) = matrices(side.min(512), 31)?;
    macro_rules! rows {
        ($($name:literal: $ours:expr, $theirs:expr;)*) => {$(
            if table.wants($name) {
                let ours = || -> Result<Array> { Ok($ours) };
                assert_close($name, &ours()?, $theirs.mapv(f64::from).into_dyn());
                table.row($name, ours, || $theirs);
            }
        )*};
    }
    table.heading(&format!("{side} x {side} float32, beside ndarray"));
    rows! {
        "a + b": &a + &b, &x + &y;
        "a * 2 + b": &a * 2.0 + &b, &x * 2.0 + &y;
        "a + row": &a + &row, &x + &their_row;
        "a + b.t()": &a + b.t(), &x + &y.t();
        "exp": a.exp()?, x.exp();
        "where(a > b, a, 0)": a.greater(&b)?.select(&a, 0)?,
            Zip::from(&x).and(&y).map_collect(|&x, &y| if x > y { x } else { 0.0 });
        "astype f64": a.astype(DType::F64)?, x.mapv(f64::from);
        "transposed copy": a.t().contiguous(Order::C)?, x.t().as_standard_layout().into_owned();
        "concat along rows": Array::concat(&[&a, &b], 0)?, ndarray::concatenate![Axis(0), x, y];
        "sum": a.sum(..)?, ndarray::arr0(x.sum());
        "sum of columns": a.sum(0)?, x.sum_axis(Axis(0));
        "std of rows": a.std(1)?, x.std_axis(Axis(1), 0.0);
        "argmax of rows": a.argmax(1)?, x.map_axis(Axis(1), argmax);
        "matrix times vector": a.matmul(&row)?, x.dot(&their_row);
        "matmul, side up to 512": c.matmul(&c)?, z.dot(&z);
    }
    Ok(())
}
