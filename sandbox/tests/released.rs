//! Uses every public item of release 0.1.0 as an outside program would. If this does not compile,
//! neither does that program: a struct here can gain no field, and an enum no variant.

use std::collections::BTreeMap;

use lgtmit_sandbox::profile::*;
use lgtmit_sandbox::trace::*;
use lgtmit_sandbox::{Description, Error, Follow, Run, Untrusted};

/// The struct can be written as a literal of just these fields, with these types.
macro_rules! literal {
    ($name:ident: $($field:ident: $type:ty),+) => {
        const _: fn($($type),+) -> $name = |$($field),+| $name { $($field),+ };
    };
}

/// A `match` on just these variants is complete.
macro_rules! variants {
    ($name:ident: $($variant:ident $(($($tuple:tt)+))? $({$($named:tt)+})?),+) => {
        const _: fn($name) = |value| match value {
            $($name::$variant $(($($tuple)+))? $({$($named)+})? => {})+
        };
    };
}

literal!(Follow: allowed_hosts: Vec<String>);
literal!(Description: command: Vec<String>, generated: Vec<(String, String)>,
    from_host: Vec<(String, String)>, added: Vec<(String, String)>);
literal!(Error: cause: String, fix: String);
literal!(Trace: outcome: Outcome, execs: Vec<Exec>, files: Vec<FileEvent>, changes: Vec<Change>,
    connections: Vec<Connection>, listeners: Vec<Listener>, downloads: Vec<Download>,
    decoys: Vec<Decoy>, reads: Vec<Read>, refused: Vec<RefusedCall>, sleeps: Vec<Sleep>,
    questions: Vec<Question>, left_running: Vec<Process>, output: Untrusted, gaps: Vec<Gap>,
    started_as_root: bool, landlock_abi: u32, home: String);
variants!(Outcome: Exited { code: _ }, Signaled { signal: _ }, Limit { limit: _ });
variants!(Limit: Time, Processes, Memory, Disk, Inodes, Output, Events, Connections, Body);
literal!(Origin: seq: u64, pid: u32, line: Option<u32>, sudo: bool);
literal!(Decoy: path: String, kind: DecoyKind, read_by: Vec<DecoyRead>, sent_to: Vec<Untrusted>);
variants!(DecoyKind: Key, Login, Settings, History, Variable);
literal!(DecoyRead: program: Untrusted, ordinary: bool, origin: Origin);
literal!(Carried: decoy: String, place: Place, encodings: Vec<String>, ordinary: bool);
variants!(Place: Url, Header, Body, DnsName, Stream);
literal!(FileEvent: path: Untrusted, op: FileOp, result: CallResult, from: Option<Untrusted>,
    mode: Option<u32>, truncated: bool, stand_in: bool, count: u32, origin: Origin);
variants!(FileOp: Create, Write, Delete, Mkdir, Rename, Link, Chmod, Chown);
literal!(Change: path: Untrusted, kind: ChangeKind, file_type: FileType, mode: u32, bytes: u64,
    target: Option<Untrusted>, added: Option<Untrusted>, removed_lines: u32, stand_in: bool);
variants!(ChangeKind: Created, Modified, Deleted);
variants!(FileType: File, Directory, Symlink, Special);
literal!(Read: path: Untrusted, program: Untrusted, result: CallResult, origin: Origin);
literal!(Gap: kind: GapKind, message: Untrusted, host: Option<Untrusted>, line: Option<u32>);
variants!(GapKind: NotTraced, UnseenDownload, FetchedAgain, DownloadFailed, Simulated, Limit,
    Failed, LeftRunning, Encrypted, Unreadable, Unparsed, Unreached, StandIn);
literal!(Connection: host: Untrusted, port: u16, protocol: Protocol, result: CallResult,
    method: Option<Untrusted>, url: Option<Untrusted>, headers: Vec<(Untrusted, Untrusted)>,
    body: Option<Untrusted>, body_bytes: u64, reply: Reply, carries: Vec<Carried>, origin: Origin);
variants!(Protocol: Http, Https, Tls, Tcp, Udp, Dns, Unix);
variants!(Reply: Nothing, StandIn, Real);
literal!(Listener: address: Untrusted, port: u16, protocol: Protocol, listening: bool,
    result: CallResult, origin: Origin);
literal!(Download: url: Untrusted, sha256: String, bytes: u64, script: Option<Untrusted>);
literal!(Exec: path: Untrusted, resolved: Option<Untrusted>, argv: Vec<Untrusted>,
    result: CallResult, parent: u32, cwd: Untrusted, stdin: Stream, stand_in: bool, simulated: bool,
    origin: Origin);
variants!(Stream: Script, Terminal, Pipe, Socket, File, Nothing);
literal!(RefusedCall: call: String, kind: RefusalKind, result: CallResult, origin: Origin);
variants!(RefusalKind: Tampering, Kernel, Unsupported);
literal!(Sleep: millis: u64, origin: Origin);
literal!(Question: prompt: Untrusted, answer: String);
literal!(Process: argv: Vec<Untrusted>, origin: Origin);
literal!(Profile: format: u32, verdict: VerdictPolicy, limits: Limits, downloads: DownloadLimits,
    mounts: Mounts, env: Env, system: System, decoys: Decoys);
literal!(VerdictPolicy: refuse_unseen_code: bool, refuse_failed_run: bool);
literal!(Limits: time_seconds: u64, processes: u64, memory_mib: u64, disk_mib: u64, inodes: u64,
    output_kib: u64, events: u64, connections: u64, body_kib: u64, skipped_sleeps: u64,
    grace_millis: u64);
literal!(DownloadLimits: count: u64, size_mib: u64, time_seconds: u64);
literal!(Mounts: read_only: Vec<String>, copied: Vec<String>, writable: Vec<String>,
    layered: Vec<String>);
literal!(Env: from_host: Vec<String>, set: BTreeMap<String, String>);
literal!(System: folders: Vec<String>, always_simulated: Vec<String>, simulated: Vec<String>,
    watch: Vec<String>, files: BTreeMap<String, String>);
literal!(Decoys: services: BTreeMap<String, Vec<String>>, variables: BTreeMap<String, DecoySpec>,
    files: BTreeMap<String, DecoySpec>);
literal!(DecoySpec: kind: Option<DecoyKind>, programs: Vec<String>, service: Option<String>,
    template: Template);
variants!(Piece: Text(_), User, Uuid, Secret(_, _), BasicAuth, PrivateKey(_), PublicKey(_),
    HostKey);
variants!(Alphabet: Hex, Base32, Base62);
variants!(KeyType: Ed25519, Rsa);

const _: fn() = lgtmit_sandbox::enter_if_jailed;
const _: fn(&Run<'_>) -> Result<lgtmit_sandbox::Trace, Error> = lgtmit_sandbox::trace;
const _: fn(&Run<'_>) -> Result<Description, Error> = lgtmit_sandbox::describe;
const _: fn(&str) -> Option<lgtmit_sandbox::Profile> = Profile::built_in;
const _: fn(&str) -> Result<Profile, ProfileError> = Profile::parse;
const _: fn(&Template) -> &[Piece] = Template::pieces;
const _: fn(&Template) -> bool = Template::is_empty;
const _: fn(Template) -> String = String::from;
const _: fn(String) -> Option<Template> = |text| text.try_into().ok();
const _: fn(&FileEvent) -> bool = FileEvent::alters_content;
const _: fn(i32) -> Outcome = |code| Outcome::Exited { code };
const _: fn(i32) -> Outcome = |signal| Outcome::Signaled { signal };
const _: fn(Limit) -> Outcome = |limit| Outcome::Limit { limit };
const _: fn(String) -> Piece = Piece::Text;
const _: fn(Alphabet, usize) -> Piece = Piece::Secret;
const _: [fn(KeyType) -> Piece; 2] = [Piece::PrivateKey, Piece::PublicKey];
const _: fn(Error) -> Box<dyn std::error::Error + Send + Sync> = Box::from;
const _: fn(ProfileError) -> Box<dyn std::error::Error + Send + Sync> = Box::from;
#[cfg(target_os = "linux")]
const _: fn(std::io::Error) -> Error = Error::from;
#[cfg(all(target_os = "linux", feature = "fuzz"))]
const _: [fn(&[u8]); 2] = [
    lgtmit_sandbox::fuzz::stand_ins,
    lgtmit_sandbox::fuzz::decoys,
];

#[test]
fn a_run_is_a_literal() {
    let run = Run {
        script: b"true",
        argv: vec!["sh".to_owned()],
        sudo: false,
        env: vec![("A".to_owned(), "b".to_owned())],
        profile: &Profile::default(),
        follow: Some(Follow::default()),
    };
    let added = lgtmit_sandbox::describe(&run).map(|description| description.added);
    assert_eq!(added.ok(), lgtmit_sandbox::SUPPORTED.then_some(run.env));
}

#[test]
fn values_read_as_they_did() {
    let text = Untrusted::from_bytes(b"\\xff \xff\n");
    assert_eq!(text.raw(), "\\xff \\xff\n");
    assert_eq!(text.to_string(), r"\xff \xff\n");
    assert_eq!(
        Gap::new(GapKind::Limit, "a").message,
        Untrusted::from("a".to_owned())
    );
    assert!(lgtmit_sandbox::is_hidden('\u{202e}'));
    assert_eq!(lgtmit_sandbox::STAND_IN_MARK, "/.lgtmit/stand-in/");
    assert!(CallResult::ok().is_ok() && CallResult::default().is_ok());
    assert_eq!(CallResult::errno("EPERM").as_str(), "EPERM");
    assert_eq!(CallResult::ok().to_string(), "ok");
    assert_eq!(Limit::Time.to_string(), "time");
    assert_eq!(Trace::default().outcome, Outcome::Exited { code: 0 });
}
