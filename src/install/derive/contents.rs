//! Reads each staged file once: for its hash, and for anything of the jail's in it.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use flate2::read::GzDecoder;

use super::marks::{MIRROR, MIRRORED, Marks, Search};
use super::{Left, Obstacle, Omission};
use crate::install::disk::{Entry, Finder, Status, fault, pour, read_all};
use crate::install::plan::{Body, Bytes, Content, Name, Node, Op, Owner, Plan, Step};
use crate::install::stage::Stage;

/// The largest file in which a path is corrected.
const LARGEST_TEXT: u64 = 1 << 20;
const GZIP: [u8; 2] = [0x1f, 0x8b];
/// Of one file.
const MOST_UNPACKED: u64 = 1 << 20;
/// In place of a path.
const TASK: &str = "a step of the system's";

/// Fills in the hashes, and the hard links.
pub fn read(
    plan: &mut Plan,
    stage: &mut Stage,
    left: &Left,
    omissions: &mut Vec<(PathBuf, Omission)>,
) -> Result<(), Obstacle> {
    let mut bytes = 0u64;
    for step in &mut plan.steps {
        bytes = bytes.saturating_add(content_of(step).map_or(0, |(_, it)| it.bytes));
    }
    if bytes > left.most_bytes {
        let limit = left.most_bytes >> 20;
        return Err(io::Error::other(format!("its files have more than {limit} MiB")).into());
    }

    let marks = Marks::new(left)?;
    let readings = read_all(&mut plan.steps, |step, finder| {
        read_step(step, stage, &marks, finder)
    });
    let readings = readings.into_iter().collect::<Result<Vec<_>, _>>()?;

    let attributed = (plan.steps.iter().zip(&readings)).filter(|it| it.1.has_attributes);
    attributed.for_each(|(step, _)| stage.unseal(&step.path));

    let steps = plan.steps.iter_mut().zip(&readings);
    let mut mirroring: Vec<_> = steps.filter(|it| it.1.has_mirror).map(|it| it.0).collect();
    let respelled: Vec<_> = mirroring.iter().map(|it| it.path.to_path_buf()).collect();
    stage.resealing(&respelled, |stage| {
        (mirroring.iter_mut()).try_for_each(|step| respell(step, stage))
    })?;
    omissions.extend(respelled.into_iter().map(|it| (it, Omission::Respelled)));
    for step in mirroring {
        if read_step(step, stage, &marks, &mut Finder::default())?.has_mirror {
            return Err(marks.obstacle(&step.path, MIRROR));
        }
    }

    // It stood for a copy of a system file, and would now lead to another thing, or to none.
    let cleared: HashSet<&Path> = plan
        .steps
        .iter()
        .filter_map(|it| Some(&**it.clears()?))
        .collect();
    for (step, _) in plan
        .steps
        .iter()
        .zip(&readings)
        .filter(|it| it.1.has_mirror)
    {
        if let Some(Body::Link(target)) = step.node().map(|it| &it.body)
            && (*target == step.path || target.ancestors().any(|it| cleared.contains(it)))
        {
            return Err(marks.obstacle(&step.path, MIRROR));
        }
    }

    let tasks = serde_json::to_vec(&plan.tasks).map_err(io::Error::from)?;
    if let Some(mark) = marks.find(&tasks) {
        return Err(marks.obstacle(TASK.as_ref(), mark));
    }
    let named = plan
        .steps
        .iter()
        .zip(&readings)
        .filter(|it| it.1.has_host_name);
    let named = named.map(|it| it.0.path.to_path_buf());
    let named = named.chain(marks.has_host_name(&tasks).then(|| TASK.into()));
    omissions.extend(named.map(|it| (it, Omission::HostName)));

    let mut firsts = HashMap::new();
    for (step, Reading { inode, .. }) in plan.steps.iter_mut().zip(readings) {
        if let (Some(inode), Some((path, content))) = (inode, content_of(step)) {
            let first: &Name = firsts.entry(inode).or_insert_with(|| path.into());
            content.twin = (**first != *path).then(|| first.clone());
        }
    }
    Ok(())
}

/// Makes each hard link one of the first file like it that the plan still makes, in its own half.
pub fn match_twins(plan: &mut Plan) {
    let named: HashSet<Name> = plan.contents().filter_map(|it| it.1.twin.clone()).collect();
    let mut firsts = HashMap::new();
    for Step { path, root, op } in &mut plan.steps {
        if let Op::Make(node) | Op::Replace(_, node) = op
            && let Body::File(content) = &mut node.body
            && let Some(twin) = content.twin.take().or_else(|| named.get(path).cloned())
        {
            let Owner { user, group } = node.owner.clone();
            let first = firsts.entry((twin, *root, node.mode, user, group));
            let first = first.or_insert_with(|| path.clone());
            content.twin = (first != path).then(|| first.clone());
        }
    }
}

/// A program that asks `/proc/self/exe` for its own path finds it below the jail's
/// mirror. Text gets what a real run would have written. Anything else is left to be refused.
fn respell(step: &mut Step, stage: &Stage) -> io::Result<()> {
    let corrected = |text: &[u8]| {
        let mirror = AhoCorasick::new([MIRRORED.0]).expect("one short word fits");
        mirror.replace_all_bytes(text, &[MIRRORED.1])
    };
    if let Op::AddLines(lines) = &mut step.op {
        for part in [&mut lines.before.0, &mut lines.after.0] {
            *part = corrected(part);
        }
    }
    if let Op::Make(node) | Op::Replace(_, node) = &mut step.op
        && let Body::Link(target) = &mut node.body
    {
        *target = Bytes(corrected(target.as_os_str().as_bytes())).into();
        let entry = Entry::at(&stage.place_of(&step.path))?;
        entry.remove()?;
        entry.make_link(target)?;
    }
    if let Some((path, content)) = content_of(step).filter(|it| it.1.bytes <= LARGEST_TEXT) {
        let entry = Entry::at(&stage.place_of(path))?;
        let (status, text) = (entry.must_exist()?, entry.read(LARGEST_TEXT)?);
        if !text.contains(&0) {
            let text = corrected(&text);
            content.bytes = text.len() as u64;
            entry.set_mode(0o600)?;
            let file = entry.editor()?;
            file.write_all_at(&text, 0)?;
            file.set_len(content.bytes)?;
            entry.set_mode(status.access.mode)?;
            entry.set_modified(status.modified)?;
        }
    }
    Ok(())
}

fn content_of(step: &mut Step) -> Option<(&Path, &mut Content)> {
    match &mut step.op {
        Op::Make(Node {
            body: Body::File(content),
            ..
        })
        | Op::Replace(
            _,
            Node {
                body: Body::File(content),
                ..
            },
        )
        | Op::Rewrite(content) => Some((&step.path, content)),
        _ => None,
    }
}

struct Reading {
    /// Of a file that has several names.
    inode: Option<(u64, u64)>,
    has_attributes: bool,
    has_mirror: bool,
    has_host_name: bool,
}

fn read_step(
    step: &mut Step,
    stage: &Stage,
    marks: &Marks,
    finder: &mut Finder,
) -> Result<Reading, Obstacle> {
    let texts: Vec<&[u8]> = match (&step.op, step.node().map(|it| &it.body)) {
        (Op::AddLines(lines), _) => vec![&lines.before.0, &lines.after.0],
        (_, Some(Body::Link(target))) => vec![target.as_os_str().as_bytes()],
        _ => Vec::new(),
    };
    let name = step.path.file_name().unwrap_or_default().as_bytes();
    let mut found = [name].iter().chain(&texts).find_map(|it| marks.find(it));
    let mut has_host_name = [name]
        .iter()
        .chain(&texts)
        .any(|it| marks.has_host_name(it));
    let (mut inode, mut has_attributes) = (None, false);
    if let Some((path, content)) = content_of(step) {
        let file = finder.entry(&stage.place_of(path))?.reader()?;
        let mut search = marks.search();
        let read = pour(&file, &mut search)?;
        if read.bytes != content.bytes {
            return Err(fault(path, "it changed after the jail had ended").into());
        }
        has_host_name |= search.has_host_name;
        search_packed(&file, &mut search)?;
        (*content, found) = (read, found.or(search.found));
        let status = Status::from(file.metadata()?);
        inode = (status.links > 1).then_some(status.identity());
        has_attributes = rustix::fs::flistxattr_query(&file).is_ok_and(|length| length > 0);
    }
    match found {
        Some(mark) if mark != MIRROR => Err(marks.obstacle(&step.path, mark)),
        _ => Ok(Reading {
            inode,
            has_attributes,
            has_mirror: found.is_some(),
            has_host_name,
        }),
    }
}

/// A backup by `tar -cz` would hold placeholders. Other formats are not opened.
fn search_packed(mut file: &File, search: &mut Search) -> io::Result<()> {
    let mut start = [0; 2];
    if file.read_exact_at(&mut start, 0).is_ok() && start == GZIP {
        file.rewind()?;
        // What cannot be unpacked can hold nothing.
        let _ = io::copy(&mut GzDecoder::new(file).take(MOST_UNPACKED), search);
    }
    Ok(())
}
