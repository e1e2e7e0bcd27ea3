//! The findings that come from cluster-autoscaler.

use chrono::TimeDelta;

use super::join::Index;
use super::status::{Backoff, GroupStatus, Health};
use super::status_map::{STATUS_CONFIG_MAP, StatusConfigMap};
use super::{events, status_map};
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::failure::{Cause, Class, classify};
use crate::model::{
    ClusterEvent, Command, Finding, Gap, Group, Presence, Rank, Rule, Severity, Snapshot, Waiting,
};
use crate::platforms;
use crate::rules;
use crate::rules::MAX_BACKOFF;
use crate::status::Report;
use crate::text::{agreeing, counted};
use crate::time::{self, Time, is_overdue, lasting};

/// cluster-autoscaler repeats an Event about the cluster every few minutes, for as long as the cause lasts.
const EVENT_LIFETIME: TimeDelta = TimeDelta::minutes(15);
/// The advice warns against removing nodes, because after a network fault a NotReady node still runs its pods.
const FIND_COMMON_CAUSE: &str = "Find the common cause of the NotReady nodes before you remove any. cluster-autoscaler resumes by itself.";
const READ_LOG: &str =
    "Read cluster-autoscaler's log, and the group's activity in the cloud's console.";

pub static AUTOSCALER_UNHEALTHY: Rule = Rule {
    code: "AutoscalerUnhealthy",
    rank: Rank::Outage,
    meaning: "cluster-autoscaler has stopped scaling a group, or the whole cluster, because too many nodes are \
        not Ready.",
    severities: &[
        (
            Severity::Error,
            "The status ConfigMap calls the group or the cluster unhealthy.",
        ),
        (
            Severity::Warning,
            "The input has no status ConfigMap, and only an Event reports it.",
        ),
    ],
    remedy: "Find out why the nodes are NotReady or never joined, before you remove any. Scaling resumes by \
        itself.",
    needs: &[&STATUS_CONFIG_MAP, &CLUSTER_EVENT],
    waiting: Waiting::MayClear,
    time_limits: &[(
        EVENT_LIFETIME,
        "for which an Event about the whole cluster counts",
    )],
};

pub static AUTOSCALER_STALE: Rule = Rule {
    code: "AutoscalerStale",
    rank: Rank::Obstacle,
    meaning: "cluster-autoscaler has stopped updating its status ConfigMap, which it normally does every 10 \
        seconds.",
    severities: &[(
        Severity::Warning,
        "The status is older than the time limit.",
    )],
    remedy: "Check that cluster-autoscaler is running. If this is a dump that was saved earlier, give its \
        time with `--now`.",
    needs: &[&STATUS_CONFIG_MAP],
    waiting: Waiting::MayClear,
    time_limits: &[(status_map::LIFETIME, "since the last update")],
};

pub static EMPTY_GROUPS_UNSEEN: Rule = Rule {
    code: "EmptyGroupsUnseen",
    rank: Rank::Note,
    meaning: "Groups are known only by the labels of their Nodes, so a group that has no Nodes cannot be seen.",
    severities: &[(
        Severity::Info,
        "No source has a group, and the input lacks cluster-autoscaler's status.",
    )],
    remedy: "If cluster-autoscaler runs in this cluster, add its status ConfigMap to the input.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub fn below_minimum(target: u32, min: u32) -> Option<Finding> {
    let message = format!(
        "The group's target size is {target}, and cluster-autoscaler does not raise a group to its minimum of {min} by itself"
    );
    (target < min).then(|| rules::BELOW_MINIMUM.info(message).with_default_remedy())
}

pub fn of_group(
    group: &Group,
    status: &GroupStatus,
    failure: Option<&ClusterEvent>,
    now: Time,
) -> Vec<Finding> {
    let GroupStatus { id, health, .. } = status;
    let mut findings = Vec::new();
    match (&status.backoff, failure) {
        (Some(backoff), _) => findings.push(in_backoff(id, backoff, failure, now)),
        (None, Some(event)) => findings.extend(failed_lately(group, event, now)),
        (None, None) => {}
    }
    if health.is_unhealthy {
        let message = format!(
            "cluster-autoscaler has reported the group as unhealthy{}, and will not scale it up",
            lasting(health.since, now)
        );
        let finding = AUTOSCALER_UNHEALTHY
            .error(message)
            .details([format!("{id}: {}", counts(health))]);
        findings.push(with_advice_on_stopped_vms(finding, [group].into_iter()).since(health.since));
    }
    if health.long_unregistered > 0 {
        let message = format!(
            "cluster-autoscaler reports {} that did not register a Node in time",
            counted(health.long_unregistered as usize, "machine")
        );
        findings.push(
            rules::SCALE_UP_STUCK
                .warning(message)
                .details([format!("The autoscaler's name for the group is {id}")])
                .remedy(Class::JoinTimeout.remedy()),
        );
    }
    findings
}

/// Reports a group that has fewer Nodes in the input than cluster-autoscaler counts.
pub fn unseen_nodes(group: &Group, ready: u32, unready: u32) -> Option<Finding> {
    let (counted_nodes, seen) = (ready.saturating_add(unready), group.node_count());
    if counted_nodes <= seen {
        return None;
    }
    let message = format!(
        "cluster-autoscaler counts {ready} Ready and {unready} NotReady nodes, but the input has only {seen}"
    );
    let finding = if unready > 0 {
        rules::NODES_UNUSABLE.warning(message)
    } else {
        rules::NODES_MAY_BE_MISSING.info(message)
    };
    Some(finding.remedy(rules::NODES_MAY_BE_MISSING.remedy))
}

fn counts(health: &Health) -> String {
    let Health {
        ready,
        registered,
        unready,
        long_unregistered,
        ..
    } = health;
    format!(
        "{ready} of {registered} nodes are Ready, {unready} are NotReady, and {long_unregistered} more never registered"
    )
}

/// Maps an error code to a class. AWS's `placeholder-cannot-be-fulfilled` and Azure's `provisioning-state-failed` are
/// left out on purpose, because they name no cause.
fn class_of_code(code: &str) -> Class {
    match code {
        "QUOTA_EXCEEDED" => Class::Quota,
        "RESOURCE_POOL_EXHAUSTED" | "INSUFFICIENT_CAPACITY" => Class::Capacity,
        "PERMISSIONS_ERROR" => Class::Auth,
        "timeout" => Class::JoinTimeout,
        _ => Class::Unknown,
    }
}

fn class_of_event(event: &ClusterEvent) -> Class {
    if event.reason == "ScaleUpTimedOut" {
        return Class::JoinTimeout;
    }
    let code = event
        .message
        .split_once(" due to ")
        .and_then(|(_, rest)| rest.split(';').next()?.rsplit('.').next());

    first_cause([
        classify(cloud_message(event)),
        class_of_code(code.unwrap_or_default()),
    ])
}

fn cloud_message(event: &ClusterEvent) -> &str {
    event
        .message
        .split_once(": ")
        .map_or("", |(_, message)| message)
}

fn first_cause(classes: impl IntoIterator<Item = Class>) -> Class {
    classes
        .into_iter()
        .find(|class| class.names_a_cause())
        .unwrap_or(Class::Unknown)
}

fn blocked(severity: Severity, class: Class, what: &str) -> Finding {
    if !class.names_a_cause() {
        return rules::SCALE_UP_BLOCKED
            .finding(severity, what)
            .remedy(READ_LOG);
    }
    let finding = rules::SCALE_UP_BLOCKED.finding(severity, format!("{what}{}", class.because()));
    Finding {
        class: Some(class),
        ..finding.remedy(class.remedy())
    }
}

fn in_backoff(id: &str, backoff: &Backoff, event: Option<&ClusterEvent>, now: Time) -> Finding {
    let Backoff {
        code,
        message,
        since,
    } = backoff;
    // The text of a registration timeout would be classified as a timeout of the cloud's API.
    let of_message = if code == "timeout" {
        Class::Unknown
    } else {
        classify(message)
    };
    let class = first_cause(
        [of_message, class_of_code(code)]
            .into_iter()
            .chain(event.map(class_of_event)),
    );
    let mut details = Vec::new();
    if !code.is_empty() || !message.is_empty() {
        details.push(
            format!("{code}: {message}")
                .trim_matches([':', ' '])
                .to_owned(),
        );
    }
    details.extend(event.map(|event| event.dated_quote(now)));
    details.push(format!("The autoscaler's name for the group is {id}"));
    let what = format!(
        "cluster-autoscaler has been in backoff{}, after a scale-up failed",
        lasting(*since, now)
    );
    // The text format of the status has no message, so there the Event shows which failure this is.
    let text = match event {
        Some(event) if message.is_empty() => cloud_message(event),
        _ => message,
    };
    Finding {
        cause: class
            .names_a_cause()
            .then(|| Box::new(Cause::new(class, text, id))),
        shows_backoff: true,
        ..blocked(Severity::Error, class, &what)
            .details(details)
            .quoting(if text.is_empty() { code } else { text })
            .since(*since)
    }
}

/// Reports a failed scale-up from its Event, because the status shows no backoff while another scale-up is under way.
/// The failure is over once a node has joined after it.
pub fn failed_lately(group: &Group, event: &ClusterEvent, now: Time) -> Option<Finding> {
    if group
        .members
        .iter()
        .any(|member| member.node_created() > event.last_time)
    {
        return None;
    }
    Some(failed_scale_up(event, now))
}

fn failed_scale_up(event: &ClusterEvent, now: Time) -> Finding {
    let severity = if is_overdue(event.last_time, MAX_BACKOFF, now) {
        Severity::Info
    } else {
        Severity::Warning
    };
    let finding = blocked(
        severity,
        class_of_event(event),
        "A scale-up by cluster-autoscaler failed",
    );
    finding
        .details([event.dated_quote(now)])
        .quoting(cloud_message(event))
        .since(event.first_time)
}

pub fn of_cluster(snapshot: &Snapshot, reports: &[Report], now: Time) -> Vec<Finding> {
    let mut findings = Vec::new();
    let recent = |reason| {
        events::newest(snapshot, reason)
            .filter(|event| !is_overdue(event.last_time, EVENT_LIFETIME, now))
    };
    if let Some(event) = recent("MaxNodesTotalReached") {
        let finding = rules::AT_MAX.warning(
            "The cluster has reached the total number of nodes that cluster-autoscaler allows",
        );
        findings.push(
            finding
                .quoted_details([event.dated_quote(now)])
                .remedy("Raise cluster-autoscaler's --max-nodes-total."),
        );
    }
    let failures = events::failed_scale_ups(snapshot);
    if snapshot.only::<StatusConfigMap>().is_none() {
        findings.extend(empty_groups_unseen(snapshot, reports));
        if let Some(event) = recent("ClusterUnhealthy") {
            let finding = AUTOSCALER_UNHEALTHY
                .warning("cluster-autoscaler has reported that the cluster is unhealthy");
            findings.push(
                finding
                    .quoted_details([event.dated_quote(now)])
                    .remedy(FIND_COMMON_CAUSE),
            );
        }
        if failures.is_empty() {
            return findings;
        }
    }
    let groups = Vec::from_iter(reports.iter().map(|report| &report.group));
    let index = Index::new(
        &groups,
        &Vec::from_iter(snapshot.all().flat_map(StatusConfigMap::groups)),
    );
    for (_, event) in failures
        .into_iter()
        .filter(|(id, _)| index.position_of(id).is_none())
    {
        findings.push(failed_scale_up(event, now));
    }
    for map in snapshot.all::<StatusConfigMap>() {
        let mut positions: Vec<usize> = map
            .groups()
            .iter()
            .filter_map(|group| index.position_of(&group.id))
            .collect();
        positions.sort_unstable();
        positions.dedup();
        let groups = positions
            .iter()
            .map(|&position| (position, reports[position].group.name.as_str()));
        let stopped = all_stopped(&map.status.health, now).map(|finding| {
            with_advice_on_stopped_vms(finding, reports.iter().map(|report| &report.group))
        });
        for finding in stopped.into_iter().chain(stale(map, now)) {
            findings.push(
                finding
                    .concerning(groups.clone())
                    .command(Command::describe("configmap", &map.namespace, &map.name)),
            );
        }
    }
    findings
}

/// cluster-autoscaler counts the Node of a stopped VM as NotReady, unless the Node has the condition `Suspended`.
fn with_advice_on_stopped_vms<'a>(
    mut finding: Finding,
    groups: impl Iterator<Item = &'a Group<'a>>,
) -> Finding {
    let members = groups.flat_map(|group| &group.members);
    let stopped = members.filter(|member| member.is_powered_off()).count();
    if stopped == 0 {
        return finding;
    }
    finding.details.push(format!(
        "{} {} powered off",
        counted(stopped, "node"),
        agreeing(stopped, "is", "are")
    ));
    finding.remedy("Start or delete the stopped VMs, or raise cluster-autoscaler's --ok-total-unready-count, because it counts their Nodes as NotReady.")
}

fn all_stopped(health: &Health, now: Time) -> Option<Finding> {
    let message = format!(
        "cluster-autoscaler has reported the cluster as unhealthy{}, and has stopped scaling all the groups that it manages",
        lasting(health.since, now)
    );
    let finding = AUTOSCALER_UNHEALTHY
        .error(message)
        .details((health.registered > 0 || health.long_unregistered > 0).then(|| counts(health)))
        .since(health.since);
    health
        .is_unhealthy
        .then(|| finding.remedy(FIND_COMMON_CAUSE))
}

fn stale(map: &StatusConfigMap, now: Time) -> Option<Finding> {
    let written = map.status.time.filter(|_| map.is_stale(now))?;
    let finding = AUTOSCALER_STALE.warning(format!(
        "cluster-autoscaler has not updated its status for {}",
        time::age(written, now)
    ));
    Some(finding.since(Some(written)))
}

fn empty_groups_unseen(snapshot: &Snapshot, reports: &[Report]) -> Option<Finding> {
    let is_seen_by_label = |Report { group, .. }: &Report| {
        group.is_only_nodes() && group.source == platforms::labels::SOURCE
    };
    if reports.is_empty() || !reports.iter().all(is_seen_by_label) {
        return None;
    }
    let finding = EMPTY_GROUPS_UNSEEN.info(
        "Groups without Nodes are not shown, so a failed scale-up from zero would go unnoticed",
    );
    // If somebody has already looked for the ConfigMap, then asking for it again would not help.
    if snapshot.coverage.presence(&STATUS_CONFIG_MAP) != Presence::LeftOut {
        return Some(finding);
    }
    let command = Command::kubectl(&[
        "get",
        "configmap",
        "-n",
        "kube-system",
        status_map::DEFAULT_NAME,
        "-o",
        "json",
    ]);
    Some(finding.with_default_remedy().command(command))
}

pub fn input_errors(snapshot: &Snapshot) -> Vec<Gap> {
    let mut errors = Vec::new();
    for map in snapshot
        .all::<StatusConfigMap>()
        .filter(|map| map.status.groups.is_none())
    {
        errors.push(Gap::from(match &map.problem {
            Some(problem) => format!(
                "the status in ConfigMap {} cannot be read: {problem}",
                map.name
            ),
            None => format!(
                "the status in ConfigMap {} lists no node groups; cluster-autoscaler may still be starting",
                map.name
            ),
        }));
    }
    errors
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::EventMeaning;
    use crate::model::fixtures::{self, NOW, minutes_ago, summary};

    #[test]
    fn what_the_status_and_the_events_of_one_group_mean() {
        let healthy = GroupStatus::default;
        let with_health = |health| GroupStatus {
            health,
            ..healthy()
        };
        for (status, failed_minutes_ago, node, expected) in [
            (healthy(), None, "age=60", ""),
            (
                GroupStatus {
                    backoff: Some(Backoff::default()),
                    ..healthy()
                },
                None,
                "age=60",
                "error ScaleUpBlocked",
            ),
            (healthy(), Some(30), "age=60", "warning ScaleUpBlocked"),
            (healthy(), Some(31), "age=60", "info ScaleUpBlocked"),
            (healthy(), Some(10), "age=5", ""),
            (
                with_health(Health {
                    is_unhealthy: true,
                    ..Health::default()
                }),
                None,
                "age=60",
                "error AutoscalerUnhealthy",
            ),
            (
                with_health(Health {
                    long_unregistered: 1,
                    ..Health::default()
                }),
                None,
                "age=60",
                "warning ScaleUpStuck",
            ),
        ] {
            let event = failed_minutes_ago.map(|minutes| ClusterEvent {
                namespace: String::new(),
                name: String::new(),
                reason: "ScaleUpTimedOut".into(),
                meaning: EventMeaning::Other,
                message: String::new(),
                is_warning: true,
                count: None,
                first_time: minutes_ago(minutes),
                last_time: minutes_ago(minutes),
            });
            let nodes = fixtures::nodes(&[node]);
            let findings = of_group(&fixtures::group(&nodes), &status, event.as_ref(), NOW);
            assert_eq!(
                summary(findings),
                expected,
                "{status:?} {failed_minutes_ago:?}"
            );
        }
    }
}
