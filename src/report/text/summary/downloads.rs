//! The summary's rows on where downloads come from.

use super::capped;
use crate::checks::evidence::Evidence;
use crate::facts::{Facts, provenance};
use crate::report::text::page::{PLAIN, Row, YELLOW};
use crate::report::text::words::{name, noted};

/// One for each repository or host.
pub fn places(facts: &Facts) -> Vec<Row> {
    capped(&provenance::places(&facts.downloads), |place| {
        let remarks = place.remarks().into_iter().map(Some);
        let row = Row::new(noted(name(&place.name), remarks)).lines(3);
        row.styled(if place.is_exposed() { YELLOW } else { PLAIN })
    })
}

/// With what `--follow-downloads` served.
pub fn all(evidence: &Evidence) -> Vec<Row> {
    let served = evidence.trace.as_ref().map(|trace| &trace.downloads[..]);
    let mut rows = places(&evidence.facts);
    rows.extend(capped(served.unwrap_or_default(), |it| {
        Row::new(format!("{} SHA-256 {}", it.url.raw(), it.sha256)).lines(5)
    }));
    rows
}
