//! curl and git against a sinkhole with real downloads, with no jail in between.

mod git;
mod replies;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use tempfile::TempDir;

use crate::decoy::Decoys;
use crate::sinkhole::{Captured, Sinkhole};
use crate::trace::{GapKind, Origin};
use crate::{Options, Profile, Real, Run};

#[derive(Clone, Debug)]
struct Asked {
    /// Which connection it came on.
    connection: usize,
    head: String,
    body: Vec<u8>,
}

impl Asked {
    fn target(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    fn header(&self, name: &str) -> Option<&str> {
        let mut pairs = self.head.lines().filter_map(|line| line.split_once(": "));
        Some(pairs.find(|pair| pair.0.eq_ignore_ascii_case(name))?.1)
    }

    fn read(connection: usize, stream: &mut impl BufRead) -> Option<Self> {
        let lines = stream.lines().map_while(Result::ok);
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
        let mut asked = Self {
            connection,
            head,
            body: Vec::new(),
        };
        let length = asked.header("content-length").unwrap_or("0");
        let mut body = stream.take(length.parse().unwrap());
        body.read_to_end(&mut asked.body).ok()?;
        (!asked.head.is_empty()).then_some(asked)
    }
}

/// A server, and a handle for runs that may reach it.
struct Site {
    address: SocketAddr,
    asked: Arc<Mutex<Vec<Asked>>>,
    real: Real,
    profile: &'static str,
    folder: TempDir,
}

struct Ran {
    output: String,
    captured: Captured,
}

impl Site {
    /// `answer` also gets the count of requests so far.
    fn new(answer: impl Fn(&Asked, usize, &mut TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let folder = TempDir::new().unwrap();
        let site = Self {
            address: listener.local_addr().unwrap(),
            asked: Arc::default(),
            real: Real::new(folder.path(), vec!["127.0.0.1".into()]),
            profile: "",
            folder,
        };
        let shared = Arc::new((answer, site.asked.clone()));
        thread::spawn(move || {
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let shared = shared.clone();
                let mut reader = BufReader::new(stream.try_clone().unwrap());
                thread::spawn(move || {
                    while let Some(asked) = Asked::read(number, &mut reader) {
                        let mut log = shared.1.lock().unwrap();
                        log.push(asked.clone());
                        let count = log.len();
                        drop(log);
                        shared.0(&asked, count, &mut stream);
                    }
                });
            }
        });
        site
    }

    fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }

    /// Runs `script` in an empty folder. `$U` leads to the sinkhole, as the site's URL would.
    fn run(&self, script: &str) -> Ran {
        let profile = Profile::parse(self.profile).unwrap().for_install();
        let decoys = Arc::new(Decoys::generate(&profile.decoys, "user", false));
        let run = Run {
            script: b"",
            argv: Vec::new(),
            sudo: false,
            env: Vec::new(),
            profile: &profile,
            follow: None,
        };
        let mut options = Options::default();
        options.real = Some(self.real.clone());
        let mut sinkhole = Sinkhole::new(&run, &options, decoys.clone()).unwrap();
        let door = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, ended) = (door.local_addr().unwrap(), AtomicBool::new(false));
        let home = TempDir::new().unwrap();
        let mut shell = Command::new("bash");
        shell.args(["-c", script]).current_dir(&home).env_clear();
        shell.envs(decoys.variables()).env("HOME", home.path());
        shell.env("PATH", std::env::var_os("PATH").unwrap());
        let output = thread::scope(|scope| {
            scope.spawn(|| {
                let streams = door.incoming().flatten();
                for stream in streams.take_while(|_| !ended.load(Ordering::SeqCst)) {
                    sinkhole.tcp(stream, self.address, Origin::default());
                }
            });
            let output = shell.env("U", format!("http://{address}")).output();
            ended.store(true, Ordering::SeqCst);
            TcpStream::connect(address).unwrap();
            output.unwrap()
        });
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        Ran {
            output: String::from_utf8(output.stdout).unwrap(),
            captured: sinkhole.finish(),
        }
    }
}

impl Ran {
    fn gaps(&self, kind: GapKind) -> String {
        let gaps = self.captured.gaps.iter().filter(|gap| gap.kind == kind);
        Vec::from_iter(gaps.map(|gap| gap.message.raw())).join("\n")
    }

    #[track_caller]
    fn assert_failed(&self, cause: &str) {
        let causes = self.gaps(GapKind::DownloadFailed);
        assert!(causes.contains(cause), "{causes:?}");
    }
}

/// `status` may go on with further headers.
fn send(stream: &mut TcpStream, status: &str, body: impl AsRef<[u8]>) {
    let body = body.as_ref();
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
}
