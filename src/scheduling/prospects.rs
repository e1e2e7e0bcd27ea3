//! What each group can do for one Pod.

use serde::Serialize;

use super::demand::Demand;
use super::growth::Growth;
use super::host::Differences;
use super::hosts::Hosts;
use super::obstacle::Obstacle;
use crate::model::{ClusterEvent, LabelRequirement, Offer, Resources};
use crate::text::{agreeing, counted, nearest_name, non_empty, some_names};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prospect<'a> {
    #[serde(skip)]
    pub position: usize,
    pub name: &'a str,
    /// Whether the Pod could run on a present or a new node of the group.
    pub usable: bool,
    pub reason: String,
    /// The nodes that suit the Pod, and whose Pods the input lacks.
    #[serde(skip)]
    pub unknown_hosts: Vec<&'a str>,
}

impl<'a> Hosts<'a> {
    /// `refusals` is the Events in which autoscalers have refused the Pod. The usable groups come first, and then those
    /// that the Pod selects.
    pub fn prospects(&self, demand: &Demand<'a>, refusals: &[&ClusterEvent]) -> Vec<Prospect<'a>> {
        let mut prospects = Vec::new();
        for (position, report) in self.reports.iter().enumerate() {
            let group = &report.group;
            let is_elsewhere =
                group.nodes().next().is_none() && group.members_with_nodes().next().is_some();
            if is_elsewhere || !group.expects_nodes() {
                continue;
            }
            let mut prospect = Prospect {
                position,
                name: &group.name,
                usable: true,
                reason: String::new(),
                unknown_hosts: Vec::new(),
            };
            let offer = group
                .provisioner
                .map(|provisioner| provisioner.offer(demand.needs, refusals));
            match self.why_unusable(position, demand, offer) {
                Some(reason) => {
                    (prospect.usable, prospect.reason) =
                        (false, format!("The pod cannot use the group: {reason}."))
                }
                None => self.describe_room(&mut prospect, demand, offer),
            }
            prospects.push(prospect);
        }
        prospects.sort_by_cached_key(|prospect| {
            let is_selected = self
                .of_group(prospect.position)
                .iter()
                .any(|host| host.is_selected_by(demand));
            (!prospect.usable, !is_selected)
        });
        prospects
    }

    fn why_unusable(
        &self,
        group: usize,
        demand: &Demand<'a>,
        offer: Option<Offer>,
    ) -> Option<String> {
        let (mut obstacle, mut largest) = (Obstacle::of_no_nodes(), None::<Resources>);
        for host in self.of_group(group) {
            match host.lasting_mismatch(demand, Differences::default()) {
                None if host.has_room_when_empty(demand.needs) => return None,
                None => largest
                    .get_or_insert_default()
                    .raise_to(&host.load().free_when_empty),
                mismatch => obstacle.add(host, mismatch),
            }
        }
        if offer != Some(Offer::Unsuitable) && self.would_new_node_suit(group, demand) {
            return None;
        }
        let requests = &demand.needs.requests;
        let too_large = largest
            .as_ref()
            .and_then(|largest| Some((requests.first_lacking_in(largest)?, largest)));
        let end = if offer.is_some() {
            ". No instance type of the group suits it either"
        } else {
            ""
        };
        Some(match too_large {
            Some((name, largest)) if largest.get(name) == 0 => format!("it requests {name}, and no node of the group has any{end}"),
            Some((name, largest)) => format!(
                "it requests {} {name}, and the group's largest node has {} for pods{end}",
                Resources::quantity(name, requests.get(name)),
                Resources::quantity(name, largest.get(name))
            ),
            None if largest.is_some() => {
                "no node of the group is large enough for all its requests at once".into()
            }
            None if self.of_group(group).is_empty() && offer.is_some() => {
                "the group's requirements, taints or instance types rule it out".into()
            }
            None if self.of_group(group).is_empty() => {
                "the group has no node, and nothing shows that a new one would suit the pod's selector, tolerations and volumes".into()
            }
            None => obstacle.describe(demand, "node of the group"),
        })
    }

    fn describe_room(
        &self,
        prospect: &mut Prospect<'a>,
        demand: &Demand<'a>,
        offer: Option<Offer>,
    ) {
        let (mut obstacle, mut with_room) = (Obstacle::of_no_nodes(), Vec::new());
        for host in self.of_group(prospect.position) {
            let fits = demand.needs.requests.fits_in(&host.load().free);
            match host.mismatch(demand) {
                _ if host.node.name == *demand.pod.node => {}
                None if host.is_known() && fits => with_room.push(host.node.name.as_str()),
                None if fits || host.is_pruned() => prospect.unknown_hosts.push(&host.node.name),
                mismatch => obstacle.add(host, mismatch),
            }
        }
        let noun = if demand.pod.node.is_empty() {
            "node"
        } else {
            "other node"
        };
        let (count, unknown) = (with_room.len(), prospect.unknown_hosts.len());
        if count > 0 {
            let unevaluated = demand.unevaluated_names().join(", ");
            let doubt = non_empty(unevaluated).map(|names| {
                format!(" The scheduler may still refuse it there, because of {names}.")
            });
            let (nodes, verb) = (counted(count, noun), agreeing(count, "has", "have"));
            prospect.reason = format!(
                "{nodes} {verb} room for the pod: {}.{}",
                some_names(with_room),
                doubt.unwrap_or_default()
            );
            return;
        }
        let present = if self.of_group(prospect.position).is_empty() {
            "The group has no node".into()
        } else if unknown > 0 {
            format!(
                "The input does not show how full the group's {} {}",
                counted(unknown, "suitable node"),
                agreeing(unknown, "is", "are")
            )
        } else {
            format!(
                "No present node takes the pod: {}",
                obstacle.describe(demand, noun)
            )
        };
        let growth = match (self.growth_for(prospect.position, demand), offer) {
            _ if !self.would_new_node_suit(prospect.position, demand) => {
                "would not help with a new node".into()
            }
            (Growth::OnDemand, Some(Offer::Full)) => Growth::AtLimits.describe(),
            (Growth::OnDemand, Some(Offer::NoInstanceType)) => {
                "has no instance type that suits the pod".into()
            }
            (Growth::OnDemand, _) if demand.pod.node.is_empty() => {
                "can grow. If no node comes, the autoscaler's Events or its log say why".into()
            }
            (growth, _) => growth.describe(),
        };
        prospect.reason = format!("{present}. The group {growth}.");
    }

    /// If the Pod asks for a label that no Node and no group has, returns a sentence that names the nearest label.
    pub fn suggest_label(&self, demand: &Demand<'a>) -> Option<String> {
        if self
            .all
            .iter()
            .any(|host| !host.is_pruned() && host.is_selected_by(demand))
        {
            return None;
        }
        let mut labels: Vec<(&str, &str, &str)> = Vec::new();
        for (position, report) in self.reports.iter().enumerate() {
            let group = report.group.name.as_str();
            labels.extend(
                report
                    .group
                    .node_labels
                    .iter()
                    .map(|(key, value)| (&**key, *value, group)),
            );
            for host in self.of_group(position) {
                labels.extend(host.labels().iter().map(|(key, value)| (key, value, group)));
            }
        }
        let is_unmet = |wanted: &&LabelRequirement| {
            matches!(wanted.operator.as_str(), "In" | "Exists")
                && wanted.key != LabelRequirement::NODE_NAME
                && !labels
                    .iter()
                    .any(|&(key, value, _)| key == wanted.key && wanted.is_met_by(Some(value)))
        };
        let wanted = demand.needs.terms.iter().flatten().find(is_unmet)?;
        let value = wanted.values.first().map_or("", String::as_str);
        // Either the value or the key is wrong.
        let key = nearest_name(
            &wanted.key,
            labels
                .iter()
                .filter(|label| label.0 == wanted.key)
                .map(|label| label.0),
        )
        .or_else(|| {
            nearest_name(
                &wanted.key,
                labels
                    .iter()
                    .filter(|label| label.1 == value)
                    .map(|label| label.0),
            )
        })
        .or_else(|| nearest_name(&wanted.key, labels.iter().map(|label| label.0)))?;
        labels.retain(|label| label.0 == key);
        let value = nearest_name(value, labels.iter().map(|label| label.1))?;
        let (_, _, group) = labels.iter().find(|label| label.1 == value)?;
        Some(format!(
            "No node or group in the input has {wanted}. The nearest label is {key}={value}, of the group {group}."
        ))
    }
}
