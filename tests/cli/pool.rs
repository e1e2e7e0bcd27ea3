//! One simulated node group, on any of several platforms, with a clock. It renders the objects that the platform's
//! controllers would have written.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Platform {
    DeckhouseCloud,
    DeckhouseStatic,
    ClusterApi,
    /// The group is known by a label and by cluster-autoscaler's status.
    Autoscaler,
    /// The group is known only by a label.
    Label,
}

pub const PLATFORMS: [Platform; 5] = [
    Platform::DeckhouseCloud,
    Platform::DeckhouseStatic,
    Platform::ClusterApi,
    Platform::Autoscaler,
    Platform::Label,
];

pub struct Host {
    pub name: String,
    pub created: DateTime<Utc>,
    pub deleting_since: Option<DateTime<Utc>>,
    pub is_outdated: bool,
    /// Null until the Node has registered.
    pub node: Value,
}

pub struct Pool {
    pub platform: Platform,
    pub now: DateTime<Utc>,
    /// The group's first size is also its minimum.
    pub minimum: usize,
    pub desired: usize,
    pub hosts: Vec<Host>,
    /// When the group's size or its configuration was last changed.
    pub work_since: DateTime<Utc>,
    /// Pods, budgets and Events.
    pub others: Vec<Value>,
    /// The status that the hook has stored in a Deckhouse NodeGroup.
    stored: Value,
    created_hosts: usize,
}

pub fn condition(name: &str, status: &str, since: DateTime<Utc>) -> Value {
    json!({"type": name, "status": status, "lastTransitionTime": since})
}

impl Host {
    /// Replaces the Node's condition of the same type.
    pub fn set_condition(&mut self, condition: Value) {
        let conditions = self.node["status"]["conditions"].as_array_mut().unwrap();
        conditions.retain(|other| other["type"] != condition["type"]);
        conditions.push(condition);
    }

    pub fn add_taint(&mut self, mut taint: Value) {
        taint["effect"] = json!("NoSchedule");
        self.node["spec"]["taints"]
            .as_array_mut()
            .unwrap()
            .push(taint);
    }

    pub fn cordon(&mut self, since: DateTime<Utc>) {
        self.node["spec"]["unschedulable"] = json!(true);
        self.add_taint(json!({"key": "node.kubernetes.io/unschedulable", "timeAdded": since}));
    }

    pub fn make_schedulable(&mut self) {
        self.node["spec"]["unschedulable"] = json!(false);
        self.node["spec"]["taints"] = json!([]);
    }

    fn is_ready(&self) -> bool {
        let conditions = self.node["status"]["conditions"].as_array();
        conditions
            .into_iter()
            .flatten()
            .any(|own| own["type"] == "Ready" && own["status"] == "True")
    }
}

impl Pool {
    /// Returns a group that has been at rest for a month.
    pub fn new(platform: Platform, size: usize) -> Self {
        let start = NOW.parse::<DateTime<Utc>>().unwrap() - TimeDelta::days(30);
        let mut pool = Self {
            platform,
            now: start,
            minimum: size,
            desired: size,
            hosts: Vec::new(),
            work_since: start,
            others: Vec::new(),
            stored: json!({}),
            created_hosts: 0,
        };
        for position in 0..size {
            pool.add_host();
            pool.register_node(position, "True");
        }
        pool.explain();
        pool.now += TimeDelta::days(30);
        pool
    }

    pub fn add_host(&mut self) {
        self.created_hosts += 1;
        self.hosts.push(Host {
            name: format!("host-{}", self.created_hosts),
            created: self.now,
            deleting_since: None,
            is_outdated: false,
            node: Value::Null,
        });
    }

    /// The Node has conditions that healthy nodes have on EKS and GKE, and one of an agent that no rule knows.
    pub fn register_node(&mut self, position: usize, ready: &str) {
        let (label, now) = (self.label(), self.now);
        let host = &mut self.hosts[position];
        let statuses = [
            ("Ready", ready),
            ("NetworkingReady", ready),
            ("SysctlChanged", "True"),
            ("DiskPressure", "False"),
            ("Quince", "True"),
        ];
        host.node = json!({
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": host.name, "creationTimestamp": now, "labels": {label: "pool"}},
            "spec": {"providerID": format!("test://{}", host.name), "taints": []},
            "status": {"conditions": statuses.map(|(name, status)| condition(name, status, now))},
        });
    }

    pub fn label(&self) -> &'static str {
        if self.is_deckhouse() {
            "node.deckhouse.io/group"
        } else {
            "eks.amazonaws.com/nodegroup"
        }
    }

    pub fn is_deckhouse(&self) -> bool {
        matches!(
            self.platform,
            Platform::DeckhouseCloud | Platform::DeckhouseStatic
        )
    }

    pub fn pending_pod(&self, selector: Value) -> Value {
        let mut refusal = condition("PodScheduled", "False", self.now);
        refusal["message"] = json!("0/3 nodes are available: 3 Insufficient cpu.");
        json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "waiting", "namespace": "shop"},
            "spec": {"nodeSelector": selector}, "status": {"phase": "Pending", "conditions": [refusal]},
        })
    }

    pub fn warning_event(
        &self,
        host: &Host,
        reason: &str,
        since: DateTime<Utc>,
        count: u32,
    ) -> Value {
        json!({
            "apiVersion": "v1", "kind": "Event", "metadata": {"name": format!("{}.{reason}", host.name)},
            "type": "Warning", "reason": reason, "message": "as the agent puts it", "involvedObject": {"kind": "Node", "name": host.name},
            "firstTimestamp": since, "lastTimestamp": self.now, "count": count,
        })
    }

    /// Runs the hook, which stores a Deckhouse group's status, and then returns the output of `explain -o json`.
    pub fn explain(&mut self) -> Value {
        if self.is_deckhouse() {
            let patch = self.run(&["--all"])["patches"][0]["mergePatch"]["status"].take();
            json_patch::merge(&mut self.stored, &patch);
        }
        self.run(&["explain", "-o", "json"])
    }

    fn run(&self, arguments: &[&str]) -> Value {
        let mut command = command(arguments);
        command.args(["--assume-complete", "--now", &self.now.to_rfc3339()]);
        feed(&mut command, self.objects().as_bytes()).json()
    }

    pub fn objects(&self) -> String {
        let mut objects = match self.platform {
            Platform::DeckhouseCloud | Platform::DeckhouseStatic => self.deckhouse_objects(),
            Platform::ClusterApi => self.cluster_api_objects(),
            Platform::Autoscaler => vec![self.autoscaler_status()],
            Platform::Label => Vec::new(),
        };
        for host in self.hosts.iter().filter(|host| !host.node.is_null()) {
            let mut node = host.node.clone();
            node["metadata"]["annotations"]["node.deckhouse.io/configuration-checksum"] =
                json!(if host.is_outdated { "old" } else { "new" });
            objects.push(node);
        }
        objects.extend(self.others.iter().cloned());
        json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
    }

    fn machine(&self, api_version: &str, namespace: &str, host: &Host) -> Value {
        json!({
            "apiVersion": api_version, "kind": "Machine",
            "metadata": {"name": host.name, "namespace": namespace, "creationTimestamp": host.created, "deletionTimestamp": host.deleting_since},
            "spec": {"providerID": format!("test://{}", host.name)},
        })
    }

    fn deckhouse_objects(&self) -> Vec<Value> {
        const API: &str = "machine.sapcloud.io/v1alpha1";
        const NAMESPACE: &str = "d8-cloud-instance-manager";
        let mut spec = json!({"nodeType": "Static"});
        let mut objects = vec![json!({
            "apiVersion": "v1", "kind": "Secret", "stringData": {"pool": "new"},
            "metadata": {"name": "configuration-checksums", "namespace": NAMESPACE, "managedFields": [{"time": self.work_since}]},
        })];
        if self.platform == Platform::DeckhouseCloud {
            spec = json!({"nodeType": "CloudEphemeral", "cloudInstances": {"minPerZone": self.minimum, "maxPerZone": 20, "zones": ["a"]}});
            objects.push(json!({
                "apiVersion": API, "kind": "MachineDeployment", "spec": {"replicas": self.desired},
                "metadata": {"name": "pool", "namespace": NAMESPACE, "labels": {"node-group": "pool"}},
            }));
            for host in &self.hosts {
                let mut machine = self.machine(API, NAMESPACE, host);
                machine["spec"]["nodeTemplate"] =
                    json!({"metadata": {"labels": {self.label(): "pool"}}});
                objects.push(machine);
            }
        }
        objects.push(json!({"apiVersion": "deckhouse.io/v1", "kind": "NodeGroup", "metadata": {"name": "pool"}, "spec": spec, "status": self.stored}));
        objects
    }

    fn cluster_api_objects(&self) -> Vec<Value> {
        const API: &str = "cluster.x-k8s.io/v1beta2";
        let status = |holds: bool| if holds { "True" } else { "False" };
        let conditions = [
            ("RollingOut", self.hosts.iter().any(|host| host.is_outdated)),
            ("ScalingUp", self.hosts.len() < self.desired),
            ("ScalingDown", self.hosts.len() > self.desired),
            ("MachinesReady", self.hosts.iter().all(Host::is_ready)),
        ];
        let mut objects = vec![json!({
            "apiVersion": API, "kind": "MachineDeployment", "metadata": {"name": "pool", "namespace": "tenant"},
            "spec": {"clusterName": "lab", "replicas": self.desired},
            "status": {"conditions": conditions.map(|(name, holds)| condition(name, status(holds), self.work_since))},
        })];
        for host in &self.hosts {
            let mut machine = self.machine(API, "tenant", host);
            machine["metadata"]["labels"] = json!({"cluster.x-k8s.io/deployment-name": "pool"});
            machine["status"] = json!({
                "nodeRef": {"name": host.node["metadata"]["name"]},
                "conditions": [condition("UpToDate", status(!host.is_outdated), host.created)],
            });
            objects.push(machine);
        }
        objects
    }

    fn autoscaler_status(&self) -> Value {
        let nodes = self
            .hosts
            .iter()
            .filter(|host| !host.node.is_null())
            .count();
        let ready = self.hosts.iter().filter(|host| host.is_ready()).count();
        let health = json!({
            "status": "Healthy", "nodeCounts": {"registered": {"total": nodes, "ready": ready}, "unregistered": self.hosts.len() - nodes},
            "cloudProviderTarget": self.desired, "minSize": self.minimum, "maxSize": 20,
        });
        // The autoscaler reports only its own scale-ups, and not the machines that the cloud replaces.
        let is_scaling_up = nodes < self.desired && self.desired > self.minimum;
        let scale_up = json!({"status": if is_scaling_up { "InProgress" } else { "NoActivity" }, "lastTransitionTime": self.work_since});
        let status = json!({
            "time": self.now.format("%F %T +0000 UTC").to_string(), "autoscalerStatus": "Running",
            "clusterWide": {"health": health}, "nodeGroups": [{"name": "pool", "health": health, "scaleUp": scale_up}],
        });
        json!({
            "apiVersion": "v1", "kind": "ConfigMap", "data": {"status": status.to_string()},
            "metadata": {"name": "cluster-autoscaler-status", "namespace": "kube-system"},
        })
    }
}

/// Returns the errors and warnings of an explanation: those of the cluster, and those of every group.
pub fn alarms(explanation: &Value) -> Vec<&Value> {
    let holders = entries(&explanation["groups"]).iter().chain([explanation]);
    let findings = holders.flat_map(|holder| entries(&holder["findings"]));
    findings
        .filter(|finding| finding["severity"] != "info")
        .collect()
}
