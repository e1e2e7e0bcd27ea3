//! The answers about a drain, one node or one Pod.

use super::markup::{escaped, fenced, section};
use crate::explain::{DrainAnswer, DrainView, NodeAnswer, PodAnswer, RemarkView};
use crate::model::Severity;
use crate::time::{self, Time};

fn title(subject: &str, cluster: Option<&str>, now: Time) -> String {
    let of_cluster = cluster
        .map(|name| format!(" in {}", escaped(name)))
        .unwrap_or_default();
    format!(
        "# {}{of_cluster} at {}\n\n",
        escaped(subject),
        time::format(now)
    )
}

fn list(entries: &[String]) -> String {
    let lines: String = entries
        .iter()
        .map(|entry| format!("- {}\n", escaped(entry)))
        .collect();
    if lines.is_empty() {
        lines
    } else {
        format!("\n{lines}")
    }
}

pub fn drain_answer(answer: &DrainAnswer) -> String {
    title("Drain", answer.cluster, answer.now) + &drain(&answer.drain)
}

fn drain(view: &DrainView) -> String {
    let mut page = format!("**{}**\n", escaped(&view.summary));
    page += &table("Blocker", &view.blockers);
    for blocker in view.remedies() {
        page += &format!("\n{}\n", escaped(blocker.remedy.unwrap_or_default()));
        if let Some(command) = &blocker.command {
            page += &fenced("sh", &[command]);
        }
    }
    page + &list(&view.unknown) + &table("Caution", &view.cautions) + &list(&view.notes)
}

fn table(title: &str, remarks: &[RemarkView]) -> String {
    if remarks.is_empty() {
        return String::new();
    }
    let mut table = format!("\n| Node | {title} | Details |\n|---|---|---|\n");
    for RemarkView {
        node,
        code,
        message,
        ..
    } in remarks
    {
        table += &format!("| {} | {code} | {} |\n", escaped(node), escaped(message));
    }
    table
}

pub(super) fn node(answer: &NodeAnswer) -> String {
    let facts = Vec::from_iter(
        answer
            .facts()
            .into_iter()
            .map(|(title, text)| format!("{title}: {text}")),
    );
    let mut page = format!(
        "## Node {} of {}\n{}",
        escaped(answer.name),
        escaped(answer.group),
        list(&facts)
    );
    if !answer.why_it_stays.is_empty() {
        page += &format!("\nWhy it is still there:\n{}", list(&answer.why_it_stays));
    }
    if let Some(view) = &answer.drain {
        page += &format!("\n{}", drain(view));
    }
    page + "\n## Groups\n\n"
}

pub fn pod_answer(answer: &PodAnswer) -> String {
    let mut page = title(&format!("Pod {}", answer.pod), answer.cluster, answer.now);
    page += &format!(
        "**{}**\n{}",
        escaped(&answer.summary),
        list(&answer.details)
    );
    if let Some(suggestion) = &answer.suggestion {
        page += &format!("\n{}\n", escaped(suggestion));
    }
    page += "\n| Group | Usable | Reason |\n|---|---|---|\n";
    for group in &answer.groups {
        let prospect = &group.prospect;
        let usable = if prospect.usable { "yes" } else { "no" };
        page += &format!(
            "| {} | {usable} | {} |\n",
            escaped(prospect.name),
            escaped(&prospect.reason)
        );
    }
    for group in &answer.groups {
        section(
            &mut page,
            group.prospect.name,
            &group.findings,
            Severity::Warning,
        );
    }
    if !answer.not_evaluated.is_empty() {
        page += &format!("\nNot evaluated: {}.\n", answer.not_evaluated.join(", "));
    }
    page
}
