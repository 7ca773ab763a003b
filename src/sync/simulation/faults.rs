//! What the simulation does to a sync at each of its steps.

use std::cell::{Cell, RefCell};

type Hook = Box<dyn FnMut(&'static str)>;

thread_local! {
    static HOOK: RefCell<Option<Hook>> = const { RefCell::new(None) };
    static IS_SIMULATED: Cell<bool> = const { Cell::new(false) };
}

pub fn step(name: &'static str) {
    if let Some(mut hook) = HOOK.take() {
        hook(name);
        HOOK.set(Some(hook));
    }
}

pub fn starts_no_process() -> bool {
    IS_SIMULATED.get()
}

/// Stops the sync as a kill would: none of its code runs after this, but for the release of its lock.
pub fn crash() -> ! {
    std::panic::resume_unwind(Box::new(Crash))
}

struct Crash;

/// Runs `sync` with `hook` called at each step. `None` if it crashed.
pub fn with_hook<T>(hook: Hook, sync: impl FnOnce() -> T) -> Option<T> {
    HOOK.set(Some(hook));
    IS_SIMULATED.set(true);
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(sync));
    HOOK.take();
    result
        .map_err(|panic| {
            if !panic.is::<Crash>() {
                std::panic::resume_unwind(panic)
            }
        })
        .ok()
}
