//! The judgement of a drain: the verdict, then each node's blockers, then what to do about them.

use textwrap::core::display_width;

use super::footer;
use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW, cell};
use crate::drain::Verdict;
use crate::explain::{DrainAnswer, DrainView, RemarkView};
use crate::text::{counted, printable};

const MAX_NODES: usize = 20;
const MAX_BLOCKERS_OF_NODE: usize = 5;
const MAX_CAUTIONS_OF_CODE: usize = 3;

pub fn drain_answer(answer: &DrainAnswer, width: usize) -> String {
    let mut page = Page::new(width);
    drain(&mut page, &answer.drain);
    page.blank_line();
    footer(&mut page, answer.cluster, answer.now, answer.time_source);
    page.into_text()
}

pub(super) fn drain(page: &mut Page, view: &DrainView) {
    let style = match view.verdict {
        Verdict::Yes => GREEN.bold(),
        Verdict::No => RED,
        Verdict::Unknown => YELLOW.bold(),
    };
    page.paragraph(style, &view.summary);
    let by_node: Vec<&[RemarkView]> = view
        .blockers
        .chunk_by(|one, other| one.node == other.node)
        .collect();
    let blocker_margin = margin_for(page, &view.blockers);
    for blockers in by_node.iter().take(MAX_NODES) {
        remarks(
            page,
            &Vec::from_iter(*blockers),
            MAX_BLOCKERS_OF_NODE,
            blocker_margin,
            |blocker| format!("{}: {}", blocker.code, blocker.message),
        );
    }
    if by_node.len() > MAX_NODES {
        let rest = counted(by_node.len() - MAX_NODES, "more node");
        page.indented(
            2,
            DIM,
            &format!("and {rest}; -o json and -o markdown list them all"),
        );
    }
    for blocker in view.remedies() {
        page.labelled(
            &cell("  →", GREEN),
            4,
            GREEN,
            blocker.remedy.unwrap_or_default(),
        );
        if let Some(command) = &blocker.command {
            page.command(4, command);
        }
    }
    if view.verdict == Verdict::No && !view.unknown.is_empty() {
        page.paragraph(BOLD, "There may be more blockers:");
    }
    for lack in &view.unknown {
        page.indented(2, PLAIN, lack);
    }
    let caution_margin = margin_for(page, &view.cautions);
    for (code, cautions) in view.cautions_by_code() {
        page.paragraph(YELLOW.bold(), &format!("Caution ({code}):"));
        remarks(
            page,
            &cautions,
            MAX_CAUTIONS_OF_CODE,
            caution_margin,
            |caution| caution.message.clone(),
        );
    }
    for note in &view.notes {
        page.paragraph(DIM, note);
    }
}

fn margin_for(page: &Page, remarks: &[RemarkView]) -> usize {
    let longest = remarks
        .iter()
        .map(|remark| display_width(&printable(remark.node)))
        .max();
    Some(longest.unwrap_or(0) + 4)
        .filter(|&margin| margin <= page.width / 4)
        .unwrap_or(4)
}

/// Prints each remark with its node's name in the margin, unless that repeats the line above.
fn remarks(
    page: &mut Page,
    remarks: &[&RemarkView],
    limit: usize,
    margin: usize,
    text: fn(&RemarkView) -> String,
) {
    let shown = if remarks.len() > limit + 1 {
        limit
    } else {
        remarks.len()
    };
    let mut last_node = "";
    for remark in &remarks[..shown] {
        let mut label = String::new();
        if remark.node != std::mem::replace(&mut last_node, remark.node) {
            label = format!("  {}", printable(remark.node));
        }
        // A node's name is never cut, because people copy it.
        if display_width(&label) + 2 > margin {
            page.indented(2, BOLD, remark.node);
            label.clear();
        }
        page.labelled(&cell(label, BOLD), margin, PLAIN, &text(remark));
    }
    if shown < remarks.len() {
        page.indented(2, DIM, &format!("and {} more", remarks.len() - shown));
    }
}
