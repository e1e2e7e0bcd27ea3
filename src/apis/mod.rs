//! Decoders for the APIs that several products share. A decoder knows nothing about the products that use its API.

pub mod cluster_api;
pub mod collection;
pub mod kubernetes;
pub mod mcm;
pub mod openstack;
