//! Kernels that convert to and from `f16`. The hardware does so only with `f32`.

use std::mem::MaybeUninit;

use polyad_core::{DType, Number, f16, round_to_odd};

use super::kernel::{Kernel, Runs};

/// How many values of another dtype pass through `f32` at a time.
const AT_ONCE: usize = 512;

pub(super) fn from_f16<U: Number>() -> Kernel {
    // SAFETY: K1.
    Kernel::new::<f16, f16, U>(|out, inputs, len| unsafe {
        match U::DTYPE {
            DType::F32 => widen(Runs::new(out, inputs, len)),
            _ => through_singles(Runs::new(out, inputs, len), widen, |runs: Runs<f32, f32, U>| {
                runs.vectorized(
                    #[inline(always)]
                    |x, _| x.cast(),
                );
            }),
        }
    })
}

pub(super) fn to_f16<T: Number>() -> Kernel {
    // SAFETY: K1.
    Kernel::new::<T, T, f16>(|out, inputs, len| unsafe {
        let to_singles = |runs: Runs<T, T, f32>| {
            runs.vectorized(
                #[inline(always)]
                |x, _| if T::DTYPE == DType::F64 { round_to_odd(x.cast()) } else { x.cast() },
            );
        };
        match T::DTYPE {
            DType::F32 => narrow(Runs::new(out, inputs, len)),
            _ => through_singles(Runs::new(out, inputs, len), to_singles, narrow),
        }
    })
}

/// # Safety
/// `first` writes all its results.
#[inline(always)]
unsafe fn through_singles<T, U>(
    runs: Runs<T, T, U>,
    first: impl Fn(Runs<T, T, f32>),
    second: impl Fn(Runs<f32, f32, U>),
) {
    let mut room = [MaybeUninit::uninit(); AT_ONCE];
    for (out, a) in runs.out.chunks_mut(AT_ONCE).zip(runs.a.chunks(AT_ONCE)) {
        first(Runs { out: &mut room[..a.len()], a, b: a });
        // SAFETY: the caller's promise.
        let singles = unsafe { std::slice::from_raw_parts(room.as_ptr().cast(), a.len()) };
        second(Runs { out, a: singles, b: singles });
    }
}

/// Defines a conversion, with its instructions for 16 and for 8 values on x86. `half` would check the
/// CPU and make a call for every 8.
macro_rules! conversion {
    ($name:ident: $From:ty => $To:ty, $avx512:expr, $f16c:expr) => {
        fn $name(mut runs: Runs<$From, $From, $To>) {
            #[cfg(target_arch = "x86_64")]
            {
                use std::arch::x86_64::*;

                use polyad_simd::{SimdLevel, simd_level};

                #[target_feature(enable = "avx512f")]
                fn by_sixteen(runs: &mut Runs<$From, $From, $To>) {
                    by_registers(runs, $avx512);
                }
                #[target_feature(enable = "f16c")]
                fn by_eight(runs: &mut Runs<$From, $From, $To>) {
                    by_registers(runs, $f16c);
                }
                // SAFETY: the CPU has the instructions.
                unsafe {
                    match simd_level() {
                        SimdLevel::Avx512 => by_sixteen(&mut runs),
                        SimdLevel::Avx2 if is_x86_feature_detected!("f16c") => by_eight(&mut runs),
                        _ => {}
                    }
                }
            }
            runs.plain(|x, _| x.cast());
        }
    };
}

conversion!(widen: f16 => f32, |x| _mm512_cvtph_ps(x), |x| _mm256_cvtph_ps(x));
conversion!(narrow: f32 => f16,
    |x| _mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(x),
    |x| _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(x));

/// Converts whole registers, and leaves the rest in `runs`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn by_registers<T, U, A, B>(runs: &mut Runs<T, T, U>, convert: impl Fn(A) -> B) {
    let lanes = size_of::<A>() / size_of::<T>();
    let whole = runs.out.len().min(runs.a.len()) / lanes * lanes;
    assert_eq!(size_of::<B>(), lanes * size_of::<U>());
    for at in (0..whole).step_by(lanes) {
        // SAFETY: both runs have a register's worth from here, and registers are plain data.
        unsafe {
            let converted = convert(runs.a.as_ptr().add(at).cast::<A>().read_unaligned());
            runs.out.as_mut_ptr().add(at).cast::<B>().write_unaligned(converted);
        }
    }
    (runs.out, runs.a) = (&mut std::mem::take(&mut runs.out)[whole..], &runs.a[whole..]);
}
