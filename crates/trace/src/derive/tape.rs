//! Recording operations, and going back over them.

use std::iter::zip;
use std::sync::Arc;

use polyad_array::raw::Placement;
use polyad_core::primitive::UNKNOWN;
use polyad_core::{DType, Device, Result};

use super::linear::var_of;
use super::rules::{self, Dependence, Rule};
use super::step::{Step, sizes_of};
use super::sums::{Cotangent, Presence, Sums, wide};
use crate::ir::{Op, Type, Value, device_of};
use crate::snapshot::Snapshots;
use crate::stack::{self, Level, Trace, bind};
use crate::traced::{Kind, Slot, Traced};

/// The recorded operations. They are one flat list, so neither walking nor dropping it recurses.
#[derive(Default)]
pub(crate) struct Tape {
    /// For each slot, its value's dtype if cotangents are summed in a wider one.
    slots: Vec<Option<DType>>,
    nodes: Vec<TapeNode>,
    snapshots: Snapshots,
    /// For the tape of a nested program, which of its inputs are [lasting](super::Split::lasting).
    lasting: Option<Vec<bool>>,
}

pub(super) struct TapeNode {
    pub operation: &'static str,
    pub rule: Rule,
    /// Where the outputs are.
    pub device: Device,
    pub input_types: Vec<Type>,
    pub inputs: Vec<Option<Slot>>,
    pub outputs: Vec<Option<Slot>>,
    /// The values that the rule reads: for most, the inputs and then the outputs.
    pub saved: Vec<Option<Value>>,
    /// The unknown lengths of each input, and for a loop of each output. It is empty if there are none.
    pub lengths: Vec<Vec<Value>>,
}

/// The lengths of `value` that a type `ty` lacks, if that has derivatives.
fn lengths_lacking(value: &Value, ty: &Type) -> Result<Vec<Value>> {
    if !ty.is_dynamic() || !ty.has_derivatives() {
        return Ok(Vec::new());
    }
    let sizes = zip(value.array().sizes()?, &ty.array().shape);
    sizes
        .filter(|(_, len)| **len == UNKNOWN)
        .map(|(size, _)| size.to_array().map(Value::Array))
        .collect()
}

fn unknown_lengths(value: &Value) -> Result<Vec<Value>> {
    lengths_lacking(value, &value.ty())
}

/// One run of a function: its tape, and where its inputs and outputs are on that.
pub(super) struct Recording {
    tape: Tape,
    inputs: Vec<Option<Slot>>,
    outputs: Vec<Option<Slot>>,
    /// The type and the unknown lengths of each input that has any.
    dynamic_inputs: Vec<(usize, Type, Vec<Value>)>,
}

/// The slot and the primal of `value`, if it is on the tape at `level`. Otherwise `value` itself.
fn unwrapped(level: Level, value: Value) -> (Option<Slot>, Value) {
    if value.traced().is_none_or(|traced| traced.level != level) {
        return (None, value);
    }
    // The last holder hands on the memory, so that an update can be in place.
    let taped = match Arc::try_unwrap(value.into_traced().expect("it is traced")) {
        Ok(Traced { kind: Kind::Taped { slot, primal }, .. }) => Some((slot, primal)),
        Ok(_) => None,
        Err(shared) => match &shared.kind {
            Kind::Taped { slot, primal } => Some((*slot, primal.clone())),
            _ => None,
        },
    };
    let (slot, primal) = taped.expect("a tape makes only taped values");
    (Some(slot), primal)
}

impl Tape {
    fn slot_for(&mut self, value: &Value) -> Option<Slot> {
        value.ty().has_derivatives().then(|| {
            let dtype = (!value.is_list()).then(|| value.array().dtype());
            self.slots.push(dtype.filter(|&dtype| wide(dtype) != dtype));
            self.slots.len() - 1
        })
    }

    /// A slot's cotangent in the slot's own dtype.
    fn narrowed(&self, slot: Slot, cotangent: Value) -> Result<Value> {
        match self.slots[slot] {
            Some(dtype) => cotangent.array().astype(dtype).map(Value::Array),
            None => Ok(cotangent),
        }
    }

    pub(crate) fn record(
        &mut self,
        level: Level,
        operation: &'static str,
        op: &Op,
        inputs: Vec<Value>,
    ) -> Result<Vec<Value>> {
        if matches!(op, Op::Eager(eager) if eager.draws) {
            return Err(crate::draw::differentiated_draw(operation));
        }
        let (slots, mut primals): (Vec<_>, Vec<_>) =
            inputs.into_iter().map(|x| unwrapped(level, x)).unzip();
        let dependence = rules::dependence(op);
        if dependence == Dependence::None {
            return bind(operation, op, primals);
        }
        let input_types = Vec::from_iter(primals.iter().map(Value::ty));
        let is_read = |ty: &Type| dependence != Dependence::Linear || !ty.has_derivatives();
        for ((primal, slot), ty) in primals.iter_mut().zip(&slots).zip(&input_types) {
            if slot.is_none() && is_read(ty) {
                *primal = self.snapshots.take(primal.clone())?;
            }
        }
        let is_dynamic = input_types.iter().any(Type::is_dynamic)
            || matches!(op, Op::Loop(_)) && op.is_dynamic();
        let wanted = primals.iter().zip(&slots).filter(|_| is_dynamic);
        let lengths = wanted.map(|(primal, slot)| {
            if slot.is_some() || rules::reads_all_lengths(op) {
                unknown_lengths(primal)
            } else {
                Ok(Vec::new())
            }
        });
        let mut lengths: Vec<_> = lengths.collect::<Result<_>>()?;
        let (outputs, rule, saved) = if dependence == Dependence::Nested {
            let is_lasting = |primal: &Value| {
                self.lasting
                    .as_ref()
                    .zip(var_of(primal))
                    .is_none_or(|(lasting, var)| lasting.get(var) == Some(&true))
            };
            let (active, lasting) = (
                Vec::from_iter(slots.iter().map(Option::is_some)),
                Vec::from_iter(primals.iter().map(is_lasting)),
            );
            let (outputs, rule, saved) = rules::forward(operation, op, primals, &active, &lasting)?;
            if let (Op::Loop(node), true) = (op, is_dynamic) {
                for (output, ty) in zip(&outputs, node.state_types()) {
                    lengths.push(lengths_lacking(output, &ty)?);
                }
            }
            (outputs, rule, saved.into_iter().map(Some).collect())
        } else {
            let keep = |(primal, ty): (&Value, &Type)| is_read(ty).then(|| primal.clone());
            let mut saved = Vec::from_iter(primals.iter().zip(&input_types).map(keep));
            let outputs = bind(operation, op, primals)?;
            if dependence == Dependence::Smooth {
                saved.extend(outputs.iter().cloned().map(Some));
            }
            (outputs, Rule::Plain(op.clone()), saved)
        };
        let output_slots = Vec::from_iter(outputs.iter().map(|output| self.slot_for(output)));
        let (device, results) = (device_of(&outputs), wrapped(level, outputs, &output_slots));
        let node = TapeNode {
            operation,
            rule,
            device,
            input_types,
            inputs: slots,
            outputs: output_slots,
            saved,
            lengths,
        };
        polyad_core::memory::try_push(operation, &mut self.nodes, node)?;
        results
    }
}

fn wrapped(level: Level, values: Vec<Value>, slots: &[Option<Slot>]) -> Result<Vec<Value>> {
    let wrap = |(primal, slot): (Value, &Option<Slot>)| match *slot {
        Some(slot) => Traced::value(level, primal.ty(), Kind::Taped { slot, primal }),
        None => Ok(primal),
    };
    values.into_iter().zip(slots).map(wrap).collect()
}

impl Recording {
    /// Runs `function`, following those of its `inputs` that are `active`. Also gives its results.
    pub(super) fn of(
        operation: &'static str,
        inputs: Vec<Value>,
        active: &[bool],
        lasting: Option<Vec<bool>>,
        function: impl FnOnce(Vec<Value>) -> Result<Vec<Value>>,
    ) -> Result<(Self, Vec<Value>)> {
        let mut tape = Tape { lasting, ..Tape::default() };
        let slot = |(input, &is_active): (_, &bool)| is_active.then(|| tape.slot_for(input))?;
        let slots = Vec::from_iter(inputs.iter().zip(active).map(slot));
        let dynamic =
            (0..inputs.len()).filter(|&at| slots[at].is_some() && inputs[at].ty().is_dynamic());
        let dynamic_inputs = dynamic
            .map(|at| Ok((at, inputs[at].ty(), unknown_lengths(&inputs[at])?)))
            .collect::<Result<_>>()?;
        let level = Level::new();
        let inputs = wrapped(level, inputs, &slots)?;
        let (results, trace) = stack::within(level, Trace::Tape(tape), || function(inputs))?;
        let Trace::Tape(mut tape) = trace else { unreachable!("it is the trace that went in") };
        tape.snapshots = Snapshots::default();
        let (outputs, results): (_, Vec<_>) =
            results.into_iter().map(|y| unwrapped(level, y)).unzip();
        results.iter().try_for_each(|result| stack::check_open(operation, result))?;
        Ok((Self { tape, inputs: slots, outputs, dynamic_inputs }, results))
    }

    /// The lengths that some backward pass may read.
    pub(super) fn lengths(&self) -> impl Iterator<Item = &Value> {
        let of_nodes = self.tape.nodes.iter().flat_map(|node| {
            let is_read = |at: &usize| rules::may_read_lengths(node, *at);
            (0..node.lengths.len()).filter(is_read).flat_map(|at| &node.lengths[at])
        });
        of_nodes.chain(self.dynamic_inputs.iter().flat_map(|(.., lengths)| lengths))
    }

    /// Cotangents that are never present, for the inputs with unknown lengths that have `None`.
    pub(super) fn fill_in(
        &self,
        cotangents: &mut [Option<Cotangent>],
        restore: &dyn Fn(&Value) -> Value,
    ) -> Result<()> {
        for (at, ty, lengths) in &self.dynamic_inputs {
            if cotangents[*at].is_none() {
                cotangents[*at] =
                    Some(Cotangent::absent(ty, &sizes_of(ty.array(), lengths, restore))?);
            }
        }
        Ok(())
    }

    /// The inputs' cotangents, given the outputs'. `None` is zero.
    pub(super) fn pull(&self, cotangents: Vec<Option<Value>>) -> Result<Vec<Option<Value>>> {
        let cotangents = cotangents.into_iter().map(|g| g.map(Cotangent::from)).collect();
        self.narrowed(self.pull_onto(cotangents, Vec::new(), &Value::clone)?)
    }

    /// The values of the inputs' `cotangents`, in the inputs' own dtypes.
    pub(super) fn narrowed(
        &self,
        cotangents: Vec<Option<Cotangent>>,
    ) -> Result<Vec<Option<Value>>> {
        let narrow = |(slot, g): (&Option<Slot>, Option<Cotangent>)| {
            slot.zip(g).map(|(slot, g)| self.tape.narrowed(slot, g.value)).transpose()
        };
        self.inputs.iter().zip(cotangents).map(narrow).collect()
    }

    /// As [`pull`](Self::pull), but adds to the `initial` cotangents, and may return wider dtypes.
    ///
    /// Each saved value is first passed through `restore`.
    pub(super) fn pull_onto(
        &self,
        cotangents: Vec<Option<Cotangent>>,
        initial: Vec<Option<Cotangent>>,
        restore: &dyn Fn(&Value) -> Value,
    ) -> Result<Vec<Option<Cotangent>>> {
        let mut sums = Sums::new(self.tape.slots.len());
        for (slot, seed) in
            self.inputs.iter().zip(initial).chain(self.outputs.iter().zip(cotangents))
        {
            if let (Some(slot), Some(seed)) = (*slot, seed) {
                sums.add(slot, seed)?;
            }
        }
        for node in self.tape.nodes.iter().rev() {
            let (mut cotangents, mut presence) = (vec![None; node.outputs.len()], Presence::Never);
            for (cotangent, &slot) in cotangents.iter_mut().zip(&node.outputs) {
                if let Some((slot, sum)) = slot.and_then(|slot| Some((slot, sums.remove(slot)?))) {
                    presence = presence.or(&sum.presence)?;
                    let g = self.tape.narrowed(slot, sum.value)?;
                    // A number in main memory may have been used on a GPU, and its cotangent is there.
                    *cotangent =
                        Some(if g.device().is_cpu() { g } else { g.moved_to(node.device)? });
                }
            }
            if !matches!(presence, Presence::Never) {
                let _placement = Placement::on(node.device);
                let saved =
                    Vec::from_iter(node.saved.iter().map(|value| value.as_ref().map(restore)));
                let mut step = Step { node, saved: &saved, restore, presence, sums: &mut sums };
                rules::backward(&mut step, cotangents)?;
            }
        }
        Ok(self.inputs.iter().map(|slot| sums.remove((*slot)?)).collect())
    }

    /// Which inputs may get a cotangent if the outputs that are `seeded` have one.
    pub(super) fn reaches(&self, seeded: &[bool]) -> Vec<bool> {
        self.reaches_through(seeded, |_| true)
    }

    /// Which inputs get a cotangent whatever branches are taken.
    pub(super) fn always_reaches(&self, seeded: &[bool]) -> Vec<bool> {
        self.reaches_through(seeded, |node| !matches!(node.rule, Rule::Cond(_)))
    }

    fn reaches_through(&self, seeded: &[bool], is_open: impl Fn(&TapeNode) -> bool) -> Vec<bool> {
        let mut is_reached = vec![false; self.tape.slots.len()];
        for (slot, _) in self.outputs.iter().zip(seeded).filter(|(_, is_seeded)| **is_seeded) {
            slot.inspect(|&slot| is_reached[slot] = true);
        }
        for node in self.tape.nodes.iter().rev().filter(|node| is_open(node)) {
            if node.outputs.iter().flatten().any(|&slot| is_reached[slot]) {
                node.inputs.iter().flatten().for_each(|&slot| is_reached[slot] = true);
            }
        }
        self.inputs.iter().map(|slot| slot.is_some_and(|slot| is_reached[slot])).collect()
    }
}
