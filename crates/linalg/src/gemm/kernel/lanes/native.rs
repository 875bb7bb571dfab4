//! Real floating-point lanes, on pulp.

use std::marker::PhantomData;

use bytemuck::cast;
use pulp::MemMask;

use super::complex::RealLanes;
use super::{Lanes, Level};
use crate::partial::{store_front, stores_in_pieces};

/// Floating-point numbers in the registers of level `S`.
#[derive(Clone, Copy)]
pub struct Native<S, T>(S, PhantomData<T>);

macro_rules! native_lanes {
    ($T:ty, $vector:ident, $mask:ident, $splat:ident, $add:ident, $mul_add:ident, $total:ident,
     $swap:ident, $mask_between:ident, $load:ident, $store:ident) => {
        impl<S: Level> Lanes for Native<S, $T> {
            type Level = S;
            type Item = $T;
            type Vector = S::$vector;
            type Factor = S::$vector;
            type Sum = S::$vector;
            type Mask = (S::$mask, usize);

            const FAST_MASKS: bool = cfg!(target_arch = "x86_64");

            #[inline(always)]
            fn new(level: S) -> Self {
                Self(level, PhantomData)
            }

            #[inline(always)]
            fn add(self, x: S::$vector, y: S::$vector) -> S::$vector {
                self.0.$add(x, y)
            }

            #[inline(always)]
            fn splat(self, item: $T) -> S::$vector {
                self.0.$splat(item)
            }

            #[inline(always)]
            fn add_multiple(self, sum: S::$vector, x: S::$vector, y: S::$vector) -> S::$vector {
                self.0.$mul_add(x, y, sum)
            }

            #[inline(always)]
            fn settle(self, sum: S::$vector) -> S::$vector {
                sum
            }

            #[inline(always)]
            fn add_products(self, sum: S::$vector, x: S::$vector, y: S::$vector) -> S::$vector {
                self.0.$mul_add(x, y, sum)
            }

            #[inline(always)]
            fn total(self, sum: S::$vector) -> $T {
                self.0.$total(sum)
            }

            // Only the bare mask is kept: with the rest, pulp makes each access a function call.
            #[inline(always)]
            fn mask(self, len: usize) -> Self::Mask {
                (self.0.$mask_between(0, len as _).mask(), len)
            }

            #[inline(always)]
            unsafe fn load_masked(self, (mask, _): Self::Mask, from: *const $T) -> S::$vector {
                // SAFETY: the caller's promise.
                unsafe { self.0.$load(MemMask::new(mask), from) }
            }

            #[inline(always)]
            unsafe fn store_masked(self, (mask, len): Self::Mask, to: *mut $T, vector: S::$vector) {
                // SAFETY: the caller's promise.
                unsafe {
                    if stores_in_pieces::<S::$vector>() {
                        store_front(to, vector, len)
                    } else {
                        self.0.$store(MemMask::new(mask), to, vector)
                    }
                }
            }
        }

        impl<S: Level> RealLanes for Native<S, $T> {
            #[inline(always)]
            fn swap_pairs(self, vector: S::$vector) -> S::$vector {
                cast(self.0.$swap(cast(vector)))
            }
        }
    };
}

native_lanes! {
    f32, f32s, m32s, splat_f32s, add_f32s, mul_add_e_f32s, reduce_sum_f32s,
    swap_re_im_c32s, mask_between_m32s, mask_load_ptr_f32s, mask_store_ptr_f32s
}
native_lanes! {
    f64, f64s, m64s, splat_f64s, add_f64s, mul_add_e_f64s, reduce_sum_f64s,
    swap_re_im_c64s, mask_between_m64s, mask_load_ptr_f64s, mask_store_ptr_f64s
}
