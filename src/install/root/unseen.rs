//! What a plan adds in a folder that its user cannot look into may be there already.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io;
use std::path::Path;

use nix::unistd::geteuid;

use crate::install::disk::{Entry, Status, fault};
use crate::install::plan::{Kind, Op, Plan, Step};
use crate::install::remark::{Remark, Why};
use crate::install::stage::keeps_to;

const UNSEEN: &str = "root finds it where you cannot look, so the script did not see it. \
    Move it aside, or else use the filter";

/// The plan without the steps that make a folder which is there, such as `/root/.cache`, and a
/// remark for each. Fails if anything else is in the way.
pub fn without_present_folders(plan: &Plan) -> io::Result<(Cow<'_, Plan>, Vec<Remark>)> {
    let (mut plan, mut remarks) = (Cow::Borrowed(plan), Vec::new());
    // Each round looks one folder deeper.
    loop {
        let mut present = HashSet::new();
        let free = plan.expectations(&[])?.into_iter();
        for (path, _) in free.filter(|(_, expected)| expected.is_none()) {
            if let Ok(Some(status)) = Entry::at(path).and_then(|it| it.status()) {
                let mut steps = plan.steps.iter().filter(|it| *it.path == *path);
                if !steps.all(|it| is_served(it, status)) {
                    return Err(fault(path, UNSEEN));
                }
                remarks.push(Remark::new(path, Why::Present));
                present.insert(path.to_owned());
            }
        }
        if present.is_empty() {
            return Ok((plan, remarks));
        }
        (plan.to_mut().steps).retain(|it| !present.contains::<Path>(&it.path));
    }
}

/// Whether what is `there` is a folder of the step's owner, with no permission that the step lacks.
fn is_served(step: &Step, there: Status) -> bool {
    let Op::Make(node) = &step.op else {
        return false;
    };
    step.makes_folder()
        && there.kind == Some(Kind::Folder)
        && keeps_to(there.access, node.mode, &node.owner)
        && (node.owner.user.is_some() || there.access.user == geteuid().as_raw())
}
