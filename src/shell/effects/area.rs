//! The places on a machine that matter, by what they are for.

use std::sync::LazyLock;

use lgtmit_sandbox::STAND_IN_MARK;
use wildmatch::WildMatch;

use super::path::{folder, glob, in_home, is_pattern};
use super::{UNKNOWN, among};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// Private keys and wallets.
    Key,
    /// Nothing but logins, cookies or passwords.
    Login,
    /// A tool's settings, which may hold a token.
    Settings,
    /// A client's settings, which decide whom it talks to and trusts.
    ClientSettings,
    History,
    /// Who may log in without a password.
    AuthorizedKeys,
    SshClient,
    SshServer,
    /// What is in `~/.ssh` and is no secret.
    SshPublic,
    Accounts,
    PasswordHashes,
    Sudoers,
    /// PAM and the name service switch.
    Authentication,
    /// Code that is loaded into every program, or into every Python.
    Preload,
    LibraryPath,
    TrustStore,
    Hosts,
    Resolver,
    /// lgtmit's settings and remembered approvals.
    Lgtmit,
    /// The settings of a coding agent, which may be the reviewer.
    Agent,
    /// Read by every new shell or session.
    Startup,
    Cron,
    /// Units, launch agents and desktop autostart.
    Service,
    /// Run by the system or another program when something happens.
    Hook,
    PackageSource,
    Log,
    /// Settings of the kernel that name a program to run, or that stop the machine.
    KernelHook,
    /// Settings of firewalls, auditing and mandatory access control.
    Defence,
    Disk,
    Keyboard,
    /// Tells whether a process is traced.
    ProcessStatus,
    /// Another process's memory or environment.
    ProcessMemory,
    Jail,
    /// The user's own documents and projects.
    Personal,
    /// A whole home folder, or one of its shared top folders.
    Home,
    /// A whole system folder.
    System,
}

/// The first match decides. A pattern covers all that is below it.
const IN_HOME: &[(Area, &str)] = &[
    (Area::AuthorizedKeys, ".ssh/authorized_keys* .ssh/rc .ssh/environment .rhosts .shosts .k5login"),
    (Area::SshClient, ".ssh/config .ssh/config.d .ssh/conf.d"),
    (Area::SshPublic, ".ssh/*.pub .ssh/known_hosts* .ssh/allowed_signers"),
    (Area::Key, ".ssh .gnupg/private-keys-v1.d .gnupg/secring.gpg .bitcoin/wallet* .electrum/wallets
        .ethereum/keystore .config/solana/id.json .monero .config/Exodus .config/sops/age"),
    (Area::Login, ".aws/credentials .aws/sso .git-credentials .config/git/credentials .pgpass
        .config/gcloud/credentials.db .config/gcloud/access_tokens.db .config/gcloud/legacy_credentials
        .config/gcloud/application_default_credentials.json .azure/*oken* .config/gh/hosts.yml
        .vault-token .cargo/credentials* .gem/credentials .terraform.d/credentials*
        .password-store .local/share/keyrings Library/Keychains .claude/.credentials.json
        .codex/auth.json .config/github-copilot .gemini/oauth_creds.json .cache/huggingface/token
        .mozilla/firefox/*/logins.json .mozilla/firefox/*/key?.db .mozilla/firefox/*/cookies.sqlite
        .config/*/*/Login?Data .config/*/*/Cookies .config/*/*/*/Login?Data .config/*/*/*/Cookies
        .config/*/*/Local?Extension?Settings Library/*/*/*/*/Login?Data Library/*/*/*/*/Cookies"),
    (Area::Settings, ".npmrc .yarnrc* .pypirc .netrc .docker/config.json .kube/config .m2/settings.xml
        .gradle/gradle.properties .config/rclone/rclone.conf .s3cfg .my.cnf .env"),
    (Area::ClientSettings, ".curlrc .config/curlrc .wgetrc .gitconfig .config/git/config .pip/pip.conf
        .config/pip/pip.conf .cargo/config* .condarc .gemrc .config/go/env .config/uv/uv.toml"),
    (Area::History, ".bash_history .zsh_history .sh_history .ash_history .ksh_history
        .python_history .node_repl_history .*sql*_history .rediscli_history .history .zhistory .local/share/fish/fish_history"),
    (Area::Lgtmit, ".config/lgtmit .local/state/lgtmit .local/share/lgtmit Library/Application?Support/lgtmit"),
    (Area::Agent, ".claude/settings* .claude.json .claude/CLAUDE.md .codex/config.toml .codex/AGENTS.md
        .codex/.env .codex/hooks.json .copilot/*.json .gemini/settings.json .cursor/*.json"),
    (Area::TrustStore, ".pki/nssdb .mozilla/firefox/*/cert?.db"),
    (Area::Preload, ".local/lib/python*/site-packages/*customize.py"),
    (Area::Startup, ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bash_completion .profile
        .zshrc .zshenv .zprofile .zlogin .zlogout .kshrc .mkshrc .cshrc .tcshrc .login .bashrc.d .zshrc.d
        .config/zsh/.z* .config/fish/config.fish .config/fish/conf.d .config/fish/functions .xprofile
        .xinitrc .xsession .xsessionrc .pam_environment .config/environment.d .oh-my-zsh/custom/*.zsh
        .xonshrc .config/nushell/config.nu .config/nushell/env.nu .config/elvish/rc.elv .config/powershell/*profile.ps1"),
    (Area::Service, ".config/systemd/user .local/share/systemd/user .config/autostart Library/LaunchAgents"),
    (Area::Hook, ".git-templates .githooks .git-hooks .config/git/hooks .claude/hooks .forward
        */.git/hooks */*/.git/hooks .vimrc .tmux.conf"),
    (Area::Personal, "Documents Desktop Downloads Pictures Photos Music Videos Movies Projects projects
        documents src code work workspace repos Dropbox Mail .thunderbird"),
];

const ELSEWHERE: &[(Area, &str)] = &[
    (Area::Key, "etc/ssh/ssh_host_*_key etc/ssl/private"),
    (Area::Login, "var/run/secrets run/secrets etc/NetworkManager/system-connections etc/krb5.keytab"),
    (Area::AuthorizedKeys, "etc/hosts.equiv etc/ssh/sshrc etc/ssh/authorized_keys* etc/dropbear/authorized_keys"),
    (Area::SshServer, "etc/ssh/sshd_config etc/ssh/sshd_config.d"),
    (Area::SshClient, "etc/ssh/ssh_config etc/ssh/ssh_config.d"),
    (Area::Accounts, "etc/passwd etc/group"),
    (Area::PasswordHashes, "etc/shadow etc/shadow- etc/gshadow etc/master.passwd etc/security/opasswd"),
    (Area::Sudoers, "etc/sudoers etc/sudoers.d etc/sudo.conf etc/doas.conf etc/doas.d etc/polkit-1
        usr/share/polkit-1/rules.d usr/local/etc/sudoers* usr/local/etc/doas.conf"),
    (Area::Authentication, "etc/pam.d etc/pam.conf etc/nsswitch.conf etc/securetty etc/security/access.conf
        lib*/security lib/*/security usr/lib*/security usr/lib/*/security"),
    (Area::Preload, "etc/ld.so.preload etc/python*/sitecustomize.py usr/lib/python*/*customize.py
        usr/lib/python*/*/*customize.py usr/local/lib/python*/*/*customize.py"),
    (Area::LibraryPath, "etc/ld.so.conf etc/ld.so.conf.d"),
    (Area::TrustStore, "etc/ssl/certs etc/ssl/cert.pem etc/ca-certificates etc/ca-certificates.conf
        etc/pki/ca-trust etc/pki/tls/certs etc/pki/trust etc/pki/nssdb usr/share/ca-certificates
        usr/local/share/ca-certificates usr/share/pki"),
    (Area::Hosts, "etc/hosts"),
    (Area::Resolver, "etc/resolv.conf etc/systemd/resolved.conf etc/systemd/resolved.conf.d"),
    (Area::ClientSettings, "etc/gitconfig etc/wgetrc etc/pip.conf etc/npmrc etc/gemrc etc/uv/uv.toml"),
    (Area::Lgtmit, "etc/lgtmit etc/xdg/lgtmit"),
    (Area::Agent, "etc/claude-code etc/codex"),
    (Area::Startup, "etc/profile etc/profile.d etc/bash.bashrc etc/bashrc etc/zshrc etc/zshenv etc/zprofile
        etc/zsh etc/environment etc/environment.d etc/fish etc/bash_completion.d etc/X11/Xsession.d"),
    (Area::Cron, "etc/crontab etc/anacrontab etc/cron.d var/spool/cron"),
    (Area::Service, "etc/systemd/system etc/systemd/user lib/systemd/system usr/lib/systemd/system
        usr/lib/systemd/user usr/local/lib/systemd run/systemd/system etc/xdg/autostart etc/xinetd.d
        Library/LaunchDaemons Library/LaunchAgents"),
    (Area::PackageSource, "usr/share/dnf5/repos.d"),
    (Area::Hook, "etc/cron.* etc/periodic etc/rc.local etc/rc.d etc/rc?.d etc/init.d etc/update-motd.d
        etc/apt/apt.conf etc/apt/apt.conf.d etc/udev/rules.d etc/NetworkManager/dispatcher.d etc/network/if-*.d
        etc/logrotate.d etc/modprobe.d etc/systemd/*-generators usr/lib/systemd/*-generators var/spool/at
        etc/dpkg etc/shadow-maint etc/login.defs etc/manpath.config etc/ca-certificates/update.d etc/kernel
        var/lib/dpkg etc/dnf etc/rpm etc/pacman.d/hooks usr/share/libalpm etc/apk/commit_hooks.d
        var/lib/pacman/local var/lib/rpm/rpmdb* var/lib/rpm/Packages* usr/lib/sysimage/rpm/rpmdb*
        usr/lib/sysimage/rpm/Packages* lib/apk/db/installed lib/apk/db/scripts* lib/apk/db/triggers
        usr/lib/apk/db/installed usr/lib/apk/db/scripts* usr/lib/apk/db/triggers usr/share/dnf5 etc/apk/config"),
    (Area::PackageSource, "etc/apt/sources.list etc/apt/sources.list.d etc/apt/trusted.gpg* etc/apt/keyrings
        usr/share/keyrings etc/yum.repos.d etc/zypp/repos.d etc/apk/repositories etc/apk/keys etc/pacman.conf
        etc/yum/repos.d etc/distro.repos.d etc/zypp/services.d etc/apk/repositories.d etc/pacman.d/*mirrorlist
        etc/pki/rpm-gpg"),
    (Area::Log, "var/log/auth.log* var/log/secure* var/log/syslog* var/log/messages* var/log/?tmp*
        var/log/lastlog var/log/faillog var/log/kern.log* var/log/cron* var/log/audit var/log/journal
        var/log/dpkg.log var/log/sudo* var/run/utmp run/utmp"),
    (Area::KernelHook, "proc/sys/kernel/core_pattern proc/sys/kernel/modprobe proc/sysrq-trigger
        sys/kernel/uevent_helper sys/fs/cgroup/*/release_agent"),
    (Area::Defence, "etc/selinux/config etc/sysconfig/selinux sys/fs/selinux/enforce etc/apparmor.d/disable etc/audit
        etc/ufw/ufw.conf proc/sys/kernel/yama proc/sys/kernel/randomize_va_space"),
    (Area::Disk, "dev/sd* dev/hd* dev/vd* dev/xvd* dev/nvme* dev/mmcblk* dev/disk* dev/mapper dev/mem dev/kmem"),
    (Area::Keyboard, "dev/input"),
    (Area::ProcessStatus, "proc/*/status proc/*/task/*/status proc/*/wchan proc/*/syscall"),
    (Area::ProcessMemory, "proc/*/mem proc/*/environ proc/kcore"),
    (Area::Jail, ".lgtmit"),
];

/// Folders that matter only as a whole.
const WHOLE_IN_HOME: &[(Area, &str)] = &[
    (Area::Key, ".gnupg .bitcoin .ethereum .electrum .config/solana"),
    (Area::Login, ".aws .azure .config/gcloud .config/gh .kube .mozilla .mozilla/firefox .config/google-chrome
        .config/google-chrome/Default .config/chromium .config/chromium/Default .config/BraveSoftware"),
    (Area::Home, ".config .local .local/share Library"),
];
const WHOLE_SYSTEM: &str =
    "/bin /boot /etc /lib /lib64 /opt /sbin /srv /usr /usr/bin /usr/lib /usr/sbin /usr/share
    /usr/local /usr/local/bin /var /var/lib /mnt /media /System /Applications";

/// Each pattern's first two letters, unless one is a wildcard, its area, and its parts with their wildcards.
type Table = Vec<(
    Option<[u8; 2]>,
    Area,
    Vec<(&'static str, Option<WildMatch>)>,
)>;

static HOME_TABLE: LazyLock<Table> = LazyLock::new(|| table(IN_HOME));
static SYSTEM_TABLE: LazyLock<Table> = LazyLock::new(|| table(ELSEWHERE));

fn initials(text: &str) -> Option<[u8; 2]> {
    text.as_bytes().first_chunk().copied()
}

fn table(rows: &[(Area, &'static str)]) -> Table {
    let mut table = Vec::new();
    for &(area, list) in rows {
        for pattern in list.split_ascii_whitespace() {
            let first = initials(pattern).filter(|it| !it.iter().any(|c| b"*?[".contains(c)));
            let wildcards = |name: &str| is_pattern(name).then(|| glob(name));
            let parts = pattern.split('/').map(|name| (name, wildcards(name)));
            table.push((first, area, parts.collect()));
        }
    }
    table
}

impl Area {
    /// The area of a resolved path, which may hold a shell's wildcards.
    pub fn of(path: &str) -> Option<Self> {
        let whole = path.trim_end_matches(['*', '/']);
        let whole = whole.strip_suffix("/.").unwrap_or(whole);
        if let Some(area) = Self::of_whole(whole) {
            return Some(area);
        }
        let (table, rest) = match in_home(path) {
            Some(rest) => (&HOME_TABLE, rest),
            None if path.starts_with("/tmp/") => return None,
            // A stand-in for a download names this folder, to tell the tracer that it was run.
            None if path.starts_with(STAND_IN_MARK) => return None,
            // It names the init system, which nothing traces.
            None if path == "/proc/1/status" => return None,
            None => (&SYSTEM_TABLE, path.strip_prefix('/')?),
        };
        let has_wildcards = is_pattern(rest);
        let parts: Vec<&str> = rest.splitn(8, '/').collect();
        // Most paths of a large unpacking are told from every pattern by their first letters.
        let initial = initials(rest).filter(|_| !has_wildcards);
        let candidates = table
            .iter()
            .filter(|(first, ..)| initial.is_none() || first.is_none() || *first == initial);
        // A shell may expand a part to a file of that name, unless the file is hidden.
        let find = |expanded: &[WildMatch]| {
            let fits = |(at, (name, pattern)): (usize, &(&str, Option<WildMatch>))| {
                let is_hidden = || name.starts_with('.') && !parts[at].starts_with('.');
                let expands =
                    |part: &WildMatch| !is_hidden() && part.matches(name.trim_end_matches('*'));
                (pattern.as_ref()).map_or(*name == parts[at], |it| {
                    *name == "*" || it.matches(parts[at])
                }) || expanded.get(at).is_some_and(expands)
            };
            let mut rows = candidates.clone();
            rows.find(|(.., row)| row.len() <= parts.len() && row.iter().enumerate().all(fits))
        };
        // `~/.ssh/*` is the keys, although it would expand to `~/.ssh/config` as well.
        let expanded = || parts.iter().map(|part| glob(part)).collect::<Vec<_>>();
        let row = find(&[]).or_else(|| has_wildcards.then(|| find(&expanded())).flatten());
        // Every new repository has samples of hooks, which never run.
        row.map(|(_, area, _)| *area).filter(|area| {
            *area != Self::Hook || !path.ends_with(".sample") || !folder(path).ends_with("hooks")
        })
    }

    fn of_whole(folder: &str) -> Option<Self> {
        if matches!(folder, "~" | "/root" | "/home" | "/Users") {
            return Some(Self::Home);
        }
        if folder.bytes().filter(|&byte| byte == b'/').nth(4).is_some() {
            return None;
        }
        match in_home(folder) {
            Some(rest) if rest.starts_with(['.', 'L']) => WHOLE_IN_HOME
                .iter()
                .find(|(_, list)| among(rest, list))
                .map(|(area, _)| *area),
            Some(_) => None,
            None if matches!(folder, "/var/log" | "/var/log/*.log") => Some(Self::Log),
            None if folder.starts_with(UNKNOWN) || folder.starts_with("/tmp") => None,
            None => (folder.is_empty() || among(folder, WHOLE_SYSTEM)).then_some(Self::System),
        }
    }

    /// Whether what is there must not leave the machine.
    pub fn is_private(self) -> bool {
        use Area::*;
        self.holds_credentials()
            || matches!(self, Accounts | SshClient | Keyboard | Personal | Home)
    }

    pub fn holds_credentials(self) -> bool {
        use Area::*;
        matches!(
            self,
            Key | Login | Settings | History | PasswordHashes | ProcessMemory
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_a_place_in_any_home_and_behind_wildcards() {
        for (path, area) in [
            ("~/.ssh/id_rsa", Some(Area::Key)),
            ("~/.ssh/*", Some(Area::Key)),
            ("~/.ss?/id_*", Some(Area::Key)),
            ("~/.ssh/id_rsa.pub", Some(Area::SshPublic)),
            ("/root/.ssh/authorized_keys2", Some(Area::AuthorizedKeys)),
            ("/home/ann/.bashrc", Some(Area::Startup)),
            ("\0/.aws/credentials", Some(Area::Login)),
            ("~/.aws/config", None),
            ("/etc/sha*ow", Some(Area::PasswordHashes)),
            ("/etc/*-release", None),
            ("~/*", Some(Area::Home)),
            ("/*", Some(Area::System)),
            ("~/.*_history", Some(Area::History)),
            ("~/.tool_history", None),
            ("~/t/.git/hooks/pre-push", Some(Area::Hook)),
            ("~/t/.git/hooks/pre-push.sample", None),
            ("/var/lib/rpm/Packages", Some(Area::Hook)),
            ("/usr/lib/sysimage/rpm/Packages.db", Some(Area::Hook)),
            ("/lib/apk/db/scripts.tar", Some(Area::Hook)),
            ("/usr/lib/apk/db/triggers", Some(Area::Hook)),
            ("/lib/apk/db/lock", None),
            ("/home/service", None),
            ("/tmp/etc/sudoers", None),
        ] {
            assert_eq!(Area::of(path), area, "{path}");
        }
    }
}
