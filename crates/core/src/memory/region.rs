//! Copying elements from one buffer to another, without the kernels.

use crate::Layout;
use crate::layout::LoopPlan;

/// Each side is a buffer and the layout of the elements in it.
///
/// # Safety
/// The layouts have one shape and lie inside their buffers, which are apart. `to` may be written.
pub(crate) unsafe fn copy_region(
    to: (*mut u8, &Layout),
    from: (*mut u8, &Layout),
    itemsize: usize,
) {
    if to.1.size() == 0 {
        return;
    }
    let mut plan = LoopPlan::in_memory_order([to.1, from.1]).expect("the shapes are equal");
    let run = if let Some((_, [1, 1])) = plan.loops().last() { plan.pop_innermost().0 } else { 1 };
    for [to_at, from_at] in plan.offsets() {
        // SAFETY: the caller's promise.
        unsafe {
            let (to, from) = (to.0.add(to_at * itemsize), from.0.add(from_at * itemsize));
            to.copy_from_nonoverlapping(from, run * itemsize);
        }
    }
}
