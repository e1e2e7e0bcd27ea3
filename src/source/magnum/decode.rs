//! Decodes Magnum's and Heat's documents, from the API or from the client.
//!
//! A stack's parameters and a group's labels can hold credentials, so neither is read beyond `kube_tag`.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::documents::{
    Document, MINIONS, NODE_CONFIG, NodeGroup, RefsMap, Resource, SERVERS, Stack, index_of,
};
use crate::decode::{DecodeError, Json, Raw, Str};
use crate::snapshot::Record;
use crate::source::decoders::Decoded;
use crate::source::meta::required;
use crate::time::Stamp;

fn record(document: Document) -> Decoded {
    Ok(Record::Magnum(Box::new(document)))
}

pub fn decode_cluster(json: &Json) -> Decoded {
    record(Document::Cluster(json.parse()?))
}

pub fn decode_node_group(json: &Json) -> Decoded {
    let mut group: NodeGroup = json.parse()?;
    group.uuid = required(group.uuid, "uuid")?;
    group.name = required(group.name, "name")?;
    group
        .node_count
        .ok_or_else(|| DecodeError::new("node_count", "expected a number, found nothing"))?;
    record(Document::NodeGroup(group))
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
    /// An unresolved map is null, and so may any of its values be.
    fn refs_map(&self, json: &Json<'a>) -> Result<Option<RefsMap>, DecodeError> {
        let parse = |raw| {
            json.part(raw)
                .parse()
                .map_err(|error| DecodeError::under(error, "refs_map"))
        };
        self.output_key
            .is("refs_map")
            .then(|| self.output_value.map_or(Ok(RefsMap::new()), parse))
            .transpose()
    }
}

pub fn decode_stack(json: &Json) -> Decoded {
    stack(json, json.parse()?)
}

pub fn decode_wrapped_stack(json: &Json) -> Decoded {
    stack(json, json.parse::<Wrapper>()?.stack)
}

fn stack<'a>(json: &Json<'a>, wire: WireStack<'a>) -> Decoded {
    record(Document::Stack(Stack {
        refs_map: wire
            .outputs
            .iter()
            .find_map(|output| output.refs_map(json).transpose())
            .transpose()?,
        id: required(wire.id, "id")?,
        name: wire.stack_name,
        parent: wire.parent,
        reason: wire.stack_status_reason,
    }))
}

pub fn decode_output(json: &Json) -> Decoded {
    json.parse::<Output>()?
        .refs_map(json)?
        .map_or(Ok(Record::Nothing), |map| record(Document::RefsMap(map)))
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
    /// Only a resource that is shown by itself has these two.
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

pub fn decode_resource(json: &Json) -> Decoded {
    resource(json.parse()?, false)
}

pub fn decode_wrapped_resource(json: &Json) -> Decoded {
    resource(json.parse::<Wrapper>()?.resource, true)
}

fn resource(wire: WireResource, shown: bool) -> Decoded {
    let name = required(wire.resource_name, "resource_name")?;
    if !(name == MINIONS
        || name == NODE_CONFIG
        || SERVERS.contains(&&*name)
        || index_of(&name).is_some())
    {
        return Ok(Record::Nothing);
    }
    // A stack's link ends in `/{name}/{id}`.
    let linked = |rel| {
        let mut segments = wire
            .links
            .iter()
            .find(|link| link.rel.is(rel))?
            .href
            .0
            .rsplit('/');
        Some((segments.next()?.to_owned(), segments.next()?.to_owned()))
    };
    let (stack_id, stack_name) = linked("stack").unwrap_or((String::new(), wire.stack_name));
    record(Document::Resource(Resource {
        name,
        physical_id: wire.physical_resource_id,
        status: required(wire.resource_status, "resource_status")?,
        reason: wire.resource_status_reason,
        time: wire.updated_time.0.or(wire.creation_time.0),
        stack_name,
        stack_id,
        nested_name: linked("nested").unwrap_or_default().1,
        listed: !shown && wire.attributes.is_none() && wire.description.is_none(),
        removed: wire
            .attributes
            .and_then(|attributes| attributes.removed_rsrc_list),
    }))
}

pub fn decode_recent_deletions(json: &Json) -> Decoded {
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
    let deletions = json.parse::<Wire>()?.recent_deletions.into_iter();
    record(Document::RecentDeletions(
        deletions
            .filter_map(|it| Some((super::id_key(&it.id), it.time.0?)))
            .collect(),
    ))
}
