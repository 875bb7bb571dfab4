//! Optimisers, which turn gradients into updates.

mod rules;
mod schedule;

use polyad_array::Array;
use polyad_core::{DType, Result, Tuple, bail};

use self::rules::Rule;
pub use self::rules::{Adam, Sgd};
pub use self::schedule::Schedule;
use crate::tree::leafwise::{leaves, map, zip};
use crate::tree::{Flat, Tree, Visitor};

/// A way to turn gradients into updates. It changes nothing itself, so a whole step compiles.
///
/// ```
/// # use polyad::{grad, jit, optim, prelude::*};
/// let optimizer = optim::clip_by_global_norm(1.0).then(optim::adamw(0.1, 1e-4));
/// let step = jit(|(x, state): &(Array, optim::State<Array>)| {
///     let slope = grad(|x: &Array| x.subtract(3)?.square()?.sum(..))(x)?;
///     let (update, state) = optimizer.update(&slope, state, x)?;
///     Ok((optim::apply_updates(x, &update)?, state))
/// });
/// let start = array![0.0, 5.0];
/// let mut now = (start.clone(), optimizer.init(&start)?);
/// for _ in 0..200 {
///     now = step(&now)?;
/// }
/// assert_eq!(now.0.round()?, array![3.0, 3.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
#[doc(alias = "GradientTransformation", alias = "IUpdater")]
pub struct Optimizer(Vec<Rule>);

/// What an [`Optimizer`] remembers between steps.
#[derive(Clone, Debug, PartialEq)]
pub struct State<T> {
    /// The number of steps taken, as a 0-d `I64`.
    pub count: Array,
    /// Running averages, each nested like the parameters: one for momentum, and two for Adam. Those of
    /// 16-bit parameters have 32 bits.
    pub moments: Vec<T>,
}

impl<T: Tree> Tree for State<T> {
    fn visit(&mut self, visitor: &mut Visitor) {
        visitor.field("count", &mut self.count);
        visitor.field("moments", &mut self.moments);
    }
}

/// Gradient descent at this rate.
pub fn sgd(rate: impl Into<Schedule>) -> Optimizer {
    Sgd::new(rate).into()
}

/// Adam (Kingma and Ba, 2015) at this rate, with its usual settings. [`Adam`] has the others.
pub fn adam(rate: impl Into<Schedule>) -> Optimizer {
    Adam::new(rate).into()
}

/// Adam with decoupled weight decay (Loshchilov and Hutter, 2019).
pub fn adamw(rate: impl Into<Schedule>, weight_decay: f64) -> Optimizer {
    Adam::new(rate).weight_decay(weight_decay).into()
}

/// Scales the gradients down together, so that their [`global_norm`] is at most `limit`.
pub fn clip_by_global_norm(limit: f64) -> Optimizer {
    Optimizer(vec![Rule::Clip(limit)])
}

/// The Euclidean norm of all the elements in a tree, in at least 32 bits.
pub fn global_norm(tree: &impl Tree) -> Result<Array> {
    rules::norm(&leaves(tree)?)
}

/// The sums of the parameters and their updates, in the parameters' dtypes.
pub fn apply_updates<T: Tree>(parameters: &T, updates: &T) -> Result<T> {
    check_alike("apply_updates", parameters, updates, "the updates")?;
    zip(parameters, updates, |x, update| x.add(update)?.astype(x.dtype()))
}

impl Optimizer {
    /// This, and then `next` on its updates: optax's `chain`.
    #[doc(alias = "chain")]
    pub fn then(mut self, next: impl Into<Self>) -> Self {
        self.0.extend(next.into().0);
        self
    }

    /// The state before the first step.
    ///
    /// # Errors
    /// If a setting is out of range, or a parameter holds integers.
    pub fn init<T: Tree>(&self, parameters: &T) -> Result<State<T>> {
        self.check("init", &leaves(parameters)?)?;
        let zeros = |_| map(parameters, |x| widened(x)?.zeros_like());
        let moments = (0..self.moment_count()).map(zeros).collect::<Result<_>>()?;
        Ok(State { count: Array::scalar(0_i64), moments })
    }

    /// The updates for [`apply_updates`], and the next state.
    ///
    /// # Errors
    /// If the gradients or the state do not have the parameters' nesting and shapes.
    pub fn update<T: Tree>(
        &self,
        gradients: &T,
        state: &State<T>,
        parameters: &T,
    ) -> Result<(T, State<T>)> {
        const NAME: &str = "update";
        let values = leaves(parameters)?;
        self.check(NAME, &values)?;
        if state.moments.len() != self.moment_count() {
            bail!(
                Value, NAME, "the state has {} moments, but this optimiser keeps {}", state.moments.len(),
                self.moment_count(); "use the state from its own `init`"
            );
        }
        check_alike(NAME, parameters, gradients, "the gradients")?;
        let moment =
            |moment| check_alike(NAME, parameters, moment, "the state").and(leaves(moment));
        let mut moments: Vec<_> = state.moments.iter().map(moment).collect::<Result<_>>()?;
        let mut updates: Vec<_> = leaves(gradients)?.iter().map(widened).collect::<Result<_>>()?;
        let mut rest = &mut moments[..];
        for rule in &self.0 {
            let own;
            (own, rest) = rest.split_at_mut(rule.moment_count());
            rule.apply(&mut updates, own, &values, &state.count)
                .map_err(|error| error.during(NAME))?;
        }
        let nested = |arrays: Vec<Array>| {
            let mut arrays = arrays.into_iter();
            map(parameters, |_| Ok(arrays.next().expect("the trees are alike")))
        };
        let moments = moments.into_iter().map(nested).collect::<Result<_>>()?;
        Ok((nested(updates)?, State { count: state.count.add(1)?, moments }))
    }

    fn moment_count(&self) -> usize {
        self.0.iter().map(Rule::moment_count).sum()
    }

    fn check(&self, operation: &'static str, parameters: &[Array]) -> Result<()> {
        if let Some(item) = parameters.iter().position(|x| !x.dtype().is_inexact()) {
            bail!(
                DType, operation, "item {item} of the parameters is {}", parameters[item].dtype();
                "convert it to a floating-point dtype, or leave it out"
            );
        }
        self.0.iter().try_for_each(|rule| rule.check(parameters.len()))
    }
}

/// In 16 bits, a small gradient's square and Adam's epsilon would be zero.
fn widened(x: &Array) -> Result<Array> {
    x.astype(x.dtype().promote(DType::F32))
}

/// Refuses `other` unless it has the nesting and the shapes of the `parameters`.
fn check_alike<T: Tree>(
    operation: &'static str,
    parameters: &T,
    other: &T,
    name: &str,
) -> Result<()> {
    let names = ["the tree of parameters", &format!("that of {name}")];
    Flat::of(parameters).check_like(operation, &Flat::of(other), names)?;
    let (own, others) = (leaves(parameters)?, leaves(other)?);
    match own.iter().zip(&others).position(|(a, b)| a.shape() != b.shape()) {
        Some(item) => bail!(
            Shape, operation, "item {item} has shape {} in the parameters but {} in {name}",
            Tuple(own[item].shape()), Tuple(others[item].shape()); "give both the same shapes"
        ),
        None => Ok(()),
    }
}
