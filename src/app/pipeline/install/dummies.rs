//! The dummies that a run was given for secrets. No file of a plan may hold one.

use crate::source::interpreter::Launch;
use crate::source::secret;

/// A shorter one would be found in any large file.
const SHORTEST: usize = 6;

/// `variables` are those that the jail got beside the launch's.
pub fn marks(launch: &Launch, variables: &[(String, String)]) -> Vec<(Vec<u8>, String)> {
    let arguments = launch
        .args
        .iter()
        .cloned()
        .zip(secret::jailed_arguments(&launch.args));
    let added = launch
        .env
        .iter()
        .map(|(name, real)| (real.clone(), secret::jailed_value(name, real)));
    let exported = variables.iter().filter_map(|(name, jailed)| {
        let real = std::env::var(name).ok()?;
        [secret::dummy(&real), secret::jailed_value(name, &real)]
            .contains(jailed)
            .then(|| (real, jailed.clone()))
    });
    let mut marks = Vec::new();
    for (real, jailed) in arguments
        .chain(added)
        .chain(exported)
        .filter(|it| it.0 != it.1)
    {
        // What comes before the dummy, such as `--token=`, need not be written with it.
        let same = real
            .bytes()
            .zip(jailed.bytes())
            .take_while(|it| it.0 == it.1)
            .count();
        let end = real
            .bytes()
            .rev()
            .zip(jailed.bytes().rev())
            .take_while(|it| it.0 == it.1)
            .count();
        let dummy = jailed
            .as_bytes()
            .get(same..jailed.len() - end)
            .filter(|it| it.len() >= SHORTEST);
        marks.extend(dummy.map(|it| {
            (
                it.to_vec(),
                "a dummy for one of your secrets or variables".to_owned(),
            )
        }));
    }
    marks
}
