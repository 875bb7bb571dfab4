//! Small regions as vector loops inside another kernel.

use polyad_core::Layout;
use polyad_core::primitive::{Fused, Region};
use polyad_kernel::Address;

use super::geometry::Geometry;
use super::routes::{Pointer, Route, Routes};
use super::row::add_tile;
use super::schedule::Schedule;
use crate::Mode;
use crate::unit::Unit;

/// Regions that are each one tile, and need no scratch memory.
pub(crate) struct Inline<'a>(Vec<(&'a Region, Geometry, Routes)>);

impl<'a> Inline<'a> {
    /// `None` unless the regions of `fused` are such, for the `layouts` of its inputs and then its outputs.
    pub(crate) fn new(fused: &'a Fused, layouts: &[&Layout], mode: Mode) -> Option<Self> {
        let plan = |region| {
            let geometry = Geometry::new(fused, region, layouts, mode);
            let routes = Routes::new(region, &geometry, false);
            let is_direct = routes.pointers.iter().all(|pointer| pointer.route == Route::Direct);
            (is_direct
                && geometry.strips.count == 1
                && geometry.parts == 1
                && geometry.tile == geometry.whole)
                .then_some((region, geometry, routes))
        };
        fused.regions.iter().map(plan).collect::<Option<_>>().map(Self)
    }

    /// Adds their work, on the `arrays` that start at these addresses.
    pub(crate) fn add_to(self, unit: &mut Unit, arrays: &[Address]) {
        for (region, Geometry { whole, accesses, .. }, routes) in self.0 {
            let start = |pointer: &Pointer| {
                let access = &accesses[pointer.access];
                unit.builder.pointer(
                    arrays[access.array].plus(access.start * access.dtype.itemsize() as isize),
                )
            };
            let pointers = routes.pointers.iter().map(start).collect();
            let count = (whole.rows > 1).then(|| unit.builder.word(whole.rows as i64));
            add_tile(
                unit,
                &Schedule::new(region, &routes, whole.columns, unit.mode),
                &routes,
                pointers,
                count,
            );
        }
    }
}
