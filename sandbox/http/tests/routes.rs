//! Where a request really goes. The proxy variables are a process's own, so this runs itself again.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use lgtmit_http::{Request, send};

/// Answers each request with all that the connection has brought, in lower case.
fn echo() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut seen = String::new();
            for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                seen += &format!("{}\n", line.to_lowercase());
                if line.is_empty() {
                    let body = if seen.contains("get ") { &*seen } else { "" };
                    let reply = format!(
                        "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}",
                        body.len()
                    );
                    (&stream).write_all(reply.as_bytes()).unwrap();
                }
            }
        }
    });
    address
}

fn get(checked: &[SocketAddr]) -> String {
    let request = Request::get("http://files.invalid/a?b").body(()).unwrap();
    let mut reply = send(request, checked, Duration::from_secs(600)).unwrap();
    reply.body_mut().read_to_string().unwrap()
}

#[test]
fn a_checked_address_is_the_one_connected_to() {
    let server = echo();
    match env::var("LGTMIT_TEST_ROUTE").as_deref() {
        Ok("direct") => assert!(get(&[server]).starts_with("get /a?b http/1.1\n")),
        Ok(_) => {
            let (tunnelled, forwarded) = (get(&[server]), get(&[]));
            assert!(
                tunnelled.starts_with(&format!("connect {server} http/1.1\n")),
                "{tunnelled}"
            );
            assert!(
                forwarded.starts_with("get http://files.invalid/a?b http/1.1\n"),
                "{forwarded}"
            );
            for seen in [tunnelled, forwarded] {
                assert!(seen.contains("\nhost: files.invalid\n"), "{seen}");
                assert_eq!(seen.matches("proxy-authorization: basic ytpi\n").count(), 1);
            }
        }
        Err(_) => {
            for (route, proxy) in [
                ("direct", String::new()),
                ("proxy", format!("http://a:b@{server}")),
            ] {
                let mut again = Command::new(env::current_exe().unwrap());
                again
                    .env_clear()
                    .envs([("LGTMIT_TEST_ROUTE", route), ("http_proxy", &proxy)]);
                assert!(again.status().unwrap().success(), "{route}");
            }
        }
    }
}
