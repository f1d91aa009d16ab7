//! Whose an address is, as far as its text tells.

use lgtmit_sandbox::Untrusted;
use schemars::JsonSchema;
use serde::Serialize;
use url::Url;

use crate::shell::effects::among;

/// The hosts, the start of the path before the owner, and the forge that they serve.
#[rustfmt::skip]
const FORGES: [(&str, &str, &str); 12] = [
    ("github.com www.github.com raw.github.com codeload.github.com raw.githubusercontent.com", "", "github.com"),
    ("api.github.com", "repos/", "github.com"),
    ("ghcr.io", "v2/", "github.com"),
    ("cdn.jsdelivr.net", "gh/", "github.com"),
    ("gist.github.com gist.githubusercontent.com", "", "gist.github.com"),
    ("gitlab.com", "api/v4/projects/", "gitlab.com"),
    ("gitlab.com", "", "gitlab.com"),
    ("codeberg.org", "api/v1/repos/", "codeberg.org"),
    ("codeberg.org", "", "codeberg.org"),
    ("bitbucket.org", "", "bitbucket.org"),
    ("git.sr.ht", "", "git.sr.ht"),
    ("gitee.com", "", "gitee.com"),
];
/// Under these, each name is someone else's.
const SHARED: &str = "github.io gitlab.io pages.dev workers.dev r2.dev netlify.app vercel.app web.app fly.dev deno.dev
    herokuapp.com appspot.com amazonaws.com cloudfront.net googleapis.com windows.net azureedge.net azurewebsites.net
    digitaloceanspaces.com b-cdn.net githubusercontent.com sourceforge.net duckdns.org ngrok.io ngrok.app trycloudflare.com";
/// As in `example.co.uk`.
const SECOND_LEVELS: &str = "ac co com edu gov net org or ne";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Forge {
    pub host: &'static str,
    pub owner: Untrusted,
    pub repository: Untrusted,
}

/// How a download's address stands to the script's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    /// The same domain, or the same owner on a forge.
    Same,
    /// One is a domain, and the other a forge's owner of that name. Anyone can take such a name.
    Namesake,
    Unrelated,
    /// The script did not come from a URL.
    Unknown,
}

impl Forge {
    pub fn of(url: &str) -> Option<Self> {
        // The parser takes `..` out, as the server will.
        let url = Url::parse(url).ok()?;
        let (host, path) = (url.host_str()?.trim_end_matches('.'), url.path().get(1..)?);
        let (path, host) = FORGES.iter().find_map(|(hosts, start, forge)| {
            Some((path.strip_prefix(start)?, *forge)).filter(|_| among(host, hosts))
        })?;
        let path = path.replace("%2F", "/").replace("%2f", "/");
        // GitLab's groups nest, and `/-/` ends their path.
        let nested = path.split_once("/-/").filter(|_| host == "gitlab.com");
        let (owner, repository) = match nested {
            Some((project, _)) => project.split_once('/')?,
            None => (path.split('/').next()?, path.split(['/', '@']).nth(1)?),
        };
        let is_named = !repository.is_empty() && owner.contains(char::is_alphabetic);
        is_named.then(|| Self {
            host,
            owner: owner.into(),
            repository: repository.trim_end_matches(".git").into(),
        })
    }

    pub fn name(&self) -> String {
        format!(
            "{}/{}/{}",
            self.host,
            self.owner.raw(),
            self.repository.raw()
        )
    }
}

#[derive(PartialEq)]
enum Holder {
    /// The forge, and the owner there.
    Account(&'static str, String),
    Domain(String),
    /// A host whose name says nothing of who is behind it.
    Host(String),
}

impl Relation {
    pub fn between(script: &str, download: &str) -> Self {
        let letters = |name: &str| name.replace(['-', '_'], "");
        match (Holder::of(script), Holder::of(download)) {
            (None, _) => Self::Unknown,
            (one, other) if one == other => Self::Same,
            (Some(Holder::Account(_, owner)), Some(Holder::Domain(domain)))
            | (Some(Holder::Domain(domain)), Some(Holder::Account(_, owner))) => {
                let name = domain.split('.').next().unwrap_or_default();
                let spellings = [name, &domain.replace('.', "")].map(letters);
                match spellings.contains(&letters(&owner)) {
                    true => Self::Namesake,
                    false => Self::Unrelated,
                }
            }
            _ => Self::Unrelated,
        }
    }
}

impl Holder {
    fn of(address: &str) -> Option<Self> {
        if let Some(forge) = Forge::of(address) {
            let host = forge.host.trim_start_matches("gist.");
            return Some(Self::Account(host, forge.owner.raw().to_ascii_lowercase()));
        }
        let url = Url::parse(address).ok()?;
        let host = url.host_str()?.trim_end_matches('.');
        let labels = Vec::from_iter(host.split('.'));
        let last = |count: usize| labels[labels.len().saturating_sub(count)..].join(".");
        Some(match labels[..] {
            [owner, "github", "io"] => Self::Account("github.com", owner.to_owned()),
            // A bucket's name may be the first folder of the path.
            ["storage", "googleapis", "com"] | ["s3", .., "amazonaws", "com"] => {
                Self::Host(format!("{host}/{}", url.path_segments()?.next()?))
            }
            _ if url.domain().is_none() || among(&last(2), SHARED) => Self::Host(host.to_owned()),
            [.., second, top] if top.len() == 2 && among(second, SECOND_LEVELS) => {
                Self::Domain(last(3))
            }
            _ => Self::Domain(last(2)),
        })
    }
}
