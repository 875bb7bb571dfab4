//! Random draws within compiled functions.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use polyad_array::Array;
use polyad_array::random::{BitGenerator, Generator};
use polyad_array::raw::{self, LockedGenerator, Placement, Scope};
use polyad_core::primitive::ArrayType;
use polyad_core::{Error, Result, bail, error};

use crate::eagerly::example;
use crate::ir::{Eager, Op, Value};
use crate::stack::{self, Level, bind, innermost_stage, untraced};
use crate::tree::{Flat, Leaf, Role, Tree, rebuild};

/// A handle to a [`Generator`] that compiled functions and threads can share. Its clones draw from the
/// one stream.
///
/// A draw within [`jit`](crate::jit), or within its loops and branches, is made each time that the
/// program reaches it. So it gives the numbers that the same code gives eagerly.
///
/// ```
/// # use polyad::{jit, prelude::*, random::{SharedGenerator, default_rng}};
/// let rng = SharedGenerator::new(7);
/// let noisy = jit(|x: &Array| x.add(rng.draw(|rng| rng.normal(0, 1, &[2]))?));
///
/// let mut twin = default_rng(7);
/// for _ in 0..3 {
///     assert_eq!(noisy(&array![0.0, 0.0])?, twin.normal(0, 1, &[2])?);
/// }
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone)]
pub struct SharedGenerator(Arc<Source>);

struct Source {
    generator: LockedGenerator,
    /// The trace of the program that makes this generator, if any does. Each run then starts one of its
    /// own, in [`LOCAL`].
    made_in: Option<Level>,
}

/// The generators that the programs on this thread have made.
type Local = Vec<(Weak<Source>, Rc<LockedGenerator>)>;
thread_local!(static LOCAL: RefCell<Local> = const { RefCell::new(Vec::new()) });

impl SharedGenerator {
    /// One that goes on from a generator, or starts from a seed as `default_rng` does.
    pub fn new(generator: impl Into<Generator>) -> Self {
        let (generator, made_in) = (generator.into(), innermost_stage().map(|(_, level)| level));
        let start = made_in.map(|_| generator.clone());
        let shared = Self(Arc::new(Source { generator: LockedGenerator::new(generator), made_in }));
        start.into_iter().for_each(|start| shared.reset(start));
        shared
    }

    /// One that the operating system seeds, in each process that uses it.
    pub fn unseeded(bit_generator: BitGenerator) -> Self {
        Self(Arc::new(Source {
            generator: LockedGenerator::unseeded(bit_generator),
            made_in: None,
        }))
    }

    /// Starts again, as [`new`](Self::new) would. A compiled function does so at each call.
    pub fn reset(&self, generator: impl Into<Generator>) {
        let generator = generator.into();
        self.restart(move |own| own.reset(generator.clone()));
    }

    /// Starts again, as [`unseeded`](Self::unseeded) would.
    pub fn unseed(&self, bit_generator: BitGenerator) {
        self.restart(move |own| own.unseed(bit_generator));
    }

    /// What `draw` gives for the generator.
    ///
    /// When it is traced it is first tried on a copy, and must give the same dtypes and shapes each time.
    ///
    /// # Errors
    /// Under [`vmap`](crate::vmap).
    pub fn draw<Y: Tree>(
        &self,
        draw: impl Fn(&mut Generator) -> Result<Y> + Send + Sync + 'static,
    ) -> Result<Y> {
        self.draw_with(&(), move |generator, ()| draw(generator))
    }

    /// As [`draw`](Self::draw), with `parameters` that may be traced.
    ///
    /// # Errors
    /// Under [`vmap`](crate::vmap), and if a compiled derivative depends on a parameter.
    ///
    /// ```
    /// # use polyad::{jit, prelude::*, random::{SharedGenerator, default_rng}};
    /// let rng = SharedGenerator::new(0);
    /// let counts = jit(|rates: &Array| rng.draw_with(rates, |rng, rates| rng.poisson(rates, &[2])));
    /// let rates = array![3.0, 50.0];
    /// assert_eq!(counts(&rates)?, default_rng(0).poisson(&rates, &[2])?);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn draw_with<X: Tree + Send + Sync + 'static, Y: Tree>(
        &self,
        parameters: &X,
        draw: impl Fn(&mut Generator, &X) -> Result<Y> + Send + Sync + 'static,
    ) -> Result<Y> {
        draw_as("draw", self, usize::MAX, parameters, draw)
    }

    /// Runs `job` on the generator at once, to read or set its state, say.
    ///
    /// # Errors
    /// Within a compiled function, where that would happen only once.
    pub fn with<T>(&self, job: impl FnOnce(&mut Generator) -> Result<T>) -> Result<T> {
        with_generator(self, usize::MAX, job)
    }

    fn restart(&self, restart: impl Fn(&LockedGenerator) + Send + Sync + 'static) {
        let Some((turn, _)) = innermost_stage() else { return restart(&self.0.generator) };
        let source = self.0.clone();
        let function = move |_: &[Array]| {
            source.running(&restart);
            Ok(vec![Array::scalar(false)])
        };
        let results = vec![ArrayType::new(polyad_core::DType::Bool, &[])];
        let op = Op::Eager(Eager { function: Arc::new(function), results, draws: true });
        stack::record(turn, "seed", &op, Vec::new()).expect("it has no input to refuse");
    }
}

impl Source {
    /// Lends `job` the generator of the program that is running on this thread.
    fn running<T>(self: &Arc<Self>, job: impl FnOnce(&LockedGenerator) -> T) -> T {
        if self.made_in.is_none() {
            return job(&self.generator);
        }
        let own = LOCAL.with_borrow_mut(|all| {
            let known = all.iter().position(|(source, _)| source.as_ptr() == Arc::as_ptr(self));
            let at = known.unwrap_or_else(|| {
                all.retain(|(source, _)| source.strong_count() > 0);
                let unused = LockedGenerator::unseeded(BitGenerator::Pcg64);
                all.push((Arc::downgrade(self), Rc::new(unused)));
                all.len() - 1
            });
            all[at].1.clone()
        });
        job(&own)
    }

    fn check_open(&self, operation: &'static str) -> Result<()> {
        match self.made_in {
            Some(level) if !stack::is_open(level) => Err(escaped(operation)),
            _ => Ok(()),
        }
    }
}

fn escaped(operation: &'static str) -> Error {
    error!(
        Trace, operation, "a generator that was made within a compiled function is used outside it";
        "make the generator outside"
    )
}

pub(crate) fn differentiated_draw(operation: &'static str) -> Error {
    error!(
        Trace, operation, "a random draw depends on a value that is being differentiated";
        "scale and shift a standard draw, or use `stop_gradient`"
    )
}

/// Refuses a generator that the innermost program makes, since something outside that holds it.
pub fn check_may_outlive_trace(shared: &SharedGenerator) -> Result<()> {
    match (shared.0.made_in, innermost_stage()) {
        (Some(own), Some((_, level))) if own == level => Err(escaped("jit")),
        _ => Ok(()),
    }
}

/// The generator outside any program.
pub fn locked_generator(shared: &SharedGenerator) -> &LockedGenerator {
    &shared.0.generator
}

/// [`SharedGenerator::with`], for a `job` that draws about so many `elements`.
#[inline]
pub fn with_generator<T>(
    shared: &SharedGenerator,
    elements: usize,
    job: impl FnOnce(&mut Generator) -> Result<T>,
) -> Result<T> {
    if Scope::current() == Scope::Once {
        bail!(
            Trace, "random", "under `jit` or `vmap` a generator can only be seeded, and draw arrays and \
            numbers"; "do this outside"
        );
    }
    shared.0.check_open("random")?;
    shared.0.generator.with(elements, job)
}

/// [`SharedGenerator::draw_with`], as `operation`, for about so many `elements`.
pub fn draw_as<X: Tree + Send + Sync + 'static, Y: Tree>(
    operation: &'static str,
    shared: &SharedGenerator,
    elements: usize,
    parameters: &X,
    draw: impl Fn(&mut Generator, &X) -> Result<Y> + Send + Sync + 'static,
) -> Result<Y> {
    if Scope::current() != Scope::Once {
        return with_generator(shared, elements, |generator| draw(generator, parameters));
    }
    shared.0.check_open(operation)?;
    let (given, source) = (Flat::of(parameters), shared.0.clone());
    let made_up = given.with_values(examples(operation, &given)?);
    let mut copy = source.generator.with(0, |generator| Ok(generator.clone()))?;
    let result = untraced(|| raw::rehearsing(|| draw(&mut copy, &rebuild(parameters, made_up)?)))?;
    let (drawn, blank) = (Flat::of(&result), given.types()?);
    let results =
        Vec::from_iter(examples(operation, &drawn)?.iter().map(|y| y.ty().array().clone()));
    if results.is_empty() {
        bail!(Trace, operation, "the function gave no array"; "return the draws");
    }
    let template = rebuild(parameters, blank.leaves.clone())?;
    let function = move |inputs: &[Array]| {
        let parameters =
            rebuild(&template, blank.with_values(inputs.iter().cloned().map(Value::Array)))?;
        let result = source.running(|own| own.with(elements, |own| draw(own, &parameters)))?;
        let placed = |leaf: Leaf| leaf.value.array().to_device(Placement::current());
        Flat::of(&result).leaves.into_iter().map(placed).collect()
    };
    let op = Op::Eager(Eager { function: Arc::new(function), results, draws: true });
    rebuild(&result, drawn.with_values(bind(operation, &op, given.values())?))
}

/// The arrays of `flat`, with made-up ones for those that are traced.
fn examples(operation: &'static str, flat: &Flat) -> Result<Vec<Value>> {
    let one = |leaf: &Leaf| match (&leaf.role, leaf.value.ty()) {
        (Role::List(..), _) => {
            bail!(DType, operation, "it cannot take or give a {leaf}"; "`stack` it first")
        }
        (_, ty) if ty.is_dynamic() => Err(ty.array().refusal(operation)),
        (_, ty) if leaf.value.array().is_traced() => {
            untraced(|| example(ty.array(), 0, 1)).map(Value::Array)
        }
        _ => Ok(leaf.value.clone()),
    };
    flat.leaves.iter().map(one).collect()
}

impl fmt::Debug for SharedGenerator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SharedGenerator({:p})", Arc::as_ptr(&self.0))
    }
}
