//! The kinds that every source shares, and the parts that Kubernetes objects have in common.

mod budgets;
mod events;
pub mod meta;
mod node;
pub mod node_conditions;
mod pods;
pub mod quantity;
pub mod rolling_update;
pub mod selector;
mod stored;
pub mod tags;
pub mod template_taints;
mod volumes;

pub use budgets::BUDGET;
pub use events::CLUSTER_EVENT;
pub use node::{NODE, NODE_COMPARISON, NODE_ROOM, NODE_UID, nodes_by_label, nodes_by_provider_id};
pub use pods::{POD, hide_containers};
pub use stored::{EVENT, STATUS_MAP};
pub use volumes::{VOLUME, VOLUME_CLAIM};
