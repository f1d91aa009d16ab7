//! The exported variables that a script reads, and what it gets for each.

use std::env;
use std::ffi::OsStr;

use lgtmit_sandbox::Profile;
use lgtmit_sandbox::trace::{Gap, GapKind};

use crate::shell::effects::among;
use crate::source::interpreter::is_variable_name;
use crate::source::script::{Invocation, Language};
use crate::source::secret;

/// The jail or the shell sets these, or the user's would keep the jail's programs from working.
const NEVER: &str = "HOME USER LOGNAME PATH PWD OLDPWD SHLVL _ IFS ENV BASH_ENV SHELLOPTS BASHOPTS
    LD_PRELOAD LD_AUDIT PYTHONHOME SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE
    NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO";
/// These say where a program already is. The jail could not run it from there, but may from PATH.
const INSTALLED: &str =
    "JAVA_HOME JDK_HOME JRE_HOME GRAALVM_HOME ANDROID_HOME ANDROID_NDK_HOME CUDA_HOME
    ANT_HOME GRADLE_HOME M2_HOME MAVEN_HOME SCALA_HOME SPARK_HOME HADOOP_HOME ORACLE_HOME";
const SWITCHES: &str = "true false yes no y n on off always never auto";
const CHANNELS: &str = "latest stable beta alpha nightly canary edge lts main master";
const MOST_NAMED: usize = 8;

pub struct Exported {
    pub variables: Vec<(String, String)>,
    /// Names those that did not come in by value.
    pub gap: Option<Gap>,
}

impl Exported {
    pub fn read_by(
        text: &str,
        invocation: &Invocation,
        profile: &Profile,
        has_places: bool,
    ) -> Self {
        let is_taken = |name: &String| {
            among(name, NEVER)
                || profile.env.set.contains_key(name)
                || profile.env.from_host.contains(name)
                || profile.decoys.variables.contains_key(name)
                || invocation.env.iter().any(|(added, _)| added == name)
        };
        // sudo passes none on.
        let all = env::vars_os().filter(|_| !invocation.sudo);
        let mut read: Vec<_> = all
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value)))
            .filter(|(name, _)| is_variable_name(name) && !is_taken(name))
            .filter(|(name, value)| {
                reads(text, name, invocation.language) || has_places && is_place(name, value)
            })
            .collect();
        read.sort();

        let (mut variables, mut withheld) = (Vec::new(), Vec::new());
        for (name, value) in read {
            match value.to_str().filter(|value| is_harmless(&name, value)) {
                Some(value) => variables.push((name, value.to_owned())),
                None => {
                    // The jail has no proxy, and a client would fail on a made-up one.
                    if !name.to_ascii_lowercase().ends_with("_proxy") {
                        variables.push((name.clone(), secret::dummy(&value.to_string_lossy())));
                    }
                    withheld.push(name);
                }
            }
        }
        if withheld.len() > MOST_NAMED {
            let more = format!("and {} more", withheld.len() - MOST_NAMED);
            withheld.splice(MOST_NAMED.., [more]);
        }
        let message = format!(
            "what the script does with your {}: the jail had a dummy (--env NAME passes it on)",
            withheld.join(", ")
        );
        Self {
            variables,
            gap: (!withheld.is_empty()).then(|| Gap::new(GapKind::Unreadable, message)),
        }
    }
}

/// The user's PATH. It must hold the folder of the jail's sudo.
pub fn search_path() -> Option<String> {
    let path = env::var("PATH").ok()?;
    match path
        .split(':')
        .any(|it| among(it, "/usr/bin /usr/bin/ /bin"))
    {
        true => Some(path),
        false => Some(path + ":/usr/bin"),
    }
}

/// Whether it tells programs where the user wants their files, as `CARGO_HOME` does.
fn is_place(name: &str, value: &OsStr) -> bool {
    (name.ends_with("_HOME") && !among(name, INSTALLED) || among(name, "ZDOTDIR GOPATH GOBIN"))
        && (value.to_str()).is_some_and(|it| it.starts_with('/') && is_harmless(name, it))
}

/// By the text and not by its reading, which cannot tell whether an assignment came first.
fn reads(text: &str, name: &str, language: Language) -> bool {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let lines = text.lines().filter(|it| !it.trim_start().starts_with('#'));
    let mut uses = lines.flat_map(|line| {
        let places = line.match_indices(name);
        places.map(move |(at, _)| (&line[..at], &line[at + name.len()..]))
    });
    uses.any(|(before, after)| {
        let follows = |ways: &[&str]| ways.iter().any(|way| before.ends_with(way));
        let is_quoted = follows(&["'", "\""]) && after.starts_with(['\'', '"']);
        !after.starts_with(in_name)
            && (follows(&[
                "$",
                "${",
                "${#",
                "((",
                "(( ",
                "-v ",
                "printenv ",
                "env.",
                "ENV{",
            ]) || is_quoted && (language != Language::Shell || before.contains("env")))
    })
}

/// Whether the value is a path, a version, a number or a switch, and no secret.
fn is_harmless(name: &str, value: &str) -> bool {
    let word = value.to_ascii_lowercase();
    // One base64 key in 64 starts with a slash.
    let is_key = value.contains(['=', '\n'])
        || value.split(['/', ':']).any(secret::is_token)
        || secret::is_token(&value.replace('/', "+")) && is_nowhere(value);
    let is_path = !is_key
        && ["/", "~/", "./", "../"]
            .iter()
            .any(|it| value.starts_with(it));
    let is_word = among(&word, SWITCHES) || among(&word, CHANNELS) || among(value, ". .. ~");
    (secret::is_version(&word) || is_path || is_word) && secret::jailed_value(name, value) == value
}

/// Whether not even the top folder of an absolute path exists.
fn is_nowhere(path: &str) -> bool {
    let top: std::path::PathBuf = std::path::Path::new(path).iter().take(2).collect();
    top.symlink_metadata().is_err()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_versions_numbers_and_switches_come_in_by_value() {
        for value in [
            "/opt/my tools",
            "~/bin",
            "./out",
            "/usr/share:/usr/local/share",
            "/usr/Projects/Tool2024/Build01/out",
            "v1.2.3-rc.1+b7",
            "22",
            "18.x",
            "nightly",
            "TRUE",
            "",
        ] {
            assert!(is_harmless("SETTING", value), "{value}");
        }
        for value in [
            "hunter2",
            "ada@example.com",
            "https://corp.example/x",
            "10.1.2.3",
            "4111111111111111",
            "/x9Qm2/Lk7PzR4tW1vB8/nC5dF0gH3jK6",
            "/run/ghp_0123456789abcdefghij",
            "1.2 and more",
        ] {
            assert!(!is_harmless("SETTING", value), "{value}");
        }
        assert!(!is_harmless("DB_PASSWORD", "123456") && is_harmless("SKIP_KEY_CHECK", "1"));
    }

    #[test]
    fn a_variable_is_read_where_it_is_expanded_or_looked_up() {
        for text in [
            "a $V",
            "${V:-a}",
            "[[ -v V ]]",
            "python3 -c 'os.environ[\"V\"]'",
        ] {
            assert!(reads(text, "V", Language::Shell), "{text}");
        }
        for text in ["$VV ${V_2}", "V=1", "  # $V", "echo V 'V'"] {
            assert!(!reads(text, "V", Language::Shell), "{text}");
        }
        for text in ["get('V')", "process.env.V", "$ENV{V}"] {
            assert!(reads(text, "V", Language::Other), "{text}");
        }
    }
}
