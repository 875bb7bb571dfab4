//! What is particular to linear algebra's Rust interface. The numbers are tested beside the kernels.

use polyad::linalg::{self, Basis, Cutoff, MatrixNorm, lower, upper};
use polyad::{Complex, ErrorKind, Result, prelude::*};

#[track_caller]
fn assert_near(got: &Array, want: &Array) {
    let error =
        (got - want).abs().and_then(|error| error.max(..)?.astype(DType::F64)?.item::<f64>());
    assert!(got.shape() == want.shape() && error.unwrap() < 1e-12, "{got} is not {want}");
}

#[test]
fn factors_multiply_back_to_a_stack_of_any_strides() -> Result<()> {
    let a = Array::arange(0, 24, 1, DType::F64)?.square()?.sin()?.reshape(&[3, 4, 2])?.t();
    let lu = linalg::lu(&a)?;
    assert_near(&lu.permutation_matrix()?.matmul(&lu.l)?.matmul(&lu.u)?, &a);
    assert_near(&lu.permuted_l()?.matmul(&lu.u)?, &a);
    let qr = linalg::qr(&a, Basis::Full)?;
    assert_near(&qr.q.matmul(&qr.r)?, &a);
    assert_near(&linalg::qr_r(&a)?, &qr.r.slice(s![.., ..3])?);
    let svd = linalg::svd(&a, Basis::Thin)?;
    assert_near(&Array::einsum("...ik,...k,...kj", &[&svd.u, &svd.s, &svd.vh])?, &a);
    assert_near(&linalg::matrix_norm(&a, MatrixNorm::Nuclear)?, &svd.s.sum(-1)?);
    Ok(())
}

#[test]
fn a_triangle_names_the_half_that_is_read() -> Result<()> {
    let a = array![[5.0, 4.0], [3.0, 5.0]];
    assert_near(&linalg::eigvalsh(&a)?, &array![2.0, 8.0]);
    assert_near(&linalg::eigvalsh(upper(&a))?, &array![1.0, 9.0]);
    assert_near(&linalg::cholesky(upper(&a.t()))?, &linalg::cholesky(lower(&a))?.t());
    let refusal = linalg::cholesky(lower(&a).unit_diagonal(true)).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Value);
    Ok(())
}

#[test]
fn a_rotation_has_conjugate_eigenvalues() -> Result<()> {
    let eigen = linalg::eig(&array![[0, -1], [1, 0]])?;
    assert_near(&eigen.eigenvalues, &array![Complex::new(0.0, 1.0), Complex::new(0.0, -1.0)]);
    Ok(())
}

#[test]
fn least_squares_always_gives_its_residuals() -> Result<()> {
    let fit = linalg::lstsq(&array![[1, 1], [1, 1]], &array![1, 3], Cutoff::absolute(1e-9))?;
    assert_near(&fit.solution, &array![1.0, 1.0]);
    assert_near(&fit.residuals, &Array::scalar(2.0));
    assert_eq!(fit.rank.item::<i64>()?, 1);
    Ok(())
}

#[test]
fn an_update_changes_only_its_own_target() -> Result<()> {
    let a = array![[1.0, 2.0], [3.0, 4.0]];
    let mut c = a.clone();
    linalg::gemm(1, &a, &array![1, 1], -1, c.slice_mut(s![.., 0])?)?;
    linalg::axpy(10, &array![1, 2], c.slice_mut(s![1])?)?;
    assert_eq!((c, a), (array![[2.0, 2.0], [14.0, 24.0]], array![[1.0, 2.0], [3.0, 4.0]]));
    Ok(())
}

#[test]
fn a_singular_matrix_is_named() {
    let error = linalg::inv(&array![[[1, 0], [0, 1]], [[1, 2], [2, 4]]]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LinAlg);
    assert!(error.to_string().starts_with("inv: the (2, 2) matrix at index (1,) is singular; use"));
}

#[test]
fn a_vast_stack_of_empty_systems_is_solved_at_once() -> Result<()> {
    let b = Array::zeros(&[1 << 40, 2, 0], DType::F64)?;
    assert_eq!(linalg::solve(&Array::identity(2, DType::F64)?, &b)?.shape(), b.shape());
    Ok(())
}
