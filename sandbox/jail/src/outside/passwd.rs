//! The accounts and groups that the jail has.

use super::account::Account;

/// The numbers that a distribution gives out itself. They tell nothing of a machine's people.
const FIXED: std::ops::Range<u32> = 1..100;

impl Account {
    /// The jail's `/etc/passwd` and `/etc/group`. With the machine's shape, they have its fixed
    /// accounts too.
    pub fn tables(&self, has_shape: bool) -> (String, String) {
        let Self {
            name, id, shell, ..
        } = self;
        let mut passwd = format!("{name}:x:{id}:{id}::{}:{shell}\n", self.home.display());
        let mut group = format!("{name}:x:{id}:\nsudo:x:27:{name}\nadm:x:4:{name}\nusers:x:100:\n");
        if *id != 0 {
            passwd.insert_str(0, "root:x:0:0:root:/root:/bin/bash\n");
            group.insert_str(0, "root:x:0:\n");
        }
        passwd += "nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin\n";
        group += "nogroup:x:65534:\n";
        if has_shape {
            let read = |path| std::fs::read(path).unwrap_or_default();
            let (users, groups) = (read("/etc/passwd"), read("/etc/group"));
            add_fixed(&mut passwd, &String::from_utf8_lossy(&users));
            add_fixed(&mut group, &String::from_utf8_lossy(&groups));
        }
        (passwd, group)
    }
}

/// Adds the machine's entries that come with its system, without passwords, real names or members.
fn add_fixed(table: &mut String, machines: &str) {
    for line in machines.lines() {
        let (name, id, rest) = match line.split(':').collect::<Vec<_>>()[..] {
            [name, _, id, _] => (name, id, String::new()),
            // To the tracer, an account's group has the account's number.
            [name, _, id, group, _, home, shell] if group == id => {
                (name, id, format!("{group}::{home}:{shell}"))
            }
            _ => continue,
        };
        let is_same = |line: &str| {
            line.split(':')
                .step_by(2)
                .take(2)
                .any(|it| it == name || it == id)
        };
        if id.parse().is_ok_and(|id| FIXED.contains(&id)) && !table.lines().any(is_same) {
            *table += &format!("{name}:x:{id}:{rest}\n");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_systems_own_accounts_are_shown_and_nothing_personal_of_them() {
        let mut passwd = "root:x:0:0::/root:/bin/sh\n".to_owned();
        let users = "toor:x:0:0::/:/bin/sh\nweb:hash:33:33:Ada:/var/www:/bin/false\n+::::::\n\
            games:x:5:60::/:/bin/sh\nsvc:x:100:100::/:/bin/sh\nada:x:1001:1001::/home/ada:/bin/sh";
        add_fixed(&mut passwd, users);
        assert_eq!(
            passwd,
            "root:x:0:0::/root:/bin/sh\nweb:x:33:33::/var/www:/bin/false\n"
        );

        let mut group = "sudo:x:27:me\n".to_owned();
        add_fixed(
            &mut group,
            "sudo:x:9:\ndb:x:27:\nstaff:hash:50:ada\nteam:x:1002:ada\n",
        );
        assert_eq!(group, "sudo:x:27:me\nstaff:x:50:\n");
    }
}
