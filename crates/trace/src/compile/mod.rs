//! Making a program fast, and running it.
//!
//! A program is simplified, cleared of dead code, and cut into groups that each become one pass
//! over memory. The result is a list of instructions, which free each value at its last use.

mod executable;
mod group;
mod loop_kernel;
mod lower;
mod pieces;
mod print;
mod prune;
mod role;
mod run;
mod simplify;

pub(crate) use executable::Executable;

use polyad_core::{Device, Result};
pub(crate) use prune::inputs_needed;

use crate::ir::Program;

/// The program, simplified and without dead work.
pub(crate) fn tidied(program: &Program) -> Result<Program> {
    Ok(prune::pruned(&simplify::simplified(program, false)?))
}

/// As `tidied`, but with the same derivatives: `stop_gradient` and custom functions stay.
pub fn differentiable(program: &Program) -> Result<Program> {
    Ok(prune::pruned(&simplify::simplified(program, true)?))
}

pub(crate) fn compile(program: &Program, device: Device) -> Result<Executable> {
    let mut executable = Executable::new(&tidied(program)?, 0);
    if !device.is_cpu() {
        executable.move_to(device)?;
    }
    Ok(executable)
}
