//! What has been compiled for each arrangement of some arrays.

use std::sync::Arc;

use polyad_core::PerAxis;
use polyad_runtime::fork::Lock;

use crate::Mode;

struct Variant<T> {
    mode: Mode,
    strides: Vec<PerAxis<isize>>,
    made: Arc<T>,
}

/// A cache by strides and [`Mode`]. It drops its oldest entry when it is full.
pub struct Variants<T>(Lock<Vec<Variant<T>>>);

impl<T> Default for Variants<T> {
    fn default() -> Self {
        Self(Lock::new(Vec::new()))
    }
}

impl<T> Variants<T> {
    /// A loop's first iteration often has strides of its own.
    const MOST: usize = 8;

    /// What was made for these `strides` and the present mode, or else what `make` now gives.
    #[inline]
    pub fn get_or<'a>(
        &self,
        strides: impl Iterator<Item = &'a [isize]> + Clone,
        make: impl FnOnce(Mode) -> T,
    ) -> Arc<T> {
        let mode = Mode::running();
        let fits = |variant: &&Variant<T>| {
            variant.mode == mode
                && variant.strides.iter().zip(strides.clone()).all(|(own, x)| own.iter().eq(x))
        };
        if let Some(variant) = self.0.lock().iter().find(fits) {
            return variant.made.clone();
        }
        let (made, strides) = (Arc::new(make(mode)), strides.map(PerAxis::from).collect());
        let mut all = self.0.lock();
        let oldest = (all.len() == Self::MOST).then(|| all.remove(0));
        all.push(Variant { mode, strides, made: made.clone() });
        // Dropping an array can run the user's code, so the lock must be free by then.
        drop((all, oldest));
        made
    }
}
