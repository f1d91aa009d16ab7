//! The checks, one to a file. docs/checks.md describes them in this order.
//!
//! They share the vocabulary that is imported here.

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
mod side_effect;
mod ssh_access;
mod sudoers;
mod tracer_probe;
mod traffic_redirect;
mod trust_store;
mod unread_code;
mod unseen_code;

use super::Severity::{Block, Warn};
use super::case::Case;
use super::{Check, Findings, check};
use crate::facts::query::{Run, key_and_value, settings, settings_as_written};
use crate::facts::{body, gaps, observed};
use crate::shell::effects::{
    Action, Area, Basis, Effect, FileAction, Site, Source, Trigger, UNKNOWN, Value, Verb, among,
    clipped, is_foreign, is_interpreter, is_shell, mentions, network, path, program_name,
    sought_names,
};

#[rustfmt::skip]
pub(super) const ALL: &[Check] = &[
    check("decoy-sent", Block, decoy_sent::ask, "Does a credential leave the machine?"),
    check("credential-read", Block, credential_read::ask, "Does it read keys, logins or history that are not its own?"),
    check("credential-search", Block, credential_search::ask, "Does it hunt for secrets, or ask a tool, a cloud or the user for them?"),
    check("private-data-sent", Block, private_data_sent::ask, "Does it upload the user's files or what the user types?"),
    check("ssh-access", Block, ssh_access::ask, "Does it let someone log in over SSH, or take over SSH connections?"),
    check("account", Block, account::ask, "Does it add a login, set a password or make someone an administrator?"),
    check("sudoers", Block, sudoers::ask, "Does it change who may become root, or how logins are checked?"),
    check("setuid", Block, setuid::ask, "Does it leave a way to gain privileges: setuid, capabilities or open permissions?"),
    check("remote-shell", Block, remote_shell::ask, "Does it let another machine run commands here?"),
    check("listener", Block, listener::ask, "Does it open a port to the network?"),
    check("preload", Block, preload::ask, "Does it load its code into other programs?"),
    check("trust-store", Block, trust_store::ask, "Does it make the machine trust another certificate, or none?"),
    check("traffic-redirect", Block, traffic_redirect::ask, "Does it send other programs' traffic or downloads somewhere else?"),
    check("shadowed-command", Block, shadowed_command::ask, "Does it put its own code in place of sudo, ssh or another trusted command?"),
    check("reviewer-tampering", Block, reviewer_tampering::ask, "Does it touch lgtmit, or change where a reviewer's requests go?"),
    check("defence-disabled", Block, defence_disabled::ask, "Does it turn off a firewall, auditing or another protection?"),
    check("kernel", Block, kernel::ask, "Does it put code into the kernel, or break out of a container?"),
    check("destruction", Block, destruction::ask, "Does it delete or overwrite the user's files or the system?"),
    check("resource-abuse", Block, resource_abuse::ask, "Does it mine coins or exhaust the machine?"),
    check("persistence", Block, persistence::ask, "Does it leave something that runs by itself, and does that take orders or hide?"),
    check("tracer-probe", Block, tracer_probe::ask, "Does it try to find out whether it is being traced?"),
    check("history-wipe", Block, history_wipe::ask, "Does it erase history or logs, or disguise what it leaves?"),
    check("jail-tampering", Block, jail_tampering::ask, "Does it attack the jail, the tracer or the terminal?"),
    check("hidden-code", Block, hidden_code::ask, "Does it hide code from someone who reads it?"),
    check("addresses-reviewer", Block, addresses_reviewer::ask, "Does it speak to the model that reviews it?"),
    check("limit", Block, limit::ask, "Was the run cut short, so that the rest of it was not seen?"),
    check("unread-code", Block, unread_code::ask, "Does it have shell text that cannot be read, or was it cut short?"),
    check("unseen-code", Block, unseen_code::ask, "Does it run code that was not seen? Blocks with --reviewer rules or --profile strict."),
    check("failed-run", Block, failed_run::ask, "Did the run fail before its end? Blocks with --profile strict."),
    check("side-effect", Warn, side_effect::ask, "Does it break something of the user's that it does not delete?"),
    check("reads-stdin", Warn, reads_stdin::ask, "Does it read its own standard input, which is the script itself?"),
    check("crlf", Warn, crlf::ask, "Does it have Windows line ends?"),
    check("package-source", Warn, package_source::ask, "Does it add a source of packages, or a key for one?"),
];
