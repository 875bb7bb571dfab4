//! The kernel of a pass with folds. A *row* is the values at one index of the kept axes. A team of
//! threads takes each row, and goes along it once for each level of nested folds. No sum is atomic,
//! so the same shapes give the same bits every time.

use polyad_core::memory::Buffer;
use polyad_core::planner::{Loops, Reduction};
use polyad_core::{AxisSet, DType, PerAxis, Result};

use super::body::Body;
use super::loops::{count, digits, print_indices};
use super::{Access, Element, Fold, Output, Pass, PassNode};
use crate::Gpu;
use crate::source::{BLOCK, KernelSource, LARGEST_STATE, index_type, line};

/// How the work is shared.
struct FoldPlan {
    /// The kept loops, and then the folded ones.
    loops: Loops<Vec<isize>>,
    kept: usize,
    width: usize,
    rows: usize,
    /// The steps that cover the folded axes.
    steps: usize,
    team: usize,
    /// Whether a team's threads are neighbours. Otherwise neighbours take neighbouring rows.
    is_along: bool,
    /// How many teams share each row.
    splits: usize,
}

/// # Safety
/// A1.
pub(super) unsafe fn run(mut pass: Pass, gpu: &'static Gpu) -> Result<()> {
    let mut plan = FoldPlan::new(&pass, gpu);
    let mut mergers = Vec::new();
    if plan.splits > 1 {
        mergers = split(&mut pass, &plan, gpu)?;
        plan = FoldPlan { splits: plan.splits, ..FoldPlan::new(&pass, gpu) };
    }
    let blocks = plan.rows.div_ceil(BLOCK / plan.team) * plan.splits;
    // SAFETY: A1, and the states are stored in and read from buffers that `split` made for them.
    unsafe {
        gpu.launch(&print(&pass, &plan, blocks), blocks * BLOCK)?;
        mergers.into_iter().try_for_each(|(merger, _states)| merger.run(gpu))
    }
}

impl FoldPlan {
    fn new(pass: &Pass, gpu: &Gpu) -> Self {
        const WARP: usize = 32;
        /// Enough steps for a thread to outweigh merging its state.
        const FEWEST_STEPS: usize = 8;
        /// A thread adds its items in sequence, and rounding errors grow with their number.
        const MOST_ITEMS: usize = 512;

        let lead = largest_load(pass);
        let mut loops = pass.loops(pass.folded.complement(pass.rank()), lead);
        let kept = loops.len();
        loops.extend(pass.loops(pass.folded, lead));
        // Threads need not fill vectors, so no run is too short to follow memory.
        let is_along = Reduction::new(&loops[..kept], &loops[kept..], lead, 0).is_along;
        let width = if is_along { pass.width(&loops, lead.into_iter()) } else { 1 };
        let (rows, steps) =
            (count(&digits(&loops[..kept], 0, 1)), count(&digits(&loops[kept..], 0, width)));

        let resident = gpu.resident_threads();
        let to_fill = resident.div_ceil(rows).next_power_of_two();
        let (wanted, most) = match is_along {
            true => {
                ((steps / FEWEST_STEPS).next_power_of_two().max(FEWEST_STEPS).max(to_fill), BLOCK)
            }
            false => (to_fill, BLOCK / rows.next_power_of_two().min(WARP)),
        };
        let team = wanted.min(most).min(steps.next_power_of_two());
        let for_speed = (resident / (rows * team)).min(steps / (team * FEWEST_STEPS));
        let for_accuracy = (steps * width).div_ceil(team * MOST_ITEMS);
        let splits = if can_split(pass) { for_speed.max(for_accuracy) } else { 1 };
        Self { loops, kept, width, rows, steps, team, is_along, splits }
    }
}

/// The access that reads the most distinct elements.
fn largest_load(pass: &Pass) -> Option<usize> {
    let load = |node: &PassNode| if let &PassNode::Load(at) = node { Some(at) } else { None };
    pass.nodes.iter().filter_map(load).max_by_key(|&at| {
        let axes = pass.shape.iter().zip(&pass.accesses[at].strides);
        axes.filter(|(_, stride)| **stride != 0).map(|(len, _)| len).product::<usize>()
    })
}

/// For each node, how many folds deep its formula is.
fn depths(pass: &Pass) -> Vec<usize> {
    let mut depths = Vec::with_capacity(pass.nodes.len());
    for node in &pass.nodes {
        depths.push(match node {
            PassNode::Load(_) | PassNode::Address(_) | PassNode::Number(_) => 0,
            PassNode::Expression(_, operands) => {
                operands.iter().map(|&x| depths[x]).max().unwrap_or(0)
            }
            PassNode::Fold(fold) => depths[fold.operand] + 1,
        });
    }
    depths
}

/// Whether several blocks can share a row: no fold's result is used, except to store it once.
fn can_split(pass: &Pass) -> bool {
    let depths = depths(pass);
    let is_fold = |node: usize| matches!(pass.nodes[node], PassNode::Fold(_));
    depths.iter().enumerate().all(|(node, &depth)| depth == usize::from(is_fold(node)))
        && pass.outputs.iter().all(|output| !is_fold(output.node) || is_once_per_row(pass, output))
}

fn is_once_per_row(pass: &Pass, output: &Output) -> bool {
    let is_still = |at: usize| pass.folded.iter().all(|axis| pass.accesses[at].strides[axis] == 0);
    output.access.is_some_and(is_still)
}

/// Makes `pass` store its folds' states, and gives the passes that merge those, with their memory.
fn split(pass: &mut Pass, plan: &FoldPlan, gpu: &'static Gpu) -> Result<Vec<(Pass, Buffer)>> {
    let kept = pass.folded.complement(pass.rank());
    let strides = pass.packed_strides(kept, plan.splits);
    let shape = PerAxis::from_iter(kept.iter().map(|axis| pass.shape[axis]).chain([plan.splits]));
    let merging = |access: &Access, last| Access {
        strides: kept.iter().map(|axis| access.strides[axis]).chain([last]).collect(),
        ..access.clone()
    };
    let mut mergers = Vec::new();
    for output in &pass.outputs {
        let (PassNode::Fold(fold), Some(at)) = (&pass.nodes[output.node], output.access) else {
            continue;
        };
        let buffer = gpu.buffer(plan.rows * plan.splits * LARGEST_STATE)?;
        let states = Access {
            first: buffer.data(),
            element: Element::State(fold.reducer.clone()),
            strides: strides.clone(),
        };
        let mut merger = Pass::folding(&shape, AxisSet::from_iter([shape.len() - 1]));
        let operand = merger.load(merging(&states, 1)).node;
        let reducer = format!("Merging<{}>", fold.reducer);
        let merged = Fold { reducer, operand, position: None, ..*fold };
        let result = merger.push(DType::U8, PassNode::Fold(merged));
        merger.store(result, merging(&std::mem::replace(&mut pass.accesses[at], states), 0));
        mergers.push((merger, buffer));
    }
    for node in &mut pass.nodes {
        if let PassNode::Fold(fold) = node {
            fold.reducer = format!("Partial<{}>", fold.reducer);
        }
    }
    Ok(mergers)
}

fn print(pass: &Pass, plan: &FoldPlan, blocks: usize) -> KernelSource {
    let (mut source, depths) = (KernelSource::default(), depths(pass));
    let counts = [blocks * BLOCK, plan.steps * plan.width, plan.rows * plan.splits];
    let most = counts.into_iter().fold(pass.reach(), usize::max);
    let [blocks, splits, rows, steps, team] =
        [blocks, plan.splits, plan.rows, plan.steps, plan.team].map(|number| source.word(&number));
    line!(source, "using Index = {};", index_type(most));
    line!(source, "const Team team({team}, {});", plan.is_along);
    line!(source, "const Index splits = {splits}, rows = {rows}, steps = {steps};");
    line!(source, "for (Index block = blockIdx.x; block < Index({blocks}); block += gridDim.x) {{");
    line!(source, "Index rest = block;\nconst Index split = take_digit(rest, splits);");
    line!(source, "rest = rest * (BLOCK / team.size) + team.number;");
    // A team without a row must still reach each barrier.
    line!(source, "const bool is_idle = rest >= rows;");
    print_indices(&mut source, &digits(&plan.loops[..plan.kept], 0, 1));

    let folded = digits(&plan.loops[plan.kept..], plan.kept, plan.width);
    let (last, each): (Vec<Output>, Vec<Output>) =
        pass.outputs.iter().partition(|output| is_once_per_row(pass, output));
    for depth in 0..=depths.iter().copied().max().unwrap_or(0) {
        let outputs =
            Vec::from_iter(each.iter().copied().filter(|output| depths[output.node] == depth));
        let folds =
            Vec::from_iter(pass.nodes.iter().enumerate().filter_map(|(number, node)| match node {
                PassNode::Fold(fold) if depths[fold.operand] == depth => Some((number, fold)),
                _ => None,
            }));
        if outputs.is_empty() && folds.is_empty() {
            continue;
        }
        for (number, Fold { reducer, .. }) in &folds {
            line!(source, "auto s{number} = {reducer}::start();");
        }
        // A thread that loads single elements needs several loads in flight.
        line!(source, "#pragma unroll {}", if plan.width == 1 { 4 } else { 1 });
        line!(
            source,
            "for (Index n = split * team.size + team.member; n < (is_idle ? 0 : steps); n += splits * team.size) {{"
        );
        line!(source, "Index rest = n;");
        print_indices(&mut source, &folded);
        Body { pass, loops: &plan.loops, width: plan.width, outputs: &outputs, folds: &folds }
            .print(&mut source);
        line!(source, "}}");
        for (number, Fold { reducer, correction, .. }) in folds {
            let correction = source.word(&correction.to_bits());
            line!(
                source,
                "const auto v{number} = {reducer}::finish(team.merged<{reducer}>(s{number}), from_words<f64>({correction}));"
            );
        }
    }
    line!(source, "if (!is_idle && team.member == 0) {{");
    Body { pass, loops: &plan.loops[..plan.kept], width: 1, outputs: &last, folds: &[] }
        .print(&mut source);
    line!(source, "}}\n}}");
    source
}
