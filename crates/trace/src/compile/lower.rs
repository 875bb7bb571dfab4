//! Writing out a group as formulas for its elements.

use std::collections::{BTreeSet, HashMap};

use polyad_core::layout::IndexMap;
use polyad_core::primitive::{
    ArrayOp, BinaryOp, Formula, Fused, Primitive, ReduceOp, Region, RegionNode, Store, UnaryOp,
};
use polyad_core::{AxisSet, Constant, DType, PerAxis};

use super::group::{Group, Grouping, Location};
use super::role::{Candidate, Fold, Role, SHORT, indices};
use super::simplify::uniform;
use crate::ir::{Equation, Op, Var};

/// A group, as one kernel.
pub(super) struct Lowered {
    pub fused: Fused,
    pub inputs: Vec<Var>,
    pub outputs: Vec<Var>,
    /// The values that it computes, in order.
    pub members: BTreeSet<Var>,
}

struct Lowering<'a> {
    grouping: &'a Grouping<'a>,
    definitions: &'a [Option<&'a Equation>],
    number: usize,
    lowered: Lowered,
    region: Region,
    /// The node that holds each value at each index, in this region.
    nodes: HashMap<(Var, IndexMap), usize>,
}

pub(super) fn lower(
    grouping: &Grouping,
    definitions: &[Option<&Equation>],
    number: usize,
) -> Lowered {
    let group = &grouping.groups[number];
    let outputs =
        Vec::from_iter([group.root].into_iter().chain(group.extra_outputs.iter().copied()));
    let ty = |&var: &Var| grouping.program.types[var].array().clone();
    let fused = Fused { outputs: outputs.iter().map(ty).collect(), ..Fused::default() };
    let lowered =
        Lowered { fused, inputs: Vec::new(), outputs, members: BTreeSet::from([group.root]) };
    let mut lowering = Lowering {
        grouping,
        definitions,
        number,
        lowered,
        region: Region::default(),
        nodes: HashMap::new(),
    };

    let ends = |(cuts, &len): (&BTreeSet<usize>, &usize)| {
        Vec::from_iter([0].into_iter().chain(cuts.iter().copied()).chain([len]))
    };
    let ends = Vec::from_iter(group.cuts.iter().zip(&group.shape).map(ends));
    for index in indices(&Vec::from_iter(ends.iter().map(|ends| ends.len() - 1))) {
        let (start, shape): (Vec<_>, Vec<_>) =
            ends.iter().zip(index).map(|(ends, at)| (ends[at], ends[at + 1] - ends[at])).unzip();
        lowering.region(
            group,
            &Group::instances(
                &start,
                &shape,
                if group.unrolls { group.short } else { AxisSet::default() },
            ),
        );
    }
    let mut lowered = lowering.lowered;
    lowered.fused.inputs = lowered.inputs.iter().map(ty).collect();
    lowered
}

impl Lowering<'_> {
    fn region(&mut self, group: &Group, instances: &[IndexMap]) {
        self.region = Region {
            shape: instances[0].shape().into(),
            row_axis: group.row_axis,
            ..Region::default()
        };
        self.nodes.clear();
        match self.grouping.candidate(group.root) {
            Candidate { role: Role::Fold(fold), equation, .. } if group.is_fold => {
                self.fold(fold, equation, instances)
            }
            _ => instances.iter().for_each(|at| _ = self.value(group.root, at)),
        }
        self.lowered.fused.regions.push(std::mem::take(&mut self.region));
    }

    /// Lowers a root that is a fold. Instances with the same result index are combined first.
    fn fold(&mut self, fold: &Fold, equation: &Equation, instances: &[IndexMap]) {
        let mut results = Vec::<(IndexMap, Vec<IndexMap>)>::new();
        for at in instances {
            let index = fold.result_at(at);
            match results.iter_mut().find(|(own, _)| *own == index) {
                Some((_, terms)) => terms.push(at.clone()),
                None => results.push((index, vec![at.clone()])),
            }
        }
        for (at, terms) in results {
            let node = self.joined(fold, equation, &terms);
            let (node, fold) = match at.repeating_axes().is_empty() {
                true => (self.started(fold, equation, node), None),
                false => (node, Some(fold.op)),
            };
            self.region.stores.push(Store { node, output: 0, at, fold });
        }
    }

    /// The operand of a fold at each of a few indices, converted and joined.
    fn joined(&mut self, fold: &Fold, equation: &Equation, terms: &[IndexMap]) -> usize {
        let (dtype, mut total) = (self.dtype(equation.outputs[0]), None);
        for at in terms {
            let term = self.value(equation.inputs[0], at);
            let term = self.converted(term, fold.through);
            let term = self.converted(term, dtype);
            total = Some(total.map_or(term, |total| self.binary(fold.joining(), total, term)));
        }
        total.expect("there is a term")
    }

    /// Adds a fold's initial value to its `joined` terms. A sum starts from +0, so it is never -0.
    fn started(&mut self, fold: &Fold, equation: &Equation, joined: usize) -> usize {
        let dtype = self.region.nodes[joined].dtype;
        let is_square = |term: &Equation| match term.op {
            Op::Array(ArrayOp::Kernel(Primitive::Unary { op, .. })) => op == UnaryOp::Square,
            Op::Array(ArrayOp::Kernel(Primitive::Binary { op, .. })) => {
                op == BinaryOp::Multiply && term.inputs[0] == term.inputs[1]
            }
            _ => false,
        };
        let are_squares =
            !dtype.is_complex() && self.definitions[equation.inputs[0]].is_some_and(is_square);
        if fold.op != ReduceOp::Sum || !dtype.is_inexact() || are_squares {
            return joined;
        }
        let zero = self.push(dtype, Formula::Constant(Constant::from_words(dtype, [0; 2])));
        self.binary(BinaryOp::Add, joined, zero)
    }

    fn dtype(&self, var: Var) -> DType {
        self.grouping.program.types[var].array().dtype
    }

    fn push(&mut self, dtype: DType, formula: Formula) -> usize {
        self.region.nodes.push(RegionNode { dtype, formula });
        self.region.nodes.len() - 1
    }

    fn converted(&mut self, node: usize, dtype: DType) -> usize {
        if self.region.nodes[node].dtype == dtype {
            return node;
        }
        self.push(dtype, Formula::Map(Primitive::Copy { dtype, order: None }, [node][..].into()))
    }

    fn binary(&mut self, op: BinaryOp, a: usize, b: usize) -> usize {
        let dtype = self.region.nodes[a].dtype;
        self.push(dtype, Formula::Map(Primitive::Binary { op, dtype }, [a, b][..].into()))
    }

    /// The node that holds `var` at these indices.
    fn value(&mut self, var: Var, at: &IndexMap) -> usize {
        let key = (var, at.clone());
        if let Some(&node) = self.nodes.get(&key) {
            return node;
        }
        let node = match self.grouping.locations[var] {
            Location::Inline => self.computed(var, at),
            Location::Group(number) if number == self.number => {
                let (node, output) = (
                    self.computed(var, at),
                    self.lowered.outputs.iter().position(|&own| own == var),
                );
                self.region.stores.push(Store {
                    node,
                    output: output.expect("the group writes it"),
                    at: at.clone(),
                    fold: None,
                });
                node
            }
            Location::Group(_) | Location::Alone => self.loaded(var, at),
        };
        self.nodes.insert(key, node);
        node
    }

    fn loaded(&mut self, var: Var, at: &IndexMap) -> usize {
        let element = self.definitions[var].and_then(uniform);
        if let Some(constant) =
            element.and_then(|x| Some(Constant::from_bytes(x.dtype(), x.as_bytes()?)))
        {
            return self.push(constant.dtype(), Formula::Constant(constant));
        }
        let inputs = &mut self.lowered.inputs;
        let input = inputs.iter().position(|&own| own == var).unwrap_or_else(|| {
            inputs.push(var);
            inputs.len() - 1
        });
        self.push(self.dtype(var), Formula::Load { input, at: at.clone() })
    }

    fn computed(&mut self, var: Var, at: &IndexMap) -> usize {
        let grouping = self.grouping;
        let (Candidate { equation, role, .. }, dtype) = (grouping.candidate(var), self.dtype(var));
        self.lowered.members.insert(var);
        match role {
            Role::Map(primitive) => {
                let operand = |&x: &Var| {
                    self.value(
                        x,
                        &IndexMap::broadcast(grouping.shape(x), grouping.shape(var)).then(at),
                    )
                };
                let operands: PerAxis<_> = equation.inputs.iter().map(operand).collect();
                self.push(dtype, Formula::Map(*primitive, operands[..].into()))
            }
            Role::View(view) => self.value(equation.inputs[0], &view.then(at)),
            Role::Fold(fold) if fold.len() <= SHORT => {
                let total = self.joined(fold, equation, &fold.each_term(at));
                self.started(fold, equation, total)
            }
            Role::Fold(fold) => {
                let terms = self.joined(
                    fold,
                    equation,
                    &[fold.along(at, self.region.row_axis.expect("the group has a row axis"))],
                );
                self.push(dtype, Formula::Fold(fold.op, terms))
            }
            Role::Pieces { pieces, background, add } => {
                let piece = pieces.iter().find(|piece| piece.covers(at));
                let background =
                    background.filter(|_| *add || piece.is_none()).map(|var| self.value(var, at));
                let piece =
                    piece.map(|piece| self.value(piece.operand, &piece.to_operand.then(at)));
                match (background, piece) {
                    (Some(background), Some(piece)) => {
                        self.binary(BinaryOp::Add, background, piece)
                    }
                    (background, piece) => {
                        self.converted(piece.or(background).expect("the pieces cover all"), dtype)
                    }
                }
            }
        }
    }
}
