//! Edits JSON text and keeps every other byte, so that order, spacing and escapes stay the user's.
//!
//! The text must be valid JSON. Places in it are JSON pointers without escapes.

use std::ops::Range;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::ser::PrettyFormatter;
use serde_json::{Deserializer, Serializer, Value, json};

type Span = Range<usize>;

pub fn replace(text: &str, pointer: &str, value: &Value) -> String {
    let (span, _) = descend(text, pointer);
    format!("{}{value}{}", &text[..span.start], &text[span.end..])
}

/// Adds `item` to the array at `pointer`, and makes that and the objects above it if need be.
/// `None` if something else stands in the place of one.
pub fn append(text: &str, pointer: &str, item: Value) -> Option<String> {
    let (span, missing) = descend(text, pointer);
    let opening = if missing.is_empty() { '[' } else { '{' };
    text[span.start..].starts_with(opening).then_some(())?;

    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let step = text.lines().map(indent).find(|step| !step.is_empty());
    let step = step.unwrap_or("  ");
    let outer = indent(text[..=span.start].rsplit('\n').next()?);
    let member = match &missing[..] {
        [] => pretty(&item, step),
        [key, inner @ ..] => {
            let value = (inner.iter().rev()).fold(json!([item]), |value, &key| json!({key: value}));
            format!("{}: {}", json!(key), pretty(&value, step))
        }
    };
    let member = format!("\n{member}").replace('\n', &format!("{newline}{outer}{step}"));
    let (before, after) = text.split_at(span.end - 1);
    Some(match children(text, &span).last() {
        Some((_, last)) => format!("{},{member}{}", &text[..last.end], &text[last.end..]),
        None => format!("{}{member}{newline}{outer}{after}", before.trim_end()),
    })
}

/// The deepest value on the way to `pointer`, and the keys that are left.
fn descend<'p>(text: &str, pointer: &'p str) -> (Span, Vec<&'p str>) {
    let mut span = text.len() - text.trim_start().len()..text.trim_end().len();
    let mut keys: Vec<&str> = pointer.split('/').skip(1).collect();
    // Of two members with one key, parsers keep the last.
    while let Some(key) = keys.first()
        && let Some((_, child)) = children(text, &span)
            .into_iter()
            .rfind(|(name, _)| name == key)
    {
        span = child;
        keys.remove(0);
    }
    (span, keys)
}

/// The members of an object by key, or of an array by index.
fn children(text: &str, of: &Span) -> Vec<(String, Span)> {
    let mut children = Vec::new();
    let (opening, mut at) = (text.as_bytes()[of.start], of.start + 1);
    let mut child = |index: usize| {
        let key = match opening {
            b'{' => next::<String>(text, &mut at)?.0,
            b'[' => index.to_string(),
            _ => return None,
        };
        Some((key, next::<IgnoredAny>(text, &mut at)?.1))
    };
    while let Some(found) = child(children.len()) {
        children.push(found);
    }
    children
}

/// The key or value that follows `at`, unless a bracket closes first.
fn next<T: DeserializeOwned>(text: &str, at: &mut usize) -> Option<(T, Span)> {
    let rest = text[*at..].trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
    let mut values = Deserializer::from_str(rest).into_iter();
    let (start, value) = (text.len() - rest.len(), values.next()?.ok()?);
    *at = start + values.byte_offset();
    Some((value, start..*at))
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn pretty(value: &Value, step: &str) -> String {
    let mut bytes = Vec::new();
    let formatter = PrettyFormatter::with_indent(step.as_bytes());
    (value.serialize(&mut Serializer::with_formatter(&mut bytes, formatter)))
        .expect("a Vec takes every write");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appends_in_the_style_of_the_text_and_changes_nothing_else() {
        for (before, after) in [
            ("{}", "{\n  \"a\": {\n    \"b\": [\n      7\n    ]\n  }\n}"),
            (
                "{\r\n\t\"z\": 1.50,\r\n\t\"a\": { }\r\n}\r\n",
                "{\r\n\t\"z\": 1.50,\r\n\t\"a\": {\r\n\t\t\"b\": [\r\n\t\t\t7\r\n\t\t]\r\n\t}\r\n}\r\n",
            ),
            (
                r#"{"a":0,"é":"\"]}","\u0061":{"b":[1,{"b":[]}]},"c":null}"#,
                "{\"a\":0,\"é\":\"\\\"]}\",\"\\u0061\":{\"b\":[1,{\"b\":[]},\n  7]},\"c\":null}",
            ),
        ] {
            assert_eq!(append(before, "/a/b", json!(7)).unwrap(), after);
        }
    }

    #[test]
    fn appends_to_nothing_of_another_type() {
        for text in [
            "[]",
            "1",
            r#"{"a":[]}"#,
            r#"{"a":null}"#,
            r#"{"a":{"b":{}}}"#,
        ] {
            assert_eq!(append(text, "/a/b", json!(7)), None, "{text}");
        }
    }

    #[test]
    fn replaces_one_value() {
        let text = replace(r#" {"a": [true, {"b" : "x"}]} "#, "/a/1/b", &json!("y"));
        assert_eq!(text, r#" {"a": [true, {"b" : "y"}]} "#);
    }
}
