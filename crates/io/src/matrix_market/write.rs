//! Writing a matrix, in the widest field of its kind so that every value reads back equal.

use std::io::Write;

use polyad_array::{Array, s};
use polyad_core::{Complex, DType, Element, Kind, Result, Tuple, bail};
use polyad_sparse::{Format, SparseArray};

use super::field::Field;
use crate::AnyArray;
use crate::sink::ByteSink;

pub(crate) fn write(sink: &mut ByteSink, matrix: &AnyArray) -> Result<()> {
    match matrix.dtype().kind() {
        Kind::Complex => write_as::<Complex<f64>>(sink, matrix),
        Kind::Float => write_as::<f64>(sink, matrix),
        _ if matrix.dtype() == DType::U64 => write_as::<u64>(sink, matrix),
        _ => write_as::<i64>(sink, matrix),
    }
}

fn write_as<T: Field>(sink: &mut ByteSink, matrix: &AnyArray) -> Result<()> {
    let &[height, width] = matrix.shape() else {
        bail!(
            Shape, "save", "shape {} is not that of a matrix", Tuple(matrix.shape());
            "`reshape` it to two axes, or save it in another format"
        );
    };
    let start =
        |layout| format!("%%MatrixMarket matrix {layout} {} general\n{height} {width}", T::NAME);
    match matrix {
        AnyArray::Dense(matrix) => {
            writeln!(sink, "{}", start("array"))?;
            sink.values(&matrix.t(), |out, value: T| value.spell(out).map(|()| out.push(b'\n')))
        }
        AnyArray::Sparse(matrix) => {
            let matrix = match matrix.format() {
                Format::RowSparse => &matrix.to_format(Format::Coo)?,
                _ => matrix,
            };
            writeln!(sink, "{} {}", start("coordinate"), matrix.nnz())?;
            entries::<T>(sink, matrix)
        }
    }
}

fn entries<T: Field>(sink: &mut ByteSink, matrix: &SparseArray) -> Result<()> {
    const BATCH: usize = 64 << 10;
    let coords = matrix.coords()?;
    for start in (0..matrix.nnz()).step_by(BATCH) {
        let batch = |part: &Array| part.slice(s![start..start + BATCH]);
        let indices = |axis: usize| batch(&coords[axis])?.astype(i64::DTYPE)?.to_vec::<i64>();
        let mut positions = indices(0)?.into_iter().zip(indices(1)?);
        sink.values(&batch(matrix.data())?, |out, value: T| {
            let (row, column) = positions.next().expect("each value has its place");
            write!(out, "{} {} ", row + 1, column + 1)?;
            value.spell(out).map(|()| out.push(b'\n'))
        })?;
    }
    Ok(())
}
