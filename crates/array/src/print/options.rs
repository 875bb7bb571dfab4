//! How much of an array is printed, and how precisely.

use polyad_runtime::fork::Lock;

/// NumPy's print options.
///
/// ```
/// # use polyad::prelude::*;
/// let mut options = polyad::print_options();
/// (options.threshold, options.edge_items) = (5, 1);
/// assert_eq!(Array::arange(0, 9, 1, DType::I8)?.display(options).to_string(), "[0 ... 8]");
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrintOptions {
    /// The most digits after the point; `{:.3}` overrides it.
    pub precision: usize,
    /// Larger arrays are summarised.
    pub threshold: usize,
    /// How many items a summary shows at each end of an axis.
    pub edge_items: usize,
    /// The characters in a line.
    pub line_width: usize,
    /// Whether small values print as zero, instead of switching the array to scientific notation.
    pub suppress: bool,
    /// Whether every number has an exponent, as with `{:e}`. Integers are then printed as floats.
    pub scientific: bool,
    /// What stands before a number that is not negative.
    pub sign: Sign,
    /// How many digits floats get.
    #[doc(alias = "floatmode")]
    pub float_mode: FloatMode,
    /// The text for NaN.
    #[doc(alias = "nanstr")]
    pub nan_text: &'static str,
    /// The text for infinity.
    #[doc(alias = "infstr")]
    pub infinity_text: &'static str,
}

/// Which signs are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sign {
    /// Only the minus.
    Minus,
    /// The plus too.
    Plus,
    /// A space in place of the plus.
    Space,
}

/// How many digits a float gets after its point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FloatMode {
    /// The fewest that identify it, up to the precision.
    MaxPrecision,
    /// The same, but each gets as many as the one that needs the most.
    MaxPrecisionEqual,
    /// Always as many as the precision.
    Fixed,
    /// The fewest that identify it, whatever the precision.
    Unique,
}

const NUMPY_DEFAULTS: PrintOptions = PrintOptions {
    precision: 8,
    threshold: 1000,
    edge_items: 3,
    line_width: 75,
    suppress: false,
    scientific: false,
    sign: Sign::Minus,
    float_mode: FloatMode::MaxPrecision,
    nan_text: "nan",
    infinity_text: "inf",
};

static CURRENT: Lock<PrintOptions> = Lock::new(NUMPY_DEFAULTS);

impl Default for PrintOptions {
    fn default() -> Self {
        NUMPY_DEFAULTS
    }
}

/// The options that `{}` and `{:?}` use.
pub fn print_options() -> PrintOptions {
    *CURRENT.lock()
}

/// Sets the options that `{}` and `{:?}` use, for the whole process.
#[doc(alias = "set_printoptions")]
pub fn set_print_options(options: PrintOptions) {
    *CURRENT.lock() = options;
}
