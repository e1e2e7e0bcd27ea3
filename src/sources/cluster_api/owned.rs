//! Groups Machines and MachineSets by their top-level owner. Each such owner is one group.

use std::collections::{BTreeMap, HashMap};

use chrono::TimeDelta;

use super::machine::CapiMachine;
use super::owner::{Owner, OwnerId, OwnerKind};
use super::remote_node::is_recent;
use crate::model::{Reason, Snapshot};
use crate::time::Time;

const PREFLIGHT_GRACE: TimeDelta = TimeDelta::minutes(2);

#[derive(Default)]
pub struct OwnedObjects<'a> {
    /// None if the owner is not in the input.
    pub owner: Option<&'a Owner>,
    /// The owner's MachineSets, by name.
    pub sets: BTreeMap<&'a str, &'a Owner>,
    pub machines: Vec<&'a CapiMachine>,
}

pub fn by_owner(snapshot: &Snapshot) -> BTreeMap<&OwnerId, OwnedObjects<'_>> {
    let mut groups: BTreeMap<&OwnerId, OwnedObjects> = BTreeMap::new();
    let mut deployment_of_set = BTreeMap::new();
    let mut sets: HashMap<(&str, &str), Vec<&Owner>> = HashMap::new();
    for owner in snapshot.all::<Owner>() {
        if let Some(deployment) = &owner.deployment {
            deployment_of_set.insert(&owner.id, deployment);
            sets.entry((&deployment.namespace, &deployment.name))
                .or_default()
                .push(owner);
        } else {
            groups.entry(&owner.id).or_default().owner = Some(owner);
        }
    }
    for machine in snapshot.all::<CapiMachine>() {
        let id = deployment_of_set
            .get(&machine.owner)
            .copied()
            .unwrap_or(&machine.owner);
        groups.entry(id).or_default().machines.push(machine);
    }
    for (id, owned) in groups
        .iter_mut()
        .filter(|(id, _)| id.kind == OwnerKind::MachineDeployment)
    {
        let own = sets
            .remove(&(&*id.namespace, &*id.name))
            .unwrap_or_default();
        owned.sets = own.into_iter().map(|set| (&*set.id.name, set)).collect();
    }
    groups
}

impl<'a> OwnedObjects<'a> {
    /// Returns the name of the group's cluster, or an empty string if no object names it.
    pub fn cluster(&self) -> &'a str {
        let of_machines = self.machines.iter().map(|machine| &machine.cluster);
        let mut names = self
            .owner
            .map(|owner| &owner.cluster)
            .into_iter()
            .chain(of_machines);
        names
            .find(|name| !name.is_empty())
            .map_or("", String::as_str)
    }

    /// Returns the Machines that were recently created or recently began to be deleted, and have not failed.
    pub fn in_transition(&self, now: Time) -> impl Iterator<Item = &'a CapiMachine> {
        self.machines.iter().copied().filter(move |machine| {
            machine.failure.is_none() && is_recent(machine.deleting_since.or(machine.created), now)
        })
    }

    /// Returns the object that cannot create its Machines, and why. The MachineSets are checked too, because a failed
    /// preflight check shows only there.
    pub fn blocked_scale_up(&self) -> Option<(&'a Owner, &'a Reason)> {
        let wanted_sets = self
            .sets
            .values()
            .copied()
            .filter(|set| set.desired != Some(0));
        self.owner
            .into_iter()
            .chain(wanted_sets)
            .find_map(|object| Some((object, object.blocked_scale_up.as_ref()?)))
    }

    /// Whether a blocked scale-up is only an ordinary wait. A control plane waits for each member before it creates the
    /// next, and workers wait for the control plane.
    pub fn is_waiting_its_turn(&self, now: Time) -> bool {
        let Some((object, reason)) = self
            .blocked_scale_up()
            .filter(|(_, reason)| !reason.text.contains("does not exist"))
        else {
            return false;
        };
        let has_just_begun = reason
            .since
            .is_some_and(|since| now - since < PREFLIGHT_GRACE);
        has_just_begun
            || object.id.kind.is_control_plane() && self.in_transition(now).next().is_some()
    }

    /// Returns when the current rollout began. Without a condition that says so, it is when the current MachineSet was
    /// created, unless a rollback has brought an older one back.
    pub fn rollout_start(&self) -> Option<Time> {
        self.owner?.rolling_out_since.or_else(|| {
            let current = self.sets.values().max_by_key(|set| set.revision)?;
            let is_newest = self.sets.values().all(|set| set.created <= current.created);
            current.created.filter(|_| is_newest)
        })
    }

    pub fn is_up_to_date(&self, machine: &CapiMachine) -> Option<bool> {
        // In a pool, the `UpToDate` condition means only that the Machine is not being deleted.
        if machine.owner.kind == OwnerKind::MachinePool {
            return None;
        }
        if machine.up_to_date.is_some() {
            return machine.up_to_date;
        }
        let owner = self.owner?;
        match owner.id.kind {
            OwnerKind::MachineDeployment => {
                Some(self.sets.get(&*machine.machine_set)?.revision? >= owner.revision?)
            }
            OwnerKind::KubeadmControlPlane
                if machine.version.is_empty() || owner.version.is_empty() =>
            {
                None
            }
            OwnerKind::KubeadmControlPlane if machine.version != owner.version => Some(false),
            OwnerKind::KubeadmControlPlane if !owner.has_outdated_machines => Some(true),
            _ => None,
        }
    }
}
