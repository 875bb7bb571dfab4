//! NumPy's `.npz` format: a zip archive with a `.npy` file for each array.

mod scipy;
mod write;

use std::io::{BufReader, Cursor, Read, Seek};

use polyad_core::{Error, Result, bail, error};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use crate::contents::about_array;
use crate::npy::{self, Item};
use crate::source::{Extent, Source, corrupt, failure, past_limit};
use crate::{Contents, NamedArrays};
pub(crate) use write::Archive;

const EXTENSION: &str = ".npy";

/// A zip archive starts with its first member, or if it has none with its end.
pub(crate) fn is_signature(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

pub(crate) fn read(source: &mut Source, limit: u64) -> Result<Contents> {
    // The list of members comes last, so a stream must be held whole.
    let (arrays, format) = match source.disk {
        Some(disk) => members(&mut BufReader::new(disk), limit)?,
        None => members(&mut Cursor::new(source.rest()?), limit)?,
    };
    Ok(match format {
        Some(format) => scipy::assemble(&format, &arrays)?.into(),
        None => arrays.into(),
    })
}

trait Seekable: Read + Seek {}
impl<R: Read + Seek> Seekable for R {}

/// The arrays, and the name of the sparse format whose parts they are, if SciPy saved them.
fn members(reader: &mut dyn Seekable, limit: u64) -> Result<(NamedArrays, Option<String>)> {
    let len = reader.seek(std::io::SeekFrom::End(0))?;
    let mut archive = ZipArchive::new(reader).map_err(explain)?;
    check_sizes(&mut archive, len, limit)?;
    let (mut arrays, mut sparse_format) = (NamedArrays::new(), None);
    for index in 0..archive.len() {
        let mut member = archive.by_index(index).map_err(explain)?;
        if member.is_dir() {
            continue;
        }
        let file_name = member.name().map_err(explain)?.into_owned();
        let name = file_name.strip_suffix(EXTENSION).unwrap_or(&file_name);
        let extent = Extent::Known(match member.compression() {
            CompressionMethod::Stored => member.compressed_size(),
            _ => member.size(),
        });
        let mut source = Source::new(&mut member, extent);
        if !source.peek(npy::SIGNATURE.len())?.starts_with(npy::SIGNATURE) {
            return Err(foreign(&file_name));
        }
        let item = match name {
            scipy::FORMAT => npy::read_item(&mut source),
            _ => npy::read(&mut source).map(Item::Array),
        };
        match item.and_then(|item| source.finish().map(|()| item)).map_err(about_array(name))? {
            Item::Array(array) => arrays.add(name.into(), array)?,
            Item::Word(format) => sparse_format = Some(format),
        }
    }
    Ok((arrays, sparse_format))
}

/// Refuses sizes that the archive could not hold, or that pass the limit, before any member is read.
fn check_sizes(archive: &mut ZipArchive<&mut dyn Seekable>, len: u64, limit: u64) -> Result<()> {
    /// At best, deflate spends two bits on 258 bytes.
    const BEST_RATIO: u64 = 1032;

    if archive.has_duplicate_names() {
        bail!(Format, "load", "two arrays have the same name"; "save them under different names");
    }
    let (mut stored, mut decompressed) = (0_u64, 0_u64);
    for index in 0..archive.len() {
        let member = archive.by_index_data(index).map_err(explain)?;
        stored = stored.saturating_add(member.compressed_size());
        if stored > len || member.size() > member.compressed_size().saturating_mul(BEST_RATIO) {
            return Err(corrupt(format_args!("its members claim more than its {len} bytes hold")));
        }
        if member.compression() != CompressionMethod::Stored {
            decompressed = decompressed.saturating_add(member.size());
        }
    }
    if decompressed > limit { Err(past_limit(limit)) } else { Ok(()) }
}

fn foreign(file_name: &str) -> Error {
    let (what, fix) = match file_name.ends_with(".pkl") {
        true => ("a pickle, which could run code", "save the tensors as safetensors"),
        false => ("not a .npy file", "unpack the archive, or export a spreadsheet as CSV"),
    };
    error!(Format, "load", "the zip archive holds {file_name:?}, which is {what}"; "{fix}")
}

fn explain(error: ZipError) -> Error {
    match error {
        ZipError::Io(cause) => failure(cause),
        ZipError::InvalidArchive(_) => corrupt(error),
        _ => error!(Format, "load", "{error}"; "pack it again with deflate and no password"),
    }
}
