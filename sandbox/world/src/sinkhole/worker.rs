//! The thread on which connections are served, and the signal that ends them.

use std::io;
use std::pin::Pin;
use std::thread::{self, JoinHandle};

use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

/// Each takes a thread and its buffers. Further ones wait their turn.
const DOWNLOADS_AT_ONCE: usize = 64;

type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

pub struct Worker {
    tasks: mpsc::UnboundedSender<Task>,
    thread: JoinHandle<bool>,
}

impl Worker {
    pub fn start() -> io::Result<Self> {
        let (tasks, mut queue) = mpsc::unbounded_channel::<Task>();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(DOWNLOADS_AT_ONCE)
            .enable_all()
            .build()?;
        let thread = thread::Builder::new().name("sinkhole".into());
        let thread = thread.spawn(move || {
            let sound = runtime.block_on(async {
                let mut running = JoinSet::new();
                while let Some(task) = queue.recv().await {
                    running.spawn(task);
                }
                let mut sound = true;
                while let Some(result) = running.join_next().await {
                    sound &= result.is_ok();
                }
                sound
            });
            // A name lookup that nobody waits for any more must not hold up the report.
            runtime.shutdown_background();
            sound
        })?;
        Ok(Self { tasks, thread })
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        // Sending fails only if the thread has died, which `join` reports.
        let _ = self.tasks.send(Box::pin(task));
    }

    /// Waits for every task, and says whether all of them ran to their end.
    pub fn join(self) -> bool {
        drop(self.tasks);
        self.thread.join().unwrap_or(false)
    }
}

/// Tells the tasks that the jail is gone.
#[derive(Default)]
pub struct Ending(watch::Sender<bool>);

impl Ending {
    pub fn begin(&self) {
        self.0.send_replace(true);
    }

    pub fn has_begun(&self) -> bool {
        *self.0.borrow()
    }

    pub fn begun(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut ended = self.0.subscribe();
        async move {
            let _ = ended.wait_for(|&ended| ended).await;
        }
    }
}
