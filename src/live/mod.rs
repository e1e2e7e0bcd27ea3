//! The rules for commands that read a cluster more than once: what has changed, and whether a group has reached a goal.

pub mod changes;
mod facts;
pub mod gate;
pub mod goal;
pub mod pace;
pub mod summary;
