//! What the machine-config daemon records in the annotations of its Node.

use super::names::WORKER;
use crate::decode::Json;
use crate::failure::quotable;
use crate::fields::Field::{self, Part, Prefixed, Values};
use crate::model::MarkMeaning::OwnsCordon;
use crate::model::Sign::{Annotation, TaintPrefix};
use crate::model::{Node, NodeMark, Update, UpdatePhase};

const CURRENT_CONFIG: &str = "machineconfiguration.openshift.io/currentConfig";
const DESIRED_CONFIG: &str = "machineconfiguration.openshift.io/desiredConfig";
const CURRENT_IMAGE: &str = "machineconfiguration.openshift.io/currentImage";
const DESIRED_IMAGE: &str = "machineconfiguration.openshift.io/desiredImage";
const DESIRED_DRAIN: &str = "machineconfiguration.openshift.io/desiredDrain";
const APPLIED_DRAIN: &str = "machineconfiguration.openshift.io/lastAppliedDrain";
const STATE: &str = "machineconfiguration.openshift.io/state";
const REASON: &str = "machineconfiguration.openshift.io/reason";
pub const ROLE_PREFIX: &str = "node-role.kubernetes.io/";
pub const OS_LABEL: &str = "node.openshift.io/os_id";
const MCO: &str = "OpenShift's machine-config operator";

pub const NODE_FIELDS: &[Field] = &[Part(
    "metadata",
    &[
        Part("labels", &[Prefixed(ROLE_PREFIX), Values(&[OS_LABEL])]),
        Part(
            "annotations",
            &[Values(&[
                CURRENT_CONFIG,
                DESIRED_CONFIG,
                CURRENT_IMAGE,
                DESIRED_IMAGE,
                DESIRED_DRAIN,
                APPLIED_DRAIN,
                STATE,
                REASON,
            ])],
        ),
    ],
)];

pub const MARKS: &[NodeMark] = &[
    NodeMark::new(Annotation(STATE, |state| state != "Done"), OwnsCordon, MCO),
    NodeMark::new(
        Annotation(DESIRED_DRAIN, |request| request.starts_with("drain-")),
        OwnsCordon,
        MCO,
    ),
    NodeMark::new(TaintPrefix("UpdateInProgress"), OwnsCordon, MCO),
];

/// Returns the pool in a name such as `rendered-worker-<hash>`.
fn pool_in(config: &str) -> Option<&str> {
    Some(config.strip_prefix("rendered-")?.rsplit_once('-')?.0)
}

pub fn pool_of_broken_node(json: &Json) -> Option<String> {
    let annotation = |key| json.text_at(&["metadata", "annotations", key]);
    match annotation(DESIRED_CONFIG).or(annotation(CURRENT_CONFIG)) {
        Some(config) => pool_in(&config).map(String::from),
        None => json
            .text_at(&["metadata", "labels", OS_LABEL])
            .map(|_| WORKER.into()),
    }
}

#[derive(Clone, Copy)]
pub struct Daemon<'a>(pub &'a Node);

impl<'a> Daemon<'a> {
    fn get(self, key: &str) -> Option<&'a str> {
        self.0.annotations.non_empty(key)
    }

    /// Returns the pool whose configuration the Node was last given.
    pub fn pool(self) -> Option<&'a str> {
        pool_in(self.get(DESIRED_CONFIG).or(self.get(CURRENT_CONFIG))?)
    }

    pub fn is_degraded(self) -> bool {
        matches!(self.get(STATE), Some("Degraded" | "Unreconcilable"))
    }

    /// Whether the MCO has given the Node a configuration or an image that the Node does not run yet.
    pub fn has_work(self) -> bool {
        self.get(CURRENT_CONFIG) != self.get(DESIRED_CONFIG)
            || self.get(CURRENT_IMAGE) != self.get(DESIRED_IMAGE)
    }

    /// `config` is what the Node's pool asks for. Without it, only an outdated Node can be recognized.
    pub fn is_up_to_date(self, config: Option<&str>) -> Option<bool> {
        if self.has_work() || self.get(STATE).is_some_and(|state| state != "Done") {
            return Some(false);
        }
        Some(self.get(CURRENT_CONFIG) == Some(config?))
    }

    pub fn update(self, up_to_date: Option<bool>) -> Update {
        let request = self.get(DESIRED_DRAIN);
        let is_draining = request.is_some_and(|request| request.starts_with("drain"))
            && request != self.get(APPLIED_DRAIN);
        let (phase, stage) = match self.get(STATE) {
            // The daemon has not started on this Node yet.
            None if self.pool().is_none() => return Update::default(),
            _ if is_draining => (UpdatePhase::Draining, "Draining"),
            // A Node can also be degraded between updates, for example after somebody has edited one of its files.
            _ if self.is_degraded() && !self.has_work() => (UpdatePhase::Pending, "Degraded"),
            _ if self.is_degraded() => (UpdatePhase::Active, "Degraded"),
            Some("Rebooting") => (UpdatePhase::Active, "Rebooting"),
            Some("Working") => (UpdatePhase::Active, "Working"),
            _ if self.has_work() => (UpdatePhase::Active, "Working"),
            _ if up_to_date == Some(false) => (UpdatePhase::Pending, Update::AWAITED),
            _ => return Update::default(),
        };
        Update {
            may_restart_now: matches!(phase, UpdatePhase::Active | UpdatePhase::Draining),
            phase,
            stage: Some(stage),
            ..Update::default()
        }
    }

    pub fn reason(self) -> String {
        quotable(self.get(REASON).or(self.get(STATE)).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_annotations_show_the_stage_of_an_update() {
        for (annotations, up_to_date, stage) in [
            (
                "currentConfig=new desiredConfig=new state=Done",
                Some(true),
                None,
            ),
            (
                "currentConfig=old desiredConfig=old state=Done",
                Some(false),
                Some("ToBeUpdated"),
            ),
            (
                "currentConfig=old desiredConfig=new state=Done",
                Some(false),
                Some("Working"),
            ),
            (
                "currentConfig=new desiredConfig=new state=Done desiredImage=b",
                Some(false),
                Some("Working"),
            ),
            (
                "currentConfig=old desiredConfig=new state=Degraded desiredDrain=drain-new lastAppliedDrain=uncordon-old",
                Some(false),
                Some("Draining"),
            ),
            (
                "currentConfig=old desiredConfig=new state=Rebooting desiredDrain=drain-new lastAppliedDrain=drain-new",
                Some(false),
                Some("Rebooting"),
            ),
            (
                "currentConfig=new desiredConfig=new state=Unreconcilable",
                Some(false),
                Some("Degraded"),
            ),
        ] {
            let pairs = annotations
                .split(' ')
                .filter_map(|pair| pair.split_once('='));
            let node = Node {
                annotations: pairs
                    .map(|(key, value)| (format!("machineconfiguration.openshift.io/{key}"), value))
                    .collect(),
                ..Node::default()
            };
            let actual = Daemon(&node).is_up_to_date(Some("new"));
            assert_eq!(
                (actual, Daemon(&node).update(actual).stage),
                (up_to_date, stage),
                "{annotations}"
            );
        }
    }
}
