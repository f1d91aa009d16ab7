//! How a body that has no length ends.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use lgtmit_http::{Request, send};

#[test]
fn a_close_ends_it_and_a_reset_breaks_it() {
    for is_reset in [false, true] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let (has_head, head) = channel();
        thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            // Closing with a part of the request unread sends a reset.
            let mut request = vec![0; if is_reset { 1 } else { 4096 }];
            assert_ne!(stream.read(&mut request).unwrap(), 0);
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\nabc").unwrap();
            head.recv().unwrap()
        });
        let request = Request::get(format!("http://{address}/")).body(()).unwrap();
        let mut reply = send(request, &[address], Duration::from_secs(600)).unwrap();
        has_head.send(()).unwrap();
        let body = reply.body_mut().read_to_string().ok();
        assert_eq!(body.as_deref(), (!is_reset).then_some("abc"));
    }
}
