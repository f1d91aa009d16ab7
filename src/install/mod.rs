//! Turns what a script left in the jail into a plan, applies the plan, and undoes it.
//!
//! | Module | Job |
//! |---|---|
//! | `plan` | the typed steps, and what makes a list of them sound |
//! | `workspace` | where the jail's tree and the downloads wait |
//! | `derive` | the jail's tree → a plan |
//! | `describe` | a plan → what the checks, the reviewer and the user judge |
//! | `apply`, `removal` | a plan, or a receipt → actions |
//! | `transaction` | makes all of the actions happen, or none |
//! | `system` | calls the managers of packages, units, accounts and cron tables |
//! | `saved`, `verify` | a plan as a file; a receipt against the machine |
//! | `root` | does the same as root, for the steps that need it |
//! | `installs` | joins the two halves |
//! | `disk` | the only code that changes a file |

mod apply;
mod approval;
pub mod derive;
pub mod describe;
mod disk;
mod installs;
pub mod plan;
pub mod receipt;
pub mod remark;
mod removal;
pub mod root;
pub mod saved;
mod stage;
mod system;
#[cfg(test)]
mod tests;
mod transaction;
pub mod verify;
mod workspace;

pub use approval::Approved;
pub use disk::{ACCESS_LIST, read_if_there, resolved};
pub use installs::{Installs, Stopped, guarded};
pub use removal::Removal;
pub use workspace::{Syncing, Workspace};
