//! Downloaded code, and code in another language.

use lgtmit_sandbox::trace::{GapKind, Origin};

use super::*;
use crate::facts::planned::Starter;
use crate::shell::Problem;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let blocks = case.policy.refuse_unseen_code;
    let mut hands_over = |site: &Site, host: Option<&str>, only_asks: bool| {
        found.block_or_warn(
            blocks && !(only_asks && case.policy.allow_version_query),
            site,
            match only_asks {
                true => "asks a program from {}, which was not seen, for its version",
                false => "hands over to code from {}, which was not seen",
            },
            host.unwrap_or("a download"),
        );
    };
    for gap in case
        .traced(|trace| &trace.gaps)
        .iter()
        .filter(|gap| gap.kind == GapKind::UnseenDownload)
    {
        let site = observed::site(
            &Origin {
                line: gap.line,
                ..Origin::default()
            },
            gap.message.raw(),
        );
        hands_over(
            &site,
            gap.host.as_ref().map(|host| host.raw()),
            gap.only_asks_version(),
        );
    }
    for (url, site, only_asks) in gaps::untraced_handovers(case, case.trace) {
        hands_over(
            site,
            Some(network::host(url)).filter(|host| !host.contains(UNKNOWN)),
            only_asks,
        );
    }
    if let Some(plan) = &case.plan {
        let files = plan.started_by(Starter::System).map(|step| step.sentence());
        let tasks = plan.tasks.iter().filter(|task| task.starts_code);
        for step in files.chain(tasks.map(|task| task.summary.raw().to_owned())) {
            let site = observed::site(&Origin::default(), &step);
            found.block_or_warn(
                blocks,
                &site,
                "has a step that starts code outside the jail: {}",
                &step,
            );
        }
    }
    for (problem, site) in case
        .unread
        .iter()
        .filter(|(problem, _)| *problem == Problem::Dialect)
    {
        found.block_or_warn(
            blocks,
            &Site {
                command: None,
                ..site.clone()
            },
            "has text that could not be parsed: {}",
            problem.cause(),
        );
    }
    if case.trace.is_none() && case.language != crate::source::script::Language::Shell {
        found.block_or_warn(
            blocks,
            Site::default(),
            "is not shell and was not run, so the checks saw little of it",
            "",
        );
    }
}
