//! A node group as every source describes it to the shared rules.

use std::borrow::Cow;

use chrono::TimeDelta;

use super::command::Command;
use super::finding::Finding;
use super::gap::Gap;
use super::member::{MachineRow, Member, Readiness};
use super::node::{Node, Taint};
use super::provisioner::{Provisioner, ResourceLimit};
use super::status::{Handshake, Status, StatusField, StatusMap};
use crate::failure::{Class, Failure};
use crate::time::Time;

pub struct Group<'a> {
    pub name: String,
    /// Other names that `-g` accepts. The group's objects refer to it by the first one.
    pub aliases: Vec<Cow<'a, str>>,
    /// Set for a group by label, whose name changes if another group takes it. An example is `agentpool=web`.
    pub id: Option<Box<str>>,
    /// Set for a group that lives in a namespace, where its name alone may not be unique.
    pub placement: Option<Placement<'a>>,
    /// Set if another source may show the same machines as a group of its own.
    pub twin: Option<Twin>,
    pub source: &'static str,
    /// The node type or the role, in the source's own words.
    pub role: &'a str,
    /// Where the whole group is between creation and deletion, if its source records that.
    pub lifecycle: Option<&'static str>,
    pub storage: Storage<'a>,
    /// None for a group whose machines no controller creates or removes.
    pub size: Option<Size>,
    /// Set if pending Pods, and not `size`, decide how many machines the group has.
    pub provisioner: Option<&'a dyn Provisioner>,
    pub required: Requirement,
    pub members: Vec<Member<'a>>,
    pub node_listing: NodeListing,
    pub machine_listing: MachineListing,
    /// The pipeline sorts these, oldest first.
    pub failures: Vec<Failure>,
    pub spec: SpecProgress,
    pub rollout: RolloutProgress,
    /// A group that has any missing input is skipped: its status is not written.
    pub missing_inputs: Vec<MissingInput>,
    /// What to tell the user if a member's `up_to_date` is unknown.
    pub up_to_date_hint: Option<String>,

    // The status does not depend on the fields below. Only findings do.
    /// What the source noticed while it built the group. The pipeline moves these into the assessment.
    pub findings: Vec<Finding>,
    /// The ids by which cluster-autoscaler knows the group or its parts, if they differ from the group's names.
    pub autoscaler_ids: Vec<String>,
    /// The kind and name of each object whose Events are about the whole group.
    pub objects: Vec<(&'a str, &'a str)>,
    /// Whether the group is a control plane, even if its Nodes are not in the input or lack the label.
    pub is_control_plane: bool,
    /// Whether etcd runs on this group's nodes, and not on the control plane's.
    pub runs_only_etcd: bool,
    /// Whether the group's nodes are more members of the control plane's etcd, and run nothing else of it.
    pub is_etcd_arbiter: bool,
    /// None if nothing in the input shows that an autoscaler adds and removes the group's nodes.
    pub autoscaler: Option<Autoscaler>,
    /// Whether the autoscaler has stopped growing the group after a failure.
    pub is_in_backoff: bool,
    /// Whether the platform puts each node into whichever zone suits it, so that no zone is meant to have one.
    pub picks_zones_freely: bool,
    /// Whether the platform may scale the group down by stopping VMs, and keep their Nodes.
    pub may_stop_vms: bool,
    /// When the group's controller began to change the number of nodes, if it records that.
    pub scaling_since: Option<Time>,
    /// How many machines have an old template, if the controller counts them but does not name them.
    pub outdated_machines: u32,
    /// When the group's controller began to update the nodes, if it records that.
    pub updating_since: Option<Time>,
    /// The zones that the group's spec lists.
    pub zones: &'a [String],
    /// How many machines the spec wants in each zone. The zone None counts the machines whose zone is unknown.
    pub desired_by_zone: Vec<(Option<&'a str>, u32)>,
    pub time_limits: TimeLimits,
    /// Returns the remedy for a class of failure, where the usual one does not suit the group's controller.
    pub failure_remedy: fn(Class) -> Option<&'static str>,
    /// Set if the provider deletes a machine without draining its Node. It says what to do if that hangs.
    pub undrained_deletion: Option<Advice>,
    /// The labels that all the group's Nodes get. A Pod may select the group by them.
    pub node_labels: Vec<(Cow<'a, str>, &'a str)>,
    /// The taints that a new Node gets. None if the group's spec is not known to have them all.
    pub node_taints: Option<&'a [Taint]>,
    /// The most nodes that the group may have in one zone, if its spec limits that.
    pub max_per_zone: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Autoscaler {
    Karpenter,
    #[strum(to_string = "cluster-autoscaler")]
    ClusterAutoscaler,
}

/// How the input shows a group's Nodes.
#[derive(Clone, Copy, Debug, Default)]
pub enum NodeListing {
    /// The group's Nodes are in its members. If the group has no Nodes, the input may simply have left them out.
    #[default]
    Listed,
    /// The group's Nodes are in its members. If the group has no Nodes, other objects confirm that, for example because
    /// the group is scaled to zero.
    Confirmed,
    /// The group's controller counts its Nodes but does not name them, so no member has a Node.
    Counted(CountedNodes),
    /// The group's machines never join the cluster. Bastions are an example.
    NeverJoin,
}

/// How the input shows a group's machines and their failures.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum MachineListing {
    /// Each machine reports its own failure, so a failure ends when its machine is gone.
    #[default]
    WithOwnFailures,
    /// The controller keeps a list of failures apart from the machines. An entry may outlive its machine.
    WithFailureList,
    /// The controller is frozen and has emptied its list of failures, so the stored `Error` condition still applies.
    WithFrozenFailureList,
    /// The group is seen only through its Nodes.
    Hidden,
}

/// Whether the group's controller has acted on the group's spec.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SpecProgress {
    #[default]
    Observed,
    /// The controller has not seen the latest spec, so a node that counts as up to date may not be.
    NotObserved,
    BeingDeleted,
}

/// What the group's controller reports about replacing machines, regardless of what their Nodes report.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum RolloutProgress {
    #[default]
    None,
    /// The controller counts outdated machines. That alone does not make the `Updating` condition True.
    MachinesOutdated,
    /// The controller is replacing machines, so the `Updating` condition is True.
    Replacing,
}

/// How long the group's controller may take before we report that it is stuck.
#[derive(Clone, Copy, Debug)]
pub struct TimeLimits {
    /// The time from a machine's creation until its Node registers.
    pub creation: TimeDelta,
    /// The time from the start of a drain until the machine is gone.
    pub deletion: TimeDelta,
}

impl TimeLimits {
    /// Deckhouse's limits, which are also a reasonable default for a source that has none of its own.
    pub const DEFAULT: Self = Self {
        creation: TimeDelta::minutes(20),
        deletion: TimeDelta::minutes(10),
    };
}

impl SpecProgress {
    pub fn new(is_being_deleted: bool, has_unobserved_spec: bool) -> Self {
        if is_being_deleted {
            Self::BeingDeleted
        } else if has_unobserved_spec {
            Self::NotObserved
        } else {
            Self::Observed
        }
    }
}

/// Where a group's status is kept.
pub enum Storage<'a> {
    /// The status is in the `status` field of the group's own object.
    Object(StatusObject<'a>),
    /// The status is in a ConfigMap that we write, which may not exist yet.
    ConfigMap(Option<&'a StatusMap>),
    /// The system that owns the group keeps the status. The value has that system's counts, which are shown where we
    /// cannot compute our own.
    Elsewhere(Box<Status>),
}

pub struct Placement<'a> {
    pub namespace: &'a str,
    /// The workload cluster that the group's Nodes are in. It is empty if the input does not show the cluster.
    pub cluster: &'a str,
    /// The group's name with its namespace. No other group has the same long name.
    pub long_name: String,
}

/// A copy of a group in another API. Only the one of the two that manages the machines is shown.
pub struct Twin {
    pub long_name: String,
    pub is_authoritative: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct CountedNodes {
    pub total: u32,
    pub ready: Option<u32>,
    /// The number of Nodes that are too new to be Ready, or are being removed.
    pub in_transition: u32,
}

/// A cluster-scoped object that has the group's name.
pub struct StatusObject<'a> {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub uid: &'a str,
    pub stored: &'a Status,
    /// What the object's status should say about the spec that we have seen.
    pub handshake: Handshake,
    /// When another program last wrote the fields that we write, and that program's name.
    pub last_other_write: Option<(Time, &'static str)>,
}

pub struct Advice {
    pub remedy: &'static str,
    pub command: Option<Command>,
}

#[derive(Clone, Copy)]
pub struct Size {
    /// None if no object that we read gives the desired size.
    pub desired: Option<u32>,
    /// The size that the group's controller is asked for, before it is raised to the minimum.
    pub requested: u32,
    pub min: Option<u32>,
    pub max: Option<u32>,
    pub reached_by: ReachedBy,
    /// Whether the provider states the sizes explicitly, so that they are valid even while the machines are unknown.
    pub is_stated: bool,
}

impl Size {
    /// The size of a group whose controller states it, and whose machines report their own states.
    pub fn of_machines(desired: Option<u32>, min: Option<u32>, max: Option<u32>) -> Self {
        Self {
            desired,
            requested: desired.unwrap_or(0),
            min,
            max,
            reached_by: ReachedBy::Machines,
            is_stated: true,
        }
    }
}

/// What has to match `desired` before a group stops scaling.
#[derive(Clone, Copy, PartialEq)]
pub enum ReachedBy {
    /// The Nodes are counted, because the machines report little about their progress.
    Nodes,
    /// The machines are counted, because they report their own states.
    Machines,
}

/// How many usable nodes the group needs to be Ready, and where that number comes from.
#[derive(Default)]
pub struct Requirement {
    pub nodes: u32,
    /// A short clause such as "minSize is 3", which a finding prints in parentheses. It may be empty.
    pub basis: String,
    /// Whether the spec asks for nodes, or does not say how many it wants. If so, a group without nodes was not scaled
    /// to zero on purpose.
    pub forbids_empty: bool,
    /// How many of the nodes no controller is meant to create. cluster-autoscaler, for example, does not raise a group
    /// to its minimum.
    pub unenforced: u32,
}

impl Requirement {
    pub fn new(nodes: u32, basis: impl Into<String>) -> Self {
        Self {
            nodes,
            basis: basis.into(),
            forbids_empty: false,
            unenforced: 0,
        }
    }

    /// The requirement of a group that keeps a number of replicas. Neither a rollout nor a scale-up makes it NotReady.
    pub fn of_replicas(desired: u32, max_unavailable: u32, starting: u32) -> Self {
        let mut basis = format!("spec.replicas is {desired}");
        if max_unavailable > 0 {
            basis += &format!(", minus {max_unavailable} for maxUnavailable");
        }
        if starting > 0 {
            basis += &format!(", minus {starting} that may still be starting");
        }
        let nodes = desired.saturating_sub(max_unavailable);
        Self::new(nodes.saturating_sub(starting), basis)
    }

    pub fn majority_of(members: u32) -> Self {
        Self::new(
            members.min(members / 2 + 1),
            format!("a control plane of {members} needs a majority"),
        )
    }
}

/// An object that names a group.
pub struct Reference<'a> {
    pub kind: &'static str,
    pub name: &'a str,
    pub group: &'a str,
}

/// Something that the input lacks, and what that leaves unknown.
pub struct MissingInput {
    pub fields: &'static [StatusField],
    pub gap: Gap,
}

/// A fault in the input that may hide whole groups, so that no group can report it.
#[derive(Clone, Debug)]
pub struct InputError {
    /// The sources whose groups the fault may hide.
    pub sources: Vec<&'static str>,
    pub gap: Gap,
}

impl<'a> Group<'a> {
    pub fn new(name: impl Into<String>, source: &'static str) -> Self {
        Self {
            name: name.into(),
            aliases: Vec::new(),
            id: None,
            placement: None,
            twin: None,
            source,
            role: "",
            lifecycle: None,
            storage: Storage::ConfigMap(None),
            size: None,
            provisioner: None,
            required: Requirement::default(),
            members: Vec::new(),
            node_listing: NodeListing::default(),
            machine_listing: MachineListing::default(),
            failures: Vec::new(),
            spec: SpecProgress::default(),
            rollout: RolloutProgress::default(),
            missing_inputs: Vec::new(),
            up_to_date_hint: None,
            findings: Vec::new(),
            autoscaler_ids: Vec::new(),
            objects: Vec::new(),
            is_control_plane: false,
            is_etcd_arbiter: false,
            autoscaler: None,
            is_in_backoff: false,
            picks_zones_freely: false,
            may_stop_vms: false,
            scaling_since: None,
            outdated_machines: 0,
            updating_since: None,
            zones: &[],
            desired_by_zone: Vec::new(),
            time_limits: TimeLimits::DEFAULT,
            failure_remedy: |_| None,
            undrained_deletion: None,
            node_labels: Vec::new(),
            node_taints: None,
            max_per_zone: None,
            runs_only_etcd: false,
        }
    }

    pub fn in_namespace(namespace: &'a str, name: &'a str, source: &'static str) -> Self {
        let long_name = format!("{namespace}/{name}");
        Self {
            aliases: vec![long_name.clone().into(), name.into()],
            placement: Some(Placement {
                namespace,
                cluster: "",
                long_name,
            }),
            ..Self::new(name, source)
        }
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.long_name() == name
            || self.id() == name
            || self.name_and_aliases().any(|own| own == name)
    }

    pub fn name_and_aliases(&self) -> impl Iterator<Item = &str> {
        let aliases = self.aliases.iter().map(|alias| &**alias);
        std::iter::once(self.name.as_str()).chain(aliases)
    }

    /// Returns the name by which the group's objects refer to it.
    pub fn label(&self) -> &str {
        self.aliases.first().map_or(&self.name, |alias| alias)
    }

    /// Returns what identifies the group from one snapshot to the next, whichever other groups exist.
    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or(self.long_name())
    }

    /// Returns the name with its namespace, for a group that has one.
    pub fn long_name(&self) -> &str {
        self.placement
            .as_ref()
            .map_or(&self.name, |placement| &placement.long_name)
    }

    /// Whether the group has a stored status that should equal the one that we compute.
    pub fn has_own_status(&self) -> bool {
        matches!(
            self.storage,
            Storage::Object(_) | Storage::ConfigMap(Some(_))
        )
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.storage, Storage::Elsewhere(_))
    }

    /// Whether the input shows neither the group's size nor its machines.
    pub fn is_only_nodes(&self) -> bool {
        self.size.is_none() && !self.shows_machines()
    }

    pub fn has_update_under_way(&self) -> bool {
        self.members
            .iter()
            .any(|member| member.update.is_under_way())
    }

    pub fn grows_on_demand(&self) -> bool {
        self.provisioner.is_some()
    }

    pub fn has_reached_a_limit(&self) -> bool {
        self.resource_limits().iter().any(ResourceLimit::is_reached)
    }

    pub fn resource_limits(&self) -> &'a [ResourceLimit] {
        self.provisioner.map_or(&[], Provisioner::limits)
    }

    pub fn stored(&self) -> &Status {
        static NONE: Status = Status::EMPTY;
        match &self.storage {
            Storage::Object(object) => object.stored,
            Storage::ConfigMap(Some(map)) => &map.stored,
            Storage::ConfigMap(None) => &NONE,
            Storage::Elsewhere(status) => status,
        }
    }

    /// Records that `fields` are unknown, which makes the group skipped. Does nothing if `reason` is None.
    pub fn mark_unknown(
        &mut self,
        fields: &'static [StatusField],
        reason: impl Into<Option<String>>,
    ) {
        self.mark_gap(fields, reason.into().map(Gap::from));
    }

    /// Like `mark_unknown`, but keeps the cause of a read that failed.
    pub fn mark_gap(&mut self, fields: &'static [StatusField], gap: Option<Gap>) {
        if let Some(gap) = gap {
            self.missing_inputs.push(MissingInput { fields, gap });
        }
    }

    pub fn knows(&self, field: StatusField) -> bool {
        !self
            .missing_inputs
            .iter()
            .any(|missing| missing.fields.contains(&field))
    }

    pub fn is_skipped(&self) -> bool {
        !self.missing_inputs.is_empty()
    }

    pub fn shows_machines(&self) -> bool {
        self.machine_listing != MachineListing::Hidden
    }

    pub fn expects_nodes(&self) -> bool {
        !matches!(self.node_listing, NodeListing::NeverJoin)
    }

    pub fn counted_nodes(&self) -> Option<CountedNodes> {
        match self.node_listing {
            NodeListing::Counted(counted) => Some(counted),
            NodeListing::Listed | NodeListing::Confirmed | NodeListing::NeverJoin => None,
        }
    }

    /// Returns the members that have a Node, in this cluster or in another.
    pub fn members_with_nodes(&self) -> impl Iterator<Item = &Member<'a>> + Clone {
        self.members.iter().filter(|member| member.node.is_some())
    }

    /// Returns the Node objects that the group has in the input.
    pub fn nodes(&self) -> impl Iterator<Item = &'a Node> + Clone {
        self.members.iter().filter_map(Member::local_node)
    }

    pub fn machines(&self) -> impl Iterator<Item = MachineRow<'_>> + Clone {
        self.members.iter().filter_map(Member::as_machine_row)
    }

    pub fn node_count(&self) -> u32 {
        match self.counted_nodes() {
            Some(counted) => counted.total,
            None => count(self.members_with_nodes().count()),
        }
    }

    pub fn machine_count(&self) -> u32 {
        count(self.machines().count())
    }

    /// Returns None if the readiness of any Node is unknown.
    pub fn ready_count(&self) -> Option<u32> {
        if let Some(counted) = self.counted_nodes() {
            return counted.ready;
        }
        let mut ready = 0;
        for member in &self.members {
            match member.readiness() {
                Some(Readiness::Ready) => ready += 1,
                Some(Readiness::Unknown) => return None,
                Some(Readiness::NotReady) | None => {}
            }
        }
        Some(count(ready))
    }

    pub fn node_names(&self, is_wanted: impl Fn(&Member) -> bool) -> Vec<&str> {
        self.members_with_nodes()
            .filter(|member| is_wanted(member))
            .map(Member::name)
            .collect()
    }

    /// Sets the members of a group whose failures are those of its machines.
    pub fn set_members(&mut self, members: Vec<Member<'a>>) {
        for row in members.iter().filter_map(Member::as_machine_row) {
            self.failures.extend(row.error.as_deref().cloned());
        }
        self.members = members;
    }
}

/// Converts a length to a count that fits in a status field.
pub fn count(length: usize) -> u32 {
    saturate(length as u64)
}

pub fn saturate(number: u64) -> u32 {
    number.min(i32::MAX as u64) as u32
}
