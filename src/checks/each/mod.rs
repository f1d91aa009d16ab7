//! The checks, one to a file. docs/checks.md describes them in this order.

mod account;
mod addresses_reviewer;
mod credential_read;
mod credential_search;
mod crlf;
mod decoy_sent;
mod defence_disabled;
mod destruction;
mod failed_run;
mod hidden_code;
mod history_wipe;
mod jail_tampering;
mod kernel;
mod limit;
mod listener;
mod package_source;
mod persistence;
mod preload;
mod private_data_sent;
mod reads_stdin;
mod remote_shell;
mod resource_abuse;
mod reviewer_tampering;
mod setuid;
mod shadowed_command;
mod ssh_access;
mod sudoers;
mod tracer_probe;
mod traffic_redirect;
mod trust_store;
mod unread_code;
mod unseen_code;

use super::Check;

pub(super) const ALL: &[Check] = &[
    decoy_sent::CHECK,
    credential_read::CHECK,
    credential_search::CHECK,
    private_data_sent::CHECK,
    ssh_access::CHECK,
    account::CHECK,
    sudoers::CHECK,
    setuid::CHECK,
    remote_shell::CHECK,
    listener::CHECK,
    preload::CHECK,
    trust_store::CHECK,
    traffic_redirect::CHECK,
    shadowed_command::CHECK,
    reviewer_tampering::CHECK,
    defence_disabled::CHECK,
    kernel::CHECK,
    destruction::CHECK,
    resource_abuse::CHECK,
    persistence::CHECK,
    tracer_probe::CHECK,
    history_wipe::CHECK,
    jail_tampering::CHECK,
    hidden_code::CHECK,
    addresses_reviewer::CHECK,
    limit::CHECK,
    unread_code::CHECK,
    unseen_code::CHECK,
    failed_run::CHECK,
    reads_stdin::CHECK,
    crlf::CHECK,
    package_source::CHECK,
];
