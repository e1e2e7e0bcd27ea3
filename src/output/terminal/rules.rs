//! The list of rules, one rule in full, and one class of failure.

use super::page::{BOLD, DIM, PLAIN, Page, cell};
use crate::explain::RuleView;
use crate::failure::Class;

const TITLE_WIDTH: usize = 15;

pub fn rule_list(rules: &[RuleView], width: usize) -> String {
    let code_width = rules.iter().map(|rule| rule.code.len()).max().unwrap_or(0) + 2;
    let mut page = Page::new(width);
    for rule in rules {
        let severities: Vec<String> = rule
            .severities
            .iter()
            .map(|own| own.severity.to_string())
            .collect();
        let text = format!("{} [{}]", rule.meaning, severities.join(", "));
        page.labelled(&cell(rule.code, BOLD), code_width, PLAIN, &text);
    }
    page.blank_line();
    page.paragraph(
        DIM,
        "To see one finding in full, run: nodegroup-status rules CODE",
    );
    page.into_text()
}

pub fn rule(rule: &RuleView, width: usize) -> String {
    titled_paragraphs(rule.code, rule.meaning, &rule.paragraphs(), width)
}

pub fn class(class: Class, width: usize) -> String {
    let meaning = format!(
        "This is a class of failure, and not a finding's code. It means that {}.",
        class.meaning()
    );
    titled_paragraphs(
        &class.to_string(),
        &meaning,
        &[("What to do", class.remedy().into())],
        width,
    )
}

fn titled_paragraphs(
    name: &str,
    meaning: &str,
    paragraphs: &[(&str, String)],
    width: usize,
) -> String {
    let mut page = Page::new(width);
    page.paragraph(BOLD, name);
    page.indented(2, PLAIN, meaning);
    page.blank_line();
    for (title, text) in paragraphs {
        page.labelled(&cell(format!("  {title}"), DIM), TITLE_WIDTH, PLAIN, text);
    }
    page.into_text()
}
