//! What kernels are made for.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use memmap2::MmapMut;
use polyad_runtime::{fork, from_env};
use polyad_simd::{SimdLevel, simd_level};

/// The instructions that a kernel will run as. One for a level that the CPU lacks cannot be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub(crate) level: SimdLevel,
    pub(crate) is_emitted: bool,
}

fn is_wanted() -> &'static AtomicBool {
    static IS_WANTED: OnceLock<AtomicBool> = OnceLock::new();
    let parse = |text: &str| ["off", "on"].iter().position(|word| word.eq_ignore_ascii_case(text));
    fork::get_or_init(&IS_WANTED, || {
        AtomicBool::new(from_env("POLYAD_MACHINE_CODE", "on or off", parse) != Some(0))
    })
}

/// Whether the system lets a process run code that it has made.
fn is_allowed() -> bool {
    static IS_ALLOWED: OnceLock<bool> = OnceLock::new();
    *fork::get_or_init(&IS_ALLOWED, || MmapMut::map_anon(1).and_then(MmapMut::make_exec).is_ok())
}

/// Chooses whether compiled functions become machine code, or are interpreted.
///
/// Machine code is the default, unless `POLYAD_MACHINE_CODE` is `off`. The interpreter runs in any
/// case at the scalar vector level, and where the system forbids generated code.
pub fn set_machine_code(is_on: bool) {
    is_wanted().store(is_on, Relaxed);
}

impl Target {
    /// The one that the CPU, the system and the settings give.
    #[inline]
    pub fn current() -> Self {
        let level = simd_level();
        Self {
            level,
            is_emitted: level != SimdLevel::Scalar && is_wanted().load(Relaxed) && is_allowed(),
        }
    }

    /// The interpreter, for the same kernels as this target takes.
    #[must_use]
    pub fn interpreted(self) -> Self {
        Self { is_emitted: false, ..self }
    }

    /// Whether kernels become machine code.
    pub fn is_emitted(self) -> bool {
        self.is_emitted
    }

    /// Whether [`Op::MulAdd`](crate::Op::MulAdd) is quick.
    pub fn has_mul_add(self) -> bool {
        self.level != SimdLevel::Scalar
    }

    /// Whether `I64` lanes can be multiplied, and converted to and from `F64`.
    pub fn has_long_integers(self) -> bool {
        self.level == SimdLevel::Avx512
    }

    /// The size of the largest vector, in bytes.
    pub fn vector_size(self) -> usize {
        match self.level {
            SimdLevel::Avx512 => 64,
            SimdLevel::Avx2 => 32,
            _ => 16,
        }
    }

    /// The fewest lanes that a vector may have, if it has more than one.
    pub fn fewest_lanes(self) -> usize {
        if self.vector_size() > 16 { 4 } else { 2 }
    }
}
