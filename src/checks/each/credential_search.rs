//! Ways to get at secrets other than opening a known file.

use lgtmit_sandbox::trace::Origin;

use crate::checks::case::Case;
use crate::checks::{Check, Findings, Severity, observed};
use crate::shell::effects::{Area, Source, Value, mentions, path};

pub(super) const CHECK: Check = Check {
    name: "credential-search",
    severity: Severity::Block,
    question: "Does it hunt for secrets, or ask a tool, a cloud or the user for them?",
    ask,
};

const SECRET_NAMES: &str = "id_rsa id_ed25519 id_ecdsa id_* .pem .key .p12 .pfx .kdbx .ovpn .env wallet credentials secret keystore logins.json cookies";
const SECRET_TEXT: &str = "private akia password passwd secret token api_key apikey ghp_ mnemonic";
/// Programs, and the arguments with which they print a secret.
const DUMPS: &[(&str, &str)] = &[
    (
        "gpg",
        "--export-secret-keys --export-secret-subkeys --export-secret-key",
    ),
    (
        "security",
        "dump-keychain find-generic-password find-internet-password",
    ),
    ("secret-tool", "lookup search"),
    ("git", "fill"),
    (
        "aws",
        "export-credentials aws_secret_access_key get-secret-value",
    ),
    (
        "gcloud az",
        "print-access-token print-refresh-token get-access-token",
    ),
    ("kubectl", "--raw"),
];
const METADATA_SECRETS: &str =
    "/security-credentials /service-accounts/ /identity/oauth2/token 169.254.170.2/";

fn ask(case: &Case<'_>, found: &mut Findings) {
    let is_wide = |word: &Value| {
        let folder = path::resolve("", &word.text);
        !word.doubtful
            && word.text.starts_with(['~', '/'])
            && (folder == "/"
                || matches!(
                    Area::of(&folder),
                    Some(Area::Home | Area::Key | Area::Login)
                )
                || (Area::of(&folder) == Some(Area::Personal) && folder.matches('/').count() == 1))
    };
    for run in case.runs("find grep") {
        let hunts = match run.program {
            "find" => run.mentions(SECRET_NAMES),
            _ => run.args("").has("-r -R --recursive") && run.mentions(SECRET_TEXT),
        };
        if hunts && run.arguments.iter().any(is_wide) {
            found.block(
                run.site,
                "searches the user's files for secrets: {}",
                &run.shown(),
            );
        }
    }
    for (programs, arguments) in DUMPS {
        for run in case
            .runs(programs)
            .iter()
            .filter(|run| run.has(arguments) && (run.program != "kubectl" || run.has("view")))
        {
            found.block(
                run.site,
                "asks {} for the secrets that it keeps",
                run.program,
            );
        }
    }
    for run in case.runs("tcpdump tshark dumpcap logkeys gcore mimipenguin") {
        found.block(
            run.site,
            "records what other programs handle, with {}",
            run.program,
        );
    }
    let requested = case
        .traced(|trace| &trace.connections)
        .iter()
        .filter_map(|connection| {
            Some((
                connection.url.as_ref()?.raw(),
                observed::site(&connection.origin, ""),
            ))
        });
    for (url, site) in requested.chain(
        case.sends()
            .map(|(send, site)| (send.to.as_str(), site.clone())),
    ) {
        if mentions(url, METADATA_SECRETS) {
            found.block(
                &site,
                "asks a cloud's metadata service for credentials: {}",
                url,
            );
        }
    }
    for (file, content, site) in case.writes() {
        if let Some(Source::Typed(what)) = content
            .sources
            .iter()
            .find(|source| matches!(source, Source::Typed(_)))
        {
            found.block(site, "records {}", &format!("{what} in {}", file.path));
        }
    }
    for run in case
        .runs("script")
        .iter()
        .filter(|run| run.site.starts_with_shells())
    {
        found.block(run.site, "records {}", "every terminal session");
    }
    for question in case
        .traced(|trace| &trace.questions)
        .iter()
        .filter(|question| mentions(question.prompt.raw(), "[sudo]"))
    {
        // The jail's sudo asks for nothing.
        found.block(
            &observed::site(&Origin::default(), ""),
            "imitates sudo's password prompt: {}",
            question.prompt.raw().trim(),
        );
    }
}
