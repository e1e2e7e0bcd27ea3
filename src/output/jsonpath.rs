//! `-o jsonpath=`: RFC 9535, and the simple forms that people know from kubectl.

use anyhow::{Result, anyhow, ensure};
use jsonpath_rust::parser::model::JpQuery;
use jsonpath_rust::parser::parse_json_path;
use jsonpath_rust::query::js_path_process;
use serde::Serialize;
use serde_json::Value;

use crate::text::printable;

/// Nesting is limited because the parser recurses, and backtracks at every level.
const MAX_NESTING: usize = 8;
const MAX_BYTES: usize = 2048;
/// The library needs the document as a tree, which takes about ten times the memory of its text.
const MAX_DOCUMENT_BYTES: usize = 16 << 20;

#[derive(Clone, Debug)]
pub struct JsonPathQuery {
    /// Each stage is run on every match of the previous stage.
    stages: Vec<JpQuery>,
}

impl JsonPathQuery {
    /// Parses the value of `-o`, which is none of the formats that `others` names.
    pub fn parse_option(text: &str, others: &str) -> Result<Self, String> {
        let expression = text.strip_prefix("jsonpath=");
        Self::parse(expression.ok_or_else(|| format!("expected {others} or jsonpath=EXPR"))?)
    }

    fn parse(expression: &str) -> Result<Self, String> {
        if expression.len() > MAX_BYTES {
            return Err(format!(
                "the JSONPath is over the limit of {MAX_BYTES} bytes"
            ));
        }
        let path = standard_form(expression)?;
        let hint = "not a JSONPath; try `{.patches[*].name}` or `$..name` (kubectl's `range` is not supported)";
        let whole = parse_json_path(&path).map_err(|_| hint)?;
        // For `[*]['a','b']`, the library returns every a and then every b, unless it gets one segment at a time. A
        // path with a filter that refers to the root cannot be split into segments.
        if path.matches('$').count() > 1 {
            return Ok(Self {
                stages: vec![whole],
            });
        }
        Ok(Self {
            stages: whole
                .segments
                .into_iter()
                .map(|segment| JpQuery::new(vec![segment]))
                .collect(),
        })
    }

    /// Returns one match per line. Strings have no quotes, so their control characters are escaped for a terminal.
    pub fn run(&self, document: &impl Serialize, for_terminal: bool) -> Result<String> {
        ensure!(
            serde_json::to_writer(vec![0; MAX_DOCUMENT_BYTES].as_mut_slice(), document).is_ok(),
            "the result is over JSONPath's limit of {} MiB; use `-o json` and jq",
            MAX_DOCUMENT_BYTES >> 20
        );
        let document = serde_json::to_value(document)?;
        let mut matches = vec![&document];
        for stage in &self.stages {
            let found: Result<Vec<_>, _> = matches
                .into_iter()
                .map(|node| js_path_process(stage, node))
                .collect();
            let found = found.map_err(|error| anyhow!("JSONPath: {error}"))?;
            matches = found
                .into_iter()
                .flatten()
                .map(|found| found.val())
                .collect();
        }
        let lines = matches.into_iter().map(|found| match found {
            Value::String(text) if for_terminal => format!("{}\n", printable(text)),
            Value::String(text) => format!("{text}\n"),
            other => format!("{other}\n"),
        });
        Ok(lines.collect())
    }
}

/// Converts kubectl's syntax to RFC 9535. kubectl wraps a path in braces, leaves out the `$`, and allows `-`, `/` and
/// `\.` in a dotted name.
fn standard_form(expression: &str) -> Result<String, String> {
    let expression = expression.trim().trim_end_matches(r#"{"\n"}"#);
    let bare = expression
        .strip_prefix('{')
        .and_then(|rest| rest.strip_suffix('}'))
        .unwrap_or(expression)
        .trim();
    let rooted = match bare.chars().next() {
        None => return Err("the JSONPath is empty".into()),
        Some('$') => bare.to_owned(),
        Some('.') if bare == "." => "$".to_owned(),
        Some('.' | '[') => format!("${bare}"),
        Some(_) => format!("$.{bare}"),
    };
    let (mut path, mut quote, mut depth) = (String::new(), None, 0_usize);
    let mut rest = rooted.chars().peekable();
    while let Some(c) = rest.next() {
        path.push(c);
        match (quote, c) {
            (Some(_), '\\') => path.extend(rest.next()),
            (Some(open), _) if open == c => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            (None, '[' | '(') if depth == MAX_NESTING => {
                return Err(format!("nesting is over the limit of {MAX_NESTING} levels"));
            }
            (None, '[' | '(') => depth += 1,
            (None, ']' | ')') => depth = depth.saturating_sub(1),
            (None, '.') if rest.peek().is_some_and(|next| next.is_alphabetic()) => {
                let mut name = String::new();
                while let Some(c) = rest.next_if(|&c| c.is_alphanumeric() || "_-/\\".contains(c)) {
                    name.extend(if c == '\\' {
                        rest.next_if_eq(&'.')
                    } else {
                        Some(c)
                    });
                }
                if name.contains(['-', '/', '.']) {
                    path.truncate(path.len() - usize::from(!path.ends_with("..")));
                    name = format!("['{name}']");
                }
                path.push_str(&name);
            }
            _ => {}
        }
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_that_would_not_fit_in_memory_is_refused() {
        let query = JsonPathQuery::parse("$[1]").unwrap();
        assert_eq!(query.run(&("a", 7), false).unwrap(), "7\n");
        let error = query.run(&("a".repeat(MAX_DOCUMENT_BYTES), 7), false);
        assert!(error.unwrap_err().to_string().contains("limit of 16 MiB"));
    }

    #[test]
    fn kubectls_forms_become_standard() {
        for (typed, standard) in [
            ("{.a.b}", "$.a.b"),
            (".a.b-c[0]", "$.a['b-c'][0]"),
            ("$..b-c", "$..['b-c']"),
            (
                r"{.labels.app\.kubernetes\.io/managed-by}",
                "$.labels['app.kubernetes.io/managed-by']",
            ),
            (
                r#"{.a[?(@.name=="x.y-z")].b}"#,
                r#"$.a[?(@.name=="x.y-z")].b"#,
            ),
        ] {
            assert_eq!(standard_form(typed).unwrap(), standard);
        }
    }
}
