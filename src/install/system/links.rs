//! The links that enable units. `systemctl disable` would also take those that the user had made.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::install::disk::about;
use crate::install::plan::Name;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    path: Name,
    /// The name of the unit's file, in whichever folder that is.
    file: Name,
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    all.map(|it| it.path())
}

impl Link {
    fn at(path: &Path) -> Option<Self> {
        let file = Path::new(fs::read_link(path).ok()?.file_name()?).into();
        let path = path.into();
        Some(Self { path, file })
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

    pub fn is_there(&self) -> bool {
        Self::at(&self.path).as_ref() == Some(self)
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
