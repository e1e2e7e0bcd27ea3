//! One group as `explain` shows it.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::finding_view::FindingView;
use super::history::HistoryEntry;
use crate::failure::{Class, redact_in_place};
use crate::model::{
    ConditionType, Count, MachineRow, MachineState, Member, MemberNode, ReachedBy, Readiness,
    ResourceLimit, Rule, Severity, Status, StatusField, Storage,
};
use crate::pipeline::Health;
use crate::rules;
use crate::rules::failure_groups::{self, FailureGroup};
use crate::rules::rollout_pace::Rollout;
use crate::rules::zone_counts::{self, ZoneCounts};
use crate::scheduling::Headroom;
use crate::status::{Report, is_usable};
use crate::time::Time;

#[derive(Serialize)]
pub struct GroupView<'a> {
    pub name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<&'a str>,
    /// The workload cluster, for a group whose objects are in a management cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<&'a str>,
    pub source: &'static str,
    pub r#type: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifecycle: Option<&'a str>,
    pub health: Health,
    /// Whether the input is so incomplete that a hook would not write the group's status.
    pub skipped: bool,
    /// Whether the input shows neither the group's size nor its machines, so that a missing node would go unnoticed.
    #[serde(rename = "nodesOnly")]
    pub is_only_nodes: bool,
    pub status: &'a Status,
    #[serde(serialize_with = "redacted")]
    pub stored: &'a Status,
    pub findings: Vec<FindingView<'a>>,
    /// This list and the next two are None if the input does not show them. A skipped group's lists may be partial.
    pub failures: Option<Vec<FailureGroup<'a>>>,
    pub instances: Option<Vec<MachineView<'a>>>,
    pub nodes: Option<Vec<NodeView<'a>>>,
    pub zones: Vec<ZoneCounts<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollout: Option<Box<Rollout>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub limits: &'a [ResourceLimit],
    /// Only a group that was selected with `-g` has this field and the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headroom: Option<Box<Headroom<'a>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<HistoryEntry>,
    #[serde(skip)]
    pub id: &'a str,
    #[serde(skip)]
    pub long_name: &'a str,
    /// The findings about the whole cluster that concern this group.
    #[serde(skip)]
    pub shared_findings: Vec<FindingView<'a>>,
    /// Whether some controller scales the group, so that it has a desired size and limits.
    #[serde(skip)]
    scales: bool,
    #[serde(skip)]
    grows_on_demand: bool,
    #[serde(skip)]
    pub shows_machines: bool,
    /// Whether the status is stored in the group's own object.
    #[serde(skip)]
    pub has_status_object: bool,
    /// Whether the machines have states of their own, which makes a table of them worth printing.
    #[serde(skip)]
    pub lists_machines: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MachineView<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub state: MachineState,
    pub node: Option<&'a str>,
    pub error: Option<ErrorView<'a>>,
    pub server_id: Option<&'a str>,
    pub index: Option<u32>,
    zone: Option<&'a str>,
    up_to_date: Option<bool>,
    #[serde(flatten, serialize_with = "as_map")]
    details: &'a [(&'static str, Value)],
}

fn redacted<S: Serializer>(status: &Status, serializer: S) -> Result<S::Ok, S::Error> {
    let mut status = status.clone();
    for message in status
        .conditions
        .iter_mut()
        .flatten()
        .filter_map(|condition| condition.message.as_mut())
    {
        redact_in_place(message);
    }
    if let Some(message) = status
        .condition_summary
        .as_mut()
        .and_then(|summary| summary.status_message.as_mut())
    {
        redact_in_place(message);
    }
    for failure in status.last_machine_failures.iter_mut().flatten() {
        redact_in_place(&mut failure.last_operation.description);
    }
    status.serialize(serializer)
}

fn as_map<S: Serializer>(details: &[(&str, Value)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(details.iter().map(|(key, value)| (key, value)))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ErrorView<'a> {
    pub class: Class,
    autoscaler_class: &'static str,
    message: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeView<'a> {
    pub name: &'a str,
    /// None means unknown, as it may be for a Node in another cluster.
    pub ready: Option<bool>,
    pub cordoned: Option<bool>,
    usable: Option<bool>,
    zone: Option<&'a str>,
    pub stage: Option<&'static str>,
    /// Whether it is the node's turn in an update.
    #[serde(skip)]
    pub is_updating: bool,
    #[serde(skip)]
    pub uid: &'a str,
}

impl<'a> GroupView<'a> {
    /// The word for `InputIncomplete` in a group's state.
    pub const INCOMPLETE: &'static str = "Incomplete";

    /// The caller adds the findings, the rollout and the history.
    pub(super) fn new(report: &'a Report, health: Health, now: Time) -> Self {
        let group = &report.group;
        let failures = failure_groups::by_cause(group);
        let mut view = Self {
            name: &group.name,
            namespace: group
                .placement
                .as_ref()
                .map(|placement| placement.namespace),
            cluster: group
                .placement
                .as_ref()
                .map(|placement| placement.cluster)
                .filter(|name| !name.is_empty()),
            source: group.source,
            r#type: group.role,
            lifecycle: group.lifecycle,
            health,
            skipped: group.is_skipped(),
            is_only_nodes: group.is_only_nodes(),
            status: &report.status,
            stored: group.stored(),
            findings: Vec::new(),
            failures: None,
            instances: None,
            nodes: None,
            zones: zone_counts::by_zone(report),
            rollout: None,
            limits: group.resource_limits(),
            headroom: None,
            history: Vec::new(),
            id: group.id(),
            long_name: group.long_name(),
            shared_findings: Vec::new(),
            scales: group.size.is_some()
                || group.stored().desired.is_some() && group.is_read_only()
                || matches!(group.storage, Storage::ConfigMap(_)),
            grows_on_demand: group.grows_on_demand(),
            shows_machines: group.shows_machines(),
            has_status_object: matches!(group.storage, Storage::Object(_)),
            lists_machines: group
                .size
                .is_some_and(|size| size.reached_by == ReachedBy::Machines),
        };
        if group.shows_machines() && (group.knows(StatusField::Failures) || !failures.is_empty()) {
            view.failures = Some(failures);
        }
        if group.shows_machines()
            && (group.knows(StatusField::Instances) || group.machine_count() > 0)
        {
            let mut machines = Vec::with_capacity(group.members.len());
            machines.extend(group.machines().map(MachineView::new));
            view.instances = Some(machines);
        }
        if (group.knows(StatusField::Nodes) || group.node_count() > 0)
            && group.counted_nodes().is_none()
        {
            let mut nodes = Vec::with_capacity(group.members.len());
            nodes.extend(
                group
                    .members_with_nodes()
                    .map(|member| NodeView::new(member, now)),
            );
            view.nodes = Some(nodes);
        }
        view
    }

    /// Returns true if the count has a meaning for this kind of group.
    pub fn has(&self, count: Count) -> bool {
        match count {
            Count::Desired | Count::Min => self.scales && !self.grows_on_demand,
            Count::Max => self.scales,
            Count::Instances => self.scales && self.shows_machines,
            Count::Nodes | Count::Ready | Count::UpToDate => true,
        }
    }

    pub fn knows_its_conditions(&self) -> bool {
        self.status.holds(&ConditionType::Ready).is_some()
            && self.status.holds(&ConditionType::Error).is_some()
    }

    pub fn accepts_missing_input(&self) -> bool {
        let mut findings = self.findings.iter();
        findings
            .any(|finding| *finding.rule == rules::INPUT_INCOMPLETE && finding.accepted.is_some())
    }

    /// Returns the codes of what is wrong, with a failure's class in place of its code. For a group that has no error
    /// or warning, it returns what is under way.
    pub fn state(&self) -> String {
        let (mut words, mut accepted) = (Vec::new(), Vec::new());
        for finding in self.shared_findings.iter().chain(&self.findings) {
            let word = Self::word_for(finding);
            let list = if finding.accepted.is_some() {
                &mut accepted
            } else {
                &mut words
            };
            if finding.severity != Severity::Info && !list.contains(&word) {
                list.push(word);
            }
        }
        if !accepted.is_empty() {
            words.push(format!("Accepted ({})", accepted.join(", ")));
        }
        if !words.is_empty() {
            return words.join(", ");
        }
        if self.health == Health::Unknown {
            return "Unknown".into();
        }
        let has = |rule: &Rule| self.findings.iter().any(|finding| finding.rule == rule);
        let is_starting = self.status.ready == Some(0)
            && (has(&rules::NODES_IN_GRACE) || has(&rules::SCALING_UP));
        let mut words = vec![match (is_starting, self.is_only_nodes) {
            (true, _) => "Starting",
            (false, true) => "Healthy (Nodes only)",
            (false, false) => "Healthy",
        }];
        for rule in [
            &rules::SPOT_RECLAIM,
            &rules::ROLLOUT_IN_PROGRESS,
            &rules::SCALING_UP,
            &rules::NODES_IN_GRACE,
            &rules::DELETING,
            &rules::NODES_UNUSABLE,
            &rules::NODES_POWERED_OFF,
            &rules::NODES_DIFFER,
            &rules::PODS_STUCK,
            &rules::PODS_PENDING,
            &rules::BELOW_MINIMUM,
            &rules::OFF_GOAL,
            &rules::SCALE_DOWN_BLOCKED,
        ] {
            if has(rule) {
                words.push(rule.code);
            }
        }
        if words.len() == 1 && has(&rules::NOT_READY) {
            words.push(rules::NOT_READY.code);
        }
        words.join(", ")
    }

    fn word_for(finding: &FindingView) -> String {
        let is_failure =
            *finding.rule == rules::MACHINE_FAILURE || *finding.rule == rules::SHARED_FAILURE;
        match finding.class {
            Some(class) if is_failure && class.names_a_cause() => class.to_string(),
            _ if *finding.rule == rules::INPUT_INCOMPLETE => Self::INCOMPLETE.into(),
            _ => finding.rule.code.into(),
        }
    }
}

impl<'a> MachineView<'a> {
    fn new(machine: MachineRow<'a>) -> Self {
        let (member, machine) = (machine.member, machine.machine);
        let error = machine.error.as_deref().map(|failure| {
            let class = failure.class();
            ErrorView {
                class,
                autoscaler_class: class.for_autoscaler(),
                message: &failure.description,
            }
        });
        Self {
            id: &machine.id,
            name: &machine.name,
            state: machine.state,
            node: member.node.map(MemberNode::name),
            error,
            server_id: machine.server_id,
            index: machine.index,
            zone: machine.zone,
            up_to_date: member.up_to_date,
            details: &machine.details,
        }
    }

    /// Returns who created the machine, for a source whose machines differ in that.
    pub fn machine_type(&self) -> Option<&str> {
        self.details
            .iter()
            .find(|(key, _)| *key == "type")
            .and_then(|(_, value)| value.as_str())
    }
}

impl<'a> NodeView<'a> {
    fn new(member: &'a Member<'a>, now: Time) -> Self {
        let ready = member.readiness().and_then(Readiness::as_bool);
        Self {
            name: member.name(),
            ready,
            cordoned: member.local_node().map(|node| node.cordoned),
            usable: ready.map(|_| is_usable(member, now)),
            zone: member.node_zone(),
            stage: member.update_stage(),
            is_updating: member.update.is_active(),
            uid: member.local_node().map_or("", |node| &node.uid),
        }
    }
}
