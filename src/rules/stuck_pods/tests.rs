use super::*;
use crate::model::StallStage::{Starting, Stopping, Unready};
use crate::model::fixtures::{self, NOW, minutes_ago, summary};
use crate::rules::fixtures::{add_event, add_pod, event, pod};

const WARNING: &str = "warning PodsStuck";
const NOTE: &str = "info PodsStuck";
const CREATING: &str = "ContainerCreating";

/// Each word of `pods` describes one Pod. For example, `sai0` is in namespace `s`, belongs to workload `a`, has image
/// `i`, and is on node `n0`. A Pod with a `+` at its end is Ready. The image also stands for the workload's revision.
fn cluster(pods: &str, stage: StallStage, reason: &str, message: &str, minutes: i64) -> Snapshot {
    let mut snapshot = Snapshot::default();
    for (number, word) in pods.split(' ').enumerate() {
        let is_stuck = !word.ends_with('+');
        let stall = Stall {
            stage,
            since: minutes_ago(minutes),
            workload: word[1..2].into(),
            reason: reason.into(),
            message: message.replace("IMAGE", &word[2..3]),
        };
        let pod = Pod {
            namespace: word[..1].into(),
            name: number.to_string(),
            labels: [("pod-template-hash", &word[1..3])].into_iter().collect(),
            is_unready: is_stuck,
            stall: is_stuck.then(|| Box::new(stall)),
            ..pod()
        };
        add_pod(&mut snapshot, &format!("n{}", &word[3..4]), pod);
    }
    snapshot
}

/// The group has the nodes `n0`, `n1` and `n2`, which is down. Other nodes belong to other groups.
fn outcome(snapshot: &Snapshot) -> String {
    let nodes = fixtures::nodes(&["ready", "ready", "down"]);
    let ready = ReadyReplicas::in_cluster(snapshot);
    summary(check(snapshot, &ready, &fixtures::group(&nodes), NOW))
}

#[test]
fn unrelated_workloads_that_do_not_start_point_to_the_nodes() {
    for (pods, reason, message, minutes, expected) in [
        ("sai0 sbi1 tci0", CREATING, "", 11, WARNING),
        ("sai0 sbi1 tci0", CREATING, "", 9, ""),
        ("sai0 sbi1 tci0", CREATING, "", 2000, NOTE),
        ("sai0 sbi1 sci0", CREATING, "", 11, NOTE),
        ("sai0 tbi1 tbi0", CREATING, "", 11, ""),
        ("sai0 sbi1 tci2", CREATING, "", 11, ""),
        ("sai0 sbj1 sck0", "ErrImagePull", "IMAGE: 403", 11, WARNING),
        ("sai0 sbi1 sci0", "ErrImagePull", "IMAGE: 403", 11, NOTE),
        ("sai0 sbj1 tck0", "ErrImagePull", "IMAGE: not found", 11, ""),
        ("sai0 sbi1 tci0", "CreateContainerConfigError", "", 11, ""),
        ("sai0 sai0 sai0 sbi0 sbi0", CREATING, "", 2000, WARNING),
        ("sai0 sai0 sai0 sbi0 sbi1", CREATING, "", 11, ""),
        ("sai0 sai0 sai0 sai0 sai0", CREATING, "", 11, ""),
    ] {
        let found = outcome(&cluster(pods, Starting, reason, message, minutes));
        assert_eq!(found, expected, "{pods} {reason} {minutes}");
    }
}

#[test]
fn replicas_that_are_ready_only_elsewhere_point_to_the_nodes() {
    for (situation, pods, expected) in [
        (
            "one node breaks three workloads",
            "sai0 sbi0 tci0 sai1+ sbi1+ tci1+",
            WARNING,
        ),
        (
            "one of them also works on that node",
            "sai0 sbi0 tci0 sai1+ sbi1+ tci1+ tci0+",
            "",
        ),
        (
            "they are on different nodes",
            "sai0 sbi0 tci1 sai1+ sbi1+ tci0+",
            "",
        ),
        (
            "they are one application",
            "sai0 sbi0 sci0 sai1+ sbi1+ sci1+ tdi0+",
            "",
        ),
        (
            "as many others work on that node",
            "sai0 sbi0 tci0 sai1+ sbi1+ tci1+ sdi0+ sei0+ sfi0+",
            "",
        ),
        (
            "nothing works on that node",
            "sai0 sbi0 sci0 sai1+ sbi1+ sci1+",
            WARNING,
        ),
        ("they work nowhere", "sai0 tbi0 uci0 vdi0 wei0", ""),
        (
            "the group breaks one workload",
            "sai0 sai1 sai1 sai7+",
            WARNING,
        ),
        (
            "it also works in the group",
            "sai0 sai1 sai1 sai7+ sai0+",
            "",
        ),
        ("only its old revision works", "saj0 saj1 saj1 sai7+", ""),
    ] {
        assert_eq!(
            outcome(&cluster(pods, Unready, "", "", 11)),
            expected,
            "{situation}"
        );
    }
    let snapshot = cluster("sai0 sai1 sai1 sai7+", Starting, CREATING, "", 11);
    assert_eq!(outcome(&snapshot), WARNING);
}

#[test]
fn two_workloads_that_one_node_cannot_stop_are_enough() {
    for (pods, minutes, expected) in [
        ("sai0 sbi0", 11, WARNING),
        ("sai0 sbi0", 9, ""),
        ("sai0 sai0", 11, ""),
        ("sai0 sbi1", 11, ""),
    ] {
        assert_eq!(
            outcome(&cluster(pods, Stopping, "", "", minutes)),
            expected,
            "{pods} {minutes}"
        );
    }
}

#[test]
fn two_workloads_whose_volumes_one_node_cannot_attach_are_enough() {
    for (message, minutes, expected) in [
        ("the VM has no free disk slot", 1, WARNING),
        ("the VM has no free disk slot", 12, ""),
        ("Multi-Attach error for volume", 1, ""),
    ] {
        let mut snapshot = cluster("sai0 sbi0", Starting, CREATING, "", 11);
        for name in ["0", "1"] {
            let failure = ClusterEvent {
                namespace: "s".into(),
                ..event(EventMeaning::AttachFailed, message, minutes)
            };
            add_event(&mut snapshot, "Pod", name, failure);
        }
        assert_eq!(outcome(&snapshot), expected, "{message} {minutes}");
    }
}

#[test]
fn a_node_that_has_just_come_back_is_not_blamed() {
    let snapshot = cluster("sai0 sbi0", Stopping, "", "", 60);
    let ready = ReadyReplicas::default();
    for (minutes, expected) in [(9, ""), (11, WARNING)] {
        let mut nodes = fixtures::nodes(&["ready"]);
        nodes[0].ready_changed = minutes_ago(minutes);
        assert_eq!(
            summary(check(&snapshot, &ready, &fixtures::group(&nodes), NOW)),
            expected
        );
    }
}
