//! What is said of receipts, and of what could not be put back.

use std::io;
use std::path::PathBuf;

use lgtmit_sandbox::Untrusted;
use serde_json::{Value, json};

use super::inert_json;
use super::status::Status;
use super::text::count;
use crate::facts::planned::Planned;
use crate::history::date;
use crate::install::describe::{Speller, planned, planned_task};
use crate::install::receipt::{About, Key, Receipt};
use crate::install::remark::{Remark, Why};
use crate::install::verify::Difference;
use crate::source::fetch;

/// Of one kind. A program may have put thousands of files into its folder.
const MOST_REMARKS: usize = 20;

/// One answer in both its forms. The text is escaped for a terminal.
pub struct View {
    pub text: String,
    pub json: String,
}

impl View {
    fn new(lines: impl IntoIterator<Item = String>, mut json: Value) -> Self {
        json["schema"] = 1.into();
        Self {
            text: lines
                .into_iter()
                .map(|it| format!("{}\n", Untrusted::from(it)))
                .collect(),
            json: inert_json::to_line(&json),
        }
    }
}

pub fn list(all: &[(Key, io::Result<About>)]) -> View {
    let width = all.iter().map(|it| it.0.name().len()).max().unwrap_or(0);
    let row = |(key, about): &(Key, io::Result<About>)| {
        let text = about.as_ref().map_or_else(ToString::to_string, line);
        format!("{:width$}  {text}", key.name())
    };
    let entry = |(key, about): &(Key, io::Result<About>)| match about {
        Ok(about) => entry(key.name(), about),
        Err(error) => damaged(key, error),
    };
    View::new(
        all.iter().map(row),
        json!({"installs": Vec::from_iter(all.iter().map(entry))}),
    )
}

fn line(about: &About) -> String {
    match about.removed {
        true => "removed, but for what had to stay".to_owned(),
        false => format!(
            "{}  {}  {}",
            date(about.installed),
            size(about),
            about.source
        ),
    }
}

fn entry(name: &str, about: &About) -> Value {
    json!({
        "name": name,
        "state": if about.removed { "removed" } else { "installed" },
        "source": about.source,
        "script_sha256": about.script_sha256,
        "plan_sha256": about.plan_sha256,
        "installed": about.installed,
        "upgrades": about.version,
        "files": about.files,
        "bytes": about.bytes,
        "root": about.needed_root,
    })
}

fn damaged(key: &Key, error: &io::Error) -> Value {
    json!({"name": key.name(), "state": "damaged", "error": error.to_string()})
}

/// `versions` has the newest last.
pub fn info(name: &str, versions: &[Receipt], speller: &Speller) -> Option<View> {
    let (mut lines, mut all) = (Vec::new(), Vec::new());
    for Receipt { about, plan, .. } in versions {
        let plan = Planned {
            steps: plan.steps.iter().map(|it| planned(it, speller)).collect(),
            tasks: plan
                .tasks
                .iter()
                .map(|it| planned_task(it, Default::default()))
                .collect(),
            ..Planned::default()
        };
        let deed = if about.version == 0 {
            "installed"
        } else {
            "upgraded"
        };
        lines.push(format!("{name}, {deed}: {}", line(about)));
        lines.push(format!("  script: SHA-256 {}", about.script_sha256));
        lines.push(format!("  plan:   SHA-256 {}", about.plan_sha256));
        for step in plan.all_steps() {
            lines.push(format!("  {}", step.sentence()));
            let added = step.added().into_iter().flat_map(|it| it.raw().lines());
            lines.extend(added.map(|it| format!("    + {it}")));
        }
        let mut version = entry(name, about);
        version["steps"] = json!(plan.all_steps());
        all.push(version);
    }
    let mut json = entry(name, &versions.last()?.about);
    json["versions"] = all.into();
    Some(View::new(lines, json))
}

type Differences = io::Result<Vec<(PathBuf, Difference)>>;

pub fn verified(results: &[(Key, Differences)], speller: &Speller) -> View {
    let (mut lines, mut all) = (Vec::new(), Vec::new());
    for (key, result) in results {
        let name = key.name();
        let found = match result {
            Ok(found) => found,
            Err(error) => {
                lines.push(format!("{name}: {error}"));
                all.push(damaged(key, error));
                continue;
            }
        };
        lines.extend(
            found
                .is_empty()
                .then(|| format!("{name}: as it was installed")),
        );
        let mut listed = Vec::new();
        for (path, difference) in found {
            let words = match difference {
                Difference::Missing => "is missing",
                Difference::Changed => "has changed",
                Difference::Mode => "has another mode",
                Difference::LinesMissing => "lacks the lines that were added",
                Difference::Undone => "was undone since",
                Difference::Unreadable => "cannot be read, so it was not compared",
            };
            lines.push(format!("{name}: {} {words}", speller.spell(path).raw()));
            listed.push(json!({"path": speller.spell(path), "kind": difference}));
        }
        all.push(json!({"name": name, "state": "installed", "differences": listed}));
    }
    View::new(lines, json!({"installs": all}))
}

pub fn size(about: &About) -> String {
    let bytes = fetch::size(about.bytes as usize);
    format!("{}, {bytes}", count(about.files as usize, "file"))
}

pub fn remarks(status: &Status, speller: &Speller, remarks: &[Remark]) {
    let mut counts = std::collections::HashMap::<_, usize>::new();
    for Remark { path, why } in remarks {
        let count = counts.entry(std::mem::discriminant(why)).or_default();
        *count += 1;
        if *count <= MOST_REMARKS || !matches!(why, Why::Added | Why::Changed | Why::Needed(_)) {
            let text = format!("{}: {}", speller.spell(path).raw(), in_words(why, speller));
            status.quote(if why.is_note() { "Note:" } else { "Kept:" }, &text.into());
        } else if *count == MOST_REMARKS + 1 {
            let alike =
                |it: &&Remark| std::mem::discriminant(&it.why) == std::mem::discriminant(why);
            let more = remarks.iter().filter(alike).count() - MOST_REMARKS;
            status.say(&format!("Kept: {more} more of that kind"));
        }
    }
}

fn in_words(why: &Why, speller: &Speller) -> String {
    let at = |words, path| format!("{words} {}", speller.spell(path).raw());
    match why {
        Why::Changed => "it has changed since".to_owned(),
        Why::Added => "it was added since".to_owned(),
        Why::Present => "it was there already, and keeps its mode and entries".to_owned(),
        Why::Needed(name) => format!("{name} needs it"),
        Why::OutOfReach => "it cannot be written".to_owned(),
        Why::FolderGone => "its folder is gone, or has become a link".to_owned(),
        Why::Astray(names) => {
            format!("it is missing. If its folder was moved, look in there for {names}")
        }
        Why::NoSetId => {
            "it stays without its set-id bits, as another account could write it meanwhile"
                .to_owned()
        }
        Why::LinesEdited => "the added lines were edited since; take them out by hand".to_owned(),
        Why::OriginalKept(path) => at("what was there before waits at", path),
        Why::OriginalMissing => "what was there before is no longer kept".to_owned(),
        Why::BothKept(path) => at("it has changed, and what was there before is at", path),
        Why::NotMovedBack(path) => at("something else now has its former name,", path),
        Why::Leftover(cause) => format!("it could not be cleared away: {cause}"),
        Why::NotTakenBack(cause) => format!("it could not be undone: {cause}"),
        Why::Package => "packages stay, as other things may need them by now".to_owned(),
        Why::Failed(cause) => cause.clone(),
        Why::Shadows(name) => format!(
            "it stands in place of the settings of the package {name}, which the script did not see"
        ),
        Why::Overwritten => {
            "a package or a unit has changed it, so it is not what the plan showed".to_owned()
        }
        Why::HasMembers => "the group has gained members since".to_owned(),
        Why::OwnsFiles => "it owns its home folder, or files that stay".to_owned(),
    }
}
