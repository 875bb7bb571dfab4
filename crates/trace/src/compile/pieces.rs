//! Arrays that are put together from boxes: joined, padded or written in slices.
//!
//! A fused pass is cut along the boxes' faces, so that each part of it sees only one of them.

use std::ops::Range;

use polyad_core::PerAxis;
use polyad_core::layout::{Coordinate, IndexMap};

use crate::ir::Var;

pub(super) struct Piece {
    pub operand: Var,
    /// The indices that it covers on each axis of the whole.
    bounds: PerAxis<Range<isize>>,
    /// From the index in the whole to that in the operand.
    pub to_operand: IndexMap,
}

impl Piece {
    /// The piece in which `operand` fills `span` along `axis` of the `whole`.
    pub(super) fn along(operand: Var, whole: &[usize], axis: usize, span: Range<usize>) -> Self {
        let bounds = PerAxis::from_iter((0..whole.len()).map(|a| {
            if a == axis { span.start as isize..span.end as isize } else { 0..whole[a] as isize }
        }));
        let to_operand = IndexMap::new(
            whole,
            bounds.iter().enumerate().map(|(a, bound)| Coordinate::following(a, -bound.start)),
        );
        Self { operand, bounds, to_operand }
    }

    /// The piece in which `operand` fills a `view` of the `whole`, if that view is a box.
    pub(super) fn at(operand: Var, whole: &[usize], view: &IndexMap) -> Option<Self> {
        let (mut bounds, mut back) =
            (PerAxis::new(), PerAxis::from_elem(Coordinate::fixed(0), view.shape().len()));
        for (axis, c) in view.coordinates().iter().enumerate() {
            let len = match c.step {
                0 => 1,
                1 if back[c.axis].step == 0 => {
                    back[c.axis] = Coordinate::following(axis, -c.start);
                    view.shape()[c.axis] as isize
                }
                _ => return None,
            };
            bounds.push(c.start..c.start + len);
        }
        Some(Self { operand, bounds, to_operand: IndexMap::new(whole, back) })
    }

    /// Whether it covers the first index of `at`.
    pub(super) fn covers(&self, at: &IndexMap) -> bool {
        self.bounds.iter().zip(at.coordinates()).all(|(bound, c)| bound.contains(&c.start))
    }

    /// Where `at` crosses its faces: an axis of the view, and the first index past the face.
    pub(super) fn cuts(&self, at: &IndexMap) -> impl Iterator<Item = (usize, usize)> {
        let faces = self
            .bounds
            .iter()
            .zip(at.coordinates())
            .flat_map(|(bound, c)| [(bound.start, c), (bound.end, c)]);
        faces.filter_map(|(face, c)| {
            let distance = match c.step {
                0 => return None,
                1.. => face - c.start,
                _ => c.start - face + 1,
            };
            let position = usize::try_from(distance).ok()?.div_ceil(c.step.unsigned_abs());
            (1..at.shape()[c.axis]).contains(&position).then_some((c.axis, position))
        })
    }
}
