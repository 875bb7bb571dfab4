//! Making a program fast, and running it.
//!
//! A program is simplified, cleared of dead code, and cut into groups that each become one pass
//! over memory. The result is a list of instructions, which free each value at its last use.

mod counted;
mod executable;
mod group;
mod independence;
mod lengths;
mod loop_kernel;
mod loops;
mod lower;
mod masks;
mod ownership;
mod pieces;
mod print;
mod prune;
mod role;
mod run;
mod scalars;
mod simplify;
mod speculation;
mod sweeps;
mod vectorize;

pub(crate) use executable::Executable;

use polyad_core::{Device, Result};
pub(crate) use prune::inputs_needed;

use self::ownership::Inputs;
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
    let program = tidied(program)?;
    let ownership = if program.owns_inputs { Inputs::Owned } else { Inputs::Shared };
    let mut executable = Executable::new(&program, ownership, device);
    if !device.is_cpu() {
        executable.move_to(device)?;
    }
    Ok(executable)
}
