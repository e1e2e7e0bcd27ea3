//! The step that patches a Node or a ManagedNode.

use serde_json::{Value, json};

use crate::plan::shell::command;
use crate::plan::{Planned, Request, Step, plain_name};

/// The part of a Node or a ManagedNode that a step patches.
#[derive(Clone, Copy)]
pub enum Patched {
    Node,
    /// A Node that the script has just created. Its name may be the VM's name plus a domain, so the script uses the
    /// name that `await_node` found.
    NewNode,
    NodeStatus,
    ManagedNodeStatus,
}

pub fn patch(description: String, patched: Patched, name: &str, body: Value) -> Planned<Step> {
    let name = plain_name(name)?;
    let (path, content_type, template) = match patched {
        Patched::Node => (
            format!("/api/v1/nodes/{name}"),
            "merge",
            "kubectl patch node {} --type=merge -p {}",
        ),
        Patched::NewNode => (
            format!("/api/v1/nodes/{name}"),
            "merge",
            r#"kubectl patch node "$new_node" --type=merge -p {}"#,
        ),
        Patched::NodeStatus => (
            format!("/api/v1/nodes/{name}/status"),
            "strategic-merge",
            "kubectl patch node {} --subresource=status --type=strategic -p {}",
        ),
        Patched::ManagedNodeStatus => (
            format!("/apis/nodemanager.aldunelabs.com/v1alpha1/managednodes/{name}/status"),
            "merge",
            "kubectl patch managednodes.nodemanager.aldunelabs.com {} --subresource=status --type=merge -p {}",
        ),
    };
    let command = match patched {
        Patched::NewNode => command(template, &[&body.to_string()]),
        _ => command(template, &[name, &body.to_string()]),
    };
    let headers = json!({"Content-Type": format!("application/{content_type}-patch+json")});
    Ok(Step::request(
        description,
        Request {
            service: "kubernetes",
            method: "PATCH",
            path,
            headers,
            body,
        },
        command,
    ))
}
