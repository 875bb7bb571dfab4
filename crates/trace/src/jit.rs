//! Compiling a function, once for each kind of argument.

use std::sync::Arc;

use polyad_array::raw::{self, Placement};
use polyad_core::{Device, Result};

use crate::ir::{Memo, Op, Program, Type, Value, device_of};
use crate::stack::{bind, is_portable};
use crate::stage::{Staged, stage};
use crate::tree::{Flat, Leaf, Role, Tree, rebuild};

/// `function`, compiled into a few passes over memory.
///
/// It is called once for each structure, dtype, shape and device of its argument, on values whose elements
/// are not known; the last 64 programs are kept. What it captures becomes constants,
/// and it must branch and loop on values with [`cond`](crate::cond),
/// [`while_loop`](crate::while_loop) and [`scan`](crate::scan).
///
/// ```
/// # use polyad::{jit, prelude::*};
/// let distance = jit(|(a, b): &(Array, Array)| a.subtract(b)?.square()?.sum(-1)?.sqrt());
/// let points = (array![[3.0, 4.0], [1.0, 0.0]], array![0.0, 0.0]);
/// assert_eq!(distance(&points)?, array![5.0, 1.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "compile")]
pub fn jit<X: Tree, Y: Tree>(function: impl Fn(&X) -> Result<Y>) -> impl Fn(&X) -> Result<Y> {
    let cache = Cache::default();
    move |argument| cache.call(&function, argument, |run| run())
}

/// The program that [`jit`] makes of `function` for arguments like this one, for people to read.
///
/// ```
/// # use polyad::{explain, prelude::*};
/// let text = explain(|x: &Array| x.exp()?.add(1)?.log(), &array![1.0, 2.0])?;
/// assert_eq!(text.matches("fused").count(), 1);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "make_jaxpr", alias = "lower")]
pub fn explain<X: Tree, Y: Tree>(
    function: impl FnOnce(&X) -> Result<Y>,
    argument: &X,
) -> Result<String> {
    let (compiled, _) = Compiled::new(function, argument, &generalized(argument))?;
    Ok(compiled.program.executable()?.to_string())
}

/// As [`explain`], and each fused group and kernel loop is followed by its kernel.
///
/// ```
/// # use polyad::{explain_kernels, prelude::*};
/// let text = explain_kernels(|x: &Array| x.multiply(x)?.add(1), &array![1.0, 2.0])?;
/// assert!(text.contains("for rows of 2"));
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn explain_kernels<X: Tree, Y: Tree>(
    function: impl FnOnce(&X) -> Result<Y>,
    argument: &X,
) -> Result<String> {
    let (compiled, _) = Compiled::new(function, argument, &generalized(argument))?;
    Ok(format!("{:#}", compiled.program.executable()?))
}

/// The programs of one function.
pub struct Cache<Y>(Memo<Signature, Compiled<Y>>);

impl<Y> Default for Cache<Y> {
    fn default() -> Self {
        Self(Memo::default())
    }
}

struct Signature {
    structure: String,
    leaves: Vec<(Type, Role)>,
    device: Device,
    is_portable: bool,
}

pub(crate) struct Compiled<Y> {
    pub program: Arc<Program>,
    /// What the function returned when it was traced.
    result: Y,
    pub roles: Vec<Role>,
}

/// The flat argument, without the sizes of growing lists, since one program serves every size.
fn generalized(argument: &impl Tree) -> Flat {
    let mut flat = Flat::of(argument);
    for leaf in &mut flat.leaves {
        if let Role::List(outline, _) = &mut leaf.role {
            outline.forget_growing_size();
        }
    }
    flat
}

/// The argument's device. If it holds only numbers, that of any program around this one.
#[inline]
fn device_of_argument(flat: &Flat) -> Result<Device> {
    let values = flat.leaves.iter().map(|leaf| &leaf.value);
    raw::common_device("jit", values.clone().filter(|value| !value.is_list()).map(Value::array))?;
    Ok(Some(device_of(values)).filter(|device| !device.is_cpu()).unwrap_or_else(Placement::current))
}

impl Signature {
    fn of(Flat { leaves, structure }: &Flat, device: Device) -> Self {
        let leaves = leaves.iter().map(|leaf| (leaf.value.ty(), leaf.role.clone())).collect();
        Self { structure: structure.clone(), leaves, device, is_portable: is_portable() }
    }

    fn fits(&self, flat: &Flat) -> bool {
        let fits = |((ty, role), leaf): (&(Type, Role), &Leaf)| {
            leaf.value.has_type(ty) && leaf.role == *role
        };
        self.structure == flat.structure
            && self.is_portable == is_portable()
            && self.leaves.len() == flat.leaves.len()
            && self.leaves.iter().zip(&flat.leaves).all(fits)
    }
}

impl<Y: Tree> Compiled<Y> {
    /// Traces `function`. Also returns its captures from outer traces: the program's first inputs.
    pub(crate) fn new<X: Tree>(
        function: impl FnOnce(&X) -> Result<Y>,
        argument: &X,
        flat: &Flat,
    ) -> Result<(Self, Vec<Value>)> {
        let (_placement, mut returned) = (Placement::on(device_of_argument(flat)?), None);
        let Staged { program, captured } = stage("jit", |stage| {
            let inputs = stage.inputs(flat.leaves.iter().map(|leaf| leaf.value.ty()))?;
            let result = function(&rebuild(argument, flat.with_values(inputs))?)?;
            let (values, roles) =
                Flat::of(&result).leaves.into_iter().map(|leaf| (leaf.value, leaf.role)).unzip();
            returned = Some((result, roles));
            Ok(values)
        })?;
        let (result, roles) = returned.expect("the function has returned");
        Ok((Self { program: Arc::new(program), result, roles }, captured))
    }

    /// The function's result, from the program's outputs.
    pub(crate) fn returned(&self, values: Vec<Value>) -> Result<Y> {
        let leaf = |(value, role): (_, &Role)| Leaf { value, role: role.clone() };
        rebuild(&self.result, values.into_iter().zip(&self.roles).map(leaf).collect())
    }
}

/// Runs a program. It borrows nothing from the host, which may release its lock meanwhile.
type Job<'a> = &'a mut (dyn FnMut() -> Result<()> + Send);

impl<Y: Tree> Cache<Y> {
    /// What `function` gives for `argument`. `host` must call the job that it is given, once.
    pub fn call<X: Tree>(
        &self,
        function: impl FnOnce(&X) -> Result<Y>,
        argument: &X,
        host: impl FnOnce(Job) -> Result<()>,
    ) -> Result<Y> {
        let flat = generalized(argument);
        let device = device_of_argument(&flat)?;
        let (compiled, mut values) =
            match self.0.find(|signature| signature.device == device && signature.fits(&flat)) {
                Some(compiled) => (compiled, Vec::with_capacity(flat.leaves.len())),
                None => {
                    let (compiled, captured) = Compiled::new(function, argument, &flat)?;
                    let compiled = Arc::new(compiled);
                    // What it captured from an outer trace will be gone by the next call.
                    if captured.is_empty() {
                        self.0.keep(Signature::of(&flat, device), compiled.clone());
                    }
                    (compiled, captured)
                }
            };
        values.extend(flat.leaves.into_iter().map(|leaf| leaf.value));
        let call = Op::Call(compiled.program.clone());
        host(&mut || {
            values = bind("jit", &call, std::mem::take(&mut values))?;
            Ok(())
        })?;
        compiled.returned(values)
    }
}
