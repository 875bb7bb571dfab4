//! The part that each equation can play in a fused pass.

use polyad_core::layout::{Coordinate, IndexMap};
use polyad_core::primitive::{ArrayOp, BinaryOp, Fused, Primitive, ReduceOp, UnaryOp};
use polyad_core::{AxisSet, DType, Kind, Layout, Order, PerAxis};

use super::pieces::Piece;
use super::simplify::uniform;
use super::sweeps::Sweeps;
use crate::ir::{Equation, Op, Program, Type, Var};

/// An axis of at most this length, such as xyz or RGB, can be held as separate values.
pub(super) const SHORT: usize = 4;

pub(super) enum Role<'a> {
    Map(Primitive<'static>),
    View(&'a IndexMap),
    Fold(Fold),
    /// The value at an index comes from the first piece that covers it, or else from the
    /// `background`. With `add`, the piece is added to the background instead.
    Pieces {
        pieces: Vec<Piece>,
        background: Option<Var>,
        add: bool,
    },
}

pub(super) struct Fold {
    pub op: ReduceOp,
    /// What the operand is first converted to. It differs from the result's dtype for a count.
    pub through: DType,
    /// The operand's shape.
    pub shape: PerAxis<usize>,
    pub axes: AxisSet,
    keep: bool,
}

impl Fold {
    /// The number of elements in each result.
    pub(super) fn len(&self) -> usize {
        self.axes.iter().map(|axis| self.shape[axis]).product()
    }

    /// The length of the folded axis, if only one is longer than one.
    pub(super) fn row_len(&self) -> Option<usize> {
        self.axes.iter().any(|axis| self.shape[axis] == self.len()).then(|| self.len())
    }

    /// The operand's index, from the result's `at` and the `folded` coordinate for each axis.
    fn operand_at(&self, at: &IndexMap, folded: impl Fn(usize) -> Coordinate) -> IndexMap {
        let mut kept = at.coordinates().iter().copied();
        let coordinate = |axis| match self.axes.contains(axis) {
            true if self.keep => kept.next().map(|_| folded(axis)),
            true => Some(folded(axis)),
            false => kept.next(),
        };
        IndexMap::new(at.shape(), (0..self.shape.len()).filter_map(coordinate))
    }

    /// The index of each of the few elements that a result comes from.
    pub(super) fn each_term(&self, at: &IndexMap) -> Vec<IndexMap> {
        let folded = PerAxis::from_iter(
            (0..self.shape.len()).map(|a| if self.axes.contains(a) { self.shape[a] } else { 1 }),
        );
        indices(&folded)
            .map(|index| self.operand_at(at, |axis| Coordinate::fixed(index[axis] as isize)))
            .collect()
    }

    /// The operand's index, when the one folded axis runs along the `row_axis` of the view.
    pub(super) fn along(&self, at: &IndexMap, row_axis: usize) -> IndexMap {
        self.operand_at(at, |axis| {
            if self.shape[axis] == 1 {
                Coordinate::fixed(0)
            } else {
                Coordinate::following(row_axis, 0)
            }
        })
    }

    /// The result's index, from the operand's `at`.
    pub(super) fn result_at(&self, at: &IndexMap) -> IndexMap {
        let coordinate = |(axis, &c): (usize, &Coordinate)| match self.axes.contains(axis) {
            true => self.keep.then_some(Coordinate::fixed(0)),
            false => Some(c),
        };
        IndexMap::new(at.shape(), at.coordinates().iter().enumerate().filter_map(coordinate))
    }

    /// The element-wise operation that joins two partial results.
    pub(super) fn joining(&self) -> BinaryOp {
        match self.op {
            ReduceOp::Sum => BinaryOp::Add,
            ReduceOp::Prod => BinaryOp::Multiply,
            ReduceOp::Min => BinaryOp::Minimum,
            _ => BinaryOp::Maximum,
        }
    }
}

/// Each index of a small `shape`, in C order.
pub(super) fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> + use<> {
    Layout::contiguous(shape, Order::C).expect("it is small").indices()
}

/// An equation that can be fused, and what is known of the work behind its result.
pub(super) struct Candidate<'a> {
    pub equation: &'a Equation,
    pub role: Role<'a>,
    /// The cost of one element, in additions, if all fusable work before it is fused.
    pub cost: usize,
    /// The size of the largest array that this fused work would read.
    pub reads: usize,
    /// Whether it comes from a fold along a row, with no broadcast since.
    pub follows_fold: bool,
    /// For a write, its position in a series of writes that starts from a constant.
    writes: usize,
}

/// A longer series of writes is better done in place.
pub(super) const MAX_WRITES: usize = 16;
const MAX_PIECES: usize = 16;

/// For each variable, its candidate if it has one.
pub(super) fn candidates<'a>(program: &'a Program, sweeps: &Sweeps) -> Vec<Option<Candidate<'a>>> {
    let definitions = program.definitions();
    let mut all = Vec::from_iter(program.types.iter().map(|_| None::<Candidate>));
    let size = |var: Var| if let Type::Array(ty) = &program.types[var] { ty.size() } else { 0 };
    for equation in &program.equations {
        let (Op::Array(op), &[output]) = (&equation.op, &equation.outputs[..]) else { continue };
        if sweeps.contains_key(&output) {
            continue;
        }
        let (inputs, first) = (&equation.inputs, equation.inputs[0]);
        let is_constant = |var: Var| definitions[var].and_then(uniform).is_some();
        let writes = all[first]
            .as_ref()
            .map(|base| base.writes)
            .filter(|&writes| writes > 0)
            .or(is_constant(first).then_some(0));
        let writes = writes
            .filter(|&writes| writes < MAX_WRITES && matches!(op, ArrayOp::Update { .. }))
            .map_or(0, |writes| writes + 1);
        let is_natural = |var: Var| {
            definitions[var]
                .and_then(uniform)
                .and_then(|x| x.to_scalar().ok())
                .is_some_and(|x| x.to_f64() >= 0.0)
        };
        let role = role(program, op, inputs, output, writes > 0, is_natural);
        let Some(role) = role.filter(|_| inputs.iter().chain([&output]).all(|&var| size(var) > 0))
        else {
            continue;
        };

        let before = || inputs.iter().filter_map(|&var| Some((var, all[var].as_ref()?)));
        let costs = || before().map(|(_, input)| input.cost);
        let reads = |var: Var| {
            all[var]
                .as_ref()
                .map_or(if is_constant(var) { 1 } else { size(var) }, |input| input.reads)
        };
        let mut reads = inputs.iter().map(|&var| reads(var)).max().unwrap_or(0);
        let mut follows_fold =
            before().any(|(var, input)| input.follows_fold && size(var) == size(output));
        let cost = match &role {
            Role::Map(primitive) => costs().fold(cost_of(primitive), usize::saturating_add),
            Role::Fold(fold) if fold.len() <= SHORT => {
                costs().sum::<usize>().saturating_add(1).saturating_mul(fold.len())
            }
            Role::Fold(fold) => {
                (reads, follows_fold) = (size(output), fold.row_len().is_some());
                usize::MAX
            }
            Role::View(_) | Role::Pieces { .. } => costs().max().unwrap_or(0),
        };
        all[output] = Some(Candidate { equation, role, cost, reads, follows_fold, writes });
    }
    all
}

fn role<'a>(
    program: &Program,
    op: &'a ArrayOp,
    inputs: &[Var],
    output: Var,
    is_on_constant: bool,
    is_natural: impl Fn(Var) -> bool,
) -> Option<Role<'a>> {
    let ty = |var: Var| program.types[var].array();
    Some(match *op {
        // The kernel cannot refuse a negative exponent.
        ArrayOp::Kernel(Primitive::Binary { op: BinaryOp::Pow, dtype })
            if dtype.kind() == Kind::Signed && !is_natural(inputs[1]) =>
        {
            return None;
        }
        ArrayOp::Kernel(Primitive::Copy { order: Some(_), .. }) => return None,
        ArrayOp::Kernel(primitive) if primitive.is_elementwise() => Role::Map(primitive),
        ArrayOp::View(ref view) => Role::View(view),
        ArrayOp::Kernel(Primitive::Reduce { op, dtype, axes, keep, skip_nan: false }) => {
            let op = if op == ReduceOp::Count { ReduceOp::Sum } else { op };
            let fold = Fold { op, through: dtype, shape: ty(inputs[0]).shape.clone(), axes, keep };
            Fused::can_fold(op, ty(output).dtype).then_some(Role::Fold(fold))?
        }
        ArrayOp::Kernel(Primitive::Concat { axis, .. }) if inputs.len() <= MAX_PIECES => {
            let mut end = 0;
            let piece = |&operand: &Var| {
                end += ty(operand).shape[axis];
                Piece::along(operand, &ty(output).shape, axis, end - ty(operand).shape[axis]..end)
            };
            Role::Pieces {
                pieces: inputs.iter().map(piece).collect(),
                background: None,
                add: false,
            }
        }
        ArrayOp::Update { ref view, add } if is_on_constant => Role::Pieces {
            pieces: vec![Piece::at(inputs[1], &ty(output).shape, view)?],
            background: Some(inputs[0]),
            add,
        },
        _ => return None,
    })
}

pub(super) fn cost_of(primitive: &Primitive) -> usize {
    use BinaryOp::{Add, Maximum, Minimum, Multiply, Subtract};
    match *primitive {
        Primitive::Unary {
            op: UnaryOp::Abs | UnaryOp::Negative | UnaryOp::Square | UnaryOp::LogicalNot,
            ..
        } => 1,
        Primitive::Binary { op, .. }
            if op.is_comparison()
                || matches!(op, Add | Subtract | Multiply | Maximum | Minimum) =>
        {
            1
        }
        Primitive::Copy { .. } | Primitive::Select { .. } => 1,
        _ => 8,
    }
}
