//! Why cluster-autoscaler keeps nodes that it could otherwise remove. Its status only says `NoCandidates`.

use crate::model::{EventMeaning, Finding, Group, Node, Pod, Resources, Snapshot};
use crate::rules::SCALE_DOWN_BLOCKED;
use crate::rules::events::events_about;
use crate::rules::eviction::Budgets;
use crate::text::{agreeing, counted};
use crate::time::Time;

/// By default, cluster-autoscaler tries to remove a node whose pods request less than this share of it.
pub const LOW_USE: f64 = 0.5;

/// The group must be above its minimum size.
pub fn check<'a>(
    snapshot: &'a Snapshot,
    budgets: &Budgets<'a>,
    group: &Group,
    now: Time,
) -> Option<Finding> {
    let (mut kept, mut details, mut command) = (0, Vec::new(), None);
    for node in group
        .nodes()
        .filter(|node| node.ready && !node.cordoned && !node.is_leaving())
    {
        let pods: Vec<&Pod> = Pod::to_evict_from(snapshot, &node.name).collect();
        let events = events_about(snapshot, "Node", &node.name);
        let failure = events.iter().find(|event| {
            event.reason == "ScaleDownFailed" && event.meaning == EventMeaning::DrainFailed
        });
        // A budget that is only used up for the moment keeps no node for long.
        let blocker = pods.iter().find_map(|&pod| {
            let refusal = budgets
                .refusal(pod)
                .filter(|refusal| refusal.is_permanent() || failure.is_some())?;
            Some((pod, refusal))
        });
        // Without the node's pods, only the Event shows that the node is kept.
        let is_kept = match failure {
            Some(_) => blocker.is_some() || pods.is_empty(),
            None => blocker.is_some() && is_little_used(node, &pods),
        };
        if !is_kept {
            continue;
        }
        kept += 1;
        if let Some((pod, refusal)) = blocker {
            details.push(format!("{}: {}", node.name, refusal.describe(pod)));
            command.get_or_insert_with(|| refusal.describe_command());
        }
        details.extend(failure.map(|event| format!("{}: {}", node.name, event.dated_quote(now))));
    }
    let message = format!(
        "cluster-autoscaler cannot remove {} that {} little used",
        counted(kept, "node"),
        agreeing(kept, "is", "are")
    );
    SCALE_DOWN_BLOCKED
        .info(message)
        .details(details)
        .with_default_remedy()
        .command(command)
        .if_any()
}

fn is_little_used(node: &Node, pods: &[&Pod]) -> bool {
    let mut requested = Resources::default();
    for pod in pods {
        requested.add(&pod.needs.requests);
    }
    let is_low = |requested: i64, capacity: Option<u32>, unit: i64| {
        capacity.is_some_and(|capacity| {
            (requested as f64) < (i64::from(capacity) * unit) as f64 * LOW_USE
        })
    };
    is_low(requested.cpu, node.cpus, Resources::MILLICORES_PER_CORE)
        && is_low(
            requested.memory,
            node.memory_mb,
            Resources::BYTES_PER_MEBIBYTE,
        )
}
