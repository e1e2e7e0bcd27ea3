//! One Pod: the groups that it can use and why they give it no node, and then the other groups.

use super::footer;
use super::page::{BOLD, DIM, GREEN, Length, PLAIN, Page, cell};
use crate::explain::PodAnswer;
use crate::text::some_names;

pub fn pod_answer(answer: &PodAnswer, width: usize) -> String {
    let mut page = Page::new(width);
    page.paragraph(BOLD, &answer.summary);
    for detail in &answer.details {
        page.labelled(&cell("  -", DIM), 4, PLAIN, detail);
    }
    if let Some(suggestion) = &answer.suggestion {
        page.labelled(&cell("  →", GREEN), 4, GREEN, suggestion);
    }
    // The groups that the Pod cannot use for the same reason share a line.
    let mut unusable: Vec<(&str, Vec<&str>)> = Vec::new();
    for group in &answer.groups {
        let prospect = &group.prospect;
        if prospect.usable {
            page.blank_line();
            page.paragraph(GREEN.bold(), prospect.name);
            page.indented(2, PLAIN, &prospect.reason);
            for finding in &group.findings {
                page.finding(finding, Length::Brief);
            }
        } else if let Some((_, names)) = unusable
            .iter_mut()
            .find(|(reason, _)| *reason == prospect.reason)
        {
            names.push(prospect.name);
        } else {
            unusable.push((&prospect.reason, vec![prospect.name]));
        }
    }
    for (reason, names) in unusable {
        page.blank_line();
        page.paragraph(BOLD, &some_names(names));
        page.indented(2, PLAIN, reason);
    }
    page.blank_line();
    if !answer.not_evaluated.is_empty() {
        page.paragraph(
            PLAIN,
            &format!("Not evaluated: {}.", answer.not_evaluated.join(", ")),
        );
    }
    footer(&mut page, answer.cluster, answer.now, answer.time_source);
    page.into_text()
}
