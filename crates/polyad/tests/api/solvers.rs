//! Sparse solvers, against dense ones. The Python tests compare them with SciPy's.

use polyad::prelude::*;
use polyad::sparse::SparseArray;
use polyad::sparse::linalg::{
    Iteration, Lsqr, Spectrum, Which, bicgstab, cg, eigsh, gmres, lsqr, minres,
};
use polyad::{ErrorKind, Result, grad, linalg};

fn system() -> Result<(SparseArray, Array)> {
    let line =
        SparseArray::diags(&[array![-1.0], array![2.0], array![-1.0]], &[-1, 0, 1], &[5, 5])?;
    Ok((line.kronsum(&line)?, Array::from(Vec::from_iter((0..25).map(f64::from))).sin()?))
}

fn assert_close(got: &Array, want: &Array) -> Result<()> {
    assert!(got.subtract(want)?.abs()?.max(..)?.item::<f64>()? < 1e-8, "{got} is not {want}");
    Ok(())
}

#[test]
fn each_solver_and_its_gradient_agree_with_a_dense_solve() -> Result<()> {
    let ((a, b), how) = (system()?, Iteration::new().rtol(1e-12));
    let (dense, ones) = (a.to_dense()?, b.ones_like()?);
    for solver in [cg, minres, gmres, bicgstab] {
        assert_close(&solver(&a, &b, &how)?.x, &linalg::solve(&dense, &b)?)?;
        let slope = grad(|b: &Array| solver(&a, b, &how)?.x.sum(..))(&b)?;
        assert_close(&slope, &linalg::solve(&dense, &ones)?)?;
    }
    let fit = lsqr(&a, &b, &Lsqr::new().tolerances(1e-13, 1e-13))?;
    assert_close(&fit.x, &linalg::solve(&dense, &b)?)
}

#[test]
fn running_out_of_iterations_is_an_error_unless_the_iterate_is_asked_for() -> Result<()> {
    let ((a, b), how) = (system()?, Iteration::new().max_iterations(2));
    assert_eq!(cg(&a, &b, &how).unwrap_err().kind(), ErrorKind::LinAlg);
    let last = cg(&a, &b, &how.keep_unconverged(true))?;
    assert_eq!((last.has_converged()?, last.iterations()?), (false, 2));
    Ok(())
}

#[test]
fn the_lowest_modes_of_a_grid_are_known() -> Result<()> {
    let mode = |k: f64| 2.0 - 2.0 * (k * std::f64::consts::PI / 6.0).cos();
    let (values, _) = eigsh(&system()?.0, &Spectrum::new(3).which(Which::Smallest))?;
    assert_close(&values, &array![2.0 * mode(1.0), mode(1.0) + mode(2.0), mode(1.0) + mode(2.0)])
}
