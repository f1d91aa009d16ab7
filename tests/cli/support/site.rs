//! A web server on loopback that answers as it is told.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Site {
    pub url: String,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// `reply` gets a request's target. With `None`, the server stays silent.
    pub fn start<R: AsRef<[u8]>>(reply: impl FnMut(&str) -> Option<R> + Send + 'static) -> Self {
        Self::listen("http", |stream| stream, reply)
    }

    pub fn listen<S: Read + Write, R: AsRef<[u8]>>(
        scheme: &str,
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
        mut reply: impl FnMut(&str) -> Option<R> + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let heads = Arc::new(Mutex::new(Vec::new()));
        let seen = heads.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten().map(wrap) {
                let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
                seen.lock().unwrap().push(head.clone());
                match reply(head.split(' ').nth(1).unwrap_or_default()) {
                    Some(reply) => drop(stream.write_all(reply.as_ref())),
                    None => drop(stream.read(&mut [0])),
                }
            }
        });
        Self { url, heads }
    }

    /// Of each request so far.
    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

pub fn ok(body: impl AsRef<[u8]>) -> Option<Vec<u8>> {
    let body = body.as_ref();
    let head = format!(
        "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    Some([head.as_bytes(), body].concat())
}
