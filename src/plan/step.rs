//! One step of a plan: an exact API request, or a named action with its parameters.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::Microversion;
use crate::source::vsphere::files::Interface;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub description: String,
    #[serde(flatten)]
    pub work: Work,
    /// What no snapshot can show, and so is checked when the step's turn comes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_if: Option<Guard>,
    /// Nodes of one batch may be created side by side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<usize>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Work {
    Call(Call),
    Action(Action),
}

/// The first three refer to the VM of the last `find-vm` or `clone-vm`.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guard {
    VmExists,
    VmPoweredOn,
    Joined,
    /// kOps has carried out the plan's `create-server` steps.
    ServersCreated,
}

pub enum Call {
    Resize { cluster: String, nodegroup: String, from: i64, node_count: i64, nodes_to_remove: Vec<String> },
    CreateServerGroup { name: String, policy: String, version: Microversion },
    DeleteServer { id: String, version: Microversion },
    PatchNode { name: String, patch: Value },
    PatchNodeStatus { name: String, patch: Value },
    DeleteNode { name: String },
    PatchManagedNodeStatus { name: String, patch: Value },
}

#[derive(Serialize)]
#[serde(tag = "action", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Action {
    /// Only kOps can do this: it needs an image, a port and bootstrap data.
    CreateServer {
        name: String,
        index: u32,
        zone: Option<String>,
        server_group: String,
        metadata: BTreeMap<&'static str, String>,
    },
    /// Only the autoscaler can do this: pending nodes exist in its memory.
    CancelPending {
        index: u32,
    },
    CloneVm(Box<NewVm>),
    PowerOn {
        vm: String,
    },
    WaitForAddress {
        vm: String,
    },
    /// Only the autoscaler can do this: it has the bootstrap data and the join token.
    Join {
        vm: String,
    },
    WaitForReady {
        node: String,
    },
    RecordVmUuid {
        node: String,
        annotation: &'static str,
    },
    Taint {
        node: String,
        taints: Vec<String>,
    },
    FindVm {
        vm: String,
        uuid: Option<String>,
        datacenter: String,
    },
    Drain {
        node: String,
    },
    PowerOff {
        vm: String,
    },
    DestroyVm {
        vm: String,
    },
}

/// An empty string leaves the choice to govc.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NewVm {
    pub vm: String,
    pub index: u32,
    pub cpus: u32,
    pub memory_mb: u32,
    pub disk_mb: u32,
    pub template: String,
    pub datacenter: String,
    pub datastore: String,
    pub resource_pool: String,
    pub folder: String,
    pub interfaces: Vec<Interface>,
}

impl Step {
    pub fn call(description: impl Into<String>, call: Call) -> Self {
        Self { description: description.into(), work: Work::Call(call), only_if: None, batch: None }
    }

    pub fn action(description: impl Into<String>, action: Action) -> Self {
        Self { description: description.into(), work: Work::Action(action), only_if: None, batch: None }
    }

    pub fn only_if(self, guard: Guard) -> Self {
        Self { only_if: Some(guard), ..self }
    }
}

#[derive(Serialize)]
struct Request {
    service: &'static str,
    method: &'static str,
    path: String,
    headers: Value,
    body: Value,
}

impl Call {
    fn request(&self) -> Request {
        let openstack = |service, version: String, method, path, body| Request {
            service,
            method,
            path,
            headers: json!({"OpenStack-API-Version": format!("{service} {version}")}),
            body,
        };
        let patch = |path, flavor: &str, body: &Value| {
            let headers = json!({"Content-Type": format!("application/{flavor}-patch+json")});
            Request { service: "kubernetes", method: "PATCH", path, headers, body: body.clone() }
        };
        match self {
            Self::Resize { cluster, nodegroup, node_count, nodes_to_remove, .. } => {
                let mut body = json!({"node_count": node_count, "nodegroup": nodegroup});
                if !nodes_to_remove.is_empty() {
                    body["nodes_to_remove"] = json!(nodes_to_remove);
                }
                // Node groups came with 1.9, and a size of 0 with 1.10.
                let version = if *node_count == 0 { "1.10" } else { "1.9" };
                openstack(
                    "container-infra",
                    version.into(),
                    "POST",
                    format!("/v1/clusters/{cluster}/actions/resize"),
                    body,
                )
            }
            Self::CreateServerGroup { name, policy, version } => {
                let group = match *version >= Microversion::SINGLE_POLICY {
                    true => json!({"name": name, "policy": policy}),
                    false => json!({"name": name, "policies": [policy]}),
                };
                openstack(
                    "compute",
                    version.to_string(),
                    "POST",
                    "/os-server-groups".into(),
                    json!({"server_group": group}),
                )
            }
            Self::DeleteServer { id, version } => {
                openstack("compute", version.to_string(), "DELETE", format!("/servers/{id}"), Value::Null)
            }
            Self::PatchNode { name, patch: body } => patch(format!("/api/v1/nodes/{name}"), "merge", body),
            Self::PatchNodeStatus { name, patch: body } => {
                patch(format!("/api/v1/nodes/{name}/status"), "strategic-merge", body)
            }
            Self::DeleteNode { name } => Request {
                service: "kubernetes",
                method: "DELETE",
                path: format!("/api/v1/nodes/{name}"),
                headers: json!({}),
                body: Value::Null,
            },
            Self::PatchManagedNodeStatus { name, patch: body } => patch(
                format!("/apis/nodemanager.aldunelabs.com/v1alpha1/managednodes/{name}/status"),
                "merge",
                body,
            ),
        }
    }
}

impl Serialize for Call {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.request().serialize(serializer)
    }
}

/// Quoting keeps a name from the shell, but not from a client that takes it for a flag, a path or a pattern.
pub fn plain_name(name: &str) -> super::Planned<String> {
    let is_special = |c: char| c.is_control() || "/\\*?[".contains(c);
    if name.is_empty() || name.starts_with(['-', '.']) || name.contains(is_special) {
        return Err(format!("{name:?} is not safe to pass to a client as a name"));
    }
    Ok(name.into())
}
