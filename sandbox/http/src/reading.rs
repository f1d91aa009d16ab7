//! Two endings of a read that ureq takes for something else.

use std::io::{self, ErrorKind};
use std::time::Duration;

use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};
use ureq::{Error, Timeout};

const LAST_LOOK: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub struct Careful;

#[derive(Debug)]
pub struct Reading<T> {
    wire: T,
    has_reply: bool,
}

impl<T: Transport> Connector<T> for Careful {
    type Out = Reading<T>;

    fn connect(&self, _: &ConnectionDetails, wire: Option<T>) -> Result<Option<Self::Out>, Error> {
        let has_reply = false;
        Ok(wire.map(|wire| Reading { wire, has_reply }))
    }
}

impl<T: Transport> Transport for Reading<T> {
    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        use ErrorKind::{ConnectionAborted, ConnectionReset};
        let read = match self.wire.await_input(timeout) {
            // After Ctrl-Z, the silence was ours, and the server's words are waiting.
            Err(Error::Timeout(Timeout::PerRead)) => self.wire.await_input(NextTimeout {
                per_read: Some(LAST_LOOK.into()),
                ..timeout
            }),
            read => read,
        };
        match read {
            // To ureq, that is the proper end of a body that has no length.
            Err(Error::Io(error))
                if self.has_reply
                    && matches!(error.kind(), ConnectionReset | ConnectionAborted) =>
            {
                Err(io::Error::other(error.to_string()).into())
            }
            read => read.inspect(|has_more| self.has_reply |= has_more),
        }
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.has_reply = false;
        self.wire.transmit_output(amount, timeout)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.wire.buffers()
    }

    fn is_open(&mut self) -> bool {
        self.wire.is_open()
    }

    fn is_tls(&self) -> bool {
        self.wire.is_tls()
    }
}
