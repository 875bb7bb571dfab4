//! Sparse arrays from Rust: the operators, value semantics, and every vector level and thread count.
//! The Python tests compare each operation with NumPy and SciPy.

use polyad::random::default_rng;
use polyad::sparse::{Format, SparseArray, Triangular};
use polyad::{ErrorKind, Result, prelude::*};

use crate::machine::at_every_level;

const FORMATS: [Format; 4] = [Format::Coo, Format::Csr, Format::Csc, Format::RowSparse];

#[test]
fn operators_give_the_dense_results() -> Result<()> {
    let x = array![[0.0, 2.0, 0.0], [0.0, 0.0, 0.0], [-1.0, 0.0, 4.0]];
    for (first, second) in FORMATS.into_iter().flat_map(|a| FORMATS.map(|b| (a, b))) {
        let (a, b) =
            (SparseArray::from_dense(&x, first)?, SparseArray::from_dense(&x.t(), second)?);
        assert_eq!((&a + &b).to_dense()?, &x + x.t());
        assert_eq!((2.0 * &a - -&b / 4).to_dense()?, 2.0 * &x + x.t() / 4);
        assert_eq!((&a * &b).to_dense()?, &x * x.t());
        assert_eq!((&x * &b).to_dense()?, &x * x.t());
        assert_eq!([&a + 1, &x - &b, &b - &x], [&x + 1, &x - x.t(), x.t() - &x]);
        assert_eq!(a.zip(&b, |a, b| a.maximum(b))?.to_dense()?, x.maximum(x.t())?);
        assert_eq!(a.matmul(&b)?.to_dense()?, x.matmul(&x.t())?);
        assert_eq!([a.matmul(&x)?, a.rmatmul(&x)?], [x.matmul(&x)?, x.matmul(&x)?]);

        let mut target = x.clone();
        target += &b;
        let mut first_rows = target.slice_mut(s![..2])?;
        first_rows -= a.slice(s![..2])?;
        assert_eq!(target, array![[0.0, 0.0, -1.0], [2.0, 0.0, 0.0], [-1.0, 0.0, 8.0]]);
    }
    Ok(())
}

#[test]
fn a_write_to_a_part_or_a_clone_never_shows() -> Result<()> {
    let (mut data, mut indices) = (array![1, 2], array![0, 1]);
    let a = SparseArray::csr(&data, &indices, &array![0, 1, 2], &[2, 2])?;
    assert!(a.data().may_share_memory(&data) && a.indices().unwrap().may_share_memory(&indices));
    data.assign(9)?;
    indices.assign(7)?;
    a.clone().assign_at(s![0], 5)?;
    assert_eq!(a.to_dense()?, array![[1, 0], [0, 2]]);
    Ok(())
}

#[test]
fn products_are_the_same_at_every_level_and_thread_count() -> Result<()> {
    let mut rng = default_rng(0);
    let a = SparseArray::random(&[300, 500], 0.2, DType::F32, &mut rng)?.to_format(Format::Csr)?;
    let wide = a.to_dense()?.astype(DType::F64)?;
    for width in [1, 3, 63] {
        let x = rng.random(&[500, width], DType::F32)?;
        let want = wide.matmul(&x)?;
        for (context, got) in at_every_level("matmul", || a.matmul(&x)) {
            assert!((got - &want).abs()?.max(..)?.item::<f64>()? < 1e-4, "{context}, {width} wide");
        }
    }
    let want = wide.matmul(&wide.t())?;
    for (context, got) in at_every_level("gram", || a.matmul(a.t()?)?.to_dense()) {
        assert!((got - &want).abs()?.max(..)?.item::<f64>()? < 1e-4, "{context}");
    }
    Ok(())
}

#[test]
fn errors_name_the_operation() -> Result<()> {
    let a = SparseArray::eye(2, 3, 0, DType::F64)?;
    let huge = SparseArray::zeros(&[1 << 40, 1 << 40], DType::F64, Format::Coo)?;
    for (result, kind, operation) in [
        (a.map(Array::cos).map(drop), ErrorKind::Value, "map"),
        (a.map(|x| x.sum(..)).map(drop), ErrorKind::Shape, "with_data"),
        (a.zip(&a, |a, b| a.equal(b)).map(drop), ErrorKind::Value, "zip"),
        (a.add(a.t()?).map(drop), ErrorKind::Shape, "add"),
        (a.matmul(&a).map(drop), ErrorKind::Shape, "matmul"),
        (a.retain(&array![2]).map(drop), ErrorKind::Index, "retain"),
        (
            a.solve_triangular(&array![1, 2], Triangular::upper()).map(drop),
            ErrorKind::LinAlg,
            "solve_triangular",
        ),
        (huge.to_dense().map(drop), ErrorKind::Memory, "todense"),
        (huge.to_format(Format::Csr).map(drop), ErrorKind::Memory, "asformat"),
        (huge.reshape(&[-1]).map(drop), ErrorKind::Shape, "reshape"),
        ("bsr".parse::<Format>().map(drop), ErrorKind::Value, "format"),
    ] {
        let error = result.unwrap_err();
        assert_eq!((error.kind(), error.operation()), (kind, operation), "{error}");
    }
    Ok(())
}
