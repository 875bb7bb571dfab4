//! Loops over a typed view, and the same loops over a slice.
//!
//! The elements are integers, whose sums vectorise, so that any overhead in the view shows.

use polyad::{Array, Result, Zip};

use crate::timing::Table;

/// The same code for a view and for a slice.
macro_rules! both {
    ($table:expr, $name:literal, $ours:expr, $theirs:expr, |$x:ident| $body:expr) => {
        $table.row(
            $name,
            || {
                let $x = $ours;
                $body
            },
            || {
                let $x = $theirs;
                $body
            },
        )
    };
}

pub fn compare(table: &Table, side: usize) -> Result<()> {
    let numbers =
        || Array::from_iter((0..side * side).map(|at| at as i32 % 100)).reshape(&[side, side]);
    let (a, b, mut c) = (numbers()?, numbers()?, numbers()?);
    let (view, other, mut view_mut) = (a.view::<i32>()?, b.view::<i32>()?, c.view_mut::<i32>()?);
    let [slice, other_slice] = [&view, &other].map(|view| view.as_slice().expect("it is packed"));
    let mut vector = slice.to_vec();

    table.heading(&format!("{side} x {side} int32 view, beside a slice"));
    both!(table, "iter().sum()", &view, slice, |x| x.iter().sum::<i32>());
    both!(table, "for loop", &view, slice, |x| {
        let mut total = 0;
        for value in x {
            total += value;
        }
        total
    });
    both!(table, "for loop that writes", &mut view_mut, &mut vector, |x| for value in x {
        *value ^= 1;
    });
    both!(table, "iter().zip(iter())", (&view, &other), (slice, other_slice), |x| {
        x.0.iter().zip(x.1).map(|(x, y)| x ^ y).sum::<i32>()
    });
    table.row("map", || view.map(|x| x + 1), || Vec::from_iter(slice.iter().map(|x| x + 1)));
    table.row(
        "zip",
        || view.zip(&other, |x, y| x - y),
        || Vec::from_iter(slice.iter().zip(other_slice).map(|(x, y)| x - y)),
    );
    table.row(
        "Zip of three",
        || Zip::from(&mut view_mut).and(&view).and(&other).for_each(|z, x, y| *z += x ^ y),
        || vector.iter_mut().zip(slice).zip(other_slice).for_each(|((z, x), y)| *z += x ^ y),
    );
    table.row(
        "indexing",
        || total(side, |i, j| view[[i, j]]),
        || total(side, |i, j| slice[i * side + j]),
    );
    table.row(
        "indexing that writes",
        || visit(side, |i, j| view_mut[[i, j]] ^= 1),
        || visit(side, |i, j| vector[i * side + j] ^= 1),
    );
    Ok(())
}

fn visit(side: usize, mut body: impl FnMut(usize, usize)) {
    for i in 0..side {
        for j in 0..side {
            body(i, j);
        }
    }
}

fn total(side: usize, element: impl Fn(usize, usize) -> i32) -> i32 {
    let mut total = 0;
    visit(side, |i, j| total += element(i, j));
    total
}
