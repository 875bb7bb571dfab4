//! A small transformer that predicts the next byte.

use polyad::random::Generator;
use polyad::{Result, impl_tree, prelude::*};

const BYTES: usize = 256;
const LAYERS: usize = 2;
const WIDTH: usize = 128;
const HEADS: usize = 4;
pub const LENGTH: usize = 64;

/// A dense layer, or the scale and the shift of a layer norm.
#[derive(Clone)]
struct Layer {
    weights: Array,
    bias: Array,
}
impl_tree!(Layer { weights, bias });

#[derive(Clone)]
struct Block {
    norm1: Layer,
    qkv: Layer,
    mix: Layer,
    norm2: Layer,
    up: Layer,
    down: Layer,
}
impl_tree!(Block { norm1, qkv, mix, norm2, up, down });

#[derive(Clone)]
pub struct Model {
    tokens: Array,
    places: Array,
    blocks: Vec<Block>,
    norm: Layer,
    head: Layer,
}
impl_tree!(Model { tokens, places, blocks, norm, head });

fn weights(shape: [usize; 2], rng: &mut Generator) -> Result<Array> {
    rng.standard_normal(&shape, DType::F32)?.multiply(0.02)
}

impl Layer {
    fn dense(inputs: usize, outputs: usize, rng: &mut Generator) -> Result<Self> {
        Ok(Self {
            weights: weights([inputs, outputs], rng)?,
            bias: Array::zeros(&[outputs], DType::F32)?,
        })
    }

    fn norm() -> Result<Self> {
        Ok(Self {
            weights: Array::ones(&[WIDTH], DType::F32)?,
            bias: Array::zeros(&[WIDTH], DType::F32)?,
        })
    }

    fn apply(&self, x: &Array) -> Result<Array> {
        Ok(x.matmul(&self.weights)? + &self.bias)
    }

    fn normalize(&self, x: &Array) -> Result<Array> {
        let x = x - x.mean(keep(-1))?;
        Ok(&x / (x.square()?.mean(keep(-1))? + 1e-5).sqrt()? * &self.weights + &self.bias)
    }
}

impl Block {
    fn new(rng: &mut Generator) -> Result<Self> {
        Ok(Self {
            norm1: Layer::norm()?,
            qkv: Layer::dense(WIDTH, 3 * WIDTH, rng)?,
            mix: Layer::dense(WIDTH, WIDTH, rng)?,
            norm2: Layer::norm()?,
            up: Layer::dense(WIDTH, 4 * WIDTH, rng)?,
            down: Layer::dense(4 * WIDTH, WIDTH, rng)?,
        })
    }

    fn attend(&self, x: &Array) -> Result<Array> {
        let parts = self.qkv.apply(x)?.reshape(&[x.shape()[0], LENGTH, 3, HEADS, WIDTH / HEADS])?;
        let parts = parts.permute_dims(&[2, 0, 3, 1, 4])?.unstack(0)?;
        let scores =
            parts[0].matmul(&parts[1].matrix_transpose()?)? / ((WIDTH / HEADS) as f64).sqrt();
        let is_past = Array::tri(LENGTH, LENGTH, 0, DType::Bool)?;
        let shares = is_past.select(scores, f64::NEG_INFINITY)?.softmax(-1)?;
        self.mix.apply(&shares.matmul(&parts[2])?.swapaxes(1, 2)?.reshape(x.shape())?)
    }
}

impl Model {
    pub fn new(rng: &mut Generator) -> Result<Self> {
        Ok(Self {
            tokens: weights([BYTES, WIDTH], rng)?,
            places: weights([LENGTH, WIDTH], rng)?,
            blocks: (0..LAYERS).map(|_| Block::new(rng)).collect::<Result<_>>()?,
            norm: Layer::norm()?,
            head: Layer::dense(WIDTH, BYTES, rng)?,
        })
    }

    /// The mean cross-entropy of each byte of the `windows`, given those before it.
    pub fn loss(&self, windows: &Array, drop: impl Fn(Array) -> Result<Array>) -> Result<Array> {
        let mut x = drop(self.tokens.take(&windows.slice(s![.., ..-1])?, 0)? + &self.places)?;
        for block in &self.blocks {
            x = &x + drop(block.attend(&block.norm1.normalize(&x)?)?)?;
            let hidden = block.up.apply(&block.norm2.normalize(&x)?)?.gelu()?;
            x = &x + drop(block.down.apply(&hidden)?)?;
        }
        let logs = self.head.apply(&self.norm.normalize(&x)?)?.log_softmax(-1)?;
        logs.take_along_axis(&windows.slice(s![.., 1.., NewAxis])?, -1)?.mean(..)?.negative()
    }
}
