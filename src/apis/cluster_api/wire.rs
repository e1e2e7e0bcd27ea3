//! The JSON layout of Cluster API's objects. The same structs decode v1beta1 and v1beta2.

use serde::Deserialize;

use crate::apis::kubernetes::meta::{Condition, Meta, NameRef};
use crate::apis::kubernetes::rolling_update::RollingUpdate;
use crate::apis::kubernetes::tags::RawTags;
use crate::decode::{DecodeError, Json, Str};
use crate::time::Stamp;

pub const API_GROUP: &str = "cluster.x-k8s.io";
pub const VERSIONS: &[&str] = &["v1beta1", "v1beta2"];
pub const PAUSED_ANNOTATION: &str = "cluster.x-k8s.io/paused";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Wire<'a, Spec: Default> {
    #[serde(borrow)]
    api_version: Str<'a>,
    pub metadata: Meta<'a, RawTags<'a>, Annotations>,
    pub spec: Spec,
    pub status: Status<'a>,
}

/// The labels that Cluster API itself sets. A string is empty if the object does not have the label.
pub struct Labels {
    pub cluster: String,
    pub deployment: String,
    pub set: String,
    pub pool: String,
    pub control_plane: String,
    pub is_control_plane: bool,
    pub topology_deployment: String,
    pub topology_pool: String,
    pub is_of_topology: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Annotations {
    /// The object is paused whatever the value is, even `false`.
    #[serde(rename = "cluster.x-k8s.io/paused")]
    pub paused: Option<serde::de::IgnoredAny>,
    #[serde(rename = "machinedeployment.clusters.x-k8s.io/revision")]
    pub revision: String,
    #[serde(rename = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size")]
    pub min_size: Option<String>,
    #[serde(rename = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size")]
    pub max_size: Option<String>,
    #[serde(rename = "cluster.x-k8s.io/replicas-managed-by")]
    pub replicas_managed_by: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MachineSpec {
    pub cluster_name: String,
    pub version: String,
    #[serde(rename = "providerID")]
    pub provider_id: String,
    pub failure_domain: String,
    pub infrastructure_ref: Option<Box<InfrastructureRef>>,
    /// A Go duration, such as `10m`. Only v1beta1 has this field.
    pub node_drain_timeout: String,
    pub deletion: Deletion,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Deletion {
    pub node_drain_timeout_seconds: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InfrastructureRef {
    pub kind: String,
    pub name: String,
    /// v1beta1 has `apiVersion`, and v1beta2 has `apiGroup` instead.
    pub api_version: String,
    pub api_group: String,
}

/// The spec of every kind other than Machine.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerSpec<'a> {
    pub cluster_name: String,
    pub replicas: Option<u32>,
    pub paused: bool,
    pub version: String,
    pub failure_domains: Vec<String>,
    #[serde(rename = "providerIDList")]
    pub provider_ids: Vec<String>,
    pub template: Template,
    /// v1beta2 has the strategy under `rollout` instead.
    #[serde(borrow)]
    pub strategy: Option<Strategy<'a>>,
    pub rollout: Rollout<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Template {
    pub spec: MachineSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Rollout<'a> {
    #[serde(borrow)]
    pub strategy: Option<Strategy<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Strategy<'a> {
    pub r#type: String,
    #[serde(borrow)]
    pub rolling_update: RollingUpdate<'a>,
}

/// Each API version nests the other version's conditions and counts in its own status: v1beta1 under `v1beta2`, and
/// v1beta2 under `deprecated.v1beta1`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status<'a> {
    #[serde(borrow)]
    pub conditions: Vec<Condition<'a>>,
    pub failure_message: Str<'a>,
    pub observed_generation: Option<i64>,
    pub phase: Str<'a>,
    pub failure_domain: String,
    pub certificates_expiry_date: Stamp,
    pub node_ref: NameRef,
    pub node_refs: Vec<NameRef>,
    pub node_info: NodeInfo,
    pub replicas: Option<u32>,
    pub ready_replicas: Option<u32>,
    pub updated_replicas: Option<u32>,
    pub up_to_date_replicas: Option<u32>,
    pub targets: Vec<String>,
    v1beta2: Option<Box<Status<'a>>>,
    pub deprecated: Deprecated<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Deprecated<'a> {
    #[serde(borrow)]
    pub v1beta1: Option<Box<Status<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeInfo {
    pub kubelet_version: String,
}

impl<'a, Spec: Default> Wire<'a, Spec> {
    pub fn labels(&self, json: &Json<'a>) -> Result<Labels, DecodeError> {
        let labels = self.metadata.labels.as_labels(json);
        Ok(Labels {
            cluster: labels.text("cluster.x-k8s.io/cluster-name")?,
            deployment: labels.text("cluster.x-k8s.io/deployment-name")?,
            set: labels.text("cluster.x-k8s.io/set-name")?,
            pool: labels.text("cluster.x-k8s.io/pool-name")?,
            control_plane: labels.text("cluster.x-k8s.io/control-plane-name")?,
            is_control_plane: labels.get("cluster.x-k8s.io/control-plane")?.is_some(),
            topology_deployment: labels.text("topology.cluster.x-k8s.io/deployment-name")?,
            topology_pool: labels.text("topology.cluster.x-k8s.io/pool-name")?,
            is_of_topology: labels.get("topology.cluster.x-k8s.io/owned")?.is_some(),
        })
    }

    fn is_old_version(&self) -> bool {
        self.api_version.ends_with("/v1beta1") || self.api_version.contains("/v1alpha")
    }

    /// Returns the part of the status that has the v1beta2 format.
    pub fn new_status(&self) -> Option<&Status<'a>> {
        if self.is_old_version() {
            self.status.v1beta2.as_deref()
        } else {
            Some(&self.status)
        }
    }

    pub fn old_status(&self) -> Option<&Status<'a>> {
        if self.is_old_version() {
            Some(&self.status)
        } else {
            self.status.deprecated.v1beta1.as_deref()
        }
    }

    /// Returns the v1beta2 conditions. Several condition types exist in both versions, with different meanings.
    pub fn new_conditions(&self) -> &[Condition<'a>] {
        self.new_status().map_or(&[], |status| &status.conditions)
    }

    pub fn old_conditions(&self) -> &[Condition<'a>] {
        self.old_status().map_or(&[], |status| &status.conditions)
    }

    pub fn new_condition(&self, name: &str) -> Option<&Condition<'a>> {
        self.new_conditions()
            .iter()
            .find(|condition| condition.r#type == name)
    }

    pub fn old_condition(&self, name: &str) -> Option<&Condition<'a>> {
        self.old_conditions()
            .iter()
            .find(|condition| condition.r#type == name)
    }

    /// Finds a v1beta2 condition, or a v1beta1 condition if the object has no v1beta2 conditions at all.
    pub fn condition(&self, name: &str) -> Option<&Condition<'a>> {
        if self.new_conditions().is_empty() {
            self.old_condition(name)
        } else {
            self.new_condition(name)
        }
    }
}

impl InfrastructureRef {
    /// Returns the resource's name in the form that kubectl accepts, `<kind>.<group>`.
    pub fn resource(&self) -> String {
        let group = self
            .api_version
            .split_once('/')
            .map_or(&*self.api_group, |(group, _)| group);
        format!("{}.{group}", self.kind.to_lowercase())
            .trim_end_matches('.')
            .into()
    }
}
