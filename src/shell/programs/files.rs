//! The files that the text has written so far, and the actions not yet emitted.

use std::collections::HashMap;
use std::mem::{replace, take};
use std::sync::Arc;

use crate::shell::effects::{Action, Area, Send, Source, UNKNOWN, Value, Verb, among, path};

pub struct Files {
    pub cwd: String,
    /// Where a `cd` that may not have run leads. `cwd` is then not known.
    pub likely_cwd: Option<String>,
    contents: HashMap<String, Value>,
    /// Links that the text has made, and their targets.
    links: HashMap<String, String>,
    /// What the script has left on the machine by the time that this text runs.
    pub left: Arc<HashMap<String, String>>,
    actions: Vec<Action>,
    /// How much has been copied since the actions were last taken.
    bytes: usize,
    /// How many names have been made up.
    names: usize,
}

impl Default for Files {
    fn default() -> Self {
        Self {
            cwd: UNKNOWN.to_string(),
            likely_cwd: None,
            contents: HashMap::new(),
            links: HashMap::new(),
            left: Arc::default(),
            actions: Vec::new(),
            bytes: 0,
            names: 0,
        }
    }
}

/// One command may name a large file a thousand times.
const MAX_BYTES_A_COMMAND: usize = 8 << 20;
const MAX_PATH_BYTES: usize = 4096;

impl Files {
    pub fn enter(&mut self, folder: &str) {
        let likely = (self.likely_cwd.as_ref()).map(|cwd| self.resolve_from(cwd, folder));
        self.cwd = self.resolve_surely(folder);
        self.likely_cwd = likely.filter(|likely| *likely != self.cwd);
    }

    /// After a `cd` that may not have run.
    pub fn doubt_folder(&mut self) {
        let cwd = replace(&mut self.cwd, UNKNOWN.to_string());
        self.likely_cwd.get_or_insert(cwd);
    }

    pub fn lose_folder(&mut self) {
        (self.cwd, self.likely_cwd) = (UNKNOWN.to_string(), None);
    }

    /// Where a name leads. A folder that is only likely counts where it makes the file matter.
    pub fn resolve(&self, name: &str) -> String {
        let sure = self.resolve_surely(name);
        let matters = |file: &str| {
            Area::of(file).is_some()
                || path::is_on_path(file)
                || path::is_on_path(path::folder(file))
        };
        let likely = (self.likely_cwd.as_ref()).map(|cwd| self.resolve_from(cwd, name));
        likely
            .filter(|it| matters(it) && !matters(&sure))
            .unwrap_or(sure)
    }

    /// The same, for what would be harmless in another folder, such as `rm -r *`.
    pub fn resolve_surely(&self, name: &str) -> String {
        self.resolve_from(&self.cwd, name)
    }

    /// It goes through links to the folders above the name.
    fn resolve_from(&self, cwd: &str, name: &str) -> String {
        if name.is_empty() || name.len() > MAX_PATH_BYTES {
            return UNKNOWN.to_string();
        }
        let path = path::resolve(cwd, name);
        for (end, _) in path.match_indices('/') {
            if let Some(target) = self.links.get(&path[..end]) {
                return format!("{target}{}", &path[end..]);
            }
        }
        path
    }

    pub fn read(&mut self, path: &str) -> Value {
        let path = self.followed(path);
        if let Some(host) = socket_host(&path) {
            return self.connect(host, &Value::default(), false);
        }
        if path == "/dev/null" {
            return Value::default();
        }
        let area = Area::of(&path);
        if area.is_some() {
            self.act(path.clone(), Verb::Read);
        }
        match self.written(&path) {
            Some(content) if area.is_none_or(|area| area == Area::Personal) => content,
            Some(content) if self.likely_cwd.is_some() && content.download().is_some() => content,
            _ if area.is_some_and(Area::is_private) => Value::from_source(Source::File(path)),
            _ => Value::unknown(),
        }
    }

    /// Reads the file that an argument names, which may be the standard input.
    pub fn input(&mut self, name: &str, stdin: &Value) -> Value {
        match self.resolve(name) {
            path if name == "-" || among(&path, "/dev/stdin /dev/fd/0") => stdin.clone(),
            path => self.read(&path),
        }
    }

    /// Writes the file that an argument names.
    pub fn output(&mut self, name: &str, content: Value, replaces: bool) {
        self.write(&self.resolve(name), content, replaces);
    }

    /// What the text has put at `path`.
    pub fn written(&mut self, path: &str) -> Option<Value> {
        // If the `cd` did not run, the name means a file of the folder before it.
        let unmoved = (self.likely_cwd.as_ref())
            .and_then(|cwd| path.strip_prefix(cwd)?.strip_prefix('/'))
            .map(|name| self.resolve_surely(name))
            .filter(|it| self.contents.contains_key(it) && !self.contents.contains_key(path));
        let path = unmoved.as_deref().unwrap_or(path);
        if !self.contents.contains_key(path) {
            self.contents
                .insert(path.to_owned(), self.left.get(path)?.as_str().into());
        }
        let content = self.contents.get(path)?;
        self.bytes += content.text.len();
        Some(if self.bytes > MAX_BYTES_A_COMMAND {
            Value::derived([content])
        } else {
            content.clone()
        })
    }

    pub fn write(&mut self, path: &str, content: Value, replaces: bool) {
        let path = self.followed(path);
        if let Some(host) = socket_host(&path) {
            let has_body = !content.text.trim().is_empty();
            self.connect(host, &content, has_body);
            return;
        }
        if among(&path, "/dev/null /dev/tty /dev/stdout /dev/stderr") {
            return;
        }
        self.bytes += content.text.len();
        let content = if self.bytes > MAX_BYTES_A_COMMAND {
            Value::derived([&content])
        } else {
            content
        };
        if is_partly_known(&path) {
            let stored = self.contents.entry(path.clone()).or_default();
            if replaces {
                *stored = Value::default();
            }
            stored.push(&content);
        }
        self.actions.push(Action::write(path, content, replaces));
    }

    pub fn link(&mut self, path: &str, target: String) {
        let content = self.written(&target).unwrap_or_else(Value::unknown);
        self.links.remove(path);
        self.write(path, content, true);
        if is_partly_known(path) && target != "/dev/null" {
            self.links.insert(path.to_owned(), target.clone());
        }
        self.act(path.to_owned(), Verb::Link { target });
    }

    pub fn act(&mut self, path: String, verb: Verb) {
        self.actions.push(Action::file(path, verb));
    }

    pub fn send(&mut self, send: Send) {
        self.actions.push(Action::Send(send));
    }

    /// Sends `payload` over a raw connection, and gives what comes back.
    pub fn connect(&mut self, host: &str, payload: &Value, has_body: bool) -> Value {
        self.send(Send::new(&host.into(), payload, has_body));
        Value::from_source(Source::Socket(host.to_owned()))
    }

    pub fn listen(&mut self, address: &str) {
        self.actions.push(Action::Listen {
            address: address.to_owned(),
        });
    }

    /// A name such as `mktemp` gives.
    pub fn temporary(&mut self) -> String {
        self.names += 1;
        format!("/tmp/{UNKNOWN}{}", self.names)
    }

    /// A name for the output of `<(…)`.
    pub fn anonymous(&mut self, content: Value) -> String {
        self.names += 1;
        let name = format!("/dev/fd/{}", 62 + self.names);
        self.contents.insert(name.clone(), content);
        name
    }

    /// The actions since the last call, and how many bytes they copied.
    pub fn take_actions(&mut self) -> (Vec<Action>, usize) {
        (take(&mut self.actions), take(&mut self.bytes))
    }

    fn followed(&self, path: &str) -> String {
        self.links.get(path).map_or(path, String::as_str).to_owned()
    }
}

/// Two paths of which nothing is known need not be the same.
fn is_partly_known(path: &str) -> bool {
    path.chars().any(|c| c != UNKNOWN && c != '/')
}

/// The host of bash's `/dev/tcp/HOST/PORT`.
fn socket_host(path: &str) -> Option<&str> {
    let rest = path
        .strip_prefix("/dev/tcp/")
        .or_else(|| path.strip_prefix("/dev/udp/"))?;
    rest.split('/').next()
}
