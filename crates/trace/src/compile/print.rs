//! Showing an executable to people.

use std::fmt::{self, Display};

use polyad_compiler::{LoopKernel, Mode};
use polyad_core::{Layout, Order};

use super::executable::{Action, Executable, Input, Instruction};
use crate::ir::{Trips, Type, Value};

/// The alternate form also has the kernels, as they are for arrays in C order.
impl Display for Executable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, "program", 0, f.alternate())
    }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

impl Executable {
    fn declared(&self, registers: impl IntoIterator<Item = usize>) -> String {
        listed(
            registers.into_iter().map(|register| format!("%{register}: {}", self.types[register])),
        )
    }

    /// The kernel of an `instruction` for arrays in C order, if it has one.
    fn shown_kernel(&self, instruction: &Instruction) -> Option<LoopKernel> {
        let packed = |&source: &Input| {
            let Type::Array(ty) = self.ty(source) else { return None };
            Layout::contiguous(&ty.shape_with(2), Order::C).ok()
        };
        let layouts: Vec<_> = instruction.inputs.iter().map(packed).collect::<Option<_>>()?;
        self.kernel(instruction, Mode::showing(), &self.parameters(instruction, layouts.iter()))
    }

    fn named(&self, sources: &[Input]) -> String {
        listed(sources.iter().map(|&source| match source {
            Input::Constant(at) => match &self.constants[at] {
                Value::Array(number) if number.ndim() == 0 => number.to_string(),
                other => format!("constant {}", other.ty()),
            },
            Input::Shared(register) | Input::Last(register) => format!("%{register}"),
        }))
    }

    fn write(
        &self,
        f: &mut fmt::Formatter<'_>,
        title: &str,
        depth: usize,
        has_kernels: bool,
    ) -> fmt::Result {
        let listing = |f: &mut fmt::Formatter<'_>, text: &str| {
            text.lines().try_for_each(|line| writeln!(f, "{}| {line}", "    ".repeat(depth + 2)))
        };
        let indent = "    ".repeat(depth);
        writeln!(f, "{indent}{title}({}):", self.declared(0..self.is_read.len()))?;
        for instruction in &self.instructions {
            let (outputs, inputs) =
                (self.declared(instruction.outputs.clone()), self.named(&instruction.inputs));
            write!(f, "{indent}    {outputs} = ")?;
            match &instruction.action {
                Action::Fused(kernel, members) => {
                    writeln!(f, "fused[{}]({inputs})", members.join(" "))?;
                    if has_kernels {
                        listing(f, &kernel.listing())?;
                    }
                }
                Action::Sweep(_, members) => {
                    writeln!(f, "fused[{}]({inputs})", members.join(" "))?;
                    let kernel = has_kernels.then(|| self.shown_kernel(instruction)).flatten();
                    kernel.iter().try_for_each(|kernel| listing(f, kernel.listing()))?;
                }
                Action::Array(_) | Action::Eager(_) | Action::List(_) => {
                    writeln!(f, "{}({inputs})", instruction.operation)?
                }
                Action::Cond(arms, _) => {
                    writeln!(f, "cond({inputs})")?;
                    arms[0].write(f, "if true", depth + 2, has_kernels)?;
                    arms[1].write(f, "if false", depth + 2, has_kernels)?;
                }
                Action::Loop(node) => {
                    let kernel = self.shown_kernel(instruction);
                    let (has_parts, kind) = (
                        has_kernels && kernel.is_none(),
                        match (&kernel, &node.independence) {
                            (None, _) => "loop",
                            (_, None) => "kernel loop",
                            _ => "parallel kernel loop",
                        },
                    );
                    let kernel = kernel.filter(|_| has_kernels);
                    match &node.trips {
                        Trips::Each { len, reverse } => {
                            writeln!(
                                f,
                                "{kind}[{len} iterations{}]({inputs})",
                                if *reverse { ", backwards" } else { "" }
                            )?;
                        }
                        Trips::While(test) => {
                            writeln!(f, "{kind}({inputs})")?;
                            test.write(f, "while", depth + 2, has_parts)?;
                        }
                    }
                    node.body.write(f, "body", depth + 2, has_parts)?;
                    kernel.iter().try_for_each(|kernel| listing(f, kernel.listing()))?;
                }
            }
        }
        writeln!(f, "{indent}    return {}", self.named(&self.outputs))
    }
}
