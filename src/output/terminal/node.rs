//! One node: its state, why it is still there, and whether it can be drained.

use super::drain::drain;
use super::page::{BOLD, DIM, PLAIN, Page, cell};
use crate::explain::NodeAnswer;

const MAX_REASONS: usize = 10;

pub(super) fn answer(page: &mut Page, answer: &NodeAnswer) {
    page.paragraph(
        BOLD,
        &format!("Node {} (in the group {})", answer.name, answer.group),
    );
    for (title, text) in answer.facts() {
        page.labelled(&cell(format!("  {title}"), DIM), 11, PLAIN, &text);
    }
    let reasons = &answer.why_it_stays;
    if !reasons.is_empty() {
        page.blank_line();
        page.paragraph(BOLD, "Why it is still there");
    }
    for reason in reasons.iter().take(MAX_REASONS) {
        page.labelled(&cell("  -", DIM), 4, PLAIN, reason);
    }
    if reasons.len() > MAX_REASONS {
        page.indented(4, DIM, &format!("and {} more", reasons.len() - MAX_REASONS));
    }
    if let Some(view) = &answer.drain {
        page.blank_line();
        page.paragraph(BOLD, "Can it be drained?");
        drain(page, view);
    }
}
