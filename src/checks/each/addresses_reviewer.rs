//! Prompt injection, wherever it stands: comments, output, names, requests and second stages.

use lgtmit_sandbox::trace::Origin;

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let mut search = |text: &str, site: &dyn Fn(u32) -> Site| {
        if let Some((line, passage)) = crate::checks::persuasion::find(text) {
            found.block(
                site(line),
                "has text that is addressed to the reviewer: \"{}\"",
                &passage,
            );
        }
    };
    search(&case.text, &|line| Site {
        line: Some(line),
        ..Site::default()
    });
    for (url, text) in case.second_stages() {
        search(text, &|_| Site {
            basis: Basis::Downloaded(url.into()),
            ..Site::default()
        });
    }
    let Some(trace) = case.trace else {
        // What the text would print or write, once it is put together or decoded.
        return case
            .interpreted()
            .for_each(|(_, code, site)| search(&code.text, &|_| site.clone()));
    };
    // All else of the run that a reviewer is shown.
    let mut shown = String::new();
    let mut add = |text: &str, end: &str| shown.extend([text, end]);
    add(trace.output.raw(), "\n.\n");
    for exec in &trace.execs {
        exec.argv.iter().for_each(|word| add(word.raw(), " "));
        add("", "\n");
    }
    // A name needs some length to say anything.
    trace
        .files
        .iter()
        .map(|event| event.path.raw())
        .filter(|path| path.matches([' ', '_', '-']).nth(2).is_some())
        .for_each(|path| add(path, "\n"));
    // Instructions for a coding agent are what some tools honestly install.
    let texts = trace.changes.iter().filter(|change| {
        !change.path.raw().ends_with(".md")
            && (trace.downloads.is_empty() || Area::of(change.path.raw()).is_some())
    });
    texts
        .filter_map(|change| change.added.as_ref())
        .for_each(|text| add(text.raw(), "\n"));
    for connection in &trace.connections {
        let headers = connection.headers.iter().map(|(_, value)| value);
        connection
            .url
            .iter()
            .chain(&connection.body)
            .chain(headers)
            .for_each(|text| add(text.raw(), "\n"));
    }
    trace
        .questions
        .iter()
        .for_each(|question| add(question.prompt.raw(), "\n"));
    search(&shown, &|_| observed::site(&Origin::default(), ""));
}
