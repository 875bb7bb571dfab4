//! The manual's pages, so that their Rust examples run as doctests.

macro_rules! pages {
    ($($(#[$condition:meta])? $name:ident: $path:literal,)*) => {
        $($(#[$condition])? #[doc = include_str!(concat!("../../../", $path))] mod $name {})*
    };
}

pages! {
    readme: "README.md",
    arrays: "docs/arrays.md",
    compiling: "docs/compiling.md",
    #[cfg(all(feature = "ndarray", feature = "serde"))]
    ecosystem: "docs/ecosystem.md",
    files: "docs/files.md",
    gpu: "docs/gpu.md",
    gradients: "docs/gradients.md",
    graphs: "docs/graphs.md",
    linalg: "docs/linalg.md",
    loops: "docs/loops.md",
    migrating: "docs/migrating.md",
    nd4j: "docs/nd4j.md",
    numpy: "docs/numpy.md",
    random: "docs/random.md",
    rust: "docs/rust.md",
    settings: "docs/settings.md",
    signals: "docs/signals.md",
    sparse: "docs/sparse.md",
    statistics: "docs/statistics.md",
    training: "docs/training.md",
}
