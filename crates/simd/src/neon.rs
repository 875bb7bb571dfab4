//! NEON. The compiler finds its shuffles in the portable form.

use bytemuck::cast;
use pulp::aarch64::Neon;

use crate::lane::Lane;
use crate::lanewise::lanewise;
use crate::native::{by_lane_type, native_arithmetic};
use crate::simd::Simd;

impl Simd for Neon {
    type Raw<T: Lane> = pulp::u32x4;
    type PrefixMask = ();

    native_arithmetic!(from_m64: cast, to_m64: cast);
}
