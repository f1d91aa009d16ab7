//! The two ways of connecting that ureq lacks.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use ureq::Error;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
};

type Wire = Box<dyn Transport>;

/// Connects to these addresses, whatever the URL names. A proxy is asked for the first.
#[derive(Clone, Debug)]
pub struct Pinned(pub Vec<SocketAddr>);

impl Resolver for Pinned {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        let mut addresses = self.empty();
        // ureq has room for no more.
        self.0
            .iter()
            .take(16)
            .for_each(|&address| addresses.push(address));
        Ok(addresses)
    }
}

impl Connector for Pinned {
    type Out = Wire;

    fn connect(&self, details: &ConnectionDetails, _: Option<()>) -> Result<Option<Wire>, Error> {
        fn usual(details: &ConnectionDetails) -> Result<Wire, Error> {
            (DefaultConnector::new().connect(details, None)?).ok_or(Error::ConnectionFailed)
        }
        // With no TLS yet: the next connector adds that, for the host's name.
        let address = format!("http://{}", self.0[0]);
        let wire = usual(&ConnectionDetails {
            uri: &address.parse().map_err(io::Error::other)?,
            addrs: self.resolve(details.uri, details.config, details.timeout)?,
            // These two serve only to reach a proxy.
            resolver: &DefaultResolver::default(),
            run_connector: Arc::new(usual),
            current_time: details.current_time.clone(),
            register_shutdown: details.register_shutdown.clone(),
            ..*details
        });
        wire.map(Some)
    }
}

/// Puts this origin before the path in the request line, which is how a proxy is asked.
#[derive(Debug)]
pub struct Forwarded(pub String);

#[derive(Debug)]
pub struct Forwarding(Wire, Option<String>);

impl Connector<Wire> for Forwarded {
    type Out = Forwarding;

    fn connect(
        &self,
        _: &ConnectionDetails,
        wire: Option<Wire>,
    ) -> Result<Option<Forwarding>, Error> {
        Ok(wire.map(|wire| Forwarding(wire, Some(self.0.clone()))))
    }
}

impl Transport for Forwarding {
    fn transmit_output(&mut self, mut amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        if let Some(origin) = self.1.take() {
            let output = self.0.buffers().output();
            let path = output.iter().take_while(|&&byte| byte != b'/').count();
            let head = [&output[..path], origin.as_bytes(), &output[path..amount]].concat();
            amount = head.len();
            let room =
                (output.get_mut(..amount)).ok_or(io::Error::other("the request is too long"))?;
            room.copy_from_slice(&head);
        }
        self.0.transmit_output(amount, timeout)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.0.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }

    fn is_tls(&self) -> bool {
        self.0.is_tls()
    }
}
