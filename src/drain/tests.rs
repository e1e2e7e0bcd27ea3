use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::apis::kubernetes::{BUDGET, NODE, POD, VOLUME, VOLUME_CLAIM};
use crate::input::{Catalog, Loader};
use crate::model::fixtures::{NOW, size};
use crate::model::{Autoscaler, Group, Node, Size, Taint};
use crate::status::report;

fn merged(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

/// A Ready node with 4 CPUs.
fn node(name: &str, patch: Value) -> Value {
    let node = json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
        "status": {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]},
    });
    merged(node, patch)
}

/// A Ready replica of the app `web`.
fn pod(name: &str, node: &str, cpu: &str, patch: Value) -> Value {
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": name, "namespace": "shop", "labels": {"app": "web"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "web"}]},
        "spec": {"nodeName": node, "containers": [{"resources": {"requests": {"cpu": cpu}}}]},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
    });
    merged(pod, patch)
}

/// `counts` is the healthy, the desired and the expected pods.
fn budget(name: &str, (healthy, desired, expected): (i64, i64, i64)) -> Value {
    json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
        "metadata": {"name": name, "namespace": "shop"},
        "spec": {"selector": {"matchLabels": {"app": "web"}}},
        "status": {"disruptionsAllowed": (healthy - desired).max(0), "currentHealthy": healthy, "desiredHealthy": desired, "expectedPods": expected},
    })
}

fn spec(spec: Value) -> Value {
    json!({"spec": spec})
}

fn metadata(metadata: Value) -> Value {
    json!({"metadata": metadata})
}

/// Judges a drain of the nodes whose names start with `a`. All the Nodes are in one group, which `adjust` may change.
/// Returns the verdict, with the codes of the blockers and of the cautions.
fn outcome_with(objects: &[Value], adjust: impl Fn(&mut Group)) -> String {
    let mut catalog = Catalog::default();
    for kind in [&POD, &BUDGET, &VOLUME, &VOLUME_CLAIM] {
        catalog.entry_mut(kind);
    }
    catalog.entry_mut(&NODE).interests.keeps_node_room = true;
    let mut loader = Loader::new(&catalog);
    loader
        .read("", json!(objects).to_string().as_bytes())
        .unwrap();
    let mut snapshot = loader.finish().unwrap();
    snapshot.coverage.assume_complete = true;
    let mut group = Group::new("pool", "test");
    group.members = snapshot
        .all::<Node>()
        .map(|node| Member::of_node(node, None))
        .collect();
    adjust(&mut group);
    let reports = [report(group, NOW)];
    let members = reports[0].group.members.iter();
    let drained: Vec<Subject> = members
        .filter(|member| member.name().starts_with('a'))
        .map(|member| (0, member))
        .collect();
    let judgement = Judge::new(Hosts::of(&snapshot, &reports, NOW)).judge(&[], &drained);
    let mut words = vec![judgement.verdict().to_string()];
    words.extend(
        judgement
            .blockers
            .iter()
            .chain(&judgement.cautions)
            .map(|remark| remark.code.to_string()),
    );
    words.dedup();
    words.join(" ")
}

/// The cluster has the nodes `a` and `b`, unless the objects replace them.
fn outcome(objects: &[Value]) -> String {
    outcome_with(
        &[&[node("a", json!({})), node("b", json!({}))], objects].concat(),
        |_| {},
    )
}

#[test]
fn a_budget_blocks_for_a_while_or_for_ever() {
    let web = |name| pod(name, "a", "1", json!({}));
    let unready = pod(
        "1",
        "a",
        "1",
        json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}}),
    );
    let bare = |name| pod(name, "a", "1", metadata(json!({"ownerReferences": null})));
    let spread = |name| {
        pod(
            name,
            "a",
            "1",
            spec(json!({"topologySpreadConstraints": [{}]})),
        )
    };
    let manifest = merged(budget("one", (0, 0, 0)), json!({"status": null}));
    for (objects, expected) in [
        (vec![web("1"), budget("one", (3, 2, 3))], "yes"),
        (vec![web("1"), budget("one", (2, 2, 3))], "no BudgetUsedUp"),
        (
            vec![web("1"), budget("one", (3, 3, 3))],
            "no BudgetNeverAllows",
        ),
        (
            vec![web("1"), budget("one", (1, 2, 2))],
            "no BudgetNeverAllows",
        ),
        (
            vec![web("1"), budget("one", (3, 1, 3)), budget("two", (3, 1, 3))],
            "no BudgetNeverAllows",
        ),
        (vec![unready.clone(), budget("one", (2, 2, 3))], "yes"),
        (vec![unready, budget("one", (1, 2, 3))], "no BudgetUsedUp"),
        (
            vec![web("1"), web("2"), budget("one", (3, 2, 3))],
            "yes SlowDrain",
        ),
        (vec![web("1"), web("2"), budget("one", (3, 1, 3))], "yes"),
        (
            vec![bare("1"), bare("2"), budget("one", (3, 2, 3))],
            "yes NoController BudgetNotRefilled",
        ),
        (
            vec![spread("1"), budget("one", (3, 2, 3))],
            "yes NotEvaluated",
        ),
        (
            vec![spread("1"), spread("2"), budget("one", (3, 2, 3))],
            "unknown SlowDrain NotEvaluated",
        ),
        (vec![web("1"), manifest.clone()], "unknown"),
        (
            vec![
                web("1"),
                merged(manifest, spec(json!({"maxUnavailable": 0}))),
            ],
            "no BudgetNeverAllows",
        ),
    ] {
        assert_eq!(outcome(&objects), expected, "{}", json!(objects));
    }
}

#[test]
fn what_a_drain_ignores_and_what_it_loses() {
    let owner = |kind: &str| metadata(json!({"ownerReferences": [{"kind": kind, "name": "x"}]}));
    let held = |time: &str| metadata(json!({"deletionTimestamp": time, "finalizers": ["x"]}));
    let deleted = |time: &str| metadata(json!({"deletionTimestamp": time}));
    for (patch, expected) in [
        (owner("DaemonSet"), "yes"),
        (
            metadata(
                json!({"ownerReferences": null, "annotations": {"kubernetes.io/config.mirror": "1"}}),
            ),
            "yes",
        ),
        (json!({"status": {"phase": "Succeeded"}}), "yes"),
        (deleted("2027-01-15T08:00:20Z"), "yes"),
        (deleted("2027-01-15T07:00:00Z"), "yes StillTerminating"),
        (
            merged(
                held("2027-01-15T07:00:00Z"),
                json!({"status": {"phase": "Failed"}}),
            ),
            "no PodStuckTerminating",
        ),
        (held("2027-01-15T07:59:00Z"), "yes StillTerminating"),
        (owner("Job"), "no NowhereToGo JobInterrupted"),
        (held("2027-01-15T07:00:00Z"), "no PodStuckTerminating"),
        (owner("ConfigMap"), "yes NoController"),
        (
            spec(json!({"volumes": [{"emptyDir": {}}]})),
            "no NowhereToGo LocalData",
        ),
    ] {
        assert_eq!(
            outcome(&[pod("1", "a", "5", patch.clone())]),
            expected,
            "{patch}"
        );
    }
}

#[test]
fn a_drain_of_a_node_whose_kubelet_is_gone_would_not_finish() {
    let down = |reason: &str| {
        node(
            "a",
            json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown", "reason": reason}]}}),
        )
    };
    let web = pod("1", "a", "1", json!({}));
    assert_eq!(
        outcome(&[down("NodeStatusUnknown"), web.clone()]),
        "no NodeUnreachable"
    );
    assert_eq!(outcome(&[down("NodeStatusUnknown")]), "yes");
    assert_eq!(outcome(&[down("KubeletNotReady"), web]), "yes");
}

#[test]
fn an_annotation_blocks_only_where_the_groups_autoscaler_honours_it() {
    use Autoscaler::{ClusterAutoscaler, Karpenter};
    for (key, value, autoscaler, expected) in [
        (
            "karpenter.sh/do-not-disrupt",
            "true",
            Some(Karpenter),
            "no OptedOut",
        ),
        (
            "karpenter.sh/do-not-disrupt",
            "2h",
            Some(Karpenter),
            "no OptedOut",
        ),
        ("karpenter.sh/do-not-disrupt", "30m", Some(Karpenter), "yes"),
        (
            "karpenter.sh/do-not-disrupt",
            "false",
            Some(Karpenter),
            "yes",
        ),
        (
            "karpenter.sh/do-not-disrupt",
            "true",
            Some(ClusterAutoscaler),
            "yes OptOutIgnored",
        ),
        (
            "cluster-autoscaler.kubernetes.io/safe-to-evict",
            "false",
            Some(ClusterAutoscaler),
            "no OptedOut",
        ),
        (
            "cluster-autoscaler.kubernetes.io/safe-to-evict",
            "true",
            Some(ClusterAutoscaler),
            "yes",
        ),
        (
            "cluster-autoscaler.kubernetes.io/safe-to-evict",
            "false",
            None,
            "yes OptOutIgnored",
        ),
    ] {
        let an_hour_old = json!({"metadata": {"annotations": {key: value}}, "status": {"startTime": "2027-01-15T07:00:00Z"}});
        let objects = [
            node("a", json!({})),
            node("b", json!({})),
            pod("1", "a", "1", an_hour_old),
        ];
        assert_eq!(
            outcome_with(&objects, |group| group.autoscaler = autoscaler),
            expected,
            "{key}={value} {autoscaler:?}"
        );
    }
}

#[test]
fn a_control_plane_keeps_its_majority() {
    for (nodes, is_arbiter, expected) in [
        ("a b c", false, "yes"),
        ("a b- c", false, "no QuorumLost"),
        ("a- b c", false, "yes"),
        ("a b", false, "no QuorumLost"),
        ("a", false, "no QuorumLost"),
        ("a1 a2 b", false, "no QuorumLost"),
        ("a1 a2 b c d", false, "yes"),
        ("a1 a2 b- c d", false, "no QuorumLost"),
        ("a", true, "no QuorumLost"),
    ] {
        let down = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
        let of_name = |name: &str| {
            node(
                name,
                if name.ends_with('-') {
                    down.clone()
                } else {
                    json!({})
                },
            )
        };
        let objects: Vec<Value> = nodes.split(' ').map(of_name).collect();
        let adjust = |group: &mut Group| {
            (group.is_control_plane, group.is_etcd_arbiter) = (!is_arbiter, is_arbiter)
        };
        assert_eq!(outcome_with(&objects, adjust), expected, "{nodes}");
    }
}

#[test]
fn a_member_whose_etcd_is_down_on_a_ready_node_is_lost() {
    let etcd = |status: &str| {
        let patch = json!({
            "metadata": {"ownerReferences": [{"kind": "Node", "name": "b"}]},
            "status": {"conditions": [{"type": "Ready", "status": status}]},
        });
        pod("etcd-b", "b", "0", patch)
    };
    for (extra, expected) in [
        (etcd("True"), "yes"),
        (etcd("False"), "no QuorumLost"),
        (
            node("b", spec(json!({"unschedulable": true}))),
            "yes ControlPlaneCordoned",
        ),
    ] {
        let objects = [
            node("a", json!({})),
            node("b", json!({})),
            node("c", json!({})),
            extra,
        ];
        assert_eq!(
            outcome_with(&objects, |group| group.is_control_plane = true),
            expected
        );
    }
}

#[test]
fn etcd_on_nodes_of_its_own_does_not_stand_in_for_the_api_server() {
    let with_role = |name, role| {
        node(
            name,
            metadata(json!({"labels": {format!("node-role.kubernetes.io/{role}"): "true"}})),
        )
    };
    let etcd = |first| {
        vec![
            with_role(first, "etcd"),
            with_role("e2", "etcd"),
            with_role("e3", "etcd"),
        ]
    };
    for (servers, voter, expected) in [
        ("a", "e1", "no QuorumLost"),
        ("a b", "e1", "yes"),
        ("b", "a", "yes"),
    ] {
        let mut objects = etcd(voter);
        objects.extend(
            servers
                .split(' ')
                .map(|name| with_role(name, "control-plane")),
        );
        assert_eq!(outcome_with(&objects, |_| {}), expected, "{servers}");
    }
}

#[test]
fn a_group_grows_only_as_far_as_its_spec_allows() {
    let in_zone = |name, zone: &str| {
        node(
            name,
            metadata(json!({"labels": {"topology.kubernetes.io/zone": zone}})),
        )
    };
    let bound = spec(json!({"nodeSelector": {"topology.kubernetes.io/zone": "one"}}));
    let two_full_nodes = [
        in_zone("a1", "one"),
        in_zone("a2", "one"),
        pod("1", "a1", "3", bound.clone()),
        pod("2", "a2", "3", bound),
    ];
    let reserved: &[Taint] = Box::leak(Box::new([Taint {
        key: "gpu".into(),
        ..Taint::default()
    }]));
    for (max, max_per_zone, taints, expected) in [
        (4, None, None, "yes WaitsForNewNode"),
        (3, None, None, "no NotEnoughRoom"),
        (4, Some(2), None, "no NowhereToGo"),
        (4, None, Some(reserved), "no NowhereToGo"),
    ] {
        let adjust = |group: &mut Group| {
            group.size = Some(Size {
                max: Some(max),
                ..size(2)
            });
            group.autoscaler = Some(Autoscaler::ClusterAutoscaler);
            (group.max_per_zone, group.node_taints) = (max_per_zone, taints);
        };
        assert_eq!(
            outcome_with(&two_full_nodes, adjust),
            expected,
            "{max} {max_per_zone:?}"
        );
    }
}

#[test]
fn a_node_that_is_joining_has_room_for_one_node_of_pods() {
    let joining = json!({"metadata": {"creationTimestamp": "2027-01-15T07:59:00Z"}, "status": {"conditions": []}});
    let mut objects = vec![node("b", joining), pod("1", "a", "3", json!({}))];
    assert_eq!(outcome(&objects), "yes WaitsForNewNode");
    objects.extend([node("a2", json!({})), pod("2", "a2", "3", json!({}))]);
    assert_eq!(outcome(&objects), "no NotEnoughRoom");
}

#[test]
fn a_pod_moves_only_to_a_node_that_suits_it() {
    const STUCK: &str = "no NowhereToGo";
    let labels = |labels: Value| metadata(json!({"labels": labels}));
    let affinity = |terms: Value| {
        spec(
            json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}}),
        )
    };
    let term = |key: &str, operator: &str, value: &str| json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]});
    let taint =
        |effect: &str| spec(json!({"taints": [{"key": "team", "value": "db", "effect": effect}]}));
    let tolerating = |toleration: Value| spec(json!({"tolerations": [toleration]}));
    let gpu = spec(json!({"containers": [{"resources": {"requests": {"example.com/gpu": "1"}}}]}));
    let any = || json!({});
    for (of_pod, of_other_node, expected) in [
        (spec(json!({"nodeSelector": {"disk": "ssd"}})), any(), STUCK),
        (
            spec(json!({"nodeSelector": {"disk": "ssd"}})),
            labels(json!({"disk": "ssd"})),
            "yes",
        ),
        (
            affinity(json!([
                term("disk", "In", "ssd"),
                term("disk", "NotIn", "hdd")
            ])),
            any(),
            "yes",
        ),
        (
            affinity(json!([term("cores", "Gt", "8")])),
            labels(json!({"cores": "16"})),
            "yes",
        ),
        (
            affinity(json!([term("cores", "Lt", "8")])),
            labels(json!({"cores": "16"})),
            STUCK,
        ),
        (
            affinity(
                json!([{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["a"]}]}]),
            ),
            any(),
            STUCK,
        ),
        (any(), taint("NoSchedule"), STUCK),
        (any(), taint("PreferNoSchedule"), "yes"),
        (
            tolerating(json!({"key": "team", "value": "db"})),
            taint("NoExecute"),
            "yes",
        ),
        (
            tolerating(json!({"key": "team", "value": "web"})),
            taint("NoSchedule"),
            STUCK,
        ),
        (
            tolerating(json!({"key": "team", "operator": "Exists", "effect": "NoExecute"})),
            taint("NoSchedule"),
            STUCK,
        ),
        (any(), spec(json!({"unschedulable": true})), STUCK),
        (any(), json!({"status": {"conditions": []}}), STUCK),
        (
            tolerating(json!({"operator": "Exists"})),
            json!({"status": {"allocatable": {"cpu": "500m"}}}),
            "yes ComesBack",
        ),
        (
            tolerating(json!({"operator": "Exists"})),
            json!({"status": {"conditions": []}}),
            "yes LandsOnUnfitNode",
        ),
        (gpu.clone(), any(), STUCK),
        (
            gpu,
            json!({"status": {"allocatable": {"example.com/gpu": "1"}}}),
            "yes",
        ),
        (
            spec(json!({"topologySpreadConstraints": [{"whenUnsatisfiable": "DoNotSchedule"}]})),
            any(),
            "yes NotEvaluated",
        ),
        (
            spec(json!({"topologySpreadConstraints": [{"whenUnsatisfiable": "ScheduleAnyway"}]})),
            any(),
            "yes",
        ),
    ] {
        let objects = [node("b", of_other_node), pod("1", "a", "1", of_pod)];
        assert_eq!(outcome(&objects), expected, "{}", json!(objects));
    }
}

#[test]
fn room_counts_agents_and_what_a_pod_may_preempt() {
    let priority = |priority: i32| spec(json!({"priority": priority}));
    let agent = metadata(json!({"ownerReferences": [{"kind": "DaemonSet", "name": "cni"}]}));
    for (of_moving, of_present, expected) in [
        (json!({}), agent, "no NowhereToGo"),
        (json!({}), json!({"status": {"phase": "Failed"}}), "yes"),
        (
            json!({}),
            metadata(json!({"deletionTimestamp": "2027-01-15T08:00:00Z"})),
            "yes",
        ),
        (
            json!({}),
            metadata(json!({"deletionTimestamp": "2027-01-15T07:00:00Z"})),
            "no NowhereToGo",
        ),
        (priority(10), priority(10), "no NowhereToGo"),
        (priority(10), priority(9), "yes Preempts"),
        (
            spec(json!({"priority": 10, "preemptionPolicy": "Never"})),
            priority(9),
            "no NowhereToGo",
        ),
    ] {
        let objects = [
            pod("1", "a", "2", of_moving),
            pod("2", "b", "2001m", of_present),
        ];
        assert_eq!(outcome(&objects), expected, "{}", json!(objects));
    }
    let beside_a_preemptor = [
        pod("1", "a", "1", priority(10)),
        pod("2", "a", "1", json!({})),
        pod("3", "b", "4", json!({})),
    ];
    assert_eq!(outcome(&beside_a_preemptor), "yes Preempts RoomIsTight");
    let full = node("b", json!({"status": {"allocatable": {"pods": "1"}}}));
    assert_eq!(
        outcome(&[
            full,
            pod("1", "a", "0", json!({})),
            pod("2", "b", "0", json!({}))
        ]),
        "no NowhereToGo"
    );
}

#[test]
fn a_group_that_can_grow_saves_a_pod_unless_its_volume_is_on_the_node() {
    let zone = |zone: &str| metadata(json!({"labels": {"topology.kubernetes.io/zone": zone}}));
    let bound_to = |key: &str, value: &str| {
        spec(
            json!({"nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}]}}}),
        )
    };
    let in_zone = |zone| bound_to("topology.kubernetes.io/zone", zone);
    for (volume, max, is_in_backoff, expected) in [
        (in_zone("one"), 2, false, "no NowhereToGo"),
        (in_zone("two"), 2, false, "yes"),
        (in_zone("one"), 3, false, "yes WaitsForNewNode"),
        (in_zone("one"), 3, true, "no NowhereToGo"),
        (zone("one"), 2, false, "no NowhereToGo"),
        (zone("one__two"), 2, false, "yes"),
        (
            bound_to("kubernetes.io/hostname", "a"),
            3,
            false,
            "no NowhereToGo",
        ),
        (
            metadata(json!({"name": "another"})),
            2,
            false,
            "yes NotEvaluated",
        ),
    ] {
        let objects = [
            node("a", zone("one")),
            node("b", zone("two")),
            pod(
                "1",
                "a",
                "1",
                spec(json!({"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]})),
            ),
            json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data", "namespace": "shop"}, "spec": {"volumeName": "disk"}}),
            merged(
                json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}}),
                volume.clone(),
            ),
        ];
        let adjust = |group: &mut Group| {
            group.size = Some(Size {
                max: Some(max),
                ..size(2)
            });
            (group.autoscaler, group.is_in_backoff) =
                (Some(Autoscaler::ClusterAutoscaler), is_in_backoff);
        };
        assert_eq!(outcome_with(&objects, adjust), expected, "{volume} {max}");
    }
}

/// Judges the move of pods of these sizes to nodes of these sizes.
fn crowd(pods: &[u32], nodes: &[u32]) -> String {
    let mut objects = vec![node("a", json!({}))];
    for (number, cpus) in nodes.iter().enumerate() {
        objects.push(node(
            &format!("b{number}"),
            json!({"status": {"allocatable": {"cpu": cpus}}}),
        ));
    }
    for (number, cpus) in pods.iter().enumerate() {
        objects.push(pod(&number.to_string(), "a", &cpus.to_string(), json!({})));
    }
    outcome_with(&objects, |_| {})
}

#[test]
fn pods_that_fit_alone_may_not_fit_together() {
    assert_eq!(crowd(&[2, 2], &[4]), "yes");
    assert_eq!(crowd(&[3, 2], &[4, 2]), "yes RoomIsTight");
    assert_eq!(crowd(&[3, 2], &[4, 3]), "yes");
    assert_eq!(crowd(&[3, 2], &[4]), "no NotEnoughRoom");
    assert_eq!(crowd(&[2, 2, 2], &[3, 3]), "no NotEnoughRoom");
    assert_eq!(crowd(&[3, 3, 2, 2, 2, 2], &[7, 7]), "yes RoomIsTight");
}

fn has_a_packing(pods: &[u32], free: &[u32]) -> bool {
    let Some((first, rest)) = pods.split_first() else {
        return true;
    };
    (0..free.len())
        .filter(|&node| free[node] >= *first)
        .any(|node| {
            let mut left = free.to_vec();
            left[node] -= first;
            has_a_packing(rest, &left)
        })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(25), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_and_a_plain_yes_agree_with_a_search_of_every_packing(
        pods in prop::collection::vec(1..6u32, 1..7),
        nodes in prop::collection::vec(1..9u32, 1..5),
    ) {
        let outcome = crowd(&pods, &nodes);
        prop_assert!(outcome == "yes RoomIsTight" || (outcome == "yes") == has_a_packing(&pods, &nodes), "{outcome}");
    }
}
