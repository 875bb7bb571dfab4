//! The traces that are open on this thread, and which of them handles an operation.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use polyad_array::Array;
use polyad_array::raw::{Placement, Scope};
use polyad_core::primitive::{ArrayOp, ArrayType, DynamicOp};
use polyad_core::{Error, ErrorKind, Result, bail, error};

use crate::derive::Tape;
use crate::ir::{Op, Value};
use crate::stage::Builder;
use crate::tensor_array::Pending;
use crate::traced::Traced;

/// Names a trace, by the time when it was first opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Level(u64);

impl Level {
    pub(crate) fn new() -> Self {
        Self(CLOCK.fetch_add(1, Relaxed))
    }
}

pub(crate) enum Trace {
    Tape(Tape),
    /// A `vmap`, with its batch size.
    Batch(usize),
    Stage(Box<Builder>),
}

const MOST_NESTED: usize = 100;

static CLOCK: AtomicU64 = AtomicU64::new(1);

thread_local! {
    static OPEN: RefCell<Vec<(Level, Trace)>> = const { RefCell::new(Vec::new()) };
    /// The type of an array whose unknown length was read. The next operation fails.
    static LENGTH_READ: Cell<Option<ArrayType>> = const { Cell::new(None) };
    /// Whether programs must be portable, if that does not follow from the open traces.
    static IS_PORTABLE: Cell<Option<bool>> = const { Cell::new(None) };
}

pub(crate) fn note_length_read(ty: &ArrayType) {
    if Scope::current() != Scope::Eager {
        LENGTH_READ.set(Some(ty.clone()));
    }
}

/// Fails if a length that is not known yet has been read since the last such check.
pub fn check_lengths(operation: &'static str) -> Result<()> {
    LENGTH_READ.take().map_or(Ok(()), |ty| Err(ty.refusal(operation)))
}

/// Whether a `vmap` is open.
pub(crate) fn is_mapping() -> bool {
    OPEN.with_borrow(|open| open.iter().any(|(_, trace)| matches!(trace, Trace::Batch(_))))
}

/// The trace of the innermost program that is being made.
pub(crate) fn innermost_stage() -> Option<(usize, Level)> {
    OPEN.with_borrow(|open| {
        let turn = open.iter().rposition(|(_, trace)| matches!(trace, Trace::Stage(_)))?;
        Some((turn, open[turn].0))
    })
}

/// Whether a program should do without dynamic operations where it can, because it will be mapped over
/// a batch, run on a GPU or exported.
pub(crate) fn is_portable() -> bool {
    IS_PORTABLE.get().unwrap_or_else(|| {
        !Placement::current().is_cpu() || Scope::current() == Scope::Once && is_mapping()
    })
}

/// Runs `trace` with an answer of its own for [`is_portable`].
pub(crate) fn with_portability<R>(is_portable: bool, trace: impl FnOnce() -> R) -> R {
    /// Restores the answer, after a panic too.
    struct Before(Option<bool>);

    impl Drop for Before {
        fn drop(&mut self) {
            IS_PORTABLE.set(self.0);
        }
    }

    let _before = Before(IS_PORTABLE.replace(Some(is_portable)));
    trace()
}

/// Runs `work` as if no trace were open.
pub(crate) fn untraced<R>(work: impl FnOnce() -> R) -> R {
    /// Opens the traces again, after a panic too.
    struct Before(Scope, Vec<(Level, Trace)>);

    impl Drop for Before {
        fn drop(&mut self) {
            self.0.install();
            OPEN.set(std::mem::take(&mut self.1));
        }
    }

    let _before = Before(Scope::Eager.install(), OPEN.take());
    work()
}

/// A number that rises whenever any thread opens a trace. It is never zero.
#[inline]
pub fn clock() -> u64 {
    CLOCK.load(Relaxed)
}

/// Whether an object made at `time`, by the [`clock`], was made by the function being traced. That
/// is the innermost function that runs [only once](Scope::Once), or else the outermost.
pub fn is_made_in_this_trace(time: u64) -> bool {
    OPEN.with_borrow(|open| {
        let once = open.iter().rfind(|(_, trace)| !matches!(trace, Trace::Tape(_)));
        once.or(open.first()).is_some_and(|(level, _)| time > level.0)
    })
}

/// Runs `body` with `trace` open at `level`, and gives the trace back. The level must not be open.
/// If it was open before, its values are valid again.
pub(crate) fn within<R>(
    level: Level,
    trace: Trace,
    body: impl FnOnce() -> Result<R>,
) -> Result<(R, Trace)> {
    let opened = Opened::new(level, trace)?;
    let result = body();
    let trace = opened.close()?;
    Ok((result?, trace))
}

/// An open trace, with the scope and the depth before it. Dropping it closes the trace, after a panic too.
struct Opened(Scope, usize);

impl Opened {
    fn new(level: Level, trace: Trace) -> Result<Self> {
        let depth = OPEN.with_borrow(Vec::len);
        if depth >= MOST_NESTED {
            bail!(
                Trace, "trace", "transforms are nested more than {MOST_NESTED} deep";
                "replace the recursion with `while_loop`"
            );
        }
        let scope = if let Trace::Tape(_) = trace { Scope::Taped } else { Scope::Once };
        let opened = Self(scope.max(Scope::current()).install(), depth);
        OPEN.with_borrow_mut(|open| open.push((level, trace)));
        Ok(opened)
    }

    fn close(self) -> Result<Trace> {
        let (_, trace) = OPEN.with_borrow_mut(Vec::pop).expect("traces close in order");
        check_lengths("trace")?;
        Ok(trace)
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        self.0.install();
        drop(OPEN.with_borrow_mut(|open| open.split_off(self.1)));
    }
}

/// Lends `visit` the innermost trace. It must not apply operations to traced values.
pub(crate) fn with_innermost<R>(visit: impl FnOnce(Level, &mut Trace) -> R) -> R {
    OPEN.with_borrow_mut(|open| {
        let (level, trace) = open.last_mut().expect("a trace is open");
        visit(*level, trace)
    })
}

pub(crate) fn is_open(level: Level) -> bool {
    OPEN.with_borrow(|open| open.iter().any(|(open, _)| *open == level))
}

/// Whether `array` belongs to a trace that is not open.
pub fn has_escaped(array: &Array) -> bool {
    Traced::of(array).is_some_and(|traced| !is_open(traced.level))
}

/// Refuses a value whose trace is not open.
pub(crate) fn check_open(operation: &'static str, value: &Value) -> Result<()> {
    match value.traced() {
        Some(traced) if !is_open(traced.level) => Err(escaped(operation)),
        _ => Ok(()),
    }
}

pub(crate) fn escaped(operation: &'static str) -> Error {
    error!(
        Trace, operation, "a traced value is used outside its trace: after that ended, on another \
        thread, or from within a `custom_vjp` function";
        "pass it as an argument or return it, rather than keeping it in a variable"
    )
}

/// Hands `op` to the innermost trace that it concerns, or executes it if no input is traced.
pub fn bind(operation: &'static str, op: &Op, mut inputs: Vec<Value>) -> Result<Vec<Value>> {
    for input in &mut inputs {
        if let Value::Array(array) = input
            && let Some(pending) = Pending::of(array)
        {
            *array = pending.joined()?;
        }
    }
    let is_foreign = |input: &Value| {
        matches!(input, Value::Array(array) if array.is_traced()) && input.traced().is_none()
    };
    if let Some(foreign) = inputs.iter().find(|input| is_foreign(input)) {
        return Err(polyad_array::raw::dense(operation, foreign.array())
            .err()
            .expect("it is traced"));
    }
    // A draw goes into the program that is being made, even if its inputs are known.
    let is_staged_draw = op.draws() && innermost_stage().is_some();
    if op.draws() && is_mapping() {
        bail!(
            Trace, operation, "under `vmap` each element of the batch would get the same draws";
            "draw for the whole batch outside, and map over the numbers"
        );
    }
    if !is_staged_draw && inputs.iter().all(|input| input.traced().is_none()) {
        return op.execute(operation, inputs);
    }
    // A view cannot mistake a length, and methods such as `t` have no way to fail.
    if !matches!(op, Op::Array(ArrayOp::Dynamic(DynamicOp::Slice(_)))) {
        check_lengths(operation)?;
    }
    let turn = OPEN.with_borrow(|open| {
        let mut owner = 0;
        for traced in inputs.iter().filter_map(Value::traced) {
            owner = owner.max(open.iter().rposition(|(level, _)| *level == traced.level)?);
        }
        // What happens inside a branch or a loop stays there, even if it is done to outer values.
        let claims =
            |(_, trace): &(_, Trace)| matches!(trace, Trace::Stage(builder) if builder.claims(op));
        Some(open[owner..].iter().rposition(claims).map_or(owner, |inner| owner + inner))
    });
    let turn = turn.ok_or_else(|| escaped(operation))?;
    if !matches!(op, Op::Custom(_)) {
        return record(turn, operation, op, inputs);
    }
    // Its functions may have captured a value of a `vmap` that none of its inputs comes from.
    record(turn, operation, op, inputs.clone()).or_else(|error| {
        let maps = |(_, trace): &(_, Trace)| matches!(trace, Trace::Batch(_));
        match OPEN.with_borrow(|open| open.iter().rposition(maps)) {
            Some(inner) if inner > turn && error.kind() == ErrorKind::Trace => {
                record(inner, operation, op, inputs)
            }
            _ => Err(error),
        }
    })
}

/// [`bind`], for an operation of a program. While another program is being made, what may fail or never end
/// goes into that even if its inputs are known, since it may be in code that is never reached.
pub(crate) fn bind_again(
    operation: &'static str,
    op: &Op,
    inputs: Vec<Value>,
) -> Result<Vec<Value>> {
    let Some((turn, _)) =
        inputs.iter().all(|input| input.traced().is_none()).then(innermost_stage).flatten()
    else {
        return bind(operation, op, inputs);
    };
    match op {
        _ if op.draws() => bind(operation, op, inputs),
        Op::Eager(_) | Op::Cond(_) | Op::Loop(_) => record(turn, operation, op, inputs),
        Op::Array(_) => {
            bind(operation, op, inputs.clone()).or_else(|_| record(turn, operation, op, inputs))
        }
        _ => bind(operation, op, inputs),
    }
}

/// Hands `op` to the trace at a position among those that are open.
pub(crate) fn record(
    turn: usize,
    operation: &'static str,
    op: &Op,
    inputs: Vec<Value>,
) -> Result<Vec<Value>> {
    /// Traces that are off the stack while one of them works, so that its own operations go to
    /// those beneath.
    struct Suspended(Vec<(Level, Trace)>);

    impl Drop for Suspended {
        fn drop(&mut self) {
            OPEN.with_borrow_mut(|open| open.append(&mut self.0));
        }
    }

    let suspend = |first| Suspended(OPEN.with_borrow_mut(|open| open.split_off(first)));
    if let Op::Custom(custom) = op
        && custom.program().is_none()
        && OPEN.with_borrow(|open| matches!(open[turn].1, Trace::Stage(_)))
    {
        // The stage stays open meanwhile, since the function may have captured its values.
        let above = suspend(turn + 1);
        let (staged, captured) = crate::derive::staged(custom, &inputs)?;
        drop(above);
        return record(turn, operation, &Op::Custom(staged), [inputs, captured].concat());
    }
    let mut suspended = suspend(turn);
    let (level, trace) = &mut suspended.0[0];
    match trace {
        Trace::Tape(tape) => tape.record(*level, operation, op, inputs),
        Trace::Batch(len) => crate::batch::record(*level, *len, operation, op, inputs),
        Trace::Stage(builder) => builder.record(*level, operation, op, inputs),
    }
}

/// [`bind`], for an operation with one result.
pub(crate) fn bind_one(operation: &'static str, op: Op, inputs: Vec<Value>) -> Result<Value> {
    Ok(bind(operation, &op, inputs)?.pop().expect("the operation has a result"))
}
