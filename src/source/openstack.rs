//! What Magnum and kOps share: error replies, and finding a server's Node.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::{Value, json};

use super::decoders::Decoded;
use crate::decode::{DecodeError, Json, Raw};
use crate::finding::{Code, Finding};
use crate::group::Source;
use crate::kind::Kind;
use crate::plan::Request;
use crate::snapshot::{Node, Record, Snapshot};

/// Only the status code is kept: an error's text may repeat the request, credentials and all.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fault {
    code: u32,
}

fn api_error(source: Option<Source>, service: &str, code: u32) -> Decoded {
    let code = if code == 0 {
        String::new()
    } else {
        format!(" (HTTP {code})")
    };
    Ok(Record::ApiError(
        source,
        format!("an error reply of {service}{code}"),
    ))
}

pub fn decode_magnum_error(json: &Json) -> Decoded {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Wire {
        errors: Vec<Wire>,
        status: u32,
    }
    let Wire { errors, .. } = json.parse()?;
    api_error(
        Some(Source::Magnum),
        "Magnum",
        errors.first().map_or(0, |error| error.status),
    )
}

pub fn decode_heat_error(json: &Json) -> Decoded {
    api_error(Some(Source::Magnum), "Heat", json.parse::<Fault>()?.code)
}

pub fn decode_keystone_error(json: &Json) -> Decoded {
    api_error(None, "OpenStack", wrapped_code(json)?)
}

pub fn decode_nova_error(json: &Json) -> Decoded {
    api_error(Some(Source::Kops), "Nova", wrapped_code(json)?)
}

fn wrapped_code(json: &Json) -> Result<u32, DecodeError> {
    let members: BTreeMap<String, Raw> = json.parse()?;
    Ok(members
        .values()
        .find_map(|&raw| json.part(raw).parse::<Fault>().ok())
        .map_or(0, |fault| fault.code))
}

pub fn describe_error((source, summary): &(Option<Source>, String)) -> (Option<Source>, String) {
    let commands = match source {
        Some(Source::Magnum) => [Kind::MagnumGroup, Kind::StackResource],
        Some(_) => [Kind::Server, Kind::ServerGroup],
        None => [Kind::MagnumGroup, Kind::Server],
    };
    let [first, second] = commands.map(Kind::command);
    (
        *source,
        format!(
            "the input has {summary} in place of a document; run `{first}` or `{second}` again"
        ),
    )
}

pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

pub fn provider_id(server: &str) -> String {
    format!("openstack:///{server}")
}

pub fn request(
    service: &'static str,
    version: &str,
    method: &'static str,
    path: String,
    body: Value,
) -> Request {
    let headers = json!({"OpenStack-API-Version": format!("{service} {version}")});
    Request {
        service,
        method,
        path,
        headers,
        body,
    }
}

pub fn orphan_nodes(names: Vec<&str>, of_what: &str) -> Option<Finding> {
    let finding = Finding::warning(
        Code::OrphanNode,
        format!("Nodes carry this group's label, but are no {of_what}'s"),
    );
    finding
        .details(names)
        .remedy("Check their provider IDs. If their servers are gone, delete the Node objects.")
        .if_any()
}

pub struct NodesByServer<'a>(HashMap<String, &'a Node>);

impl<'a> NodesByServer<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mut nodes = HashMap::new();
        for node in snapshot.nodes.values() {
            let Some(server) = node.provider_uuid("openstack") else {
                continue;
            };
            // A renamed host leaves its old Node behind, with the same provider ID.
            let known = nodes.entry(server.to_ascii_lowercase()).or_insert(node);
            if node.ready && !known.ready {
                *known = node;
            }
        }
        Self(nodes)
    }

    pub fn get(&self, server: &str) -> Option<&'a Node> {
        self.0.get(&server.to_ascii_lowercase()).copied()
    }
}
