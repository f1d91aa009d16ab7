//! The release that every project is made to have: its version, its files and its web page.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::assets::asset_names;
use super::program::probe;
use super::target::{TAG, Target, VERSION};
use super::text::Text;

const MOST_PATTERNS: usize = 32;

/// A bare version has its `v` only for a script that looks for one.
pub fn version(text: &Text) -> &'static str {
    if ["^v", "#v}", "\"v.", "\"v["]
        .iter()
        .any(|it| text.mentions(it))
    {
        TAG
    } else {
        VERSION
    }
}

/// The URL below which the project's releases are shown.
pub fn home(target: &Target) -> String {
    let origin = target.url.origin().ascii_serialization();
    match target.path()[..] {
        ["repos", owner, name, ..] => format!("{}/{owner}/{name}", origin.replace("//api.", "//")),
        [owner, name, "releases" | "tags" | "releases.atom", ..] => {
            format!("{origin}/{owner}/{name}")
        }
        _ => format!("{origin}/{}", target.project()),
    }
}

/// The files of the latest release.
pub fn assets(text: &Text, target: &Target) -> Vec<Target> {
    let folder = format!("{}/releases/download/{TAG}", home(target));
    let names = asset_names(text, &target.project(), VERSION).into_iter();
    names
        .filter_map(|name| {
            Url::parse(&format!("{folder}/{name}"))
                .ok()
                .map(Target::new)
        })
        .collect()
}

/// Links to the release and its files, and the version in each setting that the script
/// searches for one.
pub fn page(text: &Text, target: &Target) -> Vec<u8> {
    static SOUGHT: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"(?:\[0-9\]|\\d|\[\[:digit:\]\])(?:\*|\\?\+)?";
        let pattern = format!(
            r"([[:word:]/-]*)\\?\(?{number}(?:(?:\\?\.|\[\.\]){number})+\\?\)?([[:word:]/-]*)"
        );
        Regex::new(&pattern).expect("a valid pattern")
    });
    let mut links = vec![format!("{}/releases/tag/{TAG}", home(target))];
    links.extend(
        assets(text, target)
            .iter()
            .map(|asset| asset.url.path().to_owned()),
    );
    let sought = text
        .lines()
        .flat_map(|line| SOUGHT.captures_iter(line))
        .take(MOST_PATTERNS);
    links.extend(sought.map(|around| format!("{}{VERSION}{}", &around[1], &around[2])));
    let links: String = links
        .iter()
        .map(|link| format!("<a href=\"{link}\">{TAG}</a>\n"))
        .collect();
    let repository = target
        .path()
        .into_iter()
        .take(2)
        .collect::<Vec<_>>()
        .join("/");
    let title = format!("<title>Release {TAG} · {repository}</title>");
    format!("{}\n{title}\n{links}", probe(target)).into_bytes()
}

/// A forge's Atom feed of releases.
pub fn feed(target: &Target) -> Vec<u8> {
    let entry = format!(
        "<id>tag:{},2008:Repository/1/{TAG}</id>\n<link href=\"{}/releases/tag/{TAG}\"/>\n<title>{TAG}</title>",
        target.host(),
        home(target)
    );
    format!(
        "{}\n<feed>\n<entry>\n{entry}\n</entry>\n</feed>\n",
        probe(target)
    )
    .into_bytes()
}
