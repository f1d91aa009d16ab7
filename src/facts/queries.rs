//! The calls of a manager that only ask.

use lgtmit_sandbox::command::{Command, Crontab, PackageAction, ServiceAction, Word, among};

/// Programs, the verbs with which they ask, and the options that make any call of theirs a question.
/// A word that ends in `-` covers all that start with it.
const QUERIES: &[(&str, &str, &str)] = &[
    (
        "apt apt-get",
        "check changelog depends rdepends indextargets showsrc help",
        "",
    ),
    ("apt-mark", "showhold showauto showmanual", ""),
    ("apt-key", "list finger fingerprint export", ""),
    ("add-apt-repository", "", "-L --list"),
    (
        "dpkg",
        "",
        "-L --listfiles -S --search -p -I --info -c --contents --field -C --audit --get-selections --compare-versions --print- --assert-",
    ),
    ("rpm", "", "--eval -K --checksig -V --verify --showrc"),
    ("rpmkeys", "", "-K --checksig -l --list"),
    ("pacman", "", "-T --deptest"),
    (
        "dnf yum zypper",
        "repolist repoinfo repoquery check-update provides whatprovides repos lr se if",
        "",
    ),
    ("dnf yum", "check-upgrade repo rq ls", ""),
    ("apk", "version", ""),
    (
        "apk snap flatpak brew",
        "find remotes remote-ls connections services outdated",
        "--print- --prefix",
    ),
    (
        "pip pipx",
        "freeze check index debug inspect environment",
        "--dry-run",
    ),
    (
        "npm",
        "ls view root prefix bin get whoami outdated ping",
        "--dry-run",
    ),
    ("gem", "env environment which query contents", ""),
    (
        "systemctl loginctl",
        "cat show show- status is- list- get-default",
        "",
    ),
    ("service", "", "--status-all"),
    (
        "chkconfig update-alternatives",
        "",
        "--list --query --display --get-selections",
    ),
    ("udevadm", "info", ""),
    ("ufw", "status show", "--dry-run"),
    ("iptables", "", "-L --list -S --list-rules -C --check"),
    (
        "firewall-cmd",
        "",
        "--state --list- --get- --query- --info-",
    ),
    ("ldconfig", "", "-p --print-cache"),
    ("modprobe", "", "-n --dry-run -c --showconfig"),
    ("passwd", "", "--status"),
    (
        "gpg gpgv",
        "",
        "--verify -k --list- --fingerprint --show-keys",
    ),
];

pub fn only_asks<W: Word>(command: &Command<'_, W>) -> bool {
    let is_in = |word: &str, list: &str| {
        (list.split_ascii_whitespace())
            .any(|entry| entry == word || entry.ends_with('-') && word.starts_with(entry))
    };
    let is_listed = |&(programs, verbs, options): &(&str, &str, &str)| {
        among(command.program, programs)
            && (is_in(command.operand(0), verbs)
                || command.has(options)
                || command.options().any(|(name, _)| is_in(name, options)))
    };
    let (packages, service) = (command.packages(), command.service());
    matches!(command.arguments, [only] if among(only.text(), "-v -V -h version"))
        || command.has("--version --help")
        || command.is_dry_run()
        || among(
            command.program,
            "apt-cache dpkg-query rpmverify dialog whiptail",
        )
        || command.program == "journalctl" && !command.has("--vacuum-time --rotate --flush")
        || packages.is_some_and(|call| {
            matches!(call.action, PackageAction::Query | PackageAction::Search)
                || command.operand(0) == "config" && among(command.operand(1), "get list ls")
        })
        || service.is_some_and(|call| {
            matches!(
                call.action,
                ServiceAction::IsActive | ServiceAction::IsEnabled
            )
        })
        || command.program == "ip" && !command.names("add del delete set flush change replace")
        || command.program == "ifconfig" && command.operands.len() < 2
        || command.program == "hostname" && command.operands.is_empty() && !command.has("-F")
        || command.crontab() == Some(Crontab::List)
        || QUERIES.iter().any(is_listed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asks(line: &str) -> bool {
        let words: Vec<String> = line.split(' ').map(Into::into).collect();
        only_asks(&Command::parse(&words[0], &words[1..]))
    }

    #[test]
    fn a_question_is_told_from_a_request() {
        for line in [
            "apt-get -v",
            "apt-get -s install jq",
            "dpkg --compare-versions 1 lt 2",
            "dnf5 repo list --enabled",
            "dnf check-upgrade",
            "apk version -t 1 2",
            "systemctl list-units --type service",
            "npm config get prefix",
            "firewall-cmd --query-port=80/tcp",
            "iptables -nL",
            "ip -4 route get 192.0.2.1",
        ] {
            assert!(asks(line), "{line}");
        }
        for line in [
            "apt-get -V install jq",
            "apt-get -s --no-simulate install jq",
            "apt-get remove check",
            "systemctl stop status",
            "npm config set prefix get",
            "journalctl --vacuum-size=1",
            "userdel version x",
            "ip link set eth0 down",
        ] {
            assert!(!asks(line), "{line}");
        }
    }
}
