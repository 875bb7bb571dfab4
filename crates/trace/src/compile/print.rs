//! Showing an executable to people.

use std::fmt::{self, Display};

use super::executable::{Action, Executable, Input};
use crate::ir::{Trips, Value};

impl Display for Executable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, "program", 0)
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

    fn named(&self, sources: &[Input]) -> String {
        listed(sources.iter().map(|&source| match source {
            Input::Constant(at) => match &self.constants[at] {
                Value::Array(number) if number.ndim() == 0 => number.to_string(),
                other => format!("constant {}", other.ty()),
            },
            Input::Shared(register) | Input::Last(register) => format!("%{register}"),
        }))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, title: &str, depth: usize) -> fmt::Result {
        let indent = "    ".repeat(depth);
        writeln!(f, "{indent}{title}({}):", self.declared(0..self.is_read.len()))?;
        for instruction in &self.instructions {
            let (outputs, inputs) =
                (self.declared(instruction.outputs.clone()), self.named(&instruction.inputs));
            write!(f, "{indent}    {outputs} = ")?;
            match &instruction.action {
                Action::Fused(_, members) => writeln!(f, "fused[{}]({inputs})", members.join(" "))?,
                Action::Array(_) | Action::CopyOf(_) | Action::List(_) => {
                    writeln!(f, "{}({inputs})", instruction.operation)?
                }
                Action::Cond(arms) => {
                    writeln!(f, "cond({inputs})")?;
                    arms[0].write(f, "if true", depth + 2)?;
                    arms[1].write(f, "if false", depth + 2)?;
                }
                Action::Loop(node) => {
                    match &node.trips {
                        Trips::Each { len, reverse } => {
                            writeln!(
                                f,
                                "loop[{len} iterations{}]({inputs})",
                                if *reverse { ", backwards" } else { "" }
                            )?;
                        }
                        Trips::While(test) => {
                            writeln!(f, "loop({inputs})")?;
                            test.write(f, "while", depth + 2)?;
                        }
                    }
                    node.body.write(f, "body", depth + 2)?;
                }
            }
        }
        writeln!(f, "{indent}    return {}", self.named(&self.outputs))
    }
}
