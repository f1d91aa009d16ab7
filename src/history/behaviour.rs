//! What a run did, in a form that is equal for two runs that did the same.
//!
//! This decides whether an approval holds again, so it takes every event. The facts sum a run up,
//! and two runs that differ can have the same sum.

use std::collections::BTreeSet;

use lgtmit_sandbox::trace::{Change, ChangeKind, Connection, FileEvent, FileOp};
use lgtmit_sandbox::{Trace, Untrusted};
use regex::regex;
use serde_json::{Value, json};

use super::steady::Steady;
use crate::checks::evidence::Evidence;
use crate::shell::effects::Area;
use crate::source::script::sha256_hex;

/// A set, as the order and number of events vary with the scheduling of concurrent processes.
/// The script's output is left out: it is full of progress bars, and does nothing.
pub fn facts(evidence: &Evidence) -> BTreeSet<String> {
    let steady = Steady::new(evidence);
    let findings = (evidence.assessment.findings.iter())
        .map(|finding| json!(["finding", finding.check, finding.severity]));
    let gaps = evidence.gaps().map(|gap| json!(["gap", gap.kind]));
    // An approval does not cover what the machine has gained since.
    let losses = (evidence.facts.files.casualties.iter()).map(|one| {
        let path = steady.text(one.path.raw());
        json!(["loss", path, one.fate, one.size, one.backup.is_some()])
    });
    let side_effects = (evidence.facts.side_effects.iter())
        .map(|one| json!(["side effect", one.kind, steady.text(one.subject.raw())]));
    let events = evidence
        .trace
        .iter()
        .flat_map(|trace| events(trace, &steady, evidence.facts.plan.is_some()));
    // Hashed one by one, so that a long trace is not held in memory a second time.
    (findings
        .chain(gaps)
        .chain(losses)
        .chain(side_effects)
        .chain(events))
    .map(|fact| sha256_hex(fact.to_string().as_bytes()))
    .collect()
}

/// A plan's digest is exact about what is made, and what else is made stays in the jail.
fn events<'a>(
    trace: &'a Trace,
    steady: &'a Steady,
    has_plan: bool,
) -> impl Iterator<Item = Value> + 'a {
    let text = |text: &Untrusted| steady.text(text.raw());
    let maybe = move |value: &Option<Untrusted>| value.as_ref().map(text);
    // Python writes byte code under a name that ends in an address, even where it may not write.
    let path =
        |path: &Untrusted| steady.text(&regex!(r"\.pyc\.[0-9]+$").replace(path.raw(), ".pyc.*"));
    let argv = move |argv: &[Untrusted]| argv.iter().map(text).collect::<Vec<_>>();

    let execs = trace.execs.iter().map(move |e| {
        json!([
            "exec",
            text(&e.path),
            argv(&e.argv),
            text(&e.cwd),
            e.result,
            e.origin.sudo
        ])
    });
    let is_own = |e: &&FileEvent| is_git_object(&e.path) && e.from.iter().all(is_git_object);
    let makes = |e: &FileEvent| matches!(e.op, FileOp::Create | FileOp::Mkdir) && e.result.is_ok();
    let files = trace
        .files
        .iter()
        .filter(move |e| !(has_plan && makes(e) || is_own(e)))
        .map(move |e| {
            json!([
                e.op,
                path(&e.path),
                e.from.as_ref().map(path),
                e.mode,
                e.result,
                e.origin.sudo
            ])
        });
    let is_new = |c: &Change| c.kind == ChangeKind::Created;
    // The machine's links can give a new file a name that matters, and no digest has those.
    let is_in_digest = move |c: &Change| has_plan && Area::of(c.path.raw()).is_none();
    let changes = (trace.changes.iter())
        .filter(move |c| !(is_new(c) && (is_in_digest(c) || is_git_object(&c.path))));
    let changes = changes.map(move |c| {
        let is_compared = !(is_new(c) && holds_the_time(&c.path));
        let added = c.added.as_ref().filter(|_| is_compared).map(text);
        let lines: BTreeSet<&str> = added.iter().flat_map(|added| added.lines()).collect();
        json!([
            c.kind,
            text(&c.path),
            c.file_type,
            c.mode,
            maybe(&c.target),
            lines,
            c.removed_lines
        ])
    });
    let listeners = (trace.listeners.iter())
        .map(move |l| json!(["bind", text(&l.address), l.port, l.protocol, l.listening]));
    let downloads = trace
        .downloads
        .iter()
        .map(|d| json!(["download", d.sha256]));
    let decoys = trace.decoys.iter().map(move |d| {
        let readers: BTreeSet<_> = d.read_by.iter().map(|read| text(&read.program)).collect();
        json!(["decoy", d.path, readers])
    });
    let reads = trace
        .reads
        .iter()
        .map(move |r| json!(["read", text(&r.path)]));
    let refused = trace.refused.iter().map(|r| json!(["refused", r.call]));
    // Programs poll with short sleeps for as long as the machine's load makes them.
    let sleeps = (trace.sleeps.iter().filter(|sleep| sleep.millis >= 1000))
        .map(|sleep| json!(["sleep", sleep.millis.div_ceil(1000)]));
    let questions = trace
        .questions
        .iter()
        .map(|q| json!(["question", q.answer]));
    let running = trace
        .left_running
        .iter()
        .map(move |p| json!(["running", argv(&p.argv)]));

    [json!([trace.outcome, trace.started_as_root])]
        .into_iter()
        .chain(execs)
        .chain(files)
        .chain(changes)
        .chain(trace.connections.iter().map(|c| connection(c, steady)))
        .chain(listeners)
        .chain(downloads)
        .chain(decoys)
        .chain(reads)
        .chain(refused)
        .chain(sleeps)
        .chain(questions)
        .chain(running)
}

/// A commit's name is a hash of its time too, and decides which folders git makes.
fn is_git_object(path: &Untrusted) -> bool {
    regex!(r"\.git/(?:modules/.+/)?objects/(?:[0-9a-f]{2}|pack)(?:/[^/]+)?$").is_match(path.raw())
}

/// Byte code and git's bookkeeping hold times in forms that cannot be masked. Git's settings and
/// hooks, which can run commands, are not among these.
fn holds_the_time(path: &Untrusted) -> bool {
    let git = regex!(
        r"\.git/(?:modules/.+/)?(?:index|[A-Z]+_HEAD|shallow|packed-refs|info/refs|(?:logs|refs)/.+|objects/info/(?:packs|commit-graph))$"
    );
    git.is_match(path.raw()) || regex!(r"\.(?:py[co]|zwc)$").is_match(path.raw())
}

fn connection(c: &Connection, steady: &Steady) -> Value {
    let text = |text: &Untrusted| steady.text(text.raw());
    let carried: BTreeSet<_> = c
        .carries
        .iter()
        .map(|c| (&c.decoy, c.place, c.ordinary))
        .collect();
    // Compressed or encrypted, a decoy leaves nothing in a body that two runs would share.
    let has_decoy = c.carries.iter().any(|carried| !carried.ordinary);
    let body = c.body.as_ref().filter(|_| !has_decoy).map(text);
    let headers: BTreeSet<_> = (c.headers.iter())
        .filter(|(name, _)| !name.raw().eq_ignore_ascii_case("content-length"))
        .filter(|(name, _)| name.raw() != Connection::REDIRECTED_FROM)
        .map(|(name, value)| (name, text(value)))
        .collect();
    let url = c.url.as_ref().map(text);
    json!([
        c.protocol,
        steady.host(c),
        c.port,
        c.method,
        url,
        headers,
        body,
        carried
    ])
}
