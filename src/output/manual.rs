//! The manual's page about findings, docs/findings.md. All its text is our own, so none of it is escaped.

use strum::VariantArray;

use crate::explain::RuleView;
use crate::failure::Class;

const INTRODUCTION: &str = "\
<!-- `make golden` generates this page with `nodegroup-status rules -o markdown`. Edit the rules, not the page. -->

# Findings

[`explain`](explain.md) prints a code with each finding. The same code is in `-o json`, in `diff` and in the metrics.
A code has one meaning, and it does not change between releases. An error or a warning makes a group unhealthy, and an
info finding does not. `nodegroup-status rules CODE` prints one section of this page.
";

pub fn findings_page(rules: &[RuleView]) -> String {
    let mut page = INTRODUCTION.to_owned();
    for rule in rules {
        page += &format!("\n{}", rule_section(rule));
    }
    page + "\n" + &class_table(Class::VARIANTS)
}

pub fn rule_section(rule: &RuleView) -> String {
    let mut section = format!("## {}\n\n{}\n\n", rule.code, rule.meaning);
    for (title, text) in rule.paragraphs() {
        section += &format!("- **{title}:** {text}\n");
    }
    section
}

pub fn class_table(classes: &[Class]) -> String {
    let mut table = "## Failure classes\n\n| Class | It means that | Can a retry succeed? | What to do |\n|---|---|---|---|\n".to_owned();
    for class in classes {
        let retry = if class.needs_a_person() {
            "No"
        } else {
            "Maybe"
        };
        table += &format!(
            "| `{class}` | {} | {retry} | {} |\n",
            class.meaning(),
            class.remedy()
        );
    }
    table
}
