//! Zones that have no Ready node: for one group, and for the whole cluster.

use std::collections::{BTreeMap, BTreeSet};

use super::out_of_service::{Absence, DOWN_TIMEOUT, is_down, is_starting_normally, local_nodes};
use super::zone_counts::{self, ZoneCounts};
use crate::model::{Finding, Group, Member, Rank, Rule, Severity, StatusField, Waiting};
use crate::status::{Report, is_in_grace};
use crate::text::counted;
use crate::time::{Time, is_within, lasting};

const MIN_NODES_DOWN: usize = 3;

pub static ZONE_DOWN: Rule = Rule {
    code: "ZoneDown",
    rank: Rank::Outage,
    meaning: "Most nodes of one zone are not Ready, counting all groups together, while another zone is up.",
    severities: &[(
        Severity::Error,
        "At least three nodes, and at least three quarters of the zone's nodes, are NotReady. Nodes \
            that are new, powered off, updating or being removed do not count as down.",
    )],
    remedy: "Check the cloud's status page and the zone's network before you touch any node.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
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

#[derive(Default)]
struct Zone<'a> {
    nodes: usize,
    down: Vec<&'a Member<'a>>,
    /// The positions of the groups that have a node down in the zone.
    groups: BTreeSet<usize>,
}

impl Zone<'_> {
    fn is_mostly_down(&self) -> bool {
        self.down.len() * 4 >= self.nodes * 3
    }
}

pub fn check_cluster(reports: &[Report], now: Time) -> Vec<Finding> {
    let mut zones: BTreeMap<&str, Zone> = BTreeMap::new();
    for (position, Report { group, .. }) in reports.iter().enumerate() {
        if !group.knows(StatusField::Nodes) {
            continue;
        }
        for member in group
            .members
            .iter()
            .filter(|member| !is_in_grace(member, now) && !member.is_powered_off())
        {
            let Some(name) = member.node_zone() else {
                continue;
            };
            let zone = zones.entry(name).or_default();
            zone.nodes += 1;
            if is_down(member, group, now) {
                zone.down.push(member);
                zone.groups.insert(position);
            }
        }
    }
    // If every zone is down, the cause is not a zone.
    if zones.values().all(Zone::is_mostly_down) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (name, zone) in zones {
        if zone.down.len() < MIN_NODES_DOWN || !zone.is_mostly_down() {
            continue;
        }
        let since = zone
            .down
            .iter()
            .filter_map(|member| member.readiness_changed())
            .max();
        let message = format!(
            "Zone {name} is down: {} of its {} nodes have been NotReady{}",
            zone.down.len(),
            zone.nodes,
            lasting(since, now)
        );
        let groups = zone
            .groups
            .into_iter()
            .map(|position| (position, reports[position].group.name.as_str()));
        findings.push(
            ZONE_DOWN
                .error(message)
                .concerning(groups)
                .due_to(local_nodes(&zone.down))
                .since(since),
        );
    }
    findings
}

pub fn check_group(report: &Report, now: Time) -> Vec<Finding> {
    let group = &report.group;
    if !group.knows(StatusField::Nodes) || group.picks_zones_freely {
        return Vec::new();
    }
    if group.is_read_only() && !group.shows_machines() {
        return zones_in_use(group, now);
    }
    desired_zones(report, now)
}

/// Checks the zones in which the group's spec wants machines.
fn desired_zones(report: &Report, now: Time) -> Vec<Finding> {
    let group = &report.group;
    if group.desired_by_zone.is_empty() {
        return Vec::new();
    }
    let zones = zone_counts::by_zone(report);
    let has_nodes = |counts: &&ZoneCounts| counts.nodes > Some(0);
    let (wanted, others): (Vec<&ZoneCounts>, Vec<&ZoneCounts>) = zones
        .iter()
        .partition(|counts| counts.zone.is_some() && counts.desired > Some(0));
    // If the group has nodes, but none in a wanted zone, then the Nodes' labels spell the zones differently.
    if zones.len() < 2 || (!wanted.iter().any(has_nodes) && others.iter().any(has_nodes)) {
        return Vec::new();
    }
    let without_zone = others
        .iter()
        .find(|counts| counts.zone.is_none() && has_nodes(counts));
    let mut findings = Vec::new();
    for counts in wanted {
        let (Some(zone), Some(desired), Some(0)) = (counts.zone, counts.desired, counts.ready)
        else {
            continue;
        };
        // A Node without a zone could be in this zone, unless all the machines are known to be in other zones.
        if let Some(without_zone) = without_zone
            && (group.machine_count() == 0
                || without_zone.machines != Some(0)
                || counts.machines != Some(0))
        {
            continue;
        }
        let what = if counts.nodes == Some(0) {
            "no node"
        } else {
            "no Ready node"
        };
        let message =
            format!("The group has {what} in zone {zone}, where it should have {desired}");
        let severity = if is_being_filled(group, zone, now) {
            Severity::Info
        } else {
            Severity::Warning
        };
        let mut finding = EMPTY_ZONE.finding(severity, message);
        if counts.nodes >= Some(desired) {
            let in_zone = group
                .members
                .iter()
                .filter(|member| member.node_zone() == Some(zone));
            finding = finding.due_to(in_zone.map(Member::local_node));
        }
        findings.push(finding);
    }
    findings
}

/// Returns true if normal work accounts for the zone having no Ready node.
fn is_being_filled(group: &Group, zone: &str, now: Time) -> bool {
    let has_new_machine = group
        .machines()
        .any(|machine| machine.zone == Some(zone) && is_starting_normally(machine, group, now));
    let is_coming_back = |member: &Member| {
        member.node_zone() == Some(zone)
            && (is_in_grace(member, now) || Absence::of(member, group, now) == Absence::Work)
    };
    group.failures.is_empty() && (has_new_machine || group.members.iter().any(is_coming_back))
}

/// Checks the zones in which the group has Nodes. This is for a group whose spec we cannot see.
fn zones_in_use(group: &Group, now: Time) -> Vec<Finding> {
    let mut zones: BTreeMap<&str, Vec<&Member>> = BTreeMap::new();
    for member in group
        .members
        .iter()
        .filter(|member| !member.is_leaving() && !member.is_powered_off())
    {
        if let Some(zone) = member.node_zone() {
            zones.entry(zone).or_default().push(member);
        }
    }
    if zones.len() < 2 {
        return Vec::new();
    }
    let mut findings = Vec::new();
    let is_down_for_long = |member: &&Member| {
        is_down(member, group, now)
            && !is_in_grace(member, now)
            && !is_within(member.readiness_changed(), DOWN_TIMEOUT, now)
    };
    for (zone, members) in zones {
        if members.iter().all(is_down_for_long) {
            let message = match members.len() {
                1 => format!("The group's only node in zone {zone} is not Ready"),
                count => format!(
                    "None of the group's {} in zone {zone} is Ready",
                    counted(count, "node")
                ),
            };
            let since = members
                .iter()
                .filter_map(|member| member.readiness_changed())
                .max();
            findings.push(
                EMPTY_ZONE
                    .warning(message)
                    .due_to(local_nodes(&members))
                    .since(since),
            );
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, summary};
    use crate::model::{Concern, MachineListing, Storage, UpdatePhase};
    use crate::status::report;

    const UP_A: &str = "zone=a";
    const UP_B: &str = "zone=b";
    const DOWN_B: &str = "zone=b down";

    #[test]
    fn a_zone_is_down_if_most_of_its_nodes_are_and_another_zone_is_up() {
        for (first, second, expected) in [
            (&[UP_A, DOWN_B, DOWN_B][..], &[DOWN_B][..], Some(vec![0, 1])),
            (&[UP_A, UP_B], &[DOWN_B, DOWN_B, DOWN_B], Some(vec![1])),
            (&[UP_A, UP_B, UP_B], &[DOWN_B, DOWN_B, DOWN_B], None),
            (&[UP_A, DOWN_B], &[DOWN_B], None),
            (&[UP_A, DOWN_B, DOWN_B], &["zone=b down=5 tainted"], None),
            (&[UP_A, DOWN_B, DOWN_B], &["zone=b new"], None),
            (&["zone=a down", DOWN_B, DOWN_B], &[DOWN_B], None),
        ] {
            let nodes = [first, second].map(fixtures::nodes);
            let reports = nodes
                .each_ref()
                .map(|nodes| report(fixtures::group(nodes), NOW));
            let concerns = check_cluster(&reports, NOW)
                .pop()
                .map(|finding| finding.concerns);
            assert_eq!(
                concerns,
                expected.map(Concern::Groups),
                "{first:?} {second:?}"
            );
        }
    }

    #[test]
    fn a_group_that_wants_a_node_in_each_of_two_zones() {
        for (nodes, phase, expected) in [
            (&[UP_A, UP_B][..], UpdatePhase::None, ""),
            (&[UP_A], UpdatePhase::None, "warning EmptyZone"),
            (&[UP_A, DOWN_B], UpdatePhase::None, "warning EmptyZone"),
            (&[UP_A, "zone=b new"], UpdatePhase::None, "info EmptyZone"),
            (
                &[UP_A, "zone=b down=5"],
                UpdatePhase::Active,
                "info EmptyZone",
            ),
            (
                &[UP_A, "zone=b down=45"],
                UpdatePhase::Active,
                "warning EmptyZone",
            ),
            (&[UP_A, "ready"], UpdatePhase::None, ""),
            (&["zone=A-1", "zone=B-1"], UpdatePhase::None, ""),
        ] {
            let built = fixtures::nodes(nodes);
            let mut group = fixtures::group(&built);
            group.size = Some(fixtures::size(2));
            group.desired_by_zone = vec![(Some("a"), 1), (Some("b"), 1)];
            group.members.last_mut().unwrap().update.phase = phase;
            assert_eq!(
                summary(check_group(&report(group, NOW), NOW)),
                expected,
                "{nodes:?}"
            );
        }
    }

    #[test]
    fn a_group_that_is_known_only_by_its_nodes() {
        for (nodes, expected) in [
            (&[UP_A, DOWN_B][..], "warning EmptyZone"),
            (&[UP_A, DOWN_B, UP_B], ""),
            (&[UP_A, "zone=b down=4"], ""),
            (&[UP_A, "zone=b new"], ""),
            (&[UP_A, "zone=b down=5 tainted"], ""),
            (&[DOWN_B], ""),
        ] {
            let built = fixtures::nodes(nodes);
            let mut group = fixtures::group(&built);
            group.storage = Storage::Elsewhere(Box::default());
            group.machine_listing = MachineListing::Hidden;
            assert_eq!(
                summary(check_group(&report(group, NOW), NOW)),
                expected,
                "{nodes:?}"
            );
        }
    }
}
