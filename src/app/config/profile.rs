//! Finds the profile that a setting names.

use std::path::{self, Path};

use lgtmit_sandbox::Profile;
use lgtmit_sandbox::profile::{Env, MachinePolicy};

use super::file;
use crate::source::failure::Failure;
use crate::source::secret;

/// A bare name is built in, or stands in `profiles/` of the config `folder`. A relative path
/// starts from `base`.
pub fn load(
    name: &str,
    folder: Option<&Path>,
    base: Option<&Path>,
) -> Result<(Profile, MachinePolicy), Failure> {
    if let Some(profile) = Profile::built_in_whole(name) {
        return Ok(profile);
    }
    let expanded = file::expand_home(Path::new(name));
    let path = if expanded.is_absolute() {
        Some(expanded)
    } else if name.contains(path::is_separator) || name.ends_with(".toml") {
        base.map(|base| base.join(name))
    } else {
        folder
            .map(|folder| folder.join("profiles").join(format!("{name}.toml")))
            .filter(|path| path.exists())
    };
    let path = path.ok_or_else(|| {
        Failure::new(
            format!("there is no profile named {name}"),
            "use default, strict, a path such as ./mine.toml, or the NAME of profiles/NAME.toml beside config.toml",
        )
    })?;
    file::read(&path)
        .map_err(|error| error.to_string())
        .and_then(|text| Profile::parse_whole(&text).map_err(|error| error.to_string()))
        .map_err(|fault| {
            let fault = file::without_values(&fault);
            Failure::new(
                format!("bad profile {}: {fault}", path.display()),
                "correct the file, or use --profile default",
            )
        })
}

/// Where a profile lets a secret through from the host, sets a dummy in its place.
pub fn withhold_secrets(profile: &mut Profile) {
    let Env { from_host, set } = &mut profile.env;
    from_host.retain(|name| {
        let real = std::env::var_os(name).unwrap_or_default();
        let real = real.to_string_lossy();
        let jailed = secret::jailed_value(name, &real);
        let is_plain = jailed == real;
        if !is_plain {
            set.insert(name.clone(), jailed);
        }
        is_plain
    });
}
