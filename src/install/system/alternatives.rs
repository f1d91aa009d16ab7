//! What `update-alternatives` has on record.

use std::io;
use std::path::Path;

use super::call::Call;

/// Empty if there is none by that name.
fn display(name: &str) -> io::Result<String> {
    Call::new(["update-alternatives", "--display", name]).line()
}

/// `None` if `path` is not offered. Debian's and Fedora's program both print this form.
pub fn priority(name: &str, path: &str) -> io::Result<Option<String>> {
    let shown = display(name)?;
    let offer = (shown.lines()).find_map(|it| it.strip_prefix(path)?.strip_prefix(" - "));
    Ok(offer
        .and_then(|it| it.rsplit(' ').next())
        .map(str::to_owned))
}

/// It would replace the user's own link, or move the one that `name` has, and forget the old.
/// An offer that is made again loses its slave links.
pub fn require_free(link: &str, name: &str, path: &str) -> io::Result<()> {
    let shown = display(name)?;
    let mut offer = (shown.lines()).skip_while(|it| !it.starts_with(&format!("{path} - ")));
    if offer.nth(1).is_some_and(|it| it.starts_with(' ')) {
        return Err(io::Error::other(format!(
            "{path} is offered as {name} already, with further links that it would lose"
        )));
    }
    let is_its_own = match std::fs::read_link(link) {
        Ok(target) => target == Path::new("/etc/alternatives").join(name),
        Err(_) => !shown.contains(" - priority "),
    };
    match is_its_own {
        true => Ok(()),
        false => Err(io::Error::other(format!(
            "{link} is another link already, or the alternative {name} has its link elsewhere"
        ))),
    }
}
