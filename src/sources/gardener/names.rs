//! How Gardener's objects name their pool.

use crate::apis::mcm::{API_GROUP, VERSIONS};
use crate::decode::Json;
use crate::model::{Command, Object, Resource, Scope};
use crate::sources::deckhouse_machines;

pub const NAME: &str = "gardener";
pub const POOL_LABEL: &str = "worker.gardener.cloud/pool";
/// The label by which a Machine names its MachineDeployment.
pub const DEPLOYMENT_LABEL: &str = "name";

pub const fn resource(kind: &'static str, plural: &'static str) -> Resource {
    Resource::new(
        &[API_GROUP],
        VERSIONS,
        kind,
        plural,
        Scope::OtherNamespaces(deckhouse_machines::NAMESPACE),
    )
}

pub fn describe(kind: &str, namespace: &str, name: &str) -> Command {
    Command::describe(&format!("{kind}.{API_GROUP}"), namespace, name)
}

/// MCM calls a MachineSet `<deployment>-<hash>`.
pub fn deployment_of_set(set: &str) -> &str {
    set.rsplit_once('-')
        .map_or(set, |(deployment, _)| deployment)
}

/// Returns the `<N>` in the name `<namespace>-<pool>-z<N>`, which Gardener gives a MachineDeployment.
pub fn zone_number(deployment: &str) -> Option<usize> {
    deployment.rsplit_once("-z")?.1.parse().ok()
}

/// Returns how the names of a pool's MachineDeployments and Machines start.
pub fn name_prefix(namespace: &str, pool: &str) -> String {
    format!("{namespace}-{pool}-z")
}

/// Returns the long name of the group that an undecodable object names at the first of these paths.
pub fn group_of_broken(json: &Json, paths: &[&[&str]]) -> Option<String> {
    let pool = paths.iter().find_map(|path| json.text_at(path))?;
    Some(Object::namespaced_key(
        &json.text_at(&["metadata", "namespace"])?,
        &pool,
    ))
}
