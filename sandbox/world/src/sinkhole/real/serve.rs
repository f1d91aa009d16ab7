//! Passes a kept reply to one client, as far as it has arrived.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body_util::Either;
use hyper::body::{Body, Frame};
use hyper::http::request::Parts;
use hyper::{Method, StatusCode, Version, header};

use super::kept::{BATCH, Kept};
use crate::sinkhole::Failure;
use crate::sinkhole::reply::{Answer, empty};

const BROKEN: &str = "the download failed";

pub async fn answer(kept: Arc<Kept>, request: &Parts) -> Result<Answer, Failure> {
    kept.wait(|state| state.head.is_some()).await;
    let head = kept.head().ok_or(BROKEN)?;
    let mut answer = empty(head.status).map(Either::Left);
    *answer.headers_mut() = head.headers.clone();
    if request.method == Method::HEAD {
        return Ok(answer);
    }
    // The server is asked for the whole, so that no two parts can be of different files.
    let range = (request.headers.get(header::RANGE))
        .filter(|_| head.status == StatusCode::OK && request.method == Method::GET)
        .and_then(|range| range.to_str().ok());
    let mut total = head.total;
    // HTTP/1.0 has no chunks, so without a length a break would look like the end.
    if total.is_none() && (range.is_some() || request.version == Version::HTTP_10) {
        kept.wait(|_| false).await;
        total = Some(kept.outcome().filter(|&(_, whole)| whole).ok_or(BROKEN)?.0);
    }
    let mut part = 0..total.unwrap_or(u64::MAX);
    if let Some(total) = total {
        if let Some(asked) = range.and_then(|range| one_range(range, total)) {
            let (status, which) = match asked.is_empty() {
                true => (StatusCode::RANGE_NOT_SATISFIABLE, "*".to_owned()),
                false => (
                    StatusCode::PARTIAL_CONTENT,
                    format!("{}-{}", asked.start, asked.end - 1),
                ),
            };
            *answer.status_mut() = status;
            let which = format!("bytes {which}/{total}").try_into()?;
            answer.headers_mut().insert(header::CONTENT_RANGE, which);
            part = asked;
        }
        let length = part.end.saturating_sub(part.start).into();
        answer.headers_mut().insert(header::CONTENT_LENGTH, length);
    }
    if part.is_empty() {
        return Ok(answer);
    }
    let mut file = File::open(&head.file)?;
    file.seek(SeekFrom::Start(part.start))?;
    let reader = Reader { kept, file, part };
    Ok(answer.map(|_| Either::Right(Flow(Box::pin(reader.next())))))
}

/// `None` for a header that is malformed or names several ranges, which gets the whole.
fn one_range(header: &str, total: u64) -> Option<Range<u64>> {
    let (first, last) = header.strip_prefix("bytes=")?.split_once('-')?;
    let number = |text: &str| text.parse::<u64>().ok();
    Some(match (first, last) {
        ("", last) => total.saturating_sub(number(last)?)..total,
        (first, "") => number(first)?..total,
        (first, last) => number(first)?..total.min(number(last)?.saturating_add(1)),
    })
}

struct Reader {
    kept: Arc<Kept>,
    file: File,
    /// What is left to pass on.
    part: Range<u64>,
}

type Step = (Reader, Option<io::Result<Bytes>>);

impl Reader {
    async fn next(mut self) -> Step {
        let at = self.part.start;
        if self.part.is_empty() {
            return (self, None);
        }
        self.kept.wait(|state| state.bytes > at).await;
        let there = self.kept.state().bytes.min(self.part.end);
        let piece = match there.saturating_sub(at).min(BATCH) {
            0 if matches!(self.kept.outcome(), Some((_, true))) => None,
            0 => Some(Err(io::Error::other(BROKEN))),
            count => Some(self.read(count)),
        };
        (self, piece)
    }

    fn read(&mut self, count: u64) -> io::Result<Bytes> {
        let mut piece = Vec::with_capacity(count as usize);
        if (&self.file).take(count).read_to_end(&mut piece)? as u64 != count {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.part.start += count;
        Ok(piece.into())
    }
}

/// A body that ends in an error where the real one did.
pub struct Flow(Pin<Box<dyn Future<Output = Step> + Send>>);

impl Body for Flow {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let (reader, piece) = ready!(self.0.as_mut().poll(context));
        self.0 = Box::pin(reader.next());
        Poll::Ready(piece.map(|piece| piece.map(Frame::data)))
    }
}
