//! The summary's rows on what is installed, changed and deleted.

use super::{MOST_ROWS, capped, names, titled};
use crate::facts::whose::Whose;
use crate::facts::{Edit, Facts, Fate, Tree, stand_in};
use crate::report::text::page::{DIM, GREEN, Row, YELLOW};
use crate::report::text::words::{command, count, list, note, noted, shown};

/// Added lines, over all files.
const MOST_ADDED: usize = 8;

pub fn installs(facts: &Facts) -> Vec<Row> {
    let mut rows = capped(&facts.files.installs, |new| {
        let programs = format!("with {}", list(&new.programs, 3));
        let notes = [
            // How many files a stand-in holds says nothing about the real download.
            size(new).filter(|_| !new.stand_in),
            note(new.folder && !new.programs.is_empty(), programs),
            note(new.stand_in, "stand-in"),
        ];
        Row::new(noted(path(new), notes))
    });
    rows.extend(titled("packages: ", &facts.managed.packages));
    rows
}

pub fn lost(facts: &Facts, fate: Fate) -> Vec<Row> {
    let all = facts.files.casualties.iter();
    let all: Vec<_> = all.filter(|one| one.fate == fate).collect();
    capped(&all, |one| {
        let what = one.described();
        match (&one.backup, one.whose) {
            (Some(backup), _) => Row::new(format!("your {what}, kept as {}", backup.raw())),
            (None, Whose::Script) => {
                Row::new(format!("{what}, which looks like its earlier install"))
            }
            (None, _) => Row::new(format!("your {what}, with no backup")).styled(YELLOW),
        }
    })
}

pub fn deletes(facts: &Facts) -> Vec<Row> {
    let mut rows = lost(facts, Fate::Deleted);
    rows.extend(capped(facts.files.deletes_in_jail(), |gone| {
        Row::new(noted(
            path(gone),
            [size(gone), note(gone.kept, "a backup is kept")],
        ))
    }));
    rows.extend(titled("if present: ", &facts.files.would_delete));
    rows
}

fn path(tree: &Tree) -> String {
    match (tree.folder, &tree.target) {
        (true, _) => format!("{}/", tree.path),
        (false, Some(target)) => format!("{} -> {target}", tree.path),
        (false, None) => tree.path.clone(),
    }
}

fn size(tree: &Tree) -> Option<String> {
    note(tree.folder && tree.files > 0, count(tree.files, "file"))
}

pub fn changes(facts: &Facts) -> Vec<Row> {
    let files = &facts.files;
    // Installers add the same lines to the start-up file of each shell: show those lines once.
    let mut alike: Vec<Vec<&Edit>> = Vec::new();
    let mut others = Vec::new();
    for edit in &files.edits {
        if let Some(group) = alike.iter_mut().find(|group| group[0].added == edit.added) {
            group.push(edit);
        } else if alike.len() < MOST_ROWS {
            alike.push(vec![edit]);
        } else {
            others.push(&edit.path);
        }
    }
    // What files with few lines leave of the room goes to the others.
    let height = |most| {
        alike
            .iter()
            .map(move |group| group[0].added.len().min(most))
    };
    let most = (1..=MOST_ADDED).rfind(|&most| height(most).sum::<usize>() <= MOST_ADDED);
    let mut rows = Vec::new();
    for group in &alike {
        rows.extend(names(
            &group.iter().map(|edit| edited(edit)).collect::<Vec<_>>(),
        ));
        rows.extend(added(&group[0].added, most.unwrap_or(1)));
    }
    rows.extend(super::titled(super::LINES_LEFT_OUT, &others));
    rows.extend(capped(&facts.managed.system_commands, |argv| {
        Row::new(command(argv))
    }));
    if rows.is_empty() && files.installs.is_empty() && files.temporary_files > 0 {
        rows.push(Row::new(count(files.temporary_files, "temporary file")));
    }
    rows
}

fn edited(edit: &Edit) -> String {
    let lost = format!("loses {}", count(edit.removed_lines as usize, "line"));
    let notes = [
        note(edit.created, "new"),
        note(edit.replaced, "replaced"),
        note(edit.removed_lines > 0, lost),
        note(edit.stand_in, "stand-in"),
        edit.backup
            .as_ref()
            .map(|backup| format!("kept as {backup}")),
    ];
    noted(&edit.path, notes)
}

pub fn added(lines: &[String], most: usize) -> Vec<Row> {
    let text = lines.join("\n");
    let text = stand_in::abridged(&text);
    let lines: Vec<&str> = text.lines().collect();
    // When there is no room for all, comments give way to lines that act.
    let crowded = shown(lines.len(), most) < lines.len();
    let acting = lines
        .iter()
        .filter(|line| !(crowded && line.trim_start().starts_with('#')));
    let row = |line: &&str| Row::new(line.trim()).styled(GREEN).behind(GREEN, "  + ");
    let mut rows: Vec<_> = acting.take(shown(lines.len(), most)).map(row).collect();
    if crowded {
        let more = format!("and {}", count(lines.len() - rows.len(), "more line"));
        rows.push(Row::new(more).styled(DIM).behind(DIM, "    "));
    }
    rows
}
