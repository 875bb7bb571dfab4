//! Entering a vector level from a kernel that is called through a pointer.

/// Compiles `|simd| body` for the level `S` and runs it.
///
/// # Safety
/// The CPU must have that level.
macro_rules! at_level {
    ($S:ty, |$simd:ident| $body:expr) => {{
        let $simd = <$S>::assume();
        polyad_simd::vectorized!($simd, move || $body)
    }};
}
pub(super) use at_level;
