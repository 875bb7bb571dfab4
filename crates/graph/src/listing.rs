//! Listing names in a message.

/// The first few names, quoted, and how many more there are.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_SHOWN: usize = 8;
    let mut names = names.into_iter();
    let shown = Vec::from_iter(names.by_ref().take(MOST_SHOWN).map(|name| format!("{name:?}")));
    match names.count() {
        0 if shown.is_empty() => "none".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
