//! Decodes kOps's Cluster and InstanceGroups, and Nova's servers and server groups.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::decode::{DecodeError, Json, Raw};
use crate::kind::Kind;
use crate::snapshot::{Coverage, Page, Record};
use crate::source::decoders::Decoded;
use crate::source::meta::{Meta, required};
use crate::time::Stamp;

#[derive(Debug)]
pub enum Document {
    Cluster(Cluster),
    InstanceGroup(InstanceGroup),
    Server(Server, Seen),
    ServerGroup(ServerGroup, Seen),
}

/// How much a document vouches for besides itself.
#[derive(Clone, Copy, Debug)]
pub enum Seen {
    /// Nothing: it is shown alone, or in an API reply whose own links tell whether there are more.
    Alone,
    /// The client follows every page, so its list is whole.
    InClientList,
}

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
    pub fn role(&self) -> Role {
        Role::of(&self.role)
    }
}

#[derive(Debug)]
pub struct Cluster {
    pub name: String,
    /// kOps leaves out a generation of 0, and so does a spec that was written by hand.
    pub generation: Option<i64>,
    /// Empty if the spec names none.
    pub cloud_provider: String,
    pub has_network_id: bool,
}

/// The aliases are the client's column titles.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Server {
    #[serde(alias = "ID")]
    pub id: String,
    #[serde(alias = "Name")]
    pub name: String,
    #[serde(alias = "Status")]
    pub status: String,
    #[serde(rename = "OS-EXT-STS:task_state", alias = "Task State")]
    pub task_state: String,
    #[serde(rename = "OS-EXT-AZ:availability_zone", alias = "Availability Zone")]
    pub zone: String,
    /// None in a list made without `--long`, and for a server in an unreachable cell.
    #[serde(alias = "Properties", alias = "properties")]
    pub metadata: Option<ServerMetadata>,
    pub fault: Option<Fault>,
    pub created: Stamp,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ServerMetadata {
    #[serde(rename = "k8s")]
    pub cluster: String,
    #[serde(rename = "KopsInstanceGroup")]
    pub instance_group: String,
    #[serde(rename = "KopsName")]
    pub logical_name: String,
    #[serde(rename = "KopsRole")]
    pub role: String,
    pub cluster_generation: String,
    pub ig_generation: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Fault {
    pub message: String,
    pub created: Stamp,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ServerGroup {
    #[serde(alias = "ID")]
    pub id: String,
    #[serde(alias = "Name")]
    pub name: String,
    /// From microversion 2.64.
    #[serde(alias = "Policy")]
    pub policy: Option<String>,
    #[serde(alias = "Policies")]
    policies: Vec<String>,
    #[serde(alias = "Members")]
    pub members: Option<Vec<String>>,
}

impl ServerGroup {
    pub fn policy(&self) -> &str {
        self.policy
            .as_ref()
            .or(self.policies.first())
            .map_or("", String::as_str)
    }
}

#[derive(Debug, Default)]
pub struct Documents {
    pub clusters: BTreeMap<String, Cluster>,
    pub instance_groups: BTreeMap<String, InstanceGroup>,
    pub servers: BTreeMap<String, Server>,
    pub server_groups: BTreeMap<String, ServerGroup>,
}

impl Document {
    pub fn identity(&self) -> Option<(Kind, &str)> {
        match self {
            Self::Cluster(cluster) => Some((Kind::KopsCluster, &cluster.name)),
            Self::InstanceGroup(group) => Some((Kind::InstanceGroup, &group.name)),
            _ => None,
        }
    }
}

impl Documents {
    pub fn size(&self) -> usize {
        self.instance_groups.len() + self.servers.len() + self.server_groups.len()
    }

    /// A shorter view of a server or a server group does not erase what a fuller one told.
    pub fn add(&mut self, document: Document, coverage: &mut Coverage) {
        let mut note = |kind, seen| match seen {
            Seen::Alone => coverage.see(kind),
            Seen::InClientList => coverage.turn_page(&Page::last(kind)),
        };
        match document {
            Document::Cluster(cluster) => _ = self.clusters.insert(cluster.name.clone(), cluster),
            Document::InstanceGroup(group) => {
                _ = self.instance_groups.insert(group.name.clone(), group)
            }
            Document::Server(mut server, seen) => {
                note(Kind::Server, seen);
                if let Some(known) = self.servers.remove(&server.id) {
                    if server.metadata.is_none() && known.status == server.status {
                        (server.task_state, server.zone) = (known.task_state, known.zone);
                    }
                    server.metadata = server.metadata.or(known.metadata);
                    server.fault = server.fault.or(known.fault);
                    server.created = Stamp(server.created.0.or(known.created.0));
                }
                self.servers.insert(server.id.clone(), server);
            }
            Document::ServerGroup(mut group, seen) => {
                note(Kind::ServerGroup, seen);
                group.members = group.members.or(self
                    .server_groups
                    .remove(&group.id)
                    .and_then(|it| it.members));
                self.server_groups.insert(group.id.clone(), group);
            }
        }
    }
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
}

fn record(document: Document) -> Decoded {
    Ok(Record::Kops(Box::new(document)))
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
    /// A name in v1alpha2, and an object with the name as its key in v1alpha3.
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

pub fn decode_cluster(json: &Json) -> Decoded {
    let WireCluster { mut metadata, spec } = json.parse()?;
    let cloud_provider = match spec.cloud_provider {
        None => Ok(String::new()),
        Some(raw) => match json
            .part(raw)
            .parse::<BTreeMap<String, Option<IgnoredAny>>>()
        {
            Ok(providers) => Ok(providers
                .into_iter()
                .find(|(_, set)| set.is_some())
                .unwrap_or_default()
                .0),
            Err(_) => json.part(raw).parse(),
        },
    };
    record(Document::Cluster(Cluster {
        name: metadata.take_name()?,
        generation: metadata.generation,
        cloud_provider: cloud_provider.map_err(|error| error.under("spec.cloudProvider"))?,
        has_network_id: !spec.network_id.is_empty() || !spec.networking.network_id.is_empty(),
    }))
}

pub fn decode_instance_group(json: &Json) -> Decoded {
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
    if group.max < group.min {
        return Err(DecodeError::new(
            "spec.maxSize",
            format!("expected at least minSize, which is {}", group.min),
        ));
    }
    record(Document::InstanceGroup(group))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wrapper {
    server: Server,
    server_group: ServerGroup,
}

fn seen(json: &Json) -> Result<Seen, DecodeError> {
    #[derive(Deserialize)]
    struct Titles {
        #[serde(rename = "ID")]
        id: Option<IgnoredAny>,
    }
    Ok(if json.parse::<Titles>()?.id.is_some() {
        Seen::InClientList
    } else {
        Seen::Alone
    })
}

pub fn decode_server(json: &Json) -> Decoded {
    server(json.parse()?, seen(json)?)
}

pub fn decode_wrapped_server(json: &Json) -> Decoded {
    server(json.parse::<Wrapper>()?.server, Seen::Alone)
}

fn server(server: Server, seen: Seen) -> Decoded {
    record(Document::Server(
        Server {
            id: required(server.id, "id")?,
            ..server
        },
        seen,
    ))
}

pub fn decode_server_group(json: &Json) -> Decoded {
    server_group(json.parse()?, seen(json)?)
}

pub fn decode_wrapped_server_group(json: &Json) -> Decoded {
    server_group(json.parse::<Wrapper>()?.server_group, Seen::Alone)
}

fn server_group(group: ServerGroup, seen: Seen) -> Decoded {
    record(Document::ServerGroup(
        ServerGroup {
            id: required(group.id, "id")?,
            ..group
        },
        seen,
    ))
}
