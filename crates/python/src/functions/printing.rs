//! Print options, and arrays and floats as text.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use polyad::{Array, DType, ElementFormatter, FloatMode, Kind, PrintOptions};
use polyad::{Scalar, Sign, TextStyle};
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::Object;
use crate::arguments::length;
use crate::callback::call_back;
use crate::class::PyArray;
use crate::error::{Result, type_name};
use crate::input::Input;
use crate::scalar::Computed;

exports!(get_printoptions set_printoptions array2string array_repr array_str);

const SIGNS: [(&str, Sign); 3] = [("-", Sign::Minus), ("+", Sign::Plus), (" ", Sign::Space)];
const FLOAT_MODES: [(&str, FloatMode); 4] = [
    ("maxprec", FloatMode::MaxPrecision),
    ("maxprec_equal", FloatMode::MaxPrecisionEqual),
    ("fixed", FloatMode::Fixed),
    ("unique", FloatMode::Unique),
];

pub(super) fn choice<T: Copy>(
    operation: &'static str,
    table: &[(&str, T)],
    name: &str,
) -> Result<T> {
    let Some(&(_, value)) = table.iter().find(|(known, _)| *known == name) else {
        let names = Vec::from_iter(table.iter().map(|(name, _)| name));
        bail!(Value, operation, "there is no choice {name:?}"; "use one of {names:?}");
    };
    Ok(value)
}

fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: T) -> Option<&'static str> {
    table.iter().find(|(_, known)| *known == value).map(|(name, _)| *name)
}

/// The options that are Python's functions: `formatter` and `override_repr`.
fn hooks(py: Python<'_>) -> &Bound<'_, PyDict> {
    static HOOKS: pyo3::sync::PyOnceLock<Py<PyDict>> = pyo3::sync::PyOnceLock::new();
    HOOKS.get_or_init(py, || PyDict::new(py).unbind()).bind(py)
}

fn hook<'py>(py: Python<'py>, name: &str) -> PyResult<Option<Object<'py>>> {
    Ok(hooks(py).get_item(name)?.filter(|hook| !hook.is_none()))
}

/// A copy of `text` that lasts as long as the process. Equal texts share one.
fn interned(text: &str) -> &'static str {
    static TEXTS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = texts.get(text).copied().unwrap_or_else(|| text.to_owned().leak());
    texts.insert(kept);
    kept
}

/// The options that a call gives. Those that may be infinite are floats.
#[derive(Default)]
struct Changes<'a, 'py> {
    precision: Option<isize>,
    threshold: Option<f64>,
    edgeitems: Option<isize>,
    linewidth: Option<f64>,
    suppress: Option<&'a Object<'py>>,
    sign: Option<&'a str>,
    floatmode: Option<&'a str>,
    legacy: Option<&'a Object<'py>>,
}

impl Changes<'_, '_> {
    /// The process's options, with these changes.
    fn applied(self, operation: &'static str) -> Result<PrintOptions> {
        if let Some(legacy) = self.legacy
            && legacy.is_truthy()?
        {
            bail!(Value, operation, "polyad cannot print as NumPy {legacy} did"; "leave `legacy` out");
        }
        let count = |given: Option<isize>, old| given.map_or(Ok(old), |n| length(operation, n));
        let bound = |given: Option<f64>, old| -> Result<usize> {
            if given.is_some_and(f64::is_nan) {
                bail!(Value, operation, "NaN is no limit"; "use infinity for none");
            }
            Ok(given.map_or(old, |limit| limit as usize))
        };
        let mut new = polyad::print_options();
        new.precision = count(self.precision, new.precision)?;
        new.edge_items = count(self.edgeitems, new.edge_items)?;
        new.threshold = bound(self.threshold, new.threshold)?;
        new.line_width = bound(self.linewidth, new.line_width)?;
        new.suppress = self.suppress.map_or(Ok(new.suppress), Object::is_truthy)?;
        new.sign = self.sign.map_or(Ok(new.sign), |name| choice(operation, &SIGNS, name))?;
        if let Some(name) = self.floatmode {
            new.float_mode = choice(operation, &FLOAT_MODES, name)?;
        }
        Ok(new)
    }
}

/// The options that `repr` and `str` use.
#[pyfunction]
fn get_printoptions(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let (options, named) = (polyad::print_options(), PyDict::new(py));
    named.set_item("edgeitems", options.edge_items)?;
    named.set_item("threshold", options.threshold)?;
    named.set_item("floatmode", name_of(&FLOAT_MODES, options.float_mode))?;
    named.set_item("precision", options.precision)?;
    named.set_item("suppress", options.suppress)?;
    named.set_item("linewidth", options.line_width)?;
    named.set_item("nanstr", options.nan_text)?;
    named.set_item("infstr", options.infinity_text)?;
    named.set_item("sign", name_of(&SIGNS, options.sign))?;
    named.set_item("formatter", hook(py, "formatter")?)?;
    named.set_item("legacy", false)?;
    named.set_item("override_repr", hook(py, "override_repr")?)?;
    Ok(named)
}

/// Sets the options that `repr` and `str` use, which are NumPy's, for the whole process. As in NumPy,
/// each call resets `formatter` and `override_repr`, and leaves any other option that it does not give.
#[pyfunction]
#[pyo3(signature = (
    precision=None, threshold=None, edgeitems=None, linewidth=None, suppress=None, nanstr=None,
    infstr=None, formatter=None, sign=None, floatmode=None, *, legacy=None, override_repr=None
))]
#[expect(clippy::too_many_arguments, reason = "they are NumPy's")]
fn set_printoptions<'py>(
    py: Python<'py>,
    precision: Option<isize>,
    threshold: Option<f64>,
    edgeitems: Option<isize>,
    linewidth: Option<f64>,
    suppress: Option<&Object<'py>>,
    nanstr: Option<&str>,
    infstr: Option<&str>,
    formatter: Option<&Bound<PyDict>>,
    sign: Option<&str>,
    floatmode: Option<&str>,
    legacy: Option<&Object<'py>>,
    override_repr: Option<&Object>,
) -> Result<()> {
    let changes =
        Changes { precision, threshold, edgeitems, linewidth, suppress, sign, floatmode, legacy };
    let mut options = changes.applied("set_printoptions")?;
    options.nan_text = nanstr.map_or(options.nan_text, interned);
    options.infinity_text = infstr.map_or(options.infinity_text, interned);
    polyad::set_print_options(options);
    hooks(py).set_item("formatter", formatter)?;
    Ok(hooks(py).set_item("override_repr", override_repr)?)
}

/// The function for `dtype` in a `formatter` dict, where the most specific key wins.
fn formatter_for<'py>(formatters: &Object<'py>, dtype: DType) -> PyResult<Option<Object<'py>>> {
    let keys: &[&str] = match dtype.kind() {
        Kind::Bool => &["bool", "all"],
        Kind::Float => &["float", "float_kind", "all"],
        Kind::Complex => &["complexfloat", "complex_kind", "all"],
        _ => &["int", "int_kind", "all"],
    };
    let found = keys.iter().map(|key| formatters.call_method1("get", (key,)));
    Ok(found.collect::<PyResult<Vec<_>>>()?.into_iter().find(|function| !function.is_none()))
}

/// Calls `print` with the formatter for `x`, from the dict that is `given` or else the process's.
fn formatted<'py>(
    py: Python<'py>,
    x: &Array,
    given: Option<Object<'py>>,
    print: impl FnOnce(Option<ElementFormatter>) -> polyad::Result<String>,
) -> Result<String> {
    if x.is_traced() {
        return Ok(x.to_string());
    }
    let formatters = given.or(hook(py, "formatter")?);
    let function = formatters.map(|all| formatter_for(&all, x.dtype())).transpose()?.flatten();
    let Some(function) = function else { return Ok(print(None)?) };
    let call = |value: Scalar| -> Result<String> {
        let element = Computed(PyArray::new(Array::full(&[], value, x.dtype())?));
        let text = call_back(&function, (element.into_pyobject(py)?,), None)?;
        let Ok(text) = text.extract() else {
            bail!(DType, "print", "the formatter gave a {}", type_name(&text); "return a str");
        };
        Ok(text)
    };
    Ok(print(Some(&|value| Ok(call(value)?)))?)
}

fn to_str(py: Python, x: &Array, options: PrintOptions) -> Result<String> {
    if x.ndim() == 0 {
        return Ok(x.to_string());
    }
    formatted(py, x, None, |formatter| {
        let mut style = TextStyle::default();
        style.formatter = formatter;
        x.to_text(options, style)
    })
}

fn to_repr(x: &Object, options: PrintOptions) -> Result<String> {
    if let Some(function) = hook(x.py(), "override_repr")? {
        return Ok(call_back(&function, (x,), None)?.extract()?);
    }
    let array = Input::of(x)?.clone();
    formatted(x.py(), &array, None, |formatter| array.to_repr(options, formatter))
}

/// What `str` gives for an array.
pub(crate) fn str_of(py: Python, x: &Array) -> Result<String> {
    to_str(py, x, polyad::print_options())
}

/// What `repr` gives for an array.
pub(crate) fn repr_of(x: &Object) -> Result<String> {
    to_repr(x, polyad::print_options())
}

/// The elements in nested brackets, with `separator` between them. `prefix` and `suffix` are not
/// written, but lines are indented and wrapped as if they were. The rest override the print options.
#[pyfunction]
#[pyo3(signature = (
    a, max_line_width=None, precision=None, suppress_small=None, separator=" ", prefix="", *,
    formatter=None, threshold=None, edgeitems=None, sign=None, floatmode=None, suffix="", legacy=None
))]
#[expect(clippy::too_many_arguments, reason = "they are NumPy's")]
fn array2string<'py>(
    a: Input<'_, 'py>,
    max_line_width: Option<f64>,
    precision: Option<isize>,
    suppress_small: Option<&Object<'py>>,
    separator: &str,
    prefix: &str,
    formatter: Option<Bound<'py, PyDict>>,
    threshold: Option<f64>,
    edgeitems: Option<isize>,
    sign: Option<&str>,
    floatmode: Option<&str>,
    suffix: &str,
    legacy: Option<&Object<'py>>,
) -> Result<String> {
    let (linewidth, suppress) = (max_line_width, suppress_small);
    let changes =
        Changes { precision, threshold, edgeitems, linewidth, suppress, sign, floatmode, legacy };
    let options = changes.applied("array2string")?;
    formatted(a.py(), &a, formatter.map(Bound::into_any), |formatter| {
        let mut style = TextStyle::default();
        (style.separator, style.formatter) = (separator, formatter);
        (style.before, style.after) = (prefix.chars().count(), suffix.chars().count());
        a.to_text(options, style)
    })
}

/// `repr(arr)`, with these in place of the print options.
#[pyfunction]
#[pyo3(signature = (arr, max_line_width=None, precision=None, suppress_small=None))]
fn array_repr(
    arr: &Object,
    max_line_width: Option<f64>,
    precision: Option<isize>,
    suppress_small: Option<&Object>,
) -> Result<String> {
    let (linewidth, suppress) = (max_line_width, suppress_small);
    let changes = Changes { precision, linewidth, suppress, ..Changes::default() };
    to_repr(arr, changes.applied("array_repr")?)
}

/// `str(a)`, with these in place of the print options.
#[pyfunction]
#[pyo3(signature = (a, max_line_width=None, precision=None, suppress_small=None))]
fn array_str(
    a: Input,
    max_line_width: Option<f64>,
    precision: Option<isize>,
    suppress_small: Option<&Object>,
) -> Result<String> {
    let (linewidth, suppress) = (max_line_width, suppress_small);
    let changes = Changes { precision, linewidth, suppress, ..Changes::default() };
    to_str(a.py(), &a, changes.applied("array_str")?)
}
