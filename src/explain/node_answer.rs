//! One node as `explain -g NODE` shows it.

use serde::Serialize;

use super::commands::Kubectl;
use super::drain_view::{DrainView, Manner};
use crate::drain::{Judge, Subject};
use crate::failure::redact;
use crate::model::{Member, Pod, Readiness};
use crate::pipeline::{self, Assessment};
use crate::scheduling::Usage;
use crate::text::one_line;
use crate::time::{Time, lasting};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeAnswer<'a> {
    pub name: &'a str,
    pub group: &'a str,
    pub machine: Option<&'a str>,
    /// The node's readiness, its cordon and its problems, each as a phrase.
    pub state: Vec<String>,
    pub stage: Option<&'static str>,
    pub zone: Option<&'a str>,
    pub kubelet_version: Option<&'a str>,
    /// This field and the next two are None unless the input has all the node's Pods.
    pub pods: Option<usize>,
    pub cpu: Option<Usage>,
    pub memory: Option<Usage>,
    pub why_it_stays: Vec<String>,
    /// None for a machine that has no Node.
    pub drain: Option<DrainView<'a>>,
}

impl<'a> NodeAnswer<'a> {
    pub(super) fn new(
        assessment: &Assessment,
        judge: &Judge<'a>,
        subject: Subject<'a>,
        kubectl: &Kubectl,
    ) -> Self {
        let ((position, member), hosts) = (subject, &judge.hosts);
        let host = member.local_node().and_then(|node| hosts.named(&node.name));
        let (cpu, memory) = host.and_then(|host| Usage::of_hosts([host])).unzip();
        let masked =
            |texts: Vec<String>| texts.iter().map(|text| one_line(&redact(text))).collect();
        Self {
            name: member.name(),
            group: &hosts.reports[position].group.name,
            machine: member.machine.as_ref().map(|machine| &*machine.name),
            state: masked(state(member, hosts.now)),
            stage: member.update_stage(),
            zone: member.node_zone(),
            kubelet_version: member
                .node
                .map(|node| node.kubelet_version())
                .filter(|version| !version.is_empty()),
            pods: host
                .filter(|_| hosts.listing.has_pods_of(member.name()))
                .map(|_| Pod::on_node(hosts.snapshot, member.name()).count()),
            cpu,
            memory,
            why_it_stays: masked(pipeline::why_node_stays(assessment, judge, subject)),
            drain: member.node.map(|_| {
                DrainView::new(
                    judge,
                    judge.judge(&[], &[subject]),
                    Manner::Together,
                    kubectl,
                )
            }),
        }
    }

    /// Returns a title and a text for each fact that the input shows.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("state", Some(self.state.join("; "))),
            ("stage", self.stage.map(String::from)),
            ("machine", self.machine.map(String::from)),
            ("zone", self.zone.map(String::from)),
            ("kubelet", self.kubelet_version.map(String::from)),
            ("pods", self.pods.map(|count| count.to_string())),
            ("cpu", self.cpu.as_ref().map(|usage| usage.text.clone())),
            (
                "memory",
                self.memory.as_ref().map(|usage| usage.text.clone()),
            ),
        ];
        all.into_iter()
            .filter_map(|(title, text)| Some((title, text?)))
            .collect()
    }
}

fn state(member: &Member, now: Time) -> Vec<String> {
    let Some(node) = member.node else {
        let machine = member.machine.iter();
        return machine
            .map(|machine| {
                format!(
                    "{}{}, without a Node",
                    machine.state,
                    lasting(machine.since, now)
                )
            })
            .collect();
    };
    let readiness = match node.readiness() {
        Readiness::Ready => "Ready",
        Readiness::NotReady => "NotReady",
        Readiness::Unknown => "readiness unknown",
    };
    let mut first = format!("{readiness}{}", lasting(node.readiness_changed(), now));
    if !node.readiness_reason().is_empty() && !member.is_ready() {
        first += &format!(" ({})", node.readiness_reason());
    }
    let mut phrases = vec![first];
    for condition in node
        .conditions()
        .iter()
        .filter(|condition| condition.harm.is_some())
    {
        phrases.push(format!(
            "{} is {}",
            condition.name,
            if condition.is_true { "True" } else { "False" }
        ));
    }
    if let Some(node) = member.local_node() {
        if node.cordoned {
            let owner = node
                .cordon_owner()
                .map(|owner| format!(" by {owner}"))
                .unwrap_or_default();
            phrases.push(format!(
                "cordoned{owner}{}",
                lasting(node.cordoned_since(), now)
            ));
        }
        let taints = node.taints.iter().filter(|taint| !taint.is_built_in());
        phrases.extend(taints.map(|taint| format!("taint {taint}")));
    }
    if member.is_leaving() {
        phrases.push("being removed".into());
    }
    phrases
}
