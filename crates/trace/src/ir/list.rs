//! Persistent lists of values, and the operations on them.

use std::sync::Arc;

use imbl::OrdMap;
use polyad_array::{Array, raw};
use polyad_core::primitive::{ArrayType, BinaryOp};
use polyad_core::{DType, Result, bail};

use super::{Type, Value};

/// A row of slots, of which only those in use take memory. So it also serves as a list's cotangent,
/// in which zeros are absent.
#[derive(Clone, Default)]
pub struct List {
    len: usize,
    /// The key of position zero, so that the front moves as cheaply as the back.
    origin: i64,
    /// `None` for a slot that was emptied.
    slots: OrdMap<i64, Option<Arc<Value>>>,
}

/// What an index is for, which decides the positions that it may name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Existing,
    /// Also any position past the end.
    Growing,
    /// Also the end.
    Between,
}

/// An operation on a list, its first operand. Positions are 0-d `I64`s that only `Locate` checks.
#[derive(Clone, Debug, PartialEq)]
pub enum ListOp {
    /// The number of slots.
    Length,
    /// The position that an index means.
    Locate(Access),
    /// The value at a position, which is zeros if absent. Unless the type is given, it must be there.
    Get(Option<Type>),
    /// Stores the third operand at a position, and grows the list if need be.
    Set,
    /// Removes the value at a position. If `is_emptied`, reading there is then an error.
    Clear { is_emptied: bool },
    /// Inserts a slot at a position.
    Open,
    /// Removes the slot at a position.
    Close,
    /// Grows the list to a length, which must not be less than it has.
    Extend,
    /// The sums of its values and those of a second list.
    Add,
    /// The same list, as a constant to every derivative.
    StopGradient,
}

impl Access {
    /// The most slots that a list can be given.
    pub const MOST_SLOTS: usize = 1 << 30;

    pub(crate) fn locate(self, operation: &'static str, index: i64, len: usize) -> Result<usize> {
        let position = if index < 0 { index + len as i64 } else { index };
        let (end, fix) = match self {
            Self::Existing => (len, "check `size` first"),
            Self::Between => (len + 1, "use `write` to leave a gap"),
            Self::Growing => (Self::MOST_SLOTS, "a TensorArray has at most 2^30 slots"),
        };
        if !(0..end as i64).contains(&position) {
            bail!(Index, operation, "index {index} is out of range for a TensorArray of size {len}"; "{fix}");
        }
        Ok(position as usize)
    }
}

impl List {
    pub(crate) fn of_len(len: usize) -> Self {
        Self { len, ..Self::default() }
    }

    #[expect(clippy::len_without_is_empty, reason = "a list may have slots and hold nothing")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The values that it holds, each with its position.
    pub fn written(&self) -> impl Iterator<Item = (usize, &Value)> {
        let slots = self.slots.iter();
        slots.filter_map(|(key, slot)| Some(((key - self.origin) as usize, slot.as_deref()?)))
    }

    pub(crate) fn is_absent(&self, position: i64) -> bool {
        !self.slots.contains_key(&(self.origin + position))
    }

    fn get(&self, operation: &'static str, position: i64, ty: Option<&Type>) -> Result<Value> {
        match (self.slots.get(&(self.origin + position)), ty) {
            (Some(Some(value)), Some(ty)) if !value.fits(ty) => {
                bail!(Shape, operation, "slot {position} holds {}, not {ty}", value.ty(); "give the elements one shape")
            }
            (Some(Some(value)), _) => Ok(Value::clone(value)),
            (Some(None), _) => bail!(
                Value, operation, "slot {position} was emptied by `take`";
                "use `read` for an element that is needed again"
            ),
            (None, Some(ty)) => ty.zero(),
            (None, None) => bail!(
                Value, operation, "slot {position} was never written, and its shape is not known";
                "write it first, or give an `element_shape`"
            ),
        }
    }

    /// Moves the slots from `position` on by `step`, or the earlier ones back if they are fewer.
    fn shift(&mut self, position: i64, step: i64) {
        let key = self.origin + position;
        let (keys, step) = if position < self.len as i64 / 2 {
            self.origin -= step;
            (i64::MIN..key, -step)
        } else {
            (key..i64::MAX, step)
        };
        let moved: Vec<_> =
            self.slots.range(keys).map(|(&key, slot)| (key, slot.clone())).collect();
        moved.iter().for_each(|(key, _)| _ = self.slots.remove(key));
        self.slots.extend(moved.into_iter().map(|(key, slot)| (key + step, slot)));
    }

    /// Adds two lists, in time proportional to the one with fewer values.
    fn add(self, other: Self) -> Result<Self> {
        let len = self.len.max(other.len);
        let is_larger = self.slots.len() >= other.slots.len();
        let (mut sums, terms) = if is_larger { (self, other) } else { (other, self) };
        for (key, term) in terms.slots {
            let key = key - terms.origin + sums.origin;
            let sum = match (sums.slots.remove(&key).flatten(), term) {
                (Some(a), Some(b)) => Some(Arc::new(add([a, b].map(Arc::unwrap_or_clone))?)),
                (a, b) => a.or(b),
            };
            sums.slots.insert(key, sum);
        }
        Ok(Self { len, ..sums })
    }
}

fn add(terms: [Value; 2]) -> Result<Value> {
    Ok(match terms {
        [Value::List(a), Value::List(b)] => Value::List(a.add(b)?),
        [a, b] => raw::binary(BinaryOp::Add, a.into_array().into(), b.into_array().into())?.into(),
    })
}

impl ListOp {
    pub(crate) fn result(&self, operation: &'static str) -> Result<Type> {
        Ok(match self {
            Self::Length | Self::Locate(_) => Type::Array(ArrayType::new(DType::I64, &[])),
            Self::Get(Some(ty)) => ty.clone(),
            Self::Get(None) => bail!(
                Trace, operation, "the TensorArray's elements have no one shape that is known here";
                "give it an `element_shape`"
            ),
            Self::Set
            | Self::Clear { .. }
            | Self::Open
            | Self::Close
            | Self::Extend
            | Self::Add
            | Self::StopGradient => Type::List,
        })
    }

    /// # Panics
    /// If an input is traced, or not of the kind that the operation takes.
    pub(crate) fn execute(
        &self,
        operation: &'static str,
        mut inputs: impl Iterator<Item = Value>,
    ) -> Result<Value> {
        let mut next = || inputs.next().expect("the operation has another input");
        let Value::List(mut list) = next() else { panic!("the first input is a list") };
        let mut position = || next().array().item::<i64>();
        let number = |value: usize| Array::from_slice(&[value as i64], &[]).map(Value::Array);
        match self {
            Self::Length => return number(list.len),
            Self::Locate(access) => {
                return number(access.locate(operation, position()?, list.len)?);
            }
            Self::Get(ty) => return list.get(operation, position()?, ty.as_ref()),
            Self::Add => return add([Value::List(list), next()]),
            Self::Set => {
                polyad_core::memory::check_growth(operation, list.slots.len())?;
                let position = position()?;
                list.slots.insert(list.origin + position, Some(Arc::new(next())));
                list.len = list.len.max(position as usize + 1);
            }
            Self::Clear { is_emptied: true } => {
                _ = list.slots.insert(list.origin + position()?, None)
            }
            Self::Clear { is_emptied: false } => {
                _ = list.slots.remove(&(list.origin + position()?))
            }
            Self::Open => {
                list.shift(position()?, 1);
                list.len += 1;
            }
            Self::Close => {
                let position = position()?;
                list.slots.remove(&(list.origin + position));
                list.shift(position, -1);
                // A cotangent may end before the position.
                list.len -= usize::from(position < list.len as i64);
            }
            Self::Extend => list.len = position()? as usize,
            Self::StopGradient => {}
        }
        Ok(Value::List(list))
    }
}
