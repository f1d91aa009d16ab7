//! What a curl, wget or fetch in the line asks for.

use base64::prelude::{BASE64_STANDARD, Engine};
use lgtmit_sandbox::Untrusted;

use super::{Read, refuse};
use crate::shell::effects::{Command, Source, Value, among, network, path};
use crate::source::fetch::is_url;

/// For each client, the options that change neither the request nor which reply is taken.
const IDLE: [(&str, &str); 3] = [
    (
        "curl",
        "-f --fail --fail-with-body --fail-early -s --silent -S --show-error -L --location -# --progress-bar
        --no-progress-meter -v --verbose -q --disable -g --globoff -N --no-buffer -4 --ipv4 -6 --ipv6 -1 --tlsv1
        --tlsv1.0 --tlsv1.1 --tlsv1.2 --http1.1 --http2 --compressed --ssl-reqd --retry --retry-delay -R
        --retry-max-time --retry-all-errors --retry-connrefused -m --max-time --connect-timeout --max-redirs
        -y --speed-time -Y --speed-limit --limit-rate --create-dirs --remove-on-error --remote-time",
    ),
    (
        "wget",
        "-q --quiet -v --verbose -n --no-verbose --show-progress --progress -S --server-response -4 --inet4-only
        -6 --inet6-only -t --tries -T --timeout --connect-timeout --retry-connrefused --waitretry -c --continue
        -N --timestamping --no-clobber --no-hsts --no-cache --secure-protocol --max-redirect -o --output-file",
    ),
    ("fetch", "-q --quiet -v --verbose -4 -6 -a --retry -T --timeout"),
];
const OWN_CLIENT: &str =
    "to fetch with all of a client's options, write: lgtmit -- curl OPTIONS URL | sh";

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub url: String,
    pub headers: Vec<String>,
    /// `None` for standard output.
    pub file: Option<String>,
}

pub fn is_client(program: &str) -> bool {
    IDLE.iter().any(|(client, _)| *client == program)
}

pub fn read(command: &Command<'_>, notes: &mut Vec<Untrusted>) -> Read<Request> {
    let client = command.program;
    let (mut headers, mut login) = (Vec::<Value>::new(), Vec::new());
    let (mut wants_https, mut scheme) = (None, "http");
    for (name, value) in command.as_spelled() {
        let value = value.cloned().unwrap_or_default();
        let mut header = |start: &str| headers.push(value.retold(format!("{start}{}", value.text)));
        match (client, name) {
            _ if IDLE.iter().any(|row| row.0 == client && among(name, row.1)) => {}
            ("curl", "-o" | "--output" | "-O" | "--remote-name" | "--output-dir" | "--url")
            | ("wget", "-O" | "--output-document" | "-P" | "--directory-prefix")
            | ("fetch", "-o" | "--output") => {}
            ("curl", "-X" | "--request") if value.text == "GET" => {}
            ("curl", "-H") | (_, "--header") if !value.text.starts_with('@') => header(""),
            ("curl", "-A") | ("wget", "-U") | (_, "--user-agent") => header("User-Agent: "),
            ("curl", "-e") | (_, "--referer") => header("Referer: "),
            ("curl", "-b" | "--cookie") if value.text.contains('=') => header("Cookie: "),
            ("curl", "--oauth2-bearer") => header("Authorization: Bearer "),
            ("curl", "-u" | "--user") if value.text.contains(':') => login = vec![value],
            ("wget", "--user" | "--http-user") => login.insert(0, value),
            ("wget", "--password" | "--http-password") => login.push(value),
            // No redirect ever leaves https, so it is enough to start there.
            ("curl", "--proto" | "--proto-redir") if value.text.ends_with("https") => {
                wants_https = wants_https.or((!value.text.contains("http,")).then_some(name));
            }
            ("wget", "--https-only") => wants_https = Some(name),
            ("curl", "--proto-default") if value.text == "https" => scheme = "https",
            ("curl", "-k" | "--insecure") | (_, "--no-check-certificate" | "--no-verify-peer") => {
                notes.push(format!("{name} is not honoured: the certificate is verified").into());
            }
            ("curl", "--tlsv1.3") => notes.push("--tlsv1.3: TLS 1.2 is accepted too".into()),
            _ => {
                let why = "an option that lgtmit's own fetch does not have";
                return refuse(&format!("{client} {name}"), why, OWN_CLIENT);
            }
        }
    }
    if !login.is_empty() {
        let login = Value::join(&login, ":");
        let encoded = BASE64_STANDARD.encode(&login.text);
        headers.push(login.retold(format!("Authorization: Basic {encoded}")));
    }

    let address = address(command)?;
    let url = match address.text.as_str() {
        url if is_url(url) => url.to_owned(),
        url if url.contains("://") => return refuse(url, "which is not http or https", OWN_CLIENT),
        bare => {
            notes.push(format!("the address has no scheme, so {client} takes {scheme}").into());
            format!("{scheme}://{bare}")
        }
    };
    let is_https = url.to_ascii_lowercase().starts_with("https:");
    if let Some(option) = wants_https.filter(|_| !is_https) {
        return refuse(option, "and an address that is not https", "write https://");
    }
    // The request comes before any review, so the line must not choose what it carries.
    let host = url::Url::parse(&url).ok().filter(|_| is_https);
    let host = host.as_ref().and_then(|url| url.host_str());
    let is_its_own = |name: &&str| host.is_some_and(|host| network::token_belongs_to(name, host));
    let in_headers = headers.iter().flat_map(borrowed);
    if let Some(name) = borrowed(address)
        .chain(in_headers.filter(|it| !is_its_own(it)))
        .next()
    {
        return refuse(
            &format!("${name}"),
            "which would send a value of yours to the server",
            "if you mean that, write the value, or give it with --header",
        );
    }
    Ok(Request {
        file: file(command, &url),
        headers: headers.into_iter().map(|header| header.text).collect(),
        url,
    })
}

fn address<'c>(command: &'c Command<'_>) -> Read<&'c Value> {
    let mut addresses = command.operands.iter().chain(command.values("--url"));
    match (addresses.next(), addresses.next()) {
        (None, _) => refuse(command.program, "and no address", "copy the whole line"),
        (Some(first), Some(second)) => refuse(
            &if is_url(&first.text) { second } else { first }.text,
            "a second address",
            "a run reviews one script: take it out",
        ),
        (Some(only), None) if only.text.contains(['{', ' ', '\0']) => {
            refuse(&only.text, "which is not one address", "fill it in")
        }
        (Some(only), None) => Ok(only),
    }
}

/// The user's variables that a value is made from.
fn borrowed(value: &Value) -> impl Iterator<Item = &str> {
    value.sources.iter().filter_map(|source| match source {
        Source::Token(name) => Some(name.as_str()),
        _ => None,
    })
}

fn file(command: &Command<'_>, url: &str) -> Option<String> {
    let folder = command.text("--directory-prefix --output-dir");
    let place = url.split(['?', '#']).next().unwrap_or(url);
    let name = match (command.text("--output --output-document"), command.program) {
        (Some("-" | "/dev/stdout"), _) => return None,
        (Some(file), "wget") => return Some(file.to_owned()),
        (Some(file), _) => file,
        (None, "curl") if !command.has("--remote-name") => return None,
        (None, _) if place.matches('/').count() < 3 || place.ends_with('/') => "index.html",
        (None, _) => path::file_name(place),
    };
    Some(folder.map_or(name.to_owned(), |folder| format!("{folder}/{name}")))
}
