//! Questions to a JSON report.

use serde_json::Value;

use super::Machine;

pub struct Traced(pub Value);

impl Machine {
    pub fn traced(&self, script: &str, args: &[&str]) -> Traced {
        Traced(self.trace(script, args))
    }
}

impl Traced {
    /// One of the trace's lists.
    pub fn list(&self, name: &str) -> &[Value] {
        self.0["trace"][name].as_array().unwrap()
    }

    /// The entries of a list that have all of `fields`.
    pub fn matching(&self, list: &str, fields: &Value) -> Vec<&Value> {
        let has = |entry: &&Value| {
            fields
                .as_object()
                .unwrap()
                .iter()
                .all(|(key, value)| entry[key] == *value)
        };
        self.list(list).iter().filter(has).collect()
    }

    /// The first such entry, which must be there.
    #[track_caller]
    pub fn find(&self, list: &str, fields: Value) -> &Value {
        match self.matching(list, &fields).first() {
            Some(entry) => entry,
            None => panic!(
                "no {fields} in {list}: {:.4000}\n{}",
                self.0["trace"][list].to_string(),
                self.output()
            ),
        }
    }

    pub fn output(&self) -> &str {
        self.0["trace"]["output"].as_str().unwrap().trim()
    }

    pub fn outcome(&self) -> &Value {
        &self.0["trace"]["outcome"]
    }
}
