//! A bit generator's state, in the dictionaries and tuples that NumPy uses.

use polyad::random::{BitGenerator, State};
use polyad::{Array, DType};
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::Object;
use crate::arguments::is_list_or_tuple;
use crate::class::PyArray;
use crate::error::{Result, type_name};
use crate::input::Input;

const SET_STATE: &str = "set_state";

pub(super) fn to_dict(py: Python<'_>, state: State) -> Result<Bound<'_, PyDict>> {
    let (outer, inner) = (PyDict::new(py), PyDict::new(py));
    let start = |kind: BitGenerator| {
        outer.set_item("bit_generator", kind.to_string())?;
        outer.set_item("state", &inner)
    };
    match state {
        State::Pcg64 { state, increment, has_spare, spare } => {
            start(BitGenerator::Pcg64)?;
            inner.set_item("state", state)?;
            inner.set_item("inc", increment)?;
            outer.set_item("has_uint32", u8::from(has_spare))?;
            outer.set_item("uinteger", spare)?;
        }
        State::Mt19937 { key, position } => {
            start(BitGenerator::Mt19937)?;
            inner.set_item("key", PyArray::new(Array::from_slice(&key[..], &[key.len()])?))?;
            inner.set_item("pos", position)?;
        }
    }
    Ok(outer)
}

/// The state of a bit generator of this `kind`, and the spare normal draw of a `RandomState`.
pub(super) fn parse(kind: BitGenerator, state: &Object) -> Result<(State, Option<f64>)> {
    let spare = |has_spare: Option<Object>, spare: Option<Object>| -> PyResult<_> {
        let has_spare = has_spare.map_or(Ok(false), |flag| flag.is_truthy())?;
        has_spare.then(|| spare.map_or(Ok(0.0), |spare| spare.extract())).transpose()
    };
    if is_list_or_tuple(state) {
        check_kind(kind, state.get_item(0).ok())?;
        if kind != BitGenerator::Mt19937 || !matches!(state.len()?, 3 | 5) {
            bail!(Value, SET_STATE, "this tuple is not a state"; "pass what `get_state` gave");
        }
        let twister = twister(&state.get_item(1)?, &state.get_item(2)?)?;
        return Ok((twister, spare(state.get_item(3).ok(), state.get_item(4).ok())?));
    }
    let Ok(outer) = state.cast::<PyDict>() else {
        bail!(DType, SET_STATE, "a {} is not a state", type_name(state); "use a dict or a tuple");
    };
    check_kind(kind, outer.get_item("bit_generator")?)?;
    let Some(inner) = outer.get_item("state")? else {
        bail!(Value, SET_STATE, "the dict has no \"state\""; "pass what `get_state` gave");
    };
    let parsed = match kind {
        BitGenerator::Mt19937 => twister(&inner.get_item("key")?, &inner.get_item("pos")?)?,
        BitGenerator::Pcg64 => State::Pcg64 {
            state: inner.get_item("state")?.extract()?,
            increment: inner.get_item("inc")?.extract()?,
            has_spare: state.get_item("has_uint32")?.is_truthy()?,
            spare: state.get_item("uinteger")?.extract()?,
        },
    };
    Ok((parsed, spare(outer.get_item("has_gauss")?, outer.get_item("gauss")?)?))
}

fn check_kind(kind: BitGenerator, name: Option<Object>) -> Result<()> {
    let name = name.map_or_else(|| "no bit generator".into(), |name| name.to_string());
    if name != kind.to_string() {
        bail!(Value, SET_STATE, "the state is for {name}"; "the state must be for a {kind}");
    }
    Ok(())
}

fn twister(key: &Object, position: &Object) -> Result<State> {
    let words = Input::of(key)?.astype(DType::I64)?.to_vec::<i64>()?;
    let words = words.into_iter().map(|word| word.try_into().ok()).collect::<Option<Vec<u32>>>();
    let Some(key) = words.and_then(|words| words.try_into().ok()) else {
        bail!(Value, SET_STATE, "the key is not 624 words of 32 bits"; "pass what `get_state` gave");
    };
    Ok(State::Mt19937 { key, position: position.extract()? })
}
