//! Runs plans against models of what Heat, Nova and vSphere do with each step.

use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::{btree_map, btree_set};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::*;

/// Returns the only plan, or None if it is refused.
fn plan(documents: &[Value], arguments: &[String]) -> Option<Value> {
    let arguments: Vec<&str> = ["plan", "--assume-complete", "--prune"]
        .into_iter()
        .chain(arguments.iter().map(String::as_str))
        .collect();
    let run = run(&arguments, stream(documents));
    let verdict = run.json();
    assert_eq!(
        (run.code, entries(&verdict["plans"]).len()),
        if verdict["refusals"] == json!([]) {
            (0, 1)
        } else {
            (1, 0)
        }
    );
    entries(&verdict["plans"]).first().cloned()
}

fn named(plan: &Value) -> BTreeSet<u64> {
    entries(&plan["removes"])
        .iter()
        .map(|victim| victim["index"].as_u64().unwrap())
        .collect()
}

fn gone<T>(before: &BTreeMap<u64, T>, after: &BTreeMap<u64, T>) -> BTreeSet<u64> {
    before
        .keys()
        .filter(|index| !after.contains_key(index))
        .copied()
        .collect()
}

fn to_size(size: usize) -> Vec<String> {
    vec![format!("--size={size}")]
}

#[derive(Clone, Debug)]
struct Heat {
    /// Each minion's status.
    minions: BTreeMap<u64, &'static str>,
    skipped: BTreeSet<u64>,
}

impl Heat {
    const LIMITS: std::ops::RangeInclusive<usize> = 1..=7;

    fn server(index: u64) -> String {
        format!("abcdef00-0000-4000-8000-{index:012}")
    }

    fn refs_map(&self) -> BTreeMap<u64, String> {
        let reference = |index, status| match status {
            "CREATE_FAILED" => "kube-minion".into(),
            "UPDATE_FAILED" => "arn:openstack:heat::unresolved".into(),
            _ => Self::server(index),
        };
        self.minions
            .iter()
            .map(|(&index, &status)| (index, reference(index, status)))
            .collect()
    }

    fn documents(&self) -> Vec<Value> {
        let row = |stack: &str, name: &str, id: &str, status: &str| json!({"stack_name": stack, "resource_name": name, "physical_resource_id": id, "resource_status": status});
        let mut rows = Vec::new();
        for (&index, &status) in &self.minions {
            rows.push(row("s-kube_minions-x", &index.to_string(), "id", status));
            let parts = ["kube-minion", "node_config_deployment"]
                .into_iter()
                .filter(|_| status != "CREATE_FAILED");
            rows.extend(parts.map(|part| {
                row(
                    &format!("s-kube_minions-x-{index}-x"),
                    part,
                    &Self::server(index),
                    "CREATE_COMPLETE",
                )
            }));
        }
        let outputs = json!([{"output_key": "refs_map", "output_value": self.refs_map()}]);
        vec![
            json!({"uuid": "g", "name": "workers", "cluster_id": "c", "stack_id": "s", "status": "UPDATE_COMPLETE",
                "node_count": self.minions.len(), "min_node_count": Self::LIMITS.start(), "max_node_count": Self::LIMITS.end()}),
            json!({"id": "m", "parent": "s", "stack_name": "s-kube_minions-x", "outputs": outputs}),
            json!(rows),
        ]
    }

    fn carry_out(&mut self, plan: &Value) {
        for step in entries(&plan["steps"])
            .iter()
            .filter(|step| step["service"] == "container-infra")
        {
            self.resize(&step["body"]);
        }
    }

    /// Like Heat, this ignores an entry of `nodes_to_remove` that matches nothing, and keeps the lowest indices.
    fn resize(&mut self, body: &Value) {
        for entry in body["nodes_to_remove"].as_array().into_iter().flatten() {
            self.skipped.extend(
                self.refs_map()
                    .iter()
                    .find(|(index, id)| *entry == index.to_string() || entry == *id)
                    .map(|it| *it.0),
            );
        }
        let kept = (0..)
            .filter(|index| !self.skipped.contains(index))
            .take(body["node_count"].as_u64().unwrap() as usize);
        self.minions = kept
            .map(|index| {
                (
                    index,
                    self.minions
                        .get(&index)
                        .copied()
                        .unwrap_or("CREATE_COMPLETE"),
                )
            })
            .collect();
    }
}

fn heat() -> impl Strategy<Value = Heat> {
    let status = select(vec![
        "CREATE_COMPLETE",
        "UPDATE_COMPLETE",
        "CREATE_IN_PROGRESS",
        "CREATE_FAILED",
        "UPDATE_FAILED",
    ]);
    (
        prop::collection::vec(status, Heat::LIMITS),
        btree_set(0..6_u64, 0..3),
    )
        .prop_map(|(statuses, skipped)| Heat {
            minions: (0..)
                .filter(|index| !skipped.contains(index))
                .zip(statuses)
                .collect(),
            skipped,
        })
}

fn kops_documents(
    servers: &BTreeMap<u64, String>,
    has_group: bool,
    (min, max): (usize, usize),
) -> Vec<Value> {
    let server = |(index, name)| json!({"id": format!("id-{index}"), "name": "x", "status": "ACTIVE", "metadata": {"k8s": "c", "KopsInstanceGroup": "My_ig", "KopsName": name}});
    let metadata = json!({"name": "My_ig", "labels": {"kops.k8s.io/cluster": "c"}});
    vec![
        json!({"apiVersion": "kops.k8s.io/v1alpha2", "kind": "InstanceGroup", "metadata": metadata, "spec": {"minSize": min, "maxSize": max}}),
        json!({"servers": Vec::from_iter(servers.iter().map(server))}),
        json!({"server_groups": has_group.then(|| [json!({"id": "g", "name": "c-My_ig", "policy": "anti-affinity"})])}),
    ]
}

const MIN_VMS: usize = 1;
const MAX_VMS: usize = 8;

/// `vms` has the Node of each VM, by index.
fn vsphere_documents(vms: &BTreeMap<u64, Value>) -> Vec<Value> {
    let group =
        json!({"status": 1, "minSize": MIN_VMS, "maxSize": MAX_VMS, "machine": {"vcpus": 2}});
    vms.values()
        .cloned()
        .chain([json!({"groups": {"pool": group}})])
        .collect()
}

fn vms() -> impl Strategy<Value = BTreeMap<u64, Value>> {
    let numbers = Just(Vec::from_iter(1..=MAX_VMS)).prop_shuffle();
    (btree_map(1..=MAX_VMS as u64, (prop::bool::weighted(0.8), prop::bool::weighted(0.2)), 0..MAX_VMS), numbers).prop_map(|(vms, numbers)| {
        let node = |((index, (autoscaled, pinned)), number): ((u64, (bool, bool)), usize)| {
            let annotations = json!({
                "cluster.autoscaler.nodegroup/name": "pool",
                "cluster.autoscaler.nodegroup/node-index": index.to_string(),
                "cluster.autoscaler.nodegroup/autoprovision": autoscaled.to_string(),
                "cluster.autoscaler.nodegroup/managed": (!autoscaled).to_string(),
                "cluster-autoscaler.kubernetes.io/scale-down-disabled": (pinned || !autoscaled).to_string(),
            });
            (index, json!({"kind": "Node", "metadata": {"name": format!("pool-autoscaled-{number:02}"), "annotations": annotations}}))
        };
        vms.into_iter().zip(numbers).map(node).collect()
    })
}

fn may_go(node: &Value) -> bool {
    node["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/scale-down-disabled"]
        == "false"
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn magnum_resizes_without_losing_a_running_node(before in heat(), size in 0..9_usize) {
        let spares_running = before.minions.values().skip(size).all(|it| matches!(*it, "CREATE_IN_PROGRESS" | "CREATE_FAILED"));
        let planned = plan(&before.documents(), &to_size(size));
        prop_assert_eq!(planned.is_some(), Heat::LIMITS.contains(&size) && spares_running);
        if let Some(planned) = planned {
            let mut after = before.clone();
            after.carry_out(&planned);
            prop_assert_eq!((after.minions.len(), gone(&before.minions, &after.minions)), (size, named(&planned)));
            prop_assert_eq!(&plan(&after.documents(), &to_size(size)).unwrap()["steps"], &json!([]));
        }
    }

    #[test]
    fn magnum_deletes_exactly_the_named(before in heat(), picks in prop::collection::vec(any::<prop::sample::Index>(), 1..4)) {
        let picked: Vec<u64> = picks.iter().map(|pick| *pick.get(&Vec::from_iter(before.minions.keys().copied()))).collect();
        let option = |&index: &u64| match before.minions[&index] {
            "CREATE_FAILED" => format!("--delete=fake:///g/{index}"),
            _ => format!("--delete={}", Heat::server(index).to_uppercase()),
        };
        let arguments: Vec<_> = picked.iter().map(option).collect();
        let picked = BTreeSet::from_iter(picked);
        let planned = plan(&before.documents(), &arguments);
        prop_assert_eq!(planned.is_some(), picked.len() < before.minions.len());
        if let Some(planned) = planned {
            let mut after = before.clone();
            after.carry_out(&planned);
            prop_assert_eq!([gone(&before.minions, &after.minions), named(&planned)], [picked.clone(), picked.clone()]);
            prop_assert_eq!(after.minions.len(), before.minions.len() - picked.len());
            prop_assert!(plan(&after.documents(), &arguments).is_none());
        }
    }

    #[test]
    fn kops_ends_within_its_limits(indices in btree_set(1..12_u64, 0..8), mut has_group: bool, min in 0..5_usize, spare in 0..3_usize) {
        let limits = (min, min + spare);
        let before: BTreeMap<_, _> = indices.iter().map(|&index| (index, format!("my-ig-{index}-c"))).collect();
        let planned = plan(&kops_documents(&before, has_group, limits), &[]).unwrap();
        let mut after = before.clone();
        for step in entries(&planned["steps"]) {
            match step["path"].as_str() {
                Some("/os-server-groups") => prop_assert!(!std::mem::replace(&mut has_group, true)),
                Some(path) => prop_assert!(after.remove(&path.strip_prefix("/servers/id-").unwrap().parse().unwrap()).is_some()),
                None if step["index"].is_null() => {}
                None => prop_assert!(has_group && after.insert(step["index"].as_u64().unwrap(), step["name"].as_str().unwrap().into()).is_none()),
            }
        }
        let is_deleted_at_once = |step: &&Value| step["method"] == "DELETE" && step["onlyIf"].is_null();
        let left_without_kops = before.len() - entries(&planned["steps"]).iter().filter(is_deleted_at_once).count();
        let removed = gone(&before, &after);
        prop_assert_eq!(left_without_kops, (before.len() - removed.len()).max(min.min(before.len())));
        prop_assert!((1..=min as u64).all(|index| after.contains_key(&index)) && after.len() <= limits.1);
        prop_assert!(removed.is_empty() || after.len() == limits.1 && removed.first() > after.keys().last());
        prop_assert_eq!(removed, named(&planned));
        prop_assert_eq!(&plan(&kops_documents(&after, has_group, limits), &[]).unwrap()["steps"], &json!([]));
    }

    #[test]
    fn vsphere_reaches_the_size_without_collisions(before in vms(), size in MIN_VMS..MAX_VMS + 2) {
        let planned = plan(&vsphere_documents(&before), &to_size(size));
        prop_assert_eq!(planned.is_some(), size <= MAX_VMS && size >= before.values().filter(|it| !may_go(it)).count());
        let Some(planned) = planned else { return Ok(()) };
        let (mut after, mut newest) = (before.clone(), 0);
        for step in entries(&planned["steps"]) {
            let namesake = after.iter().find(|(_, node)| node["metadata"]["name"] == step["vm"]).map(|(&index, _)| index);
            if step["action"] == "clone-vm" {
                newest = step["index"].as_u64().unwrap();
                let node = json!({"kind": "Node", "metadata": {"name": step["vm"]}});
                prop_assert!(namesake.is_none() && after.insert(newest, node).is_none());
            } else if step["action"] == "destroy-vm" {
                prop_assert!(may_go(&after.remove(&namesake.unwrap()).unwrap()));
            } else if step["body"]["metadata"].is_object() {
                json_patch::merge(after.get_mut(&newest).unwrap(), &step["body"]);
            }
        }
        prop_assert_eq!((after.len(), gone(&before, &after)), (size, named(&planned)));
        for arguments in [to_size(size), vec![]] {
            prop_assert_eq!(&plan(&vsphere_documents(&after), &arguments).unwrap()["steps"], &json!([]));
        }
    }
}
