//! Making a program fast, and running it.
//!
//! It is simplified, cleared of dead work, and cut into groups that each become one pass over
//! memory. What is left is a list of instructions that let go of each value at its last use.

mod executable;
mod group;
mod interrupts;
mod lower;
mod pieces;
mod print;
mod prune;
mod role;
mod routine;
mod run;
mod simplify;

pub(crate) use executable::Executable;
pub(crate) use interrupts::Interrupts;
pub use interrupts::set_interrupt_check;
use polyad_core::Result;

use crate::ir::Program;

pub(crate) fn compile(program: &Program) -> Result<Executable> {
    Ok(Executable::new(&prune::pruned(&simplify::simplified(program)?), 0))
}
