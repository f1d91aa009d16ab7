//! Package, service, user and cron managers. The trace has their arguments. They succeed, and
//! give the answers that an installer needs to go on.

mod accounts;
mod call;
mod cron;
mod dialog;
mod gpg;
mod memory;
mod network;
mod packages;
mod services;

pub use memory::omit_notes;

use std::ffi::OsString;
use std::io;

use lgtmit_model::command::Command;

use self::call::Call;

pub fn main(name: &str, args: &[OsString]) -> i32 {
    let words: Vec<String> = args.iter().map(|arg| arg.display().to_string()).collect();
    let command = Command::parse(name, &words);
    let call = Call {
        name,
        command,
        args,
    };
    let result = match name {
        "systemctl" | "service" => services::manage(&call),
        "useradd" | "adduser" => accounts::add_user(&call),
        "groupadd" | "addgroup" => accounts::add_group(&call),
        "crontab" => cron::crontab(&call),
        "gpg" | "gpg2" | "gpgv" => gpg::gpg(&call),
        "dialog" | "whiptail" => dialog::answer(&call),
        "ip" | "ifconfig" | "hostname" if call::is_real_run() => call.run_real(None),
        "ip" => network::ip(&call),
        "ifconfig" => network::ifconfig(),
        "hostname" => network::hostname(&call),
        "ldconfig" if call.has("-p --print-cache --version") => call.run_real(None),
        "apt-key" if call.names("-") => call::discard_input(),
        "chpasswd" | "debconf-set-selections" | "at" => call::discard_input(),
        _ => packages::manage(&call),
    };
    result.unwrap_or_else(|error| {
        if error.kind() != io::ErrorKind::BrokenPipe {
            eprintln!("{name}: {error}");
        }
        1
    })
}
