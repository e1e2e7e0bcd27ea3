//! Drives the real executable. Tests that need a real cluster are in tests/e2e.

#![allow(clippy::unwrap_used, clippy::panic)]

mod agreement;
mod archives;
mod cluster_api;
mod docs;
mod drain_inputs;
mod fake_cluster;
mod faults;
mod filters;
mod hook;
mod inputs;
mod layers;
mod limits;
mod live_collect;
mod live_drain;
mod live_follow;
mod mixed_cluster;
mod partial;
mod plan_models;
mod plan_safety;
mod plan_world;
mod pool;
mod properties;
mod recorded_scenes;
mod serve;
mod simulations;
mod sources;
mod support;
