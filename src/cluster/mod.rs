//! Talks to the API server, and keeps what it reports in a [`Store`]. Its async code does not show outside it.
//!
//! ```text
//! route ─ connection ─┬─ feed: list, then watch ─┬─ messages ─▶ store
//!                     └─ heartbeat ──────────────┘
//! ```
//!
//! A route is a kubeconfig with its login, or the user's kubectl as a proxy.

mod connection;
mod connector;
mod direct;
mod discovery;
mod errors;
mod feed;
mod heartbeat;
mod item;
mod kubeconfig;
mod kubectl_proxy;
mod list;
mod login;
mod message;
mod repeats;
mod request;
mod route;
mod settings;
mod store;
mod table;
mod watch;

pub use connector::{Connector, Options};
pub use item::Text;
pub use request::{Subscription, is_limited_by_namespace};
pub use route::context_names;
pub use settings::Settings;
pub use store::Store;
pub use table::{State, Table};
