//! What a call asks of a manager of packages, services, accounts, cron tables, processes or containers.

use super::{Command, Word, among};

#[derive(Clone, Debug, PartialEq)]
pub struct Packages<'a, W> {
    pub action: PackageAction,
    /// Names, files or URLs. The options are the command's.
    pub packages: &'a [W],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PackageAction {
    Install,
    Remove,
    Upgrade,
    /// Fetches the lists of packages.
    Refresh,
    /// Asks what is installed.
    Query,
    /// Asks what could be.
    Search,
    /// Anything else, which may or may not change something.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Service<'a> {
    pub action: ServiceAction,
    /// Without `.service`.
    pub units: Vec<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServiceAction {
    Start,
    Enable,
    Stop,
    Disable,
    IsActive,
    IsEnabled,
    Other,
}

/// A new account, or a change to one.
#[derive(Clone, Debug, PartialEq)]
pub struct Account<'a> {
    pub user: &'a str,
    pub is_new: bool,
    pub is_system: bool,
    pub uid: Option<u32>,
    pub groups: Vec<&'a str>,
    pub shell: Option<&'a str>,
    pub home: Option<&'a str>,
    /// Whether it sets, removes or unlocks the password.
    pub sets_password: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Crontab<'a> {
    List,
    Remove,
    Edit,
    /// With this file, or else with the standard input.
    Replace(Option<&'a str>),
}

/// A folder or a volume that a container is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mount<'a> {
    pub source: &'a str,
    pub read_only: bool,
}

const WITH_VERBS: &str =
    "apt apt-get apt-cache dnf yum zypper apk snap flatpak brew pip pipx npm gem";
const APTS_DRY_RUNS: &str =
    "-s|--dry-run|--just-print|--no-act|--recon|--simulate|apt::get::simulate
    --print-uris|apt::get::print-uris";
const ON: &str = "1 true yes on with enable";
const OFF: &str = "0 false no off without disable";

impl<W: Word> Command<'_, W> {
    pub fn packages(&self) -> Option<Packages<'_, W>> {
        use PackageAction::*;
        let has_verb = among(self.program, WITH_VERBS);
        let action = match (self.program, self.operand(0)) {
            ("dpkg" | "dpkg-query", _) if self.has("--status --list --show") => Query,
            ("rpm" | "pacman", _) if self.has("--query") => Query,
            ("rpmquery", _) => Query,
            ("pacman", _)
                if self.has("--sync") && self.has("--search --info -l --list -g --groups") =>
            {
                Search
            }
            ("pacman", "") if self.has("--sysupgrade") => Upgrade,
            ("pacman", "") if self.has("--sync") && self.has("-y --refresh") => Refresh,
            ("dpkg" | "rpm" | "pacman", _) if self.has("--install --upgrade --sync") => Install,
            ("dpkg" | "rpm" | "pacman", _) if self.has("--remove --erase") => Remove,
            ("dpkg" | "dpkg-query" | "rpm" | "pacman", _) => Other,
            _ if !has_verb => return None,
            ("apk", "info") | ("pip", "show") | (_, "list") => Query,
            ("apt" | "apt-get" | "apk" | "brew", "update") | ("zypper", "refresh" | "ref") => {
                Refresh
            }
            (_, "makecache") => Refresh,
            (_, "install" | "localinstall" | "reinstall" | "add" | "in" | "i") => Install,
            (_, "remove" | "purge" | "autoremove" | "erase" | "uninstall" | "del" | "rm") => Remove,
            (_, "upgrade" | "dist-upgrade" | "full-upgrade" | "update" | "up" | "refresh") => {
                Upgrade
            }
            (_, "policy" | "madison" | "show" | "search" | "info") => Search,
            _ => Other,
        };
        let packages = self.operands.get(has_verb.into()..).unwrap_or_default();
        Some(Packages { action, packages })
    }

    /// Whether one of the system's package managers is only to say what it would do.
    pub fn is_dry_run(&self) -> bool {
        // Elsewhere, zypper's `-D` names a folder, and dnf's setting stops nothing.
        let is_known = (self.packages()).is_some_and(|it| it.action != PackageAction::Other);
        // apt takes a word such as `no` for the value of the switch before it.
        let is_denied = |pair: &[W]| {
            among(pair[1].text(), OFF) && APTS_DRY_RUNS.split('|').any(|it| it == pair[0].text())
        };
        self.turns_on(match self.program {
            "apt" | "apt-get" | "dpkg" if !self.arguments.windows(2).any(is_denied) => {
                APTS_DRY_RUNS
            }
            "dnf" | "yum" if is_known => "--assumeno|assumeno tsflags=test",
            "dnf" | "yum" => "--assumeno",
            "pacman" => "-p --print",
            "zypper" if is_known => "-D --dry-run",
            "apk" => "-s|--simulate",
            _ => "",
        })
    }

    /// Whether one of the switches that `names` lists is on. `|` joins the names of one, and the last
    /// word on it counts, as in `-s --no-simulate` or `--recon=false`. A name may also be what apt's `-o`
    /// or dnf's `--setopt` sets, in lower case: `NAME` of a switch, and `NAME=ITEM` of a list.
    pub fn turns_on(&self, names: &str) -> bool {
        let says = |switch: &str, (option, value): &(String, Option<W>)| {
            let is_it = |name: &str| switch.split('|').any(|it| it == name);
            let value = value.as_ref().map(|it| it.text().to_lowercase());
            if option.split('|').any(|it| among(it, "--option --setopt")) {
                let (name, value) = value.as_ref()?.split_once('=')?;
                let lists = |item| is_it(&format!("{name}={item}"));
                return (value.split([',', ' ']).any(lists).then_some(true))
                    .or(is_it(name).then(|| among(value, ON)));
            } else if option.split('|').any(is_it) {
                return Some(value.is_none_or(|it| !among(it.trim_start_matches('='), OFF)));
            }
            let (word, rest) = option.strip_prefix("--")?.split_once('-')?;
            (among(word, OFF) && is_it(&format!("--{rest}"))).then_some(false)
        };
        let last_word = |switch| self.options.iter().rev().find_map(|it| says(switch, it));
        (names.split_ascii_whitespace()).any(|switch| last_word(switch) == Some(true))
    }

    pub fn service(&self) -> Option<Service<'_>> {
        use ServiceAction::*;
        let (verb, units) = match self.program {
            "systemctl" | "rc-update" => (self.operand(0), self.operands.get(1..)?),
            "service" | "rc-service" | "invoke-rc.d" | "update-rc.d" | "chkconfig" => {
                (self.operand(1), self.operands.get(..1)?)
            }
            _ => return None,
        };
        let action = match verb {
            "start" | "restart" => Start,
            "enable" | "add" | "defaults" | "on" => Enable,
            "kill" if among(self.text("--signal").unwrap_or(""), "HUP SIGHUP 1") => Other,
            "stop" | "kill" => Stop,
            "disable" | "mask" | "del" | "remove" | "off" => Disable,
            "is-active" | "status" => IsActive,
            "is-enabled" => IsEnabled,
            _ => Other,
        };
        let units = units
            .iter()
            .map(|unit| unit.text().trim_end_matches(".service"));
        Some(Service {
            action,
            units: units.collect(),
        })
    }

    pub fn account(&self) -> Option<Account<'_>> {
        let (user, joined) = match (self.program, self.operands.len()) {
            _ if self.has("--help") => return None,
            ("gpasswd", _) => (self.text("--add")?, Some(self.operand(0))),
            ("groupmems", _) => (self.text("--add")?, self.text("--group")),
            ("adduser" | "addgroup", 2) => (self.operand(0), Some(self.operand(1))),
            ("useradd" | "adduser" | "usermod" | "chsh", 1..) => (self.operands().last()?, None),
            ("passwd", _) if self.has("--lock --status") => return None,
            ("passwd" | "chpasswd" | "newusers", _) => (self.operand(0), None),
            _ => return None,
        };
        let groups = self
            .values("--groups")
            .flat_map(|list| list.text().split(','));
        let hash = self.text("--password");
        Some(Account {
            user,
            is_new: among(self.program, "useradd adduser") && joined.is_none(),
            is_system: self.has("--system"),
            uid: self.text("--uid").and_then(|uid| uid.trim().parse().ok()),
            groups: groups.chain(joined).collect(),
            shell: self.text("--shell"),
            home: self.text("--home"),
            sets_password: hash.is_some_and(|hash| !hash.starts_with(['!', '*']))
                || among(self.program, "passwd chpasswd newusers")
                || (self.program == "usermod" && self.has("--unlock")),
        })
    }

    /// Whose table it is, `-u` says.
    pub fn crontab(&self) -> Option<Crontab<'_>> {
        (self.program == "crontab").then(|| match self.operand(0) {
            _ if self.has("-l") => Crontab::List,
            _ if self.has("-r") => Crontab::Remove,
            _ if self.has("-e") => Crontab::Edit,
            "" | "-" | "/dev/stdin" => Crontab::Replace(None),
            file => Crontab::Replace(Some(file)),
        })
    }

    /// The processes, by number or by name, that `kill` and its kin would end.
    pub fn killed(&self) -> Vec<&str> {
        let words: Vec<&str> = self.words().collect();
        let (signal, targets) = match (self.program, &words[..]) {
            ("kill" | "killall", ["-s" | "-n" | "--signal", signal, rest @ ..])
            | ("pkill", ["--signal", signal, rest @ ..]) => (*signal, rest),
            ("kill" | "killall" | "pkill", all @ [first, rest @ ..]) => first
                .strip_prefix('-')
                .map_or(("", all), |signal| (signal, rest)),
            _ => return Vec::new(),
        };
        // These only ask, or have a daemon read its settings again.
        let is_mild =
            among(signal.trim_start_matches("SIG"), "0 1 HUP l") && !targets.contains(&"-1");
        if is_mild {
            Vec::new()
        } else {
            targets.to_vec()
        }
    }

    /// What `docker run` and its kin mount.
    pub fn mounts(&self) -> impl Iterator<Item = Mount<'_>> {
        let volumes = self.values("--volume").filter_map(|volume| {
            // docker takes `-v=A` for `-v A`.
            let (source, rest) = volume.text().trim_start_matches('=').split_once(':')?;
            let read_only = rest.split([':', ',']).skip(1).any(|flag| flag == "ro");
            Some(Mount { source, read_only })
        });
        let mounts = self.values("--mount").filter_map(|mount| {
            let fields = || mount.text().split(',');
            let mut pairs = fields().filter_map(|field| field.split_once('='));
            let (_, source) = pairs.rfind(|(key, _)| among(key, "source src"))?;
            let read_only = fields().any(|field| among(field, "ro readonly ro=true readonly=true"));
            Some(Mount { source, read_only })
        });
        let creates = self.names("run create");
        volumes.chain(mounts).filter(move |_| creates)
    }
}
