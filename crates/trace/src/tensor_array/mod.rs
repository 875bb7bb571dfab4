//! A list of arrays that loops can grow, and that gradients flow through.

mod bulk;
mod pending;

use std::fmt;

pub(crate) use pending::Pending;
use polyad_array::{Array, Operand, raw};
use polyad_core::primitive::ArrayType;
use polyad_core::{DType, Result, Tuple, bail};

use crate::ir::{Access, List, ListOp, Op, Type, Value};
use crate::outline::{Join, Outline, Shape, Size};
use crate::snapshot::snapshot;
use crate::stack::bind_one;
use crate::traced::{Kind, Traced};
use crate::tree::{Leaf, Role};

/// A list of arrays of one dtype, for collecting values in loops. Each method is differentiable,
/// and works under [`jit`](crate::jit) and [`vmap`](crate::vmap).
///
/// It is a value: a write gives the next `TensorArray` in O(log n) time, and leaves this one whole.
/// An index is a number or a 0-d integer array, which may be traced; a negative one counts from the
/// end. The elements may differ in shape, except under `jit` and `vmap`.
///
/// ```
/// # use polyad::{TensorArray, jit, prelude::*, while_loop};
/// let halvings = jit(|x: &Array| {
///     let halve = |(x, seen): (Array, TensorArray)| Ok((x.divide(2)?, seen.append(x)?));
///     let start = (x.clone(), TensorArray::new(x.dtype()));
///     while_loop(|(x, _)| x.greater(1), halve, start)?.1.stack()
/// });
/// assert_eq!(halvings(&Array::scalar(10.0))?, array![10.0, 5.0, 2.5, 1.25]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "TensorList", alias = "Sequence")]
pub struct TensorArray {
    list: Value,
    outline: Outline,
}

impl TensorArray {
    /// One with no slots, which grows as it is written.
    #[doc(alias = "createEmpty")]
    pub fn new(dtype: DType) -> Self {
        let outline = Outline { dtype, shape: Shape::Unknown, size: Size::Known(0), grows: true };
        Self { list: Value::List(List::default()), outline }
    }

    /// One with `size` slots, which takes no memory until they are written. It does not grow, unless
    /// [`dynamic_size`](Self::dynamic_size) lets it.
    ///
    /// # Errors
    /// If the size is over 2^30.
    pub fn with_size(dtype: DType, size: usize) -> Result<Self> {
        if size > Access::MOST_SLOTS {
            bail!(Value, "TensorArray", "a size of {size} is over the limit of 2^30"; "use larger elements");
        }
        let outline = Self::new(dtype).dynamic_size(false).outline;
        Ok(Self::from_parts(Value::List(List::of_len(size)), outline))
    }

    /// Whether its size may change.
    #[must_use]
    pub fn dynamic_size(mut self, grows: bool) -> Self {
        self.outline.grows = grows;
        self
    }

    /// Requires every element to have `shape`. Then a slot that was never written reads as zeros.
    ///
    /// # Errors
    /// If it already has an element of another shape.
    #[doc(alias = "requiredShape")]
    pub fn with_element_shape(mut self, shape: &[usize]) -> Result<Self> {
        polyad_core::layout::checked_size("TensorArray", shape)?;
        if self.outline.shape != Shape::Unknown && self.element_shape() != Some(shape) {
            bail!(Shape, "TensorArray", "not all elements have shape {}", Tuple(shape); "require it before writing any");
        }
        self.outline.shape = Shape::Required(shape.into());
        Ok(self)
    }

    /// Wraps a list. If the list's length is known, that replaces the size in `outline`.
    pub(crate) fn from_parts(list: Value, mut outline: Outline) -> Self {
        let mut beneath = &list;
        while let Some(Traced { kind: Kind::Taped { primal, .. }, .. }) = beneath.traced() {
            beneath = primal;
        }
        if let Value::List(known) = beneath {
            outline.size = Size::Known(known.len());
        }
        Self { list, outline }
    }

    pub(crate) fn leaf(&self, join: Option<Join>) -> Leaf {
        Leaf { value: self.list.clone(), role: Role::List(self.outline.clone(), join) }
    }

    /// The dtype of every element.
    pub fn dtype(&self) -> DType {
        self.outline.dtype
    }

    /// The shape of every element, if it was required or all that were written have it.
    pub fn element_shape(&self) -> Option<&[usize]> {
        self.outline.element_shape()
    }

    /// The number of slots, as a 0-d `I64` that is traced if it depends on traced values.
    #[doc(alias = "sizeOfTensorArray", alias = "len")]
    pub fn size(&self) -> Result<Array> {
        match self.outline.size {
            Size::Known(size) => Array::from_slice(&[size as i64], &[]),
            _ => {
                Ok(bind_one("size", Op::List(ListOp::Length), vec![self.list.clone()])?
                    .into_array())
            }
        }
    }

    /// The element at `index`.
    ///
    /// # Errors
    /// If that is out of range, was emptied by [`take`](Self::take), or was never written and the
    /// elements' shape is not known.
    #[doc(alias = "itemAtIndex")]
    pub fn read<'a>(&self, index: impl Into<Operand<'a>>) -> Result<Array> {
        self.get("read", self.locate("read", &index.into(), Access::Existing)?)
    }

    /// The element at `index`, and the next `TensorArray`, which has let go of it.
    #[doc(alias = "clearOnRead")]
    pub fn take<'a>(&self, index: impl Into<Operand<'a>>) -> Result<(Array, Self)> {
        let position = self.locate("take", &index.into(), Access::Existing)?;
        let rest = self.changed("take", ListOp::Clear { is_emptied: true }, position.clone(), 0)?;
        Ok((self.get("take", position)?, rest))
    }

    /// With `element` at `index`. If it grows, the index may be past the end.
    ///
    /// # Errors
    /// If the index is out of range, or the element has another dtype or a shape that is not allowed.
    pub fn write<'a, 'b>(
        &self,
        index: impl Into<Operand<'a>>,
        element: impl Into<Operand<'b>>,
    ) -> Result<Self> {
        let access = if self.outline.grows { Access::Growing } else { Access::Existing };
        let position = self.locate("write", &index.into(), access)?;
        let size = match (self.outline.size, position.item::<i64>()) {
            (size, _) if !self.outline.grows => size,
            (Size::Known(size), Ok(position)) => Size::Known(size.max(position as usize + 1)),
            _ => Size::Unknown,
        };
        self.set("write", position, &element.into(), size)
    }

    /// With `element` in a new slot at the end.
    pub fn append<'a>(&self, element: impl Into<Operand<'a>>) -> Result<Self> {
        self.check_grows("append")?;
        self.set("append", self.size()?, &element.into(), self.outline.size.plus(1))
    }

    /// With `element` in a new slot before `index`, in time proportional to the nearer end.
    pub fn insert<'a, 'b>(
        &self,
        index: impl Into<Operand<'a>>,
        element: impl Into<Operand<'b>>,
    ) -> Result<Self> {
        self.check_grows("insert")?;
        let position = self.locate("insert", &index.into(), Access::Between)?;
        let opened = self.changed("insert", ListOp::Open, position.clone(), 1)?;
        opened.set("insert", position, &element.into(), opened.outline.size)
    }

    /// Without the slot at `index`, in time proportional to the nearer end.
    #[doc(alias = "removeFromTensorArray", alias = "pop")]
    pub fn remove<'a>(&self, index: impl Into<Operand<'a>>) -> Result<Self> {
        self.check_grows("remove")?;
        self.changed(
            "remove",
            ListOp::Close,
            self.locate("remove", &index.into(), Access::Existing)?,
            -1,
        )
    }

    fn check_grows(&self, operation: &'static str) -> Result<()> {
        if !self.outline.grows {
            bail!(Value, operation, "the size of {} is fixed", self.outline; "use `write`, or give it a dynamic size");
        }
        Ok(())
    }

    /// The position that `index` means. It is checked now if it can be, and else when it is computed.
    fn locate(&self, operation: &'static str, index: &Operand, access: Access) -> Result<Array> {
        let index = raw::operand_as(operation, index, DType::I64)?;
        if index.ndim() > 0 {
            bail!(Index, operation, "the index has shape {}", Tuple(index.shape()); "use `gather` or `scatter` for several");
        }
        let index = raw::to_indices(operation, &index)?;
        if let (Size::Known(size), false) = (self.outline.size, index.is_traced()) {
            return Array::from_slice(
                &[access.locate(operation, index.item()?, size)? as i64],
                &[],
            );
        }
        Ok(bind_one(
            operation,
            Op::List(ListOp::Locate(access)),
            vec![self.list.clone(), index.into()],
        )?
        .into_array())
    }

    fn get(&self, operation: &'static str, position: Array) -> Result<Array> {
        let ty = self.element_shape().map(|shape| Type::Array(ArrayType::new(self.dtype(), shape)));
        Ok(bind_one(
            operation,
            Op::List(ListOp::Get(ty)),
            vec![self.list.clone(), position.into()],
        )?
        .into_array())
    }

    fn set(
        &self,
        operation: &'static str,
        position: Array,
        element: &Operand,
        size: Size,
    ) -> Result<Self> {
        let (element, mut outline) =
            (raw::operand_as(operation, element, self.dtype())?, self.outline.clone());
        outline.admit(operation, &element)?;
        let inputs = vec![self.list.clone(), position.into(), snapshot(element)?.into()];
        Ok(Self {
            list: bind_one(operation, Op::List(ListOp::Set), inputs)?,
            outline: Outline { size, ..outline },
        })
    }

    fn changed(
        &self,
        operation: &'static str,
        op: ListOp,
        position: Array,
        growth: isize,
    ) -> Result<Self> {
        let list = bind_one(operation, Op::List(op), vec![self.list.clone(), position.into()])?;
        Ok(Self {
            list,
            outline: Outline { size: self.outline.size.plus(growth), ..self.outline.clone() },
        })
    }
}

/// Whether the size of `list` may change.
pub fn grows(list: &TensorArray) -> bool {
    list.outline.grows
}

impl fmt::Display for TensorArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.outline, f)
    }
}

impl fmt::Debug for TensorArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
