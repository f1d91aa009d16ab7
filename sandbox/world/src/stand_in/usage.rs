//! Finds the lines that fetch a URL, and reads from them what the script takes the reply for.

use lgtmit_model::outline::Step;
use wildmatch::WildMatchPattern;

use super::archive::{Compression, Format};
use super::shape::Shape;
use super::target::{Role, Target};
use super::text::Text;
use super::variables::fill;

const MOST_PATTERNS: usize = 1024;

const INTERPRETERS: [&str; 8] = [
    "sh", "bash", "zsh", "dash", "eval", "source", "python", "python3",
];

/// The URLs that a script makes, with `*` for what is not known, and what each is used as.
pub struct Usage(Vec<(String, Shape)>);

impl Usage {
    pub fn read(text: &Text) -> Self {
        let mut uses = Vec::new();
        for (source, line) in text.steps_by_line() {
            let Some(shape) = expected(text, source, line) else {
                continue;
            };
            let words = line.iter().flat_map(|command| command.words.iter().skip(1));
            for word in words.filter(|word| word.contains("://") || word.starts_with('$')) {
                let forms = text.variables.expand(word, |_| None).into_iter();
                let mut urls: Vec<_> = forms.filter(|form| form.starts_with("http")).collect();
                // One variable often holds each URL in turn. If one of them names an archive,
                // the line is about that one.
                if matches!(shape, Shape::Archive(_))
                    && urls.iter().any(|url| Format::split(url).is_some())
                {
                    urls.retain(|url| Format::split(url).is_some());
                }
                uses.extend(
                    urls.into_iter()
                        .take(MOST_PATTERNS - uses.len())
                        .map(|url| (fill(&url, |_| "*".into()), shape)),
                );
            }
        }
        Self(uses)
    }

    /// By the pattern that fits most closely.
    pub fn of(&self, target: &Target) -> Option<Shape> {
        let fitting = self
            .0
            .iter()
            .rev()
            .filter(|(pattern, _)| fits(pattern, target.url.as_str()));
        fitting
            .max_by_key(|(pattern, _)| pattern.len())
            .map(|&(_, shape)| shape)
    }
}

fn expected(text: &Text, source: &str, line: &[Step]) -> Option<Shape> {
    let words = || {
        line.iter()
            .flat_map(|command| command.words.iter().chain(&command.writes))
            .map(String::as_str)
    };
    let runs = |program: &str| {
        line.iter()
            .any(|command| command.words.iter().take(3).any(|word| word == program))
    };
    let assigned = line.iter().flat_map(|command| &command.assigns).last();
    let assigned = assigned.map_or(String::new(), |name| name.to_ascii_lowercase());

    let quotes_key = source.contains("\":") || source.contains("'\"") || source.contains("\\\"");
    let filters = ["grep", "sed", "awk", "cut"].into_iter().any(runs);
    if runs("jq")
        || assigned.contains("json")
        || source.contains("json.load")
        || filters && quotes_key
    {
        Some(Shape::Json)
    } else if ["eval $(", "eval `"]
        .iter()
        .any(|unquoted| source.contains(unquoted))
        || source.trim_start().starts_with("$(")
    {
        Some(Shape::Command)
    } else if INTERPRETERS.into_iter().any(runs) && !filters {
        Some(Shape::Program)
    } else if runs("tar") && source.contains('|') {
        let flag = |letter| {
            words().any(|word| word.len() < 7 && word.contains('x') && word.contains(letter))
        };
        let compression = [
            ('z', Compression::Gzip),
            ('J', Compression::Xz),
            ('j', Compression::Bzip2),
        ];
        let compression = compression.into_iter().find(|&(letter, _)| flag(letter));
        Some(Shape::Archive(Format::Tar(
            compression.map(|(_, compression)| compression),
        )))
    } else if source.contains("url_effective")
        || source.contains("redirect_url")
        || source.contains("ocation:")
    {
        Some(Shape::Redirect)
    } else if runs("grep") && source.contains("[0-9]") && source.contains('|') {
        Some(Shape::Page)
    } else if matches!(Role::of(&assigned), Some(Role::Version | Role::Tag)) {
        Some(Shape::Version)
    } else if ["url", "uri", "link"]
        .iter()
        .any(|ending| assigned.ends_with(ending))
    {
        Some(Shape::Link)
    } else {
        let saved_as = words().filter(|word| !word.contains("://"));
        let mut forms = saved_as.flat_map(|word| text.variables.expand(word, |_| None));
        let is_download =
            words().any(|word| matches!(word, "curl" | "wget") || word.contains("download"));
        is_download.then(|| forms.find_map(|form| Some(Shape::Archive(Format::split(&form)?.1))))?
    }
}

/// Whether `url` is `pattern` with something in the place of each `*`.
pub fn fits(pattern: &str, url: &str) -> bool {
    WildMatchPattern::<'*', '\0'>::new(pattern.trim_end_matches('/'))
        .matches(url.trim_end_matches('/'))
}
