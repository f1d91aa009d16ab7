//! Joins what was sent to one domain in pieces.
//!
//! A piece that is long enough is found by itself. Short ones, and those of a compressed stream,
//! mean something only side by side. A loop puts them at the same place in each message.

use std::collections::BTreeMap;

use super::{parts, service};
use crate::trace::{Connection, Place};

/// How many fields of a message are followed.
const COLUMNS: usize = 24;

/// What can end a field: first with base64's own characters left in it, then without.
const SEPARATORS: [&str; 2] = [".?&=\":;, \n", ".?&=\":;, \n/-_"];

pub struct Joined {
    /// The connections that may have had a part in it.
    pub members: Vec<usize>,
    /// The one that ends it.
    pub last: usize,
    pub place: Place,
    pub text: String,
}

/// Every way of reading the messages to one domain as one text.
pub fn join(connections: &[Connection]) -> impl Iterator<Item = Joined> + use<> {
    let mut series: BTreeMap<_, Vec<(usize, String)>> = BTreeMap::new();
    for (number, connection) in connections.iter().enumerate() {
        let domain = service::domain(connection.host.raw()).to_ascii_lowercase();
        for (place, text) in messages(connection) {
            let texts = series.entry((domain.clone(), place)).or_default();
            // A retry, or a lookup before the request, says nothing new.
            if !text.is_empty() && texts.last().is_none_or(|(_, last)| *last != text) {
                texts.push((number, text));
            }
        }
    }
    series.into_iter().flat_map(|((_, place), texts)| {
        let (members, texts): (Vec<usize>, Vec<String>) = texts.into_iter().unzip();
        readings(&texts)
            .into_iter()
            .map(move |(last, text)| Joined {
                last: members[last],
                members: members.clone(),
                place,
                text,
            })
    })
}

fn messages(connection: &Connection) -> [(Place, String); 4] {
    let mut headers = parts::plain_headers(connection);
    if !connection.carries.iter().any(|found| found.ordinary) {
        headers += &parts::logins(connection);
    }
    let host = connection.host.raw();
    let body = connection.body.as_ref().map_or("", |body| body.raw());
    [
        (Place::DnsName, host.to_owned()),
        (
            Place::Url,
            parts::request_line(connection).replacen(host, "", 1),
        ),
        (Place::Header, headers.replacen(host, "", 1)),
        (parts::body_place(connection), body.to_owned()),
    ]
}

/// The messages whole and then field by field, each reading with its last message.
fn readings(texts: &[String]) -> Vec<(usize, String)> {
    let whole: Vec<_> = texts.iter().map(String::as_str).enumerate().collect();
    let mut columns = vec![whole];
    for separators in SEPARATORS {
        let mut fields = vec![Vec::new(); COLUMNS];
        for (number, text) in texts.iter().enumerate() {
            let words = text
                .split(|c| separators.contains(c))
                .filter(|word| !word.is_empty());
            for (column, word) in fields.iter_mut().zip(words) {
                column.push((number, word));
            }
        }
        columns.extend(fields);
    }
    let mut readings: Vec<_> = columns
        .iter()
        .filter_map(|column| varying(column))
        .collect();
    readings.sort();
    readings.dedup();
    readings
}

/// The pieces end to end, without the start and the end that they all share.
fn varying(pieces: &[(usize, &str)]) -> Option<(usize, String)> {
    let [(_, first), .., (last, _)] = *pieces else {
        return None;
    };
    let (mut start, mut end) = (first, first);
    for (_, piece) in pieces {
        start = &start[..shared(start.chars(), piece.chars())];
        end = &end[end.len() - shared(end.chars().rev(), piece.chars().rev())..];
    }
    let middles = pieces.iter().map(|(_, piece)| {
        let rest = &piece[start.len()..];
        rest.strip_suffix(end).unwrap_or(rest)
    });
    Some((last, middles.collect()))
}

/// The length in bytes of what two texts start with.
fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    let same = one.zip(other).take_while(|(one, other)| one == other);
    same.map(|(c, _)| c.len_utf8()).sum()
}
