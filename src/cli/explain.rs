//! The command `explain`.

use std::io::{self, IsTerminal};

use anyhow::Result;

use super::args::{ExplainArgs, ExplainFormat, FailOn};
use super::load::{load, time_of};
use super::outcome::Outcome;
use crate::explain::explain;
use crate::model::Severity;
use crate::output::{markdown, pretty, terminal};
use crate::{console, input, sources};

pub fn run(args: &ExplainArgs) -> Result<Outcome> {
    let snapshot = load(&args.input, &sources::catalog_with_evidence())?;
    let (now, time_source) = time_of(&args.input, snapshot);
    let reports = sources::diagnosed_reports(snapshot, sources::groups(snapshot, now), now);
    input::check_group_count(reports.len())?;
    let explanation = explain(
        sources::subject(snapshot, &reports, now, time_source),
        &args.groups,
    )?;
    let is_overview = args.groups.is_empty();
    match &args.output {
        ExplainFormat::Text if is_overview => console::print_styled(
            &terminal::overview(&explanation, console::width()),
            args.color,
        ),
        ExplainFormat::Text => console::print_styled(
            &terminal::in_full(&explanation, console::width()),
            args.color,
        ),
        ExplainFormat::Markdown => console::print(&markdown::explanation(
            &explanation,
            if is_overview {
                Severity::Warning
            } else {
                Severity::Info
            },
        )),
        ExplainFormat::Json => console::print(&pretty(&explanation)?),
        ExplainFormat::JsonPath(query) => {
            console::print(&query.run(&explanation, io::stdout().is_terminal())?)
        }
    }?;
    Ok(Outcome::clean_if(match args.fail_on {
        Some(FailOn::Warning) => explanation.passes_check(Severity::Warning),
        None if !args.check => true,
        Some(FailOn::Error) | None => explanation.passes_check(Severity::Error),
    }))
}
