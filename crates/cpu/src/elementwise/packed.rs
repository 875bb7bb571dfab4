//! The everyday case of element-wise work, which needs no plan: each operand is one value, or is
//! packed as the result is.

use std::array;
use std::mem::MaybeUninit;
use std::ops::Range;

use polyad_core::{Layout, Operand, Order};
use polyad_runtime::{for_each_range, grain};

use super::cast::cast;
use super::kernel::Kernel;
use crate::arithmetic::{has_same_bits, with_type};
use crate::block::Out;

/// Room for a run of one repeated value, or of results. Four of them fit in L1 beside the operands.
#[repr(align(64))]
struct Room(MaybeUninit<[u8; ROOM_BYTES]>);

const ROOM_BYTES: usize = 4 << 10;

/// Threads share the elements in multiples of this, so that they never write to one cache line.
const UNIT: usize = 64;

/// Invariant Q1: each input has the kernel's dtype, and either has an element for each result, or
/// has a step of zero and one element. It is apart from the result, or else `is_in_place` is set.
struct Packed<'a> {
    kernel: &'a Kernel,
    out: *mut u8,
    /// An address, and the bytes from each element to the next. The last input fills unused slots.
    inputs: [(*const u8, usize); 3],
    arity: usize,
    is_in_place: bool,
}

// SAFETY: these are only addresses, and each task writes its own range of the result.
unsafe impl Sync for Packed<'_> {}

/// Applies `kernel` if the operands suit this module. Returns whether it did.
///
/// # Safety
/// As for [`map`](super::map).
#[inline(always)]
pub(super) unsafe fn map_if_packed(kernel: &Kernel, operands: &[Operand], out: Out) -> bool {
    let size = out.layout.size();
    let order = if out.layout.is_contiguous(Order::C) { Order::C } else { Order::F };
    let is_packed = |layout: &Layout| layout.size() == size && layout.is_contiguous(order);
    if !is_packed(out.layout) || !has_same_bits(kernel.output, out.first.dtype) {
        return false;
    }
    let (mut inputs, mut converted) =
        ([(std::ptr::null(), 0); 3], [MaybeUninit::<u128>::uninit(); 3]);
    let (mut is_in_place, mut has_repeats) = (false, false);
    for (i, x) in operands.iter().enumerate() {
        let is_ready = has_same_bits(x.dtype(), kernel.inputs[i]);
        if is_ready && is_packed(x.layout()) {
            inputs[i] = (x.first(), x.dtype().itemsize());
            is_in_place |= x.first() == out.first.address;
        } else if x.layout().size() == 1 {
            let room = converted[i].as_mut_ptr().cast();
            if !is_ready {
                // SAFETY: K1, as the room holds an element of any dtype.
                unsafe { (cast(x.dtype(), kernel.inputs[i]).run)(room, &[x.first(); 3], 1) };
            }
            (inputs[i], has_repeats) = ((if is_ready { x.first() } else { room }, 0), true);
        } else {
            return false;
        }
    }
    let arity = operands.len();
    let inputs = array::from_fn(|i| inputs[i.min(arity - 1)]);
    let packed = Packed { kernel, out: out.first.address, inputs, arity, is_in_place };
    let bytes = inputs[..arity].iter().fold(kernel.output.itemsize(), |sum, input| sum + input.1);
    let cost = kernel.effort * bytes;
    // SAFETY: the conditions checked above are Q1.
    unsafe {
        if size.saturating_mul(cost) >= 2 * grain(1) {
            packed.run_in_parallel(size, cost);
        } else if is_in_place || has_repeats {
            packed.run(0..size);
        } else {
            (kernel.run)(packed.out, &inputs.map(|(first, _)| first), size);
        }
    }
    true
}

impl Packed<'_> {
    /// # Safety
    /// Q1, for `size` results.
    #[inline(never)]
    unsafe fn run_in_parallel(&self, size: usize, cost: usize) {
        for_each_range(size.div_ceil(UNIT), grain(UNIT * cost), &|units| {
            // SAFETY: the caller's promise, and the ranges are disjoint.
            unsafe { self.run(units.start * UNIT..size.min(units.end * UNIT)) }
        });
    }

    /// # Safety
    /// Q1, and no other thread has any of this range of the results.
    #[inline(never)]
    unsafe fn run(&self, range: Range<usize>) {
        let Self { kernel, out, mut inputs, arity, is_in_place } = *self;
        let (longest, itemsize) = (ROOM_BYTES >> kernel.widest().ilog2(), kernel.output.itemsize());
        let mut rooms = [const { Room(MaybeUninit::uninit()) }; 4];
        let [results, repeats @ ..] = rooms.each_mut().map(|room| room.0.as_mut_ptr().cast::<u8>());
        for i in 0..3 {
            if i >= arity {
                inputs[i] = inputs[i - 1];
            } else if let (value, 0) = inputs[i] {
                // SAFETY: by Q1 there is one element, and the room holds `longest` of them.
                with_type!(bits kernel.inputs[i], T => unsafe {
                    repeat(value.cast::<T>().read_unaligned(), repeats[i], longest.min(range.len()));
                });
                inputs[i].0 = repeats[i];
            }
        }
        let mut start = range.start;
        while start < range.end {
            let (len, to) = (longest.min(range.end - start), out.wrapping_add(start * itemsize));
            let runs = inputs.map(|(first, step)| first.wrapping_add(start * step));
            // SAFETY: Q1 gives K1. A kernel must not write where it reads, so then it gets the room.
            unsafe {
                (kernel.run)(if is_in_place { results } else { to }, &runs, len);
                if is_in_place {
                    to.copy_from_nonoverlapping(results, len * itemsize);
                }
            }
            start += len;
        }
    }
}

/// Writes `count` copies of `value`, and more up to the end of a cache line.
///
/// # Safety
/// `to` starts a cache line, and has room for those.
#[inline(always)]
unsafe fn repeat<T: Copy>(value: T, to: *mut u8, count: usize) {
    let per_line = 64 / size_of::<T>();
    for line in 0..count.div_ceil(per_line) {
        // SAFETY: the caller's promise.
        (0..per_line)
            .for_each(|at| unsafe { to.cast::<T>().add(line * per_line + at).write(value) });
    }
}
