//! The text of a kernel, together with the arguments for one launch.

use std::ffi::CStr;
use std::fmt::{self, Display, Write};

use polyad_core::DType;

/// The threads in every block.
pub(crate) const BLOCK: usize = 256;
/// The bytes in the largest state of any reducer.
pub(crate) const LARGEST_STATE: usize = 48;
pub(crate) const ENTRY: &CStr = c"polyad";

/// Templates cost next to nothing until they are used, so every kernel has them all.
const LIBRARY: &[&str] = &[
    include_str!("kernels/types.cuh"),
    include_str!("kernels/grid.cuh"),
    include_str!("kernels/arithmetic.cuh"),
    include_str!("kernels/real.cuh"),
    include_str!("kernels/complex.cuh"),
    include_str!("kernels/reducers.cuh"),
    include_str!("kernels/writes.cuh"),
    include_str!("kernels/scan.cuh"),
    include_str!("kernels/sort.cuh"),
    include_str!("kernels/window.cuh"),
    include_str!("kernels/sparse.cuh"),
];

/// The 4 KiB of parameters that every GPU takes.
const MOST_WORDS: usize = 512;

/// The C++ type that stores `dtype`.
pub(crate) fn stored(dtype: DType) -> &'static str {
    use DType::*;
    match dtype {
        Bool => "Bool",
        I8 => "i8",
        I16 => "i16",
        I32 => "i32",
        I64 => "i64",
        U8 => "u8",
        U16 => "u16",
        U32 => "u32",
        U64 => "u64",
        F16 => "F16",
        BF16 => "BF16",
        F32 => "f32",
        F64 => "f64",
        Complex64 => "c64",
        Complex128 => "c128",
        _ => unreachable!("{dtype} has no type in the kernels"),
    }
}

/// The C++ type that kernels compute in for `dtype`.
pub(crate) fn working(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "bool",
        _ => stored(polyad_core::working_dtype(dtype)),
    }
}

/// The C++ type for counts and offsets of up to `most`. It is 32 bits if possible, because 64-bit
/// arithmetic takes several instructions on a GPU. One bit is left spare, as the grid's last step
/// may take a counter past its end.
pub(crate) fn index_type(most: usize) -> &'static str {
    if most <= 1 << 30 { "i32" } else { "i64" }
}

/// What can be passed to a kernel.
pub(crate) trait Argument {
    fn bits(&self) -> u64;
}

macro_rules! arguments {
    ($($t:ty: |$x:ident| $bits:expr,)*) => {$(
        impl Argument for $t {
            fn bits(&self) -> u64 {
                let $x = self;
                $bits
            }
        }
    )*};
}
arguments! {
    u64: |x| *x,
    usize: |x| *x as u64,
    isize: |x| *x as u64,
    *const u8: |x| x.addr() as u64,
    polyad_core::Dense: |x| x.operand().first().bits(),
}

/// An argument as an expression of the C++ type `Word`.
#[derive(Clone, Copy)]
pub(crate) enum Word {
    Parameter(usize),
    /// There was no room for another parameter.
    Literal(u64),
}

impl Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter(number) => write!(f, "p.at[{number}]"),
            Self::Literal(bits) => write!(f, "Word{{{bits}ull}}"),
        }
    }
}

#[derive(Default)]
pub(crate) struct KernelSource {
    body: String,
    words: Vec<u64>,
}

/// Adds a formatted line to a [`KernelSource`].
macro_rules! line {
    ($source:expr, $($format:tt)+) => {
        $source.push_line(format_args!($($format)+))
    };
}
pub(crate) use line;

impl KernelSource {
    /// A kernel that only calls a `function` of the library.
    pub(crate) fn calling(function: impl Display, arguments: &[&dyn Argument]) -> Self {
        let mut source = Self::default();
        source.push_call(function, arguments);
        source
    }

    pub(crate) fn push_call(&mut self, function: impl Display, arguments: &[&dyn Argument]) {
        let arguments = self.list(arguments);
        line!(self, "{function}({arguments});");
    }

    pub(crate) fn push_line(&mut self, text: fmt::Arguments) {
        writeln!(self.body, "{text}").expect("a string takes any text");
    }

    /// The word must then be used in the text.
    #[must_use]
    pub(crate) fn word(&mut self, value: &(impl Argument + ?Sized)) -> Word {
        if self.words.len() == MOST_WORDS {
            return Word::Literal(value.bits());
        }
        self.words.push(value.bits());
        Word::Parameter(self.words.len() - 1)
    }

    /// As [`word`](Self::word), for a value that depends only on the shapes. Such values become
    /// literals early, to leave parameters for the values that change: as literals, those would
    /// need a new kernel on each call.
    #[must_use]
    pub(crate) fn steady_word(&mut self, value: &impl Argument) -> Word {
        if self.words.len() < MOST_WORDS / 4 {
            self.word(value)
        } else {
            Word::Literal(value.bits())
        }
    }

    /// The arguments, with commas between them.
    pub(crate) fn list(&mut self, arguments: &[&dyn Argument]) -> String {
        Vec::from_iter(arguments.iter().map(|&argument| self.word(argument).to_string())).join(", ")
    }

    /// The kernel's body. It mentions every word, so it is enough to identify the kernel.
    pub(crate) fn body(&self) -> &str {
        &self.body
    }

    pub(crate) fn words(&self) -> &[u64] {
        &self.words
    }

    /// All that the compiler needs.
    pub(crate) fn whole(&self) -> String {
        let (library, entry, count) = (LIBRARY.concat(), ENTRY.to_string_lossy(), self.words.len());
        format!(
            "constexpr int BLOCK = {BLOCK}, LARGEST_STATE = {LARGEST_STATE};\n{library}\n\
            extern \"C\" __global__ void __launch_bounds__(BLOCK) {entry}(const Words<{count}> p) {{\n{}}}\n",
            self.body
        )
    }
}
