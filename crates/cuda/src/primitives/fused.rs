//! Fused formulas: each region is a pass.

use polyad_core::layout::IndexMap;
use polyad_core::primitive::{Formula, Fused, Region};
use polyad_core::{AxisSet, Dense, Operand, PerAxis, Result};

use crate::Gpu;
use crate::pass::{Access, Pass};

/// # Panics
/// If the operands are not of the inputs' types, or the formulas are not well formed.
pub(super) fn run(gpu: &'static Gpu, fused: &Fused, operands: &[Operand]) -> Result<Vec<Dense>> {
    let types = fused.inputs.iter().map(|ty| (ty.dtype, &ty.shape[..]));
    assert!(operands.iter().map(|x| (x.dtype(), x.shape())).eq(types));
    let outputs: Vec<_> =
        fused.outputs.iter().map(|ty| gpu.blank(ty.dtype, &ty.shape)).collect::<Result<_>>()?;
    for region in &fused.regions {
        run_region(gpu, region, operands, &outputs)?;
    }
    Ok(outputs)
}

fn run_region(
    gpu: &'static Gpu,
    region: &Region,
    operands: &[Operand],
    outputs: &[Dense],
) -> Result<()> {
    let through = |x: Operand, at: &IndexMap| {
        assert_eq!(at.shape(), &region.shape[..]);
        Access::of_view(x, &at.layout(x.layout()))
    };
    let folds_rows = region.nodes.iter().any(|node| matches!(node.formula, Formula::Fold(..)));
    let folded = match region.stores.iter().find(|store| store.fold.is_some()) {
        _ if folds_rows => AxisSet::from_iter(region.row_axis),
        first => first.map(|store| store.at.repeating_axes()).unwrap_or_default(),
    };

    let (mut pass, mut values) = (Pass::folding(&region.shape, folded), Vec::new());
    for node in &region.nodes {
        values.push(match &node.formula {
            Formula::Load { input, at } => {
                pass.read_as(operands[*input], through(operands[*input], at))
            }
            Formula::Constant(number) => pass.number(*number),
            Formula::Map(primitive, own) => {
                pass.map(*primitive, &PerAxis::from_iter(own.iter().map(|&x| values[x])))
            }
            &Formula::Fold(op, x) => pass.fold(op, node.dtype, false, values[x]),
        });
    }
    let mut later = Vec::new();
    for store in &region.stores {
        let (value, output) = (values[store.node], outputs[store.output].operand());
        let (dtype, axes, place) =
            (output.dtype(), store.at.repeating_axes(), through(output, &store.at));
        match store.fold {
            None => pass.store(value, place),
            Some(op) if axes == folded => {
                let result = pass.fold(op, dtype, false, value);
                pass.store(result, place);
            }
            // A pass folds over only one set of axes, so these items wait in memory for a second.
            Some(op) => {
                let (items, mut second) =
                    (gpu.blank(dtype, &region.shape)?, Pass::folding(&region.shape, axes));
                pass.store(value, Access::of(items.operand(), pass.rank()));
                let value = second.read(items.operand());
                let result = second.fold(op, dtype, false, value);
                second.store(result, place);
                later.push((second, items));
            }
        }
    }
    // SAFETY: A1, as `IndexMap::layout` keeps each view inside its array and the outputs are new.
    unsafe {
        pass.run(gpu)?;
        later.into_iter().try_for_each(|(second, _items)| second.run(gpu))
    }
}
