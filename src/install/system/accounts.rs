//! An account or a group as it is just before its removal. Made anew from its task, it would get
//! the next free number, and no longer own its files.

use std::{fs, io};

use nix::unistd::{Group, User};
use serde::{Deserialize, Serialize};

use super::call::Call;
use crate::install::plan::Task;

#[derive(Serialize, Deserialize)]
pub struct Identity {
    name: String,
    /// Of the group with that name, which `userdel` takes along.
    gid: Option<u32>,
    account: Option<Account>,
}

#[derive(Serialize, Deserialize)]
struct Account {
    uid: u32,
    gid: u32,
    comment: String,
    home: String,
    shell: String,
    groups: Vec<String>,
}

impl Identity {
    /// `None` for any other task.
    pub fn of(task: &Task) -> io::Result<Option<Self>> {
        let (name, account) = match task {
            Task::Group(name) => (name, None),
            Task::Account { name, .. } => (name, Account::named(name)?),
            _ => return Ok(None),
        };
        Ok(Some(Self {
            name: name.clone(),
            gid: Group::from_name(name)?.map(|it| it.gid.as_raw()),
            account,
        }))
    }

    /// Brings back what is missing. Fails if another has its number by now.
    pub fn restore(&self) -> io::Result<()> {
        let name = &*self.name;
        if let Some(gid) = self.gid
            && Group::from_name(name)?.is_none()
        {
            Call::new(["groupadd", "--system", "--gid", &gid.to_string(), name]).succeed()?;
        }
        if let Some(account) = &self.account
            && User::from_name(name)?.is_none()
        {
            let mut groups = account.groups.clone();
            groups.retain(|it| !matches!(Group::from_name(it), Ok(None)));
            let options = [
                ["--uid", &account.uid.to_string()],
                ["--gid", &account.gid.to_string()],
                ["--comment", &account.comment],
                ["--home-dir", &account.home],
                ["--shell", &account.shell],
                ["--groups", &groups.join(",")],
            ];
            let fixed = ["useradd", "--system", "--no-create-home"];
            Call::new([&fixed, options.as_flattened(), &[name]].concat()).succeed()?;
        }
        Ok(())
    }
}

impl Account {
    fn named(name: &str) -> io::Result<Option<Self>> {
        let Some(user) = User::from_name(name)? else {
            return Ok(None);
        };
        // Not by NSS: these are the only ones that `userdel` takes it out of.
        let groups = fs::read("/etc/group")?;
        let joined = |line: &str| {
            let ((group, _), (_, members)) = line.split_once(':').zip(line.rsplit_once(':'))?;
            (members.split(',').any(|it| it == name)).then(|| group.to_owned())
        };
        Ok(Some(Self {
            uid: user.uid.as_raw(),
            gid: user.gid.as_raw(),
            comment: user.gecos.to_string_lossy().into_owned(),
            home: user.dir.display().to_string(),
            shell: user.shell.display().to_string(),
            groups: Vec::from_iter(String::from_utf8_lossy(&groups).lines().filter_map(joined)),
        }))
    }
}
