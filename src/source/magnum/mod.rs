//! The node groups of OpenStack Magnum's Heat driver.

mod decode;
mod documents;
mod minion;
pub mod plan;
mod stacks;

use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;

pub use decode::*;
pub use documents::{Document, Documents, NodeGroup, RefsMap, index_of};

use super::Finisher;
use super::openstack::{NodesByServer, orphan_nodes};
use crate::finding::{Code, Finding};
use crate::group::{Advice, Facet, Group, Instance, ReachedBy, Requirement, Size, Source, State};
use crate::kind::Kind;
use crate::snapshot::{Node, Presence, Snapshot};
use crate::text::shell_word;
use crate::time::Time;
use minion::{Minion, MinionFacts};
use stacks::MinionsStack;

/// How long a minion counts as deleting after somebody asked for that, whatever Heat shows.
const DELETION_MEMORY: TimeDelta = TimeDelta::minutes(10);

pub struct MagnumGroup<'a> {
    pub group: Group<'a>,
    pub spec: &'a NodeGroup,
    pub cluster_status: Option<&'a str>,
    pub refs_map: Option<&'a RefsMap>,
    /// The indices that Heat will never use again, if the input shows them.
    pub skipped_indices: Option<&'a [String]>,
    /// Empty if the input does not show it.
    pub minions_stack_id: &'a str,
    minions: HashMap<u32, MinionFacts>,
}

impl MagnumGroup<'_> {
    fn minion(&self, instance: &Instance) -> Option<&MinionFacts> {
        self.minions.get(&instance.index?)
    }
}

pub fn groups(snapshot: &Snapshot, now: Time) -> Vec<MagnumGroup<'_>> {
    let documents = &snapshot.magnum;
    let workers: Vec<_> = documents
        .node_groups
        .values()
        .filter(|group| group.role != "master")
        .collect();
    if workers.is_empty() {
        return Vec::new();
    }
    let builder = Builder::new(snapshot, now);
    let finisher = Finisher::new(snapshot, Source::Magnum);
    let groups = workers
        .iter()
        .zip(stacks::resolve(documents, &workers))
        .map(|(&spec, stack)| {
            let minions = Minion::all(documents, spec, &stack);
            let mut group = builder.build(spec, &stack, &minions);
            finisher.finish(&mut group, &spec.name);
            MagnumGroup {
                group,
                spec,
                cluster_status: documents
                    .clusters
                    .get(&spec.cluster_id)
                    .map(|cluster| cluster.status.as_str()),
                refs_map: stack.refs_map,
                minions_stack_id: stack.id,
                minions: minions
                    .iter()
                    .map(|minion| (minion.index, minion.facts()))
                    .collect(),
                skipped_indices: stack.root.and_then(|root| root.removed.as_deref()),
            }
        });
    groups.collect()
}

/// Names alone may repeat, so cluster-autoscaler adds the start of the uuid.
pub fn unique_name(group: &NodeGroup) -> String {
    format!(
        "{}-{}",
        group.name,
        group.uuid.split('-').next().unwrap_or_default()
    )
}

/// One spelling for all the ways to write an instance's id or its server's UUID.
pub fn id_key(id: &str) -> String {
    let server = id
        .strip_prefix("openstack://")
        .and_then(|path| path.rsplit('/').next());
    server.unwrap_or(id).to_ascii_lowercase()
}

/// The keys of `id_key` that stand for this minion.
fn id_keys(group: &NodeGroup, instance: &Instance) -> impl Iterator<Item = String> + use<> {
    let by_index = instance
        .index
        .map(|index| format!("fake:///{}/{index}", group.uuid));
    by_index
        .as_deref()
        .map(id_key)
        .into_iter()
        .chain(instance.server_id.map(id_key))
}

/// cluster-autoscaler stands in for an unregistered minion with a Node that the API server never saw.
pub fn is_stand_in(node: &Node) -> bool {
    let parts = node
        .provider_id
        .strip_prefix("fake:///")
        .and_then(|path| path.split_once('/'));
    node.uid.is_empty()
        && parts.is_some_and(|(group, index)| !group.is_empty() && index_of(index).is_some())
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
    fn new(snapshot: &'a Snapshot, now: Time) -> Self {
        let mut labelled: HashMap<_, Vec<_>> = HashMap::new();
        for node in snapshot
            .nodes
            .values()
            .filter(|node| !node.control_plane && !is_stand_in(node))
        {
            node.magnum_group
                .iter()
                .for_each(|group| labelled.entry(group.as_str()).or_default().push(node));
        }
        let known: HashSet<String> = snapshot.magnum.server_ids().map(|id| id_key(id)).collect();
        let mut servers = snapshot
            .nodes
            .values()
            .filter(|it| !it.control_plane)
            .filter_map(|it| it.provider_uuid("openstack"));
        let has_unplaced_node = servers.any(|server| !known.contains(&id_key(server)));
        Self {
            snapshot,
            now,
            nodes: NodesByServer::new(snapshot),
            labelled,
            has_unplaced_node,
        }
    }

    fn build(
        &self,
        spec: &'a NodeGroup,
        stack: &MinionsStack<'a>,
        minions: &[Minion<'a, '_>],
    ) -> Group<'a> {
        let mut group = Group::new(unique_name(spec), Source::Magnum);
        group.aliases = vec![&spec.name, &spec.uuid];
        group.role = &spec.role;
        group.undrained_deletion = Some(Advice {
            remedy: "Heat does not drain a node, so no pod holds this up. Read why its stack is not deleted.",
            command: Some(format!(
                "openstack stack failures list --long {}",
                shell_word(&spec.stack_id)
            ))
            .filter(|_| !spec.stack_id.is_empty()),
        });
        group.size = Some(Size {
            desired: spec.node_count.unwrap_or_default(),
            min: Some(spec.min_node_count),
            max: Some(spec.max_node_count).filter(|&max| max > 0),
            reached_by: ReachedBy::Instances,
        });
        group.required = Requirement::new(spec.min_node_count, "min_node_count");
        if !spec.is_shown() {
            let command = format!(
                "openstack coe nodegroup show CLUSTER {} -f json",
                shell_word(&spec.uuid)
            );
            group.lack(
                &[Facet::Limits],
                format!("a list does not show its limits; add the output of `{command}`"),
            );
        }
        const ALL_BUT_SIZES: &[Facet] = &[Facet::Instances, Facet::Nodes, Facet::Failures];
        if stack.minions.is_none() {
            group.lack(ALL_BUT_SIZES, self.missing_stack(spec));
        } else if let Some(minion) = minions.iter().find(|minion| minion.is_contradicted()) {
            let reason = format!(
                "the documents disagree on the server of minion {}",
                minion.index
            );
            group.lack(
                ALL_BUT_SIZES,
                format!("{reason}; use only the output of {}", stack_commands(spec)),
            );
        } else {
            self.add_minions(&mut group, spec, minions);
        }
        if spec.status.ends_with("_FAILED") && group.failures.is_empty() {
            let finding =
                Finding::warning(Code::StackFailed, format!("Magnum reports {}", spec.status));
            group
                .remarks
                .push(finding.details(Some(&spec.status_reason).filter(|it| !it.is_empty())));
        }
        group
    }

    fn add_minions(&self, group: &mut Group<'a>, spec: &'a NodeGroup, minions: &[Minion<'a, '_>]) {
        let documents = &self.snapshot.magnum;
        let mut instances: Vec<_> = minions
            .iter()
            .filter_map(|minion| minion.instance(&self.nodes))
            .collect();
        for instance in &mut instances {
            let asked = id_keys(spec, instance)
                .filter_map(|key| documents.recent_deletions.get(&key))
                .max();
            if let Some(&asked) = asked.filter(|&&asked| self.now - asked <= DELETION_MEMORY) {
                (instance.state, instance.since, instance.up_to_date) =
                    (State::Deleting, Some(asked), Some(false));
            }
        }
        group.adopt(instances);

        let joined: HashSet<&str> = group.nodes().map(|node| node.name.as_str()).collect();
        let labelled = self.labelled.get(spec.name.as_str()).into_iter().flatten();
        let orphans: Vec<&str> = labelled
            .map(|node| node.name.as_str())
            .filter(|name| !joined.contains(name))
            .collect();
        // A minion whose server is not shown may well have a Node, which would then go uncounted.
        let may_miss_a_node =
            self.has_unplaced_node || !orphans.is_empty() || !self.snapshot.api_errors.is_empty();
        if let Some(minion) = minions
            .iter()
            .find(|it| it.hides_its_server() && (may_miss_a_node || it.stack.refs_map.is_none()))
        {
            let reason = format!(
                "the input does not show the server of minion {}",
                minion.index
            );
            group.lack(
                &[Facet::Nodes],
                format!("{reason}; add the output of {}", stack_commands(spec)),
            );
            return;
        }
        group.remarks.extend(orphan_nodes(orphans, "minion"));
    }

    fn missing_stack(&self, spec: &NodeGroup) -> String {
        match self.snapshot.coverage.presence(Kind::StackResource) {
            Presence::Unknown(reason) => {
                format!(
                    "its minions are unknown: {reason}; run {}",
                    stack_commands(spec)
                )
            }
            _ => format!(
                "its minions are unknown, as the input has no Heat resources that are certainly its own; \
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
