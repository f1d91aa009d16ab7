//! The network of a run whose results are kept.

use std::any::Any;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::Untrusted;

/// Real replies in place of stand-ins. Each distinct request is made once for a handle and all
/// its clones, so a repeated run meets the same servers.
///
/// The trace has each reply among its `downloads`, and the cause of each failure in a
/// `DownloadFailed` gap.
#[derive(Clone)]
pub struct Real {
    /// Where the replies are kept: a folder that exists, and that the script cannot see. The
    /// caller removes it.
    pub folder: PathBuf,
    /// Hosts that may resolve to a loopback, private or link-local address.
    pub allowed_hosts: Vec<String>,
    /// Fail each request that was not made before. Nothing then leaves the machine.
    pub replay_only: bool,
    pub progress: Option<OnProgress>,
    memory: Arc<OnceLock<Arc<dyn Any + Send + Sync>>>,
}

/// Called on the download's own thread: at its start, often while it lasts, and at its end.
pub type OnProgress = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    pub url: &'a Untrusted,
    pub bytes: u64,
    pub total: Option<u64>,
    /// Whether this is the last call for the download, which may have failed.
    pub ended: bool,
}

impl Real {
    pub fn new(folder: impl Into<PathBuf>, allowed_hosts: Vec<String>) -> Self {
        Self {
            folder: folder.into(),
            allowed_hosts,
            replay_only: false,
            progress: None,
            memory: Arc::default(),
        }
    }

    /// What the world remembers from run to run. Its type is the world's own.
    #[doc(hidden)]
    pub fn memory<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let memory = self.memory.get_or_init(|| Arc::new(T::default()));
        memory.clone().downcast().expect("there is one world")
    }

    #[doc(hidden)]
    pub fn report(&self, url: &Untrusted, bytes: u64, total: Option<u64>, ended: bool) {
        if let Some(progress) = &self.progress {
            progress(Progress {
                url,
                bytes,
                total,
                ended,
            });
        }
    }
}

impl fmt::Debug for Real {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Real")
            .field("folder", &self.folder)
            .field("allowed_hosts", &self.allowed_hosts)
            .field("replay_only", &self.replay_only)
            .finish_non_exhaustive()
    }
}
