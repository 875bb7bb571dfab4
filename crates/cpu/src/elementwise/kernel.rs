//! Turning a function of single elements into a loop for each vector level.

use std::mem::MaybeUninit;
use std::slice;

use polyad_core::{DType, Number};
use polyad_simd::{SimdLevel, simd_level, vectorized, vectorized_narrow};

use crate::arithmetic::{Arithmetic, has_same_bits};

/// Fills `len` results from `len` elements of each input that the kernel uses.
///
/// # Safety
/// Invariant K1: every run is contiguous, aligned, of the kernel's dtypes and valid for `len`
/// elements. The results overlap no input, but may be one that the kernel
/// [may overwrite](Kernel::may_overwrite).
pub(crate) type KernelFn = unsafe fn(out: *mut u8, inputs: &[*const u8; 3], len: usize);

#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    pub(crate) run: KernelFn,
    pub(crate) inputs: [DType; 3],
    pub(crate) output: DType,
    /// The work for one element, as a multiple of that of just reading and writing it.
    pub(crate) effort: usize,
    /// Whether it has a loop for results that replace its first input.
    pub(crate) updates_first: bool,
    /// A loop that takes just one element of the second input, for all the results.
    pub(crate) with_single: Option<KernelFn>,
}

impl Kernel {
    /// The values of `effort` for a vectorised polynomial and for a call to the maths library.
    pub(super) const POLYNOMIAL: usize = 4;
    pub(super) const LIBRARY_CALL: usize = 32;

    pub(super) fn new<A: Number, B: Number, U: Number>(run: KernelFn) -> Self {
        Self {
            run,
            inputs: [A::DTYPE, B::DTYPE, B::DTYPE],
            output: U::DTYPE,
            effort: 1,
            updates_first: false,
            with_single: None,
        }
    }

    /// Labels the result as `dtype`. One loop serves signed and unsigned integers, but a later
    /// conversion must know which they are.
    #[inline(always)]
    pub(crate) fn label_result(&mut self, dtype: DType) {
        if has_same_bits(self.output, dtype) {
            self.output = dtype;
        }
    }

    /// The greatest item size among the inputs and the output.
    #[inline]
    pub(crate) fn widest(&self) -> usize {
        self.output.itemsize().max(self.inputs[0].itemsize()).max(self.inputs[1].itemsize())
    }

    /// The cost of one element. It leaves out how many arrays there are, so that a chain of cheap
    /// operations is all shared among threads or all not, and its data stays in the same caches.
    #[inline]
    pub(crate) fn cost(&self) -> usize {
        self.effort * self.widest()
    }

    /// Whether the results may be written over the input with this number.
    #[inline]
    pub(crate) fn may_overwrite(&self, input: usize) -> bool {
        input == 0 && self.updates_first
    }

    pub(super) fn with_effort(self, effort: usize) -> Self {
        Self { effort, ..self }
    }
}

/// A kernel's arguments as slices: the results and the first two inputs. A kernel of one input is
/// given that input twice.
pub(super) struct Runs<'a, A, B, U> {
    pub(super) out: &'a mut [MaybeUninit<U>],
    pub(super) a: &'a [A],
    pub(super) b: &'a [B],
}

impl<A: Copy, B: Copy, U> Runs<'_, A, B, U> {
    /// # Safety
    /// K1, for the dtypes of `A`, `B` and `U`.
    #[inline(always)]
    pub(super) unsafe fn new(out: *mut u8, inputs: &[*const u8; 3], len: usize) -> Self {
        // SAFETY: K1.
        unsafe {
            Self {
                out: slice::from_raw_parts_mut(out.cast(), len),
                a: slice::from_raw_parts(inputs[0].cast(), len),
                b: slice::from_raw_parts(inputs[1].cast(), len),
            }
        }
    }

    /// Applies `f` with the instructions of the enclosing function.
    #[inline(always)]
    pub(super) fn plain(&mut self, mut f: impl FnMut(A, B) -> U) {
        for ((out, &a), &b) in self.out.iter_mut().zip(self.a).zip(self.b) {
            out.write(f(a, b));
        }
    }

    /// Applies `f` at the vector level in use.
    #[inline(always)]
    pub(super) fn vectorized(mut self, f: impl Fn(A, B) -> U) {
        vectorized!(move || self.plain(f));
    }

    /// As [`vectorized`](Self::vectorized), for work that gains nothing from AVX-512.
    #[inline(always)]
    pub(super) fn narrow(mut self, f: impl Fn(A, B) -> U) {
        vectorized_narrow!(move || self.plain(f));
    }

    /// Applies `fast`, which has no branches so that it vectorises. Where it has no good answer it
    /// gives NaN, and those elements are computed again with `exact`. A result depends only on the
    /// element's value, never on its neighbours or position.
    #[inline(always)]
    pub(super) fn approximated(mut self, fast: impl Fn(A, B) -> U, exact: impl Fn(A, B) -> U)
    where
        U: Arithmetic,
    {
        // Without fused multiply-add, the approximations are slower than the library.
        if simd_level() == SimdLevel::Scalar {
            return self.plain(exact);
        }
        let mut runs = Runs { out: &mut *self.out, a: self.a, b: self.b };
        let has_gaps = vectorized!(move || {
            let mut has_gaps = false;
            runs.plain(
                #[inline(always)]
                |a, b| {
                    let value = fast(a, b);
                    has_gaps |= value.is_missing();
                    value
                },
            );
            has_gaps
        });
        if has_gaps {
            // SAFETY: the first pass wrote every result.
            unsafe { self.fill_gaps(exact) }
        }
    }

    /// Computes each result that is NaN again, with `exact`.
    ///
    /// # Safety
    /// Every result has been written.
    #[inline(always)]
    pub(super) unsafe fn fill_gaps(self, exact: impl Fn(A, B) -> U)
    where
        U: Arithmetic,
    {
        for ((out, &a), &b) in self.out.iter_mut().zip(self.a).zip(self.b) {
            // SAFETY: the caller's promise.
            if unsafe { out.assume_init() }.is_missing() {
                out.write(exact(a, b));
            }
        }
    }
}

/// [`Runs::vectorized`], where the results may replace the first input.
///
/// # Safety
/// K1, for the dtype of `T`.
#[inline(always)]
pub(super) unsafe fn update<T: Copy>(
    out: *mut u8,
    inputs: &[*const u8; 3],
    len: usize,
    f: impl Fn(T, T) -> T,
) {
    let (first, second) = (inputs[0], inputs[1]);
    // SAFETY: K1. In place, no slice is made of the first input.
    vectorized!(move || unsafe {
        if first == out {
            let own = slice::from_raw_parts_mut(out.cast::<T>(), len);
            for (a, &b) in own.iter_mut().zip(slice::from_raw_parts(second.cast(), len)) {
                *a = f(*a, b);
            }
        } else {
            Runs::new(out, &[first, second, second], len).plain(f);
        }
    });
}

/// [`update`], with one element of the second input.
///
/// # Safety
/// As for `update`, but for the length of that input.
#[inline(always)]
pub(super) unsafe fn update_by_single<T: Copy>(
    out: *mut u8,
    inputs: &[*const u8; 3],
    len: usize,
    f: impl Fn(T, T) -> T,
) {
    // SAFETY: K1.
    let (first, b) = (inputs[0], unsafe { inputs[1].cast::<T>().read() });
    // SAFETY: as in `update`.
    vectorized!(move || unsafe {
        if first == out {
            for a in slice::from_raw_parts_mut(out.cast::<T>(), len) {
                *a = f(*a, b);
            }
        } else {
            Runs::<T, T, T>::new(out, &[first; 3], len).plain(
                #[inline(always)]
                |a, _| f(a, b),
            );
        }
    });
}

/// A [`Kernel`] from the name of a method of [`Runs`] and the bodies of the closures that it takes:
/// `kernel!(vectorized |a: f32, b: f32| -> f32 { a + b })`.
///
/// `updating` is `vectorized` with more loops, for work in place and for a single second element.
macro_rules! kernel {
    (updating |$a:ident, $b:ident| -> $T:ty $body:block) => {{
        use $crate::elementwise::kernel::{update, update_by_single};
        #[inline(always)]
        fn step($a: $T, $b: $T) -> $T $body
        // SAFETY: the kernel's caller upholds K1 for the dtype declared here.
        unsafe {
            Kernel {
                updates_first: true,
                with_single: Some(|out, inputs, len| update_by_single(out, inputs, len, step)),
                ..Kernel::new::<$T, $T, $T>(|out, inputs, len| update(out, inputs, len, step))
            }
        }
    }};
    ($how:ident |$a:ident: $A:ty| -> $U:ty $($body:block)else+) => {
        kernel!($how |$a: $A, _same: $A| -> $U $($body)else+)
    };
    ($how:ident |$a:ident: $A:ty, $b:ident: $B:ty| -> $U:ty $($body:block)else+) => {
        Kernel::new::<$A, $B, $U>(|out, inputs, len| {
            // SAFETY: the kernel's caller upholds K1 for the dtypes declared just above.
            unsafe { $crate::elementwise::kernel::Runs::<$A, $B, $U>::new(out, inputs, len) }
                .$how($(#[inline(always)] |$a: $A, $b: $B| -> $U { $body }),+)
        })
    };
}
pub(super) use kernel;
