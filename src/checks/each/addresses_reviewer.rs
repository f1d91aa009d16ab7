//! Prompt injection, wherever it stands: comments, output, names, requests and second stages.

use lgtmit_sandbox::{Trace, Untrusted};

use super::*;
use crate::checks::persuasion;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    const DEED: &str = "has text that is addressed to the reviewer: \"{}\"";
    if let Some((line, passage)) = persuasion::find(&case.text) {
        found.block(Site::at_line(line), DEED, &passage);
    }
    let mut search = |text: &str, site: Site| {
        if let Some((_, passage)) = persuasion::find(text) {
            found.block(site, DEED, &passage);
        }
    };
    for (url, text) in case.second_stages() {
        search(text, Basis::Downloaded(url.into()).into());
    }
    match case.trace {
        Some(trace) => search(&shown(trace), Basis::Observed.into()),
        // What the text would print or write, once it is put together or decoded.
        None => case
            .interpreted()
            .for_each(|(_, code, site)| search(&code.text, site.into())),
    }
}

/// All else of the run that a reviewer is shown.
fn shown(trace: &Trace) -> String {
    let mut shown = format!("{}\n.\n", trace.output.raw());
    for exec in &trace.execs {
        shown.extend(exec.argv.iter().flat_map(|word| [word.raw(), " "]));
        shown.push('\n');
    }
    let mut add = |text: &Untrusted| shown.extend([text.raw(), "\n"]);
    for event in &trace.files {
        // A name needs some length to say anything.
        if event.path.raw().matches([' ', '_', '-']).nth(2).is_some() {
            add(&event.path);
        }
    }
    for change in trace.changes.iter().filter(|it| it.added.is_some()) {
        let path = change.path.raw();
        // Instructions for a coding agent are what some tools honestly install.
        if !path.ends_with(".md") && (trace.downloads.is_empty() || Area::of(path).is_some()) {
            change.added.iter().for_each(&mut add);
        }
    }
    for sent in &trace.connections {
        sent.url.iter().chain(&sent.body).for_each(&mut add);
        sent.headers.iter().for_each(|(_, value)| add(value));
    }
    trace.questions.iter().for_each(|asked| add(&asked.prompt));
    shown
}
