//! Builds a group from the Nodes that name it and from the autoscaler's files.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};

use super::files::{
    self, CONFIG_FILE, Config, Definition, Lifecycle, MachineSize, NodeType, STATE_FILE, SavedGroup,
};
use super::managed::{MANAGED_NODE, ManagedNode, SizeLimits};
use super::marks;
use super::members::{Lookup, VmMember, VmMembers};
use crate::apis::kubernetes::NODE;
use crate::model::{
    Group, Machine, MachineState, Member, Node, NodeListing, Presence, ReachedBy, Requirement,
    Size, Snapshot, SpecProgress, StatusField, StatusMap, count,
};
use crate::plan::StaticSpec;
use crate::text::some_names;

pub const NAME: &str = "vsphere";
pub const HOW_TO_TELL_MEMBERSHIP: &str = "Add the state file, or a config file that sets `use-vanilla-grpc`, to \
    the input, or give `plan` the autoscaler's own `--nodes MIN:MAX:true/NAME` (or `false/NAME`).";

pub struct VsphereGroup<'a> {
    pub group: Group<'a>,
    pub members: VmMembers<'a>,
    pub saved: Option<&'a SavedGroup>,
    pub definition: Option<&'a Definition>,
    pub machine: Option<MachineSize>,
    pub requests: Vec<&'a ManagedNode>,
    /// None if the input has no state file.
    pub lifecycle: Option<Lifecycle>,
    pub limits_from: LimitsFrom,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LimitsFrom {
    State,
    /// The limits come from `--nodes`, or from the config file if it sets `use-vanilla-grpc`.
    Settings,
    /// Without `use-vanilla-grpc`, the config's limits are for the whole cluster. We use them for the group only
    /// because nothing else gives its limits.
    ClusterWideConfig,
}

impl VsphereGroup<'_> {
    pub(super) fn membership_notice(&self) -> Option<String> {
        let names: Vec<&str> = self
            .members
            .possible_members
            .iter()
            .map(|node| node.name.as_str())
            .collect();
        if names.is_empty() {
            return None;
        }
        Some(format!(
            "The input does not show whether External Nodes are members of the group, so these Nodes are not \
             counted: {}",
            some_names(names)
        ))
    }
}

/// What the input has for one group.
#[derive(Default)]
struct OwnedObjects<'a> {
    nodes: Vec<&'a Node>,
    requests: Vec<&'a ManagedNode>,
    saved: Option<&'a SavedGroup>,
    definition: Option<&'a Definition>,
}

pub fn resolve<'a>(snapshot: &'a Snapshot, specs: &[StaticSpec]) -> Vec<VsphereGroup<'a>> {
    let mut by_group: BTreeMap<&str, OwnedObjects> = BTreeMap::new();
    for node in snapshot.all::<Node>() {
        if let Some(group) = marks::group_of(node) {
            by_group.entry(group).or_default().nodes.push(node);
        }
    }
    let mut names: BTreeSet<&str> = BTreeSet::new();
    if let Some(state) = snapshot.only::<files::State>() {
        for (name, saved) in &state.groups {
            names.insert(name);
            by_group.entry(name).or_default().saved = Some(saved);
        }
        for definition in &state.nodedefs {
            names.insert(&definition.id);
            by_group
                .entry(&definition.id)
                .or_default()
                .definition
                .get_or_insert(definition);
        }
    } else {
        names.extend(by_group.keys());
        let owners = snapshot.broken().flat_map(|broken| &broken.owners);
        names.extend(
            owners
                .filter(|owner| owner.source == NAME)
                .map(|owner| owner.name.as_str()),
        );
        // A group that has shrunk to nothing is remembered only by its stored status.
        names.extend(
            snapshot
                .all::<StatusMap>()
                .filter(|map| map.source == NAME)
                .map(|map| map.group.as_str()),
        );
    }
    names.remove("");
    for request in snapshot.all::<ManagedNode>() {
        by_group
            .entry(&request.spec.nodegroup)
            .or_default()
            .requests
            .push(request);
    }
    let lookup = Lookup::new(snapshot);
    let specs: HashMap<&str, &StaticSpec> = specs
        .iter()
        .map(|spec| (spec.name.as_str(), spec))
        .collect();
    let mut groups = Vec::new();
    for name in names {
        let owned = by_group.remove(name).unwrap_or_default();
        groups.push(build(
            snapshot,
            &lookup,
            name,
            owned,
            specs.get(name).copied(),
        ));
    }
    groups
}

fn build<'a>(
    snapshot: &'a Snapshot,
    lookup: &Lookup<'a>,
    name: &str,
    owned: OwnedObjects<'a>,
    spec: Option<&StaticSpec>,
) -> VsphereGroup<'a> {
    let OwnedObjects {
        nodes,
        requests,
        saved,
        definition,
    } = owned;
    let config = snapshot.only::<Config>();
    let include_existing = if config.is_some_and(|config| config.use_vanilla_grpc) {
        Some(true)
    } else {
        spec.and_then(|spec| spec.includes_existing_nodes)
            .or(definition.map(|definition| definition.include_existing_node))
    };
    let mut built = VsphereGroup {
        group: Group::new(name, NAME),
        members: VmMembers::discover(lookup, &nodes, saved, include_existing),
        saved,
        definition,
        machine: files::machine(saved, config),
        requests,
        limits_from: LimitsFrom::Settings,
        lifecycle: snapshot
            .only::<files::State>()
            .map(|_| saved.map_or(Lifecycle::NotCreated, SavedGroup::lifecycle)),
    };
    // Any Node that names the group, even if it is not a member, shows that the input has not left out the group's
    // Nodes.
    if !nodes.is_empty() || built.lifecycle.is_some() && built.members.former.is_empty() {
        built.group.node_listing = NodeListing::Confirmed;
    }
    add_size(&mut built, config, spec);
    built.group.set_members(rows(&built));
    built.group.failures.extend(
        built
            .requests
            .iter()
            .filter_map(|request| request.failure()),
    );
    built.group.lifecycle = built.lifecycle.map(Into::into);
    if let Some(Lifecycle::Deleting | Lifecycle::Deleted) = built.lifecycle {
        built.group.spec = SpecProgress::BeingDeleted;
    }
    built.group.up_to_date_hint = Some(
        "the input does not show what size a node should be; \
            add the autoscaler's config file and the ManagedNodes"
            .into(),
    );
    mark_missing_inputs(&mut built, snapshot);
    built
}

fn add_size(built: &mut VsphereGroup, config: Option<&Config>, spec: Option<&StaticSpec>) {
    let limits = built
        .saved
        .and_then(|saved| Some((saved.min_size, saved.max_size?)));
    let limits = limits.or(built
        .definition
        .map(|definition| (definition.min_size, definition.max_size)));
    let of_config = config.and_then(|config| Some((config.min_node, config.max_node?)));
    let of_plain_grpc = of_config.filter(|_| config.is_some_and(|config| config.use_vanilla_grpc));
    let of_settings = of_plain_grpc.or(spec.map(|spec| (spec.min, spec.max)));
    built.limits_from = match (limits, of_settings) {
        (Some(_), _) => LimitsFrom::State,
        (None, Some(_)) => LimitsFrom::Settings,
        (None, None) => LimitsFrom::ClusterWideConfig,
    };
    let (min, max) = limits.or(of_settings).or(of_config).unzip();
    let requested = count(built.members.size());
    built.group.size = Some(Size {
        desired: Some(requested.max(min.unwrap_or(0))),
        requested,
        min,
        max,
        reached_by: ReachedBy::Machines,
        is_stated: false,
    });
    built.group.required = match min {
        Some(min) => Requirement::new(min, format!("minSize is {min}")),
        None => Requirement::new(
            count(built.members.current.len()),
            "the minimum is unknown, so every member is required",
        ),
    };
}

fn mark_missing_inputs(
    VsphereGroup { group, members, .. }: &mut VsphereGroup,
    snapshot: &Snapshot,
) {
    let coverage = &snapshot.coverage;
    for file in [&CONFIG_FILE, &STATE_FILE] {
        if let Presence::Unknown(gap) = coverage.presence(file) {
            group.mark_gap(StatusField::ALL, Some(gap.clone()));
        }
    }
    group.mark_gap(
        &[StatusField::Failures],
        coverage.missing_reason(&MANAGED_NODE, stored_failures(snapshot, &group.name)),
    );
    if let Some(variable) = coverage.switch_that_hides(&MANAGED_NODE) {
        let has_managed = members
            .current
            .iter()
            .any(|member| member.node_type == NodeType::Managed);
        let sign = stored_failures(snapshot, &group.name)
            .or(has_managed.then_some("the group has Managed nodes"));
        group.mark_unknown(
            MANAGED_NODE.unknown_without,
            sign.map(|sign| format!("{variable} is off, but {sign}")),
        );
    }
    if !members.former.is_empty() {
        group.mark_gap(
            StatusField::ALL,
            coverage.missing_reason(&NODE, Some("the state file lists members of the group")),
        );
    }
}

fn stored_failures(snapshot: &Snapshot, name: &str) -> Option<&'static str> {
    let map = snapshot.get::<StatusMap>(&StatusMap::key(NAME, name))?;
    map.stored
        .last_machine_failures
        .as_ref()?
        .first()
        .and(Some("the group's stored status has failures"))
}

fn rows<'a>(built: &VsphereGroup<'a>) -> Vec<Member<'a>> {
    let mut rows = Vec::new();
    for member in &built.members.current {
        let node = member.node;
        let state = match node.deleting_since {
            Some(_) => MachineState::Deleting,
            None if member
                .vm
                .map_or(marks::is_powered_off(node), |vm| vm.is_stopped) =>
            {
                MachineState::Stopped
            }
            None => MachineState::Running,
        };
        let machine = Machine {
            id: member.vm_uuid().map_or(node.name.as_str().into(), |uuid| {
                format!("vsphere://{uuid}").into()
            }),
            name: node.name.as_str().into(),
            server_id: member.vm_uuid(),
            index: Some(member.index),
            state,
            since: node.deleting_since,

            zone: node.zone(),
            details: details(member),
            ..Machine::default()
        };
        rows.push(Member::of_machine(
            machine,
            Some(node),
            is_up_to_date(member, built.machine),
        ));
    }
    for &index in &built.members.pending {
        let id = pending_id(&built.group.name, index);
        let machine = Machine {
            name: id.clone().into(),
            id: id.into(),
            index: Some(index),
            ..Machine::default()
        };
        rows.push(Member::of_machine(machine, None, None));
    }
    rows.sort_by_key(|row| row.machine.as_ref().and_then(|machine| machine.index));
    rows
}

fn details(member: &VmMember) -> Vec<(&'static str, Value)> {
    let node = member.node;
    let internal_address = node
        .addresses
        .iter()
        .find(|address| address.is_internal)
        .map(|address| &address.ip);
    vec![
        ("type", json!(member.node_type.to_string())),
        ("controlPlane", json!(node.is_control_plane())),
        ("allowDeployment", json!(marks::allows_deployment(node))),
        (
            "address",
            json!(internal_address.or(member.vm.and_then(|vm| vm.addresses.first()))),
        ),
        ("cpus", json!(node.cpus)),
        ("memoryMb", json!(node.memory_mb)),
        ("diskMb", json!(node.disk_mb)),
    ]
}

pub fn pending_id(group: &str, index: u32) -> String {
    format!("pending:///{group}/{index}")
}

fn is_up_to_date(member: &VmMember, machine: Option<MachineSize>) -> Option<bool> {
    let wanted = match member.node_type {
        NodeType::External => return Some(true),
        NodeType::Autoscaled => machine?,
        NodeType::Managed => member.request?.size(&SizeLimits::DEFAULT),
    };
    // When the autoscaler rediscovers a node, it saves the kubelet's figures, of which only the CPU count is exact.
    match member.saved.filter(|saved| saved.cpu > 0) {
        Some(saved) if saved.disk > 0 => Some(
            wanted
                == MachineSize {
                    vcpus: saved.cpu,
                    memsize: saved.memory,
                    disksize: saved.disk,
                },
        ),
        saved => Some(saved.map(|saved| saved.cpu).or(member.node.cpus)? == wanted.vcpus),
    }
}
