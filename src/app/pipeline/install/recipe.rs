//! The flags of an install that its receipt keeps for `upgrade`. It keeps no secret, and nothing
//! that weakens a review.

use std::ffi::OsString;

use crate::app::cli::Common;
use crate::install::receipt::Recipe;
use crate::source::fetch::{self, Redactor};
use crate::source::secret;

fn holds_secret(words: &[String]) -> bool {
    let argv = Vec::from_iter(words.iter().map(OsString::from));
    let redactor = Redactor::new(&argv);
    secret::jailed_arguments(words) != words || words.iter().any(|it| redactor.redact(it) != *it)
}

/// With a secret anywhere, it has no source, so that `upgrade` asks for one.
pub fn of(flags: &Common, keep_start_up: bool) -> Recipe {
    let line = flags
        .url
        .iter()
        .flat_map(|it| shlex::split(it).unwrap_or_else(|| vec![it.clone()]));
    let headers = flags
        .header
        .iter()
        .flat_map(|it| ["--header".to_owned(), it.clone()]);
    let request = Vec::from_iter(["curl".to_owned()].into_iter().chain(line).chain(headers));
    let command = fetch::words(&flags.command);
    let is_secret = |words: &[String]| secret::jailed_arguments(words) != words;
    let rest = Recipe {
        allow_host: flags.allow_host.clone(),
        keep_start_up,
        folder: std::env::current_dir().ok().map(Into::into),
        ..Recipe::default()
    };
    if holds_secret(&request)
        || holds_secret(&command)
        || is_secret(&flags.arg)
        || is_secret(&flags.env)
        || is_secret(flags.shell.as_slice())
    {
        return rest;
    }
    let file = flags
        .file
        .first()
        .filter(|it| it.is_file() && !it.starts_with("/dev"));
    Recipe {
        url: flags.url.clone(),
        header: flags.header.clone(),
        file: file
            .and_then(|it| std::path::absolute(it).ok())
            .map(Into::into),
        command,
        shell: flags.shell.clone(),
        arg: flags.arg.clone(),
        env: flags.env.clone(),
        ..rest
    }
}

/// `flags`, with the recipe's for those that were not given. `None` if neither has a source.
pub fn complete(mut flags: Common, recipe: Recipe) -> Option<Common> {
    let has_source =
        |it: &Common| it.url.is_some() || !it.file.is_empty() || !it.command.is_empty();
    if !has_source(&flags) {
        flags.url = recipe.url;
        flags.header.extend(recipe.header);
        flags.file.extend(recipe.file.map(|it| it.to_path_buf()));
        flags
            .command
            .extend(recipe.command.into_iter().map(Into::into));
    }
    flags.shell = flags.shell.or(recipe.shell);
    for (given, kept) in [
        (&mut flags.arg, recipe.arg),
        (&mut flags.env, recipe.env),
        (&mut flags.allow_host, recipe.allow_host),
    ] {
        if given.is_empty() {
            *given = kept;
        }
    }
    has_source(&flags).then_some(flags)
}
