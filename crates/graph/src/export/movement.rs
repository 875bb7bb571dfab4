//! Views, and reading and writing through indices.

use polyad_core::layout::IndexMap;
use polyad_core::primitive::Indexing;

use super::builder::{Builder, Tensor, common_shape};
use crate::nodes::Attribute;

pub(super) fn view(b: &Builder, x: &Tensor, view: &IndexMap) -> Tensor {
    let (shape, moving) = (view.shape(), view.moving_axes());
    // For each axis of the source that the view moves along, the axis of the view that it follows.
    let followed =
        Vec::from_iter(view.coordinates().iter().filter(|c| c.step != 0).map(|c| c.axis));
    if followed.len() > moving.iter().count() {
        return b.take(&b.flatten(x), &positions(b, view, &x.shape), 0);
    }
    let mut picked = x.clone();
    for (axis, c) in view.coordinates().iter().enumerate() {
        let (step, len) = if c.step == 0 { (1, 1) } else { (c.step, shape[c.axis]) };
        picked = b.slice(&picked, axis, [c.start, step], len);
    }
    if !followed.is_sorted() {
        let lengths = Vec::from_iter(followed.iter().map(|&axis| shape[axis]));
        picked = b.transpose(&b.reshape(&picked, &lengths), &inverse(&followed));
    }
    let distinct = (0..shape.len()).map(|axis| if moving.contains(axis) { shape[axis] } else { 1 });
    b.expand(&b.reshape(&picked, &Vec::from_iter(distinct)), shape)
}

/// The positions that would sort `axes`.
fn inverse(axes: &[usize]) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..axes.len());
    positions.sort_by_key(|&at| axes[at]);
    positions
}

/// For each element of a view, its position in C order in a source of this shape.
fn positions(b: &Builder, view: &IndexMap, source: &[usize]) -> Tensor {
    let (mut first, mut steps, mut stride) = (0, vec![0; view.shape().len()], 1);
    for (c, &len) in view.coordinates().iter().zip(source).rev() {
        first += c.start as i64 * stride;
        if c.step != 0 {
            steps[c.axis] += c.step as i64 * stride;
        }
        stride *= len as i64;
    }
    view.shape().iter().zip(steps).fold(b.integer(first), |outer, (&len, step)| {
        let outer = b.reshape(&outer, &[&outer.shape[..], &[1]].concat());
        b.binary("Add", &outer, &b.binary("Mul", &b.iota(len), &b.integer(step)))
    })
}

pub(super) fn update(
    b: &Builder,
    x: &Tensor,
    view: &IndexMap,
    values: &Tensor,
    add: bool,
) -> Tensor {
    let positions = b.flatten(&positions(b, view, &x.shape));
    b.reshape(&written(b, &b.flatten(x), &positions, &b.flatten(values), add), &x.shape)
}

/// `x` with `values` at these `positions` of its first axis.
///
/// `ScatterND` would do, but onnxruntime's threads race in it where a position repeats.
fn written(b: &Builder, x: &Tensor, positions: &Tensor, values: &Tensor, add: bool) -> Tensor {
    let (wide, values) = (b.widened(x), b.widened(&b.cast(values, x.dtype)));
    let how = [("reduction", Attribute::Text(if add { "add" } else { "none" }.into()))];
    let positions = b.expand(positions, &values.shape);
    b.op("ScatterElements", [&wide, &positions, &values], how).typed(wide.dtype, &x.shape)
}

/// An array as a matrix, with a row for each combination of indices into the indexed axes.
struct Rows {
    matrix: Tensor,
    /// The row that each combination of the given indices picks.
    positions: Tensor,
    /// The indexed axes, and then the others.
    order: Vec<usize>,
    /// The lengths of the axes that are not indexed.
    rest: Vec<usize>,
}

impl Rows {
    fn new(b: &Builder, indexing: Indexing, x: &Tensor, indices: &[Tensor]) -> Self {
        let others = indexing.axes.complement(x.shape.len());
        let (mut row_count, mut positions) = (1, b.integer(0));
        for (len, index) in indexing.axes.iter().map(|axis| x.shape[axis]).zip(indices) {
            // Gathering checks an index, and counts a negative one from the end.
            let within = b.take(&b.iota(len), index, 0);
            positions = b.binary("Add", &b.with("Mul", &positions, len as f64), &within);
            row_count *= len;
        }
        let order = Vec::from_iter(indexing.axes.iter().chain(others.iter()));
        let rest = Vec::from_iter(others.iter().map(|axis| x.shape[axis]));
        let matrix = b.reshape(&b.transpose(x, &order), &[row_count, rest.iter().product()]);
        Self { matrix, positions: b.flatten(&positions), order, rest }
    }

    /// The order of axes that moves the axis of picked rows from the front to position `place`.
    fn placing(&self, place: usize) -> Vec<usize> {
        (1..=place).chain([0]).chain(place + 1..=self.rest.len()).collect()
    }
}

pub(super) fn gather(b: &Builder, indexing: Indexing, x: &Tensor, indices: &[Tensor]) -> Tensor {
    if indexing.axes.iter().eq([indexing.list_axis]) {
        return b.take(x, &b.flatten(&indices[0]), indexing.list_axis);
    }
    let rows = Rows::new(b, indexing, x, indices);
    let picked = b.take(&rows.matrix, &rows.positions, 0);
    let picked = b.reshape(&picked, &[&picked.shape[..1], &rows.rest].concat());
    b.transpose(&picked, &rows.placing(indexing.list_axis))
}

pub(super) fn scatter(
    b: &Builder,
    indexing: Indexing,
    x: &Tensor,
    values: &Tensor,
    indices: &[Tensor],
    add: bool,
) -> Tensor {
    if common_shape(&Vec::from_iter(indices)).contains(&0) {
        return x.clone();
    }
    let rows = Rows::new(b, indexing, x, indices);
    let (count, width) = (rows.positions.size(), rows.matrix.shape[1]);
    let mut shape = rows.rest.clone();
    shape.insert(indexing.list_axis, count);
    let values =
        b.transpose(&b.expand(values, &shape), &inverse(&rows.placing(indexing.list_axis)));
    let (positions, values) =
        (b.reshape(&rows.positions, &[count, 1]), b.reshape(&values, &[count, width]));
    let turned = Vec::from_iter(rows.order.iter().map(|&axis| x.shape[axis]));
    b.transpose(
        &b.reshape(&written(b, &rows.matrix, &positions, &values, add), &turned),
        &inverse(&rows.order),
    )
}
