//! A repository of one commit, served by git's smart HTTP protocol, version 0.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};

use flate2::read::GzDecoder;
use flate2::write::ZlibEncoder;
use sha1::{Digest, Sha1};

use super::archive::MODIFIED;
use super::checksum::hex;
use super::target::{TAG, is_plain, version_in};
use super::text::Text;

const FLUSH: &str = "0000";
const MOST_REFS: usize = 32;
const LARGEST_REQUEST: u64 = 1 << 20;

type Id = [u8; 20];

/// An object's name, and its number in a pack.
type Kind = (&'static str, u8);
const COMMIT: Kind = ("commit", 1);
const TREE: Kind = ("tree", 2);
const BLOB: Kind = ("blob", 3);

#[derive(Default)]
pub struct Repository {
    objects: BTreeMap<Id, (Kind, Vec<u8>)>,
    commit: Id,
}

impl Repository {
    /// Each of `paths` is an executable that holds `content`.
    pub fn new(paths: &BTreeSet<String>, content: &[u8]) -> Self {
        let mut repository = Self::default();
        let blob = repository.store(BLOB, content.to_vec());
        let tree = hex(&repository.tree(paths.iter().map(String::as_str).collect(), blob));
        let author = format!("Stand-in <stand-in@example.com> {MODIFIED} +0000");
        let commit = format!("tree {tree}\nauthor {author}\ncommitter {author}\n\nStand-in\n");
        repository.commit = repository.store(COMMIT, commit.into_bytes());
        repository
    }

    /// The reply to `GET info/refs`. Every branch and tag that the script names is there.
    pub fn advertise(&self, text: &Text) -> Vec<u8> {
        let commit = hex(&self.commit);
        let head = if text.mentions("master") && !text.mentions("/main") {
            "master"
        } else {
            "main"
        };
        let abilities = format!("multi_ack_detailed shallow filter symref=HEAD:refs/heads/{head}");
        let mut reply = packet("# service=git-upload-pack\n") + FLUSH;
        reply += &packet(&format!("{commit} HEAD\0{abilities}\n"));
        reply.extend(
            refs(text)
                .iter()
                .map(|name| packet(&format!("{commit} {name}\n"))),
        );
        (reply + FLUSH).into_bytes()
    }

    /// The reply to `POST git-upload-pack`.
    pub fn upload(&self, request: &[u8]) -> io::Result<Vec<u8>> {
        let mut unpacked = Vec::new();
        let gzipped = GzDecoder::new(request)
            .take(LARGEST_REQUEST)
            .read_to_end(&mut unpacked);
        let request = String::from_utf8_lossy(if gzipped.is_ok() { &unpacked } else { request });

        let mut reply = Vec::new();
        if request.contains("deepen") {
            // A history of one commit is never cut, so the list of cuts is empty.
            reply.extend(FLUSH.bytes());
        }
        let done = request.ends_with(&packet("done\n"));
        if done || request.contains("have ") {
            reply.extend(packet("NAK\n").bytes());
        }
        if done {
            reply.extend(self.pack()?);
        }
        Ok(reply)
    }

    fn store(&mut self, kind: Kind, content: Vec<u8>) -> Id {
        let header = format!("{} {}\0", kind.0, content.len());
        let id = Sha1::new()
            .chain_update(header)
            .chain_update(&content)
            .finalize()
            .into();
        self.objects.insert(id, (kind, content));
        id
    }

    fn tree(&mut self, paths: Vec<&str>, blob: Id) -> Id {
        // Git sorts a folder as if its name ended in a slash, so these keys do.
        let mut entries = BTreeMap::<&str, Vec<&str>>::new();
        for path in paths {
            let (name, rest) = path.split_at(path.find('/').map_or(path.len(), |slash| slash + 1));
            entries.entry(name).or_default().push(rest);
        }
        let mut tree = Vec::new();
        for (name, below) in entries {
            let (mode, name, id) = match name.strip_suffix('/') {
                Some(folder) => ("40000", folder, self.tree(below, blob)),
                None => ("100755", name, blob),
            };
            tree.extend(format!("{mode} {name}\0").bytes().chain(id));
        }
        self.store(TREE, tree)
    }

    fn pack(&self) -> io::Result<Vec<u8>> {
        let mut pack = b"PACK\0\0\0\x02".to_vec();
        pack.extend((self.objects.len() as u32).to_be_bytes());
        for ((_, kind), content) in self.objects.values() {
            // The kind and four bits of the size, then seven bits a byte.
            let mut byte = kind << 4 | (content.len() & 0xf) as u8;
            let mut size = content.len() >> 4;
            while size > 0 {
                pack.push(byte | 0x80);
                byte = (size & 0x7f) as u8;
                size >>= 7;
            }
            pack.push(byte);
            let mut writer = ZlibEncoder::new(pack, flate2::Compression::fast());
            writer.write_all(content)?;
            pack = writer.finish()?;
        }
        pack.extend(Sha1::digest(&pack));
        Ok(pack)
    }
}

fn packet(line: &str) -> String {
    format!("{:04x}{line}", line.len() + 4)
}

fn refs(text: &Text) -> BTreeSet<String> {
    let is_git = |words: &&Vec<String>| words.iter().any(|word| word == "git");
    let commands = text
        .outline
        .steps
        .iter()
        .map(|command| &command.words)
        .filter(is_git);
    let named = commands.flat_map(|words| {
        let introduces =
            |word: &str| matches!(word, "-b" | "--branch" | "checkout" | "origin" | "tag");
        let following = words.windows(2).filter(move |pair| introduces(&pair[0]));
        let joined = words.iter().filter_map(|word| {
            word.strip_prefix("--branch=")
                .or(word.strip_prefix("origin/"))
        });
        following.map(|pair| pair[1].as_str()).chain(joined)
    });
    let named = named
        .take(MOST_REFS)
        .flat_map(|word| text.variables.expand(word, |_| None));
    let is_valid = |name: &String| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(is_plain)
            && !(name.contains("..") || name.ends_with('.') || name.ends_with("HEAD"))
    };
    let usual = ["main", "master", TAG].map(String::from);
    let names = usual
        .into_iter()
        .chain(named.filter(is_valid))
        .take(MOST_REFS);
    names
        .map(|name| match version_in(&name) {
            Some(_) => format!("refs/tags/{name}"),
            None => format!("refs/heads/{name}"),
        })
        .collect()
}
