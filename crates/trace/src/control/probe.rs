//! Learning a loop's types without tracing the loops inside it again and again.
//!
//! A weak value in a loop's state takes its dtype from the body, which must then be traced again.
//! With `n` such loops nested, the innermost would be traced 2ⁿ times. So the first trace of such a
//! loop is a *probe*: a loop inside it stops once it knows its result types, and returns
//! placeholders. A probe that has seen a placeholder is good only for its types.

use std::cell::RefCell;
use std::sync::Arc;

use polyad_core::Result;

use crate::ir::{Op, Program, Type, Value};
use crate::stack::bind;

struct Probe {
    /// A traced value. Placeholders depend on it, so that they are not taken for constants.
    anchor: Value,
    has_placeholders: bool,
}

thread_local!(static PROBE: RefCell<Option<Probe>> = const { RefCell::new(None) });

/// Runs `trace` as a probe of the trace that `anchor` belongs to, unless a probe is already
/// running. Also returns whether it saw placeholders.
pub(super) fn probing<R>(anchor: Value, trace: impl FnOnce() -> R) -> (R, bool) {
    /// Ends the probe, after a panic too.
    struct Ending;

    impl Drop for Ending {
        fn drop(&mut self) {
            PROBE.take();
        }
    }

    if is_probing() {
        return (trace(), false);
    }
    let _ending = Ending;
    PROBE.set(Some(Probe { anchor, has_placeholders: false }));
    (trace(), PROBE.with_borrow(|probe| probe.as_ref().is_some_and(|probe| probe.has_placeholders)))
}

pub(super) fn is_probing() -> bool {
    PROBE.with_borrow(Option::is_some)
}

/// Traced values of these types, within a probe.
pub(super) fn placeholders(operation: &'static str, types: &[Type]) -> Result<Vec<Value>> {
    let anchor = PROBE.with_borrow_mut(|probe| {
        let probe = probe.as_mut().expect("the caller has asked");
        probe.has_placeholders = true;
        probe.anchor.clone()
    });
    let mut program = Program::default();
    program.inputs = vec![program.var(anchor.ty())];
    for ty in types {
        let zeros = program.push(operation, Op::Constant(ty.zero()?), Vec::new())?;
        program.outputs.extend(zeros);
    }
    bind(operation, &Op::Call(Arc::new(program)), vec![anchor])
}
