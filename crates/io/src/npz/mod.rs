//! NumPy's `.npz` format: a zip archive with a `.npy` file for each array.

mod scipy;
mod write;

use std::io::{BufReader, Cursor, Read, Seek};

use polyad_array::Array;
use polyad_core::{Error, ErrorKind, Result, bail, error};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use crate::contents::about_array;
use crate::npy::{self, Item};
use crate::source::{ByteSource, Extent, corrupt, failure, past_limit};
use crate::{Contents, NamedArrays};
pub(crate) use write::Archive;

const EXTENSION: &str = ".npy";
/// Where macOS puts the attributes of the files that it zips.
const FINDERS_FOLDER: &str = "__MACOSX/";

/// A member to write. polyad has no strings, but SciPy's archives name their format in one.
enum Member {
    Array(Array),
    Word(&'static str),
}

/// A zip archive starts with its first member, or with its end record if it has no members.
pub(crate) fn is_signature(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

pub(crate) fn read(source: &mut ByteSource, limit: u64) -> Result<Contents> {
    // The list of members comes last, so a stream must be read into memory whole.
    let arrays = match source.disk {
        Some(disk) => members(&mut BufReader::new(disk), limit)?,
        None => members(&mut Cursor::new(source.rest()?), limit)?,
    };
    if arrays.is_empty() {
        arrays.check_all_read()?;
    }
    Ok(match scipy::format_of(&arrays) {
        Some(format) => scipy::assemble(&format, &arrays)?.into(),
        None => arrays.into(),
    })
}

trait Seekable: Read + Seek {}
impl<R: Read + Seek> Seekable for R {}

/// A member that polyad has no dtype for does not keep the others from loading, but a corrupt one does.
fn members(reader: &mut dyn Seekable, limit: u64) -> Result<NamedArrays> {
    let len = reader.seek(std::io::SeekFrom::End(0))?;
    let mut archive = ZipArchive::new(reader).map_err(explain)?;
    check_sizes(&mut archive, len, limit)?;
    let mut arrays = NamedArrays::new();
    for index in 0..archive.len() {
        let mut member = archive.by_index(index).map_err(explain)?;
        let file_name = member.name().map_err(explain)?.into_owned();
        if member.is_dir() || file_name.starts_with(FINDERS_FOLDER) {
            continue;
        }
        let name = file_name.strip_suffix(EXTENSION).unwrap_or(&file_name);
        let extent = Extent::Known(match member.compression() {
            CompressionMethod::Stored => member.compressed_size(),
            _ => member.size(),
        });
        let mut source = ByteSource::new(&mut member, extent);
        if !source.peek(npy::SIGNATURE.len())?.starts_with(npy::SIGNATURE) {
            if file_name.ends_with(EXTENSION) {
                return Err(foreign(&file_name));
            }
            arrays.add_unread(name, &foreign(&file_name), None)?;
            continue;
        }
        let item = npy::read_item(&mut source).and_then(|item| source.finish().map(|()| item));
        match item.map_err(about_array(name)) {
            Ok(Item::Array(array)) => arrays.add(name.into(), array)?,
            Ok(Item::Labels(labels)) => {
                arrays.add_unread(name, &about_array(name)(labels.refusal()), Some(labels))?;
            }
            Err(error) if error.kind() == ErrorKind::DType => {
                arrays.add_unread(name, &error, None)?
            }
            Err(error) => return Err(error),
        }
    }
    Ok(arrays)
}

/// Before any member is read, refuses sizes that the archive could not hold, or that exceed the
/// limit.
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
