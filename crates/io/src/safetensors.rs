//! safetensors: the length of a JSON header, the header, and each array's little-endian elements.
//!
//! The format's own library checks and writes the header. The elements bypass it, since it would
//! need the whole file in memory beside the arrays.

use std::cmp::Reverse;
use std::io::Write;

use polyad_array::Array;
use polyad_core::{DType, Order, Result, bail, error};
use safetensors::tensor::{Dtype, Metadata, TensorInfo};

use crate::contents::about_array;
use crate::endian::Endian;
use crate::sink::ByteSink;
use crate::source::{ByteSource, corrupt};
use crate::{Format, NamedArrays};

/// The format's own limit.
const LONGEST_HEADER: u64 = 100_000_000;
const RESERVED_NAME: &str = "__metadata__";

const DTYPES: [(DType, Dtype); 14] = [
    (DType::Bool, Dtype::BOOL),
    (DType::I8, Dtype::I8),
    (DType::I16, Dtype::I16),
    (DType::I32, Dtype::I32),
    (DType::I64, Dtype::I64),
    (DType::U8, Dtype::U8),
    (DType::U16, Dtype::U16),
    (DType::U32, Dtype::U32),
    (DType::U64, Dtype::U64),
    (DType::F16, Dtype::F16),
    (DType::BF16, Dtype::BF16),
    (DType::F32, Dtype::F32),
    (DType::F64, Dtype::F64),
    (DType::Complex64, Dtype::C64),
];

pub(crate) fn is_signature(start: &[u8]) -> bool {
    matches!(start, [_, _, _, _, 0, 0, 0, 0, b'{', ..])
}

pub(crate) fn read(source: &mut ByteSource) -> Result<NamedArrays> {
    let length = u64::from_le_bytes(source.fixed("the header")?);
    if length > LONGEST_HEADER {
        bail!(Format, "load", "the header claims {length} bytes; the limit is {LONGEST_HEADER}");
    }
    // This checks that the arrays follow one another with no gaps, each as long as its shape says.
    let header = serde_json::from_slice::<Metadata>(&source.bytes(length, "the header")?);
    let header = header.map_err(|cause| corrupt(cause.to_string().escape_debug()))?;
    let mut entries = Vec::from_iter(header.tensors());
    entries.sort_by(|(a, a_info), (b, b_info)| {
        (a_info.data_offsets, a).cmp(&(b_info.data_offsets, b))
    });
    let mut arrays = NamedArrays::new();
    for (name, info) in entries {
        let array = elements(source, info).map_err(about_array(&name))?;
        arrays.add(name, array)?;
    }
    Ok(arrays)
}

fn elements(source: &mut ByteSource, info: &TensorInfo) -> Result<Array> {
    let Some(&(dtype, _)) = DTYPES.iter().find(|(_, theirs)| *theirs == info.dtype) else {
        bail!(DType, "load", "polyad has no dtype for {}", info.dtype; "save it as BF16 or wider");
    };
    source.array(dtype, &info.shape, Order::C, Endian::Little)
}

pub(crate) fn write(sink: &mut ByteSink, mut arrays: Vec<(String, Array)>) -> Result<()> {
    // With the widest dtype first, every array is aligned and can be mapped.
    arrays.sort_by_key(|(_, array)| Reverse(array.dtype().itemsize()));
    let (mut entries, mut end) = (Vec::new(), 0_usize);
    for (name, array) in &arrays {
        if name == RESERVED_NAME {
            bail!(Value, "save", "safetensors keeps the name {name:?} for itself"; "use another");
        }
        let Some(&(_, dtype)) = DTYPES.iter().find(|(ours, _)| *ours == array.dtype()) else {
            return Err(about_array(name)(Format::Safetensors.lacks(array.dtype())));
        };
        let data_offsets = (end, end.saturating_add(array.nbytes()));
        entries
            .push((name.clone(), TensorInfo { dtype, shape: array.shape().into(), data_offsets }));
        end = data_offsets.1;
    }
    let header = Metadata::new(None, entries).map_err(|cause| error!(Shape, "save", "{cause}"))?;
    let mut header = serde_json::to_vec(&header).expect("names and numbers are valid JSON");
    header.resize(header.len().next_multiple_of(8), b' ');
    let length = header.len() as u64;
    if length > LONGEST_HEADER {
        bail!(
            Value, "save", "the header needs {length} bytes; the limit is {LONGEST_HEADER}";
            "share the arrays among several files"
        );
    }
    sink.write_all(&length.to_le_bytes())?;
    sink.write_all(&header)?;
    arrays.iter().try_for_each(|(_, array)| sink.array(array, Endian::Little))
}
