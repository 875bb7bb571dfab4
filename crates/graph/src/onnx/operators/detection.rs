//! Choosing boxes, and reading what is in them.

use polyad_array::Array;
use polyad_core::{DType, Result, Tuple, bail};
use polyad_trace::raw::Interrupts;

use crate::layers::indexing::{iota, slice_along};
use crate::layers::numeric::precisely;
use crate::nodes::{Call, Operator, one};

const ALIGNING: &str =
    "coordinate_transformation_mode mode output_height output_width sampling_ratio spatial_scale";

pub(super) const OPERATORS: &[Operator] = &[
    one("NonMaxSuppression", 5, "center_point_box", suppress),
    one("RoiAlign", 3, ALIGNING, |c| precisely(c.ranked::<4>(0)?.0, |x| align(c, x))),
];

/// The least and the greatest coordinate along each of two axes.
#[derive(Clone, Copy)]
struct Bounds([[f32; 2]; 2]);

impl Bounds {
    fn new(&[a, b, c, d]: &[f32; 4], is_centred: bool) -> Self {
        match is_centred {
            true => Self([[a - c / 2.0, a + c / 2.0], [b - d / 2.0, b + d / 2.0]]),
            false => Self([[a.min(c), a.max(c)], [b.min(d), b.max(d)]]),
        }
    }

    fn area(self) -> f32 {
        self.0.iter().map(|[low, high]| (high - low).max(0.0)).product()
    }

    /// The area that they share, over that which they cover.
    fn overlap(self, other: Self) -> f32 {
        let common = |axis: usize| {
            [self.0[axis][0].max(other.0[axis][0]), self.0[axis][1].min(other.0[axis][1])]
        };
        let shared = Self([common(0), common(1)]).area();
        shared / (self.area() + other.area() - shared)
    }
}

/// For each image and class, the best boxes that do not overlap a better one by much.
fn suppress(c: &Call) -> Result<Array> {
    let ((boxes, shape), (scores, [batch, classes, count])) = (c.ranked(0)?, c.ranked(1)?);
    if shape != [batch, count, 4] {
        bail!(
            Shape,
            "run",
            "boxes of shape {} do not fit scores of shape {}",
            Tuple(&shape),
            Tuple(scores.shape())
        );
    }
    let floats = |x: &Array| x.stop_gradient()?.astype(DType::F32)?.to_vec::<f32>();
    let limit =
        |at| -> Result<_> { c.optional(at)?.map(|_| Ok(floats(&c.scalar(at)?)?[0])).transpose() };
    let (most, most_overlap, least_score) =
        (c.number_or(2, 0)?, limit(3)?.unwrap_or(0.0), limit(4)?);
    let (boxes, scores, is_centred) =
        (floats(boxes)?, floats(scores)?, c.flag("center_point_box", false)?);
    let (mut chosen, mut interrupts) = (Vec::new(), Interrupts::default());
    for (row, scores) in scores.chunks(count.max(1)).enumerate() {
        let (image, class) = (row / classes, row % classes);
        let is_candidate =
            |&at: &usize| least_score.map_or(!scores[at].is_nan(), |least| scores[at] > least);
        let mut order = Vec::from_iter((0..count).filter(is_candidate));
        // Adding zero makes the two zeros one score.
        order.sort_by(|&a, &b| (scores[b] + 0.0).total_cmp(&(scores[a] + 0.0)));
        let mut kept = Vec::<Bounds>::new();
        for at in order {
            if kept.len() as i64 >= most {
                break;
            }
            interrupts.check()?;
            let own = Bounds::new(&boxes.as_chunks().0[image * count + at], is_centred);
            if !kept.iter().any(|better| better.overlap(own) > most_overlap) {
                kept.push(own);
                chosen.extend([image, class, at].map(|index| index as i64));
            }
        }
    }
    Array::from_slice(&chosen, &[chosen.len() / 3, 3])
}

/// Cuts each region into bins, and pools a grid of interpolated samples in each.
fn align(c: &Call, x: &Array) -> Result<Array> {
    let ((regions, shape), images) = (c.ranked(1)?, c.counts(2)?);
    if shape != [images.len(), 4] {
        bail!(
            Shape,
            "run",
            "regions of shape {} do not fit {} images",
            Tuple(&shape),
            images.len()
        );
    }
    let [_, channels, height, width] = c.ranked(0)?.1;
    let bins = [c.positive("output_height", 1)?, c.positive("output_width", 1)?];
    // Before version 16, there was only the second way.
    let is_centred = c
        .choice("coordinate_transformation_mode", &["half_pixel", "output_half_pixel"])?
        == "half_pixel"
        && c.node.version >= 16;
    let (is_mean, ratio) =
        (c.choice("mode", &["avg", "max"])? == "avg", c.int("sampling_ratio", 0)?);
    let corners =
        regions.stop_gradient()?.astype(x.dtype())?.multiply(c.float("spatial_scale", 1.0)?)?;
    let corners = corners
        .subtract(if is_centred { 0.5 } else { 0.0 })?
        .astype(DType::F64)?
        .to_vec::<f64>()?;
    let region = |(&[left, top, right, bottom], &image): (&[f64; 4], &usize)| {
        let along = |start: f64, end: f64, bins: usize, len| {
            let size =
                (if is_centred { end - start } else { (end - start).max(1.0) }) / bins as f64;
            let grid = if ratio > 0 { ratio as usize } else { (size as f32).ceil() as usize };
            samples([start, size], [bins, grid], len)
        };
        let ([rows, down], [columns, across]) =
            (along(top, bottom, bins[0], height)?, along(left, right, bins[1], width)?);
        let grid = [rows.shape()[1], columns.shape()[1]];
        if grid.contains(&0) {
            return Array::zeros(&[channels, bins[0], bins[1]], x.dtype());
        }
        // The axes are those of the two grids and then those of the bins, so that the folds add whole planes.
        let outer = |down: &Array, across: &Array| {
            Ok::<_, polyad_core::Error>((
                down.t().expand_dims([1, 3])?,
                across.t().expand_dims([0, 2])?,
            ))
        };
        let ((rows, columns), (down, across)) = (outer(&rows, &columns)?, outer(&down, &across)?);
        let pixels = slice_along(x, 0, image)?.reshape(&[channels, height * width])?;
        let terms = pixels
            .take(&rows.multiply(width)?.add(columns)?, 1)?
            .multiply(down.multiply(across)?.astype(x.dtype())?)?;
        if is_mean { terms.sum([1, 2])?.divide(grid[0] * grid[1] / 4) } else { terms.max([1, 2]) }
    };
    match corners.as_chunks().0.iter().zip(&images).map(region).collect::<Result<Vec<_>>>()? {
        pooled if pooled.is_empty() => Array::zeros(&[0, channels, bins[0], bins[1]], x.dtype()),
        pooled => Array::stack(&pooled, 0),
    }
}

/// For each bin along an axis of length `len`, the two neighbours of each of its `grid` samples, and their
/// weights. A sample more than a pixel outside has no weight.
fn samples([start, size]: [f64; 2], [bins, grid]: [usize; 2], len: usize) -> Result<[Array; 2]> {
    let within = iota(grid)?.add(0.5)?.divide(grid)?;
    let at = iota(bins)?.expand_dims(1)?.add(within)?.multiply(size)?.add(start)?;
    let is_inside = at.greater_equal(-1)?.logical_and(at.less_equal(len)?)?;
    let at = at.fmax(0)?.fmin(len as f64 - 1.0)?;
    let (low, share) = (at.floor()?, at.subtract(at.floor()?)?);
    let neighbours = Array::concat(&[&low, &low.add(1)?.minimum(len as f64 - 1.0)?], 1)?;
    let weights = [share.negative()?.add(1)?.multiply(&is_inside)?, share.multiply(&is_inside)?];
    Ok([neighbours.astype(DType::I64)?, Array::concat(&weights, 1)?])
}
