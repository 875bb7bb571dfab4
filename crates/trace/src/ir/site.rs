//! Where in the user's source the operations that are being traced stand.

use std::cell::RefCell;

use polyad_core::Site;

thread_local!(static SITE: RefCell<Option<Site>> = const { RefCell::new(None) });

/// Gives this site to the operations that follow on this thread, and returns the one before. An
/// operation's error then [has](polyad_core::Error::site) it, whenever that arises.
pub fn set_site(site: Option<Site>) -> Option<Site> {
    SITE.replace(site)
}

pub(super) fn current() -> Option<Site> {
    SITE.with_borrow(Option::clone)
}

/// Runs `work` at a `site`, if there is one.
pub(crate) fn at<R>(site: &Option<Site>, work: impl FnOnce() -> R) -> R {
    if site.is_none() {
        return work();
    }
    let before = set_site(site.clone());
    let result = work();
    set_site(before);
    result
}
