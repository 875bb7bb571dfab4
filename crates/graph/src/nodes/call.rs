//! An operator's view of its node: the inputs and the attributes, each checked as it is read.

use polyad_array::Array;
use polyad_core::{DType, Error, Result, Tuple, bail, error, resolve_axis};
use polyad_trace::TensorArray;

use super::{Attribute, Body, ModelNode, ValueScope};
use crate::Value;

/// The greatest stride, margin or count, so that no product of two overflows.
const LONGEST: i64 = i32::MAX as i64;

/// The most numbers in a list that is read from an input. No real shape, list of axes or split
/// comes near it, but a broadcast input could be far longer.
pub(crate) const MOST_LISTED: usize = 1 << 24;

pub(crate) struct Call<'a> {
    pub node: &'a ModelNode,
    pub inputs: Vec<Value>,
    pub scope: &'a ValueScope<'a>,
}

/// The elements, which decide a shape and so must not be traced.
pub(crate) fn integers(array: &Array) -> Result<Vec<i64>> {
    if array.size() > MOST_LISTED {
        bail!(Shape, "run", "{} numbers are too many for a shape or a list", array.size());
    }
    array.astype(DType::I64)?.to_vec()
}

fn length(what: impl std::fmt::Display, value: i64) -> Result<usize> {
    if !(0..=LONGEST).contains(&value) {
        bail!(Value, "run", "{what} is {value}, not from 0 to 2^31 - 1");
    }
    Ok(value as usize)
}

/// The inputs.
impl Call<'_> {
    pub(crate) fn value(&self, at: usize) -> &Value {
        self.inputs.get(at).unwrap_or(&Value::Absent)
    }

    fn misfit(&self, at: usize, needed: &str) -> Error {
        error!(DType, "run", "input {at} must be {needed}, but it is {}", self.value(at).noun())
    }

    pub(crate) fn optional(&self, at: usize) -> Result<Option<&Array>> {
        if let Value::Absent = self.value(at) { Ok(None) } else { self.array(at).map(Some) }
    }

    pub(crate) fn array(&self, at: usize) -> Result<&Array> {
        let Value::Array(array) = self.value(at) else { return Err(self.misfit(at, "an array")) };
        Ok(array)
    }

    /// An input, and its shape of exactly `RANK` axes.
    pub(crate) fn ranked<const RANK: usize>(&self, at: usize) -> Result<(&Array, [usize; RANK])> {
        let array = self.array(at)?;
        let Ok(shape) = array.shape().try_into() else {
            bail!(
                Shape,
                "run",
                "input {at} must have {RANK} axes, not shape {}",
                Tuple(array.shape())
            );
        };
        Ok((array, shape))
    }

    /// An input that has one element, as a 0-d array.
    pub(crate) fn scalar(&self, at: usize) -> Result<Array> {
        self.array(at)?.reshape(&[0_usize; 0])
    }

    /// The inputs from `first` on.
    pub(crate) fn arrays(&self, first: usize) -> Result<Vec<Array>> {
        (first..self.inputs.len()).map(|at| self.array(at).cloned()).collect()
    }

    pub(crate) fn list(&self, at: usize) -> Result<&TensorArray> {
        let Value::Sequence(list) = self.value(at) else {
            return Err(self.misfit(at, "a sequence"));
        };
        Ok(list)
    }

    pub(crate) fn numbers(&self, at: usize) -> Result<Vec<i64>> {
        integers(self.array(at)?)
    }

    pub(crate) fn number(&self, at: usize) -> Result<i64> {
        self.scalar(at)?.astype(DType::I64)?.item()
    }

    pub(crate) fn number_or(&self, at: usize, default: i64) -> Result<i64> {
        self.optional(at)?.map_or(Ok(default), |_| self.number(at))
    }

    pub(crate) fn count(&self, at: usize) -> Result<usize> {
        length(format_args!("input {at}"), self.number(at)?)
    }

    pub(crate) fn counts(&self, at: usize) -> Result<Vec<usize>> {
        self.numbers(at)?.into_iter().map(|len| length("a length", len)).collect()
    }

    /// The integers in input `at`, or in the attribute `name` that held them in older versions.
    pub(crate) fn numbers_or_attribute(&self, at: usize, name: &str) -> Result<Option<Vec<i64>>> {
        match (self.optional(at)?, self.ints(name)?) {
            (Some(_), Some(_)) => {
                bail!(Format, "run", "`{name}` is both an input and an attribute")
            }
            (Some(_), None) => self.numbers(at).map(Some),
            (None, attribute) => Ok(attribute.map(Into::into)),
        }
    }

    /// Whether the node names this output.
    pub(crate) fn wants(&self, output: usize) -> bool {
        self.node.outputs.get(output).is_some_and(|name| !name.is_empty())
    }
}

/// The attributes.
impl<'a> Call<'a> {
    pub(crate) fn attribute(&self, name: &str) -> Option<&'a Attribute> {
        self.scope.attribute(self.node, name)
    }

    /// The attribute `name`, converted by `read`. If `read` refuses it, the error says that it must
    /// be `kind`.
    fn read<T>(
        &self,
        name: &str,
        kind: &str,
        read: impl FnOnce(&'a Attribute) -> Option<T>,
    ) -> Result<Option<T>> {
        let misfit = || error!(Format, "run", "the attribute `{name}` must be {kind}");
        self.attribute(name).map(|attribute| read(attribute).ok_or_else(misfit)).transpose()
    }

    pub(crate) fn required<T>(&self, name: &str, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| error!(Format, "run", "`{name}` is missing"))
    }

    pub(crate) fn optional_int(&self, name: &str) -> Result<Option<i64>> {
        self.read(name, "an integer", |x| if let Attribute::Int(x) = x { Some(*x) } else { None })
    }

    pub(crate) fn int(&self, name: &str, default: impl Into<Option<i64>>) -> Result<i64> {
        self.required(name, self.optional_int(name)?.or(default.into()))
    }

    pub(crate) fn flag(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.int(name, i64::from(default))? != 0)
    }

    /// A count of one or more.
    pub(crate) fn positive(&self, name: &str, default: impl Into<Option<i64>>) -> Result<usize> {
        match length(format_args!("`{name}`"), self.int(name, default)?)? {
            0 => bail!(Value, "run", "`{name}` is 0"),
            count => Ok(count),
        }
    }

    /// The attribute `axis`, among `rank` axes.
    pub(crate) fn axis(&self, default: impl Into<Option<i64>>, rank: usize) -> Result<usize> {
        resolve_axis("run", self.int("axis", default)? as isize, rank)
    }

    pub(crate) fn float(&self, name: &str, default: f64) -> Result<f64> {
        let read =
            |x: &Attribute| if let Attribute::Float(x) = x { Some(f64::from(*x)) } else { None };
        Ok(self.read(name, "a float", read)?.unwrap_or(default))
    }

    pub(crate) fn ints(&self, name: &str) -> Result<Option<&'a [i64]>> {
        self.read(
            name,
            "integers",
            |x| if let Attribute::Ints(x) = x { Some(&x[..]) } else { None },
        )
    }

    /// An attribute of `count` lengths. If it is missing, each is `default`.
    pub(crate) fn lengths(
        &self,
        name: &str,
        count: usize,
        default: Option<usize>,
    ) -> Result<Vec<usize>> {
        let Some(values) = self.ints(name)?.filter(|values| !values.is_empty()) else {
            return Ok(vec![self.required(name, default)?; count]);
        };
        if values.len() != count {
            bail!(Shape, "run", "`{name}` is {}, but it must have {count} numbers", Tuple(values));
        }
        values.iter().map(|&value| length(format_args!("one of `{name}`"), value)).collect()
    }

    pub(crate) fn floats(&self, name: &str) -> Result<&'a [f32]> {
        let read =
            |x: &'a Attribute| if let Attribute::Floats(x) = x { Some(&x[..]) } else { None };
        Ok(self.read(name, "floats", read)?.unwrap_or_default())
    }

    pub(crate) fn text(&self, name: &str) -> Result<Option<&'a str>> {
        self.read(name, "text", |x| if let Attribute::Text(x) = x { Some(&x[..]) } else { None })
    }

    pub(crate) fn texts(&self, name: &str) -> Result<Option<&'a [String]>> {
        self.read(name, "texts", |x| if let Attribute::Texts(x) = x { Some(&x[..]) } else { None })
    }

    /// One of the `choices`, by default the first.
    pub(crate) fn choice(&self, name: &str, choices: &[&'a str]) -> Result<&'a str> {
        let chosen = self.text(name)?.unwrap_or(choices[0]);
        if !choices.contains(&chosen) {
            bail!(Format, "run", "`{name}` is {chosen:?}"; "polyad supports {}", choices.join(", "));
        }
        Ok(chosen)
    }

    pub(crate) fn tensor(&self, name: &str) -> Result<Option<&'a Array>> {
        self.read(name, "a tensor", |x| if let Attribute::Array(x) = x { Some(x) } else { None })
    }

    pub(crate) fn body(&self, name: &str) -> Result<&'a Body> {
        let read = |x: &'a Attribute| if let Attribute::Body(x) = x { Some(&**x) } else { None };
        self.required(name, self.read(name, "a graph", read)?)
    }
}
