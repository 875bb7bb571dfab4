//! A layer's weights in the form that its kernel reads.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use polyad_array::Array;
use polyad_core::{DType, Order, Result};
use polyad_infer::{ByteFilters, FilterShape, Filters, WinogradFilters};
use rustc_hash::FxHashMap;

use super::source::Source;
use crate::layers::slices::{bytes, elements};
use crate::nodes::ModelNode;

pub(super) enum Packed {
    Floats(Floats),
    Bytes(ByteFilters),
    /// `(kernel..., channels)`, for a filter to each channel.
    Depthwise(Array),
}

/// Which form suits depends on the input's size, so each is made when it is first needed.
pub(super) struct Floats {
    /// `(filters, channels / groups, kernel...)`.
    weights: Array,
    shape: FilterShape,
    direct: OnceLock<Filters>,
    winograd: OnceLock<WinogradFilters>,
}

impl Floats {
    pub(super) fn direct(&self) -> Result<&Filters> {
        self.packed(&self.direct, Filters::new)
    }

    pub(super) fn winograd(&self) -> Result<&WinogradFilters> {
        self.packed(&self.winograd, WinogradFilters::new)
    }

    fn packed<'a, T, E>(
        &self,
        place: &'a OnceLock<T>,
        pack: fn(&[f32], FilterShape) -> Result<T, E>,
    ) -> Result<&'a T>
    where
        polyad_core::Error: From<E>,
    {
        if let Some(packed) = place.get() {
            return Ok(packed);
        }
        let packed = pack(elements(&channels_last(&self.weights)?), self.shape)?;
        Ok(place.get_or_init(|| packed))
    }
}

fn channels_last(weights: &Array) -> Result<Array> {
    weights.moveaxis(1, -1)?.contiguous(Order::C)
}

impl Packed {
    fn new(source: &Source) -> Result<Self> {
        let Source { weights, groups, .. } = source;
        let [filters, channels] = [0, 1].map(|axis| weights.shape()[axis]);
        let shape = FilterShape {
            groups: *groups,
            filters,
            channels,
            taps: weights.size() / filters / channels,
        };
        if let Some(own) = &source.quantization {
            let integers = |x: Option<&Array>| {
                source.by_filter(&x.map_or(Ok(Array::scalar(0_i32)), |x| x.astype(DType::I32))?)
            };
            let (weights, zeros, biases) =
                (channels_last(weights)?, integers(own.weight_zeros)?, integers(own.biases)?);
            return Ok(Self::Bytes(ByteFilters::new(
                bytes(&weights),
                shape,
                elements(&zeros),
                elements(&biases),
            )?));
        }
        if channels == 1 && filters == *groups && filters > 1 && (3..=4).contains(&weights.ndim()) {
            return weights.moveaxis(0, -1)?.contiguous(Order::C).map(Self::Depthwise);
        }
        Ok(Self::Floats(Floats {
            weights: weights.clone(),
            shape,
            direct: OnceLock::new(),
            winograd: OnceLock::new(),
        }))
    }
}

/// The packed weights that a model's plans share, by the address of their node. Wherever a node's
/// weights are constant they are the same, since a variable that was assigned is never constant again.
#[derive(Default)]
pub(crate) struct Packs(Mutex<FxHashMap<usize, Weak<Packed>>>);

impl Packs {
    pub(super) fn of(&self, node: &ModelNode, source: &Source) -> Result<Arc<Packed>> {
        let (key, all) = (std::ptr::from_ref(node).addr(), || {
            self.0.lock().unwrap_or_else(PoisonError::into_inner)
        });
        if let Some(packed) = all().get(&key).and_then(Weak::upgrade) {
            return Ok(packed);
        }
        let packed = Arc::new(Packed::new(source)?);
        all().insert(key, Arc::downgrade(&packed));
        Ok(packed)
    }
}
