//! Decodes Magnum's and Heat's documents, from the API or from the client.
//!
//! A stack's parameters and a group's labels can hold credentials, so only the labels that we need are read.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::documents::{
    Autoscaling, CHECK_FAILED, Cluster, LooseRefsMap, MINIONS, NODE_CONFIG, NodeGroup,
    RecentDeletions, RefsMap, Resource, SERVERS, Stack, id_key, index_of,
};
use crate::apis::openstack::errors::{LIST_NODE_GROUPS, LIST_RESOURCES};
use crate::decode::{DecodeError, Json, Raw, Str, required};
use crate::fields::Field::{self, Matching, Part, Values};
use crate::fields::Test;
use crate::model::{Decoded, Kind, Object, Origin, Shape};
use crate::time::Stamp;

const LABELS: Field = Part(
    "labels",
    &[Values(&[
        "kube_tag",
        "auto_scaling_enabled",
        "min_node_count",
        "max_node_count",
    ])],
);

pub static CLUSTER: Kind = Kind {
    fields: &[
        Values(&["uuid", "name", "status", "cluster_template_id", "stack_id"]),
        LABELS,
    ],
    ..Kind::document(
        "magnum_clusters",
        "Magnum cluster",
        "Magnum cluster",
        Origin::Client {
            command: "openstack coe cluster show CLUSTER -f json",
            shapes: &[Shape::new(&["cluster_template_id"], decode_cluster)],
        },
        decode_cluster,
    )
};

pub static NODE_GROUP: Kind = Kind {
    fields: &[
        Values(&[
            "uuid",
            "name",
            "role",
            "cluster_id",
            "stack_id",
            "status",
            "status_reason",
        ]),
        Values(&[
            "node_count",
            "min_node_count",
            "max_node_count",
            "created_at",
            "updated_at",
        ]),
        LABELS,
    ],
    ..Kind::document(
        "nodegroups",
        "Magnum node group",
        "Magnum node groups",
        Origin::Client {
            command: LIST_NODE_GROUPS,
            shapes: &[
                Shape::new(&["uuid", "cluster_id"], decode_node_group),
                Shape::new(&["uuid", "role"], decode_node_group),
            ],
        },
        decode_node_group,
    )
};

pub static RESOURCE: Kind = Kind {
    fields: &[
        Values(&[
            "resource_name",
            "physical_resource_id",
            "resource_status",
            "resource_status_reason",
        ]),
        Values(&[
            "updated_time",
            "creation_time",
            "stack_name",
            "links",
            "description",
        ]),
        Part("attributes", &[Values(&["removed_rsrc_list"])]),
    ],
    ..Kind::document(
        "resources",
        "Heat resource",
        "Heat resources",
        Origin::Client {
            command: LIST_RESOURCES,
            shapes: &[
                Shape::new(&["resource_name"], decode_resource),
                Shape::new(&["resource{"], decode_wrapped_resource),
            ],
        },
        decode_resource,
    )
};

pub static STACK: Kind = Kind {
    fields: &[
        Values(&[
            "id",
            "stack_name",
            "parent",
            "stack_status",
            "stack_status_reason",
        ]),
        Matching(
            "outputs",
            Test::OneOf("output_key", &["refs_map"]),
            &[Values(&["output_key", "output_value"])],
        ),
    ],
    ..Kind::document(
        "stacks",
        "Heat stack",
        "Heat stacks",
        Origin::Client {
            command: "openstack stack show STACK -f json",
            shapes: &[
                Shape::new(&["id", "stack_name"], decode_stack),
                Shape::new(&["stack{"], decode_wrapped_stack),
            ],
        },
        decode_stack,
    )
};

pub static STACK_OUTPUT: Kind = Kind {
    fields: &[Values(&["output_key", "output_value"])],
    ..Kind::document(
        "stack_outputs",
        "Heat output",
        "Heat outputs",
        Origin::File {
            shapes: &[Shape::new(&["output_key"], decode_output)],
        },
        decode_output,
    )
};

pub static RECENT_DELETIONS: Kind = Kind {
    fields: &[Values(&["recentDeletions"])],
    ..Kind::document(
        "recent_deletions",
        "list of recent deletions",
        "recent deletions",
        Origin::File {
            shapes: &[Shape::new(&["recentDeletions"], decode_recent_deletions)],
        },
        decode_recent_deletions,
    )
};

/// An older client prints a cluster's labels as one string, which we do not parse. Each node group has a copy of the
/// labels, which we use in that case.
fn autoscaling(json: &Json) -> Autoscaling {
    let label = |key| json.text_at(&["labels", key]).unwrap_or_default();
    let switch = label("auto_scaling_enabled").to_lowercase();
    Autoscaling {
        is_enabled: ["true", "t", "yes", "y", "on", "1"].contains(&switch.as_str()),
        min_node_count: label("min_node_count").parse().ok(),
        max_node_count: label("max_node_count").parse().ok(),
    }
}

fn decode_cluster(json: &Json) -> Decoded {
    let cluster = Cluster {
        autoscaling: autoscaling(json),
        ..json.parse()?
    };
    Ok(Some(Object::new(cluster.uuid.clone(), cluster)))
}

fn decode_node_group(json: &Json) -> Decoded {
    let mut group: NodeGroup = json.parse()?;
    group.uuid = required(group.uuid, "uuid")?;
    group.name = required(group.name, "name")?;
    group.autoscaling = autoscaling(json);
    if group.status.ends_with("_IN_PROGRESS") || group.status.ends_with("_FAILED") {
        let stamp = json
            .text_at(&["updated_at"])
            .or_else(|| json.text_at(&["created_at"]));
        group.updated = stamp.and_then(|stamp| Stamp::parse(&stamp).ok()?.time());
    }
    if group.node_count.is_none() {
        return Err(DecodeError::new(
            "node_count",
            "expected a number, found nothing",
        ));
    }
    Ok(Some(Object::partial(group.uuid.clone(), group)))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wrapper<'a> {
    #[serde(borrow)]
    stack: WireStack<'a>,
    resource: WireResource<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireStack<'a> {
    id: String,
    stack_name: String,
    parent: String,
    stack_status_reason: String,
    #[serde(borrow)]
    outputs: Vec<Output<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Output<'a> {
    #[serde(borrow)]
    output_key: Str<'a>,
    output_value: Option<Raw<'a>>,
}

impl<'a> Output<'a> {
    /// The map is null if Heat has not resolved it, and any of its values may be null too.
    fn refs_map(&self, json: &Json<'a>) -> Result<Option<RefsMap>, DecodeError> {
        if self.output_key != "refs_map" {
            return Ok(None);
        }
        let Some(raw) = self.output_value else {
            return Ok(Some(RefsMap::new()));
        };
        json.part(raw)
            .parse()
            .map(Some)
            .map_err(|error| error.under("refs_map"))
    }
}

fn decode_stack(json: &Json) -> Decoded {
    stack(json, json.parse()?)
}

fn decode_wrapped_stack(json: &Json) -> Decoded {
    stack(json, json.parse::<Wrapper>()?.stack)
}

fn stack<'a>(json: &Json<'a>, wire: WireStack<'a>) -> Decoded {
    let mut refs_map = None;
    for output in &wire.outputs {
        refs_map = refs_map.or(output.refs_map(json)?);
    }
    let stack = Stack {
        refs_map,
        id: required(wire.id, "id")?,
        name: wire.stack_name,
        parent: wire.parent,
        reason: wire.stack_status_reason,
    };
    Ok(Some(Object::partial(stack.id.clone(), stack)))
}

fn decode_output(json: &Json) -> Decoded {
    let refs_map = json.parse::<Output>()?.refs_map(json)?;
    Ok(refs_map.map(|map| Object::new(serde_json::json!(map).to_string(), LooseRefsMap(map))))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireResource<'a> {
    resource_name: String,
    physical_resource_id: String,
    resource_status: String,
    resource_status_reason: String,
    updated_time: Stamp,
    creation_time: Stamp,
    stack_name: String,
    #[serde(borrow)]
    links: Vec<Link<'a>>,
    /// Only the output of `stack resource show` has `attributes` and `description`. A list's rows do not.
    attributes: Option<Attributes>,
    description: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Link<'a> {
    #[serde(borrow)]
    rel: Str<'a>,
    href: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attributes {
    removed_rsrc_list: Option<Vec<String>>,
}

fn decode_resource(json: &Json) -> Decoded {
    let wire: WireResource = json.parse()?;
    let is_listed = wire.attributes.is_none() && wire.description.is_none();
    Ok(resource(wire)?.map(|resource| {
        Object::partial(
            resource.key(),
            Resource {
                is_listed,
                ..resource
            },
        )
    }))
}

fn decode_wrapped_resource(json: &Json) -> Decoded {
    Ok(resource(json.parse::<Wrapper>()?.resource)?
        .map(|resource| Object::partial(resource.key(), resource)))
}

fn resource(wire: WireResource) -> Result<Option<Resource>, DecodeError> {
    let name = required(wire.resource_name, "resource_name")?;
    if !(name == MINIONS
        || name == NODE_CONFIG
        || SERVERS.contains(&&*name)
        || index_of(&name).is_some()
        || wire.resource_status == CHECK_FAILED)
    {
        return Ok(None);
    }
    // A stack's link ends in `/{name}/{id}`.
    let linked = |rel: &str| {
        let mut segments = wire
            .links
            .iter()
            .find(|link| link.rel == rel)?
            .href
            .rsplit('/');
        Some((segments.next()?.to_owned(), segments.next()?.to_owned()))
    };
    let (stack_id, stack_name) = linked("stack").unwrap_or((String::new(), wire.stack_name));
    let (_, nested_name) = linked("nested").unwrap_or_default();
    Ok(Some(Resource {
        name,
        physical_id: wire.physical_resource_id,
        status: required(wire.resource_status, "resource_status")?,
        reason: wire.resource_status_reason,
        time: wire.updated_time.time().or(wire.creation_time.time()),
        stack_name,
        stack_id,
        nested_name,
        is_listed: false,
        removed: wire
            .attributes
            .and_then(|attributes| attributes.removed_rsrc_list),
    }))
}

fn decode_recent_deletions(json: &Json) -> Decoded {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Wire {
        recent_deletions: Vec<Deletion>,
    }
    #[derive(Deserialize)]
    struct Deletion {
        id: String,
        time: Stamp,
    }
    let mut deletions = RecentDeletions::default();
    for Deletion { id, time } in json.parse::<Wire>()?.recent_deletions {
        deletions
            .0
            .extend(time.time().map(|time| (id_key(&id), time)));
    }
    Ok(Some(Object::partial("", deletions)))
}
