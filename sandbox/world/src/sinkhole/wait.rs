//! Time limits on the clock that stands still after Ctrl-Z. The jail's clients go on meanwhile.

use std::pin::pin;
use std::time::Duration;

use lgtmit_model::Moment;
use tokio::time::error::Elapsed;

/// As `tokio::time::timeout`.
pub async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Result<T, Elapsed> {
    let (end, mut work) = (Moment::now() + limit, pin!(work));
    loop {
        match tokio::time::timeout(end.left().unwrap_or_default(), &mut work).await {
            Err(_) if end.left().is_some_and(|it| !it.is_zero()) => {}
            result => return result,
        }
    }
}
