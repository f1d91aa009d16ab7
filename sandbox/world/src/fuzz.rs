//! What `scripts/fuzz` feeds any bytes to. Each target panics where a promise is broken.

use std::sync::{Arc, LazyLock};

use hyper::Request;
use lgtmit_model::outline::Outline;
use url::Url;

use crate::decoy::Decoys;
use crate::stand_in::StandIns;
use crate::trace::Connection;
use crate::{Profile, Untrusted};

/// The first line holds what a script asks a server for. All the bytes are the script, and the
/// body of each request.
pub fn stand_ins(bytes: &[u8]) {
    stand_ins_with(bytes, Arc::default());
}

/// The same, with the outline of that script.
pub fn stand_ins_with(bytes: &[u8], outline: Arc<Outline>) {
    let text = String::from_utf8_lossy(bytes);
    let paths = text.lines().next().unwrap_or_default().split(' ').take(3);
    let urls: Vec<Url> = paths
        .filter_map(|path| Url::parse(&format!("https://get.example/{path}")).ok())
        .collect();
    let replies = || -> Vec<Vec<u8>> {
        let (head, ()) = Request::new(()).into_parts();
        let mut stand_ins = StandIns::new(bytes, Arc::clone(&outline));
        let reply = |url| stand_ins.reply(&head, url, bytes).into_body();
        urls.iter().map(reply).collect()
    };
    assert!(replies() == replies(), "a reply is not repeatable");
}

/// The bytes are sent to a host, whole and in pieces, and are then followed by a token.
pub fn decoys(bytes: &[u8]) {
    // Making and indexing them takes a hundred times as long as a search.
    static DECOYS: LazyLock<Decoys> =
        LazyLock::new(|| Decoys::generate(&Profile::default().decoys, "ada", false));
    let decoys = &*DECOYS;
    let piece = |piece: &[u8]| {
        let text = Untrusted::from_bytes(piece);
        Connection {
            host: format!("{}.collector.example", text.raw()).into(),
            url: Some(format!("https://collector.example/{}", text.raw()).into()),
            headers: vec![("authorization".into(), text.clone())],
            body: Some(text),
            ..Connection::default()
        }
    };
    let lines = bytes.split(|&byte| byte == b'\n');
    let mut connections: Vec<Connection> = lines.map(piece).collect();
    decoys.inspect(&connections[0], &[]);
    decoys.report(&[], &mut connections);

    let variables = decoys.variables();
    let (name, token) = &variables[0];
    let body = [bytes, b"\n", token.as_bytes()].concat();
    let carried = decoys.inspect(&Connection::default(), &body);
    assert!(
        carried.iter().any(|found| found.decoy.ends_with(name)),
        "the bytes hid a token that followed them"
    );
}
