//! The command `explain`.

use std::io::{self, IsTerminal};

use anyhow::Result;

use super::args::{ExplainArgs, ExplainFormat};
use super::load::{load, time_of};
use super::outcome::Outcome;
use crate::output::pretty;
use crate::output::terminal::{self, DEFAULT_WIDTH};
use crate::{console, explain, input, sources};

pub fn run(args: &ExplainArgs) -> Result<Outcome> {
    let snapshot = load(&args.input)?;
    let (now, time_source) = time_of(&args.input, snapshot);
    let reports = sources::diagnosed_reports(snapshot, now);
    input::check_group_count(reports.len())?;
    let findings = sources::input_findings(
        snapshot,
        sources::SOURCES,
        &sources::input_errors(snapshot),
        &reports,
    );
    let explanation = explain::explain(&reports, findings, &args.groups, now, time_source)?;
    match &args.output {
        ExplainFormat::Text if args.groups.is_empty() => {
            console::print_styled(&terminal::overview(&explanation, DEFAULT_WIDTH))
        }
        ExplainFormat::Text => {
            console::print_styled(&terminal::in_full(&explanation, DEFAULT_WIDTH))
        }
        ExplainFormat::Json => console::print(&pretty(&explanation)?),
        ExplainFormat::JsonPath(query) => {
            console::print(&query.run(&explanation, io::stdout().is_terminal())?)
        }
    }?;
    Ok(Outcome::clean_if(!args.check || explanation.passes_check()))
}
