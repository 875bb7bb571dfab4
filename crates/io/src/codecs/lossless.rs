//! The elements as one gzip member or one Zstandard frame.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use polyad_array::{Array, raw};
use polyad_core::{DType, Layout, Order, Result};
use ruzstd::decoding::StreamingDecoder;
use ruzstd::encoding::{CompressionLevel, compress};

use super::Envelope;
use crate::endian::Endian;
use crate::sink::ByteSink;
use crate::source::{ByteSource, Extent, corrupt};

pub(super) fn write_gzip(sink: &mut ByteSink, array: &Array) -> Result<()> {
    let progress = sink.progress;
    let mut encoder = GzEncoder::new(sink, Compression::default());
    ByteSink::new(&mut encoder, progress).array(array, Endian::Little)?;
    Ok(encoder.try_finish()?)
}

pub(super) fn read_gzip(envelope: &Envelope, payload: &[u8]) -> Result<Array> {
    read(envelope, &mut GzDecoder::new(payload))
}

pub(super) fn write_zstd(sink: &mut ByteSink, array: &Array) -> Result<()> {
    // The encoder pulls its input from a reader, and panics if its reader or writer fails. So the
    // input is packed first, and errors in writing are deferred.
    let layout = Layout::contiguous(&[array.nbytes()], Order::C)?;
    raw::with_bytes("encode", DType::U8, layout, |packed| {
        ByteSink::new(&mut &mut *packed, sink.progress).array(array, Endian::Little)?;
        let mut frame = Deferred { out: sink, outcome: Ok(()) };
        compress(&*packed, &mut frame, CompressionLevel::Fastest);
        Ok(frame.outcome?)
    })
    .map(drop)
}

/// A writer that never fails. It keeps its first error in `outcome`, and drops all later bytes.
struct Deferred<W> {
    out: W,
    outcome: io::Result<()>,
}

impl<W: Write> Write for Deferred<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.outcome.is_ok() {
            self.outcome = self.out.write_all(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn read_zstd(envelope: &Envelope, payload: &[u8]) -> Result<Array> {
    read(envelope, &mut InMemory(StreamingDecoder::new(payload).map_err(corrupt)?))
}

fn read(envelope: &Envelope, decoder: &mut dyn Read) -> Result<Array> {
    envelope.elements(&mut ByteSource::new(decoder, Extent::Unknown), envelope.dtype)
}

/// Wraps a decoder of bytes in memory. It reports every error as invalid data, since no real I/O
/// can fail.
struct InMemory<R>(R);

impl<R: Read> Read for InMemory<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.read(bytes).map_err(|cause| io::Error::new(io::ErrorKind::InvalidData, cause))
    }
}
