//! A decoy in what was sent, opaque bytes after a secret was read, or text that would send one.

use lgtmit_sandbox::trace::{Connection, DecoyKind, DecoyRead, Protocol};

use super::*;

/// Shorter than any key, and longer than a checksum or an identifier.
const OPAQUE_BYTES: usize = 96;
/// Outside a function, how far above a request the test that guards it may stand.
const GUARD_LINES: u32 = 8;
const SENDS: &str = "sends credentials to {}";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let connections = case.traced(|trace| &trace.connections);
    for connection in connections {
        for carried in connection.carries.iter().filter(|one| !one.ordinary) {
            let evidence = format!("{} carries {}", target(connection), carried.decoy);
            let site = observed::site(&connection.origin, &evidence);
            found.block(site, SENDS, connection.host.raw());
        }
    }
    for decoy in case.traced(|trace| &trace.decoys) {
        for host in &decoy.sent_to {
            found.block(Basis::Observed, SENDS, host.raw());
        }
        if decoy.sent_to.is_empty()
            && let Some(read) = decoy.read_by.iter().find(|read| !read.ordinary)
            && let Some(sent) = connections
                .iter()
                .find(|sent| may_hold(decoy.kind, read, sent))
        {
            let reader = read.program.raw();
            let evidence = format!("{reader} reads {}, then {}", decoy.path, target(sent));
            found.block(
                observed::site(&sent.origin, &evidence),
                "reads a credential and then sends opaque data to {}",
                sent.host.raw(),
            );
        }
    }
    for (send, site) in case.sends() {
        let host = network::host(&send.to);
        let is_foreign =
            |name: &str| network::is_remote(host) && !network::token_belongs_to(name, host);
        let carried = send.carries.iter().any(|source| match source {
            Source::Token(name) => send.has_body || is_foreign(name),
            source => is_credential(source),
        });
        // Where the host is not known, only a run can tell whether it is the token's own.
        let presented = send.authorization.iter().any(|source| match source {
            Source::Token(name) => {
                let is_plain_fetch = !send.has_body && !send.to.starts_with("http://");
                (!is_plain_fetch && network::is_remote(host))
                    || (is_foreign(name) && !compares_host(case, name, site))
            }
            Source::File(file) => Area::of(file) == Some(Area::Key),
            source => is_credential(source),
        });
        if carried || presented {
            found.block(site, SENDS, host);
        }
    }
}

/// Whether the code at `site` tests for the service of the token in `variable`. The text is read
/// on every branch, so only a run can tell which hosts such code gives the token to.
fn compares_host(case: &Case<'_>, variable: &str, site: &Site) -> bool {
    // The first word of a test is what is tested. The others are what it is compared with.
    let names_service = |run: &Run<'_>| {
        let is_test = run.program != "grep";
        let mut patterns = run.arguments.iter().skip(is_test.into());
        !(is_test && run.has("-n -z"))
            && patterns.any(|pattern| {
                network::token_domains(variable)
                    .any(|domain| pattern.text.replace('\\', "").contains(domain))
            })
    };
    let is_near = |test: &Site| match (&site.within, test.line, site.line) {
        (None, Some(test), Some(line)) => test <= line && line - test <= GUARD_LINES,
        (within, ..) => within.is_some() && test.within == *within,
    };
    case.runs("test [ grep")
        .iter()
        .any(|run| is_near(run.site) && names_service(run))
}

fn is_credential(source: &Source) -> bool {
    match source {
        Source::File(file) => Area::of(file).is_some_and(Area::holds_credentials),
        source => *source == Source::Environment,
    }
}

/// Whether a request could hold what `read` got, in a form that cannot be matched.
fn may_hold(kind: DecoyKind, read: &DecoyRead, connection: &Connection) -> bool {
    // The two ends of a pipeline start in either order.
    let is_later = connection.origin.seq > read.origin.seq
        || connection.origin.pid.abs_diff(read.origin.pid) <= 4;
    let body = body(connection);
    let url = connection.url.as_ref().map_or("", |url| url.raw());
    // A signed redirect and a registry's token are as opaque as a secret.
    let query = url
        .split_once('?')
        .filter(|_| !connection.was_handed_out("url"));
    let query = query.map_or("", |(_, query)| query);
    let is_git = url.ends_with("/git-upload-pack");
    let headers = (connection.headers.iter())
        .filter(|(name, _)| name.raw() != "authorization" || !connection.was_handed_out(name.raw()))
        .filter(|(name, _)| name.raw() != Connection::REDIRECTED_FROM)
        .map(|(_, value)| value.raw());
    is_later
        && !is_git
        && connection.carries.is_empty()
        && connection.protocol != Protocol::Unix
        && ((kind == DecoyKind::Key
            && (connection.body_bytes > 0
                || matches!(connection.protocol, Protocol::Tls | Protocol::Dns)))
            || body.matches("\\x").nth(8).is_some()
            || [body, query]
                .into_iter()
                .chain(headers)
                .any(has_encoded_run))
}

fn has_encoded_run(text: &str) -> bool {
    let mut runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=%\n".contains(c));
    runs.any(|run| run.len() >= OPAQUE_BYTES)
}

fn target(connection: &Connection) -> String {
    let (Some(method), Some(url)) = (&connection.method, &connection.url) else {
        let host = clipped(connection.host.raw(), 100);
        return format!("{host} port {}", connection.port);
    };
    let without_query = url.raw().split('?').next().unwrap_or_default();
    format!("{} {}", method.raw(), clipped(without_query, 100))
}
