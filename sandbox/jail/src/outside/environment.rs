//! The script's environment. Nothing of the real one gets in unless it is named.

use super::account::Account;
use crate::boundary::Furnishings;
use crate::wire::{LINE_HOOK, TRUST_STORE};
use crate::{Description, Run};

/// Clients that would otherwise bring their own list of authorities.
const TRUST_VARIABLES: [&str; 4] = [
    "SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
];

/// The variables in their three groups. No name is in two.
pub fn variables(run: &Run<'_>, account: &Account, furnishings: &Furnishings) -> Description {
    let policy = &run.profile.env;
    let home = account.home.to_string_lossy();
    let mut generated: Vec<(String, String)> = policy.set.clone().into_iter().collect();
    let mut set = |name: &str, value: &str| {
        generated.retain(|(other, _)| other != name);
        generated.push((name.to_owned(), value.to_owned()));
    };
    let (name, home) = if run.sudo {
        ("root", "/root")
    } else {
        (&*account.name, &*home)
    };
    set("HOME", home);
    set("USER", name);
    set("LOGNAME", name);
    if run.sudo {
        set("SUDO_USER", &account.name);
        set("SUDO_UID", &account.id.to_string());
        set("SUDO_GID", &account.id.to_string());
    }
    for name in TRUST_VARIABLES {
        set(name, TRUST_STORE);
    }
    if run
        .argv
        .first()
        .is_some_and(|program| program.rsplit('/').next() == Some("bash"))
    {
        set("BASH_ENV", LINE_HOOK);
    }
    for (name, value) in &furnishings.decoy_variables {
        set(name, value);
    }

    let added = run.env.clone();
    let has = |list: &[(String, String)], name: &str| list.iter().any(|(other, _)| other == name);
    let from_host: Vec<_> = (policy.from_host.iter())
        .filter(|name| !has(&added, name))
        .filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)))
        .collect();
    generated.retain(|(name, _)| !has(&added, name) && !has(&from_host, name));
    Description {
        command: Vec::new(),
        generated,
        from_host,
        added,
    }
}
