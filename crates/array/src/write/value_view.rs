//! Writing while a trace is open, when a write may have to replace the array with a traced one.

use polyad_core::layout::IndexMap;
use polyad_core::primitive::{ArrayOp, Primitive};
use polyad_core::{DType, Device, Layout, Result, Tuple, bail};

use crate::apply::{Driver, Input, apply_by, apply_into, arrange, with_target};
use crate::array::expect_tracing;
use crate::array_mut::{Destination, ValueView};
use crate::dynamic::Derivation;
use crate::{Array, ArrayMut};

/// What `write` puts in a copy of the traced array `present`. It may still have to be broadcast.
pub fn written_values(
    mut present: Array,
    write: impl FnOnce(&mut ArrayMut) -> Result<()>,
) -> Result<Array> {
    let view = ValueView { takes_any_shape: true, ..ValueView::all_of(&mut present) };
    write(&mut ArrayMut(Destination::Value(Box::new(view))))?;
    Ok(present)
}

impl<'a> ValueView<'a> {
    pub(super) fn all_of(whole: &'a mut Array) -> Self {
        Self { whole, view: None, part: None, takes_any_shape: false }
    }

    pub(super) fn dtype(&self) -> DType {
        if self.part.is_some() { self.whole.dtype().to_real() } else { self.whole.dtype() }
    }

    pub(super) fn device(&self) -> Device {
        self.whole.device()
    }

    pub(super) fn layout(&self) -> &Layout {
        self.view.as_ref().map_or_else(|| self.whole.layout(), |(_, layout)| layout)
    }

    fn map(&self) -> IndexMap {
        self.view
            .as_ref()
            .map_or_else(|| IndexMap::identity(self.whole.shape()), |(map, _)| map.clone())
    }

    pub(super) fn reborrow(&mut self) -> ValueView<'_> {
        ValueView { whole: self.whole, view: self.view.clone(), ..*self }
    }

    pub(super) fn mapped(self, map: &IndexMap) -> Self {
        Self { view: Some((self.map().then(map), map.layout(self.layout()))), ..self }
    }

    pub(super) fn part(self, part: usize) -> Self {
        Self { part: Some(part), ..self }
    }

    /// The permission to write the elements in place, unless they are traced.
    pub(super) fn into_memory(self, operation: &'static str) -> Result<ArrayMut<'a>> {
        let map = self.map();
        let elements = self.whole.memory_mut(operation)?.mapped(&map);
        match self.part {
            Some(part) => elements.part(part),
            None => Ok(elements),
        }
    }

    pub(crate) fn read(&self) -> Result<Array> {
        self.read_part(self.part)
    }

    fn read_part(&self, part: Option<usize>) -> Result<Array> {
        expect_tracing();
        let elements = match self.is_all() {
            true => self.whole.clone(),
            false => arrange("index", ArrayOp::View(self.map()), vec![self.whole.clone()])?,
        };
        match part {
            Some(0) => elements.real(),
            Some(_) => elements.imag(),
            None => Ok(elements),
        }
    }

    fn is_all(&self) -> bool {
        self.view.as_ref().is_none_or(|(map, _)| *map == IndexMap::identity(self.whole.shape()))
    }

    /// As [`apply_into`].
    pub(crate) fn write(
        &mut self,
        operation: &'static str,
        primitive: Primitive,
        inputs: &[Input],
    ) -> Result<()> {
        expect_tracing();
        if !self.whole.is_traced() && !inputs.iter().any(Input::is_traced) {
            let mut memory = self.reborrow().into_memory(operation)?;
            return apply_into(operation, primitive, inputs, &mut memory);
        }
        let values = self.compute(operation, primitive, inputs)?;
        let values = match self.part {
            Some(part) => {
                let mut parts = vec![self.read_part(Some(1 - part))?];
                parts.insert(part, values);
                arrange(operation, ArrayOp::Complex, parts)?
            }
            None => values,
        };
        *self.whole = if self.is_all() {
            // Values that are not traced are copied, because Python could still write to their
            // memory.
            if values.is_traced() { values } else { values.copy()? }
        } else {
            let update = ArrayOp::Update { view: self.map(), add: false };
            arrange(operation, update, vec![self.whole.clone(), values])?
        };
        Ok(())
    }

    /// What the elements will be after the write.
    fn compute(
        &self,
        operation: &'static str,
        primitive: Primitive,
        inputs: &[Input],
    ) -> Result<Array> {
        let values = match primitive {
            Primitive::Copy { .. } => inputs[0].to_array()?,
            Primitive::Scatter { indexing, add } => {
                let inputs =
                    [self.read()].into_iter().chain(inputs.iter().copied().map(Input::to_array));
                let scatter = ArrayOp::Kernel(Primitive::Scatter { indexing, add });
                arrange(operation, scatter, inputs.collect::<Result<_>>()?)?
            }
            _ => apply_by(
                Driver::ELEMENTWISE,
                operation,
                &primitive,
                &with_target(inputs, &self.read()?),
            )?,
        };
        if self.whole.is_dynamic() || values.is_dynamic() {
            let values = values.astype(self.dtype())?;
            let is_result = matches!(primitive, Primitive::Scatter { .. })
                || self.takes_any_shape && self.is_all() && self.part.is_none();
            return if is_result {
                Ok(values)
            } else {
                Derivation::default().write(operation, self.read()?, values, true)
            };
        }
        let shape = self.layout().shape();
        if !values.layout().broadcasts_to(shape) {
            bail!(
                Shape, operation, "cannot broadcast {} into a target of shape {}",
                Tuple(values.shape()), Tuple(shape);
                "lengths must equal the target's or be 1, counting from the last axis"
            );
        }
        values.astype(self.dtype())?.broadcast_to(shape)
    }
}
