//! Reading what a header describes, without trusting the lengths that it claims.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt::Display;
use std::io::{self, Read};

use encoding_rs::{CoderResult, UTF_8};
use polyad_array::{Array, raw};
use polyad_core::{DType, Element, Error, Layout, Order, Result, Tuple, bail, error};

use crate::endian::Endian;
use crate::file::Disk;

/// The most that compressed contents may expand to, unless the caller says otherwise.
pub(crate) const DEFAULT_MAX_DECOMPRESSED: u64 = 4 << 30;

/// An array of up to this size is allocated at once, even from a stream of unknown length.
const TRUSTED_BYTES: u128 = 1 << 20;
/// For a larger array, the stream must first deliver one part in this many, before the whole is
/// allocated.
const PREFIX_FRACTION: u128 = 16;

/// What is known of a source's length.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    Unknown,
    Known(u64),
    /// It is being decompressed, and may expand to at most this many bytes.
    Limited(u64),
}

/// Where a format's reader gets its bytes. It reads no further than it is asked to.
pub(crate) struct ByteSource<'a> {
    reader: &'a mut dyn Read,
    /// What `peek` has taken from the reader.
    ahead: VecDeque<u8>,
    position: u64,
    extent: Extent,
    /// The regular file behind the reader, if there is one.
    pub disk: Option<Disk<'a>>,
}

impl<'a> ByteSource<'a> {
    pub fn new(reader: &'a mut dyn Read, extent: Extent) -> Self {
        Self { reader, ahead: VecDeque::new(), position: 0, extent, disk: None }
    }

    pub fn of_slice(bytes: &'a mut &[u8]) -> Self {
        let len = bytes.len() as u64;
        Self::new(bytes, Extent::Known(len))
    }

    /// The next `count` bytes, or all that are left, without consuming them.
    pub fn peek(&mut self, count: usize) -> Result<&[u8]> {
        let lacking = count.saturating_sub(self.ahead.len()) as u64;
        let mut more = Vec::new();
        self.reader.take(lacking).read_to_end(&mut more).map_err(failure)?;
        self.ahead.extend(more);
        Ok(self.ahead.make_contiguous())
    }

    pub fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.peek(1)?.is_empty())
    }

    /// Fails if any bytes are left. Reaching the end is also what makes a decompressor verify its
    /// checksum.
    pub fn finish(&mut self) -> Result<()> {
        if !self.is_at_end()? {
            bail!(
                Format, "load", "the file goes on after its last array, which ends at byte {}",
                self.position; "if arrays follow one another, load them in turn from the open file"
            );
        }
        Ok(())
    }

    pub fn fixed<const N: usize>(&mut self, what: &str) -> Result<[u8; N]> {
        let (mut bytes, start) = ([0; N], self.position);
        self.claim(N as u128, &what)?;
        self.read_exact(&mut bytes)
            .map_err(|cause| self.explain(cause, start, N as u128, &what))?;
        Ok(bytes)
    }

    pub fn bytes(&mut self, count: u64, what: &str) -> Result<Vec<u8>> {
        self.claim(count.into(), &what)?;
        let bytes = self.up_to(count)?;
        if (bytes.len() as u64) < count {
            return Err(cut_short(&what, count.into(), bytes.len() as u64));
        }
        Ok(bytes)
    }

    pub fn rest(&mut self) -> Result<Vec<u8>> {
        let Extent::Limited(limit) = self.extent else { return self.up_to(u64::MAX) };
        let bytes = self.up_to(limit.saturating_sub(self.position))?;
        if self.is_at_end()? { Ok(bytes) } else { Err(past_limit(limit)) }
    }

    /// Calls `read` with the rest as text: UTF-8, or whatever a byte-order mark says. Invalid bytes
    /// become U+FFFD, which can spoil a name but can never pass as a number.
    pub fn with_text<T>(&mut self, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        // The second prefix is what Python's `open` makes of a byte-order mark when the locale is
        // not UTF-8.
        read(decode(&self.rest()?)?.trim_start_matches('\u{feff}').trim_start_matches("ï»¿"))
    }

    /// The elements of an array that lie packed in `order`.
    pub fn array(
        &mut self,
        dtype: DType,
        shape: &[usize],
        order: Order,
        endian: Endian,
    ) -> Result<Array> {
        let layout = Layout::contiguous(shape, order)?;
        let (start, needed) = (self.position, layout.size() as u128 * dtype.itemsize() as u128);
        let what = format_args!("shape {} of {dtype}", Tuple(shape));
        self.claim(needed, &what)?;
        if let Some(mapping) = self.disk.and_then(|disk| disk.mapping)
            && let Some(view) = mapping.view(start, dtype, &layout, endian)?
        {
            self.pass(needed as u64)?;
            return Ok(view);
        }
        let is_trusted = matches!(self.extent, Extent::Known(_)) || needed <= TRUSTED_BYTES;
        let due = if is_trusted { 0 } else { needed / PREFIX_FRACTION } as u64;
        let prefix = self.up_to(due)?;
        if (prefix.len() as u64) < due {
            return Err(cut_short(&what, needed, prefix.len() as u64));
        }
        raw::with_bytes("load", dtype, layout, |bytes| {
            let (first, others) = bytes.split_at_mut(prefix.len());
            first.copy_from_slice(&{ prefix });
            self.fill(others).map_err(|cause| self.explain(cause, start, needed, &what))?;
            endian.convert(bytes, dtype);
            Ok(())
        })
    }

    /// Refuses a length that is already known to be more than the source holds.
    fn claim(&self, needed: u128, what: &dyn Display) -> Result<()> {
        let left = |end: u64| end.saturating_sub(self.position);
        match self.extent {
            Extent::Known(len) if needed > left(len).into() => {
                Err(cut_short(what, needed, left(len)))
            }
            Extent::Limited(limit) if needed > left(limit).into() => Err(past_limit(limit)),
            _ => Ok(()),
        }
    }

    /// Reads up to `count` bytes. Unless the source's length is known, memory grows only as bytes
    /// arrive.
    fn up_to(&mut self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if let Extent::Known(len) = self.extent {
            let room = count.min(len.saturating_sub(self.position));
            bytes
                .try_reserve_exact(room.try_into().unwrap_or(usize::MAX))
                .map_err(|_| error!(Memory, "load", "the system refused {room} bytes"))?;
        }
        self.take(count).read_to_end(&mut bytes).map_err(failure)?;
        Ok(bytes)
    }

    fn fill(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        #[cfg(unix)]
        if let Some(disk) = self.disk {
            disk.fill_at(self.position, bytes)?;
            return self.pass(bytes.len() as u64);
        }
        self.read_exact(bytes)
    }

    /// Skips bytes of the file that have been mapped or read directly, bypassing the reader.
    fn pass(&mut self, count: u64) -> io::Result<()> {
        self.ahead.clear();
        self.position += count;
        let mut disk = self.disk.expect("only a disk has another way");
        io::Seek::seek(&mut disk, io::SeekFrom::Start(self.position)).map(drop)
    }

    fn explain(&self, cause: io::Error, start: u64, needed: u128, what: &dyn Display) -> Error {
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => cut_short(what, needed, self.position - start),
            _ => failure(cause),
        }
    }
}

impl Read for ByteSource<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count =
            if self.ahead.is_empty() { self.reader.read(bytes) } else { self.ahead.read(bytes) }?;
        self.position += count as u64;
        Ok(count)
    }
}

/// As `Encoding::decode`, but fails if memory runs out, where that would abort.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    if let Some(text) = UTF_8.decode_without_bom_handling_and_without_replacement(bytes) {
        return Ok(text);
    }
    let (mut decoder, mut text, mut rest) = (UTF_8.new_decoder(), String::new(), bytes);
    loop {
        // Any character fits in the 16 extra bytes, so each iteration makes progress.
        text.try_reserve(rest.len() / 2 + 16).map_err(|cause| failure(cause.into()))?;
        match decoder.decode_to_string(rest, &mut text, true) {
            (CoderResult::InputEmpty, ..) => return Ok(text.into()),
            (CoderResult::OutputFull, read, _) => rest = &rest[read..],
        }
    }
}

fn cut_short(what: &dyn Display, needed: u128, present: u64) -> Error {
    error!(
        Format, "load", "the file is cut short: {what} needs {needed} bytes, but {present} follow";
        "copy or save it again"
    )
}

pub(crate) fn past_limit(limit: u64) -> Error {
    error!(
        Format, "load", "the contents decompress to more than the limit of {limit} bytes";
        "if you trust them, load them with a higher `max_decompressed`"
    )
}

/// The error for a failed read. A decompressor's complaint about the contents becomes a format
/// error, and not an I/O error.
pub(crate) fn failure(cause: io::Error) -> Error {
    use io::ErrorKind::{InvalidData, InvalidInput, OutOfMemory, UnexpectedEof};
    match cause.kind() {
        OutOfMemory => error!(Memory, "load", "the system refused the memory to read it"),
        InvalidData | InvalidInput | UnexpectedEof if cause.raw_os_error().is_none() => {
            corrupt(cause)
        }
        _ => cause.into(),
    }
}

pub(crate) fn corrupt(cause: impl Display) -> Error {
    error!(Format, "load", "the file is corrupt or cut short: {cause}"; "copy or save it again")
}

/// As `Array::from`, but fails at the memory limit, where that would panic.
pub(crate) fn vector<T: Element>(values: Vec<T>) -> Result<Array> {
    let len = values.len();
    Array::from_vec(values, &[len])
}

/// A count or a length that a file stores in a signed number.
pub(crate) fn length(value: i64, what: &str) -> Result<usize> {
    value.try_into().map_err(|_| corrupt(format_args!("{what} is {value}")))
}

/// A number of axes, which is checked before that many lengths are read.
pub(crate) fn rank(value: i64) -> Result<usize> {
    let most = polyad_core::layout::MAX_RANK;
    let rank = usize::try_from(value).ok().filter(|&rank| rank <= most);
    rank.ok_or_else(|| corrupt(format_args!("an array claims {value} axes; the limit is {most}")))
}
