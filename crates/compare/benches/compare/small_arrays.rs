//! Loops over arrays of a few elements, where an operation costs what calling it costs.

use ndarray::{Array1, Array2, arr1};
use polyad::Result;
use polyad::prelude::*;

use crate::timing::Table;

const BODIES: usize = 16;
const TIME_STEP: f64 = 1e-3;

/// Each body's position or velocity.
fn points(step: usize) -> impl Iterator<Item = [f64; 3]> {
    (0..BODIES).map(move |i| [0, 1, 2].map(|axis| ((3 * i + axis) * step % 101) as f64 / 101.0))
}

fn our_step(positions: &mut [Array], velocities: &mut [Array]) -> Result<()> {
    for i in 0..BODIES {
        for j in 0..i {
            let gap = &positions[j] - &positions[i];
            let squared = gap.dot(&gap)?.item::<f64>()?;
            let pull = &gap * (TIME_STEP / (squared * squared.sqrt()));
            velocities[i] += &pull;
            velocities[j] -= &pull;
        }
    }
    for (position, velocity) in positions.iter_mut().zip(&*velocities) {
        *position += velocity * TIME_STEP;
    }
    Ok(())
}

fn their_step(positions: &mut [Array1<f64>], velocities: &mut [Array1<f64>]) {
    for i in 0..BODIES {
        for j in 0..i {
            let gap = &positions[j] - &positions[i];
            let squared = gap.dot(&gap);
            let pull = &gap * (TIME_STEP / (squared * squared.sqrt()));
            velocities[i] += &pull;
            velocities[j] -= &pull;
        }
    }
    for (position, velocity) in positions.iter_mut().zip(&*velocities) {
        *position += &(velocity * TIME_STEP);
    }
}

fn compare_bodies(table: &Table) -> Result<()> {
    let [mut x, mut v] = [31, 57].map(|step| Vec::from_iter(points(step).map(Array::from)));
    let [mut y, mut w] = [31, 57].map(|step| Vec::from_iter(points(step).map(|at| arr1(&at))));
    our_step(&mut x, &mut v)?;
    their_step(&mut y, &mut w);
    for (ours, theirs) in x.iter().zip(&y) {
        let ours = Array1::from_vec(ours.to_vec::<f64>()?);
        assert!((ours - theirs).abs().sum() < 1e-12, "the libraries disagree");
    }
    table.row("a step of 16 bodies", || our_step(&mut x, &mut v), || their_step(&mut y, &mut w));
    Ok(())
}

fn compare_operations(table: &Table, len: usize) -> Result<()> {
    let x = Array1::from_shape_fn(len, |i| i as f64);
    let a = Array::from_vec(x.to_vec(), &[len])?;
    let (mut total, mut their_total) = (a.copy()?, x.clone());
    table.row(&format!("a + b of {len}"), || &a + &a, || &x + &x);
    table.row(&format!("a * 2 of {len}"), || &a * 2.0, || &x * 2.0);
    table.row(&format!("sqrt of {len}"), || a.sqrt(), || x.sqrt());
    table.row(&format!("a += b of {len}"), || total += &a, || their_total += &x);
    table.row(&format!("sum of {len}"), || a.sum(..), || x.sum());
    table.row(&format!("dot of {len}"), || a.dot(&a), || x.dot(&x));
    Ok(())
}

fn compare_row_updates(table: &Table, side: usize) -> Result<()> {
    let mut a = Array::zeros(&[side, side], DType::F64)?;
    let mut x = Array2::<f64>::zeros((side, side));
    let ours = || -> Result<()> {
        for i in 1..side {
            let above = a.slice(s![i - 1])?;
            a.slice_mut(s![i])?.try_add_assign(&above)?;
        }
        Ok(())
    };
    let theirs = || {
        for i in 1..side {
            let above = x.row(i - 1).to_owned();
            x.row_mut(i).scaled_add(1.0, &above);
        }
    };
    table.row(&format!("row += row above, {side} rows"), ours, theirs);
    Ok(())
}

pub fn compare(table: &Table) -> Result<()> {
    table.heading("small float64 arrays, beside ndarray");
    compare_bodies(table)?;
    for len in [3, 64] {
        compare_operations(table, len)?;
    }
    [200, 2000].into_iter().try_for_each(|side| compare_row_updates(table, side))
}
