//! Reads a live cluster, once or for as long as a command runs. This module decides what to read, and `cluster` reads it.

mod access;
mod args;
mod evidence;
mod follower;
mod freshness;
mod host;
mod inquiry;
mod json;
mod other_clients;
mod outline;
mod publisher;
mod question;
pub mod rbac;
mod reader;
mod reading;
mod selection;
mod withheld;

pub use args::{CollectArgs, Grouping, Target, parse_namespace};
pub use follower::Follower;
pub use freshness::Freshness;
pub use host::{CLOUD_CONFIG_VARIABLE, LoggedIn, ThisMachine};
pub use json::{load_into, warn_of_unknown_kinds};
pub use publisher::Update;
pub use question::Question;
pub use reader::read_once;
pub use reading::Reading;
pub use withheld::Withheld;
