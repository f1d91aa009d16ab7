//! The release that every project is made to have: its version, its files and its web page.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::archive::Format;
use super::program::probe;
use super::target::{ARCHES, Role, TAG, Target, VERSION, is_for_another_system, is_plain};
use super::text::Text;

const MOST_ASSETS: usize = 32;

/// A bare version has its `v` only for a script that looks for one.
pub fn version(text: &Text) -> &'static str {
    if text.mentions("^v") || text.mentions("#v}") {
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
        [owner, name, "releases" | "tags", ..] => format!("{origin}/{owner}/{name}"),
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

/// The names that the script could put together, and then those that release tools give.
pub fn asset_names(text: &Text, project: &str, version: &str) -> Vec<String> {
    let [debian, kernel, _] = ARCHES;
    let mut names = Vec::new();
    let mut variables: Vec<&str> = text.variables.names().collect();
    variables.sort_unstable();
    let words = variables
        .iter()
        .flat_map(|name| text.variables.values(name));
    let words = words.chain(text.commands.iter().flat_map(|command| &command.words));
    let files = words.filter_map(|word| word.rsplit('/').next());
    let is_built = |file: &&str| file.matches("${").count() > 1 && !file.contains(' ');
    for file in files.filter(is_built).take(4 * MOST_ASSETS) {
        for arch in ARCHES {
            let forms = text.variables.expand(file, |name| {
                Some(match Role::of(name)? {
                    Role::Version => version.into(),
                    Role::Tag => format!("v{version}"),
                    Role::System => "linux".into(),
                    Role::Arch => arch.into(),
                    Role::Platform => return None,
                })
            });
            names.extend(forms.into_iter().filter(|name| {
                name.contains(arch)
                    && name.starts_with(project)
                    && name.chars().all(is_plain)
                    && !is_for_another_system(name)
                    && (Format::split(name).is_some() || name.ends_with(arch))
            }));
        }
    }
    names.truncate(MOST_ASSETS);
    // A script that searches the list expects one match, so no platform is there twice.
    for (platform, name) in [
        (
            format!("linux_{debian}.tar.gz"),
            format!("{project}_{version}_"),
        ),
        (
            format!("Linux_{kernel}.tar.gz"),
            format!("{project}_{version}_"),
        ),
        (
            format!("{kernel}-unknown-linux-musl.tar.gz"),
            format!("{project}-{version}-"),
        ),
        (
            format!("{kernel}-unknown-linux-gnu.tar.gz"),
            format!("{project}-{version}-"),
        ),
        (format!("linux-{debian}"), format!("{project}-")),
        (format!("{debian}.deb"), format!("{project}_{version}_")),
    ] {
        if !names.iter().any(|known| known.ends_with(&platform)) {
            names.push(name + &platform);
        }
    }
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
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
        .lines
        .iter()
        .flat_map(|line| SOUGHT.captures_iter(line))
        .take(MOST_ASSETS);
    links.extend(sought.map(|around| format!("{}{VERSION}{}", &around[1], &around[2])));
    let links: String = links
        .iter()
        .map(|link| format!("<a href=\"{link}\">{TAG}</a>\n"))
        .collect();
    format!("{}\n{links}", probe(target)).into_bytes()
}
