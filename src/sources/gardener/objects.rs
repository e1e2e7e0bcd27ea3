//! Sorts Workers, MachineDeployments and Machines into pools.

use std::collections::{BTreeMap, HashMap};

use super::deployment::Deployment;
use super::machine::PoolMachine;
use super::names::zone_number;
use super::worker::{LastError, Pool, Worker};
use crate::model::{Snapshot, saturate};

#[derive(Default)]
pub struct Objects<'a> {
    pub spec: Option<&'a Pool>,
    pub worker: Option<&'a Worker>,
    pub deployments: Vec<&'a Deployment>,
    /// Each Machine comes with its MachineDeployment, if the input has that.
    pub machines: Vec<(&'a PoolMachine, Option<&'a Deployment>)>,
}

/// The key is a namespace and the name of a pool.
pub fn by_pool(snapshot: &Snapshot) -> BTreeMap<(&str, &str), Objects<'_>> {
    let mut pools: BTreeMap<(&str, &str), Objects> = BTreeMap::new();
    let mut by_name = HashMap::new();
    for deployment in snapshot.all::<Deployment>() {
        by_name.insert((&*deployment.namespace, &*deployment.name), deployment);
        pools
            .entry((&deployment.namespace, deployment.group()))
            .or_default()
            .deployments
            .push(deployment);
    }
    for machine in snapshot.all::<PoolMachine>() {
        let deployment = by_name
            .get(&(&*machine.namespace, &*machine.deployment))
            .copied();
        let without_pool = if machine.deployment.is_empty() {
            "machines"
        } else {
            &machine.deployment
        };
        let pool = deployment
            .map(Deployment::group)
            .or(machine.pool.as_deref())
            .unwrap_or(without_pool);
        pools
            .entry((&machine.namespace, pool))
            .or_default()
            .machines
            .push((machine, deployment));
    }
    for worker in snapshot.all::<Worker>() {
        for pool in &worker.pools {
            let objects = pools.entry((&worker.namespace, &pool.name)).or_default();
            (objects.spec, objects.worker) = (Some(pool), Some(worker));
        }
    }
    pools
}

impl<'a> Objects<'a> {
    pub fn worker_error(&self) -> Option<&'a LastError> {
        self.worker?.error.as_ref()
    }

    /// Adds up a number over the pool's zones.
    pub fn total(&self, field: fn(&Deployment) -> u32) -> u32 {
        saturate(
            self.deployments
                .iter()
                .map(|own| u64::from(field(own)))
                .sum(),
        )
    }

    /// Returns None if the input has no MachineDeployment of the pool.
    pub fn desired(&self) -> Option<u32> {
        (!self.deployments.is_empty()).then(|| self.total(|own| own.replicas))
    }

    /// A node template has the zone only on some clouds. Elsewhere the MachineDeployment's name has the zone's number.
    pub fn zone_of(&self, deployment: &'a Deployment) -> Option<&'a str> {
        if deployment.zone.is_some() {
            return deployment.zone.as_deref();
        }
        let number = zone_number(&deployment.name).filter(|_| deployment.pool.is_some())?;
        let listed = self
            .spec
            .and_then(|pool| pool.zones.get(number.checked_sub(1)?));
        listed
            .map(String::as_str)
            .or(deployment.name.rsplit('-').next())
    }
}
