//! What a script does and what was not seen, from its text and its trace.
//!
//! [`Facts`] is made once. The checks judge it, and the reports and the digest are views of it.

mod aliases;
mod attempts;
mod casualties;
mod deeds;
mod files;
mod firewall;
pub mod fold;
pub mod gaps;
mod landing;
mod loss;
mod machine;
mod managers;
mod needs_file;
mod network;
pub mod observed;
mod payload;
pub mod planned;
mod planted;
mod privilege;
pub mod provenance;
pub mod queries;
pub mod query;
mod read;
mod reversible;
mod side_effects;
pub mod stand_in;
mod unreached;
pub mod whose;

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;

use lgtmit_sandbox::trace::{Decoy, Gap, GapKind, Outcome};
use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::casualties::{Casualty, Fate};
use self::deeds::Deeds;
pub use self::deeds::stands_for;
pub use self::files::{Edit, Files, Tree};
pub use self::loss::{Loss, Lost};
pub use self::machine::{Machine, has_crontab};
pub use self::managers::Managed;
pub use self::network::{Host, Network, body, uploaded};
pub use self::payload::Payload;
pub use self::privilege::{Privilege, Root};
pub use self::read::{read_script, second_stages};
pub use self::reversible::Reversible;
pub use self::side_effects::{Mishap, SideEffect};
pub use self::unreached::Unreached;
use crate::shell::effects::{Effect, Site};
use crate::shell::{self, Problem};
use crate::source::script::{Invocation, Language, Script};
pub use needs_file::needs_file;

#[derive(Clone, Debug)]
pub struct Facts {
    /// The script as a shell sees it.
    pub text: String,
    pub language: Language,
    pub payload: Option<Payload>,
    /// What the run did or tried, and then what the text would do, reached or not.
    pub effects: Vec<Effect>,
    /// What the run amounts to. Without a trace, this and the next five are empty.
    pub files: Files,
    pub managed: Managed,
    pub network: Network,
    pub privilege: Privilege,
    pub credentials: Vec<Credential>,
    pub left_running: Vec<Vec<Untrusted>>,
    pub side_effects: Vec<SideEffect>,
    /// What the machine has where the run made its changes.
    pub machine: Machine,
    /// Whether the run itself, and not only its text, handed over to a download.
    pub ran_unseen_code: bool,
    /// Where each download comes from. Empty without a trace.
    pub downloads: Vec<provenance::Provenance>,
    pub unread: Vec<(Problem, Site)>,
    pub stdin_readers: Vec<Site>,
    pub unreached: Vec<Unreached>,
    /// All that was not seen, in the run and in the text.
    pub gaps: Vec<Gap>,
    /// Under `install`: all that will change. There is then no second run.
    pub plan: Option<planned::Planned>,
    /// The indices of the effects that run each program.
    runs: BTreeMap<String, Vec<usize>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Credential {
    pub path: String,
    pub sent_to: Vec<Untrusted>,
}

impl Facts {
    pub fn gather(
        script: &Script,
        invocation: &Invocation,
        reading: shell::Reading,
        trace: Option<&Trace>,
        machine: Machine,
        plan: Option<planned::Planned>,
    ) -> Self {
        let nothing = Trace::default();
        let run = trace.unwrap_or(&nothing);
        let deeds = Deeds::of(run);
        let mut facts = Self {
            text: shell::decode(script.bytes()),
            language: invocation.language,
            payload: (reading.dead_line).and_then(|line| Payload::find(script.bytes(), line)),
            effects: Vec::new(),
            files: Files::of(&deeds, &machine),
            managed: Managed::of(run),
            network: Network::of(run),
            privilege: Privilege::of(run, invocation),
            credentials: run.decoys.iter().filter_map(credential).collect(),
            left_running: run
                .left_running
                .iter()
                .map(|left| left.argv.clone())
                .collect(),
            side_effects: Vec::new(),
            ran_unseen_code: run
                .gaps
                .iter()
                .any(|gap| gap.kind == GapKind::UnseenDownload),
            downloads: Vec::new(),
            unread: Vec::new(),
            stdin_readers: Vec::new(),
            unreached: Vec::new(),
            gaps: [&run.gaps[..], &machine.gaps].concat(),
            machine,
            plan,
            runs: BTreeMap::new(),
        };
        facts.gather_effects(invocation, reading, trace);
        facts.side_effects = side_effects::list(&facts, &deeds, invocation);
        facts.files.drop_made_up_names(|| {
            let urls = (run.connections.iter()).filter_map(|connection| connection.url.as_ref());
            let stages = second_stages(trace).map(|(_, text)| text);
            let given = invocation
                .argv
                .iter()
                .chain(invocation.env.iter().map(|(_, value)| value));
            let texts = urls
                .map(Untrusted::raw)
                .chain(stages)
                .chain(given.map(String::as_str));
            texts.chain([&*facts.text]).collect::<Vec<_>>().join(" ")
        });
        // What was run as a file may yet be piped.
        if !matches!(
            invocation.feed,
            lgtmit_sandbox::Feed::Stdin | lgtmit_sandbox::Feed::File
        ) {
            facts.stdin_readers.clear();
        }
        facts.downloads = provenance::list(&facts, run, script.source().raw());
        if facts.plan.is_none() {
            facts.unreached = unreached::list(&facts, trace);
        }
        facts.gaps.extend(gaps::list(&facts, trace));
        facts.unreached.truncate(unreached::MAX_LISTED);
        facts
    }
}

fn credential(decoy: &Decoy) -> Option<Credential> {
    let misused = !decoy.sent_to.is_empty() || decoy.read_by.iter().any(|read| !read.ordinary);
    misused.then(|| Credential {
        path: decoy.path.clone(),
        sent_to: decoy.sent_to.clone(),
    })
}

/// How a run ended, in words.
pub fn ending(outcome: Outcome) -> String {
    match outcome {
        Outcome::Exited { code } => format!("exited with status {code}"),
        Outcome::Signaled { signal } => format!("ended by signal {signal}"),
        Outcome::Limit { limit } => format!("stopped at the {limit} limit"),
    }
}

/// The first of each value, in order.
pub fn distinct<'a, T: ToOwned + Eq + Hash + ?Sized + 'a>(
    values: impl IntoIterator<Item = &'a T>,
) -> Vec<T::Owned> {
    let mut seen = HashSet::new();
    let firsts = values.into_iter().filter(|value| seen.insert(*value));
    firsts.map(T::to_owned).collect()
}
