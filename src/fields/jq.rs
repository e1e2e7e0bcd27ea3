//! Turns a list of fields into a jq filter. The filter drops fields but never reshapes the object, so one decoder
//! serves both hooks and dumps.

use serde_json::json;

use super::{Fields, Keep, Test};

/// A filter must never fail, or its object goes stale in the operator's snapshot. So `part` leaves a value of
/// the wrong type as it is, for the decoder to report.
const PRELUDE: &str = "def one(f): if type == \"object\" then f else . end; \
    def part(f): if type == \"array\" then map(one(f)) else [one(f)][0] end;";

impl Fields {
    pub fn jq_filter(&self) -> String {
        // jq writes null for every absent key, and the operator keeps all of it in memory.
        format!("{PRELUDE} {} | del(.. | nulls)", self.jq_object())
    }

    fn jq_object(&self) -> String {
        let mut members = Vec::new();
        for (key, keep) in &self.keys {
            let is_identifier = key
                .chars()
                .all(|character| character.is_ascii_alphanumeric());
            let name = if is_identifier {
                key.to_string()
            } else {
                json!(**key).to_string()
            };
            members.push(match keep {
                Keep::Whole => name,
                Keep::Part(part) => format!("{name}: (.{name} | part({}))", part.jq_object()),
                Keep::TextWithout(forbidden) => {
                    format!("{name}: (.{name} | if type == \"string\" and contains({}) then null else . end)", json!(forbidden))
                }
            });
        }
        let mut filter = format!("{{{}}}", members.join(", "));
        for prefix in &self.prefixes {
            filter += &format!(
                " + with_entries(select(.key | startswith({})))",
                json!(prefix)
            );
        }
        if let Some(each) = &self.each_key {
            filter = format!("map_values(part({})) + {filter}", each.jq_object());
        }
        if self.keeps_rest {
            filter = format!(". + {filter}");
        }
        if self.tests.is_empty() {
            return filter;
        }
        let tests: Vec<String> = self.tests.iter().map(Test::jq).collect();
        format!("select({}) | {filter}", tests.join(" or "))
    }
}

impl Test {
    fn jq(&self) -> String {
        match *self {
            Self::OneOf(key, values) => {
                let tests: Vec<String> = values
                    .iter()
                    .map(|value| format!(".{key} == {}", json!(value)))
                    .collect();
                tests.join(" or ")
            }
            Self::Lacks(key, words) => {
                let tests: Vec<String> = words
                    .iter()
                    .map(|word| format!("contains({})", json!(word)))
                    .collect();
                format!(
                    "(.{key} | type == \"string\" and ({}) | not)",
                    tests.join(" or ")
                )
            }
            Self::Has(key, inner) => {
                format!("(.{key} | type == \"object\" and has({}))", json!(inner))
            }
        }
    }
}
