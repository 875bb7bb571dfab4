//! Working on a register one lane at a time, in loops that the compiler unrolls and vectorises.

use bytemuck::Pod;

/// The lanes of `T` in a register `R`.
pub const fn count<T, R>() -> usize {
    size_of::<R>() / size_of::<T>()
}

#[inline(always)]
pub fn get<T: Pod, R: Pod>(register: &R, lane: usize) -> T {
    assert!(lane < const { count::<T, R>() });
    // SAFETY: the lane is in range, and both types are plain data.
    unsafe { (&raw const *register).cast::<T>().add(lane).read_unaligned() }
}

#[inline(always)]
pub fn set<T: Pod, R: Pod>(register: &mut R, lane: usize, item: T) {
    assert!(lane < const { count::<T, R>() });
    // SAFETY: the lane is in range, and both types are plain data.
    unsafe { (&raw mut *register).cast::<T>().add(lane).write_unaligned(item) }
}

/// Combines the lanes from first to last.
#[inline(always)]
pub fn reduce<T: Pod, R: Pod>(register: &R, combine: impl Fn(T, T) -> T) -> T {
    let mut result = get(register, 0);
    for lane in 1..count::<T, R>() {
        result = combine(result, get(register, lane));
    }
    result
}

/// The register of `T` with `body` in each lane, for use in a method of `Simd`.
///
/// In `|a, b| body`, the names of registers stand for their items in that lane. In
/// `lane => body`, the name stands for the lane's index.
macro_rules! lanewise {
    (|$($register:ident),+| $body:expr) => {
        lanewise!(lane => {
            $(let $register: T = $crate::lanewise::get(&$register, lane);)+
            $body
        })
    };
    ($lane:ident => $body:expr) => {{
        let mut result: Self::Raw<T> = bytemuck::Zeroable::zeroed();
        for $lane in 0..const { $crate::lanewise::count::<T, Self::Raw<T>>() } {
            $crate::lanewise::set::<T, _>(&mut result, $lane, $body);
        }
        result
    }};
}
pub(crate) use lanewise;
