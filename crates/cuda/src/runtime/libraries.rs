//! Finding the driver, and NVRTC and cuBLAS in a version that suits it.
//!
//! Each library is loaded by its versioned name, which also finds a copy that is already loaded.
//! cudarc would first try the plain name, but `libcuda.so` may be the toolkit's stub for linking,
//! and `libnvrtc.so` may be too old or differ from the one that the process already has.

use libloading::Library;
use polyad_core::{Result, error};

use super::driver::{OLDEST_MAJOR_VERSION, major_version};
use super::sys::load;

/// The major versions of NVRTC and cuBLAS that the driver can run, latest first.
pub fn library_versions() -> Result<impl Iterator<Item = i32>> {
    Ok((OLDEST_MAJOR_VERSION..=major_version()?).rev())
}

/// The latest version that is installed, and no later than the driver's.
pub(super) fn find(name: &str, file: fn(i32) -> String) -> Result<&'static Library> {
    let (driver, found) = (major_version()?, load(library_versions()?.map(file)));
    found.map(|library| &*Box::leak(Box::new(library))).ok_or_else(|| {
        let extra = if driver == 12 { "cuda12" } else { "cuda" };
        error!(
            Device, "cuda", "{name} is missing ({} was not found)", file(driver);
            "install the CUDA {driver} toolkit, or in Python polyad's extra `{extra}`"
        )
    })
}

/// Declares a struct of a library's functions, and `get`, which loads them once.
macro_rules! library {
    (
        $Name:ident, $title:literal, |$major:ident| unix: $unix:literal, windows: $windows:literal;
        $(fn $function:ident($($argument:ty),* $(,)?) -> $status:ty;)*
    ) => {
        #[allow(non_snake_case, reason = "they are NVIDIA's names")]
        struct $Name {
            $($function: unsafe extern "C" fn($($argument),*) -> $status,)*
        }

        impl $Name {
            fn get() -> polyad_core::Result<&'static Self> {
                static LOADED: std::sync::OnceLock<$Name> = std::sync::OnceLock::new();
                if let Some(loaded) = LOADED.get() {
                    return Ok(loaded);
                }
                let file = |$major| if cfg!(windows) { format!($windows, $major) } else { format!($unix, $major) };
                let library = super::libraries::find($title, file)?;
                let lacking = |why| polyad_core::error!(Device, "cuda", "{} is not whole: {why}", $title);
                // SAFETY: each type is that of the library's header, and the library is never unloaded.
                let loaded = Self { $($function: *unsafe { library.get(stringify!($function)) }.map_err(lacking)?,)* };
                Ok(LOADED.get_or_init(|| loaded))
            }
        }
    };
}
pub(super) use library;
