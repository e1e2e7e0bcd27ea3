//! Enrichers are systems that know something about node groups, but own none. They run after every Node has been put
//! into a group.

mod autoscaler;
mod enricher;

pub use enricher::Enricher;

pub static ENRICHERS: &[&dyn Enricher] = &[&autoscaler::Autoscaler];
