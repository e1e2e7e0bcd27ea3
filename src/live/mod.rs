//! The rules for looking more than once: what has changed, and whether a group has got where it should.

pub mod changes;
pub mod gate;
