//! A resolver that gives every name an address of its own.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, ResourceRecord, TYPE};

use super::ledger::Ledger;
use crate::Untrusted;
use crate::trace::Origin;

pub const PORT: u16 = 53;

/// The resolver that the jail's `resolv.conf` names.
const RESOLVER: IpAddr = IpAddr::V4(Ipv4Addr::new(127, 0, 0, 53));

/// 198.18.0.0/15 is set aside for benchmarks: no real host has it, and no script takes it
/// for a private network.
const FIRST_ADDRESS: u32 = Ipv4Addr::new(198, 18, 0, 1).to_bits();

/// What a query holds besides its name: header, type and class, and an EDNS cookie.
const QUERY_OVERHEAD: usize = 48;

/// The names that were looked up, in order.
#[derive(Default)]
pub struct Names {
    names: Vec<Untrusted>,
    numbers: HashMap<Untrusted, u32>,
}

impl Names {
    pub fn address(&self, name: &Untrusted) -> Option<Ipv4Addr> {
        Some(FIRST_ADDRESS.wrapping_add(*self.numbers.get(name)?).into())
    }

    pub fn add(&mut self, name: Untrusted) {
        self.numbers.insert(name.clone(), self.names.len() as u32);
        self.names.push(name);
    }

    pub fn name(&self, address: IpAddr) -> Option<&Untrusted> {
        match address {
            IpAddr::V4(v4) => self
                .names
                .get(v4.to_bits().checked_sub(FIRST_ADDRESS)? as usize),
            IpAddr::V6(_) => None,
        }
    }
}

pub struct Answer {
    pub bytes: Vec<u8>,
    /// Whether the lookup says all that there is to say. A query to a server of the script's
    /// own choice, or one with cargo, is worth recording whole.
    pub plain: bool,
}

/// Records the lookup in `query` and answers it, if it is one.
pub fn answer(ledger: &Ledger, query: &[u8], server: SocketAddr, origin: Origin) -> Option<Answer> {
    // One question and no records but EDNS: the parser then has little to be led astray by.
    if server.port() != PORT || !matches!(query.get(4..12)?, [0, 1, 0, 0, 0, 0, 0, 0 | 1]) {
        return None;
    }
    let packet = Packet::parse(query).ok()?;
    let question = packet.questions.first()?;
    let name = question.qname.as_bytes().collect::<Vec<_>>().join(&b'.');
    let address = ledger.look_up(Untrusted::from_bytes(&name), origin)?;

    let mut reply = Packet::new_reply(packet.id());
    reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
    reply.questions.push(question.clone());
    if question.qtype == QTYPE::TYPE(TYPE::A) {
        let data = RData::A(address.into());
        let record = ResourceRecord::new(question.qname.clone(), CLASS::IN, 300, data);
        reply.answers.push(record);
    }
    Some(Answer {
        bytes: reply.build_bytes_vec_compressed().ok()?,
        plain: server.ip() == RESOLVER && query.len() <= name.len() + QUERY_OVERHEAD,
    })
}
