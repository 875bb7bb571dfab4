//! Runs of arithmetic, on a value that stays in the CPU's registers.
//!
//! A chain works on many vectors at a time, which spreads the cost of choosing each next link. It
//! rounds after each link, so it gives the bits that the operations would give one by one.

use std::slice;

use polyad_core::DType;
use polyad_core::primitive::{BinaryOp, Primitive, UnaryOp};
use pulp::{Simd, WithSimd};

use super::register::Register;
use crate::block::prefetch_line;

/// How many bytes early an array is fetched. The CPU's own guesses stop at the end of a page, and
/// rest while a tile is worked on.
const AHEAD: usize = 4096;

/// What becomes of the running value. The other operand is a tile, or for those that end in `One` a
/// single element. One flat list makes the choice of each link one jump.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Load,
    LoadOne,
    Add,
    AddOne,
    Subtract,
    SubtractOne,
    SubtractFrom,
    SubtractFromOne,
    Multiply,
    MultiplyOne,
    Divide,
    DivideOne,
    DivideInto,
    DivideIntoOne,
    /// The tile times the link's `factor`.
    AddScaled,
    SubtractScaled,
    Store,
    Abs,
    Negate,
    Sqrt,
    Square,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub action: Action,
    pub register: Register,
    /// A single element, for the actions that scale.
    pub factor: Option<Register>,
}

/// Arithmetic on whole tiles of `F32` or `F64`.
pub(super) struct Chain {
    pub dtype: DType,
    pub links: Vec<Link>,
    /// The registers that run through arrays, of which what comes next is worth fetching early.
    pub streams: Vec<Register>,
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

    /// The same with a single element as its other operand.
    pub(super) fn with_one(self) -> Self {
        match self {
            Self::Load => Self::LoadOne,
            Self::Add => Self::AddOne,
            Self::Subtract => Self::SubtractOne,
            Self::SubtractFrom => Self::SubtractFromOne,
            Self::Multiply => Self::MultiplyOne,
            Self::Divide => Self::DivideOne,
            Self::DivideInto => Self::DivideIntoOne,
            other => other,
        }
    }
}

impl Link {
    pub(super) fn registers(&self) -> impl Iterator<Item = Register> + use<> {
        use Action::{Abs, Negate, Sqrt, Square};
        let has_operand = !matches!(self.action, Abs | Negate | Sqrt | Square);
        has_operand.then_some(self.register).into_iter().chain(self.factor)
    }
}

/// Runs `chain` over `len` elements.
///
/// # Safety
/// Each register that it names is among `addresses`, and is valid for `len` elements of its dtype, or
/// for one if it is single. One that is written either is another or is apart from it.
pub(super) unsafe fn run(chain: &Chain, addresses: &[*mut u8], len: usize) {
    let arch = polyad_simd::arch();
    match chain.dtype {
        DType::F32 => arch.dispatch(OfF32 { chain, addresses, len }),
        _ => arch.dispatch(OfF64 { chain, addresses, len }),
    }
}

macro_rules! chain {
    (
        $Chain:ident, $T:ty, $Vector:ident: $splat:ident $load:ident $store:ident
        $add:ident $sub:ident $mul:ident $div:ident $abs:ident $neg:ident $sqrt:ident
    ) => {
        /// Only `run` makes one, so its promise holds.
        struct $Chain<'a> {
            chain: &'a Chain,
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
                } else {
                    done = self.rounds::<S, 12>(simd, done);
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
                for &stream in self.chain.streams.iter().filter(|_| !IS_TAIL) {
                    let next = self.addresses[stream].cast::<$T>().wrapping_add(at);
                    for line in 0..size_of::<[S::$Vector; N]>() / 64 {
                        prefetch_line(next.wrapping_byte_add(AHEAD + 64 * line));
                    }
                }
                for link in &self.chain.links {
                    // SAFETY: the promise of `run`, and the caller's.
                    unsafe {
                        let first = self.addresses.get_unchecked(link.register).cast::<$T>();
                        let vectors = first.wrapping_add(at).cast::<S::$Vector>();
                        macro_rules! each {
                            (|$x:ident| $result:expr) => {
                                for $x in &mut values {
                                    *$x = $result;
                                }
                            };
                            (|$x:ident, one $y:ident| $result:expr) => {{
                                let $y = simd.$splat(*first);
                                each!(|$x| $result);
                            }};
                            (|$x:ident, $y:ident| $result:expr) => {
                                if IS_TAIL {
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
                        let factor = || {
                            let register = link.factor.unwrap_or(link.register);
                            *self.addresses.get_unchecked(register).cast::<$T>()
                        };
                        match link.action {
                            Action::Load => each!(|x, y| y),
                            Action::LoadOne => each!(|x, one y| y),
                            Action::Add => each!(|x, y| simd.$add(*x, y)),
                            Action::AddOne => each!(|x, one y| simd.$add(*x, y)),
                            Action::Subtract => each!(|x, y| simd.$sub(*x, y)),
                            Action::SubtractOne => each!(|x, one y| simd.$sub(*x, y)),
                            Action::SubtractFrom => each!(|x, y| simd.$sub(y, *x)),
                            Action::SubtractFromOne => each!(|x, one y| simd.$sub(y, *x)),
                            Action::Multiply => each!(|x, y| simd.$mul(*x, y)),
                            Action::MultiplyOne => each!(|x, one y| simd.$mul(*x, y)),
                            Action::Divide => each!(|x, y| simd.$div(*x, y)),
                            Action::DivideOne => each!(|x, one y| simd.$div(*x, y)),
                            Action::DivideInto => each!(|x, y| simd.$div(y, *x)),
                            Action::DivideIntoOne => each!(|x, one y| simd.$div(y, *x)),
                            Action::AddScaled => {
                                let factor = simd.$splat(factor());
                                each!(|x, y| simd.$add(*x, simd.$mul(factor, y)))
                            }
                            Action::SubtractScaled => {
                                let factor = simd.$splat(factor());
                                each!(|x, y| simd.$sub(*x, simd.$mul(factor, y)))
                            }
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
