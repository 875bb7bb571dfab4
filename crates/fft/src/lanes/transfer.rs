//! Moves a group of lines between memory and the lanes of a buffer.

use bytemuck::Zeroable;

use crate::vector::{Simd, WIDEST};

/// How the lines of a group lie in memory, in scalars.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// Each line is contiguous, and follows the one before.
    Rows,
    /// The lines' points are side by side, `parts` scalars each; a line's next is `stride` on.
    Columns { stride: usize, parts: usize },
}

/// From 1 to a vector's width of lines, each with a scalar for each of `slots`.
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
    /// Cuts rows into the squares that have `side` lines and slots, which need no branches, and the
    /// rest.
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

/// Puts each scalar in its slot. Lanes without a line get numbers that mean nothing.
///
/// # Safety
/// G1, for reading.
#[inline(never)]
pub(super) unsafe fn gather<S: Simd>(simd: S, group: Group<'_, S::Real>, buffer: &mut [S::Vector]) {
    let Group { start, lines, layout, slots } = group;
    simd.enable(
        #[inline(always)]
        move || match layout {
            Layout::Rows => {
                let (whole, rest) = group.squares(S::WIDTH);
                for (offset, slots) in whole {
                    // SAFETY: G1, and `squares` gives slots with their offset.
                    unsafe {
                        gather_square(
                            simd,
                            Group { lines: S::WIDTH, ..group },
                            offset,
                            slots,
                            buffer,
                        )
                    }
                }
                for (offset, slots) in rest {
                    // SAFETY: as above.
                    unsafe { gather_square(simd, group, offset, slots, buffer) }
                }
            }
            Layout::Columns { stride, parts: 1 } => {
                for (point, &slot) in slots.iter().enumerate() {
                    // SAFETY: by G1 each line has a scalar here.
                    buffer[slot as usize] = unsafe { simd.load(start.add(point * stride), lines) };
                }
            }
            Layout::Columns { stride, .. } => {
                let beyond = (2 * lines).saturating_sub(S::WIDTH);
                for (point, &[re, im]) in slots.as_chunks().0.iter().enumerate() {
                    // SAFETY: by G1 each line has two scalars here.
                    let pair = unsafe {
                        let from = start.add(point * stride);
                        [simd.load(from, 2 * lines), simd.load(from.wrapping_add(S::WIDTH), beyond)]
                    };
                    [buffer[re as usize], buffer[im as usize]] = simd.unzip(pair);
                }
            }
        },
    );
}

/// Writes each slot, times `scale`, to its scalar.
///
/// # Safety
/// G1, for writing.
#[inline(never)]
pub(super) unsafe fn scatter<S: Simd>(
    simd: S,
    group: Group<'_, S::Real>,
    buffer: &[S::Vector],
    scale: S::Real,
) {
    let Group { start, lines, layout, slots } = group;
    simd.enable(
        #[inline(always)]
        move || {
            let from = Scaled { simd, buffer, scale: simd.splat(scale) };
            match layout {
                Layout::Rows => {
                    let (whole, rest) = group.squares(S::WIDTH);
                    for (offset, slots) in whole {
                        // SAFETY: G1, and `squares` gives slots with their offset.
                        unsafe {
                            scatter_square(from, Group { lines: S::WIDTH, ..group }, offset, slots)
                        }
                    }
                    for (offset, slots) in rest {
                        // SAFETY: as above.
                        unsafe { scatter_square(from, group, offset, slots) }
                    }
                }
                Layout::Columns { stride, parts: 1 } => {
                    for (point, &slot) in slots.iter().enumerate() {
                        // SAFETY: by G1 each line has a scalar here.
                        unsafe { simd.store(start.add(point * stride), lines, from.slot(slot)) }
                    }
                }
                Layout::Columns { stride, .. } => {
                    let beyond = (2 * lines).saturating_sub(S::WIDTH);
                    for (point, &[re, im]) in slots.as_chunks().0.iter().enumerate() {
                        let [first, second] = simd.zip([from.slot(re), from.slot(im)]);
                        // SAFETY: by G1 each line has two scalars here.
                        unsafe {
                            let to = start.add(point * stride);
                            simd.store(to, 2 * lines, first);
                            simd.store(to.wrapping_add(S::WIDTH), beyond, second);
                        }
                    }
                }
            }
        },
    );
}

#[derive(Clone, Copy)]
struct Scaled<'a, S: Simd> {
    simd: S,
    buffer: &'a [S::Vector],
    scale: S::Vector,
}

impl<S: Simd> Scaled<'_, S> {
    #[inline(always)]
    fn slot(self, slot: u32) -> S::Vector {
        self.simd.mul(self.buffer[slot as usize], self.scale)
    }
}

/// # Safety
/// G1 for reading rows, and `slots` are some of the group's from `offset`.
#[inline(always)]
unsafe fn gather_square<S: Simd>(
    simd: S,
    group: Group<'_, S::Real>,
    offset: usize,
    slots: &[u32],
    buffer: &mut [S::Vector],
) {
    let mut square = [Zeroable::zeroed(); WIDEST];
    for (line, row) in square[..S::WIDTH].iter_mut().enumerate() {
        if line < group.lines {
            // SAFETY: the caller's promise.
            *row = unsafe {
                simd.load(group.start.add(line * group.slots.len() + offset), slots.len())
            };
        }
    }
    simd.transpose(&mut square);
    for (index, &column) in square[..S::WIDTH].iter().enumerate() {
        if let Some(&slot) = slots.get(index) {
            buffer[slot as usize] = column;
        }
    }
}

/// # Safety
/// G1 for writing rows, and `slots` are some of the group's from `offset`.
#[inline(always)]
unsafe fn scatter_square<S: Simd>(
    from: Scaled<'_, S>,
    group: Group<'_, S::Real>,
    offset: usize,
    slots: &[u32],
) {
    let mut square = [Zeroable::zeroed(); WIDEST];
    for (index, column) in square[..S::WIDTH].iter_mut().enumerate() {
        if let Some(&slot) = slots.get(index) {
            *column = from.slot(slot);
        }
    }
    from.simd.transpose(&mut square);
    for (line, &row) in square[..S::WIDTH].iter().enumerate() {
        if line < group.lines {
            // SAFETY: the caller's promise.
            unsafe {
                from.simd.store(
                    group.start.add(line * group.slots.len() + offset),
                    slots.len(),
                    row,
                )
            }
        }
    }
}
