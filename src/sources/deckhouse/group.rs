//! Builds a group from a NodeGroup and the objects that name it.

use std::collections::{BTreeMap, HashMap};

use chrono::TimeDelta;

use super::disruption::ARBITER_LABEL;
use super::machine::{self, Api, GroupMachine, MachineDeployment};
use super::node_group::{GROUP_LABEL, NodeGroup, NodeType};
use super::secrets::{self, CHECKSUM_SECRET, Checksums, ZONE_SECRET, Zones};
use super::update::{CHECKSUM_ANNOTATION, Marks};
use super::{capi, diagnose, engine, mcm, members, synced};
use crate::apis::kubernetes::nodes_by_label;
use crate::model::{
    ConditionType, Group, MachineListing, Member, Node, NodeListing, ReachedBy, Requirement,
    RolloutProgress, Size, Snapshot, SpecProgress, StatusField, StatusObject, Storage, Update,
    count, saturate,
};
use crate::text::counted;
use crate::time::Time;

pub const NAME: &str = "deckhouse";
/// Cluster API puts this annotation on the Nodes that it creates.
pub const OWNER_KIND_ANNOTATION: &str = "cluster.x-k8s.io/owner-kind";

/// No cloud region has this many zones. The limit bounds memory use, which grows with groups times zones.
const MAX_ZONES_SHOWN: usize = 16;
const NEVER_ARCHIVED: &str = "that is because debug archives leave this kind out";

/// The objects that name one group.
#[derive(Default)]
struct OwnedObjects<'a> {
    nodes: Vec<&'a Node>,
    deployments: Vec<&'a MachineDeployment>,
    machines: Vec<&'a GroupMachine>,
}

impl OwnedObjects<'_> {
    fn runs_on(&self, api: Api) -> bool {
        self.deployments
            .iter()
            .any(|deployment| deployment.api == api)
    }
}

pub fn groups(snapshot: &Snapshot, now: Time) -> Vec<Group<'_>> {
    let mut by_group: HashMap<&str, OwnedObjects> = HashMap::new();
    for (group, nodes) in nodes_by_label(snapshot, GROUP_LABEL) {
        by_group.entry(group).or_default().nodes = nodes;
    }
    for deployment in machine::deployments(snapshot) {
        by_group
            .entry(deployment.group.as_deref().unwrap_or_default())
            .or_default()
            .deployments
            .push(deployment);
    }
    for machine in machine::machines(snapshot) {
        by_group
            .entry(machine.group.as_deref().unwrap_or_default())
            .or_default()
            .machines
            .push(machine);
    }
    let mut groups = Vec::new();
    for spec in snapshot.all::<NodeGroup>() {
        let owned = by_group.remove(spec.name.as_str()).unwrap_or_default();
        groups.push(build(snapshot, spec, &owned, now));
    }
    groups
}

fn build<'a>(
    snapshot: &'a Snapshot,
    spec: &'a NodeGroup,
    owned: &OwnedObjects<'a>,
    now: Time,
) -> Group<'a> {
    let mut group = Group::new(&spec.name, NAME);
    group.role = spec.node_type.into();
    group.is_control_plane = spec.name == "master";
    group.is_etcd_arbiter = owned
        .nodes
        .iter()
        .any(|node| node.labels.has(ARBITER_LABEL));
    group.objects.push(("NodeGroup", &spec.name));
    group.storage = Storage::Object(StatusObject {
        api_version: "deckhouse.io/v1",
        kind: "NodeGroup",
        uid: &spec.uid,
        stored: &spec.stored,
        handshake: synced::handshake(spec, now),
        last_other_write: spec.last_stock_write,
    });
    let deployments = || owned.deployments.iter();
    let has_unobserved_spec = synced::may_be_unobserved(spec)
        || deployments().any(|deployment| deployment.has_unobserved_spec);
    group.spec = SpecProgress::new(spec.is_being_deleted, has_unobserved_spec);
    group.outdated_machines = deployments()
        .map(|deployment| deployment.outdated_machines)
        .fold(0, u32::saturating_add);
    if group.outdated_machines > 0 {
        group.rollout = RolloutProgress::MachinesOutdated;
    }
    group.machine_listing = if deployments().any(|deployment| deployment.is_frozen) {
        MachineListing::WithFrozenFailureList
    } else {
        MachineListing::WithFailureList
    };
    if let Some(seconds) = spec.drain_timeout_seconds {
        group.time_limits.deletion = group
            .time_limits
            .deletion
            .max(TimeDelta::seconds(seconds.into()));
    }
    group.node_taints = Some(&spec.node_taints);
    group.max_per_zone = Some(spec.max_per_zone).filter(|&max| max > 0);
    group.node_labels = spec
        .node_labels
        .iter()
        .map(|(key, value)| (key.into(), value.as_str()))
        .collect();
    group.node_labels.extend([
        (GROUP_LABEL.into(), spec.name.as_str()),
        (format!("node-role.kubernetes.io/{}", spec.name).into(), ""),
    ]);
    let is_scaled_to_zero = !owned.deployments.is_empty()
        && owned
            .deployments
            .iter()
            .all(|deployment| deployment.replicas == 0);
    if is_scaled_to_zero && owned.machines.is_empty() && owned.nodes.is_empty() {
        group.node_listing = NodeListing::Confirmed;
    }
    add_nodes(&mut group, snapshot, spec, &owned.nodes);
    let zones = members::add_machines(snapshot, &mut group, &owned.deployments, &owned.machines);
    match spec.node_type {
        NodeType::CloudEphemeral => {
            add_zones(&mut group, snapshot, spec);
            add_size(&mut group, spec, &owned.deployments);
            add_desired_by_zone(&mut group, spec, &owned.deployments, &zones);
            mark_missing_kinds(&mut group, snapshot, owned);
        }
        NodeType::Static => group.required = static_requirement(spec, &owned.nodes),
        NodeType::CloudStatic | NodeType::CloudPermanent => {
            group.required = Requirement::new(0, "a group of this node type has no minimum")
        }
    }
    group.required.forbids_empty = match spec.node_type {
        NodeType::CloudEphemeral => spec.min_per_zone > 0,
        _ => spec.static_instances != Some(0),
    };
    let has_machine_objects = !owned.deployments.is_empty() || !owned.machines.is_empty();
    engine::mark_switched_off(&mut group, &snapshot.coverage, spec, has_machine_objects);
    for deployment in &owned.deployments {
        group.objects.push(("MachineDeployment", &deployment.name));
        group.autoscaler_ids.push(deployment.autoscaler_id());
        group
            .findings
            .extend(diagnose::of_deployment(deployment, group.zones));
    }
    if spec.static_count() > 0 {
        // Static groups store no list of failures, so the `Error` condition is the only trace of a failed Machine.
        let error = spec.stored.condition(&ConditionType::Error);
        let had_failure =
            error.is_some_and(|error| error.is_true() && error.text() != spec.stored.error.trim());
        let sign = had_failure.then_some("the group's stored status has an Error condition");
        group.mark_gap(
            &[StatusField::Failures],
            snapshot.coverage.missing_reason(&capi::MACHINE, sign),
        );
    }
    group
}

fn add_nodes<'a>(
    group: &mut Group<'a>,
    snapshot: &'a Snapshot,
    spec: &NodeGroup,
    nodes: &[&'a Node],
) {
    let wanted = match snapshot
        .only::<Checksums>()
        .map(|checksums| checksums.of(&spec.name))
    {
        Some(Ok(checksum)) => Some(checksum),
        Some(Err(error)) => {
            if !nodes.is_empty() {
                group.mark_unknown(
                    &[StatusField::UpToDate],
                    secrets::problem(&CHECKSUM_SECRET, error),
                );
            }
            None
        }
        None if snapshot.coverage.is_listed(&CHECKSUM_SECRET) => Some(""),
        None => {
            group.up_to_date_hint = Some(CHECKSUM_SECRET.how_to_add());
            None
        }
    };
    for &node in nodes {
        let checksum = node.annotations.non_empty(CHECKSUM_ANNOTATION);
        let mut update = Marks::of(node).update(spec.rollout.approval);
        let up_to_date = wanted.map(|wanted| checksum == Some(wanted));
        if checksum.is_none() {
            update.stage.get_or_insert("UpdateFailedNoConfigChecksum");
        } else if up_to_date == Some(false) {
            update.stage.get_or_insert(Update::AWAITED);
        }
        group.members.push(Member {
            update,
            ..Member::of_node(node, up_to_date)
        });
    }
}

fn add_zones<'a>(group: &mut Group<'a>, snapshot: &'a Snapshot, spec: &'a NodeGroup) {
    const SIZES: &[StatusField] = &[StatusField::Limits, StatusField::Desired];
    let origin = match snapshot.only::<Zones>() {
        _ if !spec.zones.is_empty() => {
            group.zones = &spec.zones;
            "as listed in spec.cloudInstances.zones"
        }
        Some(Zones(Ok(zones))) => {
            group.zones = zones;
            "as listed in the cloud provider's Secret"
        }
        Some(Zones(Err(error))) => {
            return group.mark_unknown(SIZES, secrets::problem(&ZONE_SECRET, error));
        }
        None => {
            let sign = match spec.stored.max {
                Some(max @ 1..) => Some(stored_has("max", max)),
                _ if snapshot.from_archive => Some(NEVER_ARCHIVED.into()),
                _ if spec.max_per_zone.max(spec.min_per_zone) > 0 => {
                    Some("the group needs it because its spec lists no zones".into())
                }
                _ => None,
            };
            if let Some(reason) = snapshot
                .coverage
                .missing_reason(&ZONE_SECRET, sign.as_deref())
            {
                return group.mark_gap(SIZES, Some(reason));
            }
            "because its spec lists none and the input has no zone Secret"
        }
    };
    group
        .findings
        .push(diagnose::zone_count(group.zones.len(), origin, spec));
}

fn add_size(group: &mut Group, spec: &NodeGroup, deployments: &[&MachineDeployment]) {
    let zones = group.zones.len();
    let in_all_zones = |per_zone: u32| saturate(u64::from(per_zone) * zones as u64);
    let min = in_all_zones(spec.min_per_zone);
    let requested = saturate(
        deployments
            .iter()
            .map(|deployment| u64::from(deployment.replicas))
            .sum(),
    );
    group.size = Some(Size {
        desired: Some(requested.max(min)),
        requested,
        min: Some(min),
        max: Some(in_all_zones(spec.max_per_zone)),
        reached_by: ReachedBy::Nodes,
        is_stated: false,
    });
    let basis = format!(
        "minPerZone is {}, and the group has {}",
        spec.min_per_zone,
        counted(zones, "zone")
    );
    group.required = Requirement::new(min, basis);
}

/// A zone's desired size is the sum of its MachineDeployments' replicas. A zone that has no MachineDeployment gets
/// `minPerZone`, but only as long as the total stays within the group's `desired`. For example, with `minPerZone: 2`,
/// two zones and 3 replicas in the first zone, the second zone gets 1.
fn add_desired_by_zone<'a>(
    group: &mut Group<'a>,
    spec: &NodeGroup,
    deployments: &[&MachineDeployment],
    zones: &HashMap<&str, &'a str>,
) {
    let lone_zone = if let [zone] = group.zones {
        Some(zone.as_str())
    } else {
        None
    };
    let mut by_zone: BTreeMap<Option<&str>, u32> = BTreeMap::new();
    for deployment in deployments {
        let desired = by_zone
            .entry(zones.get(deployment.name.as_str()).copied().or(lone_zone))
            .or_default();
        *desired = desired.saturating_add(deployment.replicas);
    }
    let mut left_over = group.size.map_or(0, |size| {
        size.min.unwrap_or(0).saturating_sub(size.requested)
    });
    // A MachineDeployment whose zone is unknown could be in any of the zones.
    if !by_zone.contains_key(&None) {
        for zone in group.zones.iter().take(MAX_ZONES_SHOWN) {
            by_zone.entry(Some(zone)).or_insert_with(|| {
                let share = spec.min_per_zone.min(left_over);
                left_over -= share;
                share
            });
        }
    }
    group.desired_by_zone = by_zone.into_iter().collect();
}

/// `kubectl get machines` lists only one API group, so the input may simply have left out MCM's or Cluster API's kind.
fn mark_missing_kinds(group: &mut Group, snapshot: &Snapshot, owned: &OwnedObjects) {
    let stored = group.stored();
    let of_machines = match stored.instances {
        Some(instances @ 1..) if owned.machines.is_empty() => {
            Some(stored_has("instances", instances))
        }
        _ => None,
    };
    let of_deployments = match (stored.desired, &stored.last_machine_failures) {
        _ if !owned.deployments.is_empty() => None,
        (Some(desired), _) if desired > stored.min.unwrap_or(0) => {
            Some(stored_has("desired", desired))
        }
        (_, Some(failures)) if !failures.is_empty() => {
            Some("the group's stored status has failures".into())
        }
        _ => None,
    };
    let is_unarchived = snapshot.from_archive && owned.runs_on(Api::ClusterApi);
    let of_capi_machines = of_machines
        .as_deref()
        .or(is_unarchived.then_some(NEVER_ARCHIVED));
    let runs_on_mcm_alone = owned.runs_on(Api::Mcm) && !owned.runs_on(Api::ClusterApi);
    for (kind, sign) in [
        (&mcm::MACHINE, of_machines.as_deref()),
        (&capi::MACHINE, of_capi_machines),
        (&mcm::DEPLOYMENT, of_deployments.as_deref()),
        (&capi::DEPLOYMENT, of_deployments.as_deref()),
    ] {
        let fields = if *kind == capi::MACHINE && runs_on_mcm_alone {
            &[StatusField::Instances]
        } else {
            kind.unknown_without
        };
        group.mark_gap(fields, snapshot.coverage.missing_reason(kind, sign));
    }
    if let NodeListing::Confirmed = group.node_listing {
        return;
    }
    for (kinds, sign) in [
        ([&mcm::MACHINE, &capi::MACHINE], of_machines),
        ([&mcm::DEPLOYMENT, &capi::DEPLOYMENT], of_deployments),
    ] {
        for kind in kinds {
            if kind.unknown_without.iter().all(|&field| group.knows(field)) {
                group.mark_gap(
                    kind.unknown_without,
                    snapshot.coverage.partial_reason(kind, sign.as_deref()),
                );
            }
        }
    }
}

fn static_requirement(spec: &NodeGroup, nodes: &[&Node]) -> Requirement {
    if spec.static_count() == 0 {
        return Requirement::new(count(nodes.len()), "a Static group needs all of its nodes");
    }
    let by_hand = nodes
        .iter()
        .filter(|node| !node.annotations.has(OWNER_KIND_ANNOTATION))
        .count();
    let mut basis = format!("staticInstances.count is {}", spec.static_count());
    match by_hand {
        0 => {}
        1 => basis += ", and 1 more node was added by hand",
        _ => basis += &format!(", and {by_hand} more nodes were added by hand"),
    }
    Requirement::new(count(spec.static_count() as usize + by_hand), basis)
}

fn stored_has(field: &str, value: i64) -> String {
    format!("the group's stored status has {field}: {value}")
}
