//! Is the stored status stale, and why don't the numbers add up?

use std::collections::BTreeSet;

use crate::finding::{Code, Finding};
use crate::group::{Facet, Source, State};
use crate::kind::Kind;
use crate::snapshot::Snapshot;
use crate::source;
use crate::status::{Report, differences, merge_patch};

pub fn of_group(report: &Report) -> Vec<Finding> {
    let Report { group, status, .. } = report;
    let incomplete = Finding::warning(
        Code::InputIncomplete,
        "the input lacks something, so part of the status is unknown",
    )
    .details(group.gaps.iter().map(|gap| &gap.reason));
    let hint = group
        .up_to_date_hint
        .as_ref()
        .filter(|_| status.up_to_date.is_none() && status.nodes.is_some());
    let unknown_checksum = Finding::info(
        Code::UpToDateUnknown,
        "which nodes are up to date is unknown",
    )
    .details(hint);

    let expects_nodes = group.knows(Facet::Nodes) && !group.role.eq_ignore_ascii_case("Bastion");
    let nodeless = group
        .instances
        .iter()
        .filter(|it| expects_nodes && it.node.is_none() && it.state != State::Deleting);
    let nodeless = Finding::info(Code::MachineWithoutNode, "machines that have no Node")
        .details(nodeless.map(|instance| format!("{}: {:?}", instance.name, instance.state)));

    let asked: i64 = match group.source {
        Source::Deckhouse => group
            .pools
            .iter()
            .map(|pool| i64::from(pool.replicas))
            .sum(),
        Source::Magnum => status.desired.unwrap_or(0),
        Source::Kops | Source::Vsphere => status.instances.unwrap_or(0),
    };
    let raised = status.desired.filter(|&desired| asked < desired);
    let raised = raised.map(|desired| {
        Finding::info(
            Code::DesiredRaised,
            format!("desired is raised from {asked} to the min of {desired}"),
        )
    });

    let stale = Finding::info(
        Code::StatusStale,
        "the stored status differs from the computed one",
    )
    .details(stale_fields(report))
    .remedy("If it stays so for over a minute, check that the hook runs.");
    [
        incomplete.if_any(),
        unknown_checksum.if_any(),
        nodeless.if_any(),
        raised,
        stale.if_any(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn stale_fields(Report { group, status, .. }: &Report) -> Vec<String> {
    if group.node_group.is_none() && group.status_map.is_none() {
        return Vec::new();
    }
    let stored = group.stored();
    if stored.nodes.is_none() && stored.conditions.is_none() {
        return vec!["no status has been stored yet".into()];
    }
    let line = |field: &str, old: Option<String>, new: Option<String>| {
        let [old, new] = [old, new].map(|value| value.unwrap_or_else(|| "nothing".into()));
        format!("{field}: stored {old}, computed {new}")
    };
    let patch = merge_patch(status);
    let mut lines = Vec::new();
    for field in differences(stored, &patch)
        .into_iter()
        .filter(|field| !(group.is_skipped() && patch[field].is_null()))
    {
        let both = |read: &dyn Fn(&crate::status::Status) -> Option<String>| {
            line(&field, read(stored), read(status))
        };
        match field.as_str() {
            "conditions" => {
                for new in status
                    .conditions
                    .iter()
                    .flatten()
                    .filter(|new| new.status.is_some())
                {
                    let (name, old) = (
                        format!("condition {}", new.kind),
                        stored.condition(&new.kind),
                    );
                    if old.and_then(|old| old.holds()) != new.holds() {
                        lines.push(line(
                            &name,
                            old.and_then(|old| old.status.clone()),
                            new.status.clone(),
                        ));
                    } else if old.is_some_and(|old| old.text() != new.text()) {
                        lines.push(format!("{name}: its message differs"));
                    }
                }
            }
            "conditionSummary" => lines.push(both(&|it| {
                Some(format!(
                    "ready={}",
                    it.condition_summary.as_ref()?.ready.as_ref()?
                ))
            })),
            "lastMachineFailures" => lines.push(both(&|it| {
                Some(crate::text::counted(
                    it.last_machine_failures.as_ref()?.len(),
                    "failure",
                ))
            })),
            "deckhouse" => lines.push("deckhouse: synced or processed differs".into()),
            _ => lines.push(both(&|it| {
                Some(
                    it.counts()
                        .into_iter()
                        .find(|count| count.0 == field)?
                        .1?
                        .to_string(),
                )
            })),
        }
    }
    lines
}

pub fn of_cluster(snapshot: &Snapshot, reports: &[Report]) -> Vec<Finding> {
    let spots = source::blind_spots(snapshot)
        .into_iter()
        .map(|(_, spot)| spot);
    let incomplete = Finding::warning(
        Code::InputIncomplete,
        "the input lacks something, so groups may be missing",
    )
    .details(spots);
    let no_nodes = source::assumption(snapshot, reports.iter().map(|report| &report.group));
    let no_nodes = no_nodes.map(|message| Finding::info(Code::MachineWithoutNode, message));
    let strays = Finding::info(
        Code::NoSuchGroup,
        "objects name a group that is not in the input",
    )
    .details(strays(snapshot, reports));
    [incomplete.if_any(), no_nodes, strays.if_any()]
        .into_iter()
        .flatten()
        .collect()
}

fn strays(snapshot: &Snapshot, reports: &[Report]) -> Vec<String> {
    let mut known = BTreeSet::new();
    for group in reports.iter().map(|report| &report.group) {
        known.extend(
            group
                .aliases
                .iter()
                .copied()
                .chain([group.name.as_str()])
                .map(|name| (group.source, name)),
        );
    }
    let mut strays = Vec::new();
    let mut check = |source, kind: Kind, name: &str, group: Option<&String>| {
        let group = group.filter(|group| !known.contains(&(source, group.as_str())));
        strays.extend(
            group.map(|group| format!("{} {name}: {group}", kind.type_name().unwrap_or_default())),
        );
    };
    for node in snapshot.nodes.values() {
        check(
            Source::Deckhouse,
            Kind::Node,
            &node.name,
            node.deckhouse_group.as_ref(),
        );
        check(
            Source::Vsphere,
            Kind::Node,
            &node.name,
            node.vsphere.as_ref().map(|marks| &marks.group),
        );
        check(
            Source::Magnum,
            Kind::Node,
            &node.name,
            node.magnum_group.as_ref().filter(|_| !node.control_plane),
        );
    }
    for pool in snapshot
        .mcm_pools
        .values()
        .chain(snapshot.capi_pools.values())
    {
        check(
            Source::Deckhouse,
            Kind::McmDeployment,
            &pool.name,
            pool.group.as_ref(),
        );
    }
    for machine in snapshot
        .mcm_machines
        .values()
        .chain(snapshot.capi_machines.values())
    {
        check(
            Source::Deckhouse,
            Kind::McmMachine,
            &machine.name,
            machine.group.as_ref(),
        );
    }
    for request in snapshot.vsphere.managed_nodes.values() {
        check(
            Source::Vsphere,
            Kind::ManagedNode,
            &request.name,
            Some(&request.spec.nodegroup),
        );
    }
    strays
}
