//! The groups of Magnum's two Cluster API drivers. A tenant cannot see their Machines, only their Nodes.

use std::collections::HashMap;

use super::documents::{Cluster, NodeGroup};
use super::minion::has_version;
use crate::apis::kubernetes::{NODE, nodes_by_label};
use crate::apis::openstack::is_uuid;
use crate::failure::{Failure, Operation};
use crate::model::{
    Group, Machine, MachineListing, MachineState, Member, Node, NodeListing, ReachedBy,
    Requirement, Size, Snapshot, StatusField,
};

/// The Node label that magnum-cluster-api sets. Its value is the group's name, unchanged.
pub const CLUSTER_API_LABEL: &str = "node.cluster.x-k8s.io/nodegroup";
/// The Node label that magnum-capi-helm sets. Its value is the group's name as `helm_name` converts it.
pub const HELM_LABEL: &str = "capi.stackhpc.com/node-group";

/// Cluster API puts this annotation on a Node. Its value is the Magnum cluster's `stack_id`.
pub const CLUSTER_ANNOTATION: &str = "cluster.x-k8s.io/cluster-name";

/// The annotation that names the MachineSet of a Node's Machine.
pub const OWNER_ANNOTATION: &str = "cluster.x-k8s.io/owner-name";

const DEFAULT_WORKERS: &str = "default-worker";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Driver {
    Heat,
    ClusterApi,
    Helm,
    /// Either `ClusterApi` or `Helm`. Neither the cluster nor any Node shows which.
    EitherClusterApi,
}

pub struct LabelledNodes<'a> {
    of_cluster_api: HashMap<&'a str, Vec<&'a Node>>,
    of_helm: HashMap<&'a str, Vec<&'a Node>>,
    /// How many groups have each name, after `helm_name` has converted the names.
    namesakes: HashMap<String, usize>,
}

impl<'a> LabelledNodes<'a> {
    pub fn new(snapshot: &'a Snapshot, groups: &[&NodeGroup]) -> Self {
        let mut namesakes = HashMap::new();
        for group in groups {
            *namesakes.entry(helm_name(&group.name)).or_default() += 1;
        }
        Self {
            of_cluster_api: nodes_by_label(snapshot, CLUSTER_API_LABEL),
            of_helm: nodes_by_label(snapshot, HELM_LABEL),
            namesakes,
        }
    }

    /// Determines a group's driver. The Cluster API drivers store the name of their Cluster object in the Magnum
    /// cluster's `stack_id`, and give a group no `stack_id`.
    pub fn driver(&self, spec: &NodeGroup, cluster: Option<&Cluster>) -> Driver {
        let cluster_stack = cluster.map_or("", |cluster| &cluster.stack_id);
        if !spec.is_shown() || is_uuid(&spec.stack_id) || is_uuid(cluster_stack) {
            return Driver::Heat;
        }
        if self.of_helm.contains_key(&*helm_name(&spec.name)) {
            return Driver::Helm;
        }
        if self.of_cluster_api.contains_key(&*spec.name) {
            return Driver::ClusterApi;
        }
        let name = if cluster_stack.is_empty() {
            &spec.stack_id
        } else {
            cluster_stack
        };
        match name.rsplit_once('-') {
            Some(("kube", random)) if random.len() == 5 => Driver::ClusterApi,
            Some((_, random)) if random.len() == 12 => Driver::Helm,
            None if name.is_empty() => Driver::EitherClusterApi,
            // The value may be the name of a Heat stack. In that case, having no labelled Nodes does not show that the
            // group is empty.
            _ => Driver::Heat,
        }
    }

    /// Adds the group's Nodes as members. Each Node gets a machine too, so that `plan --delete` can name it.
    pub fn add_to(&self, group: &mut Group<'a>, spec: &'a NodeGroup, snapshot: &Snapshot) {
        let helm_name = helm_name(&spec.name);
        let nodes = self
            .of_helm
            .get(&*helm_name)
            .or(self.of_cluster_api.get(&*spec.name));
        let workers = nodes
            .into_iter()
            .flatten()
            .filter(|node| !node.is_control_plane());
        group.set_members(workers.map(|node| member_of(node, spec)).collect());
        group.machine_listing = MachineListing::Hidden;
        group.up_to_date_hint =
            Some("the group has no kube_tag label to compare with its kubelets' versions".into());
        if spec.node_count == Some(0) {
            group.node_listing = NodeListing::Confirmed;
        }
        group.node_labels = vec![(CLUSTER_API_LABEL.into(), &spec.name)];
        let helm_value = group.nodes().find_map(|node| node.labels.get(HELM_LABEL));
        group
            .node_labels
            .extend(helm_value.map(|value| (HELM_LABEL.into(), value)));
        if let Some(size) = &mut group.size {
            size.reached_by = ReachedBy::Nodes;
        }
        let sign = spec
            .node_count
            .filter(|&count| count > 0)
            .map(|count| format!("the group has node_count: {count}"));
        group.mark_gap(
            &[StatusField::Nodes],
            snapshot.coverage.missing_reason(&NODE, sign.as_deref()),
        );
        if let Some(broken) = snapshot.broken().find(|broken| *broken.kind == NODE) {
            group.mark_unknown(&[StatusField::Nodes], broken.message.clone());
        }
        if nodes.is_some() && self.namesakes.get(&helm_name) > Some(&1) {
            let reason = format!(
                "several groups use the value {helm_name:?} in their Nodes' label; \
                 pass only one Magnum cluster at a time"
            );
            group.mark_unknown(&[StatusField::Nodes], reason);
        }
    }
}

/// Returns the minimum and the maximum that a Cluster API driver gives to cluster-autoscaler. Returns None if the
/// driver sizes the group by `node_count` instead.
pub fn autoscaled_limits(
    driver: Driver,
    spec: &NodeGroup,
    cluster: Option<&Cluster>,
) -> Option<(u32, Option<u32>)> {
    let of_cluster = cluster.map(|cluster| cluster.autoscaling);
    let labels = of_cluster
        .filter(|labels| labels.is_enabled)
        .unwrap_or(spec.autoscaling);
    if driver == Driver::Heat || !labels.is_enabled {
        return None;
    }
    let (mut min, mut max) = (
        spec.min_node_count,
        Some(spec.max_node_count).filter(|&max| max > 0),
    );
    if driver != Driver::Helm {
        return Some((min, max));
    }
    let node_count = spec.node_count.unwrap_or_default();
    // The group that is created with the cluster cannot be given limits, so magnum-capi-helm reads them from labels.
    if spec.name == DEFAULT_WORKERS {
        min = labels
            .min_node_count
            .unwrap_or(if min == 1 { node_count } else { min });
        max = labels.max_node_count.or(max);
    }
    let max = max.unwrap_or(node_count);
    (min != max).then_some((min, Some(max)))
}

/// magnum-capi-helm never writes the autoscaler's target back to `node_count`.
pub fn disregard_node_count(group: &mut Group, (min, max): (u32, Option<u32>)) {
    let requested = group.node_count().max(min);
    if let Some(size) = &mut group.size {
        *size = Size {
            desired: None,
            requested,
            is_stated: false,
            min: Some(min),
            max,
            ..*size
        };
    }
    group.required = Requirement::new(min, format!("min_node_count is {min}"));
}

/// Checks that the Nodes belong to this cluster. Every cluster has a group `default-worker`, so with the wrong kubectl
/// context, another cluster's Nodes would count as this group's.
pub fn check_cluster(group: &mut Group, cluster: Option<&Cluster>) {
    let Some(own) = cluster
        .map(|cluster| &cluster.stack_id)
        .filter(|name| !name.is_empty())
    else {
        return;
    };
    let other = group
        .nodes()
        .filter_map(|node| node.annotations.non_empty(CLUSTER_ANNOTATION))
        .find(|name| name != own);
    let reason = other.map(|other| {
        format!("the Nodes belong to the cluster {other}, not {own}; check the kubectl context")
    });
    group.mark_unknown(&[StatusField::Nodes], reason);
}

/// Records a failure from the group's status in Magnum, which is all that the input shows about the machines.
pub fn add_failure(group: &mut Group, spec: &NodeGroup) {
    if spec.status.ends_with("_FAILED") && !spec.status_reason.is_empty() {
        let operation = if spec.status.starts_with("DELETE") {
            Operation::Delete
        } else {
            Operation::Create
        };
        group.failures.push(Failure::new(
            &spec.name,
            operation,
            &spec.status_reason,
            spec.updated,
        ));
    }
}

fn member_of<'a>(node: &'a Node, spec: &NodeGroup) -> Member<'a> {
    let wanted = &spec.labels.kube_tag;
    let is_comparable = !wanted.is_empty() && !node.kubelet_version.is_empty();
    let machine = Machine {
        id: node.provider_id.as_str().into(),
        name: node.name.as_str().into(),
        server_id: node.provider_uuid("openstack"),
        state: MachineState::Running,
        ..Machine::default()
    };
    Member::of_machine(
        machine,
        Some(node),
        is_comparable.then(|| has_version(node, wanted)),
    )
}

/// Converts a name to lower case, and replaces each run of characters other than letters and digits by one hyphen.
fn helm_name(name: &str) -> String {
    let lower = name.to_lowercase();
    let words = lower.split(|character: char| !character.is_ascii_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}
