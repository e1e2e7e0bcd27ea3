use super::*;
use crate::model::fixtures::{self, NOW, summary};
use crate::model::{EventMeaning, Needs, Size, Unschedulable};
use crate::rules::fixtures::{add_event, add_pending_pod, event, unschedulable};
use crate::status::report;

const WARNING: &str = "warning PodsPending";
const NOTE: &str = "info PodsPending";
const FULL: &str = "1 max node group size reached";
const BACKOFF: &str = "1 in backoff after failed scale-up";

/// Returns the findings of a group of one 4-CPU node, the findings of the cluster, and whether the group's maximum is
/// blamed. `sizes` is the group's desired size and its maximum.
fn outcome(
    pod: Option<(Unschedulable, Needs)>,
    refusal: &str,
    node: &str,
    sizes: (u32, u32),
) -> (String, String, bool) {
    let mut snapshot = Snapshot::default();
    let refused_minutes_ago = if pod.is_some() { 1 } else { 6 };
    if let Some(why) = pod {
        add_pending_pod(&mut snapshot, "web", why);
    }
    if !refusal.is_empty() {
        add_event(
            &mut snapshot,
            "Pod",
            "web",
            event(EventMeaning::ScaleUpRefused, refusal, refused_minutes_ago),
        );
    }
    let mut nodes = fixtures::nodes(&[node]);
    (nodes[0].cpus, nodes[0].memory_mb) = (Some(4), Some(8192));
    let mut group = fixtures::group(&nodes);
    group.node_labels.push(("pool".into(), "pool"));
    group.size = Some(Size {
        max: Some(sizes.1),
        ..fixtures::size(sizes.0)
    });
    let reports = [report(group, NOW)];
    let pending = PendingPods::of(&snapshot, &reports, NOW);
    (
        summary(pending.check_group(0, &reports[0], NOW)),
        summary(pending.check_cluster(&reports, NOW)),
        pending.refusal_for_maximum(&reports[0].group).is_some(),
    )
}

fn asking(pool: Option<&str>, cpus: f64) -> (Unschedulable, Needs) {
    let (why, mut needs) = unschedulable(pool, 6);
    (needs.shows_containers, needs.requests.cpu) = (true, (cpus * 1000.0) as i64);
    (why, needs)
}

fn told(message: Option<&str>, (mut why, needs): (Unschedulable, Needs)) -> (Unschedulable, Needs) {
    why.message = message.map(String::from);
    (why, needs)
}

#[test]
fn a_pod_is_reported_once_it_has_waited_for_longer_than_a_node_may_take() {
    for (minutes, refusal, sizes, expected) in [
        (4, "", (1, 1), ""),
        (6, "", (1, 1), WARNING),
        (6, "", (1, 5), WARNING),
        (6, "", (2, 5), NOTE),
        (21, "", (2, 5), WARNING),
    ] {
        let (of_group, of_cluster, _) = outcome(
            Some(unschedulable(Some("pool"), minutes)),
            refusal,
            "ready",
            sizes,
        );
        assert_eq!(
            (&*of_group, &*of_cluster),
            (expected, ""),
            "{minutes} {sizes:?}"
        );
        let (of_group, of_cluster, _) =
            outcome(Some(unschedulable(None, minutes)), refusal, "ready", sizes);
        assert_eq!(
            (&*of_group, &*of_cluster),
            ("", expected),
            "{minutes} {sizes:?}"
        );
    }
}

#[test]
fn a_backoff_is_reported_at_once_unless_the_event_is_older_than_the_pod() {
    for (minutes, expected) in [(1, WARNING), (0, "")] {
        let pod = unschedulable(Some("pool"), minutes);
        assert_eq!(outcome(Some(pod), BACKOFF, "ready", (1, 5)).0, expected);
    }
}

#[test]
fn a_group_is_blamed_only_for_a_pod_that_could_run_on_it() {
    let with_message = |message| told(message, asking(Some("pool"), 1.0));
    let mut pinned = asking(Some("pool"), 1.0);
    pinned.0.is_pinned = true;
    for (situation, pod, refusal, node, is_blamed) in [
        ("the pod fits", asking(Some("pool"), 4.0), "", "ready", true),
        (
            "the pod is too large",
            asking(Some("pool"), 4.5),
            "",
            "ready",
            false,
        ),
        (
            "the pod wants another group",
            asking(Some("other"), 1.0),
            "",
            "ready",
            false,
        ),
        (
            "the pod does not tolerate the group",
            asking(Some("pool"), 1.0),
            "",
            "taint",
            false,
        ),
        (
            "the group's node is not initialized",
            asking(Some("pool"), 1.0),
            "",
            "uninitialized",
            true,
        ),
        (
            "the autoscaler says that it is too large",
            unschedulable(Some("pool"), 6),
            "1 Insufficient cpu, 2 in backoff",
            "ready",
            false,
        ),
        (
            "the pod waits for a claim",
            with_message(Some("pod has unbound immediate PersistentVolumeClaims")),
            "",
            "ready",
            false,
        ),
        ("the pod is a DaemonSet's", pinned, "", "ready", false),
        (
            "the pod's second selector matches no node",
            with_message(Some(
                "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.",
            )),
            "",
            "ready",
            false,
        ),
        (
            "the group's node is cordoned",
            with_message(Some(
                "0/1 nodes are available: 1 node(s) were unschedulable.",
            )),
            "",
            "cordoned",
            true,
        ),
        (
            "the scheduler is down",
            with_message(None),
            "",
            "ready",
            false,
        ),
    ] {
        let (of_group, of_cluster, _) = outcome(Some(pod), refusal, node, (1, 1));
        let expected = if is_blamed {
            (WARNING, "")
        } else {
            ("", WARNING)
        };
        assert_eq!((&*of_group, &*of_cluster), expected, "{situation}");
    }
}

#[test]
fn an_event_about_full_groups_counts_only_against_a_group_that_suits_the_pod() {
    for (pod, refusal, is_blamed) in [
        (Some(asking(None, 1.0)), FULL, true),
        (Some(asking(None, 64.0)), FULL, false),
        (Some(asking(Some("other"), 1.0)), FULL, false),
        (Some(asking(None, 1.0)), BACKOFF, false),
        (None, FULL, true),
        (
            None,
            "1 max node group size reached, 2 Insufficient cpu",
            false,
        ),
    ] {
        let situation = format!("{pod:?} {refusal}");
        let (_, of_cluster, found) = outcome(pod, refusal, "ready", (1, 1));
        assert_eq!((&*of_cluster, found), (WARNING, is_blamed), "{situation}");
    }
}

#[test]
fn pods_are_grouped_by_their_reasons_and_not_by_the_numbers() {
    let mut snapshot = Snapshot::default();
    for (name, message) in [
        (
            "a",
            "0/9 nodes are available: 1 Too many pods, 8 Insufficient cpu.",
        ),
        (
            "b",
            "0/12 nodes are available: 10 Insufficient cpu, 2 Too many pods.",
        ),
        (
            "c",
            "0/9 nodes are available: persistentvolumeclaim \"c\" not found.",
        ),
        (
            "d",
            "0/9 nodes are available: persistentvolumeclaim \"d\" not found.",
        ),
    ] {
        add_pending_pod(
            &mut snapshot,
            name,
            told(Some(message), unschedulable(None, 6)),
        );
    }
    let findings = PendingPods::of(&snapshot, &[], NOW).check_cluster(&[], NOW);
    let lists: Vec<&str> = findings
        .iter()
        .map(|finding| finding.details[0].as_str())
        .collect();
    assert_eq!(lists, ["Pods: shop/a, shop/b", "Pods: shop/c, shop/d"]);
}

#[test]
fn more_nodes_are_not_the_first_advice_if_they_may_not_help() {
    for (pool, reasons, expected) in [
        (Some("pool"), "1 Insufficient cpu.", "Add nodes"),
        (
            Some("pool"),
            "1 Insufficient cpu, 1 Insufficient nvidia.com/gpu.",
            CHECK_ALLOCATABLE,
        ),
        (None, "1 Insufficient nvidia.com/gpu.", CHECK_ALLOCATABLE),
        (
            None,
            "1 Insufficient cpu, 2 node(s) were unschedulable.",
            "are cordoned",
        ),
    ] {
        let mut snapshot = Snapshot::default();
        let message = Some(format!("0/3 nodes are available: {reasons}"));
        add_pending_pod(
            &mut snapshot,
            "web",
            told(message.as_deref(), unschedulable(pool, 30)),
        );
        let nodes = fixtures::nodes(&["ready"]);
        let mut group = fixtures::group(&nodes);
        group.node_labels.push(("pool".into(), "pool"));
        let reports = [report(group, NOW)];
        let pending = PendingPods::of(&snapshot, &reports, NOW);
        let finding = pending
            .check_group(0, &reports[0], NOW)
            .or(pending.check_cluster(&reports, NOW).pop());
        let remedy = finding.unwrap().remedy.unwrap();
        assert!(remedy.contains(expected), "{reasons}: {remedy}");
    }
}
