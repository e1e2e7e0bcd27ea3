//! A service's error reply, saved where a document should be.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::decode::{DecodeError, Json, Raw};
use crate::model::{Decoded, Decoder, IfBroken, Kind, Object, Origin, Shape, Snapshot};

pub const LIST_NODE_GROUPS: &str = "openstack coe nodegroup list CLUSTER -f json";
pub const LIST_RESOURCES: &str = "openstack stack resource list -n 2 STACK -f json";
pub const LIST_SERVERS: &str = "openstack server list --long -f json";
pub const LIST_SERVER_GROUPS: &str = "openstack server group list --long -f json";

pub static ERROR_REPLY: Kind = Kind {
    binding: "openstack_errors",
    noun: "OpenStack error",
    plural: "OpenStack errors",
    origin: Origin::File {
        shapes: &[
            Shape {
                keys: &["errors"],
                decode: decode_magnum,
            },
            Shape {
                keys: &["error{", "explanation"],
                decode: decode_heat,
            },
            Shape {
                keys: &["error{"],
                decode: decode_keystone,
            },
            Shape {
                keys: &["badRequest{"],
                decode: decode_nova,
            },
            Shape {
                keys: &["unauthorized{"],
                decode: decode_nova,
            },
            Shape {
                keys: &["forbidden{"],
                decode: decode_nova,
            },
            Shape {
                keys: &["itemNotFound{"],
                decode: decode_nova,
            },
            Shape {
                keys: &["conflictingRequest{"],
                decode: decode_nova,
            },
            Shape {
                keys: &["overLimit{"],
                decode: decode_nova,
            },
            Shape {
                keys: &["computeFault{"],
                decode: decode_nova,
            },
            Shape {
                keys: &["serviceUnavailable{"],
                decode: decode_nova,
            },
        ],
    },
    fields: &[],
    decoder: Decoder::Plain(decode_keystone),
    if_broken: IfBroken::FailRun,
    unknown_without: &[],
};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Service {
    /// Keystone's reply has the shape that several services share.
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

pub fn messages(snapshot: &Snapshot, services: &[Service]) -> Vec<String> {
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
        messages.push(format!("the input has an error reply of {service}{code} in place of a document; run `{first}` or `{second}` again"));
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
