//! Computes, explains and plans the state of Kubernetes node groups from a snapshot.
//!
//! Data flows one way, and only `cli`, `hook` and `collect` touch the outside:
//!
//! ```text
//! bytes ─ input ─▶ snapshot ─ source ─▶ groups ─ status ─▶ reports ─ output ─▶ patches, events, metrics
//!                                          │                  └─ explain ─▶ findings
//!                                          └─ plan ─▶ steps
//! ```
//!
//! The command line is the interface; the library offers only [`run`].

mod cli;
mod collect;
mod decode;
mod explain;
mod failure;
mod finding;
mod group;
mod hook;
mod input;
mod kind;
mod output;
mod plan;
mod snapshot;
mod source;
mod status;
mod text;
mod time;

pub use cli::run;

#[cfg(fuzzing)]
pub use input::{Loader, transcript};
