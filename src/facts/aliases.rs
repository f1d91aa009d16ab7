//! A trace has its links resolved, so a write to `~/.bashrc` may stand there as one to
//! `~/dotfiles/bashrc`. The checks must judge it under both names.

use lgtmit_sandbox::trace::{Change, FileEvent};
use lgtmit_sandbox::{Trace, Untrusted};

use super::observed;
use crate::shell::effects::{Area, Effect, path};

/// The run's file effects once more, under each link of the machine's that puts them in an area,
/// or on PATH.
pub fn effects(trace: &Trace, links: &[(Untrusted, Untrusted)]) -> Vec<Effect> {
    let mut aliased = Trace {
        home: trace.home.clone(),
        ..Trace::default()
    };
    for (link, target) in links {
        let alias = |file: &Untrusted| {
            let (file, target) = (file.raw(), target.raw());
            let alias = path::is_under(file, target)
                .then(|| format!("{}{}", link.raw(), &file[target.len()..]))?;
            let area = Area::of(&alias);
            let is_command = |it: &str| path::is_on_path(path::folder(it));
            (area.is_some() && area != Area::of(file) || is_command(&alias) && !is_command(file))
                .then(|| Untrusted::from(alias))
        };
        aliased.files.extend(trace.files.iter().filter_map(|event| {
            Some(FileEvent {
                path: alias(&event.path)?,
                ..event.clone()
            })
        }));
        (aliased.changes).extend(trace.changes.iter().filter_map(|change| {
            Some(Change {
                path: alias(&change.path)?,
                ..change.clone()
            })
        }));
    }
    observed::effects(&aliased)
}
