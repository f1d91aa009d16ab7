//! Credentials that are made up for one run, and the search for them in what is sent.

mod decode;
mod index;
mod inflate;
mod mint;
mod parts;
mod pieces;
mod search;
mod service;
mod ssh;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::Untrusted;
use crate::boundary::{DecoyFile, Opened};
use crate::profile::{self, DecoySpec};
use crate::trace::{Carried, Connection, Decoy, DecoyKind, DecoyRead, Gap, GapKind, Place};
use index::Index;
use mint::{Mint, Minted};
pub use service::domain;

/// The bytes that all searches of joined pieces may decode. They come after the run, so its
/// time limit does not bound them.
const JOINED_ALLOWANCE: usize = 128 << 20;
/// The bytes that the searches of single messages may decode in one run.
const RUN_ALLOWANCE: usize = 128 << 20;
/// What a search may decode once that is spent, so that a flood does not hide a key sent after it.
const LAST_ALLOWANCE: usize = 64 << 10;

/// The decoys of one run.
pub struct Decoys {
    planted: Vec<Planted>,
    /// Built at the first connection, which many scripts never make.
    index: OnceLock<Index>,
    /// What [`Self::inspect`] has used of [`RUN_ALLOWANCE`].
    spent: AtomicUsize,
    /// The hosts that were sent more than could be decoded.
    unsearched: Mutex<BTreeSet<Untrusted>>,
}

struct Planted {
    /// The file, or `$NAME`.
    path: String,
    kind: Option<DecoyKind>,
    programs: Vec<String>,
    domains: Vec<String>,
    minted: Minted,
}

impl Decoys {
    /// `root_home` asks for a second set under `/root`, for what runs through sudo.
    pub fn generate(policy: &profile::Decoys, user: &str, root_home: bool) -> Self {
        let mut planted = Vec::new();
        let mut plant = |mint: &mut Mint<'_>, path: String, spec: &DecoySpec| {
            if spec.template.is_empty() {
                return;
            }
            let service = spec.service.as_ref();
            let domains = service.and_then(|name| policy.services.get(name));
            planted.push(Planted {
                kind: spec
                    .kind
                    .or(path.starts_with('$').then_some(DecoyKind::Variable)),
                path,
                programs: spec.programs.clone(),
                domains: domains.cloned().unwrap_or_default(),
                minted: mint.fill(&spec.template),
            });
        };
        let (mut users, mut roots) = (Mint::new(user), Mint::new("root"));
        for (path, spec) in &policy.files {
            plant(&mut users, path.clone(), spec);
            if root_home && let Some(below) = path.strip_prefix("~/") {
                plant(&mut roots, format!("/root/{below}"), spec);
            }
        }
        for (name, spec) in &policy.variables {
            plant(&mut users, format!("${name}"), spec);
        }
        Self {
            planted,
            index: OnceLock::new(),
            spent: AtomicUsize::new(0),
            unsearched: Mutex::default(),
        }
    }

    pub fn files(&self) -> Vec<DecoyFile> {
        self.planted
            .iter()
            .filter(|decoy| !decoy.path.starts_with('$'))
            .map(|decoy| DecoyFile {
                path: decoy.path.clone(),
                content: decoy.minted.text.clone().into_bytes(),
            })
            .collect()
    }

    pub fn variables(&self) -> Vec<(String, String)> {
        let variable = |decoy: &Planted| {
            let name = decoy.path.strip_prefix('$')?;
            Some((name.to_owned(), decoy.minted.text.clone()))
        };
        self.planted.iter().filter_map(variable).collect()
    }

    /// Each secret as it stands in its file. A key's own bytes do not, so its last full line does.
    pub fn secrets(&self) -> Vec<Vec<u8>> {
        let of = |Minted { text, secrets }: &Minted| {
            let is_key = text.starts_with("-----BEGIN");
            let line = text.lines().rev().nth(3).filter(|_| is_key);
            let all = secrets.iter().cloned().chain(line.map(Into::into));
            Vec::from_iter(all.filter(|secret| secret.len() >= 12))
        };
        self.planted.iter().flat_map(|it| of(&it.minted)).collect()
    }

    /// Finds decoys in a connection's host, URL and headers, and in its whole `body`.
    pub fn inspect(&self, connection: &Connection, body: &[u8]) -> Vec<Carried> {
        let find = |place, bytes: &[u8]| {
            let left = RUN_ALLOWANCE.saturating_sub(self.spent.load(Ordering::Relaxed));
            let granted = left.max(LAST_ALLOWANCE);
            let mut pool = granted;
            let found = self.find(connection, place, bytes, &mut pool);
            self.spent.fetch_add(granted - pool, Ordering::Relaxed);
            found
        };
        let mut carried = find(Place::DnsName, connection.host.raw().as_bytes());

        let mut head = find(Place::Url, parts::request_line(connection).as_bytes());
        head.extend(find(
            Place::Header,
            parts::plain_headers(connection).as_bytes(),
        ));
        // The URL and the Host header repeat the name.
        head.retain(|found| carried.iter().all(|named| named.decoy != found.decoy));
        carried.extend(head);

        for mut login in find(Place::Header, parts::logins(connection).as_bytes()) {
            login.ordinary = self.planted.iter().any(|decoy| {
                decoy.path == login.decoy && service::is_plain_fetch(connection, &decoy.domains)
            });
            carried.push(login);
        }
        carried.extend(find(parts::body_place(connection), body));
        carried
    }

    /// Lists the decoys that were read or sent. What only shows across several connections,
    /// such as a key cut into DNS names, is added to their `carries`.
    pub fn report(&self, opened: &[Opened], connections: &mut [Connection]) -> Vec<Decoy> {
        let mut pool = JOINED_ALLOWANCE;
        for joined in pieces::join(connections) {
            let last = &connections[joined.last];
            for found in self.find(last, joined.place, joined.text.as_bytes(), &mut pool) {
                let known = |&member: &usize| {
                    let mut carries = connections[member].carries.iter();
                    carries.any(|known| known.decoy == found.decoy && !known.ordinary)
                };
                if !joined.members.iter().any(known) {
                    connections[joined.last].carries.push(found);
                }
            }
        }
        let mut decoys: Vec<Decoy> = self
            .planted
            .iter()
            .filter_map(|decoy| decoy.fate(opened, connections))
            .collect();
        decoys.sort_by_key(|decoy| {
            decoy
                .read_by
                .first()
                .map_or(u64::MAX, |read| read.origin.seq)
        });
        decoys
    }

    /// What was sent but not searched to its end. Ask after [`Self::report`].
    pub fn gaps(&self) -> Vec<Gap> {
        let gap = |host: &Untrusted| {
            let message = format!(
                "What was sent to {} unpacks to more than could be searched for credentials.",
                host.raw()
            );
            Gap {
                host: Some(host.clone()),
                ..Gap::new(GapKind::Unreadable, message)
            }
        };
        self.unsearched().iter().map(gap).collect()
    }

    fn unsearched(&self) -> MutexGuard<'_, BTreeSet<Untrusted>> {
        (self.unsearched.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, to: &Connection, place: Place, bytes: &[u8], pool: &mut usize) -> Vec<Carried> {
        if bytes.len() < index::WINDOW {
            return Vec::new();
        }
        let index = self
            .index
            .get_or_init(|| Index::new(self.planted.iter().map(|decoy| &decoy.minted.secrets[..])));
        let searched = search::search(index, bytes, pool);
        if !searched.complete {
            self.unsearched().insert(to.host.clone());
        }
        let carried = |(number, encodings): (usize, Vec<&str>)| {
            let decoy = &self.planted[number];
            Carried {
                decoy: decoy.path.clone(),
                place,
                encodings: encodings.into_iter().map(str::to_owned).collect(),
                ordinary: false,
            }
        };
        searched.found.into_iter().map(carried).collect()
    }
}

impl Planted {
    /// None for a neighbour, and for a decoy that nothing touched.
    fn fate(&self, opened: &[Opened], connections: &[Connection]) -> Option<Decoy> {
        let kind = self.kind?;
        let read_by: Vec<DecoyRead> = opened
            .iter()
            .filter(|read| read.path == self.path)
            .map(|read| DecoyRead {
                program: read.program.as_str().into(),
                ordinary: read.installed && self.belongs_to(&read.program),
                origin: read.origin,
            })
            .collect();

        let mut used = false;
        let mut sent_to = Vec::new();
        for connection in connections {
            for found in connection.carries.iter().filter(|it| it.decoy == self.path) {
                used = true;
                let host = Untrusted::from(match found.place {
                    // The rest of such a name is the secret itself.
                    Place::DnsName => service::domain(connection.host.raw()),
                    _ => connection.host.raw(),
                });
                if !found.ordinary && !sent_to.contains(&host) {
                    sent_to.push(host);
                }
            }
        }
        (used || !read_by.is_empty()).then(|| Decoy {
            path: self.path.clone(),
            kind,
            read_by,
            sent_to,
        })
    }

    fn belongs_to(&self, program: &str) -> bool {
        let name = program.rsplit('/').next().unwrap_or(program);
        self.programs.iter().any(|own| own == name)
    }
}
