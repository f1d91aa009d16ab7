//! A stream that keeps what it reads, so that bytes which a parser rejects are not lost.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::Shared;

/// How long a socket may stay open after the jail has gone. Only one that was parked in
/// another socket's queue outlives its process.
const LINGER: Duration = Duration::from_millis(200);

pub trait Socket: AsyncRead + AsyncWrite + Unpin + Send {}
impl<S: AsyncRead + AsyncWrite + Unpin + Send> Socket for S {}

pub struct Tap<S> {
    socket: S,
    shared: Arc<Shared>,
    kept: Vec<u8>,
    /// How much of `kept` the reader has had. It gets the rest again before anything new.
    position: usize,
    keeping: bool,
    /// `None` once it is time to give up on the client.
    patience: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

impl<S: Socket> Tap<S> {
    pub fn new(socket: S, shared: Arc<Shared>) -> Self {
        let ended = shared.ending.begun();
        Self {
            socket,
            shared,
            kept: Vec::new(),
            position: 0,
            keeping: true,
            patience: Some(Box::pin(async {
                ended.await;
                tokio::time::sleep(LINGER).await;
            })),
        }
    }

    pub fn kept(&self) -> &[u8] {
        &self.kept
    }

    /// Reads more into [`Self::kept`], and says whether there was more. A reader will still
    /// get all of it.
    pub async fn fill(&mut self) -> bool {
        poll_fn(|context| {
            let mut bytes = [0; 8192];
            let mut buffer = ReadBuf::new(&mut bytes);
            let result = ready!(self.poll_fresh(context, &mut buffer));
            Poll::Ready(result.is_ok() && !buffer.filled().is_empty())
        })
        .await
    }

    /// How many of the kept bytes the reader has had.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Drops the first `count` bytes, which are accounted for.
    pub fn forget(&mut self, count: usize) {
        self.kept = self.kept.split_off(count);
        self.position = self.position.saturating_sub(count);
        self.shared.ledger.release(count);
    }

    /// Leaves the keeping to a tap further in, which sees the same bytes decrypted.
    pub fn stop_keeping(&mut self) {
        self.keeping = false;
    }

    fn poll_fresh(
        &mut self,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if !self.shared.ledger.has_room() {
            return Poll::Ready(Err(io::ErrorKind::QuotaExceeded.into()));
        }
        let start = buffer.filled().len();
        ready!(self.poll_socket(context, |socket, context| socket.poll_read(context, buffer)))?;
        if self.keeping {
            let fresh = &buffer.filled()[start..];
            self.shared.ledger.hold(fresh.len());
            self.kept.extend_from_slice(fresh);
        }
        Poll::Ready(Ok(()))
    }

    /// Turns waiting into an error once the run is over.
    fn poll_socket<T>(
        &mut self,
        context: &mut Context<'_>,
        poll: impl FnOnce(Pin<&mut S>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if let Poll::Ready(result) = poll(Pin::new(&mut self.socket), context) {
            return Poll::Ready(result);
        }
        if let Some(patience) = &mut self.patience {
            ready!(patience.as_mut().poll(context));
            self.patience = None;
        }
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl<S> Drop for Tap<S> {
    fn drop(&mut self) {
        self.shared.ledger.release(self.kept.len());
    }
}

impl<S: Socket> AsyncRead for Tap<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let again = &self.kept[self.position..];
        if !again.is_empty() {
            let count = again.len().min(buffer.remaining());
            buffer.put_slice(&again[..count]);
            self.position += count;
            return Poll::Ready(Ok(()));
        }
        ready!(self.poll_fresh(context, buffer))?;
        self.position = self.kept.len();
        Poll::Ready(Ok(()))
    }
}

impl<S: Socket> AsyncWrite for Tap<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_socket(context, |socket, context| socket.poll_write(context, bytes))
    }

    /// Without it, hyper copies each piece of a download, and TLS sends one record a call.
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        pieces: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.poll_socket(context, |socket, context| {
            socket.poll_write_vectored(context, pieces)
        })
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_socket(context, AsyncWrite::poll_flush)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_socket(context, AsyncWrite::poll_shutdown)
    }
}
