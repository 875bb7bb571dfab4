//! Cotangents, and their sums.

use polyad_array::{Array, Size, raw};
use polyad_core::primitive::{ArrayType, BinaryOp};
use polyad_core::{DType, Result};

use crate::ir::{ListOp, Op, Type, Value};
use crate::stack::bind_one;
use crate::traced::Slot;

/// The condition under which a cotangent exists.
///
/// Eager code never applies a rule to a value that nothing used. A program runs the same steps
/// whether or not a branch or an iteration uses the value, and a zero cotangent times an infinite
/// slope is NaN. So a program tracks presence, and zeroes what a rule gives for an absent one.
#[derive(Clone)]
pub(super) enum Presence {
    Never,
    /// If this traced 0-d boolean is true.
    When(Array),
    Always,
}

impl Presence {
    pub(super) fn of(flag: Array) -> Result<Self> {
        Ok(match flag.is_traced() {
            true => Self::When(flag),
            false if flag.item()? => Self::Always,
            false => Self::Never,
        })
    }

    pub(super) fn is_certain(&self) -> bool {
        matches!(self, Self::Always)
    }

    pub(super) fn flag(&self) -> Value {
        match self {
            Self::When(flag) => flag.clone().into(),
            known => Array::scalar(known.is_certain()).into(),
        }
    }

    pub(super) fn or(self, other: &Self) -> Result<Self> {
        Ok(match (self, other) {
            (Self::When(a), Self::When(b)) => Self::When(a.logical_or(b)?),
            (Self::Never, _) | (_, Self::Always) => other.clone(),
            (own, _) => own,
        })
    }
}

/// A cotangent that may be absent. Its value is then zero.
#[derive(Clone)]
pub(super) struct Cotangent {
    pub value: Value,
    pub presence: Presence,
}

impl From<Value> for Cotangent {
    fn from(value: Value) -> Self {
        Self { value, presence: Presence::Always }
    }
}

impl Cotangent {
    /// One that is never present, of an array type with these `sizes`.
    pub(super) fn absent(ty: &Type, sizes: &[Size]) -> Result<Self> {
        let value = Array::zeros(&[], ty.array().dtype)?.broadcast_to_sizes(sizes)?.into();
        Ok(Self { value, presence: Presence::Never })
    }

    /// `cotangent`, or else one that is never present, as a value of type `ty`.
    pub(super) fn or_absent(cotangent: Option<Self>, ty: &Type) -> Result<Self> {
        Ok(match (cotangent, ty) {
            (None, _) => Self { value: ty.zero()?, presence: Presence::Never },
            (Some(Self { value: Value::Array(x), presence }), Type::Array(ty))
                if x.dtype() != ty.dtype =>
            {
                Self { value: x.astype(ty.dtype)?.into(), presence }
            }
            (Some(cotangent), _) => cotangent,
        })
    }
}

/// The type in which cotangents of type `ty` are added up. A sum of 16-bit floats would stall.
pub(super) fn summed_as(ty: &Type) -> Type {
    match ty {
        Type::Array(ArrayType { dtype, shape }) => Type::Array(ArrayType::new(wide(*dtype), shape)),
        Type::List => Type::List,
    }
}

pub(super) fn wide(dtype: DType) -> DType {
    if matches!(dtype, DType::F16 | DType::BF16) { DType::F32 } else { dtype }
}

/// Each slot's cotangent so far, which may be [wider](summed_as) than the slot's value.
pub(super) struct Sums(Vec<Option<Cotangent>>);

impl Sums {
    pub(super) fn new(slots: usize) -> Self {
        Self(vec![None; slots])
    }

    pub(super) fn remove(&mut self, slot: Slot) -> Option<Cotangent> {
        self.0[slot].take()
    }

    pub(super) fn add(&mut self, slot: Slot, term: Cotangent) -> Result<()> {
        if let Presence::Never = term.presence {
            return Ok(());
        }
        let Some(Cotangent { value: sum, presence }) = self.remove(slot) else {
            self.0[slot] = Some(term);
            return Ok(());
        };
        let value = match (sum, term.value) {
            (Value::Array(mut sum), Value::Array(term)) => {
                if wide(sum.dtype()) != sum.dtype() {
                    sum = sum.astype(DType::F32)?;
                }
                raw::binary(BinaryOp::Add, sum.into(), term.into())?.into()
            }
            (sum, term) => bind_one("grad", Op::List(ListOp::Add), vec![sum, term])?,
        };
        self.0[slot] = Some(Cotangent { value, presence: presence.or(&term.presence)? });
        Ok(())
    }
}
