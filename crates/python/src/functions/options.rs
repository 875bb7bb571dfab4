//! Options that many of NumPy's functions of shapes and indices share.

use polyad::IndexMode;
use polyad_core::bail;

use crate::Object;
use crate::class::is_array;
use crate::error::{Result, type_name};

/// Refuses a `like` argument that asks for another library's array.
#[inline]
pub(super) fn check_like(operation: &'static str, like: Option<&Object>) -> Result<()> {
    if let Some(like) = like.filter(|like| !is_array(like)) {
        bail!(
            DType, operation, "polyad cannot make an array like a {}", type_name(like);
            "leave `like` out, or call that library's function"
        );
    }
    Ok(())
}

/// NumPy's `mode` for indices that are out of range.
pub(super) fn index_mode(operation: &'static str, mode: &str) -> Result<IndexMode> {
    Ok(match mode {
        "raise" => IndexMode::Raise,
        "wrap" => IndexMode::Wrap,
        "clip" => IndexMode::Clip,
        _ => bail!(Value, operation, "there is no mode {mode:?}"; "use raise, wrap or clip"),
    })
}
