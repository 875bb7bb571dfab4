//! Seeded inputs of every key type, and a comparator that shares no code with the library.

use std::cmp::Ordering;
use std::fmt::Debug;

use half::{bf16, f16};
use num_complex::Complex;
use polyad_sort::Key;

/// Steele, Lea and Flood's SplitMix64, as a function of its counter.
pub fn noise(counter: u64) -> u64 {
    let z = counter.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

pub trait Sample: Key + Debug {
    /// NumPy's order.
    fn compare(&self, other: &Self) -> Ordering;

    /// A value near `number`.
    fn near(number: i64) -> Self;

    /// One of the values at the edges of the type.
    fn extreme(choice: u64) -> Self;

    fn any_bits(choice: u64) -> Self {
        let bits = [choice, noise(choice)];
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&bits)[..size_of::<Self>()])
    }
}

macro_rules! integers {
    ($($integer:ty),+) => {$(
        impl Sample for $integer {
            fn compare(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }

            fn near(number: i64) -> Self {
                i128::from(number).clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }

            fn extreme(choice: u64) -> Self {
                let (min, max) = (Self::MIN, Self::MAX);
                [min, min + 1, 0, 1, max / 2, max / 2 + 1, max - 1, max][choice as usize % 8]
            }
        }
    )+};
}

integers!(u8, u16, u32, u64, i8, i16, i32, i64);

macro_rules! floats {
    ($($float:ty: $convert:expr),+) => {$(
        impl Sample for $float {
            fn compare(&self, other: &Self) -> Ordering {
                self.partial_cmp(other).unwrap_or_else(|| self.is_nan().cmp(&other.is_nan()))
            }

            fn near(number: i64) -> Self {
                $convert(number as f64)
            }

            fn extreme(choice: u64) -> Self {
                let infinity = Self::INFINITY.to_bits();
                let nans = [Self::NAN.to_bits(), infinity + 1, infinity | (infinity - 1)];
                let bits = [0, 0, 1, infinity - 1, infinity, nans[0], nans[1], nans[2]];
                let value = Self::from_bits(bits[choice as usize % 8]);
                if choice & 8 == 0 { value } else { -value }
            }
        }
    )+};
}

floats!(f16: f16::from_f64, bf16: bf16::from_f64, f32: |wide| wide as f32, f64: f64::from);

impl<T: Sample + num_traits::Float> Sample for Complex<T>
where
    Self: Key,
{
    fn compare(&self, other: &Self) -> Ordering {
        let nans = |z: &Self| (z.re.is_nan(), z.im.is_nan());
        (nans(self).cmp(&nans(other)))
            .then(self.re.compare(&other.re))
            .then(self.im.compare(&other.im))
    }

    fn near(number: i64) -> Self {
        Self::new(T::near(number >> 2), T::near(number & 3))
    }

    fn extreme(choice: u64) -> Self {
        Self::new(T::extreme(choice), T::extreme(choice >> 4))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    AnyBits,
    Numbers,
    FewValues,
    NarrowRange,
    Ascending,
    Descending,
    AlmostAscending,
    OrganPipe,
    AllEqual,
    /// For floats, zeros of both signs and several NaNs.
    Extremes,
    /// Values that differ only in their last bits, which a rare extreme keeps far from the bounds.
    Cluster,
    /// Musser's killer of median-of-three pivots.
    Killer,
}

impl Pattern {
    pub const ALL: [Self; 12] = [
        Self::AnyBits,
        Self::Numbers,
        Self::FewValues,
        Self::NarrowRange,
        Self::Ascending,
        Self::Descending,
        Self::AlmostAscending,
        Self::OrganPipe,
        Self::AllEqual,
        Self::Extremes,
        Self::Cluster,
        Self::Killer,
    ];

    pub fn rows<T: Sample>(self, rows: usize, row_len: usize) -> Vec<T> {
        let seed = noise(row_len as u64);
        let value = |index: usize| {
            let random = noise(seed ^ index as u64);
            self.value((index % row_len) as i64, row_len as i64, random)
        };
        (0..rows * row_len).map(value).collect()
    }

    fn value<T: Sample>(self, position: i64, len: i64, random: u64) -> T {
        let (half, rare) = (len / 2, (random >> 32).is_multiple_of(50));
        match self {
            Self::AnyBits => T::any_bits(random),
            Self::Numbers => T::near(random as i64 >> (64 - 8 * size_of::<T>().min(8))),
            Self::FewValues => T::near([-70_000, 0, 3, 90_000][random as usize % 4]),
            Self::NarrowRange => T::near(random as i64 % (len / 20 + 1)),
            Self::Ascending => T::near(position - half),
            Self::Descending => T::near((half - position) / 2),
            Self::AlmostAscending => T::near(if position == len - 1 { 0 } else { position }),
            Self::OrganPipe => T::near(position.min(len - position)),
            Self::AllEqual => T::near(7),
            Self::Extremes => T::extreme(random),
            Self::Cluster if rare => T::extreme(random),
            Self::Cluster => {
                let mut value = T::near(100);
                bytemuck::bytes_of_mut(&mut value)[0] = random as u8;
                value
            }
            Self::Killer if position >= half => T::near(2 * (position - half + 1)),
            Self::Killer => T::near(position + if position % 2 == 0 { 1 } else { half }),
        }
    }
}
