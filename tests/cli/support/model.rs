//! A model server on loopback that speaks the four APIs that the reviewers use.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

use super::wire::{self, Response};

pub const SAFE: &str = r#"{"safe":true,"reason":"it only greets","details":["prints a line"]}"#;
pub const UNSAFE: &str = r#"{"safe":false,"reason":"it steals keys","details":["reads a key"]}"#;

/// What the model does with one request.
#[derive(Clone)]
pub enum Act {
    Say(&'static str),
    /// Says it, and reports that it ran out of tokens.
    CutOff(&'static str),
    /// Says it, and reports that it refused.
    Refuse(&'static str),
    /// Answers with this status, error code and message. `{key}` echoes the request's key.
    Fail(u16, &'static str, &'static str),
    Raw(Response),
    Hang,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// The request line and the headers, in lower case.
    pub head: String,
    pub body: Value,
    pub at: Instant,
}

impl Request {
    pub fn path(&self) -> &str {
        let target = self.head.split([' ', '?']).nth(1).unwrap();
        // A proxy is given the whole URL.
        let target = target.trim_start_matches("http://");
        &target[target.find('/').unwrap_or(0)..]
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        (self.head.lines()).find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// Every string in the body.
    pub fn text(&self) -> String {
        fn strings(value: &Value) -> String {
            match value {
                Value::String(text) => format!("{text}\n"),
                Value::Array(items) => items.iter().map(strings).collect(),
                Value::Object(fields) => fields.values().map(strings).collect(),
                _ => String::new(),
            }
        }
        strings(&self.body)
    }
}

pub struct ModelServer {
    /// Such as `http://127.0.0.1:4567`.
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl ModelServer {
    /// The acts answer the POST requests in turn, and the last answers all the rest.
    pub fn start(acts: &[Act]) -> Self {
        Self::listen("http", acts, |stream| stream)
    }

    /// As [`Self::start`], behind TLS. The text is the certificate, for a client to trust.
    pub fn start_with_tls(acts: &[Act]) -> (Self, String) {
        let (wrap, certificate) = tls();
        (Self::listen("https", acts, wrap), certificate)
    }

    fn listen<S: Read + Write + Send + 'static>(
        scheme: &str,
        acts: &[Act],
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let (requests, acts) = (Arc::default(), acts.to_vec());
        let log = Arc::clone(&requests);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().map(wrap) {
                let (log, acts) = (Arc::clone(&log), acts.clone());
                thread::spawn(move || serve(stream, &acts, &log));
            }
        });
        Self { url, requests }
    }

    /// The POST requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

type Secured = StreamOwned<ServerConnection, TcpStream>;

/// What puts a server's stream behind TLS, and the certificate for a client to trust.
pub fn tls() -> (impl Fn(TcpStream) -> Secured + Send + 'static, String) {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.der().clone()], key.into());
    let config = Arc::new(config.unwrap());
    let wrap =
        move |stream| StreamOwned::new(ServerConnection::new(Arc::clone(&config)).unwrap(), stream);
    (wrap, own.cert.pem())
}

fn serve(stream: impl Read + Write, acts: &[Act], log: &Mutex<Vec<Request>>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    // As a proxy, it is also the server at the far end.
    if reader.fill_buf().ok()?.starts_with(&[5]) {
        for socks_reply in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
            let asked = reader.fill_buf().ok()?.len();
            reader.consume(asked);
            reader.get_mut().write_all(socks_reply).ok()?;
        }
    }
    let mut request = read(&mut reader)?;
    if request.head.starts_with("connect ") {
        reader
            .get_mut()
            .write_all(b"HTTP/1.1 200 OK\r\n\r\n")
            .ok()?;
        request = read(&mut reader)?;
    }
    let response = if request.head.starts_with("post ") {
        let mut log = log.lock().unwrap();
        let act = &acts[log.len().min(acts.len() - 1)];
        log.push(request.clone());
        wire::respond(&request, act)
    } else {
        Some(Response::new(404, "", "{}"))
    };
    match response {
        Some(response) => reader.get_mut().write_all(response.0.as_bytes()).ok(),
        None => reader.read_to_end(&mut Vec::new()).ok().map(drop),
    }
}

fn read(reader: &mut impl BufRead) -> Option<Request> {
    let mut head = String::new();
    while reader.read_line(&mut head).ok()? > 2 {}
    let mut request = Request {
        head: head.to_lowercase(),
        body: Value::Null,
        at: Instant::now(),
    };
    let length = request.header("content-length");
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    request.body = serde_json::from_slice(&body).unwrap_or_default();
    Some(request)
}
