//! Trains a small transformer with dropout, and goes on from a saved state.

mod model;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use polyad::optim::{self, Schedule, State};
use polyad::random::{Generator, SharedGenerator, default_rng};
use polyad::{Error, Result, impl_tree, jit, prelude::*, tree, value_and_grad};

use self::model::{LENGTH, Model};

const BATCH: usize = 16;
const REPORT_EVERY: i64 = 20;

/// Trains a small transformer to predict the next byte of a text.
#[derive(Parser)]
struct Options {
    /// Any file of text
    text: PathBuf,
    /// The steps in all, with those already saved
    #[arg(long, default_value_t = 300)]
    steps: i64,
    /// An .npz file that is saved as it goes, and resumed if it exists
    #[arg(long)]
    state: Option<PathBuf>,
    /// The share of values to drop
    #[arg(long, default_value_t = 0.1)]
    dropout: f64,
}

/// All that a run needs to go on.
#[derive(Clone)]
struct Run {
    params: Model,
    state: State<Model>,
    /// The generator's bytes.
    rng: Array,
}
impl_tree!(Run { params, state, rng });

fn train(Options { text, steps, state: path, dropout }: Options) -> Result<()> {
    let text = Array::from(std::fs::read(text).map_err(Error::other)?);
    if text.size() <= LENGTH || !(0.0..1.0).contains(&dropout) {
        let problem = format!("need more than {LENGTH} bytes, and a dropout from 0 to below 1");
        return Err(Error::other(problem));
    }
    let rate = Schedule::linear(3e-4, 3e-3, 20);
    let optimizer = optim::clip_by_global_norm(1.0).then(optim::adamw(rate, 0.01));
    let mut rng = default_rng(0);
    let params = Model::new(&mut rng)?;
    let mut run = Run { state: optimizer.init(&params)?, params, rng: rng.to_bytes().into() };
    if let Some(path) = path.as_ref().filter(|path| path.exists()) {
        run = tree::load(path, &run)?;
        println!("resuming after step {}", run.state.count);
    }

    let rng = SharedGenerator::new(Generator::from_bytes(&run.rng.to_vec()?)?);
    let drop = |x: Array| {
        if dropout == 0.0 {
            return Ok(x);
        }
        let shape = x.shape().to_vec();
        let draws = rng.draw(move |rng| rng.random(&shape, DType::F32))?;
        Ok(x * draws.greater_equal(dropout)? / (1.0 - dropout))
    };
    let step = jit(|Run { params, state, rng: bytes }: &Run| {
        let last = text.size() - LENGTH;
        let starts = rng.draw(move |rng| rng.integers(0, last, &[BATCH, 1], DType::I64))?;
        let windows = text.take(&(starts + Array::from(Vec::from_iter(0..=LENGTH as i64))), 0)?;
        let (loss, slopes) = value_and_grad(|model: &Model| model.loss(&windows, drop))(params)?;
        let (updates, state) = optimizer.update(&slopes, state, params)?;
        Ok((
            Run { params: optim::apply_updates(params, &updates)?, state, rng: bytes.clone() },
            loss,
        ))
    });

    let start = Instant::now();
    for count in run.state.count.item::<i64>()? + 1..=steps {
        let loss;
        (run, loss) = step(&run)?;
        if count % REPORT_EVERY == 0 || count == steps {
            let (loss, seconds) = (loss.item::<f64>()?, start.elapsed().as_secs_f64());
            println!("step {count}/{steps}  loss {loss:.4}  {seconds:.1} s");
            run.rng = rng.with(|rng| Ok(rng.to_bytes().into()))?;
            path.iter().try_for_each(|path| tree::save(path, &run))?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    train(Options::parse()).map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
