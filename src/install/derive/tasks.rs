//! Turns the script's calls of the simulated managers into tasks.

use std::io;
use std::path::{Path, PathBuf};

use lgtmit_sandbox::command::{Command, Crontab, PackageAction, ServiceAction, among};
use lgtmit_sandbox::trace::Exec;
use lgtmit_sandbox::{CRON_TABLES, PACKAGES, SIMULATED_VERSION, Untrusted, second_package};

use super::packages::New;
use super::{Given, Left, Obstacle, Omission};
use crate::facts::queries::only_asks;
use crate::install::disk::{Entry, Folder, pour};
use crate::install::plan::{Cache, Lines, Manager, Op, Plan, Task, Unit};
use crate::install::receipt::Own;
use crate::install::system::{holds, is_masked};
use crate::install::transaction::LARGEST_EDIT;

type Call<'a> = Command<'a, Untrusted>;

const NO_LOGIN: &str = "nologin false";
const UNITS: &str =
    "/etc/systemd/system /lib/systemd/system /usr/lib/systemd/system /usr/local/lib/systemd/system";

pub fn read(
    left: &Left,
    own: &Own,
    omissions: &mut Vec<(PathBuf, Omission)>,
) -> Result<Vec<Task>, Obstacle> {
    let mut new_packages = New::default();
    let (mut tasks, mut cancelled) = (Vec::new(), Vec::new());
    // The calls that stop or disable a unit, each with the task that would have to follow it.
    let mut reversals: Vec<(&Exec, Task)> = Vec::new();
    // In `is-active && stop`, the jail says no for the earlier version's service, which would run on.
    let mut doubted = Vec::new();
    for exec in &left.calls {
        let call = exec.command();
        if let Some(asked) = call
            .service()
            .filter(|it| it.action == ServiceAction::IsActive)
        {
            let units = asked
                .units
                .iter()
                .map(|name| unit(name, call.has("--user")));
            doubted.extend(units.filter(|it| it.name.ends_with(".service") && own.has_file_of(it)));
        }
        let mut reversed = Vec::new();
        let found = match only_asks(&call) {
            true => Some(Vec::new()),
            false => of_call(&call, exec, left, &mut reversed),
        };
        let found = found.filter(|all| all.iter().chain(&reversed).all(Task::is_plain));
        for task in found.ok_or_else(|| Obstacle::NoStep(exec.argv.clone()))? {
            if task.in_words().contains(SIMULATED_VERSION) {
                let step = format!("the step to {}", task.in_words());
                return Err(Obstacle::Holds(
                    step.into(),
                    "a version which the jail made up".into(),
                ));
            }
            new_packages.note(exec, &task);
            let before = reversals.len();
            reversals.retain(|it| it.1 != task);
            if let Task::Start(unit) = &task
                && (reversals.len() < before || doubted.contains(unit))
            {
                tasks.push(Task::Restart(unit.clone()));
            }
            tasks.push(task);
        }
        cancelled.extend(tasks.extract_if(.., |task| reversed.contains(task)));
        reversals.extend(reversed.into_iter().map(|task| (exec, task)));
    }
    for (exec, task) in reversals {
        // A unit that is started and stopped again is meant to do something in between.
        let has_run = matches!(task, Task::Start(_)) && cancelled.contains(&task);
        // An upgrade takes that back by itself, where the unit's file goes.
        let is_gone = |file: &PathBuf| left.in_tree(file).symlink_metadata().is_err();
        let is_retired = matches!(&task, Task::Start(unit) | Task::Enable(unit)
            if own.tasks.contains(&task) && own.has_file_of(unit) && own.files_of(unit).all(is_gone));
        let is_written = |unit: &&Unit| {
            UNITS
                .split(' ')
                .any(|it| !left.has_lost(&Path::new(it).join(&unit.name)))
        };
        if let Some(unit) = task.unit().filter(|it| !is_written(it)) {
            let omission = new_packages.check_stop(exec, unit)?;
            omissions.extend(omission.filter(|it| !omissions.contains(it)));
        }
        if let Task::Start(unit) = &task
            && !has_run
            && !is_retired
            && own.has_file_of(unit)
            && own.has_file_of(&socket_of(unit))
            && tasks.contains(&Task::Start(socket_of(unit)))
        {
            // Its next client would start the new version.
            tasks.push(Task::Restart(unit.clone()));
        } else if has_run || !is_retired && holds(&task).unwrap_or(false) {
            return Err(Obstacle::NoStep(exec.argv.clone()));
        }
    }
    omissions.extend(left.without_packages(&new_packages, own)?);
    tasks.extend(cron_tables(left)?);

    // The files come first, so one of each is enough. But a package can bring a source or a unit.
    let mut distinct: Vec<Task> = Vec::new();
    for task in tasks {
        let mut earlier = distinct
            .iter()
            .rev()
            .take_while(|it| !task.is_echo() || !it.is_package());
        if !earlier.any(|it| *it == task) {
            distinct.push(task);
        }
    }
    distinct.sort_by_key(|task| !task.is_early());
    Ok(distinct)
}

/// `None` if no step does that.
fn of_call(call: &Call, exec: &Exec, left: &Left, reversed: &mut Vec<Task>) -> Option<Vec<Task>> {
    let refresh = |cache| Some(vec![Task::Refresh(cache)]);
    let (first, text) = (call.operand(0), |index| call.operand(index).to_owned());
    match call.program {
        // These would act on another system than this.
        _ if call.has("--root --prefix --installroot --sysroot --host --machine") => None,
        "systemctl" | "service" => of_units(call, reversed),
        "useradd" | "adduser" | "usermod" | "gpasswd" => of_accounts(call),
        "addgroup" if call.operands.len() == 2 => of_accounts(call),
        "groupadd" | "addgroup"
            if call.operands.len() == 1 && !call.has("--password --users --gid") =>
        {
            Some(vec![Task::Group(text(0))])
        }
        "chsh" => {
            let caller = if exec.origin.sudo { "root" } else { &left.user };
            let user = call.operands().next().unwrap_or(caller).to_owned();
            Some(vec![Task::Shell {
                user,
                shell: call.text("--shell")?.to_owned(),
            }])
        }
        "crontab" => matches!(call.crontab()?, Crontab::Replace(_)).then(Vec::new),
        "update-alternatives" if call.options().all(|it| among(it.0, "--install --quiet")) => {
            let priority = call
                .operand(3)
                .parse()
                .ok()
                .filter(|_| call.operands.len() == 4)?;
            let (link, name, path) = (text(0), text(1), text(2));
            Some(vec![Task::Alternative {
                link,
                name,
                path,
                priority,
            }])
        }
        "ldconfig" => refresh(Cache::Libraries),
        "mandb" => refresh(Cache::Manuals),
        "update-ca-certificates" => refresh(Cache::Certificates),
        "udevadm" if among(first, "control trigger settle") => refresh(Cache::DeviceRules),
        // Desktops notice new entries by themselves.
        "update-desktop-database" => Some(Vec::new()),
        _ => of_packages(call, exec, left),
    }
}

fn of_packages(call: &Call, exec: &Exec, left: &Left) -> Option<Vec<Task>> {
    let manager = match call.program {
        "apt" | "apt-get" | "dpkg" => Manager::Apt,
        "dnf" => Manager::Dnf,
        "yum" => Manager::Yum,
        "pacman" => Manager::Pacman,
        "zypper" => Manager::Zypper,
        "apk" => Manager::Apk,
        _ => return None,
    };
    let (asked, index) = (call.packages()?, Task::Refresh(Cache::Index(manager)));
    // Each manager's own options for a refresh, and its options and settings for what no step does.
    let (refreshes, differs) = match manager {
        Manager::Apt => (
            "--update",
            "-d|--download-only|apt::get::download-only --only-upgrade|apt::get::only-upgrade --target-release",
        ),
        Manager::Dnf | Manager::Yum => ("", "--downloadonly --offline --store downloadonly"),
        Manager::Pacman => ("-y --refresh", "-w --downloadonly --upgrade --sysupgrade"),
        Manager::Zypper => ("", "-d --download-only"),
        Manager::Apk => ("-U --no-cache --update --update-cache", "-d"),
    };
    let is_other_type = call.text("--type").is_some_and(|it| it != "package");
    match asked.action {
        PackageAction::Refresh => return Some(vec![index]),
        PackageAction::Install if !call.turns_on(differs) && !is_other_type => {}
        _ => return among(call.operand(0), "clean autoclean").then(Vec::new),
    }
    let mut tasks = Vec::from_iter(call.has(refreshes).then_some(index));
    let mut names = Vec::new();
    for (index, package) in asked.packages.iter().map(Untrusted::raw).enumerate() {
        if manager == Manager::Apt && package.ends_with(".deb") {
            let name = Path::new(package).file_name()?;
            let path = Some(second_package(exec.origin.pid, index, name))
                .filter(|it| !left.has_lost(it))
                .unwrap_or_else(|| Path::new(PACKAGES).join(name));
            let file = Entry::at(&left.in_tree(&path))
                .and_then(|it| it.reader())
                .ok()?;
            let content = pour(io::Read::take(file, left.most_bytes), io::sink()).ok()?;
            tasks.push(Task::LocalPackage(path.into(), content));
        } else {
            names.push(package.to_owned());
        }
    }
    let lean = call.has("--no-install-recommends --no-recommends");
    tasks.extend((!names.is_empty()).then_some(Task::Packages {
        manager,
        names,
        lean,
    }));
    Some(tasks)
}

fn unit(name: &str, of_user: bool) -> Unit {
    let name = match name.rsplit_once('.') {
        Some((_, suffix)) if among(suffix, "socket timer path target mount") => name.to_owned(),
        _ => format!("{name}.service"),
    };
    Unit { name, of_user }
}

fn socket_of(service: &Unit) -> Unit {
    let name = format!("{}.socket", service.name.trim_end_matches(".service"));
    unit(&name, service.of_user)
}

fn of_units(call: &Call, reversed: &mut Vec<Task>) -> Option<Vec<Task>> {
    let (asked, of_user) = (call.service()?, call.has("--user"));
    let verb = call.operand((call.program == "service").into());
    let mut tasks = vec![Task::Refresh(Cache::Units { of_user })];
    if call.has("--global --runtime")
        || !among(verb, "daemon-reload daemon-reexec reset-failed") && asked.units.is_empty()
    {
        return None;
    }
    let is_systemds = |folder: &str| match of_user {
        true => folder.ends_with("/.config/systemd/user"),
        false => among(folder, UNITS),
    };
    for name in asked.units {
        // `enable` also takes a unit's file. From any other folder, it would link that in.
        let name = match name.rsplit_once('/') {
            Some((folder, name)) if verb == "enable" && is_systemds(folder) => name,
            _ => name,
        };
        let unit = || unit(name, of_user);
        let now = call.has("--now").then(|| Task::Start(unit()));
        match (asked.action, verb) {
            (ServiceAction::Enable, _) => {
                tasks.extend([Task::Enable(unit())].into_iter().chain(now))
            }
            (_, "start") => tasks.push(Task::Start(unit())),
            (_, "restart") => tasks.extend([Task::Restart(unit()), Task::Start(unit())]),
            (_, "reload-or-restart") => tasks.extend([Task::Reload(unit()), Task::Start(unit())]),
            (_, "try-restart") => tasks.push(Task::Restart(unit())),
            (_, "reload" | "force-reload" | "try-reload-or-restart") => {
                tasks.push(Task::Reload(unit()))
            }
            (_, "stop") => reversed.push(Task::Start(unit())),
            (_, "disable") => reversed.extend([Task::Enable(unit())].into_iter().chain(now)),
            (_, "reset-failed") => {}
            (_, "unmask") if Task::Start(unit()).is_plain() && !is_masked(&unit()) => {}
            _ => return None,
        }
    }
    Some(tasks)
}

fn of_accounts(call: &Call) -> Option<Vec<Task>> {
    let account = call.account().filter(|it| !it.sets_password)?;
    let user = || account.user.to_owned();
    // The typed command puts the first group among the others.
    let primary = call
        .as_spelled()
        .find(|it| among(it.0, "-g --gid --ingroup"));
    let group = primary.and_then(|it| it.1).map(|it| it.raw().to_owned());
    let mut tasks = Vec::new();
    if account.is_new {
        let shell = account.shell.unwrap_or("/usr/sbin/nologin");
        let cannot_log_in = account.shell.is_some() && among(shell.rsplit('/').next()?, NO_LOGIN);
        // No step gives it these.
        let is_special = call.has("--base-dir --key --expiredate --inactive -o --non-unique")
            || call.has("-N --no-user-group") && group.is_none();
        ((account.is_system || cannot_log_in) && !is_special).then_some(())?;
        tasks.push(Task::Account {
            name: user(),
            uid: account.uid,
            home: account
                .home
                .map_or(format!("/home/{}", account.user), str::to_owned),
            shell: shell.to_owned(),
            group: group.clone(),
        });
    } else if call.program == "usermod" {
        // Without -a, it would take the user out of every other group.
        let appends = account.groups.is_empty() || call.has("-a --append");
        let is_known = call
            .as_spelled()
            .all(|it| among(it.0, "-a --append -G --groups -s --shell"));
        (appends && is_known).then_some(())?;
        tasks.extend(account.shell.map(|it| Task::Shell {
            user: user(),
            shell: it.to_owned(),
        }));
    } else if call.as_spelled().any(|it| among(it.0, "-M --members")) {
        return None;
    }
    let joined = account
        .groups
        .iter()
        .filter(|it| Some(**it) != group.as_deref());
    tasks.extend(joined.map(|it| Task::Join {
        user: user(),
        group: (*it).to_owned(),
    }));
    Some(tasks)
}

/// Lines can be added to a table. One that lost the user's lines has no step.
fn cron_tables(left: &Left) -> Result<Vec<Task>, Obstacle> {
    let tables = Folder::open(&left.in_tree(CRON_TABLES.as_ref())).and_then(|it| it.entries());
    let mut tasks = Vec::new();
    for table in tables.unwrap_or_default() {
        let name = table.name().to_string_lossy();
        let placeholder = match left.given.get(&Path::new(CRON_TABLES).join(&*name)) {
            Some(Given::File { content, .. }) => &content[..],
            _ => &[],
        };
        let lines = Lines::around(placeholder, &table.read(LARGEST_EDIT)?);
        let words = ["crontab", "(a new table in place of yours)"];
        let lines = lines.ok_or_else(|| Obstacle::NoStep(words.map(Untrusted::from).into()))?;
        let user = (name != left.user).then(|| name.into_owned());
        tasks.extend((!lines.is_empty()).then_some(Task::Cron { user, lines }));
    }
    Ok(tasks)
}

/// Takes out the lines that the simulated managers wrote for their accounts.
pub fn drop_imitations(plan: &mut Plan) {
    let names: Vec<&[u8]> = (plan.tasks.iter())
        .filter_map(|task| match task {
            Task::Group(name) | Task::Account { name, .. } => Some(name.as_bytes()),
            _ => None,
        })
        .collect();
    plan.steps.retain_mut(|step| match &mut step.op {
        Op::AddLines(lines)
            if ["/etc/passwd", "/etc/group"]
                .iter()
                .any(|it| *step.path == *Path::new(it)) =>
        {
            let is_scripts = |line: &&[u8]| {
                !line
                    .split(|&it| it == b':')
                    .next()
                    .is_some_and(|it| names.contains(&it))
            };
            let all = lines.after.0.split_inclusive(|&byte| byte == b'\n');
            lines.after.0 = all.filter(is_scripts).flatten().copied().collect();
            !lines.is_empty()
        }
        _ => true,
    });
}
