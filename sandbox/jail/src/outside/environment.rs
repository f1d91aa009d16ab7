//! The script's environment. Nothing of the real one gets in unless it is named.

use lgtmit_model::Shape;

use super::account::Account;
use super::layout::Layout;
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

/// The PATH that [`variables`] gives.
pub fn search_path(run: &Run<'_>, shape: &Shape) -> String {
    let policy = &run.profile.env;
    let among = |list: &[(String, String)]| {
        let found = list.iter().rfind(|(name, _)| name == "PATH");
        found.map(|(_, value)| value.clone())
    };
    let is_passed_on = policy.from_host.iter().any(|name| name == "PATH");
    among(&run.env)
        .or_else(|| std::env::var("PATH").ok().filter(|_| is_passed_on))
        .or_else(|| among(&shape.variables))
        .or_else(|| policy.set.get("PATH").cloned())
        .unwrap_or_default()
}

/// The variables in their three groups. No name is in two.
pub fn variables(
    run: &Run<'_>,
    shape: Option<&Shape>,
    account: &Account,
    layout: &Layout,
    furnishings: &Furnishings,
) -> Description {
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
    let mut from_host: Vec<_> = (policy.from_host.iter())
        .filter(|name| !has(&added, name))
        .filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)))
        .collect();
    for (name, value) in shape.iter().flat_map(|shape| &shape.variables) {
        let is_free = name == "PATH" || !has(&generated, name);
        if is_free && !has(&added, name) && !has(&from_host, name) {
            from_host.push((name.clone(), value.clone()));
        }
    }
    generated.retain(|(name, _)| !has(&added, name) && !has(&from_host, name));
    // The simulated programs are in /usr/bin, and must be found before the real ones.
    if let Some(folder) = layout.other_programs() {
        for (_, path) in generated
            .iter_mut()
            .chain(&mut from_host)
            .filter(|it| it.0 == "PATH")
        {
            *path = format!("/usr/bin:{path}:{folder}");
        }
    }
    Description {
        command: Vec::new(),
        generated,
        from_host,
        added,
    }
}
