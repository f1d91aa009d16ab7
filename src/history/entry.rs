//! One stored review, and the format on disk of all that is stored.

use std::time::{SystemTime, UNIX_EPOCH};

use lgtmit_sandbox::Untrusted;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::drift::{Outline, comparable_text};
use crate::checks::evidence::Evidence;
use crate::review::{Review, Verdict};
use crate::source::script::sha256_hex;

/// Later releases must still read format 1: a field may be added only with a default.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Seconds since 1970.
    pub time: u64,
    pub source: Untrusted,
    pub sha256: String,
    pub key: String,
    pub verdict: Verdict,
    pub reviews: Vec<Review>,
    /// `None` when nothing was traced.
    pub outline: Option<Outline>,
    /// For the diff against the next version. `None` for a script too long for that.
    pub script: Option<Untrusted>,
}

impl Entry {
    pub fn new(evidence: &Evidence, key: String, reviews: &[Review], verdict: &Verdict) -> Self {
        Self {
            time: now(),
            source: evidence.script.filed_under().clone(),
            sha256: evidence.script.sha256().to_owned(),
            key,
            verdict: verdict.clone(),
            reviews: reviews.to_vec(),
            outline: Outline::of(evidence),
            script: comparable_text(evidence),
        }
    }
}

/// Seconds since 1970.
pub fn now() -> u64 {
    (SystemTime::now().duration_since(UNIX_EPOCH)).map_or(0, |time| time.as_secs())
}

pub fn encode(entry: &impl Serialize) -> String {
    let body = serde_json::to_string(entry).expect("an entry is plain data");
    format!("{}\n{body}}}\n", header(&body))
}

/// `None` for another format, and for a file that differs in any bit from what was written.
pub fn decode<T: DeserializeOwned>(file: &str) -> Option<T> {
    let (first_line, rest) = file.split_once('\n')?;
    let body = rest.strip_suffix("}\n")?;
    (first_line == header(body)).then(|| serde_json::from_str(body).ok())?
}

/// The file is one JSON object, whose first line holds the checksum of its second.
fn header(body: &str) -> String {
    format!(
        r#"{{"format":1,"checksum":"{}","entry":"#,
        sha256_hex(body.as_bytes())
    )
}
