//! ONNX's tensors, within the file or beside it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use polyad_array::Array;
use polyad_core::{DType, Device, Error, Order, Result, bail, error};
use polyad_trace::raw::snapshot;
use prost::bytes::Bytes;

use super::proto;
use crate::layers::bytes::{check_len, filled, from_little_endian, measure, narrowed};
use crate::layers::indexing::{Merge, scatter_tuples};

const CODES: [(i64, DType); 15] = [
    (1, DType::F32),
    (2, DType::U8),
    (3, DType::I8),
    (4, DType::U16),
    (5, DType::I16),
    (6, DType::I32),
    (7, DType::I64),
    (9, DType::Bool),
    (10, DType::F16),
    (11, DType::F64),
    (12, DType::U32),
    (13, DType::U64),
    (14, DType::Complex64),
    (15, DType::Complex128),
    (16, DType::BF16),
];

pub(super) fn dtype_of(code: i64) -> Result<DType> {
    let name = match (CODES.iter().find(|(own, _)| *own == code), code) {
        (Some(&(_, dtype)), _) => return Ok(dtype),
        (_, 8) => "strings",
        (_, 17..=28) => "floats of 8 bits or fewer, or integers of 4 or fewer",
        _ => "not known",
    };
    bail!(Format, "load", "polyad has no dtype for ONNX's type {code} ({name})")
}

pub(crate) fn code_of(dtype: DType) -> i64 {
    CODES.iter().find(|(_, own)| *own == dtype).expect("ONNX has each dtype").0
}

/// Reads the tensors of one model.
pub(super) struct Tensors<'a> {
    /// The model's file, if it has one.
    pub model: Option<&'a Path>,
}

impl Tensors<'_> {
    pub(super) fn dense(&self, tensor: &proto::Tensor) -> Result<Array> {
        let about = |error: Error| error.about(format_args!("the tensor {:?}", tensor.name));
        self.read(tensor).and_then(snapshot).map_err(about)
    }

    pub(super) fn sparse(&self, tensor: &proto::SparseTensor) -> Result<Array> {
        let (Some(values), Some(indices)) = (&tensor.values, &tensor.indices) else {
            bail!(Format, "load", "a sparse tensor lacks its values or its indices");
        };
        let (values, indices) = (self.dense(values)?, self.dense(indices)?);
        let (shape, nbytes) = measure(tensor.dims.iter().copied(), values.dtype())?;
        if nbytes > crate::protobuf::MOST_BYTES as u128 {
            bail!(Format, "load", "a sparse tensor would take over 2 GiB as a dense one");
        }
        let zeros = Array::zeros(&shape, values.dtype())?;
        let (whole, tuples) = match indices.ndim() {
            1 => (zeros.reshape(&[-1])?, indices.expand_dims(1)?),
            _ => (zeros, indices),
        };
        snapshot(scatter_tuples(&whole, &tuples, &values, Merge::Last)?.reshape(&shape)?)
    }

    fn read(&self, tensor: &proto::Tensor) -> Result<Array> {
        const EXTERNAL: i32 = 1;
        let dtype = dtype_of(tensor.data_type.into())?;
        let (shape, nbytes) = measure(tensor.dims.iter().copied(), dtype)?;
        if tensor.segment.is_some() {
            bail!(Format, "load", "it is cut into segments, which polyad does not support");
        }
        if tensor.data_location == EXTERNAL {
            let (mut file, len) = self.open(&tensor.external_data, nbytes)?;
            check_len(len, nbytes, dtype, &shape)?;
            return filled(dtype, &shape, |bytes| Ok(file.read_exact(bytes)?));
        }
        if let Some(data) = &tensor.raw_data {
            return from_little_endian(data, dtype, &shape);
        }
        let listed = match dtype {
            DType::F32 | DType::Complex64 => narrowed(&tensor.float_data, f32::to_le_bytes, dtype),
            DType::F64 | DType::Complex128 => {
                narrowed(&tensor.double_data, f64::to_le_bytes, dtype)
            }
            DType::I64 => narrowed(&tensor.int64_data, i64::to_le_bytes, dtype),
            DType::U32 | DType::U64 => narrowed(&tensor.uint64_data, u64::to_le_bytes, dtype),
            _ => narrowed(&tensor.int32_data, i32::to_le_bytes, dtype),
        };
        from_little_endian(&listed?, dtype, &shape)
    }

    /// Opens the file that `entries` name, positioned at the tensor's start. Also gives how many of
    /// its bytes belong to the tensor.
    fn open(&self, entries: &[proto::Entry], needed: u128) -> Result<(File, u128)> {
        let find = |key| entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value);
        let number = |key| {
            let invalid =
                |text| error!(Format, "load", "the {key} of its external data is {text:?}");
            find(key).map(|text| text.parse::<u64>().map_err(|_| invalid(text))).transpose()
        };
        let location = find("location").map_or("", String::as_str);
        let (offset, claimed) = (number("offset")?.unwrap_or(0), number("length")?);
        let opened = || {
            let mut file = File::open(self.locate(location)?)?;
            let available = file.metadata()?.len().saturating_sub(offset);
            file.seek(SeekFrom::Start(offset))?;
            Ok((file, claimed.map_or(needed, u128::from).min(available.into())))
        };
        opened().map_err(|error: Error| error.about(format_args!("external data {location:?}")))
    }

    /// The plain file at `location` in the model's folder.
    ///
    /// Links are followed, but must lead to a file within that folder. If the model is itself a
    /// link, as in Hugging Face's cache, they may also lead to a file beside the model's real file.
    fn locate(&self, location: &str) -> Result<PathBuf> {
        let Some(model) = self.model else {
            bail!(Format, "load", "a stream has no folder"; "load the model by its path");
        };
        let outside = || error!(Format, "load", "it is outside the model's folder");
        let is_downward = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(location).components().all(is_downward) {
            return Err(outside());
        }
        let folder = std::path::absolute(model)?.with_file_name("").canonicalize()?;
        let path = folder.join(location).canonicalize()?;
        if !path.starts_with(&folder) && path.parent() != model.canonicalize()?.parent() {
            return Err(outside());
        }
        if !path.is_file() {
            bail!(Format, "load", "it is not a plain file");
        }
        Ok(path)
    }
}

/// Lends an array's bytes to a message.
struct Packed(Array);

impl AsRef<[u8]> for Packed {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes().expect("it is packed in main memory")
    }
}

pub(super) fn encoded(name: &str, array: &Array) -> Result<proto::Tensor> {
    let mut packed = Packed(array.contiguous(Order::C)?.to_device(Device::Cpu)?);
    if cfg!(target_endian = "big") {
        // Reading reverses the bytes of each number, as writing must.
        packed = Packed(from_little_endian(packed.as_ref(), array.dtype(), array.shape())?);
    }
    Ok(proto::Tensor {
        name: name.into(),
        dims: array.shape().iter().map(|&len| len as i64).collect(),
        data_type: code_of(array.dtype()) as i32,
        raw_data: Some(Bytes::from_owner(packed)),
        ..Default::default()
    })
}
