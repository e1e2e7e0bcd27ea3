//! A node group as every source describes it to the shared rules.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use chrono::TimeDelta;
use serde::Serialize;
use serde_json::Value;

use super::finding::Finding;
use super::gap::Gap;
use super::node::Node;
use super::status::{Handshake, Status, StatusField, StatusMap};
use crate::failure::Failure;
use crate::time::Time;

pub struct Group<'a> {
    pub name: String,
    /// Other names that `-g` takes. The first is the one by which its objects refer to it.
    pub aliases: Vec<Cow<'a, str>>,
    /// For a group that lives in a namespace, where its name alone may not be unique.
    pub placement: Option<Placement<'a>>,
    pub source: &'static str,
    /// The node type or the role, in the source's own words.
    pub role: &'a str,
    /// Where the group as a whole is between creation and deletion, if its source keeps that.
    pub lifecycle: Option<&'static str>,
    pub storage: Storage<'a>,
    /// None for a group whose machines nothing creates or removes.
    pub size: Option<Size>,
    pub required: Requirement,
    pub members: Vec<Member<'a>>,
    /// For a group whose controller counts its Nodes and does not say which is which. It has no members then.
    pub counted_nodes: Option<CountedNodes>,
    pub instances: Vec<Machine<'a>>,
    /// False for a group that is seen only through its Nodes. Its machines and their failures are left out.
    pub shows_machines: bool,
    /// Oldest first, once the group is built.
    pub failures: Vec<Failure>,
    /// Its controller has stopped and dropped its list of failures, so the stored Error stands.
    pub is_frozen: bool,
    /// Its controller wants no machines and has none, so it is no surprise that it has no Nodes.
    pub is_known_empty: bool,
    /// Its controller is replacing machines, whether or not they have Nodes.
    pub is_rolling_out: bool,
    /// Its controller has yet to act on its spec, so whatever is called up to date may not be.
    pub has_unobserved_spec: bool,
    /// Its controller counts machines that it has yet to replace, whatever their Nodes say.
    pub has_outdated_machines: bool,
    pub is_being_deleted: bool,
    /// False if its spec asks for nodes, or does not say, so that having none is no choice.
    pub may_be_empty: bool,
    /// Any of these keeps the group's status from being written.
    pub missing_inputs: Vec<MissingInput>,
    /// What to tell the user if a member's `up_to_date` is unknown.
    pub up_to_date_hint: Option<String>,

    // Only `explain` reads the rest.
    /// What only the source can notice.
    pub findings: Vec<Finding>,
    /// What cluster-autoscaler calls the group or its parts, where that is none of its names.
    pub autoscaler_ids: Vec<String>,
    /// The zones that the group should fill, where it names them.
    pub zones: &'a [String],
    /// How many machines it should have in each zone, where it says. None is whatever shows no zone.
    pub desired_by_zone: Vec<(Option<&'a str>, u32)>,
    /// False for machines that never join the cluster, such as bastions.
    pub expects_nodes: bool,
    /// Whether failures are listed apart from the machines, and so may outlive them.
    pub failures_outlive_machines: bool,
    /// For a provider that deletes a machine without draining its Node: what to do if that hangs.
    pub undrained_deletion: Option<Advice>,
    pub drain_timeout: TimeDelta,
    /// The labels that all its Nodes get, by which a Pod may select it.
    pub node_labels: Vec<(Cow<'a, str>, &'a str)>,
    /// Whether a Node that is no instance's has no machine at all.
    pub lists_all_instances: bool,
    /// The position in `instances` of each Node's, by the Node's name. Filled in when it is first needed.
    instance_by_node: OnceCell<HashMap<String, usize>>,
}

/// Where a group's status is kept.
pub enum Storage<'a> {
    /// In the `status` of the group's own object.
    Object(StatusObject<'a>),
    /// In a ConfigMap of ours, which may not exist yet.
    ConfigMap(Option<&'a StatusMap>),
    /// With the system that owns the group. These are its counts, which are shown where we have none.
    Elsewhere(Box<Status>),
}

pub struct Placement<'a> {
    pub namespace: &'a str,
    /// The workload cluster that its Nodes are in. Empty if the input does not tell.
    pub cluster: &'a str,
    /// With the namespace. No other group has it.
    pub long_name: String,
}

#[derive(Clone, Copy, Debug)]
pub struct CountedNodes {
    pub total: u32,
    pub ready: Option<u32>,
    /// Those that are too new to be Ready, or are being removed.
    pub in_transition: u32,
}

/// A cluster-scoped object that has the group's name.
pub struct StatusObject<'a> {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub uid: &'a str,
    pub stored: &'a Status,
    /// What its status should say about the spec that we have seen.
    pub handshake: Handshake,
    /// When another program last wrote the fields that we write, and its name.
    pub last_other_write: Option<(Time, &'static str)>,
}

pub struct Advice {
    pub remedy: &'static str,
    pub command: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Size {
    /// None if nothing that we read states it.
    pub desired: Option<u32>,
    /// What its controller is asked for, before that is raised to the minimum.
    pub requested: u32,
    pub min: Option<u32>,
    pub max: Option<u32>,
    pub reached_by: ReachedBy,
    /// Whether the provider states these outright, so that they hold even while its machines are unknown.
    pub is_stated: bool,
}

/// What has to match `desired` before a group stops scaling.
#[derive(Clone, Copy, PartialEq)]
pub enum ReachedBy {
    /// Machines tell little about their progress, so their Nodes are counted.
    Nodes,
    /// The instances have states of their own.
    Machines,
}

/// How many usable nodes make the group Ready, and where that number comes from.
#[derive(Default)]
pub struct Requirement {
    pub nodes: u32,
    pub basis: String,
}

impl Requirement {
    pub fn new(nodes: u32, basis: impl Into<String>) -> Self {
        Self {
            nodes,
            basis: basis.into(),
        }
    }
}

/// A Node of the group.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub node: &'a Node,
    pub up_to_date: Option<bool>,
    pub update: Update,
}

/// Where a node is in an update that its controller makes in place.
#[derive(Clone, Copy, Default)]
pub struct Update {
    pub is_under_way: bool,
    /// Its turn has come, so it may be cordoned or restarting.
    pub is_active: bool,
    pub is_draining: bool,
    /// A person asked for its drain, which is over. Nothing will uncordon it.
    pub is_drained_by_person: bool,
    pub awaits_disruption: bool,
    /// In the controller's own words.
    pub stage: Option<&'static str>,
}

impl<'a> Member<'a> {
    pub fn new(node: &'a Node, up_to_date: Option<bool>) -> Self {
        Self {
            node,
            up_to_date,
            update: Update::default(),
        }
    }
}

/// A machine of the group: a Machine object, a minion, a server or a VM.
#[derive(Clone, Default)]
pub struct Machine<'a> {
    pub id: Cow<'a, str>,
    /// What its failures are filed under.
    pub name: Cow<'a, str>,
    pub server_id: Option<&'a str>,
    pub index: Option<u32>,
    pub state: MachineState,
    /// When it began to be created or deleted.
    pub since: Option<Time>,
    pub error: Option<Box<Failure>>,
    pub node: Option<&'a Node>,
    pub up_to_date: Option<bool>,
    pub zone: Option<&'a str>,
    /// What `explain -o json` shows of it beside the fields that all instances have.
    pub details: Vec<(&'static str, Value)>,
    /// What it, or an object beside it, says about why it waits.
    pub reasons: Vec<&'a Reason>,
    /// The kind and name of each object whose Events are about it.
    pub objects: Vec<(&'a str, &'a str)>,
    /// That of those objects, where several namespaces may have objects of one name.
    pub namespace: Option<&'a str>,
    pub deletion_stage: Option<DeletionStage>,
    /// What shows its provider's own words.
    pub command: Option<String>,
}

#[derive(Debug)]
pub struct Reason {
    pub text: String,
    /// False for an ordinary wait.
    pub is_failure: bool,
    pub since: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum DeletionStage {
    Hook,
    Drain,
    Volumes,
    Provider,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, strum::Display)]
pub enum MachineState {
    #[default]
    Creating,
    Running,
    Stopped,
    Deleting,
}

/// Something that the input lacks, and what that leaves unknown.
pub struct MissingInput {
    pub fields: &'static [StatusField],
    pub gap: Gap,
}

/// A fault in the input that may hide whole groups, so that no group can report it.
#[derive(Clone, Debug)]
pub struct InputError {
    /// Whose groups it may hide.
    pub sources: Vec<&'static str>,
    pub gap: Gap,
}

impl<'a> Group<'a> {
    pub fn new(name: impl Into<String>, source: &'static str) -> Self {
        Self {
            name: name.into(),
            aliases: Vec::new(),
            placement: None,
            source,
            role: "",
            lifecycle: None,
            storage: Storage::ConfigMap(None),
            size: None,
            required: Requirement::default(),
            members: Vec::new(),
            counted_nodes: None,
            instances: Vec::new(),
            shows_machines: true,
            failures: Vec::new(),
            is_frozen: false,
            is_known_empty: false,
            is_rolling_out: false,
            has_unobserved_spec: false,
            has_outdated_machines: false,
            is_being_deleted: false,
            may_be_empty: true,
            missing_inputs: Vec::new(),
            up_to_date_hint: None,
            findings: Vec::new(),
            autoscaler_ids: Vec::new(),
            zones: &[],
            desired_by_zone: Vec::new(),
            expects_nodes: true,
            failures_outlive_machines: false,
            undrained_deletion: None,
            // Deckhouse's default, which serves as a fair measure for the other sources too.
            drain_timeout: TimeDelta::minutes(10),
            node_labels: Vec::new(),
            lists_all_instances: false,
            instance_by_node: OnceCell::new(),
        }
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name == name
            || self.long_name() == name
            || self.aliases.iter().any(|alias| alias == name)
    }

    /// The name by which its objects refer to it.
    pub fn label(&self) -> &str {
        self.aliases.first().map_or(&self.name, |alias| alias)
    }

    /// The name that does not depend on which other groups there are.
    pub fn long_name(&self) -> &str {
        self.placement
            .as_ref()
            .map_or(&self.name, |placement| &placement.long_name)
    }

    /// Whether it has a stored status that should equal the one that we compute.
    pub fn has_own_status(&self) -> bool {
        matches!(
            self.storage,
            Storage::Object(_) | Storage::ConfigMap(Some(_))
        )
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.storage, Storage::Elsewhere(_))
    }

    /// Whether nothing shows its size or its machines.
    pub fn is_only_nodes(&self) -> bool {
        self.size.is_none() && !self.shows_machines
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

    /// Does nothing if there is no reason.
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

    pub fn nodes(&self) -> impl Iterator<Item = &'a Node> + Clone {
        self.members.iter().map(|member| member.node)
    }

    pub fn node_count(&self) -> u32 {
        self.counted_nodes
            .map_or(count(self.members.len()), |counted| counted.total)
    }

    /// None if that is unknown for any node.
    pub fn ready_count(&self) -> Option<u32> {
        if let Some(counted) = self.counted_nodes {
            return counted.ready;
        }
        let is_known = self.nodes().all(Node::is_readiness_known);
        is_known.then(|| count(self.nodes().filter(|node| node.ready).count()))
    }

    pub fn node_names(&self, wanted: impl Fn(&Member) -> bool) -> Vec<&'a str> {
        self.members
            .iter()
            .filter(|member| wanted(member))
            .map(|member| member.node.name.as_str())
            .collect()
    }

    pub fn instance_of(&self, node: &Node) -> Option<&Machine<'a>> {
        let positions = self.instance_by_node.get_or_init(|| {
            self.instances
                .iter()
                .enumerate()
                .filter_map(|(position, instance)| Some((instance.node?.name.clone(), position)))
                .collect()
        });
        self.instances.get(*positions.get(&node.name)?)
    }

    pub fn is_deleting(&self, node: &Node) -> bool {
        self.instance_of(node)
            .is_some_and(|instance| instance.state == MachineState::Deleting)
    }

    /// For a source whose Nodes and failures are those of its instances.
    pub fn set_instances(&mut self, instances: Vec<Machine<'a>>) {
        for instance in &instances {
            if let Some(node) = instance.node {
                self.members.push(Member::new(node, instance.up_to_date));
            }
            self.failures.extend(instance.error.as_deref().cloned());
        }
        self.instances = instances;
    }
}

/// A length as a status field holds it.
pub fn count(length: usize) -> u32 {
    saturate(length as u64)
}

pub fn saturate(number: u64) -> u32 {
    number.min(i32::MAX as u64) as u32
}
