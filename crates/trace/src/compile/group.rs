//! Deciding which values are held in memory, and which are computed where they are used.
//!
//! Each group is one pass, over the indices of its last equation: its *root*. Going from the last
//! equation to the first, a value joins the group that uses it unless that would repeat costly work.

use std::collections::{BTreeSet, HashSet};

use polyad_core::layout::{Coordinate, IndexMap};
use polyad_core::primitive::{ArrayOp, Fused};
use polyad_core::{AxisSet, PerAxis};

use super::ownership::deadlines;
use super::role::{Candidate, Role, SHORT, candidates, indices};
use super::sweeps::Sweeps;
use crate::ir::{Op, Program, Var};

/// A value that costs at most this is recomputed, rather than stored and loaded.
const CHEAP: usize = 3;
/// The same limit for all the repeats of a large value in one pass, whose operands are at hand.
const CHEAP_IN_ONE_PASS: usize = 8;
const LARGE: usize = 32 << 10;
/// With this few indices, starting a pass costs far more than its work.
const TINY: usize = 64;
/// A value is never stored if it is huge, and `HUGE_EXPANSION` times larger than all its sources.
const HUGE: usize = 1 << 20;
const HUGE_EXPANSION: usize = 64;
/// These bound a group's code, and so keep compiling linear.
const MAX_NODES: usize = 256;
const MAX_USES: usize = 32;
const MAX_REGIONS: usize = 64;
const MAX_UNROLLED: usize = 16;

pub(super) struct Group {
    pub root: Var,
    /// The index of the root's equation. The group runs at that point.
    pub position: usize,
    /// The root's shape, or the shape of its operand if the root is a long fold.
    pub shape: PerAxis<usize>,
    pub is_fold: bool,
    pub short: AxisSet,
    /// Whether the short axes are held as separate values, so that those can share their work.
    pub unrolls: bool,
    /// The axis along which folds within the group run.
    pub row_axis: Option<usize>,
    /// Where each axis is cut into regions.
    pub cuts: Vec<BTreeSet<usize>>,
    /// Whether it holds pieces. If so, a value in it may be computed only in part, or not at all.
    has_pieces: bool,
    /// The values that it writes besides the root.
    pub extra_outputs: Vec<Var>,
    nodes: usize,
}

/// Where a value is computed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Location {
    /// By an instruction of its own, or before the program starts.
    Alone,
    /// In each group that uses it.
    Inline,
    /// In one group, which writes it for any others.
    Group(usize),
}

pub(super) struct Grouping<'a> {
    pub program: &'a Program,
    pub candidates: Vec<Option<Candidate<'a>>>,
    pub groups: Vec<Group>,
    pub locations: Vec<Location>,
    /// For each value, the first equation outside the groups that needs it in memory.
    pub needed_at: Vec<Option<usize>>,
    /// For each value, the groups that use it and the indices at which they do.
    uses: Vec<Vec<Use>>,
}

type Use = (usize, IndexMap);

impl Group {
    fn new(root: Var, position: usize, shape: &[usize], is_fold: bool) -> Self {
        let mut unrolled = 1;
        let is_short = |&axis: &usize| {
            let fits = (2..=SHORT).contains(&shape[axis]) && unrolled * shape[axis] <= MAX_UNROLLED;
            unrolled *= if fits { shape[axis] } else { 1 };
            fits
        };
        let (short, cuts) =
            ((0..shape.len()).rev().filter(is_short).collect(), vec![BTreeSet::new(); shape.len()]);
        Self {
            root,
            position,
            shape: shape.into(),
            is_fold,
            short,
            unrolls: false,
            row_axis: None,
            cuts,
            has_pieces: false,
            extra_outputs: Vec::new(),
            nodes: 0,
        }
    }

    /// Cuts the box of `shape` at `start` into one box for each index along the `unrolled` axes.
    pub(super) fn instances(start: &[usize], shape: &[usize], unrolled: AxisSet) -> Vec<IndexMap> {
        let split = |is_unrolled| {
            PerAxis::from_iter(
                (0..shape.len())
                    .map(|a| if unrolled.contains(a) == is_unrolled { shape[a] } else { 1 }),
            )
        };
        let instance = |index: Vec<usize>| {
            IndexMap::new(
                &split(false),
                (0..shape.len()).map(|a| Coordinate::following(a, (start[a] + index[a]) as isize)),
            )
        };
        indices(&split(true)).map(instance).collect()
    }

    /// The long axes along which `at` stays on one element.
    fn repeats(&self, at: &IndexMap) -> PerAxis<usize> {
        at.repeating_axes().iter().filter(|&axis| !self.short.contains(axis)).collect()
    }

    /// The row axis, if a value that is used `at` these indices repeats along that axis only.
    fn row_axis_for<'a>(&self, mut at: impl Iterator<Item = &'a IndexMap>) -> Option<usize> {
        let last = (0..self.shape.len())
            .rfind(|&axis| self.shape[axis] > 1 && !self.short.contains(axis))?;
        let can_be_held = self.shape[last] <= Fused::LONGEST_ROW && !self.has_pieces;
        (can_be_held && at.all(|at| self.repeats(at)[..] == [last])).then_some(last)
    }

    /// How many elements of a value of `shape` are computed for these uses, if they are unrolled.
    fn evaluations<'a>(&self, at: impl Iterator<Item = &'a IndexMap>, shape: &[usize]) -> usize {
        let instances = Self::instances(&vec![0; self.shape.len()], &self.shape, self.short);
        let distinct: HashSet<_> =
            at.flat_map(|at| instances.iter().map(|instance| at.then(instance))).collect();
        distinct.iter().map(|at| covered(at, shape)).sum()
    }
}

/// How many elements of an array of `shape` the view `at` shows, at most.
fn covered(at: &IndexMap, shape: &[usize]) -> usize {
    let len = |axis: usize| {
        let following =
            at.coordinates().iter().zip(shape).filter(|(c, _)| c.step != 0 && c.axis == axis);
        following.map(|(_, &len)| len).fold(at.shape()[axis], usize::min)
    };
    at.moving_axes().iter().map(len).product()
}

impl<'a> Grouping<'a> {
    pub(super) fn of(program: &'a Program, sweeps: &Sweeps) -> Self {
        let count = program.types.len();
        let mut grouping = Self {
            program,
            candidates: candidates(program, sweeps),
            groups: Vec::new(),
            locations: vec![Location::Alone; count],
            needed_at: vec![None; count],
            uses: vec![Vec::new(); count],
        };
        program.outputs.iter().for_each(|&var| grouping.needed_at[var] = Some(usize::MAX));
        let (mut is_reshaped, deadlines) = (vec![false; count], deadlines(program));
        for (position, equation) in program.equations.iter().enumerate().rev() {
            if let Op::Array(ArrayOp::Reshape(_)) = equation.op {
                is_reshaped[equation.inputs[0]] = true;
            }
            let var = equation.outputs[0];
            // Reading an array after it is written would keep that write from going in place.
            let deadline = equation
                .inputs
                .iter()
                .map(|&input| deadlines[input])
                .filter(|&write| write > position)
                .min();
            if let Some(deadline) =
                deadline.filter(|_| !matches!(equation.op, Op::Array(ArrayOp::View(_))))
            {
                let count = grouping.uses[var].len();
                grouping.uses[var].retain(|(group, _)| grouping.groups[*group].position < deadline);
                if grouping.uses[var].len() < count {
                    grouping.needed_at[var] =
                        Some(grouping.needed_at[var].map_or(deadline, |first| first.min(deadline)));
                }
            }
            if grouping.candidates[var].is_none()
                || !grouping.locate(var, position, is_reshaped[var])
            {
                equation
                    .inputs
                    .iter()
                    .for_each(|&input| grouping.needed_at[input] = Some(position));
            }
        }
        grouping
    }

    pub(super) fn candidate(&self, var: Var) -> &Candidate<'a> {
        self.candidates[var].as_ref().expect("it can be fused")
    }

    pub(super) fn shape(&self, var: Var) -> &'a [usize] {
        &self.program.types[var].array().shape
    }

    /// Whether some operand of `var` is, or is a view of, a value that could join a group.
    fn has_fusable_operand(&self, var: Var) -> bool {
        self.candidate(var).equation.inputs.iter().any(|&input| match &self.candidates[input] {
            Some(Candidate { role: Role::View(_), .. }) => self.has_fusable_operand(input),
            Some(Candidate { role: Role::Fold(fold), .. }) => fold.len() <= SHORT,
            candidate => candidate.is_some(),
        })
    }

    /// Chooses where a candidate is computed. Returns false if it needs an instruction of its own.
    fn locate(&mut self, var: Var, position: usize, is_reshaped: bool) -> bool {
        let (mut uses, mut seen) = (std::mem::take(&mut self.uses[var]), HashSet::new());
        uses.retain(|used| seen.insert(used.clone()));
        let is_needed = self.needed_at[var].is_some();
        let is_worth_a_pass = match &self.candidate(var).role {
            // A reshape may have to copy a view, and that copy can be the pass itself.
            Role::View(_) if is_reshaped && self.has_fusable_operand(var) => true,
            Role::View(_) => {
                self.locations[var] = Location::Inline;
                self.join(var, &uses);
                return !is_needed;
            }
            _ if !is_needed && self.can_inline(var, &uses) => {
                self.locations[var] = Location::Inline;
                self.join(var, &uses);
                return true;
            }
            role => {
                if let Some(first) = self.writer_of(var, &uses) {
                    self.locations[var] = Location::Group(first.0);
                    self.groups[first.0].extra_outputs.push(var);
                    self.join(var, &[first]);
                    return true;
                }
                matches!(role, Role::Map(_) | Role::Pieces { background: Some(_), .. })
                    || self.has_fusable_operand(var)
            }
        };
        if is_worth_a_pass {
            self.start_group(var, position);
        }
        is_worth_a_pass
    }

    fn start_group(&mut self, root: Var, position: usize) {
        let (number, Candidate { role, equation, .. }) = (self.groups.len(), self.candidate(root));
        let folded = if let Role::Fold(fold) = role {
            Some(equation.inputs[0]).filter(|_| fold.len() > SHORT)
        } else {
            None
        };
        let shape = self.shape(folded.unwrap_or(root));
        self.groups.push(Group::new(root, position, shape, folded.is_some()));
        self.locations[root] = Location::Group(number);
        match folded {
            Some(operand) => self.uses[operand].push((number, IndexMap::identity(shape))),
            None => self.join(root, &[(number, IndexMap::identity(shape))]),
        }
    }

    fn can_inline(&self, var: Var, uses: &[Use]) -> bool {
        let (Candidate { role, cost, reads, .. }, size) =
            (self.candidate(var), self.shape(var).iter().product::<usize>());
        let groups = BTreeSet::from_iter(uses.iter().map(|(group, _)| *group));
        let may_repeat = *cost <= CHEAP || size >= HUGE && size / HUGE_EXPANSION >= *reads;
        // Pieces cost nothing themselves, and each of their operands is judged separately.
        let may_overlap = may_repeat || matches!(role, Role::Pieces { .. });
        let fits = |&group: &usize| {
            let at = Vec::from_iter(uses.iter().filter(|(own, _)| *own == group).map(|(_, at)| at));
            let is_cheaper_again =
                size >= LARGE && cost.saturating_mul(at.len() - 1) <= CHEAP_IN_ONE_PASS;
            self.fits(var, &self.groups[group], &at, may_overlap || is_cheaper_again, false)
        };
        uses.len() <= MAX_USES && (groups.len() == 1 || may_repeat) && groups.iter().all(fits)
    }

    /// The use by the earliest group, if that group can write `var` in time for all other uses.
    fn writer_of(&self, var: Var, uses: &[Use]) -> Option<Use> {
        let (number, at) = uses.iter().min_by_key(|(group, _)| self.groups[*group].position)?;
        let (group, shape) = (&self.groups[*number], self.shape(var));
        let can_write = uses.iter().filter(|(own, _)| own == number).count() == 1
            && self.needed_at[var].is_none_or(|position| position > group.position)
            && covered(at, shape) == shape.iter().product()
            && !group.has_pieces
            && !matches!(self.candidate(var).role, Role::Pieces { .. })
            && self.fits(var, group, &[at], false, true);
        can_write.then(|| (*number, at.clone()))
    }

    /// Whether `group` can compute `var` at these indices, without repeating work that matters. If it
    /// `is_written`, no element may be computed by two tiles.
    fn fits(
        &self,
        var: Var,
        group: &Group,
        at: &[&IndexMap],
        may_overlap: bool,
        is_written: bool,
    ) -> bool {
        let (Candidate { role, follows_fold, .. }, shape) = (self.candidate(var), self.shape(var));
        let (size, each) = (shape.iter().product::<usize>(), || at.iter().copied());
        let row_axis =
            group.row_axis_for(each()).filter(|_| *follows_fold || group.row_axis.is_some());
        let is_free = !is_written && (size == 1 || group.shape.iter().product::<usize>() <= TINY);
        let avoids_recompute = (row_axis.is_some()
            || each().all(|at| group.repeats(at).is_empty()))
            && (may_overlap || at.len() == 1 || group.evaluations(each(), shape) <= size);
        let is_possible = match role {
            Role::Fold(fold) if fold.len() > SHORT => {
                avoids_recompute
                    && row_axis
                        .is_some_and(|row_axis| fold.row_len() == Some(group.shape[row_axis]))
            }
            Role::Pieces { pieces, .. } => {
                let mut cuts = group.cuts.clone();
                pieces.iter().for_each(|piece| {
                    each()
                        .flat_map(|at| piece.cuts(at))
                        .for_each(|(axis, cut)| _ = cuts[axis].insert(cut))
                });
                let regions =
                    cuts.iter().fold(1_usize, |count, cuts| count.saturating_mul(cuts.len() + 1));
                regions <= MAX_REGIONS
                    && !group.is_fold
                    && group.row_axis.is_none()
                    && row_axis.is_none()
                    && group.extra_outputs.is_empty()
            }
            _ => true,
        };
        is_possible && (avoids_recompute || is_free) && group.nodes + at.len() <= MAX_NODES
    }

    /// Makes `var` part of the groups that use it, which then use its operands.
    fn join(&mut self, var: Var, uses: &[Use]) {
        let Candidate { equation, role, follows_fold, .. } =
            self.candidates[var].as_ref().expect("it can be fused");
        let shape = self.shape(var);
        for (number, at) in uses {
            let (group, first) = (&mut self.groups[*number], equation.inputs[0]);
            if !matches!(role, Role::View(_)) {
                let is_written = self.locations[var] == Location::Group(*number);
                let is_shared = at.repeating_axes().iter().any(|axis| group.short.contains(axis));
                group.nodes += 1;
                group.unrolls |=
                    is_shared && (is_written || shape.iter().product::<usize>() > TINY);
                group.row_axis = group
                    .row_axis
                    .or_else(|| group.row_axis_for([at].into_iter()).filter(|_| *follows_fold));
            }
            let mut used = |operand: Var, at| {
                if self.candidates[operand].is_some() {
                    self.uses[operand].push((*number, at));
                }
            };
            match role {
                Role::Map(_) => {
                    for &operand in &equation.inputs {
                        used(
                            operand,
                            IndexMap::broadcast(&self.program.types[operand].array().shape, shape)
                                .then(at),
                        );
                    }
                }
                Role::View(view) => used(first, view.then(at)),
                Role::Fold(fold) if fold.len() <= SHORT => {
                    fold.each_term(at).into_iter().for_each(|at| used(first, at))
                }
                Role::Fold(fold) => {
                    used(first, fold.along(at, group.row_axis.expect("it follows a fold")))
                }
                Role::Pieces { pieces, background, .. } => {
                    group.has_pieces = true;
                    background.iter().for_each(|&operand| used(operand, at.clone()));
                    for piece in pieces {
                        piece.cuts(at).for_each(|(axis, cut)| _ = group.cuts[axis].insert(cut));
                        used(piece.operand, piece.to_operand.then(at));
                    }
                }
            }
        }
    }
}
