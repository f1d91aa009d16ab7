//! The profile's `[machine]`. It is a value of its own, since [`Profile`](super::Profile) cannot grow.

use serde::Deserialize;
use toml::{Table, Value};

use super::is_plain;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MachinePolicy {
    pub shape: bool,
    pub users_path: bool,
    pub programs: Vec<String>,
    pub usual: Vec<String>,
    pub kept: Vec<String>,
}

impl MachinePolicy {
    /// What a profile of the user's own puts in the jail, it wants there whatever the machine has.
    pub(super) fn keep_additions(&mut self, default: &Table, own: &Table) {
        let both = |keys: &[&str]| [default, own].map(|table| at(table, keys));
        if let [usual, Some(path)] = both(&["env", "set", "PATH"]) {
            self.users_path &= usual == Some(path);
        }
        if let [Some(usual), Some(Value::Table(files))] = both(&["system", "files"]) {
            let added = files.iter().filter(|it| usual.get(it.0) != Some(it.1));
            self.kept.extend(added.map(|(path, _)| path.clone()));
        }
        if let [Some(Value::Array(usual)), Some(Value::Array(folders))] =
            both(&["system", "folders"])
        {
            let added = folders.iter().filter(|folder| !usual.contains(folder));
            self.kept
                .extend(added.filter_map(Value::as_str).map(str::to_owned));
        }
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let below = |path: &str, top| path.strip_prefix(top).is_some_and(is_plain);
        let mut paths = self.usual.iter().chain(&self.kept);
        (paths.find(|path| !below(path, "/") && !below(path, "~/")))
            .or(self.programs.iter().find(|path| !below(path, "/")))
            .map_or(Ok(()), |path| {
                Err(format!(
                    "{path:?} in [machine] is not a plain absolute path"
                ))
            })
    }
}

fn at<'a>(table: &'a Table, keys: &[&str]) -> Option<&'a Value> {
    let (first, rest) = keys.split_first()?;
    rest.iter()
        .try_fold(table.get(*first)?, |value, key| value.get(key))
}

#[cfg(test)]
mod tests {
    use crate::Profile;

    #[test]
    fn strict_shows_nothing_of_the_machine() {
        let shape = |name| Profile::built_in_whole(name).unwrap().1.shape;
        assert!(shape("default") && !shape("strict"));
    }

    #[test]
    fn what_a_profile_adds_is_kept_and_a_copy_of_the_default_adds_nothing() {
        let own = "env.set.PATH = '/usr/bin'\n[system]\nfolders = ['/var/log', '/srv/a']\n\
                   files.'~/.zshrc' = 'mine'\nfiles.'/etc/environment' = ''";
        let (_, default) = Profile::parse_whole("").unwrap();
        let (_, policy) = Profile::parse_whole(own).unwrap();
        assert_eq!(policy.kept[default.kept.len()..], ["~/.zshrc", "/srv/a"]);
        assert!(default.users_path && !policy.users_path);
        let (_, copy) = Profile::parse_whole(crate::profile::DEFAULT).unwrap();
        assert_eq!(copy, default);
    }

    #[test]
    fn faults_are_named() {
        for (entry, named) in [("shap = false", "shap"), ("programs = ['bin']", "\"bin\"")] {
            let error = Profile::parse(&format!("[machine]\n{entry}")).unwrap_err();
            assert!(error.to_string().contains(named), "{error}");
        }
    }
}
