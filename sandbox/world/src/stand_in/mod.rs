//! Replies that let an installer go on without the network.
//!
//! A reply depends only on the request, the script's text and what was served before. No rule
//! names a project or a host.

mod archive;
mod assets;
mod checksum;
mod git;
mod json;
mod layout;
mod program;
mod release;
mod shape;
mod target;
#[cfg(test)]
mod tests;
mod text;
mod usage;
mod variables;
mod wheel;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use hyper::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use hyper::http::request::Parts;
use hyper::{Method, Response, StatusCode};
use lgtmit_model::outline::Outline;
use url::Url;

use self::archive::Format;
use self::checksum::Algorithm;
pub use self::checksum::hex;
use self::git::Repository;
use self::layout::{Layout, Tool};
pub use self::program::{is_program, source_of};
use self::program::{probe, program};
use self::shape::Shape;
pub use self::target::VERSION;
use self::target::{TAG, Target};
use self::text::Text;
use self::usage::Usage;

/// How many downloads a list of checksums looks back on.
const REMEMBERED: usize = 16;

pub struct StandIns {
    script: Vec<u8>,
    outline: Arc<Outline>,
    // Each is read from the script when it is first needed.
    text: OnceCell<Text>,
    usage: OnceCell<Usage>,
    layouts: [OnceCell<Layout>; 3],
    served: VecDeque<Target>,
}

impl StandIns {
    pub fn new(script: &[u8], outline: Arc<Outline>) -> Self {
        Self {
            script: Text::relevant(script).to_vec(),
            outline,
            text: OnceCell::new(),
            usage: OnceCell::new(),
            layouts: Default::default(),
            served: VecDeque::new(),
        }
    }

    pub fn reply(&mut self, head: &Parts, url: &Url, body: &[u8]) -> Response<Vec<u8>> {
        let target = Target::new(url.clone());
        if let Some(reply) = self.git(&target, body) {
            return reply;
        }
        let accept = head
            .headers
            .get(ACCEPT)
            .and_then(|value| value.to_str().ok());
        let shape = self.shape(&target, accept.is_some_and(|types| types.contains("json")));
        if !matches!(head.method, Method::GET | Method::HEAD) && self.usage().of(&target).is_none()
        {
            return typed("application/json", json::receipt(&target));
        }
        let content = self.content(&target, shape);
        match shape {
            Shape::Redirect => redirect(&format!("{}/releases/tag/{TAG}", release::home(&target))),
            Shape::Json => typed("application/json", content),
            Shape::Page | Shape::Feed | Shape::Index => typed("text/html", content),
            Shape::Command | Shape::Version | Shape::Link | Shape::Checksum(_) => {
                typed("text/plain", content)
            }
            Shape::Program | Shape::Archive(_) => {
                self.served.truncate(REMEMBERED - 1);
                self.served.push_front(target);
                typed("application/octet-stream", content)
            }
        }
    }

    fn text(&self) -> &Text {
        self.text
            .get_or_init(|| Text::new(&self.script, Arc::clone(&self.outline)))
    }

    fn usage(&self) -> &Usage {
        self.usage.get_or_init(|| Usage::read(self.text()))
    }

    fn shape(&self, target: &Target, wants_json: bool) -> Shape {
        Shape::of(target, wants_json, self.usage().of(target))
    }

    fn files(&self, tool: Tool, target: &Target) -> BTreeSet<String> {
        let layout = self.layouts[tool as usize].get_or_init(|| Layout::read(self.text(), tool));
        layout.files(self.text(), target)
    }

    fn content(&self, target: &Target, shape: Shape) -> Vec<u8> {
        let text = self.text();
        match shape {
            Shape::Program | Shape::Archive(_) => self.download(target),
            Shape::Checksum(algorithm) => self.checksums(target, algorithm).into_bytes(),
            Shape::Version => format!("{}\n", release::version(text)).into_bytes(),
            Shape::Link => {
                let assets = release::assets(text, target);
                assets
                    .iter()
                    .take(1)
                    .flat_map(|asset| asset.url.as_str().bytes())
                    .collect()
            }
            Shape::Json => json::metadata(text, target, |asset| self.download(asset)),
            Shape::Page => release::page(text, target),
            Shape::Command => probe(target).into_bytes(),
            Shape::Feed => release::feed(target),
            Shape::Index => wheel::index(text, target),
            Shape::Redirect => Vec::new(),
        }
    }

    /// The same for the same URL, so that its checksum can be served before it.
    fn download(&self, target: &Target) -> Vec<u8> {
        let program = program(target);
        if target.file().ends_with(".whl") {
            return wheel::wheel(target).unwrap_or(program);
        }
        let Shape::Archive(format) = self.shape(target, false) else {
            return program;
        };
        let tool = if format == Format::Zip {
            Tool::Unzip
        } else {
            Tool::Tar
        };
        format
            .pack(&self.files(tool, target), &program)
            .unwrap_or(program)
    }

    fn checksums(&self, target: &Target, algorithm: Algorithm) -> String {
        let sum = |file: &Target| algorithm.hex(&self.download(file));
        if let Some(subject) = checksum::subject(target.file()) {
            // The checksum's name may leave out the extension of what it is for.
            let served = self
                .served
                .iter()
                .find(|served| served.file() == subject || served.stem() == subject);
            let file = served.cloned().unwrap_or_else(|| target.sibling(subject));
            return match checksum::wants_name(self.text()) {
                true => format!("{}  {}\n", sum(&file), file.file()),
                false => format!("{}\n", sum(&file)),
            };
        }
        // A list that follows its download must hold no more: `sha256sum -c` reads it all.
        let neighbours = self
            .served
            .iter()
            .filter(|served| target.sibling(served.file()).url.path() == served.url.path());
        let mut files: Vec<Target> = neighbours.cloned().collect();
        if files.is_empty() {
            let project = target.project();
            let names = assets::asset_names(self.text(), &project, &target.version());
            files.extend(
                names
                    .iter()
                    .chain([&project])
                    .map(|name| target.sibling(name)),
            );
            files.extend(self.served.iter().cloned());
        }
        // An archive whose URL does not name it was saved under one of those names.
        let nameless = self.served.front().filter(|served| {
            Format::split(served.file()).is_none()
                && matches!(self.shape(served, false), Shape::Archive(_))
        });
        let sums: BTreeMap<&str, String> = files
            .iter()
            .map(|file| (file.file(), sum(nameless.unwrap_or(file))))
            .collect();
        let folder = checksum::folder_sought(self.text());
        sums.iter()
            .map(|(name, sum)| format!("{sum}  {folder}{name}\n"))
            .collect()
    }

    fn git(&self, target: &Target, request: &[u8]) -> Option<Response<Vec<u8>>> {
        let (path, service) = git_service(&target.url)?;
        let mut url = target.url.clone();
        url.set_path(path);
        let target = Target::new(url);
        let repository = Repository::new(&self.files(Tool::Git, &target), &program(&target));
        Some(match service {
            GitService::Refs => typed(
                "application/x-git-upload-pack-advertisement",
                repository.advertise(self.text()),
            ),
            GitService::Pack => typed(
                "application/x-git-upload-pack-result",
                repository.upload(request).ok()?,
            ),
        })
    }
}

pub enum GitService {
    Refs,
    Pack,
}

/// The repository's path and what is asked of it, if `url` is part of a git fetch.
pub fn git_service(url: &Url) -> Option<(&str, GitService)> {
    let refs = url
        .path()
        .strip_suffix("/info/refs")
        .map(|path| (path, GitService::Refs));
    refs.or(url
        .path()
        .strip_suffix("/git-upload-pack")
        .map(|path| (path, GitService::Pack)))
}

fn typed(content_type: &'static str, body: Vec<u8>) -> Response<Vec<u8>> {
    let mut response = Response::new(body);
    let content_type = hyper::header::HeaderValue::from_static(content_type);
    response.headers_mut().insert(CONTENT_TYPE, content_type);
    response
}

fn redirect(location: &str) -> Response<Vec<u8>> {
    let response = Response::builder()
        .status(StatusCode::FOUND)
        .header(LOCATION, location);
    response.body(Vec::new()).unwrap_or_default()
}
