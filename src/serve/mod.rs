//! The exporter: what `/metrics` shows of a live cluster, and the HTTP server that hands it out.

mod exporter;
mod http;

pub use exporter::Exporter;
pub use http::{ListenAddress, Server};
