//! Reads the text of those of a plan's files that the checks judge: each that lies where they look,
//! the scripts that those name, and the scripts that become commands. The rest is the payload.

use std::io;

use lgtmit_sandbox::Untrusted;
use similar::{ChangeTag, TextDiff};

use super::Told;
use crate::facts::planned::Starter;
use crate::install::disk::{Entry, fault};
use crate::install::plan::{Body, Content, Op, Step};
use crate::install::stage::Stage;
use crate::install::transaction::LARGEST_EDIT;
use crate::shell::effects::path::{file_name, folder};
use crate::shell::effects::{Area, among};

/// Of one file that runs by itself, and of all together. More could not be reviewed.
const LARGEST: u64 = 1 << 20;
const ALL: u64 = 16 << 20;
/// Of a script that is only named, or only runs when it is asked for, and of all together.
const LARGEST_SCRIPT: u64 = 64 << 10;
const ALL_SCRIPTS: u64 = 1 << 20;

pub fn read(told: &mut [Told], steps: &[Step], stage: &Stage) -> io::Result<()> {
    let mut room = ALL;
    for (told, step) in told.iter_mut().zip(steps).filter(|it| it.0.matters) {
        let is_read = |name: &Untrusted| Area::of(name.raw()).is_some_and(holds_settings);
        let Some(content) = content(step) else {
            continue;
        };
        if ![&told.step.path]
            .into_iter()
            .chain(&told.aliases)
            .any(is_read)
        {
            continue;
        }
        // Any other that starts by itself counts as code that was not seen.
        match (content.bytes > LARGEST.min(room), told.step.started_by) {
            (true, Some(Starter::Shell)) => {
                let cause = "every shell would run it, and it is too large to review";
                return Err(fault(&step.path, cause));
            }
            (true, _) => continue,
            (false, _) => {}
        }
        room -= content.bytes;
        // A shell skips each NUL, and reads on after a line that makes no sense.
        let mut bytes = stage.read(&step.path, content)?;
        if told.step.started_by == Some(Starter::Shell) || !bytes.starts_with(b"\x7fELF") {
            bytes.retain(|&byte| byte != 0);
            told.text = Some(Untrusted::from_bytes(&bytes));
        }
        if told.step.started_by.is_some() {
            told.step.added.clone_from(&told.text);
        }
    }

    for (told, step) in told.iter_mut().zip(steps) {
        if let Op::Rewrite(content) = &step.op {
            let before = Entry::at(&step.path)?.read(LARGEST_EDIT)?;
            let (added, removed) = difference(&before, &stage.read(&step.path, content)?);
            told.text = Some(added.clone());
            (told.step.added, told.step.removed) = (Some(added), Some(removed));
        }
    }

    let starting = told.iter().filter(|it| it.step.started_by.is_some());
    let starting: String = starting
        .flat_map(|it| &it.text)
        .map(Untrusted::raw)
        .collect();
    let named: std::collections::HashSet<&str> = starting
        .split(|c: char| c.is_whitespace() || "/\"';&|()=".contains(c))
        .collect();
    let mut room = ALL_SCRIPTS;
    for wants_named in [true, false] {
        for (told, step) in told.iter_mut().zip(steps).filter(|it| it.0.text.is_none()) {
            let path = told.step.path.raw();
            let is_wanted = match wants_named {
                true => named.contains(file_name(path)),
                false => among(file_name(folder(path)), "bin sbin"),
            };
            if let Some(content) = content(step).filter(|it| it.bytes <= LARGEST_SCRIPT.min(room))
                && is_wanted
                && let bytes = stage.read(&step.path, content)?
                && (wants_named && !bytes.starts_with(b"\x7fELF") || bytes.starts_with(b"#!"))
            {
                room -= content.bytes;
                told.text = Some(Untrusted::from_bytes(&bytes));
            }
        }
    }
    Ok(())
}

/// The other areas are folders for anything, or matter whatever their files hold.
fn holds_settings(area: Area) -> bool {
    !matches!(area, Area::Personal | Area::Home | Area::System | Area::Log)
}

/// Of a file that is wholly the script's.
fn content(step: &Step) -> Option<&Content> {
    match &step.node()?.body {
        Body::File(content) => Some(content),
        _ => None,
    }
}

/// The lines that are gained, and those that are lost.
fn difference(before: &[u8], after: &[u8]) -> (Untrusted, Untrusted) {
    let [before, after] = [before, after].map(Untrusted::from_bytes);
    let diff = TextDiff::configure()
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(before.raw(), after.raw());
    let lines = |tag| {
        let changes = diff.iter_all_changes().filter(|it| it.tag() == tag);
        Untrusted::from(changes.map(|it| it.value()).collect::<String>())
    };
    (lines(ChangeTag::Insert), lines(ChangeTag::Delete))
}
