//! Checks that there is memory for bookkeeping that grows with the input.
//!
//! An array's buffer is allocated fallibly, but `Vec`, `Box` and `Arc` abort when the system refuses
//! them. So code that allocates one of those for each of many items calls a check here first.

use std::hint::black_box;

use crate::{Result, bail};

/// Fewer items than this need no check. A growing collection is checked once in this many items.
const BATCH: usize = 128;

/// Enough for a batch of small arrays, and then for an error's message.
const MARGIN: usize = 4 << 20;

/// The bookkeeping that an operation on a list of arrays may need for each array: a few handles,
/// layouts and operands.
pub const BYTES_PER_ARRAY: usize = 768;

/// Fails unless the system has `bytes_each` to spare for each of `count` items.
#[inline]
pub fn check_room(operation: &'static str, count: usize, bytes_each: usize) -> Result<()> {
    if count < BATCH { Ok(()) } else { probe(operation, count, count.saturating_mul(bytes_each)) }
}

/// Call this before adding an item to a collection of `len` items. Once in each batch of items, it
/// fails unless the system has room for another batch.
#[inline]
pub fn check_growth(operation: &'static str, len: usize) -> Result<()> {
    if (len + 1).is_multiple_of(BATCH) { probe(operation, len + 1, 0) } else { Ok(()) }
}

/// [`Vec::push`] with [`check_growth`], which also fails if the vector cannot grow.
#[inline]
pub fn try_push<T>(operation: &'static str, items: &mut Vec<T>, item: T) -> Result<()> {
    check_growth(operation, items.len())?;
    if items.try_reserve(1).is_err() {
        return refuse(operation, items.len() + 1);
    }
    items.push(item);
    Ok(())
}

/// Allocates `bytes` and frees them. They are never touched, so this is as quick for any size.
#[cold]
fn probe(operation: &'static str, count: usize, bytes: usize) -> Result<()> {
    let mut room = Vec::<u8>::new();
    let outcome = room.try_reserve_exact(bytes.saturating_add(MARGIN));
    drop(black_box(room));
    outcome.or_else(|_| refuse(operation, count))
}

#[cold]
fn refuse(operation: &'static str, count: usize) -> Result<()> {
    bail!(Memory, operation, "the system has no room for {count} items"; "work on fewer at a time")
}
