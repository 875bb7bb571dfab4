//! The manual's pages, so that their Rust examples run as doctests.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(#[doc = include_str!(concat!("../../../", $path))] mod $name {})*
    };
}

pages! {
    readme: "README.md",
    arrays: "docs/arrays.md",
    compiling: "docs/compiling.md",
    files: "docs/files.md",
    gradients: "docs/gradients.md",
    loops: "docs/loops.md",
    random: "docs/random.md",
    settings: "docs/settings.md",
    signals: "docs/signals.md",
    sparse: "docs/sparse.md",
}
