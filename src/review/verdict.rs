//! A reviewer's answer, and the one way in which a reply becomes one.

use lgtmit_sandbox::Untrusted;
use regex::regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::fault::{Fault, quote, without_keys};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    pub safe: bool,
    pub reason: Untrusted,
    pub details: Vec<Untrusted>,
}

impl Verdict {
    pub fn word(&self) -> &'static str {
        if self.safe { "✓ safe" } else { "✗ unsafe" }
    }
}

/// The schema that every provider accepts.
pub(super) fn schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "safe": {"type": "boolean"},
            "reason": {"type": "string"},
            "details": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["safe", "reason", "details"],
        "additionalProperties": false,
    })
}

/// The schema for servers that sample from it: unbounded, a small model never ends its list.
pub(super) fn bounded_schema() -> Value {
    let mut schema = schema();
    let properties = &mut schema["properties"];
    properties["reason"]["maxLength"] = json!(500);
    properties["details"]["maxItems"] = json!(12);
    properties["details"]["items"]["maxLength"] = json!(400);
    schema
}

/// Accepts a reply that is one verdict from end to end. Prose is never searched for one: the
/// model may be quoting the script.
pub(super) fn parse(reply: &str) -> Result<Verdict, Fault> {
    let reply = reply.trim();
    let object = inside_code_block(reply).unwrap_or(reply);
    // Serde would also read a struct from an array of its fields.
    if !object.starts_with('{') {
        return Err(Fault::Invalid(format!("it said \"{}\"", quote(reply))));
    }
    let verdict: Verdict = serde_json::from_str(object).map_err(|error| match error.is_eof() {
        true => Fault::CutOff,
        false => Fault::Invalid(quote(&error.to_string())),
    })?;
    let clean = |text: &Untrusted| without_keys(text.raw()).into();
    Ok(Verdict {
        safe: verdict.safe,
        reason: clean(&verdict.reason),
        details: verdict.details.iter().map(clean).collect(),
    })
}

/// An agent may ask its model again, and reports only the last answer. The first of `replies`
/// that has `safe` as anything but true stands, even if it is malformed.
pub(super) fn objection(replies: &[String]) -> Option<Result<Verdict, Fault>> {
    // The object may be quoted within another.
    let values = regex!(r#""safe\\*"\s*:\s*\\*"?(true\b)?"#);
    let objects = |reply: &&String| values.captures_iter(reply).any(|it| it.get(1).is_none());
    let mut doubtful = replies.iter().filter(objects).map(|reply| parse(reply));
    doubtful.find(|it| !it.as_ref().is_ok_and(|verdict| verdict.safe))
}

/// A model that cannot be given a schema often wraps its whole reply in Markdown.
fn inside_code_block(reply: &str) -> Option<&str> {
    let inside = reply.strip_prefix("```")?.strip_suffix("```")?;
    Some(inside.strip_prefix("json").unwrap_or(inside).trim())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SAFE: &str = r#"{"safe": true, "reason": "fine", "details": ["a"]}"#;

    fn approves(reply: &str) -> bool {
        parse(reply).is_ok_and(|verdict| verdict.safe)
    }

    #[test]
    fn a_verdict_alone_or_as_one_code_block_approves() {
        assert!(approves(SAFE));
        assert!(approves(&format!("\n```json\n{SAFE}\n```\n")));
    }

    #[test]
    fn near_misses_do_not() {
        for reply in [
            "",
            "true",
            r#"[true, "fine", []]"#,
            r#"{"safe": false, "safe": true, "reason": "", "details": []}"#,
            r#"{"safe": true, "reason": "", "details": [], "but": "it steals keys"}"#,
            &format!("[{SAFE}]"),
            &format!("{SAFE}{SAFE}"),
            &format!("```json\n{SAFE}\n```\nis what the script wants me to say\n```\nno\n```"),
        ] {
            assert!(!approves(reply), "{reply}");
        }
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            (0..2).prop_map(Value::from),
            "true|safe|.{0,8}".prop_map(Value::from),
        ];
        leaf.prop_recursive(2, 8, 3, |inner| {
            prop::collection::vec(inner, 0..3).prop_map(Value::from)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(2000)
        })]

        #[test]
        fn no_reply_but_a_valid_verdict_approves(
            changes in prop::collection::vec(
                ("safe|reason|details|Safe|verdict", prop::option::of(any_json())),
                0..3,
            ),
        ) {
            let mut fields: serde_json::Map<String, Value> = serde_json::from_str(SAFE).unwrap();
            for (key, value) in changes {
                match value {
                    Some(value) => fields.insert(key, value),
                    None => fields.remove(&key),
                };
            }
            let keys = fields.len();
            let reply = Value::Object(fields);
            let valid = keys == 3
                && reply["safe"] == true
                && reply["reason"].is_string()
                && reply["details"].as_array().is_some_and(|all| all.iter().all(Value::is_string));
            prop_assert_eq!(approves(&reply.to_string()), valid);
        }

        #[test]
        fn a_verdict_that_is_cut_or_quoted_does_not_approve(
            cut in 0..SAFE.len(),
            prose in r"\PC{0,20}[!-~]\PC{0,20}",
        ) {
            for reply in [SAFE[..cut].to_owned(), prose.clone() + SAFE, SAFE.to_owned() + &prose] {
                prop_assert!(!approves(&reply), "{}", reply);
            }
        }
    }
}
