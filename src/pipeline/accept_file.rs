//! Parses the file of accepted findings. Anything that it does not know is an error, because a mistyped entry would
//! otherwise accept too much or nothing.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value};

use super::all_rules::all_rules;
use crate::input::yaml_documents;
use crate::model::{AcceptEntry, Acceptance};
use crate::text::{cut, non_empty, suggestion};
use crate::time;

const KEYS: [&str; 5] = ["cluster", "group", "code", "until", "reason"];
const EXAMPLE: &str = "- {group: gpu, until: 2027-01-05, reason: quota request is open}";

pub fn parse(text: &[u8]) -> Result<Vec<AcceptEntry>> {
    let mut entries = Vec::new();
    for document in yaml_documents(text)? {
        let values = match document {
            Value::Array(values) => values,
            Value::Null => continue,
            _ => bail!(
                "expected a list of entries, each of which starts with a dash, as in `{EXAMPLE}`"
            ),
        };
        for value in values {
            let number = entries.len() + 1;
            entries.push(entry(&value).with_context(|| describe(number, &value))?);
        }
    }
    Ok(entries)
}

fn describe(number: usize, value: &Value) -> String {
    match value["group"].as_str() {
        Some(group) => format!("entry {number} (group {:?})", cut(group, 100)),
        None => format!("entry {number}"),
    }
}

fn entry(value: &Value) -> Result<AcceptEntry> {
    let Value::Object(members) = value else {
        bail!("expected keys with values, as in `{EXAMPLE}`");
    };
    for (key, value) in members {
        ensure!(KEYS.contains(&key.as_str()), unknown_key(key, value));
    }
    let required =
        |key, why: &str| text(members, key)?.ok_or_else(|| anyhow!("`{key}` is missing; {why}"));
    let group = required(
        "group",
        "name a group, or \"(cluster)\" for the findings of no group",
    )?;
    let code = text(members, "code")?
        .as_deref()
        .map(known_code)
        .transpose()?;
    let until = required("until", "an acceptance must have an end")?;
    let until =
        time::parse_date_or_time(&until).map_err(|expected| anyhow!("`until`: {expected}"))?;
    let reason = required("reason", "say why the finding is accepted")?;
    Ok(AcceptEntry {
        cluster: text(members, "cluster")?,
        group,
        code,
        acceptance: Acceptance { until, reason },
    })
}

fn unknown_key(key: &str, value: &Value) -> String {
    let hint = non_empty(suggestion(key, KEYS));
    if hint.is_none() && value.is_null() {
        // YAML takes what follows a comma in `{reason: a, b}` for another key.
        return "a key has no value; between braces, put a text that has a comma in quotes, and a space after each colon".into();
    }
    let hint = hint.unwrap_or_else(|| format!("; the keys are {}", KEYS.join(", ")));
    format!("there is no key {:?}{hint}", cut(key, 100))
}

/// Returns None if the key is absent. An empty value is an error, because an empty `code` would accept every code.
fn text(members: &Map<String, Value>, key: &str) -> Result<Option<String>> {
    let text = match members.get(key) {
        None => return Ok(None),
        Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.trim().into(),
        Some(Value::Array(_) | Value::Object(_)) => {
            bail!("`{key}` takes a single text; for several values, write an entry for each")
        }
        Some(number_or_boolean) => number_or_boolean.to_string(),
    };
    ensure!(!text.is_empty(), "`{key}` is empty");
    Ok(Some(text))
}

fn known_code(typed: &str) -> Result<&'static str> {
    let codes = Vec::from_iter(all_rules().iter().map(|rule| rule.code));
    if let Some(code) = codes.iter().find(|code| **code == typed) {
        return Ok(code);
    }
    let hint = non_empty(suggestion(typed, codes))
        .unwrap_or("; give a code such as MachineFailure, and not a failure class or an alert's name; `nodegroup-status rules` lists the codes".into());
    bail!("no finding has the code {:?}{hint}", cut(typed, 100))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_write_an_entry_gives_the_same_entry() {
        let flow = "- {group: '7', code: AtMax, until: 2027-01-05, reason: a b}\n";
        let expected = parse(flow.as_bytes()).unwrap();
        assert_eq!(
            time::format(expected[0].acceptance.until),
            "2027-01-05T00:00:00Z"
        );
        let utf16 = format!("\u{feff}{flow}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for text in [
            "\u{feff}# known\r\n---\r\n- group: 7\r\n  code: AtMax # why\r\n  until: 2027-01-05\r\n  reason: >\r\n    a\r\n    b\r\n---\r\n".into(),
            "[{group: 7, code: AtMax, until: 2027-01-05 03:00:00+03:00, reason: a b}]".into(),
            "[\n\t{\"group\":\"7\",\"code\":\"AtMax\",\"until\":\"2027-01-05T00:00Z\",\"reason\":\"a b\"}\n]".into(),
            "  - {group: 7, code: AtMax, until: '2027-01-05 00:00', reason: a b}".into(),
            utf16,
        ] {
            let text: Vec<u8> = text;
            assert_eq!(parse(&text).unwrap(), expected, "{}", String::from_utf8_lossy(&text));
        }
    }

    #[test]
    fn a_file_without_entries_accepts_nothing() {
        for text in ["", "\n", "# nothing yet\n", "[]", "---\n"] {
            assert_eq!(parse(text.as_bytes()).unwrap(), [], "{text:?}");
        }
    }

    #[test]
    fn an_error_names_the_entry() {
        for (second, expected) in [
            (
                "{group: a, untill: 2027-01-05, reason: r}",
                r#"entry 2 (group "a"): there is no key "untill"; did you mean until?"#,
            ),
            (
                "{group: a, code: notready, until: 2027-01-05, reason: r}",
                "did you mean NotReady?",
            ),
            (
                "{group: a, code: Quota, until: 2027-01-05, reason: r}",
                "lists the codes",
            ),
            (
                "{group: a, code: , until: 2027-01-05, reason: r}",
                "`code` is empty",
            ),
            (
                "{group: [a, b], until: 2027-01-05, reason: r}",
                "entry 2: `group` takes a single text",
            ),
            ("{group: a, reason: r}", "`until` is missing"),
            (
                "{group: a, until: 2027-02-30, reason: r}",
                "`until`: expected a date",
            ),
            (
                "{group: a, until: 05-01-27, reason: r}",
                "`until`: expected a date",
            ),
            ("{group: a, until: 2027-01-05}", "`reason` is missing"),
            ("{group: a, until: 2027-01-05, reason: one, two}", "comma"),
            (
                "{until: 2027-01-05, reason: r}",
                "entry 2: `group` is missing",
            ),
            (
                "{group: a, group: b, until: 2027-01-05, reason: r}",
                "line 2",
            ),
            ("gpu", "entry 2: expected keys"),
        ] {
            let text = format!("- {{group: a, until: 2027-01-05, reason: r}}\n- {second}\n");
            let error = format!("{:#}", parse(text.as_bytes()).unwrap_err());
            assert!(error.contains(expected), "{second}: {error}");
        }
    }
}
