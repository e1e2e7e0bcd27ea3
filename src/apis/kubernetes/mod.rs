//! The kinds that every source shares, and the parts that Kubernetes objects have in common.

mod events;
pub mod meta;
mod node;
mod pods;
mod quantity;
mod stored;
pub mod tags;

pub use events::{CLUSTER_EVENT, is_foreign_event};
pub use node::{NODE, NODE_COMPARISON, nodes_by_label};
pub use pods::{BUDGET, POD};
pub use stored::{EVENT, STATUS_MAP};

use crate::text::shell_word;

/// An object that was written by hand may have no namespace.
pub fn describe_command(resource: &str, namespace: &str, name: &str) -> String {
    let (resource, name) = (shell_word(resource), shell_word(name));
    if namespace.is_empty() {
        return format!("kubectl describe {resource} {name}");
    }
    format!(
        "kubectl describe {resource} -n {} {name}",
        shell_word(namespace)
    )
}
