//! What a graph keeps for all the runs that feed and fetch the same names.

use polyad_core::{DType, Device};
use polyad_trace::raw::{Cache, Memo};

use crate::nodes::Schedule;
use crate::{Port, Value, Values};

#[derive(PartialEq)]
pub(crate) struct RunRequest {
    /// The names that are fed, in alphabetical order.
    pub fed: Vec<String>,
    pub wanted: Vec<String>,
    pub device: Device,
}

pub(crate) struct RunPlan {
    /// The type that each feed must have.
    pub ports: Vec<Port>,
    /// The feeds and changing variables that are needed. A program takes these, and then the weights.
    pub arguments: Vec<String>,
    pub weights: Values,
    pub constants: Values,
    pub schedule: Schedule,
    pub wanted: Vec<String>,
    pub device: Device,
    pub programs: Cache<Vec<Value>>,
    /// The types of arguments for which no program can be made.
    pub uncompiled: Memo<Vec<Signature>, ()>,
    /// The schedule with kernels in it, if that is to run in place of the programs. It is made at the
    /// first run that nothing traces.
    pub fused: Memo<(), Option<Schedule>>,
}

/// The dtype and shape of an argument, or `None` if it is absent.
pub(crate) type Signature = Option<(DType, Option<Vec<usize>>)>;
