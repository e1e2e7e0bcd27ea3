//! Decodes a ManagedNode, which is a user's request for one node of a given size.

use serde::Deserialize;

use super::files::{Interface, MachineSize};
use crate::apis::kubernetes::meta::{LIFETIME, Meta, TYPE};
use crate::decode::Json;
use crate::failure::{Failure, Operation};
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, IfBroken, Kind, Object, Resource, Scope, StatusField};
use crate::time::{Stamp, Time};

pub static MANAGED_NODE: Kind = Kind {
    fields: &[
        TYPE,
        LIFETIME,
        Part("metadata", &[Values(&["name", "uid"])]),
        Part(
            "spec",
            &[
                Values(&[
                    "nodegroup",
                    "controlPlane",
                    "allowDeployment",
                    "labels",
                    "annotations",
                    "networks",
                ]),
                Values(&["vcpus", "memorySizeInMb", "diskSizeInMb"]),
            ],
        ),
        Part(
            "status",
            &[Values(&["code", "message", "nodename", "lastUpdateTime"])],
        ),
    ],
    if_broken: IfBroken::SkipGroupAt(&[&["spec", "nodegroup"]]),
    unknown_without: &[StatusField::Failures, StatusField::UpToDate],
    ..Kind::object(
        "managed_nodes",
        "ManagedNodes",
        Resource::new(
            &["nodemanager.aldunelabs.com"],
            &["v1alpha1"],
            "ManagedNode",
            "managednodes",
            Scope::Cluster,
        ),
        decode,
    )
};

#[derive(Debug)]
pub struct ManagedNode {
    pub name: String,
    pub uid: String,
    pub created: Option<Time>,
    pub deleting: bool,
    pub spec: Spec,
    pub status: Status,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub nodegroup: String,
    pub control_plane: bool,
    pub allow_deployment: bool,
    vcpus: Option<u32>,
    memory_size_in_mb: Option<u32>,
    disk_size_in_mb: Option<u32>,
    /// Each entry has the form `key=value`.
    pub labels: Vec<String>,
    pub annotations: Vec<String>,
    pub networks: Vec<Interface>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    code: u32,
    message: String,
    pub nodename: String,
    last_update_time: Stamp,
}

/// The values of `status.code`, in numerical order.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::FromRepr)]
#[repr(u32)]
pub enum Phase {
    NeedToCreated,
    Creation,
    Created,
    CreationFailed,
    Deletion,
    Deleted,
    GroupNotFound,
    NiceLimitReached,
}

impl Phase {
    pub fn reason(self) -> String {
        format!("StatusManagedNode{self}")
    }
}

fn decode(json: &Json) -> Decoded {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Wire<'a> {
        #[serde(borrow)]
        metadata: Meta<'a>,
        spec: Spec,
        status: Status,
    }
    let Wire {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    let request = ManagedNode {
        name: metadata.take_name()?,
        uid: metadata.uid,
        created: metadata.creation_timestamp.time(),
        deleting: metadata.deletion_timestamp.time().is_some(),
        spec,
        status,
    };
    Ok(Some(Object::new(request.name.clone(), request)))
}

impl ManagedNode {
    pub fn phase(&self) -> Option<Phase> {
        Phase::from_repr(self.status.code)
    }

    pub fn awaits_admission(&self) -> bool {
        !self.deleting
            && matches!(
                self.phase(),
                Some(Phase::NeedToCreated | Phase::GroupNotFound | Phase::NiceLimitReached)
            )
    }

    pub fn is_in_creation(&self) -> bool {
        self.phase() == Some(Phase::Creation)
    }

    pub fn failure(&self) -> Option<Failure> {
        let has_failed = |phase: &Phase| {
            matches!(
                phase,
                Phase::CreationFailed | Phase::GroupNotFound | Phase::NiceLimitReached
            )
        };
        let phase = self.phase().filter(has_failed)?;
        let message = if self.status.message.is_empty() {
            phase.reason()
        } else {
            self.status.message.clone()
        };
        Some(Failure::new(
            &self.name,
            Operation::Create,
            message,
            self.status.last_update_time.time().or(self.created),
        ))
    }

    /// Whether the autoscaler has created a VM for this request, or is creating one.
    pub fn has_machine(&self) -> bool {
        matches!(
            self.phase(),
            Some(Phase::Creation | Phase::Created | Phase::Deletion)
        )
    }

    /// Each size that the spec leaves out gets the CRD's default. It is then lowered to its maximum, and finally raised
    /// to its minimum.
    pub fn size(&self, limits: &SizeLimits) -> MachineSize {
        let (spec, SizeLimits { min, max }) = (&self.spec, limits);
        MachineSize {
            vcpus: spec.vcpus.unwrap_or(2).min(max.vcpus).max(min.vcpus),
            memsize: spec
                .memory_size_in_mb
                .unwrap_or(2048)
                .min(max.memsize)
                .max(min.memsize),
            disksize: spec
                .disk_size_in_mb
                .unwrap_or(10_240)
                .min(max.disksize)
                .max(min.disksize),
        }
    }
}

/// The autoscaler's `--min-managednode-*` and `--max-managednode-*`.
#[derive(Clone, Copy)]
pub struct SizeLimits {
    pub min: MachineSize,
    pub max: MachineSize,
}

impl SizeLimits {
    pub const DEFAULT: Self = Self {
        min: MachineSize {
            vcpus: 2,
            memsize: 1024,
            disksize: 10_240,
        },
        max: MachineSize {
            vcpus: 32,
            memsize: 131_072,
            disksize: 1_048_576,
        },
    };
}
