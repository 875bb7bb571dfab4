//! The trait that every instruction set implements.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::lane::{Lane, RealLane};
use crate::lanewise::{count, get, lanewise, reduce, set};
use crate::memory::transpose_by_items;

/// Defines methods that apply a scalar formula to each lane of their operands.
macro_rules! lane_by_lane {
    ($($(#[$doc:meta])+ $name:ident<$Bound:ident>($($operand:ident),+) => $formula:expr;)+) => {$(
        $(#[$doc])+
        #[inline(always)]
        fn $name<T: $Bound>(self, $($operand: Self::Raw<T>),+) -> Self::Raw<T> {
            lanewise!(|$($operand),+| $formula)
        }
    )+};
}

/// A set of vector instructions. A value proves that the CPU has them.
///
/// The provided methods are the portable form, and define what each operation means. An instruction
/// set overrides those that it has instructions for. Kernels call most of them through
/// [`Vector`](crate::Vector), which remembers the type of the lanes.
///
/// On x86, masks need lanes of at least 32 bits, shuffles need lanes of 32 or 64 bits, and the
/// operations for sorting need `i32` or `i64`. Any other type fails to compile.
pub trait Simd: Copy + Send + Sync + 'static {
    /// The bits of one register of `T`, as they lie in memory.
    type Raw<T: Lane>: Pod + Send + Sync;
    /// The lanes in which a comparison holds.
    type Mask: Copy;
    /// The hardware mask that selects the lanes of a [`Prefix`], if the level has one.
    type PrefixMask: Pod;

    /// Whether registers are the CPU's own, with fused multiply-add, rather than arrays.
    const IS_NATIVE: bool = false;
    /// Whether a masked load is cheap enough for an inner loop.
    const FAST_MASKS: bool = false;
    /// Whether [`Self::zip_groups`] shuffles each half of a register separately, as AVX2 does.
    const ZIPS_HALVES_APART: bool = false;

    /// Makes a value without checking the CPU, for a kernel that was already chosen for this level.
    ///
    /// # Safety
    /// The CPU must have these instructions.
    unsafe fn assume() -> Self;

    /// Compiles `kernel` with these instructions enabled, and runs it.
    ///
    /// The closure and all that it calls in its loops must be `#[inline(always)]`.
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R;

    /// `item` in every lane.
    #[inline(always)]
    fn splat<T: Lane>(self, item: T) -> Self::Raw<T> {
        lanewise!(lane => item)
    }

    lane_by_lane! {
        /// `a + b`
        add<Lane>(a, b) => a.plus(b);
        /// `a - b`
        sub<Lane>(a, b) => a.minus(b);
        /// `a * b`
        mul<Lane>(a, b) => a.times(b);
        /// `sum + a * b`. It is fused only at native levels, because emulating that is slow.
        add_product<Lane>(sum, a, b) => sum.plus(a.times(b));
        /// `sum + conj(a) * b`, fused at native levels.
        add_conj_product<Lane>(sum, a, b) => sum.plus(a.conjugated().times(b));
        /// `sum - a * b`, fused at native levels.
        sub_product<RealLane>(sum, a, b) => sum - a * b;
        /// `a / b`
        div<RealLane>(a, b) => a / b;
        /// `-a`
        neg<RealLane>(a) => -a;
        /// `|a|`
        abs<RealLane>(a) => a.abs();
        /// `√a`
        sqrt<RealLane>(a) => a.sqrt();
        /// The greater of `a` and `b`. Where either is NaN, the result depends on the level.
        max<RealLane>(a, b) => a.max(b);
    }

    /// The sum of the lanes, in an order that depends on the level.
    #[inline(always)]
    fn reduce_sum<T: Lane>(self, a: Self::Raw<T>) -> T {
        reduce(&a, T::plus)
    }

    /// The greatest of the lanes. If any is NaN, the result depends on the level.
    #[inline(always)]
    fn reduce_max<T: RealLane>(self, a: Self::Raw<T>) -> T {
        reduce(&a, T::max)
    }

    /// The lanes where `a > b`.
    fn greater<T: RealLane>(self, a: Self::Raw<T>, b: Self::Raw<T>) -> Self::Mask;

    /// The lanes where `a == b`.
    fn equal<T: RealLane>(self, a: Self::Raw<T>, b: Self::Raw<T>) -> Self::Mask;

    /// `a` in the lanes of `mask`, and `b` in the others. The mask must come from lanes of `T`.
    fn select<T: RealLane>(
        self,
        mask: Self::Mask,
        a: Self::Raw<T>,
        b: Self::Raw<T>,
    ) -> Self::Raw<T>;

    /// Exchanges each even lane with the next. There must be at least two lanes.
    #[inline(always)]
    fn swap_pairs<T: Lane>(self, a: Self::Raw<T>) -> Self::Raw<T> {
        lanewise!(lane => get(&a, lane ^ 1))
    }

    /// Reverses each group of `GROUP` lanes, a power of two that is at most their number.
    #[inline(always)]
    fn reverse_groups<T: Lane, const GROUP: usize>(self, a: Self::Raw<T>) -> Self::Raw<T> {
        lanewise!(lane => get(&a, lane ^ (GROUP - 1)))
    }

    /// Interleaves `a` and `b` within each group of `GROUP` lanes. The first result takes the low
    /// half of each group, and the second the high half.
    ///
    /// `GROUP` is a power of two from 2 up. It is cut down to a whole register, or to half of one
    /// with [`Self::ZIPS_HALVES_APART`].
    #[inline(always)]
    fn zip_groups<T: Lane, const GROUP: usize>(
        self,
        a: Self::Raw<T>,
        b: Self::Raw<T>,
    ) -> [Self::Raw<T>; 2] {
        let (pair, group) = ([a, b], GROUP.min(count::<T, Self::Raw<T>>()));
        let item = |half, lane: usize| get(&pair[lane % 2], zip_source(group, half, lane));
        [lanewise!(lane => item(0, lane)), lanewise!(lane => item(1, lane))]
    }

    /// The even lanes of `a` and then of `b`, and likewise their odd lanes.
    #[inline(always)]
    fn unzip<T: Lane>(self, a: Self::Raw<T>, b: Self::Raw<T>) -> [Self::Raw<T>; 2] {
        let pair = [a, b];
        [lanewise!(lane => get(&pair, 2 * lane)), lanewise!(lane => get(&pair, 2 * lane + 1))]
    }

    /// The low halves of `a` and `b`, and their high halves. There must be at least two lanes.
    #[inline(always)]
    fn pair_halves<T: Lane>(self, a: Self::Raw<T>, b: Self::Raw<T>) -> [Self::Raw<T>; 2] {
        let (pair, half) = ([a, b], count::<T, Self::Raw<T>>() / 2);
        let item = |start, lane: usize| get(&pair[lane / half], start + lane % half);
        [lanewise!(lane => item(0, lane)), lanewise!(lane => item(half, lane))]
    }

    /// The mask for the first `len` lanes, which must be at most their number.
    #[inline(always)]
    fn prefix_mask<T: Lane>(self, _len: usize) -> Self::PrefixMask {
        Zeroable::zeroed()
    }

    /// Reads the lanes of `prefix`, and takes the others from `fill`.
    ///
    /// # Safety
    /// The items of `prefix` must be readable at `from`.
    #[inline(always)]
    unsafe fn load_masked<T: Lane>(
        self,
        prefix: Prefix<Self, T>,
        from: *const T,
        mut fill: Self::Raw<T>,
    ) -> Self::Raw<T> {
        // SAFETY: the caller vouches for `len` items, and by X1 the register holds as many.
        unsafe {
            if const { size_of::<Self::Raw<T>>() <= MAX_UNROLLED_BYTES } {
                lanewise!(lane => if lane < prefix.len { from.add(lane).read() } else { get(&fill, lane) })
            } else {
                (&raw mut fill).cast::<u8>().copy_from_nonoverlapping(from.cast(), prefix.bytes());
                fill
            }
        }
    }

    /// Writes the lanes of `prefix`.
    ///
    /// # Safety
    /// The items of `prefix` must be writable at `to`.
    #[inline(always)]
    unsafe fn store_masked<T: Lane>(self, prefix: Prefix<Self, T>, to: *mut T, a: Self::Raw<T>) {
        // SAFETY: the caller vouches for `len` items, and by X1 the register holds as many.
        unsafe {
            if const { size_of::<Self::Raw<T>>() <= MAX_UNROLLED_BYTES } {
                for lane in 0..count::<T, Self::Raw<T>>() {
                    if lane < prefix.len {
                        to.add(lane).write(get(&a, lane));
                    }
                }
            } else {
                to.cast::<u8>().copy_from_nonoverlapping((&raw const a).cast(), prefix.bytes());
            }
        }
    }

    /// Copies a square of [`block_side`](crate::block_side) items a side, and transposes it. Each
    /// pointer comes with the stride between its rows.
    ///
    /// # Safety
    /// The square at `from` must be readable, and the one at `to` writable and apart from it.
    #[inline(always)]
    unsafe fn transpose_block<T: Lane>(self, to: (*mut T, isize), from: (*const T, isize)) {
        // SAFETY: the caller's promise.
        unsafe { transpose_by_items(to, from) }
    }

    /// The minimum and the maximum in each lane: a comparator of a sorting network.
    #[inline(always)]
    fn min_max<T: Lane + Ord>(self, a: Self::Raw<T>, b: Self::Raw<T>) -> [Self::Raw<T>; 2] {
        [lanewise!(|a, b| a.min(b)), lanewise!(|a, b| a.max(b))]
    }

    /// A bit for each of at most 32 lanes, set where `a < b`.
    #[inline(always)]
    fn less_bits<T: Lane + Ord>(self, a: Self::Raw<T>, b: Self::Raw<T>) -> u32 {
        let bit = |lane| u32::from(get::<T, _>(&a, lane) < get(&b, lane)) << lane;
        (0..count::<T, Self::Raw<T>>()).map(bit).sum()
    }

    /// Stores the lanes whose bits are set from `left` on, and the others so that they end at
    /// `right_end`. Both keep their order. This is the step of a quicksort's partition.
    ///
    /// # Safety
    /// A whole register from `left` and one up to `right_end` must be free to overwrite, and those
    /// two ranges must be the same or disjoint.
    #[inline(always)]
    unsafe fn store_split<T: Lane + Ord>(
        self,
        a: Self::Raw<T>,
        bits: u32,
        left: *mut T,
        right_end: *mut T,
    ) {
        let lanes = 0..count::<T, Self::Raw<T>>();
        let is_set = |lane: &usize| bits >> lane & 1 == 1;
        let order = lanes.clone().filter(is_set).chain(lanes.filter(|lane| !is_set(lane)));
        let mut split = a;
        order.enumerate().for_each(|(to, from)| set::<T, _>(&mut split, to, get(&a, from)));
        // SAFETY: the caller has a register's room free on each side.
        unsafe {
            left.cast::<Self::Raw<T>>().write_unaligned(split);
            right_end.cast::<Self::Raw<T>>().sub(1).write_unaligned(split);
        }
    }
}

/// Up to this size of register, a test for each lane is quicker than a call of `memcpy`.
const MAX_UNROLLED_BYTES: usize = 16;

/// The input lane that [`Simd::zip_groups`] puts in `lane` of its result number `half`.
#[inline(always)]
pub(crate) const fn zip_source(group: usize, half: usize, lane: usize) -> usize {
    lane / group * group + (half * group + lane % group) / 2
}

/// The first few lanes of a register of `T`, for the ragged end of a row.
///
/// Invariant X1: `len` is at most the number of lanes, and `mask` is the mask for `len`.
#[derive(Clone, Copy)]
pub struct Prefix<S: Simd, T> {
    pub(crate) len: usize,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only x86 has masks"))]
    pub(crate) mask: S::PrefixMask,
    lane: PhantomData<T>,
}

impl<S: Simd, T: Lane> Prefix<S, T> {
    /// The first `len` lanes, or all if there are fewer.
    #[inline(always)]
    pub fn new(simd: S, len: usize) -> Self {
        let len = len.min(count::<T, S::Raw<T>>());
        Self { len, mask: simd.prefix_mask::<T>(len), lane: PhantomData }
    }

    #[inline(always)]
    fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }
}
