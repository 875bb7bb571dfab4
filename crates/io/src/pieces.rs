//! The bytes of any array in C order, without a packed copy of the whole.

use polyad_array::{Array, s};
use polyad_core::{Order, Result};

/// The most that is copied at a time.
const PIECE_BYTES: usize = 4 << 20;

/// Calls `take` with one run of whole, aligned elements after another.
pub(crate) fn for_each_piece(
    array: &Array,
    take: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    if let Some(bytes) = array.as_bytes() {
        return take(bytes);
    }
    if array.nbytes() <= PIECE_BYTES {
        return for_each_piece(&array.contiguous(Order::C)?, take);
    }
    let rows = array.shape()[0];
    match PIECE_BYTES / (array.nbytes() / rows) {
        0 => (0..rows).try_for_each(|row| for_each_piece(&array.slice(s![row])?, take)),
        step => (0..rows)
            .step_by(step)
            .try_for_each(|row| for_each_piece(&array.slice(s![row..row + step])?, take)),
    }
}
