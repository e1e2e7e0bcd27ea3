//! The objects of Cluster API, in v1beta1 and v1beta2. Each source chooses which of them are its own.

pub mod node_owner;
pub mod progress;
pub mod wire;
