//! Settings that come from the environment.

/// The parsed value of an environment variable, or `None` if it is unset or empty.
///
/// Settings are first read deep inside a kernel, where no error can be returned, and they never
/// change an answer. So a bad value is reported on standard error and ignored.
pub fn from_env<T>(name: &str, expected: &str, parse: fn(&str) -> Option<T>) -> Option<T> {
    let text = std::env::var_os(name).filter(|text| !text.is_empty())?;
    let value = parse(text.to_string_lossy().trim());
    if value.is_none() {
        eprintln!("polyad: ignoring {name}={text:?}; set it to {expected}");
    }
    value
}
