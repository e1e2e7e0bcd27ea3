//! Reads what cluster-autoscaler reports about the groups that it scales, and adds that to the groups of any source.

mod diagnose;
mod events;
mod group;
mod join;
mod naming;
mod scale_down;
mod status;
mod status_map;
mod stay;
mod text;
mod yaml;

use super::enricher::Enricher;
use crate::apis::cluster_api::node_owner::ANNOTATIONS as OWNER_ANNOTATIONS;
use crate::drain::{Judge, Subject};
use crate::fields::Field::{Part, Values};
use crate::model::{Finding, Gap, Group, MarkMeaning, Node, NodeMark, Rule, Sign, Snapshot};
use crate::sources::{Evidence, Inputs, NodeInputs};
use crate::status::Report;
use crate::time::Time;
use status_map::STATUS_CONFIG_MAP;

static INPUTS: Inputs = Inputs {
    cluster_kinds: &[&STATUS_CONFIG_MAP],
    nodes: NodeInputs {
        fields: &[Part(
            "metadata",
            &[
                Part(
                    "annotations",
                    &[
                        Values(&OWNER_ANNOTATIONS),
                        Values(&[stay::SCALE_DOWN_DISABLED]),
                    ],
                ),
                Part("labels", &[Values(&[join::DIGITALOCEAN_ID_LABEL])]),
            ],
        )],
        marks: &[NodeMark::new(
            Sign::Taint(Node::TO_BE_DELETED_TAINT),
            MarkMeaning::Removal,
            "cluster-autoscaler",
        )],
        ..NodeInputs::NONE
    },
    evidence: Evidence {
        events: events::EVENTS,
        queries: events::queries,
        ..Evidence::NONE
    },
    ..Inputs::NONE
};

pub struct Autoscaler;

impl Enricher for Autoscaler {
    fn name(&self) -> &'static str {
        group::NAME
    }

    fn inputs(&self) -> &'static Inputs {
        &INPUTS
    }

    fn rules(&self) -> Vec<&'static Rule> {
        vec![
            &diagnose::AUTOSCALER_UNHEALTHY,
            &diagnose::AUTOSCALER_STALE,
            &diagnose::EMPTY_GROUPS_UNSEEN,
        ]
    }

    fn enrich<'a>(&self, snapshot: &'a Snapshot, groups: &mut Vec<Group<'a>>, now: Time) {
        group::extend(snapshot, groups, now);
    }

    fn diagnose_cluster(&self, snapshot: &Snapshot, reports: &[Report], now: Time) -> Vec<Finding> {
        diagnose::of_cluster(snapshot, reports, now)
    }

    fn why_node_stays<'a>(&self, judge: &Judge<'a>, subject: Subject<'a>) -> Vec<String> {
        stay::reasons(judge, subject)
    }

    fn input_errors(&self, snapshot: &Snapshot) -> Vec<Gap> {
        diagnose::input_errors(snapshot)
    }
}
