//! What a distribution draws from.

/// Whether a distribution reads the stream in words of 64 bits or halves of 32. Reading words does
/// not use up a spare half.
#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Word,
    Half,
}

/// A stream of random bits. Loops are compiled for two: `Pcg64`, whose state fits in registers, and
/// [`Generator`](crate::Generator), which serves every other case.
pub(crate) trait Source: Sized {
    fn next_word(&mut self) -> u64;

    fn next_half(&mut self) -> u32;

    /// A multiple of 2⁻⁵³ in `[0, 1)`.
    fn fraction(&mut self) -> f64;

    fn fill_words(&mut self, words: &mut [u64]);

    fn fill_halves(&mut self, halves: &mut [u32]);

    /// Whether draws must follow the algorithms of NumPy's `RandomState`.
    #[inline(always)]
    fn is_legacy(&self) -> bool {
        false
    }

    /// The next standard normal draw, if the source [`is_legacy`](Self::is_legacy).
    #[inline(always)]
    fn legacy_normal(&mut self) -> Option<f64> {
        None
    }

    /// Runs a rare path. A source that fits in registers runs it on a copy, so that the caller's
    /// loop can keep it there.
    #[inline(always)]
    fn on_copy<T>(&mut self, path: impl FnOnce(&mut Self) -> T) -> T {
        path(self)
    }
}

/// Evaluates `body` with the quickest [`Source`] for a generator.
macro_rules! with_source {
    ($generator:expr, |$source:ident| $body:expr) => {
        match $generator.plain_pcg() {
            Some($source) => $body,
            None => {
                let $source = &mut *$generator;
                $body
            }
        }
    };
}
pub(crate) use with_source;
