//! Release metadata, in the shapes of forges and package indexes.

use regex::regex;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::checksum::Algorithm;
use super::program::probe;
use super::release::{assets, home};
use super::target::{TAG, Target, VERSION};
use super::text::Text;

const MOST_KEYS: usize = 64;

/// The fields are in a forge's order, on which scripts that take the first match rely.
#[derive(Serialize)]
struct Release {
    html_url: String,
    tag_name: &'static str,
    name: &'static str,
    draft: bool,
    prerelease: bool,
    assets: Vec<Asset>,
}

#[derive(Serialize)]
struct Asset {
    name: String,
    digest: String,
    browser_download_url: String,
}

/// `content` gives the bytes that a download will have.
pub fn metadata(text: &Text, target: &Target, content: impl Fn(&Target) -> Vec<u8>) -> Vec<u8> {
    let assets = assets(text, target);
    let asset = |asset: &Target| Asset {
        name: asset.file().into(),
        digest: format!("sha256:{}", Algorithm::Sha256.hex(&content(asset))),
        browser_download_url: asset.url.to_string(),
    };
    let release = || Release {
        html_url: format!("{}/releases/tag/{TAG}", home(target)),
        tag_name: TAG,
        name: TAG,
        draft: false,
        prerelease: false,
        assets: assets.iter().map(asset).collect(),
    };
    match target.path()[..] {
        // What a release's web page gives to a client that asks for JSON.
        [owner, name, "releases", _] => {
            let url = format!("/{owner}/{name}/releases/tag/{TAG}");
            let page = json!({"id": 1, "tag_name": TAG, "update_url": url});
            render(&page, target)
        }
        [.., _, _, "releases"] => render(&[release()], target),
        [.., _, _, "releases", _] | [.., "releases", "tags", _] => render(&release(), target),
        [.., "tags"] => render(
            &json!([{"name": TAG, "ref": format!("refs/tags/{TAG}")}]),
            target,
        ),
        _ => {
            let mut index = json!({
                "version": VERSION,
                "dist-tags": {"latest": VERSION},
                "info": {"version": VERSION},
                "releases": {VERSION: []},
            });
            if let Some(download) = assets.first() {
                let digest = Algorithm::Sha256.hex(&content(download));
                add_sought_keys(&mut index, text, download.url.as_str(), &digest);
            }
            render(&index, target)
        }
    }
}

/// An acknowledgement, for whatever is posted.
pub fn receipt(target: &Target) -> Vec<u8> {
    render(&json!({"ok": true}), target)
}

/// Gives a value to each key that the script reads with jq or searches for.
fn add_sought_keys(index: &mut Value, text: &Text, url: &str, digest: &str) {
    let sought = regex!(
        r#"jq [^.|]*((?:\.[[:word:]]+)+)|(?:grep|sed|awk) [^|]*?['"*/]\\?"([[:word:]]+)\\?""#
    );
    let found = text.lines().flat_map(|line| sought.captures_iter(line));
    for found in found.take(MOST_KEYS) {
        let Some(path) = found.get(1).or(found.get(2)) else {
            continue;
        };
        // A search of the text expects one match, at whatever depth.
        if found.get(2).is_some() && keep_once(index, path.as_str()) {
            continue;
        }
        let name = path.as_str().to_ascii_lowercase();
        let is_about = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let value = match () {
            () if is_about(&["sha", "checksum", "digest"]) => digest,
            () if is_about(&["url", "link", "tarball"]) => url,
            () if is_about(&["tag"]) => TAG,
            () if name.ends_with("ver") => super::release::version(text),
            () if is_about(&["version", "latest", "stable", "name"]) => VERSION,
            () => continue,
        };
        let mut keys = path
            .as_str()
            .split('.')
            .filter(|key| !key.is_empty())
            .take(8);
        let place = keys.try_fold(&mut *index, |place, key| {
            Some(
                place
                    .as_object_mut()?
                    .entry(key)
                    .or_insert_with(|| Map::new().into()),
            )
        });
        if let Some(place) = place.filter(|place| place.as_object().is_some_and(Map::is_empty)) {
            *place = value.into();
        }
    }
}

/// Leaves the outermost `key` alone in `value`. Returns whether there was one.
fn keep_once(value: &mut Value, key: &str) -> bool {
    fn prune(value: &mut Value, key: &str, seen: &mut bool) {
        let Some(fields) = value.as_object_mut() else {
            return;
        };
        if *seen {
            fields.remove(key);
        }
        *seen |= fields.contains_key(key);
        fields
            .values_mut()
            .for_each(|inner| prune(inner, key, seen));
    }
    let mut seen = false;
    prune(value, key, &mut seen);
    seen
}

/// Scripts cut JSON up by its white space: an API's is indented, a web page's is not. The
/// first line is a command too, should the script run what it said was data.
fn render(value: &impl Serialize, target: &Target) -> Vec<u8> {
    let is_web_page = matches!(target.path()[..], [_, _, "releases", _]);
    let text = if is_web_page {
        serde_json::to_string(value)
    } else {
        serde_json::to_string_pretty(value)
    };
    let text = text.unwrap_or_default();
    let (opening, rest) = text.split_once('{').unwrap_or_default();
    let opening = opening.trim_end();
    format!("{opening}{{\"_\":\"$({})\",{rest}\n", probe(target)).into_bytes()
}
