//! A naive array to compare with: a list of numbers in C order, worked on one index at a time.

mod value;

use polyad::{Array, DType, Index};
pub use value::{DTYPES, Value, promote};

#[derive(Clone, Debug)]
pub struct Model {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub values: Vec<Value>,
}

/// Calls `visit` with each index of `shape`, the last entry changing fastest.
pub fn for_each_index(shape: &[usize], mut visit: impl FnMut(&[usize])) {
    let mut index = vec![0; shape.len()];
    for _ in 0..shape.iter().product() {
        visit(&index);
        for axis in (0..shape.len()).rev() {
            index[axis] = (index[axis] + 1) % shape[axis];
            if index[axis] > 0 {
                break;
            }
        }
    }
}

pub fn broadcast_shape(shapes: &[&[usize]]) -> Vec<usize> {
    let rank = shapes.iter().map(|shape| shape.len()).max().unwrap_or(0);
    let length = |from_end| {
        let mut lengths = shapes.iter().filter_map(|shape| shape.iter().nth_back(from_end));
        *lengths.find(|&&len| len != 1).unwrap_or(&1)
    };
    (0..rank).rev().map(length).collect()
}

impl Model {
    /// The values that `value` gives for each index, converted to `dtype`.
    pub fn from_fn(
        dtype: DType,
        shape: &[usize],
        mut value: impl FnMut(&[usize]) -> Value,
    ) -> Self {
        let mut values = Vec::new();
        for_each_index(shape, |index| values.push(value(index).to(dtype)));
        Self { dtype, shape: shape.to_vec(), values }
    }

    /// Each element's own position, to follow where an operation takes it.
    pub fn positions(shape: &[usize]) -> Self {
        let values = (0..shape.iter().product::<usize>() as i128).map(Value::Int).collect();
        Self { dtype: DType::I64, shape: shape.to_vec(), values }
    }

    /// The element at `index` of any broadcast of this array.
    pub fn at(&self, index: &[usize]) -> Value {
        let (index, mut position) = (&index[index.len() - self.shape.len()..], 0);
        for (&len, &at) in self.shape.iter().zip(index) {
            position = position * len + if len == 1 { 0 } else { at };
        }
        self.values[position]
    }

    pub fn map(&self, dtype: DType, f: impl Fn(Value) -> Value) -> Self {
        let values = self.values.iter().map(|&value| f(value).to(dtype)).collect();
        Self { dtype, shape: self.shape.clone(), values }
    }

    pub fn zip(&self, other: &Self, dtype: DType, f: impl Fn(Value, Value) -> Value) -> Self {
        let shape = broadcast_shape(&[&self.shape, &other.shape]);
        Self::from_fn(dtype, &shape, |index| f(self.at(index), other.at(index)))
    }

    pub fn reshape(&self, shape: &[usize]) -> Self {
        assert_eq!(shape.iter().product::<usize>(), self.values.len());
        Self { shape: shape.to_vec(), ..self.clone() }
    }

    pub fn permute(&self, axes: &[usize]) -> Self {
        let shape: Vec<_> = axes.iter().map(|&axis| self.shape[axis]).collect();
        let mut source = vec![0; axes.len()];
        Self::from_fn(self.dtype, &shape, |index| {
            axes.iter().zip(index).for_each(|(&axis, &at)| source[axis] = at);
            self.at(&source)
        })
    }

    pub fn t(&self) -> Self {
        self.permute(&Vec::from_iter((0..self.shape.len()).rev()))
    }

    /// Basic indexing, with a key that is in range.
    pub fn slice(&self, key: &[Index]) -> Self {
        let takes_axis = |entry: &&Index| matches!(entry, Index::At(_) | Index::Slice(_));
        let whole = vec![Index::from(..); self.shape.len() - key.iter().filter(takes_axis).count()];
        let key = match key.iter().position(|entry| *entry == Index::Ellipsis) {
            Some(at) => [&key[..at], &whole, &key[at + 1..]].concat(),
            None => [key, &whole].concat(),
        };
        let (mut shape, mut picks) = (Vec::new(), Vec::<Vec<usize>>::new());
        for entry in key {
            let len = || self.shape[picks.len()] as isize;
            match entry {
                Index::At(at) => picks.push(vec![at.rem_euclid(len()) as usize]),
                Index::Slice(slice) => {
                    let positions = slice_positions(slice, len());
                    shape.push(positions.len());
                    picks.push(positions);
                }
                _ => shape.push(1),
            }
        }
        let counts: Vec<_> = picks.iter().map(Vec::len).collect();
        let picked = Self::from_fn(self.dtype, &counts, |index| {
            self.at(&Vec::from_iter(picks.iter().zip(index).map(|(picks, &at)| picks[at])))
        });
        picked.reshape(&shape)
    }

    /// `fold` of the values along `axes`, in C order, for each index of the other axes.
    pub fn reduce(&self, axes: &[usize], dtype: DType, fold: impl Fn(&[Value]) -> Value) -> Self {
        let (reduced, kept): (Vec<_>, Vec<_>) =
            (0..self.shape.len()).partition(|axis| axes.contains(axis));
        let moved = self.permute(&[&kept[..], &reduced].concat());
        let (shape, row) = moved.shape.split_at(kept.len());
        let mut rest = &moved.values[..];
        Self::from_fn(dtype, shape, |_| fold(rest.split_off(..row.iter().product()).unwrap()))
    }

    /// Panics unless `array` has this dtype and shape, and these values.
    #[track_caller]
    pub fn check(&self, array: &Array, context: &str) {
        self.check_with(array, context, |want, got| want == got);
    }

    #[track_caller]
    pub fn check_with(&self, array: &Array, context: &str, agree: impl Fn(Value, Value) -> bool) {
        assert_eq!((array.dtype(), array.shape()), (self.dtype, &self.shape[..]), "{context}");
        assert_eq!(array.scalars().unwrap().len(), self.values.len(), "{context}");
        for (position, (&want, got)) in self.values.iter().zip(array.scalars().unwrap()).enumerate()
        {
            assert!(
                agree(want, got.into()),
                "{context}: element {position} is {got}, not {want:?}"
            );
        }
    }
}

/// Walks from the start as Python would, one position at a time.
fn slice_positions(slice: polyad::Slice, len: isize) -> Vec<usize> {
    let from_end = |end: isize| if end < 0 { end + len } else { end };
    let (start, stop) = (slice.start.map(from_end), slice.stop.map(from_end));
    let run: Vec<_> = if slice.step > 0 {
        (start.unwrap_or(0).max(0)..stop.unwrap_or(len).min(len)).collect()
    } else {
        (stop.unwrap_or(-1).max(-1) + 1..=start.unwrap_or(len).min(len - 1)).rev().collect()
    };
    run.into_iter().step_by(slice.step.unsigned_abs()).map(|at| at as usize).collect()
}
