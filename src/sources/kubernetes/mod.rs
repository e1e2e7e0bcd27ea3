//! The kinds that every source shares, and the parts that Kubernetes objects have in common.

pub mod meta;
mod node;
mod quantity;
mod stored;

pub use node::{NODE, nodes_by_label};
pub use stored::{EVENT, STATUS_MAP};
