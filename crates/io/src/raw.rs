//! What polyad's own command and Python layer need, and its users do not.

use polyad_core::{Error, ErrorKind};

use crate::NamedArrays;
pub use crate::contents::Unread;
use crate::contents::without_operation;
pub use crate::file::{Destination, Interruptible, Mode, open, replace, set_interrupt_check};
pub use crate::load::{Loaded, Loader};
pub use crate::mapping::Access;
pub use crate::npy::Labels;
pub use crate::progress::Progress;
pub use crate::save::Saver;

/// The members of an archive that are not among its arrays, by name.
pub fn unread(arrays: &NamedArrays) -> impl Iterator<Item = (&String, &Unread)> {
    arrays.unread.iter()
}

/// Rewrites the error of a load or a save for another interface. Each `name` in backticks is
/// replaced with what `spell` gives for it, if anything.
pub fn respelled(error: Error, spell: impl Fn(&str) -> Option<String>) -> Error {
    let operation = ["load", "loadtxt", "save"].into_iter().find(|&name| name == error.operation());
    // An I/O error is left alone: a new one would lose the system's own error, and its message
    // names no option.
    let Some(operation) = operation.filter(|_| error.kind() != ErrorKind::Io) else { return error };
    let (message, mut respelled) = (without_operation(&error), String::new());
    let mut rest = &message[..];
    while let Some((before, after)) = rest.split_once('`') {
        let known = after.split_once('`').and_then(|(name, after)| Some((spell(name)?, after)));
        let (spelled, after) = known.unwrap_or_else(|| ("`".into(), after));
        respelled.extend([before, &spelled]);
        rest = after;
    }
    Error::new(error.kind(), operation, respelled + rest)
}
