//! For reading thousands of files.

use std::io;
use std::path::Path;
use std::sync::Mutex;

use super::{Entry, Folder};

/// More readers than this gain little on one disk.
const MOST_THREADS: usize = 4;
/// The most items that a thread takes at once. Neighbours mostly share a folder.
const LONGEST_RUN: usize = 64;

/// Holds the folder of the last entry open, for the next.
#[derive(Default)]
pub struct Finder(Option<Folder>);

impl Finder {
    /// As [`Entry::at`].
    pub fn entry(&mut self, path: &Path) -> io::Result<Entry> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Entry::at(path);
        };
        let folder = match self.0.take().filter(|it| it.path() == parent) {
            Some(folder) => folder,
            None => Folder::open(parent)?,
        };
        Ok(self.0.insert(folder).entry(name))
    }
}

/// Calls `read` for each item, on several threads. The results are in the items' order.
pub fn read_all<T: Send, R: Send>(
    items: &mut [T],
    read: impl Fn(&mut T, &mut Finder) -> R + Sync,
) -> Vec<R> {
    let run = (items.len() / LONGEST_RUN).clamp(1, LONGEST_RUN);
    let mut results = Vec::from_iter(items.chunks(run).map(|_| Vec::new()));
    let queue = Mutex::new(items.chunks_mut(run).zip(&mut results));
    let work = || {
        let mut finder = Finder::default();
        let next = || queue.lock().expect("no reader panics").next();
        for (items, results) in std::iter::from_fn(next) {
            results.extend(items.iter_mut().map(|it| read(it, &mut finder)));
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 1..threads.min(MOST_THREADS) {
            scope.spawn(work);
        }
        work();
    });
    results.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_is_read_once_and_keeps_its_place() {
        for count in [0, 1, 63, 129, 10_000] {
            let mut items = Vec::from_iter(0..count);
            let read = read_all(&mut items, |item, _| std::mem::replace(item, *item + 1));
            assert_eq!(read, Vec::from_iter(0..count));
            assert_eq!(items, Vec::from_iter(1..=count));
        }
    }
}
