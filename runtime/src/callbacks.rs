//! Calls the application back without nesting deeply.
//!
//! A callback often enqueues a command and sets itself on that. If the command is short it is complete at once, so
//! each link of such a relay would run inside the last. Past a few levels, a callback waits for its turn instead.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

const MOST_NESTED: usize = 4;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static DEFERRED: RefCell<VecDeque<Box<dyn FnOnce()>>> = RefCell::default();
}

pub(crate) fn call(callback: impl FnOnce() + 'static) {
    if DEPTH.get() >= MOST_NESTED {
        return DEFERRED.with_borrow_mut(|deferred| deferred.push_back(Box::new(callback)));
    }
    DEPTH.set(DEPTH.get() + 1);
    callback();
    if DEPTH.get() == 1 {
        call_deferred();
    }
    DEPTH.set(DEPTH.get() - 1);
}

/// Makes the calls that are waiting. A thread does this before it blocks, as it may be blocking on one of them.
pub(crate) fn call_deferred() {
    while let Ok(Some(callback)) = DEFERRED.try_with(|deferred| deferred.borrow_mut().pop_front()) {
        callback();
    }
}
