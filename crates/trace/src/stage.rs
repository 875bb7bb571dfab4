//! Turning a function into a program, by calling it on values that have only types.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use polyad_array::{Array, raw, s};
use polyad_core::primitive::{ArrayOp, DynamicOp};
use polyad_core::{DType, Layout, Order, Result, bail};

use crate::ir::{Equation, Op, Program, Type, Value, Var};
use crate::snapshot::{Snapshots, has_same_bits};
use crate::stack::{self, Level, Trace};
use crate::traced::{Kind, Traced, is_row_major};

/// The trace that writes a program.
#[derive(Default)]
pub(crate) struct Builder {
    program: Program,
    /// Values of outer traces that were used, and the variables that stand for them.
    captures: Vec<(Value, Var)>,
    /// Those variables, by the value.
    captured: HashMap<Identity, Var>,
    /// The variables of constant arrays, by their memory.
    constants: HashMap<(usize, DType, Layout), Var>,
    /// The variable that holds each length that was asked for.
    lengths: HashMap<(Var, usize), Var>,
    snapshots: Snapshots,
    repeats: bool,
}

/// The handle that a function gets while it is staged.
pub(crate) struct Stage(Level);

/// A program whose first inputs are the values that it `captured`.
pub(crate) struct Staged {
    pub program: Program,
    pub captured: Vec<Value>,
}

impl Stage {
    /// A value for the program's next input.
    pub(crate) fn input(&self, ty: Type) -> Result<Value> {
        let var = stack::with_innermost(|_, trace| {
            let Trace::Stage(builder) = trace else { panic!("a stage is innermost") };
            let program = &mut builder.program;
            let var = program.var(ty.clone());
            program.inputs.push(var);
            var
        });
        Traced::value(self.0, ty, Kind::Staged(var))
    }

    pub(crate) fn inputs(&self, types: impl IntoIterator<Item = Type>) -> Result<Vec<Value>> {
        types.into_iter().map(|ty| self.input(ty)).collect()
    }
}

/// The program that computes what `body` returns.
pub(crate) fn stage(
    operation: &'static str,
    body: impl FnOnce(&Stage) -> Result<Vec<Value>>,
) -> Result<Staged> {
    Builder::run(operation, false, Box::new(body))
}

/// As [`stage`], for a loop's body. Work that is the same in each iteration is hoisted out of it.
pub(crate) fn stage_repeated(
    operation: &'static str,
    body: impl FnOnce(&Stage) -> Result<Vec<Value>>,
) -> Result<Staged> {
    Builder::run(operation, true, Box::new(body))
}

/// A constant as a value of the innermost trace, which is a stage.
pub(crate) fn lifted(array: &Array) -> Result<Array> {
    let (level, var) = stack::with_innermost(|level, trace| match trace {
        Trace::Stage(builder) => builder.constant(array.clone().into()).map(|var| (level, var)),
        _ => {
            bail!(Trace, "script", "a transform is applied to a function that is defined in a scripted one"; "apply it outside")
        }
    })?;
    let traced =
        Traced::value(level, Value::from(array.clone()).ty(), Kind::Staged(var))?.into_array();
    Ok(Traced::with_origin(traced, None, is_row_major(array)))
}

/// What is the same for two tracers only if they stand for one value.
type Identity = (Level, usize);

fn identity(traced: &Traced) -> Identity {
    (
        traced.level,
        if let Kind::Staged(var) = traced.kind { var } else { std::ptr::from_ref(traced).addr() },
    )
}

/// Boxed, so that what surrounds its call is compiled once.
type Body<'a> = Box<dyn FnOnce(&Stage) -> Result<Vec<Value>> + 'a>;

impl Builder {
    fn run(operation: &'static str, repeats: bool, body: Body) -> Result<Staged> {
        let (level, trace) =
            (Level::new(), Trace::Stage(Box::new(Self { repeats, ..Self::default() })));
        let (outputs, trace) = stack::within(level, trace, || body(&Stage(level)))?;
        let Trace::Stage(builder) = trace else { unreachable!("it is the trace that went in") };
        let mut builder = *builder;
        builder.program.outputs = builder.vars(level, operation, outputs)?;
        let Self { mut program, captures, .. } = builder;
        program.inputs.splice(..0, captures.iter().map(|(_, var)| *var));
        Ok(Staged { program, captured: captures.into_iter().map(|(value, _)| value).collect() })
    }

    /// Whether `op` goes into the program although none of its inputs comes from there.
    pub(crate) fn claims(&self, op: &Op) -> bool {
        !(self.repeats && op.can_run_early())
    }

    pub(crate) fn record(
        &mut self,
        level: Level,
        operation: &'static str,
        op: &Op,
        inputs: Vec<Value>,
    ) -> Result<Vec<Value>> {
        let inputs = self.vars(level, operation, inputs)?;
        let outputs = match op {
            Op::Call(callee) => {
                callee.interpret(inputs, |Equation { operation, op, .. }, inputs| {
                    self.program.push(operation, op.clone(), inputs)
                })?
            }
            &Op::Array(ArrayOp::Dynamic(DynamicOp::Length(axis))) => {
                vec![match self.lengths.entry((inputs[0], axis)) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => {
                        *new.insert(self.program.push(operation, op.clone(), inputs)?[0])
                    }
                }]
            }
            _ => self.program.push(operation, op.clone(), inputs)?,
        };
        let value =
            |var: Var| Traced::value(level, self.program.types[var].clone(), Kind::Staged(var));
        outputs.into_iter().map(value).collect()
    }

    fn vars(
        &mut self,
        level: Level,
        operation: &'static str,
        values: Vec<Value>,
    ) -> Result<Vec<Var>> {
        let mut var = |value: Value| match value.traced() {
            Some(&Traced { kind: Kind::Staged(var), level: own, .. }) if own == level => Ok(var),
            Some(traced) => {
                stack::check_open(operation, &value)?;
                let var = self.captured.entry(identity(traced)).or_insert_with(|| {
                    let var = self.program.var(value.ty());
                    self.captures.push((value.clone(), var));
                    var
                });
                Ok(*var)
            }
            None => self.constant(value),
        };
        values.into_iter().map(&mut var).collect()
    }

    fn constant(&mut self, value: Value) -> Result<Var> {
        let value = match value {
            Value::Array(array) => self.snapshots.take(compacted(array)?.into())?,
            list => list,
        };
        let place = match &value {
            Value::Array(x) => {
                Some((raw::dense("jit", x)?.buffer().data().addr(), x.dtype(), x.layout().clone()))
            }
            _ => None,
        };
        if let Some(&var) = place.as_ref().and_then(|place| self.constants.get(place)) {
            return Ok(var);
        }
        let var = self.program.push("constant", Op::Constant(value), Vec::new())?[0];
        self.constants.extend(place.map(|place| (place, var)));
        Ok(var)
    }
}

/// Turns an array of equal elements into a broadcast of one, so a program need not hold or read it.
fn compacted(array: Array) -> Result<Array> {
    if array.size() < 2 || !array.is_contiguous(Order::C) {
        return Ok(array);
    }
    let flat = array.reshape(&[array.size()])?;
    if !has_same_bits(&flat.slice(s![1..])?, &flat.slice(s![..-1])?)? {
        return Ok(array);
    }
    flat.slice(s![0])?.copy()?.broadcast_to(array.shape())
}

impl Staged {
    /// Gives two programs the same captures, the union of their own, and also returns those values.
    pub(crate) fn side_by_side(pair: [Staged; 2]) -> ([Arc<Program>; 2], Vec<Value>) {
        let key = |value: &Value| value.traced().map(identity);
        let mut all = pair[0].captured.clone();
        let known: std::collections::HashSet<_> = all.iter().map(key).collect();
        all.extend(pair[1].captured.iter().filter(|value| !known.contains(&key(value))).cloned());
        let widened = |Staged { mut program, captured }| {
            let own: HashMap<_, _> = captured.iter().map(key).zip(program.inputs.clone()).collect();
            let var =
                |value| own.get(&key(value)).copied().unwrap_or_else(|| program.var(value.ty()));
            let vars = Vec::from_iter(all.iter().map(var));
            program.inputs.splice(..captured.len(), vars);
            Arc::new(program)
        };
        (pair.map(widened), all)
    }
}
