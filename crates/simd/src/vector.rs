//! A register together with the type of its lanes.

use std::ops::{Add, Div, Mul, Neg, Sub};

use bytemuck::Zeroable;

use crate::lane::{Lane, RealLane};
use crate::lanewise::count;
use crate::memory::store_in_pieces;
use crate::simd::{Prefix, Simd};

/// The most lanes of 32 bits or more that any native vector has.
pub const MAX_LANES: usize = 16;

/// One register of `T` at the level `S`.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd, T: Lane> {
    /// The proof that the CPU has the instructions. It takes no space.
    pub simd: S,
    /// The lanes as plain data, for keeping in a buffer.
    pub raw: S::Raw<T>,
}

/// Defines methods that call the method of [`Simd`] with the same name.
macro_rules! forward {
    ($($name:ident $(<$GROUP:ident>)? ($($operand:ident),*) -> $Output:ty = |$simd:ident, $raw:pat_param| $wrap:expr;)+) => {$(
        #[doc = concat!("See [`Simd::", stringify!($name), "`].")]
        #[inline(always)]
        pub fn $name$(<const $GROUP: usize>)?(self, $($operand: Self),*) -> $Output {
            let $simd = self.simd;
            let $raw = $simd.$name::<T $(, $GROUP)?>(self.raw, $($operand.raw),*);
            $wrap
        }
    )+};
}

impl<S: Simd, T: Lane> Vector<S, T> {
    /// The number of lanes, a power of two.
    pub const LANES: usize = count::<T, S::Raw<T>>();

    /// The vector with these bits.
    #[inline(always)]
    pub fn new(simd: S, raw: S::Raw<T>) -> Self {
        Self { simd, raw }
    }

    /// `item` in every lane.
    #[inline(always)]
    pub fn splat(simd: S, item: T) -> Self {
        Self { simd, raw: simd.splat(item) }
    }

    /// Zero in every lane.
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { simd, raw: Zeroable::zeroed() }
    }

    /// The same bits as lanes of `U`. It panics if a register of `U` has another size.
    #[inline(always)]
    pub fn cast<U: Lane>(self) -> Vector<S, U> {
        assert!(const { size_of::<S::Raw<T>>() == size_of::<S::Raw<U>>() });
        // SAFETY: both registers are plain data of one size.
        let raw = unsafe { (&raw const self.raw).cast::<S::Raw<U>>().read_unaligned() };
        Vector { simd: self.simd, raw }
    }

    forward! {
        add_product(a, b) -> Self = |simd, raw| Self { simd, raw };
        add_conj_product(a, b) -> Self = |simd, raw| Self { simd, raw };
        reduce_sum() -> T = |simd, sum| sum;
        swap_pairs() -> Self = |simd, raw| Self { simd, raw };
        reverse_groups<GROUP>() -> Self = |simd, raw| Self { simd, raw };
        zip_groups<GROUP>(other) -> [Self; 2] = |simd, pair| Self::pair(simd, pair);
        unzip(other) -> [Self; 2] = |simd, pair| Self::pair(simd, pair);
        pair_halves(other) -> [Self; 2] = |simd, pair| Self::pair(simd, pair);
    }

    #[inline(always)]
    fn pair(simd: S, [first, second]: [S::Raw<T>; 2]) -> [Self; 2] {
        [Self { simd, raw: first }, Self { simd, raw: second }]
    }

    /// The lanes of `self` and `other` in turn, across two vectors. It undoes [`Self::unzip`].
    #[inline(always)]
    pub fn zip(self, other: Self) -> [Self; 2] {
        let [low, high] = self.zip_groups::<MAX_LANES>(other);
        if S::ZIPS_HALVES_APART { low.pair_halves(high) } else { [low, high] }
    }

    /// Transposes the square whose rows are the first [`Self::LANES`] vectors.
    #[inline(always)]
    pub fn transpose(square: &mut [Self; MAX_LANES]) {
        let mut side = Self::LANES;
        if S::ZIPS_HALVES_APART {
            // Exchanging two quadrants leaves four squares that each lie within one half.
            side /= 2;
            for row in 0..side {
                [square[row], square[row + side]] = square[row].pair_halves(square[row + side]);
            }
        }
        // Each pass of zips rotates the bits of an item's index by one.
        for _ in 0..side.ilog2() {
            let rows = *square;
            for pair in 0..Self::LANES / 2 {
                let row = pair / (side / 2) * side + pair % (side / 2);
                [square[2 * pair], square[2 * pair + 1]] =
                    rows[row].zip_groups::<MAX_LANES>(rows[row + side / 2]);
            }
        }
    }

    /// The first items of `from`, and `fill` in any lanes that are left over.
    #[inline(always)]
    pub fn load_padded(simd: S, from: &[T], fill: T) -> Self {
        let prefix = Prefix::new(simd, from.len());
        // SAFETY: the prefix is no longer than the slice.
        Self { simd, raw: unsafe { simd.load_masked(prefix, from.as_ptr(), simd.splat(fill)) } }
    }

    /// Writes as many of the first lanes as `to` has room for.
    #[inline(always)]
    pub fn store_truncated(self, to: &mut [T]) {
        let prefix = Prefix::new(self.simd, to.len());
        // SAFETY: the prefix is no longer than the slice.
        unsafe { self.simd.store_masked(prefix, to.as_mut_ptr(), self.raw) }
    }

    /// Reads a whole vector.
    ///
    /// # Safety
    /// [`Self::LANES`] items must be readable at `from`.
    #[inline(always)]
    pub unsafe fn load(simd: S, from: *const T) -> Self {
        // SAFETY: the caller's promise, and a register is plain data.
        Self { simd, raw: unsafe { from.cast::<S::Raw<T>>().read_unaligned() } }
    }

    /// Writes a whole vector.
    ///
    /// # Safety
    /// [`Self::LANES`] items must be writable at `to`.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut T) {
        // SAFETY: the caller's promise, and a register is plain data.
        unsafe { to.cast::<S::Raw<T>>().write_unaligned(self.raw) }
    }

    /// Reads the lanes of `prefix`, and zeroes the others.
    ///
    /// # Safety
    /// The items of `prefix` must be readable at `from`.
    #[inline(always)]
    pub unsafe fn load_prefix(simd: S, prefix: Prefix<S, T>, from: *const T) -> Self {
        // SAFETY: the caller's promise.
        Self { simd, raw: unsafe { simd.load_masked(prefix, from, Zeroable::zeroed()) } }
    }

    /// Writes the lanes of `prefix`, for loops in which its length seldom changes.
    ///
    /// Only AVX-512 has a masked store that is quick on every CPU; AMD's take up to 12 cycles for
    /// AVX2's. So narrower registers are written in pieces, behind branches on the length.
    ///
    /// # Safety
    /// The items of `prefix` must be writable at `to`.
    #[inline(always)]
    pub unsafe fn store_prefix(self, prefix: Prefix<S, T>, to: *mut T) {
        // SAFETY: the caller's promise, and by X1 the register holds `len` items.
        unsafe {
            if const { S::IS_NATIVE && size_of::<S::Raw<T>>() <= 32 } {
                store_in_pieces(to, self.raw, prefix.len);
            } else {
                self.simd.store_masked(prefix, to, self.raw);
            }
        }
    }
}

impl<S: Simd, T: RealLane> Vector<S, T> {
    forward! {
        sub_product(a, b) -> Self = |simd, raw| Self { simd, raw };
        abs() -> Self = |simd, raw| Self { simd, raw };
        sqrt() -> Self = |simd, raw| Self { simd, raw };
        max(other) -> Self = |simd, raw| Self { simd, raw };
        reduce_max() -> T = |simd, max| max;
        greater(other) -> S::Mask = |simd, mask| mask;
        equal(other) -> S::Mask = |simd, mask| mask;
    }

    /// `self` in the lanes of `mask`, and `other` in the rest.
    #[inline(always)]
    pub fn if_else(self, mask: S::Mask, other: Self) -> Self {
        Self { raw: self.simd.select::<T>(mask, self.raw, other.raw), ..self }
    }
}

impl<S: Simd, T: Lane + Ord> Vector<S, T> {
    forward! {
        min_max(other) -> [Self; 2] = |simd, pair| Self::pair(simd, pair);
        less_bits(other) -> u32 = |simd, bits| bits;
    }
}

macro_rules! operators {
    ($($Operator:ident $method:ident($($other:ident)?) for $Bound:ident),+) => {$(
        impl<S: Simd, T: $Bound> $Operator for Vector<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self $(, $other: Self)?) -> Self {
                Self { raw: Simd::$method::<T>(self.simd, self.raw $(, $other.raw)?), ..self }
            }
        }
    )+};
}

operators! {
    Add add(other) for Lane, Sub sub(other) for Lane, Mul mul(other) for Lane,
    Div div(other) for RealLane, Neg neg() for RealLane
}
