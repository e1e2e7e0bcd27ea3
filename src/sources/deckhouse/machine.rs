//! MachineDeployments and Machines in a form that is the same for MCM and Cluster API.

use crate::apis::cluster_api::wire::InfrastructureRef;
use crate::failure::Failure;
use crate::fields::Field::{self, Matching, Part, Values};
use crate::fields::Test;
use crate::model::{DeletionStage, IfBroken, Object, Reason, Retry, Snapshot};
use crate::time::Time;

pub use crate::sources::deckhouse_machines::{DEPLOYMENT_GROUP_LABEL, NAMESPACE};

pub const GROUP_LABEL_FIELD: Field = Part(
    "metadata",
    &[Part("labels", &[Values(&[DEPLOYMENT_GROUP_LABEL])])],
);
pub const SKIP_LABELLED_GROUP: IfBroken =
    IfBroken::SkipGroupAt(&[&["metadata", "labels", DEPLOYMENT_GROUP_LABEL]]);
pub const MACHINE_SET_FIELD: Field = Part(
    "metadata",
    &[Matching(
        "ownerReferences",
        Test::OneOf("kind", &["MachineSet"]),
        &[Values(&["kind", "name"])],
    )],
);

pub const ROLLOUT_FIELDS: &[Field] = &[
    Part("metadata", &[Values(&["generation"])]),
    Part(
        "status",
        &[Values(&[
            "observedGeneration",
            "replicas",
            "updatedReplicas",
            "upToDateReplicas",
        ])],
    ),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Api {
    #[default]
    Mcm,
    ClusterApi,
}

#[derive(Debug, Default)]
pub struct MachineDeployment {
    pub api: Api,
    pub name: String,
    pub group: Option<String>,
    pub zone: Option<String>,
    pub replicas: u32,
    pub is_paused: bool,
    pub has_unobserved_spec: bool,
    pub outdated_machines: u32,
    pub is_frozen: bool,
    /// Why the MachineDeployment is frozen. This comes from the `Frozen` condition or from the freeze label, because
    /// MCM does not always set both.
    pub freeze_reason: Option<String>,
    pub failures: Vec<Failure>,
}

#[derive(Debug, Default)]
pub struct GroupMachine {
    pub api: Api,
    pub name: String,
    pub group: Option<String>,
    pub machine_set: String,
    pub provider_id: String,
    pub node_name: String,
    pub created: Option<Time>,
    pub deleting_since: Option<Time>,
    pub is_running: bool,
    /// A failure that counts in the group's status. MCM lists such failures on the MachineDeployment instead.
    pub failure: Option<Box<Failure>>,
    /// A failed operation, such as a drain. It is used only in findings, and does not count in the status.
    pub last_failed_operation: Option<Box<Failure>>,
    pub retry: Option<Retry>,
    /// What the Machine reports about why it is waiting.
    pub reasons: Vec<Reason>,
    pub deletion_stage: Option<DeletionStage>,
    pub infrastructure: Option<Box<InfrastructureRef>>,
}

impl MachineDeployment {
    pub fn autoscaler_id(&self) -> String {
        match self.api {
            Api::Mcm => self.name.clone(),
            Api::ClusterApi => format!("MachineDeployment/{NAMESPACE}/{}", self.name),
        }
    }
}

impl GroupMachine {
    pub fn into_object(self) -> Object {
        let failures = self.failure.iter().chain(&self.last_failed_operation);
        let weight =
            1 + self.reasons.len() + failures.map(|failure| failure.weight()).sum::<usize>();
        Object::new(self.name.clone(), self).weighing(weight)
    }

    /// A MachineSet is named `<deployment>-<hash>`.
    pub fn deployment_name(&self) -> &str {
        self.machine_set
            .rsplit_once('-')
            .map_or("", |(deployment, _)| deployment)
    }
}

/// Returns MCM's MachineDeployments and then Cluster API's, each sorted by name.
pub fn deployments(snapshot: &Snapshot) -> Vec<&MachineDeployment> {
    let mut deployments: Vec<&MachineDeployment> = snapshot.all().collect();
    deployments.sort_by_key(|deployment| deployment.api);
    deployments
}

/// Returns MCM's Machines and then Cluster API's, each sorted by name.
pub fn machines(snapshot: &Snapshot) -> Vec<&GroupMachine> {
    let mut machines: Vec<&GroupMachine> = snapshot.all().collect();
    machines.sort_by_key(|machine| machine.api);
    machines
}
