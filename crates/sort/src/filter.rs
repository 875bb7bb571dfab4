//! Finding the few elements that pass a test, at the speed of vectors.

/// The most elements that [`matches`] takes.
pub(crate) const GROUP: usize = 32;

/// The offsets of the elements of `group` that pass `test`, in order.
#[inline(always)]
pub(crate) fn matches<T: Copy>(group: &[T], test: impl Fn(T) -> bool) -> Offsets {
    // The same loop twice, because it becomes a compare and a mask only at a known length.
    Offsets(match <&[T; GROUP]>::try_from(group) {
        Ok(whole) => mask(whole, test),
        Err(_) => mask(group, test),
    })
}

#[inline(always)]
fn mask<T: Copy>(group: &[T], test: impl Fn(T) -> bool) -> u32 {
    let mut passed = 0;
    for (offset, &value) in group.iter().enumerate() {
        passed |= u32::from(test(value)) << offset;
    }
    passed
}

/// A set of offsets, as one bit for each.
pub(crate) struct Offsets(u32);

impl Iterator for Offsets {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let offset = (self.0 != 0).then_some(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(offset)
    }
}
