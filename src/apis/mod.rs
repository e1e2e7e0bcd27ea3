//! Decoders for the APIs that several products share. A decoder knows its API, and no product that is built on it.

pub mod cluster_api;
pub mod collection;
pub mod kubernetes;
pub mod mcm;
pub mod openstack;
