//! The files that make the jail look like a machine that someone works on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::account::Account;
use super::layout::Layout;
use crate::Profile;
use crate::boundary::Furnishings;
use crate::wire::{BINARY, LINE_HOOK, Seed, TRUST_STORE, USER_ID};

pub const HOST_NAME: &str = "workstation";
/// Where other distributions' clients look for the trust store.
const OTHER_TRUST_STORES: [&str; 4] = [
    "/etc/ssl/cert.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
];

/// Everything to plant, parents before their children.
pub fn seeds(
    profile: &Profile,
    layout: &Layout,
    account: &Account,
    furnishings: &Furnishings,
) -> Vec<(PathBuf, Seed)> {
    let mut seeds = Seeds {
        home: &account.home,
        entries: BTreeMap::new(),
    };
    for folder in &layout.writable {
        seeds
            .entries
            .insert(folder.clone(), Seed::Folder { mode: 0o755 });
    }
    for folder in profile
        .system
        .folders
        .iter()
        .map(String::as_str)
        .chain(["~"])
    {
        seeds.add(folder, Seed::Folder { mode: 0o755 });
    }
    for folder in ["/tmp", "/var/tmp", "/run/lock", "/var/spool/cron/crontabs"] {
        seeds.add(folder, Seed::Folder { mode: 0o1777 });
    }
    seeds.add(
        "/var/run",
        Seed::Link {
            target: "/run".into(),
        },
    );
    for path in &profile.mounts.copied {
        if let Ok(content) = std::fs::read(path) {
            seeds.file(path, content);
        }
    }
    seeds.accounts(account);
    seeds.file(TRUST_STORE, furnishings.authority_pem.as_str());
    for path in OTHER_TRUST_STORES {
        seeds.add(
            path,
            Seed::Link {
                target: TRUST_STORE.into(),
            },
        );
    }
    seeds.file(LINE_HOOK, include_str!("lines.bash"));
    for (path, content) in &profile.system.files {
        seeds.file(path, content.as_str());
        // Root's HOME is lived in too, for what runs through sudo.
        if let Some(name) = path.strip_prefix("~/") {
            seeds.file(&format!("/root/{name}"), content.as_str());
        }
    }
    for decoy in &furnishings.decoy_files {
        seeds.add(
            &decoy.path,
            Seed::File {
                content: decoy.content.clone(),
                mode: 0o600,
                decoy: true,
            },
        );
    }
    seeds.simulated_programs(profile, layout);
    seeds
        .entries
        .into_iter()
        .filter(|(path, _)| layout.is_throwaway(path))
        .collect()
}

struct Seeds<'a> {
    home: &'a Path,
    entries: BTreeMap<PathBuf, Seed>,
}

impl Seeds<'_> {
    fn add(&mut self, path: &str, seed: Seed) {
        let path = match Path::new(path).strip_prefix("~") {
            Ok(rest) => self.home.components().chain(rest.components()).collect(),
            Err(_) => PathBuf::from(path),
        };
        self.entries.insert(path, seed);
    }

    fn file(&mut self, path: &str, content: impl Into<Vec<u8>>) {
        self.add(
            path,
            Seed::File {
                content: content.into(),
                mode: 0o644,
                decoy: false,
            },
        );
    }

    fn accounts(&mut self, account: &Account) {
        let Account { name, id, home } = account;
        let mut passwd = format!("{name}:x:{id}:{id}::{}:/bin/bash\n", home.display());
        let mut group = format!("{name}:x:{id}:\nsudo:x:27:{name}\nadm:x:4:{name}\nusers:x:100:\n");
        if *id == USER_ID {
            passwd.insert_str(0, "root:x:0:0:root:/root:/bin/bash\n");
            group.insert_str(0, "root:x:0:\n");
        }
        self.file(
            "/etc/passwd",
            passwd + "nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin\n",
        );
        self.file("/etc/group", group + "nogroup:x:65534:\n");
        self.file("/etc/hostname", format!("{HOST_NAME}\n"));
        self.file(
            "/etc/hosts",
            format!("127.0.0.1 localhost\n127.0.1.1 {HOST_NAME}\n"),
        );
    }

    /// Each is this binary under another name.
    fn simulated_programs(&mut self, profile: &Profile, layout: &Layout) {
        let on_host = |name: &String| {
            let places = layout.layered.iter().map(|folder| folder.join(name));
            places.filter(|path| path.is_file()).collect::<Vec<_>>()
        };
        let always = profile.system.always_simulated.iter().flat_map(|name| {
            let places = on_host(name);
            if places.is_empty() {
                vec![Path::new("/usr/bin").join(name)]
            } else {
                places
            }
        });
        for path in profile
            .system
            .simulated
            .iter()
            .flat_map(on_host)
            .chain(always)
        {
            self.entries.insert(
                path,
                Seed::Link {
                    target: BINARY.into(),
                },
            );
        }
    }
}
