//! What a build does without the features for the rarer dtypes. `scripts/test` runs this with none.

use polyad::prelude::*;
use polyad::{Complex, ErrorKind, Result, Ufunc, keep};

#[test]
fn a_dtype_works_or_names_its_feature() -> Result<()> {
    let x = array![[1.0, 2.0], [3.0, 4.0]];
    for dtype in DType::all() {
        let feature = match dtype {
            DType::F16 | DType::BF16 => Some(("half", cfg!(feature = "half"))),
            DType::Complex64 | DType::Complex128 => Some(("complex", cfg!(feature = "complex"))),
            DType::I8 | DType::I16 | DType::U16 => {
                Some(("short-integers", cfg!(feature = "short-integers")))
            }
            _ => None,
        };
        let ways = [
            x.astype(dtype),
            Array::zeros(&[0], dtype),
            Array::ones(&[2], dtype),
            Array::full(&[2], 1, dtype),
            Array::arange(0, 2, 1, dtype),
            Array::from_bytes(&[0; 16], dtype, &[16 / dtype.itemsize()]),
            x.sum(keep(0).dtype(dtype)),
            x.var(keep(0).dtype(dtype)),
        ];
        for (number, result) in ways.into_iter().enumerate() {
            match feature {
                Some((name, false)) => {
                    let error = result.expect_err("the feature is off");
                    assert_eq!(error.kind(), ErrorKind::DType);
                    assert!(error.to_string().contains(&format!("`{name}`")), "{error}");
                }
                _ => assert!(result.is_ok(), "way {number} to {dtype}: {result:?}"),
            }
        }
        assert_eq!(dtype.is_enabled(), feature.is_none_or(|(_, is_on)| is_on));
    }
    Ok(())
}

#[test]
fn a_promotion_to_such_a_dtype_is_an_error_too() -> Result<()> {
    let (bytes, truths, mut out) = (array![4_u8], array![true], array![0]);
    assert_eq!(bytes.sqrt().is_ok(), cfg!(feature = "half"));
    assert_eq!(bytes.equal(Complex::new(4.0, 0.0)).is_ok(), cfg!(feature = "complex"));
    let quotient =
        Ufunc::FloorDivide.call_into(&[(&truths).into(), (&truths).into()], &mut out.as_mut()?);
    assert_eq!(quotient.is_ok(), cfg!(feature = "short-integers"));
    Ok(())
}
