//! The loops of a pass, and how a thread's number becomes an index on each.

use polyad_core::AxisSet;
use polyad_core::planner::{self, Loops, plan};

use super::{Access, Element, Pass, PassNode};
use crate::source::{KernelSource, line};

/// The most bytes that one instruction moves for a thread.
const WIDEST_ACCESS: usize = 16;

/// A length, and a stride for each access. In the kernel, the index of loop 0 is `i0`, and so on.
pub(super) type Loop = planner::Loop<Vec<isize>>;

/// Part of a thread's number, which adds `scale` times itself to the index of a loop.
#[derive(Clone, Copy)]
pub(super) struct Digit {
    pub of_loop: usize,
    pub radix: usize,
    pub scale: usize,
}

/// A digit for each of `loops`, slowest first. The last loop is taken `width` at a time.
pub(super) fn digits(loops: &[Loop], first: usize, width: usize) -> Vec<Digit> {
    let digit = |(number, (len, _)): (usize, &Loop)| {
        let scale = if number + 1 == loops.len() { width } else { 1 };
        Digit { of_loop: first + number, radix: len.div_ceil(scale), scale }
    };
    loops.iter().enumerate().map(digit).collect()
}

pub(super) fn count(digits: &[Digit]) -> usize {
    digits.iter().map(|digit| digit.radix).product()
}

/// Declares the indices that `digits` make of the variable `rest`, which is used up.
pub(super) fn print_indices(source: &mut KernelSource, digits: &[Digit]) {
    for (place, &Digit { of_loop, radix, scale }) in digits.iter().enumerate().rev() {
        let is_declared = digits[place + 1..].iter().any(|digit| digit.of_loop == of_loop);
        let (declaration, operator) = if is_declared { ("", "+=") } else { ("Index ", "=") };
        let digit = match place {
            0 => "rest".into(),
            _ => format!("take_digit(rest, {})", source.word(&radix)),
        };
        line!(source, "{declaration}i{of_loop} {operator} {digit} * {scale};");
    }
}

impl Pass {
    /// The fewest loops over `axes`, outermost first, in the memory order of the `lead` access. There
    /// is at least one.
    pub(super) fn loops(&self, axes: AxisSet, lead: Option<usize>) -> Loops<Vec<isize>> {
        let strides =
            |axis: usize| self.accesses.iter().map(|access| access.strides[axis]).collect();
        let mut loops = plan(axes.iter().map(|axis| (self.shape[axis], strides(axis))), lead);
        if loops.is_empty() {
            loops.push((1, vec![0; self.accesses.len()]));
        }
        loops
    }

    /// The greatest offset, up or down, of any access.
    pub(super) fn reach(&self) -> usize {
        let reach = |access: &Access| {
            let steps = self.shape.iter().zip(&access.strides);
            steps.map(|(len, stride)| (len - 1) * stride.unsigned_abs()).sum()
        };
        self.accesses.iter().map(reach).max().unwrap_or(0)
    }

    /// How many steps of the last loop a thread should take at once. It takes several only if each
    /// of the `essential` accesses can then move its elements in one instruction.
    pub(super) fn width(
        &self,
        loops: &[Loop],
        mut essential: impl Iterator<Item = usize>,
    ) -> usize {
        /// Beyond this many unrolled formulas, registers run out.
        const MOST_UNROLLED: usize = 512;
        let (_, inner) = loops.last().expect("there is a loop");
        let is_pointer = |node: &PassNode| matches!(*node, PassNode::Address(at) if self.accesses[at].element != Element::Nothing);
        let moving = self.accesses.iter().zip(inner).filter(|(_, stride)| **stride != 0);
        let widest =
            moving.filter_map(|(access, _)| access.itemsize()).max().unwrap_or(WIDEST_ACCESS);
        let width =
            (WIDEST_ACCESS / widest).min(1 << (MOST_UNROLLED / self.nodes.len()).max(1).ilog2());
        let suits = !self.nodes.iter().any(is_pointer)
            && essential.all(|access| self.is_aligned(access, loops, width));
        if suits { width } else { 1 }
    }

    /// Whether each run of `width` elements along the last loop is contiguous and aligned as a whole.
    pub(super) fn is_aligned(&self, number: usize, loops: &[Loop], width: usize) -> bool {
        let (access, (inner, outer)) =
            (&self.accesses[number], loops.split_last().expect("there is a loop"));
        inner.1[number] == 1
            && outer.iter().all(|(_, strides)| strides[number] % width as isize == 0)
            && access
                .itemsize()
                .is_some_and(|size| access.first.addr().is_multiple_of(size * width))
    }
}
