//! One API's address and headers: JSON in, JSON out, with brief retries.

use std::thread;
use std::time::{Duration, SystemTime};

use lgtmit_http::{Error, Request};
use lgtmit_sandbox::Moment;
use serde_json::Value;
use url::Url;

use crate::review::fault::{Fault, quote};

const ATTEMPTS: u32 = 3;
const WORTH_A_REQUEST: Duration = Duration::from_secs(1);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const REPLY_LIMIT: u64 = 4 << 20;

pub struct Endpoint {
    base: Url,
    headers: Vec<(&'static str, String)>,
}

struct Reply {
    status: u16,
    retry_after: Option<Duration>,
    body: String,
}

impl Endpoint {
    pub fn new(base: &str, headers: Vec<(&'static str, String)>) -> Result<Self, Fault> {
        match Url::parse(base) {
            Ok(base) if matches!(base.scheme(), "http" | "https") => Ok(Self { base, headers }),
            _ => Err(Fault::Unreachable(
                "its base URL is not an http:// or https:// address".to_owned(),
            )),
        }
    }

    pub fn post(&self, route: &str, body: &Value, deadline: Moment) -> Result<Value, Fault> {
        let body = body.to_string();
        let mut attempt = 1;
        loop {
            let reply = match self.send("POST", route, &body, deadline) {
                // The client's own clock went on while lgtmit was suspended.
                Err(Fault::TimedOut) if left(deadline)? > WORTH_A_REQUEST => continue,
                reply => reply?,
            };
            if reply.status == 200 {
                return serde_json::from_str(&reply.body)
                    .map_err(|_| Fault::Invalid(format!("not JSON: {}", quote(&reply.body))));
            }
            let fault = reply.fault();
            let passing = matches!(reply.status, 429 | 500..)
                && !matches!(fault, Fault::NoCredit(_) | Fault::TooLong(_));
            let pause = reply.retry_after.unwrap_or(FIRST_PAUSE * attempt);
            if !passing || attempt == ATTEMPTS || pause >= left(deadline)? {
                return Err(fault);
            }
            thread::sleep(pause);
            attempt += 1;
        }
    }

    /// For `--check`. Servers differ in the routes that they have, so any answer will do that
    /// does not turn the key away.
    pub fn probe(&self, route: &str, deadline: Moment) -> Result<String, Fault> {
        let reply = self.send("GET", route, "", deadline)?;
        match reply.status {
            401 | 403 => Err(reply.fault()),
            _ => Ok(format!("answers at {}", self.origin())),
        }
    }

    /// The address without a password or a query, which is fit to print.
    fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    fn send(&self, verb: &str, route: &str, body: &str, deadline: Moment) -> Result<Reply, Fault> {
        let failed = |error: Error| match error {
            Error::Timeout(_) => Fault::TimedOut,
            Error::BodyExceedsLimit(_) => Fault::Invalid("its reply is over 4 MiB".to_owned()),
            error => Fault::Unreachable(quote(&format!("{}: {error}", self.origin()))),
        };
        let mut url = self.base.clone();
        url.set_path(&format!(
            "{}/{route}",
            self.base.path().trim_end_matches('/')
        ));
        let mut request = Request::builder()
            .method(verb)
            .uri(url.as_str())
            .header("user-agent", concat!("lgtmit/", env!("CARGO_PKG_VERSION")));
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let timeout = left(deadline)?;
        let response = match body {
            "" => request
                .body(())
                .map(|request| lgtmit_http::send(request, &[], timeout)),
            _ => (request
                .header("content-type", "application/json")
                .body(body))
            .map(|request| lgtmit_http::send(request, &[], timeout)),
        };
        let mut response = response
            .map_err(|error| failed(error.into()))?
            .map_err(failed)?;
        let body = response.body_mut().with_config().limit(REPLY_LIMIT);
        let body = body.read_to_vec().map_err(failed)?;
        Ok(Reply {
            status: response.status().as_u16(),
            retry_after: (response.headers().get("retry-after"))
                .and_then(|value| retry_after(value.to_str().ok()?, SystemTime::now())),
            body: String::from_utf8_lossy(&body).into_owned(),
        })
    }
}

impl Reply {
    fn fault(&self) -> Fault {
        // It would take the script, and a key in a header of its own, to another host.
        if (300..400).contains(&self.status) {
            return Fault::Unreachable("it redirects, and a redirect is not followed".to_owned());
        }
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let error = &body["error"];
        let parts = [error, &error["type"], &error["code"], &error["message"]];
        let parts: Vec<&str> = parts.into_iter().filter_map(Value::as_str).collect();
        let said = if parts.is_empty() {
            &self.body
        } else {
            &parts.join(": ")
        };
        Fault::classify(Some(self.status.into()), said)
    }
}

fn left(deadline: Moment) -> Result<Duration, Fault> {
    deadline.left().ok_or(Fault::TimedOut)
}

/// The header holds seconds or a date.
fn retry_after(value: &str, now: SystemTime) -> Option<Duration> {
    if let Ok(seconds) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = httpdate::parse_http_date(value).ok()?;
    Some(date.duration_since(now).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_takes_seconds_or_a_date() {
        let seconds = |value| retry_after(value, SystemTime::UNIX_EPOCH).map(|d| d.as_secs());
        assert_eq!(seconds("7"), Some(7));
        assert_eq!(seconds("Thu, 01 Jan 1970 00:01:00 GMT"), Some(60));
        assert_eq!(["-1", "NaN", "1e99", "soon"].map(seconds), [None; 4]);
    }
}
