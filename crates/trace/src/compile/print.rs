//! Showing an executable to people.

use std::fmt::{self, Display};

use super::executable::{Action, Executable, Rounds, Source};
use crate::ir::Value;

impl Display for Executable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, "program", 0)
    }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

impl Executable {
    fn declared(&self, places: impl IntoIterator<Item = usize>) -> String {
        listed(places.into_iter().map(|place| format!("%{place}: {}", self.types[place])))
    }

    fn named(&self, sources: &[Source]) -> String {
        listed(sources.iter().map(|&source| match source {
            Source::Constant(at) => match &self.constants[at] {
                Value::Array(number) if number.ndim() == 0 => number.to_string(),
                other => format!("constant {}", other.ty()),
            },
            Source::Shared(place) | Source::Last(place) => format!("%{place}"),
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
                Action::Loop(repetition) => {
                    match &repetition.rounds {
                        Rounds::Each { len, reverse } => {
                            writeln!(
                                f,
                                "loop[{len} iterations{}]({inputs})",
                                if *reverse { ", backwards" } else { "" }
                            )?;
                        }
                        Rounds::While(test) => {
                            writeln!(f, "loop({inputs})")?;
                            test.write(f, "while", depth + 2)?;
                        }
                    }
                    repetition.body.write(f, "body", depth + 2)?;
                }
            }
        }
        writeln!(f, "{indent}    return {}", self.named(&self.outputs))
    }
}
