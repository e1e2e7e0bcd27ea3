//! One group as `explain` shows it. `-o json` is these structs, and the terminal view draws them.

use serde::Serialize;

use super::failures::Fold;
use super::funnel::Funnel;
use super::rollout::Stage;
use crate::failure::Class;
use crate::finding::{Code, Finding, Severity};
use crate::group::{Facet, Instance, Source, State};
use crate::status::{ERROR, READY, Report, Status, is_usable};
use crate::time::Time;

/// Worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Error,
    Warning,
    Unknown,
    Healthy,
}

#[derive(Serialize)]
pub struct GroupView<'a> {
    pub name: &'a str,
    pub source: Source,
    pub r#type: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifecycle: Option<&'a str>,
    pub health: Health,
    /// Whether the hook would leave the group alone for lack of input.
    pub skipped: bool,
    pub status: &'a Status,
    pub stored: &'a Status,
    pub findings: Vec<Finding>,
    /// Each of these lists is None where the input does not tell.
    pub failures: Option<Vec<Fold<'a>>>,
    pub instances: Option<Vec<InstanceView<'a>>>,
    pub nodes: Option<Vec<NodeView<'a>>>,
    pub zones: Vec<Funnel<'a>>,
    /// Whether the group has a size that something works towards.
    #[serde(skip)]
    pub scales: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InstanceView<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub state: State,
    pub node: Option<&'a str>,
    pub error: Option<ErrorView<'a>>,
    server_id: Option<&'a str>,
    pub index: Option<u32>,
    zone: Option<&'a str>,
    up_to_date: Option<bool>,
    #[serde(flatten)]
    pub vm: Option<Box<VmView<'a>>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ErrorView<'a> {
    pub class: Class,
    autoscaler_class: &'static str,
    message: &'a str,
}

/// What the vSphere autoscaler's discovery reads from a Node.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VmView<'a> {
    pub r#type: &'static str,
    control_plane: bool,
    allow_deployment: bool,
    address: Option<&'a str>,
    cpus: Option<u32>,
    memory_mb: Option<u32>,
    disk_mb: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeView<'a> {
    pub name: &'a str,
    pub ready: bool,
    pub cordoned: bool,
    usable: bool,
    zone: Option<&'a str>,
    pub stage: Option<Stage>,
}

impl<'a> GroupView<'a> {
    pub fn new(
        report: &'a Report,
        findings: Vec<Finding>,
        failures: Vec<Fold<'a>>,
        zones: Vec<Funnel<'a>>,
        now: Time,
    ) -> Self {
        let group = &report.group;
        let nodes = group.members.iter().map(|member| NodeView {
            name: &member.node.name,
            ready: member.node.ready,
            cordoned: member.node.cordoned,
            usable: is_usable(member.node, now),
            zone: member.node.zone.as_deref(),
            stage: Stage::of(group, member),
        });
        let worst = findings
            .iter()
            .filter(|it| it.code != Code::InputIncomplete)
            .map(|it| it.severity)
            .min();
        Self {
            name: &group.name,
            source: group.source,
            r#type: group.role,
            lifecycle: group.lifecycle,
            health: match worst {
                Some(Severity::Error) => Health::Error,
                Some(Severity::Warning) => Health::Warning,
                _ if group.is_skipped() => Health::Unknown,
                _ => Health::Healthy,
            },
            skipped: group.is_skipped(),
            status: &report.status,
            stored: group.stored(),
            findings,
            failures: (group.knows(Facet::Failures) || !failures.is_empty()).then_some(failures),
            instances: (group.knows(Facet::Instances) || !group.instances.is_empty())
                .then(|| group.instances.iter().map(InstanceView::new).collect()),
            nodes: group.knows(Facet::Nodes).then(|| nodes.collect()),
            zones,
            scales: group.size.is_some() || group.node_group.is_none(),
        }
    }

    pub fn can_tell_errors(&self) -> bool {
        [READY, ERROR].iter().all(|kind| {
            self.status
                .condition(kind)
                .is_some_and(|it| it.holds().is_some())
        })
    }
}

impl<'a> InstanceView<'a> {
    fn new(instance: &'a Instance) -> Self {
        let error = instance.error.as_deref().map(|failure| {
            let class = failure.class();
            ErrorView {
                class,
                autoscaler_class: class.for_autoscaler(),
                message: &failure.description,
            }
        });
        let vm = instance
            .node
            .zip(instance.node_type)
            .and_then(|(node, r#type)| {
                let marks = node.vsphere.as_deref()?;
                Some(Box::new(VmView {
                    r#type,
                    control_plane: node.control_plane,
                    allow_deployment: marks.allows_deployment,
                    address: instance.address,
                    cpus: node.cpus,
                    memory_mb: node.memory_mb,
                    disk_mb: marks.disk_mb,
                }))
            });
        Self {
            id: &instance.id,
            name: &instance.name,
            state: instance.state,
            node: instance.node.map(|node| node.name.as_str()),
            error,
            server_id: instance.server_id,
            index: instance.index,
            zone: instance.zone,
            up_to_date: instance.up_to_date,
            vm,
        }
    }
}
