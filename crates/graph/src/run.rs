//! Running a graph: making a plan for the names that are fed and fetched, and following it.

use std::collections::HashSet;
use std::sync::Arc;

use polyad_array::raw::{Placement, Scope, common_device, without_repeats};
use polyad_core::{Device, ErrorKind, Order, Result, bail};
use polyad_trace::raw::{Cache, Memo, snapshot};

use crate::definition::GraphSource;
use crate::fuse::fused;
use crate::graph::port_of;
use crate::listing::listed;
use crate::nodes::{Body, ModelNode, Resources, Schedule, ValueScope};
use crate::plan::{RunPlan, RunRequest, Signature};
use crate::{Graph, Port, Value, Values};

/// A floating-point constant with at least this many elements is passed to the programs as an
/// argument, and not built into each. That keeps each program from making its own converted or
/// rearranged copy of a weight.
const SMALLEST_WEIGHT: usize = 1 << 10;

impl Graph {
    /// Computes the outputs. `feeds` holds the inputs, and any variables whose values are to be
    /// overridden for this run.
    ///
    /// The first run of a model from a file packs its weights, and later runs may have any shapes. A
    /// model with loops, or on a GPU, is compiled for each set of shapes instead.
    ///
    /// # Errors
    /// If an input is missing or of the wrong type, a name is unknown, or an operation fails.
    #[doc(alias = "output", alias = "predict")]
    pub fn run(&self, feeds: impl Into<Values>) -> Result<Values> {
        self.fetch(feeds, &Vec::from_iter(self.outputs().iter().map(Port::name)))
    }

    /// As [`run`](Self::run), for any of the [`values`](Self::values), inputs and variables. Only what
    /// those need is computed, and only the inputs that they need must be fed.
    pub fn fetch(&self, feeds: impl Into<Values>, names: &[impl AsRef<str>]) -> Result<Values> {
        let feed = |(name, value): (String, Value)| match (self.full_name(&name), value) {
            (name, Value::Array(x)) if self.definition.statistics.contains(&name) => {
                Ok((name, x.stop_gradient()?.into()))
            }
            other => Ok(other),
        };
        let feeds = feeds.into().into_iter().map(feed).collect::<Result<Values>>()?;
        let mut fed = Vec::from_iter(feeds.iter().map(|(name, _)| name.to_owned()));
        fed.sort_unstable();
        let wanted = names.iter().map(|name| self.full_name(name.as_ref())).collect();
        let on_gpus = self
            .variables
            .iter()
            .filter(|(_, x)| matches!(x, Value::Array(x) if !x.device().is_cpu()));
        let arrays =
            Vec::from_iter(feeds.iter().chain(on_gpus).filter_map(|(_, value)| match value {
                Value::Array(array) => Some(array),
                _ => None,
            }));
        let device = common_device("run", arrays.into_iter())?;
        let plan = self
            .plans
            .get_or(RunRequest { fed, wanted, device }, |request| RunPlan::new(self, request))?;
        let results = plan.run(self, &feeds)?;
        Ok(names.iter().map(AsRef::as_ref).zip(results).collect())
    }
}

fn signature(value: &Value) -> Signature {
    match value {
        Value::Array(array) => Some((array.dtype(), Some(array.shape().into()))),
        Value::Sequence(list) => Some((list.dtype(), list.element_shape().map(Into::into))),
        Value::Absent => None,
    }
}

impl RunPlan {
    fn new(graph: &Graph, request: &RunRequest) -> Result<Self> {
        check_wanted(graph, &request.wanted)?;
        let mut plan = Self {
            ports: request.fed.iter().map(|name| feed_port(graph, name)).collect::<Result<_>>()?,
            arguments: Vec::new(),
            weights: Values::new(),
            constants: Values::new(),
            schedule: Schedule::default(),
            wanted: request.wanted.clone(),
            device: request.device,
            programs: Cache::default(),
            uncompiled: Memo::default(),
            fused: Memo::default(),
        };
        let given =
            HashSet::from_iter(request.fed.iter().chain(&graph.changing).map(String::as_str));
        let needs = match &graph.definition.source {
            GraphSource::Traced(traced) => traced.needs(&plan.wanted),
            GraphSource::Onnx(body, _) | GraphSource::TensorFlow(body) => {
                plan.fold(graph, body, &given)?
            }
        };
        for name in needs {
            if given.contains(name.as_str()) || graph.variables.get(&name).is_some() {
                plan.arguments.push(name);
            } else if let Some(port) = port_of(graph, &name).filter(|port| !port.is_optional) {
                bail!(Value, "run", "the input {name:?} is missing"; "feed it as {port}");
            } else {
                plan.constants.insert(name, Value::Absent);
            }
        }
        Ok(plan)
    }

    /// Computes now everything that depends only on constants, and schedules the rest. Returns the
    /// names that the schedule still needs.
    fn fold(&mut self, graph: &Graph, body: &Body, given: &HashSet<&str>) -> Result<Vec<String>> {
        let held = body.constants.iter().chain(graph.variables.iter());
        let held = Vec::from_iter(held.filter(|(name, _)| !given.contains(name)));
        let mut is_constant: HashSet<_> = held.iter().map(|(name, _)| *name).collect();
        let (mut early, mut late) = (Vec::<Arc<ModelNode>>::new(), Vec::new());
        for node in &body.nodes {
            if node.can_fold() && node.needs().all(|name| is_constant.contains(name)) {
                is_constant.extend(node.results().filter(|name| !given.contains(name)));
                early.push(node.clone());
            } else {
                late.push(node.clone());
            }
        }
        self.schedule = Schedule::new(&late, &self.wanted, given);
        let (folded, needs): (Vec<_>, _) =
            self.schedule.needs.iter().cloned().partition(|name| is_constant.contains(&**name));
        let held = held.into_iter().map(|(name, value)| (name, value.clone()));
        let (schedule, resources) = (Schedule::new(&early, &folded, given), Resources::default());
        let _placement = Placement::on(Device::Cpu);
        let values = ValueScope::outermost(&resources, held).run(&schedule, &folded)?;
        for (name, value) in folded.into_iter().zip(values) {
            match value {
                Value::Array(x)
                    if x.dtype().is_inexact() && without_repeats(&x)?.size() >= SMALLEST_WEIGHT =>
                {
                    self.weights.insert(name, snapshot(x.to_device(self.device)?)?)
                }
                value => self.constants.insert(name, value),
            };
        }
        Ok(needs)
    }

    fn run(&self, graph: &Graph, feeds: &Values) -> Result<Vec<Value>> {
        let find = |name: &str| feeds.get(name).or(graph.variables.get(name)).expect("it is given");
        self.ports.iter().try_for_each(|port| port.check("run", find(&port.name)))?;
        let mut arguments = Vec::from_iter(self.arguments.iter().map(|name| find(name).clone()));
        let types = Vec::from_iter(arguments.iter().map(signature));
        arguments.extend(self.weights.iter().map(|(_, weight)| weight.clone()));

        let _placement = (!self.device.is_cpu()).then(|| Placement::on(self.device));
        if Scope::current() == Scope::Eager
            && let Some(schedule) = &*self.fused.get_or((), |()| self.fuse(graph))?
        {
            let packed = |result| match result {
                Value::Array(x) => x.contiguous(Order::C).map(Value::Array),
                other => Ok(other),
            };
            return self.evaluate(graph, schedule, &arguments)?.into_iter().map(packed).collect();
        }
        if self.uncompiled.find(|known| *known == types).is_none() {
            let mut is_compiled = false;
            let evaluate = |arguments: &Vec<Value>| self.evaluate(graph, &self.schedule, arguments);
            let outcome = self.programs.call(evaluate, &arguments, |run| {
                is_compiled = true;
                run()
            });
            match outcome {
                Err(error) if !matches!(error.kind(), ErrorKind::Other | ErrorKind::Memory) => {}
                outcome => return outcome,
            }
            if !is_compiled {
                self.uncompiled.keep(types, Arc::new(()));
            }
        }
        // Fall back to running node by node. There shapes may depend on data, and an error names
        // its node.
        let placed = |result| match result {
            Value::Array(x) if !x.is_traced() => x.to_device(self.device).map(Value::Array),
            other => Ok(other),
        };
        self.evaluate(graph, &self.schedule, &arguments)?.into_iter().map(placed).collect()
    }

    /// The schedule with kernels in it, unless compiled programs would serve better. They do where there
    /// is a loop, and where the shapes are fixed and there are no weights to pack.
    fn fuse(&self, graph: &Graph) -> Result<Option<Schedule>> {
        let is_traced = matches!(graph.definition.source, GraphSource::Traced(_));
        let is_fixed = |port: &Port| port.shape().is_some_and(|shape| !shape.contains(&None));
        let are_fixed = self.ports.iter().all(is_fixed);
        if is_traced || !self.device.is_cpu() || self.schedule.nodes().any(|node| node.has_loop()) {
            return Ok(None);
        }
        let arrays = self.weights.iter().chain(self.constants.iter()).filter_map(
            |(name, value)| match value {
                Value::Array(x) => Some((name, x)),
                _ => None,
            },
        );
        let given = self.arguments.iter().map(String::as_str).collect();
        let fused = fused(
            &self.schedule,
            &self.wanted,
            &given,
            &arrays.collect(),
            &graph.definition.packs,
        )?;
        Ok((fused.has_packed_weights || !are_fixed).then_some(fused.schedule))
    }

    fn evaluate(
        &self,
        graph: &Graph,
        schedule: &Schedule,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let names = self.arguments.iter().map(String::as_str);
        let names = names.chain(self.weights.iter().map(|(name, _)| name));
        let known = names.zip(arguments).chain(self.constants.iter());
        if let GraphSource::Traced(traced) = &graph.definition.source {
            return traced.evaluate(&known.collect(), &self.wanted);
        }
        let known = known.map(|(name, value)| (name, value.clone()));
        ValueScope::outermost(&Resources::default(), known).run(schedule, &self.wanted)
    }
}

fn check_wanted(graph: &Graph, wanted: &[String]) -> Result<()> {
    let mut known: HashSet<_> =
        graph.values().iter().chain(graph.all_inputs()).map(Port::name).collect();
    known.extend(graph.variables.iter().map(|(name, _)| name));
    if let Some(name) = wanted.iter().find(|name| !known.contains(name.as_str())) {
        bail!(
            Value, "run", "there is no value {name:?}";
            "choose from {}, or see `summary`", listed(graph.outputs().iter().map(Port::name))
        );
    }
    Ok(())
}

/// The type of a feed. Any named value of a model from a file can be fed, and then the nodes that
/// would compute it are skipped.
fn feed_port(graph: &Graph, name: &str) -> Result<Port> {
    let inner = || match graph.definition.source {
        GraphSource::Traced(_) => None,
        _ => graph.values().iter().find(|port| port.name == name).cloned(),
    };
    port_of(graph, name).or_else(inner).ok_or_else(|| graph.unknown_feed(name))
}
