//! What goes into a graph and what comes out.

use std::collections::HashMap;
use std::fmt;

use polyad_array::Array;
use polyad_core::{Result, bail};
use polyad_trace::{TensorArray, Tree, Visitor};

use crate::listing::listed;

/// One input or output of a [`Graph`](crate::Graph).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    /// An array.
    Array(Array),
    /// A list of arrays: ONNX's sequence, or TensorFlow's tensor list.
    Sequence(TensorArray),
    /// An optional value that is not there.
    Absent,
}

impl Value {
    /// What it is, for a message.
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Array(_) => "an array",
            Self::Sequence(_) => "a sequence",
            Self::Absent => "absent",
        }
    }

    pub(crate) fn into_array(self) -> Result<Array> {
        let Self::Array(array) = self else {
            bail!(DType, "run", "an array is needed, but the value is {}", self.noun());
        };
        Ok(array)
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl From<&Array> for Value {
    fn from(array: &Array) -> Self {
        Self::Array(array.clone())
    }
}

impl From<TensorArray> for Value {
    fn from(sequence: TensorArray) -> Self {
        Self::Sequence(sequence)
    }
}

impl From<&Value> for Value {
    fn from(value: &Value) -> Self {
        value.clone()
    }
}

impl Tree for Value {
    fn visit(&mut self, visitor: &mut Visitor) {
        match self {
            Self::Array(array) => array.visit(visitor),
            Self::Sequence(sequence) => sequence.visit(visitor),
            Self::Absent => visitor.note('-'),
        }
    }
}

/// Each element of a sequence, whose size must not be traced.
pub fn elements(sequence: &TensorArray) -> Result<Vec<Array>> {
    (0..sequence.size()?.item::<i64>()?).map(|index| sequence.read(index)).collect()
}

/// [`Value`]s by name, in the order in which they were inserted. It is a [`Tree`], so a function of
/// one can be differentiated.
///
/// ```
/// # use polyad::{graph::Values, prelude::*};
/// let mut values = Values::from([("x", array![1, 2])]);
/// values.insert("y", array![3]);
/// assert_eq!(values.array("y")?, &array![3]);
/// assert!(values.array("z").is_err());
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Values {
    entries: Vec<(String, Value)>,
    positions: HashMap<String, usize>,
}

impl Values {
    /// An empty collection.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a value, or replaces and returns the one that has its name.
    pub fn insert(&mut self, name: impl Into<String>, value: impl Into<Value>) -> Option<Value> {
        let name = name.into();
        match self.positions.get(&name) {
            Some(&position) => Some(std::mem::replace(&mut self.entries[position].1, value.into())),
            None => {
                self.positions.insert(name.clone(), self.entries.len());
                self.entries.push((name, value.into()));
                None
            }
        }
    }

    /// The value of this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.positions.get(name).map(|&position| &self.entries[position].1)
    }

    /// The array of this name.
    ///
    /// # Errors
    /// If there is no such value, or it is not an array.
    pub fn array(&self, name: &str) -> Result<&Array> {
        match self.get(name) {
            Some(Value::Array(array)) => Ok(array),
            Some(other) => bail!(DType, "array", "{name:?} is {}", other.noun(); "use `get`"),
            None => bail!(
                Value, "array", "there is no {name:?}";
                "choose from {}", listed(self.iter().map(|(name, _)| name))
            ),
        }
    }

    /// Each name and its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.entries.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

impl<N: Into<String>, V: Into<Value>> Extend<(N, V)> for Values {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, entries: I) {
        for (name, value) in entries {
            self.insert(name, value);
        }
    }
}

impl<N: Into<String>, V: Into<Value>> FromIterator<(N, V)> for Values {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(entries: I) -> Self {
        let mut values = Self::new();
        values.extend(entries);
        values
    }
}

impl<N: Into<String>, V: Into<Value>, const COUNT: usize> From<[(N, V); COUNT]> for Values {
    fn from(entries: [(N, V); COUNT]) -> Self {
        Self::from_iter(entries)
    }
}

impl From<&Values> for Values {
    fn from(values: &Values) -> Self {
        values.clone()
    }
}

impl IntoIterator for Values {
    type Item = (String, Value);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

impl Tree for Values {
    fn visit(&mut self, visitor: &mut Visitor) {
        visitor.note('{');
        for (name, value) in &mut self.entries {
            visitor.note(format_args!("{name:?}:"));
            visitor.field(name, value);
        }
        visitor.note('}');
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
