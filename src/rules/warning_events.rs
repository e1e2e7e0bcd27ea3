//! Quotes the Warning Events that no other rule explains, so that a fault which nobody foresaw still shows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use chrono::TimeDelta;

use super::events::events_about;
use super::startup::has_startup_taint;
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::model::{
    ClusterEvent, Command, EventMeaning, Finding, Group, Member, MemberNode, Node, Rank, Rule,
    Severity, Snapshot, Waiting,
};
use crate::text::{agreeing, counted};
use crate::time::{Time, is_overdue, lasting};

/// A controller's rate limiter lets a repeating Event through at least every 5 minutes.
const QUIET_TIME: TimeDelta = TimeDelta::minutes(15);
const MIN_DURATION: TimeDelta = TimeDelta::minutes(10);
/// The API server keeps an Event for this long by default.
const EVENT_LIFETIME: TimeDelta = TimeDelta::hours(1);
const MIN_REPEATS: u32 = 3;
/// The kubelet and the node controller may each report one restart, so two restarts make four Events.
const MIN_NORMAL_EVENTS: u32 = 5;
/// Now and then a healthy node fails to give a pod its network at the first attempt.
const MIN_EVENTS_OF_PODS: u32 = 10;
/// A recorder keeps an Event's count and first time for weeks. So an Event that has come less than once an hour, such as
/// that of a weekly restart, has not kept coming, unless its count is this high.
const MANY_REPEATS: u32 = 50;

pub static WARNING_EVENTS: Rule = Rule {
    code: "WarningEvents",
    rank: Rank::Inconsistency,
    meaning: "Controllers or agents write Warning Events about the group, its machines or its nodes, and no other \
        finding quotes them. A node that keeps turning NotReady counts too, and so do pods that a node cannot admit, \
        give a network or stop.",
    severities: &[(
        Severity::Warning,
        "An Event has kept coming for longer than the time limit. Or the group has another error or warning, and the \
        Event is about the group or about a member that is not in order.",
    )],
    remedy: "Read the quoted Events, and the log of the program that writes them.",
    needs: &[&CLUSTER_EVENT],
    waiting: Waiting::MayClear,
    time_limits: &[
        (MIN_DURATION, "for which an Event must keep coming"),
        (QUIET_TIME, "without the Event, after which it has stopped"),
        (
            EVENT_LIFETIME,
            "for which a single Event is quoted beside another error or warning",
        ),
    ],
};

/// The Events that have one reason and are about one object, or about all the pods of one node.
struct Series<'a> {
    newest: &'a ClusterEvent,
    since: Option<Time>,
    count: u32,
    /// Whether one of the Events has come often by itself.
    has_frequent_event: bool,
    /// The Node that the object is, or that it belongs to.
    node: Option<&'a Node>,
}

impl Series<'_> {
    fn add(&mut self, event: &ClusterEvent) {
        let (since, count) = if is_spread_out(event) {
            // Only the last occurrence of a rare Event is known to be recent.
            (event.last_time, 1)
        } else {
            self.has_frequent_event |= has_kept_coming(event);
            (event.first_time, event.count.unwrap_or(1))
        };
        self.since = self.since.into_iter().chain(since).min();
        self.count = self.count.saturating_add(count);
    }

    fn has_lasted(&self, now: Time) -> bool {
        let (Some(first), Some(last)) = (self.since, self.newest.last_time) else {
            return false;
        };
        let enough = match self.newest.meaning {
            EventMeaning::FaultOfNode => MIN_EVENTS_OF_PODS,
            EventMeaning::FaultIfRepeated => MIN_NORMAL_EVENTS,
            _ => MIN_REPEATS,
        };
        let is_often = self.has_frequent_event || self.count >= enough;
        is_often && last - first >= MIN_DURATION && now - last <= QUIET_TIME
    }
}

fn duration(event: &ClusterEvent) -> TimeDelta {
    let times = event.first_time.zip(event.last_time);
    times.map_or(TimeDelta::zero(), |(first, last)| last - first)
}

fn is_spread_out(event: &ClusterEvent) -> bool {
    event.count.is_some_and(|count| {
        count < MANY_REPEATS && duration(event).num_hours() >= i64::from(count)
    })
}

/// A Warning that does not state its count is taken to have come often.
fn has_kept_coming(event: &ClusterEvent) -> bool {
    let is_repeated = event
        .count
        .map_or(event.is_warning, |count| count >= MIN_REPEATS);
    is_repeated && duration(event) >= MIN_DURATION
}

/// `others` is what the other rules have found in the group.
pub fn check(snapshot: &Snapshot, group: &Group, others: &[Finding], now: Time) -> Option<Finding> {
    snapshot.only::<ClusterEvent>()?;
    let serious = others
        .iter()
        .filter(|finding| finding.severity != Severity::Info);
    let is_unhealthy = serious.clone().next().is_some();
    // One line for each reason is enough, with the newest Event and the number of objects that have it.
    let mut by_reason: BTreeMap<&str, Vec<(&str, &str, Series)>> = BTreeMap::new();
    for (kind, name, member) in objects(group) {
        for mut series in series_about(snapshot, group, kind, name) {
            series.node = member.and_then(Member::local_node);
            let may_be_cause = is_unhealthy
                && !member.is_some_and(looks_fine)
                && series.newest.is_warning
                && series.newest.meaning != EventMeaning::DrainFailed
                && !is_overdue(series.newest.last_time, EVENT_LIFETIME, now);
            if series.has_lasted(now) || may_be_cause {
                by_reason
                    .entry(&series.newest.reason)
                    .or_default()
                    .push((kind, name, series));
            }
        }
    }
    let (mut details, mut times, mut command) = (Vec::new(), Vec::new(), None);
    let (mut quote, mut nodes) = (None, Vec::new());
    for mut alike in by_reason.into_values() {
        alike.sort_by_key(|(_, _, series)| Reverse(series.newest.last_time));
        let (kind, name, series) = alike.first()?;
        let text = series.newest.message.trim();
        if !text.is_empty()
            && serious
                .clone()
                .flat_map(|finding| &finding.details)
                .any(|line| line.contains(text))
        {
            continue;
        }
        let mut line = format!("{kind} {name}");
        let objects: HashSet<_> = alike.iter().map(|(kind, name, _)| (kind, name)).collect();
        if objects.len() > 1 {
            line += &format!(" and {} more", objects.len() - 1);
        }
        details.push(if series.has_lasted(now) {
            format!(
                "{line}, repeatedly{}: {}",
                lasting(series.since, now),
                series.newest.quote()
            )
        } else {
            format!("{line}, {}", series.newest.dated_quote(now))
        });
        quote.get_or_insert_with(|| series.newest.quote());
        nodes.extend(alike.iter().map(|(_, _, series)| series.node));
        times.extend(alike.iter().filter_map(|(_, _, series)| series.since));
        if series.newest.meaning == EventMeaning::FaultOfNode {
            // `kubectl describe node` does not show the Events about a node's pods.
            let pod = series.newest;
            command.get_or_insert_with(|| Command::describe("pod", &pod.namespace, &pod.name));
        } else if *kind == "Node" {
            command.get_or_insert_with(|| Command::describe("node", "", name));
        }
    }
    let message = format!(
        "{} of Event {} a problem with the group's objects",
        counted(details.len(), "kind"),
        agreeing(details.len(), "reports", "report")
    );
    WARNING_EVENTS
        .warning(message)
        .details(details)
        .quoting(quote.unwrap_or_default())
        .due_to(nodes)
        .since(times.into_iter().min())
        .command(command)
        .if_any()
}

/// Returns the kind and name of each object whose Events concern the group, and the member that the object belongs
/// to. The Events of a node that is leaving do not concern the group.
fn objects<'a>(group: &'a Group) -> Vec<(&'a str, &'a str, Option<&'a Member<'a>>)> {
    let of_group = group.objects.iter();
    let mut objects: Vec<_> = of_group.map(|&(kind, name)| (kind, name, None)).collect();
    for member in group.members.iter().filter(|member| !member.is_leaving()) {
        if let Some(node) = member.local_node() {
            objects.push(("Node", &node.name, Some(member)));
        }
        if let Some(machine) = &member.machine {
            objects.push(("Machine", &machine.name, Some(member)));
            let others = machine
                .objects
                .iter()
                .filter(|(kind, _)| *kind != "Machine");
            objects.extend(others.map(|&(kind, name)| (kind, name, Some(member))));
        }
    }
    objects
}

/// Whether the member's Node is Ready, and has no bad condition and no start-up taint. A single Event about that Node,
/// for example from its first seconds, does not explain another finding.
fn looks_fine(member: &Member) -> bool {
    let mut conditions = member.node.into_iter().flat_map(MemberNode::conditions);
    member.is_ready()
        && conditions.all(|condition| condition.harm.is_none())
        && !member.local_node().is_some_and(has_startup_taint)
}

fn series_about<'a>(
    snapshot: &'a Snapshot,
    group: &Group,
    kind: &str,
    name: &str,
) -> Vec<Series<'a>> {
    let is_in_namespace = |event: &ClusterEvent| {
        kind == "Node"
            || group
                .placement
                .as_ref()
                .is_none_or(|own| own.namespace == event.namespace)
    };
    let mut all: BTreeMap<&str, Series> = BTreeMap::new();
    for event in events_about(snapshot, kind, name) {
        let counts = match event.meaning {
            EventMeaning::Other | EventMeaning::FaultOfNode | EventMeaning::DrainFailed => {
                event.is_warning
            }
            EventMeaning::FaultIfRepeated => true,
            EventMeaning::Routine
            | EventMeaning::AttachFailed
            | EventMeaning::DrainWaiting
            | EventMeaning::DrainSucceeded
            | EventMeaning::ScaleUpRefused => false,
        };
        if !counts || !is_in_namespace(event) {
            continue;
        }
        let series = all.entry(&event.reason).or_insert(Series {
            newest: event,
            since: None,
            count: 0,
            has_frequent_event: false,
            node: None,
        });
        series.add(event);
    }
    all.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::EventMeaning::{DrainFailed, FaultIfRepeated, FaultOfNode, Other, Routine};
    use crate::model::fixtures::{self, NOW, minutes_ago};
    use crate::rules::NOT_READY;
    use crate::rules::fixtures::{add_event, event};

    /// Each Event is given by how many minutes ago it first and last came, and by its count.
    fn is_quoted(
        meaning: EventMeaning,
        events: &[(i64, i64, u32)],
        node: &str,
        others: &[Finding],
    ) -> bool {
        let [of_node, of_machine] = [("Node", "n0"), ("Machine", "m0")].map(|(kind, name)| {
            let mut snapshot = Snapshot::default();
            for &(first, last, count) in events {
                let event = ClusterEvent {
                    first_time: minutes_ago(first),
                    count: Some(count),
                    is_warning: meaning != FaultIfRepeated,
                    ..event(meaning, "fan stopped", last)
                };
                add_event(&mut snapshot, kind, name, event);
            }
            let nodes = fixtures::nodes(&[node]);
            check(&snapshot, &fixtures::group(&nodes), others, NOW).is_some()
        });
        assert_eq!(of_node, of_machine);
        of_node
    }

    #[test]
    fn an_event_is_quoted_if_it_lasts() {
        const WEEK: i64 = 7 * 24 * 60;
        let one_for_each_pod = |pods| Vec::from_iter((0..pods).map(|pod| (pod * 5, pod * 5, 1)));
        for (situation, meaning, events, expected) in [
            ("it lasts", Other, vec![(40, 2, 9)], true),
            ("it has just begun", Other, vec![(9, 0, 9)], false),
            ("it has stopped", Other, vec![(40, 16, 9)], false),
            ("it came twice", Other, vec![(40, 2, 2)], false),
            ("it comes once a week", Other, vec![(4 * WEEK, 2, 5)], false),
            (
                "it is back after weeks",
                Other,
                vec![(4 * WEEK, 2, 60)],
                true,
            ),
            ("healthy clusters have it", Routine, vec![(40, 2, 9)], false),
            (
                "a removal keeps failing",
                DrainFailed,
                vec![(40, 2, 9)],
                true,
            ),
            ("two restarts", FaultIfRepeated, vec![(40, 2, 2); 2], false),
            ("a node flaps", FaultIfRepeated, vec![(40, 2, 3)], true),
            ("a few pods", FaultOfNode, one_for_each_pod(9), false),
            ("many pods", FaultOfNode, one_for_each_pod(10), true),
        ] {
            assert_eq!(
                is_quoted(meaning, &events, "ready", &[]),
                expected,
                "{situation}"
            );
        }
    }

    #[test]
    fn a_single_event_is_quoted_if_it_may_explain_another_finding() {
        let unhealthy = [NOT_READY.error("")];
        assert!(!is_quoted(Routine, &[(40, 2, 9)], "down", &unhealthy));
        assert!(!is_quoted(
            FaultIfRepeated,
            &[(40, 2, 2); 2],
            "down",
            &unhealthy
        ));
        for (situation, minutes, node, detail, expected) in [
            ("its node is down", 40, "down", "", true),
            ("its node has a problem", 40, "suspect=Fan", "", true),
            ("its node looks fine", 40, "ready", "", false),
            ("it is older than an hour", 61, "down", "", false),
            ("it is quoted already", 40, "down", "m0: fan stopped", false),
        ] {
            let others = [NOT_READY.error("").details([detail])];
            let events = [(minutes, minutes, 1)];
            assert_eq!(
                is_quoted(Other, &events, node, &others),
                expected,
                "{situation}"
            );
        }
    }
}
