//! Recognizes an OpenStack error reply that was saved in place of the requested document.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::decode::{DecodeError, Json, Raw};
use crate::model::{Decoded, Gap, Kind, Object, Origin, Shape, Snapshot};

pub const LIST_NODE_GROUPS: &str = "openstack coe nodegroup list CLUSTER -f json";
pub const LIST_RESOURCES: &str = "openstack stack resource list -n 2 STACK -f json";
pub const LIST_SERVERS: &str = "openstack server list --long -f json";
pub const LIST_SERVER_GROUPS: &str = "openstack server group list --long -f json";

pub static ERROR_REPLY: Kind = Kind::document(
    "openstack_errors",
    "OpenStack error",
    "OpenStack errors",
    Origin::File {
        shapes: &[
            Shape::new(&["errors"], decode_magnum),
            Shape::new(&["error{", "explanation"], decode_heat),
            Shape::new(&["error{"], decode_keystone),
            Shape::new(&["badRequest{"], decode_nova),
            Shape::new(&["unauthorized{"], decode_nova),
            Shape::new(&["forbidden{"], decode_nova),
            Shape::new(&["itemNotFound{"], decode_nova),
            Shape::new(&["conflictingRequest{"], decode_nova),
            Shape::new(&["overLimit{"], decode_nova),
            Shape::new(&["computeFault{"], decode_nova),
            Shape::new(&["serviceUnavailable{"], decode_nova),
        ],
    },
    decode_keystone,
);

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Service {
    /// Several services reply in the same shape as Keystone, so messages say only "OpenStack".
    #[strum(to_string = "OpenStack")]
    Keystone,
    Magnum,
    Heat,
    Nova,
}

/// Only the status code is kept: an error's text may repeat the request, credentials and all.
#[derive(Debug)]
pub struct ErrorReply {
    service: Service,
    code: u32,
}

pub fn has_any(snapshot: &Snapshot) -> bool {
    snapshot.only::<ErrorReply>().is_some()
}

pub fn messages(snapshot: &Snapshot, services: &[Service]) -> Vec<Gap> {
    let mut messages = Vec::new();
    for ErrorReply { service, code } in snapshot
        .all::<ErrorReply>()
        .filter(|reply| services.contains(&reply.service))
    {
        let (first, second) = match service {
            Service::Keystone => (LIST_NODE_GROUPS, LIST_SERVERS),
            Service::Magnum | Service::Heat => (LIST_NODE_GROUPS, LIST_RESOURCES),
            Service::Nova => (LIST_SERVERS, LIST_SERVER_GROUPS),
        };
        let code = if *code == 0 {
            String::new()
        } else {
            format!(" (HTTP {code})")
        };
        messages.push(format!("the input has an error reply from {service}{code} in place of a document; run `{first}` or `{second}` again").into());
    }
    messages
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fault {
    code: u32,
}

fn reply(service: Service, code: u32) -> Decoded {
    Ok(Some(Object::new(
        format!("{service}/{code}"),
        ErrorReply { service, code },
    )))
}

fn decode_magnum(json: &Json) -> Decoded {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Wire {
        errors: Vec<Wire>,
        status: u32,
    }
    let Wire { errors, .. } = json.parse()?;
    reply(
        Service::Magnum,
        errors.first().map_or(0, |error| error.status),
    )
}

fn decode_heat(json: &Json) -> Decoded {
    reply(Service::Heat, json.parse::<Fault>()?.code)
}

fn decode_keystone(json: &Json) -> Decoded {
    reply(Service::Keystone, wrapped_code(json)?)
}

fn decode_nova(json: &Json) -> Decoded {
    reply(Service::Nova, wrapped_code(json)?)
}

fn wrapped_code(json: &Json) -> Result<u32, DecodeError> {
    let members: BTreeMap<String, Raw> = json.parse()?;
    let fault = members
        .values()
        .find_map(|&raw| json.part(raw).parse::<Fault>().ok());
    Ok(fault.unwrap_or_default().code)
}
