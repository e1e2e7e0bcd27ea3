//! Why is it not Ready, and is one zone empty?

use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::cordons;
use super::funnel::Funnel;
use crate::model::Rank;
use crate::model::Rule;
use crate::model::Waiting;
use crate::model::{
    ConditionType, Finding, Group, MachineRow, MachineState, Member, Severity, StatusField,
};
use crate::status::GRACE;
use crate::status::{Report, is_in_grace, is_unusable, usable_nodes};
use crate::text::counted;
use crate::time::{Time, is_overdue, lasting};

/// After this long, Kubernetes evicts a NotReady node's pods.
const DOWN_TIMEOUT: TimeDelta = TimeDelta::minutes(5);
/// After this long, an update no longer accounts for a NotReady node.
const RESTART_TIMEOUT: TimeDelta = TimeDelta::minutes(30);

pub static NOT_READY: Rule = Rule {
    code: "NotReady",
    rank: Rank::Shortage,
    meaning: "The group has fewer Ready and schedulable nodes than it requires, so its `Ready` condition is \
        False.",
    severities: &[(Severity::Error, "Always.")],
    remedy: "Repair or uncordon the nodes that are listed, or add the missing ones.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static NODES_UNUSABLE: Rule = Rule {
    code: "NodesUnusable",
    rank: Rank::Shortage,
    meaning: "Some nodes are NotReady or cordoned, although the group still has the number that it requires.",
    severities: &[
        (
            Severity::Error,
            "At least half of the group's nodes are down.",
        ),
        (
            Severity::Warning,
            "One node is down, or at least half are NotReady, or at least half are cordoned outside an \
            update.",
        ),
        (
            Severity::Info,
            "The nodes are updating or being removed, or only a few are cordoned or have just become \
            NotReady.",
        ),
    ],
    remedy: "Check the kubelet and the network of each NotReady node.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[
        (
            DOWN_TIMEOUT,
            "before a NotReady node counts as down, which is when Kubernetes evicts its pods",
        ),
        (
            RESTART_TIMEOUT,
            "for which an update accounts for a NotReady node",
        ),
    ],
};

pub static NODES_IN_GRACE: Rule = Rule {
    code: "NodesInGrace",
    rank: Rank::Progress,
    meaning: "New nodes are not Ready yet, but count as usable during their grace period.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "Wait for the nodes to become Ready.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[(GRACE, "from a Node's creation until it must be Ready")],
};

pub static EMPTY_ZONE: Rule = Rule {
    code: "EmptyZone",
    rank: Rank::Delay,
    meaning: "The group should have nodes in a zone, but it has no Ready node there.",
    severities: &[
        (Severity::Warning, "No normal work accounts for it."),
        (
            Severity::Info,
            "The zone's node is being created or updated.",
        ),
    ],
    remedy: "Check the group's machines in this zone. Until they are back, the group may not survive the loss \
        of another zone.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub fn findings(Report { group, status }: &Report, zones: &[Funnel], now: Time) -> Vec<Finding> {
    if !group.knows(StatusField::Nodes) {
        return Vec::new();
    }
    let unusable: Vec<&Member> = group
        .members_with_nodes()
        .filter(|member| is_unusable(member, now))
        .collect();
    let mut findings = Vec::new();
    if status.holds(&ConditionType::Ready) == Some(false) {
        findings.push(not_ready(group, &unusable, now));
    } else if !unusable.is_empty() {
        findings.push(nodes_unusable(group, &unusable, now));
    } else {
        findings.extend(counted_nodes_unusable(group, now));
    }
    let in_grace =
        NODES_IN_GRACE.info("some nodes count as usable only by the 5-minute grace for new ones");
    findings.extend(
        in_grace
            .details(group.node_names(|member| is_in_grace(member, now)))
            .if_any(),
    );
    findings.extend(empty_zones(group, zones, now));
    if group.is_read_only() && !group.shows_machines() {
        findings.extend(zones_without_ready_node(group, now));
    }
    findings
}

fn is_updating(member: &Member, now: Time) -> bool {
    // A node whose restart is not approved yet has no reason to be NotReady.
    let may_be_restarting = !member.update.awaits_disruption
        && !is_overdue(member.readiness_changed(), RESTART_TIMEOUT, now);
    member.update.is_active() && (member.is_ready() || may_be_restarting)
}

fn is_new(instance: MachineRow, limit: TimeDelta, now: Time) -> bool {
    let is_young = instance.since.is_some_and(|since| now - since < limit);
    instance.state == MachineState::Creating && instance.error.is_none() && is_young
}

/// Whether its controller has taken the node out of service on purpose.
pub fn is_updating_or_leaving(member: &Member, now: Time) -> bool {
    is_updating(member, now) || member.is_leaving()
}

fn left_cordoned<'a, 'm>(unusable: &[&'a Member<'m>], now: Time) -> Vec<&'a Member<'m>> {
    let mut cordoned = unusable.to_vec();
    cordoned.retain(|member| member.is_cordoned() && !is_updating_or_leaving(member, now));
    cordoned
}

/// A group with no minimum, such as the masters, is Ready however many of its nodes are down.
fn nodes_unusable(group: &Group, unusable: &[&Member], now: Time) -> Finding {
    let down = unusable
        .iter()
        .filter(|member| member.is_not_ready() && !is_updating_or_leaving(member, now));
    let down: Vec<&Member> = down.copied().collect();
    let lasting: Vec<&Member> = down
        .iter()
        .copied()
        .filter(|node| is_overdue(node.readiness_changed(), DOWN_TIMEOUT, now))
        .collect();
    let cordoned = left_cordoned(unusable, now);
    let is_mostly_cordoned = cordoned.len() * 2 >= (group.node_count() as usize);
    let severity = if lasting.len() * 2 >= (group.node_count() as usize) {
        Severity::Error
    } else if !lasting.is_empty()
        || down.len() * 2 >= (group.node_count() as usize)
        || is_mostly_cordoned
    {
        Severity::Warning
    } else {
        Severity::Info
    };
    let message = format!(
        "{} of {} cannot take pods",
        unusable.len(),
        counted(group.node_count() as usize, "node")
    );
    let finding = NODES_UNUSABLE
        .finding(severity, message)
        .details(unusable.iter().map(|member| why_unusable(member, now)))
        .since(
            down.iter()
                .filter_map(|node| node.readiness_changed())
                .min(),
        );
    match lasting.first().or(down.first()) {
        Some(node) => finding
            .remedy("Check the node's kubelet and its network.")
            .command(node.describe_command()),
        None if is_mostly_cordoned
            || cordoned
                .iter()
                .any(|member| member.update.is_drained_by_person) =>
        {
            cordons::advise(finding, &cordoned)
        }
        None => finding.remedy("The group still has its minimum."),
    }
}

fn counted_nodes_unusable(group: &Group, now: Time) -> Option<Finding> {
    let total = group.counted_nodes()?.total;
    let unusable = total.saturating_sub(*usable_nodes(group, now).end());
    let message = format!(
        "its controller counts {unusable} of {} as not Ready",
        counted(total as usize, "node")
    );
    (unusable > 0).then(|| {
        NODES_UNUSABLE
            .warning(message)
            .remedy("Look at the group's Nodes.")
    })
}

fn not_ready(group: &Group, unusable: &[&Member], now: Time) -> Finding {
    let usable = *usable_nodes(group, now).end();
    let required = group.required.nodes;
    let missing = required.saturating_sub(group.node_count()) as usize;
    let mut details = Vec::new();
    if missing > 0 {
        details.push(format!("{} missing", counted(missing, "node")));
    }
    details.extend(unusable.iter().map(|member| why_unusable(member, now)));
    let message = format!(
        "Not Ready: {usable} usable of {required} required: {}",
        group.required.basis
    );
    let finding = NOT_READY.error(message).details(details);

    if let Some(down) = unusable
        .iter()
        .find(|member| member.is_not_ready() && !is_updating_or_leaving(member, now))
    {
        let command = down.describe_command();
        return finding
            .since(down.readiness_changed())
            .remedy("Check the node's kubelet and its network.")
            .command(command);
    }
    if missing == 0 && group.counted_nodes().is_some() {
        return finding
            .remedy("Its controller does not say which are NotReady. Look at the group's Nodes.");
    }
    if missing == 0 {
        return cordons::advise(finding, &left_cordoned(unusable, now));
    }
    if !group.failures.is_empty() {
        return finding.remedy("Clear the machine failure; the missing nodes will follow.");
    }
    let mut pending = group
        .machines()
        .filter(|instance| instance.state == MachineState::Creating);
    if let Some((instance, reason)) =
        pending.find_map(|instance| Some((instance, instance.machine.reasons.first()?)))
    {
        let mut finding = finding
            .since(instance.since)
            .remedy("Clear what the machine waits for.");
        finding.details.push(format!(
            "{} waits{}: {}",
            instance.name,
            lasting(instance.since, now),
            reason.text
        ));
        return finding;
    }
    if group
        .machines()
        .filter(|&instance| is_new(instance, group.time_limits.creation, now))
        .count()
        >= missing
    {
        return finding.remedy("The missing machines are being created. Wait for them to join.");
    }
    if group.size.is_some() {
        return finding.remedy("Find out why the machines are not created, or do not join.");
    }
    finding.remedy("Add the missing nodes. Lowering the count that the group asks for may remove nodes that work.")
}

pub fn why_unusable(member: &Member, now: Time) -> String {
    let mut states = Vec::new();
    if member.is_not_ready() {
        states.push(format!(
            "NotReady{}",
            lasting(member.readiness_changed(), now)
        ));
    }
    if member.is_cordoned() {
        states.push("cordoned".into());
    }
    let mut line = format!("{}: {}", member.name(), states.join(", "));
    if let Some(node) = member.node
        && !node.readiness_reason().is_empty()
    {
        line += &format!(": {}", node.readiness_reason());
    }
    line
}

/// Whether ordinary work accounts for the zone having no Ready node.
fn is_being_filled(group: &Group, zone: &str, now: Time) -> bool {
    let has_new_machine = group.machines().any(|instance| {
        instance.zone == Some(zone) && is_new(instance, group.time_limits.creation, now)
    });
    let is_coming_back = |member: &Member| {
        member.node_zone() == Some(zone) && (is_in_grace(member, now) || is_updating(member, now))
    };
    group.failures.is_empty() && (has_new_machine || group.members_with_nodes().any(is_coming_back))
}

fn empty_zones(group: &Group, zones: &[Funnel], now: Time) -> Vec<Finding> {
    let has_nodes = |funnel: &&Funnel| funnel.nodes > Some(0);
    let (wanted, others): (Vec<&Funnel>, Vec<&Funnel>) = zones
        .iter()
        .partition(|funnel| funnel.zone.is_some() && funnel.desired > Some(0));
    // If no node is in any wanted zone, the nodes spell their zones another way.
    if zones.len() < 2 || (!wanted.iter().any(has_nodes) && others.iter().any(has_nodes)) {
        return Vec::new();
    }
    let without_zone = others
        .iter()
        .find(|funnel| funnel.zone.is_none() && has_nodes(funnel));
    let mut findings = Vec::new();
    for funnel in wanted {
        let (Some(zone), Some(desired), Some(0)) = (funnel.zone, funnel.desired, funnel.ready)
        else {
            continue;
        };
        // A node that shows no zone could be in any, except in one that is known to have no machine.
        if let Some(without_zone) = without_zone
            && (group.machine_count() == 0
                || without_zone.machines != Some(0)
                || funnel.machines != Some(0))
        {
            continue;
        }
        let what = if funnel.nodes == Some(0) {
            "is empty: it has no node"
        } else {
            "has no Ready node"
        };
        let message = format!("zone {zone} {what}, of {desired} desired");
        if is_being_filled(group, zone, now) {
            findings.push(EMPTY_ZONE.info(message));
            continue;
        }
        let finding = EMPTY_ZONE.warning(message);
        findings.push(finding.remedy(
            "The group may not survive the loss of another zone. Check this zone's machines.",
        ));
    }
    findings
}

/// Nothing says which zones the group should fill, so only one that has nodes can be found wanting.
fn zones_without_ready_node(group: &Group, now: Time) -> Vec<Finding> {
    let mut zones: BTreeMap<&str, Vec<&Member>> = BTreeMap::new();
    for node in group.members.iter().filter(|node| !node.is_leaving()) {
        if let Some(zone) = node.node_zone() {
            zones.entry(zone).or_default().push(node);
        }
    }
    if zones.len() < 2 || !group.knows(StatusField::Nodes) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (zone, nodes) in zones {
        if nodes
            .iter()
            .all(|node| node.is_not_ready() && !is_in_grace(node, now))
        {
            let message = format!(
                "zone {zone} has no Ready node, of {}",
                counted(nodes.len(), "node")
            );
            let finding = EMPTY_ZONE.warning(message).since(
                nodes
                    .iter()
                    .filter_map(|node| node.readiness_changed())
                    .max(),
            );
            findings.push(finding.remedy(
                "The group may not survive the loss of another zone. Check this zone's machines.",
            ));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Node;
    use crate::model::fixtures::{self, NOW};
    use crate::status::report;

    #[test]
    fn an_update_accounts_for_a_dead_node_and_an_empty_zone_only_for_a_while() {
        for (minutes, expected) in [
            (5, [Severity::Info, Severity::Info]),
            (45, [Severity::Error, Severity::Warning]),
        ] {
            let mut nodes = fixtures::nodes(&["ready", "down"]);
            nodes[1].ready_changed = fixtures::minutes_ago(minutes);
            for (node, zone) in nodes.iter_mut().zip(["a", "b"]) {
                node.labels = [(Node::ZONE_LABEL, zone)].into_iter().collect();
            }
            let mut group = fixtures::group(&nodes);
            group.members[1].update.phase = crate::model::UpdatePhase::Active;
            (group.size, group.desired_by_zone) = (
                Some(fixtures::size(2)),
                vec![(Some("a"), 1), (Some("b"), 1)],
            );
            let report = report(group, NOW);
            let found = findings(&report, &crate::rules::funnel::by_zone(&report), NOW);
            assert_eq!(
                Vec::from_iter(found.iter().map(|finding| finding.severity)),
                expected
            );
        }
    }

    #[test]
    fn what_is_said_about_nodes_that_take_no_pods() {
        use Severity::{Error, Info, Warning};
        for (nodes, required, expected) in [
            (&["ready", "ready"][..], 2, None),
            (&["ready", "new"], 2, Some(("NodesInGrace", Info, None))),
            (
                &["ready", "down"],
                2,
                Some(("NotReady", Error, Some("kubectl describe node n1"))),
            ),
            (
                &["ready", "cordoned"],
                2,
                Some(("NotReady", Error, Some("kubectl uncordon n1"))),
            ),
            (
                &["ready", "cordoned tainted"],
                2,
                Some(("NotReady", Error, None)),
            ),
            (
                &["ready", "down"],
                0,
                Some(("NodesUnusable", Error, Some("kubectl describe node n1"))),
            ),
            (
                &["ready", "down", "ready"],
                0,
                Some(("NodesUnusable", Warning, Some("kubectl describe node n1"))),
            ),
            (
                &["ready", "cordoned"],
                0,
                Some(("NodesUnusable", Warning, Some("kubectl uncordon n1"))),
            ),
            (
                &["ready", "ready", "cordoned"],
                0,
                Some(("NodesUnusable", Info, None)),
            ),
            (
                &["ready", "down tainted"],
                0,
                Some(("NodesUnusable", Info, None)),
            ),
        ] {
            let built = fixtures::nodes(nodes);
            let mut group = fixtures::group(&built);
            group.required.nodes = required;
            let found = findings(&report(group, NOW), &[], NOW);
            let first = found.first().map(|finding| {
                (
                    finding.rule.code,
                    finding.severity,
                    finding.command.as_ref().map(ToString::to_string),
                )
            });
            assert_eq!(
                first,
                expected.map(|(code, severity, command)| (
                    code,
                    severity,
                    command.map(String::from)
                )),
                "{nodes:?}"
            );
        }
    }
}
