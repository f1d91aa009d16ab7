//! What `install` changes in a profile.

use super::Profile;
use crate::wire::TRUST_STORE;

/// Their work is files in the jail and verdicts on signatures, and neither may be made up.
const NEVER_SIMULATED: [&str; 8] = ["pip", "pip3", "pipx", "npm", "gem", "gpg", "gpg2", "gpgv"];

/// For clients that heed none of the variables which every run sets, or let these outrank them.
const TRUST_VARIABLES: [&str; 7] = [
    "PIP_CERT",
    "DENO_CERT",
    "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO",
    "AWS_CA_BUNDLE",
    "NIX_SSL_CERT_FILE",
    "HEX_CACERTS_PATH",
];

impl Profile {
    /// This profile for a run whose results are kept. A limit that still has the default's value
    /// is raised to suit a whole toolchain.
    #[must_use]
    pub fn for_install(&self) -> Self {
        let (mut profile, usual) = (self.clone(), Self::default());
        macro_rules! raise {
            ($($table:ident.$key:ident = $value:expr;)*) => {$(
                if profile.$table.$key == usual.$table.$key {
                    profile.$table.$key = $value;
                }
            )*};
        }
        raise! {
            limits.time_seconds = 1800;
            limits.processes = 2048;
            limits.memory_mib = 8192;
            limits.disk_mib = 32_768;
            limits.inodes = 1_000_000;
            limits.events = 2_000_000;
            limits.connections = 10_000;
            limits.grace_millis = 10_000;
            downloads.count = 5000;
            downloads.size_mib = 16_384;
            downloads.time_seconds = 7200;
        }
        let system = &mut profile.system;
        for names in [&mut system.always_simulated, &mut system.simulated] {
            names.retain(|name| !NEVER_SIMULATED.contains(&name.as_str()));
        }
        let trust = TRUST_VARIABLES.map(|name| (name.to_owned(), TRUST_STORE.to_owned()));
        profile.env.set.extend(trust);
        // A script may end in an interactive shell, which would read and extend the decoy.
        (profile.env.set).insert("HISTFILE".to_owned(), "/dev/null".to_owned());
        profile
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_of_the_users_stays_and_no_list_of_theirs_simulates_pip() {
        let own = "limits.inodes = 7\nsystem.simulated = ['pip', 'apt']";
        let profile = Profile::parse(own).unwrap().for_install();
        assert_eq!(profile.limits.inodes, 7);
        assert!(profile.downloads.count > Profile::default().downloads.count);
        assert_eq!(profile.system.simulated, ["apt"]);
        assert!(!profile.system.always_simulated.contains(&"gpg".into()));
    }
}
