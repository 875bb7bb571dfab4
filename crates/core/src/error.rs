//! The one error type.

use std::any::Any;
use std::fmt::{self, Display};
use std::sync::Arc;

use polyad_runtime::OutOfMemory;
use polyad_runtime::memory::SmallBox;

/// The result of any polyad function that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in a form that a program can match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes that do not fit together, or a shape that no array can have.
    Shape,
    /// An axis that the array does not have.
    Axis,
    /// An index outside its axis, or indices that do not fit the array.
    Index,
    /// A dtype that the operation does not take.
    DType,
    /// An argument with the right type and an unusable value.
    Value,
    /// A number that does not fit in the dtype that it must take.
    Overflow,
    /// Memory that the system or the memory limit refused.
    Memory,
    /// A write to memory that may only be read.
    ReadOnly,
    /// A matrix that is singular, not positive definite or otherwise unfit for a factorisation.
    LinAlg,
    /// A file whose contents are not what its format requires.
    Format,
    /// Something that a traced function cannot do, such as branching on a value under `jit`.
    Trace,
    /// A device that is missing or has failed, or that lacks a library.
    Device,
    /// A failure of the caller's own, from [`Error::other`].
    Other,
    /// A failure to read or write; [`Error::downcast_ref`] gives the `io::Error`.
    Io,
}

/// A failure that names the operation, the values and, where there is one, the fix.
///
/// ```
/// # use polyad::{ErrorKind, prelude::*};
/// let error = array![[1, 2]].matmul(&array![[1, 2]]).unwrap_err();
/// assert_eq!((error.kind(), error.operation()), (ErrorKind::Shape, "matmul"));
/// assert!(error.to_string().contains("2 columns but 1 rows"));
/// ```
pub struct Error(SmallBox<Details>);

struct Details {
    kind: ErrorKind,
    operation: &'static str,
    what: String,
    fix: Option<String>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
    site: Option<Site>,
}

/// A front end's record of where in the user's source an operation is.
pub type Site = Arc<dyn Any + Send + Sync>;

impl Error {
    /// An error that prints as `operation: what`.
    #[cold]
    pub fn new(kind: ErrorKind, operation: &'static str, what: impl Into<String>) -> Self {
        Self(SmallBox::new(Details {
            kind,
            operation,
            what: what.into(),
            fix: None,
            source: None,
            site: None,
        }))
    }

    /// Wraps any other error, so that a function given to `grad`, `jit` or a loop can fail with
    /// it. [`downcast_ref`](Self::downcast_ref) gives it back.
    #[cold]
    pub fn other(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::caused_by(ErrorKind::Other, "function", source.into())
    }

    fn caused_by(
        kind: ErrorKind,
        operation: &'static str,
        source: Box<dyn std::error::Error + Send + Sync>,
    ) -> Self {
        let mut error = Self::new(kind, operation, source.to_string());
        error.0.source = Some(source);
        error
    }

    /// Adds what the caller can do about it.
    #[cold]
    #[must_use]
    pub fn with_fix(mut self, fix: impl Into<String>) -> Self {
        self.0.fix = Some(fix.into());
        self
    }

    /// Names `operation` in place of the inner step that failed.
    #[cold]
    #[must_use]
    pub fn during(mut self, operation: &'static str) -> Self {
        self.0.operation = operation;
        self
    }

    /// Gives a wrapped error the kind that it stands for.
    #[doc(hidden)]
    #[cold]
    #[must_use]
    pub fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Says where the operation that failed is, unless that is known already.
    #[doc(hidden)]
    #[cold]
    #[must_use]
    pub fn at(mut self, site: &Option<Site>) -> Self {
        self.0.site = self.0.site.take().or_else(|| site.clone());
        self
    }

    /// What [`at`](Self::at) said.
    #[doc(hidden)]
    pub fn site(&self) -> Option<&Site> {
        self.0.site.as_ref()
    }

    /// Says which file or item the error is about.
    #[cold]
    #[must_use]
    pub fn about(mut self, subject: impl Display) -> Self {
        self.0.what = format!("{subject}: {}", self.0.what);
        self
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The error that this one wraps, if it is an `E`.
    ///
    /// ```
    /// # use std::io;
    /// let error = polyad::load("no such file.npy").unwrap_err();
    /// assert_eq!(error.downcast_ref().map(io::Error::kind), Some(io::ErrorKind::NotFound));
    /// ```
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.source.as_deref()?.downcast_ref()
    }

    /// The name of the operation that failed.
    pub fn operation(&self) -> &str {
        self.0.operation
    }
}

impl From<std::io::Error> for Error {
    fn from(source: std::io::Error) -> Self {
        Self::caused_by(ErrorKind::Io, "io", source.into())
    }
}

#[doc(hidden)]
impl From<OutOfMemory> for Error {
    #[cold]
    fn from(refusal: OutOfMemory) -> Self {
        Self::new(ErrorKind::Memory, "allocate", refusal.to_string()).with_fix(refusal.fix())
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.0.operation, self.0.what)?;
        self.0.fix.iter().try_for_each(|fix| write!(f, "; {fix}"))
    }
}

/// The same as `Display`, because `main` and `unwrap` show this form to people.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    /// A wrapped error is in the message already, so the chain goes on with its source.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref()?.source()
    }
}

/// Builds an [`Error`]: `error!(Kind, operation, "what {went} wrong"; "the {fix}")`.
#[macro_export]
macro_rules! error {
    ($kind:ident, $operation:expr, $what:literal $(, $value:expr)* $(; $($fix:tt)+)?) => {
        $crate::Error::new($crate::ErrorKind::$kind, $operation, format!($what $(, $value)*))
            $(.with_fix(format!($($fix)+)))?
    };
}

/// Returns early with an [`error!`].
#[macro_export]
macro_rules! bail {
    ($($arguments:tt)+) => {
        return Err($crate::error!($($arguments)+).into())
    };
}

/// Prints a shape or a list of axes as Python prints a tuple.
pub struct Tuple<'a, T>(pub &'a [T]);

impl<T: Display> Display for Tuple<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<_> = self.0.iter().map(T::to_string).collect();
        write!(f, "({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
    }
}
