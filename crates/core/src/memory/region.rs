//! Copying elements to the same places in another buffer.

use crate::Layout;
use crate::layout::LoopPlan;

/// # Safety
/// The region lies inside both buffers, which are apart, and `to` may be written.
pub(crate) unsafe fn copy_region(to: *mut u8, from: *const u8, region: &Layout, itemsize: usize) {
    if region.size() == 0 {
        return;
    }
    let mut plan = LoopPlan::in_memory_order([region]).expect("a layout fits its own shape");
    let run = if let Some((_, [1])) = plan.loops().last() { plan.pop_innermost().0 } else { 1 };
    for at in plan.offsets().map(|[offset]| offset * itemsize) {
        // SAFETY: the caller's promise.
        unsafe { to.add(at).copy_from_nonoverlapping(from.add(at), run * itemsize) };
    }
}
