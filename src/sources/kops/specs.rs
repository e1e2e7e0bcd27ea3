//! Decodes kOps's Cluster and InstanceGroups.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::apis::kubernetes::meta::{Meta, TYPE};
use crate::decode::{DecodeError, Json, Raw};
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, IfBroken, Kind, Object, Resource, Scope, StatusField};

pub const CLUSTER_LABEL: &str = "kops.k8s.io/cluster";

pub static CLUSTER: Kind = Kind {
    fields: &[
        TYPE,
        Part("metadata", &[Values(&["name", "generation"])]),
        Part(
            "spec",
            &[
                Values(&["cloudProvider", "networkID"]),
                Part("networking", &[Values(&["networkID"])]),
            ],
        ),
    ],
    ..Kind::object(
        "kops_clusters",
        "kOps Cluster",
        Resource::new(
            &["kops.k8s.io"],
            &["v1alpha2"],
            "Cluster",
            "clusters",
            Scope::Cluster,
        )
        .listed_by("kops get cluster -o json"),
        decode_cluster,
    )
};

pub static INSTANCE_GROUP: Kind = Kind {
    fields: &[
        TYPE,
        Part(
            "metadata",
            &[
                Values(&["name", "generation"]),
                Part("labels", &[Values(&[CLUSTER_LABEL])]),
                Part(
                    "annotations",
                    &[Values(&[
                        "openstack.kops.io/serverGroupName",
                        "openstack.kops.io/serverGroupAffinity",
                    ])],
                ),
            ],
        ),
        Part(
            "spec",
            &[Values(&[
                "role", "minSize", "maxSize", "zones", "subnets", "manager",
            ])],
        ),
    ],
    if_broken: IfBroken::SkipGroupAt(&[&["metadata", "name"]]),
    unknown_without: StatusField::ALL,
    ..Kind::object(
        "instance_groups",
        "InstanceGroups",
        Resource::new(
            &["kops.k8s.io"],
            &["v1alpha2"],
            "InstanceGroup",
            "instancegroups",
            Scope::Cluster,
        )
        .listed_by("kops get instancegroups -o json"),
        decode_instance_group,
    )
};

#[derive(Debug)]
pub struct InstanceGroup {
    pub name: String,
    pub cluster: String,
    pub generation: Option<i64>,
    pub role: String,
    pub min: u32,
    pub max: u32,
    pub zones: Vec<String>,
    pub subnets: Vec<String>,
    pub server_group_name: String,
    pub policy: String,
    /// Such a group is a NodePool of Karpenter, and its limits are not those of a cloud's group.
    pub is_managed_by_karpenter: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Node,
    Bastion,
    ControlPlane,
    /// APIServer, Etcd, Scheduler, KubeControllerManager, and any role that a later kOps adds.
    Other,
}

impl Role {
    /// A spec written by hand may leave the role out.
    pub fn of(name: &str) -> Self {
        match name.to_ascii_lowercase().as_str() {
            "node" | "" => Self::Node,
            "bastion" => Self::Bastion,
            "master" | "controlplane" | "control-plane" => Self::ControlPlane,
            _ => Self::Other,
        }
    }
}

impl InstanceGroup {
    pub fn runs_only_etcd(&self) -> bool {
        self.role.eq_ignore_ascii_case("Etcd")
    }

    pub fn role(&self) -> Role {
        Role::of(&self.role)
    }
}

#[derive(Debug)]
pub struct Cluster {
    pub name: String,
    /// None if the generation is 0, which kOps leaves out, or if the spec was written by hand.
    pub generation: Option<i64>,
    /// Empty if the spec names no cloud provider.
    pub cloud_provider: String,
    pub has_network_id: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire<'a> {
    #[serde(borrow)]
    metadata: Meta<'a, Labels, Annotations>,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Labels {
    #[serde(rename = "kops.k8s.io/cluster")]
    cluster: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations {
    #[serde(rename = "openstack.kops.io/serverGroupName")]
    server_group_name: String,
    #[serde(rename = "openstack.kops.io/serverGroupAffinity")]
    policy: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    role: String,
    min_size: Option<u32>,
    max_size: Option<u32>,
    zones: Vec<String>,
    subnets: Vec<String>,
    manager: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireCluster<'a> {
    #[serde(borrow)]
    metadata: Meta<'a>,
    spec: ClusterSpec<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClusterSpec<'a> {
    /// This is the provider's name in v1alpha2. In v1alpha3 it is an object that has the name as its key.
    #[serde(borrow)]
    cloud_provider: Option<Raw<'a>>,
    #[serde(rename = "networkID")]
    network_id: String,
    networking: Networking,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Networking {
    #[serde(rename = "networkID")]
    network_id: String,
}

fn decode_cluster(json: &Json) -> Decoded {
    let WireCluster { mut metadata, spec } = json.parse()?;
    let cloud_provider = match spec.cloud_provider {
        None => Ok(String::new()),
        Some(raw) => match json
            .part(raw)
            .parse::<BTreeMap<String, Option<IgnoredAny>>>()
        {
            Ok(providers) => Ok(providers
                .into_iter()
                .find_map(|(name, settings)| settings.and(Some(name)))
                .unwrap_or_default()),
            Err(_) => json.part(raw).parse(),
        },
    };
    let cluster = Cluster {
        name: metadata.take_name()?,
        generation: metadata.generation,
        cloud_provider: cloud_provider.map_err(|error| error.under("spec.cloudProvider"))?,
        has_network_id: !spec.network_id.is_empty() || !spec.networking.network_id.is_empty(),
    };
    Ok(Some(Object::new(cluster.name.clone(), cluster)))
}

fn decode_instance_group(json: &Json) -> Decoded {
    let Wire { mut metadata, spec } = json.parse()?;
    let mut group = InstanceGroup {
        name: metadata.take_name()?,
        cluster: metadata.labels.cluster,
        generation: metadata.generation,
        role: spec.role,
        min: 0,
        max: 0,
        zones: spec.zones,
        subnets: spec.subnets,
        is_managed_by_karpenter: spec.manager == "Karpenter",
        server_group_name: metadata.annotations.server_group_name,
        policy: metadata
            .annotations
            .policy
            .unwrap_or_else(|| "anti-affinity".into()),
    };
    let default = if matches!(group.role(), Role::Bastion | Role::ControlPlane) {
        1
    } else {
        2
    };
    (group.min, group.max) = (
        spec.min_size.unwrap_or(default),
        spec.max_size.unwrap_or(default),
    );
    if group.max < group.min && !group.is_managed_by_karpenter {
        return Err(DecodeError::new(
            "spec.maxSize",
            format!("expected at least minSize, which is {}", group.min),
        ));
    }
    Ok(Some(Object::new(group.name.clone(), group)))
}
