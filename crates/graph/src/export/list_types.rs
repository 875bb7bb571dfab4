//! The type of each list's elements, which ONNX states and a program does not.
//!
//! Lists that flow into each other form a class, as in union-find. Any operation that reads or
//! writes one of them gives the type of the whole class.

use std::collections::HashMap;

use polyad_core::primitive::ArrayType;
use polyad_core::{DType, Result};
use polyad_trace::raw::{ListOp, Op, Outcome, Program, Trips, Type, Value, Var};

use super::inexpressible;

type ListVar = (*const Program, Var);

#[derive(Default)]
pub(super) struct ListTypes {
    /// Links from each list towards the one that represents its class.
    parents: HashMap<ListVar, ListVar>,
    /// The type of the elements of each class, by the list that represents it.
    elements: HashMap<ListVar, ArrayType>,
}

impl ListTypes {
    pub(super) fn of<'a>(
        program: &Program,
        outcomes: impl Iterator<Item = Outcome<'a>>,
    ) -> Result<Self> {
        let (mut types, mut seen) = (Self::default(), Vec::new());
        types.visit(program, &mut seen);
        for (list_var, ty) in seen {
            let Type::Array(ty) = ty else { return Err(inexpressible("a list of lists")) };
            if *types.elements.entry(types.class(list_var)).or_insert_with(|| ty.clone()) != ty {
                return Err(inexpressible("a TensorArray whose elements differ in shape"));
            }
        }
        for (&var, outcome) in program.outputs.iter().zip(outcomes) {
            if let Outcome::List { dtype, shape, .. } = outcome {
                let class = types.class((program, var));
                types
                    .elements
                    .entry(class)
                    .or_insert(ArrayType::new(dtype, shape.unwrap_or_default()));
            }
        }
        Ok(types)
    }

    /// Any type serves for a list that is never read or written.
    pub(super) fn element(&self, program: &Program, var: Var) -> ArrayType {
        self.elements
            .get(&self.class((program, var)))
            .cloned()
            .unwrap_or(ArrayType::new(DType::F32, &[]))
    }

    fn class(&self, list_var: ListVar) -> ListVar {
        std::iter::successors(Some(list_var), |list_var| self.parents.get(list_var).copied())
            .last()
            .unwrap_or(list_var)
    }

    /// Puts each list among the `new` values in the class of its counterpart.
    fn join(&mut self, (program, new): (&Program, &[Var]), (other, old): (&Program, &[Var])) {
        for (&new, &old) in
            new.iter().zip(old).filter(|(new, _)| program.types[**new] == Type::List)
        {
            let (new, old) = (self.class((program, new)), self.class((other, old)));
            if new != old {
                self.parents.insert(new, old);
            }
        }
    }

    fn visit(&mut self, program: &Program, seen: &mut Vec<(ListVar, Type)>) {
        for equation in &program.equations {
            let (inputs, outputs) =
                ((program, &equation.inputs[..]), (program, &equation.outputs[..]));
            match &equation.op {
                Op::Constant(Value::List(list)) => {
                    let ty = |value: &Value| match value {
                        Value::Array(x) => Type::Array(ArrayType::new(x.dtype(), x.shape())),
                        _ => Type::List,
                    };
                    let list_var: ListVar = (program, equation.outputs[0]);
                    seen.extend(list.written().map(|(_, value)| (list_var, ty(value))));
                }
                Op::List(op) => {
                    let list: ListVar = (program, equation.inputs[0]);
                    match op {
                        ListOp::Get(_) => {
                            seen.push((list, program.types[equation.outputs[0]].clone()))
                        }
                        ListOp::Set => seen.push((list, program.types[equation.inputs[2]].clone())),
                        ListOp::Add => self.join((program, &equation.inputs[1..]), inputs),
                        _ => {}
                    }
                    self.join(outputs, inputs);
                }
                Op::Cond(branches) => {
                    for branch in branches {
                        self.join((branch, &branch.inputs), (program, &equation.inputs[1..]));
                        self.visit(branch, seen);
                        self.join(outputs, (branch, &branch.outputs));
                    }
                }
                Op::Loop(node) => {
                    let (body, [.., state]) = (&*node.body, node.split(&equation.inputs));
                    self.join((body, &body.inputs), inputs);
                    self.visit(body, seen);
                    self.join((body, &body.outputs), (program, state));
                    self.join(outputs, (program, state));
                    if let Trips::While(test) = &node.trips {
                        self.join((test, &test.inputs), inputs);
                        self.visit(test, seen);
                    }
                }
                Op::Array(_) | Op::Constant(_) | Op::Call(_) | Op::Custom(..) | Op::Eager(_) => {}
            }
        }
    }
}
