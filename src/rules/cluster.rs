//! Causes that span groups. Each is told once, at the top.

use std::collections::{BTreeMap, BTreeSet};

use crate::failure::Cause;
use crate::model::Rank;
use crate::model::Rule;
use crate::model::Severity;
use crate::model::Waiting;
use crate::model::{Finding, Member, StatusField};
use crate::status::{Report, is_in_grace};
use crate::text::counted;
use crate::time::{Time, lasting};

const MIN_NODES_DOWN: usize = 3;

pub static ZONE_DOWN: Rule = Rule {
    code: "ZoneDown",
    rank: Rank::Outage,
    meaning: "Most nodes of one zone are not Ready, counting all groups together, while another zone is up.",
    severities: &[(
        Severity::Error,
        "At least three nodes, and at least three quarters of the zone's nodes, are NotReady. Nodes \
            that are new, updating or being removed do not count as down.",
    )],
    remedy: "Check the cloud's status page and the zone's network before you touch any node.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static SHARED_FAILURE: Rule = Rule {
    code: "SharedFailure",
    rank: Rank::Outage,
    meaning: "Several groups fail with the same error, so the cause is probably outside all of them.",
    severities: &[(
        Severity::Error,
        "Two or more groups have a failure of one class whose texts are equal, apart from names and \
            numbers.",
    )],
    remedy: "Fix the error once for the whole cluster. Its failure class says how.",
    needs: &[],
    waiting: Waiting::DependsOnClass,
    time_limits: &[],
};

#[derive(Default)]
struct Zone<'a> {
    nodes: usize,
    down: Vec<&'a Member<'a>>,
    groups: BTreeSet<usize>,
}

pub fn zones_down(reports: &[Report], now: Time) -> Vec<Finding> {
    let mut zones: BTreeMap<&str, Zone> = BTreeMap::new();
    for (position, Report { group, .. }) in reports
        .iter()
        .enumerate()
        .filter(|(_, report)| report.group.knows(StatusField::Nodes))
    {
        for member in group
            .members_with_nodes()
            .filter(|member| !is_in_grace(member, now))
        {
            let Some(name) = member.node_zone() else {
                continue;
            };
            let zone = zones.entry(name).or_default();
            zone.nodes += 1;
            if member.is_not_ready() && !member.update.is_active() && !member.is_leaving() {
                zone.down.push(member);
                zone.groups.insert(position);
            }
        }
    }
    let is_mostly_down = |zone: &Zone| zone.down.len() * 4 >= zone.nodes * 3;
    if zones.values().all(is_mostly_down) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (name, zone) in zones
        .into_iter()
        .filter(|(_, zone)| zone.down.len() >= MIN_NODES_DOWN && is_mostly_down(zone))
    {
        let since = zone
            .down
            .iter()
            .filter_map(|member| member.readiness_changed())
            .max();
        let message = format!(
            "zone {name} is down: {} of its {} NotReady{}",
            zone.down.len(),
            counted(zone.nodes, "node"),
            lasting(since, now)
        );
        let finding = ZONE_DOWN
            .error(message)
            .concerning(with_names(reports, zone.groups))
            .since(since);
        findings.push(finding.remedy(
            "Check the cloud's status page and the zone's network before you touch any node.",
        ));
    }
    findings
}

/// Reports each failure that several groups have.
pub fn shared_failures(reports: &[Report], of_groups: &[Finding]) -> Vec<Finding> {
    let mut by_cause: BTreeMap<&Cause, Vec<&Finding>> = BTreeMap::new();
    for finding in of_groups {
        if let Some(cause) = &finding.cause {
            by_cause.entry(cause).or_default().push(finding);
        }
    }
    let mut shared = Vec::new();
    for (cause, alike) in by_cause {
        let positions: BTreeSet<usize> = alike
            .iter()
            .flat_map(|own| own.concerns.groups())
            .copied()
            .collect();
        let (Some(first), 2..) = (alike.first(), positions.len()) else {
            continue;
        };
        let message = format!(
            "{}: {}, in {}",
            cause.class,
            cause.class.meaning(),
            counted(positions.len(), "group")
        );
        let mut finding = SHARED_FAILURE
            .error(message)
            .caused_by(cause.clone())
            .details(first.details.first())
            .concerning(with_names(reports, positions))
            .since(alike.iter().filter_map(|own| own.since).min());
        finding.remedy.clone_from(&first.remedy);
        shared.push(finding);
    }
    shared
}

fn with_names<'a>(
    reports: &'a [Report],
    positions: BTreeSet<usize>,
) -> impl Iterator<Item = (usize, &'a str)> {
    positions
        .into_iter()
        .map(|position| (position, reports[position].group.name.as_str()))
}
