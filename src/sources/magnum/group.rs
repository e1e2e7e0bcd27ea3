//! Builds a group from a Magnum node group and its Heat stack.

use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;

use super::decode::RESOURCE;
use super::diagnose;
use super::documents::{Cluster, Documents, NodeGroup, RecentDeletions, RefsMap, id_key, index_of};
use super::drivers::{self, Driver, LabelledNodes};
use super::failed_checks::{self, FailedCheck};
use super::minion::{Minion, MinionFacts};
use super::stacks::{self, MinionsStack};
use crate::apis::kubernetes::nodes_by_label;
use crate::apis::openstack::{NodesByServer, errors};
use crate::model::{
    Advice, Command, Effect, Group, Machine, MachineRow, MachineState, Node, NodeListing, Presence,
    Program, ReachedBy, Requirement, Size, Snapshot, SpecProgress, StatusField,
};
use crate::rules::orphan_nodes;
use crate::text::shell_word;
use crate::time::Time;

pub const NAME: &str = "magnum";
pub const GROUP_LABEL: &str = "magnum.openstack.org/nodegroup";

/// How long a minion counts as being deleted after somebody asked to delete it, whatever Heat shows.
const DELETION_MEMORY: TimeDelta = TimeDelta::minutes(10);

pub struct MagnumGroup<'a> {
    pub group: Group<'a>,
    pub spec: &'a NodeGroup,
    pub driver: Driver,
    /// Whether the group's driver leaves the size to cluster-autoscaler, and ignores `node_count`.
    pub is_autoscaled: bool,
    pub failed_checks: Vec<FailedCheck>,
    /// Whether some Ready Nodes have the group's label, but no Node runs on one of the group's minions.
    pub has_only_foreign_nodes: bool,
    pub cluster_status: Option<&'a str>,
    pub refs_map: Option<&'a RefsMap>,
    /// The indices that Heat will never use again, if the input shows them.
    pub skipped_indices: Option<&'a [String]>,
    /// Empty if the input does not show the id of the minions' stack.
    pub minions_stack_id: &'a str,
    minions: HashMap<u32, MinionFacts>,
}

impl MagnumGroup<'_> {
    pub(super) fn minion(&self, machine: MachineRow) -> Option<&MinionFacts> {
        self.minions.get(&machine.index?)
    }
}

pub fn resolve(snapshot: &Snapshot, now: Time) -> Vec<MagnumGroup<'_>> {
    let workers: Vec<&NodeGroup> = snapshot
        .all::<NodeGroup>()
        .filter(|group| group.role != "master")
        .collect();
    if workers.is_empty() {
        return Vec::new();
    }
    let documents = Documents::of(snapshot);
    let builder = Builder::new(snapshot, &documents, now);
    let labelled = LabelledNodes::new(snapshot, &workers);
    let failed_rows = failed_checks::all_rows(snapshot);
    let mut groups = Vec::new();
    for (&spec, stack) in workers.iter().zip(stacks::resolve(&documents, &workers)) {
        let minions = Minion::all(&documents, spec, &stack);
        let cluster = snapshot.get::<Cluster>(&spec.cluster_id);
        let is_heat = stack.minions.is_some() || builder.labelled.contains_key(&*spec.name);
        let driver = if is_heat {
            Driver::Heat
        } else {
            labelled.driver(spec, cluster)
        };
        let mut group = sized_group(spec);
        let mut statuses = cluster
            .map(|cluster| &cluster.status)
            .into_iter()
            .chain([&spec.status]);
        if statuses.any(|status| status.starts_with("DELETE_")) {
            group.spec = SpecProgress::BeingDeleted;
        }
        let autoscaled_limits = drivers::autoscaled_limits(driver, spec, cluster);
        let mut failed_checks = Vec::new();
        if driver == Driver::Heat {
            builder.add_stack(&mut group, spec, &stack, &minions);
            failed_checks = failed_checks::of_group(&failed_rows, &documents, spec, &stack);
            group
                .findings
                .extend(failed_checks::finding(&failed_checks));
        } else {
            labelled.add_to(&mut group, spec, snapshot);
            drivers::check_cluster(&mut group, cluster);
            if let Some(limits) = autoscaled_limits.filter(|_| driver != Driver::ClusterApi) {
                drivers::disregard_node_count(&mut group, limits);
            }
            drivers::add_failure(&mut group, spec);
            group
                .findings
                .extend(diagnose::nodes_do_not_join(&group, spec, now));
        }
        group.findings.extend(diagnose::stack_failed(&group, spec));
        let mut nodes_with_label = builder.labelled.get(&*spec.name).into_iter().flatten();
        groups.push(MagnumGroup {
            has_only_foreign_nodes: group.nodes().next().is_none()
                && nodes_with_label.any(|node| node.ready),
            failed_checks,
            group,
            spec,
            driver,
            is_autoscaled: autoscaled_limits.is_some(),
            cluster_status: cluster.map(|cluster| cluster.status.as_str()),
            refs_map: stack.refs_map,
            minions_stack_id: stack.id,
            minions: minions
                .iter()
                .map(|minion| (minion.index, minion.facts()))
                .collect(),
            skipped_indices: stack.root.and_then(|root| root.removed.as_deref()),
        });
    }
    groups
}

pub fn names_master_group(snapshot: &Snapshot, name: &str) -> bool {
    let mut masters = snapshot
        .all::<NodeGroup>()
        .filter(|group| group.role == "master");
    masters.any(|group| group.name == name || group.uuid == name || unique_name(group) == name)
}

/// Group names may repeat, so cluster-autoscaler appends the first part of the uuid. We use the same name.
fn unique_name(group: &NodeGroup) -> String {
    format!(
        "{}-{}",
        group.name,
        group.uuid.split('-').next().unwrap_or_default()
    )
}

/// Returns the ids that may refer to this minion, normalised by `id_key`.
fn id_keys(group: &NodeGroup, machine: &Machine) -> impl Iterator<Item = String> + use<> {
    let by_index = machine
        .index
        .map(|index| format!("fake:///{}/{index}", group.uuid));
    by_index
        .as_deref()
        .map(id_key)
        .into_iter()
        .chain(machine.server_id.map(id_key))
}

/// cluster-autoscaler represents an unregistered minion by a placeholder Node that does not exist in the API server.
pub fn is_placeholder_node(node: &Node) -> bool {
    let parts = node
        .provider_id
        .strip_prefix("fake:///")
        .and_then(|path| path.split_once('/'));
    node.uid.is_empty()
        && parts.is_some_and(|(group, index)| !group.is_empty() && index_of(index).is_some())
}

fn sized_group(spec: &NodeGroup) -> Group<'_> {
    let mut group = Group::new(unique_name(spec), NAME);
    group.aliases = vec![spec.name.as_str().into(), spec.uuid.as_str().into()];
    group.role = &spec.role;
    group.size = Some(Size {
        desired: Some(spec.node_count.unwrap_or_default()),
        requested: spec.node_count.unwrap_or_default(),
        is_stated: true,
        min: Some(spec.min_node_count),
        max: Some(spec.max_node_count).filter(|&max| max > 0),
        reached_by: ReachedBy::Machines,
    });
    group.required = Requirement::new(
        spec.min_node_count,
        format!("min_node_count is {}", spec.min_node_count),
    );
    if !spec.is_shown() {
        let command = format!(
            "openstack coe nodegroup show CLUSTER {} -f json",
            shell_word(&spec.uuid)
        );
        group.mark_unknown(
            &[StatusField::Limits],
            format!("`nodegroup list` does not show the group's minimum and maximum; add the output of `{command}`"),
        );
    }
    group
}

struct Builder<'a> {
    snapshot: &'a Snapshot,
    now: Time,
    nodes: NodesByServer<'a>,
    labelled: HashMap<&'a str, Vec<&'a Node>>,
    /// Whether some worker's server is in none of the documents.
    has_unplaced_node: bool,
}

impl<'a> Builder<'a> {
    fn new(snapshot: &'a Snapshot, documents: &Documents, now: Time) -> Self {
        let mut labelled = nodes_by_label(snapshot, GROUP_LABEL);
        for nodes in labelled.values_mut() {
            nodes.retain(|node| !node.is_control_plane() && !is_placeholder_node(node));
        }
        let known: HashSet<String> = documents.server_ids().into_iter().map(id_key).collect();
        let workers = snapshot
            .all::<Node>()
            .filter(|node| !node.is_control_plane());
        let has_unplaced_node = workers
            .filter_map(|node| node.provider_uuid("openstack"))
            .any(|server| !known.contains(&id_key(server)));
        Self {
            snapshot,
            now,
            nodes: NodesByServer::new(snapshot),
            labelled,
            has_unplaced_node,
        }
    }

    fn add_stack(
        &self,
        group: &mut Group<'a>,
        spec: &'a NodeGroup,
        stack: &MinionsStack<'a>,
        minions: &[Minion<'a, '_>],
    ) {
        group.node_labels.push((GROUP_LABEL.into(), &spec.name));
        group.undrained_deletion = Some(Advice {
            remedy: "Heat does not drain a node, so no pod is blocking the deletion. \
                Read why Heat has not deleted the machine's stack.",
            command: (!spec.stack_id.is_empty()).then(|| {
                Command::new(
                    Program::Openstack,
                    Effect::Reads,
                    &["stack", "failures", "list", "--long", &spec.stack_id],
                )
            }),
        });
        const ALL_BUT_SIZES: &[StatusField] = &[
            StatusField::Instances,
            StatusField::Nodes,
            StatusField::Failures,
        ];
        if stack.minions.is_none() {
            group.mark_unknown(ALL_BUT_SIZES, self.missing_stack(spec));
        } else if let Some(minion) = minions.iter().find(|minion| minion.is_contradicted()) {
            let reason = format!(
                "the input names two different servers for minion {}",
                minion.index
            );
            group.mark_unknown(
                ALL_BUT_SIZES,
                format!("{reason}; use only the output of {}", stack_commands(spec)),
            );
        } else {
            self.add_minions(group, spec, minions);
        }
    }

    fn add_minions(&self, group: &mut Group<'a>, spec: &'a NodeGroup, minions: &[Minion<'a, '_>]) {
        let deletions = self.snapshot.only::<RecentDeletions>();
        let mut members: Vec<_> = minions
            .iter()
            .filter_map(|minion| minion.member(&self.nodes))
            .collect();
        for member in &mut members {
            let Some(machine) = &mut member.machine else {
                continue;
            };
            let asked = id_keys(spec, machine)
                .filter_map(|key| deletions?.0.get(&key))
                .max();
            if let Some(&asked) = asked.filter(|&&asked| self.now - asked <= DELETION_MEMORY) {
                (machine.state, machine.since, member.up_to_date) =
                    (MachineState::Deleting, Some(asked), Some(false));
            }
        }
        if spec.node_count == Some(0) && members.is_empty() {
            group.node_listing = NodeListing::Confirmed;
        }
        group.set_members(members);

        let joined: HashSet<&str> = group.nodes().map(|node| node.name.as_str()).collect();
        let labelled = self.labelled.get(spec.name.as_str()).into_iter().flatten();
        let orphans: Vec<&str> = labelled
            .map(|node| node.name.as_str())
            .filter(|name| !joined.contains(name))
            .collect();
        // If the input does not show a minion's server, we cannot match the minion to its Node, and would not count
        // that Node.
        let may_miss_a_node =
            self.has_unplaced_node || !orphans.is_empty() || errors::has_any(self.snapshot);
        if let Some(minion) = minions.iter().find(|minion| {
            minion.hides_its_server() && (may_miss_a_node || minion.stack.refs_map.is_none())
        }) {
            let reason = format!(
                "the input does not show the server of minion {}",
                minion.index
            );
            group.mark_unknown(
                &[StatusField::Nodes],
                format!("{reason}; add the output of {}", stack_commands(spec)),
            );
            return;
        }
        group.findings.extend(orphan_nodes(&orphans, "minion"));
    }

    fn missing_stack(&self, spec: &NodeGroup) -> String {
        match self.snapshot.coverage.presence(&RESOURCE) {
            Presence::Unknown(reason) => {
                format!(
                    "the group's minions are unknown: {reason}; run {}",
                    stack_commands(spec)
                )
            }
            _ => format!(
                "the group's minions are unknown, because the input has no Heat resources that clearly belong to it; \
                 add the output of {}",
                stack_commands(spec)
            ),
        }
    }
}

fn stack_commands(spec: &NodeGroup) -> String {
    let stack = shell_word(if spec.stack_id.is_empty() {
        "STACK"
    } else {
        &spec.stack_id
    });
    format!(
        "`openstack stack resource list -n 2 {stack} -f json` and `openstack stack show {stack} -f json`"
    )
}
