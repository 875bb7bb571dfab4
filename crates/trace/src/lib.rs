//! Functions of functions: derivatives, mapping, control flow and compiling.
//!
//! Each transform opens a *trace* and calls the function on traced values. An operation on such a
//! value goes to the innermost trace concerned, which handles it in terms of operations on the
//! values beneath. So transforms compose in any order, and none knows of the others.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

#![deny(unsafe_code)]

mod batch;
mod block;
mod capture;
mod compile;
mod control;
mod derive;
mod draw;
mod eagerly;
mod interrupts;
mod ir;
mod jit;
pub mod optim;
mod outline;
mod snapshot;
mod stack;
mod stage;
mod tensor_array;
mod traced;
mod tree;

pub use batch::{Mapping, vmap, vmap_with};
pub use control::{Scanning, cond, scan, scan_with, while_loop};
pub use derive::{
    Pullback, checkpoint, custom_vjp, grad, hessian, jacobian, jacobians, jacobians_with_aux, jvp,
    jvp_with_aux, stop_gradient, value_and_grad, value_and_grad_with_aux, vjp, vjp_with_aux,
};
pub use draw::SharedGenerator;
pub use eagerly::eagerly;
pub use jit::{explain, explain_kernels, jit};
pub use polyad_compiler::set_machine_code;
pub use tensor_array::TensorArray;
pub use tree::{Tree, Visitor, leafwise};

/// What polyad's own graphs and Python layer need, and its users do not.
pub mod raw {
    pub use crate::batch::map_over_axes;
    pub use crate::block::{Block, check, keep, lifted};
    pub use crate::capture::{Captured, Outcome, primal};
    pub use crate::compile::differentiable;
    pub use crate::draw::{check_may_outlive_trace, draw_as, locked_generator, with_generator};
    pub use crate::eagerly::eagerly_as;
    pub use crate::interrupts::{Interrupts, set_interrupt_check};
    pub use crate::ir::{
        Access, Equation, List, ListOp, Loop, Memo, Op, Program, Trips, Type, Value, Var, set_site,
    };
    pub use crate::jit::Cache;
    pub use crate::outline::Join;
    pub use crate::snapshot::{expect_shared_writes, has_same_bits, snapshot};
    pub use crate::stack::{bind, check_lengths, clock, has_escaped, is_made_in_this_trace};
    pub use crate::tensor_array::grows;
    pub use crate::traced::{is_row_major, is_staged};
    pub use crate::tree::{
        arrays_within, named_arrays, visit_weak, with_arrays_within, with_named_arrays,
    };
}
