//! Showing a kernel to people.

use std::fmt::{self, Display};

use crate::form::{Access, Action, Condition, Instruction, Test};
use crate::{Element, Kernel, Op, Stored, Type, Value};

/// The name of a variant, in snake case.
fn name(variant: impl fmt::Debug) -> String {
    let letters = format!("{variant:?}");
    let spaced = letters
        .chars()
        .flat_map(|letter| letter.is_uppercase().then_some('_').into_iter().chain([letter]));
    spaced.skip(1).collect::<String>().to_lowercase()
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            0 => f.write_str("word"),
            1 => f.write_str(&name(self.element)),
            lanes => write!(f, "{}x{lanes}", name(self.element)),
        }
    }
}

impl Kernel {
    fn named(&self, values: &[Value]) -> String {
        let one = |&value: &Value| match (self.values[value.index()].constant, value.ty.element) {
            _ if value == Value::FRAME => "frame".into(),
            (None, _) => format!("v{}", value.number),
            (Some(bits), Element::I32) => (bits as i32).to_string(),
            (Some(bits), Element::I64) => (bits as i64).to_string(),
            (Some(bits), Element::F32) => format!("{:?}", f32::from_bits(bits as u32)),
            (Some(bits), Element::F64) => format!("{:?}", f64::from_bits(bits)),
        };
        Vec::from_iter(values.iter().map(one)).join(", ")
    }

    fn memory(&self, Access { stored, offset }: Access, operands: &[Value]) -> String {
        let form =
            if stored == Stored::Whole { String::new() } else { format!(" as {}", name(stored)) };
        let index =
            operands.get(1).map_or(String::new(), |&index| format!("[{}]", self.named(&[index])));
        format!("({}{offset:+}){index}{form}", self.named(&operands[..1]))
    }

    fn question(&self, Condition { test, is_negated }: Condition, operands: &[Value]) -> String {
        let test = if let Test::Compare(op) = test { name(op) } else { name(test) };
        format!("{}{test} {}", if is_negated { "not " } else { "" }, self.named(operands))
    }

    fn line(&self, Instruction { action, operands, results }: &Instruction) -> String {
        let listed = self.named(operands);
        let text = match *action {
            Action::Compute(op @ (Op::And | Op::Or | Op::Xor)) => {
                let as_bits =
                    Vec::from_iter(operands.iter().map(|x| x.read_as(x.ty.element.integer())));
                format!("{} {}", name(op), self.named(&as_bits))
            }
            Action::Compute(op) => format!("{} {listed}", name(op)),
            Action::Choose(condition) => format!(
                "select {} by {}",
                self.named(&operands[2..]),
                self.question(condition, &operands[..2])
            ),
            Action::Load(access) => format!("load {}", self.memory(access, operands)),
            Action::Store(access) => format!(
                "store {} at {}",
                self.named(&operands[..1]),
                self.memory(access, &operands[1..])
            ),
            Action::Prefetch(access) => format!("prefetch {}", self.memory(access, operands)),
            Action::Call(function) => format!("call {}", self.functions[function]),
            Action::If(condition) => format!("if {}", self.question(condition, operands)),
            Action::While(condition) => format!("while {}", self.question(condition, operands)),
            Action::Else { .. } if operands.is_empty() => "else".into(),
            Action::End if operands.is_empty() => "end".into(),
            Action::Else { .. } => format!("give {listed}; else"),
            Action::End => format!("give {listed}; end"),
            Action::Loop => format!("loop from {listed}"),
            Action::Repeat => format!("repeat with {listed}"),
        };
        let declared = Vec::from_iter(
            results.iter().map(|result| format!("v{}: {}", result.number, result.ty)),
        );
        if declared.is_empty() { text } else { format!("{} = {text}", declared.join(", ")) }
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut depth = 0;
        for instruction in &self.instructions {
            depth -= usize::from(matches!(
                instruction.action,
                Action::Else { .. } | Action::End | Action::Repeat
            ));
            writeln!(f, "{}{}", "    ".repeat(depth), self.line(instruction))?;
            depth += usize::from(matches!(
                instruction.action,
                Action::If(_) | Action::Else { .. } | Action::Loop
            ));
        }
        Ok(())
    }
}
