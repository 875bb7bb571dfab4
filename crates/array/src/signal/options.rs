//! The options of a convolution.

use std::str::FromStr;

use polyad_core::{Error, Result, bail};

/// How much of a convolution is kept, along each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Every shift at which the arrays overlap: one less than the sum of their lengths.
    #[default]
    Full,
    /// The middle of that, as long as the first array.
    Same,
    /// The shifts at which one array lies wholly within the other.
    Valid,
}

/// How a convolution is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Whichever method should be faster. The direct method is always used if transforms would
    /// spread a NaN or an infinity, overflow, or round an integer.
    #[default]
    Auto,
    /// As sums of products, each with an error in proportion to its own terms.
    Direct,
    /// Through Fourier transforms. Every element has an error in proportion to the whole result,
    /// and one NaN or infinity spoils them all. Integers are exact, or else refused.
    Fft,
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "full" => Self::Full,
            "same" => Self::Same,
            "valid" => Self::Valid,
            _ => bail!(Value, "convolve", "there is no mode {name:?}"; "use full, same or valid"),
        })
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "auto" => Self::Auto,
            "direct" => Self::Direct,
            "fft" => Self::Fft,
            _ => bail!(Value, "convolve", "there is no method {name:?}"; "use auto, direct or fft"),
        })
    }
}

/// A [`Mode`] with its options. A mode alone converts to one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Filtering {
    pub(super) mode: Mode,
    pub(super) method: Method,
}

impl Filtering {
    /// Keeps as much as `mode` says.
    pub fn new(mode: Mode) -> Self {
        Self { mode, method: Method::Auto }
    }

    /// Sets the method.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }
}

impl From<Mode> for Filtering {
    fn from(mode: Mode) -> Self {
        Self::new(mode)
    }
}
