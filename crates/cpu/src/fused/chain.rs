//! Runs of arithmetic, on a value that stays in the CPU's registers.
//!
//! A chain works on many vectors at a time, which spreads the cost of choosing each next link. It
//! rounds after each link, so it gives the bits that the operations would give one by one.

use std::slice;

use polyad_core::DType;
use polyad_core::primitive::{BinaryOp, Primitive, UnaryOp};
use polyad_simd::{CACHE_LINE, Prefix, RealLane, Simd, Vector, prefetch, with_simd};

use super::register::Register;

/// How many bytes ahead an array is prefetched. The CPU's own prefetcher stops at the end of a
/// page, and is idle while a tile is being computed.
const AHEAD: usize = 4096;

/// An operation on the running value. The other operand is a tile, or a single element if the name
/// ends in `One`. The list is flat so that choosing each link takes one jump.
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
    /// The registers that stream through arrays, and so are worth prefetching.
    pub streams: Vec<Register>,
}

impl Action {
    /// The action for `primitive`, with the running value as its first operand, if there is one.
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
/// Each register that the chain names is in `addresses`, and is valid for `len` elements of its
/// dtype, or for one if it is a single element. A register that is written either coincides with
/// another or does not overlap it.
pub(super) unsafe fn run(chain: &Chain, addresses: &[*mut u8], len: usize) {
    let call = Call { chain, addresses, len };
    match chain.dtype {
        DType::F32 => with_simd!(|simd| call.run::<_, f32>(simd)),
        _ => with_simd!(|simd| call.run::<_, f64>(simd)),
    }
}

/// The arguments of [`run`]. Only that function makes one, so its safety conditions hold.
struct Call<'a> {
    chain: &'a Chain,
    addresses: &'a [*mut u8],
    len: usize,
}

impl Call<'_> {
    #[inline(always)]
    fn run<S: Simd, T: RealLane>(&self, simd: S) {
        // AVX-512 and NEON have 32 vector registers, and AVX2 has 16.
        let mut done = if const { S::IS_NATIVE && size_of::<S::Raw<T>>() != 32 } {
            self.blocks::<S, T, 16>(simd, 0)
        } else {
            self.blocks::<S, T, 12>(simd, 0)
        };
        done = self.blocks::<S, T, 8>(simd, done);
        done = self.blocks::<S, T, 4>(simd, done);
        done = self.blocks::<S, T, 1>(simd, done);
        if done < self.len {
            // SAFETY: less than one vector is left.
            unsafe { self.block::<S, T, 1, true>(simd, done) };
        }
    }

    /// Runs whole blocks of `N` vectors from element `done`, and returns where they end.
    #[inline(always)]
    fn blocks<S: Simd, T: RealLane, const N: usize>(&self, simd: S, mut done: usize) -> usize {
        let width = N * Vector::<S, T>::LANES;
        while self.len - done >= width {
            // SAFETY: that many elements are left.
            unsafe { self.block::<S, T, N, false>(simd, done) };
            done += width;
        }
        done
    }

    /// # Safety
    /// At least `N` vectors are left from element `at`, or less than one if `IS_TAIL`.
    #[inline(always)]
    unsafe fn block<S: Simd, T: RealLane, const N: usize, const IS_TAIL: bool>(
        &self,
        simd: S,
        at: usize,
    ) {
        let (mut values, lanes) = ([Vector::<S, T>::zero(simd); N], Vector::<S, T>::LANES);
        for &stream in self.chain.streams.iter().filter(|_| !IS_TAIL) {
            let next = self.addresses[stream].cast::<T>().wrapping_add(at);
            for line in 0..size_of_val(&values) / CACHE_LINE {
                prefetch(next.wrapping_byte_add(AHEAD + CACHE_LINE * line));
            }
        }
        for link in &self.chain.links {
            // SAFETY: the promise of `run`, and the caller's.
            unsafe {
                let first = self.addresses.get_unchecked(link.register).cast::<T>();
                let items = first.wrapping_add(at);
                macro_rules! each {
                    (|$x:ident| $result:expr) => {
                        for $x in &mut values {
                            *$x = $result;
                        }
                    };
                    (|$x:ident, one $y:ident| $result:expr) => {{
                        let $y = Vector::splat(simd, *first);
                        each!(|$x| $result);
                    }};
                    (|$x:ident, $y:ident| $result:expr) => {
                        if IS_TAIL {
                            let $y =
                                Vector::load_prefix(simd, Prefix::new(simd, self.len - at), items);
                            each!(|$x| $result);
                        } else {
                            for (number, $x) in values.iter_mut().enumerate() {
                                let $y = Vector::load(simd, items.add(number * lanes));
                                *$x = $result;
                            }
                        }
                    };
                }
                let factor = || {
                    let register = link.factor.unwrap_or(link.register);
                    *self.addresses.get_unchecked(register).cast::<T>()
                };
                match link.action {
                    Action::Load => each!(|x, y| y),
                    Action::LoadOne => each!(|x, one y| y),
                    Action::Add => each!(|x, y| *x + y),
                    Action::AddOne => each!(|x, one y| *x + y),
                    Action::Subtract => each!(|x, y| *x - y),
                    Action::SubtractOne => each!(|x, one y| *x - y),
                    Action::SubtractFrom => each!(|x, y| y - *x),
                    Action::SubtractFromOne => each!(|x, one y| y - *x),
                    Action::Multiply => each!(|x, y| *x * y),
                    Action::MultiplyOne => each!(|x, one y| *x * y),
                    Action::Divide => each!(|x, y| *x / y),
                    Action::DivideOne => each!(|x, one y| *x / y),
                    Action::DivideInto => each!(|x, y| y / *x),
                    Action::DivideIntoOne => each!(|x, one y| y / *x),
                    Action::AddScaled => {
                        let factor = Vector::splat(simd, factor());
                        each!(|x, y| *x + factor * y)
                    }
                    Action::SubtractScaled => {
                        let factor = Vector::splat(simd, factor());
                        each!(|x, y| *x - factor * y)
                    }
                    Action::Abs => each!(|x| x.abs()),
                    Action::Negate => each!(|x| -*x),
                    Action::Sqrt => each!(|x| x.sqrt()),
                    Action::Square => each!(|x| *x * *x),
                    Action::Store if IS_TAIL => {
                        values[0].store_truncated(slice::from_raw_parts_mut(items, self.len - at));
                    }
                    Action::Store => {
                        for (number, value) in values.iter().enumerate() {
                            value.store(items.add(number * lanes));
                        }
                    }
                }
            }
        }
    }
}
