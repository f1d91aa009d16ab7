//! Follows each download to its file, and sees which comes first: a check of it, or its use.

use std::collections::HashMap;

use lgtmit_sandbox::Trace;
use lgtmit_sandbox::trace::{Exec, FileEvent, FileOp, Origin, Stream};
use regex::regex;

use super::transport::Clients;
use super::{Check, Provenance};
use crate::facts::observed::with_tilde;
use crate::shell::effects::{among, is_interpreter, path};

const HASHERS: &str = "sha256sum gsha256sum sha512sum sha384sum sha224sum sha1sum shasum sha256 sha512 b2sum b3sum md5sum";
const USERS: &str =
    "tar bsdtar unzip gzip gunzip zcat xz unxz xzcat bzip2 bunzip2 zstd unzstd 7z cpio install
    dpkg apt apt-get rpm dnf yum pip";
/// What a detached signature adds to the name of what it signs.
const SIGNATURES: [&str; 3] = [".asc", ".sig", ".minisig"];

#[derive(Default)]
struct Handling {
    /// The download that each file holds.
    files: HashMap<String, usize>,
    /// The last of the files that are worth a check.
    newest: Option<usize>,
    /// What the last `cat` has printed.
    printed: Option<usize>,
    used: Vec<bool>,
    /// Whether a hash could be compared with anything.
    has_reference: bool,
}

/// `requests` has the index in `all` of each request.
pub fn judge(
    all: &mut [Provenance],
    requests: &[(Origin, usize)],
    clients: &Clients<'_>,
    trace: &Trace,
    text: &str,
) {
    if all.is_empty() {
        return;
    }
    let is_reference = |it: &Provenance| is_proof(it.url.raw()) || is_lookup(it.url.raw());
    let mut handling = Handling {
        used: vec![false; all.len()],
        has_reference: all.iter().any(is_reference) || regex!("[0-9a-fA-F]{32}").is_match(text),
        ..Handling::default()
    };
    let mut saved = saved(requests, clients, trace).into_iter().peekable();
    let is_move = |it: &&FileEvent| it.op == FileOp::Rename && it.result.is_ok();
    let mut moves = trace.files.iter().filter(is_move).peekable();
    let started = || trace.execs.iter().filter(|it| it.result.is_ok());
    let mut cats = started()
        .filter(|it| it.command().program == "cat")
        .peekable();
    for exec in started() {
        while let Some((_, file, index)) = saved.next_if(|it| it.0 < exec.origin.seq) {
            handling.files.insert(file.to_owned(), index);
            handling.newest = Some(index)
                .filter(|_| !is_reference(&all[index]))
                .or(handling.newest);
        }
        while let Some(event) = moves.next_if(|it| it.origin.seq < exec.origin.seq) {
            let from = event
                .from
                .as_ref()
                .and_then(|it| handling.files.remove(it.raw()));
            handling
                .files
                .extend(from.map(|index| (event.path.raw().to_owned(), index)));
        }
        // A pipeline's stages are forked from left to right, but start their programs in any order.
        cats.next_if(|it| it.origin.seq == exec.origin.seq);
        let feeds = |cat: &&&Exec| exec.stdin == Stream::Pipe && cat.origin.pid < exec.origin.pid;
        if let Some(cat) = cats.peek().filter(feeds) {
            handling.see(cat, trace, all);
        }
        handling.see(exec, trace, all);
    }

    let is_signed = |it: &Provenance| it.check == Check::Signature && is_proof(it.url.raw());
    let has_signed_list = all.iter().any(is_signed);
    for (download, is_used) in all.iter_mut().zip(handling.used) {
        let url = download.url.raw();
        download.check = match download.check {
            _ if !is_used && is_proof(url) => Check::NotNeeded,
            Check::None if !is_used && is_lookup(url) => Check::NotNeeded,
            Check::Checksum if has_signed_list => Check::Signature,
            check => check,
        };
    }
}

/// When each request was made, the file that it went to, and its download.
fn saved<'t>(
    requests: &[(Origin, usize)],
    clients: &Clients<'_>,
    trace: &'t Trace,
) -> Vec<(u64, &'t str, usize)> {
    let mut writes: HashMap<u32, Vec<&FileEvent>> = HashMap::new();
    for event in trace.files.iter().filter(|it| it.result.is_ok()) {
        if matches!(event.op, FileOp::Create | FileOp::Write) && !event.path.raw().ends_with("hsts")
        {
            writes.entry(event.origin.pid).or_default().push(event);
        }
    }
    let around = |pid: u32, seq: u64| {
        let all = writes.get(&pid).map_or(&[][..], Vec::as_slice);
        all.split_at(all.partition_point(|it| it.origin.seq < seq))
    };
    let file = |origin: Origin| {
        let (before, after) = around(origin.pid, origin.seq);
        // dash opens the file of `curl > FILE` itself, just before it starts curl.
        let by_shell = || {
            let exec = clients.exec(origin.pid)?;
            let event = around(exec.parent, exec.origin.seq).0.last()?;
            (exec.origin.seq - event.origin.seq <= 2).then_some(event)
        };
        Some(
            after
                .first()
                .or(before.last())
                .or_else(by_shell)?
                .path
                .raw(),
        )
    };
    let saved = requests
        .iter()
        .filter_map(|&(origin, index)| Some((origin.seq, file(origin)?, index)));
    let mut saved = Vec::from_iter(saved);
    saved.sort_unstable();
    saved
}

impl Handling {
    fn see(&mut self, exec: &Exec, trace: &Trace, all: &mut [Provenance]) {
        if self.files.is_empty() {
            return;
        }
        let command = exec.command();
        let resolve = |word: &str| path::resolve(exec.cwd.raw(), &with_tilde(trace, word));
        let held = |word: &str| self.files.get(&resolve(word)).copied();
        let values = command
            .options()
            .filter_map(|(_, value)| Some(value?.raw()));
        let mut named = Vec::from_iter(command.operands().chain(values).filter_map(held));
        let input = match exec.stdin {
            Stream::File => self.newest,
            Stream::Pipe => self.printed,
            _ => None,
        };

        let (program, first) = (command.program, command.operand(0));
        let is_digest = program == "openssl" && (first == "dgst" || first.starts_with("sha"));
        let check = if checks_a_signature(exec) {
            let signed = |word: &str| {
                SIGNATURES
                    .iter()
                    .find_map(|it| held(word.strip_suffix(it)?))
            };
            named.extend(command.operands().filter_map(signed));
            Some(Check::Signature)
        } else if among(program, HASHERS) && command.has("-c --check") {
            // The list's text is not in the trace: it is taken to name what lies here.
            let here = self
                .files
                .iter()
                .filter(|it| path::folder(it.0) == exec.cwd.raw());
            named = here
                .map(|it| *it.1)
                .filter(|&it| !is_proof(all[it].url.raw()))
                .collect();
            named.extend(self.newest.filter(|_| named.is_empty()));
            Some(Check::Checksum)
        } else {
            ((among(program, HASHERS) || is_digest) && self.has_reference)
                .then_some(Check::Checksum)
        };
        let run = held(exec.path.raw());
        let copy = command.operands().last().map(resolve);
        named.extend(
            input.filter(|_| named.is_empty() && command.operands().all(|it| !it.contains('/'))),
        );

        if let Some(check) = check {
            for index in named {
                let new = if self.used[index] {
                    Check::AfterUse
                } else {
                    check
                };
                let old = &mut all[index].check;
                *old = if *old == Check::Unknown {
                    new
                } else {
                    new.max(*old)
                };
            }
        } else if program == "cat" {
            self.printed = named.first().copied();
        } else if let ("cp", Some(&index), Some(copy)) = (program, named.first(), copy) {
            self.files.insert(copy, index);
        } else {
            let uses = among(program, USERS) || is_interpreter(program);
            for index in named.into_iter().filter(|_| uses).chain(run) {
                self.used[index] = true;
            }
        }
    }
}

fn checks_a_signature(exec: &Exec) -> bool {
    let command = exec.command();
    let has = |words: &str| command.words().any(|word| among(word, words));
    match command.program {
        "gpgv" | "sqv" => true,
        "gpg" => command.has("--verify"),
        "minisign" | "signify" => command.has("-V"),
        "openssl" => has("-verify"),
        "cosign" | "ssh-keygen" | "gh" | "slsa-verifier" | "sq" | "rsign" => {
            has("verify verify-blob verify-artifact verify-asset")
        }
        _ => false,
    }
}

/// A checksum, a signature or a key.
fn is_proof(url: &str) -> bool {
    regex!(r"(?i)(checksums?|sha\d*sums?|md5sums?)([._-][^/]*)?$|\.(sha\d*|md5|sum|asc|sig|minisig|pem|pub|key|gpg|sigstore|bundle)$|/(gpg|key)$")
        .is_match(url)
}

fn is_lookup(url: &str) -> bool {
    regex!(r"(?i)://api\.|/api/|/releases(/tag/[^/]*|/v?[\d.]+)?/?$|(latest|stable|version|tags)/?$|\.(json|txt|ya?ml|toml|html)$")
        .is_match(url)
}
