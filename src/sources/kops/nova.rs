//! Decodes Nova's servers and server groups, from the API or from the client.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::apis::openstack::errors::{LIST_SERVER_GROUPS, LIST_SERVERS};
use crate::decode::{DecodeError, Json, required};
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, Kind, Object, Origin, PartialView, Presence, Shape, Snapshot};
use crate::time::Stamp;

pub static SERVER: Kind = Kind {
    fields: &[
        Values(&["ID", "Name", "Status", "Task State", "Availability Zone"]),
        Part(
            "Properties",
            &[Values(&[
                "k8s",
                "KopsInstanceGroup",
                "KopsName",
                "KopsRole",
                "cluster_generation",
                "ig_generation",
            ])],
        ),
        Values(&[
            "id",
            "name",
            "status",
            "OS-EXT-STS:task_state",
            "OS-EXT-AZ:availability_zone",
            "created",
        ]),
        Part("fault", &[Values(&["message", "created"])]),
    ],
    ..Kind::document(
        "servers",
        "Nova server",
        "Nova servers",
        Origin::Client {
            command: LIST_SERVERS,
            shapes: &[
                Shape::new(&["ID", "Name", "Status"], decode_server),
                Shape::new(&["id", "status", "properties"], decode_server),
                Shape::new(&["id", "status", "metadata"], decode_server),
                Shape::new(&["server{"], decode_wrapped_server),
            ],
        },
        decode_server,
    )
};

pub static SERVER_GROUP: Kind = Kind {
    fields: &[Values(&["ID", "Name", "Policy", "Policies", "Members"])],
    ..Kind::document(
        "server_groups",
        "Nova server group",
        "Nova server groups",
        Origin::Client {
            command: LIST_SERVER_GROUPS,
            shapes: &[
                Shape::new(&["ID", "Policy"], decode_server_group),
                Shape::new(&["ID", "Policies"], decode_server_group),
                Shape::new(&["id", "members"], decode_server_group),
                Shape::new(&["server_group{"], decode_wrapped_server_group),
            ],
        },
        decode_server_group,
    )
};

/// Whether the input has a complete list of `kind`, which is servers or server groups. The client prints an empty list
/// as a bare `[]`, which does not show its kind. So `[]` counts only if there is one for each missing list. For
/// example, if the input has neither servers nor server groups, it needs two.
pub fn is_listed(snapshot: &Snapshot, kind: &'static Kind) -> bool {
    let coverage = &snapshot.coverage;
    let is_left_out = |kind| coverage.presence(kind) == Presence::LeftOut;
    if is_left_out(kind) {
        return snapshot.empty_lists
            >= [&SERVER, &SERVER_GROUP]
                .into_iter()
                .filter(|&kind| is_left_out(kind))
                .count();
    }
    coverage.has_whole_list(kind)
        || coverage.assume_complete && coverage.is_listed(kind) && !coverage.lacks_page(kind)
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
    /// None if the list was made without `--long`, or if the server is in an unreachable cell.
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
    /// Nova returns this field from microversion 2.64 on, and `policies` before that.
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

impl PartialView for Server {
    fn complete_from(&mut self, earlier: Self) {
        if self.metadata.is_none() && earlier.status == self.status {
            (self.task_state, self.zone) = (earlier.task_state, earlier.zone);
        }
        self.metadata = self.metadata.take().or(earlier.metadata);
        self.fault = self.fault.take().or(earlier.fault);
        if self.created.time().is_none() {
            self.created = earlier.created;
        }
    }
}

impl PartialView for ServerGroup {
    fn complete_from(&mut self, earlier: Self) {
        self.members = self.members.take().or(earlier.members);
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wrapper {
    server: Server,
    server_group: ServerGroup,
}

/// Only the rows of the client's lists use column titles as keys.
fn is_list_row(json: &Json) -> Result<bool, DecodeError> {
    #[derive(Deserialize)]
    struct Titles {
        #[serde(rename = "ID")]
        id: Option<IgnoredAny>,
    }
    Ok(json.parse::<Titles>()?.id.is_some())
}

fn object(json: &Json, id: String, document: impl PartialView) -> Decoded {
    let mut object = Object::partial(required(id, "id")?, document);
    object.is_from_whole_list = is_list_row(json)?;
    Ok(Some(object))
}

fn decode_server(json: &Json) -> Decoded {
    let server: Server = json.parse()?;
    object(json, server.id.clone(), server)
}

fn decode_wrapped_server(json: &Json) -> Decoded {
    let Wrapper { server, .. } = json.parse()?;
    object(json, server.id.clone(), server)
}

fn decode_server_group(json: &Json) -> Decoded {
    let group: ServerGroup = json.parse()?;
    object(json, group.id.clone(), group)
}

fn decode_wrapped_server_group(json: &Json) -> Decoded {
    let Wrapper { server_group, .. } = json.parse()?;
    object(json, server_group.id.clone(), server_group)
}
