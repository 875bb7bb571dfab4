//! The run-time choice of vector instructions.

use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use polyad_runtime::from_env;
use pulp::Arch;

/// A set of vector instructions, ordered from narrowest to widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum SimdLevel {
    /// Only what every CPU of the target has.
    Scalar,
    /// Arm's 128-bit vectors.
    Neon,
    /// 256-bit vectors with fused multiply-add (x86-64-v3).
    Avx2,
    /// 512-bit vectors (x86-64-v4).
    Avx512,
}

impl SimdLevel {
    const ALL: [Self; 4] = [Self::Scalar, Self::Neon, Self::Avx2, Self::Avx512];

    /// The name that `POLYAD_SIMD` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Neon => "neon",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    /// The level with this name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name().eq_ignore_ascii_case(name))
    }

    fn is_available(self) -> bool {
        match self {
            Self::Scalar => true,
            #[cfg(target_arch = "aarch64")]
            Self::Neon => pulp::aarch64::Neon::is_available(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => pulp::x86::V3::is_available(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => pulp::x86::V4::is_available(),
            _ => false,
        }
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// An index into `SimdLevel::ALL`, or past its end before first use. Only `cap_simd_level` stores
/// here, and only a level that the CPU has.
static IN_USE: AtomicU8 = AtomicU8::new(u8::MAX);

/// The levels that this CPU has, narrowest first.
pub fn available_levels() -> impl Iterator<Item = SimdLevel> {
    SimdLevel::ALL.into_iter().filter(|level| level.is_available())
}

/// Uses the widest level of this CPU that is no wider than `cap`, and returns that level.
#[doc(alias = "enableFallbackMode")]
pub fn cap_simd_level(cap: SimdLevel) -> SimdLevel {
    let level = available_levels().filter(|&level| level <= cap).max().unwrap_or(SimdLevel::Scalar);
    IN_USE.store(level as u8, Relaxed);
    level
}

/// The vector level in use: the CPU's widest, unless `POLYAD_SIMD` caps it.
#[inline]
pub fn simd_level() -> SimdLevel {
    SimdLevel::ALL.get(usize::from(IN_USE.load(Relaxed))).copied().unwrap_or_else(choose)
}

#[cold]
fn choose() -> SimdLevel {
    let cap = from_env("POLYAD_SIMD", "scalar, neon, avx2 or avx512", SimdLevel::from_name);
    cap_simd_level(cap.unwrap_or(SimdLevel::Avx512))
}

/// pulp's token for the level in use, which proves that the CPU has its instructions.
#[inline(always)]
pub fn arch() -> Arch {
    match simd_level() {
        // SAFETY: `IN_USE` only holds levels that the CPU has.
        #[cfg(target_arch = "aarch64")]
        SimdLevel::Neon => Arch::Neon(unsafe { pulp::aarch64::Neon::new_unchecked() }),
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        SimdLevel::Avx2 => Arch::V3(unsafe { pulp::x86::V3::new_unchecked() }),
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        SimdLevel::Avx512 => Arch::V4(unsafe { pulp::x86::V4::new_unchecked() }),
        _ => Arch::Scalar,
    }
}

/// Compiles `kernel` once for each vector level and runs the version for the level in use.
///
/// The closure and all that it calls in its loops must be `#[inline(always)]`: whatever is not
/// inlined is compiled for the scalar level.
#[inline(always)]
pub fn vectorized<R>(kernel: impl FnOnce() -> R) -> R {
    arch().dispatch(kernel)
}

/// As [`vectorized()`], but AVX-512 runs the version for AVX2. It is for kernels that were measured
/// to gain nothing from the wider vectors.
#[inline(always)]
pub fn vectorized_narrow<R>(kernel: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        let avx2 = match arch() {
            Arch::V4(simd) => *simd,
            Arch::V3(simd) => simd,
            _ => return kernel(),
        };
        crate::Simd::vectorize(avx2, kernel)
    }
    #[cfg(not(target_arch = "x86_64"))]
    vectorized(kernel)
}

/// Evaluates `|simd| body` with the [`Simd`](crate::Simd) value of the level in use.
///
/// The body enables the instructions itself, with [`Simd::vectorize`](crate::Simd::vectorize), so
/// it can first start threads or choose among kernels. The scalar level gets
/// [`Scalar`](crate::Scalar), or the value given after `scalar:`.
#[macro_export]
macro_rules! dispatch {
    (|$simd:ident| $body:expr) => {
        $crate::dispatch!(|$simd| $body, scalar: $crate::Scalar)
    };
    (|$simd:ident| $body:expr, scalar: $scalar:expr) => {
        match $crate::arch() {
            #[cfg(target_arch = "x86_64")]
            $crate::Arch::V4($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::Arch::V3($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::Arch::Neon($simd) => $body,
            _ => {
                let $simd = $scalar;
                $body
            }
        }
    };
}

/// Like `vectorized!`, for a kernel `|simd| body` that computes with [`Vector`](crate::Vector)s.
#[macro_export]
macro_rules! with_simd {
    (|$simd:ident| $body:expr) => {
        $crate::dispatch!(|$simd| $crate::vectorized!($simd, move || $body))
    };
}

/// Calls [`vectorized()`] with the closure marked `#[inline(always)]`. With a first argument, it
/// calls that value's [`Simd::vectorize`](crate::Simd::vectorize) instead.
#[macro_export]
macro_rules! vectorized {
    ($kernel:expr $(,)?) => {
        $crate::vectorized(
            #[inline(always)]
            $kernel,
        )
    };
    ($simd:expr, $kernel:expr $(,)?) => {
        $crate::Simd::vectorize(
            $simd,
            #[inline(always)]
            $kernel,
        )
    };
}

/// Calls [`vectorized_narrow()`] with the closure marked `#[inline(always)]`.
#[macro_export]
macro_rules! vectorized_narrow {
    ($kernel:expr $(,)?) => {
        $crate::vectorized_narrow(
            #[inline(always)]
            $kernel,
        )
    };
}
