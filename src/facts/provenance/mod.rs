//! Where each download comes from, how it travels, and whether the script checks it.

mod handling;
mod place;
#[cfg(test)]
mod tests;
mod transport;

use std::collections::HashMap;

use lgtmit_sandbox::trace::{Connection, Protocol, Reply};
use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

use self::place::{Forge, Relation};
use self::transport::Clients;
use super::Facts;
use crate::source::secret::without_url_credentials;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Provenance {
    /// As it was first asked for, without its login and query.
    pub url: Untrusted,
    pub host: Untrusted,
    /// The hosts that real redirects led to.
    pub redirected_to: Vec<Untrusted>,
    /// The first repository on its way.
    pub forge: Option<Forge>,
    pub relation: Relation,
    /// Whether any step of its way was not encrypted.
    pub plain_http: bool,
    /// Whether the client was told to accept any certificate.
    pub verification_off: bool,
    pub check: Check,
}

/// What the script was seen to do with a download. Whether it heeds the result is not seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    None,
    /// It checked it only after it had unpacked, copied or run it.
    AfterUse,
    Checksum,
    /// Of the download, or of the list that holds its checksum.
    Signature,
    /// A program such as git, pip or Python fetched it, and may check it by itself.
    Unknown,
    /// It is a checksum, a signature, a key or a lookup of a version.
    NotNeeded,
}

/// The downloads from one repository, or from one host that is no forge.
pub struct Place<'a> {
    pub name: String,
    downloads: Vec<&'a Provenance>,
}

/// `source` is the script's own.
pub fn list(facts: &Facts, trace: &Trace, source: &str) -> Vec<Provenance> {
    let clients = Clients::of(facts, trace);
    let (mut all, mut requests) = (Vec::<Provenance>::new(), Vec::new());
    // Which download begins with each URL, and with which each process last went through it.
    let (mut indices, mut steps) = (HashMap::new(), HashMap::<(u32, String), usize>::new());
    for (connection, url) in trace.connections.iter().filter_map(as_download) {
        let pid = connection.origin.pid;
        let shown = &*plainly(url);
        let from = connection.redirected_from();
        let index = match from.and_then(|it| steps.get(&(pid, plainly(it)))) {
            Some(&index) => {
                let first = &mut all[index];
                if first.host != connection.host && !first.redirected_to.contains(&connection.host)
                {
                    first.redirected_to.push(connection.host.clone());
                }
                first.forge = first.forge.take().or_else(|| Forge::of(shown));
                index
            }
            None => *indices.entry(shown.to_owned()).or_insert_with(|| {
                all.push(Provenance {
                    url: shown.into(),
                    host: connection.host.clone(),
                    redirected_to: Vec::new(),
                    forge: Forge::of(shown),
                    relation: Relation::between(source, shown),
                    plain_http: false,
                    verification_off: false,
                    check: match clients.only_fetches(pid) {
                        true => Check::None,
                        false => Check::Unknown,
                    },
                });
                all.len() - 1
            }),
        };
        let is_plain = connection.protocol == Protocol::Http;
        all[index].plain_http |= is_plain;
        all[index].verification_off |= !is_plain && clients.trusts_anyone(pid);
        steps.insert((pid, shown.to_owned()), index);
        requests.push((connection.origin, index));
    }
    handling::judge(&mut all, &requests, &clients, trace, &facts.text);
    all
}

fn plainly(url: &Untrusted) -> String {
    let shown = without_url_credentials(url.raw());
    shown
        .strip_suffix("/info/refs")
        .unwrap_or(&shown)
        .to_owned()
}

fn as_download(connection: &Connection) -> Option<(&Connection, &Untrusted)> {
    let is_get = connection.method.as_ref()?.raw() == "GET";
    let is_theft = connection.carries.iter().any(|it| !it.ordinary);
    let url = connection.url.as_ref()?;
    (is_get && !is_theft && connection.reply != Reply::Nothing).then_some((connection, url))
}

/// The most doubtful first, so that a cap on their number hides none of those.
pub fn places(all: &[Provenance]) -> Vec<Place<'_>> {
    let (mut places, mut indices) = (Vec::new(), HashMap::new());
    for download in all {
        let name = download.forge.as_ref().map(Forge::name);
        let name = name.unwrap_or_else(|| download.host.raw().to_owned());
        let index = *indices.entry(name.clone()).or_insert_with(|| {
            let downloads = Vec::new();
            places.push(Place { name, downloads });
            places.len() - 1
        });
        places[index].downloads.push(download);
    }
    places.sort_by_cached_key(|it| {
        let is_unchecked = it.any(|it| it.check <= Check::AfterUse);
        (!it.is_exposed(), !is_unchecked, !it.is_unrelated())
    });
    places
}

impl Place<'_> {
    /// Whether anyone on the way could swap a download.
    pub fn is_exposed(&self) -> bool {
        self.any(|it| it.plain_http || it.verification_off)
    }

    fn is_unrelated(&self) -> bool {
        self.any(|it| it.relation == Relation::Unrelated)
    }

    fn any(&self, applies: impl Fn(&Provenance) -> bool) -> bool {
        self.downloads.iter().any(|it| applies(it))
    }

    /// In our own words.
    pub fn remarks(&self) -> Vec<String> {
        let checks = self.downloads.iter().map(|it| it.check);
        let checks = Vec::from_iter(checks.filter(|it| *it < Check::Unknown));
        let in_time = checks.iter().filter(|it| **it > Check::AfterUse).count();
        let check = checks.iter().min().map(|weakest| match weakest {
            Check::Signature => "signature checked".to_owned(),
            Check::Checksum => "checksum checked".to_owned(),
            _ if in_time > 0 => format!("{in_time} of {} files checked", checks.len()),
            Check::AfterUse => "checked only after use".to_owned(),
            _ => "no checksum or signature check".to_owned(),
        });
        let flags = [
            (self.any(|it| it.plain_http), "plain http"),
            (self.any(|it| it.verification_off), "TLS verification off"),
            (self.is_unrelated(), "unrelated to the script's host"),
        ];
        let flags = flags
            .into_iter()
            .filter(|it| it.0)
            .map(|it| it.1.to_owned());
        flags.chain(check).collect()
    }
}
