//! What has been written to a buffer since it was copied from others.
//!
//! A write to shared memory moves the writer to a copy. A loop that reads one row and writes the
//! next would so copy the whole array at every step. But by the next step the reader has gone, and
//! the pool has the old block back. That block lacks only the writes since the copy, so the writer
//! can take it again and repeat just those. The two blocks then take turns.

use polyad_runtime::memory::Stamp;

use super::{Buffer, copy_region};
use crate::Layout;

/// The most earlier buffers that are remembered: one for each step that a reader may outlive.
const MOST_ANCESTORS: usize = 8;

/// What recording a region costs, as the bytes that could be copied instead.
const REGION_BYTES: usize = 256;

/// Invariant J1: while the buffer has this `version`, its bytes are those that any ancestor had,
/// except in the regions of that ancestor and of the later ones. Those lie inside the buffer.
#[derive(Clone, Default)]
pub(crate) struct Journal {
    pub(super) version: usize,
    /// Oldest first.
    ancestors: Vec<Ancestor>,
}

#[derive(Clone)]
struct Ancestor {
    stamp: Stamp,
    /// What was written before the next copy: elements, and the size of each.
    regions: Vec<(Layout, usize)>,
    bytes: usize,
}

impl Journal {
    /// Notes that `copy`, which is exclusive, has the same bytes as `original`.
    pub(crate) fn start(copy: &mut Buffer, original: &Buffer) {
        Self::inherit(copy, original, 0);
    }

    /// As [`start`](Self::start), forgetting the first `skipped` ancestors of the original.
    fn inherit(copy: &mut Buffer, original: &Buffer, skipped: usize) {
        let (Some(own), Some(stamp)) = (copy.stamp(), original.stamp()) else { return };
        let earlier = original.journal().map_or(&[][..], |journal| &journal.ancestors[skipped..]);
        let mut ancestors = earlier[earlier.len().saturating_sub(MOST_ANCESTORS - 1)..].to_vec();
        ancestors.push(Ancestor { stamp, regions: Vec::new(), bytes: 0 });
        copy.replace_journal(Some(Box::new(Self { version: own.version, ancestors })));
    }

    /// Counts a write to `region` of `buffer`, which is exclusive.
    #[inline]
    pub(crate) fn note_write(buffer: &mut Buffer, region: &Layout, itemsize: usize) {
        let is_kept = buffer.journal().is_some();
        buffer.note_write();
        if is_kept {
            Self::record(buffer, region, itemsize);
        }
    }

    fn record(buffer: &mut Buffer, region: &Layout, itemsize: usize) {
        let mut journal = buffer.replace_journal(None).expect("it has one");
        let latest = journal.ancestors.last_mut().expect("a journal has an ancestor");
        latest.regions.push((region.clone(), itemsize));
        latest.bytes += REGION_BYTES + region.size() * itemsize;
        // Beyond this, a whole copy costs little more than the writes themselves did.
        if latest.bytes <= buffer.nbytes() / 8 {
            journal.version = journal.version.wrapping_add(1);
            buffer.replace_journal(Some(journal));
        }
    }

    /// An exclusive copy of `buffer` that is made from one of its ancestors, if the pool has any,
    /// and the number of bytes that this took.
    pub(crate) fn catch_up(buffer: &Buffer) -> Option<(Buffer, usize)> {
        let ancestors = &buffer.journal()?.ancestors;
        let revive = |at: usize| Some((at, Buffer::revive(buffer.nbytes(), ancestors[at].stamp)?));
        let (at, mut copy) = (0..ancestors.len()).rev().find_map(revive)?;
        let mut bytes = 0;
        for (region, itemsize) in ancestors[at..].iter().flat_map(|ancestor| &ancestor.regions) {
            // SAFETY: J1, the buffers are equally long, and nothing else has the copy.
            unsafe { copy_region((copy.data(), region), (buffer.data(), region), *itemsize) };
            bytes += region.size() * itemsize;
        }
        Self::inherit(&mut copy, buffer, at + 1);
        Some((copy, bytes))
    }
}
