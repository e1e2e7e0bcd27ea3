//! Where a Pod could run. This is not a scheduler: it evaluates node selectors, required node affinity, taints, volumes
//! and requests, and it reports that a Pod has no place only if these alone rule every node out.

mod crowding;
mod demand;
mod growth;
mod headroom;
mod host;
mod hosts;
mod listing;
mod obstacle;
mod prospects;
mod relocation;

pub use demand::Demand;
pub use headroom::{Headroom, Loss, Usage};
pub use hosts::Hosts;
pub use listing::Lack;
pub use prospects::Prospect;
pub use relocation::Fate;
