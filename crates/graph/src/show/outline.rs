//! What there is to show of a graph, whether it holds nodes or a program.

use polyad_trace::raw::{self, Op, Program, Trips, Type};

use crate::definition::GraphSource;
use crate::nodes::Body;
use crate::{Graph, Port};

/// Steps, which may use the values of the blocks around them.
pub(super) struct Block {
    pub inputs: Vec<Port>,
    pub steps: Vec<Step>,
    pub outputs: Vec<String>,
}

pub(super) struct Step {
    pub operator: String,
    pub inputs: Vec<String>,
    pub outputs: Vec<Port>,
    /// Its loop body or its branches, each with a title.
    pub blocks: Vec<(String, Block)>,
}

impl Block {
    pub(super) fn of(graph: &Graph) -> Self {
        match &graph.definition.source {
            GraphSource::Onnx(body, _) | GraphSource::TensorFlow(body) => Self::of_body(body),
            GraphSource::Traced(traced) => {
                let mut numbering = Numbering { next: 0, prefix: traced.unused_prefix() };
                numbering.block(traced.function.program(), &traced.arguments, &traced.results)
            }
        }
    }

    fn of_body(body: &Body) -> Self {
        let constants =
            body.constants.iter().map(|held| Step::plain("constant", Vec::new(), Port::of(held)));
        let nodes = body.nodes.iter().map(|node| Step {
            operator: node.operator.clone(),
            inputs: node.inputs.clone(),
            outputs: node.results().map(Port::untyped).collect(),
            blocks: node
                .bodies()
                .map(|(title, body)| (title.into(), Self::of_body(body)))
                .collect(),
        });
        Self {
            inputs: body.inputs.clone(),
            steps: constants.chain(nodes).collect(),
            outputs: body.outputs.iter().map(|port| port.name.clone()).collect(),
        }
    }
}

impl Step {
    fn plain(operator: &str, inputs: Vec<String>, output: Port) -> Self {
        Self { operator: operator.into(), inputs, outputs: vec![output], blocks: Vec::new() }
    }
}

/// Makes up names that no user's value has.
struct Numbering {
    prefix: String,
    next: usize,
}

impl Numbering {
    fn port(&mut self, ty: &Type) -> Port {
        let name = format!("{}{}", self.prefix, self.next);
        self.next += 1;
        match ty {
            Type::Array(ty) => Port::typed(name, ty.dtype, &ty.shape),
            Type::List => Port { is_sequence: true, ..Port::untyped(name) },
        }
    }

    /// The program, whose first inputs and outputs have the given names.
    fn block(&mut self, program: &Program, inputs: &[Port], outputs: &[Port]) -> Block {
        let mut given = vec![None; program.types.len()];
        let is_plain = |(var, port): &(&usize, &Port)| {
            port.is_sequence == (program.types[**var] == Type::List)
        };
        let named = program.outputs.iter().zip(outputs).filter(is_plain).rev();
        named
            .chain(program.inputs.iter().zip(inputs))
            .for_each(|(&var, port)| given[var] = Some(port));

        let mut names = vec![String::new(); program.types.len()];
        let define = |numbering: &mut Self, names: &mut [String], vars: &[usize]| {
            Vec::from_iter(vars.iter().map(|&var| {
                let port =
                    given[var].cloned().unwrap_or_else(|| numbering.port(&program.types[var]));
                names[var] = port.name.clone();
                port
            }))
        };
        let (inputs, mut steps) = (define(self, &mut names, &program.inputs), Vec::new());
        for equation in &program.equations {
            let inputs = equation.inputs.iter().map(|&var| names[var].clone()).collect();
            let outputs = define(self, &mut names, &equation.outputs);
            let (operator, nested) = describe(equation.operation, &equation.op);
            let blocks = nested
                .into_iter()
                .map(|(title, inner)| (title.into(), self.block(inner, &[], &[])));
            steps.push(Step { operator, inputs, outputs, blocks: blocks.collect() });
        }
        let mut returned = Vec::from_iter(program.outputs.iter().map(|&var| names[var].clone()));
        for (name, port) in
            returned.iter_mut().zip(outputs).filter(|(name, port)| **name != port.name)
        {
            let is_joined =
                port.shape().is_none_or(|shape| shape.contains(&None)) && !port.is_sequence;
            let source = std::mem::replace(name, port.name.clone());
            steps.push(Step::plain(
                if is_joined { "join" } else { "same" },
                vec![source],
                port.clone(),
            ));
        }
        Block { inputs, steps, outputs: returned }
    }
}

/// The title of an operation, and the programs that it holds.
fn describe<'a>(operation: &str, op: &'a Op) -> (String, Vec<(&'static str, &'a Program)>) {
    match op {
        Op::Constant(raw::Value::Array(number)) if number.ndim() == 0 => {
            (number.to_string(), vec![])
        }
        Op::Cond([yes, no]) => (operation.into(), vec![("if true", yes), ("if false", no)]),
        Op::Loop(node) => match &node.trips {
            Trips::While(test) => (operation.into(), vec![("while", test), ("body", &node.body)]),
            Trips::Each { len, .. } => {
                (format!("{operation}[{len} iterations]"), vec![("body", &node.body)])
            }
        },
        _ => (operation.into(), Vec::new()),
    }
}
