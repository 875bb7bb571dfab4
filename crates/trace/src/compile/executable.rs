//! A program as instructions on numbered registers. A register is emptied at its last use.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use polyad_array::raw;
use polyad_compiler::{Carried, FusedKernel, LoopKernel, Sweep, Trend, Variants};
use polyad_core::primitive::{ArrayOp, BinaryOp, DynamicOp};
use polyad_core::{Device, Result, Site};

use super::counted::Counted;
use super::group::{Grouping, Location};
use super::independence::Independence;
use super::lower::{Lowered, lower};
use super::ownership::{Inputs, with_copies, written_operands};
use super::role::Role;
use super::simplify::uniform;
use super::sweeps::{Sweeps, with_sweeps};
use crate::ir::{Eager, Equation, ListOp, Loop, Op, Program, Trips, Type, Value, Var};

/// The index of a value in a frame.
pub(super) type Register = usize;

pub(crate) struct Executable {
    pub(super) constants: Vec<Value>,
    /// The type of each register. The inputs come first.
    pub(super) types: Vec<Type>,
    /// For each input, whether anything reads it.
    pub(super) is_read: Vec<bool>,
    pub(super) instructions: Vec<Instruction>,
    pub(super) outputs: Vec<Input>,
    /// The number of its own registers, plus those of the largest nested program.
    pub(super) frame_len: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Input {
    Constant(usize),
    Shared(Register),
    /// The last read of a register, which may take the value.
    Last(Register),
}

pub(super) struct Instruction {
    pub operation: &'static str,
    pub action: Action,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Register>,
    /// The outputs that nothing reads.
    pub unread: Vec<Register>,
    pub site: Option<Site>,
    /// For a loop or a sweep on the CPU, the instruction as one kernel, where it suits that.
    pub kernels: Option<Box<Kernels>>,
}

pub(super) struct Kernels {
    pub variants: Variants<Option<LoopKernel>>,
    /// The inputs that are written in place.
    pub written: Vec<usize>,
}

pub(super) enum Action {
    /// A kernel, and the names of the operations that were fused into it.
    Fused(Box<FusedKernel>, Vec<&'static str>),
    Array(ArrayOp),
    /// With the names of its operations.
    Sweep(Box<Sweep>, Vec<&'static str>),
    List(ListOp),
    Eager(Eager),
    /// With what is known of its results, unless one is a list.
    Cond(Box<[Executable; 2]>, Option<Vec<Carried>>),
    Loop(Arc<CompiledLoop>),
}

/// See [`Loop`](crate::ir::Loop).
pub(super) struct CompiledLoop {
    pub body: Executable,
    pub trips: Trips<Executable>,
    pub fixed: usize,
    pub sliced: usize,
    /// What is known of its state, unless that has a list.
    pub carried: Option<Vec<Carried>>,
    pub independence: Option<Independence>,
}

/// An instruction on a program's variables, before registers are assigned.
struct VirtualInstruction {
    operation: &'static str,
    action: Action,
    inputs: Vec<Var>,
    outputs: Vec<Var>,
    site: Option<Site>,
    written: Vec<usize>,
}

impl Executable {
    /// Compiles a simplified, pruned program.
    pub(super) fn new(program: &Program, ownership: Inputs, device: Device) -> Self {
        let (swept, sweeps) =
            if device.is_cpu() { Some(with_sweeps(program)) } else { None }.unzip();
        let program = &with_copies(swept.as_ref().unwrap_or(program), ownership);
        let lasting = if let Inputs::State { fixed, .. } = ownership { fixed } else { 0 };
        let (mut constants, mut sources) = (Vec::new(), HashMap::new());
        for equation in &program.equations {
            if let Op::Constant(value) = &equation.op {
                sources.insert(equation.outputs[0], Input::Constant(constants.len()));
                constants.push(value.clone());
            }
        }
        let unallocated = unallocated(program, sweeps.unwrap_or_default(), device);
        let vars = Vec::from_iter(
            program
                .inputs
                .iter()
                .chain(unallocated.iter().flat_map(|instruction| &instruction.outputs))
                .copied(),
        );
        sources
            .extend(vars.iter().enumerate().map(|(register, &var)| (var, Input::Shared(register))));

        // Walking backwards, the first read of a register that is found is its last use.
        let mut is_read = vec![false; vars.len()];
        let read = |vars: &[Var], is_read: &mut [bool]| {
            let source = |var| match sources[var] {
                Input::Shared(register)
                    if !std::mem::replace(&mut is_read[register], true) && register >= lasting =>
                {
                    Input::Last(register)
                }
                source => source,
            };
            let mut sources = Vec::from_iter(vars.iter().rev().map(source));
            sources.reverse();
            sources
        };
        let outputs = read(&program.outputs, &mut is_read);
        let mut end = vars.len();
        let instruction =
            |VirtualInstruction { operation, action, inputs, outputs, site, written }| {
                let outputs = Vec::from_iter(end - outputs.len()..end);
                let unread =
                    outputs.iter().copied().filter(|&register| !is_read[register]).collect();
                end -= outputs.len();
                let has_kernels =
                    device.is_cpu() && matches!(action, Action::Loop(_) | Action::Sweep(..));
                let kernels = has_kernels
                    .then(|| Box::new(Kernels { variants: Variants::default(), written }));
                Instruction {
                    operation,
                    action,
                    inputs: read(&inputs, &mut is_read),
                    outputs,
                    unread,
                    site,
                    kernels,
                }
            };
        let mut instructions = Vec::from_iter(unallocated.into_iter().rev().map(instruction));
        instructions.reverse();
        is_read.truncate(program.inputs.len());

        let nested = instructions.iter().map(|instruction| instruction.action.frame_len()).max();
        let types = vars.iter().map(|&var| program.types[var].clone()).collect();
        Self {
            constants,
            types,
            is_read,
            instructions,
            outputs,
            frame_len: vars.len() + nested.unwrap_or(0),
        }
    }

    pub(super) fn ty(&self, source: Input) -> Type {
        match source {
            Input::Constant(at) => self.constants[at].ty(),
            Input::Shared(register) | Input::Last(register) => self.types[register].clone(),
        }
    }

    /// Moves the constants to a GPU. Single numbers stay on the CPU, so a loop counter never waits.
    pub(super) fn move_to(&mut self, gpu: Device) -> Result<()> {
        for constant in &mut self.constants {
            if let Value::Array(x) = constant
                && x.device().is_cpu()
                && !raw::is_number(x)
            {
                *x = raw::without_repeats(x)?.to_device(gpu)?.broadcast_to(x.shape())?;
            }
        }
        self.instructions.iter_mut().try_for_each(|instruction| match &mut instruction.action {
            Action::Cond(arms, _) => arms.iter_mut().try_for_each(|arm| arm.move_to(gpu)),
            Action::Loop(node) => {
                let node = Arc::get_mut(node).expect("no kernel has it yet");
                if let Trips::While(test) = &mut node.trips {
                    test.move_to(gpu)?;
                }
                node.body.move_to(gpu)
            }
            _ => Ok(()),
        })
    }
}

/// How a part of a loop's state changes, if it is an integer to which each iteration adds a constant.
fn trend(node: &Loop, definitions: &[Option<&Equation>], at: usize) -> Option<Trend> {
    let Equation { op: Op::Array(ArrayOp::Dynamic(DynamicOp::Exact(op))), inputs, .. } =
        definitions[node.body.outputs[at]]?
    else {
        return None;
    };
    let step = uniform(definitions[inputs[1]]?)?.item::<i64>().ok()?;
    (inputs[0] == node.body.inputs[node.state_start() + at] && *op != BinaryOp::Multiply)
        .then_some(if (step >= 0) == (*op == BinaryOp::Add) { Trend::Rises } else { Trend::Falls })
}

impl Action {
    fn of(
        program: &Program,
        Equation { op, outputs, .. }: &Equation,
        written: &[Option<usize>],
        device: Device,
    ) -> Self {
        let carried = |at: usize, source, trend| {
            let Type::Array(ty) = program.types[outputs[at]].clone() else { return None };
            Some(Carried { ty, source, trend })
        };
        match op {
            Op::Array(op) => Self::Array(op.clone()),
            Op::List(op) => Self::List(op.clone()),
            Op::Eager(eager) => Self::Eager(eager.clone()),
            Op::Cond(arms) => {
                let results = (0..outputs.len())
                    .map(|at| carried(at, written[at].map(|input| input - 1), None));
                Self::Cond(
                    Box::new(
                        arms.each_ref().map(|arm| Executable::new(arm, Inputs::Owned, device)),
                    ),
                    results.collect(),
                )
            }
            Op::Loop(node) => {
                let (fixed, sliced, definitions) =
                    (node.fixed, node.sliced, node.body.definitions());
                let part = |program: &Program| {
                    Executable::new(program, Inputs::State { fixed, start: fixed + sliced }, device)
                };
                let counter = Counted::of(node).map(|counted| counted.counter - fixed);
                let trend = |at: usize| {
                    if counter == Some(at) {
                        Some(Trend::Rises)
                    } else {
                        trend(node, &definitions, at)
                    }
                };
                let carried =
                    (0..node.state_len()).map(|at| carried(at, written[at], trend(at))).collect();
                let (body, trips) = (part(&node.body), node.trips.map_test(|test| part(test)));
                Self::Loop(Arc::new(CompiledLoop {
                    body,
                    trips,
                    fixed,
                    sliced,
                    carried,
                    independence: Independence::of(node),
                }))
            }
            Op::Constant(_) | Op::Call(_) | Op::Custom(_) => {
                unreachable!("it needs no instruction")
            }
        }
    }

    fn frame_len(&self) -> usize {
        match self {
            Self::Cond(arms, _) => arms[0].frame_len.max(arms[1].frame_len),
            Self::Loop(node) => match &node.trips {
                Trips::Each { .. } => node.body.frame_len,
                Trips::While(test) => node.body.frame_len + test.frame_len,
            },
            _ => 0,
        }
    }
}

fn unallocated(program: &Program, mut sweeps: Sweeps, device: Device) -> Vec<VirtualInstruction> {
    let (grouping, definitions) = (Grouping::of(program, &sweeps), program.definitions());
    let mut unallocated = Vec::new();
    for equation @ Equation { operation, op, inputs, outputs, site } in &program.equations {
        let var = outputs[0];
        match grouping.locations[var] {
            _ if matches!(op, Op::Constant(_)) => {}
            // It has done its work by keeping its operand.
            _ if matches!(op, Op::Array(ArrayOp::Dynamic(DynamicOp::Keep)))
                && grouping.needed_at[var].is_none() => {}
            Location::Group(number) if grouping.groups[number].root == var => {
                let Lowered { fused, inputs, outputs, members } =
                    lower(&grouping, &definitions, number);
                let computed = members
                    .into_iter()
                    .map(|var| grouping.candidate(var))
                    .filter(|member| !matches!(member.role, Role::View(_)));
                let action = Action::Fused(
                    Box::new(FusedKernel::new(fused)),
                    computed.map(|member| member.equation.operation).collect(),
                );
                unallocated.push(VirtualInstruction {
                    operation: fused_name(operation),
                    action,
                    inputs,
                    outputs,
                    site: site.clone(),
                    written: Vec::new(),
                });
            }
            Location::Group(_) => {}
            Location::Inline if grouping.needed_at[var].is_none() => {}
            Location::Inline | Location::Alone => {
                let written = written_operands(op);
                let action = match sweeps.remove(&var) {
                    Some((sweep, names)) => Action::Sweep(Box::new(sweep), names),
                    None => Action::of(program, equation, &written, device),
                };
                let (inputs, outputs, written) =
                    (inputs.clone(), outputs.clone(), written.into_iter().flatten().collect());
                unallocated.push(VirtualInstruction {
                    operation,
                    action,
                    inputs,
                    outputs,
                    site: site.clone(),
                    written,
                });
            }
        }
    }
    unallocated
}

/// The profile's name for a group that ends in `operation`. Each is leaked once, and there are few.
fn fused_name(operation: &'static str) -> &'static str {
    static NAMES: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let (mut names, name) =
        (NAMES.lock().unwrap_or_else(PoisonError::into_inner), format!("fused {operation}"));
    names.iter().copied().find(|known| *known == name).unwrap_or_else(|| {
        let name = &*name.leak();
        names.push(name);
        name
    })
}
