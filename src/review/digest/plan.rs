//! The steps of a plan.

use super::row::Row;
use super::{Audience, Digest, value};
use crate::facts::planned::{AnyStep, Planned, size};

pub fn describe(plan: &Planned, audience: Audience, digest: &mut Digest) {
    let rows = |step: AnyStep<'_>| {
        let added = step.added().filter(|_| audience == Audience::Reader);
        let lines = added.into_iter().flat_map(|text| text.raw().lines());
        let lines = lines.filter(|line| !line.trim().is_empty());
        let sentence = value(&step.sentence().into(), 300);
        let subject = super::clip(&sentence, 80);
        let lines =
            Vec::from_iter(lines.map(|it| format!("{subject} + {}", value(&it.into(), 300))));
        [sentence].into_iter().chain(lines).map(Row::new)
    };
    let tops = plan.groups().map(|group| match (group, size(group)) {
        ([only], _) => Row::new(value(&only.sentence().into(), 300)),
        (_, (files, bytes)) => Row::new(format!(
            "{}, with {files} files and {bytes} bytes in it",
            value(&group[0].sentence().into(), 300)
        )),
    });
    digest.section("The plan: its files", 3000, tops);
    let telling = plan
        .steps
        .iter()
        .filter(|it| it.added.is_some() || it.started_by.is_some());
    digest.section(
        "The plan: edits, and what runs by itself",
        12_000,
        telling.map(AnyStep::File).flat_map(rows),
    );
    digest.section(
        "The plan: the system's steps",
        4000,
        plan.tasks.iter().map(AnyStep::System).flat_map(rows),
    );
    let news = plan
        .news
        .iter()
        .flatten()
        .map(|it| Row::new(value(it, 200)));
    digest.section("It upgrades an install, and unlike that", 600, news);
}
