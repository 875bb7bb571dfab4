//! Reading every version of a record.

use polyad_array::Array;
use polyad_core::{DType, Order, Result, bail};
use polyad_sparse::SparseArray;

use super::{CSR, DENSE, DTYPES, ROW_SPARSE, SIGNATURE, VERSION_1, VERSION_2, VERSION_3};
use crate::contents::positional_name;
use crate::endian::Endian;
use crate::source::{ByteSource, corrupt, length, rank};
use crate::{AnyArray, NamedArrays};

const HEADER: &str = "an array's header";

pub(crate) fn read(source: &mut ByteSource) -> Result<NamedArrays> {
    source.fixed::<{ SIGNATURE.len() }>("the signature")?;
    let count = u64::from_le_bytes(source.fixed("the number of arrays")?);
    let numbered = |at| record(source).map_err(|error| error.about(format_args!("array {at}")));
    let records = (0..count).map(numbered).collect::<Result<Vec<_>>>()?;
    let names = u64::from_le_bytes(source.fixed("the number of names")?);
    if names != 0 && names != count {
        return Err(corrupt(format_args!("it has {names} names for {count} arrays")));
    }
    let mut arrays = NamedArrays::new();
    for (position, array) in records.into_iter().enumerate() {
        arrays.add(if names == 0 { positional_name(position) } else { name(source)? }, array)?;
    }
    Ok(arrays)
}

fn name(source: &mut ByteSource) -> Result<String> {
    let len = u64::from_le_bytes(source.fixed("a name")?);
    String::from_utf8(source.bytes(len, "a name")?).map_err(|_| corrupt("a name is not UTF-8"))
}

fn record(source: &mut ByteSource) -> Result<AnyArray> {
    let version = u32::from_le_bytes(source.fixed(HEADER)?);
    let storage = if matches!(version, VERSION_2 | VERSION_3) { int(source)? } else { DENSE };
    let stored_shape = match storage {
        DENSE => Vec::new(),
        ROW_SPARSE | CSR => known_shape(source)?,
        _ => return Err(corrupt(format_args!("the kind of storage is {storage}"))),
    };
    let shape = match version {
        VERSION_1 | VERSION_2 | VERSION_3 => shape(source)?,
        oldest_rank => {
            let len = |_| Ok(u32::from_le_bytes(source.fixed(HEADER)?) as usize);
            Some((0..rank(oldest_rank.into())?).map(len).collect::<Result<_>>()?)
        }
    };
    // The record of an array that was never given a shape ends here.
    let Some(shape) = shape.filter(|shape| version == VERSION_3 || !shape.is_empty()) else {
        return Ok(Array::zeros(&[0], DType::F32)?.into());
    };
    let _device: [u8; 8] = source.fixed(HEADER)?;
    let dtype = dtype(source)?;
    if storage == DENSE {
        return Ok(elements(source, dtype, &shape)?.into());
    }
    Ok(sparse(source, storage, dtype, stored_shape, &shape)?.into())
}

fn sparse(
    source: &mut ByteSource,
    storage: i32,
    data_dtype: DType,
    mut stored_shape: Vec<usize>,
    shape: &[usize],
) -> Result<SparseArray> {
    let mut header = || Ok::<_, polyad_core::Error>((dtype(source)?, known_shape(source)?));
    let pointers = (storage == CSR).then(&mut header).transpose()?;
    let (index_dtype, index_shape) = header()?;
    // If an array was saved while it was being computed, the first length of its stored shape is
    // stale. The number of indices is right.
    match (stored_shape.first_mut(), &index_shape[..]) {
        (Some(stale), &[count]) => *stale = count,
        _ => return Err(corrupt("a sparse array has no list of indices")),
    }
    let data = elements(source, data_dtype, &stored_shape)?;
    let pointers = pointers.map(|(dtype, shape)| elements(source, dtype, &shape)).transpose()?;
    let indices = elements(source, index_dtype, &index_shape)?;
    match pointers {
        Some(pointers) => SparseArray::csr(&data, &indices, &pointers, shape),
        None => SparseArray::row_sparse(&data, &indices, shape),
    }
}

fn elements(source: &mut ByteSource, dtype: DType, shape: &[usize]) -> Result<Array> {
    source.array(dtype, shape, Order::C, Endian::Little)
}

fn int(source: &mut ByteSource) -> Result<i32> {
    source.fixed(HEADER).map(i32::from_le_bytes)
}

/// `None` if the rank or a length is unknown.
fn shape(source: &mut ByteSource) -> Result<Option<Vec<usize>>> {
    const UNKNOWN: i64 = -1;
    let axes = int(source)?.into();
    if axes == UNKNOWN {
        return Ok(None);
    }
    let lengths = (0..rank(axes)?).map(|_| source.fixed(HEADER).map(i64::from_le_bytes));
    let lengths = lengths.collect::<Result<Vec<_>>>()?;
    let checked = lengths.iter().map(|&len| length(len, "the length of an axis"));
    (!lengths.contains(&UNKNOWN)).then(|| checked.collect()).transpose()
}

fn known_shape(source: &mut ByteSource) -> Result<Vec<usize>> {
    shape(source)?.ok_or_else(|| corrupt("a part of a sparse array has no shape"))
}

fn dtype(source: &mut ByteSource) -> Result<DType> {
    let code = int(source)?;
    match usize::try_from(code).ok().and_then(|code| DTYPES.get(code)) {
        Some(&dtype) => Ok(dtype),
        None => bail!(Format, "load", "the dtype has the unknown code {code}"),
    }
}
