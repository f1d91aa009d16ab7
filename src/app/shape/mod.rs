//! Decides what the jail is shown of this machine, from what the script brings up.

mod variables;

use std::env;
use std::path::{Path, PathBuf};

use lgtmit_sandbox::trace::{Gap, GapKind};
use lgtmit_sandbox::{Feed, Ran, Shape, Trace, Untrusted};

use self::variables::Exported;
use super::config::Settings;
use crate::facts::observed::home_as_tilde;
use crate::shell::effects::{Area, path};
use crate::shell::{self, Names, Surroundings};
use crate::source::script::{Invocation, Language, Shown};

/// Each costs a look at the machine, and tells the script something.
const MOST_PATHS: usize = 8192;
const MOST_PROGRAMS: usize = 1024;

#[derive(Default)]
pub struct Showing {
    /// For `Options`. None where the profile turns it off.
    pub shape: Option<Shape>,
    /// As [`Names::saved`].
    pub saved: Vec<String>,
    /// Whether it gets the variables that say where programs go, though its text reads none.
    has_places: bool,
    /// The exported variables that the script gets, by value or as dummies.
    variables: Vec<String>,
    gaps: Vec<Gap>,
}

impl Showing {
    pub fn new(script: &[u8], invocation: &Invocation, settings: &Settings) -> Self {
        Self::default().of(script, invocation, settings)
    }

    /// For a run in which downloaded code does much of the work.
    #[cfg(target_os = "linux")]
    pub fn with_downloads(script: &[u8], invocation: &Invocation, settings: &Settings) -> Self {
        let showing = Self {
            has_places: true,
            ..Self::default()
        };
        showing.of(script, invocation, settings)
    }

    fn of(mut self, script: &[u8], invocation: &Invocation, settings: &Settings) -> Self {
        if settings.machine.shape {
            self.shape = Some(self.choose(&shell::decode(script), invocation, settings));
        }
        self
    }

    fn choose(&mut self, text: &str, invocation: &Invocation, settings: &Settings) -> Shape {
        let Exported { variables, gap } =
            Exported::read_by(text, invocation, &settings.profile, self.has_places);
        self.variables = variables.iter().map(|(name, _)| name.clone()).collect();
        self.gaps.extend(gap);

        let folder = working_folder();
        let around = Surroundings {
            folder: (folder.as_ref()).map_or("~".into(), |it| it.to_string_lossy().into_owned()),
            variables: [&variables[..], &invocation.env].concat(),
            arguments: arguments(&invocation.argv),
        };
        let names = match invocation.language {
            Language::Shell => Names::in_shell(text.trim_start_matches('\u{feff}'), &around),
            _ => Names::in_other_language(text, &around),
        };
        if names.paths.len() + names.originals.len() > MOST_PATHS
            || names.programs.len() > MOST_PROGRAMS
        {
            let message = "what this machine has at some paths: the script names too many";
            self.gaps.push(Gap::new(GapKind::Unreadable, message));
        }

        self.saved = names.saved.into_iter().take(MOST_PATHS).collect();
        let mut shape = Shape::default();
        shape.policy = settings.machine.clone();
        shape.crontab = (text.contains("crontab") || names.programs.contains("crontab"))
            && !invocation.sudo
            && crate::facts::has_crontab();
        // Every plain word may be a file in the working folder, so those go next after the guesses.
        let guesses = &names.originals - &names.paths;
        let mut paths = Vec::from_iter(names.paths);
        paths.sort_by_key(|it| path::folder(it) == around.folder);
        paths.extend(guesses);
        // The jail has its own, and `shape.crontab` tells of the user's table.
        paths.retain(|it| !path::is_under(it, lgtmit_sandbox::CRON_TABLES));
        let user = env::var("USER").unwrap_or_default();
        for path in paths.into_iter().take(MOST_PATHS) {
            if let Some(rest) = path.strip_prefix('~').filter(|_| invocation.sudo) {
                shape.paths.push(format!("/root{rest}").into());
            }
            let path = PathBuf::from(path.replace(path::USER, &user));
            // The reader has the working folder as text, which may have lost some of its bytes.
            let below = |it: &Path| Some(it.join(path.strip_prefix(&*it.to_string_lossy()).ok()?));
            let way = folder.iter().flat_map(|it| it.ancestors());
            let exact = way.filter(|it| it.to_str().is_none()).find_map(below);
            shape.paths.push(exact.unwrap_or(path));
        }
        shape.programs = names.programs.into_iter().take(MOST_PROGRAMS).collect();
        shape.reveal.clone_from(&settings.reveal);
        shape.is_credential = Some(is_credential);
        shape.folder = folder;
        shape.variables = variables;
        // sudo has a PATH of its own.
        if settings.machine.users_path && !invocation.sudo {
            let path = variables::search_path().map(|path| ("PATH".to_owned(), path));
            shape.variables.extend(path);
        }
        shape
    }

    /// Tells `invocation` what the run was shown, and the trace what it was not.
    pub fn finish(self, ran: Ran, invocation: &mut Invocation) -> Trace {
        let mut trace = ran.trace;
        trace.gaps.extend(self.gaps);
        let spelled = |path: &PathBuf| {
            let path = match path.strip_prefix("~") {
                Ok(rest) => &Path::new(&trace.home).join(rest),
                Err(_) => path,
            };
            let path = Untrusted::from_path(path.as_os_str().as_encoded_bytes());
            home_as_tilde(path.raw(), &trace.home).into()
        };
        invocation.shown = self.shape.map(|shape| Shown {
            revealed: shape.reveal.iter().map(spelled).collect(),
            variables: self.variables,
            links: ran.links,
        });
        trace
    }
}

/// The script's own: those after the word that stands for it.
fn arguments(argv: &[String]) -> Vec<String> {
    let marks = ["--", "-", "/dev/stdin", Feed::FILE, Feed::PATH, Feed::WORD];
    let mut words = argv.iter().skip_while(|it| !marks.contains(&it.as_str()));
    // After `-c` and its code comes `$0`.
    let has_name = words.next().is_some_and(|mark| mark == Feed::WORD);
    words.skip(has_name.into()).cloned().collect()
}

/// As the shell spells it, which may be through a link.
fn working_folder() -> Option<PathBuf> {
    let real = env::current_dir().ok()?;
    let spelled = env::var_os("PWD").map(PathBuf::from).filter(|spelled| {
        *spelled == real
            || spelled.is_absolute() && spelled.canonicalize().is_ok_and(|it| it == real)
    });
    Some(spelled.unwrap_or(real))
}

fn is_credential(path: &str) -> bool {
    use Area::{History, Key, Login, PasswordHashes, Settings};
    path::file_name(path) == ".env"
        || matches!(
            Area::of(path),
            Some(Key | Login | Settings | History | PasswordHashes)
        )
}
