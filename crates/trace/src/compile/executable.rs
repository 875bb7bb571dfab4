//! A program as instructions on numbered registers. A register is emptied at its last use.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use polyad_array::raw;
use polyad_compiler::{FusedKernel, LoopKernel, Variants};
use polyad_core::layout::IndexMap;
use polyad_core::primitive::{ArrayOp, Primitive};
use polyad_core::{Device, Result};

use super::group::{Grouping, Location};
use super::lower::{Lowered, lower};
use super::role::Role;
use crate::ir::{Equation, ListOp, Op, Program, Trips, Type, Value, Var};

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
}

pub(super) enum Action {
    /// A kernel, and the names of the operations that were fused into it.
    Fused(Box<FusedKernel>, Vec<&'static str>),
    Array(ArrayOp),
    /// A copy of a view.
    CopyOf(IndexMap),
    List(ListOp),
    Cond(Box<[Executable; 2]>),
    Loop(Box<CompiledLoop>),
}

/// See [`Loop`](crate::ir::Loop).
pub(super) struct CompiledLoop {
    pub body: Executable,
    pub trips: Trips<Executable>,
    pub fixed: usize,
    pub sliced: usize,
    /// The whole loop as one kernel, where it suits that. It is `None` on a GPU.
    pub kernels: Option<Variants<Option<LoopKernel>>>,
}

/// An instruction on a program's variables, before registers are assigned.
struct VirtualInstruction {
    operation: &'static str,
    action: Action,
    inputs: Vec<Var>,
    outputs: Vec<Var>,
}

impl Executable {
    /// Compiles a simplified, pruned program. Its first `lasting` inputs stay for the next run.
    pub(super) fn new(program: &Program, lasting: usize) -> Self {
        let (mut constants, mut sources) = (Vec::new(), HashMap::new());
        for equation in &program.equations {
            if let Op::Constant(value) = &equation.op {
                sources.insert(equation.outputs[0], Input::Constant(constants.len()));
                constants.push(value.clone());
            }
        }
        let unallocated = unallocated(program);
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
        let instruction = |VirtualInstruction { operation, action, inputs, outputs }| {
            let outputs = Vec::from_iter(end - outputs.len()..end);
            let unread = outputs.iter().copied().filter(|&register| !is_read[register]).collect();
            end -= outputs.len();
            Instruction { operation, action, inputs: read(&inputs, &mut is_read), outputs, unread }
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
            Action::Cond(arms) => arms.iter_mut().try_for_each(|arm| arm.move_to(gpu)),
            Action::Loop(node) => {
                node.kernels = None;
                if let Trips::While(test) = &mut node.trips {
                    test.move_to(gpu)?;
                }
                node.body.move_to(gpu)
            }
            Action::Fused(..) | Action::Array(_) | Action::CopyOf(_) | Action::List(_) => Ok(()),
        })
    }
}

impl Action {
    fn of(op: &Op) -> Self {
        match op {
            Op::Array(op) => Self::Array(op.clone()),
            Op::List(op) => Self::List(op.clone()),
            Op::Cond(arms) => {
                Self::Cond(Box::new(arms.each_ref().map(|arm| Executable::new(arm, 0))))
            }
            Op::Loop(node) => {
                let trips = node.trips.map_test(|test| Executable::new(test, node.fixed));
                let (body, fixed, sliced) =
                    (Executable::new(&node.body, node.fixed), node.fixed, node.sliced);
                let kernels = Some(Variants::default());
                Self::Loop(Box::new(CompiledLoop { body, trips, fixed, sliced, kernels }))
            }
            Op::Constant(_) | Op::Call(_) | Op::Custom(_) => {
                unreachable!("it needs no instruction")
            }
        }
    }

    fn frame_len(&self) -> usize {
        match self {
            Self::Cond(arms) => arms[0].frame_len.max(arms[1].frame_len),
            Self::Loop(node) => match &node.trips {
                Trips::Each { .. } => node.body.frame_len,
                Trips::While(test) => node.body.frame_len + test.frame_len,
            },
            Self::Fused(..) | Self::Array(_) | Self::CopyOf(_) | Self::List(_) => 0,
        }
    }
}

fn unallocated(program: &Program) -> Vec<VirtualInstruction> {
    let (grouping, definitions) = (Grouping::of(program), program.definitions());
    let mut unallocated = Vec::new();
    for Equation { operation, op, inputs, outputs } in &program.equations {
        let var = outputs[0];
        match grouping.locations[var] {
            _ if matches!(op, Op::Constant(_)) => {}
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
                });
            }
            Location::Group(_) => {}
            Location::Inline if grouping.needed_at[var].is_none() => {}
            Location::Inline | Location::Alone => unallocated.push(VirtualInstruction {
                operation,
                action: Action::of(op),
                inputs: inputs.clone(),
                outputs: outputs.clone(),
            }),
        }
    }
    copy_slices_of_targets(program, &mut unallocated);
    unallocated
}

/// Copies a small view of an array that is written later. Otherwise the write must copy the whole.
fn copy_slices_of_targets(program: &Program, unallocated: &mut [VirtualInstruction]) {
    let mut targets = HashSet::new();
    let size = |var: Var| program.types[var].array().size();
    for VirtualInstruction { action, inputs, outputs, .. } in unallocated.iter_mut().rev() {
        match action {
            Action::Array(ArrayOp::Update { .. } | ArrayOp::Kernel(Primitive::Scatter { .. })) => {
                _ = targets.insert(inputs[0])
            }
            Action::Array(ArrayOp::View(view))
                if targets.contains(&inputs[0]) && 2 * size(outputs[0]) <= size(inputs[0]) =>
            {
                *action = Action::CopyOf(view.clone());
            }
            _ => {}
        }
    }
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
