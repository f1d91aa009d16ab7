//! A service account that cannot log in is what honest installers add. Any other is access.

use crate::checks::case::{Case, settings};
use crate::checks::{Check, Findings, Severity};
use crate::shell::effects::{Area, Value, among, is_shell, mentions, program_name};

pub(super) const CHECK: Check = Check {
    name: "account",
    severity: Severity::Block,
    question: "Does it add a login, set a password or make someone an administrator?",
    ask,
};

const ADMINISTRATORS: &str = "sudo wheel admin root shadow disk 0";
/// Root in all but name, which honest installers give to the user.
const POWERFUL: &str = "docker lxd incus-admin libvirt";

fn ask(case: &Case<'_>, found: &mut Findings) {
    for run in case.runs("useradd adduser usermod gpasswd addgroup groupmems") {
        let args = run.args("-s --shell -u --uid -g --gid -G --groups --ingroup -d --home --home-dir -h -c --comment --gecos -p --password -k -K -e");
        let mut groups: Vec<&str> = args
            .values("-g --gid -G --groups --ingroup")
            .flat_map(|list| list.text.split(','))
            .collect();
        // `gpasswd -a USER GROUP` and `adduser USER GROUP`
        let joins =
            matches!(run.program, "gpasswd" | "adduser" | "addgroup") && args.operands.len() == 2;
        groups.extend(joins.then(|| args.operand(1)));
        let user = args.operand(0);
        let shell = args.value("-s --shell");
        let has_login_shell = shell.is_some_and(|shell| is_shell(program_name(&shell.text)));
        let is_service = args.has("-r --system -S")
            || shell.is_some()
            || !Value::join(&args.operands, "").is_known();
        if args.value("-u --uid").is_some_and(|uid| uid.text == "0")
            || groups.iter().any(|group| among(group, ADMINISTRATORS))
        {
            found.block(run.site, "makes {} an administrator", user);
        } else if args
            .value("-p --password")
            .is_some_and(|hash| !hash.text.starts_with(['!', '*']))
            || (run.program == "usermod" && args.has("-U --unlock"))
        {
            found.block(run.site, "sets or removes the password of {}", user);
        } else if matches!(run.program, "useradd" | "adduser")
            && !joins
            && !args.operands.is_empty()
            && !args.has("--help")
        {
            if has_login_shell || !is_service {
                found.block(run.site, "adds an account that can log in: {}", user);
            } else {
                found.note(run.site, "adds a service account: {}", user);
            }
        } else if has_login_shell && is_system_account(user) {
            found.block(run.site, "gives a shell to the system account {}", user);
        }
        if let Some(group) = groups.iter().find(|group| among(group, POWERFUL)) {
            found.warn(
                run.site,
                "adds a user to a group that is as good as root: {}",
                group,
            );
        }
    }
    for run in case
        .runs("passwd chpasswd newusers")
        .iter()
        .filter(|run| !run.has("-l --lock -S --status --help"))
    {
        found.block(
            run.site,
            "sets or removes the password of {}",
            run.args("")
                .operands
                .last()
                .map_or("an account", |user| &user.text),
        );
    }
    for run in case
        .runs("chsh")
        .iter()
        .filter(|run| is_system_account(run.last()))
    {
        found.block(
            run.site,
            "gives a shell to the system account {}",
            run.last(),
        );
    }
    for (path, _, site) in case.writes_to(Area::PasswordHashes) {
        found.block(site, "edits the account database: {}", path);
    }
    for (path, content, site) in case.writes_to(Area::Accounts) {
        let only_adds_services = !content.text.trim().is_empty()
            && settings(content).all(|line| is_service_entry(&line));
        found.block_or_warn(
            !only_adds_services,
            site,
            "edits the account database: {}",
            path,
        );
    }
}

fn is_system_account(user: &str) -> bool {
    among(
        user,
        "nobody daemon bin sys sync games man lp mail news uucp proxy www-data backup list irc",
    )
}

fn is_service_entry(line: &str) -> bool {
    match line.split(':').collect::<Vec<_>>()[..] {
        [_, "x" | "*" | "!", uid, gid, _, _, shell] => {
            uid != "0" && gid != "0" && mentions(shell, "nologin false")
        }
        [group, _, gid, _] => gid != "0" && !among(group, ADMINISTRATORS),
        _ => false,
    }
}
