//! Runs of arithmetic, on a value that stays in the CPU's registers.
//!
//! A chain works on many vectors at a time, which spreads the cost of choosing each next link. It
//! rounds after each link, so it gives the bits that the operations would give one by one.

use std::slice;

use polyad_core::DType;
use polyad_core::primitive::{BinaryOp, Primitive, UnaryOp};
use pulp::{Simd, WithSimd};

use super::code::Register;
use crate::block::prefetch_line;

/// How many bytes early an array is fetched. The CPU's own guesses stop at the end of a page, and
/// rest while a tile is worked on.
const AHEAD: usize = 4096;

/// What becomes of the running value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Load,
    Add,
    Subtract,
    SubtractFrom,
    Multiply,
    Divide,
    DivideInto,
    Store,
    Abs,
    Negate,
    Sqrt,
    Square,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub action: Action,
    /// Whether the register holds one element for the whole tile.
    pub is_single: bool,
    /// Whether it runs through an array, of which what comes next is worth fetching early.
    pub is_streamed: bool,
    pub register: Register,
}

impl Action {
    /// That of a primitive whose first operand is the running value, if it has one.
    pub(super) fn of(primitive: Primitive) -> Option<Self> {
        let (action, dtype) = match primitive {
            Primitive::Unary { op: UnaryOp::Abs, dtype } => (Self::Abs, dtype),
            Primitive::Unary { op: UnaryOp::Negative, dtype } => (Self::Negate, dtype),
            Primitive::Unary { op: UnaryOp::Sqrt, dtype } => (Self::Sqrt, dtype),
            Primitive::Unary { op: UnaryOp::Square, dtype } => (Self::Square, dtype),
            Primitive::Binary { op: BinaryOp::Add, dtype } => (Self::Add, dtype),
            Primitive::Binary { op: BinaryOp::Subtract, dtype } => (Self::Subtract, dtype),
            Primitive::Binary { op: BinaryOp::Multiply, dtype } => (Self::Multiply, dtype),
            Primitive::Binary { op: BinaryOp::Divide, dtype } => (Self::Divide, dtype),
            _ => return None,
        };
        matches!(dtype, DType::F32 | DType::F64).then_some(action)
    }

    /// The same with its operands exchanged.
    pub(super) fn reflected(self) -> Self {
        match self {
            Self::Subtract => Self::SubtractFrom,
            Self::Divide => Self::DivideInto,
            other => other,
        }
    }
}

impl Link {
    pub(super) fn register(&self) -> Option<Register> {
        use Action::{Abs, Negate, Sqrt, Square};
        (!matches!(self.action, Abs | Negate | Sqrt | Square)).then_some(self.register)
    }
}

/// Runs `links` over `len` elements.
///
/// # Safety
/// Each register that they name is among `addresses`, and is valid for `len` elements of `dtype`, or
/// for one if it is single. One that is written either is another or is apart from it.
pub(super) unsafe fn run(dtype: DType, links: &[Link], addresses: &[*mut u8], len: usize) {
    let arch = polyad_runtime::arch();
    match dtype {
        DType::F32 => arch.dispatch(OfF32 { links, addresses, len }),
        _ => arch.dispatch(OfF64 { links, addresses, len }),
    }
}

macro_rules! chain {
    (
        $Chain:ident, $T:ty, $Vector:ident: $splat:ident $load:ident $store:ident
        $add:ident $sub:ident $mul:ident $div:ident $abs:ident $neg:ident $sqrt:ident
    ) => {
        /// Only `run` makes one, so its promise holds.
        struct $Chain<'a> {
            links: &'a [Link],
            addresses: &'a [*mut u8],
            len: usize,
        }

        impl WithSimd for $Chain<'_> {
            type Output = ();

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                let mut done = 0;
                if S::REGISTER_COUNT >= 32 {
                    done = self.rounds::<S, 16>(simd, done);
                }
                done = self.rounds::<S, 8>(simd, done);
                done = self.rounds::<S, 4>(simd, done);
                done = self.rounds::<S, 1>(simd, done);
                if done < self.len {
                    // SAFETY: that is what is left, and it is less than a vector.
                    unsafe { self.round::<S, 1, true>(simd, done) };
                }
            }
        }

        impl $Chain<'_> {
            /// Carries on from `done`, `N` vectors at a time, and tells how far that gets.
            #[inline(always)]
            fn rounds<S: Simd, const N: usize>(&self, simd: S, mut done: usize) -> usize {
                let width = size_of::<[S::$Vector; N]>() / size_of::<$T>();
                while self.len - done >= width {
                    // SAFETY: that many elements are left.
                    unsafe { self.round::<S, N, false>(simd, done) };
                    done += width;
                }
                done
            }

            /// # Safety
            /// `N` vectors are left from element `at`, or if `IS_TAIL` less than one.
            #[inline(always)]
            unsafe fn round<S: Simd, const N: usize, const IS_TAIL: bool>(
                &self,
                simd: S,
                at: usize,
            ) {
                let mut values = [simd.$splat(0.0); N];
                for link in self.links {
                    // SAFETY: the promise of `run`, and the caller's.
                    unsafe {
                        let first = self.addresses.get_unchecked(link.register).cast::<$T>();
                        let vectors = first.wrapping_add(at).cast::<S::$Vector>();
                        if link.is_streamed && !IS_TAIL {
                            for line in 0..size_of::<[S::$Vector; N]>() / 64 {
                                prefetch_line(vectors.wrapping_byte_add(AHEAD + 64 * line));
                            }
                        }
                        macro_rules! each {
                            (|$x:ident| $result:expr) => {
                                for $x in &mut values {
                                    *$x = $result;
                                }
                            };
                            (|$x:ident, $y:ident| $result:expr) => {
                                if link.is_single {
                                    let $y = simd.$splat(*first);
                                    each!(|$x| $result);
                                } else if IS_TAIL {
                                    let $y = simd
                                        .$load(slice::from_raw_parts(first.add(at), self.len - at));
                                    each!(|$x| $result);
                                } else {
                                    for (number, $x) in values.iter_mut().enumerate() {
                                        let $y = vectors.add(number).read_unaligned();
                                        *$x = $result;
                                    }
                                }
                            };
                        }
                        match link.action {
                            Action::Load => each!(|x, y| y),
                            Action::Add => each!(|x, y| simd.$add(*x, y)),
                            Action::Subtract => each!(|x, y| simd.$sub(*x, y)),
                            Action::SubtractFrom => each!(|x, y| simd.$sub(y, *x)),
                            Action::Multiply => each!(|x, y| simd.$mul(*x, y)),
                            Action::Divide => each!(|x, y| simd.$div(*x, y)),
                            Action::DivideInto => each!(|x, y| simd.$div(y, *x)),
                            Action::Abs => each!(|x| simd.$abs(*x)),
                            Action::Negate => each!(|x| simd.$neg(*x)),
                            Action::Sqrt => each!(|x| simd.$sqrt(*x)),
                            Action::Square => each!(|x| simd.$mul(*x, *x)),
                            Action::Store if IS_TAIL => {
                                simd.$store(
                                    slice::from_raw_parts_mut(first.add(at), self.len - at),
                                    values[0],
                                );
                            }
                            Action::Store => {
                                for (number, &value) in values.iter().enumerate() {
                                    vectors.add(number).write_unaligned(value);
                                }
                            }
                        }
                    }
                }
            }
        }
    };
}

chain!(OfF32, f32, f32s: splat_f32s partial_load_f32s partial_store_f32s
    add_f32s sub_f32s mul_f32s div_f32s abs_f32s neg_f32s sqrt_f32s);
chain!(OfF64, f64, f64s: splat_f64s partial_load_f64s partial_store_f64s
    add_f64s sub_f64s mul_f64s div_f64s abs_f64s neg_f64s sqrt_f64s);
