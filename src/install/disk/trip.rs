//! Injects a fault at a chosen change of the disk.

use std::cell::Cell;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// No code runs after it: nothing that applies a plan cleans up in a destructor.
    Kill,
    /// That one change fails.
    Error,
    /// It fails, and so do all after it.
    Errors,
}

thread_local! {
    static WIRE: Cell<Option<(usize, Fault)>> = const { Cell::new(None) };
    static TRIPPED: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn pass() -> io::Result<()> {
    match WIRE.get() {
        None => Ok(()),
        Some((left @ 1.., fault)) => {
            WIRE.set(Some((left - 1, fault)));
            Ok(())
        }
        Some((0, fault)) => {
            TRIPPED.set(true);
            match fault {
                Fault::Kill => resume_unwind(Box::new(fault)),
                Fault::Error => WIRE.set(None),
                Fault::Errors => {}
            }
            Err(io::ErrorKind::StorageFull.into())
        }
    }
}

/// Does `work` with a fault after `changes` changes. Returns whether it got that far.
pub fn with(fault: Fault, changes: usize, work: impl FnOnce()) -> bool {
    WIRE.set(Some((changes, fault)));
    let ending = catch_unwind(AssertUnwindSafe(work));
    WIRE.set(None);
    match ending {
        Err(panic) if !panic.is::<Fault>() => resume_unwind(panic),
        _ => TRIPPED.take(),
    }
}
