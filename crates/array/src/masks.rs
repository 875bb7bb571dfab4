//! Reading and writing where a mask is true, and choosing among several arrays.

use polyad_core::layout::broadcast_shapes;
use polyad_core::primitive::Primitive;
use polyad_core::{DType, Integer, Result, Tuple, bail};

use crate::apply::{Input, apply_into};
use crate::flat::cycled;
use crate::operand::common_dtype;
use crate::take::below;
use crate::{Array, ArrayMut, IndexMode, Operand};

impl Array {
    /// The sub-arrays along `axis` at which the vector `condition` is true or not zero. If it is
    /// shorter than the axis, the rest are left out.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(x.compress_along(&array![true, false, true], 1)?, array![[1, 3], [4, 6]]);
    /// assert_eq!(x.extract(&x.greater(4)?)?, array![5, 6]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "compress")]
    pub fn compress_along(&self, condition: &Array, axis: impl Integer) -> Result<Array> {
        if condition.ndim() != 1 {
            bail!(
                Shape, "compress", "the condition has shape {}", Tuple(condition.shape());
                "pass a vector, or use `extract`"
            );
        }
        let kept = condition.flatnonzero().and_then(|positions| self.take(&positions, axis));
        kept.map_err(|error| error.during("compress"))
    }

    /// The elements at the flat positions at which `condition` is true or not zero.
    pub fn extract(&self, condition: &Array) -> Result<Array> {
        if condition.shape() == self.shape() && self.ndim() > 0 {
            return self.compress("extract", &condition.astype(DType::Bool)?);
        }
        let kept = condition.flatnonzero().and_then(|at| self.take_flat(&at, IndexMode::Raise));
        kept.map_err(|error| error.during("extract"))
    }

    /// The indices of the elements that are true or not zero: a row for each element.
    pub fn argwhere(&self) -> Result<Array> {
        let columns = self.with_rank(1)?.nonzero().map_err(|error| error.during("argwhere"))?;
        Array::stack(&columns, 1)?.slice_axis(1, ..self.ndim())
    }

    /// At each index, the element of the choice whose number this array has there. It and all the
    /// `choices` broadcast together. A negative number is out of range.
    ///
    /// ```
    /// # use polyad::{IndexMode, prelude::*};
    /// let choices = [array![1, 2, 3], array![10, 20, 30]];
    /// assert_eq!(array![1, 0, 1].choose(&choices, IndexMode::Raise)?, array![10, 2, 30]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn choose<'a>(
        &self,
        choices: impl IntoIterator<Item = impl Into<Operand<'a>>>,
        mode: IndexMode,
    ) -> Result<Array> {
        let choices: Vec<Operand> = choices.into_iter().map(Into::into).collect();
        self.chosen(&choices, mode).map_err(|error| error.during("choose"))
    }

    fn chosen(&self, choices: &[Operand], mode: IndexMode) -> Result<Array> {
        const NAME: &str = "choose";
        if self.dtype().is_inexact() {
            bail!(DType, NAME, "the numbers of choices cannot be {}", self.dtype(); "use integers");
        }
        if choices.is_empty() {
            bail!(Value, NAME, "there is nothing to choose from"; "pass at least one choice");
        }
        let dtype =
            common_dtype(&Vec::from_iter(choices.iter().map(Operand::term)), DType::promote);
        let choices: Vec<_> =
            choices.iter().map(|choice| choice.to_array(NAME, dtype)).collect::<Result<_>>()?;
        let rank = broadcast_shapes(NAME, choices.iter().chain([self]).map(Array::shape))?.len();
        let mut numbers = mode.apply(self, choices.len())?;
        if mode == IndexMode::Raise {
            numbers = below(NAME, &numbers, choices.len(), &[choices.len()])?;
        }
        let table = Array::stack(&Array::broadcast_arrays(&choices)?, -1)?.with_rank(rank + 1)?;
        // Plain numbers are in main memory, wherever the other arrays are.
        let are_numbers = choices.iter().all(Array::is_number);
        let table = if are_numbers { table.to_device(self.device())? } else { table };
        table.take_along_axis(&numbers.with_rank(rank)?.expand_dims(-1)?, -1)?.squeeze(-1)
    }
}

impl ArrayMut<'_> {
    /// Assigns `value` where `mask` is true or not zero. Both are broadcast to this shape.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let (mut x, mask) = (array![0, 0, 0], array![true, false, true]);
    /// x.as_mut()?.assign_where(&mask, array![1, 2, 3])?;
    /// assert_eq!(x, array![1, 0, 3]);
    /// x.as_mut()?.place(&mask, array![7, 8])?;
    /// assert_eq!(x, array![7, 0, 8]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "copyto")]
    pub fn assign_where<'v>(&mut self, mask: &Array, value: impl Into<Operand<'v>>) -> Result<()> {
        let dtype = self.dtype();
        let value = value.into().to_array("assign", dtype)?.without_spare_axes(self.ndim())?;
        let mut mask = mask.astype(DType::Bool)?;
        // Like any index, a mask may be in main memory.
        if mask.device().is_cpu() && !mask.is_traced() && !self.device().is_cpu() {
            mask = mask.to_device(self.device())?;
        }
        let inputs = [(&mask).into(), (&value).into(), Input::Target(dtype)];
        apply_into("assign", Primitive::Select { dtype }, &inputs, self)
    }

    /// Where `mask` is true, sets the element at flat position `i` to value `i`. The `values` repeat
    /// if there are too few.
    pub fn putmask<'v>(&mut self, mask: &Array, values: impl Into<Operand<'v>>) -> Result<()> {
        let mask = self.fit_mask("putmask", mask)?;
        let values = cycled("putmask", &values.into(), self.dtype(), self.shape())?;
        values.map_or(Ok(()), |values| self.assign_where(&mask, values))
    }

    /// Sets the elements at which `mask` is true to `values` in turn: the reverse of
    /// [`Array::extract`]. The values repeat if there are too few.
    pub fn place<'v>(&mut self, mask: &Array, values: impl Into<Operand<'v>>) -> Result<()> {
        let mask = self.fit_mask("place", mask)?;
        let values = values.into().to_array("place", self.dtype())?.flatten()?;
        match values.size() {
            0 if mask.any(..)?.item()? => {
                bail!(Value, "place", "there are no values to place"; "pass at least one")
            }
            0 => Ok(()),
            1 => self.assign_where(&mask, values),
            _ => {
                let turns =
                    mask.flatten()?.cumulative_sum(0)?.subtract(1)?.reshape(mask.shape())?;
                self.assign_where(&mask, values.take_with(&turns, 0, IndexMode::Wrap)?)
            }
        }
    }

    /// `mask` as booleans of this shape. It may have any shape of the same size.
    fn fit_mask(&self, operation: &'static str, mask: &Array) -> Result<Array> {
        if mask.size() != self.layout().size() {
            bail!(
                Shape, operation, "the mask has shape {} but the array has {}",
                Tuple(mask.shape()), Tuple(self.shape()); "give both as many elements"
            );
        }
        mask.astype(DType::Bool)?.reshape(self.shape())
    }
}
