//! What all real downloads of a run may take together.

use std::sync::Mutex;
use std::time::Duration;

use lgtmit_model::Moment;

use crate::profile::DownloadLimits;
use crate::sinkhole::{Failure, lock};

const DAY: Duration = Duration::from_secs(86_400);

pub struct Budget {
    limits: DownloadLimits,
    spent: Mutex<Spent>,
}

#[derive(Default)]
struct Spent {
    requests: u64,
    bytes: u64,
    /// Downloads that overlap count once.
    time: Duration,
    under_way: u32,
    busy_since: Option<Moment>,
}

/// Keeps the clock running while it lives.
pub struct UnderWay<'a>(&'a Budget);

impl Budget {
    pub fn new(limits: DownloadLimits) -> Self {
        Self {
            limits,
            spent: Mutex::default(),
        }
    }

    pub fn time_spent(&self) -> Duration {
        let spent = lock(&self.spent);
        spent.time
            + spent
                .busy_since
                .map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn time_left(&self) -> Duration {
        Duration::from_secs(self.limits.time_seconds).saturating_sub(self.time_spent())
    }

    /// When a client gives up. The limit comes first, so that the failure can name it.
    pub fn patience(&self) -> Duration {
        self.time_left().min(DAY) + Duration::from_secs(1)
    }

    pub fn begin(&self) -> Result<UnderWay<'_>, Failure> {
        if self.time_left().is_zero() {
            return Err(self.out_of_time());
        }
        let mut spent = lock(&self.spent);
        if spent.requests >= self.limits.count {
            return Err(format!("the limit of {} downloads was reached", self.limits.count).into());
        }
        spent.requests += 1;
        spent.under_way += 1;
        spent.busy_since.get_or_insert_with(Moment::now);
        Ok(UnderWay(self))
    }

    pub fn take_bytes(&self, count: usize) -> Result<(), Failure> {
        let mut spent = lock(&self.spent);
        spent.bytes += count as u64;
        self.allows_bytes(spent.bytes)
    }

    pub fn allows_bytes(&self, total: u64) -> Result<(), Failure> {
        if total > self.limits.size_mib.saturating_mul(1 << 20) {
            return Err(
                format!("the size limit of {} MiB was reached", self.limits.size_mib).into(),
            );
        }
        Ok(())
    }

    pub fn out_of_time(&self) -> Failure {
        format!(
            "the time limit of {} s for downloads was reached",
            self.limits.time_seconds
        )
        .into()
    }
}

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        let mut spent = lock(&self.0.spent);
        spent.under_way -= 1;
        if spent.under_way == 0
            && let Some(since) = spent.busy_since.take()
        {
            spent.time += since.elapsed();
        }
    }
}
