//! Deciding when, within one row, each node of a region is computed, and which are kept in memory.
//!
//! A row is computed in *stages*. Each has some single values and some calls to eager kernels, and
//! then one vector loop. Whatever needs the result of a loop, such as a fold, comes a stage later.

use std::ops::RangeInclusive;

use polyad_core::primitive::{Formula, ReduceOp, Region};
use polyad_core::{Constant, DType};
use smallvec::SmallVec;

use super::routes::{Route, Routes, Stream};
use crate::Mode;
use crate::item::fits_register;
use crate::operations::{
    fits_registers, has_instructions, instruction_count, joining, lanes_for, working_size,
};

/// A value of at most so many instructions is computed again in a later loop, and not kept for it.
const CHEAP: usize = 3;

pub(super) struct Node {
    pub dtype: DType,
    pub formula: Formula,
    /// Where it is in an array: for a load, or for a value that is computed straight into its output.
    pub stream: Option<Stream>,
    /// Whether it differs along a row, and whether it differs between rows.
    pub varies: bool,
    pub moves: bool,
    /// Whether the kernel computes it itself, with no call for the whole row.
    pub is_inline: bool,
    pub stage: usize,
    /// The instructions that it takes, and those that it and its operands take.
    pub cost: usize,
    total_cost: usize,
    /// The stages whose loops compute it.
    pub loops: Option<RangeInclusive<usize>>,
    /// Whether a loop writes it to memory.
    pub is_kept: bool,
    /// Whether an eager kernel reads it there.
    pub is_called_on: bool,
    /// The last time that it is needed: a stage, and a node or else [`LOOP`].
    pub last_use: (usize, usize),
}

pub(super) const LOOP: usize = usize::MAX;

/// A store that is still to do once its node has been computed.
pub(super) struct Output {
    pub node: usize,
    pub stream: Stream,
    /// How it joins the running value of each column, if it does.
    pub fold: Option<ReduceOp>,
    /// Whether the vector loop of the node's stage does it.
    pub is_in_loop: bool,
}

pub(super) struct Schedule {
    pub nodes: Vec<Node>,
    pub outputs: Vec<Output>,
    pub columns: usize,
    pub lanes: u8,
    pub stages: usize,
    /// If a row has several loops, the stage of the one with most work. Loops with little work would
    /// wait for memory, so that one prefetches for them.
    pub busiest: Option<usize>,
}

impl Node {
    pub(super) fn operands(&self) -> &[usize] {
        match &self.formula {
            Formula::Map(_, operands) => operands,
            Formula::Fold(_, operand) => std::slice::from_ref(operand),
            Formula::Load { .. } | Formula::Constant(_) => &[],
        }
    }

    pub(super) fn is_in_loop(&self, stage: usize) -> bool {
        self.loops.as_ref().is_some_and(|loops| loops.contains(&stage))
    }

    /// Whether only a vector loop can compute it.
    pub(super) fn needs_loop(&self) -> bool {
        self.varies && self.is_inline && matches!(self.formula, Formula::Map(..))
    }
}

/// As many as a vector holds of the region's widest values, but no more than a row has.
fn lanes(region: &Region, columns: usize, mode: Mode) -> u8 {
    let size = |node: &polyad_core::primitive::RegionNode| match node.formula {
        Formula::Map(primitive, ref operands) => {
            let second = operands.get(1).map(|&second| &region.nodes[second].formula);
            working_size(
                primitive,
                second.and_then(|x| if let Formula::Constant(x) = x { Some(x) } else { None }),
            )
        }
        _ => node.dtype.itemsize(),
    };
    lanes_for(region.nodes.iter().map(|node| size(node).max(node.dtype.itemsize())), columns, mode)
}

impl Schedule {
    pub(super) fn new(region: &Region, routes: &Routes, columns: usize, mode: Mode) -> Self {
        let mut own = Self {
            nodes: Vec::new(),
            outputs: Vec::new(),
            columns,
            lanes: lanes(region, columns, mode),
            stages: 0,
            busiest: None,
        };
        let mut streams = routes.streams.iter().copied();
        for node in &region.nodes {
            let stream = matches!(node.formula, Formula::Load { .. })
                .then(|| streams.next().expect("each load has one"));
            let moves = stream.is_some_and(|stream| routes.pointers[stream.pointer].row != 0);
            own.push(node.dtype, node.formula.clone(), stream, moves, mode);
        }
        for (store, stream) in region.stores.iter().zip(streams) {
            let (mut node, mut fold, dtype) = (store.node, store.fold, own.nodes[store.node].dtype);
            if let Some(op) = fold
                .take_if(|_| !matches!(routes.pointers[stream.pointer].route, Route::Folded { .. }))
            {
                node = own.push(dtype, Formula::Fold(op, node), None, true, mode);
            }
            assert!(stream.varies || !own.nodes[node].varies);
            let is_in_loop = stream.varies && own.can_loop(dtype, fold, mode);
            match &mut own.nodes[node] {
                called @ Node { varies: true, is_inline: false, stream: None, .. }
                    if fold.is_none() =>
                {
                    called.stream = Some(stream)
                }
                _ => own.outputs.push(Output { node, stream, fold, is_in_loop }),
            }
        }
        own.stages = own.nodes.iter().map(|node| node.stage + 1).max().unwrap_or(0);
        own.place_in_loops();
        own.busiest =
            (0..own.stages).max_by_key(|&stage| own.work(stage)).filter(|_| own.stages > 1);
        own
    }

    /// The instructions that the loop of a `stage` takes for one vector.
    pub(super) fn work(&self, stage: usize) -> usize {
        self.nodes
            .iter()
            .filter(|node| node.varies && node.is_in_loop(stage))
            .map(|node| node.cost)
            .sum()
    }

    /// The operands' dtypes, and the second if it is a constant.
    pub(super) fn signature(&self, operands: &[usize]) -> (SmallVec<[DType; 3]>, Option<Constant>) {
        let second = operands.get(1).and_then(|&at| {
            if let Formula::Constant(value) = self.nodes[at].formula { Some(value) } else { None }
        });
        (operands.iter().map(|&at| self.nodes[at].dtype).collect(), second)
    }

    /// Whether a vector loop can hold values of `dtype`, and do this `fold` of them.
    fn can_loop(&self, dtype: DType, fold: Option<ReduceOp>, mode: Mode) -> bool {
        mode.is_machine_code()
            && fits_register(dtype)
            && fold.is_none_or(|op| {
                has_instructions(mode, self.lanes, joining(op, dtype), &[dtype; 2], None)
            })
    }

    fn push(
        &mut self,
        dtype: DType,
        formula: Formula,
        stream: Option<Stream>,
        moves: bool,
        mode: Mode,
    ) -> usize {
        let varies = stream.is_some_and(|stream| stream.varies);
        let mut node = Node {
            dtype,
            formula,
            stream,
            varies,
            moves,
            is_inline: fits_register(dtype),
            stage: 0,
            cost: 1,
            total_cost: 0,
            loops: None,
            is_kept: false,
            is_called_on: false,
            last_use: (0, 0),
        };
        let operands = Vec::from_iter(node.operands().iter().map(|&at| &self.nodes[at]));
        match node.formula {
            Formula::Map(primitive, ref own) => {
                let (dtypes, second) = self.signature(own);
                (node.varies, node.moves) =
                    (operands.iter().any(|x| x.varies), operands.iter().any(|x| x.moves));
                node.is_inline &= match node.varies {
                    true => {
                        mode.is_machine_code()
                            && has_instructions(
                                mode,
                                self.lanes,
                                primitive,
                                &dtypes,
                                second.as_ref(),
                            )
                    }
                    false => fits_registers(primitive, &dtypes),
                };
                node.cost = instruction_count(primitive, &dtypes, second.as_ref());
                node.total_cost = operands
                    .iter()
                    .filter(|x| x.needs_loop())
                    .fold(node.cost, |cost, x| cost.saturating_add(x.total_cost));
            }
            Formula::Fold(op, _) => {
                (node.is_inline, node.moves) = (self.can_loop(dtype, Some(op), mode), true)
            }
            Formula::Load { .. } | Formula::Constant(_) => {}
        }
        let is_fold = matches!(node.formula, Formula::Fold(..));
        let waits_for = |x: &Node| if node.is_inline { is_fold } else { x.needs_loop() };
        node.stage =
            operands.iter().map(|x| x.stage + usize::from(waits_for(x))).max().unwrap_or(0);
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Notes that the loops of these `stages` need a node.
    fn want(&mut self, node: usize, stages: RangeInclusive<usize>) {
        let node = &mut self.nodes[node];
        node.last_use = node.last_use.max((*stages.end(), LOOP));
        let earlier = node.loops.take().unwrap_or(stages.clone());
        node.loops = Some(*earlier.start().min(stages.start())..=*earlier.end().max(stages.end()));
    }

    /// Notes that a node must be in memory at this `time`.
    fn keep(&mut self, node: usize, time: (usize, usize)) {
        let stage = self.nodes[node].stage;
        if self.nodes[node].needs_loop() {
            self.want(node, stage..=stage);
            (self.nodes[node].is_kept, self.nodes[node].is_called_on) = (true, true);
        }
        self.nodes[node].last_use = self.nodes[node].last_use.max(time);
    }

    fn place_in_loops(&mut self) {
        for at in 0..self.outputs.len() {
            let Output { node, is_in_loop, .. } = self.outputs[at];
            let stage = self.nodes[node].stage;
            if is_in_loop {
                self.want(node, stage..=stage)
            } else {
                self.keep(node, (self.stages, 0))
            }
        }
        for at in (0..self.nodes.len()).rev() {
            let node = &mut self.nodes[at];
            if let Some(loops) = node.loops.clone().filter(|_| node.needs_loop()) {
                node.is_kept |= loops.start() < loops.end() && node.total_cost > CHEAP;
                node.loops =
                    Some(if node.is_kept { *loops.start()..=*loops.start() } else { loops });
            }
            let (stage, is_inline) = (node.stage, node.is_inline);
            let loops = match node.formula {
                Formula::Fold(..) if is_inline => Some(stage - 1..=stage - 1),
                _ => node.loops.clone().filter(|_| node.needs_loop()),
            };
            for operand in SmallVec::<[_; 3]>::from_slice(node.operands()) {
                match &loops {
                    Some(loops) => self.want(operand, loops.clone()),
                    None if !is_inline => self.keep(operand, (stage, at)),
                    None => {}
                }
            }
        }
    }
}
