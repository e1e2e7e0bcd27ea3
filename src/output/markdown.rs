//! An explanation as Markdown, for a ticket. All text from the cluster is escaped or fenced, so it is never markup.

use super::rollout;
use crate::explain::{ClusterExplanation, Explanation, FindingView, GroupView};
use crate::model::{Count, Severity};
use crate::pipeline::Health;
use crate::text::printable;
use crate::time;

pub fn explanation(explanation: &Explanation, lowest: Severity) -> String {
    let of_cluster = explanation
        .cluster
        .map(|name| format!(" of {}", escaped(name)));
    format!(
        "# Node groups{} at {}\n\n{}",
        of_cluster.unwrap_or_default(),
        time::format(explanation.now),
        body(explanation, lowest)
    )
}

fn body(explanation: &Explanation, lowest: Severity) -> String {
    let mut groups: Vec<&GroupView> = explanation.groups.iter().collect();
    groups.sort_by_key(|group| group.health);
    let mut page = String::new();
    page += "| Group | Desired | Machines | Nodes | Ready | Up to date | State |\n|---|--:|--:|--:|--:|--:|---|\n";
    for group in &groups {
        page += &format!("| {} |", escaped(group.name));
        for count in [
            Count::Desired,
            Count::Instances,
            Count::Nodes,
            Count::Ready,
            Count::UpToDate,
        ] {
            let missing = if group.has(count) { "unknown" } else { "-" };
            page += &format!(
                " {} |",
                group
                    .status
                    .count(count)
                    .map_or(missing.into(), |value| value.to_string())
            );
        }
        page += &format!(" {} |\n", group.state());
    }
    for group in groups.iter().filter(|_| lowest == Severity::Info) {
        if let Some(own) = &group.rollout {
            let text = format!(
                "{}; {}",
                rollout::progress(own, explanation.now),
                rollout::current(own)
            );
            page += &format!("\nRollout of {}: {}\n", escaped(group.name), escaped(&text));
        }
    }
    section(
        &mut page,
        "The cluster",
        &explanation.findings,
        Severity::Info,
    );
    for group in groups
        .iter()
        .filter(|group| group.health != Health::Healthy || lowest == Severity::Info)
    {
        section(&mut page, group.name, &group.findings, lowest);
    }
    if let Some(note) = explanation.note_on_evidence() {
        page += &format!("\n{}\n", escaped(&note));
    }
    page
}

pub fn clusters(clusters: &[ClusterExplanation], lowest: Severity) -> String {
    let mut page = String::new();
    for cluster in clusters {
        let text = match &cluster.explanation {
            Some(own) => format!(
                "Node groups at {}\n\n{}",
                time::format(own.now),
                body(own, lowest)
            ),
            None => format!(
                "Unreachable: {}\n",
                escaped(cluster.error.as_deref().unwrap_or_default())
            ),
        };
        page += &format!("# {}\n\n{text}\n", escaped(&cluster.name));
    }
    page
}

fn section(page: &mut String, title: &str, findings: &[FindingView], lowest: Severity) {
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
            finding.severity,
            finding.rule.code,
            escaped(&finding.message())
        );
        let details = finding.details();
        if !details.is_empty() {
            *page += &fenced("text", &details);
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

fn fenced(language: &str, lines: &[impl AsRef<str>]) -> String {
    let text = lines
        .iter()
        .map(|line| printable(&line.as_ref().replace(['\n', '\t'], " ")).into_owned())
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
