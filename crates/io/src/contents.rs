//! What a file holds: one array or named ones, each dense or sparse.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use polyad_array::Array;
use polyad_core::{DType, Error, ErrorKind, Result, bail, error};
use polyad_sparse::SparseArray;

use crate::Format;
use crate::npy::Labels;

/// An array that is either dense or sparse.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AnyArray {
    /// It stores every element.
    Dense(Array),
    /// It stores only some elements.
    Sparse(SparseArray),
}

impl AnyArray {
    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        match self {
            Self::Dense(array) => array.dtype(),
            Self::Sparse(array) => array.dtype(),
        }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        match self {
            Self::Dense(array) => array.shape(),
            Self::Sparse(array) => array.shape(),
        }
    }

    /// Every element. If it is dense already, this is a clone.
    pub fn to_dense(&self) -> Result<Array> {
        match self {
            Self::Dense(array) => Ok(array.clone()),
            Self::Sparse(array) => array.to_dense(),
        }
    }
}

/// Arrays by name, in the order in which they were added or stored.
///
/// ```
/// # use polyad::{files::NamedArrays, prelude::*};
/// let layer = NamedArrays::from_iter([("weight", array![[1, 2]]), ("bias", array![3])]);
/// assert_eq!(layer.dense("bias")?, &array![3]);
/// assert!(layer.iter().map(|(name, _)| name).eq(["weight", "bias"]));
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct NamedArrays {
    arrays: IndexMap<String, AnyArray>,
    /// A name that occurred twice when this was collected from an iterator. Saving is then refused,
    /// since it would silently lose the first array.
    repeated: Option<String>,
    pub(crate) unread: IndexMap<String, Unread>,
}

/// A member of an archive that polyad cannot load as an array.
#[derive(Clone, Debug)]
pub struct Unread {
    /// Its position among all the members.
    pub position: usize,
    /// Its elements, if NumPy can hold them as they are.
    pub labels: Option<Labels>,
    kind: ErrorKind,
    cause: String,
}

impl Unread {
    /// Why it cannot be loaded as an array.
    pub fn error(&self) -> Error {
        Error::new(self.kind, "load", &self.cause)
    }
}

impl NamedArrays {
    /// No arrays.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an array, or replaces and returns the one of that name.
    pub fn insert(
        &mut self,
        name: impl Into<String>,
        array: impl Into<AnyArray>,
    ) -> Option<AnyArray> {
        let name = name.into();
        self.unread.shift_remove(&name);
        self.arrays.insert(name, array.into())
    }

    /// The array of that name.
    pub fn get(&self, name: &str) -> Option<&AnyArray> {
        self.arrays.get(name)
    }

    /// The array of that name, dense or sparse. If there is none, the error lists the names.
    pub fn either(&self, name: &str) -> Result<&AnyArray> {
        self.get(name).ok_or_else(|| match self.unread.get(name) {
            Some(unread) => unread.error().during("either"),
            None => {
                error!(Index, "either", "no array is named {name:?}"; "the names are {}", self.listed())
            }
        })
    }

    /// The array of that name, which must be dense.
    pub fn dense(&self, name: &str) -> Result<&Array> {
        match self.either(name).map_err(|error| error.during("dense"))? {
            AnyArray::Dense(array) => Ok(array),
            AnyArray::Sparse(_) => bail!(Value, "dense", "{name:?} is sparse"; "use `sparse`"),
        }
    }

    /// The array of that name, which must be sparse.
    pub fn sparse(&self, name: &str) -> Result<&SparseArray> {
        match self.either(name).map_err(|error| error.during("sparse"))? {
            AnyArray::Sparse(array) => Ok(array),
            AnyArray::Dense(_) => bail!(Value, "sparse", "{name:?} is dense"; "use `dense`"),
        }
    }

    /// Each name with its array.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &AnyArray)> + Clone {
        self.arrays.iter().map(|(name, array)| (name.as_str(), array))
    }

    /// The names of an `.npz` file's members that polyad has no dtype for, such as strings.
    ///
    /// Asking for such a member is an error that says what it holds. Saving these arrays as they
    /// are is an error too, since the member would be lost; to save the others, collect them from
    /// [`iter`](Self::iter).
    pub fn unread(&self) -> Vec<&str> {
        self.unread.keys().map(String::as_str).collect()
    }

    /// The number of arrays.
    pub fn len(&self) -> usize {
        self.arrays.len()
    }

    /// Whether there are no arrays.
    pub fn is_empty(&self) -> bool {
        self.arrays.is_empty()
    }

    /// Adds an array from a file. A repeated name is an error, since the second array would hide
    /// the first.
    pub(crate) fn add(&mut self, name: String, array: impl Into<AnyArray>) -> Result<()> {
        self.check_unused(&name)?;
        self.insert(name, array);
        Ok(())
    }

    pub(crate) fn add_unread(
        &mut self,
        name: &str,
        why: &Error,
        labels: Option<Labels>,
    ) -> Result<()> {
        self.check_unused(name)?;
        let (position, cause) = (self.len() + self.unread.len(), without_operation(why));
        self.unread.insert(name.into(), Unread { position, labels, kind: why.kind(), cause });
        Ok(())
    }

    fn check_unused(&self, name: &str) -> Result<()> {
        if self.arrays.contains_key(name) || self.unread.contains_key(name) {
            bail!(Format, "load", "two arrays are named {name:?}"; "save them under different names");
        }
        Ok(())
    }

    /// Fails if any member was not read. It is for callers that take the arrays to be all that the
    /// file held.
    pub(crate) fn check_all_read(&self) -> Result<()> {
        self.unread.first().map_or(Ok(()), |(_, unread)| Err(unread.error()))
    }

    pub(crate) fn check_distinct(&self) -> Result<()> {
        let Some(name) = &self.repeated else { return Ok(()) };
        bail!(Value, "save", "two arrays are named {name:?}"; "give each its own name")
    }

    /// The first few names, for a message.
    fn listed(&self) -> String {
        const MOST_LISTED: usize = 8;
        let names = Vec::from_iter(self.arrays.keys().take(MOST_LISTED));
        match self.len() - names.len() {
            0 => format!("{names:?}"),
            others => format!("{names:?} and {others} more"),
        }
    }
}

/// NumPy's name for an array that has only a position.
pub(crate) fn positional_name(position: usize) -> String {
    format!("arr_{position}")
}

/// Says which of several arrays an error is about.
pub(crate) fn about_array(name: &str) -> impl Fn(Error) -> Error {
    move |error| error.about(format_args!("array {name:?}"))
}

/// If two arrays have the same name, the last one stays, and saving the result is an error.
impl<S: Into<String>, A: Into<AnyArray>> FromIterator<(S, A)> for NamedArrays {
    fn from_iter<I: IntoIterator<Item = (S, A)>>(arrays: I) -> Self {
        let mut named = Self::new();
        for (name, array) in arrays {
            let name = name.into();
            if named.insert(&name, array).is_some() {
                named.repeated = Some(name);
            }
        }
        named
    }
}

impl IntoIterator for NamedArrays {
    type Item = (String, AnyArray);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from_iter(self.arrays).into_iter()
    }
}

/// All that a file holds.
///
/// It is made from a dense or sparse array, from [`NamedArrays`], from a `BTreeMap`, or from a list of
/// names with their arrays, such as `[("x", &x), ("y", &y)]`. No elements are copied.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Contents {
    /// One array with no name.
    One(AnyArray),
    /// Any number of arrays. Those that were stored without names are `arr_0`, `arr_1` and so on.
    Named(NamedArrays),
}

impl Contents {
    /// The only array, with a name or without.
    ///
    /// # Errors
    /// If there is not exactly one array.
    pub fn into_one(self) -> Result<AnyArray> {
        match self {
            Self::One(array) => Ok(array),
            Self::Named(arrays) if arrays.len() == 1 => {
                arrays.check_all_read().map_err(|error| error.during("into_one"))?;
                Ok(arrays.arrays[0].clone())
            }
            Self::Named(arrays) => bail!(
                Value, "into_one", "there are {} arrays, not one: {}", arrays.len(), arrays.listed();
                "choose one by its name"
            ),
        }
    }

    /// The arrays by name; one with no name is `arr_0`.
    pub fn into_named(self) -> NamedArrays {
        match self {
            Self::One(array) => NamedArrays::from_iter([(positional_name(0), array)]),
            Self::Named(arrays) => arrays,
        }
    }
}

macro_rules! conversions {
    ($($array:ty: |$x:ident| $any:expr;)*) => {$(
        impl From<$array> for AnyArray {
            fn from($x: $array) -> Self {
                $any
            }
        }

        impl From<$array> for Contents {
            fn from(array: $array) -> Self {
                Self::One(array.into())
            }
        }
    )*};
}
conversions! {
    Array: |array| Self::Dense(array);
    &Array: |array| Self::Dense(array.clone());
    SparseArray: |array| Self::Sparse(array);
    &SparseArray: |array| Self::Sparse(array.clone());
    &AnyArray: |array| array.clone();
}

impl From<AnyArray> for Contents {
    fn from(array: AnyArray) -> Self {
        Self::One(array)
    }
}

impl From<NamedArrays> for Contents {
    fn from(arrays: NamedArrays) -> Self {
        Self::Named(arrays)
    }
}

impl From<&NamedArrays> for Contents {
    fn from(arrays: &NamedArrays) -> Self {
        Self::Named(arrays.clone())
    }
}

impl<S: Into<String>, A: Into<AnyArray>, const N: usize> From<[(S, A); N]> for Contents {
    fn from(arrays: [(S, A); N]) -> Self {
        Self::Named(arrays.into_iter().collect())
    }
}

impl<S: Into<String>, A: Into<AnyArray>> From<Vec<(S, A)>> for Contents {
    fn from(arrays: Vec<(S, A)>) -> Self {
        Self::Named(arrays.into_iter().collect())
    }
}

impl<S: AsRef<str>, A: Clone + Into<AnyArray>> From<&BTreeMap<S, A>> for Contents {
    fn from(arrays: &BTreeMap<S, A>) -> Self {
        Self::Named(arrays.iter().map(|(name, array)| (name.as_ref(), array.clone())).collect())
    }
}

pub(crate) fn without_operation(error: &Error) -> String {
    error.to_string().split_off(error.operation().len() + ": ".len())
}

pub(crate) fn dense(format: Format, array: &AnyArray) -> Result<Array> {
    match array {
        AnyArray::Dense(array) => Ok(array.clone()),
        AnyArray::Sparse(_) => bail!(
            Value, "save", "a sparse array cannot be stored as {format} here";
            "make it dense, save it alone as npz or mtx, or save it among others as mxnet"
        ),
    }
}

pub(crate) fn all_dense(format: Format, arrays: &NamedArrays) -> Result<Vec<(String, Array)>> {
    let checked = |(name, array): (&str, _)| {
        Ok((name.to_owned(), dense(format, array).map_err(about_array(name))?))
    };
    arrays.iter().map(checked).collect()
}
