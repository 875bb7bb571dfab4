//! The layers of neural networks: convolution and pooling.
//!
//! They take arrays of `(batch, channels, space...)`, with one or more spatial axes, and mean what
//! they do in PyTorch. The activations are methods of [`Array`](crate::Array): `softmax`,
//! `log_softmax`, `sigmoid` and `gelu`.
//!
//! ```
//! use polyad::nn::{self, Convolution, Pooling};
//! use polyad::prelude::*;
//!
//! let images = Array::ones(&[10, 3, 32, 32], DType::F32)?;
//! let weights = Array::ones(&[16, 3, 5, 5], DType::F32)?;
//! let features = nn::conv(&images, &weights, Convolution::new().padding(2))?.gelu()?;
//! assert_eq!(nn::max_pool(&features, Pooling::new(2))?.shape(), [10, 16, 16, 16]);
//! # Ok::<(), polyad::Error>(())
//! ```

mod convolution;
mod pooling;
mod softmax;
mod steps;

#[cfg(feature = "signal")]
pub(crate) use convolution::correlated;
pub use convolution::{Convolution, conv};
pub use pooling::{Pooling, avg_pool, max_pool};
pub use steps::{Lengths, Margins};
