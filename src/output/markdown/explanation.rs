//! An explanation as Markdown, for a ticket.

use super::answers;
use super::markup::{escaped, section};
use crate::explain::{ClusterExplanation, Explanation, GroupView};
use crate::model::{Count, Severity};
use crate::output::{headroom, rollout};
use crate::pipeline::Health;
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
    let mut page = String::from_iter(explanation.nodes.iter().map(answers::node));
    page += "| Group | Desired | Machines | Nodes | Ready | Up to date | State |\n|---|--:|--:|--:|--:|--:|---|\n";
    for group in &groups {
        page += &format!("| {} |", escaped(group.name));
        for count in Count::STAGES {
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
        if let Some(own) = &group.headroom {
            let mut text = format!("CPU {}, memory {}.", own.cpu.text, own.memory.text);
            for (_, sentence) in headroom::losses(own) {
                text += &format!(" {sentence}");
            }
            page += &format!(
                "\nHeadroom of {}: {}\n",
                escaped(group.name),
                escaped(&text)
            );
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
