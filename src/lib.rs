//! Computes, explains and plans the state of Kubernetes node groups from a snapshot.
//!
//! ```text
//! bytes ─ input ─▶ snapshot ─ pipeline ─▶ assessment ─▶ patches, Events, metrics, explain, wait, watch, diff, serve
//!                     └─ planners ─▶ plans
//! ```
//!
//! docs/architecture.md describes the layers. The command line is the interface; the library offers only [`run`].

mod apis;
mod cli;
mod clock;
mod cluster;
mod collect;
mod console;
mod decode;
mod drain;
mod enrichers;
mod explain;
mod failure;
mod fields;
mod hook;
mod input;
mod live;
mod model;
mod output;
mod pipeline;
mod plan;
mod platforms;
mod process;
mod rules;
mod scheduling;
mod serve;
mod sources;
mod status;
mod text;
mod time;

pub use cli::run;

#[cfg(fuzzing)]
pub use {
    input::{Loader, transcript},
    pipeline::catalog::with_evidence as catalog_with_evidence,
};
