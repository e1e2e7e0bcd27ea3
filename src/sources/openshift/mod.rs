//! OpenShift's MachineSets, its control plane and its MachineConfigPools. These groups are read-only.
//!
//! The Machine API creates and deletes machines, but never updates them. The machine-config operator (MCO) updates the
//! Nodes in place, in pools that span MachineSets.

mod config_pool;
mod daemon;
mod degraded;
mod group;
mod health_check;
mod machine;
mod machine_set;
mod members;
mod names;
mod pools;
mod release;
mod remedies;
mod rollout;

use super::{Evidence, Inputs, NodeInputs, Shortcuts, Source};
use crate::apis::kubernetes::{BUDGET, NODE, POD};
use crate::input::ArchiveFolder;
use crate::model::EventMeaning::{DrainFailed, Routine};
use crate::model::{EventKind, Finding, Group, Rule, Snapshot};
use crate::status::Report;
use crate::time::Time;
use config_pool::POOL;
use machine_set::{CONTROL_PLANE_SET, SET};
use names::{MACHINE_API, NAME};

static INPUTS: Inputs = Inputs {
    group_kind: Some(&SET),
    cluster_kinds: &[
        &SET,
        &machine::MACHINE,
        &POOL,
        &CONTROL_PLANE_SET,
        &health_check::HEALTH_CHECK,
        &release::CLUSTER_VERSION,
    ],
    nodes: NodeInputs {
        group_namer: Some(daemon::pool_of_broken_node),
        marks: daemon::MARKS,
        ..NodeInputs::required(daemon::NODE_FIELDS, &[])
    },
    evidence: Evidence {
        events: &[
            EventKind::about(MACHINE_API, "Machine*"),
            // The providers report every wait for a new VM with this reason.
            EventKind::about(MACHINE_API, "Machine").with_reasons(&["FailedUpdate"], Routine),
            EventKind::about("", "Node").with_reasons(
                &["DrainThresholdExceeded", "DrainFailed", "FailedToDrain"],
                DrainFailed,
            ),
        ],
        kinds: &[&release::RENDERED_CONFIG],
        queries: release::queries,
        fields: &[],
    },
    // A cluster on machines that its users provide may have no Machine API, but it has pools.
    shortcuts: Shortcuts {
        root_kind: Some(&POOL),
        ..Shortcuts::NONE
    },
    archive_folders: &[
        // An Insights archive. Its Nodes, Pods and budgets have no `kind`.
        ArchiveFolder::of_kind("config/node/*", &NODE),
        ArchiveFolder::of_kind("config/pod/*/*", &POD),
        ArchiveFolder::of_kind("config/pdbs/*/*", &BUDGET),
        ArchiveFolder::of_kind("config/machines/openshift-machine-api/*", &machine::MACHINE),
        ArchiveFolder::of_kind("machinesets/openshift-machine-api/*", &SET),
        ArchiveFolder::of_kind("config/machineconfigpools/*", &POOL),
        // A must-gather.
        ArchiveFolder::of_kind("cluster-scoped-resources/core/nodes/*", &NODE),
        ArchiveFolder::of_kind(
            "openshift-machine-api/machine.openshift.io/machines/*",
            &machine::MACHINE,
        ),
        ArchiveFolder::of_kind(
            "openshift-machine-api/machine.openshift.io/machinesets/*",
            &SET,
        ),
        ArchiveFolder::of_kind(
            "machineconfiguration.openshift.io/machineconfigpools/*",
            &POOL,
        ),
    ],
    ..Inputs::NONE
};

pub struct OpenShift;

impl Source for OpenShift {
    fn name(&self) -> &'static str {
        NAME
    }

    fn inputs(&self) -> &'static Inputs {
        &INPUTS
    }

    fn rules(&self) -> Vec<&'static Rule> {
        vec![&degraded::NODE_DEGRADED]
    }

    fn discover<'a>(&self, snapshot: &'a Snapshot, now: Time) -> Vec<Group<'a>> {
        group::groups(snapshot, now)
    }

    fn diagnose_cluster(&self, snapshot: &Snapshot, reports: &[Report], now: Time) -> Vec<Finding> {
        rollout::of_shared_pools(snapshot, reports, now)
    }
}
