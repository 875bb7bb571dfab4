//! Derivatives.
//!
//! A tape records operations while their values are computed. Going back over it applies a rule for
//! each, written in ordinary operations, so the backward pass can itself be differentiated, mapped
//! or compiled. Forward mode is the backward pass of the backward pass.

mod checkpoint;
mod custom;
mod gradient;
mod jacobian;
mod linear;
mod pullback;
mod rules;
mod step;
mod sums;
mod tape;

pub use checkpoint::checkpoint;
pub use custom::custom_vjp;
pub(crate) use custom::staged;
pub use gradient::{grad, stop_gradient, value_and_grad, value_and_grad_with_aux};
pub use jacobian::{hessian, jacobian, jacobians, jacobians_with_aux};
pub(crate) use linear::{Linear, Split};
pub use pullback::{Pullback, jvp, jvp_with_aux, vjp, vjp_with_aux};
pub(crate) use tape::Tape;
