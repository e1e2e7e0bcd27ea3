//! The code that Magnum and kOps share: the client, error replies, and finding a server's Node.

pub mod client;
pub mod cloud_config;
pub mod errors;

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::model::{Node, Snapshot};
use crate::plan::Request;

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

pub struct NodesByServer<'a>(HashMap<String, &'a Node>);

impl<'a> NodesByServer<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mut nodes = HashMap::new();
        for node in snapshot.all::<Node>() {
            let Some(server) = node.provider_uuid("openstack") else {
                continue;
            };
            // A renamed host leaves its old Node behind with the same provider ID, so prefer the Node that is Ready.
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
