//! Running sums of products, in vector registers.
//!
//! At a native level, a complex sum is kept as two sums of real products, which are combined only
//! at the end. The inner loops are then those of real numbers, with few shuffles or none.

use bytemuck::cast;
use polyad_simd::{Lane, Simd, Vector};

use crate::gemm::number::Number;

/// One item in every lane, ready for [`Sum::add_multiple`].
#[derive(Clone, Copy)]
pub struct Factor<S: Simd, T: Number> {
    /// For a split sum, the real part in both halves of each lane. Otherwise the item itself.
    first: S::Raw<T>,
    /// For a split sum, the imaginary part likewise. Otherwise unused.
    second: S::Raw<T>,
}

impl<S: Simd, T: Number> Factor<S, T> {
    #[inline(always)]
    pub fn new(simd: S, item: T) -> Self {
        if const { Sum::<S, T>::IS_SPLIT } {
            let [re, im]: [T::Part; 2] = cast(item);
            Self {
                first: Vector::splat(simd, re).cast::<T>().raw,
                second: Vector::splat(simd, im).cast::<T>().raw,
            }
        } else {
            let first = simd.splat(item);
            Self { first, second: first }
        }
    }
}

/// A sum in each lane. One sum is built by `add_multiple` or by `add_products`, never by both.
#[derive(Clone, Copy)]
pub struct Sum<S: Simd, T: Number> {
    first: Vector<S, T>,
    /// Used only if the sum is split.
    second: Vector<S, T>,
}

impl<S: Simd, T: Number> Sum<S, T> {
    /// Whether the sum takes two registers.
    pub const IS_SPLIT: bool = S::IS_NATIVE && size_of::<T>() > size_of::<T::Part>();

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { first: Vector::zero(simd), second: Vector::zero(simd) }
    }

    /// Adds `x * y`. A split sum keeps the products with each part of `x` apart.
    #[inline(always)]
    pub fn add_multiple(&mut self, x: &Factor<S, T>, y: Vector<S, T>) {
        let simd = y.simd;
        if const { Self::IS_SPLIT } {
            self.first = add_part_products(self.first, Vector::new(simd, x.first), y);
            self.second = add_part_products(self.second, Vector::new(simd, x.second), y);
        } else {
            self.first.raw = simd.add_product::<T>(self.first.raw, x.first, y.raw);
        }
    }

    /// The value of a sum that `add_multiple` built.
    #[inline(always)]
    pub fn value(&self) -> Vector<S, T> {
        if const { Self::IS_SPLIT } {
            let signs = Vector::splat(self.first.simd, T::ZERO.minus(Self::plus_minus()));
            add_part_products(self.first, signs, swap_parts(self.second))
        } else {
            self.first
        }
    }

    /// Adds `x * y`. A split sum keeps the products of like parts apart from those of unlike parts.
    #[inline(always)]
    pub fn add_products(&mut self, x: Vector<S, T>, y: Vector<S, T>) {
        if const { Self::IS_SPLIT } {
            self.first = add_part_products(self.first, x, y);
            self.second = add_part_products(self.second, x, swap_parts(y));
        } else {
            self.first = self.first.add_product(x, y);
        }
    }

    /// The total over the lanes of a sum that `add_products` built.
    #[inline(always)]
    pub fn total(&self) -> T {
        if const { Self::IS_SPLIT } {
            let simd = self.first.simd;
            let signs = Vector::splat(simd, Self::plus_minus());
            let re = add_part_products(Vector::zero(simd), signs, self.first).cast::<T::Part>();
            cast([re.reduce_sum(), self.second.cast::<T::Part>().reduce_sum()])
        } else {
            self.first.reduce_sum()
        }
    }

    /// The complex number `1 - i`.
    #[inline(always)]
    fn plus_minus() -> T {
        let [one, zero]: [T::Part; 2] = cast(T::ONE);
        cast([one, zero.minus(one)])
    }
}

/// `x * y`, by the same arithmetic as a sum of one term.
#[inline(always)]
pub fn multiple<S: Simd, T: Number>(x: &Factor<S, T>, y: Vector<S, T>) -> Vector<S, T> {
    let mut sum = Sum::zero(y.simd);
    sum.add_multiple(x, y);
    sum.value()
}

/// `sum + x * y`, with real and imaginary parts taken as lanes of their own.
#[inline(always)]
fn add_part_products<S: Simd, T: Number>(
    sum: Vector<S, T>,
    x: Vector<S, T>,
    y: Vector<S, T>,
) -> Vector<S, T> {
    sum.cast::<T::Part>().add_product(x.cast(), y.cast()).cast()
}

#[inline(always)]
fn swap_parts<S: Simd, T: Number>(vector: Vector<S, T>) -> Vector<S, T> {
    vector.cast::<T::Part>().swap_pairs().cast()
}
