//! Small groups for the tables of situations beside the rules.

use chrono::TimeDelta;

use super::*;
use crate::time::Time;

pub const NOW: Time = Time::from_timestamp_nanos(1_800_000_000_000_000_000);

static AUTOSCALER_TAINT: NodeMark = NodeMark::new(
    Sign::Taint(Node::TO_BE_DELETED_TAINT),
    MarkMeaning::Removal,
    "cluster-autoscaler",
);

pub fn minutes_ago(minutes: i64) -> Option<Time> {
    Some(NOW - TimeDelta::minutes(minutes))
}

static SPOT_NOTICE: NodeMark =
    NodeMark::new(Sign::Taint("spot"), MarkMeaning::Reclaim, "the cloud");
static KARPENTER_TAINT: NodeMark = NodeMark::new(
    Sign::Taint("disrupted"),
    MarkMeaning::Disruption,
    "Karpenter",
);
static SHUTDOWN_TAINT: NodeMark = NodeMark::new(
    Sign::Taint("shutdown"),
    MarkMeaning::PoweredOff,
    "the cloud",
);
static KURED_LOCK: NodeMark = NodeMark::new(Sign::Taint("kured"), MarkMeaning::OwnsCordon, "kured");

/// Builds the Nodes `n0`, `n1` and so on. Each is an hour old and Ready, unless the words that describe it say otherwise.
/// A number after `=` is how many minutes ago something began, as in `down=10`.
pub fn nodes(descriptions: &[&str]) -> Vec<Node> {
    let mut nodes = Vec::new();
    for (number, description) in descriptions.iter().enumerate() {
        let mut node = Node {
            name: format!("n{number}"),
            created: minutes_ago(60),
            ready: true,
            ready_changed: minutes_ago(60),
            ..Node::default()
        };
        let mut labels = Vec::new();
        for word in description.split(' ') {
            let (word, value) = word.split_once('=').unwrap_or((word, ""));
            let since = |default| minutes_ago(value.parse().unwrap_or(default));
            let taint = |key: &str| Taint {
                key: key.into(),
                added: since(1),
                role: TaintRole::Expected,
                ..Taint::default()
            };
            let lasting_taint = |role| Taint {
                key: word.into(),
                added: value.parse().ok().and_then(minutes_ago),
                role,
                ..Taint::default()
            };
            let problem = |harm| NodeCondition {
                name: value.into(),
                is_true: true,
                message: String::new(),
                since: minutes_ago(5),
                harm: Some(harm),
            };
            match word {
                "down" => (node.ready, node.ready_changed) = (false, since(60)),
                "new" => {
                    (node.ready, node.created, node.ready_changed) = (false, since(1), since(1))
                }
                "age" => node.created = since(60),
                "cordoned" => {
                    node.cordoned = true;
                    node.taints.push(taint("node.kubernetes.io/unschedulable"));
                }
                "tainted" => {
                    node.marks.push(&AUTOSCALER_TAINT);
                    node.marked_since = since(1);
                    node.taints.push(taint(Node::TO_BE_DELETED_TAINT));
                }
                "uninitialized" => node.taints.push(lasting_taint(TaintRole::Startup)),
                "taint" => node.taints.push(lasting_taint(TaintRole::Unknown)),
                "off" => node.marks.push(&SHUTDOWN_TAINT),
                "terminating" => node.deleting_since = since(1),
                "reclaimed" => node.marks.push(&SPOT_NOTICE),
                "disrupted" => node.marks.push(&KARPENTER_TAINT),
                "kured" => node.marks.push(&KURED_LOCK),
                "problem" => node.conditions.push(problem(Harm::StopsPods)),
                "suspect" => node.conditions.push(problem(Harm::Suspect)),
                "lasting" => node.conditions[0].since = since(5),
                // The words `odd` and `even` stand for the statuses True and False of a condition that no rule knows.
                "odd" | "even" => node.conditions.push(NodeCondition {
                    name: "Odd".into(),
                    is_true: word == "odd",
                    message: String::new(),
                    since: since(1),
                    harm: None,
                }),
                "version" => node.kubelet_version = value.into(),
                "zone" => labels.push((Node::ZONE_LABEL, value)),
                "control-plane" => labels.push((Node::CONTROL_PLANE_KEYS[1], "")),
                _ => {}
            }
        }
        node.labels = Tags::from_iter(labels);
        nodes.push(node);
    }
    nodes
}

/// Returns the findings as text, such as `error NotReady, info NodesInGrace`.
pub fn summary(findings: impl IntoIterator<Item = Finding>) -> String {
    let mut entries = Vec::new();
    for Finding { rule, severity, .. } in findings {
        let is_described = rule
            .severities
            .iter()
            .any(|(described, _)| *described == severity);
        assert!(
            is_described,
            "the rule {rule:?} does not say when it is {severity}"
        );
        entries.push(format!("{severity} {}", rule.code));
    }
    entries.join(", ")
}

/// Returns a member whose machine has been in this state for some minutes, and has no Node.
pub fn machine(state: MachineState, minutes: i64) -> Member<'static> {
    let machine = Machine {
        name: "m".into(),
        state,
        since: minutes_ago(minutes),
        ..Machine::default()
    };
    Member::of_machine(machine, None, None)
}

/// Builds a group in which each Node runs on a machine, `m0`, `m1` and so on.
pub fn group(nodes: &[Node]) -> Group<'_> {
    let mut group = Group::new("pool", "test");
    for (number, node) in nodes.iter().enumerate() {
        let machine = Machine {
            name: format!("m{number}").into(),
            state: MachineState::Running,
            ..Machine::default()
        };
        group
            .members
            .push(Member::of_machine(machine, Some(node), Some(true)));
    }
    group
}

pub fn size(desired: u32) -> Size {
    Size {
        desired: Some(desired),
        requested: desired,
        min: None,
        max: None,
        reached_by: ReachedBy::Nodes,
        is_stated: false,
    }
}

pub fn status_map(status: &str) -> StatusMap {
    StatusMap {
        namespace: "ops".into(),
        name: "map".into(),
        uid: "uid".into(),
        source: "test".into(),
        group: "pool".into(),
        format: StatusMap::FORMAT,
        stored: serde_json::from_str(status).unwrap(),
    }
}
