//! The links that enable units. `systemctl disable` would also take those that the user had made.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::install::disk::about;
use crate::install::plan::{Name, Unit};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    path: Name,
    target: Name,
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    all.map(|it| it.path())
}

impl Link {
    fn at(path: &Path) -> Option<Self> {
        let (path, target) = (path.into(), (*fs::read_link(path).ok()?).into());
        Some(Self { path, target })
    }

    /// Those in the folder where `enable` works, and in its folders such as `multi-user.target.wants`.
    pub fn all(of_user: bool) -> Vec<Self> {
        let folder = match of_user {
            // The manager makes them, and seldom has a shell's XDG_CONFIG_HOME.
            true => (std::env::home_dir().unwrap_or_default()).join(".config/systemd/user"),
            false => "/etc/systemd/system".into(),
        };
        let paths = entries(&folder).flat_map(|it| entries(&it).chain([it]));
        paths.filter_map(|it| Self::at(&it)).collect()
    }

    /// Those that enable `unit`, or give it another name.
    pub fn of(unit: &Unit) -> Vec<Self> {
        let mut all = Self::all(unit.of_user);
        all.retain(|it| it.path.ends_with(&unit.name) || it.target.ends_with(&unit.name));
        all
    }

    /// In whichever folder the unit's file is by now.
    pub fn is_there(&self) -> bool {
        Self::at(&self.path).is_some_and(|it| it.target.file_name() == self.target.file_name())
    }

    pub fn dangles(&self) -> bool {
        !self.path.exists()
    }

    /// Unless its name is taken.
    pub fn restore(&self) -> io::Result<()> {
        if self.path.symlink_metadata().is_ok() {
            return Ok(());
        }
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        symlink(&*self.target, &*self.path).map_err(about(&self.path))
    }

    /// With its folder, if that was for such links and is empty then.
    pub fn remove(&self) -> io::Result<()> {
        if self.is_there() {
            fs::remove_file(&*self.path).map_err(about(&self.path))?;
            let folder = self.path.parent().filter(|it| it.extension().is_some());
            let _ = folder.map(fs::remove_dir);
        }
        Ok(())
    }
}
