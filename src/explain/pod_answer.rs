//! One Pod as `explain --pod` shows it.

use std::fmt;
use std::rc::Rc;
use std::str::FromStr;

use anyhow::{Result, bail};
use serde::Serialize;

use super::TimeSource;
use super::commands::Kubectl;
use super::finding_view::FindingView;
use crate::apis::kubernetes::POD;
use crate::failure::redact;
use crate::model::{Access, Pod, Rank, Resources, Severity, Snapshot};
use crate::pipeline::Assessment;
use crate::rules::waiting::{self, WaitingPod};
use crate::scheduling::{Demand, Hosts, Prospect};
use crate::text::{counted, nearest_hint, one_line, some_names};
use crate::time::{self, Time, lasting};

/// The value of `--pod`.
#[derive(Clone)]
pub struct PodName {
    pub namespace: Option<String>,
    pub name: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PodAnswer<'a> {
    #[serde(rename = "time", serialize_with = "time::serialize_known")]
    pub now: Time,
    pub time_source: TimeSource,
    #[serde(skip)]
    pub cluster: Option<&'a str>,
    pub pod: String,
    pub node: Option<&'a str>,
    pub summary: String,
    /// What the Pod asks for, and what the scheduler and the autoscalers say about it.
    pub details: Vec<String>,
    pub suggestion: Option<String>,
    pub groups: Vec<GroupProspect<'a>>,
    pub not_evaluated: Vec<String>,
}

#[derive(Serialize)]
pub struct GroupProspect<'a> {
    #[serde(flatten)]
    pub prospect: Prospect<'a>,
    /// The errors and warnings that may keep a usable group from giving the Pod a node.
    pub findings: Vec<FindingView<'a>>,
}

impl FromStr for PodName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_name = |part: &str| {
            !part.is_empty()
                && part
                    .chars()
                    .all(|own| own.is_ascii_alphanumeric() || "-.".contains(own))
        };
        let (namespace, name) = text
            .split_once('/')
            .map_or((None, text), |(namespace, name)| (Some(namespace), name));
        if !is_name(name) || !namespace.is_none_or(is_name) {
            return Err("expected NAMESPACE/NAME, such as shop/web-0");
        }
        Ok(Self {
            namespace: namespace.map(String::from),
            name: name.into(),
        })
    }
}

impl fmt::Display for PodName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{namespace}/{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

impl PodName {
    pub fn find<'a>(&self, snapshot: &'a Snapshot) -> Result<&'a Pod> {
        let is_meant = |pod: &&Pod| {
            pod.name == self.name
                && self
                    .namespace
                    .as_ref()
                    .is_none_or(|own| **own == *pod.namespace)
        };
        let mut meant: Vec<&Pod> = snapshot.all::<Pod>().filter(is_meant).collect();
        // Two lists of one cluster may have a Pod before and after it was scheduled.
        meant.sort_by_key(|pod| (&pod.namespace, pod.node.is_empty()));
        meant.dedup_by_key(|pod| &pod.namespace);
        match meant[..] {
            [pod] => Ok(pod),
            [] => bail!("{}", self.absence(snapshot)),
            _ => bail!(
                "several namespaces have a Pod {self}: {}; give it as NAMESPACE/NAME",
                some_names(meant.iter().map(|pod| &*pod.namespace))
            ),
        }
    }

    fn absence(&self, snapshot: &Snapshot) -> String {
        if let Some(gap) = snapshot.coverage.failure(&POD) {
            return format!("the Pods could not be read: {gap}");
        }
        if !snapshot.coverage.mentions(&POD) {
            return POD.how_to_add();
        }
        let names: Vec<String> = snapshot.all::<Pod>().map(Pod::full_name).collect();
        let hint = match snapshot.all::<Pod>().find(|pod| pod.name == self.name) {
            Some(in_other_namespace) => {
                format!("; did you mean {}?", in_other_namespace.full_name())
            }
            None if self.namespace.is_none() => nearest_hint(
                &self.name,
                snapshot.all::<Pod>().map(|pod| pod.name.as_str()),
            ),
            None => nearest_hint(&self.to_string(), names.iter().map(String::as_str)),
        };
        format!("the input has no pending or running Pod {self}{hint}")
    }
}

impl<'a> PodAnswer<'a> {
    pub fn new(
        assessment: &'a Assessment<'a>,
        pod: &'a Pod,
        time_source: TimeSource,
        own_access: &Access,
    ) -> Self {
        let (snapshot, now) = (assessment.snapshot, assessment.now);
        let hosts = Hosts::of(snapshot, &assessment.reports, now);
        let (demand, kubectl) = (
            Demand::of(snapshot, pod),
            Rc::new(Kubectl::for_snapshot(snapshot, own_access)),
        );
        let wait = waiting::all(snapshot, now)
            .into_iter()
            .find(|waiting| pod.node.is_empty() && waiting.is(pod));
        let refusals = wait.as_ref().map_or(&[][..], |wait| &wait.refusals);
        let mut groups = Vec::new();
        for prospect in hosts.prospects(&demand, refusals) {
            let findings = assessment.findings_of(prospect.position).filter(|finding| {
                prospect.usable
                    && pod.node.is_empty()
                    && finding.severity != Severity::Info
                    && finding.rule.rank <= Rank::Obstacle
            });
            let findings = findings
                .map(|finding| {
                    FindingView::new(finding, &kubectl).accepted_by(
                        finding.acceptance_for(Some(prospect.position)),
                        assessment.now,
                    )
                })
                .collect();
            groups.push(GroupProspect { prospect, findings });
        }
        let usable = groups.iter().filter(|group| group.prospect.usable).count();
        let mut details = asks(&demand);
        details.extend(
            wait.as_ref()
                .and_then(|wait| wait.why?.message.as_ref())
                .map(|message| format!("The scheduler says: {message}")),
        );
        details.extend(
            refusals
                .iter()
                .map(|event| format!("The autoscaler wrote {}", event.dated_quote(now))),
        );
        Self {
            now,
            time_source,
            cluster: snapshot.context(),
            pod: pod.full_name(),
            node: Some(&*pod.node).filter(|node| !node.is_empty()),
            summary: format!(
                "{} It can use {usable} of {}.",
                state(pod, wait.as_ref(), &hosts),
                counted(groups.len(), "group")
            ),
            details: details
                .iter()
                .map(|detail| one_line(&redact(detail)))
                .collect(),
            suggestion: hosts.suggest_label(&demand).filter(|_| usable == 0),
            not_evaluated: demand.unevaluated_names(),
            groups,
        }
    }
}

fn state(pod: &Pod, wait: Option<&WaitingPod>, hosts: &Hosts) -> String {
    let name = pod.full_name();
    if !pod.node.is_empty() {
        let group = hosts
            .named(&pod.node)
            .map(|host| format!(" of the group {}", hosts.reports[host.group].group.name));
        let state = match &pod.stall {
            _ if hosts.named(&pod.node).is_some_and(|host| !host.node.ready) => {
                ", and that node is not Ready".into()
            }
            _ if pod.is_terminating() => ", and is terminating".into(),
            Some(stall) if !stall.reason.is_empty() => {
                format!(", but has not started ({})", stall.reason)
            }
            _ if pod.is_unready => ", but is not Ready".into(),
            _ => String::new(),
        };
        return format!(
            "Pod {name} is on the node {}{}{state}.",
            pod.node,
            group.unwrap_or_default()
        );
    }
    let Some(wait) = wait else {
        if pod.is_terminating() {
            return format!("Pod {name} has no node, and is being deleted.");
        }
        return format!(
            "Pod {name} has no node, and the scheduler has not refused it. Look for an entry in its spec.schedulingGates."
        );
    };
    let cause = if wait.is_unseen_by_scheduler() {
        " No scheduler has tried to place it, so check that the scheduler in its spec.schedulerName is running."
    } else if wait.waits_for_claim() {
        " It is waiting for a volume claim or a resource claim, so more nodes would not help."
    } else if wait.why.is_some_and(|why| why.is_preempting) {
        " The scheduler has chosen a node, and is preempting other pods there."
    } else {
        ""
    };
    format!(
        "Pod {name} has had no node{}.{cause}",
        lasting(wait.since, hosts.now)
    )
}

fn asks(demand: &Demand) -> Vec<String> {
    let requests = demand
        .needs
        .requests
        .iter()
        .filter(|&(name, _)| name != Resources::PODS);
    let requests: Vec<String> = requests
        .map(|(name, amount)| format!("{} {name}", Resources::quantity(name, amount)))
        .collect();
    let mut lines = Vec::new();
    if !requests.is_empty() {
        lines.push(format!("It requests {}.", requests.join(", ")));
    }
    if !demand.pod.claims.is_empty() {
        lines.push(format!(
            "Its PersistentVolumeClaims: {}.",
            demand.pod.claims.join(", ")
        ));
    }
    if !demand.selector().is_empty() {
        lines.push(format!("It selects nodes with {}.", demand.selector()));
    }
    lines
}
