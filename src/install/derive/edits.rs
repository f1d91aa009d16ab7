//! What became of a file that the jail was given.

use std::collections::HashSet;
use std::io::Write;

use super::walk::{Place, Walk};
use super::{Given, Obstacle, Omission, StandsFor};
use crate::install::disk::{Entry, Status, fault, pour};
use crate::install::plan::{Content, Kind, Lines, Op};
use crate::install::transaction::LARGEST_EDIT;

impl Walk<'_> {
    pub(super) fn edited(
        &mut self,
        place: &Place,
        status: Status,
        given: &Given,
        there: Option<Kind>,
    ) -> Result<(), Obstacle> {
        let Given::File {
            mode,
            content,
            stands_for,
            ..
        } = given
        else {
            return self.make(place, status, there);
        };
        if status.bytes > LARGEST_EDIT.max(content.len() as u64) {
            return self.make(place, status, there);
        }
        let now = place.staged.read(status.bytes)?;
        if *stands_for == StandsFor::Entries {
            let folder = place.real.parent().unwrap_or(&place.real).to_owned();
            if now != *content {
                return Err(Obstacle::EditedPlaceholder(folder));
            }
            if status.access.mode != *mode || self.left.owners.contains_key(&place.jail) {
                self.omissions.push((folder, Omission::UnseenEntries));
            }
            return Ok(());
        }

        let is_real = *stands_for == StandsFor::Itself;
        // `sed -i s/a/b/` finds no `a` in a placeholder, and would have in the user's file.
        let is_blind = !is_real && self.left.rewritten.contains(&place.jail);
        let lines = match now == *content {
            true => Some(Lines::default()),
            false => Lines::around(content, &now).filter(|it| !(is_real && it.is_empty())),
        };
        match (lines, there) {
            (Some(lines), None) if lines.is_empty() => return Ok(()),
            // The file was made up, so the machine gets only the script's part.
            (Some(lines), None) => {
                place.staged.remove()?;
                place.staged.create()?.write_all(&lines.text())?;
                place.staged.set_access(status.access)?;
                let status = self.unlock(place)?;
                return self.make(place, status, None);
            }
            (Some(lines), _) if lines.is_empty() && is_blind => {
                return Err(Obstacle::EditedPlaceholder(place.real.clone()));
            }
            (Some(lines), _) if lines.is_empty() => {}
            // No lines, but the rest of a download that was continued from the placeholder's size.
            (Some(lines), _) if !is_real && lines.text().contains(&0) => {
                return Err(Obstacle::EditedPlaceholder(place.real.clone()));
            }
            (Some(lines), _) => {
                self.omissions
                    .extend(is_blind.then(|| (place.real.clone(), Omission::UnseenLines)));
                self.add(&place.real, Op::AddLines(lines));
            }
            (None, Some(Kind::File)) if is_real => {
                if Entry::at(&place.real)?.read(LARGEST_EDIT)? != *content {
                    return Err(fault(&place.real, "it changed while the script ran").into());
                }
                let content = Content {
                    bytes: status.bytes,
                    ..Content::default()
                };
                self.add(&place.real, Op::Rewrite(content));
            }
            (None, _) if !is_real && shares_a_line(content, &now) => {
                return Err(Obstacle::EditedPlaceholder(place.real.clone()));
            }
            (None, _) => return self.make(place, status, there),
        }
        self.set_access(place, status, *mode);
        Ok(())
    }

    /// Whether another file took the place of a given one, with nothing of that in it.
    pub(super) fn is_replaced(&self, place: &Place, status: Status, given: Option<&Given>) -> bool {
        let Some(Given::File { content, .. }) = given else {
            return false;
        };
        let now = || place.staged.read(status.bytes.min(LARGEST_EDIT));
        self.left.rewritten.contains(&place.jail)
            && !self.left.written_in_place.contains(&place.jail)
            && !now().is_ok_and(|now| shares_a_line(content, &now))
    }

    /// Whether a link was replaced by its target's placeholder with lines around it, as `sed -i`
    /// does. If so the target gets them, and a dotfile stays a link into its repository.
    pub(super) fn edited_behind(
        &mut self,
        place: &Place,
        status: Status,
    ) -> Result<bool, Obstacle> {
        let behind = self
            .left
            .behind(&place.real)
            .filter(|_| status.bytes <= LARGEST_EDIT);
        let Some((target, given @ Given::File { content, .. })) = behind else {
            return Ok(false);
        };
        let now = place.staged.read(LARGEST_EDIT)?;
        let is_real = given.stands_for() == Some(StandsFor::Itself);
        match Lines::around(content, &now).filter(|_| !content.is_empty()) {
            None => Ok(false),
            Some(lines) if lines.is_empty() && is_real => Ok(false),
            Some(lines) if lines.is_empty() => Err(Obstacle::EditedPlaceholder(place.real.clone())),
            Some(lines) => {
                let omissions = [Omission::LinkKept]
                    .into_iter()
                    .chain((!is_real).then_some(Omission::UnseenLines));
                self.omissions
                    .extend(omissions.map(|it| (place.real.clone(), it)));
                self.add(&target, Op::AddLines(lines));
                Ok(true)
            }
        }
    }

    /// A file of a layered folder, which the jail copied when the script was about to change it.
    pub(super) fn copied_up(&mut self, place: &Place, status: Status) -> Result<(), Obstacle> {
        let real = Entry::at(&place.real)?;
        let hash = |file: &Entry| pour(file.reader()?, std::io::sink()).map(Some);
        let before = real.must_exist()?;
        // With the same bytes it is a step all the same, or the install would rest on another's file.
        if self.left.rewritten.contains(&place.jail)
            || before.bytes != status.bytes
            || hash(&real).unwrap_or(None) != hash(&place.staged)?
        {
            return self.make(place, status, Some(Kind::File));
        }
        self.set_access(place, status, before.access.mode);
        Ok(())
    }
}

/// Those that are not blank, without the space around them.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let all = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    all.filter(|line| !line.is_empty())
}

fn shares_a_line(before: &[u8], now: &[u8]) -> bool {
    let before: HashSet<&[u8]> = lines(before).collect();
    lines(now).any(|line| before.contains(line))
}
