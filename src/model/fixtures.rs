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

/// `n0`, `n1` and so on. A node is Ready and an hour old, unless its words say `down` or `new`.
pub fn nodes(descriptions: &[&str]) -> Vec<Node> {
    let mut nodes = Vec::new();
    for (number, words) in descriptions.iter().enumerate() {
        let age = if words.contains("new") { 1 } else { 60 };
        let mut node = Node {
            name: format!("n{number}"),
            created: minutes_ago(age),
            ready: !words.contains("down") && !words.contains("new"),
            ready_changed: minutes_ago(age),
            cordoned: words.contains("cordoned"),
            ..Node::default()
        };
        if words.contains("tainted") {
            node.marks.push(&AUTOSCALER_TAINT);
            node.taints.push(Taint {
                key: Node::TO_BE_DELETED_TAINT.into(),
                ..Taint::default()
            });
        }
        if words.contains("control-plane") {
            node.labels = Tags::from_iter([(Node::CONTROL_PLANE_KEYS[1], "")]);
        }
        nodes.push(node);
    }
    nodes
}

/// A Running machine `m0`, `m1` and so on for each node.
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
