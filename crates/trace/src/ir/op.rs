//! Everything that a trace can be asked to do.

use std::sync::Arc;

use polyad_array::raw;
use polyad_core::Result;
use polyad_core::primitive::{ArrayOp, BinaryOp, DynamicOp, Primitive};

use super::{Eager, ListOp, Program, Type, Value};

#[derive(Clone)]
#[expect(private_interfaces, reason = "others see only a custom function's program")]
pub enum Op {
    Array(ArrayOp),
    List(ListOp),
    /// A value that is not traced. Only a program holds this.
    Constant(Value),
    /// A call of a compiled function. A program never holds this, because calls are inlined.
    Call(Arc<Program>),
    /// Runs the first program if the first operand is true, else the second, on the other operands.
    Cond([Arc<Program>; 2]),
    Loop(Loop),
    /// A function with a custom derivative.
    Custom(Arc<dyn Custom>),
    Eager(Eager),
}

/// A loop. Its operands are the `fixed` values, then the `sliced` arrays, then the state. The body
/// takes the same, but one sub-array of each sliced array. It returns the next state, and then
/// sub-arrays to stack. The loop's results are the last state and those stacks.
///
/// Here and in branches and calls, an operand may have a known length where the program's input has not.
#[derive(Clone)]
pub struct Loop {
    pub body: Arc<Program>,
    pub trips: Trips,
    pub fixed: usize,
    pub sliced: usize,
}

/// How often a loop runs.
#[derive(Clone)]
pub enum Trips<Test = Arc<Program>> {
    /// One iteration for each of `len` positions.
    Each { len: usize, reverse: bool },
    /// Iterates while a test of the same operands gives true. Nothing is sliced or stacked.
    While(Test),
}

impl<Test> Trips<Test> {
    pub(crate) fn map_test<T>(&self, f: impl FnOnce(&Test) -> T) -> Trips<T> {
        match *self {
            Self::Each { len, reverse } => Trips::Each { len, reverse },
            Self::While(ref test) => Trips::While(f(test)),
        }
    }
}

impl Loop {
    /// Where the state starts among the operands.
    pub(crate) fn state_start(&self) -> usize {
        self.fixed + self.sliced
    }

    pub(crate) fn state_len(&self) -> usize {
        self.body.inputs.len() - self.state_start()
    }

    pub(crate) fn state_types(&self) -> Vec<Type> {
        self.body.input_types().split_off(self.state_start())
    }

    /// Splits a slice with an entry for each operand into the fixed, the sliced and the state.
    pub fn split<'a, T>(&self, operands: &'a [T]) -> [&'a [T]; 3] {
        let start = self.state_start();
        [&operands[..self.fixed], &operands[self.fixed..start], &operands[start..]]
    }
}

impl Op {
    /// What a custom function in a program computes.
    pub fn custom_program(&self) -> Option<&Arc<Program>> {
        if let Self::Custom(custom) = self { custom.program() } else { None }
    }

    /// The programs that it holds.
    pub(crate) fn programs(&self) -> impl Iterator<Item = &Arc<Program>> {
        let all = match self {
            Self::Cond([yes, no]) => [Some(yes), Some(no)],
            Self::Loop(Loop { body, trips: Trips::While(test), .. }) => [Some(body), Some(test)],
            Self::Call(body) | Self::Loop(Loop { body, .. }) => [Some(body), None],
            _ => [self.custom_program(), None],
        };
        all.into_iter().flatten()
    }

    /// See [`Program::has_effects`].
    pub(crate) fn has_effects(&self) -> bool {
        matches!(
            self,
            Self::Array(ArrayOp::Dynamic(DynamicOp::Keep)) | Self::Eager(Eager { draws: true, .. })
        ) || self.programs().any(|program| program.has_effects())
    }

    /// See [`Program::draws`].
    pub(crate) fn draws(&self) -> bool {
        matches!(self, Self::Eager(Eager { draws: true, .. }))
            || self.programs().any(|program| program.draws())
    }

    /// See [`Program::is_dynamic`].
    pub(crate) fn is_dynamic(&self) -> bool {
        matches!(self, Self::Array(ArrayOp::Dynamic(_)) | Self::Eager(_))
            || self.programs().any(|program| program.is_dynamic())
    }

    /// The results' types; or why `inputs` do not fit, as an error of `operation`.
    pub(crate) fn results(&self, operation: &'static str, inputs: &[&Type]) -> Result<Vec<Type>> {
        Ok(match self {
            Self::Array(op) => {
                let inputs = Vec::from_iter(inputs.iter().map(|ty| ty.array()));
                op.results(operation, &inputs)?.into_iter().map(Type::Array).collect()
            }
            Self::List(op) => vec![op.result(operation)?],
            Self::Constant(value) => vec![value.ty()],
            Self::Call(program) => program.output_types(),
            Self::Cond([yes, no]) => {
                let joined = |(a, b): (Type, Type)| a.joined(&b).expect("the arms were checked");
                yes.output_types().into_iter().zip(no.output_types()).map(joined).collect()
            }
            Self::Eager(eager) => eager.results.iter().cloned().map(Type::Array).collect(),
            Self::Loop(node) => {
                let mut types = node.body.output_types();
                types.splice(..node.state_len(), node.state_types());
                if let Trips::Each { len, .. } = node.trips {
                    types[node.state_len()..].iter_mut().for_each(|ty| *ty = ty.stacked(len));
                }
                types
            }
            Self::Custom(custom) => custom.program().expect("it is staged first").output_types(),
        })
    }

    /// Computes the results from `inputs`, none of which is traced.
    pub(crate) fn execute(
        &self,
        operation: &'static str,
        inputs: Vec<Value>,
    ) -> Result<Vec<Value>> {
        match self {
            Self::Array(op) => {
                let inputs = inputs.into_iter().map(Value::into_array).collect();
                Ok(raw::perform(operation, op, inputs)?.into_iter().map(Value::Array).collect())
            }
            Self::List(op) => Ok(vec![op.execute(operation, inputs.into_iter())?]),
            Self::Constant(value) => Ok(vec![value.clone()]),
            Self::Call(program) => program.call(inputs),
            Self::Cond(_) | Self::Loop(_) => {
                Program::of_one(operation, self.clone(), &inputs)?.call(inputs)
            }
            Self::Custom(custom) => custom.call(inputs),
            Self::Eager(eager) => {
                let inputs = Vec::from_iter(inputs.into_iter().map(Value::into_array));
                Ok(eager.call(operation, &inputs)?.into_iter().map(Value::Array).collect())
            }
        }
    }

    /// Whether it cannot fail, and so may be hoisted out of a loop that might never run it.
    pub(crate) fn can_run_early(&self) -> bool {
        use Primitive::*;
        match self {
            Self::Array(ArrayOp::Kernel(Binary { op: BinaryOp::Pow, dtype })) => dtype.is_inexact(),
            Self::Array(ArrayOp::Kernel(primitive)) => {
                primitive.is_elementwise()
                    || matches!(primitive, Reduce { .. } | Matmul { .. } | Concat { .. })
            }
            Self::Array(ArrayOp::View(_) | ArrayOp::Reshape(_) | ArrayOp::Part(_)) => true,
            _ => false,
        }
    }
}

pub(crate) trait Custom: Send + Sync {
    fn call(&self, inputs: Vec<Value>) -> Result<Vec<Value>>;

    /// As `call`, when the function is being differentiated by the `active` inputs.
    fn forward(&self, inputs: Vec<Value>, active: &[bool]) -> Result<Forward>;

    /// What `call` does, once that is staged.
    fn program(&self) -> Option<&Arc<Program>> {
        None
    }
}

/// Takes the residuals and the outputs' cotangents, and returns the cotangents of the first inputs.
/// Any further inputs were captured, and so have no derivative.
pub(crate) type Backward =
    Arc<dyn Fn(Vec<Value>, Vec<Value>) -> Result<Vec<Option<Value>>> + Send + Sync>;

pub(crate) struct Forward {
    pub outputs: Vec<Value>,
    pub residuals: Vec<Value>,
    pub backward: Backward,
}
