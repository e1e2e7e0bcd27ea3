//! The names that OpenShift's objects share.

use crate::model::{Command, Resource, Scope};

pub const NAME: &str = "openshift";
pub const MACHINE_API: &str = "machine.openshift.io";
pub const CONFIG_API: &str = "machineconfiguration.openshift.io";
pub const NAMESPACE: &str = "openshift-machine-api";
/// The name of the control plane's pool, and of its machines' role.
pub const MASTER: &str = "master";
pub const WORKER: &str = "worker";

pub const fn machine_resource(
    versions: &'static [&'static str],
    kind: &'static str,
    plural: &'static str,
) -> Resource {
    Resource::new(
        &[MACHINE_API],
        versions,
        kind,
        plural,
        Scope::Namespace(NAMESPACE),
    )
}

/// `kind` is a kind of the Machine API, in lower case.
pub fn describe(kind: &str, name: &str) -> Command {
    Command::describe(&format!("{kind}.{MACHINE_API}"), NAMESPACE, name)
}
