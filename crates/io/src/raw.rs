//! What polyad's own command and Python layer need, and its users do not.

use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use polyad_array::Array;
use polyad_core::{Error, ErrorKind, Result};

pub use crate::contents::Unread;
use crate::contents::without_operation;
use crate::endian::Endian;
pub use crate::file::{
    Destination, Interruptible, Mode, is_stream, open, replace, set_interrupt_check,
};
use crate::format::is_gzip_name;
pub use crate::load::{Loaded, Loader};
pub use crate::mapping::Access;
pub use crate::npy::Labels;
use crate::progress::NO_PROGRESS;
pub use crate::progress::Progress;
pub use crate::save::Saver;
use crate::sink::ByteSink;
use crate::{Format, NamedArrays};

/// Whether `path` says nothing of what is saved there: it has no format's extension and no `.gz`, and
/// names no pipe, device or descriptor.
pub fn is_bare_name(path: &Path) -> bool {
    Format::from_extension(path).is_none() && !is_gzip_name(path) && !is_stream(path)
}

/// Replaces a file, as a save does, by what `write` gives. With `may_compress`, a name that ends in
/// `.gz` asks for gzip.
pub fn write_file(
    path: &Path,
    may_compress: bool,
    write: &dyn Fn(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    replace(path, |mut out| {
        if !(may_compress && is_gzip_name(path)) {
            return write(&mut out);
        }
        let mut encoder = GzEncoder::new(out, Compression::default());
        write(&mut encoder)?;
        Ok(encoder.try_finish()?)
    })
}

/// Writes the bytes of the elements in C order.
pub fn write_elements(out: &mut dyn Write, array: &Array) -> Result<()> {
    ByteSink::new(out, NO_PROGRESS).array(array, Endian::NATIVE)
}

/// The members of an archive that are not among its arrays, by name.
pub fn unread(arrays: &NamedArrays) -> impl Iterator<Item = (&String, &Unread)> {
    arrays.unread.iter()
}

/// Rewrites the error of a load or a save for another interface. Each `name` in backticks is
/// replaced with what `spell` gives for it, if anything.
pub fn respelled(error: Error, spell: impl Fn(&str) -> Option<String>) -> Error {
    let operation = ["load", "loadtxt", "save"].into_iter().find(|&name| name == error.operation());
    // An I/O error is left alone: a new one would lose the system's own error, and its message
    // names no option.
    let Some(operation) = operation.filter(|_| error.kind() != ErrorKind::Io) else { return error };
    let (message, mut respelled) = (without_operation(&error), String::new());
    let mut rest = &message[..];
    while let Some((before, after)) = rest.split_once('`') {
        let known = after.split_once('`').and_then(|(name, after)| Some((spell(name)?, after)));
        let (spelled, after) = known.unwrap_or_else(|| ("`".into(), after));
        respelled.extend([before, &spelled]);
        rest = after;
    }
    Error::new(error.kind(), operation, respelled + rest)
}
