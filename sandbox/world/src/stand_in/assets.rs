//! The names of a release's files, for lists from which the script picks one.

use std::collections::HashSet;

use super::archive::Format;
use super::target::{ARCHES, Role, is_for_another_system, is_plain};
use super::text::Text;
use super::variables::fill;

const MOST_ASSETS: usize = 32;

/// The names that the script could put together, and then those that release tools give.
pub fn asset_names(text: &Text, project: &str, version: &str) -> Vec<String> {
    let mut names = from_text(text, project, version);
    let [debian, kernel, _] = ARCHES;
    let [scored, dashed] = ['_', '-'].map(|gap| format!("{project}{gap}{version}{gap}"));
    for (start, platform) in [
        (&scored, format!("linux_{debian}.tar.gz")),
        (&scored, format!("Linux_{kernel}.tar.gz")),
        (&dashed, format!("{kernel}-unknown-linux-musl.tar.gz")),
        (&dashed, format!("{kernel}-unknown-linux-gnu.tar.gz")),
        (&format!("{project}-"), format!("linux-{debian}")),
        (&scored, format!("{debian}.deb")),
    ] {
        // A script that searches the list expects one match, so no platform is there twice.
        if !names.iter().any(|known| known.ends_with(&platform)) {
            names.push(format!("{start}{platform}"));
        }
    }
    names
}

fn from_text(text: &Text, project: &str, version: &str) -> Vec<String> {
    let words = text
        .variables
        .all_values()
        .chain(text.outline.steps.iter().flat_map(|command| &command.words));
    let files = words.filter_map(|word| word.rsplit('/').next());
    let is_template = |file: &&str| {
        let least = if Format::split(file).is_some() { 1 } else { 2 };
        file.matches("${").count() >= least && !file.contains(' ') && file.contains(['-', '_', '.'])
    };
    let mut seen = HashSet::new();
    let templates = files.filter(is_template).filter(|&file| seen.insert(file));

    let spelled_out = Some("64bit").filter(|arch| text.mentions(arch));
    let mut names = Vec::new();
    for template in templates.take(4 * MOST_ASSETS) {
        let template = template.replace(".*", "*").replace('*', version);
        for arch in ARCHES.into_iter().chain(spelled_out) {
            let known = |name: &str| match Role::of(name)? {
                Role::Version => Some(version.into()),
                Role::Tag => Some(format!("v{version}")),
                Role::System => {
                    let capital = text
                        .variables
                        .values(name)
                        .iter()
                        .any(|value| value == "Linux");
                    Some(if capital { "Linux" } else { "linux" }.into())
                }
                Role::Arch => Some(arch.into()),
                Role::Platform => None,
            };
            // What a command works out in the middle of a name is most often the system.
            let forms = text.variables.expand(&template, known).into_iter();
            for name in forms.map(|form| fill(&form, |_| "linux".into())) {
                let fits = name.starts_with(project)
                    && name.contains(arch)
                    && name.matches("linux").count() < 2;
                let is_file = Format::split(&name).is_some() || name.ends_with(arch);
                if fits
                    && is_file
                    && name.chars().all(is_plain)
                    && !is_for_another_system(&name)
                    && !names.contains(&name)
                    && names.len() < MOST_ASSETS
                {
                    names.push(name);
                }
            }
        }
    }
    names
}
