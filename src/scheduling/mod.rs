//! Where a Pod could run. This is not a scheduler: it evaluates node selectors, required node affinity, taints, volumes
//! and requests, and it reports that a Pod has no place only if these alone rule every node out.

mod crowding;
mod demand;
mod fate;
mod growth;
mod headroom;
mod host;
mod hosts;
mod listing;
mod new_node;
mod obstacle;
mod packer;
mod prospects;
mod relocation;

pub use demand::Demand;
pub use fate::Fate;
pub use headroom::{Headroom, Loss, Usage};
pub use hosts::Hosts;
pub use listing::Lack;
pub use prospects::Prospect;
