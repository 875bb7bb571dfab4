//! The kinds of value that an entry can have.

use std::io;

use polyad_core::{Complex, Element};

use crate::text::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

pub(super) trait Field: Element + Value {
    /// As the banner spells it.
    const NAME: &str;

    fn read<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Self> {
        Self::parse(words.next()?)
    }

    fn spell(self, out: &mut Vec<u8>) -> io::Result<()> {
        self.write(out)
    }

    fn negated(self) -> Option<Self>;

    fn conjugate(self) -> Self {
        self
    }

    /// The value across the diagonal, if the type can hold it.
    fn mirrored(self, symmetry: Symmetry) -> Option<Self> {
        match symmetry {
            Symmetry::General | Symmetry::Symmetric => Some(self),
            Symmetry::Skew => self.negated(),
            Symmetry::Hermitian => Some(self.conjugate()),
        }
    }
}

impl Field for f64 {
    const NAME: &str = "real";

    fn negated(self) -> Option<Self> {
        Some(-self)
    }
}

impl Field for i64 {
    const NAME: &str = "integer";

    fn negated(self) -> Option<Self> {
        self.checked_neg()
    }
}

/// SciPy's addition to the format.
impl Field for u64 {
    const NAME: &str = "unsigned-integer";

    fn negated(self) -> Option<Self> {
        self.checked_neg()
    }
}

impl Field for Complex<f64> {
    const NAME: &str = "complex";

    fn read<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Self> {
        Some(Self::new(f64::read(words)?, f64::read(words)?))
    }

    fn spell(self, out: &mut Vec<u8>) -> io::Result<()> {
        self.re.write(out)?;
        out.push(b' ');
        self.im.write(out)
    }

    fn negated(self) -> Option<Self> {
        Some(-self)
    }

    fn conjugate(self) -> Self {
        self.conj()
    }
}
