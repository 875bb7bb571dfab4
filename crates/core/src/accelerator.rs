//! What polyad asks of a device other than the CPU.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::memory::{DEVICE_POOLS, DevicePool};
use crate::primitive::{Fused, Primitive, SparseOp};
use crate::{DType, Dense, Layout, Operand, Result, Target};

/// A device with memory of its own and one queue of work, which it does in order.
///
/// Each operand is on the device, or is a [number](Operand::is_number). A call may return before
/// its work is done. Errors name `operation`.
pub trait Accelerator: Sync {
    /// New memory for a `layout` without gaps: zeros if `zeroed`, else arbitrary values.
    fn allocate(&'static self, dtype: DType, layout: Layout, zeroed: bool) -> Result<Dense>;

    /// Copies elements from main memory to the device, keeping their strides and any gaps.
    fn upload(&'static self, x: Operand) -> Result<Dense>;

    /// The reverse of [`upload`](Self::upload). It waits for the queue.
    fn download(&self, x: Operand) -> Result<Dense>;

    /// Computes `primitive` into new memory. Returns `None` if the device has no kernel for it.
    fn run(
        &'static self,
        operation: &'static str,
        primitive: &Primitive,
        operands: &[Operand],
    ) -> Result<Option<Dense>>;

    /// Computes a scatter or an element-wise `primitive` into `target`. An operand that overlaps
    /// the target is read as it was before any write.
    fn run_into(
        &'static self,
        operation: &'static str,
        primitive: &Primitive,
        operands: &[Operand],
        target: &Target,
    ) -> Result<()>;

    /// Computes the outputs of `fused`.
    fn run_fused(
        &'static self,
        operation: &'static str,
        fused: &Fused,
        operands: &[Operand],
    ) -> Result<Vec<Dense>>;

    /// Computes the one result of `op`. Returns `None` if the device has no kernel for it.
    fn run_sparse(
        &'static self,
        operation: &'static str,
        op: SparseOp,
        operands: &[Operand],
    ) -> Result<Option<Dense>>;

    /// Waits until the queue is empty.
    fn synchronize(&self) -> Result<()>;
}

static IS_ANY_OPEN: AtomicBool = AtomicBool::new(false);

/// Notes that an accelerator with this memory pool is open. Call it before any array is put there.
pub fn register(pool: &'static dyn DevicePool) {
    DEVICE_POOLS.lock().push(pool);
    IS_ANY_OPEN.store(true, Relaxed);
}

/// Until this is true, every array is on the CPU.
#[inline]
pub fn is_any_open() -> bool {
    IS_ANY_OPEN.load(Relaxed)
}
