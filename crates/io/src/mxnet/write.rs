//! Writing the oldest version of a record that can hold all the arrays.

use std::io::Write;

use polyad_array::Array;
use polyad_core::{DType, Result, bail};
use polyad_sparse::Format::{Csr, RowSparse};

use super::{CSR, DENSE, DTYPES, ROW_SPARSE, SIGNATURE, VERSION_2, VERSION_3};
use crate::contents::{about_array, positional_name};
use crate::endian::Endian;
use crate::sink::ByteSink;
use crate::{AnyArray, Format, NamedArrays};

/// MXNet's first CPU, as a kind of device and a number.
const FIRST_CPU: [i32; 2] = [1, 0];
const INDEX_DTYPE: DType = DType::I64;

/// Arrays named `arr_0`, `arr_1` and so on are written as a list, which is how a list loads.
pub(crate) fn write(sink: &mut ByteSink, arrays: &NamedArrays) -> Result<()> {
    let version = version(arrays)?;
    let prepare = |(name, array)| Record::new(array, version).map_err(about_array(name));
    let records = arrays.iter().map(prepare).collect::<Result<Vec<_>>>()?;
    sink.write_all(&SIGNATURE)?;
    sink.write_all(&count(records.len()))?;
    for Record { header, data, indices } in records {
        sink.write_all(&header)?;
        sink.array(&data, Endian::Little)?;
        indices.iter().try_for_each(|list| sink.array_as(list, INDEX_DTYPE, Endian::Little))?;
    }
    let mut names = Vec::from_iter(arrays.iter().map(|(name, _)| name));
    if names.iter().enumerate().all(|(at, name)| *name == positional_name(at)) {
        names.clear();
    }
    sink.write_all(&count(names.len()))?;
    for name in names {
        sink.write_all(&count(name.len()))?;
        sink.write_all(name.as_bytes())?;
    }
    Ok(())
}

/// The version for all the records. MXNet reads a whole file in one mode, and each mode accepts
/// only one of the two versions.
fn version(arrays: &NamedArrays) -> Result<u32> {
    let needs_3 = |array: &AnyArray| array.shape().is_empty() || array.shape().contains(&0);
    let Some((name, _)) = arrays.iter().find(|(_, array)| needs_3(array)) else {
        return Ok(VERSION_2);
    };
    if arrays.iter().any(|(_, array)| matches!(array, AnyArray::Sparse(_))) {
        bail!(
            Shape, "save", "{name:?} has no axes or no elements, which an MXNet file with a sparse \
            array cannot hold"; "`reshape` it, save it apart, or make the sparse arrays dense"
        );
    }
    Ok(VERSION_3)
}

struct Record {
    header: Vec<u8>,
    data: Array,
    indices: Vec<Array>,
}

impl Record {
    /// A sparse matrix is stored as CSR, unless it is row-sparse. A sparse array of any other rank
    /// is stored as row-sparse.
    fn new(array: &AnyArray, version: u32) -> Result<Self> {
        let (storage, data, indices) = match array {
            AnyArray::Dense(array) => (DENSE, array.clone(), Vec::new()),
            AnyArray::Sparse(array) => {
                let is_csr = array.ndim() == 2 && array.format() != RowSparse;
                let array = array.to_format(if is_csr { Csr } else { RowSparse })?;
                let indices = array.indptr().into_iter().chain(array.indices()).cloned().collect();
                (if is_csr { CSR } else { ROW_SPARSE }, array.data().clone(), indices)
            }
        };
        let mut header = [version.to_le_bytes(), storage.to_le_bytes()].concat();
        if storage != DENSE {
            header.extend(shape(data.shape()));
        }
        header.extend(shape(array.shape()));
        header.extend(FIRST_CPU.map(i32::to_le_bytes).concat());
        header.extend(code(array.dtype())?);
        for list in &indices {
            header.extend(code(INDEX_DTYPE)?.into_iter().chain(shape(list.shape())));
        }
        Ok(Self { header, data, indices })
    }
}

fn count(count: usize) -> [u8; 8] {
    (count as u64).to_le_bytes()
}

fn shape(shape: &[usize]) -> impl Iterator<Item = u8> {
    (shape.len() as i32).to_le_bytes().into_iter().chain(shape.iter().flat_map(|&len| count(len)))
}

fn code(dtype: DType) -> Result<[u8; 4]> {
    let code = DTYPES.iter().position(|&known| known == dtype);
    Ok((code.ok_or_else(|| Format::Mxnet.lacks(dtype))? as i32).to_le_bytes())
}
