//! The agents that a node needs, such as its network plugin. The Node stays Ready when most of them fail.

use std::collections::BTreeSet;

use super::{PODS_STUCK, Stuck};
use crate::model::{Finding, StallStage};
use crate::text::counted;
use crate::time::{Time, lasting};

pub(super) fn finding(mut agents: Vec<Stuck>, now: Time) -> Option<Finding> {
    agents.sort_by_key(|stuck| stuck.stall.since);
    let oldest = agents.first()?;
    let nodes: BTreeSet<&str> = agents.iter().map(|stuck| &*stuck.node.name).collect();
    let message = format!(
        "An agent with the priority system-node-critical is not working on {}",
        counted(nodes.len(), "node")
    );
    let mut details = Vec::new();
    for Stuck {
        node, pod, stall, ..
    } in &agents
    {
        let state = match stall.stage {
            StallStage::Starting => format!("in {}", stall.reason),
            StallStage::Unready => "unready".into(),
            StallStage::Stopping => "terminating".into(),
        };
        details.push(format!(
            "{}: pod {} has been {state}{}",
            node.name,
            pod.full_name(),
            lasting(stall.since, now)
        ));
    }
    let finding = PODS_STUCK
        .warning(message)
        .quoted_details(details).due_to(agents.iter().map(|stuck| stuck.node))
        .since(oldest.stall.since)
        .remedy("Read the pod's Events and its log. Other pods on the node may have no network or storage until it works.");
    Some(finding.command(oldest.pod.describe_command()))
}
