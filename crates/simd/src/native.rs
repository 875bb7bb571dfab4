//! The arithmetic of every native instruction set, which pulp provides.

use crate::lane::{Lane, LaneType};

/// Whether the lanes of a sort are `i32` rather than `i64`.
pub const fn is_i32<T: Lane>() -> bool {
    assert!(matches!(T::LANE_TYPE, LaneType::I32 | LaneType::I64), "vectors sort only i32 and i64");
    matches!(T::LANE_TYPE, LaneType::I32)
}

/// Defines methods of `Simd` that call pulp's method for the type of the lanes.
///
/// The match is on a constant, so only one arm is compiled.
macro_rules! by_lane_type {
    ($($name:ident<$Bound:ident>($($operand:ident),+) $arguments:tt {
        $($($type:ident)|+ => $method:ident),+; $otherwise:expr
    })+) => {$(
        #[inline(always)]
        fn $name<T: $crate::lane::$Bound>(self, $($operand: Self::Raw<T>),+) -> Self::Raw<T> {
            match const { T::LANE_TYPE } {
                $($($crate::lane::LaneType::$type)|+ => by_lane_type!(@call self $method $arguments),)+
                _ => $otherwise,
            }
        }
    )+};
    (@call $simd:ident $method:ident ($($argument:ident),+)) => {
        pulp::cast!(pulp::Simd::$method($simd, $(pulp::cast!($argument)),+))
    };
}
pub(crate) use by_lane_type;

/// The part of `impl Simd` that is the same for all of pulp's levels.
///
/// A mask is pulp's for 32-bit lanes. `from_m64` and `to_m64` convert its mask for 64-bit lanes.
macro_rules! native_arithmetic {
    (from_m64: $from_m64:expr, to_m64: $to_m64:expr) => {
        type Mask = <Self as pulp::Simd>::m32s;

        const IS_NATIVE: bool = true;

        #[inline(always)]
        unsafe fn assume() -> Self {
            // SAFETY: the caller's promise.
            unsafe { Self::new_unchecked() }
        }

        #[inline(always)]
        fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
            pulp::Simd::vectorize(self, kernel)
        }

        by_lane_type! {
            add<Lane>(a, b) (a, b) {
                F32 | C32 => add_f32s, F64 | C64 => add_f64s; lanewise!(|a, b| a.plus(b))
            }
            sub<Lane>(a, b) (a, b) {
                F32 | C32 => sub_f32s, F64 | C64 => sub_f64s; lanewise!(|a, b| a.minus(b))
            }
            mul<Lane>(a, b) (a, b) {
                F32 => mul_f32s, F64 => mul_f64s, C32 => mul_c32s, C64 => mul_c64s;
                lanewise!(|a, b| a.times(b))
            }
            add_product<Lane>(sum, a, b) (a, b, sum) {
                F32 => mul_add_f32s, F64 => mul_add_f64s, C32 => mul_add_c32s, C64 => mul_add_c64s;
                lanewise!(|sum, a, b| sum.plus(a.times(b)))
            }
            add_conj_product<Lane>(sum, a, b) (a, b, sum) {
                F32 => mul_add_f32s, F64 => mul_add_f64s,
                C32 => conj_mul_add_c32s, C64 => conj_mul_add_c64s;
                lanewise!(|sum, a, b| sum.plus(a.times(b)))
            }
            swap_pairs<Lane>(a) (a) {
                F32 => swap_re_im_c32s, F64 => swap_re_im_c64s;
                lanewise!(lane => $crate::lanewise::get(&a, lane ^ 1))
            }
            sub_product<RealLane>(sum, a, b) (a, b, sum) {
                F32 => negate_mul_add_f32s, F64 => negate_mul_add_f64s; unreachable!()
            }
            div<RealLane>(a, b) (a, b) { F32 => div_f32s, F64 => div_f64s; unreachable!() }
            max<RealLane>(a, b) (a, b) { F32 => max_f32s, F64 => max_f64s; unreachable!() }
            neg<RealLane>(a) (a) { F32 => neg_f32s, F64 => neg_f64s; unreachable!() }
            abs<RealLane>(a) (a) { F32 => abs_f32s, F64 => abs_f64s; unreachable!() }
            sqrt<RealLane>(a) (a) { F32 => sqrt_f32s, F64 => sqrt_f64s; unreachable!() }
        }

        #[inline(always)]
        fn splat<T: Lane>(self, item: T) -> Self::Raw<T> {
            use {bytemuck::cast as cast_item, pulp::Simd as _, pulp::cast, $crate::lane::LaneType::*};
            match const { T::LANE_TYPE } {
                F32 => cast!(self.splat_f32s(cast_item(item))),
                F64 => cast!(self.splat_f64s(cast_item(item))),
                C32 => cast!(self.splat_c32s(cast_item(item))),
                C64 => cast!(self.splat_c64s(cast_item(item))),
                I32 => cast!(self.splat_u32s(cast_item(item))),
                I64 => cast!(self.splat_u64s(cast_item(item))),
                Other => lanewise!(lane => item),
            }
        }

        #[inline(always)]
        fn reduce_sum<T: Lane>(self, a: Self::Raw<T>) -> T {
            use {bytemuck::cast as cast_item, pulp::Simd as _, pulp::cast, $crate::lane::LaneType::*};
            match const { T::LANE_TYPE } {
                F32 => cast_item(self.reduce_sum_f32s(cast!(a))),
                F64 => cast_item(self.reduce_sum_f64s(cast!(a))),
                C32 => cast_item(self.reduce_sum_c32s(cast!(a))),
                C64 => cast_item(self.reduce_sum_c64s(cast!(a))),
                _ => $crate::lanewise::reduce(&a, T::plus),
            }
        }

        #[inline(always)]
        fn reduce_max<T: $crate::lane::RealLane>(self, a: Self::Raw<T>) -> T {
            match const { size_of::<T>() } {
                4 => bytemuck::cast(pulp::Simd::reduce_max_f32s(self, pulp::cast!(a))),
                _ => bytemuck::cast(pulp::Simd::reduce_max_f64s(self, pulp::cast!(a))),
            }
        }

        native_arithmetic!(greater: greater_than_f32s, greater_than_f64s, $from_m64);
        native_arithmetic!(equal: equal_f32s, equal_f64s, $from_m64);

        #[inline(always)]
        fn select<T: $crate::lane::RealLane>(
            self,
            mask: Self::Mask,
            a: Self::Raw<T>,
            b: Self::Raw<T>,
        ) -> Self::Raw<T> {
            use pulp::{Simd as _, cast};
            match const { size_of::<T>() } {
                4 => cast!(self.select_f32s(mask, cast!(a), cast!(b))),
                _ => cast!(self.select_f64s($to_m64(mask), cast!(a), cast!(b))),
            }
        }
    };
    ($name:ident: $of_f32:ident, $of_f64:ident, $from_m64:expr) => {
        #[inline(always)]
        fn $name<T: $crate::lane::RealLane>(self, a: Self::Raw<T>, b: Self::Raw<T>) -> Self::Mask {
            match const { size_of::<T>() } {
                4 => pulp::Simd::$of_f32(self, pulp::cast!(a), pulp::cast!(b)),
                _ => $from_m64(pulp::Simd::$of_f64(self, pulp::cast!(a), pulp::cast!(b))),
            }
        }
    };
}
pub(crate) use native_arithmetic;
