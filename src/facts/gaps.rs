//! What the reading of the text could not see.

use std::collections::BTreeSet;

use lgtmit_sandbox::Trace;
use lgtmit_sandbox::trace::{Change, ChangeKind, FileType, Gap, GapKind};
use regex::bytes::regex;

use super::query::Run;
use super::{Facts, second_stages};
use crate::shell::Problem;
use crate::shell::effects::{
    Action, Area, Basis, Site, Trigger, UNKNOWN, Value, clipped, is_interpreter, network, path,
};
use crate::source::script::Language;

const MAX_OF_A_KIND: usize = 8;
/// Each is held against every change. With more, any file may be meant.
const MAX_PATTERNS: usize = 256;
/// These find devices through `/sys` or `/dev`.
const DEVICE_LISTERS: &str = "lspci lshw lsusb lsblk dmidecode nvidia-smi rocm-smi rocminfo clinfo";

pub fn list(facts: &Facts, trace: Option<&Trace>) -> Vec<Gap> {
    let mut gaps = Vec::new();
    if trace.is_none() {
        gaps.push(Gap::new(
            GapKind::NotTraced,
            "The script was not run: only its text was read",
        ));
    }
    let mut hosts = Vec::new();
    for (url, site, _) in untraced_handovers(facts, trace) {
        let host = network::host(url);
        if hosts.len() < MAX_OF_A_KIND && !hosts.contains(&host) {
            hosts.push(host);
            let message = match trace {
                Some(_) => "a branch that did not run would hand over to a download",
                None => "The text hands over to downloaded code, which was not seen",
            };
            let host = (!host.contains(UNKNOWN)).then(|| clipped(host, 255).into());
            gaps.push(Gap {
                host,
                line: site.line,
                ..Gap::new(GapKind::UnseenDownload, message)
            });
        }
    }
    // The run and the text each show what is added to a file.
    let mut files = BTreeSet::new();
    let is_new = |(problem, site): &&(Problem, Site)| match &site.basis {
        Basis::Planted { path, .. } if *problem == Problem::Fragment => files.insert(path.clone()),
        _ => true,
    };
    for (problem, site) in facts.unread.iter().filter(is_new).take(MAX_OF_A_KIND) {
        let text = match &site.basis {
            Basis::Downloaded(url) => format!("the script from {}", clipped(url, 160)),
            Basis::Planted { path, .. } => format!("the text left in {}", clipped(path, 160)),
            _ => "the script".to_owned(),
        };
        let message = format!("Part of {text} could not be parsed: {}", problem.cause());
        gaps.push(Gap {
            line: site.line,
            ..Gap::new(GapKind::Unparsed, message)
        });
    }
    let unread = unread_starters(facts, trace);
    if let Some(first) = unread.first() {
        let others = (unread.len() > 1).then(|| format!(" and {} more", unread.len() - 1));
        let (first, others) = (clipped(first, 160), others.unwrap_or_default());
        let message = format!("{first}{others}, which will run unasked, could not be read whole");
        gaps.push(Gap::new(GapKind::Unreadable, message));
    }
    gaps.extend(hardware(facts, trace));
    if let Some(payload) = &facts.payload {
        let message = format!(
            "The script ends in a payload of {}, of which a reviewer gets only the legible text",
            payload.description
        );
        gaps.push(Gap {
            line: Some(payload.line),
            ..Gap::new(GapKind::Unreadable, message)
        });
    }
    if facts.language != Language::Shell && facts.plan.is_none() {
        gaps.push(Gap::new(
            GapKind::Unreached,
            "The script is not shell, so code that did not run was not parsed",
        ));
    } else if !facts.unreached.is_empty() {
        gaps.push(Gap::new(
            GapKind::Unreached,
            "branches that the run did not take were checked from their text alone",
        ));
    }
    if trace.is_some_and(|trace| trace.changes.iter().any(|change| change.stand_in)) {
        gaps.push(Gap::new(
            GapKind::StandIn,
            "the real downloads: stand-ins took their place",
        ));
    }
    gaps
}

/// A plan has what the script chose for a machine with no devices.
fn hardware(facts: &Facts, trace: Option<&Trace>) -> Option<Gap> {
    facts.plan.as_ref()?;
    let names_device = regex!(r"(?m-u)^[^#\n]*\B/(?:sys/|dev/(?:kvm|kfd|dri|nvidia|fuse|net/tun))");
    let mut texts = second_stages(trace).map(|it| it.1).chain([&*facts.text]);
    let asks = facts
        .runs(DEVICE_LISTERS)
        .iter()
        .any(|it| it.site.observed())
        || texts.any(|it| names_device.is_match(it.as_bytes()));
    let message =
        "your hardware: the script may ask, and the jail has no GPU, no other device and no /sys";
    asks.then(|| Gap::new(GapKind::Simulated, message))
}

/// The files that the script leaves to start by themselves, or to be sourced by those that do, and
/// whose text no check has followed.
fn unread_starters<'a>(facts: &'a Facts, trace: Option<&'a Trace>) -> BTreeSet<&'a str> {
    let steps = facts.plan.iter().flat_map(|plan| &plan.steps);
    let starting = steps.filter(|it| it.started_by.is_some() && it.sha256.is_some());
    let mut unread: BTreeSet<&str> = (starting.filter(|it| it.added.is_none()))
        .map(|it| it.path.raw())
        .collect();

    let sourcing = facts.runs(". source").into_iter();
    let by_itself = sourcing.filter(|it| it.site.trigger().is_some_and(|it| it != Trigger::Manual));
    let sourced = BTreeSet::from_iter(by_itself.filter_map(|it| it.paths().next()));
    // The reader does not expand a pattern.
    let is_pattern = |name: &&String| path::is_pattern(name) && !name.contains(UNKNOWN);
    let depth = |path: &str| path.matches('/').count();
    let patterns = sourced.iter().filter(is_pattern).take(MAX_PATTERNS + 1);
    let patterns = Vec::from_iter(patterns.map(|name| (depth(name), path::glob(name))));
    let is_missed = |change: &&Change| {
        let file = change.path.raw();
        let is_cut = (change.added.as_ref()).is_none_or(|text| {
            change.kind == ChangeKind::Created && (text.raw().len() as u64) < change.bytes
        });
        is_cut && sourced.contains(file)
            || patterns.len() > MAX_PATTERNS
            || (patterns.iter()).any(|it| it.0 == depth(file) && it.1.matches(file))
    };
    let changes = trace.iter().flat_map(|trace| &trace.changes);
    let left = changes.filter(|it| it.file_type == FileType::File && it.bytes > 0 && !it.stand_in);
    // Those are read for where they lie.
    let missed = left.filter(is_missed).map(|it| it.path.raw());
    unread.extend(missed.filter(|it| Area::of(it) != Some(Area::Startup)));
    unread
}

/// The URLs of code that the text runs, where the run does not show that download. With each
/// comes whether it is only asked for its version.
pub fn untraced_handovers<'c>(
    facts: &'c Facts,
    trace: Option<&'c Trace>,
) -> impl Iterator<Item = (&'c str, &'c Site, bool)> {
    let was_requested = move |url: &str| {
        let url = Value::from(url);
        let mut requested = (trace.iter().flat_map(|trace| &trace.connections))
            .filter_map(|connection| connection.url.as_ref());
        requested.any(|seen| {
            super::unreached::may_be(&url, seen.raw())
                || seen
                    .raw()
                    .trim_end_matches('/')
                    .ends_with(url.text.trim_end_matches('/'))
        })
    };
    let mut last_run = None;
    facts.effects.iter().filter_map(move |effect| {
        last_run = Run::of(effect).or(last_run.take());
        let Action::Interpret { program, code } = &effect.action else {
            return None;
        };
        let url = code
            .download()
            .filter(|_| code.is_opaque() && effect.site.trigger().is_none())?;
        // Of the programs that other branches would download and run, the run has shown its own.
        let is_script = is_interpreter(program) || program == crate::shell::THIS_SHELL;
        let only_asks = !is_script && last_run.as_ref().is_some_and(Run::only_tells);
        let is_untraced =
            trace.is_none() || (is_script && facts.plan.is_none() && !was_requested(url));
        is_untraced.then_some((url, &effect.site, only_asks))
    })
}
