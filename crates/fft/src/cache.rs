//! Recently used plans.
//!
//! Each calling thread has its own, so there is no lock to wait for or to inherit through a fork.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use polyad_simd::SimdLevel;

use crate::kind::Kind;
use crate::shape::Error;

const MAX_PLANS: usize = 32;
const MAX_BYTES: usize = 128 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PlanKey {
    pub kind: Kind,
    pub len: usize,
    pub level: SimdLevel,
    /// Whether the plan is for so few lines that threads have to share each one.
    pub shares_lines: bool,
}

pub(crate) trait CachedPlan: Any + Sized {
    fn new(key: PlanKey) -> Result<Self, Error>;

    /// Roughly how much memory the plan holds.
    fn bytes(&self) -> usize;
}

struct Entry {
    key: PlanKey,
    plan: Rc<dyn Any>,
    bytes: usize,
}

thread_local! {
    /// The most recently used first.
    static ENTRIES: RefCell<Vec<Entry>> = const { RefCell::new(Vec::new()) };
}

/// The cached plan for `key`, or a new one. While the thread is ending, the new plan is not cached.
pub(crate) fn plan<P: CachedPlan>(key: PlanKey) -> Result<Rc<P>, Error> {
    if let Ok(Some(plan)) = ENTRIES.try_with(|entries| find(&mut entries.borrow_mut(), key)) {
        return Ok(plan);
    }
    let plan = Rc::new(P::new(key)?);
    let entry = Entry { key, plan: plan.clone(), bytes: plan.bytes() };
    let _ = ENTRIES.try_with(|entries| keep(&mut entries.borrow_mut(), entry));
    Ok(plan)
}

fn find<P: CachedPlan>(entries: &mut [Entry], key: PlanKey) -> Option<Rc<P>> {
    let index = entries.iter().position(|entry| entry.key == key && entry.plan.is::<P>())?;
    entries[..=index].rotate_right(1);
    Rc::clone(&entries[0].plan).downcast().ok()
}

fn keep(entries: &mut Vec<Entry>, entry: Entry) {
    entries.insert(0, entry);
    entries.truncate(MAX_PLANS);
    let mut room = MAX_BYTES;
    entries.retain(|entry| room.checked_sub(entry.bytes).map(|left| room = left).is_some());
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Claims a mebibyte for each point.
    struct Heavy(usize);

    impl CachedPlan for Heavy {
        fn new(key: PlanKey) -> Result<Self, Error> {
            Ok(Self(key.len << 20))
        }

        fn bytes(&self) -> usize {
            self.0
        }
    }

    fn heavy(len: usize) -> Rc<Heavy> {
        plan(PlanKey { kind: Kind::FromReal, len, level: SimdLevel::Scalar, shares_lines: false })
            .unwrap()
    }

    fn kept() -> Vec<usize> {
        ENTRIES.with_borrow(|entries| entries.iter().map(|entry| entry.key.len).collect())
    }

    #[test]
    fn the_plans_used_last_are_kept_while_they_fit() {
        let first = heavy(50);
        heavy(60);
        assert!(Rc::ptr_eq(&first, &heavy(50)));
        heavy(70);
        assert_eq!(kept(), [70, 50]);
        heavy(1000);
        assert_eq!(kept(), [70, 50]);
    }
}
