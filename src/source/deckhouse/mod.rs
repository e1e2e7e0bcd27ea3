//! Deckhouse NodeGroups, with the machines that MCM or Cluster API runs for them.

pub mod capi;
mod instances;
pub mod mcm;
pub mod node_group;
pub mod secrets;

use foldhash::HashMap;

use super::{Finisher, facets_of};
use crate::finding::{Code, Finding};
use crate::group::{Facet, Group, Member, ReachedBy, Requirement, Size, Source, count, saturate};
use crate::kind::{CHECKSUM_SECRET, Kind, ZONE_SECRET};
use crate::snapshot::{Machine, Node, NodeGroup, NodeType, Pool, Snapshot};
use crate::status::ERROR;
use crate::text::counted;

const NEVER_ARCHIVED: &str = "no debug archive has";

/// The objects that name one group.
#[derive(Default)]
struct Belongings<'a> {
    nodes: Vec<&'a Node>,
    mcm_pools: Vec<&'a Pool>,
    capi_pools: Vec<&'a Pool>,
    machines: Vec<&'a Machine>,
}

pub fn groups(snapshot: &Snapshot) -> Vec<Group<'_>> {
    let mut by_group: HashMap<Option<&str>, Belongings> = HashMap::default();
    for node in snapshot.nodes.values() {
        by_group
            .entry(node.deckhouse_group.as_deref())
            .or_default()
            .nodes
            .push(node);
    }
    for pool in snapshot.mcm_pools.values() {
        by_group
            .entry(pool.group.as_deref())
            .or_default()
            .mcm_pools
            .push(pool);
    }
    for pool in snapshot.capi_pools.values() {
        by_group
            .entry(pool.group.as_deref())
            .or_default()
            .capi_pools
            .push(pool);
    }
    for machine in snapshot
        .mcm_machines
        .values()
        .chain(snapshot.capi_machines.values())
    {
        by_group
            .entry(machine.group.as_deref())
            .or_default()
            .machines
            .push(machine);
    }
    let finisher = Finisher::new(snapshot, Source::Deckhouse);
    let groups = snapshot.node_groups.values().map(|spec| {
        let mut group = build(
            snapshot,
            spec,
            &by_group.remove(&Some(&spec.name)).unwrap_or_default(),
        );
        finisher.finish(&mut group, &spec.name);
        group
    });
    groups.collect()
}

fn build<'a>(snapshot: &'a Snapshot, spec: &'a NodeGroup, own: &Belongings<'a>) -> Group<'a> {
    let mut group = Group::new(&spec.name, Source::Deckhouse);
    group.role = spec.node_type.name();
    group.node_group = Some(spec);
    group.pools = [own.mcm_pools.as_slice(), &own.capi_pools].concat();
    add_members(&mut group, snapshot, &own.nodes);
    instances::add(&mut group, &own.machines);
    match spec.node_type {
        NodeType::CloudEphemeral => {
            add_size(&mut group, snapshot, spec);
            note_missing_kinds(&mut group, snapshot, own);
        }
        NodeType::Static => group.required = static_requirement(spec, &own.nodes),
        NodeType::CloudStatic | NodeType::CloudPermanent => {
            group.required = Requirement::new(0, "this type has no minimum");
        }
    }
    if spec.static_count > 0 {
        // These groups store no list of failures, so their Error is the only trace of a failed Machine.
        let had_failure = spec
            .stored
            .condition(ERROR)
            .is_some_and(|it| it.is_true() && it.text() != spec.stored.error.trim());
        let evidence = had_failure.then_some("the stored status has an Error");
        group.lack(
            &[Facet::Failures],
            snapshot.coverage.doubt(Kind::CapiMachine, evidence),
        );
    }
    group
}

fn add_members<'a>(group: &mut Group<'a>, snapshot: &'a Snapshot, nodes: &[&'a Node]) {
    let kind = Kind::ChecksumSecret;
    let checksum = match &snapshot.checksums {
        Some(Ok(all)) => all
            .get(&group.name)
            .map_or(Ok(""), |it| it.as_deref())
            .map_err(Some),
        Some(Err(error)) => Err(Some(error)),
        None if snapshot.coverage.is_listed(kind) => Ok(""),
        None => Err(None),
    };
    match checksum {
        Err(Some(error)) if !nodes.is_empty() => {
            group.lack(&[Facet::UpToDate], in_secret(CHECKSUM_SECRET, error))
        }
        Err(None) => {
            let hint = format!(
                "the input has no {}; add the output of `{}`",
                kind.label(),
                kind.command()
            );
            group.up_to_date_hint = Some(hint);
        }
        _ => {}
    }
    let up_to_date = |node: &Node| {
        checksum
            .ok()
            .map(|wanted| !wanted.is_empty() && node.checksum == wanted)
    };
    group.members = nodes
        .iter()
        .map(|&node| Member {
            node,
            up_to_date: up_to_date(node),
        })
        .collect();
}

fn add_size<'a>(group: &mut Group<'a>, snapshot: &'a Snapshot, spec: &'a NodeGroup) {
    const FACETS: &[Facet] = &[Facet::Limits, Facet::Desired];
    match &snapshot.zones {
        _ if !spec.zones.is_empty() => group.zones = &spec.zones,
        Some(Ok(zones)) => group.zones = zones,
        Some(Err(error)) => group.lack(FACETS, in_secret(ZONE_SECRET, error)),
        None => {
            let evidence = spec
                .stored
                .max
                .filter(|&max| max > 0)
                .map(|max| stored_has("max", max));
            let evidence = evidence
                .as_deref()
                .or(snapshot.from_archive.then_some(NEVER_ARCHIVED));
            group.lack(FACETS, snapshot.coverage.doubt(Kind::ZoneSecret, evidence));
        }
    }
    let zones = group.zones.len();
    let in_all_zones = |per_zone: u32| saturate(u64::from(per_zone) * zones as u64);
    let (min, max) = (
        in_all_zones(spec.min_per_zone),
        in_all_zones(spec.max_per_zone),
    );
    let replicas = saturate(
        group
            .pools
            .iter()
            .map(|pool| u64::from(pool.replicas))
            .sum(),
    );
    let reached_by = ReachedBy::Nodes;
    group.size = Some(Size {
        desired: replicas.max(min),
        min: Some(min),
        max: Some(max),
        reached_by,
    });
    group.required = Requirement::new(min, format!("{} per zone x {zones}", spec.min_per_zone));
    if group.knows(Facet::Limits) {
        let origin = match &snapshot.zones {
            _ if !spec.zones.is_empty() => "from spec.cloudInstances.zones",
            Some(_) => "from the cloud provider's Secret",
            None => "as the group names none and the input has no zone Secret",
        };
        let message = format!("min and max count {}, {origin}", counted(zones, "zone"));
        group.remarks.push(Finding::info(Code::ZoneCount, message));
    }
}

/// `kubectl get machines` lists one API group only, so either kind may simply have been left out.
fn note_missing_kinds(group: &mut Group, snapshot: &Snapshot, own: &Belongings) {
    let stored = group.stored();
    let had_machines = stored
        .instances
        .filter(|&instances| instances > 0 && own.machines.is_empty());
    let machines_evidence = had_machines.map(|instances| stored_has("instances", instances));
    let pools_evidence = match (stored.desired, &stored.last_machine_failures) {
        _ if !group.pools.is_empty() => None,
        (Some(desired), _) if desired > stored.min.unwrap_or(0) => {
            Some(stored_has("desired", desired))
        }
        (_, Some(failures)) if !failures.is_empty() => {
            Some("the stored status has failures".into())
        }
        _ => None,
    };
    let is_unarchived = snapshot.from_archive && !own.capi_pools.is_empty();
    let capi_evidence = machines_evidence
        .clone()
        .or(is_unarchived.then(|| NEVER_ARCHIVED.into()));
    let runs_on_mcm = !own.mcm_pools.is_empty() && own.capi_pools.is_empty();
    for (kind, evidence) in [
        (Kind::McmMachine, &machines_evidence),
        (Kind::CapiMachine, &capi_evidence),
        (Kind::McmDeployment, &pools_evidence),
        (Kind::CapiDeployment, &pools_evidence),
    ] {
        let facets = match kind {
            Kind::CapiMachine if runs_on_mcm => &[Facet::Instances],
            _ => facets_of(Some(kind), Source::Deckhouse),
        };
        group.lack(facets, snapshot.coverage.doubt(kind, evidence.as_deref()));
    }
}

fn static_requirement(spec: &NodeGroup, nodes: &[&Node]) -> Requirement {
    if spec.static_count == 0 {
        return Requirement::new(count(nodes.len()), "every node of a static group");
    }
    let by_hand = nodes
        .iter()
        .filter(|node| !node.made_by_cluster_api)
        .count();
    let basis = format!(
        "staticInstances.count {} + {by_hand} added by hand",
        spec.static_count
    );
    Requirement::new(count(spec.static_count as usize + by_hand), basis)
}

fn stored_has(field: &str, value: i64) -> String {
    format!("the stored status has {field}: {value}")
}

fn in_secret((namespace, name): (&str, &str), error: &impl std::fmt::Display) -> String {
    format!("Secret \"{namespace}/{name}\": {error}")
}
