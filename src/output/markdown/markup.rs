//! The parts that all Markdown pages share. All text from the cluster is escaped or fenced, so it is never markup.

use crate::explain::FindingView;
use crate::model::Severity;
use crate::text::{one_line, printable};

pub fn section(page: &mut String, title: &str, findings: &[FindingView], lowest: Severity) {
    let shown: Vec<&FindingView> = findings
        .iter()
        .filter(|finding| finding.severity <= lowest)
        .collect();
    if !shown.is_empty() {
        *page += &format!("\n## {}\n", escaped(title));
    }
    for finding in shown {
        *page += &format!(
            "\n**{} {}:** {}\n",
            finding.label(),
            finding.rule.code,
            escaped(&finding.message())
        );
        let details = finding.details();
        if !details.is_empty() {
            *page += &fenced("text", &details);
        }
        if let Some(acceptance) = finding.acceptance() {
            *page += &format!("\n{}\n", escaped(&acceptance));
        }
        if let Some(remedy) = &finding.remedy() {
            *page += &format!("\n{}\n", escaped(remedy));
        }
        if let Some(command) = &finding.command() {
            *page += &fenced("sh", std::slice::from_ref(command));
        }
    }
}

pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        if "\\`*_[]<>|#&~@!$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

pub fn fenced(language: &str, lines: &[impl AsRef<str>]) -> String {
    let text = lines
        .iter()
        .map(|line| printable(&one_line(line.as_ref())).into_owned())
        .collect::<Vec<_>>()
        .join("\n");
    let longest_run = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("\n{fence}{language}\n{text}\n{fence}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_the_cluster_stays_text() {
        assert_eq!(escaped("a|<b>\n[c](d)"), r"a\|\<b\>\\n\[c\](d)");
        assert_eq!(fenced("text", &["```\n# a"]), "\n````text\n``` # a\n````\n");
    }
}
