//! Operations in order, with their types.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use polyad_array::raw::Placement;
use polyad_core::{Device, Result, Site, accelerator};

use super::{Op, Type, Value, device_of, site};
use crate::batch::BatchedProgram;
use crate::compile::Executable;
use crate::derive::{Linear, Split};
use crate::stack::bind_again;

/// The number of a value in a program.
pub type Var = usize;

#[derive(Clone)]
pub struct Equation {
    /// The function that errors name.
    pub operation: &'static str,
    pub op: Op,
    pub inputs: Vec<Var>,
    pub outputs: Vec<Var>,
    pub site: Option<Site>,
}

/// Each variable is an input or is set by one equation, before any other uses it.
#[derive(Default)]
pub struct Program {
    pub types: Vec<Type>,
    pub inputs: Vec<Var>,
    pub equations: Vec<Equation>,
    pub outputs: Vec<Var>,
    /// Whether its caller hands over the inputs that it writes to.
    pub(crate) owns_inputs: bool,
    /// The GPU that any of its constants is on, or else the CPU.
    device: OnceLock<Device>,
    executable: OnceLock<Executable>,
    /// An executable for each GPU, with the constants moved there.
    on_gpus: Memo<Device, Executable>,
    has_effects: OnceLock<bool>,
    draws: OnceLock<bool>,
    is_dynamic: OnceLock<bool>,
    /// Its splits for differentiation.
    pub(crate) linear: Memo<Split, Linear>,
    /// Its batched form, for each set of mapped inputs and each batch size.
    pub(crate) batched: Memo<(Vec<bool>, usize), BatchedProgram>,
}

impl Program {
    /// The program that applies `op` to values like `inputs`.
    pub(crate) fn of_one(operation: &'static str, op: Op, inputs: &[Value]) -> Result<Self> {
        let mut program = Self::default();
        program.inputs = inputs.iter().map(|input| program.var(input.ty())).collect();
        program.outputs = program.push(operation, op, program.inputs.clone())?;
        Ok(program)
    }

    pub(crate) fn var(&mut self, ty: Type) -> Var {
        self.types.push(ty);
        self.types.len() - 1
    }

    /// Adds an equation, and gives its outputs.
    pub(crate) fn push(
        &mut self,
        operation: &'static str,
        op: Op,
        inputs: Vec<Var>,
    ) -> Result<Vec<Var>> {
        let types =
            op.results(operation, &Vec::from_iter(inputs.iter().map(|&var| &self.types[var])))?;
        let outputs: Vec<_> = types.into_iter().map(|ty| self.var(ty)).collect();
        self.equations.push(Equation {
            operation,
            op,
            inputs,
            outputs: outputs.clone(),
            site: site::current(),
        });
        Ok(outputs)
    }

    /// A program with the same variables.
    pub(crate) fn with(
        &self,
        inputs: Vec<Var>,
        equations: Vec<Equation>,
        outputs: Vec<Var>,
    ) -> Self {
        Self {
            types: self.types.clone(),
            inputs,
            equations,
            outputs,
            owns_inputs: self.owns_inputs,
            ..Self::default()
        }
    }

    /// For each variable, how often it is an operand or an output.
    pub(crate) fn use_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.types.len()];
        self.equations
            .iter()
            .flat_map(|equation| &equation.inputs)
            .chain(&self.outputs)
            .for_each(|&var| counts[var] += 1);
        counts
    }

    /// Whether it has work that must be done even if nothing needs the result.
    pub(crate) fn has_effects(&self) -> bool {
        *self
            .has_effects
            .get_or_init(|| self.equations.iter().any(|equation| equation.op.has_effects()))
    }

    /// Whether it moves a random generator anywhere.
    pub(crate) fn draws(&self) -> bool {
        *self.draws.get_or_init(|| self.equations.iter().any(|equation| equation.op.draws()))
    }

    /// Whether it has a dynamic type or operation anywhere.
    pub(crate) fn is_dynamic(&self) -> bool {
        let has_one = || self.equations.iter().any(|equation| equation.op.is_dynamic());
        *self.is_dynamic.get_or_init(|| self.types.iter().any(Type::is_dynamic) || has_one())
    }

    pub(crate) fn input_types(&self) -> Vec<Type> {
        self.inputs.iter().map(|&var| self.types[var].clone()).collect()
    }

    pub(crate) fn output_types(&self) -> Vec<Type> {
        self.outputs.iter().map(|&var| self.types[var].clone()).collect()
    }

    /// For each variable, the equation that sets it, if any does.
    pub(crate) fn definitions(&self) -> Vec<Option<&Equation>> {
        let mut definitions = vec![None; self.types.len()];
        for equation in &self.equations {
            equation.outputs.iter().for_each(|&var| definitions[var] = Some(equation));
        }
        definitions
    }

    /// Applies the operations one by one, so that the open traces see them.
    pub(crate) fn replay(&self, inputs: impl IntoIterator<Item = Value>) -> Result<Vec<Value>> {
        self.interpret(inputs, |Equation { operation, op, .. }, inputs| {
            bind_again(operation, op, inputs)
        })
    }

    /// Runs the program on values of any kind. `apply` gives an equation's outputs from its inputs.
    pub(crate) fn interpret<T: Clone>(
        &self,
        inputs: impl IntoIterator<Item = T>,
        mut apply: impl FnMut(&Equation, Vec<T>) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let mut values = vec![None; self.types.len()];
        self.inputs.iter().zip(inputs).for_each(|(&var, input)| values[var] = Some(input));
        let read = |values: &[Option<T>], vars: &[Var]| {
            Vec::from_iter(vars.iter().map(|&var| values[var].clone().expect("it is set by now")))
        };
        for equation in &self.equations {
            let results =
                site::at(&equation.site, || apply(equation, read(&values, &equation.inputs)))?;
            equation
                .outputs
                .iter()
                .zip(results)
                .for_each(|(&var, result)| values[var] = Some(result));
        }
        Ok(read(&values, &self.outputs))
    }

    /// For each output, whether it may depend on an input that is `marked`.
    pub(crate) fn dependents(&self, marked: &[bool]) -> Vec<bool> {
        let mut depends = vec![false; self.types.len()];
        self.inputs.iter().zip(marked).for_each(|(&var, &is_marked)| depends[var] = is_marked);
        for equation in &self.equations {
            let any = equation.inputs.iter().any(|&var| depends[var]);
            equation.outputs.iter().for_each(|&var| depends[var] = any);
        }
        self.outputs.iter().map(|&var| depends[var]).collect()
    }

    /// The outputs for `inputs`, which are not traced. If any of those or of the constants is on a
    /// GPU, it runs there and leaves its outputs there.
    #[inline]
    pub(crate) fn call(&self, inputs: Vec<Value>) -> Result<Vec<Value>> {
        let device = match device_of(&inputs) {
            Device::Cpu if accelerator::is_any_open() => self.device(),
            device => device,
        };
        let _placement = Placement::on(device);
        if device.is_cpu() {
            return self.executable()?.call(inputs);
        }
        let executable = self.on_gpus.get_or(device, |_| crate::compile::compile(self, device))?;
        executable.call(inputs)?.into_iter().map(|output| output.moved_to(device)).collect()
    }

    fn device(&self) -> Device {
        let of = |equation: &Equation| match &equation.op {
            Op::Constant(value) => vec![value.device()],
            op => op.programs().map(|program| program.device()).collect(),
        };
        *self.device.get_or_init(|| {
            self.equations.iter().flat_map(of).find(|device| !device.is_cpu()).unwrap_or_default()
        })
    }

    /// The executable for the CPU, which is compiled on first use.
    #[inline]
    pub(crate) fn executable(&self) -> Result<&Executable> {
        if let Some(executable) = self.executable.get() {
            return Ok(executable);
        }
        let executable = crate::compile::compile(self, Device::Cpu)?;
        Ok(self.executable.get_or_init(|| executable))
    }
}

/// A small cache of what was derived from a program. It drops the least recently used entry.
pub struct Memo<K, V>(Mutex<Vec<(K, Arc<V>)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K, V> Memo<K, V> {
    const MOST: usize = 64;

    /// The value under a key that `fits`. It becomes the most recently used.
    pub fn find(&self, fits: impl Fn(&K) -> bool) -> Option<Arc<V>> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let position = kept.iter().rposition(|(key, _)| fits(key))?;
        kept[position..].rotate_left(1);
        kept.last().map(|(_, value)| value.clone())
    }

    pub fn keep(&self, key: K, value: Arc<V>) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let oldest = (kept.len() == Self::MOST).then(|| kept.remove(0));
        kept.push((key, value));
        // Dropping a value can run the user's code, so the lock must be free by then.
        drop((kept, oldest));
    }

    /// The lock is not held while `derive` runs, as that may come back here.
    pub fn get_or(&self, key: K, derive: impl FnOnce(&K) -> Result<V>) -> Result<Arc<V>>
    where
        K: PartialEq,
    {
        if let Some(value) = self.find(|kept| *kept == key) {
            return Ok(value);
        }
        let value = Arc::new(derive(&key)?);
        self.keep(key, value.clone());
        Ok(value)
    }
}
