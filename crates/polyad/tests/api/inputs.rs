//! Arrays of every dtype, layout and awkward size, each with its naive twin.

use polyad::{Array, Complex, DType, Index, Kind, Slice};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::reference::{DTYPES, Model, Value};

pub fn cases(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

/// SplitMix64: bulk values come from one seed, so that a failing case prints in a line.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }
}

/// Which values fill an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    /// From -9 to 9, so that sums are exact in any order.
    Small,
    /// As `Small`, with a NaN here and there.
    Gappy,
    /// Odd integers, and floats of size 1, so that products are exact and never vanish.
    Units,
    /// Floats from 0 to 100 with full mantissas, whose sums depend on the order.
    Inexact,
    /// Integers of every size, and floats with zeros, infinities and NaN among them.
    Wild,
}

impl Fill {
    fn value(self, dtype: DType, random: &mut Random) -> Value {
        const SPECIAL: [f64; 6] = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e-40];
        let (choice, small) = (random.below(64), random.below(19) as i128 - 9);
        let value = match (self, dtype.kind()) {
            (_, Kind::Bool) => (choice % 4 > 0).into(),
            (Self::Gappy, Kind::Float | Kind::Complex) if choice == 0 => Value::Float(f64::NAN),
            (Self::Units, Kind::Complex) => Value::Complex(Complex::<f64>::I.powi(small as i32)),
            (Self::Units, Kind::Float) => Value::Int(small & 2).minus(Value::Int(1)),
            (Self::Units, _) => Value::Int(small | 1),
            (Self::Inexact, Kind::Complex) => {
                Value::Complex(Complex::new(random.between(0.0, 100.0), random.between(0.0, 9.0)))
            }
            (Self::Inexact, _) => Value::Float(random.between(0.0, 100.0)),
            (_, Kind::Complex) => Value::Complex(Complex::new(small as f64, (choice % 7) as f64)),
            (Self::Wild, Kind::Float) if choice < SPECIAL.len() => Value::Float(SPECIAL[choice]),
            (Self::Wild, Kind::Float) if choice < 48 => Value::Float(random.between(-99.0, 99.0)),
            (Self::Wild, _) if choice < 4 => {
                Value::Int((1 << (8 * dtype.itemsize() - 1)) - choice as i128 % 2)
            }
            (Self::Wild, _) if choice < 40 => Value::Int(random.bits().into()),
            (Self::Wild, _) => Value::Int(small),
            (_, Kind::Unsigned) => Value::Int(small.abs()),
            _ => Value::Int(small),
        };
        value.to(dtype)
    }
}

/// How elements lie in their buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrangement {
    C,
    F,
    Stepped,
    Reversed,
    Permuted,
    /// Some axes have a stride of zero.
    Broadcast,
    /// Rows with gaps between them, as in a slice of a wider array.
    Padded,
    /// All of those at once.
    Mixed,
}

impl Arrangement {
    /// The strides, the first element's offset and the buffer's length.
    fn place(self, shape: &[usize], random: &mut Random) -> (Vec<isize>, usize, usize) {
        let has = |part| self == part || self == Self::Mixed;
        let mut fastest_first: Vec<_> = (0..shape.len()).rev().collect();
        if self == Self::F {
            fastest_first.reverse();
        } else if has(Self::Permuted) {
            (1..shape.len()).for_each(|at| fastest_first.swap(at, random.below(at + 1)));
        }
        let (mut strides, mut offset, mut block) = (vec![0; shape.len()], 0, 1);
        for axis in fastest_first {
            if has(Self::Broadcast) && random.below(3) == 0 {
                continue;
            }
            let step = if has(Self::Stepped) && block < 4096 { 1 + random.below(3) } else { 1 };
            let (stride, len) = (block * step, shape[axis].max(1));
            let is_reversed = has(Self::Reversed) && random.below(3) > 0;
            strides[axis] = if is_reversed { -(stride as isize) } else { stride as isize };
            offset += if is_reversed { stride * (len - 1) } else { 0 };
            block = stride * len + if has(Self::Padded) { random.below(4) } else { 0 };
        }
        // Kernels must not count on starting at a vector boundary.
        let margin = random.below(2) * random.below(9);
        (strides, offset + margin, block + margin)
    }
}

/// Everything that is needed to make an array, except its shape.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub dtype: DType,
    pub arrangement: Arrangement,
    pub seed: u64,
}

impl Recipe {
    pub fn of(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }

    /// An array that alone holds its buffer, and its model.
    pub fn make(self, shape: &[usize], fill: Fill) -> (Array, Model) {
        let (array, pool) = self.array_and_pool(shape, fill);
        let (strides, offset) = (array.strides(), array.layout().offset());
        let model = Model::from_fn(self.dtype, shape, |index| {
            let steps = index.iter().zip(strides).map(|(&at, stride)| at as isize * stride);
            pool[offset.checked_add_signed(steps.sum()).unwrap() % pool.len()]
        });
        (array, model)
    }

    pub fn array(self, shape: &[usize], fill: Fill) -> Array {
        self.array_and_pool(shape, fill).0
    }

    /// The buffer repeats a pool of values, with a prime period that no row or block lines up with.
    fn array_and_pool(self, shape: &[usize], fill: Fill) -> (Array, Vec<Value>) {
        let (dtype, mut random) = (self.dtype, Random(self.seed));
        let (strides, offset, len) = self.arrangement.place(shape, &mut random);
        let pool: Vec<_> = (0..len.min(5003)).map(|_| fill.value(dtype, &mut random)).collect();
        let mut bytes = Vec::new();
        pool.iter().for_each(|value| value.store(dtype, &mut bytes));
        let bytes = bytes.repeat(len.div_ceil(pool.len()));
        let buffer = Array::from_bytes(&bytes[..len * dtype.itemsize()], dtype, &[len]).unwrap();
        let array = buffer.as_strided(shape, &strides, offset as isize).unwrap();
        assert_eq!((array.strides(), array.layout().offset()), (&strides[..], offset));
        (array, pool)
    }

    /// A shape that broadcasts to `shape`, and half of the time is the same.
    pub fn narrowed(self, shape: &[usize]) -> Vec<usize> {
        let mut random = Random(!self.seed);
        if random.below(2) == 0 {
            return shape.to_vec();
        }
        let kept = &shape[random.below(2) * random.below(shape.len() + 1)..];
        kept.iter().map(|&len| if random.below(3) == 0 { 1 } else { len }).collect()
    }
}

pub fn dtype() -> impl Strategy<Value = DType> {
    prop_oneof![3 => select(&DTYPES[..]), 1 => select(&[DType::F32, DType::F64][..])]
}

pub fn recipe() -> impl Strategy<Value = Recipe> {
    use Arrangement::*;
    let arrangements = &[C, C, F, Stepped, Reversed, Permuted, Broadcast, Padded, Mixed, Mixed];
    (dtype(), select(&arrangements[..]), any::<u64>().no_shrink())
        .prop_map(|(dtype, arrangement, seed)| Recipe { dtype, arrangement, seed })
}

/// Two recipes, half of the time of one dtype, since kernels read that without a conversion.
pub fn recipe_pair() -> impl Strategy<Value = (Recipe, Recipe)> {
    (recipe(), recipe(), any::<bool>())
        .prop_map(|(a, b, is_same)| (a, if is_same { b.of(a.dtype) } else { b }))
}

/// Up to six short axes, which are sometimes empty.
pub fn small_shape() -> impl Strategy<Value = Vec<usize>> {
    vec(prop_oneof![1 => Just(0), 24 => 1..=5_usize], 0..=6)
}

/// A length at or beside a power of two, as vector widths and tile sizes are, or beside 48.
pub fn edge_length(most_bits: u32) -> impl Strategy<Value = usize> {
    let edge = prop_oneof![8 => (1..=most_bits).prop_map(|bits| 1_usize << bits), 1 => Just(48)];
    (edge, 0..3_usize).prop_map(|(edge, beside)| edge + beside - 1)
}

/// Small shapes, ones at the edges of vectors and tiles, and ones that threads share.
pub fn shape() -> impl Strategy<Value = Vec<usize>> {
    let of_size = |size: std::ops::Range<usize>| {
        (vec(edge_length(6), 0..=2), size).prop_map(|(mut shape, size)| {
            shape.push((size / shape.iter().product::<usize>()).max(2));
            shape
        })
    };
    let within = |most: usize| move |shape: &Vec<usize>| shape.iter().product::<usize>() <= most;
    prop_oneof![
        5 => small_shape(),
        6 => vec(edge_length(13), 1..=3).prop_filter("too large", within(20_000)).prop_shuffle(),
        1 => of_size(30_000..70_000).prop_shuffle(),
        1 => of_size(200_000..220_000).prop_shuffle(),
    ]
}

/// A valid key for `shape`, with ends on both sides of each axis.
pub fn key(shape: &[usize]) -> impl Strategy<Value = Vec<Index>> + use<> {
    let entry = |&len: &usize| {
        let len = len as isize;
        let end = || proptest::option::weighted(0.4, -len - 2..=len + 2);
        let slice = (end(), end(), select(&[1, 1, 1, 2, 3, 7, -1, -1, -2, -7][..]))
            .prop_map(|(start, stop, step)| Index::Slice(Slice { start, stop, step }));
        match len {
            0 => slice.boxed(),
            _ => prop_oneof![4 => slice, 1 => (-len..len).prop_map(Index::At)].boxed(),
        }
    };
    (Vec::from_iter(shape.iter().map(entry)), any::<u64>()).prop_map(|(mut key, seed)| {
        let mut random = Random(seed);
        let start = random.below(key.len() + 1);
        match random.below(4) {
            0 => key.truncate(start),
            1 => drop(key.splice(start..key.len().min(start + random.below(3)), [Index::Ellipsis])),
            _ => {}
        }
        (0..random.below(3)).for_each(|_| key.insert(random.below(key.len() + 1), Index::NewAxis));
        key
    })
}

/// A shape together with something that depends on it.
pub fn with<S: Strategy>(
    shape: impl Strategy<Value = Vec<usize>>,
    other: impl Fn(&[usize]) -> S,
) -> impl Strategy<Value = (Vec<usize>, S::Value)> {
    shape.prop_flat_map(move |shape| (Just(shape.clone()), other(&shape)))
}

pub fn permutation(shape: &[usize]) -> impl Strategy<Value = Vec<usize>> + use<> {
    Just(Vec::from_iter(0..shape.len())).prop_shuffle()
}

/// Some of the axes, in any order.
pub fn axes(shape: &[usize]) -> impl Strategy<Value = Vec<usize>> + use<> {
    let rank = shape.len();
    let count = prop_oneof![4 => Just(rank.min(1)), 3 => 0..=rank];
    (permutation(shape), count).prop_map(|(axes, count)| axes[..count].to_vec())
}
