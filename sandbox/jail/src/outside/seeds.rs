//! The files that make the jail look like a machine that someone works on.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use lgtmit_model::{Shape, placeholder};

use super::account::Account;
use super::layout::Layout;
use super::links::expand;
use super::tree::{Rank, Tree};
use crate::Profile;
use crate::boundary::Furnishings;
use crate::wire::{
    BINARY, CRON_TABLES, HOST_NAME, LINE_HOOK, OWN_FOLDER, REAL_RUN, Seed, StandsFor, TRUST_STORE,
};

/// Where other distributions' clients look for the trust store.
const OTHER_TRUST_STORES: [&str; 4] = [
    "/etc/ssl/cert.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
];

pub struct Furniture<'a> {
    pub profile: &'a Profile,
    pub shape: Option<&'a Shape>,
    pub layout: &'a Layout,
    pub account: &'a Account,
    /// Whether what the run leaves will be applied.
    pub is_real: bool,
}

impl Furniture<'_> {
    /// Returns where each decoy went, with the path by which the world knows it.
    pub fn add_to(&self, tree: &mut Tree<'_>, world: &Furnishings) -> HashMap<PathBuf, String> {
        self.folders(tree);
        self.files(tree);
        self.accounts(tree);
        let authority = file(world.authority_pem.as_str(), StandsFor::Nothing);
        let store = tree.add(TRUST_STORE, authority, Rank::Stays);
        for path in OTHER_TRUST_STORES {
            if store.is_none() || tree.resolve(path) != store {
                tree.add(path, link(TRUST_STORE), Rank::Stays);
            }
        }
        let hook = file(include_str!("lines.bash"), StandsFor::Nothing);
        tree.add(LINE_HOOK, hook, Rank::Stays);
        if self.is_real {
            tree.add(REAL_RUN, file("", StandsFor::Nothing), Rank::Stays);
        }
        self.simulated_programs(tree);

        let mut decoys = HashMap::new();
        for decoy in &world.decoy_files {
            // A script that looks for `~/.cargo` would install into it.
            let place = tree.resolve(&decoy.path).filter(|_| self.is_real);
            if place.as_ref().is_some_and(|it| tree.lacks(it)) {
                continue;
            }
            let mode = match place.and_then(|it| tree.seeds.get(&it)) {
                // Only what can be read can be watched.
                Some(Seed::File { mode, .. }) => mode | 0o400,
                _ => 0o600,
            };
            let seed = Seed::File {
                content: decoy.content.clone(),
                mode,
                decoy: true,
                stands_for: StandsFor::Nothing,
            };
            let place = tree.add(&decoy.path, seed, Rank::Stays);
            decoys.extend(place.map(|place| (place, decoy.path.clone())));
        }

        let home = tree.resolve("~").unwrap_or_default();
        let watched = self.profile.system.watch.iter();
        let watched: Vec<PathBuf> = watched
            .flat_map(|path| [expand(path, &home), expand(path, "/root".as_ref())])
            .collect();
        tree.add_parents(|folder| match folder {
            _ if folder.starts_with(OWN_FOLDER) => 0o755,
            // ssh and gpg refuse a key whose folder is open to others.
            _ if watched.iter().any(|path| folder.starts_with(path)) => 0o700,
            _ if folder.starts_with(&home) => 0o700 | 0o77 & !self.account.umask,
            _ => 0o755,
        });
        for place in decoys.keys().chain([&home]) {
            tree.open_way_to(place);
        }
        decoys
    }

    fn rank(&self, path: &str, if_kept: Rank) -> Rank {
        let mut kept = self.shape.iter().flat_map(|shape| &shape.policy.kept);
        match kept.any(|kept| Path::new(path).starts_with(kept)) {
            true => if_kept,
            false => Rank::Yields,
        }
    }

    fn folders(&self, tree: &mut Tree<'_>) {
        let plain = || Seed::Folder { mode: 0o755 };
        let needed = self.layout.writable.iter().chain(self.layout.programs());
        for folder in needed.chain([&self.account.home]) {
            tree.add(folder, plain(), Rank::Fills);
        }
        for folder in &self.profile.system.folders {
            tree.add(folder, plain(), self.rank(folder, Rank::Fills));
        }
        if self.is_real && self.account.id != 0 {
            tree.add(
                format!("/run/user/{}", self.account.id),
                plain(),
                Rank::Fills,
            );
        }
        for folder in ["/tmp", "/var/tmp", "/run/lock", CRON_TABLES] {
            tree.add(folder, Seed::Folder { mode: 0o1777 }, Rank::Stays);
        }
        tree.add("/var/run", link("/run"), Rank::Fills);
    }

    fn files(&self, tree: &mut Tree<'_>) {
        for path in &self.profile.mounts.copied {
            if let Ok(content) = std::fs::read(path) {
                tree.add(path, file(content, StandsFor::Itself), Rank::Stays);
            }
        }
        for (path, content) in &self.profile.system.files {
            let (seed, rank) = (
                file(content.as_str(), StandsFor::Nothing),
                self.rank(path, Rank::Stays),
            );
            // Root's HOME is lived in too, for what runs through sudo.
            if let Some(name) = path.strip_prefix("~/") {
                tree.add(Path::new("/root").join(name), seed.clone(), rank);
            }
            tree.add(path, seed, rank);
        }
        if self.shape.is_some_and(|shape| shape.crontab) {
            let table = format!("{CRON_TABLES}/{}", self.account.name);
            let seed = file(placeholder::line(&table), StandsFor::Content);
            tree.add(table, seed, Rank::Stays);
        }
    }

    fn accounts(&self, tree: &mut Tree<'_>) {
        let (passwd, group) = self.account.tables(self.shape.is_some());
        let hosts = format!("127.0.0.1 localhost\n127.0.1.1 {HOST_NAME}\n");
        for (path, content) in [
            ("/etc/passwd", passwd),
            ("/etc/group", group),
            ("/etc/hostname", format!("{HOST_NAME}\n")),
            ("/etc/hosts", hosts),
        ] {
            tree.add(path, file(content, StandsFor::Nothing), Rank::Stays);
        }
    }

    /// Each is this binary under another name.
    fn simulated_programs(&self, tree: &mut Tree<'_>) {
        let system = &self.profile.system;
        let on_host = |name: &String| {
            let places = self.layout.layered.iter().map(|folder| folder.join(name));
            let is_elsewhere =
                (self.layout.other_programs()).is_some_and(|it| Path::new(it).join(name).is_file());
            let elsewhere = is_elsewhere.then(|| Path::new("/usr/bin").join(name));
            Vec::from_iter(places.filter(|path| path.is_file()).chain(elsewhere))
        };
        // The user's PATH may lack the folder in which this machine has one.
        let always = (system.always_simulated.iter())
            .flat_map(|name| [on_host(name), vec![Path::new("/usr/bin").join(name)]].concat());
        for path in system.simulated.iter().flat_map(on_host).chain(always) {
            tree.seeds.insert(path, link(BINARY));
        }
        tree.seeds.retain(|path, _| self.layout.is_throwaway(path));
    }
}

fn file(content: impl Into<Vec<u8>>, stands_for: StandsFor) -> Seed {
    Seed::File {
        content: content.into(),
        mode: 0o644,
        decoy: false,
        stands_for,
    }
}

fn link(target: &str) -> Seed {
    Seed::Link {
        target: target.into(),
    }
}
