//! Markdown to paste into a ticket.

mod answers;
mod explanation;
mod markup;

pub use answers::{drain_answer, pod_answer};
pub use explanation::{clusters, explanation};
pub use markup::escaped;
