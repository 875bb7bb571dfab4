//! Gathering element-wise work into sweeps, where a fused region will not do: a length is unknown, the
//! result goes into an array that exists, or an operand is gathered.

use std::collections::{BTreeMap, HashMap};

use polyad_compiler::{Sink, Sweep, Term};
use polyad_core::layout::IndexMap;
use polyad_core::primitive::{ArrayOp, ArrayType, DynamicOp, Path, Primitive, Step};

use super::ownership::{is_view, roots};
use super::role::MAX_WRITES;
use super::simplify::uniform;
use crate::ir::{Equation, Op, Program, Var};

/// Registers hold an array of so few elements better.
const FEW: usize = 32;
/// This bounds a sweep's code.
const MOST_TERMS: usize = 128;
/// A gather keeps a sweep from using vectors, so it joins only one with so few instructions.
const LIGHT: usize = 8;

/// The sweeps of a program by their results, each with the names of its operations.
pub(super) type Sweeps = HashMap<Var, (Sweep, Vec<&'static str>)>;

struct Finder<'a> {
    program: &'a Program,
    definitions: Vec<Option<&'a Equation>>,
    roots: Vec<Var>,
    /// For each variable, how often it is still an operand or an output.
    uses: Vec<usize>,
    /// The values that a write could not take in, and that are sweeps of their own.
    deferred: Vec<Var>,
}

/// Element-wise equations that compute a value from some `leaves`.
struct Tree<'a> {
    /// By their results, and so in order.
    members: BTreeMap<Var, &'a Equation>,
    leaves: Vec<Var>,
}

fn primitive_of(equation: &Equation) -> Option<Primitive<'static>> {
    let Op::Array(ArrayOp::Kernel(primitive) | ArrayOp::Dynamic(DynamicOp::Kernel(primitive))) =
        equation.op
    else {
        return None;
    };
    Some(primitive)
}

/// The path of a view or a write, and the number of the equation's first integer.
fn path_of(equation: &Equation) -> Option<(Path, usize)> {
    Some(match &equation.op {
        Op::Array(ArrayOp::View(map)) => (Path(vec![Step::Map(map.clone())]), 1),
        Op::Array(ArrayOp::Update { view, .. }) => (Path(vec![Step::Map(view.clone())]), 2),
        Op::Array(ArrayOp::Dynamic(DynamicOp::Slice(path))) => (path.clone(), 1),
        Op::Array(ArrayOp::Dynamic(DynamicOp::Assign { path, .. })) => (path.clone(), 2),
        _ => return None,
    })
}

/// The steps in a form that is the same for most paths to one view of a source of type `ty`.
fn normalized(steps: Vec<Step>, ty: &ArrayType) -> Option<Vec<Step>> {
    let (mut ty, mut all) = (ty.clone(), Vec::new());
    for step in steps {
        let step = Path(vec![step.clone()]).as_map(&ty.shape).ok()?.map_or(step, Step::Map);
        let source = std::mem::take(&mut ty.shape);
        ty.shape = step.shape(&source).ok()?;
        match (all.last_mut(), step) {
            (_, Step::Map(map)) if map == IndexMap::identity(&source) => {}
            (Some(Step::Map(before)), Step::Map(map)) => *before = before.then(&map),
            (_, step) => all.push(step),
        }
    }
    Some(all)
}

impl<'a> Finder<'a> {
    fn ty(&self, var: Var) -> &'a ArrayType {
        self.program.types[var].array()
    }

    /// About how many instructions an equation takes for each element, if it can be a term.
    fn cost(&self, equation: &Equation) -> Option<usize> {
        let (primitive, operands) = (primitive_of(equation)?, &equation.inputs);
        let dtypes = Vec::from_iter(operands.iter().map(|&var| self.ty(var).dtype));
        match primitive {
            Primitive::Copy { order: Some(_), .. } => None,
            Primitive::Gather(_) => {
                let is_of_elements = operands.len() == 1 + self.ty(operands[0]).shape.len();
                let is_flat =
                    operands[1..].iter().map(|&var| self.ty(var).shape.len()).max() == Some(1);
                (is_of_elements && is_flat && Sweep::can_hold(dtypes[0])).then_some(0)
            }
            _ => primitive.is_elementwise().then(|| Sweep::cost_of(primitive, &dtypes))?,
        }
    }

    /// The work behind `root` that nothing else needs and that would not be repeated.
    fn tree(&self, root: Var, may_gather: bool) -> Tree<'a> {
        let (mut members, mut leaves, mut cost, mut gathers) =
            (BTreeMap::new(), Vec::new(), 0, false);
        let (mut waiting, whole) =
            (BTreeMap::from([(root, self.uses[root])]), &self.ty(root).shape);
        let is_spread = |var: Var| {
            let own = &self.ty(var).shape;
            own.len() < whole.len()
                || own.iter().zip(whole).any(|(&own, &len)| own == 1 && len != 1)
        };
        while let Some((var, count)) = waiting.pop_last() {
            let equation = self.definitions[var].filter(|_| {
                count == self.uses[var] && !is_spread(var) && members.len() < MOST_TERMS
            });
            let is_gather = equation
                .and_then(primitive_of)
                .is_some_and(|primitive| !primitive.is_elementwise());
            let fits = |&(_, own): &(_, usize)| {
                !(is_gather || gathers) || may_gather && cost + own <= LIGHT
            };
            match equation.zip(equation.and_then(|equation| self.cost(equation))).filter(fits) {
                Some((equation, own)) => {
                    (cost, gathers) = (cost + own, gathers || is_gather);
                    members.insert(var, equation);
                    equation.inputs[usize::from(is_gather)..]
                        .iter()
                        .for_each(|&input| *waiting.entry(input).or_default() += 1);
                }
                None => leaves.push(var),
            }
        }
        Tree { members, leaves }
    }

    /// Whether `var` is the very view that a `write` sets.
    fn is_target(&self, mut var: Var, write: &Equation) -> bool {
        let (mut steps, mut integers, target) = (Vec::new(), Vec::new(), write.inputs[0]);
        while var != target {
            let Some((view, (path, 1))) =
                self.definitions[var].and_then(|view| Some((view, path_of(view)?)))
            else {
                return false;
            };
            (steps, integers, var) =
                ([path.0, steps].concat(), [&view.inputs[1..], &integers].concat(), view.inputs[0]);
        }
        let [own, written] = [steps, path_of(write).map_or_else(Vec::new, |(path, _)| path.0)]
            .map(|steps| normalized(steps, self.ty(target)));
        integers == write.inputs[2..] && own.is_some() && own == written
    }

    /// The terms of a tree. The `inputs` gain its leaves.
    fn terms(&self, tree: &Tree, write: Option<&Equation>, inputs: &mut Vec<Var>) -> Sweep {
        let (mut terms, mut numbers) = (Vec::new(), HashMap::new());
        let mut input = |var: Var| {
            inputs.push(var);
            inputs.len() - 1
        };
        for &var in tree.leaves.iter().chain(tree.members.keys()) {
            let operands = |inputs: &[Var]| inputs.iter().map(|var| numbers[var]).collect();
            let term = match tree
                .members
                .get(&var)
                .and_then(|equation| Some((primitive_of(equation)?, &equation.inputs)))
            {
                Some((Primitive::Gather(_), inputs)) => {
                    Term::Gather(input(inputs[0]), operands(&inputs[1..]))
                }
                Some((primitive, inputs)) => Term::Map(primitive, operands(inputs)),
                None if write.is_some_and(|write| self.is_target(var, write)) => Term::Target,
                None => Term::Input(input(var)),
            };
            numbers.insert(var, terms.len());
            terms.push((self.ty(var).dtype, term));
        }
        Sweep { terms, sink: Sink::New }
    }

    /// The tree behind an operand, which is just that operand if anything else needs it.
    fn behind(&self, operand: Var, may_gather: bool) -> Tree<'a> {
        if self.uses[operand] == 1 {
            self.tree(operand, may_gather)
        } else {
            Tree { members: BTreeMap::new(), leaves: vec![operand] }
        }
    }

    fn of_write(&mut self, write: &'a Equation, add: bool) -> Option<(Sweep, Tree<'a>, Vec<Var>)> {
        let (&[target, mut values, ..], (path, _)) = (&write.inputs[..], path_of(write)?) else {
            return None;
        };
        let view = ArrayType::new(self.ty(target).dtype, &path.shape(&self.ty(target).shape).ok()?);
        // Fused regions take in a few writes to a constant.
        let bases = std::iter::successors(self.definitions[target], |before| {
            self.definitions[before.inputs.first().copied()?]
        });
        let is_update =
            |equation: &Equation| matches!(equation.op, Op::Array(ArrayOp::Update { .. }));
        let base = bases.take(MAX_WRITES).find(|before| !is_update(before));
        let is_fused = is_update(write) && base.is_some_and(|base| uniform(base).is_some());
        (Sweep::can_hold(view.dtype) && view.size() > FEW && !is_fused).then_some(())?;
        let is_sum = |sum: &&Equation| {
            add && self.uses[values] == 1
                && matches!(sum.op, Op::Array(ArrayOp::Dynamic(DynamicOp::SumTo(_))))
        };
        let sum =
            self.definitions[values].filter(is_sum).filter(|_| self.ty(values).shape == view.shape);
        values = sum.map_or(values, |sum| sum.inputs[0]);
        let mut tree = self.behind(values, false);
        // A view of the target is copied first. That pays only if it is far smaller than the result.
        let rank = |ty: &ArrayType| ty.shape.iter().filter(|&&len| len != 1).count();
        let is_in_the_way = |&leaf: &Var| {
            self.roots[leaf] == self.roots[target]
                && rank(self.ty(leaf)) >= rank(&view)
                && (sum.is_some() || !self.is_target(leaf, write))
        };
        if tree.leaves.iter().any(is_in_the_way) {
            self.deferred.extend(tree.members.contains_key(&values).then_some(values));
            return None;
        }
        let mut inputs = [&[target], &write.inputs[2..]].concat();
        let sweep = self.terms(&tree, Some(write), &mut inputs);
        tree.members.extend(sum.map(|sum| (sum.outputs[0], sum)));
        Some((
            Sweep { sink: Sink::Write { path, add, sums: sum.is_some() }, ..sweep },
            tree,
            inputs,
        ))
    }

    /// The sweep that ends in `equation`, the work that it takes in, and its inputs.
    fn sweep(&mut self, equation: &'a Equation) -> Option<(Sweep, Tree<'a>, Vec<Var>)> {
        let (Op::Array(op), &[var]) = (&equation.op, &equation.outputs[..]) else { return None };
        let (first, mut inputs) = (equation.inputs[0], Vec::new());
        let is_needed = |tree: &Tree| {
            let gathers = tree
                .members
                .values()
                .any(|member| matches!(primitive_of(member), Some(Primitive::Gather(_))));
            let size = self
                .ty(if primitive_of(equation).is_some_and(|own| own.is_elementwise()) {
                    var
                } else {
                    first
                })
                .size();
            matches!(op, ArrayOp::Dynamic(_))
                || self.deferred.contains(&var)
                || gathers && size > FEW
        };
        match (op, primitive_of(equation)) {
            (
                &ArrayOp::Update { add, .. } | &ArrayOp::Dynamic(DynamicOp::Assign { add, .. }),
                _,
            ) => self.of_write(equation, add),
            (ArrayOp::Dynamic(DynamicOp::SumTo(shape)), _)
                if Sweep::can_hold(self.ty(var).dtype) =>
            {
                let (tree, mut inputs) = (self.behind(first, true), equation.inputs[1..].to_vec());
                Some((
                    Sweep {
                        sink: Sink::SumTo(shape.clone()),
                        ..self.terms(&tree, None, &mut inputs)
                    },
                    tree,
                    inputs,
                ))
            }
            (_, Some(Primitive::Reduce { op, dtype, axes, keep, skip_nan: false }))
                if Sweep::can_hold(self.ty(first).dtype) =>
            {
                let tree = Some(self.behind(first, true)).filter(is_needed)?;
                Some((
                    self.terms(&tree, None, &mut inputs).reduced(op, dtype, axes, keep)?,
                    tree,
                    inputs,
                ))
            }
            (_, Some(primitive))
                if self.ty(var).size() > 1
                    && (primitive.is_elementwise() || matches!(op, ArrayOp::Dynamic(_))) =>
            {
                let mut tree = Some(self.tree(var, true))
                    .filter(|tree| tree.members.contains_key(&var) && is_needed(tree))?;
                let sweep = self.terms(&tree, None, &mut inputs);
                tree.members.remove(&var);
                Some((sweep, tree, inputs))
            }
            _ => None,
        }
    }
}

/// The program without the equations that sweeps take in. An equation that ends a sweep has its inputs.
pub(super) fn with_sweeps(program: &Program) -> (Program, Sweeps) {
    let (definitions, roots, uses) = (program.definitions(), roots(program), program.use_counts());
    let mut finder = Finder { program, definitions, roots, uses, deferred: Vec::new() };
    let has_gathers = program
        .equations
        .iter()
        .any(|equation| matches!(primitive_of(equation), Some(Primitive::Gather(_))));
    let (mut equations, mut sweeps, mut is_taken) =
        (Vec::new(), Sweeps::new(), vec![false; program.types.len()]);
    for equation in program.equations.iter().rev() {
        let var = equation.outputs[0];
        if is_taken[var] {
            continue;
        }
        if finder.uses[var] == 0 && is_view(&equation.op) {
            equation.inputs.iter().for_each(|&input| finder.uses[input] -= 1);
            continue;
        }
        let may_end_one = has_gathers
            || finder.deferred.contains(&var)
            || !matches!(equation.op, Op::Array(ArrayOp::Kernel(_)));
        let Some((sweep, tree, inputs)) = may_end_one.then(|| finder.sweep(equation)).flatten()
        else {
            equations.push(equation.clone());
            continue;
        };
        let members = || tree.members.values().copied().chain([equation]);
        members().flat_map(|member| &member.inputs).for_each(|&input| finder.uses[input] -= 1);
        inputs.iter().for_each(|&input| finder.uses[input] += 1);
        tree.members.keys().for_each(|&member| is_taken[member] = true);
        sweeps.insert(var, (sweep, members().map(|member| member.operation).collect()));
        equations.push(Equation { inputs, ..equation.clone() });
    }
    equations.reverse();
    (program.with(program.inputs.clone(), equations, program.outputs.clone()), sweeps)
}
