//! Causes that span groups. Each is told once, at the top.

use std::collections::BTreeMap;

use super::group_view::GroupView;
use crate::model::{Code, Finding, Member, StatusField};
use crate::status::{Report, is_in_grace};
use crate::text::{counted, some_names};
use crate::time::{Time, lasting};

const MIN_NODES_DOWN: usize = 3;

#[derive(Default)]
struct Zone<'a> {
    nodes: usize,
    down: Vec<&'a Member<'a>>,
    groups: Vec<&'a str>,
}

/// Each with the groups that have nodes down there.
pub fn zones_down<'a>(reports: &'a [Report], now: Time) -> Vec<(Finding, Vec<&'a str>)> {
    let mut zones: BTreeMap<&str, Zone> = BTreeMap::new();
    for Report { group, .. } in reports
        .iter()
        .filter(|report| report.group.knows(StatusField::Nodes))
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
                zone.groups.push(&group.name);
            }
        }
    }
    let is_mostly_down = |zone: &Zone| zone.down.len() * 4 >= zone.nodes * 3;
    if zones.values().all(is_mostly_down) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (name, mut zone) in zones
        .into_iter()
        .filter(|(_, zone)| zone.down.len() >= MIN_NODES_DOWN && is_mostly_down(zone))
    {
        zone.groups.dedup();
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
        let finding = Finding::error(Code::ZoneDown, message)
            .details([format!(
                "groups: {}",
                some_names(zone.groups.iter().copied())
            )])
            .since(since);
        findings.push((
            finding.remedy(
                "Check the cloud's status page and the zone's network before you touch any node.",
            ),
            zone.groups,
        ));
    }
    findings
}

/// Failures that several groups have in the same words. Marks the groups' own findings as told.
pub fn shared_failures(groups: &mut [GroupView]) -> Vec<Finding> {
    let mut by_cause: BTreeMap<String, Vec<(&str, &mut Finding)>> = BTreeMap::new();
    for group in groups {
        for finding in &mut group.findings {
            if let Some(cause) = finding.cause.clone() {
                by_cause
                    .entry(cause)
                    .or_default()
                    .push((group.name, finding));
            }
        }
    }
    let mut shared = Vec::new();
    for mut alike in by_cause.into_values() {
        let [(_, first), _, ..] = &alike[..] else {
            continue;
        };
        let (class_and_meaning, _) = first.message.split_once(". ").unwrap_or_default();
        let mut finding = Finding::error(
            Code::SharedFailure,
            format!("{class_and_meaning}, in {}", counted(alike.len(), "group")),
        );
        finding.details.extend(first.details.first().cloned());
        finding.details.push(format!(
            "groups: {}",
            some_names(alike.iter().map(|(name, _)| *name))
        ));
        finding.remedy.clone_from(&first.remedy);
        finding.since = alike.iter().filter_map(|(_, own)| own.since).min();
        shared.push(finding);
        for (_, own) in &mut alike {
            own.is_told_above = true;
        }
    }
    shared
}

/// Tells the groups that a finding concerns, and returns whether there is any. `groups` are by name.
pub fn share(finding: &Finding, groups: &mut [GroupView]) -> bool {
    let mut concerns_one = false;
    for name in &finding.groups {
        if let Ok(position) = groups.binary_search_by(|group| group.name.cmp(name)) {
            groups[position].add_shared_finding(finding);
            concerns_one = true;
        }
    }
    concerns_one
}
