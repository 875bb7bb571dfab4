//! Finds a pendulum's damping from its swings, by differentiating twice through an adaptive solver.

use clap::Parser;
use polyad::{Result, TensorArray, cond, grad, jit, prelude::*, scan, value_and_grad, while_loop};

/// The error that one step may make.
const TOLERANCE: f64 = 1e-8;

/// Finds a pendulum's damping from its swings, by differentiating twice through an adaptive solver.
#[derive(Parser)]
struct Options {
    /// The damping that makes the observations
    #[arg(default_value_t = 0.3)]
    damping: f64,
}

/// How fast the angle and the angular velocity change.
fn rates(state: &Array, damping: &Array) -> Result<Array> {
    let (angle, velocity) = (state.slice(s![0])?, state.slice(s![1])?);
    Array::stack(&[&velocity, &(-angle.sin()? - damping * &velocity)], 0)
}

/// One step of Bogacki and Shampine's third-order method, and an estimate of its error.
fn attempt(state: &Array, step: &Array, damping: &Array) -> Result<(Array, Array)> {
    let k1 = rates(state, damping)?;
    let k2 = rates(&(state + step * 0.5 * &k1), damping)?;
    let k3 = rates(&(state + step * 0.75 * &k2), damping)?;
    let next = state + step * (2.0 * &k1 + 3.0 * &k2 + 4.0 * &k3) / 9;
    let error = step * (-5.0 * k1 + 6.0 * k2 + 8.0 * k3 - 9.0 * rates(&next, damping)?) / 72;
    Ok((next, error.abs()?.max(..)?))
}

/// The time, the next step's length, and every state so far.
type Path = (Array, Array, TensorArray);

/// Carries on to the time `end`, in as many steps as that takes.
fn advance(path: Path, end: &Array, damping: &Array) -> Result<Path> {
    let take_step = |(time, step, states): Path| {
        let until = (&time + &step).minimum(end)?;
        let (next, error) = attempt(&states.read(-1)?, &(&until - &time), damping)?;
        // The choice of step length is not part of the physics, so it is not differentiated.
        let growth = (0.9 * (TOLERANCE / &error).pow(1.0 / 3.0)?).clip(0.2, 2)?.stop_gradient()?;
        let step = (step * growth).minimum(1)?;
        cond(
            &error.greater(TOLERANCE)?,
            || Ok((time, step.clone(), states.clone())),
            || Ok((until, step.clone(), states.append(next)?)),
        )
    };
    while_loop(|(time, ..)| time.less(end), take_step, path)
}

/// The angle at each of `times`, and the number of states on the way.
fn swing(damping: &Array, times: &Array) -> Result<(Array, Array)> {
    let released = TensorArray::from_arrays(&[array![2.0, 0.0]])?;
    let observe = |path, time: &Array| {
        let path = advance(path, time, damping)?;
        let last = path.2.size()? - 1;
        Ok((path, last))
    };
    let start = (Array::scalar(0.0), Array::scalar(0.1), released);
    let ((.., states), observed) = scan(observe, start, times)?;
    Ok((states.gather(&observed)?.slice(s![.., 0])?, states.size()?))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Options { damping: truth } = Options::parse();
    if !(0.0..=1.0).contains(&truth) {
        return Err(format!("the damping {truth} is not between 0 and 1").into());
    }
    let times = Array::arange(0.5, 5.5, 0.5, DType::F64)?;
    let (observed, count) = jit(|damping| swing(damping, &times))(&Array::scalar(truth))?;
    println!("{} observations, from {} states", observed.size(), count.item::<i64>()?);

    let misfit = |damping: &Array| (swing(damping, &times)?.0 - &observed).square()?.sum(..);
    let derivatives = jit(value_and_grad(grad(misfit)));
    let mut damping = Array::scalar(0.1);
    for _ in 0..30 {
        let (slope, curvature) = derivatives(&damping)?;
        let [at, first, second] = [&damping, &slope, &curvature].map(Array::item::<f64>);
        println!("damping {:.8}, slope {:.8}, curvature {:.8}", at?, first?, second?);
        // Newton's step, kept short and downhill.
        let change = (slope / curvature.abs()?).clip(-0.2, 0.2)?;
        if change.abs()?.item::<f64>()? < 1e-7 {
            return Ok(());
        }
        damping -= change;
    }
    Err("the fit did not settle".into())
}
