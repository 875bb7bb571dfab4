//! Recognising a file's format from its contents.

use polyad_core::{Result, bail};

use crate::{Format, matrix_market, mxnet, nd4j, npy, npz, safetensors};

/// Enough bytes to recognise every binary format. No array takes fewer, so peeking at them never
/// reaches the next array in a stream.
pub(crate) const SIGNATURE_BYTES: usize = 16;

/// The first bytes of files that must not be taken for tables, what they are, and what to do.
const FOREIGN: [(&[&[u8]], &str, &str); 4] = [
    (
        &[b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"],
        "a Python pickle, which could run code",
        "if you trust it, unpickle it and save its arrays as .npz or safetensors",
    ),
    (&[b"\x89HDF"], "an HDF5 file", "export its arrays as .npy"),
    (&[b"MATLAB 5.0", b"MATLAB 7.3"], "a MATLAB file", "export its arrays as CSV"),
    (&[crate::codecs::SIGNATURE], "an array that a codec encoded", "use `codecs.decode`"),
];

impl Format {
    /// The format that a file's first bytes prove. They never prove a text format or a FlatArray.
    pub(crate) fn from_signature(start: &[u8]) -> Result<Option<Format>> {
        Ok(Some(match () {
            () if safetensors::is_signature(start) => Self::Safetensors,
            () if start.starts_with(npy::SIGNATURE) => Self::Npy,
            () if npz::is_signature(start) => Self::Npz,
            () if start.starts_with(&mxnet::SIGNATURE) => Self::Mxnet,
            () if nd4j::binary::is_signature(start) => Self::Nd4j,
            () => {
                let fits = |marks: &[&[u8]]| marks.iter().any(|mark| start.starts_with(mark));
                if let Some((_, what, fix)) = FOREIGN.iter().find(|(marks, ..)| fits(marks)) {
                    bail!(Format, "load", "the file is {what}"; "{fix}");
                }
                return Ok(None);
            }
        }))
    }

    /// The format that a text proves. It never proves a table.
    pub(crate) fn from_text(text: &str) -> Option<Format> {
        match () {
            () if nd4j::text::is_signature(text) => Some(Self::Nd4jText),
            () => matrix_market::find_banner(text).map(|_| Self::MatrixMarket),
        }
    }
}
