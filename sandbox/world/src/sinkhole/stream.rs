//! Serves one TCP connection: TLS, HTTP, DNS or anything else, told apart by its first bytes.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use rustls::server::Acceptor;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::LazyConfigAcceptor;

use super::tap::{Socket, Tap};
use super::wait::timeout;
use super::{Shared, dns, http};
use crate::trace::{Connection, Gap, GapKind, Origin, Protocol};

/// How long a client may stall in a protocol in which it is its turn to speak.
pub const STALL: Duration = Duration::from_secs(5);

/// How long any other client may be silent before we take it to be waiting for us.
const SILENCE: Duration = Duration::from_millis(500);

/// Ports on which a silent client is more likely slow than waiting.
const WEB_PORTS: [u16; 5] = [80, 443, 8000, 8080, 8443];

const TLS_HANDSHAKE: u8 = 0x16;

pub async fn serve(
    shared: Arc<Shared>,
    socket: std::net::TcpStream,
    destination: SocketAddr,
    origin: Origin,
) -> io::Result<()> {
    socket.set_nonblocking(true)?;
    // Only a matter of speed, and it fails on a connection that was already reset.
    let _ = socket.set_nodelay(true);
    let mut tap = Tap::new(TcpStream::from_std(socket)?, shared.clone());
    let connection = shared.ledger.connection(destination, Protocol::Tcp, origin);

    await_first_bytes(&mut tap, destination.port()).await;
    if tap.kept().first() == Some(&TLS_HANDSHAKE) {
        serve_tls(&shared, &mut tap, connection).await;
    } else if destination.port() == dns::PORT && tap.kept().first() == Some(&0) {
        let plain = serve_dns(&shared, &mut tap, destination, origin).await;
        record_rest(&shared, &mut tap, connection, plain).await;
    } else {
        serve_plain(&shared, &mut tap, connection).await;
    }
    Ok(())
}

async fn await_first_bytes(tap: &mut Tap<impl Socket>, port: u16) {
    let patience = if WEB_PORTS.contains(&port) {
        STALL
    } else {
        2 * SILENCE
    };
    if timeout(patience, tap.fill()).await.is_err() {
        let _ = tap.shutdown().await;
        tap.fill().await;
    }
}

async fn serve_tls(shared: &Arc<Shared>, tap: &mut Tap<TcpStream>, mut connection: Connection) {
    let hello = LazyConfigAcceptor::new(Acceptor::default(), &mut *tap);
    let Ok(Ok(hello)) = timeout(STALL, hello).await else {
        return record_rest(shared, tap, connection, false).await;
    };
    let host = connection.host.raw();
    let name = hello
        .client_hello()
        .server_name()
        .unwrap_or(host)
        .to_owned();
    if !name.eq_ignore_ascii_case(host) {
        connection
            .headers
            .push((":server-name".into(), name.as_str().into()));
    }
    connection.protocol = Protocol::Tls;
    let message = format!(
        "a client of {name} did not go on with the jail's certificate, so its request was not seen"
    );
    let unseen = Gap::about(&connection, GapKind::Encrypted, &message);

    if let Ok(config) = shared.authority.server_for(&name)
        && let Ok(Ok(mut tls)) = timeout(STALL, hello.into_stream(config)).await
    {
        tls.get_mut().0.stop_keeping();
        let mut inner = Tap::new(tls, shared.clone());
        await_first_bytes(&mut inner, connection.port).await;
        if !inner.kept().is_empty() {
            return serve_plain(shared, &mut inner, connection).await;
        }
    }
    shared.ledger.gap(unseen);
    shared.ledger.record_handshake(connection, tap.kept());
}

async fn serve_plain(shared: &Arc<Shared>, tap: &mut Tap<impl Socket>, connection: Connection) {
    while http::may_begin_request(tap.kept()) && timeout(SILENCE, tap.fill()).await == Ok(true) {}
    let is_http = http::begins_request(tap.kept());
    let served = is_http && http::serve(shared, tap, &connection).await;
    if is_http && !served {
        let host = connection.host.raw();
        let message = format!("a request to {host} is not valid HTTP, and was turned down");
        (shared.ledger).gap(Gap::about(&connection, GapKind::Simulated, &message));
    }
    if !served {
        while shared.ledger.allows_body(tap.kept().len())
            && timeout(SILENCE, tap.fill()).await == Ok(true)
        {}
    }
    record_rest(shared, tap, connection, served).await;
}

/// Answers queries until one is more than a plain lookup. Says whether none was.
async fn serve_dns(
    shared: &Shared,
    tap: &mut Tap<TcpStream>,
    server: SocketAddr,
    origin: Origin,
) -> bool {
    while let Ok(Ok(length)) = timeout(SILENCE, tap.read_u16()).await {
        let mut query = vec![0; length.into()];
        let Ok(Ok(_)) = timeout(SILENCE, tap.read_exact(&mut query)).await else {
            return false;
        };
        let Some(answer) = dns::answer(&shared.ledger, &query, server, origin) else {
            return false;
        };
        let length = (answer.bytes.len() as u16).to_be_bytes();
        if tap
            .write_all(&[&length, &answer.bytes[..]].concat())
            .await
            .is_err()
            || !answer.plain
        {
            return false;
        }
        tap.forget(tap.position());
    }
    true
}

/// Hangs up, so that a client that waits for us goes on, and records all that it still sends.
/// A connection that is `recorded` already gets a second record only for stray bytes.
async fn record_rest(
    shared: &Shared,
    tap: &mut Tap<impl Socket>,
    connection: Connection,
    recorded: bool,
) {
    let _ = tap.shutdown().await;
    while shared.ledger.allows_body(tap.kept().len()) && tap.fill().await {}
    if !recorded || !tap.kept().trim_ascii().is_empty() {
        shared.ledger.record(connection, tap.kept());
    }
}
