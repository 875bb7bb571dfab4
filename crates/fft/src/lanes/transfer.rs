//! Moves a group of lines between memory and the lanes of a buffer.

use polyad_simd::{MAX_LANES, Prefix, Simd, Vector, prefetch, vectorized};

use crate::float::Float;

/// How the lines of a group lie in memory, in scalars.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// Each line is contiguous, and follows the one before.
    Rows,
    /// Lines are interleaved. A point is `parts` scalars, and a line's points are `stride` apart.
    Columns { stride: usize, parts: usize },
}

/// At least one line, and at most one for each lane. A line has one scalar for each of `slots`.
///
/// Invariant G1: those scalars, laid out from `start` by `layout`, are valid for what is done with
/// them, and no other thread writes them meanwhile.
#[derive(Clone, Copy)]
pub(super) struct Group<'a, T> {
    pub start: *mut T,
    pub lines: usize,
    pub layout: Layout,
    pub slots: &'a [u32],
}

/// Some slots, and the offset in a row of the first one's scalar.
type Square<'a> = (usize, &'a [u32]);

impl<'a, T> Group<'a, T> {
    /// Asks for each row's part of the square after next. The rows are too many for the CPU to follow.
    #[inline(always)]
    fn prefetch_after(self, offset: usize) {
        for line in 0..self.lines {
            prefetch(self.start.wrapping_add(line * self.slots.len() + offset + 2 * self.lines));
        }
    }

    /// Cuts the rows into full squares of `side` lines by `side` slots, which need no branches, and
    /// partial squares.
    #[inline(always)]
    fn squares(
        self,
        side: usize,
    ) -> (impl Iterator<Item = Square<'a>>, impl Iterator<Item = Square<'a>>) {
        let count = if self.lines == side { self.slots.len() / side } else { 0 };
        let (whole, rest) = self.slots.split_at(count * side);
        let offsets = |from: usize| (from..).map(move |square| square * side);
        (offsets(0).zip(whole.chunks_exact(side)), offsets(count).zip(rest.chunks(side)))
    }
}

/// Puts each scalar in its slot. Unused lanes get arbitrary values.
///
/// # Safety
/// G1, for reading.
#[inline(never)]
pub(super) unsafe fn gather<S: Simd, T: Float>(
    simd: S,
    group: Group<'_, T>,
    buffer: &mut [S::Raw<T>],
) {
    let Group { start, lines, layout, slots } = group;
    vectorized!(simd, move || match layout {
        Layout::Rows => {
            let (whole, rest) = group.squares(Vector::<S, T>::LANES);
            let full = Group { lines: Vector::<S, T>::LANES, ..group };
            for (offset, slots) in whole {
                full.prefetch_after(offset);
                // SAFETY: G1, and `squares` gives slots with their offset.
                unsafe { gather_square(simd, full, offset, slots, buffer) }
            }
            for (offset, slots) in rest {
                // SAFETY: as above.
                unsafe { gather_square(simd, group, offset, slots, buffer) }
            }
        }
        Layout::Columns { stride, parts: 1 } => {
            for (point, &slot) in slots.iter().enumerate() {
                // SAFETY: by G1 each line has a scalar here.
                buffer[slot as usize] = unsafe { load(simd, start.add(point * stride), lines) }.raw;
            }
        }
        Layout::Columns { stride, .. } => {
            let beyond = (2 * lines).saturating_sub(Vector::<S, T>::LANES);
            for (point, &[re, im]) in slots.as_chunks().0.iter().enumerate() {
                // SAFETY: by G1 each line has two scalars here.
                let [first, second] = unsafe {
                    let from = start.add(point * stride);
                    [
                        load(simd, from, 2 * lines),
                        load(simd, from.wrapping_add(Vector::<S, T>::LANES), beyond),
                    ]
                };
                let [evens, odds] = first.unzip(second);
                (buffer[re as usize], buffer[im as usize]) = (evens.raw, odds.raw);
            }
        }
    });
}

/// Writes each slot, times `scale`, to its scalar.
///
/// # Safety
/// G1, for writing.
#[inline(never)]
pub(super) unsafe fn scatter<S: Simd, T: Float>(
    simd: S,
    group: Group<'_, T>,
    buffer: &[S::Raw<T>],
    scale: T,
) {
    let Group { start, lines, layout, slots } = group;
    vectorized!(simd, move || {
        let from = Scaled { buffer, scale: Vector::splat(simd, scale) };
        match layout {
            Layout::Rows => {
                let (whole, rest) = group.squares(Vector::<S, T>::LANES);
                let full = Group { lines: Vector::<S, T>::LANES, ..group };
                for (offset, slots) in whole {
                    full.prefetch_after(offset);
                    // SAFETY: G1, and `squares` gives slots with their offset.
                    unsafe { scatter_square(from, full, offset, slots) }
                }
                for (offset, slots) in rest {
                    // SAFETY: as above.
                    unsafe { scatter_square(from, group, offset, slots) }
                }
            }
            Layout::Columns { stride, parts: 1 } => {
                for (point, &slot) in slots.iter().enumerate() {
                    // SAFETY: by G1 each line has a scalar here.
                    unsafe { store(start.add(point * stride), lines, from.slot(slot)) }
                }
            }
            Layout::Columns { stride, .. } => {
                let beyond = (2 * lines).saturating_sub(Vector::<S, T>::LANES);
                for (point, &[re, im]) in slots.as_chunks().0.iter().enumerate() {
                    let [first, second] = from.slot(re).zip(from.slot(im));
                    // SAFETY: by G1 each line has two scalars here.
                    unsafe {
                        let to = start.add(point * stride);
                        store(to, 2 * lines, first);
                        store(to.wrapping_add(Vector::<S, T>::LANES), beyond, second);
                    }
                }
            }
        }
    });
}

#[derive(Clone, Copy)]
struct Scaled<'a, S: Simd, T: Float> {
    buffer: &'a [S::Raw<T>],
    scale: Vector<S, T>,
}

impl<S: Simd, T: Float> Scaled<'_, S, T> {
    #[inline(always)]
    fn slot(self, slot: u32) -> Vector<S, T> {
        Vector::new(self.scale.simd, self.buffer[slot as usize]) * self.scale
    }
}

/// # Safety
/// G1 for reading rows, and `slots` are some of the group's from `offset`.
#[inline(always)]
unsafe fn gather_square<S: Simd, T: Float>(
    simd: S,
    group: Group<'_, T>,
    offset: usize,
    slots: &[u32],
    buffer: &mut [S::Raw<T>],
) {
    let mut square = [Vector::zero(simd); MAX_LANES];
    for (line, row) in square[..Vector::<S, T>::LANES].iter_mut().enumerate() {
        if line < group.lines {
            // SAFETY: the caller's promise.
            *row = unsafe {
                load(simd, group.start.add(line * group.slots.len() + offset), slots.len())
            };
        }
    }
    Vector::transpose(&mut square);
    for (index, &column) in square[..Vector::<S, T>::LANES].iter().enumerate() {
        if let Some(&slot) = slots.get(index) {
            buffer[slot as usize] = column.raw;
        }
    }
}

/// # Safety
/// G1 for writing rows, and `slots` are some of the group's from `offset`.
#[inline(always)]
unsafe fn scatter_square<S: Simd, T: Float>(
    from: Scaled<'_, S, T>,
    group: Group<'_, T>,
    offset: usize,
    slots: &[u32],
) {
    let mut square = [Vector::zero(from.scale.simd); MAX_LANES];
    for (index, column) in square[..Vector::<S, T>::LANES].iter_mut().enumerate() {
        if let Some(&slot) = slots.get(index) {
            *column = from.slot(slot);
        }
    }
    Vector::transpose(&mut square);
    for (line, &row) in square[..Vector::<S, T>::LANES].iter().enumerate() {
        if line < group.lines {
            // SAFETY: the caller's promise.
            unsafe { store(group.start.add(line * group.slots.len() + offset), slots.len(), row) }
        }
    }
}

/// Reads as many of `count` scalars as a vector holds, and pads them with zeros.
///
/// # Safety
/// They must be readable.
#[inline(always)]
unsafe fn load<S: Simd, T: Float>(simd: S, from: *const T, count: usize) -> Vector<S, T> {
    // SAFETY: the caller's promise.
    unsafe {
        match count < Vector::<S, T>::LANES {
            true => Vector::load_prefix(simd, Prefix::new(simd, count), from),
            false => Vector::load(simd, from),
        }
    }
}

/// Writes as many of `count` scalars as a vector holds.
///
/// # Safety
/// They must be writable.
#[inline(always)]
unsafe fn store<S: Simd, T: Float>(to: *mut T, count: usize, vector: Vector<S, T>) {
    let Vector { simd, raw } = vector;
    // SAFETY: the caller's promise.
    unsafe {
        match count < Vector::<S, T>::LANES {
            true => simd.store_masked(Prefix::new(simd, count), to, raw),
            false => vector.store(to),
        }
    }
}
