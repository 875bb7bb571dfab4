//! Turning a loop over single elements into operations on slices, which use vectors and threads.
//!
//! The slices are used if, when the loop starts, all its indices are in range and no iteration needs what
//! another writes. Otherwise the loop runs as it was written. A sum of floats is never reordered.

use std::iter::zip;

use polyad_array::{Array, Selector, Size, Span, over, raw};
use polyad_core::primitive::{ArrayOp, BinaryOp, DynamicOp, Entry, Number, Path, Primitive, Step};
use polyad_core::{DType, Result};

use super::counted::{Bound, Counted, integer_arithmetic, known_integer};
use super::ownership::{is_write, written_operands};
use crate::control::branch;
use crate::ir::{Equation, Loop, Op, Program, Type, Value, Var, site};
use crate::stack::{bind, with_portability};
use crate::stage::{Stage, stage};

/// With fewer iterations, the test costs more than the vectors save.
const FEWEST: i64 = 16;
/// This bounds the test, which compares each write with every other access.
const MOST_ACCESSES: usize = 32;

/// How a value changes from one iteration to the next.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Same,
    /// It rises by one.
    Rising,
    /// It is a single number, and so becomes a vector.
    Varying,
    /// It is the array at this position among the operands, which the loop writes to.
    Written(usize),
    /// It is an integer to which each iteration adds a term.
    Total,
}

/// A read or a write of one element.
struct Access<'a> {
    equation: &'a Equation,
    indices: Vec<Position>,
    /// Whether the last index rises. The others stay the same.
    moves: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    Known(isize),
    Of(Var),
}

struct Plan<'a> {
    body: &'a Program,
    roles: Vec<Role>,
    accesses: Vec<Access<'a>>,
}

/// The indices of the one element at the end of a path, if that is all that it picks.
fn positions(Path(steps): &Path, integers: &[Var]) -> Option<Vec<Position>> {
    let ([Step::Key(key)], mut integers) = (&steps[..], integers.iter()) else { return None };
    let position = |entry: &Entry| match *entry {
        Entry::At(Number::Known(known)) => Some(Position::Known(known)),
        Entry::At(Number::Operand) => integers.next().copied().map(Position::Of),
        _ => None,
    };
    key.iter().map(position).collect()
}

impl<'a> Plan<'a> {
    fn of(node: &'a Loop, counter: usize) -> Option<Self> {
        let (body, written) = (&*node.body, written_operands(&Op::Loop(node.clone())));
        (!body.types.contains(&Type::List)).then_some(())?;
        let mut plan =
            Self { body, roles: vec![Role::Same; body.types.len()], accesses: Vec::new() };
        let state = |at: usize| match written[at - node.fixed] {
            _ if at == counter => Role::Rising,
            Some(_) => Role::Written(at),
            None => Role::Total,
        };
        (node.fixed..body.inputs.len()).for_each(|at| plan.roles[body.inputs[at]] = state(at));
        let (definitions, uses) = (body.definitions(), body.use_counts());
        for equation in &body.equations {
            plan.roles[equation.outputs[0]] = plan.role_of(equation, &definitions)?;
        }
        let stays = |(&input, &output): (&Var, &Var)| {
            let is_sum = || {
                definitions[output].is_some_and(|sum| sum.inputs.first() == Some(&input))
                    && uses[input] == 1
                    && uses[output] == 1
            };
            plan.roles[input] == plan.roles[output]
                && (plan.roles[input] != Role::Total || is_sum())
        };
        // Such a pair nearly always carries a value from one iteration to the next.
        let is_recurrence = |(a, b): (&Access, &Access)| {
            b.moves && a.indices[..a.indices.len() - 1] == b.indices[..b.indices.len() - 1]
        };
        let suits = zip(&body.inputs[node.fixed..], &body.outputs).all(stays)
            && plan.accesses.iter().any(|access| access.moves)
            && plan.accesses.len() <= MOST_ACCESSES
            && !plan.conflicts().any(is_recurrence);
        suits.then_some(plan)
    }

    fn role_of(
        &mut self,
        equation: &'a Equation,
        definitions: &[Option<&Equation>],
    ) -> Option<Role> {
        use Role::*;
        let (Equation { op, inputs, outputs, .. }, body) = (equation, self.body);
        let (roles, result) = (
            Vec::from_iter(inputs.iter().map(|&var| self.roles[var])),
            body.types[outputs[0]].array(),
        );
        let Op::Array(array_op) = op else { return matches!(op, Op::Constant(_)).then_some(Same) };
        // A sum of such terms cannot overflow, and only rises.
        let is_count = |term: Var| {
            let is_small = |&choice: &Var| {
                known_integer(definitions[choice])
                    .is_some_and(|choice| (0..1 << 14).contains(&choice))
            };
            definitions[term].is_some_and(|own| {
                matches!(own.op, Op::Array(ArrayOp::Kernel(Primitive::Select { .. })))
                    && own.inputs[1..].iter().all(is_small)
            })
        };
        Some(match (array_op, &roles[..], integer_arithmetic(op)) {
            _ if roles.iter().all(|&role| role == Same) && outputs.len() == 1 => Same,
            (ArrayOp::Dynamic(DynamicOp::Keep), ..) => Varying,
            (ArrayOp::Dynamic(DynamicOp::Length(_)), [Written(_)], _) => Same,
            (_, [Rising, Same], Some(BinaryOp::Add | BinaryOp::Subtract))
            | (_, [Same, Rising], Some(BinaryOp::Add))
                if result.shape.is_empty() =>
            {
                Rising
            }
            (ArrayOp::Dynamic(DynamicOp::Exact(BinaryOp::Add)), [Total, Varying], _)
                if is_count(inputs[1]) =>
            {
                Total
            }
            (
                &ArrayOp::Kernel(Primitive::Binary { op: BinaryOp::Add, dtype }),
                [Total, Varying],
                _,
            ) if dtype.is_integer() && result.shape.is_empty() => Total,
            (ArrayOp::Dynamic(DynamicOp::Slice(path)), [Same | Written(_), ..], _) => {
                if self.note(equation, positions(path, &inputs[1..])?)? { Varying } else { Same }
            }
            (
                ArrayOp::Dynamic(DynamicOp::Assign { path, add: false }),
                &[target @ Written(_), Same | Varying, ..],
                _,
            ) => self.note(equation, positions(path, &inputs[2..])?)?.then_some(target)?,
            (ArrayOp::Kernel(primitive), ..)
                if primitive.is_elementwise() && op.can_run_early() && result.shape.is_empty() =>
            {
                roles.iter().all(|role| matches!(role, Same | Varying)).then_some(Varying)?
            }
            _ => return None,
        })
    }

    /// Adds an access, if its indices suit. Returns whether it moves.
    fn note(&mut self, equation: &'a Equation, indices: Vec<Position>) -> Option<bool> {
        let role = |position: &Position| {
            if let Position::Of(var) = *position { self.roles[var] } else { Role::Same }
        };
        let (last, others) = indices.split_last()?;
        let moves = role(last) == Role::Rising;
        (others.iter().all(|other| role(other) == Role::Same)
            && (moves || role(last) == Role::Same))
            .then_some(())?;
        self.accesses.push(Access { equation, indices, moves });
        Some(moves)
    }

    /// Each write, with each access to the same array at other indices.
    fn conflicts(&self) -> impl Iterator<Item = (&Access<'a>, &Access<'a>)> {
        let array = |access: &Access| self.roles[access.equation.inputs[0]];
        let pairs = self
            .accesses
            .iter()
            .filter(|own| is_write(&own.equation.op))
            .flat_map(|write| self.accesses.iter().map(move |other| (write, other)));
        pairs.filter(move |(write, other)| {
            array(write) == array(other) && write.indices != other.indices
        })
    }
}

/// The body's values for `count` iterations at once. One that rises has its first value.
#[derive(Clone)]
struct Values<'a> {
    plan: &'a Plan<'a>,
    all: Vec<Option<Array>>,
    count: Array,
}

impl Values<'_> {
    fn get(&self, var: Var) -> Array {
        // Until the writes are done, an array is as it was before the loop.
        let source = if let Role::Written(at) = self.plan.roles[var] {
            self.plan.body.inputs[at]
        } else {
            var
        };
        self.all[var].as_ref().or(self.all[source].as_ref()).expect("it is computed first").clone()
    }

    fn position(&self, position: Position) -> Array {
        match position {
            Position::Known(known) => Array::scalar(known as i64),
            Position::Of(var) => self.get(var),
        }
    }

    /// Computes the values that do not vary, or else the others.
    fn compute(&mut self, varying: bool) -> Result<()> {
        let plan = self.plan;
        for equation in &plan.body.equations {
            let (var, role) = (equation.outputs[0], plan.roles[equation.outputs[0]]);
            if varying != matches!(role, Role::Same | Role::Rising) {
                self.all[var] = site::at(&equation.site, || self.result(equation, role))?;
            }
        }
        Ok(())
    }

    fn result(&self, equation: &Equation, role: Role) -> Result<Option<Array>> {
        let Equation { operation, op, inputs, .. } = equation;
        let access = self
            .plan
            .accesses
            .iter()
            .find(|access| access.moves && std::ptr::eq(access.equation, equation));
        let mut operands = match (op, role) {
            (Op::Constant(value), _) => return Ok(Some(value.array().clone())),
            (Op::Array(ArrayOp::Dynamic(DynamicOp::Keep)), Role::Varying) => return Ok(None),
            _ => Vec::from_iter(inputs.iter().map(|&var| self.get(var))),
        };
        if let Some(Access { indices, .. }) = access {
            let mut positions =
                Vec::from_iter(indices.iter().map(|&position| self.position(position)));
            let first = positions.pop().expect("the last index moves");
            let span = Span::new(&first, first.add(&self.count)?);
            let key = Vec::from_iter(positions.iter().map(Selector::from).chain([span.into()]));
            let view = raw::basic_view(key.len(), &key)?.expect("it has no index array");
            return if is_write(op) {
                view.write(operation, operands.remove(0), operands.remove(0), true)
            } else {
                view.read(&operands[0])
            }
            .map(Some);
        }
        if role == Role::Total {
            operands[1] = operands[1]
                .sum(over(0).dtype(self.plan.body.types[equation.outputs[0]].array().dtype))?;
        }
        Ok(bind(operation, op, operands.into_iter().map(Value::Array).collect())?
            .pop()
            .map(Value::into_array))
    }

    /// The first element that an access touches, with each index counted from the start of its axis.
    fn corner(&self, access: &Access) -> Result<Vec<Array>> {
        let from_start = |(&position, len): (_, Size)| {
            let position = self.position(position);
            position.less(0)?.select(position.add(len.to_array()?)?, &position)
        };
        zip(&access.indices, self.get(access.equation.inputs[0]).sizes()?).map(from_start).collect()
    }

    /// Whether slices mean what the loop does.
    fn is_safe(&self) -> Result<Array> {
        let mut is_safe = Array::scalar(true);
        for access in self.plan.accesses.iter().filter(|access| access.moves) {
            let last = access.indices.len() - 1;
            let (first, len) = (
                self.position(access.indices[last]),
                self.get(access.equation.inputs[0]).sizes()?[last].to_array()?,
            );
            is_safe = is_safe.logical_and(
                first
                    .greater_equal(0)?
                    .logical_and(first.less_equal(len.subtract(&self.count)?)?)?,
            )?;
        }
        for (write, other) in self.plan.conflicts() {
            let (own, others, last) =
                (self.corner(write)?, self.corner(other)?, write.indices.len() - 1);
            let extent = if other.moves { self.count.clone() } else { Array::scalar(1_i64) };
            let mut is_apart = own[last]
                .add(&self.count)?
                .less_equal(&others[last])?
                .logical_or(others[last].add(extent)?.less_equal(&own[last])?)?;
            for axis in (0..last).filter(|&axis| write.indices[axis] != other.indices[axis]) {
                is_apart = is_apart.logical_or(own[axis].not_equal(&others[axis])?)?;
            }
            is_safe = is_safe.logical_and(is_apart)?;
        }
        Ok(is_safe)
    }
}

/// A program from a loop's operands to the state with which the loop is left to start. That is its last
/// state, if slices could do its work. `known` gives the operands that are constant integers.
pub(super) fn vectorized(
    operation: &'static str,
    node: &Loop,
    known: impl Fn(usize) -> Option<i64>,
) -> Option<Program> {
    let Counted { counter, bound } = Counted::of(node)?;
    let (plan, body) = (Plan::of(node, counter)?, &node.body);
    let trace = |stage: &Stage| {
        let mut operands =
            Vec::from_iter(stage.inputs(body.input_types())?.into_iter().map(Value::into_array));
        for (at, operand) in operands
            .iter_mut()
            .enumerate()
            .filter(|(_, x)| x.ndim() == 0 && x.dtype() == DType::I64)
        {
            known(at).into_iter().for_each(|known| *operand = Array::scalar(known));
        }
        let stop = match bound {
            Bound::Known(known) => Array::scalar(known),
            Bound::Operand(at) => operands[at].clone(),
        };
        let unchanged = || Ok(operands[node.fixed..].iter().cloned().map(Value::Array).collect());
        let mut values = Values {
            plan: &plan,
            all: vec![None; body.types.len()],
            count: stop.subtract(&operands[counter])?,
        };
        zip(&body.inputs, &operands)
            .for_each(|(&var, operand)| values.all[var] = Some(operand.clone()));
        let is_long =
            operands[counter].less(&stop)?.logical_and(values.count.greater_equal(FEWEST)?)?;
        let by_slices = |mut values: Values| {
            values.compute(true)?;
            values.all[body.outputs[counter - node.fixed]] = Some(stop.clone());
            Ok(body.outputs.iter().map(|&var| values.get(var).into()).collect())
        };
        branch(operation, &is_long, |is_long| {
            if !is_long {
                return unchanged();
            }
            values.compute(false)?;
            branch(operation, &values.is_safe()?, |is_safe| {
                if is_safe { by_slices(values.clone()) } else { unchanged() }
            })
        })
    };
    // A constant index that is out of range is for the loop itself to report.
    with_portability(false, || stage(operation, trace)).ok().map(|staged| staged.program)
}
