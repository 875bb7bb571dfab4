//! TensorFlow's types, shapes and tensors.

use polyad_array::Array;
use polyad_core::{DType, Result, bail};
use polyad_trace::raw::snapshot;

use super::proto;
use crate::Port;
use crate::layers::bytes::{from_little_endian, measure, narrowed};
use crate::protobuf::MOST_BYTES;

pub(super) const STRING: i32 = 7;

pub(super) fn dtype_of(code: i64) -> Option<DType> {
    Some(match code {
        1 => DType::F32,
        2 => DType::F64,
        3 => DType::I32,
        4 => DType::U8,
        5 => DType::I16,
        6 => DType::I8,
        8 => DType::Complex64,
        9 => DType::I64,
        10 => DType::Bool,
        14 => DType::BF16,
        17 => DType::U16,
        18 => DType::Complex128,
        19 => DType::F16,
        22 => DType::U32,
        23 => DType::U64,
        _ => return None,
    })
}

/// A port that has only this shape.
pub(super) fn shaped(shape: &proto::Shape) -> Port {
    let lengths = shape.dim.iter().map(|dim| usize::try_from(dim.size).ok());
    Port { shape: (!shape.unknown_rank).then(|| lengths.collect()), ..Port::default() }
}

pub(super) fn decoded(tensor: &proto::Tensor, dtype: DType) -> Result<Array> {
    let lengths = tensor.shape.iter().flat_map(|shape| &shape.dim).map(|dim| dim.size);
    let (shape, nbytes) = measure(lengths, dtype)?;
    if !tensor.content.is_empty() {
        return snapshot(from_little_endian(&tensor.content, dtype, &shape)?);
    }
    if nbytes > MOST_BYTES as u128 {
        bail!(Format, "load", "written out, the tensor would take over 2 GiB");
    }
    let bytes = match dtype {
        DType::F32 => narrowed(&tensor.floats, f32::to_le_bytes, dtype),
        DType::F64 => narrowed(&tensor.doubles, f64::to_le_bytes, dtype),
        DType::Complex64 => narrowed(&tensor.complex64, f32::to_le_bytes, dtype),
        DType::Complex128 => narrowed(&tensor.complex128, f64::to_le_bytes, dtype),
        DType::F16 | DType::BF16 => narrowed(&tensor.halves, i32::to_le_bytes, dtype),
        DType::Bool => narrowed(&tensor.bools, |truth| [u8::from(truth)], dtype),
        DType::I64 => narrowed(&tensor.int64s, i64::to_le_bytes, dtype),
        DType::U32 => narrowed(&tensor.uint32s, u32::to_le_bytes, dtype),
        DType::U64 => narrowed(&tensor.uint64s, u64::to_le_bytes, dtype),
        _ => narrowed(&tensor.ints, i32::to_le_bytes, dtype),
    }?;
    let (count, size) = (bytes.len() / dtype.itemsize(), nbytes as usize / dtype.itemsize());
    let listed = from_little_endian(&bytes, dtype, &[count])?;
    // A short list repeats its last value, and an empty one stands for zeros.
    match count {
        0 => snapshot(Array::zeros(&[], dtype)?)?.broadcast_to(&shape),
        1 => snapshot(listed.reshape(&[0_usize; 0])?)?.broadcast_to(&shape),
        _ if count > size => bail!(Format, "load", "the tensor has {count} values, not {size}"),
        _ => snapshot(
            listed.pad(&[[0, size - count]], polyad_array::PadMode::Edge)?.reshape(&shape)?,
        ),
    }
}
