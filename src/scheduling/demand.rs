//! A Pod that needs a node, with the volumes that go with it.

use crate::model::{
    Constraint, LabelRequirement, Needs, Node, Object, Pod, Snapshot, Term, Volume, VolumeClaim,
};
use crate::text::either;

pub struct Demand<'a> {
    pub pod: &'a Pod,
    pub needs: &'a Needs,
    /// The volumes that only some nodes can reach, each with the name of its claim.
    pub volumes: Vec<(&'a str, &'a Volume)>,
    has_unseen_volume: bool,
}

impl<'a> Demand<'a> {
    pub fn of(snapshot: &'a Snapshot, pod: &'a Pod) -> Self {
        let mut demand = Self {
            pod,
            needs: &pod.needs,
            volumes: Vec::new(),
            has_unseen_volume: false,
        };
        for name in &pod.claims {
            let claim = snapshot.get::<VolumeClaim>(&Object::namespaced_key(&pod.namespace, name));
            if claim.is_some_and(|claim| claim.volume.is_empty()) {
                continue;
            }
            match claim.and_then(|claim| snapshot.get::<Volume>(&claim.volume)) {
                Some(volume) if volume.terms.is_empty() && volume.zones.is_none() => {}
                Some(volume) => demand.volumes.push((name, volume)),
                None => demand.has_unseen_volume = true,
            }
        }
        demand
    }

    pub fn unevaluated(&self) -> impl Iterator<Item = Constraint> {
        let of_volumes = self.has_unseen_volume.then_some(Constraint::UnseenVolume);
        self.needs.unevaluated.iter().copied().chain(of_volumes)
    }

    pub fn unevaluated_names(&self) -> Vec<String> {
        self.unevaluated()
            .map(|constraint| constraint.to_string())
            .collect()
    }

    /// Whether the Pod or one of its volumes names the nodes that it may use, so that no new node can suit it.
    pub fn is_tied_to_present_nodes(&self, snapshot: &Snapshot) -> bool {
        let names_nodes = |term: &Term| {
            term.iter()
                .any(|requirement| names_nodes(requirement, snapshot))
        };
        let of_volumes = self.volumes.iter().map(|(_, volume)| &volume.terms);
        of_volumes
            .chain([&self.needs.terms])
            .any(|terms| !terms.is_empty() && terms.iter().all(names_nodes))
    }

    /// Returns the node selector and the node affinity as `kubectl get nodes -l` would take them.
    pub fn selector(&self) -> String {
        describe(&self.needs.terms)
    }
}

/// The CSI drivers for local disks each have a label of their own, such as `topology.topolvm.io/node`.
fn names_nodes(requirement: &LabelRequirement, snapshot: &Snapshot) -> bool {
    let LabelRequirement {
        key,
        operator,
        values,
    } = requirement;
    let is_of_driver = ["node", "nodename", "nodeid", "hostname"]
        .iter()
        .any(|ending| key.ends_with(ending))
        && values.iter().all(|name| snapshot.has::<Node>(name));
    operator == "In"
        && (key == Node::HOSTNAME_LABEL || key == LabelRequirement::NODE_NAME || is_of_driver)
}

fn describe(terms: &[Term]) -> String {
    let mut alternatives = Vec::new();
    for term in terms {
        let requirements: Vec<String> = term.iter().map(ToString::to_string).collect();
        alternatives.push(requirements.join(","));
    }
    either(&Vec::from_iter(alternatives.iter().map(String::as_str)))
}

/// Returns a clause such as `its volume data-0 is in zone-c`.
pub fn describe_volume(claim: &str, volume: &Volume) -> String {
    let only_requirement = match &volume.terms[..] {
        [] => volume.zones.as_ref(),
        [term] => term.first().filter(|_| term.len() == 1),
        _ => None,
    };
    let place = match only_requirement.filter(|requirement| requirement.operator == "In") {
        Some(LabelRequirement { key, values, .. }) if key.ends_with("zone") => {
            format!(
                "is in {}",
                either(&Vec::from_iter(values.iter().map(String::as_str)))
            )
        }
        Some(LabelRequirement { key, values, .. }) if key == Node::HOSTNAME_LABEL => {
            format!("is on the node {}", values.join(" and "))
        }
        _ => format!("needs a node with {}", describe(&volume.terms)),
    };
    format!("its volume {claim} {place}")
}
