//! `lgtmit list`, `info` and `verify`.

use super::{NOT_DONE, NOT_UNDONE, damaged, lock, newest, receipts, settle, speller, unknown};
use crate::app::cli::{ListFormat, Question};
use crate::install::Installs;
use crate::install::verify::{Difference, verify};
use crate::report::output::Answer;
use crate::report::status::Status;
use crate::report::{Screen, installs};
use crate::source::failure::Failure;

const DIFFERS: u8 = 1;

pub fn answer(question: &Question, screen: Screen, status: &Status) -> Result<Answer, Failure> {
    let installs = lock(status)?;
    let is_settled = settle(&installs, status)
        .inspect_err(|it| status.failure(it))
        .is_ok();
    let (Question::List(shown) | Question::Info { shown, .. } | Question::Verify { shown, .. }) =
        question;
    let (view, code) = match question {
        Question::List(_) => (installs::list(&newest(&installs, None)?), 0),
        Question::Info { name, .. } => {
            let all = receipts(&installs, Some(name))?.into_iter().rev();
            let read = all.map(|(key, _)| installs.store.read(&key).map_err(damaged));
            let versions = read.collect::<Result<Vec<_>, _>>()?;
            (
                installs::info(name, &versions, &speller()).ok_or_else(|| unknown(name))?,
                0,
            )
        }
        Question::Verify { name, .. } => verified(&installs, name.as_deref())?,
    };
    if view.text.is_empty() && shown.format == ListFormat::Text {
        status.say("Nothing is installed");
    }
    let code = if is_settled { code } else { NOT_UNDONE };
    Ok(match shown.format {
        ListFormat::Text => Answer::listing(view.text, screen, code),
        ListFormat::Json => Answer::text(view.json, code),
    })
}

fn verified(installs: &Installs, name: Option<&str>) -> Result<(installs::View, u8), Failure> {
    let mut all = newest(installs, name)?;
    all.retain(|(_, about)| !about.as_ref().is_ok_and(|it| it.removed));
    if let Some(name) = name.filter(|_| all.is_empty()) {
        return Err(unknown(name));
    }
    let results = Vec::from_iter(all.into_iter().map(|(key, about)| {
        let own = about.and_then(|it| installs.store.own(key.name(), &it.family));
        (key, own.map(|own| verify(&own)))
    }));
    let mut found = results.iter().flat_map(|it| it.1.iter().flatten());
    let code = match found.any(|it| it.1 != Difference::Unreadable) {
        true => DIFFERS,
        false if results.iter().any(|it| it.1.is_err()) => NOT_DONE,
        false => 0,
    };
    Ok((installs::verified(&results, &speller()), code))
}
