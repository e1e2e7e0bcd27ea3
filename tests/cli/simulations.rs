//! No false alarm: a group that scales, rolls out and replaces machines as it should raises no new warning.

use chrono::{DateTime, TimeDelta, Utc};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

struct Cluster {
    now: DateTime<Utc>,
    pause: TimeDelta,
    group: Value,
    replicas: usize,
    machines: Vec<Value>,
    nodes: Vec<Value>,
}

impl Cluster {
    fn time(&self) -> Value {
        json!(self.now.to_rfc3339())
    }

    /// Lets time pass, looks, and stores the status as the hook would.
    fn step(&mut self) {
        self.now += self.pause;
        let deployment = json!({"metadata": {"name": "a", "labels": {"node-group": "g"}}, "spec": {"replicas": self.replicas}});
        let snapshot = json!({
            "collectedAt": self.time(), "ngs": [self.group], "nodes": self.nodes, "mds": [deployment], "instances": self.machines,
            "capi_mds": [], "capi_instances": [],
        });
        let run = |arguments| feed(&mut command(arguments), snapshot.to_string().as_bytes()).json();
        for finding in entries(&run(&["explain", "-o", "json"])["groups"][0]["findings"]) {
            assert!(finding["severity"] == "info", "{finding}\n{snapshot}");
        }
        json_patch::merge(
            &mut self.group,
            &run(&["--all"])["patches"][0]["mergePatch"],
        );
    }

    fn set_ready(&mut self, position: usize, status: &str) {
        self.nodes[position]["status"] = json!({"conditions": [{"type": "Ready", "status": status, "lastTransitionTime": self.time()}]});
    }

    fn mark(&mut self, position: usize, marks: &[(&str, &str)]) {
        let annotations = marks
            .iter()
            .map(|(key, value)| (format!("update.node.deckhouse.io/{key}"), json!(value)));
        self.nodes[position]["metadata"]["annotations"] = Value::Object(annotations.collect());
    }

    fn create(&mut self) {
        let metadata = json!({"name": format!("m{}", self.now.timestamp()), "creationTimestamp": self.time(), "labels": {"node.deckhouse.io/group": "g"}});
        let spec = json!({"nodeTemplate": {"metadata": metadata}, "providerID": metadata["name"]});
        self.machines
            .push(json!({"metadata": metadata, "spec": spec}));
        self.step();
        let mut node = json!({"metadata": metadata, "spec": spec});
        node["metadata"]["creationTimestamp"] = self.time();
        node["spec"]["taints"] = json!([{"key": "node.deckhouse.io/uninitialized"}]);
        self.nodes.push(node);
        let last = self.nodes.len() - 1;
        self.set_ready(last, "False");
        self.step();
        self.set_ready(last, "True");
        self.nodes[last]["spec"]["taints"] = json!([]);
        self.step();
    }

    fn remove_oldest(&mut self) {
        self.machines[0]["metadata"]["deletionTimestamp"] = self.time();
        self.nodes[0]["spec"]["unschedulable"] = json!(true);
        self.step();
        self.set_ready(0, "Unknown");
        self.step();
        self.machines.remove(0);
        self.nodes.remove(0);
        self.step();
    }

    fn roll_out(&mut self) {
        for position in 0..self.nodes.len() {
            self.mark(position, &[("waiting-for-approval", "")]);
        }
        for position in 0..self.nodes.len() {
            self.mark(position, &[("approved", ""), ("disruption-required", "")]);
            self.step();
            self.mark(
                position,
                &[
                    ("approved", ""),
                    ("disruption-required", ""),
                    ("draining", "bashible"),
                ],
            );
            self.nodes[position]["spec"]["unschedulable"] = json!(true);
            self.step();
            self.mark(
                position,
                &[
                    ("approved", ""),
                    ("disruption-approved", ""),
                    ("drained", "bashible"),
                ],
            );
            self.set_ready(position, "Unknown");
            self.step();
            self.set_ready(position, "True");
            self.mark(position, &[]);
            self.nodes[position]["spec"]["unschedulable"] = json!(false);
            self.step();
        }
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn ordinary_work_raises_no_warning(seconds in 20..280_i64, changes in prop::collection::vec(0..4, 3..5)) {
        let spec = json!({"nodeType": "CloudEphemeral", "cloudInstances": {"maxPerZone": 9, "zones": ["a"]}});
        let group = json!({"metadata": {"name": "g"}, "spec": spec});
        let mut cluster = Cluster { now: NOW.parse().unwrap(), pause: TimeDelta::seconds(seconds), group, replicas: 3, machines: vec![], nodes: vec![] };
        for change in changes {
            while cluster.machines.len() < cluster.replicas {
                cluster.create();
            }
            match change {
                0 => cluster.replicas += 2,
                1 if cluster.replicas > 1 => {
                    cluster.nodes[0]["spec"]["taints"] = json!([{"key": "ToBeDeletedByClusterAutoscaler", "value": cluster.now.timestamp().to_string()}]);
                    cluster.step();
                    cluster.replicas -= 1;
                    cluster.remove_oldest();
                }
                2 => cluster.roll_out(),
                _ => cluster.remove_oldest(),
            }
        }
    }
}
