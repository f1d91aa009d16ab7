//! Text that goes around the content of a user's file, and comes out again.

use std::ops::Range;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::Bytes;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lines {
    pub before: Bytes,
    pub after: Bytes,
    /// Whether the file lacked a final newline, and was given one so that `after` starts a line.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ended_line: bool,
}

impl Lines {
    /// What stands around `core`, if `text` holds that whole, once, and from the start of a line.
    pub fn around(core: &[u8], text: &[u8]) -> Option<Self> {
        // `$(cat file)` drops the final newline.
        let start = memmem::find(text, core.trim_ascii_end())?;
        let (before, rest) = text.split_at(start);
        let after = rest.strip_prefix(core).or_else(|| {
            let bare = rest.strip_prefix(core.trim_ascii_end())?;
            bare.is_empty().then_some(bare)
        })?;
        let again = !core.is_empty() && memmem::find(after, core.trim_ascii_end()).is_some();
        (!again && matches!(before.last(), None | Some(b'\n'))).then(|| Self {
            before: Bytes(before.to_vec()),
            after: Bytes(after.to_vec()),
            ended_line: false,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.before.0.is_empty() && self.after.0.is_empty()
    }

    /// Whether `text` is one of the two parts, blank lines aside.
    pub fn has_part(&self, text: &Bytes) -> bool {
        [&self.before, &self.after]
            .iter()
            .any(|part| part.0.trim_ascii() == text.0.trim_ascii())
    }

    /// Whether `text` stands as whole lines in one of the two parts.
    pub fn holds(&self, text: &[u8]) -> bool {
        self.parts().any(|part| stands_in(part, text))
    }

    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        [&self.before.0[..], &self.after.0].into_iter()
    }

    /// Both parts, with nothing between them.
    pub fn text(&self) -> Vec<u8> {
        [&self.before.0[..], &self.after.0].concat()
    }

    /// Only the parts for which `wanted` holds.
    pub fn only(&self, wanted: impl Fn(&Bytes) -> bool) -> Self {
        let part = |part: &Bytes| match wanted(part) {
            true => part.clone(),
            false => Bytes::default(),
        };
        Self {
            before: part(&self.before),
            after: part(&self.after),
            ..*self
        }
    }

    /// `content` with the parts that it lacks, and which those are.
    pub fn add_to(&self, content: &[u8]) -> (Vec<u8>, Self) {
        let mut added = self.only(|part| !stands_in(content, &part.0));
        added.ended_line =
            !added.after.0.is_empty() && content.last().is_some_and(|&last| last != b'\n');
        let newline: &[u8] = if added.ended_line { b"\n" } else { b"" };
        let text = [&added.before.0, content, newline, &added.after.0].concat();
        (text, added)
    }

    /// `content` with the parts, and those that are an install's to take out again: the new ones,
    /// and the ones that are there only for the `others`, and not because the user wrote them.
    pub fn add_among(&self, content: &[u8], mut others: Vec<&Self>) -> (Vec<u8>, Self) {
        // A block goes before a line that it holds.
        others.sort_by_key(|it| std::cmp::Reverse(it.parts().map(<[u8]>::len).max()));
        let without = |text: Vec<u8>, it: &&Self| it.take_from(&text, &[], &[]).0;
        let users = others.iter().fold(content.to_vec(), without);
        let ((text, new), (_, lacking)) = (self.add_to(content), self.add_to(&users));
        let mut ours = self.only(|it| {
            new.has_part(it)
                || lacking.has_part(it) && others.iter().any(|other| other.holds(&it.0))
        });
        ours.ended_line = new.ended_line;
        (text, ours)
    }

    /// `content` without the parts, and whether one of them seems to be left there, edited.
    /// It cuts into none of the `others`, and leaves what it holds of the `staying` parts.
    pub fn take_from(
        &self,
        content: &[u8],
        others: &[&Self],
        staying: &[&[u8]],
    ) -> (Vec<u8>, bool) {
        let mut text = content.to_vec();
        let mut edited = false;
        for (part, is_last) in [(&self.after.0, true), (&self.before.0, false)] {
            let mut found = forms(part)
                .into_iter()
                .map(|it| Vec::from_iter(places(&text, it)));
            let mut found = found.find(|it| !it.is_empty()).unwrap_or_default();
            if is_last {
                found.reverse();
            }
            // Of two copies, one may be in another's block.
            let cuts = found.into_iter().map(|it| (needed(&text, &it, others), it));
            match cuts.min_by_key(|(needed, _)| !needed.is_empty()) {
                Some((mut kept, place)) => {
                    kept.extend(
                        staying
                            .iter()
                            .filter_map(|it| place_within(&text, &place, it)),
                    );
                    let is_kept = |at: &usize| kept.iter().any(|it| it.contains(at));
                    let staying = Vec::from_iter(place.clone().filter(is_kept).map(|at| text[at]));
                    let joins = is_last && self.ended_line && place.end == text.len();
                    let newline = usize::from(joins && staying.is_empty());
                    text.splice(place.start.saturating_sub(newline)..place.end, staying);
                }
                // Its lines are not taken out one by one: the user's own may be alike, as `fi` is.
                None => edited |= telling_lines(part).any(|it| memmem::find(&text, it).is_some()),
            }
        }
        (text, edited)
    }
}

pub fn line_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1))
}

/// Where `part` stands as whole lines, with its last line's end.
fn places<'a>(text: &'a [u8], part: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    line_starts(text)
        .filter(move |&start| !part.is_empty() && text[start..].starts_with(part))
        .filter_map(move |start| {
            let end = start + part.len();
            match text.get(end) {
                _ if part.ends_with(b"\n") => Some(start..end),
                None => Some(start..end),
                Some(b'\n') => Some(start..end + 1),
                Some(_) => None,
            }
        })
}

/// An editor or a formatter may have dropped the blank lines around a part, or all blanks there.
fn forms(part: &[u8]) -> [&[u8]; 3] {
    let (start, end) = (
        part.len() - part.trim_ascii_start().len(),
        part.trim_ascii_end().len(),
    );
    let start = memchr::memrchr(b'\n', &part[..start]).map_or(0, |it| it + 1);
    let end = memchr::memchr(b'\n', &part[end..]).map_or(part.len(), |it| end + it);
    [part, &part[start.min(end)..end], part.trim_ascii()]
}

fn stands_in(text: &[u8], part: &[u8]) -> bool {
    (forms(part)[1..].iter()).any(|form| places(text, form).next().is_some())
}

/// The parts of the `others` that a cut at `place` would tear, or would leave no copy of.
fn needed(text: &[u8], place: &Range<usize>, others: &[&Lines]) -> Vec<Range<usize>> {
    let meets = |it: &Range<usize>| it.start < place.end && it.end > place.start;
    let mut needed = Vec::new();
    for part in others.iter().flat_map(|it| it.parts()) {
        let copies = || places(text, forms(part)[1]);
        let is_last = copies().all(|it| meets(&it));
        let is_needed = |it: &Range<usize>| is_last || it.start < place.start || it.end > place.end;
        needed.extend(copies().filter(meets).filter(is_needed));
    }
    needed
}

fn place_within(text: &[u8], within: &Range<usize>, part: &[u8]) -> Option<Range<usize>> {
    let found = (forms(part).iter()).find_map(|it| places(&text[within.clone()], it).next())?;
    Some(within.start + found.start..within.start + found.end)
}

/// Those that are long enough not to be anybody's, and else the longest.
fn telling_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = || text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let enough = lines().map(<[u8]>::len).max().unwrap_or(0).clamp(1, 8);
    lines().filter(move |line| line.len() >= enough)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(before: &str, after: &str) -> Lines {
        Lines {
            before: Bytes(before.into()),
            after: Bytes(after.into()),
            ended_line: false,
        }
    }

    #[test]
    fn only_a_whole_core_has_text_around_it() {
        let around = |text: &str| Lines::around(b"# core\n", text.as_bytes());
        assert_eq!(around("a\n# core\nb\n"), Some(lines("a\n", "b\n")));
        assert_eq!(around("a\n# core"), Some(lines("a\n", "")));
        for edited in ["## core\n", "# core # b\n", "# core\n# core\n", "b\n"] {
            assert_eq!(around(edited), None, "{edited}");
        }
    }

    #[test]
    fn what_is_added_comes_out_to_the_byte() {
        for (content, with) in [
            ("a\n", "top\na\n\nend\n"),
            ("a", "top\na\n\nend\n"),
            ("", "top\n\nend\n"),
            ("end\nb\n", "top\nend\nb\n"),
            ("# end\n", "top\n# end\n\nend\n"),
        ] {
            let (text, added) = lines("top\n", "\nend\n").add_to(content.as_bytes());
            assert_eq!(text, with.as_bytes());
            assert_eq!(added.take_from(&text, &[], &[]), (content.into(), false));
        }
    }

    #[test]
    fn a_part_is_found_whatever_blanks_are_around_it() {
        for part in ["  a\n", "a \n", "\n\ta\n b \n\n", "a\r\n", "a"] {
            let (text, added) = lines("", part).add_to(b"mine\n");
            assert!(added.add_to(&text).1.is_empty(), "{part:?}");
            assert_eq!(added.take_from(&text, &[], &[]), (b"mine\n".into(), false));
        }
    }

    #[test]
    fn the_users_later_edits_stay() {
        let (_, added) = lines("", "\nif x; then\n  source y\nfi\n").add_to(b"a");
        for (now, left, edited) in [
            ("a\n\nif x; then\n  source y\nfi\nb\n", "a\nb\n", false),
            ("a\nif x; then\n  source y\nfi\nb\n", "a\nb\n", false),
            ("if z; then\n  z\nfi\n", "if z; then\n  z\nfi\n", false),
            ("if z; then\n  source y\n", "if z; then\n  source y\n", true),
            ("if x; then\n  z\nfi\n", "if x; then\n  z\nfi\n", true),
        ] {
            assert_eq!(
                added.take_from(now.as_bytes(), &[], &[]),
                (left.into(), edited)
            );
        }
    }
}
