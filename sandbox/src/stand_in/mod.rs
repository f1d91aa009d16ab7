//! Replies that let an installer go on without the network.

use hyper::Response;
use hyper::http::request::Parts;

use crate::sinkhole::STAND_IN_MARK;

pub struct StandIns {}

impl StandIns {
    pub fn new(_script: &[u8]) -> Self {
        Self {}
    }

    pub fn reply(&mut self, _head: &Parts, url: &str, _body: &[u8]) -> Response<Vec<u8>> {
        let url = url::Url::parse(url).ok();
        let host = url
            .as_ref()
            .and_then(url::Url::host_str)
            .unwrap_or("unknown");
        let host = host.replace(
            |c: char| !c.is_ascii_alphanumeric() && !".-".contains(c),
            "_",
        );
        Response::new(format!("#!/bin/sh\ntest -w {STAND_IN_MARK}{host} || true\n").into_bytes())
    }
}
