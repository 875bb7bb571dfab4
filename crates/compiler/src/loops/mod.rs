//! A whole loop, or a sweep, as one kernel, whose iterations neither dispatch nor allocate.
//!
//! An array of a few elements is held as so many values in registers. Any other is in memory: that of
//! an argument, a part of the frame, or a [slot](slots). Where the work on one has no instructions, the
//! kernel calls the code that eager operations or fused regions use.

mod control;
mod exact;
mod fixed;
mod formulas;
mod held;
mod host;
mod indexing;
mod interface;
mod joining;
mod primitives;
mod products;
mod sharing;
mod slots;
mod sweep;
mod views;

use std::rc::Rc;

use polyad_core::{Dense, Site};
use polyad_kernel::Address;

pub use self::control::{Carried, Trend};
pub use self::held::Held;
pub use self::interface::{LoopKernel, Parameter};
pub use self::sharing::Independent;
use self::slots::{Slot, Vacancies};
pub use self::sweep::{Sink, Sweep, Term};
use crate::unit::Unit;

/// A kernel that is being built from operations on arrays.
///
/// Its methods panic if their operands do not have the types that the operation takes.
pub struct LoopBuilder {
    unit: Unit,
    /// Each with the slot that holds the argument, and the room for its words.
    parameters: Vec<(Parameter, Slot, Address)>,
    /// The constants that the kernel reads from memory.
    constants: Vec<(Dense, Slot)>,
    slots: Vec<Slot>,
    vacant: Rc<Vacancies>,
    /// The numbers of buffers and of loops so far.
    buffers: usize,
    loops: usize,
    /// The iterations that are left until the host is next polled.
    countdown: Address,
    /// Whether some writes to an argument go to a copy, which is then written back whole.
    overwrites_argument: bool,
}

impl LoopBuilder {
    /// Says where the operations that follow stand in the user's source.
    pub fn set_site(&mut self, site: &Option<Site>) {
        self.unit.site.clone_from(site);
    }
}
