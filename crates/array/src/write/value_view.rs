//! Writing while a trace is open, when a write may have to replace the array with a traced one.

use polyad_core::layout::IndexMap;
use polyad_core::primitive::{ArrayOp, Primitive};
use polyad_core::{DType, Device, Result, Tuple, bail};

use crate::apply::{Input, apply, apply_into, perform_one, with_target};
use crate::array_mut::ValueView;
use crate::{Array, ArrayMut};

impl<'a> ValueView<'a> {
    pub(super) fn all_of(whole: &'a mut Array) -> Self {
        let (view, layout) = (IndexMap::identity(whole.shape()), whole.layout().clone());
        Self { whole, view, part: None, layout }
    }

    pub(super) fn dtype(&self) -> DType {
        if self.part.is_some() { self.whole.dtype().to_real() } else { self.whole.dtype() }
    }

    pub(super) fn device(&self) -> Device {
        self.whole.device()
    }

    pub(super) fn reborrow(&mut self) -> ValueView<'_> {
        let (view, layout) = (self.view.clone(), self.layout.clone());
        ValueView { whole: self.whole, view, part: self.part, layout }
    }

    pub(super) fn mapped(self, map: &IndexMap) -> Self {
        Self { view: self.view.then(map), layout: map.layout(&self.layout), ..self }
    }

    pub(super) fn part(self, part: usize) -> Self {
        Self { part: Some(part), ..self }
    }

    /// The permission to write the elements in place, unless they are traced.
    pub(super) fn into_memory(self, operation: &'static str) -> Result<ArrayMut<'a>> {
        let elements = self.whole.memory_mut(operation)?.mapped(&self.view);
        match self.part {
            Some(part) => elements.part(part),
            None => Ok(elements),
        }
    }

    pub(crate) fn read(&self) -> Result<Array> {
        self.read_part(self.part)
    }

    fn read_part(&self, part: Option<usize>) -> Result<Array> {
        let elements = match self.is_all() {
            true => self.whole.clone(),
            false => {
                perform_one("index", ArrayOp::View(self.view.clone()), vec![self.whole.clone()])?
            }
        };
        match part {
            Some(0) => elements.real(),
            Some(_) => elements.imag(),
            None => Ok(elements),
        }
    }

    fn is_all(&self) -> bool {
        self.view == IndexMap::identity(self.whole.shape())
    }

    /// As [`apply_into`].
    pub(crate) fn write(
        &mut self,
        operation: &'static str,
        primitive: Primitive,
        inputs: &[Input],
    ) -> Result<()> {
        if !self.whole.is_traced() && !inputs.iter().any(Input::is_traced) {
            let mut memory = self.reborrow().into_memory(operation)?;
            return apply_into(operation, primitive, inputs, &mut memory);
        }
        let values = self.compute(operation, primitive, inputs)?;
        let values = match self.part {
            Some(part) => {
                let mut parts = vec![self.read_part(Some(1 - part))?];
                parts.insert(part, values);
                perform_one(operation, ArrayOp::Complex, parts)?
            }
            None => values,
        };
        *self.whole = if self.is_all() {
            // Values that are not traced are copied, because Python could still write to their
            // memory.
            if values.is_traced() { values } else { values.copy()? }
        } else {
            let update = ArrayOp::Update { view: self.view.clone(), add: false };
            perform_one(operation, update, vec![self.whole.clone(), values])?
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
                perform_one(operation, scatter, inputs.collect::<Result<_>>()?)?
            }
            _ => apply(operation, primitive, &with_target(inputs, &self.read()?))?,
        };
        if !values.layout().broadcasts_to(self.view.shape()) {
            bail!(
                Shape, operation, "cannot broadcast {} into a target of shape {}",
                Tuple(values.shape()), Tuple(self.view.shape());
                "lengths must equal the target's or be 1, counting from the last axis"
            );
        }
        values.astype(self.dtype())?.broadcast_to(self.view.shape())
    }
}
