//! The kinds that every source shares, and the parts that Kubernetes objects have in common.

mod events;
pub mod meta;
mod node;
mod pods;
mod quantity;
mod stored;

pub use events::CLUSTER_EVENT;
pub use node::{NODE, nodes_by_label};
pub use pods::{BUDGET, POD};
pub use stored::{EVENT, STATUS_MAP};
