//! The default command, by hand and as a hook.

use std::collections::BTreeSet;
use std::env;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::Result;

use super::args::{StatusArgs, StatusFormat};
use super::{Outcome, console, finish, load, time_of};
use crate::group::Source;
use crate::hook::{self, Hook};
use crate::output::{Effects, Settings, lines, pretty};
use crate::snapshot::Snapshot;
use crate::source;
use crate::status::{Report, report};
use crate::text::non_empty;

pub fn run(args: &StatusArgs) -> Result<Outcome> {
    if args.config {
        let hook = Hook::from_env(args.hook, namespace(args))?;
        if !hook.is_enabled {
            console::tell(&format!(
                "this hook is off; add {} to {}",
                args.hook.name(),
                hook::SOURCES
            ));
        }
        console::print(&pretty(&hook.config(args.operator))?)?;
        return Ok(Outcome::Clean);
    }
    match env::var_os("BINDING_CONTEXT_PATH")
        .filter(|path| !path.is_empty() && args.input.files.is_empty())
    {
        Some(context) => as_hook(args, Path::new(&context)),
        None => by_hand(args),
    }
}

fn namespace(args: &StatusArgs) -> String {
    args.namespace
        .clone()
        .and_then(non_empty)
        .or_else(|| hook::variable("SHELL_OPERATOR_NAMESPACE"))
        .or_else(|| hook::variable("ADDON_OPERATOR_NAMESPACE"))
        .unwrap_or_else(|| "nodegroup-status".into())
}

fn by_hand(args: &StatusArgs) -> Result<Outcome> {
    let snapshot = load(&args.input)?;
    let (effects, outcome) = compute(snapshot, args, None)?;
    console::print(&match &args.output {
        StatusFormat::Json => pretty(&effects)?,
        StatusFormat::Ops => lines(effects.operations())?,
        StatusFormat::Prometheus => effects.prometheus()?,
        StatusFormat::JsonPath(query) => query.run(&effects, io::stdout().is_terminal())?,
    })?;
    Ok(outcome)
}

fn as_hook(args: &StatusArgs, context: &Path) -> Result<Outcome> {
    let hook = Hook::from_env(args.hook, namespace(args))?;
    let snapshot = finish(hook.read(context)?)?;
    let (effects, _) = compute(snapshot, args, Some(args.hook))?;
    hook::hand_over(&lines(effects.operations())?, &lines(&effects.metrics)?)?;
    // After any other exit code the operator would drop the other groups' patches too.
    Ok(Outcome::Clean)
}

fn compute(
    snapshot: &Snapshot,
    args: &StatusArgs,
    hook: Option<Source>,
) -> Result<(Effects, Outcome)> {
    let (now, _) = time_of(&args.input, snapshot);
    let is_ours = |source| hook.is_none_or(|hook| hook == source);
    let mut groups = source::groups(snapshot, now);
    let mut retired = source::retired(snapshot, &groups);
    groups.retain(|group| is_ours(group.source));
    retired.retain(|map| is_ours(map.source));

    let blind_spots = source::blind_spots(snapshot);
    blind_spots.iter().for_each(|(_, spot)| console::tell(spot));
    source::assumption(snapshot, &groups)
        .into_iter()
        .for_each(|notice| console::tell(&notice));
    if groups.is_empty() && hook.is_none() {
        console::tell("the input has no node groups");
    }
    let reports: Vec<_> = groups.into_iter().map(|group| report(group, now)).collect();
    tell_about(&reports);

    // Expiring a metric group is global in the operator, so each hook needs its own.
    let metric_group = match hook {
        None | Some(Source::Deckhouse) => "nodegroup-status".to_owned(),
        Some(source) => format!("nodegroup-status-{}", source.name()),
    };
    let settings = Settings {
        now,
        all: args.all,
        namespace: &namespace(args),
        metric_group: &metric_group,
    };
    let is_clean =
        blind_spots.is_empty() && !reports.iter().any(|report| report.group.is_skipped());
    Ok((
        Effects::new(snapshot, &reports, &retired, &settings)?,
        Outcome::clean_if(is_clean),
    ))
}

fn tell_about(reports: &[Report]) {
    const GAPS_SHOWN: usize = 5;
    let mut hints = BTreeSet::new();
    for Report { group, status, .. } in reports {
        for gap in group.gaps.iter().take(GAPS_SHOWN) {
            console::tell(&format!("skipped {}: {}", group.name, gap.reason));
        }
        if let Some(more @ 1..) = group.gaps.len().checked_sub(GAPS_SHOWN) {
            console::tell(&format!(
                "skipped {}: {more} more reasons; `explain -g` has them all",
                group.name
            ));
        }
        hints.extend(
            group
                .up_to_date_hint
                .as_ref()
                .filter(|_| status.up_to_date.is_none() && !group.is_skipped()),
        );
    }
    hints
        .into_iter()
        .for_each(|hint| console::tell(&format!("upToDate is unknown and left out: {hint}")));
}
