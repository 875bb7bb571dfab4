//! The everyday case of element-wise work, which needs no plan: in the result's order, the elements
//! of each array are evenly spaced.

use std::mem::MaybeUninit;
use std::ops::Range;

use polyad_core::{DType, Layout, Operand, Order};
use polyad_runtime::{for_each_range, grain};

use super::cast::cast;
use super::kernel::{Kernel, KernelFn};
use crate::arithmetic::{has_same_bits, with_type};
use crate::block::Out;
use crate::tile_copy::copy_run;

/// Room for a piece of a run that is staged. Five of them fit in L1 beside the operands.
#[repr(align(64))]
struct Room {
    _bytes: [u8; ROOM_BYTES],
}

const ROOM_BYTES: usize = 4 << 10;

/// Threads share the elements in multiples of this, so that they never write to one cache line.
const UNIT: usize = 64;

/// Applies `kernel` if the operands suit this module. Returns whether it did.
///
/// # Safety
/// As for [`map`](super::map).
#[inline(always)]
pub(super) unsafe fn map_if_flat(kernel: &Kernel, operands: &[Operand], out: Out) -> bool {
    let (size, to) = (out.layout.size(), out.first.address);
    let is_packed = |layout: &Layout| layout.size() == size && layout.is_contiguous(Order::C);
    let mut is_ready = is_packed(out.layout) && has_same_bits(kernel.output, out.first.dtype);
    let single =
        kernel.with_single.filter(|_| matches!(operands, [_, b] if b.layout().size() == 1));
    for (i, x) in operands.iter().enumerate() {
        is_ready &= is_packed(x.layout()) || i == 1 && single.is_some();
        is_ready &= has_same_bits(x.dtype(), kernel.inputs[i]);
        is_ready &= x.first() != to || kernel.may_overwrite(i);
    }
    // SAFETY: the caller's promise, and the conditions just checked are K1.
    unsafe {
        if !is_ready || size.saturating_mul(kernel.cost()) >= 2 * grain(1) {
            return map_in_pieces(kernel, operands, out);
        }
        let input = |i: usize| operands[i.min(operands.len() - 1)].first();
        single.unwrap_or(kernel.run)(to, &[input(0), input(1), input(2)], size);
    }
    true
}

/// Evenly spaced elements, and the conversion between their dtype and the kernel's.
#[derive(Clone, Copy)]
struct Run {
    first: *mut u8,
    stride: isize,
    dtype: DType,
    cast: Option<KernelFn>,
}

impl Run {
    #[inline(always)]
    fn at(&self, position: usize) -> *mut u8 {
        self.first.wrapping_offset(position as isize * self.stride * self.dtype.itemsize() as isize)
    }

    #[inline(always)]
    fn is_direct(&self) -> bool {
        self.stride == 1 && self.cast.is_none()
    }
}

/// Invariant Q1: each run has an element for each result. An input coincides with the result or is
/// apart from it.
struct Flat<'a> {
    kernel: &'a Kernel,
    out: Run,
    inputs: &'a [Run],
}

// SAFETY: these are only addresses, and each task writes its own range of the result.
unsafe impl Sync for Flat<'_> {}

/// # Safety
/// As for [`map_if_flat`].
#[inline(never)]
unsafe fn map_in_pieces(kernel: &Kernel, operands: &[Operand], out: Out) -> bool {
    let (size, is_by_columns) = (out.layout.size(), out.layout.flat_stride().is_none());
    let stride_of = |layout: &Layout| match layout.size() {
        own if own != size => (own == 1).then_some(0),
        _ if is_by_columns => layout.is_contiguous(Order::F).then_some(1),
        _ => layout.flat_stride(),
    };
    let Some(stride) = stride_of(out.layout) else { return false };
    // The order does not matter, so it is that in which most arrays run forwards, or else the result does.
    let votes =
        operands.iter().filter_map(|x| stride_of(x.layout())).map(isize::signum).sum::<isize>();
    let (skipped, sign) =
        if 2 * votes + 3 * stride.signum() < 0 { (size as isize - 1, -1) } else { (0, 1) };
    let run = |first: *const u8, stride: isize, dtype: DType, [from, to]: [DType; 2]| Run {
        first: first.cast_mut().wrapping_offset(skipped * stride * dtype.itemsize() as isize),
        stride: sign * stride,
        dtype,
        cast: if has_same_bits(from, to) { None } else { Some(cast(from, to).run) },
    };
    let out = run(out.first.address, stride, out.first.dtype, [kernel.output, out.first.dtype]);
    let mut inputs =
        [Run { first: std::ptr::null_mut(), stride: 0, dtype: DType::Bool, cast: None }; 3];
    for ((input, x), dtype) in inputs.iter_mut().zip(operands).zip(&kernel.inputs) {
        let Some(stride) = stride_of(x.layout()) else { return false };
        *input = run(x.first(), stride, x.dtype(), [x.dtype(), *dtype]);
    }
    let flat = Flat { kernel, out, inputs: &inputs[..operands.len()] };
    // SAFETY: the caller's promise gives Q1, and the ranges are disjoint.
    unsafe {
        match size.saturating_mul(kernel.cost()) < 2 * grain(1) {
            true => flat.run(0..size),
            false => for_each_range(size.div_ceil(UNIT), grain(UNIT * kernel.cost()), &|units| {
                flat.run(units.start * UNIT..size.min(units.end * UNIT));
            }),
        }
    }
    true
}

impl Flat<'_> {
    /// # Safety
    /// No other thread has any of this range of the results.
    #[inline(never)]
    unsafe fn run(&self, range: Range<usize>) {
        let Self { kernel, out, inputs } = self;
        let mut memory = [const { MaybeUninit::<Room>::uninit() }; 5];
        let rooms = memory.as_mut_ptr();
        let room = |number: usize| rooms.wrapping_add(number).cast::<u8>();
        let (results, spare) = (room(3), room(4));
        let widest =
            inputs.iter().fold(out.dtype.itemsize(), |most, x| most.max(x.dtype.itemsize()));
        let longest = ROOM_BYTES >> widest.max(kernel.widest()).ilog2();
        let mut writes_directly = out.is_direct();
        let single = kernel.with_single.filter(|_| matches!(inputs, [_, b] if b.stride == 0));
        // SAFETY: Q1. A room holds `longest` elements of any of the dtypes, and each stage gives K1.
        unsafe {
            for (i, x) in inputs.iter().enumerate() {
                writes_directly &=
                    x.first != out.first || !x.is_direct() || kernel.may_overwrite(i);
                if x.stride == 0 {
                    x.cast.inspect(|cast| cast(spare, &[x.first.cast_const(); 3], 1));
                    let value = if x.cast.is_some() { spare } else { x.first };
                    let count =
                        if i == 1 && single.is_some() { 1 } else { longest.min(range.len()) };
                    with_type!(bits kernel.inputs[i], T => {
                        repeat(value.cast::<T>().read_unaligned(), room(i), count);
                    });
                }
            }
            let (mut start, mut pieces) = (range.start, [std::ptr::null(); 3]);
            while start < range.end {
                let (len, to) = (longest.min(range.end - start), out.at(start));
                for (i, x) in inputs.iter().enumerate() {
                    let mut from = x.at(start);
                    if x.stride != 0 && x.stride != 1 {
                        let packed = if x.cast.is_some() { spare } else { room(i) };
                        copy_run(packed, 1, from, x.stride, len, x.dtype);
                        from = packed;
                    }
                    if let Some(cast) = x.cast.filter(|_| x.stride != 0) {
                        cast(room(i), &[from.cast_const(); 3], len);
                    }
                    pieces[i] = if x.is_direct() { from } else { room(i) };
                }
                (inputs.len()..3).for_each(|unused| pieces[unused] = pieces[unused - 1]);
                single.unwrap_or(kernel.run)(
                    if writes_directly { to } else { results },
                    &pieces,
                    len,
                );
                match (out.cast, out.stride) {
                    _ if writes_directly => {}
                    (None, _) => copy_run(to, out.stride, results, 1, len, out.dtype),
                    (Some(cast), 1) => cast(to, &[results.cast_const(); 3], len),
                    (Some(cast), _) => {
                        cast(spare, &[results.cast_const(); 3], len);
                        copy_run(to, out.stride, spare, 1, len, out.dtype);
                    }
                }
                start += len;
            }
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
