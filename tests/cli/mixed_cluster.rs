//! Generates clusters in which several systems manage Nodes side by side, and in which things go wrong.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

const AN_HOUR_AGO: &str = "2026-12-25T08:00:00Z";

/// What a Node says about the group that it belongs to.
#[derive(Clone, Copy, Debug)]
enum Owner {
    Deckhouse(&'static str),
    /// The Node has a Machine of the MachineDeployment `md`.
    ClusterApi,
    /// The Node has this label, and no object in the input claims it.
    Label(&'static str, &'static str),
    /// The Node names a group of the vSphere autoscaler, whose config is not in the input.
    Vsphere,
    Nobody,
}

const OWNERS: [Owner; 10] = [
    Owner::Deckhouse("web"),
    Owner::Deckhouse("db"),
    Owner::Deckhouse("deleted"),
    Owner::ClusterApi,
    Owner::Label("eks.amazonaws.com/nodegroup", "main"),
    // This group has the same name as the one before it, and the next has the same name as one of Deckhouse's.
    Owner::Label("karpenter.sh/nodepool", "main"),
    Owner::Label("cloud.google.com/gke-nodepool", "web"),
    Owner::Label("kops.k8s.io/instancegroup", "nodes"),
    Owner::Vsphere,
    Owner::Nobody,
];

#[derive(Clone, Debug)]
struct NodeSketch {
    owner: Owner,
    zone: &'static str,
    ready: &'static str,
    is_cordoned: bool,
}

prop_compose! {
    fn node_sketch()(
        owner in select(OWNERS.to_vec()),
        zone in select(vec!["a", "b"]),
        ready in prop_oneof![8 => Just("True"), 1 => Just("False"), 1 => Just("Unknown")],
        is_cordoned in prop::bool::weighted(0.1),
    ) -> NodeSketch {
        NodeSketch { owner, zone, ready, is_cordoned }
    }
}

/// Returns the Node, and its Machine if it has one.
fn node_objects(name: &str, sketch: &NodeSketch) -> Vec<Value> {
    let ready = json!({"type": "Ready", "status": sketch.ready, "lastTransitionTime": AN_HOUR_AGO});
    let mut node = json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "creationTimestamp": AN_HOUR_AGO, "labels": {"topology.kubernetes.io/zone": sketch.zone}},
        "spec": {"providerID": format!("test://{name}"), "unschedulable": sketch.is_cordoned},
        "status": {"conditions": [ready]},
    });
    let metadata = &mut node["metadata"];
    match sketch.owner {
        Owner::Deckhouse(group) => metadata["labels"]["node.deckhouse.io/group"] = json!(group),
        Owner::Label(key, group) => metadata["labels"][key] = json!(group),
        Owner::Vsphere => {
            metadata["annotations"] = json!({"cluster.autoscaler.nodegroup/name": "pool"});
        }
        Owner::ClusterApi => {
            let labels = json!({"cluster.x-k8s.io/cluster-name": "lab", "cluster.x-k8s.io/deployment-name": "md"});
            let machine = json!({
                "apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Machine",
                "metadata": {"name": format!("{name}-machine"), "namespace": "tenant", "labels": labels},
                "spec": {"clusterName": "lab", "providerID": node["spec"]["providerID"]},
                "status": {"phase": "Running", "nodeRef": {"name": name}},
            });
            return vec![node, machine];
        }
        Owner::Nobody => {}
    }
    vec![node]
}

/// Returns a Deckhouse NodeGroup with its MachineDeployment, and a Machine that has this failure.
fn deckhouse_group(name: &str, failure: Option<&str>) -> Vec<Value> {
    let sizes = json!({"minPerZone": 0, "maxPerZone": 9, "zones": ["a"]});
    let group = json!({
        "apiVersion": "deckhouse.io/v1", "kind": "NodeGroup", "metadata": {"name": name, "uid": name},
        "spec": {"nodeType": "CloudEphemeral", "cloudInstances": sizes},
    });
    let mut deployment = json!({
        "apiVersion": "machine.sapcloud.io/v1alpha1", "kind": "MachineDeployment",
        "metadata": {"name": name, "namespace": "d8-cloud-instance-manager", "labels": {"node-group": name}},
        "spec": {"replicas": 1},
    });
    let Some(description) = failure else {
        return vec![group, deployment];
    };
    let machine_name = format!("{name}-failed");
    let operation = json!({"description": description, "lastUpdateTime": "2026-12-25T09:04:00Z", "type": "Create", "state": "Failed"});
    deployment["status"] =
        json!({"failedMachines": [{"name": machine_name, "lastOperation": operation}]});
    let machine = json!({
        "apiVersion": "machine.sapcloud.io/v1alpha1", "kind": "Machine",
        "metadata": {"name": machine_name, "namespace": "d8-cloud-instance-manager"},
        "spec": {"nodeTemplate": {"metadata": {"labels": {"node.deckhouse.io/group": name}}}},
        "status": {"lastOperation": operation},
    });
    vec![group, deployment, machine]
}

fn machine_deployment() -> Value {
    json!({
        "apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "MachineDeployment",
        "metadata": {"name": "md", "namespace": "tenant"}, "spec": {"clusterName": "lab", "replicas": 1},
    })
}

fn stale_autoscaler_status() -> Value {
    let status = "time: 2026-12-25 08:00:00.000000000 +0000 UTC\nautoscalerStatus: Running\n\
                  clusterWide: {health: {status: Healthy}}\nnodeGroups: [{name: empty, health: {status: Healthy, maxSize: 3}}]";
    json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "cluster-autoscaler-status", "namespace": "kube-system"}, "data": {"status": status},
    })
}

/// The failures of two groups: none, one, two different ones, or the same one twice.
fn failures() -> impl Strategy<Value = [Option<&'static str>; 2]> {
    let quota = Some("Quota exceeded for cores");
    let image = Some("Image ubuntu was not found");
    select(vec![
        [None, None],
        [quota, None],
        [quota, image],
        [quota, quota],
    ])
}

prop_compose! {
    /// The objects of one cluster. The Nodes are named `node-0`, `node-1` and so on.
    pub fn mixed_cluster()(
        mut nodes in vec(node_sketch(), 1..16),
        is_zone_b_down in prop::bool::weighted(0.3),
        deckhouse_failures in prop::option::weighted(0.8, failures()),
        has_machine_deployment in prop::bool::weighted(0.8),
        is_db_unreadable in prop::bool::weighted(0.2),
        has_autoscaler in prop::bool::weighted(0.3),
    ) -> Vec<Value> {
        let mut objects = Vec::new();
        for (number, sketch) in nodes.iter_mut().enumerate() {
            if is_zone_b_down && sketch.zone == "b" {
                sketch.ready = "Unknown";
            }
            objects.extend(node_objects(&format!("node-{number}"), sketch));
        }
        if let Some([of_web, of_db]) = deckhouse_failures {
            objects.extend(deckhouse_group("web", of_web));
            let mut db = deckhouse_group("db", of_db);
            if is_db_unreadable {
                db[0]["spec"]["cloudInstances"]["minPerZone"] = json!("many");
            }
            objects.extend(db);
        }
        objects.extend(has_machine_deployment.then(machine_deployment));
        objects.extend(has_autoscaler.then(stale_autoscaler_status));
        objects
    }
}
