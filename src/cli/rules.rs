//! The command `rules`, which lists the findings or explains one.

use anyhow::{Result, bail};
use clap::ColorChoice;
use serde_json::json;
use strum::VariantArray;

use super::live_args::ReportFormat;
use super::outcome::Outcome;
use crate::explain::{GroupView, RuleView};
use crate::failure::Class;
use crate::output::{manual, pretty, terminal};
use crate::rules::INPUT_INCOMPLETE;
use crate::text::suggestion;
use crate::{console, pipeline};

#[derive(clap::Args)]
pub struct RulesArgs {
    /// Explain only this finding or failure class, such as NotReady or Quota
    code: Option<String>,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: ReportFormat,
}

pub fn run(args: &RulesArgs) -> Result<Outcome> {
    let rules: Vec<RuleView> = pipeline::all_rules()
        .into_iter()
        .map(RuleView::new)
        .collect();
    let width = console::width();
    let text = match (&args.code, args.output) {
        (Some(code), format) => explain_code(&rules, code, format, width)?,
        (None, ReportFormat::Text) => terminal::rule_list(&rules, width),
        (None, ReportFormat::Markdown) => manual::findings_page(&rules),
        (None, ReportFormat::Json) => pretty(&json!({"rules": rules}))?,
    };
    console::print_styled(&text, ColorChoice::Auto)?;
    Ok(Outcome::Clean)
}

/// The STATE column of `explain` shows failure classes beside codes, so a user may ask about either.
fn explain_code(
    rules: &[RuleView],
    code: &str,
    format: ReportFormat,
    width: usize,
) -> Result<String> {
    // A code that is copied from a finding or from the STATE column may end with a colon or a comma.
    let code = code.trim().trim_end_matches([':', ',']);
    let code = if code.eq_ignore_ascii_case(GroupView::INCOMPLETE) {
        INPUT_INCOMPLETE.code
    } else {
        code
    };
    if let Some(rule) = rules
        .iter()
        .find(|rule| rule.code.eq_ignore_ascii_case(code))
    {
        return Ok(match format {
            ReportFormat::Text => terminal::rule(rule, width),
            ReportFormat::Markdown => manual::rule_section(rule),
            ReportFormat::Json => pretty(rule)?,
        });
    }
    if let Some(&class) = Class::VARIANTS
        .iter()
        .find(|class| class.to_string().eq_ignore_ascii_case(code))
    {
        return Ok(match format {
            ReportFormat::Text => terminal::class(class, width),
            ReportFormat::Markdown => manual::class_table(&[class]),
            ReportFormat::Json => pretty(
                &json!({"class": class, "meaning": class.meaning(), "remedy": class.remedy()}),
            )?,
        });
    }
    bail!(
        "no finding has the code {code:?}; `nodegroup-status rules` lists them all{}",
        suggestion(code, rules.iter().map(|rule| rule.code))
    )
}
