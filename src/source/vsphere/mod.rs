//! The node groups of kubernetes-vmware-autoscaler, which live in Node annotations and two files.

pub mod files;
pub mod managed;
pub mod plan;
pub mod roster;
mod vm;

use std::collections::BTreeMap;

use super::Finisher;
use super::decoders::Decoded;
pub use super::node::CONTROL_PLANE_KEYS;
use crate::decode::Json;
use crate::finding::{Code, Finding};
use crate::group::{Facet, Group, Instance, ReachedBy, Requirement, Size, Source, State, count};
use crate::kind::Kind;
use crate::plan::StaticSpec;
use crate::snapshot::{Node, Record, Snapshot, VsphereMarks};
use crate::text::some_names;
use files::{Config, Definition, Lifecycle, MachineSize, SavedGroup};
use managed::{ManagedNode, SizeLimits};
use roster::{Member, NodeType, Requests, Roster};
use vm::Vm;

#[derive(Debug)]
pub enum Document {
    Config(Config),
    State(files::State),
    ManagedNode(ManagedNode),
    Vm(Vm),
    /// Why a file that the hook was told to read could not be read.
    Unreadable(String),
}

impl Document {
    pub fn identity(&self) -> Option<(Kind, &str)> {
        if let Self::ManagedNode(request) = self {
            Some((Kind::ManagedNode, &request.name))
        } else {
            None
        }
    }
}

#[derive(Debug, Default)]
pub struct Documents {
    pub config: Option<Config>,
    pub state: Option<files::State>,
    pub managed_nodes: BTreeMap<String, ManagedNode>,
    /// By name and UUID: VMs in different folders may share a name.
    pub vms: BTreeMap<(String, String), Vm>,
    pub unreadable: Option<String>,
}

impl Documents {
    pub fn add(&mut self, document: Document) {
        match document {
            Document::Config(config) => self.config = Some(config),
            Document::State(state) => self.state = Some(state),
            Document::Vm(vm) => _ = self.vms.insert((vm.name.clone(), vm.uuid.clone()), vm),
            Document::Unreadable(reason) => self.unreadable = Some(reason),
            Document::ManagedNode(request) => {
                _ = self.managed_nodes.insert(request.name.clone(), request)
            }
        }
    }

    /// A Node's VM has its name. Without a UUID to go by, it must be the only one that does.
    fn vm_of(&self, name: &str, uuid: Option<&str>) -> Option<&Vm> {
        if let Some(uuid) = uuid {
            return self.vms.get(&(name.to_owned(), uuid.to_lowercase()));
        }
        let from_name = self
            .vms
            .range((name.to_owned(), String::new())..)
            .map(|(_, vm)| vm);
        let mut namesakes = from_name.take_while(|vm| vm.name == name);
        match (namesakes.next(), namesakes.next()) {
            (Some(vm), None) if !vm.uuid.is_empty() => Some(vm),
            _ => None,
        }
    }

    pub fn is_blank(&self) -> bool {
        self.config.is_none() && self.state.is_none()
    }
}

pub fn decode_config(json: &Json) -> Decoded {
    Ok(Record::Vsphere(Box::new(Document::Config(json.parse()?))))
}

pub fn decode_state(json: &Json) -> Decoded {
    Ok(Record::Vsphere(Box::new(Document::State(json.parse()?))))
}

pub fn decode_managed_node(json: &Json) -> Decoded {
    Ok(Record::Vsphere(Box::new(Document::ManagedNode(
        ManagedNode::decode(json)?,
    ))))
}

pub fn decode_vm(json: &Json) -> Decoded {
    Ok(Record::Vsphere(Box::new(Document::Vm(Vm::decode(json)?))))
}

const HOW_TO_TELL_MEMBERSHIP: &str = "Add the state file or `use-vanilla-grpc` to the input, \
    or give plan the autoscaler's own `--nodes MIN:MAX:true/NAME` (or `false/NAME`).";

fn vm_uuid_of(node: &Node) -> Option<&str> {
    let annotated = node
        .vsphere
        .as_ref()
        .and_then(|marks| marks.instance_id.as_deref());
    annotated.or(node.provider_uuid("vsphere"))
}

pub struct VsphereGroup<'a> {
    pub group: Group<'a>,
    pub roster: Roster<'a>,
    pub saved: Option<&'a SavedGroup>,
    pub definition: Option<&'a Definition>,
    pub machine: Option<MachineSize>,
    pub requests: Vec<&'a ManagedNode>,
    /// None without the state file.
    pub lifecycle: Option<Lifecycle>,
}

impl VsphereGroup<'_> {
    fn membership_notice(&self) -> Option<String> {
        let names: Vec<&str> = self
            .roster
            .possible_members
            .iter()
            .map(|node| node.name.as_str())
            .collect();
        if names.is_empty() {
            return None;
        }
        Some(format!(
            "the input does not tell whether External Nodes are members, so they are not counted: {}",
            some_names(names)
        ))
    }
}

pub fn groups<'a>(snapshot: &'a Snapshot, specs: &[StaticSpec]) -> Vec<VsphereGroup<'a>> {
    let finisher = Finisher::new(snapshot, Source::Vsphere);
    let mut nodes: BTreeMap<&str, Vec<(&Node, &VsphereMarks)>> = BTreeMap::new();
    for node in snapshot.nodes.values() {
        node.vsphere
            .iter()
            .for_each(|marks| nodes.entry(&marks.group).or_default().push((node, marks)));
    }
    let mut names: Vec<&str> = match &snapshot.vsphere.state {
        Some(state) => state
            .groups
            .keys()
            .chain(state.nodedefs.iter().map(|it| &it.id))
            .map(String::as_str)
            .collect(),
        // A group that has shrunk to nothing is remembered only by its stored status.
        None => {
            let stored = snapshot
                .status_maps
                .keys()
                .filter(|key| key.0 == Source::Vsphere)
                .map(|key| key.1.as_str());
            nodes
                .keys()
                .chain(finisher.broken.keys())
                .copied()
                .chain(stored)
                .collect()
        }
    };
    names.sort_unstable();
    names.dedup();
    let requests = Requests::new(snapshot);
    let groups = names
        .into_iter()
        .filter(|name| !name.is_empty())
        .map(|name| {
            let spec = specs.iter().rfind(|spec| spec.name == name);
            let mut built = build(
                snapshot,
                name,
                nodes.get(name).map_or(&[], Vec::as_slice),
                &requests,
                spec,
            );
            finisher.finish(&mut built.group, name);
            if !built.group.knows(Facet::Nodes) {
                // Here the Nodes are the instances too.
                built
                    .group
                    .gaps
                    .iter_mut()
                    .for_each(|gap| gap.facets = Facet::ALL);
            }
            built
        });
    groups.collect()
}

fn build<'a>(
    snapshot: &'a Snapshot,
    name: &str,
    nodes: &[(&'a Node, &'a VsphereMarks)],
    requests: &Requests<'a>,
    spec: Option<&StaticSpec>,
) -> VsphereGroup<'a> {
    let Documents {
        config,
        state,
        managed_nodes,
        unreadable,
        ..
    } = &snapshot.vsphere;
    let config = config.as_ref();
    let saved = state.as_ref().and_then(|state| state.groups.get(name));
    let definition = state
        .iter()
        .flat_map(|state| &state.nodedefs)
        .find(|it| it.id == name);
    let include_existing = if config.is_some_and(|config| config.use_vanilla_grpc) {
        Some(true)
    } else {
        spec.and_then(|spec| spec.includes_existing_nodes)
            .or(definition.map(|it| it.include_existing_node))
    };
    let mut built = VsphereGroup {
        group: Group::new(name, Source::Vsphere),
        roster: Roster::discover(snapshot, nodes, saved, include_existing, requests),
        saved,
        definition,
        machine: files::machine(saved, config),
        requests: managed_nodes
            .values()
            .filter(|request| request.spec.nodegroup == name)
            .collect(),
        lifecycle: state
            .as_ref()
            .map(|_| saved.map_or(Lifecycle::NotCreated, SavedGroup::lifecycle)),
    };
    let limits = saved.and_then(|saved| Some((saved.min_size, saved.max_size?)));
    let limits = limits.or(definition.map(|it| (it.min_size, it.max_size)));
    let (min, max) = limits
        .or(config.and_then(|config| Some((config.min_node, config.max_node?))))
        .unzip();
    let instances = instances(&built);
    let membership = built.membership_notice();
    let lifecycle = built.lifecycle;

    let VsphereGroup {
        group,
        roster,
        requests,
        ..
    } = &mut built;
    let desired = count(roster.size()).max(min.unwrap_or(0));
    group.size = Some(Size {
        desired,
        min,
        max,
        reached_by: ReachedBy::Instances,
    });
    group.required = match min {
        Some(min) => Requirement::new(min, "minSize"),
        None => Requirement::new(
            count(roster.members.len()),
            "every member, as the minimum is unknown",
        ),
    };
    group.adopt(instances);
    group
        .failures
        .extend(requests.iter().filter_map(|request| request.failure()));
    group.up_to_date_hint = Some("the input does not show what size a node should be; add the autoscaler's config file and the ManagedNodes".into());
    group.lack(Facet::ALL, unreadable.clone());
    group.lack(
        &[Facet::Failures],
        snapshot
            .coverage
            .doubt(Kind::ManagedNode, stored_failures(snapshot, name)),
    );
    let had_members = (!roster.former.is_empty()).then_some("the state file has members");
    group.lack(
        Facet::ALL,
        had_members.and_then(|evidence| snapshot.coverage.doubt(Kind::Node, Some(evidence))),
    );
    group.remarks = remarks(roster, max.is_some(), group.knows(Facet::Nodes));
    if let Some(message) = membership {
        group
            .remarks
            .push(Finding::info(Code::MembershipUnknown, message).remedy(HOW_TO_TELL_MEMBERSHIP));
    }
    group.lifecycle = lifecycle.map(Lifecycle::name);
    if let Some(lifecycle) = lifecycle.filter(|&lifecycle| lifecycle != Lifecycle::Created) {
        let message = format!(
            "the group is {} in the state file, so it does not grow",
            lifecycle.name()
        );
        group
            .remarks
            .push(Finding::info(Code::GroupNotCreated, message));
    }
    built
}

fn stored_failures(snapshot: &Snapshot, name: &str) -> Option<&'static str> {
    let stored = &snapshot
        .status_maps
        .get(&(Source::Vsphere, name.to_owned()))?
        .stored;
    stored
        .last_machine_failures
        .as_ref()
        .filter(|it| !it.is_empty())
        .map(|_| "the stored status has failures")
}

fn instances<'a>(built: &VsphereGroup<'a>) -> Vec<Instance<'a>> {
    let members = built.roster.members.iter().map(|member| {
        let node = member.node;
        let state = match node.deleting_since {
            Some(_) => State::Deleting,
            None if member.vm.map_or(node.powered_off, |vm| vm.is_stopped) => State::Stopped,
            None => State::Running,
        };
        Instance {
            id: member.vm_uuid().map_or(node.name.as_str().into(), |uuid| {
                format!("vsphere://{uuid}").into()
            }),
            name: node.name.as_str().into(),
            server_id: member.vm_uuid(),
            index: Some(member.index),
            state,
            since: node.deleting_since,
            error: None,
            node: Some(node),
            up_to_date: is_up_to_date(member, built.machine),
            zone: node.zone.as_deref(),
            node_type: Some(member.node_type.name()),
            address: member
                .marks
                .address
                .as_ref()
                .or(member.vm.and_then(|vm| vm.addresses.first()))
                .map(String::as_str),
        }
    });
    let pending = built.roster.pending.iter().map(|&index| {
        let id = pending_id(&built.group.name, index);
        Instance {
            name: id.clone().into(),
            id: id.into(),
            index: Some(index),
            ..Instance::default()
        }
    });
    let mut instances: Vec<_> = members.chain(pending).collect();
    instances.sort_by_key(|instance| instance.index);
    instances
}

pub fn pending_id(group: &str, index: u32) -> String {
    format!("pending:///{group}/{index}")
}

fn is_up_to_date(member: &Member, machine: Option<MachineSize>) -> Option<bool> {
    let wanted = match member.node_type {
        NodeType::External => return Some(true),
        NodeType::Autoscaled => machine?,
        NodeType::Managed => member.request?.size(&SizeLimits::DEFAULT),
    };
    // A node that the autoscaler found again is saved with the kubelet's figures, of which only the CPUs are exact.
    match member.saved.filter(|saved| saved.cpu > 0) {
        Some(it) if it.disk > 0 => Some(
            wanted
                == MachineSize {
                    vcpus: it.cpu,
                    memsize: it.memory,
                    disksize: it.disk,
                },
        ),
        saved => Some(saved.map(|saved| saved.cpu).or(member.node.cpus)? == wanted.vcpus),
    }
}

fn remarks(roster: &Roster, knows_limits: bool, knows_nodes: bool) -> Vec<Finding> {
    let duplicates = Finding::warning(
        Code::DuplicateIndex,
        "nodes share an index, and so perhaps an address",
    )
    .details(&roster.duplicates)
    .remedy("`nodegroup-status plan` gives the later of each pair a free index.");
    let former = Finding::info(
        Code::FormerMember,
        "the state file has members whose Nodes are gone",
    )
    .details(
        roster
            .former
            .iter()
            .filter(|_| knows_nodes)
            .map(|former| former.name),
    )
    .remedy("`nodegroup-status plan` removes their VMs.");
    let limits = Finding::info(
        Code::LimitsUnknown,
        "min and max are unknown, and every member is required",
    )
    .remedy("Add the autoscaler's config file or its state file to the input.");
    [
        duplicates.if_any(),
        former.if_any(),
        (!knows_limits).then_some(limits),
    ]
    .into_iter()
    .flatten()
    .collect()
}
