//! Steps of a linear congruential generator.

/// Some number of steps at once: a state becomes `state * factor + offset`.
#[derive(Clone, Copy)]
pub(super) struct Jump {
    pub factor: u128,
    pub offset: u128,
}

impl Jump {
    #[inline(always)]
    pub fn apply(self, state: u128) -> u128 {
        state.wrapping_mul(self.factor).wrapping_add(self.offset)
    }

    #[inline(always)]
    pub fn doubled(self) -> Self {
        Self { factor: self.factor.wrapping_mul(self.factor), offset: self.apply(self.offset) }
    }
}
